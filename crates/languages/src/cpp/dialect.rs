//! C++'s spelling. The driver names each type as the compiler does, and notes what is around a result.

use pertinent_binding::protocol::Fact;
use pertinent_binding::source::text::{quoted, separated, split_last};
use pertinent_binding::source::{Dialect, Expression, Part};
use pertinent_binding::{Binding, BoundClass, Crossing, Datum, Form, Kind};
use serde_json::Value as Json;

pub struct Cpp;

pub const KEYWORDS: &str = "alignas alignof and asm auto bool break case catch char class concept const constexpr \
    continue decltype default delete do double else enum explicit export extern false float for friend goto if inline \
    int long mutable namespace new noexcept not nullptr operator or private protected public register requires return \
    short signed sizeof static struct switch template this throw true try typedef typeid typename union unsigned \
    using virtual void volatile while xor";

/// What compilers print, and what people write.
const PLAIN_NAMES: [(&str, &str); 11] = [
    ("__cxx11::", ""),
    ("__1::", ""),
    ("basic_string<char>", "string"),
    ("basic_string_view<char>", "string_view"),
    ("long long unsigned int", "unsigned long long"),
    ("long unsigned int", "unsigned long"),
    ("short unsigned int", "unsigned short"),
    ("long int", "long"),
    ("short int", "short"),
    (" >", ">"),
    ("{anonymous}::", ""),
];

pub fn plain_name(name: &str) -> String {
    PLAIN_NAMES
        .iter()
        .fold(name.to_owned(), |name, (printed, written)| name.replace(printed, written))
}

pub fn type_name(form: Form) -> Option<String> {
    form.native.map(|native| plain_name(&native.name))
}

/// In UTF-8. An octal escape has three digits, so that it cannot take in the next character.
pub fn string(text: &str) -> String {
    let octal = |character: char| {
        character.to_string().bytes().map(|byte| format!("\\{byte:03o}")).collect()
    };
    quoted(text, octal).replace("??", "?\\?")
}

/// A name that may be written as `header#name`.
pub fn without_header(name: &str) -> &str {
    name.rsplit('#').next().unwrap_or(name)
}

/// The header that a name gives, or that a class of the standard library is in.
fn header(name: &str) -> Option<&str> {
    let standard =
        name.strip_prefix("std::").and_then(|own| own.split('<').next()).map(|own| match own {
            "priority_queue" => "queue",
            "multiset" => "set",
            "multimap" => "map",
            "unordered_multiset" => "unordered_set",
            "unordered_multimap" => "unordered_map",
            own => own,
        });
    name.rsplit_once('#').map(|(header, _)| header).or(standard)
}

/// Each `#include`, after the name in the binding that needs it.
pub fn includes(binding: &Binding) -> Vec<(String, String)> {
    let mut crossings: Vec<&Crossing> =
        binding.methods.values().flat_map(|method| &method.crossings).collect();
    let mut types: Vec<&String> = binding.exceptions.iter().map(|name| &name.value).collect();
    while let Some(crossing) = crossings.pop() {
        let (Crossing::Integer { type_name: name, .. }
        | Crossing::Decimal { type_name: name, .. }
        | Crossing::Record { type_name: name, .. }
        | Crossing::Names { enumeration: name, .. }) = crossing
        else {
            crossings.extend(crossing.parts());
            continue;
        };
        types.extend(name);
        crossings.extend(crossing.parts());
    }
    types.retain(|name| name.contains('#'));
    types.sort();
    let named = binding.classes.iter().map(|class| &class.implementation).chain(types);
    let listed = binding.imports.iter().map(|name| (name, name.as_str()));
    let mut lines: Vec<(String, String)> = Vec::new();
    for (name, header) in listed.chain(named.filter_map(|name| Some((name, header(name)?)))) {
        let line = match header {
            _ if header.starts_with(['<', '"']) => format!("#include {header}"),
            _ if header.contains('.') => {
                format!("#include \"{}\"", header.trim_start_matches("./"))
            }
            _ => format!("#include <{header}>"),
        };
        lines.extend(lines.iter().all(|(_, other)| *other != line).then(|| (name.clone(), line)));
    }
    lines
}

