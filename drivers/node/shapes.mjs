// Converts between the program's values and their wire form, as a shape directs.

import { SetUpError } from "./modules.mjs";
import { folded, signature } from "./reflection.mjs";

/** @import { Json } from "./channel.mjs" */
/** @import { Modules } from "./modules.mjs" */
/** @typedef {(value: any) => any} Convert */

export const MOST_ITEMS = 100_000;
const FIRST_HANDLE = 1 << 20;
const DECIMAL = /^-?\d+(\.\d+)?(e[-+]?\d+)?$/i;

/** A result does not have its shape. */
export class Unfit {}

/**
 * @param {unknown} condition
 * @returns {asserts condition}
 */
function fit(condition) {
  if (!condition) throw new Unfit();
}

/** @type {Convert} */
function integer(value) {
  if (Number.isSafeInteger(value)) return value;
  fit(typeof value === "bigint" || Number.isInteger(value));
  const number = BigInt(value);
  return number < 0n ? `-0x${(-number).toString(16)}` : `0x${number.toString(16)}`;
}

/** @type {Convert} */
function text(value) {
  fit(typeof value === "string" && !/\p{Surrogate}/u.test(value));
  return value;
}

/** @param {any} value */
function itemsOf(value) {
  // An iterator need not be iterable.
  const iterable = value?.[Symbol.iterator] || !value?.next ? value : { [Symbol.iterator]: () => value };
  fit(typeof iterable?.[Symbol.iterator] === "function");
  const items = [];
  for (const item of iterable) fit(items.push(item) <= MOST_ITEMS);
  return items;
}

/** @param {any} value */
const isRecord = (value) => typeof value === "object" && value !== null && !value[Symbol.iterator] && !value.next;

/** The items of a bag, which may be a map to their counts. @param {any} bag */
function* elementsOf(bag) {
  for (const [item, count] of bag) {
    fit(Number.isInteger(count));
    for (let made = 0; made < count; made++) yield item;
  }
}

/**
 * The components of a tuple or record.
 * @param {any} value
 * @param {string[]} fields
 */
function partsOf(value, fields) {
  fit(typeof value === "object" && value !== null);
  if (fields.length > 0 && !Array.isArray(value)) return fields.map((field) => value[field]);
  return isRecord(value) ? Object.values(value) : itemsOf(value);
}

/** Are these one generated value? @type {(one: any, other: any) => boolean} */
function areEqual(one, other) {
  if (one === other) return true;
  if (typeof one !== "object" || one?.constructor !== other.constructor) return false;
  return one instanceof Date ? Number(one) === Number(other) : one?.equals?.(other) === true;
}

/** @param {Json} shape */
const inner = (shape) => [shape.item, shape.key, shape.value, ...(shape.items ?? [])].filter(Boolean);

export class Shapes {
  /** @type {Map<number, any>} The objects and captured values of one test. */
  handles = new Map();
  #modules;
  /** @type {Set<string>} The record types that are made from one object, which has the fields as its keys. */
  #keyed = new Set();

  /** @param {Modules} modules */
  constructor(modules) {
    this.#modules = modules;
  }

