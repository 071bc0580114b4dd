//! What the commands do, apart from their flags and their printing. Internal to `pertinent`.
//!
//! For `test`, the work goes through these modules in turn. [`project`] loads the specification and
//! `pertinent.toml`. A [`strategy`] selects tests, or [`suite`] reads stored ones. [`bound_suite`]
//! binds the program, and [`testing`] has [`run`] judge the program on each test.
//!
//! For `mutate` and `coverage`, [`source`] finds the code, and a [`trial`] runs the tests on one
//! changed version of it at a time.

pub mod bound_suite;
pub mod campaign;
pub mod code_diff;
pub mod files;
pub mod history;
mod probe;
mod progress;
pub mod project;
pub mod purposes;
pub mod reactive;
pub mod run;
pub mod source;
pub mod strategy;
pub mod suite;
pub mod testing;
pub mod trial;
mod workers;

use pertinent_syntax::Diagnostic;

pub use progress::Progress;

/// The size of the stack for a thread that evaluates terms. It is enough for the deepest term and
/// formula that the limits on input allow. Only the part that is used takes memory.
pub const STACK: usize = 256 << 20;

/// The errors in the input or the set-up that keep a command from doing its work.
pub struct InputErrors(pub Vec<Diagnostic>);

impl From<Diagnostic> for InputErrors {
    fn from(diagnostic: Diagnostic) -> Self {
        InputErrors(vec![diagnostic])
    }
}

impl From<Vec<Diagnostic>> for InputErrors {
    fn from(diagnostics: Vec<Diagnostic>) -> Self {
        InputErrors(diagnostics)
    }
}
