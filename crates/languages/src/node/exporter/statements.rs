//! Spells the statements of an exported test for `node:test`.
//!
//! Where one of Node's strict assertions judges as the oracle would, the test uses that, so that it
//! reads as a person would write it. Otherwise it uses the file's helpers, with a *matcher* such as
//! `inAnyOrder(1, 2)` for the expected value. A *sentinel* is a value that a call returns to
//! refuse.

use pertinent_binding::source::text::{separated, split_last};
use pertinent_binding::source::{Dialect, Expression};
use pertinent_binding::{Crossing, Datum, DatumKind, Stub};
use pertinent_report::export::braced::{
    BracedFramework, Declaration, gives_collection, lambda_body,
};
use pertinent_report::export::helpers::used_names;
use pertinent_report::export::{Export, Lines, StubAnswer, StubRow};
use serde_json::Value as Json;

use crate::node::dialect::{self as node, Node, object, string};

pub(super) struct NodeTest<'a, 'b> {
    pub export: &'a Export<'b>,
}

impl NodeTest<'_, '_> {
    fn literal(&self, datum: &Datum) -> String {
        Node.value(self.export.binding, datum)
    }

    /// Source for the class of an exception. If the file cannot reach the class, it is the
    /// exception's name as a string, which only the helpers understand.
    fn exception(&self, name: &str) -> String {
        match self.export.binding.notes.exceptions.get(name) {
            Some(class) => class.clone(),
            None => string(name),
        }
    }

    fn stub_row(&self, row: &StubRow, method_name: &str) -> String {
        let answer = match &row.answer {
            StubAnswer::Return(None) => "() => {}".to_owned(),
            StubAnswer::Return(Some(result)) => {
                // Without parentheses, an object would be read as the body of the function.
                let value = self.literal(result);
                let is_object = value.starts_with('{');
                if is_object { format!("() => ({value})") } else { format!("() => {value}") }
            }
            StubAnswer::Sentinel(sentinel) => format!("() => {}", Node.sentinel(sentinel)),
            StubAnswer::Raise(Some(name)) => format!("throwing({})", self.exception(name)),
            StubAnswer::Raise(None) => "throwing(Error)".to_owned(),
        };

        let StubRow { state, next_state, .. } = row;
        let method = string(method_name);
        let arguments = separated(&row.arguments, |argument| self.matcher(argument));
        format!("[{state}, {method}, [{arguments}], {next_state}, {answer}],")
    }
}

impl BracedFramework for NodeTest<'_, '_> {
    fn leaf_matcher(&self, datum: &Datum) -> String {
        match &datum.kind {
            DatumKind::Decimal(digits) => format!("near({digits}, {:e})", self.export.tolerance),
            DatumKind::Name(name, None) => format!("named({})", string(name)),
            DatumKind::Name(_, Some(_)) => format!("sameAs({})", self.literal(datum)),
            _ => self.literal(datum),
        }
    }

    fn record_matcher(&self, fields: &[String], parts: Vec<String>) -> String {
        format!("recordOf({})", object(fields.iter().zip(parts)))
    }

    fn list_matcher(&self, items: String) -> String {
        format!("[{items}]")
    }

    fn comparison_arguments(&self, actual: &str, matcher: &str) -> String {
        format!("{actual}, {matcher}")
    }

    fn final_value(&self, expression: &Expression, last: &str) -> String {
        let is_asynchronous = expression.method.is_some_and(|method| method.natives.awaited);
        if !is_asynchronous {
            return last.to_owned();
        }

        // A space outside all brackets means an operator, to which `await` would bind too tightly.
        let (before_last_space, _) = split_last(last.trim_start_matches("new "), &[' ']);
        let awaited = if last.starts_with("await ") {
            last.to_owned()
        } else if before_last_space.is_empty() {
            format!("await {last}")
        } else {
            format!("await ({last})")
        };
        if gives_collection(expression) { format!("await collected({awaited})") } else { awaited }
    }

    fn discard(&self, _: &Expression, value: &str) -> String {
        format!("{value};")
    }

    fn declaration(
        &self,
        expression: &Expression,
        value: &str,
        is_assigned_later: bool,
    ) -> Declaration {
        let declarer = if is_assigned_later { "let" } else { "const" };
        Declaration { declarer: declarer.to_owned(), value: read_at_once(expression, value) }
    }

