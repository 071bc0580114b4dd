// Just enough of JavaScript's syntax to read parameters and find where statements may end.

/** @typedef {{text: string, start: number, depth: number}} Token `depth` counts the brackets around it. */

const SPACE = /\s+|\/\/.*|\/\*[^]*?\*\//y;
const REGEX = /\/(?:\\.|\[(?:\\.|[^\]\\\n])*\]|[^/\\\n[])+\/\w*/y;
const TOKEN =
  /"(?:\\[^]|[^"\\])*"|'(?:\\[^]|[^'\\])*'|`(?:\\[^]|[^`\\])*`|#?[\p{ID_Continue}$]+|\.\.\.|=>|[=!]==?|[^]/uy;
const RESERVED = new Set(
  `arguments await break case catch class const continue debugger default delete do else enum eval export extends
  false finally for function if implements import in instanceof interface let new null package private protected
  public return static super switch this throw true try typeof var void while with yield`.split(
    /\s+/,
  ),
);

/** @param {unknown} name */
export const isWord = (name) =>
  typeof name === "string" && /^[\p{ID_Start}_$][\p{ID_Continue}$]*$/u.test(name);

/** @param {any} name */
export const isVariable = (name) => isWord(name) && !RESERVED.has(name);

/** @param {string} source */
export function tokenize(source) {
  /** @type {Token[]} */
  const tokens = [];
  let [start, depth] = [0, 0];
  const match = (/** @type {RegExp} */ pattern) => (
    (pattern.lastIndex = start),
    pattern.exec(source)?.[0]
  );
  while (start < source.length) {
    const space = match(SPACE);
    const expectsOperand = /^([(,=:[!&|?{};]|=>|return)?$/.test(tokens.at(-1)?.text ?? "");
    const text =
      space ?? (expectsOperand ? match(REGEX) : undefined) ?? match(TOKEN) ?? source[start];
    if (/^[)\]}]$/.test(text)) depth--;
    if (!space) tokens.push({ text, start, depth });
    if (/^[([{]$/.test(text)) depth++;
    start += text.length;
  }
  return tokens;
}

/**
 * The items between the bracket at a position and the one that closes it.
 * @param {Token[]} tokens
 * @param {number} open
 */
export function itemsIn(tokens, open) {
  /** @type {Token[][]} */
  const items = [[]];
  for (let at = open + 1; tokens[at]?.depth > tokens[open].depth; at++) {
    if (tokens[at].text === "," && tokens[at].depth === tokens[open].depth + 1) items.push([]);
    else items[items.length - 1].push(tokens[at]);
  }
  return items.filter((item) => item.length > 0);
}
