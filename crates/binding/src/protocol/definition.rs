//! The request `define` and its answer.
//!
//! A [`Definition`] is a piece of source that the driver compiles once and then runs on request.
//! The [`WireShape`] of each parameter and result says how its values are laid out. In return, the
//! driver may tell the [`Native`] type that the program has for each shape.

use serde::{Deserialize, Serialize};
use serde_json::Value as Json;

use super::{CallNotes, DriverError, Fact, ProgramNotes, TypeNotes};

/// A piece of source that can then be run by its position among the definitions.
#[derive(Clone, Debug, Serialize)]
pub struct Definition {
    pub role: DefinitionRole,
    /// Statements, the last of which gives the value. They have the placeholders `$class`, `$self`,
    /// and `$1`, `$2` and so on for the parameters. `$$` is a dollar sign.
    pub source: String,
    /// What `$class` stands for.
    pub implementation: String,
    /// The type of `$self`, with its type arguments.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub r#type: Option<String>,
    pub parameters: Vec<WireShape>,
    /// `None` if the value is to be ignored.
    pub result: Option<WireShape>,
    /// The returned values that mean a refusal. They need not have the shape of the result.
    pub sentinels: Vec<Json>,
    /// For the role [`DefinitionRole::Stub`], the methods that the stub answers.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub methods: Vec<StubMethod>,
}

/// What the driver does with a definition when it is invoked.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum DefinitionRole {
    /// Runs statements before a test. Their variables last until the test ends.
    Setup,
    /// Runs statements after a test.
    Teardown,
    /// Keeps the source's value under the handle of the invocation.
    Create,
    /// Runs the source with `$self` as the object that has the handle of the invocation.
    Call,
    /// Keeps a new stub under the handle of the invocation.
    Stub,
}

/// A method of a stub, which is an object whose calls the specification answers.
#[derive(Clone, Debug, Serialize)]
pub struct StubMethod {
    /// The names by which the program may call the method.
    pub names: Vec<String>,
    pub parameters: Vec<WireShape>,
    pub result: Option<WireShape>,
    /// The method gives something to wait for.
    pub awaited: bool,
}

/// How a value is laid out, in the program and on the wire. A `type` or an `enum` names the type
/// that the program is to get, where the user or a signature has named one.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[serde(tag = "shape", rename_all = "snake_case")]
pub enum WireShape {
    Integer {
        #[serde(skip_serializing_if = "Option::is_none")]
        r#type: Option<String>,
    },
    Decimal {
        r#type: Option<String>,
    },
    Boolean,
    Character,
    String,
    Unit,
    /// One of some constants: a string, or a member of an enumeration.
    Name {
        names: Vec<String>,
        r#enum: Option<String>,
    },
    List {
        item: Box<WireShape>,
    },
    Set {
        item: Box<WireShape>,
    },
    Bag {
        item: Box<WireShape>,
    },
    Map {
        key: Box<WireShape>,
        value: Box<WireShape>,
    },
    Option {
        item: Box<WireShape>,
    },
    Tuple {
        items: Vec<WireShape>,
    },
    Record {
        /// Empty if the components are known only by their positions.
        fields: Vec<String>,
        items: Vec<WireShape>,
        r#type: Option<String>,
    },
    /// An object, known by a handle and recognised by identity.
    Object {
        /// The implementation of the class that declares the object's type, if that is bound.
        implementation: Option<String>,
    },
    /// A value that the program generates, known by a handle and recognised by equality.
    Captured,
}

impl WireShape {
    /// The shapes directly inside this one: the item, the key and the value, or the components.
    pub fn parts(&self) -> Vec<&WireShape> {
        match self {
            WireShape::List { item }
            | WireShape::Set { item }
            | WireShape::Bag { item }
            | WireShape::Option { item } => vec![item],
            WireShape::Map { key, value } => vec![key, value],
            WireShape::Tuple { items } | WireShape::Record { items, .. } => items.iter().collect(),
            _ => Vec::new(),
        }
    }
}

/// The answer to `define`.
#[derive(Clone, Debug, Deserialize)]
pub struct Defined {
    pub problems: Vec<DefinitionProblem>,
    /// The program's types in each definition, where the driver knows them.
    #[serde(default)]
    pub natives: Vec<Option<Natives>>,
    /// For each exception, the name by which source can import it, if that is a different name.
    #[serde(default)]
    pub exceptions: Vec<Option<String>>,
    /// The source that the driver has compiled the definitions from.
    pub generated: Option<String>,
    /// What the language's dialect and exporter need to know about the whole program.
    #[serde(default)]
    pub notes: ProgramNotes,
}

/// An error in one definition or one exception, which is given by its position in the request.
#[derive(Clone, Debug, Deserialize)]
pub struct DefinitionProblem {
    pub definition: Option<usize>,
    pub exception: Option<usize>,
    #[serde(flatten)]
    pub error: DriverError,
}

/// The program's types in one definition, and what else the driver has found out about its call.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default)]
pub struct Natives {
    pub parameters: Vec<Option<Native>>,
    pub result: Option<Native>,
    /// The definition's source gives something to wait for.
    pub awaited: bool,
    /// The source as the language really spells it, such as with `new`, if that differs from the
    /// definition's. It is empty if the source does nothing.
    pub source: Option<String>,
    /// For a stub, the same facts about each of its methods.
    pub methods: Vec<Option<Natives>>,
    /// How the call takes its receiver, and then each parameter. A missing entry means shared.
    pub passing: Vec<Passing>,
    /// What the language's dialect and exporter need to know about the call.
    pub notes: CallNotes,
}

/// The type that the program has for a [`WireShape`].
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default)]
pub struct Native {
    /// The type's name, for messages and for source.
    pub name: String,
    /// The least value of an integer type, in decimal digits.
    pub min: Option<String>,
    /// The greatest value of an integer type, in decimal digits.
    pub max: Option<String>,
    /// The error to allow in a type that stands for decimals. It is 0 if the type is exact.
    pub tolerance: Option<f64>,
    /// The type of each of [`WireShape::parts`].
    pub parts: Vec<Native>,
    /// What the language's dialect and exporter need to know about the type.
    pub notes: TypeNotes,
}

impl Native {
    /// Has the driver noted this fact about the type?
    pub fn is(&self, fact: Fact) -> bool {
        self.notes.facts.contains(&fact)
    }
}

/// How a call takes the objects in a value, in a language with ownership.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Passing {
    Shared,
    /// The same objects cannot be passed to this call in another place.
    Exclusive,
    /// The same objects cannot be passed to this call in another place, nor to any later call.
    Moved,
}
