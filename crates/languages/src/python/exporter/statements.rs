//! Writes the actions of an exported test as Python statements.
//!
//! An expected value is written as a literal where `==` compares it as the oracle would. Any other
//! is a *matcher* from the file's helpers, such as `in_any_order(1, 2)`, which is equal to every
//! value that the oracle would accept. A *sentinel* is a value that a call returns to refuse.
//!
//! A binding's call may be several statements, of which the last gives the call's value.

use pertinent_binding::source::text::{separated, split_last};
use pertinent_binding::source::{Dialect, Expression};
use pertinent_binding::{Crossing, Datum, DatumKind, Stub, ValueForm};
use pertinent_report::export::{Export, Lines, StubAnswer, StubRow, TestAction, gives_object};
use serde_json::Value as Json;

use super::ExceptionName;
use crate::python::dialect::{Python, string, tuple};

/// Python's operators for saying that two values are alike, or that they are not.
#[derive(Clone, Copy)]
struct Operators {
    equality: &'static str,
    identity: &'static str,
}

const ALIKE: Operators = Operators { equality: "==", identity: "is" };
const UNLIKE: Operators = Operators { equality: "!=", identity: "is not" };

pub(super) struct StatementWriter<'a, 'b> {
    pub export: &'a Export<'b>,
    pub lines: &'a mut Lines,
}

impl StatementWriter<'_, '_> {
    pub fn write(&mut self, action: &TestAction) {
        match action {
            TestAction::Note(text) => self.lines.add(format!("# {text}")),
            TestAction::Run(call) => self.write_call(&awaited(call)),
            TestAction::Keep { name, value } => self.write_declaration(name, &awaited(value)),
            TestAction::Expect { actual, allowed } => self.write_check(&awaited(actual), allowed),
            TestAction::Is { actual, expected } => {
                let is_singleton = ["True", "False", "None"].contains(&expected.as_str());
                let operator = if is_singleton { "is" } else { "==" };
                self.lines.add(format!("assert {} {operator} {expected}", operand(actual)));
            }
            TestAction::Agree { left, right } => {
                self.lines.add(format!("assert {left} == {right}"))
            }
            TestAction::Refuse { call, exceptions, sentinels } => {
                self.write_refusal(&awaited(call), exceptions, sentinels);
            }
            TestAction::Differ { value, others } => {
                let earlier = variable_matchers(value, others);
                self.lines.add(format!("assert {} not in {earlier}", value.source));
            }
            TestAction::StopIfAmong { value, others } => {
                let earlier = variable_matchers(value, others);
                self.write_return_if(&format!("{} in {earlier}", value.source));
            }
            TestAction::StopUnless { actual, value } => {
                self.write_return_if(&self.comparison(&actual.source, UNLIKE, value));
            }
            TestAction::Stub { name, stub, rows } => self.write_stub(name, stub, rows),
        }
    }

    fn write_return_if(&mut self, condition: &str) {
        self.lines.block(format!("if {condition}:"), "", |lines| lines.add("return"));
    }

