// The *digest* of an object: a hash of all that it holds, which tells whether a state is new.
//
// None of the program's code is run. An object is *hidden*, and has no digest, if it may keep state
// where that cannot be read: in a closure, a `WeakMap`, a proxy or a built-in's internal slots.

import { createHash } from "node:crypto";
import { types } from "node:util";

import { codeOf, constructorOf } from "./anatomy.mjs";
import { privateValues } from "./privates.mjs";
import { isNative, sourceOf } from "./reflection.mjs";
import { tokenize } from "./tokens.mjs";

/**
 * What the code of a class says of its objects.
 * @typedef {object} Traits
 * @property {string} name
 * @property {string} constructorSource
 * @property {boolean} usesWeakMap It keeps private state in a `WeakMap`.
 * @property {boolean} hasPrivateFields
 * @property {boolean} isStateless An object with no fields has no state elsewhere either.
 */

/** An object with more parts is `large`, and is not explored further, as each call reads it all. */
const MOST_PARTS = 2000;
/** The private fields of so many objects are read, since each takes as long as several calls. */
const MOST_PRIVATE_OBJECTS = 12;
/** So much of a function's source tells it from another. */
const FUNCTION_PREFIX = 200;

/** @type {WeakMap<object, Traits>} By the prototype. */
const knownTraits = new WeakMap();

/** @param {object} prototype */
function traitsOf(prototype) {
  const known = knownTraits.get(prototype);
  if (known) return known;

  const kind = Object.getOwnPropertyDescriptor(prototype, "constructor")?.value;
  const hasClass = typeof kind === "function" && kind.prototype;
  const code = hasClass ? codeOf(kind) : "";
  const isBaseClass = /^class [\w$]* ?\{/.test(code);
  const traits = {
    name: String(kind?.name),
    constructorSource: hasClass ? constructorOf(kind) : "",
    // Compilers turn a private field into a WeakMap, and so did people before there were any.
    usesWeakMap: /PrivateField|\.get\(this\)/.test(code),
    hasPrivateFields: tokenize(code).some(({ text }) => /^#./.test(text)),
    isStateless: prototype === Object.prototype || (isBaseClass && !/\bthis\b/.test(code)),
  };
  knownTraits.set(prototype, traits);
  return traits;
}

/**
 * What a built-in object holds besides its fields.
 * @param {any} value
 * @returns {Iterable<unknown> | undefined}
 */
function contentOf(value) {
  if (types.isMap(value)) return Map.prototype.entries.call(value);
  if (types.isSet(value)) return Set.prototype.values.call(value);
  if (types.isDate(value)) return [Date.prototype.getTime.call(value)];
  if (types.isRegExp(value)) return [value.source, value.flags];
  if (types.isAnyArrayBuffer(value)) return new Uint8Array(value);
  if (types.isDataView(value)) return [value.buffer];
  return types.isTypedArray(value) ? value : undefined;
}

/**
 * Is it a function that the constructor has made, which may keep the state in its variables?
 * @param {unknown} value
 * @param {Traits} traits
 */
function isClosure(value, traits) {
  if (typeof value !== "function" || isNative(value)) return false;
  const source = sourceOf(value);
  return !/\bthis\b|\b_this\b/.test(source) && traits.constructorSource.includes(source);
}

/** One visit to all that an object holds. */
class Walk {
  /** @type {Map<any, number>} Each object by when it was met, so that sharing and cycles show. */
  met = new Map();
  /** What is hashed in the end. */
  text = "";
  parts = 0;
  privateObjects = 0;
  hasNan = false;
  isHidden = false;

  get isLarge() {
    return this.parts > MOST_PARTS;
  }

  /**
   * Notes a value. An object only gets its number here, and is opened later.
   * @param {unknown} value
   */
  add(value) {
    this.parts++;
    this.hasNan ||= Number.isNaN(value);
    if (typeof value === "object" && value !== null) {
      if (!this.met.has(value)) this.met.set(value, this.met.size);
      this.text += `@${this.met.get(value)},`;
    } else if (typeof value === "function") {
      this.text += `${sourceOf(value).slice(0, FUNCTION_PREFIX)},`;
    } else if (typeof value === "string") {
      this.text += `${value.length}"${value}`;
    } else {
      this.text += `${String(value)}${typeof value},`;
    }
  }

  /** @param {any} object */
  open(object) {
    if (types.isProxy(object)) {
      this.isHidden = true;
      return;
    }
    const traits = traitsOf(Object.getPrototypeOf(object) ?? Object.prototype);
    this.text += `;${traits.name}`;
    // A timer leads to all the others, and to the clock.
    if (traits.name === "Timeout") return;

    const hasContent = this.addContent(object);
    const hasFields = this.addFields(object, traits);
    const hasPrivateValues = traits.hasPrivateFields && this.addPrivateFields(object);

    // What shows nothing and yet uses `this`, as a promise does, keeps its state elsewhere.
    const showsNothing = !hasContent && !hasFields && !hasPrivateValues && !this.isLarge;
    this.isHidden ||=
      traits.usesWeakMap ||
      (showsNothing && !traits.isStateless) ||
      (traits.hasPrivateFields && !hasPrivateValues);
  }

  /**
   * @param {any} object
   * @returns {boolean} Whether it is of a built-in class that has content.
   */
  addContent(object) {
    const content = contentOf(object);
    for (const item of content ?? []) {
      this.add(item);
      if (this.isLarge) break;
    }
    return content !== undefined;
  }

  /**
   * @param {any} object
   * @param {Traits} traits
   * @returns {boolean} Whether any were added.
   */
  addFields(object, traits) {
    // A long array is large without a list of its keys.
    if (Array.isArray(object) && object.length > MOST_PARTS) this.parts += object.length;
    if (types.isTypedArray(object) || this.isLarge) return false;

    const keys = Reflect.ownKeys(object);
    for (const key of keys) {
      const { value, get } = Object.getOwnPropertyDescriptor(object, key) ?? {};
      this.text += `${String(key)}:`;
      this.add(value);
      this.isHidden ||= isClosure(get ?? value, traits);
    }
    return keys.length > 0;
  }

  /**
   * @param {object} object
   * @returns {boolean} Whether they could be read.
   */
  addPrivateFields(object) {
    this.privateObjects++;
    const values = this.privateObjects <= MOST_PRIVATE_OBJECTS ? privateValues(object) : undefined;
    for (const value of values ?? []) this.add(value);
    return values !== undefined;
  }
}

/**
 * An item of `states` in the answer to `play`.
 * @param {unknown} root
 */
export function stateOf(root) {
  const walk = new Walk();
  walk.add(root);
  // The loop also takes the objects that it meets.
  for (const object of walk.met.keys()) {
    if (walk.isLarge) break;
    walk.open(object);
  }
  return {
    digest: walk.isHidden ? null : createHash("sha1").update(walk.text).digest("base64"),
    nan: walk.hasNan,
    large: walk.isLarge,
  };
}
