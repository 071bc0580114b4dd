// The explored class, and the types that its operations have turned out to need.
//
// The objects of a type are either made by calls, or taken from its *constants*, which are pieces
// of source. Each method that adds a type gives it in the protocol's terms, as `{kind: ..}`.

import { isClass } from "./reflection.mjs";

/** @import { Json } from "./channel.mjs" */
/** @import { Modules } from "./modules.mjs" */
/** @import { Sources } from "./sources.mjs" */

// These are compared by identity.
export const ANY = { kind: "any" };
export const NULL = { kind: "null" };
export const INTEGER = { kind: "integer" };
export const STRING = { kind: "string" };
export const BOOLEAN = { kind: "boolean" };
export const NUMBER = { kind: "one", of: [INTEGER, { kind: "float" }] };

/** Each class brings the classes of its parameters, and takes calls away from the explored one. */
const MOST_TYPES = 16;

/**
 * The constants of the types that need no class of the program's. No function here has an effect or
 * gives nothing, and each order is total.
 * @type {Record<string, string[]>}
 */
const STOCK = {
  Comparator: ["(a, b) => (a < b ? -1 : a > b ? 1 : 0)", "(a, b) => (a < b ? 1 : a > b ? -1 : 0)"],
  Equality: ["(a, b) => a === b"],
  Function: ["(x) => x", "() => 1", "(x) => x % 2", "(x) => x + 1"],
  Constructor: ["Array"],
  Date: ["2000-01-01", "2000-01-01T12:00Z", "2004-02-29"].map((day) => `new Date("${day}")`),
  RegExp: ["/a/", "/^$/", "/\\d+/"],
};

export class Catalogue {
  /** @type {{name: string, constants: string[]}[]} As the answer to `survey` has them. */
  entries = [];
  /** @type {any[]} For each entry, its class if it has no constants. The explored one is first. */
  classes = [];
  #modules;
  #sources;

  /**
   * @param {Modules} modules
   * @param {Sources} sources
   */
  constructor(modules, sources) {
    this.#modules = modules;
    this.#sources = sources;
  }

  /**
   * Adds a type unless it is there already. A class that there is no room for is `any`.
   * @param {string} name
   * @param {string[]} constants
   * @param {unknown} [kind] Its class, if its objects are made by calls.
   * @returns {Json}
   */
  add(name, constants, kind) {
    const known = kind
      ? this.classes.indexOf(kind)
      : this.entries.findIndex((entry) => entry.name === name);
    if (known >= 0) return { kind: "object", type: known };
    if (kind && this.entries.length >= MOST_TYPES) return ANY;

    this.entries.push({ name, constants });
    this.classes.push(kind);
    return { kind: "object", type: this.classes.length - 1 };
  }

  /** @param {string} name A key of `STOCK`. */
  stock(name) {
    return this.add(name, STOCK[name]);
  }

  /**
   * The position of the nearest class that a value is an instance of.
   * @param {unknown} value
   */
  typeOf(value) {
    if (typeof value !== "object" || value === null) return undefined;
    for (let link = Object.getPrototypeOf(value); link; link = Object.getPrototypeOf(link)) {
      const position = this.classes.findIndex((kind) => kind?.prototype === link);
      if (position >= 0) return position;
    }
    return undefined;
  }

  /**
   * The program's class or enumeration of a name, or `any` if it has none.
   * @param {string} name
   * @returns {Promise<Json>}
   */
  async named(name) {
    const known = this.classes.findIndex((kind) => kind?.name === name);
    if (known >= 0) return { kind: "object", type: known };
    // A single capital is a type variable.
    if (!/^[A-Z]\w/.test(name)) return ANY;

    return this.#modules.scope.has(name) ? this.#inScope(name) : this.#inOtherFile(name);
  }

  /** @param {string} name */
  async #inScope(name) {
    const found = await this.#modules.locate(name).catch(() => undefined);
    const expression = this.#modules.expression(name) ?? name;
    if (isClass(found)) return this.add(expression, [], found);

    // An object with capitalised keys is an enumeration.
    const keys = typeof found === "object" ? Object.keys(found ?? {}) : [];
    const members = keys.filter((key) => /^[A-Z]\w*$/.test(key));
    const constants = members.map((member) => `${expression}.${member}`);
    return constants.length > 0 ? this.add(expression, constants) : ANY;
  }

  /** @param {string} name */
  async #inOtherFile(name) {
    for (const file of this.#sources.declaring(name)) {
      // The class may be a named export, or the default one.
      for (const reference of [`${file}#${name}`, file]) {
        const found = await this.#modules.locate(reference).catch(() => undefined);
        if (isClass(found) && found.name === name) {
          return this.add(this.#modules.expression(reference) ?? name, [], found);
        }
      }
    }
    return ANY;
  }
}
