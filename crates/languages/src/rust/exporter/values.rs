//! Spells results and expected values in one *plain* form, which `==` compares as the oracle would.
//!
//! The program's types may have no equality, or another one than the specification's. So [`read`]
//! turns a result into numbers, strings, options, vectors and tuples, and [`expected`] writes a
//! value of the same shape. An object becomes its address, a decimal a `Near`, and an unordered
//! collection an `AnyOrder`. Those two types, and the functions that are called, are the file's
//! helpers.

use pertinent_binding::protocol::Fact;
use pertinent_binding::source::text::{separated, snake_case};
use pertinent_binding::{Binding, Crossing, Datum, DatumKind, ValueForm, folded};
use pertinent_report::export::readers::without_trailing_zeros;
use pertinent_spec::SortRole;

use crate::rust::dialect::{
    is_primitive, operand, outline, short_name, string, tuple, unqualified,
};

/// How an expected text is written. A result's text is always read as a `String`.
#[derive(Clone, Copy)]
pub(super) enum TextType {
    /// As a bare literal. That compares with a `String` by itself, and inside vectors.
    Str,
    /// As a `String`, for the inside of an option, a tuple or an `AnyOrder`.
    String,
}

/// Whether a result can be compared with a literal of the program's type, and so need not be read.
pub(super) fn compares_with_literal(form: ValueForm) -> bool {
    !form.has(&|part| !has_literal(part))
}

/// Whether the outermost layer of a form's type has literals that `==` compares rightly.
fn has_literal(form: ValueForm) -> bool {
    let Some(native) = form.native else { return false };
    if native.name.starts_with("&mut") {
        return false;
    }

    let (references, name) = outline(form);
    match form.crossing {
        Crossing::Integer { .. } => is_primitive(&name),
        Crossing::Character if name == "char" => true,
        Crossing::Boolean(_) | Crossing::Character | Crossing::Text(_) => {
            ["bool", "str", "String"].contains(&name.as_str())
        }
        Crossing::Option { .. } => references == 0,
        Crossing::Record { fields: None, type_name: None, .. } => {
            (references == 0 && name.starts_with('(')) || native.name.starts_with('(')
        }
        _ => false,
    }
}

/// The program's type for a form, or nothing if the driver has not told it.
fn native_name<'b>(form: ValueForm<'b>) -> &'b str {
    form.native.map_or("", |native| &native.name)
}

/// Whether a number has a type from a library, such as a big integer. It is compared by its digits.
fn is_library_number(form: ValueForm) -> bool {
    match form.crossing {
        Crossing::Integer { type_name: Some(name), .. }
        | Crossing::Decimal { type_name: Some(name), .. } => !is_primitive(name),
        _ => false,
    }
}

/// Source for the plain form of the result that `source` gives.
pub(super) fn read(source: &str, form: ValueForm) -> String {
    if is_library_number(form) {
        return format!("digits_of({source})");
    }

    let (references, _) = outline(form);
    match form.crossing {
        Crossing::Integer { .. } | Crossing::Boolean(_) | Crossing::Character => {
            dereferenced(source, form)
        }
        Crossing::Decimal { .. } => {
            format!("Near({} as f64)", operand(&dereferenced(source, form)))
        }
        Crossing::Text(_) => read_text(source, form),
        Crossing::Unit(_) => format!("drop({source})"),
        Crossing::Names { enumeration: Some(path), .. } => {
            format!("{}(&{})", naming_function_name(path), receiver(source))
        }
        Crossing::Names { .. } if form.is(Fact::Shown) => {
            format!("folded(format!(\"{{:?}}\", {source}))")
        }
        Crossing::Names { .. } => format!("folded({})", read_text(source, form)),
        Crossing::Captured if references > 0 => receiver(source) + ".to_owned()",
        Crossing::Captured | Crossing::Wrapper(..) => source.to_owned(),
        Crossing::Object(_) => address(source, form, references),
        Crossing::Option { .. } => {
            let borrow = if references > 0 { ".as_ref()" } else { "" };
            format!("{}{borrow}.map(|item| {})", receiver(source), read("item", form.parts()[0]))
        }
        Crossing::Collection { role, .. } => read_collection(source, form, *role),
        Crossing::Record { .. } => read_record(source, form),
    }
}

/// The number, boolean or character behind any references and smart pointers.
fn dereferenced(source: &str, form: ValueForm) -> String {
    let type_name = native_name(form);
    if type_name.contains("NonZero") {
        return operand(source) + ".get()";
    }

    // Each `&` is a reference, and each `<` a pointer such as `Box`.
    let mut value = source.to_owned();
    for _ in type_name.matches(['&', '<']) {
        value = match value.strip_prefix('&') {
            Some(borrowed) => borrowed.to_owned(),
            None => format!("*{}", operand(&value)),
        };
    }
    value
}

/// Source as something to call a method on, which needs no `&`.
fn receiver(source: &str) -> String {
    operand(source.trim_start_matches('&'))
}

fn read_text(source: &str, form: ValueForm) -> String {
    let text = receiver(source);
    let type_name = native_name(form);
    if type_name.contains("::Path") {
        format!("{text}.display().to_string()")
    } else if type_name.contains("u8") {
        format!("String::from_utf8_lossy(&{text}).into_owned()")
    } else {
        format!("{text}.to_string()")
    }
}

fn read_collection(source: &str, form: ValueForm, role: SortRole) -> String {
    let collection =
        if form.is(Fact::Behind) { format!("&*{}", operand(source)) } else { source.to_owned() };
    let parts = form.parts();
    let (pattern, plain_item) = match parts[..] {
        [key, value] => ("(key, value)", tuple(vec![read("key", key), read("value", value)])),
        _ => ("item", read("item", parts[0])),
    };

    let are_items_plain = pattern == plain_item;
    let items = if are_items_plain {
        format!("items_of({collection})")
    } else {
        format!("items_of({}.into_iter().map(|{pattern}| {plain_item}))", operand(&collection))
    };
    if role == SortRole::List { items } else { format!("AnyOrder({items})") }
}

