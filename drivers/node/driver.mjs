// Answers the requests of docs/protocol.md.
//
// A definition is a numbered piece of the binding's source. Its natives describe the JavaScript
// types of its values, with notes that the exporter needs. A handle is the number by which
// pertinent refers to an object.

import { setImmediate } from "node:timers/promises";
import { fileURLToPath } from "node:url";

import { Modules, SetUpError } from "./modules.mjs";
import { makePerformer } from "./performer.mjs";
import { Exceptions, place, problem, traceback } from "./raising.mjs";
import { describe } from "./reflection.mjs";
import { Shapes } from "./shapes.mjs";
import { Snippets } from "./snippets.mjs";
import { Stubs } from "./stubs.mjs";
import { isSynchronous } from "./synchrony.mjs";
import { Waiter } from "./waiter.mjs";

/** @import { Channel, Json } from "./channel.mjs" */
/** @import { Performer } from "./performer.mjs" */

const PROTOCOL = 1;
const CAPABILITIES = ["describe", "objects", "captured", "stubs", "explore"];
/** The frames that an error keeps while a failure is replayed. Node's usual ten are too few. */
const WATCHED_FRAMES = 200;

/**
 * Waits until all that the program has printed is written. Node keeps back what does not fit into
 * the pipe.
 */
async function flushOutput() {
  for (const stream of [process.stdout, process.stderr]) {
    if (stream.writableLength > 0) await new Promise((resolve) => stream.write("", resolve));
  }
}

/**
 * All the source that a definition runs directly, in which to look for signs of promises.
 * @param {Json} definition
 * @returns {string[]}
 */
function sourcesOf({ source, implementation, methods = [] }) {
  // A bare name may be an asynchronous global, such as `Response`. A module is read separately.
  const sources = [source, /[/#]/.test(implementation) ? "" : implementation];
  if (methods.some((/** @type {Json} */ method) => method.awaited)) sources.push("await");
  return sources;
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
    // These modules are loaded late, so that the other commands do not wait for them.
    const [{ Survey }, { Player }] = await Promise.all([
      import("./survey.mjs"),
      import("./play.mjs"),
    ]);

    // The process is in a scratch folder, and the driver in `.pertinent/node/VERSION` of the
    // project.
    this.#modules.project = fileURLToPath(new URL("../../..", import.meta.url));
    const survey = await Survey.of(this.#modules, request);
    this.#player = new Player(survey, this.#channel, this.#waiter);
    return survey.answer();
  }

  /** @param {{definitions: Json[], exceptions: string[]}} request */
  async #define({ definitions, exceptions }) {
    const modules = this.#modules;
    this.#snippets = new Snippets();

    // The shapes of any class may name what another's module exports, so all are loaded first. One
    // that is missing is reported below, with its definition.
    for (const { implementation } of definitions) {
      if (implementation) await modules.locate(implementation).catch(() => {});
    }

    const problems = [];
    const natives = [];
    for (const [position, definition] of definitions.entries()) {
      try {
        natives.push(await this.#prepare(definition, position));
      } catch (error) {
        problems.push({ definition: position, ...problem(error, modules.path) });
      }
    }
    this.#markAwaited(natives, definitions);

    for (const [position, name] of exceptions.entries()) {
      try {
        await this.#exceptions.add(name);
      } catch (error) {
        problems.push({ exception: position, ...problem(error, modules.path) });
      }
    }
    if (problems.length > 0) return { problems };

    this.#snippets.link(modules.scope);
    await flushOutput();
    const notes = { ...modules.notes(), exceptions: this.#exceptions.notes() };
    return { problems, natives, notes };
  }

  /**
   * Says in the natives which calls an exported test must wait for. That is all but the
   * constructors, unless the code can be seen to give no promise.
   * @param {Json[]} natives
   * @param {Json[]} definitions
   */
  #markAwaited(natives, definitions) {
    const mayGivePromises = !isSynchronous(definitions.flatMap(sourcesOf), this.#modules.loaded);
    for (const native of natives) {
      if (native.notes?.hasValue) {
        native.awaited = mayGivePromises && !native.source.startsWith("new $class(");
      }
    }
  }

  /**
   * Makes the performer of a definition.
   * @param {Json} definition
   * @param {number} position
   * @returns {Promise<Json>} The natives of the definition.
   */
  async #prepare(definition, position) {
    const { role, implementation } = definition;
    const owner = implementation ? await this.#modules.locate(implementation) : undefined;
    if (role === "stub") return this.#prepareStub(definition, position, owner);

    const snippets = this.#snippets;
    const { source, hasValue } = snippets.add(position, definition, owner);
    this.#performers[position] = await makePerformer(definition, {
      owner,
      call: (receiver, values) => snippets.call(position, receiver, values),
      shapes: this.#shapes,
      waiter: this.#waiter,
    });
    return { ...this.#shapes.natives(definition), source, notes: { hasValue } };
  }

  /**
   * Makes the performer of a definition that creates a stub.
   * @param {{methods?: Json[]}} definition
   * @param {number} position
   * @param {any} owner The class that the stub is to pass for, if any.
   * @returns {Promise<Json>} The natives of the stub's methods.
   */
  async #prepareStub({ methods = [] }, position, owner) {
    const shapes = this.#shapes;
    const makeStub = await this.#stubs.maker(methods, owner);
    this.#performers[position] = (handle) => {
      shapes.handles.set(handle, makeStub(handle));
      return { value: null };
    };
    return {
      methods: methods.map((method) => ({ ...shapes.natives(method), awaited: method.awaited })),
    };
  }

  /**
   * Makes a batch of calls, and answers each before the next. With `watch` they replay a failure,
   * whose report has a traceback and what the program has printed.
   * @param {{fresh: boolean, watch?: boolean, calls: [number, number, Json[]][]}} request
   */
  async #run({ fresh, watch, calls }) {
    if (watch) Error.stackTraceLimit = WATCHED_FRAMES;
    if (fresh) {
      // What the last test left to do later is done now, and not in the middle of this test.
      await setImmediate();
      this.#shapes.handles.clear();
      await this.#snippets.begin();
    }

    for (const [definition, handle, wire] of calls) {
      let answer;
      let thrown;
      try {
        answer = this.#performers[definition](handle, wire);
        if (answer instanceof Promise) answer = await answer;
      } catch (error) {
        thrown = error;
        const raised = {
          ...this.#exceptions.report(error),
          place: place(error, this.#modules.path),
        };
        answer = { raised: watch ? { ...raised, traceback: traceback(error) } : raised };
      }
      if (watch) await flushOutput();

      const message = this.#stubs.takeComplaint(thrown);
      if (message) answer = { raised: { type: "TypeError", message, matches: [], stub: true } };
      this.#channel.send(answer);
    }
  }
}
