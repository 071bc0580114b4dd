// Classifies the exceptions that `explore` meets, by their messages. docs/protocol.md lists the
// kinds.
//
// JavaScript seldom rejects a value of the wrong type. More often a property of the value is read,
// which is `undefined`, and the next step fails just as a forgotten check for null would. So such a
// failure counts as a null only where no argument can explain it.

import { frames } from "./raising.mjs";

/** @import { Survey } from "./survey.mjs" */

/**
 * How the calls so far may themselves have been wrong: the type of an argument was `guessed`, or a
 * parameter with no default was `omitted`.
 * @typedef {{guessed: boolean, omitted: boolean}} Doubts
 */

/**
 * A pattern that matches any of some others.
 * @param {RegExp[]} patterns
 * @param {string} [flags]
 */
function anyOf(patterns, flags) {
  return new RegExp(patterns.map((pattern) => pattern.source).join("|"), flags);
}

// These are the messages of V8.
const DEREFERENCE = anyOf([
  /^Cannot (?:read|set) propert(?:ies|y \S+) of (null|undefined)/,
  /^Cannot destructure .* as it is (null|undefined)/,
]);
const RESOURCE = anyOf([
  /^(Maximum call stack|Invalid string length|Array buffer allocation)/,
  /^((Map|Set) maximum size|Maximum BigInt)/,
]);
const UNDECLARED = / is not defined$|before initialization$/;
const MISSING_METHOD = /^this\.([\w$]+) is not a function$/;

// These are the words that programs commonly use.
const UNSUPPORTED =
  /\b(not (yet )?(implemented|supported)|unsupported operation|abstract (method|class))/i;
const TYPE_NAME = "(number|integer|string|function|array|object|iterable|instance)";
const WRONG_TYPE = anyOf(
  [
    new RegExp(String.raw`\b((must|should) be|not|expect(s|ed|ing)?) an? (valid )?${TYPE_NAME}`),
    /invalid (argument )?type|cannot be converted/,
  ],
  "i",
);
const DEMAND = /\b(must|should|expect)/i;
const OUT_OF_RANGE = anyOf(
  [
    /\b((greater|less|larger|smaller) than|at (least|most)|between|range)\b/,
    /\b(positive|(non-?)?negative)\b/,
  ],
  "i",
);

/** The source of an index, as in `[key]`. */
const INDEX = String.raw`\[[^[\]]*\]`;
/** The source of a call that gives an item, as in `.get(key)`. */
const LOOK_UP = String.raw`\.(get|at|find|pop|shift)\((?:[^()]|\([^()]*\))*\)`;
/** The source of a field of `this`, or of an item of such a field. */
const FIELD = String.raw`this\.#?[\w$]+(${INDEX}|${LOOK_UP})?`;

/** How many lines before a failure are searched. An assignment further back is seldom the cause. */
const CONTEXT_LINES = 6;
/** The same limit in characters, for minified code. */
const CONTEXT_CHARACTERS = 400;

/**
 * The source that leads up to the place of an error, without a last dot.
 * @param {Error} error
 * @param {Survey} survey
 */
function sourceBefore(error, survey) {
  const [innermost] = frames(error);
  const { file = "", line = 0, column = 0 } = innermost ?? {};

  const lines = survey.sources.text(file).split("\n");
  const context = lines.slice(Math.max(0, line - CONTEXT_LINES), line);
  const lastLine = context.pop()?.slice(0, column - 1);
  return [...context, lastLine].join("\n").slice(-CONTEXT_CHARACTERS).replace(/\.$/, "");
}

/**
 * Whether a dereferenced `undefined` came from a field of the object, and so not from an argument.
 * It may have been read in place, or through a variable that was assigned just before.
 * @param {Error} error
 * @param {Survey} survey
 */
function isFromField(error, survey) {
  const source = sourceBefore(error, survey);
  const variable = /(?<![\w$.#])\w+$/.exec(source)?.[0];
  const pattern = variable ? `\\b${variable} = ${FIELD};?\\s` : `${FIELD}$`;
  return new RegExp(pattern).test(source);
}

/**
 * Whether a message says that the class has called a method that it does not have. With several
 * classes, `this` could be an object of any of them.
 * @param {string} message
 * @param {Survey} survey
 */
function namesMissingMethod(message, survey) {
  const method = MISSING_METHOD.exec(message)?.[1];
  if (!method) return false;

  const isOnlyClass = survey.catalogue.classes.filter(Boolean).length === 1;
  return isOnlyClass && !survey.members.has(method);
}

/**
 * @param {any} error
 * @returns {string}
 */
function messageOf(error) {
  if (typeof error === "string") return error;
  return typeof error?.message === "string" ? error.message : "";
}

/**
 * The kind of mistake that an exception speaks of.
 * @param {any} error
 * @param {Doubts} doubts
 * @param {Survey} survey
 */
export function kindOf(error, { guessed, omitted }, survey) {
  const message = messageOf(error);
  if (error instanceof RangeError && RESOURCE.test(message)) return "resource";
  if (error instanceof ReferenceError && UNDECLARED.test(message)) return "slip";
  if (UNSUPPORTED.test(message)) return "unsupported";

  // This is "null" or "undefined", if the error is a dereference of either.
  const dereferenced = DEREFERENCE.exec(message)?.slice(1).find(Boolean);

  // One check often covers both the type and the range. If the type is known to be right, it is the
  // value that has been refused.
  const isRangeCheck = !dereferenced && DEMAND.test(message) && OUT_OF_RANGE.test(message);
  if (isRangeCheck && !guessed && !omitted) return "other";
  if (!(error instanceof TypeError)) return WRONG_TYPE.test(message) ? "type" : "other";

  if (dereferenced === "null") return "null";
  if (omitted) return "type";
  if (dereferenced) return !guessed || isFromField(error, survey) ? "null" : "type";
  return namesMissingMethod(message, survey) ? "slip" : "type";
}
