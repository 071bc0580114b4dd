// Reads the files of a program, for what a function does not keep of its source: the JSDoc comment
// before it, and the constants around it. A function is found in a file by its text.

import { readFileSync } from "node:fs";
import { createRequire } from "node:module";

import { sourceOf } from "./reflection.mjs";

/** @typedef {{type: string, name: string, optional: boolean}} Tag A `@param`. */
/** @typedef {{parameters: Tag[], result?: string, isPrivate: boolean}} Comment */

/** Every file is searched for each function, so a large project is not read in full. */
const MOST_FILES = 300;
const RELATIVE_IMPORT = /\b(?:from|import|require)\s*\(?\s*["'](\.[^"'\n]*)["']/g;

/**
 * Splits what follows the name of a tag into the type in braces, if any, and the rest.
 * @param {string} text
 */
function splitTag(text) {
  if (!text.startsWith("{")) return { type: "", rest: text };

  let depth = 1;
  let end = 1;
  for (; end < text.length && depth > 0; end++) {
    if (text[end] === "{") depth++;
    if (text[end] === "}") depth--;
  }
  return { type: text.slice(1, end - 1).trim(), rest: text.slice(end).trim() };
}

/**
 * @param {string} comment Without its delimiters.
 * @returns {Comment}
 */
function parseComment(comment) {
  const tags = comment.replace(/^\s*\*+/gm, " ").split(/(?<=\s|^)@/);
  const tagsNamed = (/** @type {RegExp} */ names) =>
    tags.filter((tag) => names.test(tag)).map((tag) => splitTag(tag.replace(/^\w+\s*/, "")));

  const parameters = tagsNamed(/^(param|arg|argument)\b/).map(({ type, rest }) => ({
    type: type.replace(/^\.\.\.|=$/g, ""),
    name: /[\w$.]+/.exec(rest)?.[0] ?? "",
    optional: rest.startsWith("[") || type.endsWith("="),
  }));
  return {
    parameters,
    result: tagsNamed(/^returns?\b/)[0]?.type,
    isPrivate: tagsNamed(/^(private|protected|internal)\b/).length > 0,
  };
}

/**
 * The content of the JSDoc comment just before a place in a text. It is empty if there is none.
 * @param {string} text
 * @param {number} start
 */
function commentBefore(text, start) {
  const open = text.lastIndexOf("/**", start);
  const close = text.lastIndexOf("*/", start);
  if (open < 0 || text.indexOf("*/", open) !== close) return "";

  // Only the words that declare the function may lie between the two.
  const between = text.slice(close + "*/".length, start);
  return /^[\s\w$.=:]*$/.test(between) ? text.slice(open + "/**".length, close) : "";
}

export class Sources {
  /** @type {Map<string, string>} The text of each file. */
  #texts = new Map();

  /** @param {Iterable<string>} files These are read, and so are their relative imports. */
  constructor(files) {
    const pending = new Set(files);
    // The loop also takes the files that it adds.
    for (const file of pending) {
      if (this.#texts.size >= MOST_FILES) break;
      for (const [, specifier] of this.text(file).matchAll(RELATIVE_IMPORT)) {
        try {
          pending.add(createRequire(file).resolve(specifier));
        } catch {
          // It was only an example in a comment, or a file of types.
        }
      }
    }
  }

  /**
   * The text of a file, which is empty if it cannot be read.
   * @param {string} file
   */
  text(file) {
    try {
      if (!this.#texts.has(file)) this.#texts.set(file, readFileSync(file, "utf8"));
    } catch {
      this.#texts.set(file, "");
    }
    return this.#texts.get(file) ?? "";
  }

  /**
   * The text of the file that has a function.
   * @param {Function} callable
   */
  around(callable) {
    const source = sourceOf(callable);
    return [...this.#texts.values()].find((text) => text.includes(source)) ?? "";
  }

  /**
   * The files that declare a class.
   * @param {string} name
   */
  declaring(name) {
    const declaration = new RegExp(`\\b(class|function) ${name.replaceAll("$", "\\$")}\\b`);
    return [...this.#texts].filter(([, text]) => declaration.test(text)).map(([file]) => file);
  }

  /**
   * The JSDoc comment before a function.
   * @param {string} source That of the function.
   * @param {Function} owner Its class, since a short function may be written alike in another.
   * @returns {Comment}
   */
  comment(source, owner) {
    for (const text of [this.around(owner), ...this.#texts.values()]) {
      const startInOwner = text.indexOf(source, text.indexOf(sourceOf(owner)));
      const start = startInOwner < 0 ? text.indexOf(source) : startInOwner;
      if (start >= 0) return parseComment(commentBefore(text, start));
    }
    return parseComment("");
  }
}
