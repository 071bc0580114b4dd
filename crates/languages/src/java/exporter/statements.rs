//! Spells the statements of an exported test for JUnit.
//!
//! Where one of JUnit's own assertions judges as the oracle would, the test uses that, so that it
//! reads as a person would write it. Otherwise it uses the file's helpers, with a *matcher* such as
//! `inAnyOrder(1, 2)` for the expected value. A *sentinel* is a value that a call returns to
//! refuse.

use pertinent_binding::source::text::{separated, split_last};
use pertinent_binding::source::{Dialect, Expression};
use pertinent_binding::{BoundMethod, Crossing, Datum, DatumKind, Stub};
use pertinent_report::export::braced::{
    BracedFramework, Declaration, gives_collection, has_value, lambda_body,
};
use pertinent_report::export::{Export, Lines, StubAnswer, StubRow};
use serde_json::Value as Json;

use crate::java::dialect::{self as java, Java, notes, raw_type, simple_name, string};

pub(super) struct JUnit<'a, 'b> {
    pub export: &'a Export<'b>,
}

impl JUnit<'_, '_> {
    /// How the file names `java.util.List`.
    fn list_class(&self) -> &'static str {
        java::class(self.export.binding, "java.util.List")
    }

    /// The class literal for the exception that the binding or the specification calls `name`.
    fn exception_class(&self, name: &str) -> String {
        let exceptions = &self.export.binding.notes.exceptions;
        format!("{}.class", exceptions.get(name).map_or(name, String::as_str))
    }

    /// One of JUnit's own assertions that a value is the expected one, if one judges rightly.
    fn plain_assertion(&self, call: &Expression, actual: &str, expected: &Datum) -> Option<String> {
        // `equals` judges as the oracle does only if the call's declared type is the result's very
        // type, and that type leaves one way to have each value.
        let class = raw_type(expected.form);
        let is_declared_type = notes(call).value_type.as_ref() == Some(&expected.form.native?.name);
        if !is_declared_type
            || class == "java.lang.Object"
            || class.starts_with("java.util.Optional")
        {
            return None;
        }

        let content = if let DatumKind::Present(item) = &expected.kind { item } else { expected };
        let literal = Java.value(self.export.binding, content);
        let is_int_or_long = ["int", "integer", "long"]
            .iter()
            .any(|name| simple_name(class).eq_ignore_ascii_case(name));
        let is_enumeration_member = !literal.starts_with('"');
        let assert_equals = format!("assertEquals({literal}, {actual});");

        match &content.kind {
            DatumKind::Boolean(true) if class == "boolean" => {
                Some(format!("assertTrue({actual});"))
            }
            DatumKind::Boolean(false) if class == "boolean" => {
                Some(format!("assertFalse({actual});"))
            }
            DatumKind::Absent => Some(format!("assertNull({actual});")),
            DatumKind::Integer(_) if is_int_or_long => Some(assert_equals),
            DatumKind::Text(_) if class == "java.lang.String" => Some(assert_equals),
            DatumKind::Name(..) if is_enumeration_member => Some(assert_equals),
            DatumKind::Variable(_) if matches!(content.form.crossing, Crossing::Object(_)) => {
                Some(format!("assertSame({literal}, {actual});"))
            }
            _ => None,
        }
    }

    fn assert_throws(&self, call: &Expression, value: &str, exception: &str) -> String {
        let (leading_statements, _) = split_last(&call.source, &[]);
        let is_expression = call.method.is_none() || notes(call).is_expression;
        let body = if leading_statements.is_empty() && is_expression {
            value.to_owned()
        } else {
            format!("{{ {leading_statements}{value}; }}")
        };
        format!("assertThrows({}, () -> {body});", self.exception_class(exception))
    }

    /// One row of a stub's table, for a call of `method`.
    fn stub_row(&self, row: &StubRow, method: &BoundMethod) -> String {
        let binding = self.export.binding;
        let answer = match &row.answer {
            StubAnswer::Return(Some(result)) => format!("() -> {}", Java.value(binding, result)),
            StubAnswer::Return(None) => "() -> null".to_owned(),
            // A boxed number must be of the very class that the method returns.
            StubAnswer::Sentinel(Json::Number(number)) => {
                let result = method.natives.result.as_ref();
                let class = result.map_or("", |native| &native.notes.spelling.class);
                format!("() -> {}", java::number(binding, &number.to_string(), class))
            }
            StubAnswer::Sentinel(sentinel) => format!("() -> {}", Java.sentinel(sentinel)),
            StubAnswer::Raise(name) => {
                let name = name.as_deref().unwrap_or("RuntimeException");
                format!("throwing({})", self.exception_class(name))
            }
        };

        let StubRow { state, next_state, .. } = row;
        let name = string(&method.natives.notes.stub_method);
        let list = self.list_class();
        let arguments = separated(&row.arguments, |argument| self.matcher(argument));
        format!("new StubRow({state}, {name}, {list}.of({arguments}), {next_state}, {answer})")
    }
}

