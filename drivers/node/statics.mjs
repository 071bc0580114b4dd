// Isolates a regression test. When the test ends, this puts back the static members of the classes
// and the environment, and drops the work that the test has left for later.
//
// Private fields and the variables of modules are out of reach.
//
// Each file of regression tests has a copy of these functions, beside the program's imports. So
// they have unusual names, and reach `Map` and `Set` through `globalThis`, since the program may
// have classes of those names.

import { createHook } from "node:async_hooks";

// Notes the timers and exit handlers that are made from now on. Returns a function that cancels
// them.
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

// Notes the properties of an object. Returns the values that they hold, and a function that
// restores them.
function rememberProperties(/** @type {object} */ object) {
  const properties = Object.getOwnPropertyDescriptors(object);
  const keys = /** @type {string[]} */ (Reflect.ownKeys(properties));

  const restore = () => {
    for (const key of Reflect.ownKeys(object)) {
      if (!Object.hasOwn(properties, key)) Reflect.deleteProperty(object, key);
    }
    for (const key of keys) Reflect.defineProperty(object, key, properties[key]);
  };
  return { held: keys.map((key) => properties[key].value), restore };
}

// Notes the entries of a map or a set, without running a subclass's overrides. Returns their keys
// and values, and a function that restores them.
function rememberEntries(/** @type {object} */ collection, /** @type {any} */ builtIn) {
  const { entries, clear, set, add } = builtIn.prototype;
  const pairs = [...entries.call(collection)];

  const restore = () => {
    clear.call(collection);
    for (const pair of pairs) (set ?? add).apply(collection, pair);
  };
  return { held: pairs.flat(), restore };
}

// Whether a value is an object that may be set back. Node's timers, streams and processes are tied
// to the system, and may not.
function isRestorable(/** @type {any} */ value) {
  if (Object(value) !== value || ArrayBuffer.isView(value)) return false;
  if (value === globalThis || value === process.env) return false;
  return !["_idleTimeout", "pipe", "pid"].some((key) => key in value);
}

// Notes what some classes hold, at any depth. Returns a function that restores it in place.
function rememberStatics(/** @type {unknown[]} */ classes) {
  // This is done for every test, so a huge table must not be taken whole.
  const mostRestorers = 20000;
  const restorers = /** @type {(() => void)[]} */ ([]);

  // The set grows as it is read, so what is nearest to a class comes first.
  const reached = /** @type {Set<any>} */ (new globalThis.Set(classes));
  const keep = (/** @type {{held: unknown[], restore: () => void}} */ { held, restore }) => {
    restorers.push(restore);
    for (const part of held) reached.add(part);
  };
  for (const value of reached) {
    if (restorers.length > mostRestorers) break;
    if (!isRestorable(value)) continue;

    keep(rememberProperties(value));
    if (typeof value === "function") reached.add(Object.getPrototypeOf(value));
    const builtIn = [globalThis.Map, globalThis.Set].find((kind) => value instanceof kind);
    if (builtIn) keep(rememberEntries(value, builtIn));
  }

  return () => {
    for (const restore of restorers) restore();
  };
}

// Notes the environment variables. Returns a function that restores them.
function rememberEnvironment() {
  const environment = { ...process.env };
  return () => {
    for (const name of Object.keys(process.env)) {
      if (!(name in environment)) delete process.env[name];
    }
    for (const [name, text] of Object.entries(environment)) {
      if (process.env[name] !== text) process.env[name] = text;
    }
  };
}

// Starts a test. Returns a function that ends it.
export function isolateTest(/** @type {unknown[]} */ classes) {
  const restoreEnvironment = rememberEnvironment();
  const restoreStatics = rememberStatics(classes);
  const cancelLaterWork = trackLaterWork();
  return () => {
    cancelLaterWork();
    restoreStatics();
    restoreEnvironment();
  };
}
