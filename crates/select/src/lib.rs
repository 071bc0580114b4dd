//! Hypotheses to tests. Internal to `pertinent`.
//!
//! The symbolic step only proposes. Every test is built call by call on the concrete step, which also
//! measures what it covers.

mod cover;
mod coverage;
mod draft;
mod goals;
mod hypothesis;
mod minimize;
mod plan;

use pertinent_analysis::Offer;
use pertinent_semantics::Test;
use pertinent_spec::{ClassId, Spec};
use pertinent_syntax::Diagnostic;

pub use cover::{Criterion, cover};
pub use coverage::{Coverage, Entry, Kind, Status, Tally, measure};
pub use hypothesis::{Hypothesis, Splitting};
pub use minimize::minimize;
pub use plan::default_plan;

/// Takes tests as they are selected. An error stops the selection.
pub type Sink<'a> = &'a mut dyn FnMut(Test) -> Result<(), Diagnostic>;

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

impl Selection {
    fn leave_unanswered(&mut self, why: Diagnostic) {
        if self.unanswered.iter().all(|earlier| earlier.span != why.span) {
            self.unanswered.push(why);
        }
    }
}

/// The calls that the classes' `Assume` sections say have a contract, as hypotheses.
pub fn assumptions(spec: &Spec, focus: &[ClassId]) -> Vec<String> {
    let assumptions =
        focus.iter().flat_map(|&class| spec.callable(class)).flat_map(|method| &spec.methods[method].assumptions);
    assumptions.map(|&assumption| format!("assumed: {}", spec.sources.excerpt(spec.axioms[assumption].span))).collect()
}
