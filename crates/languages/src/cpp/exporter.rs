//! Writes exported tests as a file for GoogleTest.
//!
//! From top to bottom, the file has a header, the includes, a copy of each helper that the tests
//! use, the readers, and one `TEST` for each test. A test compares only *plain* values, which
//! `values` describes, and a *reader* is a function that makes a result plain. `assertions` spells
//! GoogleTest's macros, and the ways in which a call can refuse.

mod assertions;
mod values;

use pertinent_binding::protocol::Fact;
use pertinent_binding::source::text::{pascal_case, snake_case};
use pertinent_binding::source::{Dialect, Expression};
use pertinent_binding::{Crossing, Datum, ValueForm};
use pertinent_report::export::helpers::used_names;
use pertinent_report::export::readers::{Readers, ResultReader, helpers_with_tolerance};
use pertinent_report::export::{Export, ExportedTest, Lines, TestAction};

use crate::cpp::dialect::{Cpp, awaited};
use assertions::{assert_equal, assert_false, assert_no_sentinel, assert_refused, assert_true};

const HELPERS: &str = include_str!("../../../../drivers/cpp/exported.hpp");

/// The standard headers, each with the names that need it.
const STANDARD_HEADERS: [(&str, &[&str]); 13] = [
    ("algorithm", &["is_permutation", "max"]),
    ("cctype", &["tolower"]),
    ("cmath", &["abs"]),
    ("iomanip", &["setprecision"]),
    ("iterator", &["next"]),
    ("memory", &["addressof"]),
    ("optional", &["optional", "nullopt"]),
    ("sstream", &["ostringstream", "ostream"]),
    ("stdexcept", &["runtime_error"]),
    ("string", &["string"]),
    ("tuple", &["tuple", "make_tuple", "tie"]),
    ("type_traits", &["is_polymorphic_v"]),
    ("vector", &["vector"]),
];

/// A test may make an object or a call for its effect alone.
const ALLOWED_WARNINGS: &str = r#"#ifdef __GNUC__
#pragma GCC diagnostic ignored "-Wunused-variable"
#pragma GCC diagnostic ignored "-Wunused-but-set-variable"
#pragma GCC diagnostic ignored "-Wunused-result"
#endif
"#;

pub(super) fn write(export: &Export) -> String {
    let mut writer =
        GoogleTestWriter { export, readers: Readers::default(), plain_variables: Vec::new() };
    let mut tests = Lines::new("    ");
    for test in &export.tests {
        writer.write_test(&mut tests, test);
    }

    let mut body: String = writer.readers.all.iter().map(reader_function).collect();
    body += &tests.text;
    let body = helpers_with_tolerance(HELPERS, &body, export.tolerance) + &body;

    let head = file_head(export, &body);
    format!("{head}{ALLOWED_WARNINGS}\nnamespace {{\n{body}\n}}  // namespace\n")
}

/// The header and the includes that `body` needs, with a blank line after each group.
fn file_head(export: &Export, body: &str) -> String {
    let used = used_names(body);
    let program_includes = Cpp.imports(export.binding);
    let mut standard_includes = Vec::new();
    for (header, names) in STANDARD_HEADERS {
        let include = format!("#include <{header}>");
        if names.iter().any(|name| used.contains(name)) && !program_includes.contains(&include) {
            standard_includes.push(include);
        }
    }

    let header = export.header.iter().map(|line| comment(line)).collect();
    let runner_include = vec!["#include <gtest/gtest.h>".to_owned()];
    let mut head = String::new();
    for group in [header, program_includes, runner_include, standard_includes] {
        if !group.is_empty() {
            head += &format!("{}\n\n", group.join("\n"));
        }
    }
    head
}

/// The definition of a reader, after an alias for the plain type that it returns. The reader's
/// source is that type, and then on a new line the expression that reads the variable `result`.
fn reader_function(ResultReader { name, source }: &ResultReader) -> String {
    let (plain_type, expression) = source.split_once('\n').unwrap_or_default();
    let alias = pascal_case(name);
    format!(
        "\nusing {alias} = {plain_type};\n\
         template <class T>\n\
         {alias} {name}(T&& result) {{\n    return {expression};\n}}\n"
    )
}

/// A line comment. A backslash at its end, or the trigraph `??/`, would carry it on to the next
/// line, so a full stop follows those.
fn comment(text: &str) -> String {
    if text.ends_with(['\\', '/']) { format!("// {text}.") } else { format!("// {text}") }
}

/// An expression whose value is plain.
#[derive(Clone)]
struct PlainValue {
    source: String,
    type_name: String,
}

struct GoogleTestWriter<'a, 'b> {
    export: &'a Export<'b>,
    readers: Readers,
    /// The variables of the current test that hold a result which is plain already.
    plain_variables: Vec<PlainValue>,
}

impl GoogleTestWriter<'_, '_> {
    fn write_test(&mut self, lines: &mut Lines, test: &ExportedTest) {
        self.plain_variables.clear();
        let mut suite = pascal_case(&snake_case(&test.class));
        suite.retain(|character| character.is_ascii_alphanumeric());

        lines.add(format!("\n{}", comment(&test.about)));
        lines.block(format!("TEST({suite}Test, {}) {{", pascal_case(&test.name)), "}", |lines| {
            lines.add_all(&test.setup);
            // A failed assertion returns at once, so the tear-down is left to a destructor.
            if !test.teardown.is_empty() {
                lines.block("const Finally tear_down([&] {", "});", |lines| {
                    lines.add_all(&test.teardown);
                });
            }

            for (index, action) in test.actions.iter().enumerate() {
                self.readers.note_call(action);
                self.write_action(lines, action, test.actions.get(index + 1));
            }
            if test.is_empty() {
                lines.add("GTEST_SKIP() << \"no call of this test can be judged here\";");
            }
        });
    }

