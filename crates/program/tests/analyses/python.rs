//! How a call differs in a Python class from its parent, and which fields it reaches.

use pertinent_program::SourceLanguage::Python;

use crate::Project;

const PARENT: &str = "--- base.py
from abc import ABC, abstractmethod
class P(ABC):
    LIMIT = 9
    def __init__(self, n=0):
        self._n = n
        self._log = []
    def get(self): return self._n
    def put(self, x): self._n += x
    def twice(self, x): [self.put(x) for _ in range(2)]
    def later(self): return lambda: self.twice
    def same(self, other): return other.get() == 1
    def full(self): return self._n >= type(self).LIMIT
    def history(self): return self._log
    def __len__(self): return 1
    def empty(self): return not self
    def __hidden(self): return 1
    def shown(self): return self.__hidden()
    def leak(self): helper(self)
    def named(self, m): return getattr(self, m)()
    def chain(self): return self
    @property
    def size(self): return self._n
    @size.setter
    def size(self, n): self._n = n
    @classmethod
    def of(cls, n): return cls(n)
    @abstractmethod
    def todo(self): ...
";

/// Compares `PARENT` with the class `C` that the source `child` defines.
#[track_caller]
fn check(child: &str, expected: &str) {
    Project::new(Python, &format!("{PARENT}--- m.py\nfrom base import *\n{child}\n"))
        .check("base.P", "m.C", expected);
}

#[test]
fn an_override_alters_what_reaches_it() {
    check(
        "class C(P):\n  def put(self, x): pass\n  def todo(self): pass\n  def more(self): pass",
        "$self.put($1) => overridden at m.py:3
        $self.twice($1) => calls `put`, which is overridden
        $self.later() => calls `put`
        await $self.get() => kept
        $self.chain() => kept
        $self.todo() => added
        $self.more() => added
        $self.leak() => not known
        $self.named($1) => not known
        helpers.drain($self) => not known
        $self.nowhere() => not known
        $class($1) => kept",
    );
    check(
        "class C(P):\n  def get(self): pass",
        "$self.same($1) => calls `get`\n$self.put($1) => kept",
    );
    check("class C(P):\n  @abstractmethod\n  def get(self): pass", "$self.get() => removed");
}

#[test]
fn operators_are_special_methods() {
    check(
        "class C(P):
  def __len__(self): return 2
  def __iter__(self): yield 1
  def __str__(self): return ''",
        "len($self) => overridden\n$self.empty() => calls\n$1 in $self => added\nstr($self) => \
            overridden\n$self.get() => kept",
    );
}

#[test]
fn a_counter_is_not_taken_for_an_object_of_the_class() {
    let text = "--- m.py
class P:
  def __iadd__(self, x): pass
  def count(self, i): i += 1
  def join(self, a, b): a += b
class C(P):
  def __iadd__(self, x): pass
";
    Project::new(Python, text).check(
        "m.P",
        "m.C",
        "$self.count($1) => kept\n$self.join($1, $2) => calls",
    );
}

#[test]
fn private_names_do_not_dispatch() {
    check("class C(P):\n  def __hidden(self): pass", "$self.shown() => kept");
    check("class C(P):\n  def _P__hidden(self): pass", "$self.shown() => calls");
}

#[test]
fn properties_aliases_and_assignments_override() {
    check(
        "class C(P):\n  @P.size.setter\n  def size(self, n): pass",
        "$self.size = $1 => overridden\n$self.size => kept",
    );
    check(
        "class C(P):\n  def f(self): pass\n  get = f",
        "$self.get() => overridden\n$self.size => kept",
    );
    check(
        "class C(P):\n  size = property(lambda self: 3)",
        "$self.size => overridden\n$self.get() => kept",
    );
    check(
        "class C(P):\n  def __init__(self, n):\n    super().__init__(n)\n    self.put = print",
        "$self.twice($1) => uses `put`, which is assigned at m.py:3\n$self.get() => kept",
    );
}

#[test]
fn mixins_count_in_their_order() {
    let mixin = "class M:\n  def get(self): pass\n";
    check(&format!("{mixin}class C(M, P): pass"), "$self.get() => overridden at m.py:3");
    check(&format!("{mixin}class C(P, M): pass"), "$self.get() => kept");
    check("class C(lost.M, P): pass", "$self.get() => not known");
    let diamond = "--- m.py
class A:
  def f(self): pass
  def g(self): pass
class P(A):
  def f(self): super().f()
class B(A):
  def f(self): pass
class C(P, B): pass
";
    Project::new(Python, diamond).check("m.P", "m.C", "$self.f() => calls `f`\n$self.g() => kept");
    Project::new(Python, diamond).check("m.P", "m.B", "$self.f() => overridden\n$self.g() => kept");
}

