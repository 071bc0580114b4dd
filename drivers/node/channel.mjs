// The lines of JSON that pass between pertinent and the driver.
//
// Reading and writing both block. A stub asks pertinent a question in the middle of a call, and
// must have the answer before it returns to the program.

import { readSync, writeSync } from "node:fs";

/** @typedef {any} Json */

export class Channel {
  #input;
  #output;
  /** Where each read goes. It is as large as a pipe usually is. */
  #buffer = Buffer.allocUnsafe(1 << 16);
  /** The part of the buffer that has been read from the pipe but not yet parsed. */
  #unread = Buffer.alloc(0);

  /**
   * @param {number} input The descriptor for requests.
   * @param {number} output The descriptor for answers.
   */
  constructor(input, output) {
    this.#input = input;
    this.#output = output;
  }

  /** @returns {Json} The next message. When there are no more, the process ends. */
  receive() {
    const chunks = [];
    let end = this.#unread.indexOf("\n");
    while (end < 0) {
      // The chunk is copied, since the next read overwrites the buffer.
      chunks.push(Buffer.from(this.#unread));
      const count = readSync(this.#input, this.#buffer);
      if (count === 0) leave();
      this.#unread = this.#buffer.subarray(0, count);
      end = this.#unread.indexOf("\n");
    }

    const line = Buffer.concat([...chunks, this.#unread.subarray(0, end)]);
    this.#unread = this.#unread.subarray(end + 1);
    return JSON.parse(line.toString());
  }

  /** @param {Json} message */
  send(message) {
    const line = Buffer.from(`${JSON.stringify(message)}\n`);
    let sent = 0;
    while (sent < line.length) {
      sent += writeSync(this.#output, line, sent);
    }
  }
}

/** Runs the program's exit handlers and ends the process, without waiting for its timers. */
function leave() {
  process.emit("beforeExit", 0);
  process.exit(0);
}
