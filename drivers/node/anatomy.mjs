// Takes a class apart without running it: its ancestors, code, constructor and literals.

import { isNative, sourceOf } from "./reflection.mjs";
import { tokenize } from "./tokens.mjs";

/** A string with no escape and at most one space. A sentence is a message, and no value. */
const SHORT_STRING = /^["'][^\\ ]*( [^\\ ]*)?["']$/;
/** Strings that speak of the language, such as what `typeof` gives. */
const LANGUAGE_STRING = /^.(use strict|function|undefined|object|number|string).$/;

/**
 * A class and its ancestors, without `Object`.
 * @param {any} kind
 */
export function lineage(kind) {
  const classes = new Set([kind]);
  let prototype = kind.prototype;
  while (prototype && prototype !== Object.prototype) {
    if (Object.hasOwn(prototype, "constructor") && typeof prototype.constructor === "function") {
      classes.add(prototype.constructor);
    }
    prototype = Object.getPrototypeOf(prototype);
  }
  return [...classes];
}

/**
 * The descriptor of a property that an object has or inherits.
 * @param {any} holder
 * @param {string | symbol} name
 * @returns {PropertyDescriptor | undefined}
 */
export function descriptor(holder, name) {
  if (!holder) return undefined;
  const found = Object.getOwnPropertyDescriptor(holder, name);
  return found ?? descriptor(Object.getPrototypeOf(holder), name);
}

/**
 * The source of all that a class is made of, with its ancestors.
 * @param {any} kind
 */
export function codeOf(kind) {
  const properties = lineage(kind).flatMap((ancestor) =>
    Object.values(Object.getOwnPropertyDescriptors(ancestor.prototype ?? {})),
  );
  const members = [kind, ...properties.flatMap(({ value, get, set }) => [value, get, set])];
  const functions = members.filter((member) => typeof member === "function" && !isNative(member));
  const sources = [...new Set(functions.map(sourceOf))];

  // The source of a `class` has that of its methods in it already.
  const classes = sources.filter((source) => /^class\b/.test(source));
  const isInsideClass = (/** @type {string} */ source) =>
    classes.some((whole) => whole !== source && whole.includes(source));
  return sources.filter((source) => !isInsideClass(source)).join("\n");
}

/**
 * The source of the constructor, which for a `class` may be an ancestor's.
 * @param {any} kind
 */
export function constructorOf(kind) {
  for (const ancestor of lineage(kind)) {
    const source = sourceOf(ancestor);
    if (!/^class\b/.test(source)) return source;

    const inBody = tokenize(source).filter(({ depth }) => depth === 1);
    const first = inBody.findIndex(({ text }) => text === "constructor");
    if (first < 0) continue;
    const last = inBody.slice(first).find(({ text }) => text === "}");
    if (last) return source.slice(inBody[first].start, last.start + 1);
  }
  return "constructor() {}";
}

/**
 * The literals in a class's code, and in the constants that the code names.
 * @param {Function} subject
 * @param {string} file The text of the file that has the class.
 */
export function literalsOf(subject, file) {
  const code = codeOf(subject);
  const constants = [...file.matchAll(/^(?:export )?(?:const|var|let) (\w+) = (.*)/gm)];
  const namedValues = constants.filter(([, name]) => code.includes(name)).map((found) => found[2]);
  const tokens = tokenize([code, ...namedValues].join("\n")).map(({ text }) => text);

  const numbers = numbersIn(tokens);
  return {
    integers: numbers.filter(Number.isInteger),
    floats: numbers.filter((number) => !Number.isInteger(number)),
    strings: stringsIn(tokens),
  };
}

/** @param {string[]} tokens */
function numbersIn(tokens) {
  const withoutStrings = tokens.filter((token) => !/^["'`]/.test(token)).join(" ");
  // A number with a point or a negative exponent is several tokens.
  const rejoined = withoutStrings.replace(/(?<=\d) \. (?=\d)|(?<=\de) - /g, (sign) => sign.trim());

  const literals = rejoined.match(/(?<= )\d[\w.-]*/g) ?? [];
  const numbers = literals.map((literal) => Number(literal.replace(/_|n$/g, "")));
  return [...new Set(numbers.filter((number) => number < 2 ** 53))];
}

/** @param {string[]} tokens */
function stringsIn(tokens) {
  const values = tokens.filter((token, index) => {
    const isModule = tokens[index - 2] === "require";
    return SHORT_STRING.test(token) && !LANGUAGE_STRING.test(token) && !isModule;
  });
  return [...new Set(values.map((token) => token.slice(1, -1)))];
}
