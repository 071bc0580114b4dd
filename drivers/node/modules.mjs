// Finds what the names in a binding stand for, and keeps the scope: the names that the binding's
// source can use.
//
// A reference is a global ("Map"), a module's default export ("lru-cache"), or another export
// ("./card.mjs#Card"). Its part before the `#` is the specifier. Packages are found from where the
// driver lies, which is inside the project, unless a folder of the binding's `path` has another
// copy installed.

import { spawnSync } from "node:child_process";
import { realpathSync, statSync } from "node:fs";
import { createRequire, isBuiltin } from "node:module";
import { isAbsolute, join, relative, sep } from "node:path";
import { fileURLToPath, pathToFileURL } from "node:url";

import { isVariable } from "./tokens.mjs";

/**
 * How an exported test gets a value: it imports or requires a module, then takes some keys in turn.
 * @typedef {{module: string, loader: "import" | "require", keys: string[]}} Origin
 */

/** @typedef {{value: any, origin: Origin}} Export */

/**
 * @typedef {object} LoadedModule
 * @property {Export | undefined} main The default export, or all that a required module exports.
 * @property {Export} whole The main export if there is one, or else the namespace.
 * @property {Map<string, Export>} named
 */

/**
 * A value, with the source that names it in the scope.
 * @typedef {{value: any, expression: string}} Located
 */

/** How long a helper process may take. It runs the program's imports, which could hang. */
const HELPER_TIMEOUT = 10_000;
/** An exported test imports these names for itself. */
const RESERVED_NAMES = ["test", "assert"];

/** A request cannot be carried out. If a name was not found, `known` has those that exist. */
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
function memberOf({ value, origin }, key) {
  return { value: value[key], origin: { ...origin, keys: [...origin.keys, key] } };
}

/**
 * What a way to find a module gives, or `undefined` if it throws.
 * @param {() => string} resolve
 */
function attempt(resolve) {
  try {
    return resolve();
  } catch {
    return undefined;
  }
}

/**
 * A file in a folder, from which Node can be asked to resolve. It need not exist.
 * @param {string} folder
 */
const fileIn = (folder) => join(folder, "package.json");

/**
 * The file that `require` would find from a folder.
 * @type {(specifier: string, folder: string) => string | undefined}
 */
function resolveRequire(specifier, folder) {
  return attempt(() => createRequire(fileIn(folder)).resolve(specifier));
}

/**
 * The file that `import` would find from a folder. A module can ask that only from where it lies,
 * so a process is started there.
 * @type {(specifier: string, folder: string) => string | undefined}
 */
function resolveImport(specifier, folder) {
  const source = `console.log(import.meta.resolve(${JSON.stringify(specifier)}))`;
  const { stdout } = runHelper(source, folder);
  return attempt(() => realpathSync(fileURLToPath(String(stdout).trim())));
}

/**
 * Runs a module's source in another process.
 * @param {string} source
 * @param {string} [cwd]
 */
function runHelper(source, cwd) {
  const options = { cwd, timeout: HELPER_TIMEOUT };
  return spawnSync(process.execPath, ["--input-type=module", "-e", source], options);
}

/**
 * The real folder of the installed package that `file` would get.
 * @type {(specifier: string, file: string) => string | undefined}
 */
function packageFolder(specifier, file) {
  const name = specifier.split("/", specifier.startsWith("@") ? 2 : 1).join("/");
  const searched = createRequire(file).resolve.paths(name) ?? [];
  return searched.map((folder) => attempt(() => realpathSync(join(folder, name)))).find(Boolean);
}

/**
 * A variable's name for a module: `node:fs` is `fs`, and `./multi-set.js` is `multiSet`.
 * @param {string} specifier
 */
function nameOfModule(specifier) {
  const last = specifier.replace(/(\/index)?\.[cm]?[jt]s$/, "").replace(/.*[/:]/, "");
  const name = last.replace(/[^\w$]+(.?)/g, (_, letter) => letter.toUpperCase());
  return isVariable(name) ? name : `_${name}`;
}

/**
 * The name of a function or a class, if it could name a variable.
 * @param {any} value
 * @returns {string | undefined}
 */
function functionName(value) {
  return typeof value === "function" && isVariable(value.name) ? value.name : undefined;
}

/**
 * Adds its place to the syntax error of a module. Node prints that place only as it exits, so
 * another process is made to meet the error.
 * @param {any} error
 * @param {string} url
 */
function withPlace(error, url) {
  const lacksPlace =
    error instanceof SyntaxError &&
    error.stack?.startsWith("SyntaxError") &&
    !/at .*file:/.test(error.stack);
  if (lacksPlace) {
    const { stderr } = runHelper(`import ${JSON.stringify(url)}`);
    const place = /^file:.*:\d+$/m.exec(String(stderr))?.[0] ?? "";
    error.stack = `${place}\n${error.stack}`;
  }
  return error;
}

