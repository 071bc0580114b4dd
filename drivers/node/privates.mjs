// Reads `#private` fields, as only a debugger can. It opens no port, and runs none of the program's
// code.
//
// The debugger knows objects only by ids. So it and the driver hand each other real values through
// the fields of one object, the *mailbox*, whose id is known.

import { createRequire } from "node:module";

/** @import { Json } from "./channel.mjs" */

/** The debugger keeps the objects that it has given ids to, until their group is released. */
const GROUP = "look";

/** @type {import("node:inspector").Session | undefined} */
let session;
/** @type {{object: unknown, values: unknown[]}} */
const mailbox = { object: undefined, values: [] };
/** @type {string | undefined} */
let mailboxId;

/**
 * Sends a request to the debugger. A session on the same thread answers at once.
 * @param {string} method
 * @param {object} parameters
 * @returns {Json}
 */
function ask(method, parameters) {
  let answer;
  session?.post(`Runtime.${method}`, parameters, (_, result) => {
    answer = result;
  });
  return answer;
}

function connect() {
  // A static import would fail in a build of Node that has no debugger.
  const { Session } = createRequire(import.meta.url)("node:inspector");
  session = new Session();
  session?.connect();

  // The debugger can find only what is global.
  Reflect.set(globalThis, "pertinentMailbox", mailbox);
  mailboxId = ask("evaluate", { expression: "pertinentMailbox" })?.result.objectId;
  Reflect.deleteProperty(globalThis, "pertinentMailbox");
}

/**
 * Has the debugger call a function with the mailbox as `this`.
 * @param {string} functionDeclaration
 * @param {Json[]} values The arguments, as the debugger refers to them.
 * @returns {Json}
 */
function callOnMailbox(functionDeclaration, values = []) {
  return ask("callFunctionOn", {
    objectId: mailboxId,
    functionDeclaration,
    arguments: values,
    objectGroup: GROUP,
  });
}

/**
 * The values of an object's private fields, unless this build of Node has no debugger.
 * @param {object} object
 * @returns {unknown[] | undefined}
 */
export function privateValues(object) {
  if (!session && process.features.inspector) connect();
  if (!mailboxId) return undefined;

  mailbox.object = object;
  const objectId = callOnMailbox("function () { return this.object; }")?.result.objectId;
  const found = ask("getProperties", { objectId, ownProperties: true });

  const references = [];
  for (const { value: field } of found?.privateProperties ?? []) {
    // A private accessor has no value.
    if (!field) continue;
    const { unserializableValue, value } = field;
    references.push({ objectId: field.objectId, unserializableValue, value });
  }
  const isRead =
    found && callOnMailbox("function (...values) { this.values = values; }", references);

  ask("releaseObjectGroup", { objectGroup: GROUP });
  return isRead ? mailbox.values : undefined;
}