    /// Writes all the statements of an expression but the last, and returns the last.
    fn write_leading_statements<'e>(&mut self, expression: &'e Expression) -> &'e str {
        let (leading_statements, last) = split_last(&expression.source, &['\n']);
        if !leading_statements.is_empty() {
            self.lines.add(leading_statements.trim_end().trim_end_matches(';'));
        }
        last
    }

    /// Writes a call that has no result, and must not return a sentinel.
    fn write_call(&mut self, call: &Expression) {
        match sentinels_of(call) {
            [] => self.lines.add(&call.source),
            [sentinel @ (Json::Null | Json::Bool(_))] => {
                let value = operand(self.write_leading_statements(call));
                self.lines.add(format!("assert {value} is not {}", Python.sentinel(sentinel)));
            }
            _ => self.write_declaration("_outcome", call),
        }
    }

    /// Keeps a value in a variable, and asserts that it is no sentinel.
    fn write_declaration(&mut self, name: &str, value: &Expression) {
        self.lines.add(Python.declaration(name, value));
        let sentinels = sentinels_of(value);
        if !sentinels.is_empty() {
            self.lines.add(format!("assert not ({})", is_any_sentinel(name, sentinels)));
        }
    }

    fn write_check(&mut self, actual: &Expression, allowed: &[Datum]) {
        let actual = self.write_leading_statements(actual);
        let condition = if let [expected] = allowed {
            self.comparison(actual, ALIKE, expected)
        } else {
            let matchers = allowed.iter().map(|expected| self.matcher(expected)).collect();
            format!("{actual} in {}", tuple(matchers))
        };
        self.lines.add(format!("assert {condition}"));
    }

    /// Asserts that a call raises one of some exceptions, or returns one of some sentinels.
    fn write_refusal(&mut self, call: &Expression, exceptions: &[String], sentinels: &[Json]) {
        if exceptions.is_empty() {
            self.write_refusal_by_value(call, sentinels);
            if sentinels.is_empty() {
                self.lines.add("pytest.fail(\"the specification refuses this call\")");
            }
            return;
        }

        // Where a sentinel would do as well, an exception is allowed but not required.
        let names: Vec<String> = exceptions.iter().map(|name| self.exception(name)).collect();
        let context_manager = if !sentinels.is_empty() {
            format!("contextlib.suppress({})", names.join(", "))
        } else if let [name] = &names[..] {
            format!("pytest.raises({name})")
        } else {
            format!("pytest.raises({})", tuple(names))
        };

        let export = self.export;
        self.lines.block(format!("with {context_manager}:"), "", |lines| {
            StatementWriter { export, lines }.write_refusal_by_value(call, sentinels);
        });
    }

    /// Makes a call, and asserts that it returns one of the sentinels if there are any.
    fn write_refusal_by_value(&mut self, call: &Expression, sentinels: &[Json]) {
        let value = match sentinels {
            [] => return self.lines.add(&call.source),
            [_] => operand(self.write_leading_statements(call)),
            _ => {
                // The value is compared several times, and the call must be made only once.
                self.lines.add(Python.declaration("_refusal", call));
                "_refusal".to_owned()
            }
        };
        self.lines.add(format!("assert {}", is_any_sentinel(&value, sentinels)));
    }

    fn write_stub(&mut self, name: &str, stub: &Stub, rows: &[StubRow]) {
        let methods = &self.export.binding.definitions[stub.definition].value.methods;
        let rows: Vec<String> =
            rows.iter().map(|row| self.stub_row(row, &methods[row.method].names[0])).collect();
        let is_asynchronous = methods.iter().any(|method| method.awaited);
        let close = if is_asynchronous { "], waits=True)" } else { "])" };
        self.lines.block(format!("{name} = Stub(["), close, |lines| lines.add_all(rows));
    }

    fn stub_row(&self, row: &StubRow, method_name: &str) -> String {
        let StubRow { state, next_state, .. } = row;
        let method = string(method_name);
        let arguments = separated(&row.arguments, |argument| self.matcher(argument));
        let answer = match &row.answer {
            StubAnswer::Return(Some(result)) => self.literal(result),
            StubAnswer::Return(None) => "None".to_owned(),
            StubAnswer::Sentinel(sentinel) => Python.sentinel(sentinel),
            StubAnswer::Raise(Some(name)) => self.exception(name),
            StubAnswer::Raise(None) => "RuntimeError".to_owned(),
        };
        format!("({state}, {method}, [{arguments}], {next_state}, {answer}),")
    }

    /// Source for the exception that the binding or the specification calls `name`.
    fn exception(&self, name: &str) -> String {
        match self.export.binding.exception_names.get(name) {
            Some(full_name) => ExceptionName::of(self.export, full_name).source,
            None => name.to_owned(),
        }
    }

    fn literal(&self, datum: &Datum) -> String {
        Python.value(self.export.binding, datum)
    }

    /// The condition that a value is like, or unlike, the expected one.
    fn comparison(&self, actual: &str, operators: Operators, expected: &Datum) -> String {
        let Operators { equality, identity } = operators;
        match (&expected.kind, expected.form.crossing) {
            (DatumKind::Absent, _) | (DatumKind::Variable(_), Crossing::Object(_)) => {
                format!("{} {identity} {}", operand(actual), self.literal(expected))
            }
            // With two plain lists, pytest shows where they differ.
            (DatumKind::List(items), _) if items.iter().all(|item| equals_literal(item.form)) => {
                format!("list({actual}) {equality} {}", self.literal(expected))
            }
            _ => format!("{} {equality} {}", operand(actual), self.matcher(expected)),
        }
    }

    /// Source for something that is equal to all that the oracle would take for an expected value.
    fn matcher(&self, datum: &Datum) -> String {
        let matchers = |items: &[Datum]| separated(items, |item| self.matcher(item));
        match &datum.kind {
            DatumKind::Decimal(digits) => {
                format!("near(\"{digits}\", {:e})", self.export.tolerance)
            }
            DatumKind::Name(name, _) => format!("named({})", string(name)),
            DatumKind::Unit => "Matching(\"anything\", lambda _: True)".to_owned(),
            DatumKind::Variable(name) if matches!(datum.form.crossing, Crossing::Object(_)) => {
                format!("same({name})")
            }
            DatumKind::Present(item) => self.matcher(item),
            DatumKind::List(items) => format!("in_order({})", matchers(items)),
            DatumKind::Set(items) => format!("in_any_order({})", matchers(items)),
            DatumKind::Bag(items) => format!("bag_of({})", matchers(items)),
            DatumKind::Map(entries) => {
                let entries = separated(entries, |(key, value)| {
                    format!("({}, {})", self.matcher(key), self.matcher(value))
                });
                format!("entries({entries})")
            }
            DatumKind::Record { fields: Some(fields), parts, .. } => {
                let fields = separated(fields.iter().zip(parts), |(field, part)| {
                    format!("{}: {}", string(field), self.matcher(part))
                });
                format!("record({{{fields}}})")
            }
            DatumKind::Tuple(parts) | DatumKind::Record { parts, .. } => {
                format!("components({})", matchers(parts))
            }
            _ => self.literal(datum),
        }
    }
}

