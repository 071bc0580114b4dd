// Reports an exception: which of the binding's names it has, where it came from, and whose mistake it is.

import { readdirSync, readFileSync } from "node:fs";
import { join, sep } from "node:path";
import { fileURLToPath } from "node:url";
import { inspect } from "node:util";

import { SetUpError } from "./modules.mjs";
import { FILE } from "./snippets.mjs";
import { errorOfKind, isOfKind } from "./values.mjs";

/** @import { Modules } from "./modules.mjs" */

const LONGEST_TEXT = 300;
const DRIVER = fileURLToPath(new URL(".", import.meta.url));

/** The binding's own source is at fault. */
export class Misuse extends TypeError {
  name = "TypeError";
}

/** @param {string} text */
function clipped(text) {
  return Buffer.from(
    text.length > LONGEST_TEXT ? `${text.slice(0, LONGEST_TEXT)}...` : text,
  ).toString();
}

/**
 * @param {unknown} value
 * @param {boolean} customInspect Whether an object may run its own code to show itself.
 */
export function shown(value, customInspect = true) {
  try {
    return clipped(
      value instanceof Error
        ? String(value)
        : inspect(value, { breakLength: Infinity, customInspect }),
    );
  } catch {
    return `<${typeof value}>`;
  }
}

/** @param {any} error */
export function summary(error) {
  const isObject = typeof error?.message === "string";
  const own = isObject && error.name !== "Error" ? error.name : undefined;
  return {
    type: clipped(String(own || error?.constructor?.name || typeof error)),
    message: isObject ? clipped(error.message) : shown(error),
  };
}

/** @param {any} error */
export function frames(error) {
  const lines = typeof error?.stack === "string" ? error.stack.split("\n") : [];
  // The place of a syntax error comes before its message.
  const pattern =
    /^\s+at (?:async )?(?:(.*?) \()?(.+?):(\d+):(\d+)\)?$|^((?:file:|\/|\w:\\).*):(\d+)$/;
  return lines.flatMap((/** @type {string} */ line) => {
    const found = pattern.exec(line);
    const file = found?.[2] ?? found?.[5];
    if (!found || !file) return [];
    const [number, column] = [found[3] ?? found[6], found[4] ?? 1].map(Number);
    return [
      {
        file: file.startsWith("file:///") ? fileURLToPath(file) : file,
        line: number,
        column,
        name: found[1],
      },
    ];
  });
}

/** @param {{file: string}} frame */
function isProgram({ file }) {
  return file !== FILE && !file.startsWith("node:") && !file.startsWith(DRIVER);
}

/**
 * The program's frames, the outermost first.
 * @param {unknown} error
 */
export function traceback(error) {
  /** @type {{file: string, line: number, name?: string}[]} */
  const innermostFirst = frames(error).filter(isProgram);
  return innermostFirst.map(({ file, line, name }) => ({ file, line, function: name })).reverse();
}

/**
 * The innermost line in the project's own files, or failing that in any file.
 * @param {unknown} error
 * @param {string[]} path
 */
export function place(error, path) {
  /** @type {{file: string, line: number}[]} */
  const all = frames(error);
  const files = all.filter(isProgram);
  const isOwn = (/** @type {string} */ file) =>
    path.some((folder) => file.startsWith(join(folder, sep))) &&
    !file.includes(`${sep}node_modules${sep}`);
  const found = files.find(({ file }) => isOwn(file)) ?? files[0];
  return found ? { file: found.file, line: found.line } : null;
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

/** Did the definition's own source go wrong, before it reached the program's code? @param {unknown} error */
function isMisuse(error) {
  if (error instanceof Misuse) return true;
  if (!(error instanceof TypeError || error instanceof ReferenceError)) return false;
  if (/Cannot mix BigInt|to a BigInt|without 'new'|requires 'new'/.test(error.message)) return true;
  const isWrongName =
    error instanceof ReferenceError ||
    /is not a (function|constructor)|only a getter|constant variable/.test(error.message);
  return isWrongName && /^\s+at .*$/m.exec(error.stack ?? "")?.[0].includes(FILE) === true;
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

export class Exceptions {
  #modules;
  /** @type {Map<string, Function | string>} The class for each name, or the word by which its errors are known. */
  #kinds = new Map();

  /** @param {Modules} modules */
  constructor(modules) {
    this.#modules = modules;
  }

  /** @param {string} name */
  async add(name) {
    const { scope, path, hasPackages } = this.#modules;
    const first = name.split(".")[0];
    const isReachable =
      name.includes("#") || (/^[A-Z]/.test(name) && (scope.has(first) || first in globalThis));
    const found = isReachable ? await this.#modules.locate(name) : undefined;
    const isClass = found === Error || found?.prototype instanceof Error;
    this.#kinds.set(name, isClass ? found : name.replace(/.*[#.]/, ""));
    // A class need not be exported, and a name or a code may be only a string.
    const isNodes = /^E[A-Z_]+$/.test(name) || new DOMException("", name).code !== 0;
    if (
      !isReachable &&
      !isNodes &&
      !hasPackages &&
      ![...path, "."].some((folder) => mentions(folder, name))
    ) {
      const known = [
        ...scope.keys(),
        ...Object.getOwnPropertyNames(globalThis).filter((own) => own.endsWith("Error")),
      ];
      throw new SetUpError(`the program has no exception \`${name}\``, known);
    }
  }

  /** @param {unknown} error */
  report(error) {
    const matching = [...this.#kinds].filter(([, kind]) => isOfKind(error, kind));
    return { ...summary(error), matches: matching.map(([name]) => name), misuse: isMisuse(error) };
  }

  /**
   * @param {string | null} name
   * @param {string} message
   * @returns {Error}
   */
  make(name, message) {
    return errorOfKind(name ? (this.#kinds.get(name) ?? name) : Error, message);
  }

  /** Source for the kind of each name. */
  notes() {
    const spelt = (/** @type {[string, Function | string]} */ [name, kind]) => [
      name,
      typeof kind === "string" ? JSON.stringify(kind) : this.#modules.expression(name),
    ];
    return Object.fromEntries([...this.#kinds].map(spelt));
  }
}
