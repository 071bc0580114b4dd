// The helpers of exported tests. A test file gets a copy of each helper that it uses.
//
// The exporter cuts this file at each blank line that is followed by an unindented line. It removes
// the comments that start with a type tag, so types are kept apart from the other comments.

import assert from "node:assert/strict";
import { inspect } from "node:util";

import {
  areEqual,
  digitsOf,
  elementsOf,
  entriesOf,
  errorOfKind,
  folded,
  isOfKind,
  itemsOf,
  partsOf,
  Unfit,
} from "./values.mjs";

// Stands for whatever passes a test.
export class Expected {
  constructor(/** @type {unknown} */ shown, /** @type {(actual: any) => boolean} */ accepts) {
    this.accepts = accepts;
    this.shown = shown;
  }
  [inspect.custom]() {
    return this.shown;
  }
}

// Whether a result is what a test expects. An array stands for any iterable of those items.
/** @type {(actual: any, expected: any) => boolean} */
export function matches(actual, expected) {
  try {
    if (expected instanceof Expected) return expected.accepts(actual);
    if (expected === null) return actual === null || actual === undefined;
    if (["number", "bigint"].includes(typeof actual) && typeof expected !== "string") {
      // Unlike `===`, this finds a number equal to a bigint.
      return typeof expected !== "boolean" && actual >= expected && actual <= expected;
    }
    if (!Array.isArray(expected)) return actual === expected;

    const items = itemsOf(actual);
    if (items.length !== expected.length) return false;
    return items.every((item, index) => matches(item, expected[index]));
  } catch (error) {
    if (error instanceof Unfit) return false;
    throw error;
  }
}

/** @type {(actual: unknown, ...allowed: unknown[]) => void} */
export function assertMatches(actual, ...allowed) {
  if (allowed.some((expected) => matches(actual, expected))) return;

  const wanted = allowed.map((expected) => inspect(expected)).join(" or ");
  assert.fail(`expected ${wanted}, but got ${inspect(actual)}`);
}

/** @type {() => Expected} */
export const anything = () => new Expected("anything", () => true);

/** @type {(value: unknown) => Expected} */
export const sameAs = (value) => new Expected(inspect(value), (actual) => actual === value);

/** @type {(value: unknown) => Expected} */
export const equalTo = (value) => new Expected(inspect(value), (actual) => areEqual(value, actual));

/** @type {(name: string) => Expected} */
export const named = (name) =>
  new Expected(name, (actual) => typeof actual === "string" && folded(actual) === folded(name));

// The tolerance is absolute for a value up to 1, and relative for a larger one.
/** @type {(value: number, tolerance: number) => Expected} */
export function near(value, tolerance) {
  const allowed = tolerance * Math.max(1, Math.abs(value));
  return new Expected(value, (actual) => Math.abs(Number(digitsOf(actual)) - value) <= allowed);
}

// Stands for a result from which `read` gets these items, in any order.
/** @type {(items: unknown[], read: (actual: any) => any[]) => Expected} */
function unordered(items, read) {
  return new Expected(`${inspect(items)} in any order`, (actual) => {
    const unmatched = read(actual);
    for (const item of items) {
      const index = unmatched.findIndex((candidate) => matches(candidate, item));
      if (index < 0) return false;
      unmatched.splice(index, 1);
    }
    return unmatched.length === 0;
  });
}

/** @type {(...items: unknown[]) => Expected} */
export const inAnyOrder = (...items) => unordered(items, itemsOf);

/** @type {(...items: unknown[]) => Expected} */
export const bagOf = (...items) => unordered(items, elementsOf);

// An array, or an object with these values in order.
/** @type {(...parts: unknown[]) => Expected} */
export const tupleOf = (...parts) =>
  new Expected(parts, (actual) => matches(partsOf(actual, []), parts));

/** @type {(fields: object) => Expected} */
export const recordOf = (fields) =>
  new Expected(fields, (actual) =>
    matches(partsOf(actual, Object.keys(fields)), Object.values(fields)),
  );

// Stands for a map with these entries, each of which is a tuple of a key and a value.
/** @type {(...pairs: any[]) => Expected} */
export function mapOf(...pairs) {
  return unordered(pairs, (actual) => {
    const hasIntegerKeys = ["number", "bigint"].includes(typeof pairs[0]?.shown[0]);
    return entriesOf(actual, hasIntegerKeys);
  });
}

// The call must throw an error of one of the kinds, or return one of the values.
/** @type {(
 *   call: () => unknown, kinds: (Function | string)[], values?: unknown[]
 * ) => Promise<void>} */
export async function assertRefused(call, kinds, values = []) {
  let result;
  try {
    result = await call();
  } catch (error) {
    if (kinds.some((kind) => isOfKind(error, kind))) return;
    throw error;
  }
  assert.ok(
    values.includes(result),
    `the call should have been refused, but gave ${inspect(result)}`,
  );
}

/** @type {(kind: Function | string) => () => never} */
export const throwing = (kind) => () => {
  throw errorOfKind(kind, "the stub refuses this call");
};

// Stands in for a collaborator, and answers its calls from a table. Each row has a state, a method,
// the arguments, the next state, and a function that gives the answer.
/** @type {(
 *   context: {skip(why: string): void}, methods: string[], rows: any[][], options?: any
 * ) => any} */
export function tableStub(context, methods, rows, { waits = false, like = Object } = {}) {
  let state = 0;

  const answer = (/** @type {string} */ method, /** @type {unknown[]} */ values) => {
    for (const [from, rowMethod, wanted, to, respond] of rows) {
      const isFor = from === state && rowMethod === method;
      if (isFor && matches(values.slice(0, wanted.length), wanted)) {
        state = to;
        return respond();
      }
    }
    const call = `${method} with ${inspect(values)}`;
    context.skip(`the stub has no answer to ${call}: export the tests again`);
    throw new Error("the stub has no answer");
  };

  // A method also answers to its name in another case, and with or without `get` or `is`.
  const stem = (/** @type {string} */ name) => folded(name).replace(/^(get|is)/, "");
  return new Proxy(Object.create(like.prototype), {
    get(target, name) {
      const method =
        methods.find((known) => known === name) ??
        methods.find((known) => stem(known) === stem(String(name)));
      if (!method) return target[name];

      const call = (/** @type {unknown[]} */ ...values) => answer(method, values);
      return waits ? async (/** @type {unknown[]} */ ...values) => call(...values) : call;
    },
  });
}
