//! Each case has something that its operator must change, and something like it that must be left alone.

use pertinent_program::Language::{self, Java, Python};
use pertinent_program::{OPERATORS, Scope};

use crate::Project;

/// Each expected mutant is `old => new`, with runs of white space as one.
#[track_caller]
fn check(language: Language, operator: &str, source: &str, expected: &[&str]) {
    let (_project, codebase, extent) = Project::whole(language, source);
    let shown = |mutant: &pertinent_program::Mutant| {
        Project::whole(language, &mutant.source(&extent.texts[0]));
        let idle = if mutant.is_idle { " (idle)" } else { "" };
        let change = format!("{} => {}{idle}", &source[mutant.range.clone()], mutant.replacement);
        change.split_whitespace().collect::<Vec<_>>().join(" ")
    };
    assert_eq!(
        Vec::from_iter(codebase.mutants(&extent, &[operator]).iter().map(shown)),
        expected,
        "{operator}"
    );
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
    let source = "class A { protected int x; int y; private int p; static int s; } class B extends A { int f() { return x; } }";
    check(Java, "HVI", source, &["=> protected int x;", "=> int y; (idle)"]);
    let source = "class A { int x, y; } class B extends A { int x(int x) { /* x */ return b.x(x); } void f(int y) { this.y = y; } }";
    check(Java, "HVI", source, &["=> int x; (idle)", "=> int y;"]);
}

#[test]
fn overriding_methods_are_deleted() {
    let source = "abstract class A { void f() {} abstract void g(); } class B extends A { void f() {} void f(int i) {} void g() {} }";
    check(Java, "OMD", source, &["void f() {} =>"]);
    let source = "class A:\n  def f(self): pass\nclass B(A):\n  def f(self): return 1\n  def g(self): pass\n";
    check(Python, "OMD", source, &["def f(self): return 1 => pass"]);
}

#[test]
fn calls_of_overridden_methods_are_moved() {
    let source = "class B extends A { void f() { super.f(); x = 1; } void g() { super.g(); } void h() { super.f(); x = 2; } }";
    check(Java, "OMM", source, &["super.f(); x = 1; => x = 1; super.f();"]);
    let source = "class B(A):\n  def f(self):\n    self.x = 1\n    super().f()\n    return 2\n  def g(self):\n    super().g()\n    return 3\n";
    check(Python, "OMM", source, &["self.x = 1 super().f() => super().f() self.x = 1"]);
}

#[test]
fn overridden_methods_are_renamed() {
    let source = "class A { public void f() {} void g() {} void m() { f(); g(); } } class B extends A { public void f() {} }";
    check(
        Java,
        "OMR",
        source,
        &[
            "void g() {} void m() { f => private void f_renamed() {} void g() {} void m() { f_renamed",
        ],
    );
    let source = "class A:\n  def m(self): self.g(); self.f()\n  def f(self): pass\n  def g(self): pass\nclass B(A):\n  def f(self): pass\n";
    check(
        Python,
        "OMR",
        source,
        &["f() def f(self): pass => f_renamed() def f(self): pass def f_renamed(self): pass"],
    );
}

#[test]
fn super_is_removed() {
    let source = "class A { int x, y; } class B extends A { int x; int f() { return super.x + super.y + super.g(); } }";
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
    let source = "class B(A):\n  def __init__(self):\n    super().__init__()\n  def f(self):\n    super().f()\n";
    check(Python, "PCD", source, &["super().__init__() => pass"]);
}

const FAMILY: &str = "class A { int x; } class B extends A { int x; } abstract class C extends A {} class D extends A { D(int i) {} }";

#[test]
fn actual_types() {
    check(
        Java,
        "ATC",
        &format!("{FAMILY} class U {{ A f() {{ new U(); return new A(); }} }}"),
        &["A => B"],
    );
    let source = "class A: pass\nclass B(A): pass\nclass C(A):\n  def __init__(self, x): pass\ndef f(): return A(), g()\n";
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
    let source = "class A:\n  __slots__ = ()\n  def __init__(self): self.x = 5; self.y = None\n  def f(self): self.x = 6\n";
    check(Python, "VID", source, &["5 => None"]);
}

#[test]
fn default_constructors() {
    let source =
        "class A { A() { x = 1; } } class B { B() {} } class C { C() { x = 2; } C(int i) {} }";
    check(Java, "JDC", source, &["A() { x = 1; } =>"]);
    let source = "class A:\n  def __init__(self): self.x = 1\nclass B:\n  def __init__(self, x): self.x = x\n";
    check(Python, "JDC", source, &["def __init__(self): self.x = 1 => pass"]);
}

