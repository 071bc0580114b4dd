//! Rust's spelling. The driver names each type as `std::any::type_name` does, and notes what is around a result.

use pertinent_binding::protocol::Fact;
use pertinent_binding::source::text::{quoted, separated, split_last};
use pertinent_binding::source::{Dialect, Expression, Part};
use pertinent_binding::{Binding, BoundClass, BoundMethod, Crossing, Datum, Form, Kind};
use serde_json::Value as Json;

pub struct Rust;

pub const KEYWORDS: &str = "abstract as async await become box break const continue crate do dyn else enum extern \
    false final fn for gen if impl in let loop macro match mod move mut override priv pub ref return self static \
    struct super trait true try type typeof unsafe unsized use virtual where while yield";

pub fn string(text: &str) -> String {
    quoted(text, |character| character.escape_unicode().to_string())
}

pub use pertinent_binding::source::text::tuple;

pub fn is_primitive(name: &str) -> bool {
    name.strip_prefix(['i', 'u', 'f'])
        .is_some_and(|size| ["8", "16", "32", "64", "128", "size"].contains(&size))
}

/// A type with no paths before its names.
pub fn unqualified(name: &str) -> String {
    let pieces = name.split_inclusive(|c: char| !c.is_alphanumeric() && c != '_' && c != ':');
    pieces.map(|piece| piece.rsplit("::").next().unwrap_or(piece)).collect()
}

/// The references at the start of the program's type, and the name that follows them, without its arguments.
pub fn outline(form: Form) -> (usize, String) {
    let name = form.native.map_or("", |native| &native.name).replace("&mut ", "&");
    let own = name.trim_start_matches('&');
    (name.len() - own.len(), unqualified(own.split('<').next().unwrap_or(own)))
}

/// The item that a path needs in scope: all of it, or its type if it ends in a function of that.
fn imported(path: &str) -> &str {
    let is_type = |path: &str| unqualified(path).starts_with(char::is_uppercase);
    let path = path.split('<').next().unwrap_or(path).trim_end_matches("::");
    path.rsplit_once("::").map(|(owner, _)| owner).filter(|owner| is_type(owner)).unwrap_or(path)
}

/// The classes, enumerations and records that the binding names.
fn named(binding: &Binding) -> impl Iterator<Item = &String> {
    let crossings = binding.methods.values().flat_map(|method| &method.crossings);
    binding
        .classes
        .iter()
        .map(|class| &class.implementation)
        .chain(crossings.flat_map(Crossing::types))
}

/// A path as it is written once the imports are made. It stays whole if its name is taken.
pub fn short_name<'n>(binding: &Binding, path: &'n str) -> &'n str {
    let (item, name) = (imported(path), unqualified(imported(path)));
    let mut others = named(binding).chain(&binding.imports).map(|other| imported(other));
    let is_taken =
        others.any(|other| other != item && other.contains("::") && unqualified(other) == name);
    if is_taken { path } else { &path[item.len() - name.len()..] }
}

/// Each line that brings something into scope, after the name in the binding that needs it.
pub fn imports(binding: &Binding) -> Vec<(String, String)> {
    let shortened = named(binding)
        .filter(|path| short_name(binding, path) != *path)
        .map(|path| (path, imported(path)));
    let listed = binding
        .imports
        .iter()
        .map(|path| (path, path.trim_start_matches("use ").trim_end_matches(';')));
    let mut lines: Vec<_> = listed
        .chain(shortened)
        .map(|(name, item)| (name.clone(), format!("use {item};")))
        .collect();
    lines.sort_by(|a, b| a.1.cmp(&b.1));
    lines.dedup_by(|a, b| a.1 == b.1);
    lines
}

/// A struct from its parts. Fields that are getters leave that to its `new`, unless `name` is a function already.
pub fn record(name: &str, fields: &[String], parts: Vec<String>) -> String {
    let is_function = imported(name) != name && !name.contains('<');
    match fields.first() {
        Some(first) if !is_function && first.ends_with(')') => {
            format!("{name}::new({})", parts.join(", "))
        }
        Some(_) if !is_function => {
            format!(
                "{name} {{ {} }}",
                separated(fields.iter().zip(parts), |(field, part)| format!("{field}: {part}"))
            )
        }
        _ => format!("{name}({})", parts.join(", ")),
    }
}

/// Source as one expression that a method can be called on.
pub fn operand(source: &str) -> String {
    let is_loose =
        source.starts_with(['&', '*', '-', '!', '{']) || !split_last(source, &[' ']).0.is_empty();
    if is_loose { format!("({source})") } else { source.to_owned() }
}

