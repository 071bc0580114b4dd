//! Java's spelling. The driver's notes say what type each place has, and which names are taken.

use std::sync::LazyLock;

use pertinent_binding::protocol::{CallNotes, Description, TypeSpelling};
use pertinent_binding::source::text::{separated, split_last, utf16_quoted};
use pertinent_binding::source::{Dialect, Expression, Part, Whole};
use pertinent_binding::{Binding, BoundClass, BoundMethod, Crossing, Datum, Form, Kind};
use serde_json::Value as Json;

pub struct Java;

/// The classes that values are built with.
const BUILDERS: [&str; 6] = [
    "java.math.BigDecimal",
    "java.math.BigInteger",
    "java.util.Arrays",
    "java.util.List",
    "java.util.Map",
    "java.util.Set",
];

/// The most entries that `Map.of` takes.
const MAP_OF: usize = 10;

pub fn string(text: &str) -> String {
    utf16_quoted(text)
}

pub fn simple_name(full: &str) -> &str {
    full.rsplit('.').next().unwrap_or(full)
}

/// How source names a class: by its simple name, unless the program has another use for that.
pub fn class<'n>(binding: &Binding, full: &'n str) -> &'n str {
    if binding.notes.names.get(simple_name(full)).is_some_and(|other| other != full) {
        full
    } else {
        simple_name(full)
    }
}

fn spelling(form: Form<'_>) -> &TypeSpelling {
    static UNKNOWN: LazyLock<TypeSpelling> = LazyLock::new(TypeSpelling::default);
    form.native.map_or(&UNKNOWN, |native| &native.notes.spelling)
}

/// What the driver has said of a call. It has said nothing of a call that was explored.
pub fn notes<'b>(expression: &Expression<'b>) -> &'b CallNotes {
    static NONE: LazyLock<CallNotes> = LazyLock::new(CallNotes::default);
    expression.method.map_or(&NONE, |method| &method.natives.notes)
}

/// The class of a place, such as `int`, `java.lang.Long` or `long[]`. It is empty if that is not known.
pub fn raw_type<'b>(form: Form<'b>) -> &'b str {
    &spelling(form).class
}

/// As source has it, without type arguments.
fn bare_type(form: Form) -> String {
    let name = form.native.map_or("Object", |native| &native.name);
    name.split_once('<').map_or(name.to_owned(), |(bare, rest)| {
        format!("{bare}{}", simple_name(&rest.replace('>', ".")))
    })
}

/// A number as one of a class. Any other class gets the plainest literal that holds it.
pub fn number(binding: &Binding, digits: &str, raw: &str) -> String {
    let built = |full: &str| format!("new {}(\"{digits}\")", class(binding, full));
    match raw.trim_start_matches("java.lang.") {
        "long" | "Long" if digits.parse::<i64>().is_ok() => format!("{digits}L"),
        "short" | "Short" | "byte" | "Byte" => {
            format!("({}) {digits}", simple_name(raw).to_lowercase())
        }
        "float" | "Float" => format!("{digits}f"),
        "double" | "Double" if !digits.contains('.') => format!("{digits}.0"),
        "String" => string(digits),
        "java.math.BigDecimal" | "java.math.BigInteger" => built(raw),
        _ if digits.contains('.') || digits.parse::<i32>().is_ok() => digits.to_owned(),
        _ if digits.parse::<i64>().is_ok() => format!("{digits}L"),
        _ => built("java.math.BigInteger"),
    }
}

fn character(character: char, raw: &str) -> String {
    let text = string(&character.to_string());
    match raw {
        "int" | "java.lang.Integer" => u32::from(character).to_string(),
        _ if raw == "java.lang.String" || character.len_utf16() > 1 => text,
        _ => format!("'{}'", text[1..text.len() - 1].replace('\'', "\\'")),
    }
}

/// An item among others, where a bare `null` or array would be taken for all of them.
fn item(binding: &Binding, datum: &Datum) -> String {
    match Java.value(binding, datum) {
        null if null == "null" => {
            format!("({}) null", datum.form.native.map_or("Object", |native| &native.name))
        }
        other => other,
    }
}

/// A new collection or map that can be changed, with the contents of another.
fn container(form: Form, contents: &str, is_empty: bool) -> Option<String> {
    let diamond = if spelling(form).is_generic { "<>" } else { "" };
    Some(format!(
        "new {}{diamond}({})",
        spelling(form).container.as_ref()?,
        if is_empty { "" } else { contents }
    ))
}

