//! Spells the values of a specification in Java, each as the class that its place in a call needs.

use pertinent_binding::source::text::separated;
use pertinent_binding::{Binding, Datum, DatumKind, ValueForm};

use super::{class, is_optional, raw_type, simple_name, spelling, string};

/// The most entries that `Map.of` takes.
const MOST_IN_MAP_OF: usize = 10;

pub(super) fn value(binding: &Binding, datum: &Datum) -> String {
    let form = datum.form;
    let raw = raw_type(form);
    match &datum.kind {
        DatumKind::Integer(digits) | DatumKind::Decimal(digits) => number(binding, digits, raw),
        DatumKind::Boolean(truth) => truth.to_string(),
        DatumKind::Character(letter) => character(*letter, raw),
        DatumKind::Text(text) if raw == "char[]" => format!("{}.toCharArray()", string(text)),
        DatumKind::Text(text) => string(text),
        DatumKind::Name(name, _) => match spelling(form).constants.get(*name) {
            Some(member) => format!("{}.{member}", bare_type(form)),
            None => string(name),
        },
        DatumKind::Absent if is_optional(form) => format!("{}.empty()", bare_type(form)),
        DatumKind::Unit | DatumKind::Absent => "null".to_owned(),
        DatumKind::Present(item) if is_optional(form) => {
            format!("{}.of({})", bare_type(form), value(binding, item))
        }
        DatumKind::Present(item) => value(binding, item),
        DatumKind::List(items) | DatumKind::Set(items) | DatumKind::Bag(items) => {
            sequence(binding, datum, items)
        }
        DatumKind::Tuple(parts) | DatumKind::Record { parts, .. } => {
            sequence(binding, datum, parts)
        }
        DatumKind::Map(pairs) => map(binding, form, pairs),
        DatumKind::Variable(name) => name.clone(),
    }
}

/// A form's type as source has it, without type arguments: `List[]` for `List<String>[]`.
fn bare_type(form: ValueForm) -> String {
    let name = form.native.map_or("Object", |native| &native.name);
    let Some((class, arguments)) = name.split_once('<') else { return name.to_owned() };
    let dimensions = arguments.rsplit(['>', '.']).next().unwrap_or_default();
    format!("{class}{dimensions}")
}

/// A number as one of the class `raw`. Any other class gets the plainest literal that holds it.
pub fn number(binding: &Binding, digits: &str, raw: &str) -> String {
    let constructed = |full: &str| format!("new {}(\"{digits}\")", class(binding, full));
    let has_point = digits.contains('.');
    let fits_long = digits.parse::<i64>().is_ok();

    match raw.trim_start_matches("java.lang.") {
        "long" | "Long" if fits_long => format!("{digits}L"),
        "short" | "Short" | "byte" | "Byte" => {
            format!("({}) {digits}", simple_name(raw).to_lowercase())
        }
        "float" | "Float" => format!("{digits}f"),
        "double" | "Double" if !has_point => format!("{digits}.0"),
        "String" => string(digits),
        "java.math.BigDecimal" | "java.math.BigInteger" => constructed(raw),
        _ if has_point || digits.parse::<i32>().is_ok() => digits.to_owned(),
        _ if fits_long => format!("{digits}L"),
        _ => constructed("java.math.BigInteger"),
    }
}

/// A character as its code point, a string or a `char`, whichever the class `raw` asks for.
fn character(character: char, raw: &str) -> String {
    if matches!(raw, "int" | "java.lang.Integer") {
        return u32::from(character).to_string();
    }

    let text = string(&character.to_string());
    let fits_char = character.len_utf16() == 1;
    if raw == "java.lang.String" || !fits_char {
        return text;
    }
    let unquoted = &text[1..text.len() - 1];
    format!("'{}'", unquoted.replace('\'', "\\'"))
}

/// An item among others. A `null` is cast, since on its own it would be taken for all the items.
fn item(binding: &Binding, datum: &Datum) -> String {
    let source = value(binding, datum);
    if source != "null" {
        return source;
    }
    format!("({}) null", datum.form.native.map_or("Object", |native| &native.name))
}

/// Is there a `null` in the source of some items? `List.of` and `Map.of` would refuse it.
fn has_null(items: &str) -> bool {
    items.contains(") null")
}

/// A new collection or map that can be changed, if the driver has named a class for the form.
/// `contents` is the source of another to copy, and is empty for none.
fn mutable_copy(form: ValueForm, contents: &str) -> Option<String> {
    let spelling = spelling(form);
    let diamond = if spelling.is_generic { "<>" } else { "" };
    Some(format!("new {}{diamond}({contents})", spelling.container.as_ref()?))
}

/// A collection, a tuple or a record, as an array, an entry, a container or an object of its class.
fn sequence(binding: &Binding, datum: &Datum, items: &[Datum]) -> String {
    let form = datum.form;
    let raw = raw_type(form);
    let listed = separated(items, |part| item(binding, part));

    if raw.ends_with("[]") {
        return format!("new {} {{{listed}}}", bare_type(form));
    }
    if raw == "java.util.Map$Entry" {
        return if has_null(&listed) {
            format!("new java.util.AbstractMap.SimpleEntry<>({listed})")
        } else {
            format!("{}.entry({listed})", class(binding, "java.util.Map"))
        };
    }

    let list = fixed_list(binding, items, &listed);
    if let Some(container) = mutable_copy(form, if items.is_empty() { "" } else { &list }) {
        return container;
    }

    let is_composite = matches!(datum.kind, DatumKind::Tuple(_) | DatumKind::Record { .. });
    let has_class = !matches!(raw, "" | "java.lang.Object");
    if is_composite && has_class {
        let is_generic = form.native.is_some_and(|native| native.name.ends_with('>'));
        let diamond = if is_generic { "<>" } else { "" };
        return format!("new {}{diamond}({listed})", bare_type(form));
    }
    list
}

/// A list that cannot grow. `listed` is the source of the items.
fn fixed_list(binding: &Binding, items: &[Datum], listed: &str) -> String {
    if has_null(listed) {
        return format!("{}.asList({listed})", class(binding, "java.util.Arrays"));
    }
    let list = class(binding, "java.util.List");
    match items {
        // Without the type argument, one array would be taken for all of the items.
        [only] if raw_type(only.form).ends_with("[]") => {
            format!("{list}.<{}>of({listed})", bare_type(only.form))
        }
        _ => format!("{list}.of({listed})"),
    }
}

fn map(binding: &Binding, form: ValueForm, pairs: &[(Datum, Datum)]) -> String {
    let pairs: Vec<String> = pairs
        .iter()
        .map(|(key, value)| format!("{}, {}", item(binding, key), item(binding, value)))
        .collect();

    if pairs.iter().any(|pair| has_null(pair)) {
        let empty = mutable_copy(form, "").unwrap_or("new java.util.HashMap<>()".to_owned());
        let puts: String = pairs.iter().map(|pair| format!(" put({pair});")).collect();
        return format!("{empty} {{{{{puts} }}}}");
    }

    let map = class(binding, "java.util.Map");
    let fixed = if pairs.len() <= MOST_IN_MAP_OF {
        format!("{map}.of({})", pairs.join(", "))
    } else {
        format!("{map}.ofEntries({})", separated(&pairs, |pair| format!("{map}.entry({pair})")))
    };
    mutable_copy(form, if pairs.is_empty() { "" } else { &fixed }).unwrap_or(fixed)
}
