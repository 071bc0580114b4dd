//! What the files for JUnit and `node:test` share. Their helpers have the same names, and their statements one syntax.

use pertinent_binding::source::Expression;
use pertinent_binding::source::text::{separated, split_last};
use pertinent_binding::{Crossing, Datum, Kind, Stub};
use serde_json::Value as Json;

use super::{Lines, Row, Step};

/// A framework's statements. `value` and `actual` are single expressions.
pub trait Braced {
    /// What `matches` takes for an expected value with no parts.
    fn leaf(&self, datum: &Datum) -> String;

    fn record(&self, fields: &[String], parts: Vec<String>) -> String;

    fn list(&self, items: String) -> String;

    /// A value and what it is expected to be, as the helpers take them.
    fn sides(&self, actual: &str, expected: &str) -> String;

    /// The condition that a value is the expected one.
    fn matches(&self, actual: &str, expected: &str) -> String {
        format!("matches({})", self.sides(actual, expected))
    }

    /// The last statement of an expression, with what waits for its value.
    fn settled(&self, expression: &Expression, last: &str) -> String;

    fn run(&self, call: &Expression, value: &str) -> String;

    /// What declares a variable, and the expression to assign to it. It is assigned later if `is_split`.
    fn variable(&self, expression: &Expression, value: &str, is_split: bool) -> (String, String);

    fn unrefused(&self, call: &Expression, value: &str, sentinels: &[Json]) -> String;

    fn expect(&self, expression: &Expression, actual: &str, allowed: &[Datum]) -> String;

    /// The call goes in a function, with the statements that lead to its `value`, since any of them may refuse.
    fn refuse(
        &self,
        call: &Expression,
        value: &str,
        exceptions: &[String],
        sentinels: &[Json],
    ) -> String;

    fn equal(&self, actual: &str, expected: &str) -> String;

    fn differ(&self, value: &str, other: &str, by_identity: bool) -> String;

    fn stub(&self, lines: &mut Lines, name: &str, stub: &Stub, rows: &[Row]);

    /// An expected value, as something that matches all that the oracle would take for it.
    fn expected(&self, datum: &Datum) -> String {
        let each = |items: &[Datum]| separated(items, |item| self.expected(item));
        match &datum.kind {
            Kind::Unit => "anything()".to_owned(),
            Kind::Variable(name) => same(name, is_object(datum.form.crossing)),
            Kind::Present(item) => self.expected(item),
            Kind::List(items) => self.list(each(items)),
            Kind::Set(items) => format!("inAnyOrder({})", each(items)),
            Kind::Bag(items) => format!("bagOf({})", each(items)),
            Kind::Map(pairs) => {
                let pair = |(key, own): &(Datum, Datum)| {
                    format!("tupleOf({}, {})", self.expected(key), self.expected(own))
                };
                format!("mapOf({})", separated(pairs, pair))
            }
            Kind::Record { fields: Some(fields), parts, .. } => {
                self.record(fields, parts.iter().map(|part| self.expected(part)).collect())
            }
            Kind::Tuple(parts) | Kind::Record { parts, .. } => format!("tupleOf({})", each(parts)),
            _ => self.leaf(datum),
        }
    }

    /// Adds what `last` makes of an expression's value, after the statements that lead to it. Those get a block,
    /// since they may declare the same variables at each call.
    fn using(&self, lines: &mut Lines, expression: &Expression, last: impl FnOnce(&str) -> String) {
        let (before, value) = split_last(&expression.source, &[]);
        let last = last(&self.settled(expression, value));
        if before.is_empty() {
            lines.add(last);
        } else {
            lines.block("{", "}", |lines| lines.add(format!("{}\n{last}", before.trim_end())));
        }
    }

    fn step(&self, lines: &mut Lines, step: &Step) {
        let by_identity =
            |value: &Expression| value.form.is_some_and(|form| is_object(form.crossing));
        let stop = |lines: &mut Lines, condition: String| {
            lines.block(format!("if ({condition}) {{"), "}", |lines| lines.add("return;"));
        };
        match step {
            Step::Note(text) => lines.add(comment(text)),
            Step::Run(call) if sentinels(call).is_empty() => {
                self.using(lines, call, |value| self.run(call, value))
            }
            Step::Run(call) => {
                self.using(lines, call, |value| self.unrefused(call, value, sentinels(call)))
            }
            Step::Keep { name, value } => {
                let is_split = !split_last(&value.source, &[]).0.is_empty();
                if is_split {
                    lines.add(format!("{} {name};", self.variable(value, "", true).0));
                }
                self.using(lines, value, |last| match self.variable(value, last, is_split) {
                    (_, last) if is_split => format!("{name} = {last};"),
                    (declarer, last) => format!("{declarer} {name} = {last};"),
                });
                if !sentinels(value).is_empty() {
                    lines.add(self.unrefused(value, name, sentinels(value)));
                }
            }
            Step::Expect { actual, allowed } => {
                self.using(lines, actual, |value| self.expect(actual, value, allowed))
            }
            Step::Is { actual, expected } => lines.add(self.equal(actual, expected)),
            Step::Agree { left, right } => {
                lines.add(format!("assertMatches({});", self.sides(left, &same(right, false))))
            }
            Step::Refuse { call, exceptions, sentinels: own } => {
                let last = self.settled(call, split_last(&call.source, &[]).1);
                lines.add(self.refuse(
                    call,
                    &last,
                    exceptions,
                    if has_value(call) { own } else { &[] },
                ));
            }
            Step::Differ { value, others } => {
                others.iter().for_each(|other| {
                    lines.add(self.differ(&value.source, other, by_identity(value)))
                });
            }
            Step::StopIfAmong { value, others } => {
                let is_it =
                    |other: &String| self.matches(&value.source, &same(other, by_identity(value)));
                stop(lines, others.iter().map(is_it).collect::<Vec<_>>().join(" || "));
            }
            Step::StopUnless { actual, value } => {
                stop(lines, format!("!{}", self.matches(&actual.source, &self.expected(value))));
            }
            Step::Stub { name, stub, rows } => self.stub(lines, name, stub, rows),
        }
    }
}

fn is_object(crossing: &Crossing) -> bool {
    matches!(crossing, Crossing::Object(_))
}

pub fn is_collection(expression: &Expression) -> bool {
    expression.form.is_some_and(|form| matches!(form.crossing, Crossing::Collection { .. }))
}

fn same(variable: &str, by_identity: bool) -> String {
    format!("{}({variable})", if by_identity { "sameAs" } else { "equalTo" })
}

/// Does a call end in an expression that gives something?
pub fn has_value(call: &Expression) -> bool {
    call.method.is_none_or(|method| method.natives.notes.has_value)
}

/// The values by which a call can refuse.
fn sentinels<'b>(call: &Expression<'b>) -> &'b [Json] {
    call.method.filter(|_| has_value(call)).map_or(&[], |method| &method.sentinels)
}

/// Java reads `\u` as an escape even in a comment.
pub fn comment(text: &str) -> String {
    format!("// {}", text.replace('\\', r"\\"))
}

/// The body of a function that makes a call and returns its value, or `nothing` if it has none.
pub fn function_body(call: &Expression, value: &str, nothing: &str) -> String {
    let before = split_last(&call.source, &[]).0;
    match (before, has_value(call)) {
        ("", true) => value.to_owned(),
        (_, true) => format!("{{ {before}return {value}; }}"),
        (_, false) => format!("{{ {before}{value};{nothing} }}"),
    }
}
