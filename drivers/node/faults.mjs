// Says what kind of mistake an exception speaks of.
//
// A value of the wrong type is seldom rejected. More often a property of it is read, which is `undefined`, and the
// next step fails just as a forgotten check would. So that counts as a null only where no argument can explain it.

import { frames } from "./raising.mjs";

/** @import { Survey } from "./survey.mjs" */

/**
 * What the calls so far leave in doubt: a type was `guessed`, or a parameter with no default was `omitted`.
 * @typedef {{guessed: boolean, omitted: boolean}} Doubts
 */

const DEREFERENCE =
  /^Cannot (?:read|set) propert(?:ies|y \S+) of (null|undefined)|^Cannot destructure .* as it is (null|undefined)/;
const RESOURCE =
  /^(Maximum call stack|Invalid string length|Array buffer allocation|(Map|Set) maximum size|Maximum BigInt)/;
const WRONG_TYPE =
  /\b((must|should) be|not|expect(s|ed|ing)?) an? (valid )?(number|integer|string|function|array|object|iterable|instance)|invalid (argument )?type|cannot be converted/i;
const OUT_OF_RANGE =
  /\b((greater|less|larger|smaller) than|positive|(non-?)?negative|at (least|most)|between|range)\b/i;
/** A field of the object itself, or what is looked up in one. */
const OWN = String.raw`this\.#?[\w$]+(\[[^[\]]*\]|\.(get|at|find|pop|shift)\((?:[^()]|\([^()]*\))*\))?`;

/** Was the `undefined` the object's own, by the source that leads up to the exception? @type {(error: Error, survey: Survey) => boolean} */
function isOwnUndefined(error, survey) {
  const [{ file = "", line = 0, column = 0 } = {}] = frames(error);
  const lines = survey.sources
    .text(file)
    .split("\n")
    .slice(Math.max(0, line - 6), line);
  const before = [...lines.slice(0, -1), lines.at(-1)?.slice(0, column - 1)]
    .join("\n")
    .slice(-400)
    .replace(/\.$/, "");
  const variable = /(?<![\w$.#])\w+$/.exec(before)?.[0];
  return new RegExp(variable ? `\\b${variable} = ${OWN};?\\s` : `${OWN}$`).test(before);
}

/**
 * @param {any} error
 * @param {Doubts} doubts
 * @param {Survey} survey
 */
export function kindOf(error, { guessed, omitted }, survey) {
  const message =
    typeof error === "string" ? error : typeof error?.message === "string" ? error.message : "";
  if (error instanceof RangeError && RESOURCE.test(message)) return "resource";
  if (error instanceof ReferenceError && / is not defined$|before initialization$/.test(message))
    return "slip";
  if (
    /\b(not (yet )?(implemented|supported)|unsupported operation|abstract (method|class))/i.test(
      message,
    )
  )
    return "unsupported";
  const nothing = DEREFERENCE.exec(message)?.slice(1).find(Boolean);
  // One check often covers both the type and the range, and where the type is right it is the value that is refused.
  if (
    !nothing &&
    !guessed &&
    !omitted &&
    /\b(must|should|expect)/i.test(message) &&
    OUT_OF_RANGE.test(message)
  )
    return "other";
  if (!(error instanceof TypeError)) return WRONG_TYPE.test(message) ? "type" : "other";
  if (nothing === "null") return "null";
  if (nothing) return !omitted && (!guessed || isOwnUndefined(error, survey)) ? "null" : "type";
  const member = /^this\.([\w$]+) is not a function$/.exec(message)?.[1];
  const isMissing =
    member && survey.catalogue.classes.filter(Boolean).length === 1 && !survey.members.has(member);
  return isMissing && !omitted ? "slip" : "type";
}