fn sequence(binding: &Binding, datum: &Datum, items: &[Datum]) -> String {
    let (form, all) = (datum.form, separated(items, |own| item(binding, own)));
    let (list, raw) = (class(binding, "java.util.List"), raw_type(form));
    let contents = match items {
        _ if all.contains(") null") => {
            format!("{}.asList({all})", class(binding, "java.util.Arrays"))
        }
        [only] if raw_type(only.form).ends_with("[]") => {
            format!("{list}.<{}>of({all})", bare_type(only.form))
        }
        _ => format!("{list}.of({all})"),
    };
    match &datum.kind {
        _ if raw.ends_with("[]") => format!("new {} {{{all}}}", bare_type(form)),
        _ if raw == "java.util.Map$Entry" && all.contains(") null") => {
            format!("new java.util.AbstractMap.SimpleEntry<>({all})")
        }
        _ if raw == "java.util.Map$Entry" => {
            format!("{}.entry({all})", class(binding, "java.util.Map"))
        }
        _ if spelling(form).container.is_some() => {
            container(form, &contents, items.is_empty()).unwrap_or_default()
        }
        Kind::Tuple(_) | Kind::Record { .. } if !["", "java.lang.Object"].contains(&raw) => {
            let is_generic = form.native.is_some_and(|native| native.name.ends_with('>'));
            format!("new {}{}({all})", bare_type(form), if is_generic { "<>" } else { "" })
        }
        _ => contents,
    }
}

fn map(binding: &Binding, form: Form, pairs: &[(Datum, Datum)]) -> String {
    let pairs: Vec<String> = pairs
        .iter()
        .map(|(key, own)| format!("{}, {}", item(binding, key), item(binding, own)))
        .collect();
    let map = class(binding, "java.util.Map");
    if pairs.iter().any(|pair| pair.contains(") null")) {
        let puts: String = pairs.iter().map(|pair| format!(" put({pair});")).collect();
        return format!(
            "{} {{{{{puts} }}}}",
            container(form, "", true).unwrap_or("new java.util.HashMap<>()".into())
        );
    }
    let contents = if pairs.len() <= MAP_OF {
        format!("{map}.of({})", pairs.join(", "))
    } else {
        format!("{map}.ofEntries({})", separated(&pairs, |pair| format!("{map}.entry({pair})")))
    };
    container(form, &contents, pairs.is_empty()).unwrap_or(contents)
}

fn is_optional(form: Form) -> bool {
    raw_type(form).starts_with("java.util.Optional")
}

/// An expression, in parentheses if a dot after it would bind to a part of it.
fn receiver(source: &str) -> String {
    let is_plain = split_last(source.trim_start_matches("new "), &[' ']).0.is_empty();
    if is_plain { source.to_owned() } else { format!("({source})") }
}

/// The type of a variable for a value, and the expression to assign to it. `last` gives the value.
pub fn kept(expression: &Expression, last: &str) -> (String, String) {
    let notes = notes(expression);
    let last =
        if notes.unwraps { format!("{}.orElse(null)", receiver(last)) } else { last.to_owned() };
    match &notes.kept_type {
        Some(kept) if notes.kept_type != notes.value_type => {
            (kept.clone(), format!("({kept}) {}", receiver(&last)))
        }
        _ => (notes.value_type.as_deref().unwrap_or("var").to_owned(), last),
    }
}

