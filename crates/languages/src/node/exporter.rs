//! Writes exported tests as an ES module for `node:test`.
//!
//! From top to bottom, the file has a header, the imports, a copy of each helper that the tests
//! use, and one call of `test` for each test. This module lays out the file, and `statements`
//! spells the body of each test.

mod statements;

use pertinent_report::export::braced::{BracedFramework, comment};
use pertinent_report::export::helpers::{needed_text, used_names};
use pertinent_report::export::{Export, ExportedTest, Lines};

use crate::node::dialect::{self as node, string};
use statements::NodeTest;

const INDENT: &str = "  ";

/// Modules whose definitions are the helpers. All but the first are also parts of the driver.
const HELPER_MODULES: [&str; 3] = [
    include_str!("../../../../drivers/node/exported.mjs"),
    include_str!("../../../../drivers/node/values.mjs"),
    include_str!("../../../../drivers/node/statics.mjs"),
];

/// Each name from Node's library that a file may use, with the import that binds it.
const STANDARD_IMPORTS: [(&str, &str); 4] = [
    ("assert", r#"import assert from "node:assert/strict";"#),
    ("test", r#"import { test } from "node:test";"#),
    ("inspect", r#"import { inspect } from "node:util";"#),
    ("createHook", r#"import { createHook } from "node:async_hooks";"#),
];

/// Moves a file of regression tests to a folder that is removed at the end.
const SCRATCH_FOLDER: &str = r#"
// The arguments are invented, and may name files.
{
  const [fs, os] = await Promise.all([import("node:fs"), import("node:os")]);
  const folder = fs.mkdtempSync(`${os.tmpdir()}/explored-`);
  process.chdir(folder);
  process.on("exit", () => fs.rmSync(folder, { recursive: true, force: true }));
}"#;

pub(super) fn write(export: &Export) -> String {
    let mut tests = Lines::new(INDENT);
    if export.is_invented {
        let classes = export.binding.notes.classes.join(", ");
        tests.add(format!("\nconst exploredClasses = [{classes}];"));
    }
    for test in &export.tests {
        write_test(&mut tests, export, test);
    }

    // Tests run as they are declared, so the helpers must come before them.
    let helpers =
        needed_text(&HELPER_MODULES.map(without_exports_and_types).join("\n"), &tests.text);
    format!("{}\n{helpers}{}", file_head(export, &helpers, &tests.text), tests.text)
}

/// What comes before the helpers: the header, and the imports that the helpers and the tests use.
fn file_head(export: &Export, helpers: &str, tests: &str) -> String {
    let used_by_helpers = used_names(helpers);
    let used_by_tests = used_names(tests);

    let mut lines: Vec<String> = export.header.iter().map(|line| comment(line)).collect();
    lines.push(String::new());
    for (name, import) in STANDARD_IMPORTS {
        if used_by_tests.contains(name) || used_by_helpers.contains(name) {
            lines.push(import.to_owned());
        }
    }

    let program_imports = node::imports(
        export.binding,
        |name| used_by_tests.contains(name),
        |module| module_specifier(export, module),
    );
    if !program_imports.is_empty() {
        lines.push(String::new());
        lines.extend(program_imports);
    }

    if export.is_invented {
        lines.push(SCRATCH_FOLDER.to_owned());
    }
    lines.join("\n")
}

/// The relative URL by which the exported file imports a file of the project.
fn module_specifier(export: &Export, module: &str) -> String {
    let project = export.project.to_string_lossy().replace('\\', "/");
    let path = if project.is_empty() {
        module.to_owned()
    } else {
        format!("{project}/{}", module.trim_start_matches("./"))
    };

    // Without a leading dot, Node would look for a package.
    let url = path.replace('%', "%25").replace('#', "%23").replace('?', "%3F");
    if url.starts_with("./") || url.starts_with("../") { url } else { format!("./{url}") }
}

/// The text of a module without the keyword `export`, and without the comments that give types.
fn without_exports_and_types(module: &str) -> String {
    let mut pieces = module.split("/** @");
    let mut text = pieces.next().unwrap_or_default().to_owned();
    for piece in pieces {
        // Each piece starts inside a comment. The space or line break after the comment goes too.
        text += match piece.split_once("*/") {
            Some((_, after_comment)) => &after_comment[1..],
            None => piece,
        };
    }
    text.replace("\nexport ", "\n")
}

fn write_test(lines: &mut Lines, export: &Export, test: &ExportedTest) {
    let body = test_body(export, test);
    let names = used_names(&body);
    let keyword = if names.contains("await") { "async " } else { "" };
    let parameter = if names.contains("context") { "context" } else { "" };
    let title = string(&format!("{}: {}", test.class, test.name.replace('_', " ")));

    lines.add(format!("\n{}", comment(&test.about)));
    lines.block(format!("test({title}, {keyword}({parameter}) => {{"), "});", |lines| {
        lines.add(body.trim_end());
    });
}

fn test_body(export: &Export, test: &ExportedTest) -> String {
    let write_actions = |lines: &mut Lines| {
        for action in &test.actions {
            NodeTest { export }.write_action(lines, action);
        }
    };

    let mut body = Lines::new(INDENT);
    if export.is_invented {
        body.add("context.after(isolateTest(exploredClasses));");
    }
    body.add_all(&test.setup);
    if test.teardown.is_empty() {
        write_actions(&mut body);
    } else {
        body.block("try {", "", write_actions);
        body.block("} finally {", "}", |lines| lines.add_all(&test.teardown));
    }
    if test.is_empty() {
        body.add("context.skip(\"no call of this test can be judged here\");");
    }
    body.text
}
