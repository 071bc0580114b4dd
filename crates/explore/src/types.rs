//! The types of parameters and results, in terms that are the same for every language.
//!
//! A type is *open* if it has `any` somewhere in it. An argument for an open type takes a *guess*,
//! which is the type with something particular in each open place.

use std::mem::discriminant;

use serde::Deserialize;

#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Deserialize)]
#[serde(tag = "kind", rename_all = "kebab-case")]
pub enum ValueType {
    Integer {
        min: Option<i64>,
        max: Option<i64>,
    },
    Float,
    Boolean,
    String,
    Character,
    Bytes,
    /// The type of the language's "nothing".
    Null,
    Slice,
    List {
        item: Box<ValueType>,
    },
    Set {
        item: Box<ValueType>,
    },
    Map {
        key: Box<ValueType>,
        value: Box<ValueType>,
    },
    Tuple {
        items: Vec<ValueType>,
    },
    /// An object or a constant of the surveyed type at a position.
    Object {
        r#type: usize,
    },
    /// A value of any one of several types.
    One {
        of: Vec<ValueType>,
    },
    /// Nothing is declared, though a name or a default may make some types likely.
    Any {
        #[serde(default)]
        likely: Vec<ValueType>,
    },
}

impl ValueType {
    pub const INTEGER: ValueType = ValueType::Integer { min: None, max: None };
    pub(crate) const ANY: ValueType = ValueType::Any { likely: Vec::new() };

    pub(crate) fn parts(&self) -> Vec<&ValueType> {
        match self {
            ValueType::List { item } | ValueType::Set { item } => vec![item],
            ValueType::Map { key, value } => vec![key, value],
            ValueType::Tuple { items: parts } | ValueType::One { of: parts } => {
                parts.iter().collect()
            }
            _ => Vec::new(),
        }
    }

    /// Does a value of it take a guess at some type?
    pub fn is_open(&self) -> bool {
        matches!(self, ValueType::Any { .. }) || self.parts().into_iter().any(ValueType::is_open)
    }

    /// Is it made of integers alone?
    pub fn is_integral(&self) -> bool {
        let parts = self.parts();
        matches!(self, ValueType::Integer { .. })
            || (!parts.is_empty() && parts.into_iter().all(ValueType::is_integral))
    }

    pub(crate) fn holds_objects(&self) -> bool {
        matches!(self, ValueType::Object { .. })
            || self.parts().into_iter().any(ValueType::holds_objects)
    }

    /// Does this declared type give a reason for a guess? Where nothing at all is known, integers
    /// have one, since they add, compare and print.
    pub(crate) fn expects(&self, guess: &ValueType) -> bool {
        match (self, guess) {
            (ValueType::Any { likely }, _) if likely.is_empty() => *guess == ValueType::INTEGER,
            (_, ValueType::One { of: guesses }) => guesses.iter().all(|guess| self.expects(guess)),
            (ValueType::Any { likely: alternatives } | ValueType::One { of: alternatives }, _) => {
                alternatives.iter().any(|alternative| alternative.expects(guess))
            }
            _ if self.parts().is_empty() || discriminant(self) != discriminant(guess) => {
                self == guess
            }
            _ => {
                let mut pairs = self.parts().into_iter().zip(guess.parts());
                pairs.all(|(part, guessed_part)| part.expects(guessed_part))
            }
        }
    }

    /// Is "nothing" declared or likely for it? A parameter that is left out may then be null.
    pub(crate) fn suggests_null(&self) -> bool {
        match self {
            ValueType::One { of: alternatives } | ValueType::Any { likely: alternatives } => {
                alternatives.iter().any(ValueType::suggests_null)
            }
            _ => *self == ValueType::Null,
        }
    }
}
