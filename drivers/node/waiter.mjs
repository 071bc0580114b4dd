// Waits for promises, and keeps errors in the program's timers and callbacks from ending the
// process.

/** An interval of this many milliseconds, about twelve days, keeps the process alive and idle. */
const FOR_EVER = 1 << 30;

export class Waiter {
  /** @type {unknown[]} What was thrown outside any call since the wait began. */
  #strayErrors = [];
  /** @type {(error: unknown) => void} Ends the current wait with an error. */
  #reject = () => {};

  constructor() {
    process.on("uncaughtException", (error) => this.#strayErrors.push(error));
    process.on("beforeExit", () => this.#onStall());
  }

  /** Runs when Node has no work left, so that the awaited promise can never settle. */
  #onStall() {
    if (this.#strayErrors.length === 0) {
      // That is a hang, which is for pertinent's deadline to end.
      setInterval(() => {}, FOR_EVER);
      return;
    }

    // A stray error may come from an earlier test, which is why it counts only now.
    const [firstError] = this.#strayErrors.splice(0);
    setImmediate(this.#reject, firstError);
  }

  /**
   * Waits for a promise of the program's, and passes its value to `next`.
   * @template T
   * @param {PromiseLike<unknown>} promise
   * @param {(value: unknown) => T} next
   * @returns {Promise<T>}
   */
  wait(promise, next) {
    this.#strayErrors.length = 0;
    return new Promise((resolve, reject) => {
      this.#reject = reject;
      promise.then(resolve, reject);
    }).then(next);
  }
}
