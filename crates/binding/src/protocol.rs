//! The messages that pass between `pertinent` and a driver, as `docs/protocol.md` describes them.
//!
//! A *driver* is the process that makes calls on the program under test. It reads one [`Request`]
//! a line, and answers in JSON. A *handle* is the number by which both sides know an object. A
//! *sentinel* is a returned value, such as `false`, by which the program refuses a call.
//!
//! These types are the wire format and nothing else, so that no change to terms or values can
//! alter it. The name of a field is its key in JSON.

mod definition;
mod description;
mod exploring;
mod notes;
mod run;

use serde::{Deserialize, Serialize};
use serde_json::Value as Json;

pub use definition::{
    Defined, Definition, DefinitionProblem, DefinitionRole, Native, Natives, Passing, StubMethod,
    WireShape,
};
pub use description::{Declared, Description, Member, MemberKind, Parameter, Signature};
pub use exploring::{
    CallDescription, ExceptionKind, ObjectState, PlayAnswer, PlayEnd, ShapedContent, ShapedValue,
    WireInteger, WireText,
};
pub use notes::{CallNotes, Fact, Import, Loader, ProgramNotes, TypeNotes, TypeSpelling};
pub use run::{Frame, Invocation, InvocationOutcome, Raised, StubAnswer, StubCall};

/// The version of the protocol. New keys, shapes and capabilities do not raise it.
pub const VERSION: u32 = 1;

/// The driver gives handles from here up to the objects and values that the program hands out.
/// `pertinent` gives the lower ones, so the two sides never need to agree on which are free.
pub const FIRST_DRIVER_HANDLE: u32 = 1 << 20;

/// The sentinel for JavaScript's `undefined`, which JSON lacks.
pub fn undefined() -> Json {
    serde_json::json!({ "undefined": true })
}

/// Is the sentinel a language's way to say "nothing"? Those are `null` and [`undefined`].
pub fn is_nothing(sentinel: &Json) -> bool {
    sentinel.is_null() || sentinel.is_object()
}

/// What a driver is asked to do. It may answer any request with a [`DriverError`].
#[derive(Clone, Debug, Serialize)]
#[serde(tag = "request", rename_all = "snake_case")]
pub enum Request<'a> {
    /// Opens the exchange, and gives the folders to load code from. The answer is a [`Hello`].
    Hello { protocol: u32, path: &'a [String] },
    /// Brings a module into the scope of all definitions.
    Import { module: &'a str },
    /// Asks for the [`Description`] of a class, factory, object or type.
    Describe { implementation: &'a str },
    /// Gives all the source at once, so that a driver for a compiled language builds one program.
    /// The answer is a [`Defined`].
    Define { definitions: &'a [&'a Definition], exceptions: &'a [&'a str] },
    /// Makes calls. The driver answers each with an [`InvocationOutcome`] before it makes the next.
    Run {
        /// A test starts, so the driver first forgets all handles and variables.
        fresh: bool,
        /// The driver is asked to flush what the program prints, and to give tracebacks.
        #[serde(skip_serializing_if = "std::ops::Not::not")]
        watch: bool,
        calls: &'a [Invocation],
    },
    /// Has the driver take other source for some of the program's files. The answer is a
    /// [`Loaded`].
    Load { files: &'a [SourceFile] },
    /// Returns the driver to the state that it had after `hello`.
    Unload,
    /// Asks what can be called on a class that has no specification.
    Survey { implementation: &'a str, invariants: &'a [String] },
    /// Makes calls as `Run` does, with the survey's operations in the place of definitions. The
    /// driver answers each with a [`PlayAnswer`], and then sends a [`PlayEnd`].
    Play {
        /// A sequence starts, so the driver first forgets all handles.
        fresh: bool,
        /// The handle for the result of the first call. Each later call has the next one.
        first: usize,
        /// Their arguments are [`ShapedValue`]s.
        calls: &'a [Invocation],
        /// The handles of the objects whose states are wanted after the last call.
        look: &'a [usize],
        /// Each answer is to have a [`CallDescription`].
        describe: bool,
        /// The last call is only described, and not made.
        unmade: bool,
    },
}

/// The answer to `hello`.
#[derive(Clone, Debug, Deserialize)]
pub struct Hello {
    /// The version of the protocol that the driver speaks.
    pub protocol: u32,
    /// The optional parts of the protocol that the driver supports, such as `stubs`.
    pub capabilities: Vec<String>,
}

/// Source that a driver loads in place of a file's real contents, such as a mutant.
#[derive(Clone, Debug, Serialize)]
pub struct SourceFile {
    /// The absolute path of the file.
    pub file: String,
    pub source: String,
    /// The file is not UTF-8, and each character of `source` stands for a byte.
    pub raw: bool,
}

impl SourceFile {
    /// The contents as they would lie on the disk.
    pub fn bytes(&self) -> Vec<u8> {
        if self.raw {
            self.source.chars().map(|character| character as u8).collect()
        } else {
            self.source.clone().into()
        }
    }
}

/// The answer to `load`.
#[derive(Clone, Debug, Deserialize)]
pub struct Loaded {
    /// The first error, if the files do not compile.
    pub uncompiled: Option<String>,
}

/// The driver's answer to a request that it cannot carry out.
#[derive(Clone, Debug, Deserialize)]
pub struct DriverError {
    pub error: String,
    /// If a name was not found, the names that do exist.
    #[serde(default)]
    pub known: Vec<String>,
    pub place: Option<SourcePosition>,
}

/// A line of the program's source. A relative path starts from the folder of `pertinent.toml`.
#[derive(Clone, Debug, Deserialize, PartialEq, Eq, Hash)]
pub struct SourcePosition {
    pub file: String,
    pub line: u32,
}
