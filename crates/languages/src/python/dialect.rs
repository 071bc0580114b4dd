//! Spells values, statements and imports in Python.
//!
//! A class goes by its name without its module, and is imported from there. The source may call the
//! helpers that an exported test file defines, such as `field`.

mod literals;

use pertinent_binding::protocol::Description;
pub use pertinent_binding::source::text::tuple;
use pertinent_binding::source::text::{quoted, separated, split_last};
use pertinent_binding::source::{Dialect, Expression, Literals, ValuePart, WholeNumber};
use pertinent_binding::{Binding, BoundClass, Crossing, Datum, DatumKind, ValueForm};
use serde_json::Value as Json;

pub struct Python;

impl Dialect for Python {
    fn comment(&self) -> &'static str {
        "#"
    }

    /// The keywords, then the built-in names and the helpers that an exported test uses.
    fn reserved(&self) -> &'static str {
        "and as assert async await break class continue def del elif else except finally for from \
         global if import in is lambda nonlocal not or pass raise return try while with yield \
         dict frozenset id list set asyncio bag_of components entries field in_any_order in_order \
         named near pytest record run same"
    }

    fn class_name(&self, binding: &Binding, class: &BoundClass) -> String {
        short_name(binding, &class.implementation).to_owned()
    }

    fn imports(&self, binding: &Binding) -> Vec<String> {
        let mut lines: Vec<String> =
            binding.imports.iter().map(|module| format!("import {module}")).collect();
        for (dotted, description) in &binding.descriptions {
            lines.extend(imports_of_described(binding, dotted, description));
        }
        lines.extend(imports_of_exact_types(binding));

        // As isort has it, the lines with `from` come last.
        lines.sort_by_key(|line| (line.starts_with("from"), line.clone()));
        lines.dedup();
        lines
    }

    fn value(&self, binding: &Binding, datum: &Datum) -> String {
        value(binding, datum, Hashing::NotNeeded)
    }

    fn literals(&self) -> Option<&'static dyn Literals> {
        Some(&Python)
    }

    /// Python has one type of whole numbers.
    fn whole(&self, number: WholeNumber) -> Option<String> {
        Some(match number {
            WholeNumber::Literal(number) => number.to_string(),
            WholeNumber::Variable(name) => name.to_owned(),
        })
    }

    fn sentinel(&self, sentinel: &Json) -> String {
        match sentinel {
            Json::Bool(truth) => boolean(*truth).to_owned(),
            Json::String(text) => string(text),
            Json::Number(number) => number.to_string(),
            _ => "None".to_owned(),
        }
    }

    fn statement(&self, expression: &Expression) -> String {
        expression.source.clone()
    }

    fn declaration(&self, name: &str, expression: &Expression) -> String {
        let (earlier_statements, last) = split_last(&expression.source, &['\n']);
        format!("{earlier_statements}{name} = {last}")
    }

    fn part(&self, whole: &str, form: ValueForm, part: ValuePart) -> String {
        match part {
            // An option is its item, or `None`.
            ValuePart::Present => whole.to_owned(),
            ValuePart::Component(position) => component(whole, form, position),
            ValuePart::Item(position) => format!("list({whole})[{position}]"),
            ValuePart::Key(position) => format!("list(dict({whole}))[{position}]"),
            ValuePart::Value(position) => format!("list(dict({whole}).values())[{position}]"),
        }
    }

    fn suggestion(
        &self,
        name: &str,
        inputs: usize,
        count: usize,
        description: &Description,
    ) -> Option<String> {
        let (special_method, source) = match (name, inputs, count) {
            ("size" | "len" | "length" | "count", 0, 1) => ("__len__", "len($self)"),
            ("contains" | "has" | "member", 1, 2) => ("__contains__", "$1 in $self"),
            ("get" | "at" | "lookup", _, 2) => ("__getitem__", "$self[$1]"),
            ("put" | "set" | "store", 2, 2) => ("__setitem__", "$self[$1] = $2"),
            ("delete" | "del" | "remove", _, 1) => ("__delitem__", "del $self[$1]"),
            ("items" | "iter" | "elements" | "to_list", 0, 1) => ("__iter__", "list($self)"),
            _ => return None,
        };
        description.members.contains_key(special_method).then(|| source.to_owned())
    }
}

/// A string literal.
pub fn string(text: &str) -> String {
    quoted(text, |character| match u32::from(character) {
        code @ ..=0xffff => format!("\\u{code:04x}"),
        code => format!("\\U{code:08x}"),
    })
}

fn boolean(truth: bool) -> &'static str {
    if truth { "True" } else { "False" }
}

/// A dotted name without its module, as far as the driver has said which part that is.
fn short_name<'n>(binding: &Binding, dotted: &'n str) -> &'n str {
    let description = binding.descriptions.get(dotted);
    match description.and_then(|description| description.module.as_ref()) {
        Some(module) => dotted.get(module.len() + ".".len()..).unwrap_or(dotted),
        None => dotted,
    }
}

/// The dotted name of the type that a decimal crosses as, unless that is `float`.
fn exact_type<'b>(form: ValueForm<'b>) -> Option<&'b str> {
    let name = form.native?.name.as_str();
    if name == "float" || name.is_empty() { None } else { Some(name) }
}

