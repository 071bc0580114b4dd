// Looks at all that an object holds, without running any of the program's code.

import { createHash } from "node:crypto";
import { types } from "node:util";

import { codeOf, constructorOf } from "./anatomy.mjs";
import { privateValues } from "./privates.mjs";
import { isNative, sourceOf } from "./reflection.mjs";
import { tokenize } from "./tokens.mjs";

const LARGE = 2000;
/** Objects whose private fields are read in one look, since each takes as long as several calls. */
const MOST_PRIVATE = 12;

/** @type {WeakMap<object, {isHidden: boolean, hasPrivate: boolean, isStateless: boolean, creation: string, name: string}>} */
const known = new WeakMap();

/** What the code of a class says of its objects. @param {object} prototype */
function traitsOf(prototype) {
  let traits = known.get(prototype);
  if (!traits) {
    const kind = Object.getOwnPropertyDescriptor(prototype, "constructor")?.value;
    const [code, creation] =
      typeof kind === "function" && kind.prototype ? [codeOf(kind), constructorOf(kind)] : ["", ""];
    // Compilers turn a private field into a WeakMap, and so did people before there were any.
    const isHidden = /PrivateField|\.get\(this\)/.test(code);
    const hasPrivate = tokenize(code).some(({ text }) => /^#./.test(text));
    const isStateless =
      prototype === Object.prototype || (/^class [\w$]* ?\{/.test(code) && !/\bthis\b/.test(code));
    known.set(
      prototype,
      (traits = { isHidden, hasPrivate, isStateless, creation, name: String(kind?.name) }),
    );
  }
  return traits;
}

/** What a built-in object holds besides its fields. @type {(value: any) => Iterable<unknown> | undefined} */
function contentOf(value) {
  if (types.isMap(value)) return Map.prototype.entries.call(value);
  if (types.isSet(value)) return Set.prototype.values.call(value);
  if (types.isDate(value)) return [Date.prototype.getTime.call(value)];
  if (types.isRegExp(value)) return [value.source, value.flags];
  if (types.isAnyArrayBuffer(value)) return new Uint8Array(value);
  if (types.isDataView(value)) return [value.buffer];
  return types.isTypedArray(value) ? value : undefined;
}

/** @param {unknown} root */
export function look(root) {
  /** @type {Map<unknown, number>} Each object by when it was met, so that sharing and cycles show. */
  const met = new Map();
  let [text, parts, opened, nan, isHidden] = ["", 0, 0, false, false];
  /** @param {unknown} value */
  const add = (value) => {
    parts++;
    nan ||= Number.isNaN(value);
    if (typeof value === "object" && value !== null)
      text += `@${met.get(value) ?? met.set(value, met.size).size - 1},`;
    else if (typeof value === "function") text += `${sourceOf(value).slice(0, 200)},`;
    else
      text +=
        typeof value === "string" ? `${value.length}"${value}` : `${String(value)}${typeof value},`;
  };
  add(root);
  for (const value of /** @type {Iterable<any>} */ (met.keys())) {
    if (parts > LARGE) break;
    if (types.isProxy(value)) {
      isHidden = true;
      continue;
    }
    const prototype = Object.getPrototypeOf(value) ?? Object.prototype;
    const traits = traitsOf(prototype);
    text += `;${traits.name}`;
    // A timer leads to all the others, and to the clock.
    if (traits.name === "Timeout") continue;
    const content = contentOf(value);
    for (const item of content ?? []) if ((add(item), parts > LARGE)) break;
    if (Array.isArray(value) && value.length > LARGE) parts += value.length;
    const keys = types.isTypedArray(value) || parts > LARGE ? [] : Reflect.ownKeys(value);
    for (const key of keys) {
      const { value: field, get } = Object.getOwnPropertyDescriptor(value, key) ?? {};
      const code = get ?? field;
      text += `${String(key)}:`;
      add(field);
      // A function that the constructor makes may keep the state in its variables.
      if (
        typeof code === "function" &&
        !isNative(code) &&
        !/\bthis\b|\b_this\b/.test(sourceOf(code))
      ) {
        isHidden ||= traits.creation.includes(sourceOf(code));
      }
    }
    const values = traits.hasPrivate && opened++ < MOST_PRIVATE ? privateValues(value) : undefined;
    values?.forEach(add);
    // What has no fields and yet uses `this`, as a promise or a WeakMap does, keeps its state elsewhere.
    const isBare =
      keys.length === 0 && !content && !values && !traits.isStateless && parts <= LARGE;
    isHidden ||= traits.isHidden || isBare || (traits.hasPrivate && !values);
  }
  return {
    digest: isHidden ? null : createHash("sha1").update(text).digest("base64"),
    nan,
    large: parts > LARGE,
  };
}
