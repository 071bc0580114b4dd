// Keeps invented arguments from taking the machine: bounds the memory, and stops the timers of objects that are gone.

import { Worker } from "node:worker_threads";

const MEMORY = 768 << 20;

// V8's own limit leaves out buffers, and ends in an abort that would pass for a crash of the class. A process that is
// stopped looks like the endless loop that it is likely to be in, and the deadline ends it.
const WATCH = `
  const most = process.memoryUsage.rss() + ${MEMORY};
  setInterval(() => process.memoryUsage.rss() > most && process.kill(process.pid, "SIGSTOP"), 25);
  require("node:worker_threads").parentPort.postMessage("watching");`;

/** @returns {Promise<unknown>} It settles once the watch has started, which reads some files. */
export function limitMemory() {
  const watcher = new Worker(WATCH, { eval: true, execArgv: [] });
  // Where there are no threads or no such signal, V8's limit is left.
  return new Promise((resolve) => watcher.once("message", resolve).on("error", resolve)).then(() =>
    watcher.unref(),
  );
}

/** @returns {() => void} Stops the intervals that have been started since it was last called. */
export function trackIntervals() {
  const start = setInterval;
  /** @type {NodeJS.Timeout[]} */
  const started = [];
  Reflect.set(globalThis, "setInterval", (/** @type {Parameters<typeof start>} */ ...all) => {
    started.push(start(...all));
    return started.at(-1);
  });
  return () => started.splice(0).forEach(clearInterval);
}
