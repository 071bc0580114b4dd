// The helpers of exported tests, laid out as those of values.mjs are. A test file gets a copy of each that it uses.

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

/** @type {(actual: any, expected: any) => boolean} */
export function matches(actual, expected) {
  try {
    if (expected instanceof Expected) return expected.accepts(actual);
    if (expected === null) return actual === null || actual === undefined;
    if (["number", "bigint"].includes(typeof actual) && typeof expected !== "string") {
      return typeof expected !== "boolean" && actual >= expected && actual <= expected;
    }
    if (!Array.isArray(expected)) return actual === expected;
    const items = itemsOf(actual);
    return (
      items.length === expected.length && items.every((item, at) => matches(item, expected[at]))
    );
  } catch (error) {
    if (error instanceof Unfit) return false;
    throw error;
  }
}

/** @type {(actual: unknown, ...allowed: unknown[]) => void} */
export function assertMatches(actual, ...allowed) {
  if (!allowed.some((expected) => matches(actual, expected))) {
    assert.fail(
      `expected ${allowed.map((expected) => inspect(expected)).join(" or ")}, but got ${inspect(actual)}`,
    );
  }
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

/** @type {(value: number, tolerance: number) => Expected} */
export const near = (value, tolerance) =>
  new Expected(
    value,
    (actual) =>
      Math.abs(Number(digitsOf(actual)) - value) <= tolerance * Math.max(1, Math.abs(value)),
  );

/** @type {(items: unknown[], read: (actual: any) => any[]) => Expected} */
function unordered(items, read) {
  return new Expected(`${inspect(items)} in any order`, (actual) => {
    const left = read(actual);
    const takes = (/** @type {unknown} */ item) => {
      const at = left.findIndex((own) => matches(own, item));
      return at >= 0 && left.splice(at, 1).length > 0;
    };
    return items.every(takes) && left.length === 0;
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

/** @type {(...pairs: any[]) => Expected} */
export const mapOf = (...pairs) =>
  unordered(pairs, (actual) =>
    entriesOf(actual, ["number", "bigint"].includes(typeof pairs[0]?.shown[0])),
  );

// The call must throw an error of one of the kinds, or return one of the values.
/** @type {(call: () => unknown, kinds: (Function | string)[], values?: unknown[]) => Promise<void>} */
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

// Answers from rows of: state, method, arguments, next state, and a function that gives the answer.
/** @type {(context: {skip(why: string): void}, methods: string[], rows: any[][], options?: any) => any} */
export function tableStub(context, methods, rows, { waits = false, like = Object } = {}) {
  const stem = (/** @type {string} */ name) => folded(name).replace(/^(get|is)/, "");
  let state = 0;
  const answer = (/** @type {string} */ method, /** @type {unknown[]} */ values) => {
    const row = rows.find(
      ([from, own, wanted]) =>
        from === state && own === method && matches(values.slice(0, wanted.length), wanted),
    );
    if (!row) {
      context.skip(
        `the stub has no answer to ${method} with ${inspect(values)}: export the tests again`,
      );
      throw new Error("the stub has no answer");
    }
    state = row[3];
    return row[4]();
  };
  return new Proxy(Object.create(like.prototype), {
    get(target, name) {
      const method =
        methods.find((own) => own === name) ??
        methods.find((own) => stem(own) === stem(String(name)));
      if (!method) return target[name];
      const call = (/** @type {unknown[]} */ ...values) => answer(method, values);
      return waits ? async (/** @type {unknown[]} */ ...values) => call(...values) : call;
    },
  });
}
