//! Selects tests from a specification, under stated hypotheses. Internal to `pertinent`.
//!
//! Each strategy yields a [`Selection`]: the default plan ([`default_plan`]), a constraint on
//! formulas ([`Hypothesis`]), a coverage criterion ([`cover`]), test purposes ([`purpose`]), and
//! the axioms of a data type ([`data`]). [`increment`] narrows a selection to what a child class
//! changes, and [`minimize`] drops the tests that follow from others.
//!
//! The symbolic step only proposes. Every test is built call by call on the concrete step, which
//! also measures what it covers.

mod calls;
mod cover;
mod coverage;
mod criterion;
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

use pertinent_analysis::TestScope;
use pertinent_semantics::Test;
use pertinent_spec::{ClassId, Spec};
use pertinent_syntax::Diagnostic;
use pertinent_syntax::suite::{HypothesisKind, StatedHypothesis};

pub use cover::cover;
pub use coverage::{
    Coverage, CoverageEntry, GoalKind, GoalStatus, Ledger, OpenGoals, Tally, measure,
};
pub use criterion::Criterion;
pub use hypothesis::{Hypothesis, Splitting};
pub use increment::{Increment, Selector, increment};
pub use minimize::minimize;
pub use plan::{Walker, default_plan, plan_hypotheses};
pub use subtypes::{CheckedClaim, check_claim};

/// Takes tests as they are selected. An error stops the selection.
pub type Sink<'a> = &'a mut dyn FnMut(Test) -> Result<(), Diagnostic>;

/// The settings that every strategy shares.
#[derive(Clone, Debug)]
pub struct SelectionOptions {
    /// The classes and data types to test, in the order in which they are to be tested.
    pub focus: Vec<ClassId>,
    /// What tests may create and call.
    pub scope: TestScope,
    pub seed: u64,
    /// The default plan's budget, for all the classes together.
    pub max_calls: usize,
    /// How two values of a data type are compared.
    pub observing: data::Observing,
}

/// A suite, with what it covers and what it leaves open.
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
    /// Calls that the symbolic step proposed and the concrete step did not confirm. Each shows a
    /// fault in `pertinent` itself.
    pub disagreements: Vec<String>,
    /// One for each class that is tested only where it differs from its parent.
    pub increments: Vec<Increment>,
}

impl Selection {
    /// Adds the selection for another class, made under the same hypotheses.
    pub fn append(&mut self, mut further: Selection) {
        self.tests.append(&mut further.tests);
        self.coverage.entries.append(&mut further.coverage.entries);
        if let Some(further_tally) = further.coverage.tally {
            match &mut self.coverage.tally {
                Some(tally) => tally.add(further_tally),
                None => self.coverage.tally = Some(further_tally),
            }
        }

        further.hypotheses.retain(|hypothesis| !self.hypotheses.contains(hypothesis));
        self.hypotheses.append(&mut further.hypotheses);
        for reason in further.unanswered {
            self.leave_unanswered(reason);
        }
        self.unmet.append(&mut further.unmet);
        self.disagreements.append(&mut further.disagreements);
        self.increments.append(&mut further.increments);
    }

    /// Notes where the specification gave no answer, once for each place in its text.
    fn leave_unanswered(&mut self, reason: Diagnostic) {
        if self.unanswered.iter().all(|earlier| earlier.span != reason.span) {
            self.unanswered.push(reason);
        }
    }
}

/// The entries of the classes' `Assume` sections, as hypotheses: clients make only those calls.
pub fn assumptions(spec: &Spec, focus: &[ClassId]) -> Vec<StatedHypothesis> {
    let methods = focus.iter().flat_map(|&class| spec.callable(class));
    methods
        .flat_map(|method| &spec.methods[method].assumptions)
        .map(|&assumption| spec.sources.excerpt(spec.axioms[assumption].span))
        .map(|text| HypothesisKind::Assumed.that(text))
        .collect()
}
