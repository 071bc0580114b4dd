// Guesses the type of a parameter that no comment declares, from its name, default and uses.
//
// JavaScript makes something of nearly any value, so no exception would tell a wrong guess. Where
// the signs are strong, the type is therefore given as if it were declared. Weaker signs give `any`
// with some types that are `likely`.
//
// The patterns match *spaced* source, which has one space around each token. In the *uses* of a
// parameter, `@` stands for the parameter. Names are matched as *words*, such as `max_age`.

import { ANY, BOOLEAN, INTEGER, NULL, NUMBER, STRING } from "./catalogue.mjs";
import { readType } from "./jsdoc.mjs";
import { objectSource } from "./operations.mjs";
import { isWord } from "./tokens.mjs";

/** @import { Catalogue } from "./catalogue.mjs" */
/** @import { Json } from "./channel.mjs" */

/**
 * The class that has the parameter's function.
 * @typedef {object} Owner
 * @property {number} position Among the types.
 * @property {string} code All of its source, spaced.
 * @property {Set<string>} members
 */

/**
 * What is known of one parameter.
 * @typedef {object} Signs
 * @property {string} name
 * @property {string} words
 * @property {string} uses
 * @property {string} initial How its default starts. It is empty if there is none.
 * @property {string[]} members The properties that are read from it.
 * @property {Owner} owner
 */

/** @param {RegExp[]} patterns */
function anyOf(...patterns) {
  return new RegExp(patterns.map(({ source }) => source).join("|"));
}

export const SIZE_NAME = /(^|_)(capacity|size|length|len|limit|width|height|depth|max|maximum)$/;
const WHOLE_NAME = anyOf(
  /(^|_)(count|index|idx|position|pos|offset|times|radix|digits|places|precision)$/,
  /^([ijn]|num_.*)$/,
);
const LIFETIME_NAME = /(^|_)(ttl|max_age|lifetime|expiry|expires?(_in|_after)?)(_ms)?$/;
const FLAG_NAME =
  /^(is|has|allow|no|use|should|ignore|update|include)_|^(enabled|strict|reversed?|deep|force)$/;
const TEXT_NAME =
  /(^|_)(name|text|string|str|label|title|prefix|suffix|word|message|separator|sep|pattern|char)$/;
const LIST_NAME = /(^|_)(items|values|elements|array|arr|list|iterable|keys)$/;
const CALLBACK_NAME =
  /(^|_)(fn|func|function|callback|cb|predicate|listener|handler|mapper|iteratee)$/;
const OPERAND_NAME = /^(other|that|rhs)$/;

