//! Groups the tests that failed by the fault that they showed, and makes a test that shows a fault
//! again.

use pertinent_purpose::Reference;
use pertinent_syntax::Diagnostic;

use crate::run::{Ending, OutputFault, TraceOutcome};
use crate::synthesis::Synthesiser;
use crate::system::LabelId;
use crate::test::GraphTest;

/// One distinct fault, with the shortest trace that showed it.
#[derive(Clone, Debug)]
pub struct TraceFailure {
    /// What happened, without the event that failed.
    pub trace: Vec<LabelId>,
    pub fault: OutputFault,
    /// The positions of the tests that showed it, the shortest first.
    pub tests: Vec<usize>,
}

impl OutputFault {
    /// Did the program do the same wrong thing, where the same transitions were expected?
    pub fn is_same(&self, other: &OutputFault) -> bool {
        self.heard == other.heard && self.outputs == other.outputs
    }
}

/// The distinct faults of a run, that with the shortest trace first. A test that was not run has no
/// outcome.
pub fn failures(outcomes: &[Option<TraceOutcome>]) -> Vec<TraceFailure> {
    let mut failed = Vec::new();
    for (position, outcome) in outcomes.iter().enumerate() {
        if let Some(TraceOutcome { ending: Ending::Fail(fault), trace }) = outcome {
            failed.push((position, trace, fault));
        }
    }
    failed.sort_by_key(|(_, trace, _)| trace.len());

    let mut failures: Vec<TraceFailure> = Vec::new();
    for (position, trace, fault) in failed {
        match failures.iter_mut().find(|known| known.fault.is_same(fault)) {
            Some(known) => known.tests.push(position),
            None => failures.push(TraceFailure {
                trace: trace.clone(),
                fault: fault.clone(),
                tests: vec![position],
            }),
        }
    }
    failures
}

impl Synthesiser<'_> {
    /// The test that follows a trace, and then asks for an output if the fault is where one is
    /// owed.
    ///
    /// There is no such test where an output has crossed an input in the pipes, since what was seen
    /// is then no trace of the specification.
    pub fn test_for(
        &self,
        trace: &[LabelId],
        fault: &OutputFault,
    ) -> Result<Option<GraphTest>, Diagnostic> {
        let mut events = trace.to_vec();
        if !fault.may_be_silent
            && let Some(&(owed_output, _)) = fault.outputs.first()
        {
            events.push(owed_output);
        }
        let test = self.trace(events);
        Ok(self.conforms(&test)?.then_some(test))
    }
}
