// What the parameters of a function take: from its JSDoc comment, or else from their defaults, uses and names.
//
// JavaScript makes something of nearly any value, so no exception would tell a wrong guess. Where the signs are strong,
// the type is therefore given as if it were declared.

import { ANY, BOOLEAN, INTEGER, NULL, NUMBER, STRING } from "./catalogue.mjs";
import { spelledObject } from "./operations.mjs";
import { OPTIONS, signature } from "./reflection.mjs";
import { isWord, itemsIn, tokenize } from "./tokens.mjs";

/** @import { Catalogue } from "./catalogue.mjs" */
/** @import { Json } from "./channel.mjs" */
/** @import { Comment } from "./sources.mjs" */

/**
 * A parameter as the protocol has it. With `key`, it is passed as that key of one last object. `defaulted` says that
 * leaving it out leaves nothing undefined.
 * @typedef {{name: string, type: Json, optional: boolean, named?: boolean, key?: string, defaulted?: boolean}} Parameter
 * @typedef {{at: number, text: string, members: Set<string>}} Owner A class: its position, all its code, and its names.
 */

const MOST_KEYS = 8;
const SIZE = /(^|_)(capacity|size|length|len|limit|width|height|depth|max|maximum)$/;
const WHOLE =
  /(^|_)(count|index|idx|position|pos|offset|times|radix|digits|places|precision)$|^([ijn]|num_.*)$/;
const LIFETIME = /(^|_)(ttl|max_age|lifetime|expiry|expires?(_in|_after)?)(_ms)?$/;
const FLAG =
  /^(is|has|allow|no|use|should|ignore|update|include)_|^(enabled|strict|reversed?|deep|force)$/;
const TEXT =
  /(^|_)(name|text|string|str|label|title|prefix|suffix|word|message|separator|sep|pattern|char)$/;
const MANY = /(^|_)(items|values|elements|array|arr|list|iterable|keys)$/;
const CALLBACK = /(^|_)(fn|func|function|callback|cb|predicate|listener|handler|mapper|iteratee)$/;
const OF_TEXT =
  / @ \. (to(Lower|Upper)Case|char(Code)?At|localeCompare|trim|split|(starts|ends)With|replace|match) /;
