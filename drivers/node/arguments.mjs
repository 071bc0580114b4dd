// Builds the arguments of an explored call from shaped values, and describes what it has built.
//
// One shaped value can become different things: an integer is a `number` or a `bigint`, and a map
// is a plain object or a `Map`. The type of the parameter decides.

import { shapedValue } from "./shaped.mjs";

/** @import { Json } from "./channel.mjs" */
/** @import { Survey } from "./survey.mjs" */

/**
 * How a parameter takes its arguments.
 * @typedef {object} Manner
 * @property {boolean} isOpen Some part of its type is a guess.
 * @property {boolean} isBig Its integers are `bigint`s.
 * @property {boolean} isPlain Its maps are plain objects, where their keys allow that.
 */

/**
 * @param {{type: Json}} parameter
 * @returns {Manner}
 */
export function mannerOf({ type }) {
  // A mark counts at any depth of the type.
  const text = JSON.stringify(type);
  return {
    isOpen: text.includes('"kind":"any"'),
    isBig: text.includes('"bigint":true'),
    isPlain: !text.includes('"plain":false'),
  };
}

/**
 * Is it an integer, a string, a boolean or null, which cross without their shapes?
 * @param {Json} argument
 */
function isBare(argument) {
  return typeof argument !== "object" || argument === null;
}

/**
 * @param {[Json, Json][]} pairs
 * @param {Manner | undefined} manner
 */
function isPlainObject(pairs, manner) {
  return Boolean(manner?.isPlain) && pairs.every(([key]) => typeof key !== "object");
}

export class Arguments {
  #survey;
  #handles;
  /** @type {Map<string, () => unknown>} For the source of a constant, what evaluates it anew. */
  #constants = new Map();

  /**
   * @param {Survey} survey
   * @param {Map<number, unknown>} handles
   */
  constructor(survey, handles) {
    this.#survey = survey;
    this.#handles = handles;
  }

  /**
   * Makes a new value. It throws for a handle that is empty.
   * @param {Json} argument
   * @param {Manner | undefined} manner A reference class may lack the parameter.
   * @returns {any}
   */
  build(argument, manner) {
    if (typeof argument === "number" && manner?.isBig) return BigInt(argument);
    if (isBare(argument)) return argument;

    const { shape, value } = argument;
    const buildPart = (/** @type {Json} */ part) => this.build(part, manner);
    switch (shape) {
      case "object":
        if (!this.#handles.has(value)) throw new RangeError("the handle is empty");
        return this.#handles.get(value);
      case "constant":
        return this.#evaluate(this.#sourceOfConstant(value));
      case "decimal":
        return Number(value);
      case "bytes":
        return Buffer.from(value);
      case "set":
        return new Set(value.map(buildPart));
      case "map": {
        /** @type {[Json, Json][]} */
        const pairs = value;
        return isPlainObject(pairs, manner)
          ? Object.fromEntries(pairs.map(([key, item]) => [key, buildPart(item)]))
          : new Map(pairs.map(([key, item]) => [buildPart(key), buildPart(item)]));
      }
      default:
        return value.map(buildPart);
    }
  }

  /**
   * Describes the value that `build` makes of an argument.
   * @param {Json} argument
   * @param {Manner | undefined} manner
   * @returns {Json}
   */
  asBuilt(argument, manner) {
    if (isBare(argument) || argument.shape === "decimal") {
      return shapedValue(this.build(argument, manner));
    }

    const { shape, value } = argument;
    const describePart = (/** @type {Json} */ part) => this.asBuilt(part, manner);
    switch (shape) {
      case "object":
      case "bytes":
        return argument;
      case "constant":
        return { shape: "name", value: this.#sourceOfConstant(value) };
      case "map": {
        /** @type {[Json, Json][]} */
        const pairs = value;
        if (!isPlainObject(pairs, manner)) {
          return { shape, value: pairs.map((pair) => pair.map(describePart)) };
        }
        return {
          shape: "record",
          fields: pairs.map(([key]) => String(key)),
          value: pairs.map(([, item]) => describePart(item)),
        };
      }
      default:
        return { shape: shape === "set" ? "set" : "list", value: value.map(describePart) };
    }
  }

  /** @param {[number, number]} constant The positions of its type, and of itself in that type. */
  #sourceOfConstant([type, position]) {
    return this.#survey.catalogue.entries[type].constants[position];
  }

  /** @param {string} source */
  #evaluate(source) {
    if (!this.#constants.has(source)) this.#constants.set(source, this.#survey.compiled(source));
    return this.#constants.get(source)?.();
  }
}
