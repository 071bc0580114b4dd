// The *view* of a result: what it looks like from outside, as JSON.
//
// Equal results of any two classes have equal views, in any process, so a view sorts what has no
// order. Only plain data is read, and none of the program's code is run. docs/protocol.md lists the
// forms of a view.

import { types } from "node:util";

/** @import { Json } from "./channel.mjs" */

// A result may be huge or hold itself, so it is read only up to these limits. The protocol fixes
// the number of items.
export const MOST_ITEMS = 100;
export const DEEPEST = 3;
const MOST_PARTS = 2000;
const LONGEST_TEXT = 2000;

/** The view of whatever has no other. */
export const OPAQUE = { object: true };

/**
 * Is an object of this very class, and not of a subclass?
 * @param {unknown} value
 * @param {Function} kind
 */
export function isExactly(value, kind) {
  return !types.isProxy(value) && Object.getPrototypeOf(value) === kind.prototype;
}

/**
 * The fields of a plain object, unless they are too many, or reading one would run code.
 * @param {object} value
 * @returns {[string, unknown][] | undefined}
 */
export function fieldsOf(value) {
  const properties = Object.entries(Object.getOwnPropertyDescriptors(value));
  const enumerable = properties.filter(([, property]) => property.enumerable);
  const hasAccessor = enumerable.some(([, property]) => !("value" in property));
  if (enumerable.length > MOST_ITEMS || hasAccessor) return undefined;
  return enumerable.map(([key, property]) => [key, property.value]);
}

/**
 * The start of a text, with any half of a surrogate pair replaced, since that cannot cross.
 * @param {string} text
 */
function wellFormed(text) {
  return Buffer.from(text.slice(0, LONGEST_TEXT)).toString();
}

/**
 * @param {Json[]} views
 * @returns {Json[]}
 */
function sorted(views) {
  const texts = views.map((item) => JSON.stringify(item)).sort();
  return texts.map((text) => JSON.parse(text));
}

/**
 * `undefined` is the protocol's nothing. -0 is 0 and 1n is 1, as they are to `==`.
 * @param {any} value
 * @param {number} depth
 * @param {{left: number}} budget How many more parts the whole view may have.
 * @returns {Json}
 */
export function view(value, depth = 0, budget = { left: MOST_PARTS }) {
  if (value === undefined) return null;
  if (value === null) return { null: true };
  if (typeof value === "boolean") return value;
  if (typeof value === "string" || typeof value === "symbol") return wellFormed(String(value));
  if (typeof value === "number" || typeof value === "bigint") {
    return Number.isSafeInteger(Number(value)) ? Number(value) + 0 : { number: String(value) };
  }
  if (depth > DEEPEST || budget.left <= 0) return OPAQUE;
  if (typeof value === "function" || types.isProxy(value)) return OPAQUE;

  const viewOfPart = (/** @type {unknown} */ part) => {
    budget.left--;
    return view(part, depth + 1, budget);
  };
  if (isExactly(value, Array) || types.isTypedArray(value)) {
    const length = Math.min(value.length, MOST_ITEMS);
    const items = Array.from({ length }, (_, index) => viewOfPart(value[index]));
    return value.length > MOST_ITEMS ? { many: items } : items;
  }
  if (isExactly(value, Set) && value.size <= MOST_ITEMS) {
    return { set: sorted([...value].map(viewOfPart)) };
  }
  if (isExactly(value, Map) && value.size <= MOST_ITEMS) {
    return { map: sorted([...value].map((pair) => pair.map(viewOfPart))) };
  }
  if (isExactly(value, Date)) return { fields: { time: view(value.getTime()) } };

  const isPlain = isExactly(value, Object) || !Object.getPrototypeOf(value);
  const fields = isPlain && fieldsOf(value);
  if (!fields) return OPAQUE;
  const views = fields.map(([key, field]) => [wellFormed(key), viewOfPart(field)]);
  return { fields: Object.fromEntries(views) };
}
