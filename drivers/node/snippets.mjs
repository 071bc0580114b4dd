// Compiles the pieces of a binding's source, which the protocol calls definitions, into functions.
//
// A piece is JavaScript statements with the placeholders `$class`, `$self`, `$1` and so on. Its
// value is that of its last statement. The driver has no parser, so wherever it must understand the
// source it tries a change and asks V8 whether that compiles.
//
// All the pieces lie in one generator, which starts anew for each test. Its first step yields the
// functions for the calls, and each later step runs one `setup`. So the variables that a `setup`
// declares are in the scope of every call, as they are in an exported test.

import { compileFunction } from "node:vm";

import { isClass } from "./reflection.mjs";
import { isVariable, tokenize } from "./tokens.mjs";

/** @import { Json } from "./channel.mjs" */
/** @import { Export } from "./modules.mjs" */
/** @import { Token } from "./tokens.mjs" */

/** The file name of the compiled source, by which a stack trace tells it from the program. */
export const FILE = "<binding>";

/**
 * The error that the body of an asynchronous function has, if it does not compile.
 * @param {string} body
 */
function syntaxError(body) {
  try {
    compileFunction(`"use strict"; async () => {\n${body}\n}`, [], { filename: FILE });
    return undefined;
  } catch (error) {
    return error;
  }
}

/**
 * The positions in the source at which a statement of the top level may start.
 * @param {string} source
 * @param {Token[]} tokens
 */
