// Reads what a program returns or throws. Exported tests get a copy of each definition that they use, so that they
// judge as the driver does. The types of each are on one line, which the copy leaves out.

export const MOST_ITEMS = 100_000;

// A result does not have its shape.
export class Unfit {}

/** @type {(condition: unknown) => asserts condition} */
export const fit = (condition) => {
  if (!condition) throw new Unfit();
};

/** @type {(name: string) => string} */
export const folded = (name) => name.replace(/[-_ ]/g, "").toLowerCase();

/** @type {(value: any) => any[]} */
export function itemsOf(value) {
  // An iterator need not be iterable.
  const iterable =
    value?.[Symbol.iterator] || !value?.next ? value : { [Symbol.iterator]: () => value };
  fit(typeof iterable?.[Symbol.iterator] === "function");
  const items = [];
  for (const item of iterable) fit(items.push(item) <= MOST_ITEMS);
  return items;
}

// The items of an iterator, which can be read only once. Any other value stays as it is.
/** @type {(value: any) => Promise<any>} */
export async function collected(value) {
  if (!value?.[Symbol.asyncIterator])
    return typeof value?.next === "function" ? itemsOf(value) : value;
  const items = [];
  for await (const item of value) if (items.push(item) > MOST_ITEMS) break;
  return items;
}

/** @type {(value: any) => boolean} */
export const isRecord = (value) =>
  typeof value === "object" &&
  value !== null &&
  !value[Symbol.iterator] &&
  typeof value.next !== "function";

// The items of a bag, which may be a map to their counts.
/** @type {(bag: any) => any[]} */
export function elementsOf(bag) {
  if (!(bag instanceof Map)) return itemsOf(bag);
  return [...bag].flatMap(([item, count]) => {
    fit(Number.isInteger(count) && count >= 0 && count <= MOST_ITEMS);
    return Array(count).fill(item);
  });
}

// The pairs of a map. The keys of a plain object are strings, whatever they were.
/** @type {(map: any, hasIntegerKeys: boolean) => any[]} */
export function entriesOf(map, hasIntegerKeys) {
  if (!isRecord(map)) return itemsOf(map);
  return Object.entries(map).map(([key, item]) => [
    hasIntegerKeys && /^-?\d+$/.test(key) ? BigInt(key) : key,
    item,
  ]);
}

// The components of a tuple or record.
/** @type {(value: any, fields: string[]) => any[]} */
export function partsOf(value, fields) {
  fit(typeof value === "object" && value !== null);
  if (fields.length > 0 && !Array.isArray(value)) return fields.map((field) => value[field]);
  return isRecord(value) ? Object.values(value) : itemsOf(value);
}

// A finite number, a decimal object or a string of digits, as text.
/** @type {(value: any) => string} */
export function digitsOf(value) {
  const text = Array.isArray(value) ? "" : String(value?.toString?.());
  fit(/^-?\d+(\.\d+)?(e[-+]?\d+)?$/i.test(text));
  return text;
}

// Are these one generated value?
/** @type {(one: any, other: any) => boolean} */
export function areEqual(one, other) {
  if (one === other) return true;
  if (typeof one !== "object" || one?.constructor !== other?.constructor) return false;
  return one instanceof Date ? Number(one) === Number(other) : one?.equals?.(other) === true;
}

// Is the error of this class? A name may be that of a class, the error's own `name` or `code`, or a thrown string.
/** @type {(error: any, kind: Function | string) => boolean} */
export function isOfKind(error, kind) {
  if (typeof kind !== "string") return error instanceof kind;
  for (let link = Object(error); (link = Object.getPrototypeOf(link));) {
    if (link.constructor?.name === kind) return true;
  }
  return [error, error?.name, error?.code].includes(kind);
}

// An error for a stub to throw. Its constructor is not run, since nothing says what that takes.
/** @type {(kind: Function | string, message: string) => Error} */
export function errorOfKind(kind, message) {
  if (typeof kind !== "string") return Reflect.construct(Error, [message], kind);
  return Object.assign(new Error(message), { name: kind, code: kind });
}