/**
 * The properties of an export that could each be a variable.
 * @param {Export | undefined} holder
 * @returns {[string, Export][]}
 */
function namedExportsOf(holder) {
  if (!holder || Object(holder.value) !== holder.value) return [];

  const properties = Object.entries(Object.getOwnPropertyDescriptors(holder.value));
  return properties
    .filter(([key, { enumerable }]) => enumerable && isVariable(key))
    .map(([key]) => [key, memberOf(holder, key)]);
}

/**
 * Sorts out what a module exports, whether it is an ES module or CommonJS.
 * @param {Export} namespace
 * @returns {LoadedModule}
 */
function exportsOf(namespace) {
  let main;
  if (namespace.origin.loader === "require") {
    main = namespace;
  } else if ("default" in namespace.value) {
    main = memberOf(namespace, "default");
  }

  // Node sees only some of the names that a CommonJS module exports. The rest are keys of its
  // default export.
  const named = new Map([...namedExportsOf(main), ...namedExportsOf(namespace)]);

  // An ES module that was compiled to CommonJS has its default export one level further down.
  if (main?.value?.__esModule && "default" in main.value) main = memberOf(main, "default");
  return { main, whole: main ?? namespace, named };
}

/** @type {(specifier: string, key: string, named: Map<string, Export>) => SetUpError} */
function noSuchExport(specifier, key, named) {
  return new SetUpError(`\`${specifier}\` has no export \`${key}\``, [...named.keys()]);
}

export class Modules {
  /** @type {string[]} The folders that the binding says to load code from. */
  path = [];
  /** The folder that the origins of files are relative to. */
  project = process.cwd();
  /** @type {Map<string, Export>} The names that the binding's source can use. */
  scope = new Map();
  /** Whether some module in scope is a package or built in, and so no file of the project. */
  hasPackages = false;
  /** @type {Set<string>} The files and built-in modules that have been loaded by name. */
  loaded = new Set();
  /**
   * @type {Set<string>} The names that the binding has asked for, which no later export replaces.
   */
  #chosen = new Set();
  /** @type {Map<string, Located>} The references that have been located. */
  #located = new Map();

  /**
   * Loads a module, and brings its named exports into scope.
   * @param {string} specifier
   * @returns {Promise<LoadedModule>}
   */
  async #load(specifier) {
    const module = exportsOf(await this.#open(specifier));
    const isPackage = !isFile(specifier);
    if (isPackage) this.hasPackages = true;

    for (const [name, found] of module.named) {
      // The `Map` of a package must not replace the global one.
      const wouldHideGlobal = isPackage && name in globalThis;
      if (!this.#chosen.has(name) && !wouldHideGlobal) this.scope.set(name, found);
    }
    return module;
  }

  /**
   * Finds and runs a module.
   * @param {string} specifier
   * @returns {Promise<Export>} Its namespace.
   */
  async #open(specifier) {
    if (isBuiltin(specifier)) {
      return this.#importUrl(specifier, specifier.replace(/^(node:)?/, "node:"));
    }
    if (!isFile(specifier)) {
      const fromPackage = await this.#openPackage(specifier);
      if (fromPackage) return fromPackage;
    }

    // A file may be named without its `./`.
    const file = this.#resolve(specifier) ?? this.#resolve(`./${specifier}`);
    if (file) return this.#importFile(file);
    throw new SetUpError(
      isFile(specifier)
        ? `there is no file \`${specifier}\``
        : `\`${specifier}\` is in no package that is installed here`,
    );
  }

  /**
   * Runs a module of an installed package, if there is one.
   * @param {string} specifier
   * @returns {Promise<Export | undefined>}
   */
  async #openPackage(specifier) {
    const home = this.path.find((folder) => packageFolder(specifier, fileIn(folder)));
    if (
      home &&
      packageFolder(specifier, fileIn(home)) !== packageFolder(specifier, import.meta.url)
    ) {
      // The package's name would not lead to this copy, so it is imported as a file.
      const file = resolveRequire(specifier, home) ?? resolveImport(specifier, home);
      return file ? this.#importFile(file) : undefined;
    }

    const url = attempt(() => import.meta.resolve(specifier));
    if (url && statSync(new URL(url), { throwIfNoEntry: false })?.isFile()) {
      return this.#importUrl(url, specifier);
    }

