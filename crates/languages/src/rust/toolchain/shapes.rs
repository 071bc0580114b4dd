//! For each shape of value, the generated source that builds an argument or reads a result.
//!
//! A *shape* says that a value is, say, a list of integers, but not which Rust type it has. That is
//! left for the compiler to infer from the call. In the generated source, `__` is the driver's
//! runtime, and `__::never()` is an expression of any type, for code that never runs.

use pertinent_binding::protocol::WireShape;
use pertinent_binding::source::text::{separated, tuple};
use pertinent_drive::toolchain::compiled::DriverPlan;

use crate::rust::dialect::{is_primitive, member, record, short_name, string};

/// An expression that leaves its type open.
pub(super) const ANY_TYPE: &str = "__::never()";
const UNBOUND_CLASS: &str = "compile_error!(\"the class of this object is not bound\")";

/// The variable through which the driver keeps the objects of a class.
pub(super) fn objects_of(class: usize) -> String {
    format!("__objects{class}")
}

/// Expressions whose types an argument is tried with, where a generic call leaves its type open.
/// The first leaves the type to the call, and the others are what a person would write.
pub(super) fn type_samples(shape: &WireShape) -> Vec<String> {
    if *shape == WireShape::Captured {
        return [ANY_TYPE, "0_u64", "\"\""].map(String::from).into();
    }
    let owned = literal(shape, "String::new()");
    let mut samples = vec![ANY_TYPE.to_owned(), literal(shape, "\"\""), owned.clone()];
    if matches!(shape, WireShape::Integer { r#type: None }) {
        samples.push("0_usize".to_owned());
    }
    // This one is a reference to the owned value.
    samples.push(format!("&*Box::leak(Box::new({owned}))"));
    if let WireShape::Tuple { items } = shape
        && let [start, _] = &items[..]
    {
        let bound = literal(start, "\"\"");
        samples.push(format!("{bound}..{bound}"));
    }
    samples.dedup();
    samples
}

/// An expression with the type that a literal of a shape would have. Any string in it is `text`.
fn literal(shape: &WireShape, text: &str) -> String {
    match shape {
        WireShape::Integer { r#type: Some(name) }
        | WireShape::Decimal { r#type: Some(name) }
        | WireShape::Name { r#enum: Some(name), .. }
        | WireShape::Record { r#type: Some(name), .. } => format!("__::never::<{name}>()"),
        WireShape::Integer { .. } => "0".to_owned(),
        WireShape::Decimal { .. } => "0.0".to_owned(),
        WireShape::Boolean => "false".to_owned(),
        WireShape::Character => "' '".to_owned(),
        WireShape::Unit => "()".to_owned(),
        WireShape::String | WireShape::Name { .. } => text.to_owned(),
        WireShape::List { item } | WireShape::Set { item } | WireShape::Bag { item } => {
            format!("vec![{}]", literal(item, text))
        }
        WireShape::Map { key, value } => {
            format!("vec![({}, {})]", literal(key, text), literal(value, text))
        }
        WireShape::Option { item } => format!("Some({})", literal(item, text)),
        WireShape::Tuple { items } | WireShape::Record { items, .. } => {
            tuple(items.iter().map(|item| literal(item, text)).collect())
        }
        WireShape::Object { .. } | WireShape::Captured => ANY_TYPE.to_owned(),
    }
}

/// The type of a number, if it is one that the runtime does not know, such as a big integer. Such
/// a number crosses as its digits.
fn custom_number_type(shape: &WireShape) -> Option<&str> {
    let (WireShape::Integer { r#type } | WireShape::Decimal { r#type }) = shape else {
        return None;
    };
    r#type.as_deref().filter(|name| !is_primitive(name))
}

/// An expression for the runtime's value that builds arguments of a shape from JSON.
pub(super) fn builder(plan: &DriverPlan, shape: &WireShape) -> String {
    if let Some(name) = custom_number_type(shape) {
        return format!("__::shapes::Digits::<{name}>(Default::default())");
    }
    let unqualified = match shape {
        WireShape::Integer { .. } => "Integer".to_owned(),
        WireShape::Decimal { .. } => "Decimal".to_owned(),
        WireShape::Boolean => "Boolean".to_owned(),
        WireShape::Character => "Character".to_owned(),
        WireShape::Unit => "Unit".to_owned(),
        WireShape::Captured => "Captured".to_owned(),
        WireShape::String | WireShape::Name { r#enum: None, .. } => "Text".to_owned(),
        WireShape::Name { names, r#enum: Some(enumeration) } => {
            let variant = |name: &String| {
                format!("({}, || {})", string(name), member(&plan.binding, enumeration, name))
            };
            format!("Variants([{}])", separated(names, variant))
        }
        WireShape::List { item } | WireShape::Set { item } | WireShape::Bag { item } => {
            format!("List({})", builder(plan, item))
        }
        WireShape::Map { key, value } => {
            format!("Map({}, {})", builder(plan, key), builder(plan, value))
        }
        WireShape::Option { item } => format!("Optional({})", builder(plan, item)),
        WireShape::Record { fields, items, r#type: Some(name) } => {
            let parts = part_variables(items.len());
            let construction = record(short_name(&plan.binding, name), fields, parts.clone());
            format!("Record({}, |{}| {construction})", tuple_builder(plan, items), tuple(parts))
        }
        WireShape::Tuple { items } | WireShape::Record { items, .. } => {
            return tuple_builder(plan, items);
        }
        WireShape::Object { .. } => {
            return plan.class_of(shape).map_or(UNBOUND_CLASS.to_owned(), objects_of);
        }
    };
    format!("__::shapes::{unqualified}")
}

fn tuple_builder(plan: &DriverPlan, items: &[WireShape]) -> String {
    let builders = items.iter().map(|item| builder(plan, item)).collect();
    format!("__::shapes::Tuple({})", tuple(builders))
}

fn part_variables(count: usize) -> Vec<String> {
    (0..count).map(|index| format!("__{index}")).collect()
}

/// An expression that turns the result in the variable `__got` into JSON.
pub(super) fn reader(plan: &DriverPlan, shape: &WireShape) -> String {
    if custom_number_type(shape).is_some() {
        return "__got.digits()".to_owned();
    }
    match shape {
        WireShape::Integer { .. }
        | WireShape::Decimal { .. }
        | WireShape::Boolean
        | WireShape::Character
        | WireShape::String => format!("__got.scalar({})", builder(plan, shape)),
        WireShape::Unit => "__got.ignored()".to_owned(),
        WireShape::Captured => "__got.captured()".to_owned(),
        WireShape::Name { r#enum: None, .. } => "__got.name()".to_owned(),
        WireShape::Name { names, r#enum: Some(enumeration) } => {
            variant_reader(plan, enumeration, names)
        }
        WireShape::List { item } | WireShape::Set { item } | WireShape::Bag { item } => {
            format!("__got.items().list({})", reading_closure(plan, item))
        }
        WireShape::Map { key, value } => {
            let entry = WireShape::Tuple { items: vec![(**key).clone(), (**value).clone()] };
            format!("__got.items().map({})", reading_closure(plan, &entry))
        }
        WireShape::Option { item } => format!("__got.option({})", reading_closure(plan, item)),
        WireShape::Tuple { items } => {
            let variables = part_variables(items.len());
            let parts = part_readers(plan, variables.iter().cloned(), items);
            let pattern = tuple(variables);
            format!("{{ let (__whole, {pattern}) = __got.split(); __whole.join(vec![{parts}]) }}")
        }
        WireShape::Record { fields, items, .. } => {
            let sources = (0..items.len()).map(|index| field_of_result(fields, index));
            let parts = part_readers(plan, sources, items);
            format!("{{ let __parts = vec![{parts}]; __got.record(__parts) }}")
        }
        WireShape::Object { .. } => format!("{}.handle(__got)", builder(plan, shape)),
    }
}

fn reading_closure(plan: &DriverPlan, shape: &WireShape) -> String {
    format!("|mut __got| {}", reader(plan, shape))
}

/// A list of expressions, each of which reads one of the `sources` as its shape.
fn part_readers(
    plan: &DriverPlan,
    sources: impl Iterator<Item = String>,
    shapes: &[WireShape],
) -> String {
    separated(sources.zip(shapes), |(source, shape)| {
        format!("__::results::read({source}, {})?", reading_closure(plan, shape))
    })
}

/// An expression for one component of the record in `__got`: a getter, a field or a position.
fn field_of_result(fields: &[String], index: usize) -> String {
    match fields.get(index) {
        Some(getter) if getter.ends_with(')') => format!("__got.field(|__value| __value.{getter})"),
        Some(field) => format!("__got.field(|__value| &__value.{field})"),
        None => format!("__got.field(|__value| &__value.{index})"),
    }
}

/// An expression that reads which of some constants the member of an enumeration in `__got` is.
fn variant_reader(plan: &DriverPlan, enumeration: &str, constants: &[String]) -> String {
    let arms = separated(constants, |constant| {
        let variant = member(&plan.binding, enumeration, constant);
        format!("{variant} {{ .. }} => Some({})", string(constant))
    });
    let type_name = short_name(&plan.binding, enumeration);
    format!("__got.variant::<{type_name}>(|__value| match __value {{ {arms}, _ => None }})")
}