    /// `next` is the action after `action`.
    fn write_action(&mut self, lines: &mut Lines, action: &TestAction, next: Option<&TestAction>) {
        match action {
            TestAction::Note(text) => lines.add(comment(text)),
            TestAction::Run(call) => match assert_no_sentinel(call, &awaited(call)) {
                Some(assertion) => lines.add(assertion),
                None => lines.add(Cpp.statement(call)),
            },
            TestAction::Keep { name, value } => self.write_declaration(lines, name, value, next),
            TestAction::Expect { actual, allowed } => {
                lines.add(self.assert_allowed(actual, allowed))
            }
            TestAction::Agree { left, right }
            | TestAction::Is { actual: left, expected: right } => {
                lines.add(format!("ASSERT_EQ({left}, {right});"));
            }
            TestAction::Refuse { call, exceptions, sentinels } => {
                lines.add(assert_refused(self.export.binding, call, exceptions, sentinels));
            }
            TestAction::Differ { value, others } => {
                lines.add_all(others.iter().map(|earlier| assert_false(&is_same(value, earlier))));
            }
            TestAction::StopIfAmong { value, others } => {
                let conditions: Vec<String> =
                    others.iter().map(|earlier| is_same(value, earlier)).collect();
                write_return_if(lines, &conditions.join(" || "));
            }
            TestAction::StopUnless { actual, value } => {
                // The helpers' types have `==`, but no `!=`.
                let (actual, planned) = self.plain_sides(actual, value);
                write_return_if(lines, &format!("!({actual} == {planned})"));
            }
            TestAction::Stub { .. } => unreachable!("C++ has no stubs"),
        }
    }

    fn write_declaration(
        &mut self,
        lines: &mut Lines,
        name: &str,
        value: &Expression,
        next: Option<&TestAction>,
    ) {
        // A result that is compared with several values is made plain once.
        if let Some(TestAction::Expect { allowed, .. }) = next
            && allowed.len() > 1
        {
            let PlainValue { source, type_name } = self.plain_value(value, allowed[0].form);
            lines.add(format!("const auto {name} = {source};"));
            self.plain_variables.push(PlainValue { source: name.to_owned(), type_name });
            return;
        }

        // The variable for a nullable result holds what was behind it, which cannot be compared
        // with a sentinel. Only a new object's pointer is kept as it is.
        lines.add(Cpp.declaration(name, value));
        let is_pointer_kept = value.form.is_none() && !value.returns(Fact::Optional);
        if !value.returns(Fact::Nullable) || is_pointer_kept {
            lines.add_all(assert_no_sentinel(value, name));
        }
    }

    fn assert_allowed(&mut self, actual: &Expression, allowed: &[Datum]) -> String {
        if let [expected] = allowed {
            let (actual, expected) = self.plain_sides(actual, expected);
            return assert_equal(&actual, &expected);
        }

        let mut conditions = Vec::new();
        for expected in allowed {
            let (actual, expected) = self.plain_sides(actual, expected);
            conditions.push(format!("{actual} == {expected}"));
        }
        assert_true(&conditions.join(" || "))
    }

    /// Source for an actual value and for an expected value, in the same plain type.
    fn plain_sides(&mut self, actual: &Expression, expected: &Datum) -> (String, String) {
        let PlainValue { source, type_name } = self.plain_value(actual, expected.form);
        (source, values::expected(self.export.binding, expected, &type_name))
    }

    /// The value of an expression in its plain form.
    fn plain_value(&mut self, actual: &Expression, form: ValueForm) -> PlainValue {
        let source = awaited(actual);
        if let Some(variable) = self.plain_variables.iter().find(|known| known.source == source) {
            return variable.clone();
        }
        let plain_type = values::plain_type(form);

        // A variable already holds what was behind the result's pointer or wrapper.
        let mut native = form.native.cloned().unwrap_or_default();
        if actual.method.is_none() {
            native.notes.facts.retain(|&fact| fact != Fact::Behind);
        }
        let form = ValueForm { native: Some(&native), ..form };

        // A value with parts is looked at several times, so it must go through a reader.
        if form.parts().is_empty() {
            return PlainValue { source: values::read(&source, form), type_name: plain_type };
        }
        let reader =
            self.readers.name_for(format!("{plain_type}\n{}", values::read("result", form)));
        PlainValue { source: format!("{reader}({source})"), type_name: pascal_case(&reader) }
    }
}

/// The condition that two variables hold the same object, or equal captured values.
fn is_same(variable: &Expression, earlier: &str) -> String {
    match variable.form {
        Some(form) if matches!(form.crossing, Crossing::Object(_)) => {
            let address = |name| values::address(name, form);
            format!("{} == {}", address(&variable.source), address(earlier))
        }
        _ => format!("{} == {earlier}", variable.source),
    }
}

fn write_return_if(lines: &mut Lines, condition: &str) {
    lines.block(format!("if ({condition}) {{"), "}", |lines| lines.add("return;"));
}