/** As in `@ = 1`, `@ = @ || 1` and `@ ?? 1`. */
const DEFAULT_VALUE = / @ (?:= (?:@ (?:\| \||\? \?) )?|\?\? )(?:- )?(\S+(?: \. \d)?)/;
const USED_AS_FUNCTION = / @ (\? \. )?(\(|\. (call|apply) \()|\. sort \( @ \)/;
const USED_AS_ORDER = /\. sort \( @ \)| @ \([^()]*\) [<>]/;
const USED_AS_TEXT = anyOf(
  / @ \. (to(Lower|Upper)Case|char(Code)?At|localeCompare) /,
  / @ \. (trim|split|(starts|ends)With|replace|match) /,
);
/** As the left operand, as the right one, or in a function of `Math`. `+` also joins strings. */
const USED_AS_NUMBER = anyOf(
  / @ ([-*/%^]|< <|> >|& (?!&)|\| 0) ?(?<![-*/%^] = ?)/,
  /[^-] [-*/%] (= )?(\w+ \. )?@ (?![.([])/,
  /Math \. \w+ \( @ [,)]/,
);
const RECKONS_WITH_FRACTIONS = / \d+ \. \d| \d+e - \d|Math \. (abs|sqrt|round|hypot)|EPSILON/;

/** In milliseconds. What expires in the middle of a test would make it pass or fail by chance. */
const SHORTEST_LIFETIME = 100_000;
const LIST = { kind: "list", item: ANY };

/** @param {string} name */
export function wordsOf(name) {
  return name.replace(/(?<=[a-z\d])[A-Z]/g, "_$&").toLowerCase();
}

/**
 * @param {Json[]} types
 * @returns {Json}
 */
export function likely(...types) {
  return { ...ANY, likely: types };
}

/**
 * Spaced source with `@` for a variable. A property of the same name is another thing.
 * @param {string} body
 * @param {string} name
 */
export function marked(body, name) {
  return body.replaceAll(`. ${name} `, ". _ ").replaceAll(` ${name} `, " @ ");
}

/**
 * The type of whole numbers that a name stands for, if it does.
 * @param {string} words
 */
export function wholeNumber(words) {
  if (LIFETIME_NAME.test(words)) return { ...INTEGER, min: SHORTEST_LIFETIME };
  if (SIZE_NAME.test(words)) return { ...INTEGER, min: /capacity|max/.test(words) ? 1 : 0 };
  return WHOLE_NAME.test(words) ? INTEGER : undefined;
}

/**
 * The functions that suit a parameter of some name.
 * @param {string} words
 * @param {Catalogue} catalogue
 */
export function functionsFor(words, catalogue) {
  if (/compar|cmp|order|sort/.test(words)) return catalogue.stock("Comparator");
  return catalogue.stock(/equal/.test(words) ? "Equality" : "Function");
}

/**
 * @param {string} name
 * @param {string} body The spaced source of the parameter's function.
 * @param {Owner} owner
 * @param {Catalogue} catalogue
 * @returns {Promise<Json>}
 */
export async function guessType(name, body, owner, catalogue) {
  const uses = usesOf(body, name, owner);
  const signs = {
    name,
    words: wordsOf(name),
    uses,
    initial: DEFAULT_VALUE.exec(uses)?.[1] ?? "",
    members: Array.from(uses.matchAll(/ @ \. (\S+)/g), ([, member]) => member),
    owner,
  };
  // The stronger signs come first.
  return (
    asFunction(signs, catalogue) ??
    asFlagOrCount(signs) ??
    (await asTestedFor(signs, catalogue)) ??
    asTextOrNumber(signs) ??
    (await asObject(signs, catalogue)) ??
    asWeaklySuggested(signs)
  );
}

/**
 * The code that uses a parameter. If the function keeps it in a field, that is the whole class.
 * @param {string} body
 * @param {string} name
 * @param {Owner} owner
 */
function usesOf(body, name, owner) {
  const assignments = [...body.matchAll(/ this \. (\S+) = (\S+)(?= [;,}|?]| this )/g)];
  const field = assignments.find(([, , value]) => value === name)?.[1];
  const usesOfField = field ? owner.code.replaceAll(` this . ${field} `, " @ ") : "";
  return marked(body, name) + usesOfField;
}

/**
 * @param {Signs} signs
 * @param {Catalogue} catalogue
 */
function asFunction({ words, uses }, catalogue) {
  if (/ new @ \(/.test(uses)) return catalogue.stock("Constructor");

  const hasFunctionName = CALLBACK_NAME.test(words) || /^(compar|cmp$)/.test(words);
  if (!USED_AS_FUNCTION.test(uses) && !hasFunctionName) return undefined;
  return USED_AS_ORDER.test(uses) ? catalogue.stock("Comparator") : functionsFor(words, catalogue);
}

/** @param {Signs} signs */
function asFlagOrCount({ words, initial, members }) {
  if (/^(true|false)$/.test(initial) || FLAG_NAME.test(words)) return BOOLEAN;
  return members.length === 0 ? wholeNumber(words) : undefined;
}

/**
 * The types that the code asks whether the parameter has.
 * @param {Signs} signs
 * @param {Catalogue} catalogue
 */
async function asTestedFor({ uses }, catalogue) {
  const tested = [];
  if (/typeof @ \S+ .number/.test(uses)) tested.push(INTEGER);
  if (/typeof @ \S+ .string/.test(uses)) tested.push(STRING);
  if (/isArray \( @ \)/.test(uses)) tested.push(LIST);
  for (const [, className] of uses.matchAll(/ @ instanceof (\w+)/g)) {
    tested.push(await readType(className, catalogue));
  }
  return tested.length > 0 ? likely(...tested) : undefined;
}

/** @param {Signs} signs */
function asTextOrNumber({ uses, initial, members, owner }) {
  if (/^["'`]/.test(initial) || USED_AS_TEXT.test(uses)) return STRING;
  if (/isInteger \( @ \)|isSafeInteger \( @ \)/.test(uses)) return INTEGER;
  if (/^\d+n$/.test(initial) || / @ \S+ \d+n /.test(uses)) return { ...INTEGER, bigint: true };

  const isNumber = members.length === 0 && (/^\d/.test(initial) || USED_AS_NUMBER.test(uses));
  if (!isNumber) return undefined;

  // A power of two as the default is that of a size, whatever its name.
  const isPowerOfTwo = /^\d+$/.test(initial) && Number.isInteger(Math.log2(Number(initial)));
  if (isPowerOfTwo && Number(initial) >= 8) return { ...INTEGER, min: 1 };
  // A fraction is a fair value only where the code shows that it reckons with them.
  return RECKONS_WITH_FRACTIONS.test(owner.code) ? NUMBER : INTEGER;
}

/**
 * The type that the properties which are read from the parameter suggest.
 * @param {Signs} signs
 * @param {Catalogue} catalogue
 */
async function asObject(signs, catalogue) {
  const { words, members, owner } = signs;
  if (members.length === 0) return undefined;

  const ownerType = { kind: "object", type: owner.position };
  const readsPrivateField = members.some((member) => member.startsWith("#"));
  if (OPERAND_NAME.test(words) || readsPrivateField) return ownerType;
  if (members.every((member) => owner.members.has(member) && !(member in []))) {
    return likely(ownerType);
  }
  if (members.some((member) => /^(forEach|map|filter|reduce)$/.test(member))) return likely(LIST);

  const fields = [...new Set(members)].filter(
    (member) => isWord(member) && !(member in Object.prototype),
  );
  const mayBeBuiltIn = fields.every((field) => field in [] || field in String.prototype);
  return mayBeBuiltIn ? undefined : likely(await typeWithFields(fields, signs, catalogue));
}

/**
 * The class of the same name as the parameter, or else a few plain objects that have the fields.
 * @param {string[]} fields
 * @param {Signs} signs
 * @param {Catalogue} catalogue
 * @returns {Promise<Json>}
 */
async function typeWithFields(fields, { name, uses, owner }, catalogue) {
  const className = name.replace(/^./, (first) => first.toUpperCase());
  // What the class makes for itself, such as the nodes of a list, is not for a caller to make.
  if (owner.code.includes(` new ${className} (`)) return NULL;
  const namesake = await catalogue.named(className);
  if (namesake !== ANY) return namesake;

  const sample = (/** @type {string} */ field, /** @type {number} */ number) => {
    if (uses.includes(` @ . ${field} (`)) return `() => ${number}`;
    return TEXT_NAME.test(wordsOf(field)) ? `"${"abc"[number - 1]}"` : String(number);
  };
  const objects = [1, 2, 3].map((number) =>
    objectSource(fields.map((field) => [field, sample(field, number)])),
  );
  return catalogue.add([className, ...fields].join("_"), objects);
}

/** @param {Signs} signs */
function asWeaklySuggested({ words, uses, initial, owner }) {
  if (/^(entries|pairs)$/.test(words)) {
    return likely({ kind: "list", item: { kind: "tuple", items: [ANY, ANY] } });
  }
  const isIterated = / (of|\.\.\.) @ [^.]/.test(uses);
  if (initial === "[" || LIST_NAME.test(words) || isIterated) return likely(LIST);
  if (TEXT_NAME.test(words)) return likely(STRING);
  if (OPERAND_NAME.test(words)) return likely({ kind: "object", type: owner.position });

  // Numbers and strings have no order among each other.
  const isUnorderedKey = words === "key" && !/ompar| key [<>] | [<>] key /.test(owner.code);
  return isUnorderedKey ? likely(INTEGER, STRING) : ANY;
}