impl BracedFramework for JUnit<'_, '_> {
    fn leaf_matcher(&self, datum: &Datum) -> String {
        match &datum.kind {
            DatumKind::Integer(digits) => java::number(self.export.binding, digits, ""),
            DatumKind::Decimal(digits) => {
                format!("near(\"{digits}\", {:e})", self.export.tolerance)
            }
            DatumKind::Character(character) => {
                format!("character({})", string(&character.to_string()))
            }
            DatumKind::Text(text) => string(text),
            DatumKind::Name(name, _) => format!("named({})", string(name)),
            DatumKind::Absent => "nothing()".to_owned(),
            _ => Java.value(self.export.binding, datum),
        }
    }

    fn record_matcher(&self, fields: &[String], parts: Vec<String>) -> String {
        let fields = separated(fields, |field| string(field));
        format!("recordOf({}.of({fields}), {})", self.list_class(), parts.join(", "))
    }

    fn list_matcher(&self, items: String) -> String {
        format!("inOrder({items})")
    }

    fn comparison_arguments(&self, actual: &str, matcher: &str) -> String {
        format!("{matcher}, {actual}")
    }

    fn final_value(&self, expression: &Expression, last: &str) -> String {
        match expression.method {
            Some(method) if method.stubbed => stub_call(last, &method.natives.notes.stub_method),
            Some(method) if method.natives.awaited => match last.strip_suffix(".get()") {
                Some(future) => format!("await({future})"),
                None => last.to_owned(),
            },
            _ => last.to_owned(),
        }
    }

    fn discard(&self, call: &Expression, value: &str) -> String {
        if can_be_statement(call) { format!("{value};") } else { format!("ignore({value});") }
    }

    fn declaration(&self, expression: &Expression, value: &str, _: bool) -> Declaration {
        // An iterator or a stream can be read only once, so its items are kept in its place.
        if notes(expression).is_read_once && gives_collection(expression) {
            let declarer = format!("{}<Object>", self.list_class());
            return Declaration { declarer, value: format!("itemsOf({value})") };
        }
        let (declarer, value) = java::kept(expression, value);
        Declaration { declarer, value }
    }

    fn assert_no_sentinel(&self, call: &Expression, value: &str, sentinels: &[Json]) -> String {
        match sentinels {
            [Json::Bool(false)] if gives_boolean(call) => format!("assertTrue({value});"),
            [sentinel] => format!("assertDiffers({}, {value});", sentinel_matcher(sentinel)),
            _ => {
                let matchers = separated(sentinels, sentinel_matcher);
                format!("assertDiffers(oneOf({matchers}), {value});")
            }
        }
    }

    fn assert_allowed(&self, expression: &Expression, actual: &str, allowed: &[Datum]) -> String {
        if let [expected] = allowed {
            return self.plain_assertion(expression, actual, expected).unwrap_or_else(|| {
                format!("assertMatches({}, {actual});", self.matcher(expected))
            });
        }
        let matchers = separated(allowed, |expected| self.matcher(expected));
        format!("assertMatches(oneOf({matchers}), {actual});")
    }

