// Reports an exception: which of the binding's names it has, where it came from, and whose mistake
// it is. A *misuse* is a mistake of the binding's own source, which a compiler would have reported.
//
// A program can throw any value, so nothing here counts on getting an `Error`.

import { readdirSync, readFileSync } from "node:fs";
import { join, sep } from "node:path";
import { fileURLToPath } from "node:url";
import { inspect } from "node:util";

import { SetUpError } from "./modules.mjs";
import { FILE } from "./snippets.mjs";
import { errorOfKind, isOfKind } from "./values.mjs";

/** @import { Modules } from "./modules.mjs" */

/** @typedef {{file: string, line: number, column: number, name?: string}} Frame */

/** A message or a value is cut off after about three lines of a report. */
const LONGEST_TEXT = 300;
const DRIVER_FOLDER = fileURLToPath(new URL(".", import.meta.url));

/** A line of a stack, as `at name (file:1:2)` or `at file:1:2`. */
const FRAME = /^\s+at (?:async )?(?:(?<name>.*?) \()?(?<file>.+?):(?<line>\d+):(?<column>\d+)\)?$/;
/** The place of a syntax error, which comes before its message. */
const SYNTAX_ERROR_PLACE = /^(?<file>(?:file:|\/|\w:\\).*):(?<line>\d+)$/;

/** The binding's own source is at fault. */
export class Misuse extends TypeError {
  name = "TypeError";
}

/**
 * The start of a text, with any half of a surrogate pair replaced, since that cannot cross.
 * @param {string} text
 */
function clipped(text) {
  const start = text.length > LONGEST_TEXT ? `${text.slice(0, LONGEST_TEXT)}...` : text;
  return Buffer.from(start).toString();
}

/**
 * A value as short text for people.
 * @param {unknown} value
 * @param {boolean} customInspect Whether an object may run its own code to show itself.
 */
export function shown(value, customInspect = true) {
  try {
    if (value instanceof Error) return clipped(String(value));
    return clipped(inspect(value, { breakLength: Infinity, customInspect }));
  } catch {
    return `<${typeof value}>`;
  }
}

/**
 * The type and the message of what was thrown.
 * @param {any} error
 */
export function summary(error) {
  const hasMessage = typeof error?.message === "string";
  // A subclass that sets no `name` inherits "Error", and is better known by its constructor.
  const specificName = hasMessage && error.name !== "Error" ? error.name : undefined;
  return {
    type: clipped(String(specificName || error?.constructor?.name || typeof error)),
    message: hasMessage ? clipped(error.message) : shown(error),
  };
}

/**
 * The frames of an exception's stack, the innermost first.
 * @param {any} error
 * @returns {Frame[]}
 */
export function frames(error) {
  if (typeof error?.stack !== "string") return [];

  const found = [];
  for (const text of error.stack.split("\n")) {
    const parts = (FRAME.exec(text) ?? SYNTAX_ERROR_PLACE.exec(text))?.groups;
    if (!parts) continue;
    found.push({
      file: parts.file.startsWith("file:///") ? fileURLToPath(parts.file) : parts.file,
      line: Number(parts.line),
      column: Number(parts.column ?? 1),
      name: parts.name,
    });
  }
  return found;
}

/**
 * Is a frame neither the binding's, nor Node's, nor the driver's?
 * @param {Frame} frame
 */
function isOfProgram({ file }) {
  return file !== FILE && !file.startsWith("node:") && !file.startsWith(DRIVER_FOLDER);
}

/**
 * The program's frames, the outermost first.
 * @param {unknown} error
 */
export function traceback(error) {
  const innermostFirst = frames(error).filter(isOfProgram);
  return innermostFirst.map(({ file, line, name }) => ({ file, line, function: name })).reverse();
}

/**
 * The innermost line in the project's own files, or failing that in any file.
 * @param {unknown} error
 * @param {string[]} path The project's folders.
 */
export function place(error, path) {
  const isOfProject = (/** @type {Frame} */ { file }) =>
    path.some((folder) => file.startsWith(join(folder, sep))) &&
    !file.includes(`${sep}node_modules${sep}`);

  const programFrames = frames(error).filter(isOfProgram);
  const frame = programFrames.find(isOfProject) ?? programFrames[0];
  return frame ? { file: frame.file, line: frame.line } : null;
}

