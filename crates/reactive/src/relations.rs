//! The relations between a test, a purpose and a transition system.
//!
//! A test *conforms* if the system has all of its events, and it would fail no right program. It
//! *weakly refines* a purpose if it meets the purpose on each way to a pass. A purpose sees only
//! what a test shows, so a test refines a purpose exactly if both of those hold.

use pertinent_purpose::{Progress, Purpose, Reference, Synthesis, Way};
use pertinent_syntax::Diagnostic;
use rustc_hash::FxHashSet;

use crate::sets::{Spent, StateSets};
use crate::synthesis::Synthesiser;
use crate::test::{GraphTest, Mark, ROOT, TestEdge};
use crate::tracker::{START, Tracker};

/// Why a test does not conform.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Objection {
    /// The node of the test that it is about. In a trace, that is the position of an event.
    pub node: u32,
    pub message: String,
}

impl Synthesiser<'_> {
    /// The reason that a test does not conform, if there is one.
    pub fn objection(&self, test: &GraphTest) -> Result<Option<Objection>, Diagnostic> {
        let disagreement = self.first_disagreement(test).map_err(|Spent| self.too_many_states())?;
        if test.expected {
            return Ok(disagreement);
        }

        // This test claims that its trace cannot happen, so it conforms if the system disagrees.
        if disagreement.is_some() {
            return Ok(None);
        }
        let message = "the specification allows these events".to_owned();
        Ok(Some(Objection { node: ROOT, message }))
    }

    /// The first place where a test has an event that the specification lacks, or would fail a
    /// right program.
    fn first_disagreement(&self, test: &GraphTest) -> Result<Option<Objection>, Spent> {
        let system = self.system;
        let mut sets = StateSets::new(system, self.budget);
        let mut pending = vec![(ROOT, sets.initial()?)];
        let mut seen = FxHashSet::default();

        while let Some((node, states)) = pending.pop() {
            if test.mark(node) != Mark::Open || !seen.insert((node, states)) {
                continue;
            }
            sets.budget.spend(1)?;
            let object = |message: String| Ok(Some(Objection { node, message }));

            let mut listed = FxHashSet::default();
            for TestEdge { label: text, to } in test.steps(node) {
                let Some(label) = system.label(text) else {
                    return object(format!("the specification has no label `{text}`"));
                };
                let Some(next_states) = sets.after(states, label)? else {
                    return object(format!("the specification does not allow `{text}` here"));
                };
                listed.insert(label);
                pending.push((*to, next_states));
            }

            // Where a complete test only listens, it fails whatever it does not list.
            let sends_input = listed.iter().any(|&label| system.is_input(label));
            if test.is_complete
                && !sends_input
                && let Some(&missing) =
                    sets.observable(states).iter().find(|label| !listed.contains(label))
            {
                let text = system.text(missing);
                return object(format!(
                    "the specification allows `{text}` here, which the test would fail"
                ));
            }
        }
        Ok(None)
    }
}

impl Reference for Synthesiser<'_> {
    type Test = GraphTest;
    type Purpose = Purpose;

    fn synthesise(&self, purpose: &Purpose) -> Result<Synthesis<GraphTest>, Diagnostic> {
        Ok(self.test(purpose, Way::Shortest, 0))
    }

    fn conforms(&self, test: &GraphTest) -> Result<bool, Diagnostic> {
        Ok(self.objection(test)?.is_none())
    }

    /// The test must be able to pass. A trace that is claimed not to happen meets no purpose.
    fn weakly_refines(&self, test: &GraphTest, purpose: &Purpose) -> Result<bool, Diagnostic> {
        let mut tracker = Tracker::new(purpose);
        let mut budget = self.budget;
        let mut pending = vec![(ROOT, START)];
        let mut seen = FxHashSet::default();
        let mut can_pass = false;

        while let Some((node, position)) = pending.pop() {
            match test.mark(node) {
                Mark::Pass if tracker.progress(position) != Progress::Met => return Ok(false),
                Mark::Pass => can_pass = true,
                Mark::Open if seen.insert((node, position)) => {
                    budget.spend(1).map_err(|Spent| self.too_many_states())?;
                    for step in test.steps(node) {
                        pending.push((step.to, tracker.after_text(position, &step.label)));
                    }
                }
                Mark::Open | Mark::Inconclusive => {}
            }
        }
        Ok(can_pass && test.expected)
    }
}