    fn assert_refused(
        &self,
        call: &Expression,
        value: &str,
        exceptions: &[String],
        sentinels: &[Json],
    ) -> String {
        // A lazy collection raises only as it is read.
        let must_be_read = gives_collection(call) && sentinels.is_empty();
        let value = if must_be_read { format!("itemsOf({value})") } else { value.to_owned() };
        let body = lambda_body(call, &value, " return null;");
        let is_single_expression = body == value;

        match (exceptions, sentinels) {
            ([exception], []) if !has_value(call) || can_be_statement(call) => {
                self.assert_throws(call, &value, exception)
            }
            ([], [Json::Bool(false)]) if is_single_expression && gives_boolean(call) => {
                format!("assertFalse({value});")
            }
            ([], [sentinel]) if is_single_expression => {
                format!("assertMatches({}, {value});", sentinel_matcher(sentinel))
            }
            _ => {
                let classes = separated(exceptions, |name| self.exception_class(name));
                let mut arguments =
                    vec![format!("() -> {body}"), format!("{}.of({classes})", self.list_class())];
                arguments.extend(sentinels.iter().map(sentinel_matcher));
                format!("assertRefused({});", arguments.join(", "))
            }
        }
    }

    fn assert_equal(&self, actual: &str, expected: &str) -> String {
        format!("assertEquals({expected}, {actual});")
    }

    fn assert_different(&self, left: &str, right: &str, by_identity: bool) -> String {
        if by_identity {
            format!("assertNotSame({right}, {left});")
        } else {
            format!("assertDiffers(equalTo({right}), {left});")
        }
    }

    fn write_stub(&self, lines: &mut Lines, name: &str, stub: &Stub, rows: &[StubRow]) {
        let bound_methods = &self.export.binding.methods;
        // A stub is a proxy, which needs some interface even if the program never calls it.
        let first_method = stub.methods.first().map(|method| &bound_methods[method]);
        let interface = first_method
            .and_then(|method| method.natives.notes.stub_interface.as_deref())
            .unwrap_or("Cloneable");
        let raw_interface = interface.split('<').next().unwrap_or(interface);

        let mut arguments = vec![format!("{raw_interface}.class")];
        for row in rows {
            arguments.push(self.stub_row(row, &bound_methods[&stub.methods[row.method]]));
        }
        lines.add(format!("{interface} {name} = tableStub({});", arguments.join(",\n    ")));
    }
}

/// Rewrites `stub.method(arguments)` as a call of the helper `askStub`. The test may call observers
/// of a stub that the program's interface does not have.
fn stub_call(call: &str, method_name: &str) -> String {
    let (stub, member) = call.split_once('.').unwrap_or_default();
    let arguments_and_bracket = member.split_once('(').map_or(")", |(_, rest)| rest);
    let method_name = string(method_name);
    match arguments_and_bracket {
        ")" => format!("askStub({stub}, {method_name})"),
        // A lone `null` would be taken for the whole array of arguments.
        "null)" => format!("askStub({stub}, {method_name}, (Object) null)"),
        _ => format!("askStub({stub}, {method_name}, {arguments_and_bracket}"),
    }
}

fn sentinel_matcher(sentinel: &Json) -> String {
    if sentinel.is_null() || sentinel.is_object() {
        "nothing()".to_owned()
    } else {
        Java.sentinel(sentinel)
    }
}

fn gives_boolean(call: &Expression) -> bool {
    notes(call).value_type.as_deref() == Some("boolean")
}

/// Whether Java allows a call's last expression to stand as a statement.
fn can_be_statement(call: &Expression) -> bool {
    if call.method.is_some() {
        return notes(call).is_statement != Some(false);
    }

    // The driver has no notes on an explored call. Of those, only a cast or a field's value cannot.
    let source = &call.source;
    let is_cast = source.starts_with('(') && !source.starts_with("((");
    let is_call_or_assignment = source.ends_with(')') || source.contains(" = ");
    is_call_or_assignment && !is_cast
}