/// The imports for a class, an object or a type that the driver has described.
fn imports_of_described(binding: &Binding, dotted: &str, description: &Description) -> Vec<String> {
    let Some(module) = &description.module else {
        // An object that lies in no module is itself a module.
        return if description.instance { vec![format!("import {dotted}")] } else { Vec::new() };
    };

    let outermost_name = first_part(short_name(binding, dotted));
    let mut lines = vec![format!("from {module} import {outermost_name}")];
    // The user's own source may name the module.
    if binding.words().any(|word| word == first_part(module)) {
        lines.push(format!("import {module}"));
    }
    lines
}

/// The imports for the types, such as `decimal.Decimal`, that any method's decimals cross as.
fn imports_of_exact_types(binding: &Binding) -> Vec<String> {
    let mut lines = Vec::new();
    let mut pending: Vec<ValueForm> =
        binding.methods.values().flat_map(|method| method.forms()).collect();
    while let Some(form) = pending.pop() {
        if matches!(form.crossing, Crossing::Decimal { .. })
            && let Some((module, name)) = exact_type(form).and_then(|name| name.rsplit_once('.'))
        {
            lines.push(format!("from {module} import {name}"));
        }
        pending.extend(form.parts());
    }
    lines
}

fn first_part(dotted: &str) -> &str {
    dotted.split('.').next().unwrap_or(dotted)
}

fn last_part(dotted: &str) -> &str {
    dotted.rsplit('.').next().unwrap_or(dotted)
}

/// Must a value be hashable, as a key or the member of a set must? Its lists are then tuples, and
/// its sets are frozen.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Hashing {
    Needed,
    NotNeeded,
}

fn value(binding: &Binding, datum: &Datum, hashing: Hashing) -> String {
    let values = |items: &[Datum], hashing| -> Vec<String> {
        items.iter().map(|item| value(binding, item, hashing)).collect()
    };

    match &datum.kind {
        DatumKind::Integer(source) | DatumKind::Variable(source) => source.clone(),
        DatumKind::Decimal(digits) => match exact_type(datum.form) {
            Some(dotted) => format!("{}(\"{digits}\")", last_part(dotted)),
            None => digits.clone(),
        },
        DatumKind::Boolean(truth) => boolean(*truth).to_owned(),
        DatumKind::Character(character) => string(&character.to_string()),
        DatumKind::Text(text) => string(text),
        DatumKind::Unit | DatumKind::Absent => "None".to_owned(),
        DatumKind::Name(name, None) => string(name),
        DatumKind::Name(name, Some(enumeration)) => {
            let member = binding.member(enumeration, name).unwrap_or(name);
            format!("{}.{member}", short_name(binding, enumeration))
        }
        DatumKind::Present(item) => value(binding, item, hashing),
        DatumKind::Set(items) => {
            let members = values(items, Hashing::Needed).join(", ");
            match hashing {
                Hashing::Needed => format!("frozenset([{members}])"),
                Hashing::NotNeeded if items.is_empty() => "set()".to_owned(),
                Hashing::NotNeeded => format!("{{{members}}}"),
            }
        }
        DatumKind::List(items) | DatumKind::Bag(items) if hashing == Hashing::NotNeeded => {
            format!("[{}]", values(items, hashing).join(", "))
        }
        DatumKind::List(items) | DatumKind::Bag(items) | DatumKind::Tuple(items) => {
            tuple(values(items, hashing))
        }
        DatumKind::Map(pairs) => {
            let entries = separated(pairs, |(key, item)| {
                let key = value(binding, key, Hashing::Needed);
                format!("{key}: {}", value(binding, item, hashing))
            });
            format!("{{{entries}}}")
        }
        DatumKind::Record { type_name, fields, parts } => {
            let class = type_name.map(|dotted| short_name(binding, dotted));
            record(class, *fields, values(parts, hashing))
        }
    }
}

/// A call of the record's class, or a dictionary if it has none.
fn record(class: Option<&str>, fields: Option<&[String]>, components: Vec<String>) -> String {
    let named = fields.unwrap_or_default().iter().zip(&components);
    match (class, fields) {
        (Some(class), None) => format!("{class}({})", components.join(", ")),
        (Some(class), Some(_)) => {
            format!("{class}({})", separated(named, |(field, source)| format!("{field}={source}")))
        }
        (None, _) => {
            let entries =
                separated(named, |(field, source)| format!("{}: {source}", string(field)));
            format!("{{{entries}}}")
        }
    }
}

/// An expression for one component of a tuple or a record.
fn component(whole: &str, form: ValueForm, position: usize) -> String {
    let Crossing::Record { fields: Some(fields), type_name, .. } = form.crossing else {
        return format!("{whole}[{position}]");
    };
    let field = &fields[position];

    let has_class =
        type_name.is_some() || form.native.is_some_and(|native| !native.name.is_empty());
    if has_class {
        format!("{whole}.{field}")
    } else {
        // With no type to go by, the record may be an object, a mapping or a tuple.
        format!("field({whole}, {}, {position})", string(field))
    }
}
