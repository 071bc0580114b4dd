//! A sequence that may become a regression test, with what it did in each rehearsal.
//!
//! A draft starts with a *sample* of the search, whose last call is the one that is tested. Calls
//! of observers follow, which show what that call has done to its objects.

use pertinent_binding::protocol::{ExceptionKind, Raised};

use super::{Assertion, Regression};
use crate::call::{Argument, Subsequence};
use crate::listing::result_types;
use crate::reply::{Comparison, is_same_exception};
use crate::{
    Batch, ContractRole, Exploration, ExploredCall, Fallible, OperationRole, Runner, SpeltCall,
    Survey,
};

/// The most observers of each object at the end of a test. With more, a test would be hard to read.
const MOST_OBSERVERS: usize = 8;

pub(super) struct Draft {
    pub calls: Vec<ExploredCall>,
    /// How many of the calls are the sample's. The others only observe.
    pub sample_length: usize,
    /// The surveyed type of each call's result.
    pub types: Vec<Option<usize>>,
    /// The lines of each rehearsal so far.
    pub runs: Vec<Vec<SpeltCall>>,
}

/// Says whether a literal may be asserted of the operation at a position.
type MayAssert<'m> = &'m dyn Fn(usize, &str) -> bool;

/// No test pins down an exception that is a fault of the class.
fn is_fault(raised: &Raised, exploration: &Exploration) -> bool {
    matches!(raised.kind, ExceptionKind::Resource | ExceptionKind::Slip)
        || exploration.faults.iter().any(|fault| is_same_exception(fault, raised))
}

