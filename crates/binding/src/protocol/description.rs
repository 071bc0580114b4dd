//! The answer to `describe`: what a driver finds out about an implementation without calling it.
//!
//! An *implementation* is the class, factory or object that `pertinent.toml` names for a class of
//! the specification. Enumerations and record types are described in the same way.

use std::collections::BTreeMap;

use serde::Deserialize;

/// The members and signatures of one implementation.
#[derive(Clone, Debug, Default, Deserialize)]
pub struct Description {
    /// The leading part of the implementation's name that is a module or a package.
    pub module: Option<String>,
    /// The implementation is an object that exists already, and not something to call for one.
    pub instance: bool,
    /// `None` if the constructor's signature is unknown.
    pub constructor: Option<Signature>,
    pub members: BTreeMap<String, Member>,
    /// The implementation may have members that reflection does not show.
    #[serde(default)]
    pub open: bool,
    /// The enumerations and records that the members are declared to take, by name.
    #[serde(default)]
    pub types: BTreeMap<String, Declared>,
    /// Calls that a compiler has accepted, which take the place of the naming convention.
    ///
    /// A key is a method's name and its number of parameters, as in `put/2`, or the key of a data
    /// type's operation, or the name of a static object. No driver sends these.
    #[serde(skip)]
    pub calls: BTreeMap<String, String>,
}

impl Description {
    /// The names of the members that no leading underscore marks as private.
    pub fn public_members(&self) -> Vec<&String> {
        self.members.keys().filter(|name| !name.starts_with('_')).collect()
    }
}

/// A type of the program that a parameter is declared to take.
#[derive(Clone, Debug, Deserialize)]
#[serde(tag = "kind", content = "names", rename_all = "snake_case")]
pub enum Declared {
    /// An enumeration, with the names of its members.
    Enum(Vec<String>),
    /// A record, with the names of its fields.
    Record(Vec<String>),
}

/// A method or a property of an implementation.
#[derive(Clone, Debug, Deserialize)]
pub struct Member {
    pub kind: MemberKind,
    /// `None` if the signature is unknown, or if the member is overloaded.
    pub signature: Option<Signature>,
    /// The member can be called, but is no part of the interface that the class itself declares.
    #[serde(default)]
    pub incidental: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum MemberKind {
    /// A function that is called on an object.
    Method,
    /// A function that is called on the class.
    Static,
    /// A value that is read without a call.
    Property,
}

/// What a constructor or a method takes, apart from its receiver.
#[derive(Clone, Debug, Deserialize)]
pub struct Signature {
    pub parameters: Vec<Parameter>,
    /// Any number of further arguments may follow the parameters.
    pub variadic: bool,
    /// A call gives something to wait for.
    #[serde(default)]
    pub awaited: bool,
}

#[derive(Clone, Debug, Deserialize)]
pub struct Parameter {
    pub name: String,
    /// The parameter has no default value.
    pub required: bool,
    /// The parameter can only be passed by name.
    #[serde(default)]
    pub keyword: bool,
}
