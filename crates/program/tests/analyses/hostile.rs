//! Source that is broken, huge, cyclic or oddly encoded must give an answer, and never a crash.

use pertinent_program::SourceLanguage::{Java, JavaScript, Python};

use crate::Project;

const CLASSES: &str = "class P:\n  def f(self): return 1\nclass C(P): pass\n";

#[test]
fn what_cannot_be_parsed_is_unknown() {
    let deep = format!("x = {}1{}", "(".repeat(20_000), ")".repeat(20_000));
    for rest in ["def (", &deep, &"#".repeat(5 << 20)] {
        let project = Project::new(Python, &format!("--- m.py\n{CLASSES}{rest}"));
        project.check("m.P", "m.C", "$self.f() => not known");
        assert_eq!(project.read().fingerprint("m.C", "$self.f()"), None);
    }
    Project::new(Python, &format!("--- m.py\n{CLASSES}")).check(
        "m.P",
        "m.C",
        "$self.f( => not known",
    );
}

#[test]
fn nesting_within_the_limit_is_read() {
    let deep = format!("{}this.g(){}", "(".repeat(380), ")".repeat(380));
    let text = format!(
        "--- P.java
class P {{ int f() {{ return {deep}; }} int g() {{}} }} class C extends P {{ int g() {{}} }}"
    );
    Project::new(Java, &text).check("P", "C", "$self.f() => calls `g`");
}

#[test]
fn cycles_end() {
    let python = "--- a.py
from b import *
class A(B): pass
--- b.py
from a import *
class B(A): pass
X = Y
Y = X";
    Project::new(Python, python).check("a.A", "b.B", "$self.f() => not known");
    Project::new(Python, python).check("a.X", "a.Z", "$self.f() => not known");
    Project::new(Java, "--- A.java\nclass A extends B {} class B extends A {}").check(
        "A",
        "B",
        "$self.f() => not known",
    );
    Project::new(JavaScript, "--- a.js\nexport * from './a.js';").check(
        "./a.js#A",
        "./a.js#B",
        "$self.f() => not known",
    );
}

#[test]
fn encodings_and_line_ends_are_read() {
    let project = Project::new(Python, "");
    let fingerprint_between = |start: &[u8], end: &[u8]| {
        project.write("m.py", [start, CLASSES.replace('\n', "\r\n").as_bytes(), end].concat());
        project.check("m.P", "m.C", "$self.f() => kept");
        project.read().fingerprint("m.C", "$self.f()").unwrap()
    };
    assert_eq!(fingerprint_between(b"\xef\xbb\xbf", b""), fingerprint_between(b"", b""));
    assert_ne!(fingerprint_between(b"", b"x = '\xe9'"), fingerprint_between(b"", b"x = '\xe8'"));
}
