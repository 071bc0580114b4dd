// The lines that pass between pertinent and the driver. Both directions block, since a stub must have its answer
// before it returns to the program.

import { readSync, writeSync } from "node:fs";

/** @typedef {any} Json */

export class Channel {
  #input;
  #output;
  #buffer = Buffer.allocUnsafe(1 << 16);
  #unread = Buffer.alloc(0);

  /**
   * @param {number} input
   * @param {number} output
   */
  constructor(input, output) {
    this.#input = input;
    this.#output = output;
  }

  /** @returns {Json} The next message. When there are no more, the process ends. */
  receive() {
    const parts = [];
    let end;
    while ((end = this.#unread.indexOf("\n")) < 0) {
      parts.push(Buffer.from(this.#unread));
      const count = readSync(this.#input, this.#buffer);
      // The usual way out would wait for any timers that the program has left running.
      if (count === 0) {
        process.emit("beforeExit", 0);
        process.exit(0);
      }
      this.#unread = this.#buffer.subarray(0, count);
    }
    const line = Buffer.concat([...parts, this.#unread.subarray(0, end)]);
    this.#unread = this.#unread.subarray(end + 1);
    return JSON.parse(line.toString());
  }

  /** @param {Json} message */
  send(message) {
    const line = Buffer.from(`${JSON.stringify(message)}\n`);
    for (let sent = 0; sent < line.length;) sent += writeSync(this.#output, line, sent);
  }
}
