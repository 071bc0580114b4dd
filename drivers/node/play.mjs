// Makes the calls of an exploration, and says what each did.

import { setImmediate } from "node:timers/promises";

import { lineage } from "./anatomy.mjs";
import { kindOf } from "./faults.mjs";
import { limitMemory, trackIntervals } from "./limits.mjs";
import { arranged, filled, spelledObject } from "./operations.mjs";
import { place, shown, summary } from "./raising.mjs";
import { look } from "./states.mjs";
import { isolateTest } from "./statics.mjs";
import { literal, MOST, OPAQUE, spelledKey, view } from "./views.mjs";

/** @import { Channel, Json } from "./channel.mjs" */
/** @import { Doubts } from "./faults.mjs" */
/** @import { Operation } from "./operations.mjs" */
/** @import { Survey } from "./survey.mjs" */
/** @import { Waiter } from "./waiter.mjs" */

const LONGEST_LITERAL = 300;
/** In milliseconds. */
const LONGEST_WAIT = 200;

/** Waits for the operations on files that no call has waited for, so that they count for the test that began them. */
async function fileOperations() {
  const isPending = () =>
    process.getActiveResourcesInfo().some((resource) => resource.startsWith("FSReq"));
  const deadline = performance.now() + LONGEST_WAIT;
  while (isPending() && performance.now() < deadline) await setImmediate();
}

/** Does a type, or a part of it, have a mark? @type {(type: Json, mark: string) => boolean} */
const has = (type, mark) => JSON.stringify(type).includes(mark);

/** The first items of an iterator, and one more if there are more. @param {Iterator<unknown>} iterator */
function firstOf(iterator) {
  const items = [];
  for (let step; items.length <= MOST && !(step = iterator.next()).done;) items.push(step.value);
  return items;
}

/** @param {AsyncIterable<unknown>} iterable */
async function awaitedFirstOf(iterable) {
  const items = [];
  for await (const item of iterable) if (items.push(item) > MOST) break;
  return items;
}

/** A plain copy of the fields of an object, without any that a getter would have to give. @param {object} object */
function dataOf(object) {
  const properties = Object.entries(Object.getOwnPropertyDescriptors(object));
  const fields = properties.filter(([, property]) => property.enumerable && "value" in property);
  return Object.fromEntries(fields.map(([key, { value }]) => [key, value]));
}

export class Player {
  #survey;
  #channel;
  #waiter;
  #memoryLimited = limitMemory();
  #stopIntervals = trackIntervals();
  /** @type {Map<number, any>} */
  #slots = new Map();
  /** The objects of other classes that were built to be arguments, in any sequence. They get no call. */
  #collaborators = new WeakSet();
  /** @type {(() => void) | undefined} Undoes what the last sequence did, if it was spelt. */
  #endTest;
  /** @type {Doubts[]} Those of the call for each slot. */
  #doubts = [];
  /** @type {Map<string, () => unknown>} */
  #constants = new Map();
  /** @type {{isOpen: boolean, isBig: boolean, isPlain: boolean}[][]} How each parameter takes its arguments. */
  #manners;

