//! Spells statements, imports and the parts of values in Java.
//!
//! Java's source depends on types that only the compiler knows. So the driver's notes give the
//! class of each argument and result, and say which simple names are taken. The source may call the
//! helpers that an exported test file defines, such as `itemsOf`.

mod literals;
mod values;

use std::sync::LazyLock;

use pertinent_binding::protocol::{CallNotes, Description, ProgramNotes, TypeSpelling};
use pertinent_binding::source::text::{separated, split_last, utf16_quoted};
use pertinent_binding::source::{
    Dialect, Expression, Literals, ValuePart, WholeNumber, constructed,
};
use pertinent_binding::{Binding, BoundClass, BoundMethod, Crossing, Datum, ValueForm};
use serde_json::Value as Json;

pub use values::number;

pub struct Java;

/// The classes that values are built with, which are always imported.
const VALUE_CLASSES: [&str; 6] = [
    "java.math.BigDecimal",
    "java.math.BigInteger",
    "java.util.Arrays",
    "java.util.List",
    "java.util.Map",
    "java.util.Set",
];

impl Dialect for Java {
    /// The keywords, and the packages `java` and `org`, which a variable would hide.
    fn reserved(&self) -> &'static str {
        "abstract assert boolean break byte case catch char class const continue default do double \
         else enum extends false final finally float for goto if implements import instanceof int \
         interface java long native new null org package private protected public return short \
         static strictfp super switch synchronized this throw throws transient true try var void \
         volatile while yield"
    }

    fn class_name(&self, _: &Binding, class: &BoundClass) -> String {
        simple_name(&class.implementation).to_owned()
    }

    /// The declarations of the set-up's variables follow, so that JShell needs nothing more.
    fn imports(&self, binding: &Binding) -> Vec<String> {
        let mut names: Vec<&str> = binding.notes.imports.iter().map(String::as_str).collect();
        names.extend(VALUE_CLASSES.into_iter().filter(|&full| class(binding, full) != full));
        names.retain(|name| !is_in_java_lang(name));
        names.sort_unstable();
        names.dedup();

        let imports = names.iter().map(|name| format!("import {name};"));
        imports.chain(binding.notes.declarations.iter().cloned()).collect()
    }

    fn value(&self, binding: &Binding, datum: &Datum) -> String {
        values::value(binding, datum)
    }

    fn literals(&self) -> Option<&'static dyn Literals> {
        Some(&Java)
    }

    fn whole(&self, number: WholeNumber) -> Option<String> {
        Some(match number {
            WholeNumber::Literal(number) => format!("{number}L"),
            WholeNumber::Variable(name) => format!("((Number) {name}).longValue()"),
        })
    }

    fn sentinel(&self, sentinel: &Json) -> String {
        let needs_long = sentinel.as_i64().is_some_and(|number| i32::try_from(number).is_err());
        match sentinel {
            Json::String(text) => string(text),
            Json::Number(number) if needs_long => format!("{number}L"),
            Json::Number(_) | Json::Bool(_) => sentinel.to_string(),
            _ => "null".to_owned(),
        }
    }

    fn call(&self, method: &BoundMethod, filled: String) -> String {
        constructed(method, filled)
    }

    fn statement(&self, expression: &Expression) -> String {
        let source = &expression.source;
        let ends_in_block = source.ends_with("\n}") || source.ends_with("; }");
        if source.is_empty() || ends_in_block { source.clone() } else { format!("{source};") }
    }

    fn declaration(&self, name: &str, expression: &Expression) -> String {
        let (earlier_statements, last) = split_last(&expression.source, &[]);
        let (variable_type, value) = kept(expression, last);

        let repeats_type = value.starts_with(&format!("new {variable_type}("));
        let declared = if repeats_type { "var" } else { &variable_type };
        format!("{earlier_statements}{declared} {name} = {value};")
    }

    fn part(&self, whole: &str, form: ValueForm, part: ValuePart) -> String {
        // The program may wrap a value in an `Optional` that the specification knows nothing of.
        let whole =
            if spelling(form).is_wrapped { format!("{whole}.get()") } else { whole.to_owned() };
        match part {
            ValuePart::Present => present_item(&whole, form),
            ValuePart::Item(position) => item(&whole, form, position),
            ValuePart::Component(position) => component(&whole, form, position),
            ValuePart::Key(position) => side_of_entry(&whole, form, position, KEY),
            ValuePart::Value(position) => side_of_entry(&whole, form, position, VALUE),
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

/// A string literal.
pub fn string(text: &str) -> String {
    utf16_quoted(text)
}

pub fn simple_name(full: &str) -> &str {
    full.rsplit('.').next().unwrap_or(full)
}

/// Is it a top-level class of `java.lang`, which needs no import?
fn is_in_java_lang(full: &str) -> bool {
    full.strip_prefix("java.lang.").is_some_and(|rest| !rest.contains('.'))
}

/// How source names a class: by its simple name, unless the program has another use for that.
pub fn class<'n>(binding: &Binding, full: &'n str) -> &'n str {
    class_in_scope(&binding.notes, full)
}

