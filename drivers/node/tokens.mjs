// Just enough of JavaScript's syntax to read parameters and find where statements may end.
//
// A template literal is one token. Most operators come as their single characters, so `||` is two
// tokens, and `1.5` is three.

/**
 * @typedef {object} Token
 * @property {string} text
 * @property {number} start
 * @property {number} depth How many pairs of brackets are around it.
 */

/** White space or a comment. */
const SPACE = /\s+|\/\/.*|\/\*[^]*?\*\//y;
const REGULAR_EXPRESSION = /\/(?:\\.|\[(?:\\.|[^\]\\\n])*\]|[^/\\\n[])+\/\w*/y;
const STRING = /"(?:\\[^]|[^"\\])*"|'(?:\\[^]|[^'\\])*'|`(?:\\[^]|[^`\\])*`/uy;
const WORD_OR_SIGN = /#?[\p{ID_Continue}$]+|\.\.\.|=>|[=!]==?|[^]/uy;
/** After one of these, or at the start, a `/` begins a regular expression and is no division. */
const BEFORE_OPERAND = /^([(,=:[!&|?{};]|=>|return)?$/;
const RESERVED = new Set(
  `arguments await break case catch class const continue debugger default delete do else enum eval
  export extends false finally for function if implements import in instanceof interface let new
  null package private protected public return static super switch this throw true try typeof var
  void while with yield`.split(/\s+/),
);

/**
 * Could it follow a dot?
 * @param {unknown} name
 */
export const isWord = (name) =>
  typeof name === "string" && /^[\p{ID_Start}_$][\p{ID_Continue}$]*$/u.test(name);

/** @param {any} name */
export const isVariable = (name) => isWord(name) && !RESERVED.has(name);

/**
 * @param {RegExp} pattern A sticky one.
 * @param {string} source
 * @param {number} start
 */
function matchAt(pattern, source, start) {
  pattern.lastIndex = start;
  return pattern.exec(source)?.[0];
}

/** @param {string} source */
export function tokenize(source) {
  /** @type {Token[]} */
  const tokens = [];
  let start = 0;
  let depth = 0;
  while (start < source.length) {
    const space = matchAt(SPACE, source, start);
    if (space) {
      start += space.length;
      continue;
    }

    const expectsOperand = BEFORE_OPERAND.test(tokens.at(-1)?.text ?? "");
    const text =
      (expectsOperand ? matchAt(REGULAR_EXPRESSION, source, start) : undefined) ??
      matchAt(STRING, source, start) ??
      matchAt(WORD_OR_SIGN, source, start) ??
      source[start];

    // A bracket has the depth of what is around it.
    if (/^[)\]}]$/.test(text)) depth--;
    tokens.push({ text, start, depth });
    if (/^[([{]$/.test(text)) depth++;
    start += text.length;
  }
  return tokens;
}

/**
 * Source with one space around each token and no comments, which patterns can be matched against.
 * @param {string} source
 */
export function spaced(source) {
  return ["", ...tokenize(source).map(({ text }) => text), ""].join(" ");
}

/**
 * The items, with commas between them, from the bracket at a position to the one that closes it.
 * @param {Token[]} tokens
 * @param {number} open
 */
export function itemsIn(tokens, open) {
  /** @type {Token[][]} */
  const items = [[]];
  for (let index = open + 1; tokens[index]?.depth > tokens[open].depth; index++) {
    const token = tokens[index];
    if (token.text === "," && token.depth === tokens[open].depth + 1) items.push([]);
    else items[items.length - 1].push(token);
  }
  return items.filter((item) => item.length > 0);
}
