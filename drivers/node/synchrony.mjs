// Tells whether code can be seen to give no promise. An exported test must wait for every call of
// any other code.
//
// The source and all that it imports are searched for words that have to do with promises. Any
// doubt, such as a computed import or a compiled module, counts as a promise.

import { readFileSync } from "node:fs";
import { createRequire } from "node:module";

import { tokenize } from "./tokens.mjs";

/** The words that suggest a promise. */
const ASYNCHRONOUS =
  /^(async|await|then|fetch|subtle|asyncIterator|Blob|Request|Response)$|[Pp]romis|Stream/;
/** The built-in modules that give a promise only through one of those words. */
const SYNCHRONOUS_MODULES = /^(node:)?(assert(\/strict)?|buffer|crypto|path|util)$/;

/** @param {string} token */
const isQuoted = (token) => /^["']/.test(token);

/**
 * @param {string} source
 * @param {(specifier: string) => boolean} acceptsImport Whether an imported module is synchronous.
 */
function isSynchronousSource(source, acceptsImport) {
  return tokenize(source).every(({ text }, index, tokens) => {
    const next = tokens[index + 1]?.text ?? "";
    if (text === "require" && next === "(") {
      const argument = tokens[index + 2]?.text ?? "";
      return isQuoted(argument) && acceptsImport(argument.slice(1, -1));
    }
    if ((text === "from" || text === "import") && isQuoted(next)) {
      return acceptsImport(next.slice(1, -1));
    }
    if (text === "import" && next === "(") return false;

    const isString = isQuoted(text) || text.startsWith("`");
    return isString || !ASYNCHRONOUS.test(text);
  });
}

/**
 * @param {string} specifier
 * @param {string} importer The file that imports the module.
 * @param {Set<string>} seen The files that have been reached already.
 * @returns {boolean}
 */
function isSynchronousModule(specifier, importer, seen) {
  if (SYNCHRONOUS_MODULES.test(specifier)) return true;
  try {
    const file = createRequire(importer).resolve(specifier);
    if (seen.has(file)) return true;
    seen.add(file);
    if (file.endsWith(".node")) return false;

    const source = readFileSync(file, "utf8");
    return isSynchronousSource(source, (imported) => isSynchronousModule(imported, file, seen));
  } catch {
    // The module cannot be found, or is built in and so has no file.
    return false;
  }
}

/**
 * Whether some pieces of a binding's source, and the modules that they use, give no promise.
 * @param {string[]} sources
 * @param {Iterable<string>} modules Files, and built-in modules by name.
 */
export function isSynchronous(sources, modules) {
  if (!sources.every((source) => isSynchronousSource(source, () => false))) return false;

  const seen = new Set();
  return [...modules].every((module) => isSynchronousModule(module, import.meta.url, seen));
}