/// The source that names a line's exception, if it has raised one.
fn exception_source(line: &SpeltCall) -> Option<&String> {
    let raised = line.reply.raised()?;
    Some(raised.source.as_ref().unwrap_or(&raised.r#type))
}

impl Draft {
    /// Runs a sample once, to learn which objects it has. `None` if it is not fit to be a test.
    pub fn of(
        runner: &mut Runner,
        exploration: &Exploration,
        sample: &[ExploredCall],
    ) -> Fallible<Option<Draft>> {
        let last = sample.len() - 1;
        if sample[last].builds_collaborator(&runner.survey) {
            return Ok(None);
        }

        // That runs all the calls but the last.
        let mut types = result_types(runner, sample)?;
        let mut run =
            runner.play(Batch { first: last, calls: &sample[last..], ..Batch::default() })?;
        let Some(reply) = run.replies.pop() else { return Ok(None) };
        if runner.is_lost || reply.raised().is_some_and(|raised| is_fault(raised, exploration)) {
            return Ok(None);
        }
        if reply.same.is_none() {
            types[last] = reply.r#type;
        }

        let mut calls = sample.to_vec();
        if reply.has_returned() {
            calls.extend(observations(&runner.survey, exploration, sample, &types));
        }
        types.resize(calls.len(), None);
        Ok(Some(Draft { calls, sample_length: sample.len(), types, runs: Vec::new() }))
    }

    /// The calls before those that only observe.
    pub fn sample(&self) -> &[ExploredCall] {
        &self.calls[..self.sample_length]
    }

    /// The position of the call that the test is about.
    pub fn tested_position(&self) -> usize {
        self.sample_length - 1
    }

    pub fn tested_call(&self) -> &ExploredCall {
        &self.calls[self.tested_position()]
    }

    /// The draft without the calls at some positions, and without those that need their results.
    /// `None` if the tested call would go.
    pub fn without(&self, unwanted: &[usize]) -> Option<Draft> {
        let Subsequence { calls, positions } =
            Subsequence::of(&self.calls, |position| !unwanted.contains(&position));
        let sample_length = positions[self.tested_position()]? + 1;

        let kept = (0..self.calls.len()).filter(|&position| positions[position].is_some());
        let types = kept.map(|position| self.types[position]).collect();
        Some(Draft { calls, sample_length, types, runs: Vec::new() })
    }

    /// Has the tested call come to raise a fault? It can, once another call has been taken out.
    pub fn ends_in_fault(&self, exploration: &Exploration) -> bool {
        let reply = &self.runs[0][self.tested_position()].reply;
        reply.raised().is_some_and(|raised| is_fault(raised, exploration))
    }

    /// The texts among the arguments of all its calls.
    pub fn passed_texts(&self) -> impl Iterator<Item = &str> {
        self.calls.iter().flat_map(ExploredCall::leaves).filter_map(|leaf| match leaf {
            Argument::Text(text) | Argument::Bytes(text) => Some(text.as_str()),
            _ => None,
        })
    }

    /// Do the rehearsals differ in the literal for the result of the call at a position?
    pub fn result_varies(&self, position: usize) -> bool {
        fn expected(line: &SpeltCall) -> Option<&String> {
            line.reply.comparison.as_ref().map(|comparison| &comparison.expected)
        }
        self.runs.iter().any(|run| expected(&run[position]) != expected(&self.runs[0][position]))
    }

    /// Has the call at a position returned in every rehearsal, or raised one exception in all?
    fn ends_alike(&self, position: usize) -> bool {
        let first = &self.runs[0][position];
        let has_ended = first.reply.has_returned() || first.reply.raised().is_some();
        has_ended
            && self.runs.iter().map(|run| &run[position]).all(|line| {
                line.reply.has_returned() == first.reply.has_returned()
                    && exception_source(line) == exception_source(first)
            })
    }

    /// The test, unless the calls of the sample do not end alike in all the rehearsals.
    pub fn to_test(&self, survey: &Survey, may_assert: MayAssert) -> Option<Regression> {
        let mut lines = Vec::new();
        for (position, line) in self.runs[0].iter().enumerate() {
            let is_in_sample = position < self.sample_length;
            match self.assertion(position, survey, may_assert) {
                // An observer is there only to have its result compared.
                Some(assertion) if is_in_sample || matches!(assertion, Assertion::Gives(..)) => {
                    lines.push((line.clone(), assertion));
                }
                None if is_in_sample => return None,
                _ => {}
            }
        }
        let operation = survey.operations[self.tested_call().operation].name.clone();
        Some(Regression { operation, lines })
    }

    /// The most that a test can say of the call at a position. `None` if it cannot make the call.
    fn assertion(
        &self,
        position: usize,
        survey: &Survey,
        may_assert: MayAssert,
    ) -> Option<Assertion> {
        if !self.ends_alike(position) {
            return None;
        }
        if let Some(exception) = exception_source(&self.runs[0][position]) {
            // Only the tested call may raise.
            let is_tested = position == self.tested_position();
            return is_tested.then(|| Assertion::Raises(exception.clone()));
        }

        Some(match self.steady_comparison(position, survey) {
            Some(Comparison { actual, expected })
                if may_assert(self.calls[position].operation, expected) =>
            {
                Assertion::Gives(actual.clone(), expected.clone())
            }
            _ => Assertion::Returns,
        })
    }

    /// The comparison for the call at a position, if it is worth making and all rehearsals agree.
    fn steady_comparison(&self, position: usize, survey: &Survey) -> Option<&Comparison> {
        let line = &self.runs[0][position];
        let operation = &survey.operations[self.calls[position].operation];

        // That a change gives nothing goes without saying.
        let gives_nothing = line.reply.view().is_some_and(|view| view.is_null());
        let is_set_up = position < self.tested_position();
        let goes_without_saying = gives_nothing
            && operation.role != OperationRole::Read
            && (operation.result.is_none() || is_set_up);

        // A correct class may change its hashes in any release.
        let is_hash = operation.protocol == Some(ContractRole::Hash);
        let is_kept_in_variable = line.variable.is_some();
        if goes_without_saying || is_hash || is_kept_in_variable || self.result_varies(position) {
            return None;
        }
        line.reply.comparison.as_ref()
    }
}

/// The calls that observe the objects which a sample's last call has used or made.
fn observations(
    survey: &Survey,
    exploration: &Exploration,
    sample: &[ExploredCall],
    types: &[Option<usize>],
) -> Vec<ExploredCall> {
    let last = sample.len() - 1;
    let tested = &sample[last];
    let mut handles: Vec<usize> = tested.handles().chain([last]).collect();
    handles.dedup();
    handles.retain(|&handle| !sample[handle].builds_collaborator(survey));

    let mut calls = Vec::new();
    for handle in handles {
        let Some(owner) = types[handle] else { continue };
        let mut observers = exploration.observers.clone();
        observers.retain(|&observer| {
            let repeats_tested = observer == tested.operation && tested.receiver == Some(handle);
            survey.operations[observer].owner == owner && !repeats_tested
        });

        // What iterates or counts shows the most, so it comes first.
        observers.sort_by_key(|&observer| survey.operations[observer].protocol.is_none());
        observers.truncate(MOST_OBSERVERS);
        calls.extend(observers.into_iter().map(|observer| ExploredCall::on(observer, handle, &[])));
    }
    calls
}
