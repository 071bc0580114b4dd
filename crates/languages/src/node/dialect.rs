//! Spells values, statements and imports in JavaScript.
//!
//! A binding refers to a class as in `./file.mjs#Class`. The driver's notes give the source for
//! each such *reference*, and say where each name in that source comes from.

mod literals;

use std::collections::BTreeMap;

use pertinent_binding::protocol::{Description, Import, Loader};
use pertinent_binding::source::text::{separated, split_last, utf16_quoted};
use pertinent_binding::source::{
    Dialect, Expression, Literals, ValuePart, WholeNumber, constructed,
};
use pertinent_binding::{Binding, BoundClass, BoundMethod, Crossing, Datum, DatumKind, ValueForm};
use serde_json::Value as Json;

pub struct Node;

impl Dialect for Node {
    /// The keywords, then the names and the helpers that an exported test uses.
    fn reserved(&self) -> &'static str {
        "arguments await break case catch class const continue debugger default delete do else \
         enum eval export extends false finally for function if implements import in instanceof \
         interface let new null package private protected public return static super switch this \
         throw true try typeof undefined var void while with yield \
         anything assert collected context describe inspect matches named near test throwing"
    }

    fn class_name(&self, binding: &Binding, class: &BoundClass) -> String {
        expression(binding, &class.implementation).to_owned()
    }

    fn imports(&self, binding: &Binding) -> Vec<String> {
        imports(binding, |_| true, str::to_owned)
    }

    fn value(&self, binding: &Binding, datum: &Datum) -> String {
        value(binding, datum)
    }

    fn literals(&self) -> Option<&'static dyn Literals> {
        Some(&Node)
    }

    fn whole(&self, number: WholeNumber) -> Option<String> {
        Some(match number {
            WholeNumber::Literal(number) => format!("{number}n"),
            WholeNumber::Variable(name) => format!("BigInt({name})"),
        })
    }

    fn sentinel(&self, sentinel: &Json) -> String {
        match sentinel {
            Json::String(text) => string(text),
            // JSON lacks `undefined`, so the protocol has an object for it.
            Json::Object(_) => "undefined".to_owned(),
            _ => sentinel.to_string(),
        }
    }

    /// JavaScript passes arguments by name as the keys of one object.
    fn keywords(&self, arguments: Vec<(&str, String)>) -> String {
        object(arguments)
    }

    fn call(&self, method: &BoundMethod, filled: String) -> String {
        constructed(method, filled)
    }

    fn statement(&self, expression: &Expression) -> String {
        let source = &expression.source;
        // At the start of a statement, an object would be taken for a block.
        let is_object = source.starts_with('{') && source.contains(':');
        if is_object { format!("({source});") } else { format!("{source};") }
    }

    fn declaration(&self, name: &str, expression: &Expression) -> String {
        let (earlier_statements, last) = split_last(&expression.source, &[]);
        format!("{earlier_statements}const {name} = {last};")
    }

    fn part(&self, whole: &str, form: ValueForm, part: ValuePart) -> String {
        match (part, form.crossing) {
            // An option is its item, or `null`.
            (ValuePart::Present, _) => whole.to_owned(),
            (ValuePart::Component(position), Crossing::Record { fields: Some(fields), .. }) => {
                format!("{whole}{}", access(&fields[position]))
            }
            (ValuePart::Component(position), _) => format!("Object.values({whole})[{position}]"),
            (ValuePart::Item(position), _) => format!("[...{whole}][{position}]"),
            (ValuePart::Key(position), _) => format!("entriesOf({whole})[{position}][0]"),
            (ValuePart::Value(position), _) => format!("entriesOf({whole})[{position}][1]"),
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
            ("size" | "len" | "count", 0, 1) => ("length", "$self.length"),
            ("contains" | "member", 1, 2) => ("has", "$self.has($1)"),
            ("put", 2, 2) => ("set", "$self.set($1, $2)"),
            ("items" | "elements" | "toList", 0, 1) => ("values", "$self.values()"),
            _ => return None,
        };
        description.members.contains_key(member).then(|| source.to_owned())
    }
}

/// A string literal.
pub fn string(text: &str) -> String {
    utf16_quoted(text)
}

fn is_identifier(name: &str) -> bool {
    let is_allowed = |character: char| character.is_alphanumeric() || "_$".contains(character);
    name.starts_with(|first: char| !first.is_numeric()) && name.chars().all(is_allowed)
}

/// What follows an object to read one of its keys.
fn access(key: &str) -> String {
    if is_identifier(key) { format!(".{key}") } else { format!("[{}]", string(key)) }
}

/// An object literal, from its keys and the source of their values.
pub fn object<K: AsRef<str>>(entries: impl IntoIterator<Item = (K, String)>) -> String {
    let entry = |(key, value): (K, String)| match key.as_ref() {
        key if is_identifier(key) => format!("{key}: {value}"),
        key => format!("{}: {value}", string(key)),
    };
    format!("{{ {} }}", separated(entries, entry))
}

