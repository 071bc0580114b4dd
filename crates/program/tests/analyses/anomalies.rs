//! Each anomaly, beside the sound code that is nearest to it.

use pertinent_program::Coupling;
use pertinent_program::SourceLanguage::{self, Java, Python};

use crate::Project;

/// Checks the anomalies in the source of two classes. Each expected anomaly is its kind, followed
/// by the calls that would show it.
#[track_caller]
fn check(language: SourceLanguage, parent: &str, child: &str, expected: &[&str]) {
    let (_project, codebase, extent) = Project::whole(language, &format!("{parent}\n{child}\n"));
    let (anomalies, _) = codebase.analyze(&extent);
    let found =
        anomalies.iter().map(|anomaly| format!("{}: {}", anomaly.kind, anomaly.calls.join("; ")));
    assert_eq!(Vec::from_iter(found), expected, "{child}");
}

const METER: &str = "
class W {
  protected int v;
  protected String unit = \"m\";
  W() { init(); }
  void init() {}
  public void m(int i) { v = i; }
  public int n() { return v; }
  void name(String s) { unit = s; }
  String unit() { return unit; }
}";

const PYTHON_METER: &str = "
class W:
  def __init__(self): self.v = 0; self.init()
  def init(self): pass
  def m(self, i): self.v = i
  def n(self): return self.v";

#[test]
fn state_definition() {
    let java = |body: &str, expected| {
        check(Java, METER, &format!("class X extends W {{ int c; {body} }}"), expected)
    };
    java("public void m(int i) { c++; }", &["state-definition: o = new X(); o.m(i); o.n()"]);
    java("public void m(int i) { c++; super.m(i); }", &[]);
    java(
        "public void m(int i) { c++; set(i); } private void set(int i) { if (i > 0) this.v = i; }",
        &[],
    );
    java("public void m(int i) { c = i; } public int n() { return c; }", &[]);
    java("public void m(int i) { c++; throw new UnsupportedOperationException(); }", &[]);
    java("public void m(int i) { c++; Helper.update(this); }", &[]);
    let python = |body: &str, expected| {
        check(Python, PYTHON_METER, &format!("class X(W):\n  {body}"), expected)
    };
    python("def m(self, i): self.c = i", &["state-definition: o = X(); o.m(i); o.n()"]);
    python("def __init__(self, c): self.c = c", &["state-definition: o = X(c); o.n()"]);
    python("def __init__(self, c): self.c = c; W.__init__(self)", &[]);
    python("v = 0\n  def __init__(self, c): self.c = c", &[]);
    python("n = len\n  def m(self, i): self.c = i", &[]);
    python("def m(self, i): self.c = i\n  def n(self): return super(W, self).n()", &[]);
    python("def m(self, i): self.c = i; setattr(self, 'v', i)", &[]);
}

#[test]
fn hidden_variable() {
    let java = |body: &str, expected| {
        check(Java, METER, &format!("class X extends W {{ {body} }}"), expected)
    };
    java(
        "int v; public void m(int i) { v = i; }",
        &["hidden-variable: o = new X(); o.m(i); o.n()"],
    );
    java("int v; public int n() { return v; }", &["hidden-variable: o = new X(); o.m(i); o.n()"]);
    java("String unit = \"ft\";", &["hidden-variable: o = new X(); o.unit()"]);
    java("String unit; X() { unit = \"ft\"; }", &["hidden-variable: o = new X(); o.unit()"]);
    java("String unit; X() { unit = \"ft\"; super.unit = unit; }", &[]);
    java("int v; public void m(int i) { v = i; } public int n() { return v; }", &[]);
    java("int v; public void m(int i) { v = i; super.v = i; }", &[]);
    let parent = "class W:\n  def m(self, i): self.__v = i\n  def n(self): return self.__v";
    check(
        Python,
        parent,
        "class X(W):\n  def m(self, i): self.__v = i",
        &["hidden-variable: o = X(); o.m(i); o.n()"],
    );
    check(
        Python,
        parent,
        "class X(W):\n  def a(self, i): self.__v = i\n  def b(self): return self.__v",
        &[],
    );
}

#[test]
fn construction() {
    let java = |body: &str, expected| {
        check(Java, METER, &format!("class X extends W {{ {body} }}"), expected)
    };
    java("int x; X(int a) { x = a; } void init() { v = x; }", &["construction: o = new X(a)"]);
    java(
        "final List<String> l = new ArrayList<>(); void init() { help(); } \
            void help() { l.add(unit); }",
        &["construction: o = new X()"],
    );
    java("final int x = 3; void init() { v = x; }", &[]);
    java("final int x = -3 * 2; void init() { v = x; }", &[]);
    java("int x; void init() { x = 1; v = x; }", &[]);
    java("List<String> l = new ArrayList<>(); void init() { if (l != null) l.clear(); }", &[]);
    let child = |first: &str, second: &str| {
        format!(
            "class X(W):
  def __init__(self): {first}; {second}
  def init(self): self.v = self.x"
        )
    };
    check(
        Python,
        PYTHON_METER,
        &child("super().__init__()", "self.x = 1"),
        &["construction: o = X()"],
    );
    check(Python, PYTHON_METER, &child("self.x = 1", "super().__init__()"), &[]);
}

