//! How the values of a sort cross from the specification to a program, and back.
//!
//! The specification builds every value from *generators*, such as `succ` or `cons`. A program has
//! numbers, strings, lists and records. A [`Crossing`] says which of those a sort becomes, and
//! which generator plays which part. With it, a value is encoded as JSON for a driver, and a
//! driver's JSON is decoded as a value. Decoding fails for whatever is no value of the sort.

mod derive;
mod wire;

use pertinent_spec::{Chain, FunctionId, SortRole, Value};

pub(crate) use derive::CrossingDeriver;

use crate::protocol::WireShape;

/// How the values of one sort are represented in the program. A `type_name` is the type that the
/// program is to get, where the user or a signature has named one.
#[derive(Clone, Debug)]
pub enum Crossing {
    Integer {
        /// The least value of the sort, if it has one.
        least: Option<i64>,
        type_name: Option<String>,
    },
    /// The specification has a whole number of units of `10^-places`.
    Decimal {
        places: u32,
        least: Option<i64>,
        type_name: Option<String>,
    },
    Character,
    /// The specification has a list of characters.
    Text(Chain),
    /// The constant for `false`, then the constant for `true`.
    Boolean([FunctionId; 2]),
    /// The sort has this one value.
    Unit(FunctionId),
    /// Constants alone. They become members of the enumeration, or strings if there is none.
    Names {
        constants: Vec<(FunctionId, String)>,
        enumeration: Option<String>,
    },
    /// A list, set, bag or map. An item of a map has two parts, and any other item has one.
    Collection {
        role: SortRole,
        chain: Chain,
        parts: Vec<Crossing>,
    },
    /// A constant that means "nothing", and a generator that holds one item.
    Option {
        none: FunctionId,
        some: FunctionId,
        item: Box<Crossing>,
    },
    /// One generator with one argument. The program sees only the argument.
    Wrapper(FunctionId, Box<Crossing>),
    /// One generator with any number of arguments. With no fields and no type, it is a tuple.
    Record {
        generator: FunctionId,
        parts: Vec<Crossing>,
        fields: Option<Vec<String>>,
        type_name: Option<String>,
    },
    /// An object, with the implementation of its class if that class is bound.
    Object(Option<String>),
    /// A value of an opaque sort, which only the program can make.
    Captured,
}

/// The name of the constant that a value is, among the constants of [`Crossing::Names`].
pub(crate) fn constant_name<'c>(
    constants: &'c [(FunctionId, String)],
    value: &Value,
) -> Option<&'c str> {
    let (_, name) = constants.iter().find(|(constant, _)| Value::Atom(*constant) == *value)?;
    Some(name)
}

/// A name without its case and separators, so that `on-hold`, `ON_HOLD` and `OnHold` agree.
pub fn folded(name: &str) -> String {
    name.chars()
        .filter(|character| !matches!(character, '-' | '_' | ' '))
        .flat_map(char::to_lowercase)
        .collect()
}

impl Crossing {
    /// What a driver is told of the representation: its layout, without the generators.
    pub fn shape(&self) -> WireShape {
        let boxed = |crossing: &Crossing| Box::new(crossing.shape());
        match self {
            Crossing::Integer { type_name, .. } => WireShape::Integer { r#type: type_name.clone() },
            Crossing::Decimal { type_name, .. } => WireShape::Decimal { r#type: type_name.clone() },
            Crossing::Character => WireShape::Character,
            Crossing::Text(_) => WireShape::String,
            Crossing::Captured => WireShape::Captured,
            Crossing::Boolean(_) => WireShape::Boolean,
            Crossing::Unit(_) => WireShape::Unit,
            Crossing::Names { constants, enumeration } => WireShape::Name {
                names: constants.iter().map(|(_, name)| name.clone()).collect(),
                r#enum: enumeration.clone(),
            },
            Crossing::Collection { role, parts, .. } => match role {
                SortRole::Map => WireShape::Map { key: boxed(&parts[0]), value: boxed(&parts[1]) },
                SortRole::Set => WireShape::Set { item: boxed(&parts[0]) },
                SortRole::Bag => WireShape::Bag { item: boxed(&parts[0]) },
                _ => WireShape::List { item: boxed(&parts[0]) },
            },
            Crossing::Option { item, .. } => WireShape::Option { item: boxed(item) },
            Crossing::Wrapper(_, inner) => inner.shape(),
            Crossing::Record { parts, fields: None, type_name: None, .. } => {
                WireShape::Tuple { items: parts.iter().map(Crossing::shape).collect() }
            }
            Crossing::Record { parts, fields, type_name, .. } => WireShape::Record {
                fields: fields.clone().unwrap_or_default(),
                items: parts.iter().map(Crossing::shape).collect(),
                r#type: type_name.clone(),
            },
            Crossing::Object(implementation) => {
                WireShape::Object { implementation: implementation.clone() }
            }
        }
    }

    /// The crossings of an option's or a collection's item, of a map's key and value, or of the
    /// arguments of the sort's one generator.
    pub fn parts(&self) -> &[Crossing] {
        match self {
            Crossing::Option { item: inner, .. } | Crossing::Wrapper(_, inner) => {
                std::slice::from_ref(inner)
            }
            Crossing::Collection { parts, .. } | Crossing::Record { parts, .. } => parts,
            _ => &[],
        }
    }

    /// The names of the program's enumerations and record types in this crossing, at any depth.
    pub fn types(&self) -> Vec<&String> {
        let mut names = Vec::new();
        if let Crossing::Names { enumeration: Some(name), .. }
        | Crossing::Record { type_name: Some(name), .. } = self
        {
            names.push(name);
        }
        names.extend(self.parts().iter().flat_map(Crossing::types));
        names
    }
}