    fn assert_no_sentinel(&self, _: &Expression, value: &str, sentinels: &[Json]) -> String {
        if let [sentinel] = sentinels {
            return format!("assert.notEqual({value}, {});", Node.sentinel(sentinel));
        }
        format!("assert.ok(!{}.includes({value}));", sentinel_array(sentinels))
    }

    fn assert_allowed(&self, _: &Expression, actual: &str, allowed: &[Datum]) -> String {
        if let [expected] = allowed
            && suits_strict_equality(expected)
        {
            return format!("assert.equal({actual}, {});", self.literal(expected));
        }
        let matchers = separated(allowed, |expected| self.matcher(expected));
        format!("assertMatches({actual}, {matchers});")
    }

    fn assert_refused(
        &self,
        call: &Expression,
        value: &str,
        exceptions: &[String],
        sentinels: &[Json],
    ) -> String {
        let body = lambda_body(call, &read_at_once(call, value), "");
        let is_single_expression = body == value;
        let is_asynchronous = used_names(&body).contains("await");
        let lambda =
            if is_asynchronous { format!("async () => {body}") } else { format!("() => {body}") };

        let exceptions: Vec<String> = exceptions.iter().map(|name| self.exception(name)).collect();
        let is_class = |exception: &str| !exception.starts_with('"');
        match (&exceptions[..], sentinels) {
            ([], [sentinel]) if is_single_expression => {
                format!("assert.equal({value}, {});", Node.sentinel(sentinel))
            }
            ([exception], []) if is_class(exception) && is_asynchronous => {
                format!("await assert.rejects({lambda}, {exception});")
            }
            ([exception], []) if is_class(exception) => {
                format!("assert.throws({lambda}, {exception});")
            }
            (_, []) => format!("await assertRefused({lambda}, [{}]);", exceptions.join(", ")),
            _ => {
                let sentinels = sentinel_array(sentinels);
                format!("await assertRefused({lambda}, [{}], {sentinels});", exceptions.join(", "))
            }
        }
    }

    fn assert_equal(&self, actual: &str, expected: &str) -> String {
        format!("assert.deepEqual({actual}, {expected});")
    }

    fn assert_different(&self, left: &str, right: &str, by_identity: bool) -> String {
        if by_identity {
            format!("assert.notEqual({left}, {right});")
        } else {
            format!("assert.ok(!areEqual({left}, {right}));")
        }
    }

    fn write_stub(&self, lines: &mut Lines, name: &str, stub: &Stub, rows: &[StubRow]) {
        let binding = self.export.binding;
        let definition = &binding.definitions[stub.definition].value;

        let mut options = Vec::new();
        if definition.methods.iter().any(|method| method.awaited) {
            options.push(("waits", "true".to_owned()));
        }
        if !definition.implementation.is_empty() {
            let class = node::expression(binding, &definition.implementation);
            options.push(("like", class.to_owned()));
        }

        let method_names = separated(&definition.methods, |method| string(&method.names[0]));
        let open = format!("const {name} = tableStub(context, [{method_names}], [");
        let close =
            if options.is_empty() { "]);".to_owned() } else { format!("], {});", object(options)) };
        lines.block(open, &close, |lines| {
            for row in rows {
                lines.add(self.stub_row(row, &definition.methods[row.method].names[0]));
            }
        });
    }
}

/// The value of a call, with any collection read at once. The collection may be an iterator, which
/// runs the program's code as it is read, and can be read only once.
fn read_at_once(call: &Expression, value: &str) -> String {
    let is_unread =
        gives_collection(call) && call.method.is_some() && !value.starts_with("await collected(");
    if is_unread { format!("await collected({value})") } else { value.to_owned() }
}

/// Whether strict equality judges a value as the oracle would. For numbers it does not, since it
/// tells 0 from -0, and 1 from 1n.
fn suits_strict_equality(expected: &Datum) -> bool {
    use Crossing::{Boolean, Character, Names, Object, Text};
    matches!(
        expected.form.crossing,
        Boolean(_) | Character | Text(_) | Object(_) | Names { enumeration: Some(_), .. }
    )
}

fn sentinel_array(sentinels: &[Json]) -> String {
    format!("[{}]", separated(sentinels, |sentinel| Node.sentinel(sentinel)))
}
