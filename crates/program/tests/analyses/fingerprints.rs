use pertinent_program::Language::{self, Java, JavaScript, Python};

use crate::Project;

/// Each edit replaces some text of the project, and gives those of `methods` whose fingerprints then change.
#[track_caller]
fn check(
    language: Language,
    text: &str,
    implementation: &str,
    methods: &str,
    edits: &[(&str, &str, &str)],
) {
    let project = Project::new(language, text);
    let fingerprints = || -> Vec<_> {
        let codebase = project.read();
        methods
            .split(' ')
            .map(|it| codebase.fingerprint(implementation, &format!("$self.{it}()")).expect(it))
            .collect()
    };
    for (old, new, expected) in edits {
        let (name, file) =
            text.split("--- ").find(|it| it.contains(old)).expect(old).split_once('\n').unwrap();
        let before = fingerprints();
        project.write(name, file.replace(old, new));
        let both = methods.split(' ').zip(before.into_iter().zip(fingerprints()));
        let changed: Vec<_> =
            both.filter(|(_, (before, after))| before != after).map(|(name, _)| name).collect();
        assert_eq!(changed.join(" "), *expected, "after {old:?} became {new:?}");
        project.write(name, file);
    }
}

#[test]
fn python() {
    let text = "--- src/m.py
import lib, os
from util import helper
RATE = 1
class A:
    def __init__(self): self.n = 2
    def a(self):
        if self.n:
            helper()
            return 3
    def b(self): return self.other.go('x\\n1', open('rates.txt'))
    def c(self, m): return getattr(self, m)()
class Other:
    def go(self): return 4
    def idle(self): return 5
class Worker(Thread):
    def run(self): return 9
if __name__ == '__main__':
    A().a()
--- src/util.py
def helper(): return 6
--- src/test_m.py
assert 7
--- src/rates.txt
ten
--- site-packages/lib/__init__.py
VERSION = 8
--- standard/os.py
standard = True
";
    let edits = [
        ("return 3", "return 0", "a c"),
        ("            return 3", "        return 3", "a c"),
        ("return 3", "return  3  # why\n", ""),
        ("RATE = 1\n", "RATE = 1\r\n", ""),
        ("RATE = 1", "RATE = 0", "a b c"),
        ("n = 2", "n = 0", "a b c"),
        ("n1'", "n2'", "b c"),
        ("return 4", "return 0", "b c"),
        ("return 5", "return 0", "c"),
        ("return 6", "return 0", "a c"),
        ("return 9", "return 0", "a b c"),
        ("assert 7", "assert 0", ""),
        ("ten", "six", "a b c"),
        ("VERSION = 8", "VERSION = 80", "a b c"),
        ("standard = True", "", ""),
    ];
    check(Python, text, "m.A", "a b c", &edits);
}

