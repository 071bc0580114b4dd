// Waits for promises, and keeps errors in the program's timers and callbacks from ending the process.

export class Waiter {
  /** @type {unknown[]} What was thrown outside any call since the wait began. */
  #strays = [];
  /** @type {(error: unknown) => void} */
  #reject = () => {};

  constructor() {
    // Such an error may come from an earlier test, so it counts only if the call in hand can then never finish.
    process.on("uncaughtException", (error) => this.#strays.push(error));
    process.on("beforeExit", () => {
      if (this.#strays.length > 0) setImmediate(this.#reject, this.#strays.splice(0)[0]);
      // A promise that nothing will settle is a hang, which is for the deadline to end.
      else setInterval(() => {}, 1 << 30);
    });
  }

  /**
   * @template T
   * @param {PromiseLike<unknown>} promise
   * @param {(value: unknown) => T} next
   * @returns {Promise<T>}
   */
  wait(promise, next) {
    this.#strays.length = 0;
    return new Promise((resolve, reject) => {
      this.#reject = reject;
      promise.then(resolve, reject);
    }).then(next);
  }
}
