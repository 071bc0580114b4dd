// Describes a class, a factory or an object without calling it: its members and their parameters.
//
// JavaScript tells almost nothing about parameters or fields, so they are read from the tokens of
// each function's source. A token's `depth` is the number of brackets around it. What is found is a
// good guess, which a binding can override. The answer has the form that docs/protocol.md gives
// under `describe`.

import { SetUpError } from "./modules.mjs";
import { isWord, itemsIn, tokenize } from "./tokens.mjs";
import { folded } from "./values.mjs";

/** @import { Json } from "./channel.mjs" */
/** @import { Modules } from "./modules.mjs" */
/** @import { Token } from "./tokens.mjs" */

/** @typedef {{name: string, required: boolean, keyword: boolean}} Parameter */

/** A last parameter with such a name is optional by custom, whether or not it has a default. */
export const OPTIONS = /(^o|O)pt(ion)?s$|^(config|scope|context|thisArg)$/;
/** A parameter with such a name is the value to return when there is no other. */
const FALLBACK = /^(default(Val(ue)?)?|fallback(Value)?|notSetValue)$/;
/** The end of the source of a function that is built in or bound. */
const NATIVE = /\{\s*\[native code\]\s*\}\s*$/;
/** The start of the source of a function or an arrow function. */
const FUNCTION = /^\s*(async\b|function\b|(\((?:[^()]|\([^()]*\))*\)|[\w$]+)\s*=>)/;
/** The keywords that can stand before `(..) {`, as the name of a method does. */
const BLOCK_KEYWORD = /^(async|catch|for|function|if|switch|while)$/;

