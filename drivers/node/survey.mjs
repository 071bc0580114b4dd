// Answers the request `survey`: lists what can be called on a class and on the classes it needs.
//
// It calls nothing. Types and operations are known by their positions, which are the same in every
// process, so they are added one at a time and never concurrently.

import { EventEmitter } from "node:events";
import { compileFunction } from "node:vm";

import { codeOf, constructorOf, descriptor, literalsOf } from "./anatomy.mjs";
import { ANY, BOOLEAN, Catalogue, INTEGER, STRING } from "./catalogue.mjs";
import { parametersOf } from "./hints.mjs";
import { SetUpError } from "./modules.mjs";
import { callInBinding } from "./operations.mjs";
import { addMembers, isClass, sourceOf } from "./reflection.mjs";
import { FILE } from "./snippets.mjs";
import { Sources } from "./sources.mjs";
import { isWord, spaced } from "./tokens.mjs";

/** @import { Json } from "./channel.mjs" */
/** @import { Owner } from "./guesses.mjs" */
/** @import { Parameter } from "./hints.mjs" */
/** @import { Modules } from "./modules.mjs" */
/** @import { Operation } from "./operations.mjs" */
/** @import { Comment } from "./sources.mjs" */

/** The methods that have a part in the contracts, by their names and their numbers of operands. */
const PROTOCOLS = [
  { protocol: "equals", operands: 1, names: /^(equals|isEqual(To)?|equalTo)$/ },
  { protocol: "compare", operands: 1, names: /^(compare|compared?To)$/ },
  { protocol: "less", operands: 1, names: /^(lessThan|isLessThan)$/ },
  { protocol: "hash", operands: 0, names: /^hashCode$/ },
  { protocol: "show", operands: 0, names: /^toString$/ },
  { protocol: "size", operands: 0, names: /^(size|length)$/ },
  { protocol: "copy", operands: 0, names: /^(clone|copy)$/ },
];
/** The names of methods that usually change nothing. */
const OBSERVER_PREFIX = /^(get|is|has|to|as|peek)[A-Z]/;
const OBSERVER_NAME = /^(keys|values|entries|peek|top|first|last|front|back|count|empty)$/;
/** What shows, in spaced source, that a function may give a value. */
const GIVES_VALUE = / (return [^;}]|yield |=> |native code )/;
/** An error lists no more of a module's classes, so that it stays short. */
const MOST_LISTED_CLASSES = 8;

/**
 * The entry of `PROTOCOLS` for a method, if it has one.
 * @param {string} name
 * @param {Parameter[]} parameters
 */
function protocolOf(name, parameters) {
  const required = parameters.filter(({ optional }) => !optional).length;
  // Where no parameter is known to be required, all of them count.
  const fits = (/** @type {number} */ operands) =>
    operands === required || (required === 0 && operands === parameters.length);
  return PROTOCOLS.find(({ names, operands }) => names.test(name) && fits(operands));
}

/**
 * The type of what a method gives, or null if it gives nothing.
 * @param {string} source
 * @param {Comment} comment
 * @param {string | undefined} protocol
 * @returns {Json}
 */
function resultOf(source, comment, protocol) {
  if (!protocol && !GIVES_VALUE.test(spaced(source))) return null;

  const declared = comment.result?.replace(/^Promise<(.*)>$/, "$1");
  if (declared === "boolean") return BOOLEAN;
  if (declared === "string") return STRING;
  return protocol === "size" ? INTEGER : ANY;
}

/**
 * The parameters of a function whose source does not show them, such as a built-in one. It may take
 * more than it says, so it is given at least two.
 * @param {number} length The function's `length`.
 * @returns {Parameter[]}
 */
function unknownParameters(length) {
  return Array.from({ length: Math.max(length, 2) }, (_, index) => ({
    name: `argument${index + 1}`,
    type: ANY,
    optional: index >= length,
  }));
}

/**
 * Is a member no part of a class's interface: private by its name, or a nested class?
 * @param {string} name
 * @param {unknown} value
 */
function isInternal(name, value) {
  return !isWord(name) || /^[_$]|_$/.test(name) || (/^[A-Z]/.test(name) && isClass(value));
}

/**
 * @param {string} implementation
 * @param {Modules} modules
 */
function notAClass(implementation, modules) {
  const classes = [...modules.scope].filter(([, { value }]) => isClass(value));
  const names = classes.slice(0, MOST_LISTED_CLASSES).map(([name]) => `\`${name}\``);
  const hint = names.length > 0 ? `; its module has ${names.join(", ")}` : "";
  return new SetUpError(`\`${implementation}\` is not a class${hint}`);
}

export class Survey {
  /** @type {Operation[]} */
  operations = [];
  /** @type {Set<string>} The names of the members of the explored class. */
  members = new Set();

  /** @param {Modules} modules With the class loaded. */
  constructor(modules) {
    this.modules = modules;
    this.sources = new Sources(modules.loaded);
    this.catalogue = new Catalogue(modules, this.sources);
  }

