//! Which edits to a project change the fingerprints of its calls, and which must not.

use pertinent_program::SourceLanguage::{self, Java, JavaScript, Python};

use crate::Project;

/// Makes each edit to the project by itself. An edit is the old text, the new text, and the methods
/// whose fingerprints must then change. Lists of methods have spaces between them.
#[track_caller]
fn check(
    language: SourceLanguage,
    text: &str,
    implementation: &str,
    methods: &str,
    edits: &[(&str, &str, &str)],
) {
    let project = Project::new(language, text);
    let methods: Vec<&str> = methods.split(' ').collect();
    let fingerprints = || -> Vec<u128> {
        let codebase = project.read();
        let of_method = |method: &&str| {
            codebase.fingerprint(implementation, &format!("$self.{method}()")).expect(method)
        };
        methods.iter().map(of_method).collect()
    };

    for (old, new, expected) in edits {
        let file = text.split("--- ").find(|file| file.contains(old)).expect(old);
        let (name, contents) = file.split_once('\n').unwrap();
        let before = fingerprints();
        project.write(name, contents.replace(old, new));
        let after = fingerprints();
        project.write(name, contents);

        let positions = (0..methods.len()).filter(|&position| before[position] != after[position]);
        let changed: Vec<&str> = positions.map(|position| methods[position]).collect();
        assert_eq!(changed.join(" "), *expected, "after {old:?} became {new:?}");
    }
}

/// Users' histories hold hashes of fingerprints, so a new value makes all their tests run again.
#[test]
fn values_stay_the_same() {
    let cases = [
        (
            Python,
            "m.A",
            "--- m.py\nclass A:\n  def a(self): return 'x'\n",
            0x078dd06c3fc41eb8afa8e03e5d543417,
        ),
        (
            Java,
            "A",
            "--- A.java\nclass A { int a() { return 1; } }\n",
            0xdf5a5b12986c064015c3cabb183b1c2d,
        ),
        (
            JavaScript,
            "./m.js#A",
            "--- m.js\nexport class A { a() { return 1; } }\n",
            0xcd9a7bc6c879dc34c3f688e2024ff785,
        ),
    ];
    for (language, class, text, expected) in cases {
        let project = Project::new(language, text);
        assert_eq!(project.read().fingerprint(class, "$self.a()"), Some(expected), "{language:?}");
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
class A { int n = 1; int a() { return Util.helper(); } int b() { return 2; } \
        public String toString() { return \"s\"; } }
--- Util.java
class Util { static int helper() { return 3; } static int idle() { return 4; } Lru cache; }
--- Lru.java
class Lru extends LinkedHashMap<String, \
        String> { boolean removeEldestEntry(Object e) { return true; } }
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
export class A { a() { return helper(); } b() { return `x${1}`; } \
        c(m) { return this[m](); } *[Symbol.iterator]() { yield 2; } }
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
    let text = "--- m.py
class A:
  def a(self): return import_module(self.name)
--- plugin.py
X = 1
";
    check(Python, text, "m.A", "a", &[("X = 1", "X = 2", "a")]);
    let text = "--- m.js
exports.A = class { a() { return require(this.name); } };
--- plugin.js
x = 1;
";
    check(JavaScript, text, "./m.js#A", "a", &[("x = 1", "x = 2", "a")]);
}

#[test]
fn a_loader_under_another_name_covers_every_file() {
    let text =
        "--- m.py\nfrom importlib import import_module as load\nclass A: pass\n--- l.py\nX = 1\n";
    check(Python, text, "m.A", "a", &[("X = 1", "X = 2", "a")]);
    let text = |name: &str| {
        format!(
            "--- src/m.mjs
import {{ createRequire }} from 'module';
const {name} = createRequire(import.meta.url);
            {name}('../l'); export class A {{}}
--- l.js
x = 1;
--- src/other.js
y = 1;
"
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
    let text = "--- m.py
class A:
  'See A.cap'
  def a(self): return '{0.cap}'.format(self)
  def cap(self): return 1
";
    check(Python, text, "m.A", "a b", &[("return 1", "return 2", "a")]);
    let text = "--- m.js
class H { get() { return 1; } }
const p = new Proxy({}, new H());
export class A {}
";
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
        let [drain_before, clear_before] = fingerprints(before);
        let [drain_after, clear_after] = fingerprints(after);
        assert!(drain_before != drain_after && clear_before == clear_after, "{language:?}");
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
    let fingerprint_with = |text: &str| {
        project.write("elsewhere/lib/__init__.py", text);
        project.read().fingerprint("m.A", "$class()").unwrap()
    };
    assert_ne!(fingerprint_with("X = 1"), fingerprint_with("X = 2"));
    assert_eq!(fingerprint_with("X = 1"), fingerprint_with("X = 1 # one"));
}
