//! Python's spelling.

use pertinent_binding::protocol::Description;
use pertinent_binding::source::text::{quoted, separated, split_last};
use pertinent_binding::source::{Dialect, Expression, Part, Whole};
use pertinent_binding::{Binding, BoundClass, Crossing, Datum, Form, Kind};
use serde_json::Value as Json;

pub struct Python;

pub fn string(text: &str) -> String {
    quoted(text, |character| match character as u32 {
        code @ ..=0xffff => format!("\\u{code:04x}"),
        code => format!("\\U{code:08x}"),
    })
}

pub use pertinent_binding::source::text::tuple;

/// A dotted name without its module.
pub fn short_name<'n>(binding: &Binding, dotted: &'n str) -> &'n str {
    let module =
        binding.descriptions.get(dotted).and_then(|description| description.module.as_ref());
    module.and_then(|module| dotted.get(module.len() + 1..)).unwrap_or(dotted)
}

/// The exact type that a decimal crosses as, unless it is a float.
pub fn exact_type<'b>(form: Form<'b>) -> Option<&'b str> {
    form.native
        .map(|native| native.name.as_str())
        .filter(|&name| name != "float" && !name.is_empty())
}

/// `hashed` asks for a form that can be a key.
fn value(binding: &Binding, datum: &Datum, hashed: bool) -> String {
    let each = |items: &[Datum], hashed| {
        items.iter().map(|item| value(binding, item, hashed)).collect::<Vec<_>>()
    };
    match &datum.kind {
        Kind::Integer(text) | Kind::Variable(text) => text.clone(),
        Kind::Decimal(digits) => exact_type(datum.form)
            .map_or(digits.clone(), |name| format!("{}(\"{digits}\")", last_part(name))),
        Kind::Boolean(truth) => Python.sentinel(&Json::Bool(*truth)),
        Kind::Character(character) => string(&character.to_string()),
        Kind::Text(text) => string(text),
        Kind::Unit | Kind::Absent => "None".to_owned(),
        Kind::Name(name, None) => string(name),
        Kind::Name(name, Some(kind)) => {
            format!("{}.{}", short_name(binding, kind), binding.member(kind, name).unwrap_or(name))
        }
        Kind::Present(item) => value(binding, item, hashed),
        Kind::Set(items) if hashed => format!("frozenset([{}])", each(items, true).join(", ")),
        Kind::Set(items) if items.is_empty() => "set()".to_owned(),
        Kind::Set(items) => format!("{{{}}}", each(items, true).join(", ")),
        Kind::List(items) | Kind::Bag(items) if !hashed => {
            format!("[{}]", each(items, false).join(", "))
        }
        Kind::List(items) | Kind::Bag(items) | Kind::Tuple(items) => tuple(each(items, hashed)),
        Kind::Map(pairs) => {
            let entry = |(key, item): &(Datum, Datum)| {
                format!("{}: {}", value(binding, key, true), value(binding, item, hashed))
            };
            format!("{{{}}}", separated(pairs, entry))
        }
        Kind::Record { type_name: None, fields, parts } => {
            let entries = fields.unwrap_or_default().iter().zip(each(parts, hashed));
            format!(
                "{{{}}}",
                separated(entries, |(field, part)| format!("{}: {part}", string(field)))
            )
        }
        Kind::Record { type_name: Some(name), fields, parts } => {
            let label =
                |at: usize| fields.map(|fields| format!("{}=", fields[at])).unwrap_or_default();
            let arguments = each(parts, hashed).into_iter().enumerate();
            format!(
                "{}({})",
                short_name(binding, name),
                separated(arguments, |(at, part)| label(at) + &part)
            )
        }
    }
}

fn last_part(dotted: &str) -> &str {
    dotted.rsplit('.').next().unwrap_or(dotted)
}

