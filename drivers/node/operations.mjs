// What can be called in an exploration, and how a call of it is put together, as values or as source.

/** @import { Json } from "./channel.mjs" */
/** @import { Parameter } from "./hints.mjs" */

/**
 * `template` has `$self`, `$class`, and `$*` for the arguments. `perform` does what it says.
 * @typedef {object} Operation
 * @property {Json} json
 * @property {string} template
 * @property {boolean} hasObject
 * @property {(self: any, values: any[]) => unknown} perform
 */

/**
 * A call as source.
 * @param {Operation} operation
 * @param {string} receiver
 * @param {string} owner
 * @param {string[]} values
 */
export function filled({ template }, receiver, owner, values) {
  return template.replace(/\$(\*|(self|class)\b)/g, (_, word) =>
    word === "*" ? values.join(", ") : word === "self" ? receiver : owner,
  );
}

/**
 * The arguments of a call, with those that are keys gathered in one object.
 * @template T
 * @param {Operation} operation
 * @param {Map<number, T>} given By the position of the parameter.
 * @param {T} missing
 * @param {(entries: [string, T][]) => T} gathered
 * @returns {T[]}
 */
export function arranged({ json, hasObject }, given, missing, gathered) {
  /** @type {Parameter[]} */
  const parameters = json.parameters;
  /** @type {[string, T][]} */
  const keys = [];
  /** @type {T[]} */
  const values = [];
  for (const [at, value] of given) {
    const key = parameters[at]?.key;
    if (key) keys.push([key, value]);
    else values.push(value);
  }
  if (keys.length === 0 && !hasObject) return values;
  while (values.length < parameters.filter(({ key }) => !key).length) values.push(missing);
  return [...values, gathered(keys)];
}

/** @type {(entries: [string, string][]) => string} */
export const spelledObject = (entries) =>
  entries.length > 0 ? `{ ${entries.map(([key, value]) => `${key}: ${value}`).join(", ")} }` : "{}";
