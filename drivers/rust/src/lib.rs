//! Performs calls on Rust code for pertinent, and reports what happened. It never judges.
//!
//! The protocol is in docs/protocol.md. This library is the part of the driver that is the same for
//! every binding. The program around it is generated. That program names only the [`shapes`] of
//! values, and leaves each choice of a Rust type to the compiler: see [`arguments`] and
//! [`results`].

pub mod arguments;
pub mod captured;
mod channel;
mod json;
mod native;
mod objects;
mod outcome;
pub mod results;
mod session;
pub mod shapes;
pub mod wrappers;

pub use arguments::Parameter;
pub use json::Json;
pub use native::{natives, never, Type};
pub use objects::Objects;
pub use outcome::Outcome;
pub use results::Got;
pub use session::{serve, Call, Session};

/// The traits whose methods stand in where an inherent method's bounds do not hold. The generated
/// program imports them all.
pub mod fallbacks {
    pub use crate::captured::OwnedCapture as _;
    pub use crate::objects::Uncounted as _;
    pub use crate::results::{ItemsBehindPointer as _, NamedByDebug as _};
    pub use crate::wrappers::{Unwrapped as _, WithoutDebug as _};
}
