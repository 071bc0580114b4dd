//! Spells the arguments and results of an explored Java class.
//!
//! The driver has chosen the class of each value, and says where a cast is needed. Generic classes
//! are written raw, since exploring puts values of any type in one container.

use pertinent_binding::protocol::{ShapedContent, ShapedValue, WireText};
use pertinent_binding::source::text::{separated, utf16_escaped};
use pertinent_binding::source::{LiteralScope, Literals};

use super::{Java, class_in_scope, simple_name};

/// A result is shown in a comment beside its call, so it is cut off after so many characters.
const LONGEST_TEXT: usize = 100;

impl Literals for Java {
    fn argument(&self, value: &ShapedValue, scope: LiteralScope) -> String {
        literal(value, scope)
    }

    /// The driver has already left out the results that are too large.
    fn expected(&self, value: &ShapedValue, scope: LiteralScope) -> Option<String> {
        Some(literal(value, scope))
    }

    fn shown(&self, value: &ShapedValue, printed: Option<&str>, scope: LiteralScope) -> String {
        let text = printed.map_or_else(|| display(value, scope), str::to_owned);
        match text.char_indices().nth(LONGEST_TEXT) {
            Some((end, _)) => format!("{}...", &text[..end]),
            None => text,
        }
    }
}

/// The class that the driver has given a value. It is empty if there is none.
fn class_of(value: &ShapedValue) -> &str {
    value.r#type.as_deref().unwrap_or_default()
}

fn literal(value: &ShapedValue, scope: LiteralScope) -> String {
    let source = uncast_literal(value, scope);
    match &value.cast {
        // A minus after the name of a class would be a subtraction.
        Some(class) if source.starts_with('-') => format!("({class}) ({source})"),
        Some(class) => format!("({class}) {source}"),
        None => source,
    }
}

fn uncast_literal(value: &ShapedValue, scope: LiteralScope) -> String {
    let class = class_of(value);
    let listed = |items: &[ShapedValue]| separated(items, |item| literal(item, scope));

    match &value.content {
        ShapedContent::Boolean(truth) => truth.to_string(),
        ShapedContent::Integer(number) => number_literal(&number.to_string(), class),
        ShapedContent::Decimal(digits) => number_literal(digits, class),
        ShapedContent::Character(text) => ascii_quoted(text, '\''),
        ShapedContent::String(text) => ascii_quoted(text, '"'),
        ShapedContent::Name(source) if class.is_empty() => source.clone(),
        ShapedContent::Name(member) => format!("{class}.{member}"),
        ShapedContent::Object(handle) => scope.variable(*handle),
        ShapedContent::Option(item) if item.is_empty() => format!("{class}.empty()"),
        ShapedContent::Option(item) => format!("{class}.of({})", listed(item)),
        ShapedContent::Tuple(pair) => {
            let abstract_map = class_in_scope(scope.notes, "java.util.AbstractMap");
            format!("new {abstract_map}.SimpleEntry({})", listed(pair))
        }
        ShapedContent::List(items) if class.is_empty() => as_list(items, scope),
        ShapedContent::List(items) if class.ends_with("[]") => {
            format!("new {class} {{{}}}", listed(items))
        }
        ShapedContent::List(items) if simple_name(class) == "Iterator" => {
            let array_list = class_in_scope(scope.notes, "java.util.ArrayList");
            format!("{}.iterator()", collection(array_list, items, scope))
        }
        ShapedContent::List(items) | ShapedContent::Set(items) => collection(class, items, scope),
        ShapedContent::Map(pairs) => map(class, pairs, scope),
        // The driver asks for the literal of no other shape but the unit.
        _ => "null".to_owned(),
    }
}

/// A literal that has the number's own class. The digits are those of Java's `toString`.
fn number_literal(digits: &str, class: &str) -> String {
    match (digits, simple_name(class)) {
        ("NaN", _) => format!("{class}.NaN"),
        ("Infinity", _) => format!("{class}.POSITIVE_INFINITY"),
        ("-Infinity", _) => format!("{class}.NEGATIVE_INFINITY"),
        (_, "Long") => format!("{digits}L"),
        (_, "Float") => format!("{digits}f"),
        (_, "Short") => format!("(short) {digits}"),
        (_, "Byte") => format!("(byte) {digits}"),
        _ if is_big_number(class) => format!("new {class}(\"{digits}\")"),
        _ => digits.to_owned(),
    }
}

