// Answers the requests of the protocol.

import { setImmediate } from "node:timers/promises";

import { Modules, SetUpError } from "./modules.mjs";
import { Exceptions, Misuse, place, problem, shown } from "./raising.mjs";
import { describe } from "./reflection.mjs";
import { MOST_ITEMS, Shapes, Unfit } from "./shapes.mjs";
import { Snippets } from "./snippets.mjs";
import { stubMaker } from "./stubs.mjs";
import { Waiter } from "./waiter.mjs";

/** @import { Channel, Json } from "./channel.mjs" */
/** @typedef {(handle: number, wire: Json[]) => Json | Promise<Json>} Performer */

const PROTOCOL = 1;
const CAPABILITIES = ["describe", "objects", "captured", "stubs"];
const COLLECTIONS = ["list", "set", "bag", "map"];

/** @param {AsyncIterable<unknown>} iterable */
async function collect(iterable) {
  const items = [];
  for await (const item of iterable) if (items.push(item) > MOST_ITEMS) break;
  return items;
}

export class Driver {
  #channel;
  #modules = new Modules();
  #shapes = new Shapes(this.#modules);
  #exceptions = new Exceptions(this.#modules);
  #snippets = new Snippets();
  #waiter = new Waiter();
  /** @type {Performer[]} */
  #performers = [];

  /** @param {Channel} channel */
  constructor(channel) {
    this.#channel = channel;
  }

  /** @param {Json} request */
  async serve(request) {
    if (request.request === "run") return this.#run(request);
    const answer = await this.#answer(request).catch((error) => problem(error, this.#modules.path));
    this.#channel.send(answer);
  }

  /**
   * @param {Json} request
   * @returns {Promise<Json>}
   */
  async #answer(request) {
    switch (request.request) {
      case "hello":
        this.#modules.path = request.path;
        return { protocol: PROTOCOL, capabilities: CAPABILITIES };
      case "import":
        await this.#modules.import(request.module);
        return {};
      case "describe":
        return describe(request.implementation, this.#modules);
      case "define":
        return this.#define(request);
      default:
        throw new SetUpError(`the driver has no request \`${request.request}\``);
    }
  }

  /** @param {{definitions: Json[], exceptions: string[]}} request */
  async #define({ definitions, exceptions }) {
    /** @type {Json[]} */
    const problems = [];
    /** @type {Json[]} */
    const natives = [];
    /** @param {Json} position */
    const report = (position) => (/** @type {unknown} */ error) =>
      problems.push({ ...position, ...problem(error, this.#modules.path) });
    this.#snippets = new Snippets();
    // What one module exports, the shapes of any class may name.
    for (const { implementation } of definitions) if (implementation) await this.#modules.locate(implementation);
    for (const [at, definition] of definitions.entries()) {
      const prepare = async () => {
        this.#performers[at] = await this.#performer(definition, at);
        natives[at] = {
          parameters: (definition.parameters ?? []).map(this.#shapes.native, this.#shapes),
          result: definition.result && this.#shapes.native(definition.result),
        };
      };
      await prepare().catch(report({ definition: at }));
    }
    for (const [at, name] of exceptions.entries()) await this.#exceptions.add(name).catch(report({ exception: at }));
    if (problems.length > 0) return { problems };
    this.#snippets.link(this.#modules.scope);
    return { problems, natives, notes: { ...this.#modules.notes(), exceptions: this.#exceptions.notes() } };
  }

  /**
   * @param {Json} definition
   * @param {number} at
   * @returns {Promise<Performer>}
   */
  async #performer(definition, at) {
    const { role, source, implementation, parameters, result: shape } = definition;
    const [shapes, snippets, waiter] = [this.#shapes, this.#snippets, this.#waiter];
    const owner = implementation ? await this.#modules.locate(implementation) : undefined;
    if (role === "stub") {
      const make = await stubMaker(definition.methods, owner, shapes, this.#exceptions, this.#channel);
      return (handle) => (shapes.handles.set(handle, make(handle)), { value: null });
    }
    snippets.add(at, definition, owner);
    const decoders = await Promise.all(parameters.map(shapes.decoder, shapes));
    const encode = shape ? await shapes.encoder(shape) : () => null;
    const sentinels = definition.sentinels.map((/** @type {Json} */ each) => (each?.undefined ? undefined : each));
    const property = /^\s*\$self\.([\w$]+)\s*$/.exec(source)?.[1];
    // An object that has a `then` of its own, such as a query, may itself be what is made or handed out.
    const isObject = role === "create" || ["object", "captured"].includes(shape?.shape);
    const mustWait = (/** @type {any} */ value) =>
      isObject ? value instanceof Promise : typeof value?.then === "function";
    const isCollection = COLLECTIONS.includes(shape?.shape);

    /** @type {(handle: number, value: any) => Json} */
    const finish = (handle, value) => {
      if (mustWait(value)) return waiter.wait(value, (settled) => finish(handle, settled));
      if (isCollection && value?.[Symbol.asyncIterator]) return finish(handle, collect(value));
      if (sentinels.includes(value)) return { sentinel: sentinels.indexOf(value) };
      if (property && typeof value === "function" && !isObject) throw new Misuse("it names a method without calling it");
      if (property && shape?.shape !== "option" && !(property in shapes.handles.get(handle))) {
        throw new Misuse(`the object has no \`${property}\``);
      }
      if (role === "create") shapes.handles.set(handle, value);
      try {
        return { value: encode(value) };
      } catch (error) {
        if (error instanceof Unfit) return { unfit: shown(value) };
        throw error;
      }
    };
    return (handle, wire) => {
      const values = decoders.map((decode, position) => decode(wire[position]));
      return finish(handle, snippets.call(at, shapes.handles.get(handle), values));
    };
  }

  /** @param {{fresh: boolean, calls: [number, number, Json[]][]}} request */
  async #run({ fresh, calls }) {
    if (fresh) {
      // What the last test left to do later is done now, and not in the middle of this one.
      await setImmediate();
      this.#shapes.handles.clear();
      await this.#snippets.begin();
    }
    for (const [definition, handle, wire] of calls) {
      let outcome;
      try {
        outcome = this.#performers[definition](handle, wire);
        if (outcome instanceof Promise) outcome = await outcome;
      } catch (error) {
        outcome = { raised: { ...this.#exceptions.report(error), place: place(error, this.#modules.path) } };
      }
      this.#channel.send(outcome);
    }
  }
}