  /**
   * @param {Modules} modules
   * @param {{implementation: string, invariants: string[]}} request
   */
  static async of(modules, { implementation, invariants }) {
    const subject = await modules.locate(implementation);
    if (!isClass(subject)) throw notAClass(implementation, modules);

    const survey = new Survey(modules);
    survey.catalogue.add(modules.expression(implementation) ?? subject.name, [], subject);
    // The loop also takes the types that it adds.
    for (const [position, kind] of survey.catalogue.classes.entries()) {
      if (kind) await survey.#addClass(position, kind);
    }
    for (const invariant of invariants) survey.#addInvariant(invariant);

    // A test may name an exception, or what an invariant names. It imports only what was located.
    for (const [name, { value }] of [...modules.scope]) {
      const isException = value?.prototype instanceof Error;
      const mayBeNamed = isException || invariants.some((invariant) => invariant.includes(name));
      if (mayBeNamed && /^[A-Z]/.test(name)) await modules.locate(name);
    }
    return survey;
  }

  /** The answer to `survey`. */
  answer() {
    const { entries, classes } = this.catalogue;
    const [subject] = classes;
    const classNames = entries.filter((_, position) => classes[position]).map(({ name }) => name);
    return {
      types: entries,
      operations: this.operations.map(({ json }) => json),
      ...literalsOf(subject, this.sources.around(subject)),
      coerces: true,
      notes: { ...this.modules.notes(), classes: classNames },
    };
  }

  /**
   * A function of `$self` that evaluates an expression.
   * @param {string} expression Over the names that are in scope, and `$self`.
   */
  compiled(expression) {
    const { scope } = this.modules;
    // The expression may end in a comment, so the bracket is closed on the next line.
    const body = `"use strict"; return ($self) => (${expression}\n)`;
    const bindScope = compileFunction(body, [...scope.keys()], { filename: FILE });
    return bindScope(...Array.from(scope.values(), ({ value }) => value));
  }

  /**
   * @param {Json} json The keys of the operation that differ from the defaults.
   * @param {string} template
   * @param {Operation["perform"]} perform
   * @param {boolean} hasObject
   */
  #add(json, template, perform, hasObject = false) {
    let signature = json.name;
    if (json.role === "create") signature = "()";
    if (json.role === "write") signature = `${json.name} =`;

