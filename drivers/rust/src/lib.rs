//! Performs calls on Rust code for pertinent, and reports what happened. It never judges.
//!
//! The protocol is in docs/protocol.md. This is the part that is the same for every binding. The program around it
//! is generated, and leaves each choice of a type to the compiler: see [`arguments`] and [`results`].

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

/// The methods that stand in where an inherent one does not apply.
pub mod fallbacks {
    pub use crate::captured::Owned as _;
    pub use crate::objects::Uncounted as _;
    pub use crate::results::{Behind as _, Shown as _};
    pub use crate::wrappers::{Bare as _, Mute as _};
}