fn is_big_number(class: &str) -> bool {
    matches!(simple_name(class), "BigInteger" | "BigDecimal")
}

/// A string or character literal in printable ASCII.
fn ascii_quoted(text: &WireText, quote: char) -> String {
    let mut literal = String::from(quote);
    for code in text.code_points() {
        match char::from_u32(code) {
            Some(character) if character == quote || character == '\\' => {
                literal.extend(['\\', character]);
            }
            Some('\n') => literal.push_str("\\n"),
            Some('\r') => literal.push_str("\\r"),
            Some('\t') => literal.push_str("\\t"),
            Some(character @ ' '..='~') => literal.push(character),
            Some(character) => literal.push_str(&utf16_escaped(character)),
            None => literal.push_str(&format!("\\u{code:04x}")),
        }
    }
    literal.push(quote);
    literal
}

/// A list by `Arrays.asList`, which unlike `List.of` takes nulls.
fn as_list(items: &[ShapedValue], scope: LiteralScope) -> String {
    // A null or an array on its own would be taken for all of the items.
    let needs_cast = match items {
        [only] => matches!(only.content, ShapedContent::Unit) || class_of(only).ends_with("[]"),
        _ => false,
    };
    let cast = if needs_cast { "(Object) " } else { "" };
    let arrays = class_in_scope(scope.notes, "java.util.Arrays");
    format!("{arrays}.asList({cast}{})", separated(items, |item| literal(item, scope)))
}

fn collection(class: &str, items: &[ShapedValue], scope: LiteralScope) -> String {
    if items.is_empty() {
        return format!("new {class}()");
    }
    format!("new {class}({})", as_list(items, scope))
}

/// `Map.of` would refuse nulls, and shuffle the entries.
fn map(class: &str, pairs: &[(ShapedValue, ShapedValue)], scope: LiteralScope) -> String {
    let arguments = |(key, value): &(ShapedValue, ShapedValue)| {
        format!("{}, {}", literal(key, scope), literal(value, scope))
    };
    match pairs {
        [] => format!("new {class}()"),
        [only] => {
            let collections = class_in_scope(scope.notes, "java.util.Collections");
            format!("new {class}({collections}.singletonMap({}))", arguments(only))
        }
        _ => {
            let puts: String =
                pairs.iter().map(|pair| format!(" put({});", arguments(pair))).collect();
            format!("new {class}() {{{{{puts} }}}}")
        }
    }
}

/// A value much as the JDK's `toString` would show it, but with literals for its scalars.
fn display(value: &ShapedValue, scope: LiteralScope) -> String {
    let class = class_of(value);
    let part = |part: &ShapedValue| display(part, scope);
    let entry = |key: &ShapedValue, item: &ShapedValue| format!("{}={}", part(key), part(item));
    let more = if value.more { ", ..." } else { "" };

    match &value.content {
        ShapedContent::Integer(number) if is_big_number(class) => number.to_string(),
        ShapedContent::Decimal(digits) if is_big_number(class) => digits.clone(),
        ShapedContent::Name(member) => member.clone(),
        ShapedContent::Opaque => format!("<{class}>"),
        ShapedContent::Option(item) => match item.first() {
            Some(item) => format!("{}[{}]", simple_name(class), part(item)),
            None => format!("{}.empty", simple_name(class)),
        },
        ShapedContent::Tuple(pair) => pair.iter().map(part).collect::<Vec<_>>().join("="),
        ShapedContent::Record(components) => {
            let fields = value.fields.iter().zip(components);
            let shown = separated(fields, |(name, component)| match name {
                WireText::WellFormed(name) => format!("{name}={}", part(component)),
                WireText::CodePoints(_) => part(component),
            });
            format!("{class}[{shown}]")
        }
        ShapedContent::List(items) => format!("[{}{more}]", separated(items, part)),
        ShapedContent::Set(items) => format!("{{{}{more}}}", separated(items, part)),
        ShapedContent::Map(pairs) => {
            format!("{{{}{more}}}", separated(pairs, |(key, item)| entry(key, item)))
        }
        _ => literal(value, scope),
    }
}
