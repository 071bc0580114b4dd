//! Writes exported tests as a file for pytest.
//!
//! From top to bottom, the file has a header, the imports, a copy of each helper that the tests
//! use, and one function for each test. A file of regression tests also has fixtures that isolate
//! each test, and ends with the code for those. This module lays out the file, and `statements`
//! writes the body of each test.

mod statements;

use pertinent_binding::source::Dialect;
use pertinent_binding::source::text::separated;
use pertinent_report::export::{Export, ExportedTest, Lines};

use crate::python::dialect::{Python, string};
use statements::StatementWriter;

const INDENT: &str = "    ";

/// The imports of the helpers, and then each helper after two blank lines. A helper comes after the
/// helpers that it uses.
const HELPERS: &str = include_str!("../../../../drivers/python/exported.py");
/// The module by which the driver isolates each sequence. A regression test must run in the same
/// way.
const ISOLATION: &str = include_str!("../../../../drivers/python/isolation.py");

const REGRESSION_FIXTURES: &str = r#"

@pytest.fixture(autouse=True, scope="module")
def scratch_folder(tmp_path_factory):
    """The arguments are invented, and may name files."""
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(tmp_path_factory.mktemp("explored"))
        yield


@pytest.fixture(autouse=True)
def isolated_state():
    """Each test starts from the program as it was imported, and leaves it as it found it."""
    with _ISOLATION.one_test():
        yield
"#;

pub(super) fn write(export: &Export) -> String {
    let mut tests = Lines::new(INDENT);
    for test in &export.tests {
        write_test(&mut tests, export, test);
    }
    let fixtures = if export.is_invented { REGRESSION_FIXTURES } else { "" };
    let body = with_helpers(format!("{fixtures}{}", tests.text));

    let mut file: String = export.header.iter().map(|line| format!("# {line}\n")).collect();
    for group in import_groups(export, &body) {
        if !group.is_empty() {
            file += &format!("\n{}\n", group.join("\n"));
        }
    }
    file += &body;
    if export.is_invented {
        file += &isolation_code(export);
    }
    file
}

fn write_test(lines: &mut Lines, export: &Export, test: &ExportedTest) {
    let body = test_body(export, test);
    // Even the plain methods of an asynchronous class may need its event loop.
    let binding = export.binding;
    let needs_event_loop = binding.words().any(|word| word == "await")
        || binding.methods.values().any(|method| method.natives.awaited);

    lines.block(format!("\n\ndef test_{}():", test.name), "", |lines| {
        // Two more quotes on each side make the string a docstring.
        lines.add(format!("\"\"{}\"\"", string(&test.about)));
        if needs_event_loop {
            lines.block("\nasync def run():", "\nasyncio.run(run())", |lines| {
                lines.add(body.trim_end());
            });
        } else {
            lines.add(body.trim_end());
        }
    });
}

fn test_body(export: &Export, test: &ExportedTest) -> String {
    let write_actions = |lines: &mut Lines| {
        for action in &test.actions {
            StatementWriter { export, lines }.write(action);
        }
        if test.is_empty() {
            lines.add("pytest.skip(\"no call of this test can be judged here\")");
        }
    };

    let mut lines = Lines::new(INDENT);
    lines.add_all(&test.setup);
    if test.teardown.is_empty() {
        write_actions(&mut lines);
    } else {
        lines.block("try:", "", write_actions);
        lines.block("finally:", "", |lines| lines.add_all(&test.teardown));
    }
    lines.text
}

/// Puts the helpers that some source needs before it.
fn with_helpers(mut source: String) -> String {
    // From the last to the first, so that each helper is met after all the helpers that use it.
    let helpers: Vec<&str> = HELPERS.split("\n\n\n").skip(1).collect();
    for helper in helpers.into_iter().rev() {
        // The name is the word after `def` or `class`.
        let name = helper.split([' ', '(', ':']).nth(1).unwrap_or_default();
        if uses_name(&source, name) {
            source = format!("\n\n{}\n{source}", helper.trim_end());
        }
    }
    source
}

