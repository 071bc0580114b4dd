//! The messages that pass between `pertinent` and a driver. `docs/protocol.md` describes them.
//!
//! These types are the wire format and nothing else, so that no change to terms or values can alter it.

mod notes;

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use serde_json::Value as Json;

pub use notes::{CallNotes, Fact, Import, Loader, ProgramNotes, TypeNotes, TypeSpelling};

pub const VERSION: u32 = 1;

/// Handles from here up are the driver's to give, for objects and values that the program hands out.
pub const FIRST_DRIVER_HANDLE: u32 = 1 << 20;

/// The sentinel for JavaScript's `undefined`.
pub fn undefined() -> Json {
    serde_json::json!({ "undefined": true })
}

/// Is the sentinel a language's way to say "nothing"?
pub fn is_nothing(sentinel: &Json) -> bool {
    sentinel.is_null() || sentinel.is_object()
}

#[derive(Clone, Debug, Serialize)]
#[serde(tag = "request", rename_all = "snake_case")]
pub enum Request<'a> {
    Hello {
        protocol: u32,
        path: &'a [String],
    },
    Import {
        module: &'a str,
    },
    Describe {
        implementation: &'a str,
    },
    /// Everything at once, so that a driver for a compiled language builds one program.
    Define {
        definitions: &'a [&'a Definition],
        exceptions: &'a [&'a str],
    },
    Run {
        fresh: bool,
        /// The driver is asked to flush what the program prints, and to give tracebacks.
        #[serde(skip_serializing_if = "std::ops::Not::not")]
        watch: bool,
        calls: &'a [Invocation],
    },
    Load {
        files: &'a [SourceFile],
    },
    Unload,
}

/// Source to take for that of a file.
#[derive(Clone, Debug, Serialize)]
pub struct SourceFile {
    pub file: String,
    pub source: String,
    /// The file is no UTF-8, and each character stands for a byte.
    pub raw: bool,
}

impl SourceFile {
    pub fn bytes(&self) -> Vec<u8> {
        if self.raw {
            self.source.chars().map(|own| own as u8).collect()
        } else {
            self.source.clone().into()
        }
    }
}

#[derive(Clone, Debug, Deserialize)]
pub struct Loaded {
    pub uncompiled: Option<String>,
}

#[derive(Clone, Debug, Deserialize)]
pub struct Hello {
    pub protocol: u32,
    pub capabilities: Vec<String>,
}

/// The driver's answer to a request that it cannot carry out.
#[derive(Clone, Debug, Deserialize)]
pub struct Error {
    pub error: String,
    /// Names that exist, where one was not found.
    #[serde(default)]
    pub known: Vec<String>,
    pub place: Option<Place>,
}

/// A line of the program's source. A relative path starts from the folder of `pertinent.toml`.
#[derive(Clone, Debug, Deserialize, PartialEq, Eq, Hash)]
pub struct Place {
    pub file: String,
    pub line: u32,
}

#[derive(Clone, Debug, Deserialize)]
pub struct Frame {
    #[serde(flatten)]
    pub place: Place,
    pub function: Option<String>,
}

#[derive(Clone, Debug, Deserialize)]
pub struct Defined {
    pub problems: Vec<Problem>,
    /// For each definition.
    #[serde(default)]
    pub natives: Vec<Option<Natives>>,
    /// For each exception, the name by which source can import it, where that is another.
    #[serde(default)]
    pub exceptions: Vec<Option<String>>,
    /// The source that the driver has compiled the definitions from.
    pub generated: Option<String>,
    /// For the language's dialect, which alone reads them.
    #[serde(default)]
    pub notes: ProgramNotes,
}

/// The program's own types in one definition.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default)]
pub struct Natives {
    pub parameters: Vec<Option<Native>>,
    pub result: Option<Native>,
    /// The definition's source gives something to wait for.
    pub awaited: bool,
    /// The source as the language has it, such as with `new`, if that is another. It is empty if it does nothing.
    pub source: Option<String>,
    /// For each method of a stub.
    pub methods: Vec<Option<Natives>>,
    /// For the receiver, then for each parameter. One that is left out is shared.
    pub passing: Vec<Passing>,
    /// For the language's dialect.
    pub notes: CallNotes,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default)]
pub struct Native {
    /// As the language's dialect reads it.
    pub name: String,
    /// The bounds of an integer type, in decimal digits.
    pub min: Option<String>,
    pub max: Option<String>,
    /// For a type that stands for decimals: 0 if it is exact.
    pub tolerance: Option<f64>,
    /// As the shape has parts.
    pub parts: Vec<Native>,
    /// For the language's dialect.
    pub notes: TypeNotes,
}

impl Native {
    pub fn is(&self, fact: Fact) -> bool {
        self.notes.facts.contains(&fact)
    }
}

/// How a call takes the objects in a value.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Passing {
    Shared,
    /// The call cannot also be given them in another place.
    Exclusive,
    /// Nor can any later call.
    Moved,
}

/// An error in the definition or the exception at some position.
#[derive(Clone, Debug, Deserialize)]
pub struct Problem {
    pub definition: Option<usize>,
    pub exception: Option<usize>,
    #[serde(flatten)]
    pub error: Error,
}