/// The body of a function that gives the parts of `whole` as a tuple: these fields, or else all that it has.
pub fn fields_of(fields: &[String], count: usize) -> String {
    if fields.is_empty() {
        let parts = separated(0..count, |at| format!("part{at}"));
        return format!("auto& [{parts}] = whole; return std::tie({parts});");
    }
    let parts = separated(fields, |field| format!("whole.{field}"));
    if fields.iter().all(|field| !field.ends_with(')')) {
        return format!("return std::tie({parts});");
    }
    format!(
        "return std::tuple<{}>({parts});",
        separated(fields, |field| format!("decltype((whole.{field}))"))
    )
}

/// Is the last part of some source a statement, which has no value?
pub fn is_statement(last: &str) -> bool {
    let first = last.split(|c: char| !c.is_alphanumeric() && c != '_').next().unwrap_or_default();
    last.is_empty()
        || last.starts_with('{')
        || ["if", "else", "for", "while", "do", "switch", "try", "auto"].contains(&first)
}

/// Source as one expression that a member can be taken of.
pub fn operand(source: &str) -> String {
    let is_loose =
        source.starts_with(['&', '*', '-', '+', '!']) || !split_last(source, &[' ']).0.is_empty();
    if is_loose { format!("({source})") } else { source.to_owned() }
}

/// What a call returns, once it has been waited for, as one expression.
pub fn awaited(expression: &Expression) -> String {
    let source = match split_last(&expression.source, &[]) {
        ("", last) => last.to_owned(),
        (before, last) if before.contains('\n') => {
            format!("[&] {{\n    {}return {last};\n}}()", before.replace('\n', "\n    "))
        }
        (before, last) => format!("[&] {{ {before}return {last}; }}()"),
    };
    if expression.returns(Fact::Future) { operand(&source) + ".get()" } else { source }
}

pub fn integer(digits: &str) -> String {
    match digits.parse::<i64>() {
        Ok(i64::MIN) => format!("({} - 1)", i64::MIN + 1),
        Err(_) if digits.parse::<u64>().is_ok() => format!("{digits}U"),
        _ => digits.to_owned(),
    }
}

/// As a `std::string` if `is_exact`, or if a literal would lose some of it.
pub fn text(text: &str, is_exact: bool) -> String {
    match text.contains('\0') {
        true => format!("std::string({}, {})", string(text), text.len()),
        false if is_exact => format!("std::string({})", string(text)),
        false => string(text),
    }
}

fn value(binding: &Binding, datum: &Datum) -> String {
    let (form, name) = (datum.form, type_name(datum.form).unwrap_or_default());
    let each = |items: &[Datum]| separated(items, |item| value(binding, item));
    match &datum.kind {
        Kind::Integer(digits) | Kind::Decimal(digits) if form.is(Fact::Digits) => {
            format!("{name}(\"{digits}\")")
        }
        Kind::Integer(digits) if form.is(Fact::Exact) && name != "int" => {
            format!("static_cast<{name}>({})", integer(digits))
        }
        Kind::Integer(digits) => integer(digits),
        Kind::Decimal(digits) => format!("{digits}{}", if name == "float" { "F" } else { "" }),
        Kind::Boolean(truth) => truth.to_string(),
        Kind::Character(own @ ('\'' | '\\')) => format!("'\\{own}'"),
        Kind::Character(own @ ' '..='~') => format!("'{own}'"),
        Kind::Character(own) => {
            format!("{}'\\x{:x}'", if own.is_ascii() { "" } else { "U" }, u32::from(*own))
        }
        Kind::Text(own) => text(own, form.is(Fact::Exact)),
        Kind::Name(own, None) => text(own, form.is(Fact::Exact)),
        Kind::Name(own, Some(kind)) => {
            format!("{}::{}", without_header(kind), binding.member(kind, own).unwrap_or(own))
        }
        Kind::Unit => "{}".to_owned(),
        Kind::Absent if form.is(Fact::Pointer) => "nullptr".to_owned(),
        Kind::Absent if form.is(Fact::Exact) => format!("{name}()"),
        Kind::Absent => "std::nullopt".to_owned(),
        Kind::Present(item) if form.is(Fact::Exact) => format!("{name}({})", value(binding, item)),
        Kind::Present(item) => value(binding, item),
        Kind::List(items)
        | Kind::Set(items)
        | Kind::Bag(items)
        | Kind::Tuple(items)
        | Kind::Record { parts: items, .. } => {
            format!("{name}{{{}}}", each(items))
        }
        Kind::Map(pairs) => {
            format!(
                "{name}{{{}}}",
                separated(pairs, |(key, own)| format!("{{{}}}", each(&[key.clone(), own.clone()])))
            )
        }
        Kind::Variable(own)
            if form.is(Fact::Pointer) && !form.is(Fact::HeldByPointer) && !own.contains(' ') =>
        {
            format!("&{own}")
        }
        Kind::Variable(own)
            if name == "const char*" && matches!(form.crossing, Crossing::Captured) =>
        {
            format!("{own}.c_str()")
        }
        Kind::Variable(own) => own.clone(),
    }
}

