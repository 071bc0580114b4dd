//! What the exported files for JUnit and `node:test` share.
//!
//! Java and JavaScript have much the same statements, and their helpers have the same names. So the
//! provided methods of [`BracedFramework`] write each action, and a framework only spells the
//! pieces in which the two differ. A *matcher* is an expression that the helper `matches` accepts
//! for an expected value, such as `inAnyOrder(1, 2)`.
//!
//! A binding's call may be several statements. Its *value* is then the last of them, and the others
//! must come first wherever the value is used.

use pertinent_binding::source::Expression;
use pertinent_binding::source::text::{separated, split_last};
use pertinent_binding::{Crossing, Datum, DatumKind, Stub};
use serde_json::Value as Json;

use super::{Lines, StubRow, TestAction, gives_object};

/// The two halves of a variable's declaration.
pub struct Declaration {
    /// What goes before the name: a type, or a keyword such as `const`.
    pub declarer: String,
    /// The expression to assign.
    pub value: String,
}

/// A framework's statements. Each `value` and `actual` is the source of a single expression.
pub trait BracedFramework {
    /// The matcher for a value with no parts.
    fn leaf_matcher(&self, datum: &Datum) -> String;

    /// The matcher for a record, from the names of its fields and a matcher for each.
    fn record_matcher(&self, fields: &[String], parts: Vec<String>) -> String;

    /// The matcher for a list, from the matchers of its items with commas between them.
    fn list_matcher(&self, items: String) -> String;

    /// A value and its matcher as two arguments, in the order that the helpers take them.
    fn comparison_arguments(&self, actual: &str, matcher: &str) -> String;

    /// The value of an expression whose last statement is `last`, waited for if it is asynchronous.
    fn final_value(&self, expression: &Expression, last: &str) -> String;

    /// A statement that evaluates the value of a call, and drops it.
    fn discard(&self, call: &Expression, value: &str) -> String;

    /// How to keep the value of an expression in a variable, which `is_assigned_later` than it is
    /// declared.
    fn declaration(
        &self,
        expression: &Expression,
        value: &str,
        is_assigned_later: bool,
    ) -> Declaration;

    /// Asserts that the value of a call is none of some sentinels.
    fn assert_no_sentinel(&self, call: &Expression, value: &str, sentinels: &[Json]) -> String;

    /// Asserts that the value of an expression is one of those allowed.
    fn assert_allowed(&self, expression: &Expression, actual: &str, allowed: &[Datum]) -> String;

    /// Asserts that a call is refused. All the call's statements must go in the assertion, since
    /// any of them may raise.
    fn assert_refused(
        &self,
        call: &Expression,
        value: &str,
        exceptions: &[String],
        sentinels: &[Json],
    ) -> String;

    /// Asserts that two values are equal, as the test runner compares them.
    fn assert_equal(&self, actual: &str, expected: &str) -> String;

    /// Asserts that two variables do not hold the same object, or equal values.
    fn assert_different(&self, left: &str, right: &str, by_identity: bool) -> String;

    /// Declares a variable for a stub that answers from a table.
    fn write_stub(&self, lines: &mut Lines, name: &str, stub: &Stub, rows: &[StubRow]);

    /// A matcher that accepts everything that the oracle would take for an expected value.
    fn matcher(&self, datum: &Datum) -> String {
        let matchers = |items: &[Datum]| separated(items, |item| self.matcher(item));
        match &datum.kind {
            DatumKind::Unit => "anything()".to_owned(),
            DatumKind::Variable(name) => {
                let by_identity = matches!(datum.form.crossing, Crossing::Object(_));
                variable_matcher(name, by_identity)
            }
            DatumKind::Present(item) => self.matcher(item),
            DatumKind::List(items) => self.list_matcher(matchers(items)),
            DatumKind::Set(items) => format!("inAnyOrder({})", matchers(items)),
            DatumKind::Bag(items) => format!("bagOf({})", matchers(items)),
            DatumKind::Map(entries) => {
                let entries = separated(entries, |(key, value)| {
                    format!("tupleOf({}, {})", self.matcher(key), self.matcher(value))
                });
                format!("mapOf({entries})")
            }
            DatumKind::Record { fields: Some(fields), parts, .. } => {
                self.record_matcher(fields, parts.iter().map(|part| self.matcher(part)).collect())
            }
            DatumKind::Tuple(parts) | DatumKind::Record { parts, .. } => {
                format!("tupleOf({})", matchers(parts))
            }
            _ => self.leaf_matcher(datum),
        }
    }

