// Written by `pertinent export` from a specification. Change that, and export again.
// Hypothesis, uniformity: a call that is right for the tested values of a case is right for all its values.
// Hypothesis, regularity: a class that is right on the tested sequences, of up to 2 calls, is right on all.

import assert from "node:assert/strict";
import { test } from "node:test";
import { inspect } from "node:util";

import { Echo } from "./subjects.mjs";

// Stands for whatever passes a test.
class Expected {
  constructor(shown, accepts) {
    this.accepts = accepts;
    this.shown = shown;
  }
  [inspect.custom]() {
    return this.shown;
  }
}

function matches(actual, expected) {
  try {
    if (expected instanceof Expected) return expected.accepts(actual);
    if (expected === null) return actual === null || actual === undefined;
    if (["number", "bigint"].includes(typeof actual) && typeof expected !== "string") {
      return typeof expected !== "boolean" && actual >= expected && actual <= expected;
    }
    if (!Array.isArray(expected)) return actual === expected;
    const items = itemsOf(actual);
    return items.length === expected.length && items.every((item, at) => matches(item, expected[at]));
  } catch (error) {
    if (error instanceof Unfit) return false;
    throw error;
  }
}

function assertMatches(actual, ...allowed) {
  if (!allowed.some((expected) => matches(actual, expected))) {
    assert.fail(`expected ${allowed.map((expected) => inspect(expected)).join(" or ")}, but got ${inspect(actual)}`);
  }
}

const MOST_ITEMS = 100_000;

// A result does not have its shape.
class Unfit {}

const fit = (condition) => {
  if (!condition) throw new Unfit();
};

function itemsOf(value) {
  // An iterator need not be iterable.
  const iterable = value?.[Symbol.iterator] || !value?.next ? value : { [Symbol.iterator]: () => value };
  fit(typeof iterable?.[Symbol.iterator] === "function");
  const items = [];
  for (const item of iterable) fit(items.push(item) <= MOST_ITEMS);
  return items;
}

// sequence of 2 calls with count
test("Echo: sequence of 2 calls with count", async () => {
  const echo = new Echo();
  assertMatches(await echo.count, 0);
});
