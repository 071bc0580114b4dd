//! The mutation operators. Each case has something that its operator must change, and something
//! like it that must be left alone.

use std::collections::HashSet;

use pertinent_program::SourceLanguage::{self, Java, JavaScript, Python};
use pertinent_program::{Mutant, OPERATORS, SubjectScope};

use crate::Project;

/// Checks the mutants that one operator makes, and that each of them parses. Each expected mutant
/// is `old => new`, with each run of white space as one space.
#[track_caller]
fn check(language: SourceLanguage, operator: &str, source: &str, expected: &[&str]) {
    let (_project, codebase, extent) = Project::whole(language, source);
    let mut changes = Vec::new();
    for mutant in codebase.mutants(&extent, &[operator]) {
        Project::whole(language, &mutant.source(&extent.texts[0]));
        let idle = if mutant.is_idle { " (idle)" } else { "" };
        let change = format!("{} => {}{idle}", &source[mutant.range], mutant.replacement);
        changes.push(change.split_whitespace().collect::<Vec<_>>().join(" "));
    }
    assert_eq!(changes, expected, "{operator}");
}

/// The mutants that all the operators make of one file.
fn all_mutants(language: SourceLanguage, source: &str) -> Vec<Mutant> {
    let (_project, codebase, extent) = Project::whole(language, source);
    codebase.mutants(&extent, &OPERATORS.map(|(name, _)| name))
}

#[test]
fn access_modifiers() {
    let source = "class A { public int x; } interface I { int f(); }";
    check(Java, "AMC", source, &["public => protected", "public =>", "public => private"]);
}

#[test]
fn hiding_variables() {
    let source = "class A { int x; private int y; int z; } class B extends A { int w, x; int y; }";
    check(Java, "HVD", source, &[", x =>"]);
    check(Python, "HVD", "class A:\n  x = 1\nclass B(A):\n  x = 2\n  y = 3\n", &["x = 2 => pass"]);
    let source = "class A { protected int x; int y; private int p; static int s; } \
        class B extends A { int f() { return x; } }";
    check(Java, "HVI", source, &["=> protected int x;", "=> int y; (idle)"]);
    let source = "class A { int x, y; } \
        class B extends A { int x(int x) { /* x */ return b.x(x); } \
        void f(int y) { this.y = y; } }";
    check(Java, "HVI", source, &["=> int x; (idle)", "=> int y;"]);
}

#[test]
fn overriding_methods_are_deleted() {
    let source = "abstract class A { void f() {} abstract void g(); } \
        class B extends A { void f() {} void f(int i) {} void g() {} }";
    check(Java, "OMD", source, &["void f() {} =>"]);
    let source = "class A:
  def f(self): pass
class B(A):
  def f(self): return 1
  def g(self): pass
";
    check(Python, "OMD", source, &["def f(self): return 1 => pass"]);
}

#[test]
fn calls_of_overridden_methods_are_moved() {
    let source = "class B extends A { void f() { super.f(); x = 1; } void g() { super.g(); } \
        void h() { super.f(); x = 2; } }";
    check(Java, "OMM", source, &["super.f(); x = 1; => x = 1; super.f();"]);
    let source = "class B(A):
  def f(self):
    self.x = 1
    super().f()
    return 2
  def g(self):
    super().g()
    return 3
";
    check(Python, "OMM", source, &["self.x = 1 super().f() => super().f() self.x = 1"]);
}

#[test]
fn overridden_methods_are_renamed() {
    let source = "class A { public void f() {} void g() {} void m() { f(); g(); } } \
        class B extends A { public void f() {} }";
    check(
        Java,
        "OMR",
        source,
        &["void g() {} void m() { f => private void f_renamed() {} void g() {} \
                void m() { f_renamed"],
    );
    let source = "class A:
  def m(self): self.g(); self.f()
  def f(self): pass
  def g(self): pass
class B(A):
  def f(self): pass
";
    check(
        Python,
        "OMR",
        source,
        &["f() def f(self): pass => f_renamed() def f(self): pass def f_renamed(self): pass"],
    );
}