fn class_in_scope<'n>(notes: &ProgramNotes, full: &'n str) -> &'n str {
    let simple = simple_name(full);
    let is_taken = notes.names.get(simple).is_some_and(|holder| holder != full);
    if is_taken { full } else { simple }
}

/// What the driver has said of how to build and read the values of a form.
fn spelling(form: ValueForm<'_>) -> &TypeSpelling {
    static UNKNOWN: LazyLock<TypeSpelling> = LazyLock::new(TypeSpelling::default);
    form.native.map_or(&UNKNOWN, |native| &native.notes.spelling)
}

/// What the driver has said of a call. It has said nothing of a call that was explored.
pub fn notes<'b>(expression: &Expression<'b>) -> &'b CallNotes {
    static NONE: LazyLock<CallNotes> = LazyLock::new(CallNotes::default);
    expression.method.map_or(&NONE, |method| &method.natives.notes)
}

/// The class of a form's values, such as `int`, `java.lang.Long` or `long[]`. It is empty if that
/// is not known.
pub fn raw_type<'b>(form: ValueForm<'b>) -> &'b str {
    &spelling(form).class
}

/// Is it `Optional`, or one of its kin such as `OptionalInt`?
fn is_optional(form: ValueForm) -> bool {
    raw_type(form).starts_with("java.util.Optional")
}

/// An expression, in parentheses if a dot after it or a cast before it would bind to a part of it.
fn as_operand(source: &str) -> String {
    let (before_space, _) = split_last(source.trim_start_matches("new "), &[' ']);
    if before_space.is_empty() { source.to_owned() } else { format!("({source})") }
}

/// The type of a variable that keeps the value of an expression, and the source to assign to it.
/// `last` is the expression's last statement, which gives the value.
pub fn kept(expression: &Expression, last: &str) -> (String, String) {
    let notes = notes(expression);
    let value =
        if notes.unwraps { format!("{}.orElse(null)", as_operand(last)) } else { last.to_owned() };

    match &notes.kept_type {
        Some(kept_type) if notes.kept_type != notes.value_type => {
            (kept_type.clone(), format!("({kept_type}) {}", as_operand(&value)))
        }
        _ => (notes.value_type.as_deref().unwrap_or("var").to_owned(), value),
    }
}

/// The positions of a key and a value among the parts of a map's form, and of an entry.
const KEY: usize = 0;
const VALUE: usize = 1;

/// A helper's `Object`, cast to the type of the form's part at a position, if that is known.
fn cast_to_part(form: ValueForm, position: usize, source: String) -> String {
    match form.parts().get(position).and_then(|part| part.native) {
        Some(native) if native.name != "Object" => format!("(({}) {source})", native.name),
        _ => source,
    }
}

fn present_item(whole: &str, form: ValueForm) -> String {
    if raw_type(form) == "java.util.Optional" {
        format!("{whole}.get()")
    } else if is_optional(form) {
        format!("{whole}.orElseThrow()")
    } else {
        // An option is then its item, or `null`.
        whole.to_owned()
    }
}

/// The item at a position of an array or a list, which need no helper.
fn indexed(whole: &str, form: ValueForm, position: usize) -> Option<String> {
    match raw_type(form) {
        "java.util.List" => Some(format!("{whole}.get({position})")),
        array if array.ends_with("[]") => Some(format!("{whole}[{position}]")),
        _ => None,
    }
}

fn item(whole: &str, form: ValueForm, position: usize) -> String {
    indexed(whole, form, position)
        .unwrap_or_else(|| cast_to_part(form, 0, format!("itemsOf({whole}).get({position})")))
}

fn component(whole: &str, form: ValueForm, position: usize) -> String {
    let Crossing::Record { fields, .. } = form.crossing else { return item(whole, form, position) };
    if let Some(source) = indexed(whole, form, position) {
        return source;
    }
    if let Some(accessor) = spelling(form).accessors.get(position) {
        return format!("{whole}.{accessor}");
    }

    let names = separated(fields.as_deref().unwrap_or_default(), |field| string(field));
    let source = format!("partsOf({whole}, java.util.List.of({names})).get({position})");
    cast_to_part(form, position, source)
}

/// The key or the value of the entry at a position in a map.
fn side_of_entry(whole: &str, form: ValueForm, position: usize, side: usize) -> String {
    let entry = format!("itemsOf({whole}).get({position})");
    cast_to_part(form, side, format!("partsOf({entry}, java.util.List.of()).get({side})"))
}
