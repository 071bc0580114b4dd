//! What the commands do, apart from their flags and their printing. Internal to `pertinent`.
//!
//! It loads a project, binds its program, selects or reads tests, and runs them. Nothing here prints.

pub mod bench;
pub mod campaign;
pub mod code;
pub mod files;
pub mod history;
mod probe;
mod progress;
pub mod project;
pub mod purposes;
pub mod reactive;
pub mod run;
pub mod strategy;
pub mod subject;
pub mod suite;
pub mod testing;
pub mod trial;

use pertinent_syntax::Diagnostic;

pub use progress::Progress;

/// For a thread that evaluates: enough for the deepest term and formula that the limits on input allow. Only what is
/// used is ever mapped.
pub const STACK: usize = 256 << 20;

/// Bad input or set-up.
pub struct Refusal(pub Vec<Diagnostic>);

impl From<Diagnostic> for Refusal {
    fn from(diagnostic: Diagnostic) -> Self {
        Refusal(vec![diagnostic])
    }
}

impl From<Vec<Diagnostic>> for Refusal {
    fn from(diagnostics: Vec<Diagnostic>) -> Self {
        Refusal(diagnostics)
    }
}
