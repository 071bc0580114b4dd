//! For each shape, the source that builds an argument and the source that reads a result.

use pertinent_binding::protocol::Shape;
use pertinent_binding::source::text::separated;
use pertinent_drive::toolchain::compiled::Plan;

use crate::rust::dialect::{is_primitive, record, short_name, string, tuple};

const OPEN: &str = "__::never()";
const UNBOUND: &str = "compile_error!(\"the class of this object is not bound\")";

/// A value of the type that a literal would have. `text` is for a string.
fn literal(shape: &Shape, text: &str) -> String {
    match shape {
        Shape::Integer { r#type: Some(name) } | Shape::Decimal { r#type: Some(name) } => {
            format!("__::never::<{name}>()")
        }
        Shape::Integer { .. } => "0".to_owned(),
        Shape::Decimal { .. } => "0.0".to_owned(),
        Shape::Boolean => "false".to_owned(),
        Shape::Character => "' '".to_owned(),
        Shape::Unit => "()".to_owned(),
        Shape::String | Shape::Name { r#enum: None, .. } => text.to_owned(),
        Shape::Name { r#enum: Some(name), .. } | Shape::Record { r#type: Some(name), .. } => {
            format!("__::never::<{name}>()")
        }
        Shape::List { item } | Shape::Set { item } | Shape::Bag { item } => {
            format!("vec![{}]", literal(item, text))
        }
        Shape::Map { key, value } => {
            format!("vec![({}, {})]", literal(key, text), literal(value, text))
        }
        Shape::Option { item } => format!("Some({})", literal(item, text)),
        Shape::Tuple { items } | Shape::Record { items, .. } => {
            tuple(items.iter().map(|item| literal(item, text)).collect())
        }
        Shape::Object { .. } | Shape::Captured => OPEN.to_owned(),
    }
}

/// Values that can settle the type of an argument. The first leaves it to the call.
pub(super) fn samples(shape: &Shape) -> Vec<String> {
    let owned = literal(shape, "String::new()");
    let mut all = vec![
        OPEN.to_owned(),
        literal(shape, "\"\""),
        owned.clone(),
        format!("&*Box::leak(Box::new({owned}))"),
    ];
    match shape {
        Shape::Integer { r#type: None } => all.insert(3, "0_usize".to_owned()),
        Shape::Tuple { items } if items.len() == 2 => {
            all.push(format!("{0}..{0}", literal(&items[0], "\"\"")))
        }
        Shape::Captured => all = vec![OPEN.to_owned(), "0_u64".to_owned(), "\"\"".to_owned()],
        _ => {}
    }
    all.dedup();
    all
}

/// The program's own type for a number, unless the runtime knows it.
fn own_number(shape: &Shape) -> Option<&str> {
    let (Shape::Integer { r#type } | Shape::Decimal { r#type }) = shape else { return None };
    r#type.as_deref().filter(|name| !is_primitive(name))
}

/// The runtime's shape.
pub(super) fn builder(plan: &Plan, shape: &Shape) -> String {
    let all = |items: &[Shape]| {
        format!(
            "__::shapes::Tuple({})",
            tuple(items.iter().map(|item| builder(plan, item)).collect())
        )
    };
    let own = match shape {
        _ if own_number(shape).is_some() => {
            format!("Digits::<{}>(Default::default())", own_number(shape).unwrap_or_default())
        }
        Shape::Integer { .. } => "Integer".to_owned(),
        Shape::Decimal { .. } => "Decimal".to_owned(),
        Shape::Boolean => "Boolean".to_owned(),
        Shape::Character => "Character".to_owned(),
        Shape::Unit => "Unit".to_owned(),
        Shape::Captured => "Captured".to_owned(),
        Shape::String | Shape::Name { r#enum: None, .. } => "Text".to_owned(),
        Shape::Name { names, r#enum: Some(kind) } => {
            let variant =
                |name: &String| format!("({}, || {})", string(name), member(plan, kind, name));
            format!("Variants([{}])", separated(names, variant))
        }
        Shape::List { item } | Shape::Set { item } | Shape::Bag { item } => {
            format!("List({})", builder(plan, item))
        }
        Shape::Map { key, value } => {
            format!("Map({}, {})", builder(plan, key), builder(plan, value))
        }
        Shape::Option { item } => format!("Optional({})", builder(plan, item)),
        Shape::Record { fields, items, r#type: Some(name) } => {
            let parts: Vec<String> = (0..items.len()).map(|at| format!("__{at}")).collect();
            let made = record(short_name(&plan.binding, name), fields, parts.clone());
            format!("Record({}, |{}| {made})", all(items), tuple(parts))
        }
        Shape::Tuple { items } | Shape::Record { items, .. } => return all(items),
        Shape::Object { .. } => {
            return plan
                .class_of(shape)
                .map_or(UNBOUND.to_owned(), |class| format!("__objects{class}"));
        }
    };
    format!("__::shapes::{own}")
}

fn member(plan: &Plan, enumeration: &str, constant: &str) -> String {
    format!(
        "{}::{}",
        short_name(&plan.binding, enumeration),
        plan.binding.member(enumeration, constant).unwrap_or(constant)
    )
}

/// An expression that reads the result in the variable `__got`.
pub(super) fn reader(plan: &Plan, shape: &Shape) -> String {
    let closure = |shape: &Shape| format!("|mut __got| {}", reader(plan, shape));
    let part = |(source, shape): (String, &Shape)| {
        format!("__::results::read({source}, {})?", closure(shape))
    };
    match shape {
        _ if own_number(shape).is_some() => "__got.digits()".to_owned(),
        Shape::Integer { .. }
        | Shape::Decimal { .. }
        | Shape::Boolean
        | Shape::Character
        | Shape::String => {
            format!("__got.scalar({})", builder(plan, shape))
        }
        Shape::Unit => "__got.ignored()".to_owned(),
        Shape::Captured => "__got.captured()".to_owned(),
        Shape::Name { r#enum: None, .. } => "__got.name()".to_owned(),
        Shape::Name { names, r#enum: Some(kind) } => {
            let arm = |name: &String| {
                format!("{} {{ .. }} => Some({})", member(plan, kind, name), string(name))
            };
            let kind = short_name(&plan.binding, kind);
            format!(
                "__got.variant::<{kind}>(|own| match own {{ {}, _ => None }})",
                separated(names, arm)
            )
        }
        Shape::List { item } | Shape::Set { item } | Shape::Bag { item } => {
            format!("__got.items().list({})", closure(item))
        }
        Shape::Map { key, value } => {
            format!(
                "__got.items().map({})",
                closure(&Shape::Tuple { items: vec![(**key).clone(), (**value).clone()] })
            )
        }
        Shape::Option { item } => format!("__got.option({})", closure(item)),
        Shape::Tuple { items } => {
            let names: Vec<String> = (0..items.len()).map(|at| format!("__{at}")).collect();
            let parts = separated(names.iter().cloned().zip(items), part);
            format!(
                "{{ let (__whole, {}) = __got.split(); __whole.join(vec![{parts}]) }}",
                tuple(names)
            )
        }
        Shape::Record { fields, items, .. } => {
            let field = |at: usize| match fields.get(at) {
                Some(getter) if getter.ends_with(')') => format!("__got.field(|own| own.{getter})"),
                named => {
                    format!("__got.field(|own| &own.{})", named.cloned().unwrap_or(at.to_string()))
                }
            };
            format!(
                "{{ let __parts = vec![{}]; __got.record(__parts) }}",
                separated((0..).map(field).zip(items), part)
            )
        }
        Shape::Object { .. } => format!("{}.handle(__got)", builder(plan, shape)),
    }
}
