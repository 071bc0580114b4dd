//! Writes a value as a C++ expression.
//!
//! A plain literal is enough wherever the call converts it. Where the driver has noted
//! [`Fact::Exact`], the call is a template or is overloaded, and the literal is given its type.

use pertinent_binding::protocol::Fact;
use pertinent_binding::source::text::{quoted, separated};
use pertinent_binding::{Binding, Crossing, Datum, DatumKind, ValueForm};

use super::names::{member, type_name};

pub(super) fn spell(binding: &Binding, datum: &Datum) -> String {
    let form = datum.form;
    let type_name = type_name(form).unwrap_or_default();
    let is_exact = form.is(Fact::Exact);
    match &datum.kind {
        DatumKind::Integer(digits) | DatumKind::Decimal(digits) if form.is(Fact::Digits) => {
            format!("{type_name}(\"{digits}\")")
        }
        DatumKind::Integer(digits) if is_exact && type_name != "int" => {
            format!("static_cast<{type_name}>({})", integer(digits))
        }
        DatumKind::Integer(digits) => integer(digits),
        DatumKind::Decimal(digits) if type_name == "float" => format!("{digits}F"),
        DatumKind::Decimal(digits) => digits.clone(),
        DatumKind::Boolean(truth) => truth.to_string(),
        DatumKind::Character(character) => character_literal(*character),
        DatumKind::Text(contents) => text(contents, is_exact),
        DatumKind::Name(constant, None) => text(constant, is_exact),
        DatumKind::Name(constant, Some(enumeration)) => member(binding, enumeration, constant),
        DatumKind::Unit => "{}".to_owned(),
        DatumKind::Absent if form.is(Fact::Pointer) => "nullptr".to_owned(),
        DatumKind::Absent if is_exact => format!("{type_name}()"),
        DatumKind::Absent => "std::nullopt".to_owned(),
        DatumKind::Present(item) if is_exact => format!("{type_name}({})", spell(binding, item)),
        DatumKind::Present(item) => spell(binding, item),
        DatumKind::List(parts)
        | DatumKind::Set(parts)
        | DatumKind::Bag(parts)
        | DatumKind::Tuple(parts)
        | DatumKind::Record { parts, .. } => {
            format!("{type_name}{{{}}}", separated(parts, |part| spell(binding, part)))
        }
        DatumKind::Map(entries) => {
            let pairs = separated(entries, |(key, value)| {
                format!("{{{}, {}}}", spell(binding, key), spell(binding, value))
            });
            format!("{type_name}{{{pairs}}}")
        }
        DatumKind::Variable(name) => variable(name, form, &type_name),
    }
}

/// A variable, in the way that the program's type takes it.
fn variable(name: &str, form: ValueForm, type_name: &str) -> String {
    // A report has words such as "a new object" where no variable holds the object.
    let is_description = name.contains(' ');
    if form.is(Fact::Pointer) && !form.is(Fact::HeldByPointer) && !is_description {
        format!("&{name}")
    } else if type_name == "const char*" && matches!(form.crossing, Crossing::Captured) {
        // The test keeps such a value in a `std::string`.
        format!("{name}.c_str()")
    } else {
        name.to_owned()
    }
}

/// A whole number, from its decimal digits.
pub fn integer(digits: &str) -> String {
    match digits.parse::<i64>() {
        // A minus sign is no part of a literal, and the rest of this number does not fit its type.
        Ok(i64::MIN) => format!("({} - 1)", i64::MIN + 1),
        Err(_) if digits.parse::<u64>().is_ok() => format!("{digits}U"),
        _ => digits.to_owned(),
    }
}

fn character_literal(character: char) -> String {
    let code = u32::from(character);
    match character {
        '\'' | '\\' => format!("'\\{character}'"),
        ' '..='~' => format!("'{character}'"),
        _ if character.is_ascii() => format!("'\\x{code:x}'"),
        _ => format!("U'\\x{code:x}'"),
    }
}

/// A string literal, in UTF-8.
pub fn string(text: &str) -> String {
    // An octal escape has at most three digits, where a hexadecimal one would take in what follows.
    let octal = |character: char| {
        character.to_string().bytes().map(|byte| format!("\\{byte:03o}")).collect()
    };
    // Two question marks could start a trigraph.
    quoted(text, octal).replace("??", "?\\?")
}

/// A text. It is a `std::string` if `is_exact`, and otherwise a literal where that is enough.
pub fn text(contents: &str, is_exact: bool) -> String {
    let literal = string(contents);
    if contents.contains('\0') {
        // A literal alone would end at the NUL.
        format!("std::string({literal}, {})", contents.len())
    } else if is_exact {
        format!("std::string({literal})")
    } else {
        literal
    }
}
