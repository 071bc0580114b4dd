//! The distinct faults that some tests have shown.

use pertinent_purpose::Reference;
use pertinent_syntax::Diagnostic;

use crate::run::{Ending, Fault, Outcome};
use crate::synthesis::Synthesiser;
use crate::system::LabelId;
use crate::test::Test;

#[derive(Clone, Debug)]
pub struct Failure {
    /// What happened, without the event that failed.
    pub trace: Vec<LabelId>,
    pub fault: Fault,
    /// The positions of the tests that showed it, the shortest first.
    pub tests: Vec<usize>,
}

impl Fault {
    /// Did the program do the same wrong thing, where the same transitions were expected?
    pub fn is_same(&self, other: &Fault) -> bool {
        self.heard == other.heard && self.outputs == other.outputs
    }
}

/// Each distinct fault with its shortest trace, shortest first. A test that was not run has no outcome.
pub fn failures(outcomes: &[Option<Outcome>]) -> Vec<Failure> {
    let mut failed = Vec::new();
    for (position, outcome) in outcomes.iter().enumerate() {
        if let Some(Outcome { ending: Ending::Fail(fault), trace }) = outcome {
            failed.push((position, trace, fault));
        }
    }
    failed.sort_by_key(|(_, trace, _)| trace.len());
    let mut failures: Vec<Failure> = Vec::new();
    for (position, trace, fault) in failed {
        match failures.iter_mut().find(|known| known.fault.is_same(fault)) {
            Some(known) => known.tests.push(position),
            None => failures.push(Failure {
                trace: trace.clone(),
                fault: fault.clone(),
                tests: vec![position],
            }),
        }
    }
    failures
}

impl Synthesiser<'_> {
    /// The test that follows a trace, and then asks for an output if the fault is where one is owed.
    ///
    /// There is none where an output has crossed an input, since what was seen is then no trace of the specification.
    pub fn test_for(&self, trace: &[LabelId], fault: &Fault) -> Result<Option<Test>, Diagnostic> {
        let mut events = trace.to_vec();
        if !fault.may_be_silent {
            events.extend(fault.outputs.first().map(|&(label, _)| label));
        }
        let test =
            Test::trace(events.into_iter().map(|label| self.system.text(label).clone()), true);
        Ok(self.conforms(&test)?.then_some(test))
    }
}
