// Reads the parameters of a function: which it has, which are optional, and what each takes.
//
// A type comes from the JSDoc comment, or else is guessed. An object of options is taken apart, so
// that each of its keys is a parameter. The patterns match *spaced* source, which has one space
// around each token, and in which `@` marks the variable in question.

import { ANY, INTEGER, NUMBER } from "./catalogue.mjs";
import {
  functionsFor,
  guessType,
  likely,
  marked,
  SIZE_NAME,
  wholeNumber,
  wordsOf,
} from "./guesses.mjs";
import { readType } from "./jsdoc.mjs";
import { OPTIONS, signature } from "./reflection.mjs";
import { isWord, itemsIn, spaced, tokenize } from "./tokens.mjs";

/** @import { Catalogue } from "./catalogue.mjs" */
/** @import { Json } from "./channel.mjs" */
/** @import { Owner } from "./guesses.mjs" */
/** @import { Comment, Tag } from "./sources.mjs" */

/**
 * A parameter as the protocol has it.
 * @typedef {object} Parameter
 * @property {string} name
 * @property {Json} type
 * @property {boolean} optional
 * @property {boolean} [named] It can be given after one that is left out.
 * @property {string} [key] It is passed as this key of one last object.
 * @property {boolean} [defaulted] Leaving it out leaves nothing undefined.
 */

/**
 * @typedef {object} Parameters
 * @property {Parameter[]} parameters
 * @property {boolean} hasObject The last object is passed even if it has no key.
 * @property {boolean} isPartial That object always lacks a key that may be needed.
 */

/**
 * A parameter as the source declares it. A `keyword` is a key of a destructured object.
 * @typedef {{name: string, required: boolean, keyword?: boolean}} Declared
 */

/** With so many parameters, a function gets no more optional keys. Each multiplies its calls. */
const MOST_PARAMETERS = 8;

/**
 * @param {string} source Of a function, or for a class of its constructor.
 * @param {Comment} comment
 * @param {Owner} owner
 * @param {Catalogue} catalogue
 * @returns {Promise<Parameters | undefined>} Nothing, if the source does not show them.
 */
export function parametersOf(source, comment, owner, catalogue) {
  return new ParameterReader(source, comment, owner, catalogue).read();
}

/**
 * The keys that a function reads from an object of options.
 * @param {string} body
 * @param {string} name That of the object.
 */
function keysOf(body, name) {
  const uses = marked(body, name);
  const read = Array.from(uses.matchAll(/ @ (?:\? )?\. (\S+)/g), ([, key]) => key);

  const pattern = / (?:const|let|var) (\{(?:[^{};]|\{ \})*\}) = @ /.exec(uses)?.[1];
  const destructured = pattern ? itemsIn(tokenize(pattern), 0).map(([first]) => first.text) : [];

  const keys = [...new Set([...destructured, ...read])];
  return keys.filter((key) => isWord(key) && !(key in Object.prototype));
}

/**
 * Arguments go by position, so one that is required makes those before it required too.
 * @param {Parameter[]} parameters
 */
function requireEarlier(parameters) {
  const last = parameters.findLastIndex(({ optional, key }) => !optional || key);
  if (last < 0 || parameters[last].optional) return;
  for (const parameter of parameters.slice(0, last)) {
    if (!parameter.key) parameter.optional = false;
  }
}

/** Reads the parameters of one function. */
class ParameterReader {
  #source;
  #body;
  #comment;
  #owner;
  #catalogue;
  /** The tags for whole parameters, and not for the keys of one. */
  #tags;
  #isConstructor;
  /** @type {Parameter[]} */
  #parameters = [];
  #hasObject = false;
  /** A key with no default has been left out. */
  #lacksKey = false;

  /**
   * @param {string} source
   * @param {Comment} comment
   * @param {Owner} owner
   * @param {Catalogue} catalogue
   */
  constructor(source, comment, owner, catalogue) {
    this.#source = source;
    this.#body = spaced(source);
    this.#comment = comment;
    this.#owner = owner;
    this.#catalogue = catalogue;
    this.#tags = comment.parameters.filter(({ name }) => !name.includes("."));
    this.#isConstructor = /^ (constructor|function [A-Z])/.test(this.#body);
  }

