//! Writes exported tests as a file for `cargo test`.
//!
//! From top to bottom, the file has a header, the imports, a copy of each helper that the tests
//! use, the readers, and one function for each test. A test compares only *plain* values, which
//! `values` describes, and a *reader* is a macro that makes a result plain. `refusals` spells the
//! ways in which a call can refuse.

mod refusals;
mod values;

use pertinent_binding::protocol::Fact;
use pertinent_binding::source::text::separated;
use pertinent_binding::source::{Dialect, Expression};
use pertinent_binding::{Crossing, Datum, DatumKind, ValueForm};
use pertinent_report::export::helpers::used_names;
use pertinent_report::export::readers::{Readers, ResultReader, helpers_with_tolerance};
use pertinent_report::export::{Export, ExportedTest, Lines, TestAction};

use crate::rust::dialect::{Rust, is_owned_object, operand, unwrapped};
use refusals::{assert_no_sentinel, assert_refused};
use values::TextType;

const HELPERS: &str = include_str!("../../../../drivers/rust/exported.rs");

pub(super) fn write(export: &Export) -> String {
    let mut writer =
        RustTestWriter { export, readers: Readers::default(), plain_variables: Vec::new() };
    let mut tests = Lines::new("    ");
    for test in &export.tests {
        writer.write_test(&mut tests, test);
    }

    // A macro must be defined before its first use.
    let mut body: String = writer.readers.all.iter().map(reader_macro).collect();
    body += &tests.text;

    let mut all_helpers = vec![HELPERS.trim_end().to_owned()];
    all_helpers.extend(values::variant_naming_functions(export.binding));
    let helpers = helpers_with_tolerance(&all_helpers.join("\n\n"), &body, export.tolerance);
    file_head(export) + &helpers + &body
}

/// The header and the imports.
fn file_head(export: &Export) -> String {
    let mut head = Lines::new("");
    head.add_all(export.header.iter().map(|line| format!("// {line}")));
    let dependencies = &export.target.dependencies;
    if !dependencies.is_empty() {
        let names = separated(dependencies, |dependency| dependency.value.clone());
        head.add(format!("// Its package must depend on {names}."));
    }
    head.add("#![allow(unused, unreachable_patterns, clippy::all)]\n");
    head.add_all(Rust.imports(export.binding));
    head.text
}

/// The definition of a reader. It is a macro, since the type of a result may have no name.
fn reader_macro(ResultReader { name, source }: &ResultReader) -> String {
    format!("\nmacro_rules! {name} {{\n    ($result:expr) => {{\n        {source}\n    }};\n}}\n")
}

struct RustTestWriter<'a, 'b> {
    export: &'a Export<'b>,
    readers: Readers,
    /// The variables of the current test that hold a result which is plain already.
    plain_variables: Vec<String>,
}

impl RustTestWriter<'_, '_> {
    fn write_test(&mut self, lines: &mut Lines, test: &ExportedTest) {
        self.plain_variables.clear();
        let mut statements = Vec::new();
        for (index, action) in test.actions.iter().enumerate() {
            self.readers.note_call(action);
            statements.extend(self.statements(action, test.actions.get(index + 1)));
        }
        let statements = statements.join("\n");

        lines.add(format!("\n// {}\n#[test]", test.about));
        let has_only_comments = used_names(&statements).is_empty();
        if has_only_comments {
            lines.add("#[ignore = \"no call of this test can be judged here\"]");
        }
        lines.block(format!("fn {}() {{", test.name), "}", |lines| {
            write_with_fixtures(lines, test, &statements);
        });
    }

    /// The statements for an action. `next` is the action after it.
    fn statements(&mut self, action: &TestAction, next: Option<&TestAction>) -> Vec<String> {
        match action {
            TestAction::Note(text) => vec![format!("// {text}")],
            TestAction::Run(call) => vec![call_statement(call)],
            TestAction::Keep { name, value } => self.declaration(name, value, next),
            TestAction::Expect { actual, allowed } => match &allowed[..] {
                [expected] => self.assert_value(actual, expected),
                _ => vec![assert_one_of(&actual.source, allowed)],
            },
            TestAction::Agree { left, right }
            | TestAction::Is { actual: left, expected: right } => {
                vec![format!("assert_eq!({left}, {right});")]
            }
            TestAction::Refuse { call, exceptions, sentinels } => {
                vec![assert_refused(call, exceptions, sentinels)]
            }
            // An object that a result owns cannot be any other object.
            TestAction::Differ { value, .. } | TestAction::StopIfAmong { value, .. }
                if value.form.is_some_and(is_owned_object) =>
            {
                Vec::new()
            }
            TestAction::Differ { value, others } => {
                let conditions = others.iter().map(|earlier| comparison(value, "!=", earlier));
                conditions.map(|condition| format!("assert!({condition});")).collect()
            }
            TestAction::StopIfAmong { value, others } => {
                let conditions: Vec<String> =
                    others.iter().map(|earlier| comparison(value, "==", earlier)).collect();
                vec![return_if(&conditions.join(" || "))]
            }
            TestAction::StopUnless { actual, value } => {
                let planned = values::expected(value, TextType::String);
                vec![return_if(&format!("{} != {planned}", actual.source))]
            }
            TestAction::Stub { .. } => unreachable!("Rust has no stubs"),
        }
    }

