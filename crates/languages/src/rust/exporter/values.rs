//! Results and expected values in one plain form, which `==` compares as the oracle would.

use pertinent_binding::protocol::Fact;
use pertinent_binding::source::Dialect;
use pertinent_binding::source::text::{separated, snake_case};
use pertinent_binding::{Binding, Crossing, Datum, Form, Kind, folded};
use pertinent_report::export::readers::trimmed;
use pertinent_spec::Role;

use crate::rust::dialect::{
    Rust, is_primitive, operand, outline, short_name, string, tuple, unqualified,
};

/// Can a literal of the program's own type be compared with it?
pub(super) fn is_literal(form: Form) -> bool {
    !form.has(&|part| {
        let (references, name) = outline(part);
        let is_mutable = part.native.is_none_or(|native| native.name.starts_with("&mut"));
        is_mutable
            || !match part.crossing {
                Crossing::Integer { .. } => is_primitive(&name),
                Crossing::Boolean(_) | Crossing::Character | Crossing::Text(_) => {
                    ["bool", "str", "String"].contains(&name.as_str())
                        || (name == "char" && matches!(part.crossing, Crossing::Character))
                }
                Crossing::Option { .. } => references == 0,
                Crossing::Record { fields: None, type_name: None, .. } => {
                    references == 0 && name.starts_with('(')
                        || part.native.is_some_and(|native| native.name.starts_with('('))
                }
                _ => false,
            }
    })
}

/// The number, boolean or character behind any references and pointers.
pub(super) fn dereferenced(source: &str, form: Form) -> String {
    let name = form.native.map_or("", |native| &native.name);
    if name.contains("NonZero") {
        return operand(source) + ".get()";
    }
    let layer = |source: String| {
        source.strip_prefix('&').map_or_else(|| format!("*{}", operand(&source)), str::to_owned)
    };
    name.matches(['&', '<']).fold(source.to_owned(), |source, _| layer(source))
}

/// What a method is called on, which needs no reference.
fn receiver(source: &str) -> String {
    operand(source.trim_start_matches('&'))
}

fn has_own_type(form: Form) -> bool {
    matches!(form.crossing, Crossing::Integer { type_name: Some(name), .. } | Crossing::Decimal { type_name: Some(name), .. } if !is_primitive(name))
}

fn text(source: &str, form: Form) -> String {
    match form.native.map_or("", |native| &native.name) {
        name if name.contains("::Path") => receiver(source) + ".display().to_string()",
        name if name.contains("u8") => {
            format!("String::from_utf8_lossy(&{}).into_owned()", receiver(source))
        }
        _ => receiver(source) + ".to_string()",
    }
}

/// The address of an object behind so many references.
pub(super) fn address(source: &str, form: Form, references: usize) -> String {
    format!(
        "address_of(&{}{})",
        "*".repeat(references + usize::from(form.is(Fact::Counted))),
        operand(source)
    )
}

/// The function that names the variants of an enumeration.
fn namer(enumeration: &str) -> String {
    format!("{}_name", snake_case(&unqualified(enumeration)))
}

/// The definition of each such function.
pub(super) fn namers(binding: &Binding) -> Vec<String> {
    let (mut forms, mut all): (Vec<Form>, _) =
        (binding.methods.values().flat_map(|own| own.forms()).collect(), Vec::new());
    while let Some(form) = forms.pop() {
        if let Crossing::Names { constants, enumeration: Some(path) } = form.crossing {
            let kind = short_name(binding, path);
            let arm = |(_, name): &(_, String)| {
                format!(
                    "        {kind}::{} {{ .. }} => {},\n",
                    binding.member(path, name).unwrap_or(name),
                    string(name)
                )
            };
            let arms: String = constants.iter().map(arm).collect();
            all.push(format!(
                "fn {}(value: &{kind}) -> &'static str {{\n    match value {{\n{arms}        _ => \"\",\n    }}\n}}",
                namer(path)
            ));
        }
        forms.extend(form.parts());
    }
    all.sort();
    all.dedup();
    all
}

/// The source of each part of a tuple or record in the variable `whole`, as the driver takes it.
pub(super) fn components(whole: &str, form: Form) -> Vec<String> {
    let (references, name) = outline(form);
    let borrow = if references > 0 { "&" } else { "" };
    let component = |at: usize| match form.crossing {
        Crossing::Record { fields: Some(fields), .. } if fields[at].ends_with(')') => {
            format!("{whole}.{}", fields[at])
        }
        Crossing::Record { fields: Some(fields), .. } => format!("&{whole}.{}", fields[at]),
        Crossing::Record { type_name: Some(_), .. } => format!("&{whole}.{at}"),
        _ if name == "Range" => format!("{borrow}{whole}.{}", ["start", "end"][at]),
        _ if name == "RangeInclusive" => {
            format!("{borrow}{whole}.{}().clone()", ["start", "end"][at])
        }
        _ => format!("{borrow}{whole}.{at}"),
    };
    (0..form.parts().len()).map(component).collect()
}