  /** @returns {Promise<Parameters | undefined>} */
  async read() {
    /** @type {Declared[] | undefined} */
    const declared = signature(undefined, this.#source)?.parameters;
    const rest = /^[^)]*\.\.\. (\S+) \)/.exec(this.#body)?.[1];
    if (!declared && !rest) return undefined;

    await this.#addDeclared(declared ?? []);
    requireEarlier(this.#parameters);
    if (rest) await this.#addRest(rest);

    const hasObject = this.#hasObject;
    return { parameters: this.#parameters, hasObject, isPartial: this.#lacksKey && hasObject };
  }

  /** @param {Declared[]} declared */
  async #addDeclared(declared) {
    // As in `({ a, b } = {})`.
    const isObjectOptional = /^[^)]*\} = \{ \} \)/.test(this.#body);
    this.#hasObject = declared.some(({ keyword }) => keyword) && !isObjectOptional;

    for (const [position, parameter] of declared.entries()) {
      const { name } = parameter;
      if (parameter.keyword) {
        await this.#addKey(name, this.#hasDefault(name) || isObjectOptional, this.#body);
        continue;
      }

      // A comment may use other names than the code, and then goes by position.
      const tagByPosition =
        this.#tags.length === declared.length ? this.#tags[position] : undefined;
      const tag = this.#tags.find((candidate) => candidate.name === name) ?? tagByPosition;

      const isLast = position === declared.length - 1;
      const keys = isLast ? keysOf(this.#body, name) : [];
      const isOptions = isLast && OPTIONS.test(name) && !/^(scope|context|thisArg)$/.test(name);
      const isRecord = keys.length > 0 && /^(object$|\{)/i.test(tag?.type ?? "");
      if (isOptions || isRecord) await this.#addObject(name, tag, keys, isOptions);
      else await this.#addPositional(parameter, position, tag);
    }
  }

  /**
   * @param {Declared} parameter
   * @param {number} position
   * @param {Tag | undefined} tag
   */
  async #addPositional({ name, required }, position, tag) {
    const isArrayPattern = name === "[";
    const type = isArrayPattern
      ? likely({ kind: "list", item: ANY })
      : await this.#typeOf(name, tag?.type ?? "", this.#body);

    const defaulted = this.#hasDefault(name);
    // A value is compared with `undefined` for its own sake, and not because it may be left out.
    const isValue = /^(v|val|value)$/.test(name) && !defaulted;
    const isRequired = required || isValue || (position === 0 && this.#isFirstRequired());
    const optional = !isRequired || Boolean(tag?.optional);
    this.#parameters.push({ name, type, optional, defaulted });
  }

  /** Arguments are mostly counted for the sake of the later ones, so the count is ignored. */
  #isFirstRequired() {
    const uncounted = this.#source.replaceAll("arguments.length", "0");
    return signature(undefined, uncounted)?.parameters[0].required;
  }

  /**
   * Adds the keys that the function reads from its last parameter.
   * @param {string} name
   * @param {Tag | undefined} tag
   * @param {string[]} keys
   * @param {boolean} areOptional
   */
  async #addObject(name, tag, keys, areOptional) {
    this.#hasObject = !this.#hasDefault(name) && !tag?.optional;
    // Each key then looks like a variable.
    const code = this.#body.replaceAll(` ${name} . `, " ").replaceAll(` ${name} ? . `, " ");

    // Of options that must be given, the first bound is likely to be the reason.
    const needsBound = this.#hasObject && this.#isConstructor;
    const bound = needsBound ? keys.find((key) => SIZE_NAME.test(wordsOf(key))) : undefined;
    for (const key of keys) await this.#addKey(key, areOptional && key !== bound, code);
  }

  /**
   * @param {string} key
   * @param {boolean} optional
   * @param {string} code Spaced source in which the key is a variable.
   */
  async #addKey(key, optional, code) {
    const type = await this.#typeOf(key, this.#declaredTypeOfKey(key), code);
    const defaulted = this.#hasDefault(key);

    // An option that nothing is known of is best left as it is.
    if (optional && (type.kind === "any" || this.#parameters.length >= MOST_PARAMETERS)) {
      this.#lacksKey ||= !defaulted;
      return;
    }
    this.#parameters.push({ name: key, type, optional, named: true, key, defaulted });
  }

  /**
   * From a tag for `options.key`, or from a type such as `{key?: number}`. It may be empty.
   * @param {string} key
   */
  #declaredTypeOfKey(key) {
    const tag = this.#comment.parameters.find(({ name }) => name.endsWith(`.${key}`));
    if (tag) return tag.type;

    const inObjectType = new RegExp(`[{,;]\\s*${key.replaceAll("$", "\\$")}\\??:([^,;}]*)`);
    return inObjectType.exec(this.#tags.at(-1)?.type ?? "")?.[1] ?? "";
  }

  /**
   * A rest parameter gets up to two arguments. If it is a method's only one, it gets at least one.
   * @param {string} name
   */
  async #addRest(name) {
    const tag = this.#tags.find((candidate) => candidate.name === name);
    const type = await readType(tag?.type.replace(/\[\]$/, "") ?? "", this.#catalogue);

    const isAlone = this.#parameters.length === 0 && !this.#isConstructor;
    this.#parameters.push({ name, type, optional: !isAlone, defaulted: true });
    this.#parameters.push({ name, type, optional: true, defaulted: true });
  }

  /**
   * The declared type, made more precise where that is a number or a function, or else a guess.
   * @param {string} name
   * @param {string} declared A JSDoc type, which may be empty.
   * @param {string} code
   * @returns {Promise<Json>}
   */
  async #typeOf(name, declared, code) {
    const catalogue = this.#catalogue;
    const type = await readType(declared, catalogue);
    const words = wordsOf(name);

    if (type === NUMBER) {
      const isBitsOrIndex = / @ (> >|< <|& [^&])|\[ @ \]/.test(marked(code, name));
      return wholeNumber(words) ?? (isBitsOrIndex ? INTEGER : NUMBER);
    }
    if (catalogue.entries[type.type]?.name === "Function") {
      const isOrder = /^\(.*,.*\)\s*=>\s*number$/.test(declared);
      return isOrder ? catalogue.stock("Comparator") : functionsFor(words, catalogue);
    }
    return type === ANY ? guessType(name, code, this.#owner, catalogue) : type;
  }

  /** @param {string} name */
  #hasDefault(name) {
    // Where arguments are counted, an assignment to one only moves them along.
    if (this.#body.includes(" arguments . length ")) return false;
    return / @ (= |\| \| |\? \? )/.test(marked(this.#body, name));
  }
}
