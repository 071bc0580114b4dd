// Turns the source of the definitions into functions.
//
// All of them lie in one generator, which starts anew for each test. Each step of it runs one `setup`, so the
// variables that a `setup` declares are in the scope of every call, as they are in an exported test.

import { compileFunction } from "node:vm";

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

/** The statements, with a `return` before the last if that is an expression. @param {string} source */
function returning(source) {
  const tokens = tokenize(source);
  while (tokens.at(-1)?.text === ";") source = source.slice(0, tokens.pop()?.start);
  const starts = tokens.filter((token, at) => {
    const previous = tokens[at - 1];
    if (token.depth > 0 || !previous) return token.depth === 0;
    // A line that starts with an operator or a bracket goes on with the expression before it.
    const opensLine = source.slice(previous.start + previous.text.length, token.start).includes("\n");
    return previous.text === ";" || ((opensLine || previous.text === "}") && /^[\w$"']/.test(token.text));
  });
  const bodies = starts.map(({ start }) => `${source.slice(0, start)}\nreturn (${source.slice(start)}\n);`);
  const body = bodies.find((each) => !syntaxError(each)) ?? source;
  const error = syntaxError(body);
  if (error) throw error;
  return body;
}

/** The variables that statements assign at their top level without declaring them. @param {string} source */
function assigned(source) {
  const tokens = tokenize(source);
  const names = tokens.filter(
    ({ text, depth }, at) =>
      depth === 0 && isVariable(text) && tokens[at + 1]?.text === "=" && tokens[at - 1]?.text !== ".",
  );
  return names.map(({ text }) => text);
}

export class Snippets {
  /** @type {unknown[]} */
  #owners = [];
  /** @type {Map<number, string>} */
  #functions = new Map();
  /** @type {string[]} */
  #setUps = [];
  /** @type {Set<string>} */
  #variables = new Set();
  /** @type {() => AsyncGenerator<Function[]>} */
  #start = async function* () {};
  #test = this.#start();
  /** @type {Function[]} */
  #calls = [];

  /**
   * @param {number} at
   * @param {Json} definition
   * @param {unknown} owner What `$class` stands for.
   */
  add(at, { role, source, parameters }, owner) {
    this.#owners[at] = owner;
    const text = source.replace(/\$(\$|class)/g, (/** @type {string} */ found) => (found === "$$" ? "$" : `$owners[${at}]`));
    if (role === "setup") {
      const error = syntaxError([...this.#setUps, text].join("\n;"));
      if (error) throw error;
      this.#setUps.push(text);
      for (const name of assigned(text)) this.#variables.add(name);
    } else {
      const names = ["$self", ...parameters.map((/** @type {Json} */ _, /** @type {number} */ count) => `$${count + 1}`)];
      const keyword = tokenize(text).some((token) => token.text === "await") ? "async" : "";
      this.#functions.set(at, `${keyword} (${names.join(", ")}) => {\n${returning(text)}\n}`);
    }
  }

  /** @param {Map<string, Export>} scope */
  link(scope) {
    const functions = Array.from(this.#owners, (_, at) => this.#functions.get(at) ?? "undefined");
    const body = `"use strict";
      return async function* () {
        ${[...this.#variables].map((name) => `let ${name};`).join(" ")}
        {
          yield [${functions.join(",\n")}];
          ${this.#setUps.map((setUp) => `${setUp}\n;yield [];`).join("\n")}
        }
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
