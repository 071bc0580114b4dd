//! Makes calls on the explored program, and on the reference if there is one.
//!
//! The objects of a sequence stay alive in the driver, so a sequence can be extended without being
//! run again. The runner knows which calls those live objects have had. It also counts the calls
//! and the denials, and keeps each sequence that reaches a new branch of the program.

use std::collections::BTreeMap;

use pertinent_binding::Denial;
use pertinent_binding::protocol::ObjectState;
use pertinent_syntax::Diagnostic;

use crate::call::Subsequence;
use crate::reference::Reference;
use crate::{CallEnding, ContractRole, ExploredCall, ExploredReply, Fallible, Survey};

/// Calls for a driver to make in one exchange.
#[derive(Clone, Copy, Default)]
pub struct Batch<'b> {
    /// The handle for the result of the first call. At 0, a new sequence starts.
    pub first: usize,
    pub calls: &'b [ExploredCall],
    /// The handles of the objects whose states are wanted after the last call.
    pub look: &'b [usize],
    /// The driver is to describe each call, so that it can be written as source.
    pub is_described: bool,
    /// The last call is only described, since it would not come back.
    pub skips_last: bool,
}

#[derive(Clone, Debug, Default)]
pub struct BatchResult {
    /// One for each call. Those after a crash or a hang are absent.
    pub replies: Vec<ExploredReply>,
    /// One for each handle that was looked at, unless the process has ended.
    pub states: Vec<Option<ObjectState>>,
    /// The process has ended, and its objects with it.
    pub is_lost: bool,
    /// The reference's reply to each call, if there is a reference.
    pub references: Vec<ExploredReply>,
}

impl BatchResult {
    /// The state of the object at an index in the batch's `look`.
    pub(crate) fn state(&self, index: usize) -> Option<&ObjectState> {
        self.states.get(index)?.as_ref()
    }

    pub(crate) fn digest(&self, index: usize) -> Option<&String> {
        self.state(index)?.digest.as_ref()
    }
}

/// What a program has done outside any call.
#[derive(Clone, Debug, Default)]
pub struct BackgroundActivity {
    /// The first thing that would have changed something outside an uncontained process.
    pub effect: Option<Denial>,
    /// A thread or a timer still has work in hand.
    pub is_busy: bool,
}

/// A loaded class whose operations can be called. An error is a fault of the set-up.
///
/// A *rehearsal* is a run of the regression tests before they are written.
pub trait ExploredProgram {
    fn survey(&self) -> &Survey;

    /// What the program was kept from doing as it loaded.
    fn denied_in_loading(&self) -> &[Denial];

    fn play(&mut self, batch: Batch) -> Result<BatchResult, Diagnostic>;

    /// Has the next calls made by a new process.
    fn restart(&mut self);

    /// Has the next calls made by a new process, whose contacts with the outside are noted.
    /// Rehearsals of different numbers, from 1, differ in whatever may vary between runs.
    fn restart_for_rehearsal(&mut self, number: usize);

    /// Ends a rehearsed test as the exported file would, and prepares the next. Before the first
    /// test, it loads the program.
    fn end_test(&mut self) -> Result<BackgroundActivity, Diagnostic>;

    /// Ends a rehearsal's process in good order, and gives the first effect of that.
    fn end_process(&mut self) -> Option<Denial>;

    /// Has no later process lack the environment variables that an error names. Returns whether
    /// any of them would have been lacking.
    fn keep_variables_named_in(&mut self, error: &str) -> bool;
}

/// A call whose result the driver holds, or would hold if it had returned.
struct LiveCall {
    call: ExploredCall,
    has_returned: bool,
}