#[test]
fn super_is_removed() {
    let source = "class A { int x, y; } \
        class B extends A { int x; int f() { return super.x + super.y + super.g(); } }";
    check(Java, "SKR", source, &["super => this"]);
    check(
        Python,
        "SKR",
        "class B(A):\n  def f(me): return super().f() + super().g()\n",
        &["super() => me"],
    );
}

#[test]
fn calls_of_constructors_are_deleted() {
    check(
        Java,
        "PCD",
        "class B extends A { B(int x) { super(x); } B() { super(); } B(long y) { this(1); } }",
        &["super(x); =>"],
    );
    let source = "class B(A):
  def __init__(self):
    super().__init__()
  def f(self):
    super().f()
";
    check(Python, "PCD", source, &["super().__init__() => pass"]);
}

const FAMILY: &str = "class A { int x; } class B extends A { int x; } \
    abstract class C extends A {} class D extends A { D(int i) {} }";

#[test]
fn actual_types() {
    check(
        Java,
        "ATC",
        &format!("{FAMILY} class U {{ A f() {{ new U(); return new A(); }} }}"),
        &["A => B"],
    );
    let source = "class A: pass
class B(A): pass
class C(A):
  def __init__(self, x): pass
def f(): return A(), g()
";
    check(Python, "ATC", source, &["A => B"]);
}

#[test]
fn declared_types() {
    let source = format!(
        "{FAMILY} class U {{ void f() {{ B b = null; D d = null; String s; var v = new B(); }} }}"
    );
    check(Java, "DTC", &source, &["B => A", "D => A (idle)"]);
    check(
        Java,
        "PTC",
        &format!("{FAMILY} class U {{ boolean equals(D d, int i) {{ return true; }} }}"),
        &["D => A"],
    );
}

#[test]
fn references_of_other_types() {
    let source =
        format!("{FAMILY} class U {{ void f(B b, B same, D d, String s) {{ A a; a = b; }} }}");
    check(Java, "RTC", &source, &["b => d"]);
}

