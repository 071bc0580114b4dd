// Reads the files of a program, for what a function does not keep of its source: the comment before it, and the
// constants around it.

import { readFileSync } from "node:fs";
import { createRequire } from "node:module";

import { sourceOf } from "./reflection.mjs";

/** @typedef {{type: string, name: string, optional: boolean}} Tag */
/** @typedef {{parameters: Tag[], result?: string, isPrivate: boolean}} Comment */

const MOST_FILES = 300;
const IMPORTED = /\b(?:from|import|require)\s*\(?\s*["'](\.[^"'\n]*)["']/g;

/** The type in braces that a tag starts with, and the rest. @param {string} text */
function parted(text) {
  let [depth, end] = [0, 0];
  if (!text.startsWith("{")) return ["", text];
  do depth += Number(text[end] === "{") - Number(text[end] === "}");
  while (++end < text.length && depth > 0);
  return [text.slice(1, end - 1).trim(), text.slice(end).trim()];
}

/** @type {(comment: string) => Comment} */
function parsed(comment) {
  const tags = comment.replace(/^\s*\*+/gm, " ").split(/(?<=\s|^)@/);
  /** @param {RegExp} names */
  const all = (names) =>
    tags.filter((tag) => names.test(tag)).map((tag) => parted(tag.replace(/^\w+\s*/, "")));
  const parameters = all(/^(param|arg|argument)\b/).map(([type, rest]) => ({
    type: type.replace(/^\.\.\.|=$/g, ""),
    name: /[\w$.]+/.exec(rest)?.[0] ?? "",
    optional: rest.startsWith("[") || type.endsWith("="),
  }));
  return {
    parameters,
    result: all(/^returns?\b/)[0]?.[0],
    isPrivate: all(/^(private|protected|internal)\b/).length > 0,
  };
}

export class Sources {
  /** @type {Map<string, string>} The text of each file. */
  #texts = new Map();

  /** @param {Iterable<string>} files These are read, and so are those that they name by a relative path. */
  constructor(files) {
    const pending = new Set(files);
    for (const file of pending) {
      if (this.#texts.size >= MOST_FILES) break;
      const text = this.text(file);
      for (const [, specifier] of text.matchAll(IMPORTED)) {
        try {
          pending.add(createRequire(file).resolve(specifier));
        } catch {
          // It was only an example in a comment, or a file of types.
        }
      }
    }
  }

  /** Empty if it cannot be read. @param {string} file */
  text(file) {
    try {
      if (!this.#texts.has(file)) this.#texts.set(file, readFileSync(file, "utf8"));
    } catch {
      this.#texts.set(file, "");
    }
    return this.#texts.get(file) ?? "";
  }

  /** The text of the file that has a function. @param {Function} callable */
  around(callable) {
    const source = sourceOf(callable);
    return [...this.#texts.values()].find((text) => text.includes(source)) ?? "";
  }

  /** The files that declare a class. @param {string} name */
  declaring(name) {
    const declaration = new RegExp(`\\b(class|function) ${name.replaceAll("$", "\\$")}\\b`);
    return [...this.#texts].filter(([, text]) => declaration.test(text)).map(([file]) => file);
  }

  /**
   * The JSDoc comment before some source.
   * @param {string} source
   * @param {Function} owner Its class, since a short function may be written alike in another.
   * @returns {Comment}
   */
  comment(source, owner) {
    for (const text of [this.around(owner), ...this.#texts.values()]) {
      const inOwner = text.indexOf(source, text.indexOf(sourceOf(owner)));
      const start = inOwner < 0 ? text.indexOf(source) : inOwner;
      if (start < 0) continue;
      const [open, close] = [text.lastIndexOf("/**", start), text.lastIndexOf("*/", start)];
      // Only the words that declare it may lie between the two.
      const isNext =
        open >= 0 &&
        text.indexOf("*/", open) === close &&
        /^[\s\w$.=:]*$/.test(text.slice(close + 2, start));
      return parsed(isNext ? text.slice(open + 3, close) : "");
    }
    return parsed("");
  }
}