impl Dialect for Python {
    fn comment(&self) -> &'static str {
        "#"
    }

    fn reserved(&self) -> &'static str {
        "and as assert async await break class continue def del elif else except finally for from global if import \
         in is lambda nonlocal not or pass raise return try while with yield dict frozenset id list set \
         asyncio bag_of components entries field in_any_order in_order named near pytest record run same"
    }

    fn class_name(&self, binding: &Binding, class: &BoundClass) -> String {
        short_name(binding, &class.implementation).to_owned()
    }

    fn imports(&self, binding: &Binding) -> Vec<String> {
        let mut lines: Vec<String> =
            binding.imports.iter().map(|module| format!("import {module}")).collect();
        for (dotted, description) in &binding.descriptions {
            let is_named =
                |module: &str| binding.words().any(|word| module.split('.').next() == Some(word));
            let (module, name) =
                (description.module.as_deref(), short_name(binding, dotted).split('.').next());
            lines.extend(
                module.zip(name).map(|(module, name)| format!("from {module} import {name}")),
            );
            let whole = module
                .filter(|module| is_named(module))
                .or(Some(dotted.as_str()).filter(|_| module.is_none() && description.instance));
            lines.extend(whole.map(|module| format!("import {module}")));
        }
        let mut forms: Vec<Form> =
            binding.methods.values().flat_map(|method| method.forms()).collect();
        while let Some(form) = forms.pop() {
            let exact =
                exact_type(form).filter(|_| matches!(form.crossing, Crossing::Decimal { .. }));
            lines.extend(
                exact
                    .and_then(|name| name.rsplit_once('.'))
                    .map(|(module, name)| format!("from {module} import {name}")),
            );
            forms.extend(form.parts());
        }
        lines.sort_by_key(|line| (line.starts_with("from"), line.clone()));
        lines.dedup();
        lines
    }

    fn value(&self, binding: &Binding, datum: &Datum) -> String {
        value(binding, datum, false)
    }

    fn whole(&self, whole: Whole) -> Option<String> {
        Some(match whole {
            Whole::Literal(own) => own.to_string(),
            Whole::Variable(name) => name.to_owned(),
        })
    }

    fn sentinel(&self, sentinel: &Json) -> String {
        match sentinel {
            Json::Bool(truth) => if *truth { "True" } else { "False" }.to_owned(),
            Json::String(text) => string(text),
            Json::Number(number) => number.to_string(),
            _ => "None".to_owned(),
        }
    }

    fn statement(&self, expression: &Expression) -> String {
        expression.source.clone()
    }

    fn declaration(&self, name: &str, expression: &Expression) -> String {
        let (before, last) = split_last(&expression.source, &['\n']);
        format!("{before}{name} = {last}")
    }

    fn part(&self, whole: &str, form: Form, part: Part) -> String {
        match (part, form.crossing) {
            (Part::Present, _) => whole.to_owned(),
            (Part::Component(at), Crossing::Record { fields: Some(fields), type_name, .. }) => {
                // With no type to go by, the record may be an object, a mapping or a tuple.
                if type_name.is_some() || form.native.is_some_and(|native| !native.name.is_empty())
                {
                    format!("{whole}.{}", fields[at])
                } else {
                    format!("field({whole}, {}, {at})", string(&fields[at]))
                }
            }
            (Part::Component(at), _) => format!("{whole}[{at}]"),
            (Part::Item(at), _) => format!("list({whole})[{at}]"),
            (Part::Key(at), _) => format!("list(dict({whole}))[{at}]"),
            (Part::Value(at), _) => format!("list(dict({whole}).values())[{at}]"),
        }
    }

    fn suggestion(
        &self,
        name: &str,
        inputs: usize,
        count: usize,
        description: &Description,
    ) -> Option<String> {
        let (special, source) = match (name, inputs, count) {
            ("size" | "len" | "length" | "count", 0, 1) => ("__len__", "len($self)"),
            ("contains" | "has" | "member", 1, 2) => ("__contains__", "$1 in $self"),
            ("get" | "at" | "lookup", _, 2) => ("__getitem__", "$self[$1]"),
            ("put" | "set" | "store", 2, 2) => ("__setitem__", "$self[$1] = $2"),
            ("delete" | "del" | "remove", _, 1) => ("__delitem__", "del $self[$1]"),
            ("items" | "iter" | "elements" | "to_list", 0, 1) => ("__iter__", "list($self)"),
            _ => return None,
        };
        description.members.contains_key(special).then(|| source.to_owned())
    }
}