  /**
   * The handle of a value, which gets a new one if it is the same as none.
   * @param {unknown} value
   * @param {(known: unknown, value: unknown) => boolean} same
   */
  #handle(value, same) {
    for (const [handle, known] of this.handles) if (same(known, value)) return handle;
    const handle = FIRST_HANDLE + this.handles.size;
    this.handles.set(handle, value);
    return handle;
  }

  /**
   * The member of an enumeration for each name of a shape.
   * @param {Json} shape
   * @returns {Promise<Map<string, unknown>>}
   */
  async #members(shape) {
    const enumeration = Object(await this.#modules.locate(shape.enum));
    const member = (/** @type {string} */ name) => {
      const key = Object.keys(enumeration).find((own) => folded(own) === folded(name));
      if (key === undefined) throw new SetUpError(`\`${shape.enum}\` has no member for \`${name}\``);
      return [name, enumeration[key]];
    };
    return new Map(shape.names.map(member));
  }

  /**
   * @param {Json} shape
   * @returns {Promise<(values: unknown[]) => unknown>}
   */
  async #builder({ type, fields = [], items }) {
    const keyed = (/** @type {unknown[]} */ values) => Object.fromEntries(values.map((value, at) => [fields[at], value]));
    if (!type) return fields.length > 0 ? keyed : (values) => values;
    const Kind = await this.#modules.locate(type);
    if (typeof Kind !== "function") throw new SetUpError(`\`${type}\` is no class`);
    const parameters = signature(Kind)?.parameters ?? [];
    if (fields.length > 0 && (parameters[0]?.keyword || (parameters.length === 1 && items.length > 1))) this.#keyed.add(type);
    return this.#keyed.has(type) ? (values) => new Kind(keyed(values)) : (values) => new Kind(...values);
  }

  /**
   * Makes an argument from its wire form.
   * @param {Json} shape
   * @returns {Promise<Convert>}
   */
  async decoder(shape) {
    const parts = await Promise.all(inner(shape).map(this.decoder, this));
    const each = (/** @type {Json[]} */ wire) => wire.map((item, at) => parts[at % parts.length](item));
    switch (shape.shape) {
      case "integer": {
        const type = shape.type ?? "number";
        if (!/^(number|bigint)$/i.test(type)) throw new SetUpError(`an integer is a \`number\` or a \`bigint\`, not a \`${type}\``);
        const make = /bigint/i.test(type) ? BigInt : Number;
        return (wire) => make(wire[0] === "-" ? -BigInt(wire.slice(1)) : wire);
      }
      case "decimal": {
        if (["number", "string"].includes(shape.type ?? "number")) return shape.type === "string" ? String : Number;
        const Kind = await this.#modules.locate(shape.type);
        return (wire) => new Kind(wire);
      }
      case "name": {
        const members = shape.enum && (await this.#members(shape));
        return (wire) => (members ? members.get(wire) : wire);
      }
      case "boolean":
      case "string":
      case "character":
      case "unit":
        return (wire) => wire;
      case "object":
      case "captured":
        return (wire) => this.handles.get(wire);
      case "option":
        return (wire) => (wire.length > 0 ? parts[0](wire[0]) : null);
      case "list":
      case "bag":
        return each;
      case "set":
        return (wire) => new Set(each(wire));
      case "map":
        return (wire) => new Map(wire.map(each));
      case "tuple":
      case "record": {
        const build = await this.#builder(shape);
        return (wire) => build(each(wire));
      }
      default:
        throw new SetUpError(`the driver has no shape \`${shape.shape}\``);
    }
  }

  /**
   * Makes the wire form of a result, or throws Unfit.
   * @param {Json} shape
   * @returns {Promise<Convert>}
   */
  async encoder(shape) {
    const parts = await Promise.all(inner(shape).map(this.encoder, this));
    /** @type {Convert} */
    const components = (value) => {
      const found = partsOf(value, shape.fields ?? []);
      fit(found.length === parts.length);
      return found.map((part, at) => parts[at](part));
    };
    switch (shape.shape) {
      case "integer":
        return integer;
      case "decimal":
        return (value) => {
          fit(typeof value === "string" ? shape.type === "string" : !Array.isArray(value) && typeof value !== "symbol");
          fit(DECIMAL.test(value?.toString?.()));
          return value.toString();
        };
      case "boolean":
        return (value) => (fit(typeof value === "boolean"), value);
      case "string":
      case "character":
        return text;
      case "unit":
        return () => null;
      case "name": {
        if (!shape.enum) return text;
        const names = new Map([...(await this.#members(shape))].map(([name, member]) => [member, name]));
        return (value) => (fit(names.has(value)), names.get(value));
      }
      case "option":
        return (value) => (value === null || value === undefined ? [] : [parts[0](value)]);
      case "list":
      case "set":
      case "bag":
        return (value) => itemsOf(shape.shape === "bag" && value instanceof Map ? elementsOf(value) : value).map((item) => parts[0](item));
      case "map":
        return (value) => {
          if (!isRecord(value)) return itemsOf(value).map(components);
          // The keys of a plain object are strings, whatever they were.
          const key = (/** @type {string} */ own) => (shape.key.shape === "integer" && /^-?\d+$/.test(own) ? BigInt(own) : own);
          return Object.entries(value).map(([own, item]) => components([key(own), item]));
        };
      case "tuple":
      case "record":
        return components;
      case "object":
        return (value) => (fit(Object(value) === value), this.#handle(value, Object.is));
      case "captured":
        return (value) => (fit(value !== null && value !== undefined), this.#handle(value, areEqual));
      default:
        throw new SetUpError(`the driver has no shape \`${shape.shape}\``);
    }
  }

  /**
   * The program's own type for a shape whose decoder has been made.
   * @param {Json} shape
   * @returns {Json}
   */
  native(shape) {
    if (shape.shape === "integer" && /bigint/i.test(shape.type)) return { name: "bigint" };
    if (shape.shape === "integer") return { name: "number", min: `${Number.MIN_SAFE_INTEGER}`, max: `${Number.MAX_SAFE_INTEGER}` };
    if (shape.shape === "decimal") {
      const name = shape.type ?? "number";
      return { name, tolerance: name === "number" ? 1e-9 : 0 };
    }
    return { name: this.#keyed.has(shape.type) ? "keyed" : shape.shape, parts: inner(shape).map(this.native, this) };
  }
}
