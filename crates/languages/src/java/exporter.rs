//! Writes exported tests as a class for JUnit 5.
//!
//! The class has the binding's fixtures, one method for each test, and then a copy of each helper
//! that the tests use. This module lays out the file, and `statements` spells the body of each
//! test.
//!
//! The program may have a class with the same simple name as one that the file needs, such as
//! `List` or `Test`. The file then names its own class in full, and does not import it.

mod statements;

use pertinent_binding::Binding;
use pertinent_binding::source::Dialect;
use pertinent_binding::source::text::{camel_case, utf16_escaped};
use pertinent_report::export::braced::{BracedFramework, comment};
use pertinent_report::export::{Export, ExportedTest, Lines, helpers};

use crate::java::dialect::{self as java, Java, simple_name, string};
use statements::JUnit;

const INDENT: &str = "    ";

/// Classes whose members are the helpers. All but the first are also parts of the driver.
const HELPER_CLASSES: [&str; 4] = [
    include_str!("../../../../drivers/java/Exported.java"),
    include_str!("../../../../drivers/java/Values.java"),
    include_str!("../../../../drivers/java/Accessors.java"),
    include_str!("../../../../drivers/java/Isolated.java"),
];

// The parts of JUnit that the tests themselves may name, beside those that the helpers import.
const ANNOTATIONS: [&str; 4] = ["AfterEach", "BeforeEach", "DisplayName", "Test"];
const ASSERTIONS: [&str; 5] =
    ["assertEquals", "assertNotSame", "assertNull", "assertSame", "assertThrows"];

pub(super) fn write(export: &Export) -> String {
    let binding = export.binding;
    // Where an import will not do, the dialect gives a declaration for the inside of the class.
    let (mut imports, declarations): (Vec<String>, Vec<String>) =
        Java.imports(binding).into_iter().partition(|line| line.starts_with("import "));
    let tests = test_members(export, &declarations);

    let mut helper_members = helper_members();
    for import in offered_imports() {
        let full_name = import.trim_end_matches(';').rsplit(' ').next().unwrap_or_default();
        let is_name_taken = java::class(binding, full_name) == full_name;
        if is_name_taken {
            helper_members = with_full_name(&helper_members, full_name);
        } else {
            imports.push(import);
        }
    }

    let mut body = tests.clone();
    for helper in helpers::needed(&helper_members, INDENT.len(), &tests) {
        body += &format!("\n{helper}\n");
    }

    let head = file_head(export, imports, &body);
    in_ascii(&format!("{head}\n\nclass {} {{{body}}}\n", class_name(&export.stem)))
}

/// The members of the class other than its helpers: its fields, its fixtures and its tests.
fn test_members(export: &Export, declarations: &[String]) -> String {
    let binding = export.binding;
    let mut lines = Lines::new(INDENT);
    lines.depth = 1;
    if !declarations.is_empty() {
        lines.add(format!("\n{}", declarations.join("\n")));
    }
    if export.is_invented {
        lines.add(isolating_extension(binding));
    }

    // Every test has the same fixtures. But from the first that is for a static object, the set-up
    // needs that object's variable, and so goes in each test.
    let shared_count = binding.before.iter().take_while(|fixture| fixture.object.is_none()).count();
    if let Some(test) = export.tests.first() {
        write_method(&mut lines, "@BeforeEach", "setUp", &test.setup[..shared_count]);
        write_method(&mut lines, "@AfterEach", "tearDown", &test.teardown);
    }
    for test in &export.tests {
        write_test(&mut lines, export, test, &test.setup[shared_count..]);
    }
    lines.text
}

/// The field by which each regression test gets the program's static state anew.
fn isolating_extension(binding: &Binding) -> String {
    let register = java::class(binding, "org.junit.jupiter.api.extension.RegisterExtension");
    let reloaded = match &binding.notes.reloaded {
        Some(class) => format!("{class}.class"),
        None => "null".to_owned(),
    };
    format!(
        "\n@{register}\n\
         static final SeparateStatics SEPARATE_STATICS = new SeparateStatics({reloaded});"
    )
}

