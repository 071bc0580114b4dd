// Answers the request `play`: makes the calls of an exploration, and says what each did.
//
// The result of every call is kept under a handle, by which later calls use it. A *described* call
// is one that pertinent will write as source, so its answer also has a template of the call, and
// its arguments and result as data. docs/protocol.md has the messages.

import { setImmediate } from "node:timers/promises";

import { lineage } from "./anatomy.mjs";
import { Arguments, mannerOf } from "./arguments.mjs";
import { kindOf } from "./faults.mjs";
import { limitMemory, trackIntervals } from "./limits.mjs";
import { arranged, templateOfCall } from "./operations.mjs";
import { place, shown, summary } from "./raising.mjs";
import { shapedValue } from "./shaped.mjs";
import { stateOf } from "./states.mjs";
import { isolateTest } from "./statics.mjs";
import { MOST_ITEMS, OPAQUE, view } from "./views.mjs";

/** @import { Manner } from "./arguments.mjs" */
/** @import { Channel, Json } from "./channel.mjs" */
/** @import { Doubts } from "./faults.mjs" */
/** @import { Operation } from "./operations.mjs" */
/** @import { Survey } from "./survey.mjs" */
/** @import { Waiter } from "./waiter.mjs" */

/**
 * What is said of a described call. `source` and `actual` are templates.
 * @typedef {object} Description
 * @property {string} source
 * @property {Json[]} arguments
 * @property {boolean} statement
 * @property {string} [actual]
 * @property {Json} [result]
 * @property {string} [text]
 */

/** In milliseconds. An operation on a file that takes longer is put down to the next test. */
const LONGEST_WAIT = 200;

/** Waits for the file operations that no call has waited for, so that they count for their test. */
async function finishFileOperations() {
  const isPending = () =>
    process.getActiveResourcesInfo().some((resource) => resource.startsWith("FSReq"));
  const deadline = performance.now() + LONGEST_WAIT;
  while (isPending() && performance.now() < deadline) await setImmediate();
}

/**
 * The first items of an iterator, and one more if there are more.
 * @param {Iterator<unknown>} iterator
 */
function firstItems(iterator) {
  const items = [];
  while (items.length <= MOST_ITEMS) {
    const step = iterator.next();
    if (step.done) break;
    items.push(step.value);
  }
  return items;
}

/** @param {AsyncIterable<unknown>} iterable */
async function awaitedFirstItems(iterable) {
  const items = [];
  for await (const item of iterable) {
    items.push(item);
    if (items.length > MOST_ITEMS) break;
  }
  return items;
}

/**
 * A plain copy of the fields of an object, without any that a getter would have to give.
 * @param {object} object
 */
function dataFields(object) {
  const properties = Object.entries(Object.getOwnPropertyDescriptors(object));
  const fields = properties.filter(([, property]) => property.enumerable && "value" in property);
  return Object.fromEntries(fields.map(([key, { value }]) => [key, value]));
}

/**
 * Adds a result to the description of its call.
 * @param {Description} description
 * @param {Operation} operation
 * @param {any} result
 * @param {boolean} isObject The result is of a surveyed class, so a test keeps it in a variable.
 */
function describeResult(description, operation, result, isObject) {
  const { role, protocol } = operation.json;
  if (isObject) {
    description.result = shapedValue(result);
    if (!description.result) description.text = "an object";
    return;
  }

  // The iteration may have no end, so a test only starts it.
  if (protocol === "items" && result.length > MOST_ITEMS) {
    description.source = "$self[Symbol.iterator]()";
  }
  if (role !== "write") description.result = shapedValue(result);
  if (description.result) description.actual = description.source;
  // An object's own way to be inspected might be that of a collaborator.
  description.text = shown(result, false).replace(/\s*\n\s*/g, " ");
}