/// The source for a class or object that the binding refers to.
pub fn expression<'b>(binding: &'b Binding, reference: &'b str) -> &'b str {
    binding.notes.names.get(reference).map_or(reference, String::as_str)
}

fn value(binding: &Binding, datum: &Datum) -> String {
    let listed = |items: &[Datum]| separated(items, |item| value(binding, item));
    let number_type = datum.form.native.map_or("number", |native| &native.name);
    let spelling = datum.form.native.map(|native| &native.notes.spelling);

    match &datum.kind {
        DatumKind::Integer(digits) if number_type == "bigint" => format!("{digits}n"),
        DatumKind::Integer(source) | DatumKind::Variable(source) => source.clone(),
        DatumKind::Decimal(digits) => match number_type {
            "number" => digits.clone(),
            "string" => string(digits),
            class => format!("new {}(\"{digits}\")", expression(binding, class)),
        },
        DatumKind::Boolean(truth) => truth.to_string(),
        DatumKind::Character(character) => string(&character.to_string()),
        DatumKind::Text(text) => string(text),
        DatumKind::Unit | DatumKind::Absent => "null".to_owned(),
        DatumKind::Name(name, None) => string(name),
        DatumKind::Name(name, Some(enumeration)) => {
            let key = spelling.and_then(|spelling| spelling.constants.get(*name));
            let member = access(key.map_or(name, String::as_str));
            format!("{}{member}", expression(binding, enumeration))
        }
        DatumKind::Present(item) => value(binding, item),
        DatumKind::List(items) | DatumKind::Bag(items) | DatumKind::Tuple(items) => {
            format!("[{}]", listed(items))
        }
        DatumKind::Set(items) if items.is_empty() => "new Set()".to_owned(),
        DatumKind::Set(items) => format!("new Set([{}])", listed(items)),
        DatumKind::Map(pairs) if pairs.is_empty() => "new Map()".to_owned(),
        DatumKind::Map(pairs) => {
            let entries = separated(pairs, |(key, item)| {
                format!("[{}, {}]", value(binding, key), value(binding, item))
            });
            format!("new Map([{entries}])")
        }
        DatumKind::Record { type_name, fields, parts } => {
            let components = parts.iter().map(|part| value(binding, part));
            let plain_object = object(fields.unwrap_or_default().iter().zip(components));
            let Some(reference) = type_name else { return plain_object };

            let takes_object = spelling.is_some_and(|spelling| spelling.is_keyed);
            let arguments = if takes_object { plain_object } else { listed(parts) };
            format!("new {}({arguments})", expression(binding, reference))
        }
    }
}

/// The lines that bind each name which the binding mentions and which `is_used`. `path_to` takes
/// the relative path of one of the project's files, and gives the path to import it by.
pub fn imports(
    binding: &Binding,
    is_used: impl Fn(&str) -> bool,
    path_to: impl Fn(&str) -> String,
) -> Vec<String> {
    let heads = binding.notes.names.values().filter_map(|source| source.split('.').next());
    let mentioned: Vec<&str> = heads.chain(binding.words()).collect();

    let mut imports = Imports::default();
    for (name, origin) in &binding.notes.origins {
        if !mentioned.contains(&name.as_str()) || !is_used(name) {
            continue;
        }
        let is_relative = origin.module.starts_with('.');
        let module = if is_relative { path_to(&origin.module) } else { origin.module.clone() };
        imports.add(name, origin, string(&module));
    }
    imports.into_lines()
}

/// The start of a file, as it is gathered. A module is given by its string literal.
#[derive(Default)]
struct Imports {
    /// Whole `import` declarations.
    declarations: Vec<String>,
    /// For each module, what goes between the braces of its one declaration of named imports.
    named: BTreeMap<String, Vec<String>>,
    /// The statements for the names that no declaration can bind.
    constants: Vec<String>,
}

impl Imports {
    fn add(&mut self, name: &str, origin: &Import, module: String) {
        let path: String = origin.keys.iter().map(|key| access(key)).collect();
        if origin.loader == Loader::Require {
            self.declarations.push("import { createRequire } from \"node:module\";".to_owned());
            let required = format!("createRequire(import.meta.url)({module})");
            self.constants.push(format!("const {name} = {required}{path};"));
            return;
        }

        match &origin.keys[..] {
            [] => self.declarations.push(format!("import * as {name} from {module};")),
            [key] if key == "default" => {
                self.declarations.push(format!("import {name} from {module};"));
            }
            [key] if key == name => self.named.entry(module).or_default().push(name.to_owned()),
            [key] => self.named.entry(module).or_default().push(format!("{key} as {name}")),
            _ => self.constants.push(format!("const {name} = (await import({module})){path};")),
        }
    }

    fn into_lines(self) -> Vec<String> {
        let mut lines = self.declarations;
        for (module, names) in &self.named {
            lines.push(format!("import {{ {} }} from {module};", names.join(", ")));
        }

        // Packages come before the project's own files.
        lines.sort_by_key(|line| {
            let module = line.rsplit(" from ").next().unwrap_or_default();
            (module.starts_with("\"."), module.to_owned())
        });
        lines.dedup();
        lines.extend(self.constants);
        lines
    }
}
