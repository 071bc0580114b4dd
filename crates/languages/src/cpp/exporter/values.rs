//! Results and expected values in one plain form, which `==` compares as the oracle would.

use pertinent_binding::protocol::Fact;
use pertinent_binding::source::text::separated;
use pertinent_binding::source::{Dialect, Part};
use pertinent_binding::{Binding, Crossing, Datum, Form, Kind, folded};
use pertinent_report::export::readers::trimmed;
use pertinent_spec::Role;

use crate::cpp::dialect::{Cpp, integer, operand, string, text, type_name};

fn item_type(form: Form) -> String {
    match form.parts()[..] {
        [item] => plain_type(item),
        ref parts => format!("std::tuple<{}>", separated(parts, |&part| plain_type(part))),
    }
}

pub(super) fn plain_type(form: Form) -> String {
    let own = type_name(form).unwrap_or_default();
    match form.crossing {
        _ if form.is(Fact::Digits) => "std::string".to_owned(),
        Crossing::Integer { .. } if form.native.is_some_and(|native| native.min.is_none()) => {
            "long long".to_owned()
        }
        Crossing::Decimal { .. } => "Near".to_owned(),
        Crossing::Boolean(_) | Crossing::Unit(_) => "bool".to_owned(),
        Crossing::Text(_) | Crossing::Names { enumeration: None, .. } => "std::string".to_owned(),
        Crossing::Captured if ["const char*", "std::string_view"].contains(&own.as_str()) => {
            "std::string".to_owned()
        }
        Crossing::Object(_) => "const void*".to_owned(),
        Crossing::Option { .. } => format!("std::optional<{}>", item_type(form)),
        Crossing::Collection { role: Role::List, .. } => {
            format!("std::vector<{}>", item_type(form))
        }
        Crossing::Collection { .. } => format!("AnyOrder<{}>", item_type(form)),
        Crossing::Record { .. } => format!("std::tuple<{}>", separated(form.parts(), plain_type)),
        _ => own,
    }
}

/// The address of the object in a variable.
pub(super) fn address(name: &str, form: Form) -> String {
    format!("address_of({}{name})", if form.is(Fact::HeldByPointer) { "*" } else { "" })
}

/// A value with parts is read more than once, so its source must be a variable or a part of one.
pub(super) fn read(source: &str, form: Form) -> String {
    let facts = form.native.into_iter().flat_map(|native| &native.notes.facts);
    let source = facts
        .filter(|&&fact| fact == Fact::Behind)
        .fold(source.to_owned(), |source, _| format!("value_of({source})"));
    let (parts, plain) = (form.parts(), plain_type(form));
    match form.crossing {
        _ if form.is(Fact::Digits) => format!("digits_of({source})"),
        Crossing::Decimal { .. } => format!("Near{{static_cast<long double>({source})}}"),
        Crossing::Unit(_) => format!("(static_cast<void>({source}), true)"),
        Crossing::Names { enumeration: None, .. } => format!("folded(std::string({source}))"),
        Crossing::Object(_) if form.is(Fact::Pointer) => format!("address_of(value_of({source}))"),
        Crossing::Object(_) => format!("address_of({source})"),
        Crossing::Option { .. } => {
            let item = if form.is(Fact::Pointer) { source.clone() } else { format!("(*{source})") };
            format!("({source} ? {plain}({}) : std::nullopt)", read(&item, parts[0]))
        }
        Crossing::Collection { role, .. } => {
            let item = match parts[..] {
                [key, value] => format!(
                    "auto& [key, value] = item; return std::make_tuple({}, {});",
                    read("key", key),
                    read("value", value)
                ),
                _ => format!("return {};", read("item", parts[0])),
            };
            let items =
                format!("items_of<{}>({source}, [](auto&& item) {{ {item} }})", item_type(form));
            if *role == Role::List { items } else { format!("{plain}{{{items}}}") }
        }
        Crossing::Record { .. } => {
            let part = |(at, &part): (usize, &Form)| {
                read(&Cpp.part(&operand(&source), form, Part::Component(at)), part)
            };
            format!("{plain}({})", separated(parts.iter().enumerate(), part))
        }
        _ if type_name(form).as_ref() == Some(&plain) => source,
        _ => format!("static_cast<{plain}>({source})"),
    }
}

/// `name` is its plain type.
pub(super) fn expected(binding: &Binding, datum: &Datum, name: &str) -> String {
    let inner = |item: &Datum| expected(binding, item, &plain_type(item.form));
    let each = |items: &[Datum]| separated(items, inner);
    let unordered = |items: String| {
        if items.is_empty() {
            format!("{name}{{}}")
        } else {
            format!("{name}{{std::vector<{}>{{{items}}}}}", item_type(datum.form))
        }
    };
    match &datum.kind {
        Kind::Integer(digits) | Kind::Decimal(digits) if datum.form.is(Fact::Digits) => {
            string(trimmed(digits))
        }
        Kind::Integer(digits) if name.starts_with("unsigned") => format!("{digits}U"),
        Kind::Integer(digits) => integer(digits),
        Kind::Decimal(digits) => format!("Near{{{digits}L}}"),
        Kind::Text(own) => text(own, false),
        Kind::Name(own, None) => string(&folded(own)),
        Kind::Unit => "true".to_owned(),
        Kind::Absent => format!("{name}()"),
        Kind::Present(item) => format!("{name}({})", inner(item)),
        Kind::List(items) => format!("{name}{{{}}}", each(items)),
        Kind::Set(items) | Kind::Bag(items) => unordered(each(items)),
        Kind::Map(pairs) => unordered(separated(pairs, |(key, own)| {
            format!("std::make_tuple({}, {})", inner(key), inner(own))
        })),
        Kind::Tuple(parts) | Kind::Record { parts, .. } => format!("{name}({})", each(parts)),
        Kind::Variable(own) if matches!(datum.form.crossing, Crossing::Object(_)) => {
            address(own, datum.form)
        }
        Kind::Variable(own) => own.clone(),
        Kind::Boolean(_) | Kind::Character(_) | Kind::Name(..) => Cpp.value(binding, datum),
    }
}
