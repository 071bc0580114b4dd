//! The answer to `survey`: what a driver says can be called. `docs/protocol.md` describes each key.
//!
//! Types and operations are known everywhere by their positions in the survey's lists.

use pertinent_binding::protocol::ProgramNotes;
use serde::{Deserialize, Serialize};

use crate::ValueType;

/// The position of the explored class among the survey's types.
pub const CLASS: usize = 0;

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default)]
pub struct Survey {
    /// The explored class, then the types that its operations need, at any depth.
    pub types: Vec<SurveyedType>,
    pub operations: Vec<SurveyedOperation>,
    /// The whole numbers in the class's code. They may be too large for an `i64`.
    pub integers: Vec<f64>,
    /// The other numbers in the class's code.
    pub floats: Vec<f64>,
    /// The short strings in the class's code.
    pub strings: Vec<String>,
    /// The language makes something of a value of the wrong type, so no exception shows that a
    /// guess was wrong.
    pub coerces: bool,
    pub notes: ProgramNotes,
}

/// A class, an enumeration or a kind of function.
#[derive(Clone, Debug, Deserialize)]
pub struct SurveyedType {
    pub name: String,
    /// The source of its values that need no call, such as the members of an enumeration.
    #[serde(default)]
    pub constants: Vec<String>,
}

/// How an operation is called.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum OperationRole {
    /// It has no receiver, and gives a new object of its owner.
    Create,
    /// It has no receiver.
    Static,
    Method,
    /// It reads a property.
    Read,
    /// It assigns to a property.
    Write,
}

/// The part that an operation has in the contracts.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum ContractRole {
    Equals,
    /// A strict order, in either direction.
    Less,
    /// An order that holds of equal objects, in either direction.
    AtMost,
    /// An order that gives a sign.
    Compare,
    Hash,
    /// It gives the object as text.
    Show,
    /// It counts the items, by the rules of the language.
    Length,
    /// Only its name says that it counts the items.
    Size,
    /// It iterates.
    Items,
    Copy,
    /// It evaluates one of the user's invariants, which is its name.
    Invariant,
}

/// One thing that can be called: a constructor, a method, an operator or a property.
#[derive(Clone, Debug, Deserialize)]
pub struct SurveyedOperation {
    pub name: String,
    /// The position of its type.
    pub owner: usize,
    pub role: OperationRole,
    /// It tells overloads apart, and is the same for the matching operation of another class.
    pub signature: String,
    #[serde(default)]
    pub parameters: Vec<SurveyedParameter>,
    /// `None` if it is known to give nothing.
    pub result: Option<ValueType>,
    /// How a binding would call it, with the parameters that are not optional.
    #[serde(default)]
    pub call: String,
    /// Its name or kind says that it changes nothing.
    #[serde(default)]
    pub observer: bool,
    pub protocol: Option<ContractRole>,
}

#[derive(Clone, Debug, Deserialize)]
pub struct SurveyedParameter {
    pub name: String,
    pub r#type: ValueType,
    #[serde(default)]
    pub optional: bool,
    /// It can be given after one that is left out.
    #[serde(default)]
    pub named: bool,
    /// It is passed as this key of one last object.
    pub key: Option<String>,
}

impl SurveyedOperation {
    pub fn has_receiver(&self) -> bool {
        !matches!(self.role, OperationRole::Create | OperationRole::Static)
    }

    /// Can it be called with no argument, to learn something of its receiver?
    pub(crate) fn could_observe(&self) -> bool {
        self.has_receiver()
            && self.result.is_some()
            && self.parameters.iter().all(|parameter| parameter.optional)
            && !matches!(
                self.protocol,
                Some(ContractRole::Hash | ContractRole::Copy | ContractRole::Invariant)
            )
    }
}

impl Survey {
    /// The positions of a type's operations that have some part in the contracts.
    pub(crate) fn operations_with(
        &self,
        owner: usize,
        protocol: ContractRole,
    ) -> impl Iterator<Item = usize> {
        (0..self.operations.len()).filter(move |&position| {
            let operation = &self.operations[position];
            operation.owner == owner && operation.protocol == Some(protocol)
        })
    }

    /// The last part of a type's name.
    pub fn short_name(&self, r#type: usize) -> &str {
        self.types[r#type].name.rsplit(['.', '$']).next().unwrap_or_default()
    }

    /// The name of an operation as in `Stack.push`, or for a constructor just `Stack`.
    pub fn qualified(&self, operation: usize) -> String {
        let SurveyedOperation { name, owner, .. } = &self.operations[operation];
        let owner = self.short_name(*owner);
        if name == owner { owner.to_owned() } else { format!("{owner}.{name}") }
    }
}
