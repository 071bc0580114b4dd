// The class and the types that it needs, and what a JSDoc type is in the terms of the protocol.

import { isClass } from "./reflection.mjs";
import { itemsIn, tokenize } from "./tokens.mjs";

/** @import { Json } from "./channel.mjs" */
/** @import { Modules } from "./modules.mjs" */
/** @import { Sources } from "./sources.mjs" */
/** @import { Token } from "./tokens.mjs" */

export const ANY = { kind: "any" };
export const NULL = { kind: "null" };
export const INTEGER = { kind: "integer" };
export const STRING = { kind: "string" };
export const BOOLEAN = { kind: "boolean" };
export const NUMBER = { kind: "one", of: [INTEGER, { kind: "float" }] };

const MOST_TYPES = 16;
/** @type {Map<string, Json>} */
const SCALARS = new Map(
  Object.entries({
    ...{
      number: NUMBER,
      float: NUMBER,
      int: INTEGER,
      integer: INTEGER,
      bigint: { ...INTEGER, bigint: true },
    },
    ...{
      string: STRING,
      boolean: BOOLEAN,
      bool: BOOLEAN,
      null: NULL,
      uint8array: { kind: "bytes" },
    },
    buffer: { kind: "bytes" },
  }),
);
/** No function here has an effect or gives nothing, and each order is total. @type {Record<string, string[]>} */
const CONSTANTS = {
  Comparator: ["(a, b) => (a < b ? -1 : a > b ? 1 : 0)", "(a, b) => (a < b ? 1 : a > b ? -1 : 0)"],
  Equality: ["(a, b) => a === b"],
  Function: ["(x) => x", "() => 1", "(x) => x % 2", "(x) => x + 1"],
  Constructor: ["Array"],
  Date: ["2000-01-01", "2000-01-01T12:00Z", "2004-02-29"].map((day) => `new Date("${day}")`),
  RegExp: ["/a/", "/^$/", "/\\d+/"],
};

/** @type {(tokens: Token[], sign: string) => Token[][]} */
function split(tokens, sign) {
  /** @type {Token[][]} */
  const parts = [[]];
  for (const token of tokens) {
    if (token.text === sign && token.depth === tokens[0].depth) parts.push([]);
    else parts[parts.length - 1].push(token);
  }
  return parts.filter((part) => part.length > 0);
}

export class Catalogue {
  /** @type {{name: string, constants: string[]}[]} */
  entries = [];
  /** @type {any[]} For each entry, its class if it has no constants. */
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
   * @param {string} name
   * @param {string[]} constants
   * @param {unknown} [kind]
   * @returns {Json}
   */
  add(name, constants, kind) {
    const known = kind
      ? this.classes.indexOf(kind)
      : this.entries.findIndex((own) => own.name === name);
    if (known >= 0) return { kind: "object", type: known };
    if (kind && this.entries.length >= MOST_TYPES) return ANY;
    this.entries.push({ name, constants });
    return { kind: "object", type: this.classes.push(kind) - 1 };
  }

  /** @param {string} name One of the kinds of value that the driver has a stock of. */
  stock(name) {
    return this.add(name, CONSTANTS[name]);
  }

  /** The position of the nearest type that a value is an instance of. @param {unknown} value */
  typeOf(value) {
    if (typeof value !== "object" || value === null) return undefined;
    for (let link = value; (link = Object.getPrototypeOf(link));) {
      const at = this.classes.findIndex((own) => own?.prototype === link);
      if (at >= 0) return at;
    }
    return undefined;
  }

  /** A class or an enumeration of the program's. @param {string} name */
  async named(name) {
    const known = this.classes.findIndex((own) => own?.name === name);
    if (known >= 0) return { kind: "object", type: known };
    if (!/^[A-Z]\w/.test(name)) return ANY;
    const modules = this.#modules;
    const files = this.#sources.declaring(name).flatMap((file) => [`${file}#${name}`, file]);
    for (const reference of modules.scope.has(name) ? [name] : files) {
      const found = await modules.locate(reference).catch(() => undefined);
      const expression = modules.expression(reference) ?? name;
      if (isClass(found) && (reference === name || found.name === name))
        return this.add(expression, [], found);
      const members =
        reference === name && typeof found === "object" ? Object.keys(found ?? {}) : [];
      const constants = members
        .filter((key) => /^[A-Z]\w*$/.test(key))
        .map((key) => `${expression}.${key}`);
      if (constants.length > 0) return this.add(expression, constants);
    }
    return ANY;
  }

  /** @param {string} text A JSDoc type. What cannot be understood is `any`. */
  read(text) {
    // The tokens nest by brackets, which `<` and `>` are not.
    const plain = text.replace(/import\([^)]*\)\.|\breadonly\b/g, "").replace(/\.?</g, "(");
    return this.#type(tokenize(plain.replace(/(?<!=)>/g, ")")));
  }

  /**
   * @param {Token[]} tokens
   * @returns {Promise<Json>}
   */
  async #type(tokens) {
    const text = tokens.map((token) => token.text).join("");
    if (!text) return ANY;
    if (/^function\b/i.test(text) || split(tokens, "=>").length > 1) return this.stock("Function");
    const options = split(tokens, "|");
    if (
      options.length > 1 &&
      options.every(([first, more]) => /^["'\d]/.test(first.text) && !more)
    ) {
      return this.add(text.replace(/\W+/g, "_"), text.split("|"));
    }
    if (options.length > 1) {
      const of = await this.#each(
        options.filter(([first]) => !/^(undefined|void)$/.test(first.text)),
      );
      return of.length === 1 ? of[0] : { kind: "one", of };
    }
    if (/^[!|]/.test(text)) return this.#type(tokens.slice(1));
    if (text.startsWith("?") && text !== "?")
      return { kind: "one", of: [await this.#type(tokens.slice(1)), NULL] };
    if (/.\[\]$/.test(text)) return { kind: "list", item: await this.#type(tokens.slice(0, -2)) };
    if (text.startsWith("(")) return this.#type(tokens.slice(1, -1));
    if (text.startsWith("[")) return { kind: "tuple", items: await this.#each(itemsIn(tokens, 0)) };
    const name = tokens[0].text;
    if (tokens[1] && tokens[1].text !== "(") return ANY;
    const parts = () => this.#each(tokens[1] ? itemsIn(tokens, 1) : []);
    if (SCALARS.has(name.toLowerCase())) return SCALARS.get(name.toLowerCase());
    if (/^((Readonly)?Array|ArrayLike|Iterable)$/i.test(name))
      return { kind: "list", item: (await parts())[0] ?? ANY };
    if (/^(Readonly)?Set$/.test(name)) return { kind: "set", item: (await parts())[0] ?? ANY };
    if (/^(Readonly)?Map$/.test(name) || (/^(Record|Object)$/.test(name) && tokens[1])) {
      const [key = ANY, value = ANY] = await parts();
      return { kind: "map", key, value, plain: !name.endsWith("Map") };
    }
    return name === "Date" || name === "RegExp" ? this.stock(name) : this.named(name);
  }

  /** In turn, so that the types get the same positions each time. @param {Token[][]} parts */
  async #each(parts) {
    const types = [];
    for (const part of parts) types.push(await this.#type(part));
    return types;
  }
}