/** Holds the surveyed class and the objects of the sequence in hand. */
export class Player {
  #survey;
  #channel;
  #waiter;
  #arguments;
  #memoryLimited = limitMemory();
  #stopIntervals = trackIntervals();
  /** @type {Map<number, any>} */
  #handles = new Map();
  /** The objects of other classes that were built to be arguments, in any sequence. */
  #collaborators = new WeakSet();
  /** @type {(() => void) | undefined} Undoes what the last sequence did, if it was described. */
  #endTest;
  /** @type {Doubts[]} What each call of the sequence leaves in doubt, by its result's handle. */
  #doubts = [];
  /** @type {Manner[][]} How each parameter of each operation takes its arguments. */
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
    this.#arguments = new Arguments(survey, this.#handles);
    this.#manners = survey.operations.map(({ json }) => json.parameters.map(mannerOf));
  }

  /**
   * Sends a line for each call of the request, then one with the states of some objects.
   * @param {Json} request
   */
  async play({ fresh, first, calls, look, describe, unmade }) {
    if (fresh || calls.length > 0) {
      for (const handle of this.#handles.keys()) {
        if (handle >= first) this.#handles.delete(handle);
      }
    }
    if (fresh) await this.#beginSequence(describe);

    for (const [index, call] of calls.entries()) {
      const isMade = !unmade || index + 1 < calls.length;
      this.#channel.send(await this.#answer(call, first + index, describe, isMade));
    }

    const states = look.map((/** @type {number} */ handle) =>
      this.#handles.has(handle) ? stateOf(this.#handles.get(handle)) : null,
    );
    // Until a test has ended, its timers can still be cancelled.
    const isBetweenTests = fresh && calls.length === 0;
    const busy = isBetweenTests && process.getActiveResourcesInfo().includes("Timeout");
    this.#channel.send({ states, busy });
  }

  /** @param {boolean} isDescribed */
  async #beginSequence(isDescribed) {
    // What the last objects left to do later is done now, and not among the next calls.
    this.#stopIntervals();
    await setImmediate();

    // What the watch on memory reads as it starts must not be taken for the doing of a call.
    if (isDescribed) await this.#memoryLimited;

    // A described sequence may become a test, so it is undone as that test would be.
    if (this.#endTest) {
      await finishFileOperations();
      this.#endTest();
    }
    this.#endTest = isDescribed ? isolateTest(this.#survey.catalogue.classes) : undefined;
  }

  /**
   * Makes one call, and says what it did.
   * @param {[number, number | null, Json[]]} call
   * @param {number} handle For its result.
   * @param {boolean} isDescribed
   * @param {boolean} isMade
   * @returns {Promise<Json>}
   */
  async #answer([position, receiverHandle, wire], handle, isDescribed, isMade) {
    const operation = this.#survey.operations[position];
    const manners = this.#manners[position];
    const given = [...wire.keys()].filter((index) => wire[index]?.shape !== "omitted");
    this.#noteDoubts(position, given, handle);

    /** @type {Description | undefined} */
    let description;
    if (isDescribed) {
      const className = this.#survey.catalogue.entries[operation.json.owner].name;
      description = {
        source: templateOfCall(operation, className, given),
        arguments: given.map((index) => this.#arguments.asBuilt(wire[index], manners[index])),
        statement: operation.json.role === "write",
      };
    }

    const built = new Map();
    try {
      for (const index of given) {
        built.set(index, this.#arguments.build(wire[index], manners[index]));
      }
    } catch {
      return { error: "an argument cannot be had", description };
    }
    if (!isMade) return { error: "it was only to be described", description };
    if (receiverHandle !== null && !this.#handles.has(receiverHandle)) {
      return { error: "its receiver cannot be had", description };
    }
    const receiver = receiverHandle === null ? undefined : this.#handles.get(receiverHandle);
    if (this.#collaborators.has(receiver)) {
      return { error: "it would call a collaborator", description };
    }

    try {
      const values = arranged(operation, built, undefined, Object.fromEntries);
      const returned = operation.perform(receiver, values);
      const { result, isRead } = await this.#settle(returned, operation, description);
      const answer = this.#keep(result, isRead, operation, receiver, handle);
      if (description) describeResult(description, operation, result, "type" in answer);
      return { ...answer, description };
    } catch (error) {
      return { raised: this.#report(error, handle), description };
    }
  }

  /**
   * @param {number} position Of the operation.
   * @param {number[]} given The positions of the parameters that have an argument.
   * @param {number} handle
   */
  #noteDoubts(position, given, handle) {
    const { parameters, isPartial } = this.#survey.operations[position].json;
    const isGuessed = given.some((index) => this.#manners[position][index]?.isOpen);
    const leavesUndefined = parameters.some(
      (/** @type {Json} */ parameter, /** @type {number} */ index) =>
        !parameter.defaulted && !given.includes(index),
    );
    this.#doubts[handle] = {
      guessed: isPartial || isGuessed,
      omitted: isPartial || leavesUndefined,
    };
  }

  /**
   * Waits for a result, and reads it into an array if it is an iterator. The source in the
   * description gets each step before it is taken, since the step may throw.
   * @param {any} result
   * @param {Operation} operation
   * @param {Description | undefined} description
   * @returns {Promise<{result: any, isRead: boolean}>}
   */
  async #settle(result, { json }, description) {
    const isSurveyed = () => this.#survey.catalogue.typeOf(result) !== undefined;
    if (result instanceof Promise || (!isSurveyed() && typeof result?.then === "function")) {
      if (description) description.source = `await ${description.source}`;
      // In an array, a value that has a `then` is not waited for again.
      [result] = await this.#waiter.wait(result, (value) => [value]);
    }
    if (json.protocol === "items") return { result: firstItems(result), isRead: true };

    // To read an iterator that a field holds would change the object.
    if (isSurveyed() || json.role === "read" || typeof result?.next !== "function") {
      return { result, isRead: false };
    }

    const unread = description?.source ?? "";
    /** @type {any} */
    let items;
    if (result[Symbol.asyncIterator]) {
      if (description) description.source = `await collected(${unread})`;
      items = await this.#waiter.wait(awaitedFirstItems(result), (awaited) => awaited);
    } else if (result[Symbol.iterator]) {
      if (description) description.source = `[...${unread}]`;
      items = firstItems(result);
    } else {
      return { result, isRead: false };
    }

    // It may have no end.
    if (description && items.length > MOST_ITEMS) description.source = unread;
    return { result: items, isRead: true };
  }

  /**
   * Keeps a result under a handle.
   * @param {any} result
   * @param {boolean} isRead It is the driver's array of an iterator's items.
   * @param {Operation} operation
   * @param {unknown} receiver
   * @param {number} handle
   * @returns {Json} The answer to the call.
   */
  #keep(result, isRead, { json: { owner, role, protocol } }, receiver, handle) {
    const { catalogue } = this.#survey;
    const buildsArgument = role === "create" && owner > 0;
    const wasHeld = [...this.#handles.values()].includes(result);
    if (buildsArgument && !wasHeld && !(result instanceof catalogue.classes[0])) {
      this.#collaborators.add(result);
    }

    // A collaborator from an earlier sequence is no object to go on with.
    const isLeftOver = this.#collaborators.has(result) && !buildsArgument && !wasHeld;
    const type = isRead || isLeftOver ? undefined : catalogue.typeOf(result);

    let value;
    if (protocol === "invariant") {
      value = Boolean(result);
    } else if (type !== undefined && (result === receiver || role === "create")) {
      value = OPAQUE;
    } else if (type !== undefined && type > 0 && wasHeld) {
      // Which of its arguments a call has returned shows only in what that object holds.
      value = view(dataFields(result));
    } else {
      value = view(result);
    }

    this.#handles.set(handle, result);
    if (type === undefined) return { value };
    const firstHandle = [...this.#handles].find(([, held]) => held === result)?.[0];
    return { value, type, same: firstHandle === handle ? null : firstHandle };
  }

  /**
   * The value of the key `raised`.
   * @param {any} error
   * @param {number} handle That of the call which threw it.
   */
  #report(error, handle) {
    const { type, message } = summary(error);
    const classes = error instanceof Error ? lineage(error.constructor) : [];
    const doubtsSoFar = this.#doubts.slice(0, handle + 1);
    const doubts = {
      guessed: doubtsSoFar.some(({ guessed }) => guessed),
      omitted: doubtsSoFar.some(({ omitted }) => omitted),
    };
    return {
      type,
      message,
      bases: classes.map(({ name }) => name).filter((name) => name !== type && name !== "Error"),
      place: place(error, this.#survey.modules.path),
      kind: kindOf(error, doubts, this.#survey),
      source: classes.length > 0 && this.#canTestName(classes[0]) ? classes[0].name : null,
    };
  }

  /**
   * Is a class global, or can a test import it?
   * @param {Function} kind
   */
  #canTestName(kind) {
    const { modules } = this.#survey;
    if (Reflect.get(globalThis, kind.name) === kind) return true;
    return Boolean(modules.expression(kind.name)) && modules.scope.get(kind.name)?.value === kind;
  }
}
