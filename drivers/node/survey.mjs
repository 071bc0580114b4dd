// Lists what can be called on a class and on those that it needs, without calling anything.

import { EventEmitter } from "node:events";
import { compileFunction } from "node:vm";

import { codeOf, constructorOf, descriptor, literalsOf } from "./anatomy.mjs";
import { ANY, BOOLEAN, Catalogue, INTEGER, STRING } from "./catalogue.mjs";
import { parametersOf, spaced } from "./hints.mjs";
import { SetUpError } from "./modules.mjs";
import { arranged, filled, spelledObject } from "./operations.mjs";
import { addMembers, isClass, sourceOf } from "./reflection.mjs";
import { FILE } from "./snippets.mjs";
import { Sources } from "./sources.mjs";
import { isWord } from "./tokens.mjs";

/** @import { Json } from "./channel.mjs" */
/** @import { Owner, Parameter } from "./hints.mjs" */
/** @import { Modules } from "./modules.mjs" */
/** @import { Operation } from "./operations.mjs" */

/** The part that a method has in the contracts, by its name and by how many arguments it needs. */
const PROTOCOLS = /** @type {const} */ ([
  ["equals", 1, /^(equals|isEqual(To)?|equalTo)$/],
  ["compare", 1, /^(compare|compared?To)$/],
  ["less", 1, /^(lessThan|isLessThan)$/],
  ["hash", 0, /^hashCode$/],
  ["show", 0, /^toString$/],
  ["size", 0, /^(size|length)$/],
  ["copy", 0, /^(clone|copy)$/],
]);
const OBSERVING =
  /^(get|is|has|to|as|peek)[A-Z]|^(keys|values|entries|peek|top|first|last|front|back|count|empty)$/;
const RESULTS = new Map(Object.entries({ boolean: BOOLEAN, string: STRING }));

