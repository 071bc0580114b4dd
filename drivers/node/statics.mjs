// Puts back the static members of classes and the environment, and drops the work that a test has left for later. Each
// file of regression tests has a copy. Private fields and the variables of modules are out of reach.

import { createHook } from "node:async_hooks";

// Notes the timers and exit handlers that are made from now on. Returns a function that cancels them.
function trackLaterWork() {
  const timers = /** @type {any[]} */ ([]);
  const hook = createHook({
    init(_id, type, _cause, resource) {
      if (type === "Timeout") timers.push(resource);
    },
  }).enable();
  const emitter = /** @type {NodeJS.EventEmitter} */ (process);
  const earlier = ["exit", "beforeExit"].map((event) => ({
    event,
    listeners: emitter.listeners(event),
  }));
  return () => {
    hook.disable();
    for (const timer of timers) clearTimeout(timer);
    for (const { event, listeners } of earlier) {
      const added = emitter.listeners(event).filter((listener) => !listeners.includes(listener));
      for (const listener of added) emitter.off(event, /** @type {() => void} */ (listener));
    }
  };
}

// Notes what some classes hold, at any depth. Returns a function that restores it in place.
function rememberStatics(/** @type {unknown[]} */ classes) {
  const mostObjects = 20000;
  const environment = { ...process.env };
  const steps = /** @type {(() => void)[]} */ ([]);
  // The program may have a class named Set or Map.
  const reached = /** @type {Set<any>} */ (new globalThis.Set(classes));
  // The objects of Node itself, such as timers and streams, are tied to the system and must not be set back.
  const isOfSystem = (/** @type {object} */ value) =>
    value === globalThis ||
    value === process.env ||
    ["_idleTimeout", "pipe", "pid"].some((key) => key in value);
  for (const value of reached) {
    if (steps.length > mostObjects) break;
    if (Object(value) !== value || ArrayBuffer.isView(value) || isOfSystem(value)) continue;
    const properties = Object.getOwnPropertyDescriptors(value);
    const keys = /** @type {string[]} */ (Reflect.ownKeys(properties));
    steps.push(() => {
      for (const key of Reflect.ownKeys(value))
        if (!Object.hasOwn(properties, key)) Reflect.deleteProperty(value, key);
      for (const key of keys) Reflect.defineProperty(value, key, properties[key]);
    });
    for (const key of keys) reached.add(properties[key].value);
    if (typeof value === "function") reached.add(Object.getPrototypeOf(value));
    const collection = /** @type {any} */ (
      [globalThis.Map, globalThis.Set].find((kind) => value instanceof kind)
    );
    if (collection) {
      const { entries, clear, set, add } = collection.prototype;
      const pairs = [...entries.call(value)];
      steps.push(() => {
        clear.call(value);
        for (const pair of pairs) (set ?? add).apply(value, pair);
      });
      for (const part of pairs.flat()) reached.add(part);
    }
  }
  return () => {
    for (const step of steps) step();
    for (const name of Object.keys(process.env))
      if (!(name in environment)) delete process.env[name];
    for (const [name, text] of Object.entries(environment))
      if (process.env[name] !== text) process.env[name] = text;
  };
}

// It is called as a test starts. Returns a function that ends the test.
export function isolateTest(/** @type {unknown[]} */ classes) {
  const restoreStatics = rememberStatics(classes);
  const cancelLaterWork = trackLaterWork();
  return () => {
    cancelLaterWork();
    restoreStatics();
  };
}
