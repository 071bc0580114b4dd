// Reads a JSDoc type as a type of the protocol. What cannot be understood is `any`.
//
// Two marks are the driver's own: `bigint` on an integer, and `plain` on a map, which says whether
// it is a plain object or a `Map`.

import { ANY, BOOLEAN, INTEGER, NULL, NUMBER, STRING } from "./catalogue.mjs";
import { itemsIn, tokenize } from "./tokens.mjs";

/** @import { Catalogue } from "./catalogue.mjs" */
/** @import { Json } from "./channel.mjs" */
/** @import { Token } from "./tokens.mjs" */

/** @type {Map<string, Json>} By their names in lower case. */
const SCALARS = new Map(
  Object.entries({
    number: NUMBER,
    float: NUMBER,
    int: INTEGER,
    integer: INTEGER,
    bigint: { ...INTEGER, bigint: true },
    string: STRING,
    boolean: BOOLEAN,
    bool: BOOLEAN,
    null: NULL,
    uint8array: { kind: "bytes" },
    buffer: { kind: "bytes" },
  }),
);

/**
 * The classes that the type names are added to the catalogue.
 * @param {string} text
 * @param {Catalogue} catalogue
 */
export function readType(text, catalogue) {
  const bare = text.replace(/import\([^)]*\)\.|\breadonly\b/g, "");
  // Tokens nest by brackets, which `<` and `>` are not.
  const bracketed = bare.replace(/\.?</g, "(").replace(/(?<!=)>/g, ")");
  return typeOf(tokenize(bracketed), catalogue);
}

/**
 * The runs of tokens between the outermost occurrences of a sign.
 * @param {Token[]} tokens
 * @param {string} sign
 */
function split(tokens, sign) {
  /** @type {Token[][]} */
  const parts = [[]];
  for (const token of tokens) {
    if (token.text === sign && token.depth === tokens[0].depth) parts.push([]);
    else parts[parts.length - 1].push(token);
  }
  return parts.filter((part) => part.length > 0);
}

/**
 * Reads several types in turn, so that their classes get the same positions each time.
 * @param {Token[][]} parts
 * @param {Catalogue} catalogue
 */
async function typesOf(parts, catalogue) {
  const types = [];
  for (const part of parts) types.push(await typeOf(part, catalogue));
  return types;
}

/**
 * @param {Token[]} tokens
 * @param {Catalogue} catalogue
 * @returns {Promise<Json>}
 */
async function typeOf(tokens, catalogue) {
  const text = tokens.map((token) => token.text).join("");
  if (!text) return ANY;

  const isFunction = /^function\b/i.test(text) || split(tokens, "=>").length > 1;
  if (isFunction) return catalogue.stock("Function");

  const alternatives = split(tokens, "|");
  if (alternatives.length > 1) return typeOfUnion(text, alternatives, catalogue);

  if (/^[!|]/.test(text)) return typeOf(tokens.slice(1), catalogue);
  if (text.startsWith("?") && text !== "?") {
    return { kind: "one", of: [await typeOf(tokens.slice(1), catalogue), NULL] };
  }
  if (/.\[\]$/.test(text)) {
    return { kind: "list", item: await typeOf(tokens.slice(0, -2), catalogue) };
  }
  if (text.startsWith("(")) return typeOf(tokens.slice(1, -1), catalogue);
  if (text.startsWith("[")) {
    return { kind: "tuple", items: await typesOf(itemsIn(tokens, 0), catalogue) };
  }
  return typeOfName(tokens, catalogue);
}

/**
 * @param {string} text
 * @param {Token[][]} alternatives
 * @param {Catalogue} catalogue
 */
async function typeOfUnion(text, alternatives, catalogue) {
  const areLiterals = alternatives.every(([first, next]) => /^["'\d]/.test(first.text) && !next);
  if (areLiterals) return catalogue.add(text.replace(/\W+/g, "_"), text.split("|"));

  // `undefined` is passed by leaving an argument out.
  const defined = alternatives.filter(([first]) => !/^(undefined|void)$/.test(first.text));
  const types = await typesOf(defined, catalogue);
  return types.length === 1 ? types[0] : { kind: "one", of: types };
}

/**
 * The type of a name, which may have type arguments after it.
 * @param {Token[]} tokens
 * @param {Catalogue} catalogue
 */
async function typeOfName(tokens, catalogue) {
  const name = tokens[0].text;
  const isGeneric = tokens.length > 1;
  if (isGeneric && tokens[1].text !== "(") return ANY;
  if (SCALARS.has(name.toLowerCase())) return SCALARS.get(name.toLowerCase());

  const typeArguments = () => typesOf(isGeneric ? itemsIn(tokens, 1) : [], catalogue);
  if (/^((Readonly)?Array|ArrayLike|Iterable)$/i.test(name)) {
    const [item = ANY] = await typeArguments();
    return { kind: "list", item };
  }
  if (/^(Readonly)?Set$/.test(name)) {
    const [item = ANY] = await typeArguments();
    return { kind: "set", item };
  }
  if (/^(Readonly)?Map$/.test(name) || (/^(Record|Object)$/.test(name) && isGeneric)) {
    const [key = ANY, value = ANY] = await typeArguments();
    return { kind: "map", key, value, plain: !name.endsWith("Map") };
  }
  return name === "Date" || name === "RegExp" ? catalogue.stock(name) : catalogue.named(name);
}
