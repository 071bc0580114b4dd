//! How a call differs in a JavaScript class from its parent, and which fields it reaches.

use pertinent_program::SourceLanguage::JavaScript;

use crate::Project;

const PARENT: &str = "--- p.mjs
export default class P {
  #secret = 1;
  limit = 9;
  constructor(n) { this.n = n; this.get = this.get.bind(this); }
  get() { return this.n; }
  put(x) { this.n += x; }
  twice = (x) => [1, 2].forEach(() => this.put(x));
  get size() { return this.n; }
  set size(n) { this.n = n; }
  full() { const { limit } = this; return limit; }
  #hidden() { return this.#secret; }
  shown() { return this.#hidden(); }
  *[Symbol.iterator]() { yield this.get(); }
  named(m) { return this[m](); }
  leak() { helper(this); }
}
";

/// Compares `PARENT` with the class `C` that the source `child` defines.
#[track_caller]
fn check(child: &str, expected: &str) {
    let text = format!("{PARENT}--- c.mjs\nimport Base from './p.mjs';\n{child}\nexport {{ C }};");
    Project::new(JavaScript, &text).check("./p.mjs", "./c.mjs#C", expected);
}

#[test]
fn an_override_alters_what_reaches_it() {
    check(
        "class C extends Base { put() {} more() {} }",
        "$self.put($1) => overridden at c.mjs:2
        $self.twice($1) => calls `put`
        [...$self] => kept
        await $self.get() => kept
        $self.more() => added
        $self.named($1) => not known
        $self.leak() => not known",
    );
    check(
        "class C extends Base { get = () => 1; }",
        "[...$self] => calls `get`\n$self.size => kept",
    );
    check(
        "class C extends Base { get size() {} }",
        "$self.size => overridden\n$self.size = $1 => not inherited",
    );
}

#[test]
fn private_names_do_not_dispatch() {
    check("class C extends Base { #secret = 2; #hidden() {} }", "$self.shown() => kept");
}

#[test]
fn what_changes_a_class_from_outside_is_noticed() {
    check("class C extends mixin(Base) {}", "$self.get() => not known");
    check(
        "class C extends Base {}\nC.prototype.put = f;",
        "$self.put($1) => replaced\n$self.size => kept",
    );
    check("class C extends Base {}\nObject.assign(C.prototype, m);", "$self.size => replaced");
}

#[test]
fn construction_changes_the_fields_concerned() {
    check(
        "class C extends Base { constructor(...a) { super(...a); } }",
        "$self.get() => kept\n$class($1) => kept",
    );
    check(
        "class C extends Base { constructor(n) { super(n); this.m = 1; } }",
        "$self.get() => kept\nnew $class($1) => kept, other state",
    );
    check(
        "class C extends Base { constructor(n) { super(2 * n); } }",
        "$self.get() => kept, other state\n$self.full() => kept",
    );
    check(
        "class C extends Base { limit = 3; }",
        "$self.full() => kept, other state\n$self.get() => kept",
    );
}

#[test]
fn imports_are_followed() {
    let project = Project::new(
        JavaScript,
        "--- node_modules/lib/package.json
{\"main\": \"main\"}
--- node_modules/lib/main.js
module.exports = class A { f() {} };
--- b.js
const A = require('lib');
class B extends A {}
module.exports = { B };
--- c.js
const { B: Base } = require('./b');
exports.C = class extends Base {};
--- all.mjs
export * from './b.js';
export { C as Renamed } from './c.js';
--- d.mjs
import * as all from './all.mjs';
export default class extends all.B {}
",
    );
    for child in ["./b.js#B", "./c.js#C", "./all.mjs#Renamed", "./d.mjs"] {
        project.check("lib", child, "$self.f() => kept");
    }
    project.check("lib", "./b.js#Lost", "$self.f() => not known");
}

#[test]
fn fields_are_those_reached() {
    let project = Project::new(JavaScript, PARENT);
    project.check_fields("./p.mjs", "$self.twice($1); $self.shown()", "#secret n");
    project.check_fields("./p.mjs", "$self.named($1)", "?");
}
