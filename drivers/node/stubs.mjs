// Objects that stand in for a supplier, and ask pertinent what each call of theirs is to do.

import { Unfit } from "./values.mjs";

/** @import { Channel, Json } from "./channel.mjs" */
/** @import { Exceptions } from "./raising.mjs" */
/** @import { Convert, Shapes } from "./shapes.mjs" */

export class Stubs {
  #shapes;
  #exceptions;
  #channel;
  /** @type {Set<string>} The members that the program has looked for in vain during the call in hand. */
  #missed = new Set();
  /** @type {string | undefined} What a stub could not do for it. */
  #fault;

  /**
   * @param {Shapes} shapes
   * @param {Exceptions} exceptions
   * @param {Channel} channel
   */
  constructor(shapes, exceptions, channel) {
    this.#shapes = shapes;
    this.#exceptions = exceptions;
    this.#channel = channel;
  }

  /**
   * What a stub lacks, if that is why a call has gone as it has. Asking ends that call.
   * @param {unknown} error What it threw, if anything.
   */
  lack(error) {
    const words = error instanceof TypeError ? error.message.split(/[^\w$]+/) : [];
    const name = words.find((word) => this.#missed.has(word));
    const fault = this.#fault ?? (name && `it has no \`${name}\``);
    this.#missed.clear();
    this.#fault = undefined;
    return fault;
  }

  /**
   * @param {Json} definition Of a method.
   * @param {number} method Its position.
   * @returns {Promise<(handle: number, values: unknown[]) => unknown>}
   */
  async #player({ names, parameters, result, awaited }, method) {
    const [shapes, channel] = [this.#shapes, this.#channel];
    /** @type {Convert[]} */
    const encoders = await Promise.all(parameters.map(shapes.encoder, shapes));
    const decode = result ? await shapes.decoder(result) : () => undefined;
    /** @type {(handle: number, values: unknown[]) => unknown} */
    const ask = (handle, values) => {
      // JavaScript ignores an extra argument. A callback gets several, and an object is likely to hold options.
      const isExtra = !["undefined", "object", "function"].includes(
        typeof values[parameters.length],
      );
      if (
        isExtra &&
        result &&
        (result.shape === "tuple" || values.length === parameters.length + 1)
      ) {
        const call = `$self.${names[0]}(${[...parameters, null].map((_, at) => `$${at + 1}`).join(", ")})`;
        this.#fault = `it would return what \`${names[0]}\` is passed; give its call, as in \`${call}\``;
      }
      let wire = null;
      try {
        wire = encoders.map((encode, at) => encode(values[at]));
      } catch (error) {
        if (!(error instanceof Unfit)) throw error;
      }
      channel.send({ stub: { handle, method, arguments: wire } });
      const answer = channel.receive();
      if ("raise" in answer) throw this.#exceptions.make(answer.raise, answer.message);
      if ("literal" in answer) return answer.literal?.undefined ? undefined : answer.literal;
      return decode(answer.value);
    };
    return awaited ? async (handle, values) => ask(handle, values) : ask;
  }

  /**
   * @param {Json[]} methods
   * @param {any} owner The class that a stub is to pass for, if any.
   * @returns {Promise<(handle: number) => object>}
   */
  async maker(methods, owner) {
    const players = await Promise.all(methods.map(this.#player, this));
    const rest = new Proxy(Object.create(owner?.prototype ?? Object.prototype), {
      get: (target, name) => {
        if (typeof name !== "string" || name in Object.prototype) return target[name];
        this.#missed.add(name);
        // A program may look for a member that it can do without, such as `then`.
        return name in target ? () => void (this.#fault = `it has no \`${name}\``) : undefined;
      },
    });
    return (handle) => {
      const stub = Object.create(rest);
      // A method's own name comes before another's way to spell its own.
      const spelt = methods.flatMap(({ names }, at) =>
        names.map((/** @type {string} */ name) => [name, at]),
      );
      for (const [name, at] of [...spelt, ...methods.map(({ names }, at) => [names[0], at])]) {
        const value = (/** @type {unknown[]} */ ...values) => players[at](handle, values);
        Object.defineProperty(stub, name, { value, configurable: true, enumerable: true });
      }
      return stub;
    };
  }
}