fn write_test(lines: &mut Lines, export: &Export, test: &ExportedTest, setup: &[String]) {
    let mut body = Lines::new(INDENT);
    body.add_all(setup);
    for action in &test.actions {
        JUnit { export }.write_action(&mut body, action);
    }
    if test.is_empty() {
        body.add("assumeTrue(false, \"no call of this test can be judged here\");");
    }

    let test_annotation = java::class(export.binding, "org.junit.jupiter.api.Test");
    let annotations = format!("@{test_annotation}\n@DisplayName({})", string(&test.about));
    write_method(lines, &annotations, &camel_case(&test.name), &[body.text]);
}

/// Writes a method, unless it would have no statements.
fn write_method(lines: &mut Lines, annotations: &str, name: &str, statements: &[String]) {
    if statements.is_empty() {
        return;
    }
    let head = format!("\n{annotations}\nvoid {name}() throws Throwable {{");
    lines.block(head, "}", |lines| lines.add(statements.join("\n").trim_end()));
}

/// The members of all the helpers' classes, as if they were members of one class.
fn helper_members() -> String {
    let bodies = HELPER_CLASSES.map(|class| {
        let (_, body) = class.split_once(" {\n").unwrap_or_default();
        body.trim_end().trim_end_matches('}')
    });
    bodies.join("\n").replace("Values.", "").replace("Accessors.", "")
}

/// Every import that the helpers or the tests might need, apart from the program's.
fn offered_imports() -> Vec<String> {
    let helper_lines = HELPER_CLASSES.iter().flat_map(|class| class.lines());
    let mut imports: Vec<String> =
        helper_lines.filter(|line| line.starts_with("import ")).map(str::to_owned).collect();
    imports.extend(ANNOTATIONS.map(|name| format!("import org.junit.jupiter.api.{name};")));
    imports.extend(
        ASSERTIONS.map(|name| format!("import static org.junit.jupiter.api.Assertions.{name};")),
    );
    imports
}

/// Source with a class's full name wherever it had the simple name.
fn with_full_name(source: &str, full_name: &str) -> String {
    let is_separator = |character: char| !character.is_alphanumeric();
    let name = simple_name(full_name);

    let mut qualified = String::new();
    for piece in source.split_inclusive(is_separator) {
        let is_member = qualified.ends_with('.');
        if !is_member && piece.trim_end_matches(is_separator) == name {
            qualified += &piece.replacen(name, full_name, 1);
        } else {
            qualified += piece;
        }
    }
    qualified
}

/// What comes before the class: the header, the package, and the imports that `body` uses.
fn file_head(export: &Export, mut imports: Vec<String>, body: &str) -> String {
    let package = export.binding.notes.package.as_deref().unwrap_or_default();
    let used_names = helpers::used_names(body);
    imports.retain(|import| {
        let (path, name) = import.trim_end_matches(';').rsplit_once('.').unwrap_or_default();
        let is_from_same_package = path.strip_prefix("import ") == Some(package);
        (name == "*" || used_names.contains(name)) && !is_from_same_package
    });
    imports.sort();
    imports.dedup();
    let (static_imports, class_imports): (Vec<String>, Vec<String>) =
        imports.into_iter().partition(|import| import.starts_with("import static"));

    let header: Vec<String> = export.header.iter().map(|line| comment(line)).collect();
    let mut paragraphs = vec![header.join("\n")];
    if !package.is_empty() {
        paragraphs.push(format!("package {package};"));
    }
    paragraphs.push(static_imports.join("\n"));
    paragraphs.push(class_imports.join("\n"));
    paragraphs.retain(|paragraph| !paragraph.is_empty());
    paragraphs.join("\n\n")
}

/// The name of the class, which is that of its file as far as Java allows.
fn class_name(file_stem: &str) -> String {
    let name = file_stem.replace(|character: char| !character.is_alphanumeric(), "_");
    if name.starts_with(char::is_alphabetic) { name } else { format!("Test{name}") }
}

/// Source with an escape for each character beyond ASCII, since the compiler may be told to read
/// any encoding.
fn in_ascii(source: &str) -> String {
    let mut ascii = String::new();
    for character in source.chars() {
        if character.is_ascii() {
            ascii.push(character);
        } else {
            ascii += &utf16_escaped(character);
        }
    }
    ascii
}
