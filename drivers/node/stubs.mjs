// Objects that stand in for a supplier, and ask pertinent what each call of theirs is to do.

import { Unfit } from "./shapes.mjs";

/** @import { Channel, Json } from "./channel.mjs" */
/** @import { Exceptions } from "./raising.mjs" */
/** @import { Convert, Shapes } from "./shapes.mjs" */

/**
 * @param {Json[]} methods
 * @param {any} owner The class that a stub is to pass for, if any.
 * @param {Shapes} shapes
 * @param {Exceptions} exceptions
 * @param {Channel} channel
 * @returns {Promise<(handle: number) => object>}
 */
export async function stubMaker(methods, owner, shapes, exceptions, channel) {
  /** @type {[string, (handle: number, values: unknown[]) => unknown][]} */
  const members = [];
  for (const [method, { names, parameters, result, awaited }] of methods.entries()) {
    /** @type {Convert[]} */
    const encoders = await Promise.all(parameters.map(shapes.encoder, shapes));
    const decode = result ? await shapes.decoder(result) : () => undefined;
    /** @type {(handle: number, values: unknown[]) => unknown} */
    const ask = (handle, values) => {
      let wire = null;
      try {
        wire = encoders.map((encode, at) => encode(values[at]));
      } catch (error) {
        if (!(error instanceof Unfit)) throw error;
      }
      channel.send({ stub: { handle, method, arguments: wire } });
      const answer = channel.receive();
      if ("raise" in answer) throw exceptions.make(answer.raise, answer.message);
      if ("literal" in answer) return answer.literal?.undefined ? undefined : answer.literal;
      return decode(answer.value);
    };
    for (const name of names) members.push([name, awaited ? async (handle, values) => ask(handle, values) : ask]);
  }
  return (handle) => {
    const stub = Object.create(owner?.prototype ?? Object.prototype);
    for (const [name, ask] of members) {
      const value = (/** @type {unknown[]} */ ...values) => ask(handle, values);
      Object.defineProperty(stub, name, { value, configurable: true, enumerable: true });
    }
    return stub;
  };
}
