// Converts between the program's values and their wire form, which is their JSON in the protocol.
//
// A shape says what form a value has, such as a list of integers (see docs/protocol.md). `decoder`
// and `encoder` read a shape once, and give a function that converts many values. An object, or a
// captured value such as a generated id, crosses as a number: its handle.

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

/** The first handle that the driver chooses. Those below it are for pertinent to choose. */
const FIRST_HANDLE = 1 << 20;

/** @type {Convert} */
function encodeInteger(value) {
  if (Number.isSafeInteger(value)) return value;
  fit(typeof value === "bigint" || Number.isInteger(value));

  const number = BigInt(value);
  return number < 0n ? `-0x${(-number).toString(16)}` : `0x${number.toString(16)}`;
}

/** @type {Convert} */
function encodeBoolean(value) {
  fit(typeof value === "boolean");
  return value;
}

/** @type {Convert} */
function encodeText(value) {
  // A lone surrogate has no form in UTF-8.
  fit(typeof value === "string" && !/\p{Surrogate}/u.test(value));
  return value;
}

/**
 * A number in plain notation: `1.5e-7` becomes `0.00000015`.
 * @param {string} text
 */
function withoutExponent(text) {
  const match = /^(-?)(\d+)(?:\.(\d+))?e(.+)$/i.exec(text);
  if (!match) return text;
  const [, sign, whole, fraction = "", exponent] = match;

  // Zeros are added until there is a digit on each side of the point.
  const digitsBeforePoint = whole.length + Number(exponent);
  const leadingZeros = "0".repeat(Math.max(0, 1 - digitsBeforePoint));
  const digits = leadingZeros + (whole + fraction).padEnd(digitsBeforePoint + 1, "0");
  const point = Math.max(1, digitsBeforePoint);
  return `${sign}${digits.slice(0, point)}.${digits.slice(point)}`;
}

/**
 * @param {string} type The name that the binding gives to the type of the integers.
 * @returns {Convert}
 */
function integerDecoder(type) {
  if (!/^(number|bigint)$/i.test(type)) {
    throw new SetUpError(`an integer is a \`number\` or a \`bigint\`, not a \`${type}\``);
  }
  const make = /bigint/i.test(type) ? BigInt : Number;
  // A large integer comes as hexadecimal text, which neither type can read with a sign.
  return (wire) => make(wire[0] === "-" ? -BigInt(wire.slice(1)) : wire);
}

/**
 * The shapes of the item, of the key and the value, or of the components.
 * @param {Json} shape
 */
function innerShapes(shape) {
  return [shape.item, shape.key, shape.value, ...(shape.items ?? [])].filter(Boolean);
}

export class Shapes {
  /** @type {Map<number, any>} The objects and captured values of one test. */
  handles = new Map();
  #modules;
  /**
   * @type {Set<string>} The record types that are made from one object, which has the fields as its
   * keys.
   */
  #keyed = new Set();
  /** @type {Record<string, Record<string, string>>} For each enumeration, the key of each name. */
  #keys = {};

  /** @param {Modules} modules */
  constructor(modules) {
    this.#modules = modules;
  }

  /**
   * The handle of the first known value that is the `same`, or else a new handle for `value`.
   * @param {unknown} value
   * @param {(known: unknown, value: unknown) => boolean} same
   */
  #handle(value, same) {
    for (const [handle, known] of this.handles) {
      if (same(known, value)) return handle;
    }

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

