// Gives a value as the *shaped value* of the protocol, from which pertinent spells a literal.
//
// Exploring has no definitions to give the shapes in advance, so a value carries its shape with it,
// as in `{"shape": "list", "value": [..]}`. Only a value that `assert.deepStrictEqual` would find
// equal to its literal has this form. None of the program's code is run.

import { types } from "node:util";

import { DEEPEST, fieldsOf, isExactly, MOST_ITEMS } from "./views.mjs";

/** @import { Json } from "./channel.mjs" */

/** No test asserts a literal of more than 300 characters, so more than this need not be sent. */
const LONGEST_TEXT = 301;
const LARGEST_INTEGER = 10n ** 300n;
const MOST_PARTS = 2 * MOST_ITEMS;

const TYPED_ARRAYS = [Uint8Array, Uint16Array, Uint32Array, Int32Array, Float64Array];
const COLLECTIONS = [Array, Set, Map, ...TYPED_ARRAYS];

/**
 * A JSON string cannot hold half of a surrogate pair, so such a text crosses as its code points.
 * @param {string} text
 */
function wireText(text) {
  if (!/\p{Surrogate}/u.test(text)) return text;
  return Array.from(text, (character) => character.codePointAt(0));
}

/**
 * @param {unknown} value No object.
 * @returns {Json | undefined}
 */
function ofPrimitive(value) {
  switch (typeof value) {
    case "undefined":
      return { shape: "unit", type: "undefined" };
    case "boolean":
      return { shape: "boolean", value };
    case "string":
      return { shape: "string", value: wireText(value.slice(0, LONGEST_TEXT)) };
    case "number":
      if (Object.is(value, -0)) return { shape: "decimal", value: "-0" };
      if (Number.isSafeInteger(value)) return { shape: "integer", value };
      return { shape: "decimal", value: String(value) };
    case "bigint": {
      const magnitude = value < 0n ? -value : value;
      if (magnitude >= LARGEST_INTEGER) return undefined;
      const digits = `${value < 0n ? "-" : ""}0x${magnitude.toString(16)}`;
      return { shape: "integer", type: "bigint", value: digits };
    }
    default:
      return undefined;
  }
}

/**
 * Are a collection's keys just its indices? Holes and further keys count in a comparison.
 * @param {any} collection
 */
function hasOnlyItems(collection) {
  const indices = collection.length ?? 0;
  const keys = Object.keys(collection);
  return keys.length === indices && (indices === 0 || keys.at(-1) === String(indices - 1));
}

/**
 * @param {unknown[]} parts
 * @param {number} depth That of the value which has them.
 * @param {{left: number}} budget
 * @returns {Json[] | undefined} Nothing, unless each part has a shaped value.
 */
function ofParts(parts, depth, budget) {
  budget.left -= parts.length;
  if (budget.left < 0) return undefined;
  const shaped = parts.map((part) => shapedValue(part, depth + 1, budget));
  return shaped.includes(undefined) ? undefined : shaped;
}

/**
 * @param {any} value
 * @param {number} depth
 * @param {{left: number}} budget How many more parts the whole value may have.
 * @returns {Json | undefined}
 */
export function shapedValue(value, depth = 0, budget = { left: MOST_PARTS }) {
  if (value === null) return { shape: "unit" };
  if (typeof value !== "object") return ofPrimitive(value);
  if (depth > DEEPEST || types.isProxy(value)) return undefined;
  if (Object.getOwnPropertySymbols(value).length > 0) return undefined;

  const kind = COLLECTIONS.find((candidate) => isExactly(value, candidate));
  if (kind) {
    if ((value.length ?? value.size) > MOST_ITEMS || !hasOnlyItems(value)) return undefined;
    const items = ofParts([...value], depth, budget);
    if (!items) return undefined;

    // The items of a `Map` are lists of a key and a value.
    if (kind === Map) return { shape: "map", value: items.map((entry) => entry.value) };
    if (kind === Set) return { shape: "set", value: items };
    return { shape: "list", type: kind === Array ? undefined : kind.name, value: items };
  }

  const fields = isExactly(value, Object) && fieldsOf(value);
  if (!fields) return undefined;
  const values = fields.map(([, field]) => field);
  const parts = ofParts(values, depth, budget);
  return parts && { shape: "record", fields: fields.map(([key]) => wireText(key)), value: parts };
}
