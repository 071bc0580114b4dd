// Answers the requests of the protocol.

import { setImmediate } from "node:timers/promises";
import { fileURLToPath } from "node:url";

import { Modules, SetUpError } from "./modules.mjs";
import { Exceptions, Misuse, place, problem, shown, traceback } from "./raising.mjs";
import { definedIn, describe, isClass } from "./reflection.mjs";
import { Shapes } from "./shapes.mjs";
import { Snippets } from "./snippets.mjs";
import { Stubs } from "./stubs.mjs";
import { isSynchronous } from "./synchrony.mjs";
import { collected, itemsOf, Unfit } from "./values.mjs";
import { Waiter } from "./waiter.mjs";

/** @import { Channel, Json } from "./channel.mjs" */
/** @typedef {(handle: number, wire: Json[]) => Json | Promise<Json>} Performer */

const PROTOCOL = 1;
const CAPABILITIES = ["describe", "objects", "captured", "stubs", "explore"];
const COLLECTIONS = ["list", "set", "bag", "map"];
const WATCHED_FRAMES = 200;

/** Node keeps back what does not fit into the pipe. */
async function flushOutput() {
  for (const stream of [process.stdout, process.stderr]) {
    if (stream.writableLength > 0) await new Promise((resolve) => stream.write("", resolve));
  }
}

export class Driver {
  #channel;
  #stubs;
  #modules = new Modules();
  #shapes = new Shapes(this.#modules);
  #exceptions = new Exceptions(this.#modules);
  #snippets = new Snippets();
  #waiter = new Waiter();
  /** @type {Performer[]} */
  #performers = [];
  /** @type {import("./play.mjs").Player | undefined} */
  #player;

  /** @param {Channel} channel */
  constructor(channel) {
    this.#channel = channel;
    this.#stubs = new Stubs(this.#shapes, this.#exceptions, channel);
  }

  /** @param {Json} request */
  async serve(request) {
    if (request.request === "run") return this.#run(request);
    if (request.request === "play" && this.#player) return this.#player.play(request);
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
      case "survey":
        return this.#survey(request);
      default:
        throw new SetUpError(`the driver has no request \`${request.request}\``);
    }
  }