#[test]
fn java() {
    let text = "--- A.java
class A { int n = 1; int a() { return Util.helper(); } int b() { return 2; } public String toString() { return \"s\"; } }
--- Util.java
class Util { static int helper() { return 3; } static int idle() { return 4; } Lru cache; }
--- Lru.java
class Lru extends LinkedHashMap<String, String> { boolean removeEldestEntry(Object e) { return true; } }
--- Unused.java
class Unused { int x = 5; }
";
    let edits = [
        ("return 2", "return 0", "b"),
        ("return 2", "return /* two */ 2", ""),
        ("return 3", "return 0", "a"),
        ("return 4", "return 0", ""),
        ("n = 1", "n = 0", "a b"),
        ("\"s\"", "\"t\"", "a b"),
        ("true", "false", "a b"),
        ("x = 5", "x = 0", ""),
    ];
    check(Java, text, "A", "a b", &edits);
}

#[test]
fn javascript() {
    let text = "--- src/a.mjs
import { helper } from '../lib.mjs';
import pkg from 'pkg';
export class A { a() { return helper(); } b() { return `x${1}`; } c(m) { return this[m](); } *[Symbol.iterator]() { yield 2; } }
--- lib.mjs
export const helper = () => 3;
export function idle() { return 4; }
--- src/a.test.mjs
check(5);
--- node_modules/pkg/index.js
module.exports = 6;
";
    let edits = [
        ("`x", "`y", "b c"),
        ("yield 2", "yield 0", "a b c"),
        ("=> 3", "=> 0", "a c"),
        ("=> 3", "=> /* three */ 3", ""),
        ("return 4", "return 0", "c"),
        ("check(5)", "check(0)", ""),
        ("= 6", "= 60", "a b c"),
    ];
    check(JavaScript, text, "./a.mjs#A", "a b c", &edits);
}

#[test]
fn a_computed_import_covers_every_file() {
    let text = "--- m.py\nclass A:\n  def a(self): return import_module(self.name)\n--- plugin.py\nX = 1\n";
    check(Python, text, "m.A", "a", &[("X = 1", "X = 2", "a")]);
    let text = "--- m.js\nexports.A = class { a() { return require(this.name); } };\n--- plugin.js\nx = 1;\n";
    check(JavaScript, text, "./m.js#A", "a", &[("x = 1", "x = 2", "a")]);
}

#[test]
fn a_loader_under_another_name_covers_every_file() {
    let text =
        "--- m.py\nfrom importlib import import_module as load\nclass A: pass\n--- l.py\nX = 1\n";
    check(Python, text, "m.A", "a", &[("X = 1", "X = 2", "a")]);
    let text = |name: &str| {
        format!(
            "--- src/m.mjs\nimport {{ createRequire }} from 'module';\nconst {name} = createRequire(import.meta.url);
            {name}('../l'); export class A {{}}\n--- l.js\nx = 1;\n--- src/other.js\ny = 1;\n"
        )
    };
    check(
        JavaScript,
        &text("load"),
        "./m.mjs#A",
        "a",
        &[("x = 1", "x = 2", "a"), ("y = 1", "y = 2", "a")],
    );
    check(
        JavaScript,
        &text("require"),
        "./m.mjs#A",
        "a",
        &[("x = 1", "x = 2", "a"), ("y = 1", "y = 2", "")],
    );
}

#[test]
fn packages_are_followed() {
    let text = r#"--- m.mjs
import 'app/limits'; import 'app/parts/p'; import 'lib'; export class A {}
--- package.json
{"name": "app", "exports": {"./limits": "./l.mjs", "./parts/*": "./parts/*.mjs"}}
--- l.mjs
x = 1;
--- parts/p.mjs
p = 1;
--- node_modules/lib/index.js
require('dep');
--- node_modules/dep/index.js
y = 1;
--- node_modules/.cache/c
z = 1;
"#;
    let edits = [
        ("x = 1", "x = 2", "a"),
        ("p = 1", "p = 2", "a"),
        ("y = 1", "y = 20", "a"),
        ("z = 1", "z = 20", ""),
    ];
    check(JavaScript, text, "./m.mjs#A", "a", &edits);
    let lost = Project::new(JavaScript, "--- m.mjs\nimport 'lost'; export class A {}");
    assert_eq!(lost.read().fingerprint("./m.mjs#A", "$class()"), None);
}

#[test]
fn data_files_count_unless_they_are_outputs() {
    let counted = "src/p/cap.txt src/META-INF/services/L src/p/build/x.md limits.properties .env";
    let passed_over = "target/x.txt run.log .pertinent/x README.md a.coopn src/A.class";
    for (names, expected) in [(counted, "a"), (passed_over, "")] {
        for name in names.split(' ') {
            check(
                Java,
                &format!("--- src/A.java\nclass A {{}}\n--- {name}\nten"),
                "A",
                "a",
                &[("ten", "six", expected)],
            );
        }
    }
}

#[test]
fn members_that_no_identifier_names_are_reached() {
    let text = "--- m.py\nclass A:\n  'See A.cap'\n  def a(self): return '{0.cap}'.format(self)\n  def cap(self): return 1\n";
    check(Python, text, "m.A", "a b", &[("return 1", "return 2", "a")]);
    let text = "--- m.js\nclass H { get() { return 1; } }\nconst p = new Proxy({}, new H());\nexport class A {}\n";
    check(JavaScript, text, "./m.js#A", "a", &[("return 1", "return 2", "a")]);
}

#[test]
fn the_helpers_that_a_call_names_count() {
    for (language, class, name, before, after) in [
        (Python, "collections.deque", "helpers.py", "def drain(x): 1", "def drain(x): 2"),
        (
            Java,
            "java.util.ArrayList",
            "helpers.java",
            "class helpers { int drain() { return 1; } }",
            "class helpers {}",
        ),
        (JavaScript, "Map", "helpers.js", "function drain() { 1 }", "function drain() { 2 }"),
    ] {
        let project = Project::new(language, "");
        let fingerprints = |text: &str| {
            project.write(name, text);
            ["helpers.drain($self)", "$self.clear()"]
                .map(|call| project.read().fingerprint(class, call).unwrap())
        };
        let (before, after) = (fingerprints(before), fingerprints(after));
        assert!(before[0] != after[0] && before[1] == after[1], "{language:?}");
        assert_eq!(project.read().fingerprint("lost.Class", "$self.clear()"), None);
    }
}

#[test]
fn the_place_of_the_project_does_not_count() {
    let fingerprint = || {
        Project::new(Python, "--- m.py\nclass A: pass")
            .read()
            .fingerprint("m.A", "$class()")
            .unwrap()
    };
    assert_eq!(fingerprint(), fingerprint());
}

#[test]
fn code_that_cannot_be_found_leaves_no_fingerprint() {
    let python = "--- m.py\nimport sys\nsys.path.append('..')\nclass A: pass";
    assert_eq!(Project::new(Python, python).read().fingerprint("m.A", "$class()"), None);
    let javascript = "--- m.js\nimport './typed.ts';\nexport class A {}\n--- typed.ts\n";
    assert_eq!(
        Project::new(JavaScript, javascript).read().fingerprint("./m.js#A", "$class()"),
        None
    );
}

#[test]
fn an_editable_install_is_read_as_source() {
    let project = Project::new(Python, "--- src/m.py\nimport lib\nclass A: pass");
    let package = project.folder.path().join("elsewhere/lib");
    project.write(
        "site-packages/__editable___lib_finder.py",
        format!("MAPPING = {{'lib': '{}'}}", package.display()),
    );
    let with = |text: &str| {
        project.write("elsewhere/lib/__init__.py", text);
        project.read().fingerprint("m.A", "$class()").unwrap()
    };
    assert_ne!(with("X = 1"), with("X = 2"));
    assert_eq!(with("X = 1"), with("X = 1 # one"));
}
