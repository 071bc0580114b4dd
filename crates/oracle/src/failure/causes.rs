//! Sorts the failed tests of a run by cause, with experiments on only a few of them.
//!
//! The experiments on one failure shrink it and find its *culprit*, the call that went wrong. Tests
//! that end alike, with the same symptom after the same kind of change, are taken to have the same
//! cause, and need no experiments. But a test that never calls the culprit's method must have
//! another cause, and is examined itself.

use pertinent_semantics::Model;

use super::blame::{Blame, blame};
use super::spec_trace::{Site, SpecTrace};
use super::{FailedTest, Symptom, symptom};
use crate::replayer::Replayer;
use crate::shrink::CallShrinker;
use crate::{Subject, Trace};

/// The budget of all the experiments of a run, as a number of budgets for one failure. Most
/// failures use only a little of theirs, so far more than this many can be examined.
const MOST_BUDGETS: usize = 4;
/// How many hangs end the experiments, since each takes the whole time limit of a call.
const MOST_HANGS: usize = 2;

/// One thing that is wrong with the program.
pub(super) struct Cause {
    /// The shortest calls that were found to show it.
    pub shortest: Trace,
    pub failed: Vec<FailedTest>,
}

/// How a failed test ends.
#[derive(PartialEq)]
struct FailureSignature {
    symptom: Option<Symptom>,
    /// The last call before the failing one that may have changed the state.
    last_change: Option<Site>,
}

impl FailureSignature {
    fn of(model: &Model, trace: &Trace) -> FailureSignature {
        let spec_trace = SpecTrace::of(model, trace);
        let last_change = spec_trace.last_change(model);
        FailureSignature {
            symptom: symptom(trace),
            last_change: last_change.map(|position| spec_trace.site(model, position)),
        }
    }
}

/// A failure on which experiments have been made, and the tests that are taken to be like it.
struct ExaminedFailure {
    blame: Blame,
    /// The ways in which those tests end.
    signatures: Vec<FailureSignature>,
    /// The sites of the calls that were left of the failure once its needless calls were dropped.
    trimmed_sites: Vec<Site>,
    failed: Vec<FailedTest>,
}

impl ExaminedFailure {
    /// The position of a trace's last call of the culprit's method.
    fn culprit_position_in(&self, trace: &Trace) -> Option<usize> {
        trace.made.iter().rposition(|made| made.call.method == self.blame.culprit.method)
    }
}

struct CauseSearch<'a, S> {
    replayer: Replayer<'a, S>,
    examined: Vec<ExaminedFailure>,
    /// The symptoms of tests that did not fail alike when they were run again. Experiments on such
    /// tests would show nothing.
    unsteady_symptoms: Vec<Option<Symptom>>,
}

/// The causes of some failed tests, and the tests for which no cause was found. The shortest tests
/// must come first. Each experiment gets up to `tries` runs in which to fail.
pub(super) fn find<S: Subject>(
    model: &Model,
    subject: &mut S,
    failed: Vec<FailedTest>,
    tries: usize,
) -> (Vec<Cause>, Vec<FailedTest>) {
    let replayer = Replayer::new(model, subject, tries);
    let mut search = CauseSearch { replayer, examined: Vec::new(), unsteady_symptoms: Vec::new() };

    let mut unexplained = Vec::new();
    for (test, trace) in failed {
        match search.classify(&trace) {
            Some(index) => search.examined[index].failed.push((test, trace)),
            None => unexplained.push((test, trace)),
        }
    }
    (merged_by_culprit(search.examined), unexplained)
}

impl<S: Subject> CauseSearch<'_, S> {
    /// The position of the examined failure that a trace is like. If there is none, the trace is
    /// examined itself, if it can be. The tests of data types are never examined.
    fn classify(&mut self, trace: &Trace) -> Option<usize> {
        if trace.observed.is_some() || trace.made.is_empty() {
            return None;
        }
        if !self.replayer.renew_budget(MOST_BUDGETS, MOST_HANGS) {
            return self.guess(trace);
        }

        let signature = FailureSignature::of(self.replayer.model, trace);
        let is_alike = |examined: &ExaminedFailure| {
            examined.signatures.contains(&signature)
                && examined.culprit_position_in(trace).is_some()
        };
        if let Some(index) = self.examined.iter().position(is_alike) {
            return Some(index);
        }

        if self.unsteady_symptoms.contains(&signature.symptom) {
            return None;
        }
        let again = self.replayer.failure(&trace.calls(), &trace.names);
        if again.as_ref().and_then(symptom) != signature.symptom {
            self.unsteady_symptoms.push(signature.symptom);
            return None;
        }

        let index = self.examine(trace);
        self.examined[index].signatures.push(signature);
        Some(index)
    }

    /// Makes experiments on a trace, and returns the position of the examined failure for it.
    fn examine(&mut self, trace: &Trace) -> usize {
        let model = self.replayer.model;
        let trimmed = self
            .replayer
            .with_reserve(|replayer| CallShrinker::keeping_symptom(replayer, trace.clone()).trim());

        // Trimming is cheap, and often leaves calls that have been examined already.
        let spec_trace = SpecTrace::of(model, &trimmed);
        let trimmed_sites: Vec<Site> =
            (0..trimmed.made.len()).map(|position| spec_trace.site(model, position)).collect();
        let mut examined = self.examined.iter();
        if let Some(index) = examined.position(|examined| examined.trimmed_sites == trimmed_sites) {
            return index;
        }

        self.examined.push(ExaminedFailure {
            blame: blame(&mut self.replayer, trimmed),
            signatures: Vec::new(),
            trimmed_sites,
            failed: Vec::new(),
        });
        self.examined.len() - 1
    }

    /// Classifies a trace when no budget is left for experiments, by the culprit that it has called
    /// last. That call must be one of the trace's last two, unless the culprit is known to give the
    /// trace's symptom.
    fn guess(&self, trace: &Trace) -> Option<usize> {
        let symptom = symptom(trace);
        let mut candidates = Vec::new();
        for (index, examined) in self.examined.iter().enumerate() {
            let Some(position) = examined.culprit_position_in(trace) else { continue };
            let is_at_end = position + 2 >= trace.made.len();
            if is_at_end || examined.signatures.iter().any(|known| known.symptom == symptom) {
                candidates.push((position, index));
            }
        }
        candidates.into_iter().max().map(|(_, index)| index)
    }
}

/// Makes one cause of the examined failures that agree on a culprit.
fn merged_by_culprit(mut examined: Vec<ExaminedFailure>) -> Vec<Cause> {
    examined.sort_by_key(|failure| failure.blame.trace.made.len());

    let mut groups: Vec<Vec<ExaminedFailure>> = Vec::new();
    for failure in examined {
        let agrees = |member: &ExaminedFailure| member.blame.agrees_with(&failure.blame);
        match groups.iter_mut().find(|group| group.iter().any(agrees)) {
            Some(group) => group.push(failure),
            None => groups.push(vec![failure]),
        }
    }

    let cause = |group: Vec<ExaminedFailure>| Cause {
        shortest: group[0].blame.trace.clone(),
        failed: group.into_iter().flat_map(|failure| failure.failed).collect(),
    };
    groups.into_iter().map(cause).collect()
}
