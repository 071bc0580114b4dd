//! The calls in a `run` request, and what the driver says of each.
//!
//! A *stub* is an object whose calls the specification answers. When the program calls one, the
//! driver sends a [`StubCall`] and waits for a [`StubAnswer`] before it goes on.

use serde::{Deserialize, Serialize};
use serde_json::Value as Json;

use super::{ExceptionKind, SourcePosition};

/// One call to make: the position of its definition, the handle of its object, and its arguments.
/// It has no field names because it goes on the wire as an array.
#[derive(Clone, Debug, Serialize)]
pub struct Invocation(pub usize, pub Option<u32>, pub Vec<Json>);

/// The driver's answer to one [`Invocation`].
#[derive(Clone, Debug, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum InvocationOutcome {
    /// The call returned this value, which is `null` if the definition has no result.
    Value(Json),
    /// The call returned something that does not have the result's shape. This is its text.
    Unfit(String),
    /// The call returned the definition's sentinel at this position.
    Sentinel(usize),
    Raised(Raised),
    /// There is no way to make the call, or to tell what it returned, for this reason.
    Error(String),
    /// There is no outcome yet, because the call has come to a stub.
    Stub(StubCall),
}

/// An exception, or what the language has instead.
#[derive(Clone, Debug, Deserialize)]
pub struct Raised {
    pub r#type: String,
    /// The exceptions named in `define` that this one is an instance of.
    #[serde(default)]
    pub matches: Vec<String>,
    pub message: String,
    /// The innermost line in the project's code, or else in any code.
    pub place: Option<SourcePosition>,
    /// In a run that is watched, the program's frames, the outermost first.
    #[serde(default)]
    pub traceback: Vec<Frame>,
    /// The definition's source was at fault, and not the program: it names something that is not
    /// there, or passes the wrong number of arguments.
    #[serde(default)]
    pub misuse: bool,
    /// The program asked a stub for a member that the stub lacks.
    #[serde(default)]
    pub stub: bool,
    /// In exploring, the names of the type's ancestors below the language's most general ones.
    #[serde(default)]
    pub bases: Vec<String>,
    /// In exploring, what the exception says went wrong.
    #[serde(default)]
    pub kind: ExceptionKind,
    /// In a call that is described, the nearest of the exception's types that a test can name.
    pub source: Option<String>,
}

/// One entry of a traceback.
#[derive(Clone, Debug, Deserialize)]
pub struct Frame {
    #[serde(flatten)]
    pub place: SourcePosition,
    pub function: Option<String>,
}

/// The program has called a stub, and waits for a [`StubAnswer`].
#[derive(Clone, Debug, Deserialize)]
pub struct StubCall {
    pub handle: u32,
    /// The method's position in the stub's definition.
    pub method: usize,
    /// `None` if the arguments do not have their shapes.
    pub arguments: Option<Vec<Json>>,
}

/// What a stub is to do about a call.
#[derive(Clone, Debug, Serialize)]
#[serde(untagged)]
pub enum StubAnswer {
    /// Return a value that has the shape of the method's result.
    Value { value: Json },
    /// Return a sentinel.
    Literal { literal: Json },
    /// Raise the named exception, or with no name, the language's plainest.
    Raise { raise: Option<String>, message: String },
}