/// The end of a file of regression tests. The module for isolation is copied into a function, where
/// its names hide none of the program's.
fn isolation_code(export: &Export) -> String {
    let mut lines = Lines::new(INDENT);
    lines.block("\n\ndef _isolation(packages):", "", |lines| {
        for paragraph in ISOLATION.trim_end().split("\n\n") {
            // A comment that stands alone is about the module's file, and not about its code.
            let paragraph = paragraph.trim_start_matches('\n');
            if !paragraph.lines().all(|line| line.starts_with('#')) {
                lines.add(format!("{paragraph}\n"));
            }
        }
        lines.add("return Isolation(packages)");
    });

    let packages = separated(&export.binding.notes.packages, |package| string(package));
    lines.add(format!("\n\n_ISOLATION = _isolation([{packages}])"));
    lines.text
}

/// The lines that the body of a file needs before it, in four groups: imports from the standard
/// library, the import of pytest, additions to the search path, and imports from the program.
fn import_groups(export: &Export, body: &str) -> [Vec<String>; 4] {
    let path_lines = search_path_lines(export);
    let source = path_lines.join("\n") + body;
    let is_used = |import: &str| uses_name(&source, imported_name(import));

    let helper_imports =
        HELPERS.lines().filter(|line| line.starts_with("import ") || line.starts_with("from "));
    let (runner, standard): (Vec<String>, Vec<String>) = helper_imports
        .chain(["import asyncio", "import sys", "from pathlib import Path"])
        .filter(|import| is_used(import))
        .map(str::to_owned)
        .partition(|import| import == "import pytest");

    // A module that the binding names is imported even if unused, since importing may have effects.
    let binding = export.binding;
    let mut program = Python.imports(binding);
    program.retain(|import| import.starts_with("import ") || is_used(import));
    let exception_imports =
        binding.exception_names.values().filter_map(|name| ExceptionName::of(export, name).import);
    let other_imports = binding.notes.imports.iter().cloned().chain(exception_imports);
    program.extend(other_imports.filter(|import| is_used(import)));
    program.retain(|import| !standard.contains(import));

    [sorted_imports(standard), runner, path_lines, sorted_imports(program)]
}

/// Statements that put the program's folders on Python's search path, in the binding's order.
fn search_path_lines(export: &Export) -> Vec<String> {
    let mut lines = Vec::new();
    // Each folder is inserted at the front, so the last is inserted first.
    for path in export.target.path.iter().rev() {
        let folder = export.project.join(&path.value);
        let parts: Vec<_> =
            folder.iter().filter(|part| *part != ".").map(|part| part.to_string_lossy()).collect();

        // pytest puts the file's folder on the path by itself.
        if !parts.is_empty() {
            let folder = string(&parts.join("/"));
            lines.push(format!("sys.path.insert(0, str(Path(__file__).parent / {folder}))"));
        }
    }
    lines
}

/// Each import once, with `import` before `from`, as isort has them.
fn sorted_imports(mut imports: Vec<String>) -> Vec<String> {
    imports.sort_by_key(|import| (import.starts_with("from"), import.clone()));
    imports.dedup();
    imports
}

/// The name that an import binds: `a` for `import a.b`, and `c` for `from a import c`.
fn imported_name(import: &str) -> &str {
    first_component(import.rsplit(' ').next().unwrap_or(import))
}

fn first_component(dotted_name: &str) -> &str {
    dotted_name.split('.').next().unwrap_or(dotted_name)
}

/// Whether some source has a name, other than as an attribute.
fn uses_name(source: &str, name: &str) -> bool {
    let is_separator =
        |character: char| !character.is_alphanumeric() && character != '_' && character != '.';
    source.split(is_separator).any(|dotted_name| first_component(dotted_name) == name)
}

/// How a file names an exception.
struct ExceptionName {
    /// The import that the name needs. A built-in exception needs none.
    import: Option<String>,
    source: String,
}

impl ExceptionName {
    /// `full_name` is `module:Class`, or the name of a built-in exception.
    fn of(export: &Export, full_name: &str) -> ExceptionName {
        let Some((module, class)) = full_name.split_once(':') else {
            return ExceptionName { import: None, source: full_name.to_owned() };
        };

        // A class such as `array.array`, once it is imported, hides the name of its module.
        let ending = format!(" import {}", first_component(module));
        let hides_module =
            |import: &String| import.starts_with("from ") && import.ends_with(&ending);
        let is_module_hidden = Python.imports(export.binding).iter().any(hides_module)
            || export.binding.notes.imports.iter().any(hides_module);

        if is_module_hidden {
            let import = format!("from {module} import {}", first_component(class));
            ExceptionName { import: Some(import), source: class.to_owned() }
        } else {
            let import = format!("import {module}");
            ExceptionName { import: Some(import), source: format!("{module}.{class}") }
        }
    }
}
