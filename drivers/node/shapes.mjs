// Converts between the program's values and their wire form, as a shape directs.

import { SetUpError } from "./modules.mjs";
import { signature } from "./reflection.mjs";
import {
  areEqual,
  digitsOf,
  elementsOf,
  entriesOf,
  fit,
  folded,
  itemsOf,
  partsOf,
} from "./values.mjs";

/** @import { Json } from "./channel.mjs" */
/** @import { Modules } from "./modules.mjs" */
/** @typedef {(value: any) => any} Convert */

const FIRST_HANDLE = 1 << 20;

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

/** A number in plain notation. @param {string} digits */
function withoutExponent(digits) {
  const [, sign, whole, fraction = "", exponent] =
    /^(-?)(\d+)(?:\.(\d+))?e(.+)$/i.exec(digits) ?? [];
  if (!exponent) return digits;
  const point = whole.length + Number(exponent);
  const padded = "0".repeat(Math.max(0, 1 - point)) + (whole + fraction).padEnd(point + 1, "0");
  return `${sign}${padded.slice(0, Math.max(1, point))}.${padded.slice(Math.max(1, point))}`;
}

/** @param {Json} shape */
const inner = (shape) =>
  [shape.item, shape.key, shape.value, ...(shape.items ?? [])].filter(Boolean);

export class Shapes {
  /** @type {Map<number, any>} The objects and captured values of one test. */
  handles = new Map();
  #modules;
  /** @type {Set<string>} The record types that are made from one object, which has the fields as its keys. */
  #keyed = new Set();
  /** @type {Record<string, Record<string, string>>} For each enumeration, the key of each name. */
  #keys = {};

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
      if (key === undefined)
        throw new SetUpError(`\`${shape.enum}\` has no member for \`${name}\``);
      (this.#keys[shape.enum] ??= {})[name] = key;
      return [name, enumeration[key]];
    };
    return new Map(shape.names.map(member));
  }

  /**
   * @param {Json} shape
   * @returns {Promise<(values: unknown[]) => unknown>}
   */
  async #builder({ type, fields = [], items }) {
    const keyed = (/** @type {unknown[]} */ values) =>
      Object.fromEntries(values.map((value, at) => [fields[at], value]));
    if (!type) return fields.length > 0 ? keyed : (values) => values;
    const Kind = await this.#modules.locate(type);
    if (typeof Kind !== "function") throw new SetUpError(`\`${type}\` is no class`);
    const parameters = signature(Kind)?.parameters ?? [];
    if (
      fields.length > 0 &&
      (parameters[0]?.keyword || (parameters.length === 1 && items.length > 1))
    )
      this.#keyed.add(type);
    return this.#keyed.has(type)
      ? (values) => new Kind(keyed(values))
      : (values) => new Kind(...values);
  }

  /**
   * Makes an argument from its wire form.
   * @param {Json} shape
   * @returns {Promise<Convert>}
   */
  async decoder(shape) {
    const parts = await Promise.all(inner(shape).map(this.decoder, this));
    const each = (/** @type {Json[]} */ wire) =>
      wire.map((item, at) => parts[at % parts.length](item));
    switch (shape.shape) {
      case "integer": {
        const type = shape.type ?? "number";
        if (!/^(number|bigint)$/i.test(type))
          throw new SetUpError(`an integer is a \`number\` or a \`bigint\`, not a \`${type}\``);
        const make = /bigint/i.test(type) ? BigInt : Number;
        return (wire) => make(wire[0] === "-" ? -BigInt(wire.slice(1)) : wire);
      }
      case "decimal": {
        if (["number", "string"].includes(shape.type ?? "number"))
          return shape.type === "string" ? String : Number;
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
        return (value) => (
          fit(typeof value !== "string" || shape.type === "string"),
          withoutExponent(digitsOf(value))
        );
      case "boolean":
        return (value) => (fit(typeof value === "boolean"), value);
      case "string":
      case "character":
        return text;
      case "unit":
        return () => null;
      case "name": {
        if (!shape.enum) return text;
        const names = new Map(
          [...(await this.#members(shape))].map(([name, member]) => [member, name]),
        );
        return (value) => (fit(names.has(value)), names.get(value));
      }
      case "option":
        return (value) => (value === null || value === undefined ? [] : [parts[0](value)]);
      case "list":
      case "set":
        return (value) => itemsOf(value).map((item) => parts[0](item));
      case "bag":
        return (value) => elementsOf(value).map((item) => parts[0](item));
      case "map":
        return (value) => entriesOf(value, shape.key.shape === "integer").map(components);
      case "tuple":
      case "record":
        return components;
      case "object":
        return (value) => (fit(Object(value) === value), this.#handle(value, Object.is));
      case "captured":
        return (value) => (
          fit(value !== null && value !== undefined),
          this.#handle(value, areEqual)
        );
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
    if (shape.shape === "integer")
      return {
        name: "number",
        min: `${Number.MIN_SAFE_INTEGER}`,
        max: `${Number.MAX_SAFE_INTEGER}`,
      };
    if (shape.shape === "decimal") {
      const name = shape.type ?? "number";
      return { name, tolerance: name === "number" ? 1e-9 : 0 };
    }
    const notes = { keyed: this.#keyed.has(shape.type), keys: this.#keys[shape.enum] };
    return { name: shape.shape, parts: inner(shape).map(this.native, this), notes };
  }

  /** @param {Json} definition Of a call, or of a stub's method. */
  natives({ parameters, result }) {
    return { parameters: parameters.map(this.native, this), result: result && this.native(result) };
  }
}