/// Whether `==` compares the program's values of some form with literals as the oracle would.
fn equals_literal(form: ValueForm) -> bool {
    use Crossing::{Boolean, Captured, Character, Integer, Text};
    let needs_matcher = |part: ValueForm| {
        !matches!(
            part.crossing,
            Integer { .. } | Boolean(_) | Character | Text(_) | Crossing::Option { .. } | Captured
        )
    };
    !form.has(&needs_matcher)
}

/// The expression with `await` before its last statement, if its method is asynchronous.
fn awaited<'b>(expression: &Expression<'b>) -> Expression<'b> {
    let (leading_statements, last) = split_last(&expression.source, &['\n']);
    let is_asynchronous = expression.method.is_some_and(|method| method.natives.awaited);
    if !is_asynchronous || last.starts_with("await ") {
        return expression.clone();
    }
    Expression { source: format!("{leading_statements}await {last}"), ..expression.clone() }
}

fn sentinels_of<'b>(call: &Expression<'b>) -> &'b [Json] {
    call.method.map_or(&[], |method| &method.sentinels)
}

/// The condition that a value is one of some sentinels.
fn is_any_sentinel(value: &str, sentinels: &[Json]) -> String {
    let is_sentinel = |sentinel: &Json| {
        // `0 == False` holds in Python, so those sentinels are compared by identity.
        let operator = if matches!(sentinel, Json::Null | Json::Bool(_)) { "is" } else { "==" };
        format!("{value} {operator} {}", Python.sentinel(sentinel))
    };
    sentinels.iter().map(is_sentinel).collect::<Vec<_>>().join(" or ")
}

/// A tuple of matchers for some variables, which hold the same kind of thing as `value` gives.
fn variable_matchers(value: &Expression, variables: &[String]) -> String {
    if gives_object(value) {
        tuple(variables.iter().map(|variable| format!("same({variable})")).collect())
    } else {
        tuple(variables.to_vec())
    }
}

/// An expression, in parentheses if an operator after it could bind to a part of it.
fn operand(source: &str) -> String {
    let without_await = source.strip_prefix("await ").unwrap_or(source);
    let (before_last_operator, _) = split_last(without_await, &[' ', ',', '<', '>', '=']);
    if before_last_operator.is_empty() { source.to_owned() } else { format!("({source})") }
}
