// Looks at all that an object holds, without running any of the program's code.

import { createHash } from "node:crypto";
import { createRequire } from "node:module";
import { types } from "node:util";

import { codeOf, constructorOf } from "./anatomy.mjs";
import { isNative, sourceOf } from "./reflection.mjs";
import { tokenize } from "./tokens.mjs";

/** @import { Json } from "./channel.mjs" */

const LARGE = 2000;

/** @type {WeakMap<object, {isHidden: boolean, creation: string, name: string}>} */
const known = new WeakMap();

/** What the code of a class says of its objects. @param {object} prototype */
function traitsOf(prototype) {
  let traits = known.get(prototype);
  if (!traits) {
    const kind = Object.getOwnPropertyDescriptor(prototype, "constructor")?.value;
    const [code, creation] =
      typeof kind === "function" && kind.prototype ? [codeOf(kind), constructorOf(kind)] : ["", ""];
    // Compilers turn a private field into a WeakMap, and so did people before there were any.
    const isHidden = tokenize(code).some(({ text }) => /^#./.test(text)) || /PrivateField|\.get\(this\)/.test(code);
    known.set(prototype, (traits = { isHidden, creation, name: String(kind?.name) }));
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

/** @type {import("node:inspector").Session | undefined} */
let session;

/** Only a debugger can read a private field, and slowly. @param {object} value */
function hasPrivateNaN(value) {
  const key = Symbol.for("pertinent");
  /** @type {(method: string, parameters: object) => Json} */
  const ask = (method, parameters) => {
    let answer;
    session?.post(method, parameters, (_, result) => (answer = result));
    return answer;
  };
  if (!session && process.features.inspector) {
    session = new (createRequire(import.meta.url)("node:inspector").Session)();
    session?.connect();
  }
  Reflect.set(globalThis, key, value);
  const found = ask("Runtime.evaluate", { expression: `globalThis[Symbol.for("pertinent")]`, objectGroup: "look" });
  const fields = ask("Runtime.getProperties", {
    objectId: found?.result.objectId,
    ownProperties: true,
    generatePreview: true,
  });
  ask("Runtime.releaseObjectGroup", { objectGroup: "look" });
  Reflect.deleteProperty(globalThis, key);
  return JSON.stringify(fields?.privateProperties ?? []).includes('"NaN"');
}

/**
 * @param {unknown} root
 * @param {boolean} isThorough Whether to look for NaN in private fields too.
 */
export function look(root, isThorough) {
  /** @type {Map<unknown, number>} Each object by when it was met, so that sharing and cycles show. */
  const met = new Map();
  let [text, parts, nan, isHidden] = ["", 0, false, false];
  /** @param {unknown} value */
  const add = (value) => {
    parts++;
    nan ||= Number.isNaN(value);
    if (typeof value === "object" && value !== null) text += `@${met.get(value) ?? met.set(value, met.size).size - 1},`;
    else if (typeof value === "function") text += `${sourceOf(value).slice(0, 200)},`;
    else text += typeof value === "string" ? `${value.length}"${value}` : `${String(value)}${typeof value},`;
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
      if (typeof code === "function" && !isNative(code) && !/\bthis\b|\b_this\b/.test(sourceOf(code))) {
        isHidden ||= traits.creation.includes(sourceOf(code));
      }
    }
    // What has no fields and is no plain object, such as a promise or a WeakMap, keeps its state elsewhere.
    isHidden ||= traits.isHidden || (keys.length === 0 && !content && prototype !== Object.prototype && parts <= LARGE);
    nan ||= isThorough && traits.isHidden && hasPrivateNaN(value);
  }
  return { digest: isHidden ? null : createHash("sha1").update(text).digest("base64"), nan, large: parts > LARGE };
}