    const members = new Map();
    for (const name of shape.names) {
      const key = Object.keys(enumeration).find((candidate) => folded(candidate) === folded(name));
      if (key === undefined) {
        throw new SetUpError(`\`${shape.enum}\` has no member for \`${name}\``);
      }
      members.set(name, enumeration[key]);
      this.#keys[shape.enum] ??= {};
      this.#keys[shape.enum][name] = key;
    }
    return members;
  }

  /**
   * A function that makes a tuple or a record from the values of its parts.
   * @param {Json} shape
   * @returns {Promise<(values: unknown[]) => unknown>}
   */
  async #builder({ type, fields = [], items }) {
    const byField = (/** @type {unknown[]} */ values) =>
      Object.fromEntries(values.map((value, index) => [fields[index], value]));
    if (!type) return fields.length > 0 ? byField : (values) => values;

    const RecordClass = await this.#modules.locate(type);
    if (typeof RecordClass !== "function") throw new SetUpError(`\`${type}\` is no class`);

    const parameters = signature(RecordClass)?.parameters ?? [];
    const takesOneObject = parameters[0]?.keyword || (parameters.length === 1 && items.length > 1);
    if (fields.length > 0 && takesOneObject) this.#keyed.add(type);

    if (this.#keyed.has(type)) return (values) => new RecordClass(byField(values));
    return (values) => new RecordClass(...values);
  }

  /**
   * @param {string} type The name that the binding gives to the type of the decimals.
   * @returns {Promise<Convert>}
   */
  async #decimalDecoder(type) {
    if (type === "number") return Number;
    if (type === "string") return String;
    const DecimalClass = await this.#modules.locate(type);
    return (wire) => new DecimalClass(wire);
  }

  /**
   * A function that makes an argument from its wire form.
   * @param {Json} shape
   * @returns {Promise<Convert>}
   */
  async decoder(shape) {
    const parts = await Promise.all(innerShapes(shape).map(this.decoder, this));
    // The items of a list all have its one inner shape. Those of a tuple or an entry have one each.
    const decodeAll = (/** @type {Json[]} */ wire) =>
      wire.map((item, index) => parts[index % parts.length](item));

    switch (shape.shape) {
      case "integer":
        return integerDecoder(shape.type ?? "number");
      case "decimal":
        return this.#decimalDecoder(shape.type ?? "number");
      case "name": {
        if (!shape.enum) return (wire) => wire;
        const members = await this.#members(shape);
        return (wire) => members.get(wire);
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
        return decodeAll;
      case "set":
        return (wire) => new Set(decodeAll(wire));
      case "map":
        return (wire) => new Map(wire.map(decodeAll));
      case "tuple":
      case "record": {
        const build = await this.#builder(shape);
        return (wire) => build(decodeAll(wire));
      }
      default:
        throw new SetUpError(`the driver has no shape \`${shape.shape}\``);
    }
  }

  /**
   * A function that makes the wire form of a result, or throws Unfit.
   * @param {Json} shape
   * @returns {Promise<Convert>}
   */
  async encoder(shape) {
    const parts = await Promise.all(innerShapes(shape).map(this.encoder, this));
    /** @type {Convert} */
    const components = (value) => {
      const found = partsOf(value, shape.fields ?? []);
      fit(found.length === parts.length);
      return found.map((part, index) => parts[index](part));
    };

    switch (shape.shape) {
      case "integer":
        return encodeInteger;
      case "decimal":
        return (value) => {
          fit(typeof value !== "string" || shape.type === "string");
          return withoutExponent(digitsOf(value));
        };
      case "boolean":
        return encodeBoolean;
      case "string":
      case "character":
        return encodeText;
      case "unit":
        return () => null;
      case "name":
        return shape.enum ? this.#memberEncoder(shape) : encodeText;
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
        return (value) => {
          fit(Object(value) === value);
          return this.#handle(value, Object.is);
        };
      case "captured":
        return (value) => {
          fit(value !== null && value !== undefined);
          return this.#handle(value, areEqual);
        };
      default:
        throw new SetUpError(`the driver has no shape \`${shape.shape}\``);
    }
  }

  /**
   * A function that gives the name for a member of an enumeration.
   * @param {Json} shape
   * @returns {Promise<Convert>}
   */
  async #memberEncoder(shape) {
    const members = await this.#members(shape);
    const names = new Map([...members].map(([name, member]) => [member, name]));
    return (value) => {
      fit(names.has(value));
      return names.get(value);
    };
  }

  /**
   * Describes the JavaScript type of a shape, with the notes that the exporter needs. The shape's
   * decoder must have been made.
   * @param {Json} shape
   * @returns {Json}
   */
  native(shape) {
    if (shape.shape === "integer") {
      if (/bigint/i.test(shape.type)) return { name: "bigint" };
      return {
        name: "number",
        min: `${Number.MIN_SAFE_INTEGER}`,
        max: `${Number.MAX_SAFE_INTEGER}`,
      };
    }
    if (shape.shape === "decimal") {
      const name = shape.type ?? "number";
      return { name, tolerance: name === "number" ? 1e-9 : 0 };
    }

    const notes = { keyed: this.#keyed.has(shape.type), keys: this.#keys[shape.enum] };
    return { name: shape.shape, parts: innerShapes(shape).map(this.native, this), notes };
  }

  /**
   * Describes the types of the parameters and the result of a call, or of a stub's method.
   * @param {Json} definition
   */
  natives({ parameters, result }) {
    return { parameters: parameters.map(this.native, this), result: result && this.native(result) };
  }
}
