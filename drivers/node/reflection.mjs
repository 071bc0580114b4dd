// Describes a class, a factory or an object without calling it: its members and their parameters.

import { SetUpError } from "./modules.mjs";
import { isWord, itemsIn, tokenize } from "./tokens.mjs";
import { folded } from "./values.mjs";

/** @import { Json } from "./channel.mjs" */
/** @import { Modules } from "./modules.mjs" */
/** @import { Token } from "./tokens.mjs" */

/** A last parameter with such a name is optional by custom, whether or not it has a default. */
export const OPTIONS = /(^o|O)pt(ion)?s$|^(config|scope|context|thisArg)$/;

const FALLBACK = /^(default(Val(ue)?)?|fallback(Value)?|notSetValue)$/;

/**
 * Does a function look whether it was given a parameter? Older code has no other way to make one optional.
 * @param {string} name
 * @param {string} body Its tokens, with spaces between them.
 */
function isTestedFor(name, body) {
  const marked = body.replaceAll(`. ${name} `, "").replaceAll(` ${name} `, " @ ");
  return /arguments \. length|@ ([=!]==? (undefined|null|void|["']undefined)|\| \||\? [?.])|(if|isArray) \( (! )?@ \)/.test(
    marked,
  );
}

/** @param {Function} callable */
export const sourceOf = (callable) => Function.prototype.toString.call(callable);

const NATIVE = /\{\s*\[native code\]\s*\}\s*$/;

/** @param {Function} callable */
export const isNative = (callable) => NATIVE.test(sourceOf(callable));

/** @param {any} value Is it to be called with `new`? */
export function isClass(value) {
  if (typeof value !== "function" || !value.prototype) return false;
  return (
    /^class\b/.test(sourceOf(value)) ||
    /^[A-Z]/.test(value.name) ||
    Reflect.ownKeys(value.prototype).length > 1
  );
}

/**
 * The parameters between the bracket at a position and its partner. The keys of a last one that is taken apart
 * can only be passed by name.
 * @param {Token[]} tokens
 * @param {number} open
 * @param {boolean} keyword
 * @returns {{name: string, required: boolean, keyword: boolean}[]}
 */
function parametersIn(tokens, open, keyword) {
  return itemsIn(tokens, open).flatMap((item, at, items) => {
    const [first, isLast] = [item[0], at === items.length - 1];
    const required = !item.some(({ text, depth }) => text === "=" && depth === first.depth);
    if (first.text === "...") return [];
    if (first.text !== "{" || !isLast || keyword) return [{ name: first.text, required, keyword }];
    // Nothing says whether a key without a default is needed.
    return parametersIn(item, 0, true).map((key) => ({ ...key, required: false }));
  });
}

/**
 * @param {Function | undefined} callable
 * @param {string} source Which starts with a function's.
 * @returns {Json}
 */
export function signature(callable, source = callable ? sourceOf(callable) : "") {
  if (NATIVE.test(source)) return null;
  const tokens = tokenize(source);
  const ofClass = tokens[0].text === "class" && tokens[1].text !== "(";
  const open = tokens.findIndex(({ text, depth }, at) =>
    ofClass
      ? text === "(" && depth === 1 && tokens[at - 1].text === "constructor"
      : depth === 0 && /^(\(|=>)$/.test(text),
  );
  const awaited =
    tokens[0].text === "async" && !tokens.slice(0, open).some(({ text }) => text === "*");
  if (open < 0) {
    const parent = Object.getPrototypeOf(callable ?? {});
    return parent?.prototype ? signature(parent) : { parameters: [], variadic: false };
  }
  if (tokens[open].text === "=>") {
    return {
      parameters: [{ name: tokens[open - 1].text, required: true }],
      variadic: false,
      awaited,
    };
  }
  const parameters = parametersIn(tokens, open, false);
  const variadic = itemsIn(tokens, open).at(-1)?.[0].text === "...";
  // A wrapper that passes everything on says nothing of what it wraps.
  if (parameters.length === 0 && (variadic || tokens.some(({ text }) => text === "arguments")))
    return null;
  const body = tokens
    .slice(open)
    .map(({ text }) => text)
    .join(" ");
  for (const parameter of parameters) {
    // The convention takes a parameter called `default` for the value to fall back on, and so for no input.
    if (FALLBACK.test(parameter.name))
      Object.assign(parameter, { name: "default", required: false });
    else parameter.required &&= !OPTIONS.test(parameter.name) && !isTestedFor(parameter.name, body);
  }
  return { parameters, variadic, awaited };
}

/** A method, less the options that no specification means to pass. @type {(kind: string, source: string) => Json} */
function method(kind, source) {
  const found = signature(undefined, source);
  if (found?.parameters.length > 1 && OPTIONS.test(found.parameters.at(-1).name))
    found.parameters.pop();
  // The source is for a survey, and stays out of any answer.
  return Object.defineProperty({ kind, signature: found }, "source", { value: source });
}

const PROPERTY = { kind: "property", signature: null };
const FUNCTION = /^\s*(async\b|function\b|(\((?:[^()]|\([^()]*\))*\)|[\w$]+)\s*=>)/;
/** More than any list of parameters takes. */
const HEAD = 2000;

/**
 * The fields that a class declares or that a function assigns.
 * @param {Function} callable
 * @returns {[string, Json][]}
 */
function assignedIn(callable) {
  const source = sourceOf(callable);
  const tokens = tokenize(source);
  return tokens.flatMap(({ text, depth, start }, at) => {
    const [before, after] = [tokens[at - 1]?.text, tokens[at + 1]?.text];
    const isAssigned = before === "." && tokens[at - 2]?.text === "this" && after === "=";
    const opensMember =
      /[{};]/.test(before) || /\n\s*$/.test(source.slice(Math.max(0, start - 40), start));
    const isField =
      tokens[0].text === "class" && depth === 1 && opensMember && /^[=;]$/.test(after);
    if (!isWord(text) || !(isAssigned || isField)) return [];
    const value = after === "=" ? source.slice(tokens[at + 1].start + 1, start + HEAD) : "";
    return [[text, FUNCTION.test(value) ? method("method", value) : PROPERTY]];
  });
}

/**
 * The functions and getters in a factory's source. The object that it makes is unknown, but is likely to have them.
 * @param {Function} factory
 * @returns {Map<string, Json>}
 */
export function definedIn(factory) {
  const source = sourceOf(factory);
  const tokens = tokenize(source);
  /** @type {(token: Token, at: number) => [string, Json][]} */
  const member = ({ text, depth, start }, at) => {
    const [before, after] = [tokens[at - 1], tokens[at + 1]];
    if (depth === 0 || !isWord(text) || /^(async|catch|for|function|if|switch|while)$/.test(text))
      return [];
    const value = /^[:=]$/.test(after.text) ? source.slice(after.start + 1, start + HEAD) : "";
    if (FUNCTION.test(value)) return [[text, method("method", value)]];
    const close =
      after.text === "("
        ? tokens.findIndex((own, later) => later > at + 1 && own.depth === depth)
        : -1;
    if (close < 0 || tokens[close + 1].text !== "{" || before.text === "set") return [];
    const own = source.slice(before.text === "async" ? before.start : start, start + HEAD);
    return [[text, before.text === "get" ? PROPERTY : method("method", own)]];
  };
  return new Map(tokens.flatMap(member));
}

/**
 * Adds the members of an object and of its prototypes.
 * @param {any} holder
 * @param {string} kind Of those that can be called.
 * @param {Map<string, Json>} members
 */
export function addMembers(holder, kind, members) {
  /** @type {Function[]} */
  const sources = [];
  for (
    ;
    holder && holder !== Object.prototype && holder !== Function.prototype;
    holder = Object.getPrototypeOf(holder)
  ) {
    for (const [name, { value }] of Object.entries(Object.getOwnPropertyDescriptors(holder))) {
      const isCallable = typeof value === "function";
      if (isCallable && kind === "method") sources.push(value);
      if (members.has(name) || name === "constructor" || (kind === "static" && !isCallable))
        continue;
      members.set(name, isCallable ? method(kind, sourceOf(value)) : PROPERTY);
    }
  }
  for (const [name, own] of sources.flatMap(assignedIn)) {
    if (!members.has(name)) members.set(name, own);
  }
}

/** An object that is surely an enumeration, and not a table that has names for keys. @param {any} value */
function isEnumeration(value) {
  if (typeof value !== "object" || !value || Object.getPrototypeOf(value) !== Object.prototype)
    return false;
  const entries = Object.entries(Object.getOwnPropertyDescriptors(value));
  // TypeScript maps the numbers of an enumeration back to its names.
  const isMember = (/** @type {string} */ key, /** @type {any} */ own) =>
    typeof own === "symbol" ||
    (typeof own === "string" && folded(own) === folded(key)) ||
    (["string", "number"].includes(typeof own) && String(value[own]) === key);
  return entries.length > 0 && entries.every(([key, { value: own }]) => isMember(key, own));
}

/**
 * @param {string} reference
 * @param {Modules} modules
 */
export async function describe(reference, modules) {
  const subject = await modules.locate(reference);
  if (Object(subject) !== subject)
    throw new SetUpError(`\`${reference}\` is ${String(subject)}, not a class or an object`);
  const [instance, constructs] = [typeof subject !== "function", isClass(subject)];
  /** @type {Map<string, Json>} */
  const members = new Map();
  addMembers(instance ? subject : constructs ? subject.prototype : null, "method", members);
  if (!instance) addMembers(subject, "static", members);
  if (!instance && !constructs)
    for (const [name, own] of definedIn(subject)) members.set(name, own);
  const enumerations = [...modules.scope].filter(
    ([name, { value }]) => /^[A-Z]/.test(name) && isEnumeration(value),
  );
  return {
    module: null,
    instance,
    constructor: instance ? null : signature(subject),
    members: Object.fromEntries(members),
    open: !instance && !constructs,
    types: Object.fromEntries(
      enumerations.map(([name, { value }]) => [name, { kind: "enum", names: Object.keys(value) }]),
    ),
  };
}