    // Some modules of a package can only be required, such as those named without their extension.
    const require = createRequire(import.meta.url);
    const file = attempt(() => require.resolve(specifier));
    if (!file) return undefined;
    this.loaded.add(file);
    return { value: require(file), origin: { module: specifier, loader: "require", keys: [] } };
  }

  /**
   * The file that a specifier names, from the first folder of the path or the project that has it.
   * @param {string} specifier
   */
  #resolve(specifier) {
    const folders = [...this.path, this.project];
    return folders.map((folder) => resolveRequire(specifier, folder)).find(Boolean);
  }

  /** @param {string} file */
  #importFile(file) {
    const fromProject = `./${relative(this.project, file).replaceAll(sep, "/")}`;
    return this.#importUrl(pathToFileURL(file).href, fromProject);
  }

  /**
   * @param {string} url
   * @param {string} module The specifier by which an exported test is to import it.
   * @returns {Promise<Export>}
   */
  async #importUrl(url, module) {
    const value = await import(url).catch((error) => Promise.reject(withPlace(error, url)));
    this.loaded.add(url.startsWith("file:") ? fileURLToPath(url) : url);
    return { value, origin: { module, loader: "import", keys: [] } };
  }

  /**
   * Puts an export into scope for good.
   * @param {string} name
   * @param {Export} found
   * @returns {string} The name, with a number if it stands for something else already.
   */
  #choose(name, found) {
    /** @param {string} candidate */
    const isTaken = (candidate) => {
      if (!this.#chosen.has(candidate)) return RESERVED_NAMES.includes(candidate);
      return this.scope.get(candidate)?.value !== found.value;
    };

    let free = name;
    for (let number = 2; isTaken(free); number++) free = `${name}${number}`;
    this.#chosen.add(free);
    this.scope.set(free, found);
    return free;
  }

  /**
   * Brings a module or one export into scope, under the name that follows `as` if there is one.
   * @param {string} entry
   */
  async import(entry) {
    const [reference, alias] = entry.split(/\s+as\s+/);
    if (alias !== undefined && !isVariable(alias)) {
      throw new SetUpError(`\`${alias}\` cannot name a variable`);
    }
    if (reference.includes("#") && !alias) {
      await this.locate(reference);
      return;
    }

    const [specifier, key] = reference.split("#");
    const { main, whole, named } = await this.#load(specifier);
    const found = key ? named.get(key) : whole;
    if (!found) throw noSuchExport(specifier, key, named);

    if (alias) {
      this.#choose(alias, found);
      return;
    }
    for (const name of [nameOfModule(specifier), functionName(main?.value)]) {
      if (name && !named.has(name)) this.#choose(name, found);
    }
  }

  /**
   * What a reference stands for. The exports of its module come into scope.
   * @param {string} reference
   * @returns {Promise<any>}
   */
  async locate(reference) {
    const located = this.#located.get(reference) ?? (await this.#find(reference));
    this.#located.set(reference, located);
    return located.value;
  }

  /**
   * @param {string} reference
   * @returns {Promise<Located>}
   */
  async #find(reference) {
    // A `#` at the start belongs to the specifier, as in the `imports` of a package.
    const cut = reference.lastIndexOf("#");
    const specifier = cut > 0 ? reference.slice(0, cut) : reference;
    const dotted = cut > 0 ? reference.slice(cut + 1) : undefined;
    const [first, ...keys] = (dotted ?? reference).split(".");

    if (dotted) return followKeys(await this.#findExport(specifier, first), keys);

    const isKnownName = /^[A-Z]/.test(first) && (this.scope.has(first) || first in globalThis);
    if (isKnownName && !/\.[cm]?js$/.test(reference)) {
      const value = this.scope.get(first)?.value ?? Reflect.get(globalThis, first);
      return followKeys({ value, expression: first }, keys);
    }
    return this.#findExport(specifier, "default");
  }

  /**
   * Loads a module, and gives one of its exports a name in the scope.
   * @param {string} specifier
   * @param {string} key
   * @returns {Promise<Located>}
   */
  async #findExport(specifier, key) {
    const { main, whole, named } = await this.#load(specifier);
    if (key === "default") {
      const declared = functionName(whole.value);
      const name = declared && !(declared in globalThis) ? declared : nameOfModule(specifier);
      return { value: whole.value, expression: this.#choose(name, whole) };
    }

    // A default export can also be asked for by the name of its class.
    const found = named.get(key) ?? (main?.value?.name === key ? main : undefined);
    if (!found) throw noSuchExport(specifier, key, named);
    return { value: found.value, expression: this.#choose(key, found) };
  }

  /**
   * The source that names a reference which has been located.
   * @param {string} reference
   */
  expression(reference) {
    return this.#located.get(reference)?.expression;
  }

  /** What the exporter needs in order to write source that names the same things. */
  notes() {
    const names = [...this.#located].map(([reference, { expression }]) => [reference, expression]);
    const origins = [...this.scope].map(([name, { origin }]) => [name, origin]);
    return { names: Object.fromEntries(names), origins: Object.fromEntries(origins) };
  }
}

/**
 * Takes some keys in turn, as for the rest of `Outer.Inner`.
 * @param {Located} start
 * @param {string[]} keys
 * @returns {Located}
 */
function followKeys({ value, expression }, keys) {
  for (const key of keys) {
    if (!(key in Object(value))) {
      throw new SetUpError(`\`${expression}\` has no \`${key}\``, Object.keys(Object(value)));
    }
    value = value[key];
    expression = `${expression}.${key}`;
  }
  return { value, expression };
}
