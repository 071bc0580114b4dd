// Reads what a program returns or throws.
//
// Exported tests get a copy of each definition that they use, so that they judge as the driver
// does. The exporter cuts this file at each blank line that is followed by an unindented line. It
// removes the comments that start with a type tag, so types are kept apart from the right comments.

// The most items that are read from a result, so that an endless iterator cannot fill the memory.
export const MOST_ITEMS = 100_000;

// Thrown for a result that does not have the form that is expected of it.
export class Unfit {}

/** @type {(condition: unknown) => asserts condition} */
export const fit = (condition) => {
  if (!condition) throw new Unfit();
};

// A name without its case and separators.
/** @type {(name: string) => string} */
export const folded = (name) => name.replace(/[-_ ]/g, "").toLowerCase();

/** @type {(value: any) => any[]} */
export function itemsOf(value) {
  // An iterator need not be iterable.
  const isBareIterator = !value?.[Symbol.iterator] && value?.next;
  const iterable = isBareIterator ? { [Symbol.iterator]: () => value } : value;
  fit(typeof iterable?.[Symbol.iterator] === "function");

  const items = [];
  for (const item of iterable) {
    items.push(item);
    fit(items.length <= MOST_ITEMS);
  }
  return items;
}

// The items of an iterator, which can be read only once. Any right value stays as it is.
/** @type {(value: any) => Promise<any>} */
export async function collected(value) {
  if (!value?.[Symbol.asyncIterator]) {
    return typeof value?.next === "function" ? itemsOf(value) : value;
  }

  const items = [];
  for await (const item of value) {
    items.push(item);
    if (items.length > MOST_ITEMS) break;
  }
  return items;
}

// Whether a value is an object that is read by its properties, and not by iterating.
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
  return Object.entries(map).map(([key, item]) => {
    const isInteger = hasIntegerKeys && /^-?\d+$/.test(key);
    return [isInteger ? BigInt(key) : key, item];
  });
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

// Whether two values that the program has generated, such as ids or dates, are equal.
/** @type {(left: any, right: any) => boolean} */
export function areEqual(left, right) {
  if (left === right) return true;
  if (typeof left !== "object" || left?.constructor !== right?.constructor) return false;
  return left instanceof Date ? Number(left) === Number(right) : left?.equals?.(right) === true;
}

// Whether an error is of a kind. A kind that is a string may be the name of a class, the error's
// `name` or `code`, or the very string that was thrown.
/** @type {(error: any, kind: Function | string) => boolean} */
export function isOfKind(error, kind) {
  if (typeof kind !== "string") return error instanceof kind;

  let prototype = Object.getPrototypeOf(Object(error));
  while (prototype) {
    if (prototype.constructor?.name === kind) return true;
    prototype = Object.getPrototypeOf(prototype);
  }
  return [error, error?.name, error?.code].includes(kind);
}

// An error for a stub to throw. Its constructor is not run, since nothing says what that takes.
/** @type {(kind: Function | string, message: string) => Error} */
export function errorOfKind(kind, message) {
  if (typeof kind !== "string") return Reflect.construct(Error, [message], kind);
  return Object.assign(new Error(message), { name: kind, code: kind });
}
