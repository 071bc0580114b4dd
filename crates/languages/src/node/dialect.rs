//! JavaScript's spelling. The driver's notes say where each name in scope comes from.

use std::collections::BTreeMap;

use pertinent_binding::protocol::{Description, Loader};
use pertinent_binding::source::text::{separated, split_last, utf16_quoted};
use pertinent_binding::source::{Dialect, Expression, Part, Whole};
use pertinent_binding::{Binding, BoundClass, BoundMethod, Crossing, Datum, Form, Kind};
use serde_json::Value as Json;

pub struct Node;

pub fn string(text: &str) -> String {
    utf16_quoted(text)
}

fn is_identifier(name: &str) -> bool {
    name.starts_with(|c: char| !c.is_numeric())
        && name.chars().all(|c| c.is_alphanumeric() || c == '_' || c == '$')
}

/// What follows an object to read one of its keys.
fn access(key: &str) -> String {
    if is_identifier(key) { format!(".{key}") } else { format!("[{}]", string(key)) }
}

/// An object with these keys, and the source of each one's value.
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

/// The lines that bind each name that the binding mentions and that `is_used`. `file` gives the way to one of the project's.
pub fn imports(
    binding: &Binding,
    is_used: impl Fn(&str) -> bool,
    file: impl Fn(&str) -> String,
) -> Vec<String> {
    let (mut lines, mut constants, mut named) =
        (Vec::new(), Vec::new(), BTreeMap::<String, Vec<String>>::new());
    let heads = binding.notes.names.values().filter_map(|source| source.split('.').next());
    let mentioned: Vec<&str> = heads.chain(binding.words()).collect();
    let origins = binding.notes.origins.iter();
    for (name, origin) in
        origins.filter(|(name, _)| mentioned.contains(&name.as_str()) && is_used(name))
    {
        let module = origin.module.as_str();
        let module =
            string(&if module.starts_with('.') { file(module) } else { module.to_owned() });
        let keys: Vec<&str> = origin.keys.iter().map(String::as_str).collect();
        let path: String = keys.iter().map(|key| access(key)).collect();
        match keys[..] {
            _ if origin.loader == Loader::Require => {
                lines.push("import { createRequire } from \"node:module\";".to_owned());
                constants.push(format!(
                    "const {name} = createRequire(import.meta.url)({module}){path};"
                ));
            }
            [] => lines.push(format!("import * as {name} from {module};")),
            ["default"] => lines.push(format!("import {name} from {module};")),
            [key] if key == name => named.entry(module).or_default().push(name.clone()),
            [key] => named.entry(module).or_default().push(format!("{key} as {name}")),
            _ => constants.push(format!("const {name} = (await import({module})){path};")),
        }
    }
    lines.extend(
        named
            .iter()
            .map(|(module, names)| format!("import {{ {} }} from {module};", names.join(", "))),
    );
    lines.sort_by_key(|line| {
        line.rsplit(" from ").next().map(|module| (module.starts_with("\"."), module.to_owned()))
    });
    lines.dedup();
    [lines, constants].concat()
}