/** How a function tests whether it was given the parameter `@`. Tokens have spaces between them. */
const PRESENCE_TESTS = [
  /arguments \. length/,
  /@ [=!]==? (undefined|null|void|["']undefined)/,
  /@ (\| \||\? [?.])/,
  /(if|isArray) \( (! )?@ \)/,
];

/** How much of a nested function's source is read. It is more than any list of parameters takes. */
const HEAD_LENGTH = 2000;
/** How far back to look for the start of a token's line. It is more than any usual indentation. */
const INDENT_LENGTH = 40;

const PROPERTY = { kind: "property", signature: null };

/** @param {Function} callable */
export const sourceOf = (callable) => Function.prototype.toString.call(callable);

/** @param {Function} callable */
export const isNative = (callable) => NATIVE.test(sourceOf(callable));

/**
 * Whether a value is to be called with `new`. A function counts if it has a capital or methods.
 * @param {any} value
 */
export function isClass(value) {
  if (typeof value !== "function" || !value.prototype) return false;
  return (
    /^class\b/.test(sourceOf(value)) ||
    /^[A-Z]/.test(value.name) ||
    Reflect.ownKeys(value.prototype).length > 1
  );
}

/**
 * Whether a function looks if it was given a parameter. Older code has no other way to make a
 * parameter optional.
 * @param {string} name
 * @param {string} body The function's tokens, with spaces between them.
 */
function isTestedFor(name, body) {
  // A property of the same name is not the parameter.
  const marked = body.replaceAll(`. ${name} `, "").replaceAll(` ${name} `, " @ ");
  return PRESENCE_TESTS.some((test) => test.test(marked));
}

/**
 * The parameters inside the bracket at the position `open`, other than a rest parameter. If the
 * last is an object that is taken apart, its keys are parameters that are passed by name.
 * @param {Token[]} tokens
 * @param {number} open
 * @param {{keyword: boolean}} passing Whether the bracket is that of such an object.
 * @returns {Parameter[]}
 */
function parametersIn(tokens, open, { keyword }) {
  const declarations = itemsIn(tokens, open);
  const parameters = [];
  for (const [index, declaration] of declarations.entries()) {
    const [first] = declaration;
    if (first.text === "...") continue;

    if (first.text === "{" && index === declarations.length - 1 && !keyword) {
      // Nothing says whether a key without a default is needed.
      const keys = parametersIn(declaration, 0, { keyword: true });
      parameters.push(...keys.map((key) => ({ ...key, required: false })));
    } else {
      const hasDefault = declaration.some(
        ({ text, depth }) => text === "=" && depth === first.depth,
      );
      parameters.push({ name: first.text, required: !hasDefault, keyword });
    }
  }
  return parameters;
}

/**
 * The position of the bracket that opens the parameters of a function or of a class's constructor.
 * For `x => ..` it is that of the arrow, and for a class with no constructor it is -1.
 * @param {Token[]} tokens
 */
function startOfParameters(tokens) {
  // A method may be named `class`.
  if (tokens[0].text === "class" && tokens[1].text !== "(") {
    return tokens.findIndex(
      ({ text, depth }, index) =>
        text === "(" && depth === 1 && tokens[index - 1].text === "constructor",
    );
  }
  return tokens.findIndex(({ text, depth }) => depth === 0 && (text === "(" || text === "=>"));
}

/**
 * Marks the parameters that have no default but can be left out all the same.
 * @param {Parameter[]} parameters
 * @param {Token[]} tokens Those of the function, from its parameters on.
 */
function markOptional(parameters, tokens) {
  const body = tokens.map(({ text }) => text).join(" ");
  for (const parameter of parameters) {
    if (FALLBACK.test(parameter.name)) {
      // pertinent takes a parameter called `default` for a value to fall back on, and not an input.
      parameter.name = "default";
      parameter.required = false;
    } else if (parameter.required) {
      parameter.required = !OPTIONS.test(parameter.name) && !isTestedFor(parameter.name, body);
    }
  }
}

/**
 * The signature of a function or a class, or `null` if its source does not tell.
 * @param {Function | undefined} callable
 * @param {string} source Text that starts with the function's source.
 * @returns {Json}
 */
export function signature(callable, source = callable ? sourceOf(callable) : "") {
  if (NATIVE.test(source)) return null;
  const tokens = tokenize(source);
  const open = startOfParameters(tokens);
  if (open < 0) {
    const parent = Object.getPrototypeOf(callable ?? {});
    return parent?.prototype ? signature(parent) : { parameters: [], variadic: false };
  }

  // An asynchronous generator gives no promise.
  const isGenerator = tokens.slice(0, open).some(({ text }) => text === "*");
  const awaited = tokens[0].text === "async" && !isGenerator;
  if (tokens[open].text === "=>") {
    const parameter = { name: tokens[open - 1].text, required: true };
    return { parameters: [parameter], variadic: false, awaited };
  }

  const parameters = parametersIn(tokens, open, { keyword: false });
  const variadic = itemsIn(tokens, open).at(-1)?.[0].text === "...";
  // A wrapper that passes everything on says nothing of what it wraps.
  if (parameters.length === 0 && (variadic || tokens.some(({ text }) => text === "arguments"))) {
    return null;
  }

  markOptional(parameters, tokens.slice(open));
  return { parameters, variadic, awaited };
}

/**
 * Describes a method, without a last parameter for options, which no specification means to pass.
 * @param {string} kind Either "method" or "static".
 * @param {string} source
 * @returns {Json}
 */
function describeMethod(kind, source) {
  const found = signature(undefined, source);
  if (found?.parameters.length > 1 && OPTIONS.test(found.parameters.at(-1).name)) {
    found.parameters.pop();
  }
  // `explore` needs the source. It is not enumerable, so that it stays out of any answer.
  return Object.defineProperty({ kind, signature: found }, "source", { value: source });
}

/**
 * The fields that a class declares, or that a function assigns to `this`.
 * @param {Function} callable
 * @returns {[string, Json][]}
 */
function assignedIn(callable) {
  const source = sourceOf(callable);
  const tokens = tokenize(source);

  /** @type {[string, Json][]} */
  const fields = [];
  for (const [index, { text, depth, start }] of tokens.entries()) {
    const before = tokens[index - 1]?.text;
    const after = tokens[index + 1]?.text;
    if (!isWord(text) || (after !== "=" && after !== ";")) continue;

    const isAssigned = before === "." && tokens[index - 2]?.text === "this" && after === "=";
    const startsLine = /\n\s*$/.test(source.slice(Math.max(0, start - INDENT_LENGTH), start));
    const startsMember = startsLine || /[{};]/.test(before);
    const isDeclared = tokens[0].text === "class" && depth === 1 && startsMember;
    if (!isAssigned && !isDeclared) continue;

    const value =
      after === "=" ? source.slice(tokens[index + 1].start + 1, start + HEAD_LENGTH) : "";
    fields.push([text, FUNCTION.test(value) ? describeMethod("method", value) : PROPERTY]);
  }
  return fields;
}

/**
 * Describes the function or getter whose name is the token at `index`, if there is one.
 * @param {string} source
 * @param {Token[]} tokens
 * @param {number} index
 * @returns {Json | undefined}
 */
function memberAt(source, tokens, index) {
  const { text, depth, start } = tokens[index];
  if (depth === 0 || !isWord(text) || BLOCK_KEYWORD.test(text)) return undefined;
  const before = tokens[index - 1];
  const after = tokens[index + 1];
  const end = start + HEAD_LENGTH;

  // It may be written `name: () => ..` or `name = function ..`.
  if (after.text === ":" || after.text === "=") {
    const value = source.slice(after.start + 1, end);
    return FUNCTION.test(value) ? describeMethod("method", value) : undefined;
  }

  // Or it may be written `name(..) { .. }`.
  if (after.text !== "(") return undefined;
  const close = tokens.findIndex((token, later) => later > index + 1 && token.depth === depth);
  if (close < 0 || tokens[close + 1].text !== "{" || before.text === "set") return undefined;
  if (before.text === "get") return PROPERTY;
  return describeMethod(
    "method",
    source.slice(before.text === "async" ? before.start : start, end),
  );
}

/**
 * The functions and getters in a factory's source. The object that the factory makes is unknown,
 * but is likely to have them.
 * @param {Function} factory
 * @returns {Map<string, Json>}
 */
export function definedIn(factory) {
  const source = sourceOf(factory);
  const tokens = tokenize(source);

  const members = new Map();
  for (const [index, { text }] of tokens.entries()) {
    const member = memberAt(source, tokens, index);
    if (member) members.set(text, member);
  }
  return members;
}

/**
 * An object and its prototypes, up to those that all objects or functions have.
 * @param {any} object
 */
function* prototypeChain(object) {
  while (object && object !== Object.prototype && object !== Function.prototype) {
    yield object;
    object = Object.getPrototypeOf(object);
  }
}

/**
 * Adds the members of an object and of its prototypes, unless their names are taken.
 * @param {any} object
 * @param {string} kind With "static", only functions are added. With "method", so are the
 * properties, and the fields that the methods assign.
 * @param {Map<string, Json>} members
 */
export function addMembers(object, kind, members) {
  /** @type {Function[]} */
  const methods = [];
  for (const holder of prototypeChain(object)) {
    for (const [name, { value }] of Object.entries(Object.getOwnPropertyDescriptors(holder))) {
      const isCallable = typeof value === "function";
      if (isCallable && kind === "method") methods.push(value);
      if (members.has(name) || name === "constructor") continue;

      if (isCallable) {
        members.set(name, describeMethod(kind, sourceOf(value)));
      } else if (kind !== "static") {
        members.set(name, PROPERTY);
      }
    }
  }

  for (const [name, field] of methods.flatMap(assignedIn)) {
    if (!members.has(name)) members.set(name, field);
  }
}

/**
 * Whether an object is surely an enumeration, and not a table that has names for keys.
 * @param {any} object
 */
function isEnumeration(object) {
  if (typeof object !== "object" || !object) return false;
  if (Object.getPrototypeOf(object) !== Object.prototype) return false;

  /** @type {(key: string, value: any) => boolean} */
  const isMember = (key, value) => {
    if (typeof value === "symbol") return true;
    if (typeof value === "string" && folded(value) === folded(key)) return true;
    // TypeScript maps the numbers of an enumeration back to their names.
    return ["string", "number"].includes(typeof value) && String(object[value]) === key;
  };
  const properties = Object.entries(Object.getOwnPropertyDescriptors(object));
  return properties.length > 0 && properties.every(([key, { value }]) => isMember(key, value));
}

/**
 * The enumerations that the binding's source can name.
 * @param {Modules} modules
 */
function enumerationsInScope(modules) {
  const enumerations = [...modules.scope].filter(
    ([name, { value }]) => /^[A-Z]/.test(name) && isEnumeration(value),
  );
  return Object.fromEntries(
    enumerations.map(([name, { value }]) => [name, { kind: "enum", names: Object.keys(value) }]),
  );
}

/**
 * Answers the request `describe`.
 * @param {string} reference
 * @param {Modules} modules
 */
export async function describe(reference, modules) {
  const subject = await modules.locate(reference);
  if (Object(subject) !== subject) {
    throw new SetUpError(`\`${reference}\` is ${String(subject)}, not a class or an object`);
  }
  const isInstance = typeof subject !== "function";
  const isFactory = !isInstance && !isClass(subject);

  /** @type {Map<string, Json>} */
  const members = new Map();
  if (isInstance) {
    addMembers(subject, "method", members);
  } else if (isFactory) {
    addMembers(subject, "static", members);
    for (const [name, member] of definedIn(subject)) members.set(name, member);
  } else {
    addMembers(subject.prototype, "method", members);
    addMembers(subject, "static", members);
  }

  return {
    module: null,
    instance: isInstance,
    constructor: isInstance ? null : signature(subject),
    members: Object.fromEntries(members),
    open: isFactory,
    types: enumerationsInScope(modules),
  };
}
