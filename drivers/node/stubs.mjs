// Makes stubs: objects that stand in for a collaborator of the program.
//
// A stub has no behaviour. It sends each call that it gets to pertinent, which answers from the
// specification of the stub's class. A handle is the number by which pertinent knows a stub.

import { Unfit } from "./values.mjs";

/** @import { Channel, Json } from "./channel.mjs" */
/** @import { Exceptions } from "./raising.mjs" */
/** @import { Convert, Shapes } from "./shapes.mjs" */

/**
 * A complaint if the program seems to pass, as a further argument, what the stub takes for the
 * method's result.
 * @param {Json} method
 * @param {unknown[]} values
 * @returns {string | undefined}
 */
function complaintOfExtraArgument({ names, parameters, result }, values) {
  // JavaScript ignores an extra argument. A callback gets several, and an object is likely to hold
  // options.
  const isPlainValue = !["undefined", "object", "function"].includes(
    typeof values[parameters.length],
  );
  if (!isPlainValue || !result) return undefined;
  if (result.shape !== "tuple" && values.length !== parameters.length + 1) return undefined;

  const placeholders = Array.from({ length: parameters.length + 1 }, (_, index) => `$${index + 1}`);
  const call = `$self.${names[0]}(${placeholders.join(", ")})`;
  return `it would return what \`${names[0]}\` is passed; give its call, as in \`${call}\``;
}

/**
 * The position of the method that each name stands for.
 * @param {Json[]} methods
 * @returns {Map<string, number>}
 */
function positionsByName(methods) {
  const positions = new Map();
  for (const [position, { names }] of methods.entries()) {
    for (const name of names) positions.set(name, position);
  }
  // A method's first name beats the same name as another method's alternative spelling.
  for (const [position, { names }] of methods.entries()) positions.set(names[0], position);
  return positions;
}

export class Stubs {
  #shapes;
  #exceptions;
  #channel;
  /** @type {Set<string>} The members that the program has looked for in vain during this call. */
  #missed = new Set();
  /** @type {string | undefined} What a stub could not do during this call. */
  #complaint;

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
   * Says what a stub lacked, if that decided the outcome of the call that has just ended. The
   * record is then cleared for the next call.
   * @param {unknown} error What the call threw, if anything.
   */
  takeComplaint(error) {
    // To look for a member in vain matters only if the program then failed over it.
    const words = error instanceof TypeError ? error.message.split(/[^\w$]+/) : [];
    const name = words.find((word) => this.#missed.has(word));
    const complaint = this.#complaint ?? (name && `it has no \`${name}\``);

    this.#missed.clear();
    this.#complaint = undefined;
    return complaint;
  }

  /**
   * A function that asks pertinent about a call of one method, and returns or throws what it says.
   * @param {Json} method
   * @param {number} position The method's position among those of its stub.
   * @returns {Promise<(handle: number, values: unknown[]) => unknown>}
   */
  async #forwarder(method, position) {
    const shapes = this.#shapes;
    /** @type {Convert[]} */
    const encoders = await Promise.all(method.parameters.map(shapes.encoder, shapes));
    const decode = method.result ? await shapes.decoder(method.result) : () => undefined;

    /** @type {(handle: number, values: unknown[]) => unknown} */
    const forward = (handle, values) => {
      this.#complaint = complaintOfExtraArgument(method, values) ?? this.#complaint;

      let wire = null;
      try {
        wire = encoders.map((encode, index) => encode(values[index]));
      } catch (error) {
        if (!(error instanceof Unfit)) throw error;
      }
      this.#channel.send({ stub: { handle, method: position, arguments: wire } });

      const answer = this.#channel.receive();
      if ("raise" in answer) throw this.#exceptions.make(answer.raise, answer.message);
      if ("literal" in answer) return answer.literal?.undefined ? undefined : answer.literal;
      return decode(answer.value);
    };
    return method.awaited ? async (handle, values) => forward(handle, values) : forward;
  }

  /**
   * The prototype of the stubs of a class. It notes each member that the program looks for in vain,
   * and keeps the real methods of the class from running.
   * @param {any} owner
   */
  #prototypeFor(owner) {
    return new Proxy(Object.create(owner?.prototype ?? Object.prototype), {
      get: (target, name) => {
        if (typeof name !== "string" || name in Object.prototype) return target[name];
        this.#missed.add(name);

        // A program may look for a member that it can do without, such as `then`.
        if (!(name in target)) return undefined;
        return () => {
          this.#complaint = `it has no \`${name}\``;
        };
      },
    });
  }

  /**
   * A function from a handle to a new stub.
   * @param {Json[]} methods
   * @param {any} owner The class that a stub is to pass for, if any.
   * @returns {Promise<(handle: number) => object>}
   */
  async maker(methods, owner) {
    const forwarders = await Promise.all(methods.map(this.#forwarder, this));
    const prototype = this.#prototypeFor(owner);
    const positions = positionsByName(methods);

    return (handle) => {
      const stub = Object.create(prototype);
      for (const [name, position] of positions) {
        const value = (/** @type {unknown[]} */ ...values) => forwarders[position](handle, values);
        Object.defineProperty(stub, name, { value, configurable: true, enumerable: true });
      }
      return stub;
    };
  }
}
