//! Hypotheses to tests. Internal to `pertinent`.
//!
//! The symbolic step only proposes. Every test is built call by call on the concrete step, which also
//! measures what it covers.

mod coverage;
mod draft;
mod goals;
mod plan;

use pertinent_analysis::Offer;
use pertinent_semantics::Test;
use pertinent_spec::ClassId;
use pertinent_syntax::Diagnostic;

pub use coverage::{Coverage, Entry, Kind, Status, measure};
pub use plan::default_plan;

#[derive(Clone, Debug)]
pub struct Options {
    /// In the order in which they are to be tested.
    pub focus: Vec<ClassId>,
    pub offer: Offer,
    pub seed: u64,
    pub max_calls: usize,
}

#[derive(Clone, Debug, Default)]
pub struct Selection {
    pub tests: Vec<Test>,
    pub coverage: Coverage,
    /// What must be true of a program for a pass to mean that it is correct.
    pub hypotheses: Vec<String>,
    /// Where the specification gave no answer, so that some calls were left out.
    pub unanswered: Vec<Diagnostic>,
    /// Calls that the symbolic step proposed and the concrete step did not confirm. Any is a fault of ours.
    pub disagreements: Vec<String>,
}
