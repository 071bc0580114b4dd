//! Spells the arguments and results of an explored Python class.
//!
//! An argument is written as it was built, so its items keep their order. A result is written so
//! that equal values give one text in every run: sets and dictionaries are sorted.

use pertinent_binding::protocol::{ShapedContent, ShapedValue, WireText};
use pertinent_binding::source::text::tuple;
use pertinent_binding::source::{LiteralScope, Literals, json_quoted};

use super::{Python, boolean};

/// A longer literal would make a test hard to read. The driver cuts texts off just after this.
const LONGEST_LITERAL: usize = 300;

impl Literals for Python {
    fn argument(&self, value: &ShapedValue, scope: LiteralScope) -> String {
        literal(value, Occurrence::Argument, scope)
    }

    fn expected(&self, value: &ShapedValue, scope: LiteralScope) -> Option<String> {
        let expected = literal(value, Occurrence::Result, scope);
        (expected.len() <= LONGEST_LITERAL).then_some(expected)
    }

    /// Python's own `repr` shows any value, so the driver always sends that.
    fn shown(&self, _: &ShapedValue, printed: Option<&str>, _: LiteralScope) -> String {
        printed.unwrap_or_default().to_owned()
    }
}

/// Where a value occurs in a test.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Occurrence {
    Argument,
    Result,
}

fn literal(value: &ShapedValue, occurrence: Occurrence, scope: LiteralScope) -> String {
    let part = |part: &ShapedValue| literal(part, occurrence, scope);
    let parts = |parts: &[ShapedValue]| parts.iter().map(part).collect::<Vec<_>>();
    let in_braces = |mut members: Vec<String>| {
        if occurrence == Occurrence::Result {
            members.sort();
        }
        format!("{{{}}}", members.join(", "))
    };
    let is_frozen = value.r#type.as_deref() == Some("frozenset");

    match &value.content {
        ShapedContent::Boolean(truth) => boolean(*truth).to_owned(),
        ShapedContent::Integer(number) => number.to_string(),
        ShapedContent::Decimal(source) | ShapedContent::Name(source) => source.clone(),
        ShapedContent::String(text) if occurrence == Occurrence::Result => ascii_string(text),
        ShapedContent::String(text) => json_quoted(text),
        ShapedContent::Bytes(bytes) => {
            let codes: Vec<u32> = bytes.iter().copied().map(u32::from).collect();
            format!("b{}", ascii_repr(&codes))
        }
        ShapedContent::Object(handle) => scope.variable(*handle),
        ShapedContent::List(items) => format!("[{}]", parts(items).join(", ")),
        ShapedContent::Tuple(items) => tuple(parts(items)),
        ShapedContent::Slice(ends) => format!("slice({})", parts(ends).join(", ")),
        ShapedContent::Set(items) => match (items.is_empty(), is_frozen) {
            (true, true) => "frozenset()".to_owned(),
            (true, false) => "set()".to_owned(),
            (false, true) => format!("frozenset({})", in_braces(parts(items))),
            (false, false) => in_braces(parts(items)),
        },
        ShapedContent::Map(pairs) => {
            let entries = pairs.iter().map(|(key, item)| format!("{}: {}", part(key), part(item)));
            in_braces(entries.collect())
        }
        // The driver sends no other shape but the unit.
        _ => "None".to_owned(),
    }
}

/// A string literal in printable ASCII, so that a test file shows every character of a result.
fn ascii_string(text: &WireText) -> String {
    match text {
        WireText::WellFormed(plain) if plain.is_ascii() => {
            json_quoted(text).replace('\u{7f}', "\\u007f")
        }
        _ => ascii_repr(&text.code_points()),
    }
}

/// Code points or bytes in quotes, as Python's `ascii` writes them.
fn ascii_repr(codes: &[u32]) -> String {
    let contains = |character: char| codes.contains(&u32::from(character));
    let quote = if contains('\'') && !contains('"') { '"' } else { '\'' };

    let mut literal = String::from(quote);
    for &code in codes {
        match char::from_u32(code) {
            Some(character) if character == quote || character == '\\' => {
                literal.extend(['\\', character]);
            }
            Some('\n') => literal.push_str("\\n"),
            Some('\r') => literal.push_str("\\r"),
            Some('\t') => literal.push_str("\\t"),
            Some(character @ ' '..='~') => literal.push(character),
            _ if code <= 0xff => literal.push_str(&format!("\\x{code:02x}")),
            _ if code <= 0xffff => literal.push_str(&format!("\\u{code:04x}")),
            _ => literal.push_str(&format!("\\U{code:08x}")),
        }
    }
    literal.push(quote);
    literal
}
