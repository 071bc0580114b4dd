//! Hypotheses to tests. Internal to `pertinent`.
//!
//! The symbolic step only proposes. Every test is built call by call on the concrete step, which also
//! measures what it covers.

mod cover;
mod coverage;
pub mod data;
mod feasibility;
mod goals;
mod hypothesis;
mod increment;
mod minimize;
mod pairwise;
mod plan;
pub mod purpose;
mod subtypes;
mod transfer;

use pertinent_analysis::Offer;
use pertinent_semantics::Test;
use pertinent_spec::{ClassId, Spec};
use pertinent_syntax::Diagnostic;
use pertinent_syntax::suite::{HypothesisKind, StatedHypothesis};

pub use cover::{Criterion, cover};
pub use coverage::{Coverage, Entry, Kind, Ledger, OpenGoals, Status, Tally, measure};
pub use hypothesis::{Hypothesis, Splitting};
pub use increment::{Increment, Selector, increment};
pub use minimize::minimize;
pub use plan::{Walker, default_plan, plan_hypotheses};
pub use subtypes::{Checked, check_claim};

/// Takes tests as they are selected. An error stops the selection.
pub type Sink<'a> = &'a mut dyn FnMut(Test) -> Result<(), Diagnostic>;

#[derive(Clone, Debug)]
pub struct Options {
    /// In the order in which they are to be tested.
    pub focus: Vec<ClassId>,
    pub offer: Offer,
    pub seed: u64,
    pub max_calls: usize,
    pub observing: data::Observing,
}

#[derive(Clone, Debug, Default)]
pub struct Selection {
    pub tests: Vec<Test>,
    pub coverage: Coverage,
    /// What must be true of a program for a pass to mean that it is correct.
    pub hypotheses: Vec<StatedHypothesis>,
    /// Where the specification gave no answer, so that some calls were left out.
    pub unanswered: Vec<Diagnostic>,
    /// Why some purposes have no test.
    pub unmet: Vec<Diagnostic>,
    /// Calls that the symbolic step proposed and the concrete step did not confirm. Any is a fault of ours.
    pub disagreements: Vec<String>,
    /// For each class that is tested only where it differs from its parent.
    pub increments: Vec<Increment>,
}

impl Selection {
    /// Adds the selection for another class, made under the same hypotheses.
    pub fn append(&mut self, mut other: Selection) {
        self.tests.append(&mut other.tests);
        self.coverage.entries.append(&mut other.coverage.entries);
        match (&mut self.coverage.tally, other.coverage.tally) {
            (Some(tally), Some(more)) => tally.add(more),
            (tally, more) => *tally = tally.take().or(more),
        }
        other.hypotheses.retain(|hypothesis| !self.hypotheses.contains(hypothesis));
        self.hypotheses.append(&mut other.hypotheses);
        other.unanswered.into_iter().for_each(|why| self.leave_unanswered(why));
        self.unmet.append(&mut other.unmet);
        self.disagreements.append(&mut other.disagreements);
        self.increments.append(&mut other.increments);
    }

    fn leave_unanswered(&mut self, why: Diagnostic) {
        if self.unanswered.iter().all(|earlier| earlier.span != why.span) {
            self.unanswered.push(why);
        }
    }
}

/// The calls that the classes' `Assume` sections say have a contract, as hypotheses.
pub fn assumptions(spec: &Spec, focus: &[ClassId]) -> Vec<StatedHypothesis> {
    let assumptions = focus
        .iter()
        .flat_map(|&class| spec.callable(class))
        .flat_map(|method| &spec.methods[method].assumptions);
    assumptions
        .map(|&assumption| {
            HypothesisKind::Assumed.that(spec.sources.excerpt(spec.axioms[assumption].span))
        })
        .collect()
}