  /** @param {{implementation: string, invariants: string[]}} request */
  async #survey(request) {
    // No other command should wait for these to load.
    const [{ Survey }, { Player }] = await Promise.all([
      import("./survey.mjs"),
      import("./play.mjs"),
    ]);
    // The process is in a scratch folder, and the driver in `.pertinent/node/VERSION` of the project.
    this.#modules.project = fileURLToPath(new URL("../../..", import.meta.url));
    const survey = await Survey.of(this.#modules, request);
    this.#player = new Player(survey, this.#channel, this.#waiter);
    return survey.answer();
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
    for (const { implementation } of definitions) {
      // A stub is not described, so it may not be there. Its own definition says so.
      if (implementation) await this.#modules.locate(implementation).catch(() => {});
    }
    const sources = definitions.flatMap(({ source, implementation, methods = [] }) => [
      ...[source, implementation.replace(/.*[/#].*/, "")],
      ...methods.map((/** @type {Json} */ method) => (method.awaited ? "await" : "")),
    ]);
    for (const [at, definition] of definitions.entries()) {
      await this.#prepare(definition, at).then(
        (own) => (natives[at] = own),
        report({ definition: at }),
      );
    }
    const waits = !isSynchronous(sources, this.#modules.loaded);
    for (const own of natives)
      if (own?.notes?.hasValue) own.awaited = waits && !own.source.startsWith("new $class(");
    for (const [at, name] of exceptions.entries())
      await this.#exceptions.add(name).catch(report({ exception: at }));
    if (problems.length > 0) return { problems };
    this.#snippets.link(this.#modules.scope);
    await flushOutput();
    return {
      problems,
      natives,
      notes: { ...this.#modules.notes(), exceptions: this.#exceptions.notes() },
    };
  }

  /**
   * @param {Json} definition
   * @param {number} at
   * @returns {Promise<Json>} Its natives.
   */
  async #prepare(definition, at) {
    const { role, implementation, methods = [] } = definition;
    const shapes = this.#shapes;
    const owner = implementation ? await this.#modules.locate(implementation) : undefined;
    if (role === "stub") {
      const make = await this.#stubs.maker(methods, owner);
      this.#performers[at] = (handle) => (
        shapes.handles.set(handle, make(handle)),
        { value: null }
      );
      return {
        methods: methods.map((/** @type {Json} */ own) => ({
          ...shapes.natives(own),
          awaited: own.awaited,
        })),
      };
    }
    const { source, hasValue } = this.#snippets.add(at, definition, owner);
    this.#performers[at] = await this.#performer(definition, at, owner);
    return { ...shapes.natives(definition), source, notes: { hasValue } };
  }

  /**
   * @param {Json} definition
   * @param {number} at
   * @param {any} owner
   * @returns {Promise<Performer>}
   */
  async #performer(definition, at, owner) {
    const { role, source, parameters, result: shape } = definition;
    const [shapes, snippets, waiter] = [this.#shapes, this.#snippets, this.#waiter];
    const decoders = await Promise.all(parameters.map(shapes.decoder, shapes));
    const encode = shape ? await shapes.encoder(shape) : () => null;
    const sentinels = definition.sentinels.map((/** @type {Json} */ each) =>
      each?.undefined ? undefined : each,
    );
    const property = /^\s*\$self\.([\w$]+)\s*$/.exec(source)?.[1];
    // An object that has a `then` of its own, such as a query, may itself be what is made or handed out.
    const isObject = role === "create" || ["object", "captured"].includes(shape?.shape);
    const mustWait = (/** @type {any} */ value) =>
      isObject ? value instanceof Promise : typeof value?.then === "function";
    const isCollection = COLLECTIONS.includes(shape?.shape);

    /** @type {(handle: number, value: any) => Json} */
    const finish = (handle, value) => {
      if (mustWait(value)) return waiter.wait(value, (settled) => finish(handle, settled));
      if (isCollection && value?.[Symbol.asyncIterator]) return finish(handle, collected(value));
      if (sentinels.includes(value)) return { sentinel: sentinels.indexOf(value) };
      if (property && typeof value === "function" && !isObject)
        throw new Misuse("it names a method without calling it");
      if (property && shape?.shape !== "option" && !(property in shapes.handles.get(handle))) {
        throw new Misuse(`the object has no \`${property}\``);
      }
      if (role === "create") shapes.handles.set(handle, value);
      try {
        // An iterator can be read only once, and a failure has to show the items.
        if (isCollection && typeof value?.next === "function") value = itemsOf(value);
        return { value: encode(value) };
      } catch (error) {
        if (error instanceof Unfit) return { unfit: shown(value) };
        throw error;
      }
    };
    // Where nothing has shown a method's parameters, one that it needs may have been taken for its result.
    const name = /^\$self\.([\w$]+)\((\$\d+,? ?)*\)$/.exec(source)?.[1] ?? "";
    const isGuess =
      shape &&
      name &&
      typeof owner === "function" &&
      !isClass(owner) &&
      !definedIn(owner).has(name);
    return (handle, wire) => {
      if (isGuess && shapes.handles.get(handle)?.[name]?.length > wire.length) {
        throw new Misuse(
          `\`${name}\` has more parameters; pass \`undefined\` for any that it does not need`,
        );
      }
      const values = decoders.map((decode, position) => decode(wire[position]));
      return finish(handle, snippets.call(at, shapes.handles.get(handle), values));
    };
  }

  /** @param {{fresh: boolean, watch?: boolean, calls: [number, number, Json[]][]}} request */
  async #run({ fresh, watch, calls }) {
    if (watch) Error.stackTraceLimit = WATCHED_FRAMES;
    if (fresh) {
      // What the last test left to do later is done now, and not in the middle of this one.
      await setImmediate();
      this.#shapes.handles.clear();
      await this.#snippets.begin();
    }
    for (const [definition, handle, wire] of calls) {
      let outcome, thrown;
      try {
        outcome = this.#performers[definition](handle, wire);
        if (outcome instanceof Promise) outcome = await outcome;
      } catch (error) {
        thrown = error;
        const raised = {
          ...this.#exceptions.report(error),
          place: place(error, this.#modules.path),
        };
        outcome = { raised: watch ? { ...raised, traceback: traceback(error) } : raised };
      }
      if (watch) await flushOutput();
      const message = this.#stubs.lack(thrown);
      this.#channel.send(
        message ? { raised: { type: "TypeError", message, matches: [], stub: true } } : outcome,
      );
    }
  }
}
