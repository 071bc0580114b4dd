// Finds what the names in a binding stand for, and keeps the names that its source can use.
//
// A reference is a global ("Map"), a module's default export ("lru-cache"), or another export ("./card.mjs#Card").
// Packages are found from where the driver lies, which is inside the project, unless a folder of the path has its own.

import { spawnSync } from "node:child_process";
import { realpathSync, statSync } from "node:fs";
import { createRequire, isBuiltin } from "node:module";
import { isAbsolute, join, relative, sep } from "node:path";
import { fileURLToPath, pathToFileURL } from "node:url";

import { isVariable } from "./tokens.mjs";

/**
 * How an exported test gets a value: it imports or requires a module, then takes some keys in turn.
 * @typedef {{module: string, loader: "import" | "require", keys: string[]}} Origin
 * @typedef {{value: any, origin: Origin}} Export
 */

/** A request cannot be carried out. Where a name was not found, `known` has the names that are there. */
export class SetUpError extends Error {
  /**
   * @param {string} message
   * @param {string[]} known
   */
  constructor(message, known = []) {
    super(message);
    this.known = known;
  }
}

/** @param {string} specifier */
const isFile = (specifier) => /^\.\.?(\/|$)/.test(specifier) || isAbsolute(specifier);

/**
 * @param {Export} parent
 * @param {string} key
 * @returns {Export}
 */
function step({ value, origin }, key) {
  return { value: value[key], origin: { ...origin, keys: [...origin.keys, key] } };
}

/** What a way to find a module gives, if it finds one. @param {() => string} resolve */
function attempt(resolve) {
  try {
    return resolve();
  } catch {
    return undefined;
  }
}

/** The folder of the package that a file would get. @type {(specifier: string, file: string) => string | undefined} */
function installed(specifier, file) {
  const name = specifier.split("/", specifier.startsWith("@") ? 2 : 1).join("/");
  const folders = (createRequire(file).resolve.paths(name) ?? []).map((folder) =>
    join(folder, name),
  );
  return folders.map((folder) => attempt(() => realpathSync(folder))).find(Boolean);
}

/**
 * The file that a folder would import. A process can ask that only of itself, so another one is started there.
 * @type {(specifier: string, cwd: string) => string | undefined}
 */
function importable(specifier, cwd) {
  const source = `console.log(import.meta.resolve(${JSON.stringify(specifier)}))`;
  const { stdout } = spawnSync(process.execPath, ["--input-type=module", "-e", source], {
    cwd,
    timeout: 10_000,
  });
  return attempt(() => realpathSync(fileURLToPath(String(stdout).trim())));
}

/** `node:fs` is `fs`, and `./multi-set.js` is `multiSet`. @param {string} specifier */
function nameOfModule(specifier) {
  const last = specifier.replace(/(\/index)?\.[cm]?[jt]s$/, "").replace(/.*[/:]/, "");
  const name = last.replace(/[^\w$]+(.?)/g, (_, letter) => letter.toUpperCase());
  return isVariable(name) ? name : `_${name}`;
}

/** Node gives the place of a module's syntax error only as it exits, so another process is made to meet it. */
function withPlace(/** @type {any} */ error, /** @type {string} */ url) {
  if (
    error instanceof SyntaxError &&
    error.stack?.startsWith("SyntaxError") &&
    !/at .*file:/.test(error.stack)
  ) {
    const source = `import ${JSON.stringify(url)}`;
    const { stderr } = spawnSync(process.execPath, ["--input-type=module", "-e", source], {
      timeout: 10_000,
    });
    error.stack = `${/^file:.*:\d+$/m.exec(String(stderr))?.[0] ?? ""}\n${error.stack}`;
  }
  return error;
}

export class Modules {
  /** @type {string[]} */
  path = [];
  /** The folder that the origins of files are relative to. */
  project = process.cwd();
  /** @type {Map<string, Export>} */
  scope = new Map();
  /** Whether some module in scope is not the project's own. */
  hasPackages = false;
  /** @type {Set<string>} The files and built-in modules that have been loaded by name. */
  loaded = new Set();
  /** @type {Set<string>} The names that the binding gave in so many words, which no other export replaces. */
  #chosen = new Set();
  /** @type {Map<string, {value: any, expression: string}>} */
  #located = new Map();

  /**
   * @param {string} specifier
   * @returns {Promise<{main: Export | undefined, whole: Export, named: Map<string, Export>}>}
   */
  async #load(specifier) {
    const space = await this.#open(specifier);
    const inner =
      space.origin.loader === "import" && "default" in space.value
        ? step(space, "default")
        : undefined;
    let main = space.origin.loader === "import" ? inner : space;
    /** @type {Map<string, Export>} */
    const named = new Map();
    // Node sees only some of the names that a CommonJS module exports; the rest are keys of its default export.
    for (const holder of [main, space]) {
      if (holder && Object(holder.value) === holder.value) {
        const own = Object.entries(Object.getOwnPropertyDescriptors(holder.value));
        for (const [key, { enumerable }] of own)
          if (enumerable && isVariable(key)) named.set(key, step(holder, key));
      }
    }
    if (main?.value?.__esModule && "default" in main.value) main = step(main, "default");
    this.hasPackages ||= !isFile(specifier);
    for (const [name, found] of named) {
      // The `Map` of a package must not replace the language's own.
      if (!this.#chosen.has(name) && (isFile(specifier) || !(name in globalThis)))
        this.scope.set(name, found);
    }
    return { main, whole: main ?? space, named };
  }

