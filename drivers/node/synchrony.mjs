// Tells whether code can be seen to give no promise. An exported test must wait for every call of any other code.

import { readFileSync } from "node:fs";
import { createRequire } from "node:module";

import { tokenize } from "./tokens.mjs";

const ASYNCHRONOUS =
  /^(async|await|then|fetch|subtle|asyncIterator|Blob|Request|Response)$|[Pp]romis|Stream/;
const PLAIN_MODULES = /^(node:)?(assert(\/strict)?|buffer|crypto|path|util)$/;

/**
 * @param {string} source
 * @param {(specifier: string) => boolean} isPlainModule
 */
function isPlain(source, isPlainModule) {
  return tokenize(source).every(({ text }, at, tokens) => {
    const [next, after] = [tokens[at + 1]?.text ?? "", tokens[at + 2]?.text ?? ""];
    if (text === "require" && next === "(")
      return /^["']/.test(after) && isPlainModule(after.slice(1, -1));
    if (/^(from|import)$/.test(text) && /^["']/.test(next)) return isPlainModule(next.slice(1, -1));
    return /^["'`]/.test(text) || !(ASYNCHRONOUS.test(text) || (text === "import" && next === "("));
  });
}

/**
 * @param {string[]} sources
 * @param {Iterable<string>} modules Files, and built-in modules by name. What they import counts too.
 */
export function isSynchronous(sources, modules) {
  const seen = new Set();
  /** @type {(specifier: string, parent: string) => boolean} */
  const isPlainModule = (specifier, parent) => {
    if (PLAIN_MODULES.test(specifier)) return true;
    try {
      const file = createRequire(parent).resolve(specifier);
      if (seen.has(file)) return true;
      seen.add(file);
      return (
        !file.endsWith(".node") &&
        isPlain(readFileSync(file, "utf8"), (inner) => isPlainModule(inner, file))
      );
    } catch {
      return false;
    }
  };
  const isLoaded = (/** @type {string} */ specifier) => isPlainModule(specifier, import.meta.url);
  return sources.every((source) => isPlain(source, () => false)) && [...modules].every(isLoaded);
}
