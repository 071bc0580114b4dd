//! The relations between a test, a purpose and a transition system.
//!
//! A purpose sees only what a test shows, so a test refines it exactly if it conforms and weakly refines it.

use pertinent_purpose::{Progress, Purpose, Reference, Synthesis, Way};
use pertinent_syntax::{Code, Diagnostic};
use rustc_hash::FxHashSet;

use crate::sets::{Sets, Spent};
use crate::synthesis::Synthesiser;
use crate::test::{Mark, Step, Test};
use crate::tracker::Tracker;

/// Why a test does not conform.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Objection {
    /// The node of the test that it is about. In a trace, that is the position of an event.
    pub node: u32,
    pub message: String,
}

impl Synthesiser<'_> {
    pub(crate) fn spent(&self, _: Spent) -> Diagnostic {
        Diagnostic::new(Code::Limit, None, "the specification can be in too many states")
            .help(self.bound())
    }

    /// The first place where a test has an event that the specification lacks, or would fail a right program.
    pub fn objection(&self, test: &Test) -> Result<Option<Objection>, Diagnostic> {
        let found = self.search_objection(test).map_err(|spent| self.spent(spent))?;
        let allowed =
            || Objection { node: 0, message: "the specification allows these events".to_owned() };
        Ok(if test.expected { found } else { found.is_none().then(allowed) })
    }

    fn search_objection(&self, test: &Test) -> Result<Option<Objection>, Spent> {
        let (system, mut sets) = (self.system, Sets::new(self.system, self.budget));
        let (mut pending, mut seen) = (vec![(0, sets.initial()?)], FxHashSet::default());
        while let Some((node, set)) = pending.pop() {
            if test.mark(node) != Mark::Open || !seen.insert((node, set)) {
                continue;
            }
            sets.budget.spend(1)?;
            let mut listed = FxHashSet::default();
            for Step { label, to } in test.steps(node) {
                let Some(id) = system.label(label) else {
                    return Ok(Some(Objection {
                        node,
                        message: format!("the specification has no label `{label}`"),
                    }));
                };
                let Some(next) = sets.after(set, id)? else {
                    return Ok(Some(Objection {
                        node,
                        message: format!("the specification does not allow `{label}` here"),
                    }));
                };
                listed.insert(id);
                pending.push((*to, next));
            }
            let only_listens =
                test.is_complete && !listed.iter().any(|&label| system.is_input(label));
            let observable = if only_listens { sets.observable(set) } else { Vec::new() };
            if let Some(&missing) = observable.iter().find(|label| !listed.contains(label)) {
                let message = format!(
                    "the specification allows `{}` here, which the test would fail",
                    system.text(missing)
                );
                return Ok(Some(Objection { node, message }));
            }
        }
        Ok(None)
    }
}

impl Reference for Synthesiser<'_> {
    type Test = Test;
    type Purpose = Purpose;

    fn synthesise(&self, purpose: &Purpose) -> Result<Synthesis<Test>, Diagnostic> {
        Ok(self.test(purpose, Way::Shortest, 0))
    }

    fn conforms(&self, test: &Test) -> Result<bool, Diagnostic> {
        Ok(self.objection(test)?.is_none())
    }

    /// The test can pass, and meets the purpose on each way that it does. A trace that must not happen meets none.
    fn weakly_refines(&self, test: &Test, purpose: &Purpose) -> Result<bool, Diagnostic> {
        let (mut tracker, mut budget, mut can_pass) = (Tracker::new(purpose), self.budget, false);
        let (mut pending, mut seen) = (vec![(0, 0)], FxHashSet::default());
        while let Some((node, stage)) = pending.pop() {
            match test.mark(node) {
                Mark::Pass if tracker.progress(stage) != Progress::Met => return Ok(false),
                Mark::Pass => can_pass = true,
                Mark::Open if seen.insert((node, stage)) => {
                    budget.spend(1).map_err(|spent| self.spent(spent))?;
                    pending.extend(
                        test.steps(node)
                            .iter()
                            .map(|step| (step.to, tracker.after_text(stage, &step.label))),
                    );
                }
                _ => {}
            }
        }
        Ok(can_pass && test.expected)
    }
}
