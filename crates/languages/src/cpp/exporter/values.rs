//! Spells results and expected values in one *plain* form, which `==` compares as the oracle would.
//!
//! The program's types may have no equality, or another one than the specification's. So [`read`]
//! turns a result into numbers, strings, optionals, vectors and tuples, and [`expected`] writes a
//! value of the same [`plain_type`]. An object becomes its address, a decimal a `Near`, and an
//! unordered collection an `AnyOrder`. Those two types, and the functions that are called, are the
//! file's helpers.

use pertinent_binding::protocol::Fact;
use pertinent_binding::source::text::separated;
use pertinent_binding::source::{Dialect, ValuePart};
use pertinent_binding::{Binding, Crossing, Datum, DatumKind, ValueForm, folded};
use pertinent_report::export::readers::without_trailing_zeros;
use pertinent_spec::SortRole;

use crate::cpp::dialect::{Cpp, integer, operand, string, text, type_name};

/// The type in which values of some form are compared.
pub(super) fn plain_type(form: ValueForm) -> String {
    if form.is(Fact::Digits) {
        return "std::string".to_owned();
    }

    let program_type = type_name(form).unwrap_or_default();
    let is_view_of_text = ["const char*", "std::string_view"].contains(&program_type.as_str());
    match form.crossing {
        // A type with no known range is no built-in integer, but converts to one.
        Crossing::Integer { .. } if form.native.is_some_and(|native| native.min.is_none()) => {
            "long long".to_owned()
        }
        Crossing::Decimal { .. } => "Near".to_owned(),
        Crossing::Boolean(_) | Crossing::Unit(_) => "bool".to_owned(),
        Crossing::Text(_) | Crossing::Names { enumeration: None, .. } => "std::string".to_owned(),
        Crossing::Captured if is_view_of_text => "std::string".to_owned(),
        Crossing::Object(_) => "const void*".to_owned(),
        Crossing::Option { .. } => format!("std::optional<{}>", plain_item_type(form)),
        Crossing::Collection { role: SortRole::List, .. } => {
            format!("std::vector<{}>", plain_item_type(form))
        }
        Crossing::Collection { .. } => format!("AnyOrder<{}>", plain_item_type(form)),
        Crossing::Record { .. } => plain_tuple_type(form),
        _ => program_type,
    }
}

/// The plain type of the item of an option or a collection. That of a map is a tuple.
fn plain_item_type(form: ValueForm) -> String {
    if let [item] = form.parts()[..] { plain_type(item) } else { plain_tuple_type(form) }
}

fn plain_tuple_type(form: ValueForm) -> String {
    format!("std::tuple<{}>", separated(form.parts(), plain_type))
}

/// The address of the object in a variable.
pub(super) fn address(variable: &str, form: ValueForm) -> String {
    let dereference = if form.is(Fact::HeldByPointer) { "*" } else { "" };
    format!("address_of({dereference}{variable})")
}

/// Source for the plain form of the result that `source` gives. A value with parts is looked at
/// more than once, so its source must be a variable or a part of one.
pub(super) fn read(source: &str, form: ValueForm) -> String {
    let source = without_wrappers(source, form);
    if form.is(Fact::Digits) {
        return format!("digits_of({source})");
    }

    let plain = plain_type(form);
    match form.crossing {
        Crossing::Decimal { .. } => format!("Near{{static_cast<long double>({source})}}"),
        Crossing::Unit(_) => format!("(static_cast<void>({source}), true)"),
        Crossing::Names { enumeration: None, .. } => format!("folded(std::string({source}))"),
        Crossing::Object(_) if form.is(Fact::Pointer) => format!("address_of(value_of({source}))"),
        Crossing::Object(_) => format!("address_of({source})"),
        Crossing::Option { .. } => {
            // A pointer to an object is both the option and its item.
            let item = if form.is(Fact::Pointer) { source.clone() } else { format!("(*{source})") };
            format!("({source} ? {plain}({}) : std::nullopt)", read(&item, form.parts()[0]))
        }
        Crossing::Collection { role: SortRole::List, .. } => read_items(&source, form),
        Crossing::Collection { .. } => format!("{plain}{{{}}}", read_items(&source, form)),
        Crossing::Record { .. } => {
            let parts = separated(form.parts().into_iter().enumerate(), |(index, part)| {
                read(&Cpp.part(&operand(&source), form, ValuePart::Component(index)), part)
            });
            format!("{plain}({parts})")
        }
        _ if type_name(form).as_ref() == Some(&plain) => source,
        _ => format!("static_cast<{plain}>({source})"),
    }
}

/// Source for the value behind a result's pointers and wrappers. The driver notes one fact for
/// each.
fn without_wrappers(source: &str, form: ValueForm) -> String {
    let mut value = source.to_owned();
    if let Some(native) = form.native {
        for _ in native.notes.facts.iter().filter(|&&fact| fact == Fact::Behind) {
            value = format!("value_of({value})");
        }
    }
    value
}

/// Source for a vector of the plain items of a collection.
fn read_items(source: &str, form: ValueForm) -> String {
    let parts = form.parts();
    let body = if let [key, value] = parts[..] {
        let entry = format!("std::make_tuple({}, {})", read("key", key), read("value", value));
        format!("auto& [key, value] = item; return {entry};")
    } else {
        format!("return {};", read("item", parts[0]))
    };
    format!("items_of<{}>({source}, [](auto&& item) {{ {body} }})", plain_item_type(form))
}

/// Source for an expected value. `plain` names its plain type, perhaps by an alias.
pub(super) fn expected(binding: &Binding, datum: &Datum, plain: &str) -> String {
    let nested = |part: &Datum| expected(binding, part, &plain_type(part.form));
    let unordered = |items: String| {
        if items.is_empty() {
            format!("{plain}{{}}")
        } else {
            format!("{plain}{{std::vector<{}>{{{items}}}}}", plain_item_type(datum.form))
        }
    };

    match &datum.kind {
        DatumKind::Integer(digits) | DatumKind::Decimal(digits) if datum.form.is(Fact::Digits) => {
            string(without_trailing_zeros(digits))
        }
        // To compare a signed literal with an unsigned result would give a warning.
        DatumKind::Integer(digits) if plain.starts_with("unsigned") => format!("{digits}U"),
        DatumKind::Integer(digits) => integer(digits),
        DatumKind::Decimal(digits) => format!("Near{{{digits}L}}"),
        DatumKind::Text(content) => text(content, false),
        DatumKind::Name(name, None) => string(&folded(name)),
        DatumKind::Unit => "true".to_owned(),
        DatumKind::Absent => format!("{plain}()"),
        DatumKind::Present(item) => format!("{plain}({})", nested(item)),
        DatumKind::List(items) => format!("{plain}{{{}}}", separated(items, nested)),
        DatumKind::Set(items) | DatumKind::Bag(items) => unordered(separated(items, nested)),
        DatumKind::Map(entries) => unordered(separated(entries, |(key, value)| {
            format!("std::make_tuple({}, {})", nested(key), nested(value))
        })),
        DatumKind::Tuple(parts) | DatumKind::Record { parts, .. } => {
            format!("{plain}({})", separated(parts, nested))
        }
        DatumKind::Variable(name) if matches!(datum.form.crossing, Crossing::Object(_)) => {
            address(name, datum.form)
        }
        DatumKind::Variable(name) => name.clone(),
        DatumKind::Boolean(_) | DatumKind::Character(_) | DatumKind::Name(..) => {
            Cpp.value(binding, datum)
        }
    }
}
