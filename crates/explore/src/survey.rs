//! What a driver says can be called. `docs/protocol.md` describes each key.

use pertinent_binding::protocol::ProgramNotes;
use serde::{Deserialize, Serialize};

/// The position of the class under test among the types.
pub(crate) const CLASS: usize = 0;

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default)]
pub struct Survey {
    pub types: Vec<Surveyed>,
    pub operations: Vec<Operation>,
    pub integers: Vec<f64>,
    pub floats: Vec<f64>,
    pub strings: Vec<String>,
    /// The language makes something of a value of the wrong type, so no exception shows that a guess was wrong.
    pub coerces: bool,
    pub notes: ProgramNotes,
}

#[derive(Clone, Debug, Deserialize)]
pub struct Surveyed {
    pub name: String,
    #[serde(default)]
    pub constants: Vec<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Role {
    Create,
    Static,
    Method,
    Read,
    Write,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Protocol {
    Equals,
    Less,
    AtMost,
    Compare,
    Hash,
    Show,
    Length,
    Size,
    Items,
    Copy,
    Invariant,
}

#[derive(Clone, Debug, Deserialize)]
pub struct Operation {
    pub name: String,
    pub owner: usize,
    pub role: Role,
    pub signature: String,
    #[serde(default)]
    pub parameters: Vec<Parameter>,
    pub result: Option<Type>,
    #[serde(default)]
    pub call: String,
    #[serde(default)]
    pub observer: bool,
    pub protocol: Option<Protocol>,
}

#[derive(Clone, Debug, Deserialize)]
pub struct Parameter {
    pub name: String,
    pub r#type: Type,
    #[serde(default)]
    pub optional: bool,
    #[serde(default)]
    pub named: bool,
    /// It is passed as this key of an object.
    pub key: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Deserialize)]
#[serde(tag = "kind", rename_all = "kebab-case")]
pub enum Type {
    Integer {
        min: Option<i64>,
        max: Option<i64>,
    },
    Float,
    Boolean,
    String,
    Character,
    Bytes,
    Null,
    Slice,
    List {
        item: Box<Type>,
    },
    Set {
        item: Box<Type>,
    },
    Map {
        key: Box<Type>,
        value: Box<Type>,
    },
    Tuple {
        items: Vec<Type>,
    },
    Object {
        r#type: usize,
    },
    One {
        of: Vec<Type>,
    },
    Any {
        #[serde(default)]
        likely: Vec<Type>,
    },
}

impl Type {
    pub const INTEGER: Type = Type::Integer { min: None, max: None };
    pub(crate) const ANY: Type = Type::Any { likely: Vec::new() };

    pub(crate) fn parts(&self) -> Vec<&Type> {
        match self {
            Type::List { item } | Type::Set { item } => vec![item],
            Type::Map { key, value } => vec![key, value],
            Type::Tuple { items: parts } | Type::One { of: parts } => parts.iter().collect(),
            _ => Vec::new(),
        }
    }

    /// Does a value of it take a guess at some type?
    pub fn is_open(&self) -> bool {
        matches!(self, Type::Any { .. }) || self.parts().into_iter().any(Type::is_open)
    }

    /// Is it made of integers alone?
    pub fn is_integral(&self) -> bool {
        let parts = self.parts();
        matches!(self, Type::Integer { .. })
            || (!parts.is_empty() && parts.into_iter().all(Type::is_integral))
    }

    pub(crate) fn holds_objects(&self) -> bool {
        matches!(self, Type::Object { .. }) || self.parts().into_iter().any(Type::holds_objects)
    }

    /// Is there a reason for a guess at it? Where nothing is known, integers have one: they add, compare and print.
    pub(crate) fn expects(&self, guess: &Type) -> bool {
        match (self, guess) {
            (Type::Any { likely }, _) if likely.is_empty() => *guess == Type::INTEGER,
            (_, Type::One { of }) => of.iter().all(|own| self.expects(own)),
            (Type::Any { likely: types } | Type::One { of: types }, _) => {
                types.iter().any(|own| own.expects(guess))
            }
            _ if self.parts().is_empty()
                || std::mem::discriminant(self) != std::mem::discriminant(guess) =>
            {
                self == guess
            }
            _ => self.parts().into_iter().zip(guess.parts()).all(|(own, guess)| own.expects(guess)),
        }
    }

    pub(crate) fn suggests_null(&self) -> bool {
        match self {
            Type::One { of: types } | Type::Any { likely: types } => {
                types.iter().any(Type::suggests_null)
            }
            other => *other == Type::Null,
        }
    }
}

impl Operation {
    pub fn has_receiver(&self) -> bool {
        !matches!(self.role, Role::Create | Role::Static)
    }

    /// Can it be called with no argument, to look at its receiver?
    pub(crate) fn could_observe(&self) -> bool {
        self.has_receiver()
            && self.result.is_some()
            && self.parameters.iter().all(|parameter| parameter.optional)
            && !matches!(self.protocol, Some(Protocol::Hash | Protocol::Copy | Protocol::Invariant))
    }
}

impl Survey {
    /// The operations of a type that have a part in the contracts.
    pub(crate) fn playing(&self, owner: usize, protocol: Protocol) -> impl Iterator<Item = usize> {
        let plays = move |own: &Operation| own.owner == owner && own.protocol == Some(protocol);
        self.operations.iter().enumerate().filter(move |(_, own)| plays(own)).map(|(at, _)| at)
    }

    /// The last part of a type's name.
    pub fn short_name(&self, r#type: usize) -> &str {
        self.types[r#type].name.rsplit(['.', '$']).next().unwrap_or_default()
    }

    pub fn qualified(&self, operation: usize) -> String {
        let own = &self.operations[operation];
        let owner = self.short_name(own.owner);
        if own.name == owner { owner.to_owned() } else { format!("{owner}.{}", own.name) }
    }
}
