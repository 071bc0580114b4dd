// Takes a class apart: its ancestors, its code, its constructor and its literals.

import { isNative, sourceOf } from "./reflection.mjs";
import { tokenize } from "./tokens.mjs";

/** A class and its ancestors. @param {any} kind */
export function lineage(kind) {
  const all = [];
  for (
    let link = kind.prototype;
    link && link !== Object.prototype;
    link = Object.getPrototypeOf(link)
  ) {
    if (Object.hasOwn(link, "constructor") && typeof link.constructor === "function")
      all.push(link.constructor);
  }
  return [...new Set([kind, ...all])];
}

/** @type {(holder: any, name: string | symbol) => PropertyDescriptor | undefined} */
export const descriptor = (holder, name) =>
  holder
    ? (Object.getOwnPropertyDescriptor(holder, name) ??
      descriptor(Object.getPrototypeOf(holder), name))
    : undefined;

/** The source of all that a class is made of. @param {any} kind */
export function codeOf(kind) {
  const described = lineage(kind).flatMap((own) =>
    Object.values(Object.getOwnPropertyDescriptors(own.prototype ?? {})),
  );
  const functions = [kind, ...described.flatMap(({ value, get, set }) => [value, get, set])];
  const sources = [
    ...new Set(
      functions.filter((own) => typeof own === "function" && !isNative(own)).map(sourceOf),
    ),
  ];
  const classes = sources.filter((source) => /^class\b/.test(source));
  return sources
    .filter((source) => classes.every((whole) => whole === source || !whole.includes(source)))
    .join("\n");
}

/** The source of the constructor, which for a class may be an ancestor's. @param {any} kind */
export function constructorOf(kind) {
  for (const own of lineage(kind)) {
    const source = sourceOf(own);
    if (!/^class\b/.test(source)) return source;
    const tokens = tokenize(source);
    const at = tokens.findIndex(({ text, depth }) => text === "constructor" && depth === 1);
    const end = tokens.find(({ text, depth }, later) => later > at && text === "}" && depth === 1);
    if (at >= 0 && end) return source.slice(tokens[at].start, end.start + 1);
  }
  return "constructor() {}";
}

/**
 * The literals in the class's code, and those of the constants that it names.
 * @param {Function} subject
 * @param {string} file The text around it.
 */
export function literalsOf(subject, file) {
  const code = codeOf(subject);
  const constants = [...file.matchAll(/^(?:export )?(?:const|var|let) (\w+) = (.*)/gm)];
  const text = [
    code,
    ...constants.filter(([, name]) => code.includes(name)).map(([, , value]) => value),
  ].join("\n");
  const tokens = tokenize(text).map((token) => token.text);
  const bare = tokens
    .filter((token) => !/^["'`]/.test(token))
    .join(" ")
    .replace(/(?<=\d) \. (?=\d)|(?<=\de) - /g, (own) => own.trim());
  const numbers = (bare.match(/(?<= )\d[\w.-]*/g) ?? []).map((own) =>
    Number(own.replace(/_|n$/g, "")),
  );
  const distinct = [...new Set(numbers.filter((own) => own < 2 ** 53))];
  // A sentence is a message, and what `typeof` gives is no value.
  const isValue = (/** @type {string} */ token, /** @type {number} */ at) =>
    /^["'][^\\ ]*( [^\\ ]*)?["']$/.test(token) &&
    !/^.(use strict|function|undefined|object|number|string).$/.test(token) &&
    tokens[at - 2] !== "require";
  return {
    integers: distinct.filter(Number.isInteger),
    floats: distinct.filter((own) => !Number.isInteger(own)),
    strings: [...new Set(tokens.filter(isValue).map((token) => token.slice(1, -1)))],
  };
}