#[test]
fn what_changes_a_class_from_outside_is_noticed() {
    check("@wrap\nclass C(P): pass", "$self.get() => not known");
    check("@final\nclass C(P): pass", "$self.get() => kept");
    check("class C(P, metaclass=Meta): pass", "$self.get() => not known");
    check(
        "class C(P): pass\nC.put = print",
        "$self.put($1) => replaced at m.py:3\n$self.get() => kept",
    );
    check("class C(P): pass\nsetattr(C, name, print)", "$self.get() => replaced");
    check("class C(P): pass\nC = wrap(C)", "$self.get() => not known");
    check(
        "class C(P):\n  def __setattr__(self, k, v): pass",
        "$self.put($1) => calls `__setattr__`\n$self.shown() => kept",
    );
    check("class C(P):\n  def __getattribute__(self, k): pass", "$self.get() => calls");
}

#[test]
fn constructors_change_the_fields_concerned() {
    let subclass = |parameters: &str, body: &str| {
        format!("class C(P):\n  def __init__(self, {parameters}):\n    {body}")
    };
    for (parameters, body) in [
        ("n", "super().__init__(n)"),
        ("*a, **k", "super().__init__(*a, **k)"),
        ("n=0", "P.__init__(self, n=n)"),
    ] {
        check(
            &subclass(parameters, body),
            "$self.get() => kept\n$class($1) => kept\n$class.of($1) => kept",
        );
    }
    check(
        &subclass("n", "super().__init__(n); self._m = self._n + n"),
        "$self.get() => kept\n$class.of($1) => kept, other state",
    );
    check(
        &subclass("n", "super().__init__(n); self._log.append(1)"),
        "$self.get() => kept\n$self.history() => kept, other state",
    );
    for (parameters, body) in [
        ("n", "super().__init__(n + 1)"),
        ("n", "n += 1; super().__init__(n)"),
        ("n=5", "super().__init__(n)"),
        ("n", "super().__init__()"),
        ("n", "pass"),
        ("n", "super().__init__(n); self.put(1)"),
        ("n", "super().__init__(n); helper(self)"),
    ] {
        check(
            &subclass(parameters, body),
            "$self.get() => kept, other state
            $self.shown() => kept
            $class($1) => kept, other state",
        );
    }
    check("class C(P):\n  LIMIT = 3", "$self.full() => kept, other state\n$self.get() => kept");
}

#[test]
fn inherited_constructors_and_dataclasses_can_differ() {
    let project = Project::new(
        Python,
        "--- m.py
class P:
    START = 1
    def __init__(self): self.n = self.first() + self.START
    def first(self): return 0
class Calls(P):
    def first(self): return 1
class Reads(P):
    START = 2
class Neither(P):
    OTHER = 2
@dataclass
class D:
    a: int = 0
    b: int = 0
@dataclass
class E(D):
    b: int = 1
",
    );
    project.check("m.P", "m.Calls", "$self.n => kept, other state");
    project.check("m.P", "m.Reads", "$self.n => kept, other state");
    project.check("m.P", "m.Neither", "$self.n => kept");
    project.check("m.D", "m.E", "$self.a => kept\n$self.b => kept, other state");
}

#[test]
fn imports_are_followed() {
    let project = Project::new(
        Python,
        "--- p/__init__.py
from .a import A as Root
from . import b
--- p/a.py
class A:
  def f(self): pass
--- p/b.py
from . import a
class B(a.A): pass
--- m.py
import p.b as x
class C(x.B): pass
--- n.py
from m import C
class C(C): pass
",
    );
    for child in ["p.b.B", "m.C", "n.C", "p.a.A"] {
        project.check("p.Root", child, "$self.f() => kept");
    }
    project.check("p.Root", "x.Y", "$self.f() => not known: the source of `x.Y` was not found");
}

#[test]
fn fields_are_those_reached() {
    let project = Project::new(Python, PARENT);
    project.check_fields("base.P", "$self.twice($1)", "_n");
    project.check_fields("base.P", "$self.full(); $self.history()", "LIMIT _log _n");
    project.check_fields("base.P", "$self.leak()", "?");
}