fn read_record(source: &str, form: ValueForm) -> String {
    let read_variable = |variable: &str| {
        let components = components(variable, form).into_iter().zip(form.parts());
        tuple(components.map(|(component, part)| read(&component, part)).collect())
    };

    // The record is used once for each part, so a call must be bound to a variable first.
    let is_variable = source.chars().all(char::is_alphanumeric);
    if is_variable {
        read_variable(source)
    } else {
        format!("match {source} {{ whole => {} }}", read_variable("whole"))
    }
}

/// Source for each part of the tuple, the record or the range in the variable `whole`. A part is
/// borrowed or not just as the driver takes it, since the driver's type for the part is what is
/// known.
pub(super) fn components(whole: &str, form: ValueForm) -> Vec<String> {
    let (references, type_name) = outline(form);
    let borrow = if references > 0 { "&" } else { "" };
    let range_end = |index: usize| ["start", "end"][index];

    let component = |index: usize| match form.crossing {
        Crossing::Record { fields: Some(fields), .. } => {
            let field = &fields[index];
            let is_getter = field.ends_with(')');
            if is_getter { format!("{whole}.{field}") } else { format!("&{whole}.{field}") }
        }
        Crossing::Record { type_name: Some(_), .. } => format!("&{whole}.{index}"),
        _ if type_name == "Range" => format!("{borrow}{whole}.{}", range_end(index)),
        _ if type_name == "RangeInclusive" => {
            format!("{borrow}{whole}.{}().clone()", range_end(index))
        }
        _ => format!("{borrow}{whole}.{index}"),
    };
    (0..form.parts().len()).map(component).collect()
}

/// The address of the object that is behind so many references, and in any `Rc` or `Arc`.
pub(super) fn address(source: &str, form: ValueForm, references: usize) -> String {
    let layers = if form.is(Fact::Counted) { references + 1 } else { references };
    format!("address_of(&{}{})", "*".repeat(layers), operand(source))
}

/// Source for an expected value in its plain form.
pub(super) fn expected(datum: &Datum, text_type: TextType) -> String {
    let text = |text: &str| match text_type {
        TextType::Str => string(text),
        TextType::String => string(text) + ".to_string()",
    };
    let nested = |part: &Datum| expected(part, TextType::String);

    match &datum.kind {
        DatumKind::Integer(digits) | DatumKind::Decimal(digits)
            if is_library_number(datum.form) =>
        {
            text(without_trailing_zeros(digits))
        }
        DatumKind::Integer(digits) => digits.clone(),
        DatumKind::Decimal(digits) => format!("Near({digits})"),
        DatumKind::Boolean(truth) => truth.to_string(),
        DatumKind::Character(character) => format!("{character:?}"),
        DatumKind::Text(content) => text(content),
        // The name of a variant is read as a `&str`.
        DatumKind::Name(name, Some(_)) => string(name),
        DatumKind::Name(name, None) => text(&folded(name)),
        DatumKind::Unit => "()".to_owned(),
        DatumKind::Absent => "None".to_owned(),
        DatumKind::Present(item) => format!("Some({})", nested(item)),
        DatumKind::List(items) => {
            format!("vec![{}]", separated(items, |item| expected(item, text_type)))
        }
        DatumKind::Set(items) | DatumKind::Bag(items) => {
            format!("AnyOrder(vec![{}])", separated(items, nested))
        }
        DatumKind::Map(entries) => {
            let entries =
                separated(entries, |(key, value)| tuple(vec![nested(key), nested(value)]));
            format!("AnyOrder(vec![{entries}])")
        }
        DatumKind::Tuple(parts) | DatumKind::Record { parts, .. } => {
            tuple(parts.iter().map(nested).collect())
        }
        DatumKind::Variable(name) if matches!(datum.form.crossing, Crossing::Captured) => {
            format!("{name}.clone()")
        }
        DatumKind::Variable(name) => address(name, datum.form, 0),
    }
}

/// For each enumeration of a binding, a function that gives the specification's name for a variant.
/// An enumeration need not have an equality, so its variants are compared by those names.
pub(super) fn variant_naming_functions(binding: &Binding) -> Vec<String> {
    let mut functions = Vec::new();
    let mut forms: Vec<ValueForm> =
        binding.methods.values().flat_map(|method| method.forms()).collect();
    while let Some(form) = forms.pop() {
        if let Crossing::Names { constants, enumeration: Some(path) } = form.crossing {
            let names = constants.iter().map(|(_, name)| name.as_str());
            functions.push(naming_function(binding, path, names));
        }
        forms.extend(form.parts());
    }
    functions.sort();
    functions.dedup();
    functions
}

fn naming_function_name(enumeration: &str) -> String {
    format!("{}_name", snake_case(&unqualified(enumeration)))
}

fn naming_function<'n>(
    binding: &'n Binding,
    enumeration: &'n str,
    names: impl Iterator<Item = &'n str>,
) -> String {
    let function = naming_function_name(enumeration);
    let type_name = short_name(binding, enumeration);

    let mut source = format!("fn {function}(value: &{type_name}) -> &'static str {{\n");
    source += "    match value {\n";
    for name in names {
        let variant = binding.member(enumeration, name).unwrap_or(name);
        source += &format!("        {type_name}::{variant} {{ .. }} => {},\n", string(name));
    }
    source + "        _ => \"\",\n    }\n}"
}