impl Dialect for Java {
    fn reserved(&self) -> &'static str {
        "abstract assert boolean break byte case catch char class const continue default do double else enum extends \
         false final finally float for goto if implements import instanceof int interface java long native new null \
         org package private protected public return short static strictfp super switch synchronized this throw \
         throws transient true try var void volatile while yield"
    }

    fn class_name(&self, _: &Binding, class: &BoundClass) -> String {
        simple_name(&class.implementation).to_owned()
    }

    /// With the declarations of what set-up assigns, which is all that JShell needs.
    fn imports(&self, binding: &Binding) -> Vec<String> {
        let builders = BUILDERS.into_iter().filter(|&full| class(binding, full) != full);
        let mut names: Vec<&str> =
            binding.notes.imports.iter().map(String::as_str).chain(builders).collect();
        names.retain(|name| name.strip_prefix("java.lang.").is_none_or(|rest| rest.contains('.')));
        names.sort_unstable();
        names.dedup();
        let declarations = binding.notes.declarations.iter().cloned();
        names.iter().map(|name| format!("import {name};")).chain(declarations).collect()
    }

    fn value(&self, binding: &Binding, datum: &Datum) -> String {
        let (form, raw) = (datum.form, raw_type(datum.form));
        match &datum.kind {
            Kind::Integer(digits) | Kind::Decimal(digits) => number(binding, digits, raw),
            Kind::Boolean(truth) => truth.to_string(),
            Kind::Character(own) => character(*own, raw),
            Kind::Text(text) if raw == "char[]" => format!("{}.toCharArray()", string(text)),
            Kind::Text(text) => string(text),
            Kind::Name(name, _) => spelling(form)
                .constants
                .get(*name)
                .map_or_else(|| string(name), |constant| format!("{}.{constant}", bare_type(form))),
            Kind::Absent if is_optional(form) => format!("{}.empty()", bare_type(form)),
            Kind::Unit | Kind::Absent => "null".to_owned(),
            Kind::Present(own) if is_optional(form) => {
                format!("{}.of({})", bare_type(form), self.value(binding, own))
            }
            Kind::Present(own) => self.value(binding, own),
            Kind::List(items) | Kind::Set(items) | Kind::Bag(items) => {
                sequence(binding, datum, items)
            }
            Kind::Tuple(parts) | Kind::Record { parts, .. } => sequence(binding, datum, parts),
            Kind::Map(pairs) => map(binding, form, pairs),
            Kind::Variable(name) => name.clone(),
        }
    }

    fn whole(&self, whole: Whole) -> Option<String> {
        Some(match whole {
            Whole::Literal(own) => format!("{own}L"),
            Whole::Variable(name) => format!("((Number) {name}).longValue()"),
        })
    }

    fn sentinel(&self, sentinel: &Json) -> String {
        match sentinel {
            Json::String(text) => string(text),
            Json::Number(number)
                if number.as_i64().is_some_and(|own| i32::try_from(own).is_err()) =>
            {
                format!("{number}L")
            }
            Json::Number(_) | Json::Bool(_) => sentinel.to_string(),
            _ => "null".to_owned(),
        }
    }

    fn call(&self, method: &BoundMethod, filled: String) -> String {
        pertinent_binding::source::constructed(method, filled)
    }

    fn statement(&self, expression: &Expression) -> String {
        let is_whole = expression.source.is_empty()
            || ["\n}", "; }"].iter().any(|end| expression.source.ends_with(end));
        format!("{}{}", expression.source, if is_whole { "" } else { ";" })
    }

    fn declaration(&self, name: &str, expression: &Expression) -> String {
        let (before, last) = split_last(&expression.source, &[]);
        let (own, value) = kept(expression, last);
        format!(
            "{before}{} {name} = {value};",
            if value.starts_with(&format!("new {own}(")) { "var" } else { &own }
        )
    }

    fn part(&self, whole: &str, form: Form, part: Part) -> String {
        let (raw, parts) = (raw_type(form), form.parts());
        let cast = |at: usize, source: String| match parts.get(at).and_then(|own| own.native) {
            Some(native) if native.name != "Object" => format!("(({}) {source})", native.name),
            _ => source,
        };
        // An optional that the shape does not have is no part of the native type.
        let whole =
            &if spelling(form).is_wrapped { format!("{whole}.get()") } else { whole.to_owned() };
        match (part, form.crossing) {
            (Part::Present, _) if raw == "java.util.Optional" => format!("{whole}.get()"),
            (Part::Present, _) if is_optional(form) => format!("{whole}.orElseThrow()"),
            (Part::Present, _) => whole.to_owned(),
            (Part::Item(at) | Part::Component(at), _) if raw.ends_with("[]") => {
                format!("{whole}[{at}]")
            }
            (Part::Item(at) | Part::Component(at), _) if raw == "java.util.List" => {
                format!("{whole}.get({at})")
            }
            (Part::Component(at), Crossing::Record { fields, .. }) => {
                match spelling(form).accessors.get(at) {
                    Some(accessor) => format!("{whole}.{accessor}"),
                    None => {
                        let fields = separated(fields.iter().flatten(), |field| string(field));
                        cast(at, format!("partsOf({whole}, java.util.List.of({fields})).get({at})"))
                    }
                }
            }
            (Part::Item(at) | Part::Component(at), _) => {
                cast(0, format!("itemsOf({whole}).get({at})"))
            }
            (Part::Key(at) | Part::Value(at), _) => {
                let side = usize::from(matches!(part, Part::Value(_)));
                cast(
                    side,
                    format!("partsOf(itemsOf({whole}).get({at}), java.util.List.of()).get({side})"),
                )
            }
        }
    }

    fn suggestion(
        &self,
        name: &str,
        inputs: usize,
        count: usize,
        description: &Description,
    ) -> Option<String> {
        let (member, source) = match (name, inputs, count) {
            ("length" | "len" | "count", 0, 1) => ("size", "$self.size()"),
            ("empty", 0, 1) => ("isEmpty", "$self.isEmpty()"),
            ("contains" | "has", 1, 2) => ("containsKey", "$self.containsKey($1)"),
            ("items" | "elements" | "toList", 0, 1) => ("iterator", "$self.iterator()"),
            _ => return None,
        };
        description.members.contains_key(member).then(|| source.to_owned())
    }
}