  /**
   * @param {Survey} survey
   * @param {Channel} channel
   * @param {Waiter} waiter
   */
  constructor(survey, channel, waiter) {
    this.#survey = survey;
    this.#channel = channel;
    this.#waiter = waiter;
    this.#manners = survey.operations.map(({ json }) =>
      json.parameters.map((/** @type {Json} */ { type }) => ({
        isOpen: has(type, '"kind":"any"'),
        isBig: has(type, '"bigint":true'),
        isPlain: !has(type, '"plain":false'),
      })),
    );
  }

  /**
   * An argument, as a value or, given the names of the slots, as source.
   * @param {Json} argument
   * @param {{isBig: boolean, isPlain: boolean}} manner
   * @param {string[]} [names]
   * @returns {any}
   */
  #argument(argument, manner, names) {
    const scalar = (/** @type {unknown} */ value) => (names ? literal(value) : value);
    if (typeof argument === "number" && manner.isBig) return scalar(BigInt(argument));
    if (typeof argument !== "object" || argument === null) return scalar(argument);
    const [[kind, content]] = Object.entries(argument);
    const inner = (/** @type {Json} */ own) => this.#argument(own, manner, names);
    const list = (/** @type {any[]} */ items) => (names ? `[${items.join(", ")}]` : items);
    switch (kind) {
      case "slot":
        if (!names && !this.#slots.has(content)) throw new RangeError("the slot is empty");
        return names ? names[content] : this.#slots.get(content);
      case "constant": {
        const source = this.#survey.catalogue.entries[content[0]].constants[content[1]];
        if (!this.#constants.has(source))
          this.#constants.set(source, this.#survey.compiled(source));
        return names ? source : this.#constants.get(source)?.();
      }
      case "float":
        return scalar(content);
      case "bytes":
        return names ? `Buffer.from(${literal(content)})` : Buffer.from(content);
      case "set":
        return names ? `new Set(${list(content.map(inner))})` : new Set(content.map(inner));
      case "map": {
        /** @type {[Json, Json][]} */
        const pairs = content;
        if (manner.isPlain && pairs.every(([key]) => typeof key !== "object")) {
          if (names)
            return spelledObject(pairs.map(([key, own]) => [spelledKey(String(key)), inner(own)]));
          return Object.fromEntries(pairs.map(([key, own]) => [key, inner(own)]));
        }
        const entries = /** @type {any} */ (list(pairs.map((pair) => list(pair.map(inner)))));
        return names ? `new Map(${entries})` : new Map(entries);
      }
      default:
        return list(content.map(inner));
    }
  }

  /**
   * @param {any} error
   * @param {number} slot
   */
  #raised(error, slot) {
    const { modules } = this.#survey;
    const so = (/** @type {keyof Doubts} */ doubt) =>
      this.#doubts.slice(0, slot + 1).some((own) => own[doubt]);
    const kinds = error instanceof Error ? lineage(error.constructor) : [];
    const isNamed = (/** @type {Function} */ own) =>
      Reflect.get(globalThis, own.name) === own ||
      (modules.expression(own.name) && modules.scope.get(own.name)?.value === own);
    const { type, message } = summary(error);
    return {
      type,
      message,
      bases: kinds.map((own) => own.name).filter((name) => name !== type && name !== "Error"),
      place: place(error, modules.path),
      kind: kindOf(error, { guessed: so("guessed"), omitted: so("omitted") }, this.#survey),
      // A test knows an exception that it cannot import by its name.
      source: kinds.length > 0 && isNamed(kinds[0]) ? kinds[0].name : JSON.stringify(type),
    };
  }

  /**
   * Waits for a result, and reads it if it can be read only once. The source in the answer gets the same steps.
   * @param {any} result
   * @param {Operation} operation
   * @param {Json} answer
   * @returns {Promise<{result: any, isRead?: boolean}>}
   */
  async #settled(result, { json }, answer) {
    const isOwn = () => this.#survey.catalogue.typeOf(result) !== undefined;
    if (result instanceof Promise || (!isOwn() && typeof result?.then === "function")) {
      answer.source &&= `await ${answer.source}`;
      [result] = await this.#waiter.wait(result, (value) => [value]);
    }
    if (json.protocol === "items") return { result: firstOf(result), isRead: true };
    // To read an iterator that a field holds would change the object.
    if (isOwn() || json.role === "read" || typeof result?.next !== "function") return { result };
    const unread = answer.source;
    if (result[Symbol.asyncIterator]) {
      answer.source &&= `await collected(${unread})`;
      result = await this.#waiter.wait(awaitedFirstOf(result), (items) => items);
    } else if (result[Symbol.iterator]) {
      answer.source &&= `[...${unread}]`;
      result = firstOf(result);
    } else return { result };
    // It may have no end.
    if (result.length > MOST) answer.source = unread;
    return { result, isRead: true };
  }

  /**
   * @param {[number, number | null, Json[], number]} call
   * @param {string[] | undefined} names
   * @param {boolean} isMade
   * @returns {Promise<Json>}
   */
  async #call([at, receiver, wire, slot], names, isMade) {
    const { catalogue, operations } = this.#survey;
    const [operation, manners] = [operations[at], this.#manners[at]];
    const { owner, role, protocol, parameters } = operation.json;
    const given = [...wire.keys()].filter((position) => !wire[position]?.omitted);
    /** @param {string[]} [variables] */
    const each = (variables) =>
      new Map(
        given.map((position) => [
          position,
          this.#argument(wire[position], manners[position] ?? {}, variables),
        ]),
      );
    /** @type {Json} */
    const answer = {};
    if (names) {
      const values = arranged(operation, each(names), "undefined", spelledObject);
      answer.source = filled(
        operation,
        names[receiver ?? 0],
        catalogue.entries[owner].name,
        values,
      );
      answer.statement = role === "write";
    }
    this.#slots.delete(slot);
    this.#doubts[slot] = {
      guessed: operation.json.isPartial || given.some((position) => manners[position]?.isOpen),
      omitted:
        operation.json.isPartial ||
        parameters.some(
          (/** @type {Json} */ own, /** @type {number} */ position) =>
            !own.defaulted && !given.includes(position),
        ),
    };
    let values;
    try {
      values = arranged(operation, each(), undefined, Object.fromEntries);
    } catch {
      return { ...answer, absent: true };
    }
    if (!isMade || (receiver !== null && !this.#slots.has(receiver)))
      return { ...answer, absent: true };
    const self = this.#slots.get(receiver ?? -1);
    if (this.#collaborators.has(self)) return { ...answer, absent: true };
    try {
      const { result, isRead } = await this.#settled(
        operation.perform(self, values),
        operation,
        answer,
      );
      const isBuilt = role === "create" && owner > 0;
      const isHeld = [...this.#slots.values()].includes(result);
      if (isBuilt && !isHeld && !(result instanceof catalogue.classes[0]))
        this.#collaborators.add(result);
      // A collaborator from an earlier sequence is no object to go on with.
      const isLeftOver = this.#collaborators.has(result) && !isBuilt && !isHeld;
      const type = isRead || isLeftOver ? undefined : catalogue.typeOf(result);
      // Which of the objects that it was given a call returns shows only in what that holds.
      const isGiven = type !== undefined && type > 0 && isHeld;
      answer.view =
        protocol === "invariant"
          ? Boolean(result)
          : type !== undefined && (result === self || role === "create")
            ? OPAQUE
            : view(isGiven ? dataOf(result) : result);
      this.#slots.set(slot, result);
      if (type !== undefined) {
        const same = [...this.#slots].find(([, own]) => own === result)?.[0];
        return {
          ...answer,
          type,
          same: same === slot ? null : same,
          text: names && (literal(result) ?? "an object").slice(0, LONGEST_LITERAL),
        };
      }
      if (!names) return answer;
      if (protocol === "items" && result.length > MOST)
        answer.source = `${names[receiver ?? 0]}[Symbol.iterator]()`;
      const expected = role === "write" ? undefined : literal(result);
      const fits = expected !== undefined && expected.length <= LONGEST_LITERAL;
      return {
        ...answer,
        // An object's own way to be inspected might be that of a collaborator.
        text: fits ? expected : shown(result, false).replace(/\s*\n\s*/g, " "),
        ...(fits && { actual: answer.source, expected }),
      };
    } catch (error) {
      return { ...answer, raised: this.#raised(error, slot) };
    }
  }

  /** @param {{fresh: boolean, calls: Json[], look: number[], names?: string[], unmade?: boolean}} request */
  async play({ fresh, calls, look: wanted, names, unmade }) {
    const first = fresh ? 0 : (calls[0]?.[3] ?? Infinity);
    for (const slot of this.#slots.keys()) if (slot >= first) this.#slots.delete(slot);
    if (fresh) {
      // What the last objects left to do later is done now, and not among the next calls.
      this.#stopIntervals();
      await setImmediate();
      // What the watch reads as it starts must not be taken for the doing of a call.
      if (names) await this.#memoryLimited;
      if (this.#endTest) await fileOperations();
      // A sequence that is spelt may become a test, so it is undone as that test would be.
      this.#endTest?.();
      this.#endTest = names && isolateTest(this.#survey.catalogue.classes);
    }
    for (const [at, call] of calls.entries()) {
      this.#channel.send(await this.#call(call, names, !unmade || at + 1 < calls.length));
    }
    const states = wanted.map((slot) =>
      this.#slots.has(slot) ? look(this.#slots.get(slot)) : null,
    );
    // Until a test has ended, its timers can still be cancelled.
    const busy =
      fresh && calls.length === 0 && process.getActiveResourcesInfo().includes("Timeout");
    this.#channel.send({ states, busy });
  }
}