#[test]
fn copies_and_references() {
    let source = "class A { void f(int[] a, int n) { x = a; y = a.clone(); z = n; w = new ArrayList<>(n); } }";
    check(Java, "EOA", source, &["a => (int[]) a.clone()", "a.clone() => a"]);
    let source =
        "def f(a: list[int], n: int):\n  x = a; y = n; z = list(range(n))\n  return list(a)\n";
    check(Python, "EOA", source, &["a => a.copy()", "list(a) => a"]);
}

#[test]
fn equality_and_identity() {
    let source = "class A { boolean f(A a, A b, int n) { return a == b || a.equals(b) || n == 1 || a == null; } }";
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
    let source = "class P:\n  def x(self): return self.a\n  def y(self): return self.b\n  def z(self): return 1 + self.a
  def set_x(self, v): pass\n  def set_y(self, v): pass\n  def settle(self, v): pass\ndef f(p: P): p.set_x(p.x()); p.z()\n";
    check(Python, "EAM", source, &["x => y"]);
    check(Python, "EMM", source, &["set_x => set_y"]);
}

#[test]
fn operators_of_expressions() {
    let java = "class A { int f() { i++; s = \"a\" + i; m ^= i; if (i < j && !ok) return -i; while (ok) {} assert i > 0; return j; } }";
    check(Java, "AOR", java, &["++ => --", "^= => =", "-i => i"]);
    check(Java, "BOR", java, &["^= => &="]);
    check(Java, "ROR", java, &["< => <=", "< => >="]);
    check(Java, "LCR", java, &["&& => ||"]);
    check(Java, "NEG", java, &["i < j && !ok => !(i < j && !ok)", "!ok => ok", "ok => !(ok)"]);
    let python = "def f(a: int | None):\n  if a not in b or c: raise E(a + 1 and d)\n  if a == 2: return min(a, 'x%s' % a) & e\n";
    check(Python, "AOR", python, &["min => max"]);
    check(Python, "BOR", python, &["& => |"]);
    check(Python, "ROR", python, &["not in => in", "== => !="]);
    check(Python, "LCR", python, &["or => and"]);
    check(Python, "NEG", python, &["a not in b or c => not (a not in b or c)"]);
}

#[test]
fn constants_results_and_statements() {
    let java = "class A { @Size(9) long f() { log.info(\"x\" + 7); g(); if (b) throw new E(8); return 2L; } Object h() { return null; } }";
    check(Java, "CON", java, &["2L => 3L", "2L => 1L"]);
    check(Java, "RET", java, &["2L => 0"]);
    check(Java, "SDL", java, &["g(); =>", "throw new E(8); => {}"]);
    let python = "K = 'k'\ndef f():\n  'Words.'\n  x = 0\n  self.y = x\n  print(5)\n  return True if x else None\nif __name__ == '__main__': f(6)\n";
    check(Python, "CON", python, &["'k' => \"\"", "0 => 1", "True => False"]);
    check(Python, "RET", python, &["True if x else None => None"]);
    check(Python, "SDL", python, &["self.y = x => pass"]);
}

#[test]
fn identifiers_differ_and_outlast_changes_elsewhere() {
    let ids = |source: &str| {
        let (_project, codebase, extent) = Project::whole(Python, source);
        Vec::from_iter(
            codebase.mutants(&extent, &OPERATORS.map(|(name, _)| name)).into_iter().map(|it| it.id),
        )
    };
    let before = ids("def f():\n  g(1)\n  g(1)\n");
    assert_eq!(before.iter().collect::<std::collections::HashSet<_>>().len(), 6);
    assert_eq!(ids("import os\r\n\r\ndef f():\r\n    g( 1 )\r\n    g(1)\r\n"), before);
}

#[test]
fn a_class_brings_in_its_ancestors_and_what_it_names() {
    let project = Project::new(
        Python,
        "--- a.py\nfrom b import B\nK = 1\nOTHER = 2\nclass A(B):\n  def f(self): return K\nclass Z:\n  n = 3\n--- b.py\nclass B:\n  m = 4\n",
    );
    let codebase = project.read();
    let extent = codebase.extent(&Scope::Classes(&["a.A".into()]));
    let constants = codebase.mutants(&extent, &["CON"]).into_iter().map(|it| it.replacement);
    assert_eq!(Vec::from_iter(constants), ["2", "0", "5", "3"]);
}
