// What can be called in an exploration, and how the arguments of a call are put in order.
//
// A parameter with a `key` is an option: it is passed as that key of one last object.

/** @import { Json } from "./channel.mjs" */
/** @import { Parameter } from "./hints.mjs" */

/**
 * @typedef {object} Operation
 * @property {Json} json As the answer to `survey` has it.
 * @property {string} template Source with `$self`, `$class`, and `$*` for all the arguments.
 * @property {boolean} hasObject The object of options is passed even if it has no key.
 * @property {(self: any, values: any[]) => unknown} perform Does what the template says.
 */

const PLACEHOLDER = /\$(\*|(?:self|class)\b)/g;
const PLAIN_DOLLAR = /\$(?!\*|(?:self|class)\b)/g;

/**
 * The arguments of a call, with the options gathered in one object. They are values or source.
 * @template T
 * @param {Operation} operation
 * @param {Map<number, T>} given By the position of the parameter.
 * @param {T} missing What fills the places between the last argument and the options.
 * @param {(entries: [string, T][]) => T} gather Makes the object of options.
 * @returns {T[]}
 */
export function arranged({ json, hasObject }, given, missing, gather) {
  /** @type {Parameter[]} */
  const parameters = json.parameters;
  /** @type {[string, T][]} */
  const options = [];
  /** @type {T[]} */
  const positional = [];
  for (const [position, value] of given) {
    const key = parameters[position]?.key;
    if (key) options.push([key, value]);
    else positional.push(value);
  }
  if (options.length === 0 && !hasObject) return positional;

  const positionalCount = parameters.filter(({ key }) => !key).length;
  while (positional.length < positionalCount) positional.push(missing);
  return [...positional, gather(options)];
}

/**
 * The source of an object, from its keys and the source of their values.
 * @param {[string, string][]} entries
 */
export function objectSource(entries) {
  if (entries.length === 0) return "{}";
  return `{ ${entries.map(([key, value]) => `${key}: ${value}`).join(", ")} }`;
}

/**
 * @param {string} template
 * @param {string} className
 * @param {string[]} values
 */
function filled(template, className, values) {
  return template.replace(PLACEHOLDER, (placeholder, word) => {
    if (word === "*") return values.join(", ");
    return word === "class" ? className : placeholder;
  });
}

/**
 * How a binding would call an operation, with only the parameters that are not optional.
 * @param {Operation} operation
 */
export function callInBinding(operation) {
  /** @type {Map<number, string>} */
  const given = new Map();
  for (const [position, { optional, type }] of operation.json.parameters.entries()) {
    if (optional) continue;
    const placeholder = `$${given.size + 1}`;
    given.set(position, type.bigint ? `BigInt(${placeholder})` : placeholder);
  }
  const values = arranged(operation, given, "undefined", objectSource);
  return filled(operation.template, "$class", values);
}

/**
 * One explored call as a template of the protocol: with `$self`, `$1` and so on, and `$$` for `$`.
 * @param {Operation} operation
 * @param {string} className
 * @param {number[]} given The positions of the parameters that have an argument.
 */
export function templateOfCall(operation, className, given) {
  const escaped = (/** @type {string} */ name) => name.replaceAll("$", () => "$$");
  const placeholders = new Map(given.map((position, index) => [position, `$${index + 1}`]));
  const values = arranged(operation, placeholders, "undefined", (options) =>
    objectSource(options.map(([key, value]) => [escaped(key), value])),
  );
  return filled(operation.template.replace(PLAIN_DOLLAR, escaped), escaped(className), values);
}