function statementStarts(source, tokens) {
  const starts = tokens.filter((token, index) => {
    if (token.depth !== 0) return false;
    const previous = tokens[index - 1];
    if (!previous || previous.text === ";") return true;

    // A line that starts with an operator or a bracket goes on with the expression before it.
    const gap = source.slice(previous.start + previous.text.length, token.start);
    return (gap.includes("\n") || previous.text === "}") && /^[\w$"']/.test(token.text);
  });
  return starts.map(({ start }) => start);
}

/**
 * Splits off the last statement, if that is an expression. It throws if the source is not valid.
 * @param {string} source
 * @returns {{statements: string, value?: string}}
 */
function splitValue(source) {
  const tokens = tokenize(source);
  while (tokens.at(-1)?.text === ";") {
    source = source.slice(0, tokens.pop()?.start);
  }

  for (const start of statementStarts(source, tokens)) {
    const before = source.slice(0, start);
    const rest = source.slice(start);
    if (!syntaxError(`${before}\nreturn (${rest}\n);`)) {
      const statements = before.trim().replace(/[^;]$/, "$&;");
      return { statements, value: withoutLastComment(rest) };
    }
  }

  const error = syntaxError(source);
  if (error) throw error;
  return { statements: source };
}

/** @param {string} source */
function withoutLastComment(source) {
  const last = tokenize(source).at(-1);
  return last ? source.slice(0, last.start + last.text.length) : source;
}

/**
 * For each variable that is assigned at the top level, the token of its first assignment.
 * @param {string} source
 */
function firstAssignments(source) {
  const tokens = tokenize(source);
  /** @type {Map<string, Token>} */
  const assignments = new Map();
  for (const [index, token] of tokens.entries()) {
    const isAssigned = tokens[index + 1]?.text === "=" && tokens[index - 1]?.text !== ".";
    if (token.depth === 0 && isAssigned && isVariable(token.text) && !assignments.has(token.text)) {
      assignments.set(token.text, token);
    }
  }
  return [...assignments.values()];
}

/**
 * Adds a `let` for each variable that a `setup` assigns without declaring it.
 * @param {string} source
 * @param {string[]} earlier The setups before it.
 */
function withDeclarations(source, earlier) {
  // A second declaration is a syntax error, which shows that a variable is declared already.
  const isValid = (/** @type {string} */ text) => !syntaxError([...earlier, text].join("\n;"));

  // The edits go from the end, so that the positions of the earlier tokens stay right.
  let hoisted = "";
  for (const { text, start } of firstAssignments(source).reverse()) {
    const declaredInPlace = `${source.slice(0, start)}let ${source.slice(start)}`;
    if (isValid(declaredInPlace)) {
      source = declaredInPlace;
    } else if (isValid(`let ${text};\n${source}`)) {
      hoisted += `let ${text};\n`;
    }
  }
  return hoisted + source;
}

/**
 * Replaces `$class` and `$$`. The other placeholders are valid names, and stay as parameters.
 * @param {string} source
 * @param {number} position That of the definition.
 */
function withOwner(source, position) {
  return source.replace(/\$(\$|class)/g, (found) =>
    found === "$$" ? "$" : `$owners[${position}]`,
  );
}

/**
 * A definition's source as an exported test would have it, with its placeholders, and whether it
 * ends with an expression.
 * @typedef {{source: string, hasValue: boolean}} Spelling
 */

export class Snippets {
  /** @type {unknown[]} What `$class` stands for in each definition. */
  #owners = [];
  /** @type {Map<number, string>} The source of a function for each definition but the setups. */
  #functions = new Map();
  /** @type {string[]} */
  #setUps = [];
  /** @type {() => AsyncGenerator<Function[]>} Makes the generator for a new test. */
  #start = async function* () {};
  #test = this.#start();
  /** @type {Function[]} The functions of the current test, by definition. */
  #calls = [];

  /**
   * Adds a definition. It throws if the source is not valid.
   * @param {number} position
   * @param {Json} definition
   * @param {unknown} owner What `$class` stands for.
   * @returns {Spelling}
   */
  add(position, { role, source, parameters }, owner) {
    this.#owners[position] = owner;
    // A binding writes `$class(..)` for a class and a factory alike.
    if (isClass(owner)) source = source.replace(/(?<!\$)(new\s+)?\$class(?=\s*\()/g, "new $$class");

    if (role === "setup") return this.#addSetUp(position, source);
    return this.#addFunction(position, source, parameters.length);
  }

  /** @type {(position: number, written: string) => Spelling} */
  #addSetUp(position, written) {
    const source = withDeclarations(written, this.#setUps);
    const error = syntaxError([...this.#setUps, source].join("\n;"));
    if (error) throw error;

    this.#setUps.push(withOwner(source, position));
    return { source, hasValue: false };
  }

  /** @type {(position: number, source: string, arity: number) => Spelling} */
  #addFunction(position, source, arity) {
    const placeholders = Array.from({ length: arity }, (_, index) => `$${index + 1}`);
    const parameters = ["$self", ...placeholders].join(", ");
    const keyword = tokenize(source).some((token) => token.text === "await") ? "async" : "";

    const { statements, value } = splitValue(source);
    const body = value === undefined ? statements : `${statements}\nreturn (${value}\n);`;
    this.#functions.set(
      position,
      `${keyword} (${parameters}) => {\n${withOwner(body, position)}\n}`,
    );

    const gap = source.includes("\n") ? "\n" : " ";
    return { source: [statements, value].filter(Boolean).join(gap), hasValue: value !== undefined };
  }

  /**
   * Compiles all the definitions that have been added.
   * @param {Map<string, Export>} scope The names that their source can use.
   */
  link(scope) {
    const functions = Array.from(
      this.#owners,
      (_, position) => this.#functions.get(position) ?? "undefined",
    );
    const body = `"use strict";
      return async function* () {
        yield [${functions.join(",\n")}];
        ${this.#setUps.map((setUp) => `${setUp}\n;yield [];`).join("\n")}
      };`;

    const outer = compileFunction(body, ["$owners", ...scope.keys()], { filename: FILE });
    this.#start = outer(this.#owners, ...Array.from(scope.values(), ({ value }) => value));
  }

  /** Starts a test, with new variables. */
  async begin() {
    this.#test = this.#start();
    this.#calls = (await this.#test.next()).value;
  }

  /**
   * Runs a definition. A setup has no function, and is the generator's next step.
   * @param {number} position
   * @param {unknown} self
   * @param {unknown[]} values
   */
  call(position, self, values) {
    const run = this.#calls[position];
    return run ? run(self, ...values) : this.#test.next();
  }
}