#[derive(Clone, Debug, Default, Deserialize)]
pub struct Description {
    /// The part of its name that is a module or package.
    pub module: Option<String>,
    /// It is an object that exists already, not something to call for one.
    pub instance: bool,
    pub constructor: Option<Signature>,
    pub members: BTreeMap<String, Member>,
    /// It may have members that reflection does not show.
    #[serde(default)]
    pub open: bool,
    /// The enumerations and records that its parameters are declared to take.
    #[serde(default)]
    pub types: BTreeMap<String, Declared>,
    /// Calls that a compiler has accepted, which take the place of the convention. A key is a method's name and
    /// its number of parameters, as in `put/2`, the key of an operation, or the name of a static object.
    #[serde(skip)]
    pub calls: BTreeMap<String, String>,
}

#[derive(Clone, Debug, Deserialize)]
#[serde(tag = "kind", content = "names", rename_all = "snake_case")]
pub enum Declared {
    /// With its members.
    Enum(Vec<String>),
    /// With its fields.
    Record(Vec<String>),
}

#[derive(Clone, Debug, Deserialize)]
pub struct Member {
    pub kind: MemberKind,
    pub signature: Option<Signature>,
    /// It can be called, but is no part of the class's own public interface.
    #[serde(default)]
    pub incidental: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum MemberKind {
    Method,
    Static,
    Property,
}

#[derive(Clone, Debug, Deserialize)]
pub struct Signature {
    pub parameters: Vec<Parameter>,
    pub variadic: bool,
    /// A call gives something to wait for.
    #[serde(default)]
    pub awaited: bool,
}

#[derive(Clone, Debug, Deserialize)]
pub struct Parameter {
    pub name: String,
    pub required: bool,
    /// It can only be passed by name.
    #[serde(default)]
    pub keyword: bool,
}

/// How a value is laid out, in the program and on the wire.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[serde(tag = "shape", rename_all = "snake_case")]
pub enum Shape {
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
    Name {
        names: Vec<String>,
        r#enum: Option<String>,
    },
    List {
        item: Box<Shape>,
    },
    Set {
        item: Box<Shape>,
    },
    Bag {
        item: Box<Shape>,
    },
    Map {
        key: Box<Shape>,
        value: Box<Shape>,
    },
    Option {
        item: Box<Shape>,
    },
    Tuple {
        items: Vec<Shape>,
    },
    Record {
        fields: Vec<String>,
        items: Vec<Shape>,
        r#type: Option<String>,
    },
    /// An object, known by a handle and recognised by identity.
    Object {
        /// Of the class that declares the type, if that is bound.
        implementation: Option<String>,
    },
    /// A value that the program generates, known by a handle and recognised by equality.
    Captured,
}

impl Shape {
    pub fn parts(&self) -> Vec<&Shape> {
        match self {
            Shape::List { item }
            | Shape::Set { item }
            | Shape::Bag { item }
            | Shape::Option { item } => vec![item],
            Shape::Map { key, value } => vec![key, value],
            Shape::Tuple { items } | Shape::Record { items, .. } => items.iter().collect(),
            _ => Vec::new(),
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Role {
    /// Statements whose variables last until the test ends.
    Setup,
    Teardown,
    /// Its value is kept under the handle of the invocation.
    Create,
    Call,
    /// A new stub is kept under the handle of the invocation.
    Stub,
}

/// A piece of source that can then be run by its position among the definitions.
#[derive(Clone, Debug, Serialize)]
pub struct Definition {
    pub role: Role,
    /// With `$class`, `$self`, `$1`, `$2` for the parameters, and `$$` for a dollar sign.
    pub source: String,
    pub implementation: String,
    /// The type of `$self`, with its type arguments.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub r#type: Option<String>,
    pub parameters: Vec<Shape>,
    pub result: Option<Shape>,
    /// Returned values to report as they are, whatever the shape of the result.
    pub sentinels: Vec<Json>,
    /// Of a stub.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub methods: Vec<StubMethod>,
}

#[derive(Clone, Debug, Serialize)]
pub struct StubMethod {
    /// The names that it answers to.
    pub names: Vec<String>,
    pub parameters: Vec<Shape>,
    pub result: Option<Shape>,
    pub awaited: bool,
}

/// The program has called a stub, and waits for a [`StubAnswer`].
#[derive(Clone, Debug, Deserialize)]
pub struct StubCall {
    pub handle: u32,
    pub method: usize,
    /// `None` if they do not have their shapes.
    pub arguments: Option<Vec<Json>>,
}

#[derive(Clone, Debug, Serialize)]
#[serde(untagged)]
pub enum StubAnswer {
    Value { value: Json },
    Literal { literal: Json },
    Raise { raise: Option<String>, message: String },
}

/// A definition's number, the handle of its object, and its arguments.
#[derive(Clone, Debug, Serialize)]
pub struct Invocation(pub usize, pub Option<u32>, pub Vec<Json>);

#[derive(Clone, Debug, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Outcome {
    Value(Json),
    /// The text of a result that does not have its shape.
    Unfit(String),
    /// The position of the sentinel that was returned.
    Sentinel(usize),
    Raised(Raised),
    /// Why there is no way to make the call, or to tell what it returned.
    Error(String),
    /// No outcome yet: the call in hand has come to a stub.
    Stub(StubCall),
}

#[derive(Clone, Debug, Deserialize)]
pub struct Raised {
    pub r#type: String,
    /// Those of the defined exceptions that it is an instance of.
    pub matches: Vec<String>,
    pub message: String,
    pub place: Option<Place>,
    /// In a run that is watched, the program's frames, the outermost first.
    #[serde(default)]
    pub traceback: Vec<Frame>,
    /// The definition's own source was at fault: it names something that is not there, or passes the wrong
    /// number of arguments.
    #[serde(default)]
    pub misuse: bool,
    /// The program asked a stub for a member that it lacks.
    #[serde(default)]
    pub stub: bool,
}
