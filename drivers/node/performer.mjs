// Makes a definition into a function that performs one call, and gives the answer that reports it.
//
// A definition is a piece of the binding's source, with the shapes of its parameters and result
// (see docs/protocol.md). A handle is the number by which pertinent refers to an object. A sentinel
// is a result by which the program refuses a call. A `Misuse` says that the definition is wrong, as
// a compiler would have in another language.

import { Misuse, shown } from "./raising.mjs";
import { definedIn, isClass } from "./reflection.mjs";
import { collected, itemsOf, Unfit } from "./values.mjs";

/** @import { Json } from "./channel.mjs" */
/** @import { Convert, Shapes } from "./shapes.mjs" */
/** @import { Waiter } from "./waiter.mjs" */

/**
 * Takes the handle and the arguments of a call. It gives a promise only if the call did, so that
 * other calls cost no turn of the event loop.
 * @typedef {(handle: number, wire: Json[]) => Json | Promise<Json>} Performer
 */

const COLLECTIONS = ["list", "set", "bag", "map"];
/** Matches `$self.name`, and captures the name. */
const PROPERTY_READ = /^\s*\$self\.([\w$]+)\s*$/;
/** Matches `$self.name($1, $2)` with any number of arguments, and captures the name. */
const PLAIN_CALL = /^\$self\.([\w$]+)\((\$\d+,? ?)*\)$/;

/**
 * Makes the function from the handle of a call and what the call returned to its answer.
 * @param {Json} definition
 * @param {Shapes} shapes
 * @param {Waiter} waiter
 * @returns {Promise<(handle: number, value: any) => Json>}
 */
async function makeReporter(definition, shapes, waiter) {
  const { role, source, result: shape } = definition;
  const encode = shape ? await shapes.encoder(shape) : () => null;
  // JSON has no `undefined`, so that sentinel comes as `{"undefined": true}`.
  const sentinels = definition.sentinels.map((/** @type {Json} */ sentinel) =>
    sentinel?.undefined ? undefined : sentinel,
  );
  const property = PROPERTY_READ.exec(source)?.[1];
  const isObject = role === "create" || ["object", "captured"].includes(shape?.shape);
  const isCollection = COLLECTIONS.includes(shape?.shape);

  /** @param {any} value */
  function mustWait(value) {
    // An object with a `then`, such as a query, may itself be what is made or handed out.
    return isObject ? value instanceof Promise : typeof value?.then === "function";
  }

  /** @type {(handle: number, value: any, name: string) => void} */
  function checkProperty(handle, value, name) {
    if (typeof value === "function" && !isObject) {
      throw new Misuse("it names a method without calling it");
    }
    if (shape?.shape !== "option" && !(name in shapes.handles.get(handle))) {
      throw new Misuse(`the object has no \`${name}\``);
    }
  }

  /** @type {(handle: number, value: any) => Json} */
  function report(handle, value) {
    if (mustWait(value)) return waiter.wait(value, (settled) => report(handle, settled));
    if (isCollection && value?.[Symbol.asyncIterator]) return report(handle, collected(value));

    if (sentinels.includes(value)) return { sentinel: sentinels.indexOf(value) };
    if (property) checkProperty(handle, value, property);
    if (role === "create") shapes.handles.set(handle, value);

    try {
      // An iterator can be read only once, and a failure has to show the items.
      if (isCollection && typeof value?.next === "function") value = itemsOf(value);
      return { value: encode(value) };
    } catch (error) {
      if (error instanceof Unfit) return { unfit: shown(value) };
      throw error;
    }
  }

  return report;
}

/**
 * The name of the method that a definition calls, if its parameters could not be seen beforehand.
 * That is so for an object from a factory whose source lacks the method. A parameter that the
 * method needs may then have been taken for its result.
 * @param {Json} definition
 * @param {any} owner
 * @returns {string | undefined}
 */
function unseenMethod({ source, result }, owner) {
  const name = PLAIN_CALL.exec(source)?.[1];
  if (!result || !name) return undefined;

  const isFactory = typeof owner === "function" && !isClass(owner);
  return isFactory && !definedIn(owner).has(name) ? name : undefined;
}

/**
 * @param {Json} definition
 * @param {object} context
 * @param {any} context.owner What `$class` stands for.
 * @param {(receiver: unknown, values: unknown[]) => unknown} context.call Runs the source.
 * @param {Shapes} context.shapes
 * @param {Waiter} context.waiter
 * @returns {Promise<Performer>}
 */
export async function makePerformer(definition, { owner, call, shapes, waiter }) {
  /** @type {Convert[]} */
  const decoders = await Promise.all(definition.parameters.map(shapes.decoder, shapes));
  const report = await makeReporter(definition, shapes, waiter);
  const unseen = unseenMethod(definition, owner);

  return (handle, wire) => {
    const receiver = shapes.handles.get(handle);
    if (unseen && receiver?.[unseen]?.length > wire.length) {
      const advice = "pass `undefined` for any that it does not need";
      throw new Misuse(`\`${unseen}\` has more parameters; ${advice}`);
    }

    const values = decoders.map((decode, position) => decode(wire[position]));
    return report(handle, call(receiver, values));
  };
}