#[test]
fn construction_of_a_dataclass() {
    let parent = "@dataclass
class W:
  a: int
  b: list = field(default_factory=list)
  k: ClassVar[int]
  def __post_init__(self): self.v = self.rate()
  def rate(self): return 1";
    let python = |head: &str, body: &str, expected| {
        check(
            Python,
            parent,
            &format!("{head}class X(W):\n  {body}\n  def rate(self): return self.x"),
            expected,
        )
    };
    let late = "def __post_init__(self): super().__post_init__(); self.x = 1";
    python(
        "",
        "def __init__(self, c): super().__init__(c); self.x = 1",
        &["construction: o = X(c)"],
    );
    python("", "def __init__(self, c): self.x = 1; super().__init__(c)", &[]);
    python("", late, &["construction: o = X(a)"]);
    python(
        "@dataclass\n",
        &format!("x: int = field(init=False)\n  {late}"),
        &["construction: o = X(a)"],
    );
    python(
        "@dataclass(kw_only=True)\n",
        &format!("y: int\n  {late}"),
        &["construction: o = X(a, y=y)"],
    );
    python("@dataclass(kw_only=True)\n", &format!("x: int\n  {late}"), &[]);
    python("@dataclass\n", &format!("x: list = field(default_factory=list)\n  {late}"), &[]);
    python("@dataclass\n", &format!("x: int = field(init=False, default=0)\n  {late}"), &[]);
}

#[test]
fn visibility() {
    let parent = "class W { private int v; void m() { v = 1; } int n() { return v; } } \
        class Y extends X { void m() { super.m(); } }";
    check(
        Java,
        parent,
        "class X extends W { void m() { log(); } static void log() {} }",
        &["visibility: o = new Y(); o.m(); o.n()"],
    );
    check(Java, parent, "class X extends W { void m() { super.m(); } }", &[]);
    check(Java, parent, "class X extends W {}", &[]);
    let parent = "class W:
  def m(self): self.__v = 1
  def n(self): return self.__v
class X(W):
  def m(self): pass";
    check(
        Python,
        parent,
        "class Y(X):\n  def m(self): super().m()",
        &["visibility: o = Y(); o.m(); o.n()"],
    );
    check(Python, parent, "class Y(X):\n  def m(self): W.m(self)", &[]);
}

const STACK: &str = "
class Vector {
  List<Object> a;
  public void insert(Object o, int i) { a.add(i, o); }
  public Object removeAt(int i) { return a.remove(i); }
  public int size() { return a.size(); }
}";

#[test]
fn type_use() {
    let client = |body: &str| {
        format!(
            "class Stack extends Vector {{ void push(Object o) {{ insert(o, size()); }} \
                Object pop() {{ return removeAt(size() - 1); }} }}
            class U {{ void f(Stack s) {{ s.push(1); g(s); s.pop(); }} \
                void g(Vector v) {{ {body} }} }}"
        )
    };
    check(
        Java,
        STACK,
        &client("v.removeAt(0);"),
        &["type-use: o = new Stack(); o.push(o); o.removeAt(i); o.pop()"],
    );
    check(Java, STACK, &client("v.size();"), &[]);
    let child = |more: &str| {
        format!(
            "class Stack extends Vector {{ int top; void push(Object o) {{ a.add(o); top++; \
                }} {more} }}"
        )
    };
    check(
        Java,
        STACK,
        &child("Object peek() { return a.get(top - 1); }"),
        &["type-use: o = new Stack(); o.push(o); o.insert(o, i); o.peek()"],
    );
    check(Java, STACK, &child("int pushes() { return top; }"), &[]);
    let parent = "class V:\n  def __init__(self): self.a = []\n  def clear(self): self.a.clear()";
    let child = "class S(V):
  def push(self, x): self.a.append(x); self.top = len(self.a)
  def peek(self): return self.a[self.top - 1]";
    check(Python, parent, child, &["type-use: o = S(); o.push(x); o.clear(); o.peek()"]);
    check(
        Python,
        parent,
        &format!("{child}\n  def clear(self): super().clear(); self.top = 0"),
        &[],
    );
}

#[test]
fn a_coupling_has_the_methods_that_each_call_can_run() {
    let source = "class W { int v, u; void m() { v = 1; } void l() { u = 1; } \
        int n() { return v; } } class X extends W { void m() { v = 2; } }
        class U { void f(W o) { o.m(); o.l(); o.n(); } \
        void g(W o, W p) { o.m(); o = p; o.n(); } void h(W o) { if (b) o.m(); else o.n(); } }";
    let (_project, codebase, extent) = Project::whole(Java, source);
    let (_, couplings) = codebase.analyze(&extent);
    let shown =
        couplings.iter().map(|Coupling { method, fields, calls: [first, second], .. }| {
            format!("{method} {fields:?} {:?} {:?}", first.targets, second.targets)
        });
    assert_eq!(Vec::from_iter(shown), [r#"U.f {"v"} {"W.m", "X.m"} {"W.n"}"#]);
}