    fn declaration(
        &mut self,
        name: &str,
        value: &Expression,
        next: Option<&TestAction>,
    ) -> Vec<String> {
        // A result that is compared with several values is made plain once, since reading it may
        // consume it.
        if let Some(TestAction::Expect { allowed, .. }) = next
            && allowed.len() > 1
        {
            let plain = self.plain_value(value, allowed[0].form);
            self.plain_variables.push(name.to_owned());
            return vec![format!("let {name} = {plain};")];
        }

        let mut statements = vec![Rust.declaration(name, value)];
        statements.extend(assert_no_sentinel(value, name));
        statements
    }

    /// Source for the value of an expression in its plain form.
    fn plain_value(&mut self, actual: &Expression, form: ValueForm) -> String {
        let source = unwrapped(actual);
        if self.plain_variables.contains(&actual.source) {
            return source;
        }

        // Code with a closure or a block is too long to repeat in each assertion.
        let reader = values::read("$result", form);
        if reader.contains(['|', '{']) {
            format!("{}!({source})", self.readers.name_for(reader))
        } else {
            values::read(&source, form)
        }
    }

    /// Assertions that an expression has the expected value.
    fn assert_value(&mut self, actual: &Expression, expected: &Datum) -> Vec<String> {
        let form = expected.form;
        let is_variable = actual.method.is_none();
        if is_variable && form.has(&is_owned_object) {
            return self.assert_remaining_parts(&actual.source, expected);
        }

        let (actual, expected) = if values::compares_with_literal(form) {
            (unwrapped(actual), Rust.value(self.export.binding, expected))
        } else {
            (self.plain_value(actual, form), values::expected(expected, TextType::Str))
        };
        // A captured value need not have `Debug`, which `assert_eq!` asks for.
        let has_captured_value = form.has(&|part| matches!(part.crossing, Crossing::Captured));

        vec![match expected.as_str() {
            "true" => format!("assert!({actual});"),
            "false" => format!("assert!({});", negated(&actual)),
            // The compiler may not be able to infer the type of an empty vector.
            "vec![]" => format!("assert_eq!({}.len(), 0);", operand(&actual)),
            _ if has_captured_value => format!("assert!({actual} == {expected});"),
            _ => format!("assert_eq!({actual}, {expected});"),
        }]
    }

    /// Assertions for a variable whose objects have been moved out of it, so that only the other
    /// parts of a tuple or a record are left to compare.
    fn assert_remaining_parts(&mut self, variable: &str, expected: &Datum) -> Vec<String> {
        let (DatumKind::Tuple(parts) | DatumKind::Record { parts, .. }) = &expected.kind else {
            return Vec::new();
        };

        let mut assertions = Vec::new();
        for (source, part) in values::components(variable, expected.form).into_iter().zip(parts) {
            let component = Expression { source, form: Some(part.form), method: None };
            assertions.extend(self.assert_value(&component, part));
        }
        assertions
    }
}

/// Writes the statements of a test between its set-up and its tear-down.
fn write_with_fixtures(lines: &mut Lines, test: &ExportedTest, statements: &str) {
    // Tests run on several threads, and fixtures are for state that those would share.
    if !test.setup.is_empty() || !test.teardown.is_empty() {
        lines.add("let _turn = run_alone();");
    }
    lines.add_all(&test.setup);
    if test.teardown.is_empty() {
        lines.add(statements);
        return;
    }

    // A failure is held back until the tear-down has run.
    let catch_panic = "let _outcome = std::panic::catch_unwind(std::panic::AssertUnwindSafe(|| {";
    lines.block(catch_panic, "}));", |lines| lines.add(statements));
    lines.add_all(&test.teardown);
    lines.add("_outcome.unwrap_or_else(|panic| std::panic::resume_unwind(panic));");
}

/// A statement that makes a call with no result, and panics if the call is refused.
fn call_statement(call: &Expression) -> String {
    if let Some(assertion) = assert_no_sentinel(call, &unwrapped(call)) {
        assertion
    } else if call.returns(Fact::Result) || call.returns(Fact::Option) {
        unwrapped(call) + ";"
    } else {
        Rust.statement(call)
    }
}

/// Asserts that a variable, which holds a plain value, has one of the allowed values.
fn assert_one_of(variable: &str, allowed: &[Datum]) -> String {
    let allowed = separated(allowed, |value| values::expected(value, TextType::String));
    format!("assert!([{allowed}].iter().any(|allowed| {variable} == *allowed));")
}

/// Compares two variables that hold objects, by their addresses, or that hold captured values.
fn comparison(variable: &Expression, operator: &str, earlier: &str) -> String {
    match variable.form {
        Some(form) if matches!(form.crossing, Crossing::Object(_)) => {
            let address = |name| values::address(name, form, 0);
            format!("{} {operator} {}", address(&variable.source), address(earlier))
        }
        _ => format!("{} {operator} {earlier}", variable.source),
    }
}

fn return_if(condition: &str) -> String {
    format!("if {condition} {{\n    return;\n}}")
}

/// The negation of a condition, with no double `!`.
fn negated(condition: &str) -> String {
    match condition.strip_prefix('!') {
        Some(rest) if operand(rest) == rest => rest.to_owned(),
        _ => format!("!{}", operand(condition)),
    }
}
