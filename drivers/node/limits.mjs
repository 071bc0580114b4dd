// Keeps the calls that `explore` invents from taking over the machine. It bounds the memory, and
// stops the intervals of objects that are gone.

import { Worker } from "node:worker_threads";

/** How many bytes the process may grow by. No sensible call needs so many. */
const MEMORY = 768 << 20;
/** How often the memory is checked. A loop that allocates cannot get far in this time. */
const CHECK_MILLISECONDS = 25;

// The source of a thread that stops the process when it has grown too much.
//
// V8's limit leaves out buffers, and ends in an abort that would pass for a crash of the class. A
// stopped process looks like the endless loop that it is likely to be in, and pertinent's deadline
// ends it.
const WATCHER = `
  const most = process.memoryUsage.rss() + ${MEMORY};
  setInterval(() => {
    if (process.memoryUsage.rss() > most) process.kill(process.pid, "SIGSTOP");
  }, ${CHECK_MILLISECONDS});
  require("node:worker_threads").parentPort.postMessage("watching");`;

/** Starts to watch the memory. Wait for this, or the files that it reads count against a call. */
export async function limitMemory() {
  const watcher = new Worker(WATCHER, { eval: true, execArgv: [] });
  // Where there are no threads or no such signal, only V8's limit holds.
  await new Promise((resolve) => watcher.once("message", resolve).on("error", resolve));
  watcher.unref();
}

/**
 * Notes each interval that is started from now on.
 * @returns {() => void} Stops the intervals that have been started since it was last called.
 */
export function trackIntervals() {
  const start = setInterval;
  /** @type {NodeJS.Timeout[]} */
  const started = [];
  Reflect.set(globalThis, "setInterval", (/** @type {Parameters<typeof start>} */ ...values) => {
    const interval = start(...values);
    started.push(interval);
    return interval;
  });

  return () => {
    for (const interval of started.splice(0)) clearInterval(interval);
  };
}
