// Turns the source of the definitions into functions.
//
// All of them lie in one generator, which starts anew for each test. Each step of it runs one `setup`, so the
// variables that a `setup` declares are in the scope of every call, as they are in an exported test.

import { compileFunction } from "node:vm";

import { isClass } from "./reflection.mjs";
import { isVariable, tokenize } from "./tokens.mjs";

/** @import { Json } from "./channel.mjs" */
/** @import { Export } from "./modules.mjs" */

export const FILE = "<binding>";

/** @param {string} body Of an asynchronous function. */
function syntaxError(body) {
  try {
    compileFunction(`"use strict"; async () => {\n${body}\n}`, [], { filename: FILE });
    return undefined;
  } catch (error) {
    return error;
  }
}

/**
 * The statements that come before the value, and the expression that gives it, if the last is one.
 * @param {string} source
 * @returns {[string, string | undefined]}
 */
function parted(source) {
  const tokens = tokenize(source);
  while (tokens.at(-1)?.text === ";") source = source.slice(0, tokens.pop()?.start);
  const starts = tokens.filter((token, at) => {
    const previous = tokens[at - 1];
    if (token.depth > 0 || !previous) return token.depth === 0;
    // A line that starts with an operator or a bracket goes on with the expression before it.
    const opensLine = source
      .slice(previous.start + previous.text.length, token.start)
      .includes("\n");
    return (
      previous.text === ";" || ((opensLine || previous.text === "}") && /^[\w$"']/.test(token.text))
    );
  });
  const last = starts.find(
    ({ start }) => !syntaxError(`${source.slice(0, start)}\nreturn (${source.slice(start)}\n);`),
  );
  if (last)
    return [
      source.slice(0, last.start).trim().replace(/[^;]$/, "$&;"),
      withoutComment(source.slice(last.start)),
    ];
  const error = syntaxError(source);
  if (error) throw error;
  return [source, undefined];
}

/** @param {string} source */
function withoutComment(source) {
  const last = tokenize(source).at(-1);
  return last ? source.slice(0, last.start + last.text.length) : source;
}

/**
 * A setup that declares each variable which it assigns at its top level.
 * @param {string} source
 * @param {string[]} earlier The setups before it.
 */
function declaring(source, earlier) {
  const isValid = (/** @type {string} */ text) => !syntaxError([...earlier, text].join("\n;"));
  const assigned = tokenize(source).filter(
    ({ text, depth }, at, tokens) =>
      depth === 0 &&
      isVariable(text) &&
      tokens[at + 1]?.text === "=" &&
      tokens[at - 1]?.text !== ".",
  );
  const first = assigned.filter(
    ({ text }, at) => assigned.findIndex((other) => other.text === text) === at,
  );
  let hoisted = "";
  // From the end, so that the positions of the rest hold. A second declaration is a syntax error.
  for (const { text, start } of first.reverse()) {
    const inPlace = `${source.slice(0, start)}let ${source.slice(start)}`;
    if (isValid(inPlace)) source = inPlace;
    else if (isValid(`let ${text};\n${source}`)) hoisted += `let ${text};\n`;
  }
  return hoisted + source;
}

export class Snippets {
  /** @type {unknown[]} */
  #owners = [];
  /** @type {Map<number, string>} */
  #functions = new Map();
  /** @type {string[]} */
  #setUps = [];
  /** @type {() => AsyncGenerator<Function[]>} */
  #start = async function* () {};
  #test = this.#start();
  /** @type {Function[]} */
  #calls = [];

  /**
   * @param {number} at
   * @param {Json} definition
   * @param {unknown} owner What `$class` stands for.
   * @returns {{source: string, hasValue: boolean}} The source as a test would have it, with its placeholders.
   */
  add(at, { role, source, parameters }, owner) {
    this.#owners[at] = owner;
    /** @param {string} text */
    const filled = (text) =>
      text.replace(/\$(\$|class)/g, (found) => (found === "$$" ? "$" : `$owners[${at}]`));
    if (isClass(owner)) source = source.replace(/(?<!\$)(new\s+)?\$class(?=\s*\()/g, "new $$class");
    if (role === "setup") {
      source = declaring(source, this.#setUps);
      const error = syntaxError([...this.#setUps, source].join("\n;"));
      if (error) throw error;
      this.#setUps.push(filled(source));
      return { source, hasValue: false };
    }
    const names = [
      "$self",
      ...parameters.map((/** @type {Json} */ _, /** @type {number} */ count) => `$${count + 1}`),
    ];
    const keyword = tokenize(source).some((token) => token.text === "await") ? "async" : "";
    const [lead, value] = parted(source);
    const body = value === undefined ? lead : `${lead}\nreturn (${value}\n);`;
    this.#functions.set(at, `${keyword} (${names.join(", ")}) => {\n${filled(body)}\n}`);
    const gap = source.includes("\n") ? "\n" : " ";
    return { source: [lead, value].filter(Boolean).join(gap), hasValue: value !== undefined };
  }

  /** @param {Map<string, Export>} scope */
  link(scope) {
    const functions = Array.from(this.#owners, (_, at) => this.#functions.get(at) ?? "undefined");
    const body = `"use strict";
      return async function* () {
        yield [${functions.join(",\n")}];
        ${this.#setUps.map((setUp) => `${setUp}\n;yield [];`).join("\n")}
      };`;
    const outer = compileFunction(body, ["$owners", ...scope.keys()], { filename: FILE });
    this.#start = outer(this.#owners, ...Array.from(scope.values(), ({ value }) => value));
  }

  async begin() {
    this.#test = this.#start();
    this.#calls = (await this.#test.next()).value;
  }

  /**
   * @param {number} at
   * @param {unknown} self
   * @param {unknown[]} values
   */
  call(at, self, values) {
    return this.#calls[at] ? this.#calls[at](self, ...values) : this.#test.next();
  }
}