const OVERLOADS: &str =
    "class A { void add(int e) { n++; } void add(int e, String s) { n--; } void put(int e, int f) {}
    void use() { add(1, \"s\"); put(2, 3); } }";

#[test]
fn overloads() {
    check(Java, "OMC", OVERLOADS, &["{ n--; } => { add(e); }"]);
    check(
        Java,
        "OLD",
        OVERLOADS,
        &["void add(int e) { n++; } =>", "void add(int e, String s) { n--; } =>"],
    );
}

#[test]
fn arguments() {
    check(Java, "AOC", OVERLOADS, &["1, \"s\" => \"s\", 1"]);
    check(Java, "ANC", OVERLOADS, &["(1, \"s\") => (\"s\")", "(1, \"s\") => (1)"]);
    let source =
        "def f(a, b, c=0): pass\ndef g(): f(1, 2, c=3); f(4, 4, 0); print(5, 6); divmod(7, 8)\n";
    check(Python, "AOC", source, &["1, 2 => 2, 1", "4, 0 => 0, 4"]);
    check(Python, "ANC", source, &["(1, 2, c=3) => (1, 2)"]);
}

#[test]
fn this_is_removed() {
    check(
        Java,
        "TKD",
        "class A { int x, y; void f(int x) { this.x = x; this.y = x; } }",
        &["this.x => x"],
    );
    check(Python, "TKD", "class A:\n  def f(self, x): self.x = x; self.y = x\n", &["self.x => x"]);
}

#[test]
fn static_modifiers() {
    let source =
        "class A { private int x; static int y; static final int K = 1; final int z = 2; }";
    check(Java, "SMV", source, &["=> static", "static =>"]);
    check(
        Python,
        "SMV",
        "class A:\n  def __init__(self): self.x = []; self.y = 0\n",
        &["self.x => type(self).x"],
    );
}

#[test]
fn initial_values() {
    check(
        Java,
        "VID",
        "class A { int x = 5; int y = 0; final int[] z = {}; static final int K = 1; }",
        &["= 5 =>", "final int[] z = {} => int[] z"],
    );
    let source = "class A:
  __slots__ = ()
  def __init__(self): self.x = 5; self.y = None
  def f(self): self.x = 6
";
    check(Python, "VID", source, &["5 => None"]);
}

#[test]
fn default_constructors() {
    let source =
        "class A { A() { x = 1; } } class B { B() {} } class C { C() { x = 2; } C(int i) {} }";
    check(Java, "JDC", source, &["A() { x = 1; } =>"]);
    let source = "class A:
  def __init__(self): self.x = 1
class B:
  def __init__(self, x): self.x = x
";
    check(Python, "JDC", source, &["def __init__(self): self.x = 1 => pass"]);
}

#[test]
fn copies_and_references() {
    let source = "class A { void f(int[] a, int n) { x = a; y = a.clone(); z = n; \
        w = new ArrayList<>(n); } }";
    check(Java, "EOA", source, &["a => (int[]) a.clone()", "a.clone() => a"]);
    let source =
        "def f(a: list[int], n: int):\n  x = a; y = n; z = list(range(n))\n  return list(a)\n";
    check(Python, "EOA", source, &["a => a.copy()", "list(a) => a"]);
}

#[test]
fn equality_and_identity() {
    let source = "class A { boolean f(A a, A b, \
        int n) { return a == b || a.equals(b) || n == 1 || a == null; } }";
    check(
        Java,
        "EOC",
        source,
        &["a == b => java.util.Objects.equals(a, b)", "a.equals(b) => ((Object) (a) == (b))"],
    );
    check(
        Python,
        "EOC",
        "def f(a: list, n: int): return a == n or n == 1 or a is None\n",
        &["== => is"],
    );
}

#[test]
fn accessors_and_modifiers() {
    let source =
        "class P { int getX() { return x; } int getY() { return y; } String getName() { return n; }
        void setX(int i) { x = i; } void setY(int i) { y = i; } void setName(String s) { n = s; } }
        class U { void f(P p) { p.setX(p.getX()); p.setName(p.getName()); } }";
    check(Java, "EAM", source, &["getX => getY"]);
    check(Java, "EMM", source, &["setX => setY"]);
    let source = "class P:
  def x(self): return self.a
  def y(self): return self.b
  def z(self): return 1 + self.a
  def set_x(self, v): pass
  def set_y(self, v): pass
  def settle(self, v): pass
def f(p: P): p.set_x(p.x()); p.z()
";
    check(Python, "EAM", source, &["x => y"]);
    check(Python, "EMM", source, &["set_x => set_y"]);
}

#[test]
fn operators_of_expressions() {
    let java = "class A { int f() { i++; s = \"a\" + i; m ^= i; if (i < j && !ok) return -i; \
        while (ok) {} assert i > 0; return j; } }";
    check(Java, "AOR", java, &["++ => --", "^= => =", "-i => i"]);
    check(Java, "BOR", java, &["^= => &="]);
    check(Java, "ROR", java, &["< => <=", "< => >="]);
    check(Java, "LCR", java, &["&& => ||"]);
    check(Java, "NEG", java, &["i < j && !ok => !(i < j && !ok)", "!ok => ok", "ok => !(ok)"]);
    let python = "def f(a: int | None):
  if a not in b or c: raise E(a + 1 and d)
  if a == 2: return min(a, 'x%s' % a) & e
";
    check(Python, "AOR", python, &["min => max"]);
    check(Python, "BOR", python, &["& => |"]);
    check(Python, "ROR", python, &["not in => in", "== => !="]);
    check(Python, "LCR", python, &["or => and"]);
    check(Python, "NEG", python, &["a not in b or c => not (a not in b or c)"]);
}

#[test]
fn constants_results_and_statements() {
    let java = "class A { @Size(9) long f() { log.info(\"x\" + 7); g(); if (b) throw new E(8); \
        return 2L; } Object h() { return null; } }";
    check(Java, "CON", java, &["2L => 3L", "2L => 1L"]);
    check(Java, "RET", java, &["2L => 0"]);
    check(Java, "SDL", java, &["g(); =>", "throw new E(8); => {}"]);
    let python = "K = 'k'
def f():
  'Words.'
  x = 0
  self.y = x
  print(5)
  return True if x else None
if __name__ == '__main__': f(6)
";
    check(Python, "CON", python, &["'k' => \"\"", "0 => 1", "True => False"]);
    check(Python, "RET", python, &["True if x else None => None"]);
    check(Python, "SDL", python, &["self.y = x => pass"]);
}

#[test]
fn identifiers_differ_and_outlast_changes_elsewhere() {
    let ids = |source: &str| -> Vec<String> {
        all_mutants(Python, source).into_iter().map(|mutant| mutant.id).collect()
    };
    let before = ids("def f():\n  g(1)\n  g(1)\n");
    assert_eq!(HashSet::<&String>::from_iter(&before).len(), 6);
    assert_eq!(ids("import os\r\n\r\ndef f():\r\n    g( 1 )\r\n    g(1)\r\n"), before);
}

#[test]
fn a_class_brings_in_its_ancestors_and_what_it_names() {
    let project = Project::new(
        Python,
        "--- a.py
from b import B
K = 1
OTHER = 2
class A(B):
  def f(self): return K
class Z:
  n = 3
--- b.py
class B:
  m = 4
",
    );
    let codebase = project.read();
    let extent = codebase.extent(&SubjectScope::Classes(&["a.A".into()]));
    let constants =
        codebase.mutants(&extent, &["CON"]).into_iter().map(|mutant| mutant.replacement);
    assert_eq!(Vec::from_iter(constants), ["2", "0", "5", "3"]);
}

/// Users keep identifiers in `equivalent-mutants.txt`, and `--shard` counts in this order.
#[test]
fn identifiers_and_their_order_stay_the_same() {
    let listed = |language, source| {
        let mutants = all_mutants(language, source);
        let entries = mutants.iter().map(|mutant| format!("{} {}", mutant.id, mutant.operator));
        entries.collect::<Vec<_>>().join(", ")
    };
    assert_eq!(
        listed(Python, "class A:\n  def __init__(self): self.x = [1]\n"),
        "f1974198 JDC, b6701a7d SMV, 073f61bc SDL, 402a4d16 VID, c62d81d6 CON, 137b0694 CON"
    );
    assert_eq!(
        listed(Java, "class A { A() { x = 1; } }"),
        "d1793c51 AMC, 5f6d4b39 AMC, \
        6c77a98d AMC, df564047 JDC, eb50aeda SDL, 52771320 CON, 90cedc34 CON"
    );
}

const SHAPES: &str = "
class A {
  size = 1;
  open = false;
  constructor(n) { this.n = n; }
  f() {}
  m() { this.f(); this.g(); }
  g() {}
}
class B extends A {
  size = 2;
  #secret;
  constructor(n) { super(n); }
  f() { super.f(); this.done = super.g; }
  h() {}
}";

#[test]
fn javascript_inheritance() {
    check(JavaScript, "HVD", SHAPES, &["size = 2 => ;"]);
    let overrides =
        ["constructor(n) { super(n); } => ;", "f() { super.f(); this.done = super.g; } => ;"];
    check(JavaScript, "OMD", SHAPES, &overrides);
    let moved = "super.f(); this.done = super.g; => this.done = super.g;; super.f();";
    check(JavaScript, "OMM", SHAPES, &[moved]);
    check(JavaScript, "OMR", SHAPES, &["m() { this.f => f_renamed() {} m() { this.f_renamed"]);
    check(JavaScript, "SKR", SHAPES, &["super => this"]);
    check(JavaScript, "PCD", SHAPES, &["(n) => ()"]);
    let source = format!("{SHAPES} function make() {{ return [new A(1), new Map()]; }}");
    check(JavaScript, "ATC", &source, &["A => B"]);
}

#[test]
fn javascript_fields_and_copies() {
    check(JavaScript, "VID", SHAPES, &["1 => undefined", "n => undefined", "2 => undefined"]);
    check(JavaScript, "TKD", SHAPES, &["this.n => n"]);
    let source = "class A { constructor() { this.x = 1; } } class B { constructor(x) { f(x); } }";
    check(JavaScript, "JDC", source, &["constructor() { this.x = 1; } => ;"]);
    let source = "function f(a) { x = [...a]; y = [...a, 1]; z = a.slice(1); return new Set(a); }";
    check(JavaScript, "EOA", source, &["[...a] => a", "new Set(a) => a"]);
}

#[test]
fn javascript_calls() {
    let source = "function f(a, b = 0) {} function g() { f(1, 2); f(3, 0); f(...x, 4); h(5, 6); }";
    check(JavaScript, "AOC", source, &["1, 2 => 2, 1", "3, 0 => 0, 3"]);
    let source = "function f(a, b = 0) {} function g() { f(1, 2); f(3, 0); h(5, 6); }";
    check(JavaScript, "ANC", source, &["(1, 2) => (1)"]);
    let source = "
        class P { getX() {} getY() {} setX(v) {} setY(v) {} settle(v) {} }
        function f() { const p = new P(); p.setX(p.getX()); }";
    check(JavaScript, "EAM", source, &["getX => getY"]);
    check(JavaScript, "EMM", source, &["setX => setY"]);
}

#[test]
fn javascript_statements() {
    let source = "
        function f(a, b) {
          'use strict';
          console.log(a + 1);
          for (;;) if (a === 'x' || !b) break;
          if (b) throw new E(a - 2);
          a ^= b + `s`;
          return Math.min(a, 3);
        }
        f();";
    check(JavaScript, "AOR", source, &["^= => =", "min => max"]);
    check(JavaScript, "BOR", source, &["^= => &="]);
    check(JavaScript, "ROR", source, &["=== => !=="]);
    check(JavaScript, "LCR", source, &["|| => &&"]);
    let negations = ["a === 'x' || !b => !(a === 'x' || !b)", "!b => b", "b => !(b)"];
    check(JavaScript, "NEG", source, &negations);
    check(JavaScript, "CON", source, &["'x' => \"\"", "3 => 4", "3 => 2"]);
    check(JavaScript, "RET", source, &["Math.min(a, 3) => undefined"]);
    let deletions = ["break; => ;", "throw new E(a - 2); => ;", "a ^= b + `s`; => ;"];
    check(JavaScript, "SDL", source, &deletions);
}

#[test]
fn a_javascript_subject_follows_exports_and_leaves_out_tests() {
    let text = "--- a.mjs
import B from './b.cjs';
const K = 10;
const OTHER = 20;
export default class extends B { f() { return K; } }
--- b.cjs
module.exports = class { m = 30; };
--- a.test.mjs
check(40);
";
    let project = Project::new(JavaScript, text);
    let codebase = project.read();
    let constants = |scope: SubjectScope| {
        let mutants = codebase.mutants(&codebase.extent(&scope), &["CON"]);
        Vec::from_iter(mutants.into_iter().map(|mutant| mutant.replacement)).join(" ")
    };
    assert_eq!(constants(SubjectScope::Classes(&["./a.mjs".into()])), "11 9 31 29");
    assert_eq!(constants(SubjectScope::Paths(&[project.folder.path().into()])), "11 9 21 19 31 29");
}