impl Dialect for Cpp {
    fn reserved(&self) -> &'static str {
        KEYWORDS
    }

    fn class_name(&self, _: &Binding, class: &BoundClass) -> String {
        let name = without_header(&class.implementation);
        let is_own = |stated: &&str| {
            stated
                .split('<')
                .next()
                .is_some_and(|head| name == head || name.ends_with(&format!("::{head}")))
        };
        let arguments =
            class.type_name.as_deref().filter(is_own).and_then(|stated| stated.split_once('<'));
        arguments.map_or(name.to_owned(), |(_, arguments)| format!("{name}<{arguments}"))
    }

    fn imports(&self, binding: &Binding) -> Vec<String> {
        includes(binding).into_iter().map(|(_, line)| line).collect()
    }

    fn value(&self, binding: &Binding, datum: &Datum) -> String {
        value(binding, datum)
    }

    fn sentinel(&self, sentinel: &Json) -> String {
        match sentinel {
            Json::String(text) => string(text),
            Json::Bool(_) | Json::Number(_) => sentinel.to_string(),
            _ => "null".to_owned(),
        }
    }

    fn statement(&self, expression: &Expression) -> String {
        match split_last(&expression.source, &[]).0 {
            _ if expression.returns(Fact::Future) => awaited(expression) + ";",
            // Its variables must not meet those of the next such call.
            before if !before.is_empty() && expression.method.is_some() => {
                format!("{{ {}; }}", expression.source)
            }
            _ => format!("{};", expression.source),
        }
    }

    fn declaration(&self, name: &str, expression: &Expression) -> String {
        let mut source = awaited(expression);
        let is_whole = |form: Form| !matches!(form.crossing, Crossing::Option { .. });
        if expression.returns(Fact::Optional) && expression.form.is_none_or(is_whole) {
            source = operand(&source) + ".value()";
        }
        let Some(form) = expression.form else {
            return format!(
                "auto{} {name} = {source};",
                if expression.method.is_some() { "" } else { "&&" }
            );
        };
        match form.crossing {
            Crossing::Object(_) if form.is(Fact::HeldByPointer) => {
                format!("auto {name} = {source};")
            }
            Crossing::Object(_) if form.is(Fact::Pointer) => {
                format!("auto&& {name}_pointer = {source}; auto& {name} = *{name}_pointer;")
            }
            Crossing::Object(_) if !expression.returns(Fact::Optional) => {
                format!("auto&& {name} = {source};")
            }
            Crossing::Captured
                if type_name(form).is_some_and(|own| {
                    ["const char*", "std::string_view"].contains(&own.as_str())
                }) =>
            {
                format!("std::string {name}({source});")
            }
            _ if expression.returns(Fact::Behind) && !expression.returns(Fact::Optional) => {
                format!("auto {name} = *{};", operand(&source))
            }
            _ => format!("auto {name} = {source};"),
        }
    }

    fn part(&self, whole: &str, form: Form, part: Part) -> String {
        let nth = |at: usize| format!("(*std::next(std::begin({whole}), {at}))");
        match (part, form.crossing) {
            (Part::Present, _)
                if form.is(Fact::Pointer)
                    && form.parts().iter().any(|item| !item.is(Fact::Behind)) =>
            {
                whole.to_owned()
            }
            (Part::Present, _) if form.is(Fact::Pointer) => format!("(*{whole})"),
            (Part::Present, _) => format!("{whole}.value()"),
            (Part::Item(at), _) => nth(at),
            (Part::Key(at), _) => nth(at) + ".first",
            (Part::Value(at), _) => nth(at) + ".second",
            (Part::Component(at), Crossing::Record { fields: Some(fields), .. }) => {
                format!("{whole}.{}", fields[at])
            }
            (Part::Component(at), _)
                if type_name(form).is_some_and(|name| name.starts_with("std::")) =>
            {
                format!("std::get<{at}>({whole})")
            }
            (Part::Component(at), _) => {
                format!(
                    "std::get<{at}>([](auto& whole) {{ {} }}({whole}))",
                    fields_of(&[], form.parts().len())
                )
            }
        }
    }
}
