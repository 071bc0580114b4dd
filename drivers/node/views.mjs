// What a result looks like: to `pertinent`, which compares it with others, and to a test, as a literal.

import { types } from "node:util";

import { spelledObject } from "./operations.mjs";
import { isWord } from "./tokens.mjs";

/** @import { Json } from "./channel.mjs" */

export const MOST = 100;
export const OPAQUE = { object: true };
const DEPTH = 4;
const LONGEST_TEXT = 2000;

/** @type {(value: unknown, kind: Function) => boolean} */
const isExactly = (value, kind) =>
  !types.isProxy(value) && Object.getPrototypeOf(value) === kind.prototype;

/** The fields of a plain object, unless reading one would run code. @param {object} value */
function fieldsOf(value) {
  const fields = Object.entries(Object.getOwnPropertyDescriptors(value)).filter(
    ([, own]) => own.enumerable,
  );
  if (fields.length > MOST || fields.some(([, own]) => !("value" in own))) return undefined;
  return fields.map(([key, own]) => /** @type {[string, unknown]} */ ([key, own.value]));
}

/** Half of a surrogate pair cannot cross. @param {string} text */
const wellFormed = (text) => Buffer.from(text.slice(0, LONGEST_TEXT)).toString();

/** @type {(views: Json[]) => Json[]} */
function sorted(views) {
  const texts = views.map((own) => JSON.stringify(own)).sort();
  return texts.map((text) => JSON.parse(text));
}

/**
 * `undefined` is the protocol's nothing. -0 is 0 and 1n is 1, as they are to `==`.
 * @param {any} value
 * @returns {Json}
 */
export function view(value, depth = DEPTH, budget = { left: 20 * MOST }) {
  if (value === undefined || value === null) return value === null ? { null: true } : null;
  if (typeof value === "boolean") return value;
  if (typeof value === "string" || typeof value === "symbol") return wellFormed(String(value));
  if (typeof value === "number" || typeof value === "bigint") {
    return Number.isSafeInteger(Number(value)) ? Number(value) + 0 : { number: String(value) };
  }
  if (depth === 0 || typeof value === "function" || budget.left <= 0 || types.isProxy(value))
    return OPAQUE;
  const inner = (/** @type {unknown} */ own) => (budget.left--, view(own, depth - 1, budget));
  if (isExactly(value, Array) || types.isTypedArray(value)) {
    const items = Array.from({ length: Math.min(value.length, MOST) }, (_, at) => inner(value[at]));
    return value.length > MOST ? { many: items } : items;
  }
  if (isExactly(value, Set) && value.size <= MOST) return { set: sorted([...value].map(inner)) };
  if (isExactly(value, Map) && value.size <= MOST)
    return { map: sorted([...value].map((pair) => pair.map(inner))) };
  if (isExactly(value, Date)) return { fields: { time: view(value.getTime()) } };
  const fields = (isExactly(value, Object) || !Object.getPrototypeOf(value)) && fieldsOf(value);
  return fields
    ? { fields: Object.fromEntries(fields.map(([key, own]) => [wellFormed(key), inner(own)])) }
    : OPAQUE;
}

/** @param {string} key */
export const spelledKey = (key) =>
  key === "__proto__" ? `["${key}"]` : isWord(key) ? key : JSON.stringify(key);

/**
 * Source for a value that `assert.deepStrictEqual` would find equal to it, if there is such.
 * @param {any} value
 * @returns {string | undefined}
 */
export function literal(value, depth = DEPTH, budget = { left: 2 * MOST }) {
  if (typeof value === "string") return JSON.stringify(value);
  if (typeof value === "bigint") return `${value}n`;
  if (typeof value === "symbol" || typeof value === "function") return undefined;
  if (typeof value !== "object" || value === null)
    return Object.is(value, -0) ? "-0" : String(value);
  if (depth === 0 || types.isProxy(value) || Object.getOwnPropertySymbols(value).length > 0)
    return undefined;
  /** @type {(parts: unknown[], whole: (parts: string[]) => string) => string | undefined} */
  const built = (parts, whole) => {
    if ((budget.left -= parts.length) < 0) return undefined;
    const texts = parts.flatMap((own) => literal(own, depth - 1, budget) ?? []);
    return texts.length === parts.length ? whole(texts) : undefined;
  };
  const kind = [
    Array,
    Set,
    Map,
    Uint8Array,
    Uint16Array,
    Uint32Array,
    Int32Array,
    Float64Array,
  ].find((own) => isExactly(value, own));
  if (kind) {
    // Holes and further keys count in the comparison.
    const [count, keys] = [value.length ?? value.size, value.length ?? 0];
    if (
      count > MOST ||
      Object.keys(value).length !== keys ||
      (keys > 0 && Object.keys(value).at(-1) !== String(keys - 1))
    )
      return undefined;
    return built([...value], (items) =>
      kind === Array ? `[${items.join(", ")}]` : `new ${kind.name}([${items.join(", ")}])`,
    );
  }
  const fields = isExactly(value, Object) && fieldsOf(value);
  if (!fields) return undefined;
  const values = fields.map(([, own]) => own);
  return built(values, (texts) =>
    spelledObject(fields.map(([key], at) => [spelledKey(key), texts[at]])),
  );
}