pub(super) fn read(source: &str, form: Form) -> String {
    let (parts, (references, _)) = (form.parts(), outline(form));
    match form.crossing {
        _ if has_own_type(form) => format!("digits_of({source})"),
        Crossing::Integer { .. } | Crossing::Boolean(_) | Crossing::Character => {
            dereferenced(source, form)
        }
        Crossing::Decimal { .. } => {
            format!("Near({} as f64)", operand(&dereferenced(source, form)))
        }
        Crossing::Text(_) => text(source, form),
        Crossing::Unit(_) => format!("drop({source})"),
        Crossing::Names { enumeration: Some(path), .. } => {
            format!("{}(&{})", namer(path), receiver(source))
        }
        Crossing::Names { .. } if form.is(Fact::Shown) => {
            format!("folded(format!(\"{{:?}}\", {source}))")
        }
        Crossing::Names { .. } => format!("folded({})", text(source, form)),
        Crossing::Captured if references > 0 => receiver(source) + ".to_owned()",
        Crossing::Captured | Crossing::Wrapper(..) => source.to_owned(),
        Crossing::Object(_) => address(source, form, references),
        Crossing::Option { .. } => {
            format!(
                "{}{}.map(|item| {})",
                receiver(source),
                if references > 0 { ".as_ref()" } else { "" },
                read("item", parts[0])
            )
        }
        Crossing::Collection { role, .. } => {
            let whole = if form.is(Fact::Behind) {
                format!("&*{}", operand(source))
            } else {
                source.to_owned()
            };
            let (pattern, item) = match parts[..] {
                [key, value] => {
                    ("(key, value)", tuple(vec![read("key", key), read("value", value)]))
                }
                _ => ("item", read("item", parts[0])),
            };
            let each = if pattern == item {
                whole
            } else {
                format!("{}.into_iter().map(|{pattern}| {item})", operand(&whole))
            };
            if *role == Role::List {
                format!("items_of({each})")
            } else {
                format!("AnyOrder(items_of({each}))")
            }
        }
        Crossing::Record { .. } => {
            let all = |whole: &str| {
                tuple(
                    components(whole, form)
                        .iter()
                        .zip(&parts)
                        .map(|(source, &part)| read(source, part))
                        .collect(),
                )
            };
            if source.chars().all(char::is_alphanumeric) {
                all(source)
            } else {
                format!("match {source} {{ whole => {} }}", all("whole"))
            }
        }
    }
}

/// `is_loose` where a `&str` compares with a `String`.
pub(super) fn expected(datum: &Datum, is_loose: bool) -> String {
    let owned = |text: &str| string(text) + if is_loose { "" } else { ".to_string()" };
    let strict = |item: &Datum| expected(item, false);
    match &datum.kind {
        Kind::Integer(digits) | Kind::Decimal(digits) if has_own_type(datum.form) => {
            owned(trimmed(digits))
        }
        Kind::Integer(digits) => digits.clone(),
        Kind::Decimal(digits) => format!("Near({digits})"),
        Kind::Boolean(truth) => truth.to_string(),
        Kind::Character(character) => format!("{character:?}"),
        Kind::Text(text) => owned(text),
        Kind::Name(name, Some(_)) => string(name),
        Kind::Name(name, None) => owned(&folded(name)),
        Kind::Present(item) => format!("Some({})", strict(item)),
        Kind::List(items) if items.is_empty() => "vec![]".to_owned(),
        Kind::List(items) => format!("vec![{}]", separated(items, |item| expected(item, is_loose))),
        Kind::Set(items) | Kind::Bag(items) => {
            format!("AnyOrder(vec![{}])", separated(items, strict))
        }
        Kind::Map(pairs) => {
            format!(
                "AnyOrder(vec![{}])",
                separated(pairs, |(key, own)| tuple(vec![strict(key), strict(own)]))
            )
        }
        Kind::Tuple(parts) | Kind::Record { parts, .. } => {
            tuple(parts.iter().map(strict).collect())
        }
        Kind::Variable(name) if matches!(datum.form.crossing, Crossing::Captured) => {
            format!("{name}.clone()")
        }
        Kind::Variable(name) => address(name, datum.form, 0),
        Kind::Absent => Rust.sentinel(&serde_json::Value::Null),
        Kind::Unit => "()".to_owned(),
    }
}