  /**
   * @param {string} specifier
   * @returns {Promise<Export>}
   */
  async #open(specifier) {
    /** @type {(url: string, module: string) => Promise<Export>} */
    const imported = async (url, module) => {
      const value = await import(url).catch((error) => Promise.reject(withPlace(error, url)));
      this.loaded.add(url.startsWith("file:") ? fileURLToPath(url) : url);
      return { value, origin: { module, loader: "import", keys: [] } };
    };
    const folders = [...this.path, this.project];
    const resolved = (/** @type {string} */ wanted) =>
      folders
        .map((folder) => attempt(() => createRequire(join(folder, "package.json")).resolve(wanted)))
        .find(Boolean);
    /** @param {string} file */
    const fromProject = (file) => `./${relative(this.project, file).replaceAll(sep, "/")}`;
    if (isBuiltin(specifier)) return imported(specifier, specifier.replace(/^(node:)?/, "node:"));
    const home = this.path.find(
      (folder) => !isFile(specifier) && installed(specifier, join(folder, "package.json")),
    );
    if (
      home &&
      installed(specifier, join(home, "package.json")) !== installed(specifier, import.meta.url)
    ) {
      const file =
        attempt(() => createRequire(join(home, "package.json")).resolve(specifier)) ??
        importable(specifier, home);
      if (file) return imported(pathToFileURL(file).href, fromProject(file));
    } else if (!isFile(specifier)) {
      const url = attempt(() => import.meta.resolve(specifier));
      if (url && statSync(new URL(url), { throwIfNoEntry: false })?.isFile())
        return imported(url, specifier);
      // Some modules of a package can only be required, such as those named without their extension.
      const require = createRequire(import.meta.url);
      const required = attempt(() => require.resolve(specifier));
      if (required) {
        this.loaded.add(required);
        return {
          value: require(required),
          origin: { module: specifier, loader: "require", keys: [] },
        };
      }
    }
    const file = resolved(specifier) ?? resolved(`./${specifier}`);
    if (file) return imported(pathToFileURL(file).href, fromProject(file));
    throw new SetUpError(
      isFile(specifier)
        ? `there is no file \`${specifier}\``
        : `\`${specifier}\` is in no package that is installed here`,
    );
  }

  /**
   * @param {string} name
   * @param {Export} found
   * @returns {string} The name, with a number if it stands for something else already.
   */
  #choose(name, found) {
    const isTaken = (/** @type {string} */ each) =>
      this.#chosen.has(each)
        ? this.scope.get(each)?.value !== found.value
        : ["test", "assert"].includes(each);
    let free = name;
    for (let count = 2; isTaken(free); count++) free = `${name}${count}`;
    this.#chosen.add(free);
    this.scope.set(free, found);
    return free;
  }

  /** Brings a module or one export into scope, under the name that follows `as` if there is one. */
  async import(/** @type {string} */ entry) {
    const [reference, alias] = entry.split(/\s+as\s+/);
    if (alias !== undefined && !isVariable(alias))
      throw new SetUpError(`\`${alias}\` cannot name a variable`);
    if (reference.includes("#") && !alias) return void (await this.locate(reference));
    const [specifier, key] = reference.split("#");
    const { main, whole, named } = await this.#load(specifier);
    const found = key ? named.get(key) : whole;
    if (!found)
      throw new SetUpError(`\`${specifier}\` has no export \`${key}\``, [...named.keys()]);
    const own =
      typeof main?.value === "function" && isVariable(main.value.name) ? [main.value.name] : [];
    for (const name of alias ? [alias] : [nameOfModule(specifier), ...own]) {
      if (alias || !named.has(name)) this.#choose(name, found);
    }
  }

  /**
   * What a reference stands for. The exports of its module come into scope.
   * @param {string} reference
   * @returns {Promise<any>}
   */
  async locate(reference) {
    const known = this.#located.get(reference) ?? (await this.#find(reference));
    this.#located.set(reference, known);
    return known.value;
  }

  /** @param {string} reference */
  async #find(reference) {
    const cut = reference.lastIndexOf("#");
    const [specifier, dotted] =
      cut > 0 ? [reference.slice(0, cut), reference.slice(cut + 1)] : [reference, undefined];
    const [first, ...rest] = (dotted ?? reference).split(".");
    let value, name;
    if (
      !dotted &&
      /^[A-Z]/.test(first) &&
      (this.scope.has(first) || first in globalThis) &&
      !/\.[cm]?js$/.test(reference)
    ) {
      [value, name] = [this.scope.get(first)?.value ?? Reflect.get(globalThis, first), first];
    } else {
      const { main, whole, named } = await this.#load(specifier);
      const isDefault = !dotted || first === "default";
      const found = isDefault
        ? whole
        : (named.get(first) ?? (main?.value?.name === first ? main : undefined));
      if (!found)
        throw new SetUpError(`\`${specifier}\` has no export \`${first}\``, [...named.keys()]);
      const own =
        typeof found.value === "function" &&
        isVariable(found.value.name) &&
        !(found.value.name in globalThis);
      name = this.#choose(
        isDefault ? (own ? found.value.name : nameOfModule(specifier)) : first,
        found,
      );
      value = found.value;
      if (!dotted) rest.length = 0;
    }
    for (const key of rest) {
      if (!(key in Object(value)))
        throw new SetUpError(`\`${name}\` has no \`${key}\``, Object.keys(Object(value)));
      [value, name] = [value[key], `${name}.${key}`];
    }
    return { value, expression: name };
  }

  /** @param {string} reference One that has been located. */
  expression(reference) {
    return this.#located.get(reference)?.expression;
  }

  /** What it takes to write source that names the same things. */
  notes() {
    return {
      names: Object.fromEntries(
        [...this.#located].map(([reference, { expression }]) => [reference, expression]),
      ),
      origins: Object.fromEntries([...this.scope].map(([name, { origin }]) => [name, origin])),
    };
  }
}