    const complete = { signature, parameters: [], result: ANY, ...json };
    const operation = { json: complete, template, perform, hasObject };
    complete.call = callInBinding(operation);
    this.operations.push(operation);
  }

  /**
   * The parameters of a function, and the comment before it.
   * @param {string} source
   * @param {number} length How many parameters the function says that it has.
   * @param {Owner} owner
   */
  async #readFunction(source, length, owner) {
    const kind = this.catalogue.classes[owner.position];
    let comment = this.sources.comment(source, kind);
    // The parameters of a constructor may be documented on its class.
    if (/^constructor\b/.test(source) && comment.parameters.length === 0) {
      const ofClass = this.sources.comment(sourceOf(kind), kind);
      if (ofClass.parameters.length > 0) comment = ofClass;
    }

    const found = await parametersOf(source, comment, owner, this.catalogue);
    if (found) return { ...found, comment };

    // Any parameter of a built-in function may be a callback.
    this.catalogue.stock("Function");
    return { parameters: unknownParameters(length), hasObject: false, isPartial: false, comment };
  }

  /**
   * @param {number} position
   * @param {any} kind
   */
  async #addClass(position, kind) {
    const isSubject = position === 0;
    const members = new Map();
    const statics = new Map();
    addMembers(kind.prototype, "method", members);
    if (isSubject) addMembers(kind, "static", statics);

    const owner = { position, code: spaced(codeOf(kind)), members: new Set(members.keys()) };
    if (isSubject) this.members = owner.members;

    await this.#addConstructor(kind, owner);
    await this.#addAll(members, kind.prototype, EventEmitter.prototype, owner);
    await this.#addAll(statics, kind, EventEmitter, owner);

    const isIterable = typeof descriptor(kind.prototype, Symbol.iterator)?.value === "function";
    // To iterate an iterator is to use it up.
    if (isIterable && !members.has("next")) {
      const json = { name: "[Symbol.iterator]", owner: position, role: "method" };
      this.#add({ ...json, protocol: "items" }, "[...$self]", (self) => self[Symbol.iterator]());
    }
  }

  /**
   * @param {any} kind
   * @param {Owner} owner
   */
  async #addConstructor(kind, owner) {
    const source = constructorOf(kind);
    const { parameters, hasObject, isPartial } = await this.#readFunction(
      source,
      kind.length,
      owner,
    );
    const json = {
      name: this.catalogue.entries[owner.position].name.replace(/.*\./, ""),
      owner: owner.position,
      role: "create",
      parameters,
      isPartial,
      result: { kind: "object", type: owner.position },
    };
    this.#add(json, "new $class($*)", (_, values) => new kind(...values), hasObject);
  }

  /**
   * Adds the members of a class's objects, or its static ones.
   * @param {Map<string, {kind: string, source: string}>} members
   * @param {object} holder The prototype or the class, whichever has those members.
   * @param {object} emitter The same of `EventEmitter`, whose methods say nothing of a subclass.
   * @param {Owner} owner
   */
  async #addAll(members, holder, emitter, owner) {
    const isEmitter = this.catalogue.classes[owner.position] === EventEmitter;
    for (const name of [...members.keys()].sort()) {
      const member = members.get(name);
      const property = descriptor(holder, name) ?? {};
      const { value } = property;
      const isInherited = !isEmitter && value && value === descriptor(emitter, name)?.value;
      if (!member || isInherited || isInternal(name, value)) continue;

      if (member.kind === "property") await this.#addProperty(name, property, owner);
      else await this.#addMethod(name, member, value?.length ?? 0, owner);
    }
  }

  /**
   * @param {string} name
   * @param {PropertyDescriptor} property
   * @param {Owner} owner
   */
  async #addProperty(name, { get, set }, owner) {
    if (get || !set) {
      const protocol = /^(size|length)$/.test(name) ? "size" : undefined;
      const json = { name, owner: owner.position, role: "read", protocol };
      this.#add(json, `$self.${name}`, (self) => self[name]);
    }
    if (!set) return;

    const [declared] = (await this.#readFunction(sourceOf(set), 1, owner)).parameters;
    const declaredType = declared?.type ?? ANY;
    // The name of the property says more than that of the parameter, which is mostly `value`.
    const [namesake] = (await this.#readFunction(`set(${name}) {}`, 1, owner)).parameters;
    const goesByName = namesake.type.kind === "integer" || declaredType === ANY;

    const parameter = {
      name: declared?.name ?? "value",
      type: goesByName ? namesake.type : declaredType,
      optional: false,
    };
    const json = { name, owner: owner.position, role: "write", parameters: [parameter] };
    this.#add({ ...json, result: null }, `$self.${name} = $*`, (self, [value]) => {
      self[name] = value;
    });
  }

  /**
   * @param {string} name
   * @param {{kind: string, source: string}} member
   * @param {number} length How many parameters the function says that it has.
   * @param {Owner} owner
   */
  async #addMethod(name, { kind: role, source }, length, owner) {
    const declared = await this.#readFunction(source, length, owner);
    if (declared.comment.isPrivate) return;

    let { parameters, hasObject } = declared;
    const inContracts = role === "method" ? protocolOf(name, parameters) : undefined;
    if (inContracts) {
      // Any further parameter would make it another relation, such as equality within a tolerance.
      const type = { kind: "object", type: owner.position };
      parameters = inContracts.operands > 0 ? [{ name: "other", type, optional: false }] : [];
      hasObject = false;
    }

    const json = {
      name,
      owner: owner.position,
      role,
      parameters,
      result: resultOf(source, declared.comment, inContracts?.protocol),
      protocol: inContracts?.protocol,
      observer: OBSERVER_PREFIX.test(name) || OBSERVER_NAME.test(name),
    };
    if (role === "static") {
      const kind = this.catalogue.classes[owner.position];
      this.#add(json, `$class.${name}($*)`, (_, values) => kind[name](...values), hasObject);
    } else {
      this.#add(json, `$self.${name}($*)`, (self, values) => self[name](...values), hasObject);
    }
  }

  /** @param {string} invariant */
  #addInvariant(invariant) {
    const template = invariant.replace(/(?<![\w$."'])(self|this)\b/g, "$$self");
    this.#checkMembers(invariant, template);
    try {
      const holds = this.compiled(template);
      const json = { name: invariant, owner: 0, role: "method", protocol: "invariant" };
      this.#add(json, template, (self) => holds(self));
    } catch {
      throw new SetUpError(`the invariant \`${invariant}\` is no expression`);
    }
  }

  /**
   * Rejects an invariant that misspells a member, or forgets to call a method. JavaScript would
   * compare `undefined`, or the method itself, and the class would get the blame.
   * @param {string} invariant
   * @param {string} template
   */
  #checkMembers(invariant, template) {
    const code = codeOf(this.catalogue.classes[0]);
    const mayHaveAnyField = /Object\.assign\(this/.test(code);

    for (const [, member, call] of template.matchAll(/\$self\.([\w$]+)(\s*\()?/g)) {
      const mayExist = this.members.has(member) || member in {} || code.includes(member);
      if (!mayExist && !mayHaveAnyField) {
        throw new SetUpError(
          `the invariant \`${invariant}\` names \`${member}\`, which the class does not have`,
          [...this.members],
        );
      }

      const isMethod = this.operations.some(
        ({ json }) => json.owner === 0 && json.role === "method" && json.name === member,
      );
      if (isMethod && !call) {
        throw new SetUpError(
          `the invariant \`${invariant}\` names the method \`${member}\` without calling it`,
        );
      }
    }
  }
}