export class Survey {
  /** @type {Operation[]} */
  operations = [];
  /** @type {Set<string>} The names of the members of the class under test. */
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
    if (!isClass(subject)) {
      const classes = [...modules.scope]
        .filter(([, { value }]) => isClass(value))
        .map(([name]) => `\`${name}\``);
      const others = classes.length > 0 ? `; its module has ${classes.slice(0, 8).join(", ")}` : "";
      throw new SetUpError(`\`${implementation}\` is not a class${others}`);
    }
    const survey = new Survey(modules);
    survey.catalogue.add(modules.expression(implementation) ?? subject.name, [], subject);
    // The loop also takes the types that it adds.
    for (const [at, kind] of survey.catalogue.classes.entries())
      if (kind) await survey.#addClass(at, kind);
    for (const invariant of invariants) survey.#addInvariant(invariant);
    // A test imports only what has been located.
    for (const [name, { value }] of [...modules.scope]) {
      const isNamed =
        value?.prototype instanceof Error || invariants.some((own) => own.includes(name));
      if (isNamed && /^[A-Z]/.test(name)) await modules.locate(name);
    }
    return survey;
  }

  /** @param {string} expression Over the names that are in scope, and `$self`. */
  compiled(expression) {
    const { scope } = this.modules;
    const outer = compileFunction(
      `"use strict"; return ($self) => (${expression}\n)`,
      [...scope.keys()],
      {
        filename: FILE,
      },
    );
    return outer(...Array.from(scope.values(), ({ value }) => value));
  }

  /**
   * @param {Json} json
   * @param {string} template
   * @param {Operation["perform"]} perform
   */
  #add(json, template, perform, hasObject = false) {
    const signature =
      json.role === "create" ? "()" : `${json.name}${json.role === "write" ? " =" : ""}`;
    const operation = {
      json: { signature, parameters: [], result: ANY, ...json },
      template,
      perform,
      hasObject,
    };
    /** @type {Parameter[]} */
    const parameters = operation.json.parameters;
    const needed = [...parameters.keys()].filter((at) => !parameters[at].optional);
    const values = arranged(
      operation,
      new Map(
        needed.map((at, count) => [
          at,
          parameters[at].type.bigint ? `BigInt($${count + 1})` : `$${count + 1}`,
        ]),
      ),
      "undefined",
      spelledObject,
    );
    operation.json.call = filled(operation, "$self", "$class", values);
    this.operations.push(operation);
  }

  /**
   * @param {string} source
   * @param {number} count How many parameters the function says that it has.
   * @param {Owner} owner
   */
  async #read(source, count, owner) {
    const kind = this.catalogue.classes[owner.at];
    const comments = [source, ...(/^constructor\b/.test(source) ? [sourceOf(kind)] : [])].map(
      (own) => this.sources.comment(own, kind),
    );
    const comment = comments.find(({ parameters }) => parameters.length > 0) ?? comments[0];
    const found = await parametersOf(source, comment, owner, this.catalogue);
    if (found) return { ...found, comment };
    this.catalogue.stock("Function");
    const unknown = (/** @type {unknown} */ _, /** @type {number} */ at) => ({
      name: `argument${at + 1}`,
      type: ANY,
      optional: at >= count,
    });
    return {
      parameters: Array.from({ length: Math.max(count, 1) + Number(count < 2) }, unknown),
      hasObject: false,
      isPartial: false,
      comment,
    };
  }

  /**
   * @param {number} at
   * @param {any} kind
   */
  async #addClass(at, kind) {
    const [members, statics] = [new Map(), new Map()];
    addMembers(kind.prototype, "method", members);
    if (at === 0) addMembers(kind, "static", statics);
    const owner = { at, text: spaced(codeOf(kind)), members: new Set(members.keys()) };
    if (at === 0) this.members = owner.members;
    const { parameters, hasObject, isPartial } = await this.#read(
      constructorOf(kind),
      kind.length,
      owner,
    );
    const creation = {
      name: this.catalogue.entries[at].name.replace(/.*\./, ""),
      owner: at,
      role: "create",
      parameters,
    };
    this.#add(
      { ...creation, isPartial, result: { kind: "object", type: at } },
      "new $class($*)",
      (_, values) => new kind(...values),
      hasObject,
    );
    for (const [holder, all, borrowed] of [
      [kind.prototype, members, EventEmitter.prototype],
      [kind, statics, EventEmitter],
    ]) {
      for (const name of [...all.keys()].sort()) {
        const own = descriptor(holder, name) ?? {};
        const isBorrowed =
          kind !== EventEmitter && own.value && own.value === descriptor(borrowed, name)?.value;
        if (
          !isWord(name) ||
          /^[_$]|_$/.test(name) ||
          isBorrowed ||
          isClass(own.value && /^[A-Z]/.test(name) && own.value)
        )
          continue;
        if (all.get(name).kind === "property") await this.#addProperty(name, own, owner);
        else await this.#addMethod(name, all.get(name), own.value?.length ?? 0, owner);
      }
    }
    // To iterate an iterator is to use it up.
    if (
      typeof descriptor(kind.prototype, Symbol.iterator)?.value === "function" &&
      !members.has("next")
    ) {
      const json = { name: "[Symbol.iterator]", owner: at, role: "method", protocol: "items" };
      this.#add(json, "[...$self]", (self) => self[Symbol.iterator]());
    }
  }

  /**
   * @param {string} name
   * @param {PropertyDescriptor} own
   * @param {Owner} owner
   */
  async #addProperty(name, { get, set }, owner) {
    const protocol = /^(size|length)$/.test(name) ? "size" : undefined;
    if (get || !set)
      this.#add(
        { name, owner: owner.at, role: "read", protocol },
        `$self.${name}`,
        (self) => self[name],
      );
    if (!set) return;
    // The name of the property says more than that of the parameter, which is mostly `value`.
    const [{ name: parameter = "value", type = ANY } = {}] = (
      await this.#read(sourceOf(set), 1, owner)
    ).parameters;
    const [named] = (await this.#read(`set(${name}) {}`, 1, owner)).parameters;
    const parameters = [
      {
        name: parameter,
        type: named.type.kind === "integer" || type === ANY ? named.type : type,
        optional: false,
      },
    ];
    const json = { name, owner: owner.at, role: "write", parameters, result: null };
    this.#add(json, `$self.${name} = $*`, (self, [value]) => void (self[name] = value));
  }

  /**
   * @param {string} name
   * @param {{kind: string, source: string}} member
   * @param {number} count
   * @param {Owner} owner
   */
  async #addMethod(name, { kind: role, source }, count, owner) {
    const kind = this.catalogue.classes[owner.at];
    let { parameters, hasObject, comment } = await this.#read(source, count, owner);
    if (comment.isPrivate) return;
    const needed = parameters.filter(({ optional }) => !optional).length;
    const [protocol, taken] =
      PROTOCOLS.find(
        ([, own, names]) =>
          role === "method" &&
          names.test(name) &&
          (own === needed || (needed === 0 && parameters.length === own)),
      ) ?? [];
    // Any further parameter would make it another relation, such as equality within a tolerance.
    if (protocol)
      parameters = taken
        ? [{ name: "other", type: { kind: "object", type: owner.at }, optional: false }]
        : [];
    const declared = comment.result?.replace(/^Promise<(.*)>$/, "$1") ?? "";
    const isVoid = !protocol && !/ (return [^;}]|yield |=> |native code )/.test(spaced(source));
    const result = isVoid ? null : (RESULTS.get(declared) ?? (protocol === "size" ? INTEGER : ANY));
    const json = {
      name,
      owner: owner.at,
      role,
      parameters,
      result,
      protocol,
      observer: OBSERVING.test(name),
    };
    const template = `${role === "static" ? "$class" : "$self"}.${name}($*)`;
    this.#add(
      json,
      template,
      (self, values) => (role === "static" ? kind : self)[name](...values),
      hasObject && !protocol,
    );
  }

  /** @param {string} name */
  #addInvariant(name) {
    const template = name.replace(/(?<![\w$."'])(self|this)\b/g, "$$self");
    const code = codeOf(this.catalogue.classes[0]);
    // JavaScript would compare `undefined`, or the method itself, and the class would get the blame.
    for (const [, member, call] of template.matchAll(/\$self\.([\w$]+)(\s*\()?/g)) {
      if (
        !this.members.has(member) &&
        !(member in {}) &&
        !code.includes(member) &&
        !/Object\.assign\(this/.test(code)
      ) {
        throw new SetUpError(
          `the invariant \`${name}\` names \`${member}\`, which the class does not have`,
          [...this.members],
        );
      }
      if (
        !call &&
        this.operations.some(
          ({ json }) => json.owner === 0 && json.role === "method" && json.name === member,
        )
      ) {
        throw new SetUpError(
          `the invariant \`${name}\` names the method \`${member}\` without calling it`,
        );
      }
    }
    try {
      const holds = this.compiled(template);
      this.#add({ name, owner: 0, role: "method", protocol: "invariant" }, template, (self) =>
        holds(self),
      );
    } catch {
      throw new SetUpError(`the invariant \`${name}\` is no expression`);
    }
  }

  answer() {
    const [subject] = this.catalogue.classes;
    const literals = literalsOf(subject, this.sources.around(subject));
    const operations = this.operations.map(({ json }) => json);
    const { entries } = this.catalogue;
    const classes = entries.filter((_, at) => this.catalogue.classes[at]).map(({ name }) => name);
    return {
      types: entries,
      operations,
      ...literals,
      coerces: true,
      notes: { ...this.modules.notes(), classes },
    };
  }
}