const ARITHMETIC =
  / @ ([-*/%^]|< <|> >|& (?!&)|\| 0) ?(?<![-*/%^] = ?)|[^-] [-*/%] (= )?(\w+ \. )?@ (?![.([])|Math \. \w+ \( @ [,)]/;

/** Source with one space around each token, which patterns can be matched against. @param {string} source */
export const spaced = (source) =>
  ` ${tokenize(source).reduce((all, { text }) => `${all}${text} `, "")}`;

/** @param {string} name */
const wordsOf = (name) => name.replace(/(?<=[a-z\d])[A-Z]/g, "_$&").toLowerCase();

/** @type {(...likely: Json[]) => Json} */
const likely = (...types) => ({ ...ANY, likely: types });

/** A body with `@` for a variable. @type {(body: string, name: string) => string} */
const marked = (body, name) => body.replaceAll(`. ${name} `, ". _ ").replaceAll(` ${name} `, " @ ");

/**
 * The code that uses a parameter, with `@` for it and for a field that it is kept in.
 * @type {(body: string, name: string, owner: Owner) => string}
 */
function usesOf(body, name, owner) {
  const own = marked(body, name);
  const field = [...body.matchAll(/ this \. (\S+) = (\S+)(?= [;,}|?]| this )/g)].find(
    (found) => found[2] === name,
  )?.[1];
  return field ? own + owner.text.replaceAll(` this . ${field} `, " @ ") : own;
}

/** The kind of number that a name stands for, if it is a whole one. @param {string} words */
function wholeNumber(words) {
  // What expires in the middle of a test would make it pass or fail by chance.
  if (LIFETIME.test(words)) return { ...INTEGER, min: 100_000 };
  if (SIZE.test(words)) return { ...INTEGER, min: /capacity|max/.test(words) ? 1 : 0 };
  return WHOLE.test(words) ? INTEGER : undefined;
}

/** @type {(words: string, catalogue: Catalogue) => Json} */
function functionFor(words, catalogue) {
  return catalogue.stock(
    /compar|cmp|order|sort/.test(words)
      ? "Comparator"
      : /equal/.test(words)
        ? "Equality"
        : "Function",
  );
}

/**
 * A type that has some fields: the class of the same name as the parameter, or else plain objects.
 * @type {(name: string, fields: string[], uses: string, owner: Owner, catalogue: Catalogue) => Promise<Json>}
 */
async function holder(name, fields, uses, owner, catalogue) {
  const title = name.replace(/^./, (first) => first.toUpperCase());
  // What the class makes for itself, such as the nodes of a list, is not for a caller to put together.
  if (owner.text.includes(` new ${title} (`)) return NULL;
  const namesake = await catalogue.named(title);
  if (namesake !== ANY) return namesake;
  const value = (/** @type {string} */ field, /** @type {number} */ count) => {
    if (uses.includes(` @ . ${field} (`)) return `() => ${count}`;
    return TEXT.test(wordsOf(field)) ? `"${" abc"[count]}"` : String(count);
  };
  const objects = [1, 2, 3].map((count) =>
    spelledObject(fields.map((field) => [field, value(field, count)])),
  );
  return catalogue.add([title, ...fields].join("_"), objects);
}

/**
 * @param {string} name
 * @param {string} uses
 * @param {Owner} owner
 * @param {Catalogue} catalogue
 * @returns {Promise<Json>}
 */
async function guessed(name, uses, owner, catalogue) {
  const [words, own] = [wordsOf(name), { kind: "object", type: owner.at }];
  const initial =
    / @ (?:= (?:@ (?:\| \||\? \?) )?|\?\? )(?:- )?(\S+(?: \. \d)?)/.exec(uses)?.[1] ?? "";
  const members = Array.from(uses.matchAll(/ @ \. (\S+)/g), ([, member]) => member);
  const list = { kind: "list", item: ANY };
  if (/ new @ \(/.test(uses)) return catalogue.stock("Constructor");
  if (
    / @ (\? \. )?(\(|\. (call|apply) \()|\. sort \( @ \)/.test(uses) ||
    CALLBACK.test(words) ||
    /^(compar|cmp$)/.test(words)
  ) {
    return functionFor(
      /\. sort \( @ \)| @ \([^()]*\) [<>]/.test(uses) ? "compare" : words,
      catalogue,
    );
  }
  if (/^(true|false)$/.test(initial) || FLAG.test(words)) return BOOLEAN;
  if (wholeNumber(words) && members.length === 0) return wholeNumber(words);
  const tested = [
    ...(/typeof @ \S+ .number/.test(uses) ? [INTEGER] : []),
    ...(/typeof @ \S+ .string/.test(uses) ? [STRING] : []),
    ...(/isArray \( @ \)/.test(uses) ? [list] : []),
  ];
  for (const [, kind] of uses.matchAll(/ @ instanceof (\w+)/g))
    tested.push(await catalogue.read(kind));
  if (tested.length > 0) return likely(...tested);
  if (/^["'`]/.test(initial) || OF_TEXT.test(uses)) return STRING;
  if (/isInteger \( @ \)|isSafeInteger \( @ \)/.test(uses)) return INTEGER;
  if (/^\d+n$/.test(initial) || / @ \S+ \d+n /.test(uses)) return { ...INTEGER, bigint: true };
  if (members.length === 0 && (/^\d/.test(initial) || ARITHMETIC.test(uses))) {
    const isFractional = / \d+ \. \d| \d+e - \d|Math \. (abs|sqrt|round|hypot)|EPSILON/.test(
      owner.text,
    );
    // A power of two as the default is that of a size, whatever its name.
    if (
      /^\d+$/.test(initial) &&
      Number.isInteger(Math.log2(Number(initial))) &&
      Number(initial) >= 8
    )
      return { ...INTEGER, min: 1 };
    // A fraction is a fair value only where the code shows that it reckons with them.
    return isFractional ? NUMBER : INTEGER;
  }
  const isOwn = (/** @type {string} */ member) => owner.members.has(member) && !(member in []);
  if (members.length > 0 && /^(other|that|rhs)$/.test(words)) return own;
  if (members.some((member) => member.startsWith("#"))) return own;
  if (members.length > 0 && members.every(isOwn)) return likely(own);
  if (members.some((member) => /^(forEach|map|filter|reduce)$/.test(member))) return likely(list);
  const fields = [...new Set(members)].filter(
    (member) => isWord(member) && !(member in Object.prototype),
  );
  if (fields.some((field) => !(field in []) && !(field in String.prototype)))
    return likely(await holder(name, fields, uses, owner, catalogue));
  if (/^(entries|pairs)$/.test(words))
    return likely({ kind: "list", item: { kind: "tuple", items: [ANY, ANY] } });
  if (initial === "[" || MANY.test(words) || / (of|\.\.\.) @ [^.]/.test(uses)) return likely(list);
  if (TEXT.test(words)) return likely(STRING);
  if (/^(other|that|rhs)$/.test(words)) return likely(own);
  // Numbers and strings have no order among each other.
  return words === "key" && !/ompar| key [<>] | [<>] key /.test(owner.text)
    ? likely(INTEGER, STRING)
    : ANY;
}

/**
 * The keys that a function reads from an object of options.
 * @type {(body: string, name: string) => string[]}
 */
function keysOf(body, name) {
  const own = marked(body, name);
  const read = Array.from(own.matchAll(/ @ (?:\? )?\. (\S+)/g), ([, key]) => key);
  const pattern = / (?:const|let|var) (\{(?:[^{};]|\{ \})*\}) = @ /.exec(own)?.[1];
  const taken = pattern ? itemsIn(tokenize(pattern), 0).map(([first]) => first.text) : [];
  return [...new Set([...taken, ...read])].filter(
    (key) => isWord(key) && !(key in Object.prototype),
  );
}

/**
 * @param {string} source Of a function, or for a class of its constructor.
 * @param {Comment} comment
 * @param {Owner} owner
 * @param {Catalogue} catalogue
 * @returns {Promise<{parameters: Parameter[], hasObject: boolean, isPartial: boolean} | undefined>} Nothing, if the
 *   source does not show them. `hasObject` says that the last object is passed even if it has no key, and `isPartial`
 *   that it always lacks one that may be needed.
 */
export async function parametersOf(source, comment, owner, catalogue) {
  const [declared, body] = [signature(undefined, source), spaced(source)];
  const rest = /^[^)]*\.\.\. (\S+) \)/.exec(body)?.[1];
  if (!declared && !rest) return undefined;
  const isCreation = /^ (constructor|function [A-Z])/.test(body);
  const tags = comment.parameters.filter(({ name }) => !name.includes("."));
  /** @type {(name: string, tag: {type: string} | undefined, code: string) => Promise<Json>} */
  const typeOf = async (name, tag, code) => {
    const [type, words] = [await catalogue.read(tag?.type ?? ""), wordsOf(name)];
    if (type === NUMBER)
      return (
        wholeNumber(words) ??
        (/ @ (> >|< <|& [^&])|\[ @ \]/.test(marked(code, name)) ? INTEGER : type)
      );
    if (catalogue.entries[type.type]?.name === "Function") {
      return functionFor(
        /^\(.*,.*\)\s*=>\s*number$/.test(tag?.type ?? "") ? "compare" : words,
        catalogue,
      );
    }
    return type === ANY ? guessed(name, usesOf(code, name, owner), owner, catalogue) : type;
  };
  // Where arguments are counted, an assignment to one only moves them along.
  const counts = body.includes(" arguments . length ");
  let isPartial = false;
  /** @type {(name: string) => boolean} */
  const hasDefault = (name) => !counts && / @ (= |\| \| |\? \? )/.test(marked(body, name));
  /** @type {Parameter[]} */
  const parameters = [];
  /** @type {(key: string, optional: boolean, code: string) => Promise<unknown>} */
  const addKey = async (key, optional, code) => {
    const inline = new RegExp(`[{,;]\\s*${key.replaceAll("$", "\\$")}\\??:([^,;}]*)`).exec(
      tags.at(-1)?.type ?? "",
    );
    const tag = comment.parameters.find(({ name }) => name.endsWith(`.${key}`)) ?? {
      type: inline?.[1] ?? "",
    };
    const type = await typeOf(key, tag, code);
    // An option that nothing is known of is best left as it is.
    if (optional && (type.kind === "any" || parameters.length >= MOST_KEYS)) {
      isPartial ||= !hasDefault(key);
      return;
    }
    parameters.push({ name: key, type, optional, named: true, key, defaulted: hasDefault(key) });
  };
  /** @type {{name: string, required: boolean, keyword?: boolean}[]} */
  const all = declared?.parameters ?? [];
  const isWholeOptional = /^[^)]*\} = \{ \} \)/.test(body);
  let hasObject = all.some(({ keyword }) => keyword) && !isWholeOptional;
  for (const [at, { name, required, keyword }] of all.entries()) {
    const tag =
      tags.find((own) => own.name === name) ?? (tags.length === all.length ? tags[at] : undefined);
    const keys = at === all.length - 1 && !keyword ? keysOf(body, name) : [];
    const isOptions =
      OPTIONS.test(name) && !/^(scope|context|thisArg)$/.test(name) && at === all.length - 1;
    if (keyword) {
      await addKey(name, hasDefault(name) || isWholeOptional, body);
    } else if (isOptions || (keys.length > 0 && /^(object$|\{)/i.test(tag?.type ?? ""))) {
      hasObject = !hasDefault(name) && !tag?.optional;
      const code = body.replaceAll(` ${name} . `, " ").replaceAll(` ${name} ? . `, " ");
      // Of options that must be given, the first bound is likely to be the reason.
      const bound =
        hasObject && isCreation ? keys.find((key) => SIZE.test(wordsOf(key))) : undefined;
      for (const key of keys) await addKey(key, isOptions && key !== bound, code);
    } else {
      const type =
        name === "[" ? likely({ kind: "list", item: ANY }) : await typeOf(name, tag, body);
      // A value is tested for its own sake, and arguments are mostly counted for the sake of the later ones.
      const isNeeded =
        required ||
        (/^(v|val|value)$/.test(name) && !hasDefault(name)) ||
        (at === 0 &&
          signature(undefined, source.replaceAll("arguments.length", "0"))?.parameters[0].required);
      parameters.push({
        name,
        type,
        optional: !isNeeded || Boolean(tag?.optional),
        defaulted: hasDefault(name),
      });
    }
  }
  // Arguments go by position, so one that is needed makes those before it needed too.
  const needed = parameters.findLastIndex(({ optional, key }) => !optional || key);
  for (const own of parameters.slice(0, Math.max(0, needed)))
    own.optional &&= Boolean(own.key) || parameters[needed].optional;
  if (rest) {
    const isAlone = parameters.length === 0 && !isCreation;
    const type = await catalogue.read(
      tags.find(({ name }) => name === rest)?.type.replace(/\[\]$/, "") ?? "",
    );
    parameters.push(
      ...[!isAlone, true].map((optional) => ({ name: rest, type, optional, defaulted: true })),
    );
  }
  return { parameters, hasObject, isPartial: isPartial && hasObject };
}