/// Source as one expression.
pub fn block(source: &str) -> String {
    match split_last(source, &[]).0 {
        "" if !source.contains('\n') => source.to_owned(),
        _ if source.contains('\n') => format!("{{\n    {}\n}}", source.replace('\n', "\n    ")),
        _ => format!("{{ {source} }}"),
    }
}

/// What a call returns, once it has been waited for.
pub fn awaited(expression: &Expression) -> String {
    let source = block(&expression.source);
    if expression.returns(Fact::Future) { format!("block_on({source})") } else { source }
}

/// The value of a call that succeeds.
pub fn unwrapped(expression: &Expression) -> String {
    let steps = [(Fact::Mute, ".ok()"), (Fact::Result, ".unwrap()"), (Fact::Option, ".unwrap()")];
    let steps = steps.into_iter().filter(|&(fact, _)| expression.returns(fact));
    steps.fold(awaited(expression), |source, (_, step)| operand(&source) + step)
}

pub fn is_owned_object(form: Form) -> bool {
    matches!(form.crossing, Crossing::Object(_)) && !form.is(Fact::Counted) && outline(form).0 == 0
}

fn number(digits: &str, form: Form, name: &str) -> String {
    let (Crossing::Integer { type_name, .. } | Crossing::Decimal { type_name, .. }) = form.crossing
    else {
        return digits.to_owned();
    };
    match type_name {
        _ if name.starts_with("NonZero") => format!("std::num::NonZero::new({digits}).unwrap()"),
        Some(own) if !is_primitive(own) => format!("\"{digits}\".parse::<{own}>().unwrap()"),
        Some(own) if form.is(Fact::Settled) => format!("{digits}_{own}"),
        _ => digits.to_owned(),
    }
}

fn text(text: &str, references: usize, name: &str) -> String {
    let (literal, borrow) = (string(text), "&".repeat(references));
    match name {
        "" => literal,
        "str" => format!("{}{literal}", &borrow[references.min(1)..]),
        "[u8]" => format!("{literal}.as_bytes()"),
        "Path" => format!("std::path::Path::new({literal})"),
        "PathBuf" => format!("{borrow}std::path::PathBuf::from({literal})"),
        "String" => format!("{borrow}{literal}.to_string()"),
        _ => format!("{borrow}{literal}.into()"),
    }
}

/// `is_open` if the call does not say what its type is. `is_lent` if the driver has it by one more reference than
/// the value that it is a part of does.
fn value(binding: &Binding, datum: &Datum, is_open: bool, is_lent: bool) -> String {
    let ((references, name), is_open) =
        (outline(datum.form), is_open || datum.form.is(Fact::Settled));
    let lends =
        references > 0 || datum.form.is(Fact::Behind) || matches!(datum.kind, Kind::Record { .. });
    let (lends, references) =
        (lends && datum.form.is(Fact::Read), references.saturating_sub(usize::from(is_lent)));
    let each = |items: &[Datum]| {
        items.iter().map(|item| value(binding, item, is_open, lends)).collect::<Vec<_>>()
    };
    let arguments =
        datum.form.native.filter(|_| is_open).and_then(|native| native.name.split_once('<'));
    let arguments =
        arguments.map(|(_, rest)| format!("::<{}", unqualified(rest))).unwrap_or_default();
    let collection = |items: Vec<String>| match name.as_str() {
        "Vec" if items.is_empty() && is_open => format!("Vec{arguments}::new()"),
        "VecDeque" | "LinkedList" | "BinaryHeap" | "BTreeSet" | "BTreeMap" | "HashSet"
        | "HashMap" => {
            format!("std::collections::{name}::from_iter([{}])", items.join(", "))
        }
        "Box" => format!("Box::new([{}])", items.join(", ")),
        _ if name.starts_with('[') => format!("[{}]", items.join(", ")),
        _ => format!("vec![{}]", items.join(", ")),
    };
    let own = match &datum.kind {
        Kind::Integer(digits) | Kind::Decimal(digits) => number(digits, datum.form, &name),
        Kind::Boolean(truth) => truth.to_string(),
        Kind::Character(character) => format!("{character:?}"),
        Kind::Text(own) => return text(own, references, &name),
        Kind::Name(own, None) if datum.form.is(Fact::Shown) => return (*own).to_owned(),
        Kind::Name(own, None) => return text(own, references, &name),
        Kind::Name(own, Some(kind)) => {
            format!("{}::{}", short_name(binding, kind), binding.member(kind, own).unwrap_or(own))
        }
        Kind::Unit => "()".to_owned(),
        Kind::Absent => format!("None{arguments}"),
        Kind::Present(item) => format!("Some({})", value(binding, item, is_open, lends)),
        Kind::List(items) | Kind::Set(items) | Kind::Bag(items) => collection(each(items)),
        Kind::Map(pairs) => collection(
            pairs.iter().map(|(key, own)| tuple(each(&[key.clone(), own.clone()]))).collect(),
        ),
        Kind::Record { type_name: Some(own), fields, parts } => {
            record(short_name(binding, own), fields.unwrap_or_default(), each(parts))
        }
        Kind::Record { fields: Some(fields), parts, .. }
            if name.starts_with(char::is_alphabetic) && !name.starts_with("Range") =>
        {
            record(&name, fields, each(parts))
        }
        Kind::Tuple(parts) | Kind::Record { parts, .. } => match (name.as_str(), references) {
            ("Range" | "RangeInclusive", _) => {
                let range = each(parts).join(if name == "Range" { ".." } else { "..=" });
                if references > 0 { format!("({range})") } else { range }
            }
            _ => tuple(each(parts)),
        },
        Kind::Variable(variable) => {
            let is_copied = references == 0
                && (matches!(datum.form.crossing, Crossing::Captured)
                    || datum.form.is(Fact::Counted));
            let is_plain = is_primitive(&name) || variable.contains(' ');
            if is_copied && !is_plain { format!("{variable}.clone()") } else { variable.clone() }
        }
    };
    "&".repeat(references) + &own
}

