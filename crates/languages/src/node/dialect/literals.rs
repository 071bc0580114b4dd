//! Spells the arguments and results of an explored JavaScript class.
//!
//! A result is spelt so that `assert.deepStrictEqual` finds the literal equal to it.

use pertinent_binding::protocol::{ShapedContent, ShapedValue, WireText};
use pertinent_binding::source::text::separated;
use pertinent_binding::source::{LiteralScope, Literals, json_quoted};

use super::{Node, is_identifier};

/// In UTF-16 units. A longer literal would make a test hard to read. The driver cuts texts off
/// just after this.
const LONGEST_LITERAL: usize = 300;

impl Literals for Node {
    fn argument(&self, value: &ShapedValue, scope: LiteralScope) -> String {
        literal(value, scope)
    }

    fn expected(&self, value: &ShapedValue, scope: LiteralScope) -> Option<String> {
        let expected = literal(value, scope);
        (expected.encode_utf16().count() <= LONGEST_LITERAL).then_some(expected)
    }

    fn shown(&self, value: &ShapedValue, printed: Option<&str>, scope: LiteralScope) -> String {
        match (self.expected(value, scope), printed) {
            (Some(expected), _) => expected,
            (None, Some(printed)) => printed.to_owned(),
            (None, None) => literal(value, scope).chars().take(LONGEST_LITERAL).collect(),
        }
    }
}

fn literal(value: &ShapedValue, scope: LiteralScope) -> String {
    let part = |part: &ShapedValue| literal(part, scope);
    let array = |items: &[ShapedValue]| format!("[{}]", separated(items, part));

    match (&value.content, value.r#type.as_deref()) {
        (ShapedContent::Unit, Some("undefined")) => "undefined".to_owned(),
        (ShapedContent::Boolean(truth), _) => truth.to_string(),
        (ShapedContent::Integer(number), Some("bigint")) => format!("{number}n"),
        (ShapedContent::Integer(number), _) => number.to_string(),
        (ShapedContent::Decimal(source) | ShapedContent::Name(source), _) => source.clone(),
        (ShapedContent::String(text), _) => json_quoted(text),
        (ShapedContent::Bytes(bytes), _) => {
            // Only arguments are bytes, and those are made from texts.
            let text = WireText::WellFormed(String::from_utf8_lossy(bytes).into_owned());
            format!("Buffer.from({})", json_quoted(&text))
        }
        (ShapedContent::Object(handle), _) => scope.variable(*handle),
        (ShapedContent::List(items), None) => array(items),
        (ShapedContent::List(items), Some(class)) => format!("new {class}({})", array(items)),
        (ShapedContent::Set(items), _) => format!("new Set({})", array(items)),
        (ShapedContent::Map(pairs), _) => {
            let entries =
                separated(pairs, |(key, item)| format!("[{}, {}]", part(key), part(item)));
            format!("new Map([{entries}])")
        }
        (ShapedContent::Record(components), _) if components.is_empty() => "{}".to_owned(),
        (ShapedContent::Record(components), _) => {
            let fields = value.fields.iter().zip(components);
            let entries =
                separated(fields, |(name, item)| format!("{}: {}", key(name), part(item)));
            format!("{{ {entries} }}")
        }
        // The driver sends no other shape but the unit.
        _ => "null".to_owned(),
    }
}

/// The key of a field in an object literal.
fn key(name: &WireText) -> String {
    match name {
        // Written plainly, or only in quotes, this key would set the object's prototype.
        WireText::WellFormed(word) if word == "__proto__" => format!("[{}]", json_quoted(name)),
        WireText::WellFormed(word) if is_identifier(word) => word.clone(),
        _ => json_quoted(name),
    }
}