    fn write_action(&self, lines: &mut Lines, action: &TestAction) {
        let matches = |actual: &str, matcher: &str| {
            format!("matches({})", self.comparison_arguments(actual, matcher))
        };

        match action {
            TestAction::Note(text) => lines.add(comment(text)),
            TestAction::Run(call) => {
                self.write_with_value(lines, call, |value| match sentinels_of(call) {
                    [] => self.discard(call, value),
                    sentinels => self.assert_no_sentinel(call, value, sentinels),
                });
            }
            TestAction::Keep { name, value } => self.write_declaration(lines, name, value),
            TestAction::Expect { actual, allowed } => {
                self.write_with_value(lines, actual, |value| {
                    self.assert_allowed(actual, value, allowed)
                });
            }
            TestAction::Is { actual, expected } => lines.add(self.assert_equal(actual, expected)),
            TestAction::Agree { left, right } => {
                let arguments = self.comparison_arguments(left, &format!("equalTo({right})"));
                lines.add(format!("assertMatches({arguments});"));
            }
            TestAction::Refuse { call, exceptions, sentinels } => {
                let (_, last) = split_last(&call.source, &[]);
                let value = self.final_value(call, last);
                let sentinels = if has_value(call) { &sentinels[..] } else { &[] };
                lines.add(self.assert_refused(call, &value, exceptions, sentinels));
            }
            TestAction::Differ { value, others } => {
                for earlier in others {
                    lines.add(self.assert_different(&value.source, earlier, gives_object(value)));
                }
            }
            TestAction::StopIfAmong { value, others } => {
                let conditions: Vec<String> = others
                    .iter()
                    .map(|earlier| variable_matcher(earlier, gives_object(value)))
                    .map(|matcher| matches(&value.source, &matcher))
                    .collect();
                write_return_if(lines, &conditions.join(" || "));
            }
            TestAction::StopUnless { actual, value } => {
                let is_planned = matches(&actual.source, &self.matcher(value));
                write_return_if(lines, &format!("!{is_planned}"));
            }
            TestAction::Stub { name, stub, rows } => self.write_stub(lines, name, stub, rows),
        }
    }

    /// Keeps the value of an expression in a new variable, and asserts that it is no sentinel.
    fn write_declaration(&self, lines: &mut Lines, name: &str, expression: &Expression) {
        // Several statements go in a block, so the variable must be declared before that block.
        let (leading_statements, _) = split_last(&expression.source, &[]);
        let is_assigned_later = !leading_statements.is_empty();
        if is_assigned_later {
            let Declaration { declarer, .. } = self.declaration(expression, "", is_assigned_later);
            lines.add(format!("{declarer} {name};"));
        }

        self.write_with_value(lines, expression, |value| {
            let Declaration { declarer, value } =
                self.declaration(expression, value, is_assigned_later);
            if is_assigned_later {
                format!("{name} = {value};")
            } else {
                format!("{declarer} {name} = {value};")
            }
        });

        let sentinels = sentinels_of(expression);
        if !sentinels.is_empty() {
            lines.add(self.assert_no_sentinel(expression, name, sentinels));
        }
    }

    /// Writes the statement that `use_value` makes of an expression's value. Any statements that
    /// lead to the value get a block with it, since they may declare the same variables at each
    /// call.
    fn write_with_value(
        &self,
        lines: &mut Lines,
        expression: &Expression,
        use_value: impl FnOnce(&str) -> String,
    ) {
        let (leading_statements, last) = split_last(&expression.source, &[]);
        let statement = use_value(&self.final_value(expression, last));
        if leading_statements.is_empty() {
            lines.add(statement);
        } else {
            lines.block("{", "}", |lines| {
                lines.add(leading_statements.trim_end());
                lines.add(statement);
            });
        }
    }
}

fn write_return_if(lines: &mut Lines, condition: &str) {
    lines.block(format!("if ({condition}) {{"), "}", |lines| lines.add("return;"));
}

/// The matcher for what a variable holds.
fn variable_matcher(variable: &str, by_identity: bool) -> String {
    if by_identity { format!("sameAs({variable})") } else { format!("equalTo({variable})") }
}

pub fn gives_collection(expression: &Expression) -> bool {
    expression.form.is_some_and(|form| matches!(form.crossing, Crossing::Collection { .. }))
}

/// Whether a call ends in an expression that gives something, which a `void` method does not.
pub fn has_value(call: &Expression) -> bool {
    call.method.is_none_or(|method| method.natives.notes.has_value)
}

/// The values by which a call can refuse.
fn sentinels_of<'b>(call: &Expression<'b>) -> &'b [Json] {
    match call.method {
        Some(method) if has_value(call) => &method.sentinels,
        _ => &[],
    }
}

/// A line comment. Backslashes are doubled, since Java reads `\u` as an escape even in a comment.
pub fn comment(text: &str) -> String {
    format!("// {}", text.replace('\\', r"\\"))
}

/// The body of a lambda that makes a call and returns the call's `value`. If the call has no value,
/// the body ends in `empty_return`.
pub fn lambda_body(call: &Expression, value: &str, empty_return: &str) -> String {
    let (leading_statements, _) = split_last(&call.source, &[]);
    if !has_value(call) {
        format!("{{ {leading_statements}{value};{empty_return} }}")
    } else if leading_statements.is_empty() {
        value.to_owned()
    } else {
        format!("{{ {leading_statements}return {value}; }}")
    }
}