impl Dialect for Rust {
    fn reserved(&self) -> &'static str {
        KEYWORDS
    }

    fn class_name(&self, binding: &Binding, class: &BoundClass) -> String {
        let name = short_name(binding, &class.implementation);
        let stated = class.type_name.as_deref().or(Some(name)).and_then(|own| own.split_once('<'));
        let own = name.split('<').next().unwrap_or(name).trim_end_matches("::");
        match stated
            .filter(|(head, _)| unqualified(head.trim_end_matches("::")) == unqualified(own))
        {
            Some((_, arguments)) => format!("{own}::<{arguments}"),
            None => name.to_owned(),
        }
    }

    fn imports(&self, binding: &Binding) -> Vec<String> {
        imports(binding).into_iter().map(|(_, line)| line).collect()
    }

    fn value(&self, binding: &Binding, datum: &Datum) -> String {
        value(binding, datum, false, false)
    }

    fn sentinel(&self, sentinel: &Json) -> String {
        match sentinel {
            Json::String(text) => string(text),
            Json::Bool(_) | Json::Number(_) => sentinel.to_string(),
            _ => "None".to_owned(),
        }
    }

    fn call(&self, method: &BoundMethod, filled: String) -> String {
        if method.template.to_string().contains(".await") {
            format!("block_on(async {{ {filled} }})")
        } else {
            filled
        }
    }

    fn statement(&self, expression: &Expression) -> String {
        format!(
            "{};",
            if expression.returns(Fact::Future) {
                awaited(expression)
            } else {
                expression.source.clone()
            }
        )
    }

    fn declaration(&self, name: &str, expression: &Expression) -> String {
        let source = unwrapped(expression);
        let Some(form) = expression.form else { return format!("let mut {name} = {source};") };
        let is_lent = outline(form).0 > 0 || expression.method.is_none();
        let source = match form.crossing {
            Crossing::Object(_) if !form.is(Fact::Counted) => source,
            Crossing::Captured | Crossing::Object(_) if is_lent => operand(&source) + ".to_owned()",
            Crossing::Collection { .. } if form.is(Fact::Iterator) => {
                operand(&source) + ".collect::<Vec<_>>()"
            }
            _ => source,
        };
        format!("let {}{name} = {source};", if form.has(&is_owned_object) { "mut " } else { "" })
    }

    /// An object that the result owns is taken out of it. Anything else is a place.
    fn part(&self, whole: &str, form: Form, part: Part) -> String {
        let nth = |at: usize| format!("{whole}.iter().nth({at}).unwrap()");
        match (part, form.crossing) {
            (Part::Present, _) if form.has(&is_owned_object) => format!("{whole}.unwrap()"),
            (Part::Item(_), _) if form.has(&is_owned_object) => format!("{whole}.remove(0)"),
            (Part::Present, _) => format!("(*{whole}.as_ref().unwrap())"),
            (Part::Item(at), _) => format!("(*{})", nth(at)),
            (Part::Key(at), _) => format!("{}.0", nth(at)),
            (Part::Value(at), _) => format!("{}.1", nth(at)),
            (Part::Component(at), Crossing::Record { fields: Some(fields), .. }) => {
                format!("{whole}.{}", fields[at])
            }
            (Part::Component(at), _) => format!("{whole}.{at}"),
        }
    }
}