pub struct Runner<'p> {
    pub survey: Survey,
    /// Has the user's patience run out, so that a violation must be reported as it is?
    pub must_hurry: &'p dyn Fn() -> bool,
    program: &'p mut dyn ExploredProgram,
    reference: Option<Reference<'p>>,
    /// The sequence that the driver's objects come from.
    live: Vec<LiveCall>,
    /// The sequences whose last call was the first to take some branch.
    pub(crate) covering_sequences: Vec<Vec<ExploredCall>>,
    /// How many calls have been made. One on both the program and the reference counts once.
    pub(crate) calls: usize,
    /// A process has ended since the sequence began, and the objects with it.
    pub(crate) is_lost: bool,
    /// How often each operation has been denied each thing.
    pub(crate) denials: BTreeMap<(usize, Denial), usize>,
}

impl<'p> Runner<'p> {
    pub fn new(
        program: &'p mut dyn ExploredProgram,
        reference: Option<&'p mut dyn ExploredProgram>,
    ) -> Self {
        let survey = program.survey().clone();
        let reference = reference.map(|reference| Reference::new(reference, &survey));
        Runner {
            survey,
            must_hurry: &|| false,
            program,
            reference,
            live: Vec::new(),
            covering_sequences: Vec::new(),
            calls: 0,
            is_lost: false,
            denials: BTreeMap::new(),
        }
    }

    /// What the program or the reference was kept from doing as it loaded.
    pub(crate) fn denied_in_loading(&self) -> Vec<Denial> {
        let mut denials = self.program.denied_in_loading().to_vec();
        if let Some(reference) = &self.reference {
            denials.extend_from_slice(reference.program.denied_in_loading());
        }
        denials
    }

    pub(crate) fn has_reference(&self) -> bool {
        self.reference.is_some()
    }

    /// Can an operation be called? With a reference, that must have it too. An invariant is the
    /// exception, since it is checked on the program alone.
    pub fn is_shared(&self, operation: usize) -> bool {
        let Some(reference) = &self.reference else { return true };
        reference.has(operation)
            || self.survey.operations[operation].protocol == Some(ContractRole::Invariant)
    }

    /// Has the next calls made by new processes.
    pub(crate) fn restart(&mut self) {
        self.program.restart();
        if let Some(reference) = &mut self.reference {
            reference.program.restart();
        }
    }

    pub(crate) fn program(&mut self) -> &mut dyn ExploredProgram {
        self.program
    }

    /// From here on, only the program is called.
    pub(crate) fn drop_reference(&mut self) {
        self.reference = None;
    }

    /// Runs a whole sequence on new objects.
    pub(crate) fn run(&mut self, calls: &[ExploredCall]) -> Fallible<BatchResult> {
        self.play(Batch { calls, ..Batch::default() })
    }

    /// Makes the batch's calls after the first `batch.first` calls of the live sequence.
    pub(crate) fn play(&mut self, batch: Batch) -> Fallible<BatchResult> {
        let mut result = self.program.play(batch)?;
        self.calls += batch.calls.len();
        if let Some(reference) = &mut self.reference {
            let on_reference = reference.play(batch, &self.survey)?;
            result.references = on_reference.replies;
            result.is_lost |= on_reference.is_lost;
        }

        let continues_lost_sequence = self.is_lost && batch.first > 0;
        self.is_lost = continues_lost_sequence || result.is_lost;

        self.live.truncate(batch.first);
        for (call, reply) in batch.calls.iter().zip(&result.replies) {
            self.live.push(LiveCall { call: call.clone(), has_returned: reply.has_returned() });
            if let CallEnding::Denied(denial) = &reply.outcome {
                *self.denials.entry((call.operation, denial.clone())).or_default() += 1;
            }
            if reply.reached > 0 {
                self.keep_covering_sequence();
            }
        }
        Ok(result)
    }

    /// Keeps the last live call, with the earlier calls that have returned and that bear on it.
    fn keep_covering_sequence(&mut self) {
        let calls: Vec<ExploredCall> = self.live.iter().map(|live| live.call.clone()).collect();
        let last = calls.len() - 1;
        let returned = Subsequence::of(&calls, |position| {
            self.live[position].has_returned || position == last
        });
        if let Some(last) = returned.positions[last] {
            self.covering_sequences.push(Subsequence::connected_to(&returned.calls, last).calls);
        }
    }
}