impl Dialect for Node {
    fn reserved(&self) -> &'static str {
        "arguments await break case catch class const continue debugger default delete do else enum eval export \
         extends false finally for function if implements import in instanceof interface let new null package \
         private protected public return static super switch this throw true try typeof undefined var void while \
         with yield anything assert collected context describe inspect matches named near test throwing"
    }

    fn class_name(&self, binding: &Binding, class: &BoundClass) -> String {
        expression(binding, &class.implementation).to_owned()
    }

    fn imports(&self, binding: &Binding) -> Vec<String> {
        imports(binding, |_| true, str::to_owned)
    }

    fn value(&self, binding: &Binding, datum: &Datum) -> String {
        let each = |items: &[Datum]| separated(items, |item| self.value(binding, item));
        let native = datum.form.native.map_or("number", |native| &native.name);
        let spelling = datum.form.native.map(|native| &native.notes.spelling);
        match &datum.kind {
            Kind::Integer(digits) if native == "bigint" => format!("{digits}n"),
            Kind::Decimal(digits) if native == "string" => string(digits),
            Kind::Decimal(digits) if native != "number" => {
                format!("new {}(\"{digits}\")", expression(binding, native))
            }
            Kind::Integer(text) | Kind::Decimal(text) | Kind::Variable(text) => text.clone(),
            Kind::Boolean(truth) => truth.to_string(),
            Kind::Character(character) => string(&character.to_string()),
            Kind::Text(text) => string(text),
            Kind::Unit | Kind::Absent => "null".to_owned(),
            Kind::Name(name, None) => string(name),
            Kind::Name(name, Some(kind)) => {
                let key = spelling.and_then(|spelling| spelling.constants.get(*name));
                format!("{}{}", expression(binding, kind), access(key.map_or(name, String::as_str)))
            }
            Kind::Present(item) => self.value(binding, item),
            Kind::List(items) | Kind::Bag(items) | Kind::Tuple(items) => {
                format!("[{}]", each(items))
            }
            Kind::Set(items) if items.is_empty() => "new Set()".to_owned(),
            Kind::Map(pairs) if pairs.is_empty() => "new Map()".to_owned(),
            Kind::Set(items) => format!("new Set([{}])", each(items)),
            Kind::Map(pairs) => {
                let pair = |(key, own): &(Datum, Datum)| {
                    format!("[{}, {}]", self.value(binding, key), self.value(binding, own))
                };
                format!("new Map([{}])", separated(pairs, pair))
            }
            Kind::Record { type_name, fields, parts } => {
                let values = parts.iter().map(|part| self.value(binding, part));
                let keyed = object(fields.unwrap_or_default().iter().zip(values));
                match type_name.map(|name| expression(binding, name)) {
                    Some(name) if spelling.is_some_and(|spelling| spelling.is_keyed) => {
                        format!("new {name}({keyed})")
                    }
                    Some(name) => format!("new {name}({})", each(parts)),
                    None => keyed,
                }
            }
        }
    }

    fn whole(&self, whole: Whole) -> Option<String> {
        Some(match whole {
            Whole::Literal(own) => format!("{own}n"),
            Whole::Variable(name) => format!("BigInt({name})"),
        })
    }

    fn sentinel(&self, sentinel: &Json) -> String {
        match sentinel {
            Json::String(text) => string(text),
            Json::Object(_) => "undefined".to_owned(),
            _ => sentinel.to_string(),
        }
    }

    fn keywords(&self, arguments: Vec<(&str, String)>) -> String {
        object(arguments)
    }

    fn call(&self, method: &BoundMethod, filled: String) -> String {
        pertinent_binding::source::constructed(method, filled)
    }

    fn statement(&self, expression: &Expression) -> String {
        let source = &expression.source;
        if source.starts_with('{') && source.contains(':') {
            format!("({source});")
        } else {
            format!("{source};")
        }
    }

    fn declaration(&self, name: &str, expression: &Expression) -> String {
        let (before, last) = split_last(&expression.source, &[]);
        format!("{before}const {name} = {last};")
    }

    fn part(&self, whole: &str, form: Form, part: Part) -> String {
        match (part, form.crossing) {
            (Part::Present, _) => whole.to_owned(),
            (Part::Component(at), Crossing::Record { fields: Some(fields), .. }) => {
                format!("{whole}{}", access(&fields[at]))
            }
            (Part::Component(at), _) => format!("Object.values({whole})[{at}]"),
            (Part::Item(at), _) => format!("[...{whole}][{at}]"),
            (Part::Key(at), _) => format!("entriesOf({whole})[{at}][0]"),
            (Part::Value(at), _) => format!("entriesOf({whole})[{at}][1]"),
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
