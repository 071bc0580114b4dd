// Reads `#private` fields, as only a debugger can. It opens no port, and runs none of the program's code.

import { createRequire } from "node:module";

/** @import { Json } from "./channel.mjs" */

/** @type {import("node:inspector").Session | undefined} */
let session;
/** The debugger and the driver hand each other values in this, since the debugger itself has only ids for them. */
const tray = { object: /** @type {unknown} */ (undefined), values: /** @type {unknown[]} */ ([]) };
/** @type {string | undefined} */
let trayId;

/** A session on the same thread answers at once. @type {(method: string, parameters: object) => Json} */
function ask(method, parameters) {
  let answer;
  session?.post(`Runtime.${method}`, parameters, (_, result) => (answer = result));
  return answer;
}

function connect() {
  session = new (createRequire(import.meta.url)("node:inspector").Session)();
  session?.connect();
  Reflect.set(globalThis, "pertinentTray", tray);
  trayId = ask("evaluate", { expression: "pertinentTray" })?.result.objectId;
  Reflect.deleteProperty(globalThis, "pertinentTray");
}

/** @type {(functionDeclaration: string, values?: Json[]) => Json} */
const onTray = (functionDeclaration, values = []) =>
  ask("callFunctionOn", {
    objectId: trayId,
    functionDeclaration,
    arguments: values,
    objectGroup: "look",
  });

/**
 * @param {object} object
 * @returns {unknown[] | undefined} The values of its private fields, unless this build of Node has no debugger.
 */
export function privateValues(object) {
  if (!session && process.features.inspector) connect();
  if (!trayId) return undefined;
  tray.object = object;
  const objectId = onTray("function () { return this.object; }")?.result.objectId;
  const found = ask("getProperties", { objectId, ownProperties: true });
  /** @type {Json[]} */
  const fields = (found?.privateProperties ?? []).flatMap(
    (/** @type {Json} */ own) => own.value ?? [],
  );
  const values = fields.map(({ objectId, unserializableValue, value }) => ({
    objectId,
    unserializableValue,
    value,
  }));
  const isRead = found && onTray("function (...values) { this.values = values; }", values);
  ask("releaseObjectGroup", { objectGroup: "look" });
  return isRead ? tray.values : undefined;
}