/**
 * The answer to a request that cannot be carried out.
 * @param {unknown} error
 * @param {string[]} path
 */
export function problem(error, path) {
  if (error instanceof SetUpError) return { error: error.message, known: error.known };
  const { type, message } = summary(error);
  return { error: `${type}: ${message.split("\n")[0]}`, place: place(error, path) };
}

/**
 * Did the definition's own source go wrong, before it reached the program's code?
 * @param {unknown} error
 */
function isMisuse(error) {
  if (error instanceof Misuse) return true;
  if (!(error instanceof TypeError || error instanceof ReferenceError)) return false;
  if (/Cannot mix BigInt|to a BigInt|without 'new'|requires 'new'/.test(error.message)) return true;

  const isWrongName =
    error instanceof ReferenceError ||
    /is not a (function|constructor)|only a getter|constant variable/.test(error.message);
  if (!isWrongName) return false;
  const innermostFrame = /^\s+at .*$/m.exec(error.stack ?? "")?.[0] ?? "";
  return innermostFrame.includes(FILE);
}

/**
 * Does some script under a folder have this text?
 * @param {string} folder
 * @param {string} text
 * @returns {boolean}
 */
function mentions(folder, text) {
  return readdirSync(folder, { withFileTypes: true }).some((entry) => {
    const file = join(folder, entry.name);
    if (entry.isDirectory()) return !/^(\.|node_modules$)/.test(entry.name) && mentions(file, text);
    return entry.isFile() && /\.[cm]?[jt]s$/.test(file) && readFileSync(file).includes(text);
  });
}

/** The exceptions that a binding names. */
export class Exceptions {
  #modules;
  /**
   * For each name, its class, or else the word by which its errors are known.
   * @type {Map<string, Function | string>}
   */
  #kinds = new Map();

  /** @param {Modules} modules */
  constructor(modules) {
    this.#modules = modules;
  }

  /**
   * Throws if the program cannot have an exception of this name.
   * @param {string} name
   */
  async add(name) {
    const { scope } = this.#modules;
    const head = name.split(".")[0];
    const isInScope = /^[A-Z]/.test(name) && (scope.has(head) || head in globalThis);
    const isReachable = name.includes("#") || isInScope;

    const found = isReachable ? await this.#modules.locate(name) : undefined;
    const isClass = found === Error || found?.prototype instanceof Error;
    this.#kinds.set(name, isClass ? found : name.replace(/.*[#.]/, ""));

    if (!isReachable && !this.#mayOccur(name)) {
      const globals = Object.getOwnPropertyNames(globalThis);
      const known = [...scope.keys(), ...globals.filter((global) => global.endsWith("Error"))];
      throw new SetUpError(`the program has no exception \`${name}\``, known);
    }
  }

  /**
   * A class need not be exported, and a name or a code may be only a string. So any word that Node,
   * a package or the program's text might have will do.
   * @param {string} name
   */
  #mayOccur(name) {
    const { path, hasPackages } = this.#modules;
    const isOfNode = /^E[A-Z_]+$/.test(name) || new DOMException("", name).code !== 0;
    return isOfNode || hasPackages || [...path, "."].some((folder) => mentions(folder, name));
  }

  /**
   * The value of the key `raised`, without the places.
   * @param {unknown} error
   */
  report(error) {
    const matching = [...this.#kinds].filter(([, kind]) => isOfKind(error, kind));
    return { ...summary(error), matches: matching.map(([name]) => name), misuse: isMisuse(error) };
  }

  /**
   * An exception for a stub to throw.
   * @param {string | null} name
   * @param {string} message
   * @returns {Error}
   */
  make(name, message) {
    return errorOfKind(name ? (this.#kinds.get(name) ?? name) : Error, message);
  }

  /** For each name, the source by which an exported test knows its class or its word. */
  notes() {
    const sources = [...this.#kinds].map(([name, kind]) => [
      name,
      typeof kind === "string" ? JSON.stringify(kind) : this.#modules.expression(name),
    ]);
    return Object.fromEntries(sources);
  }
}
