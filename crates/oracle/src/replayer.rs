//! Runs *candidates* on the program within a budget. A candidate is a sequence of calls that is
//! tried while a failure is shrunk, or while its cause is looked for.
//!
//! The budget counts runs and calls, not time, so the same failures give the same report. A
//! candidate that meets an error of the set-up counts as one that did not fail, since a failure has
//! been found already.

use pertinent_semantics::{Call, Model};
use pertinent_syntax::Diagnostic;
use rustc_hash::FxHashMap;

use crate::failure::symptom;
use crate::{Dialogue, Fault, Follower, ScriptLine, Subject, Trace, TraceEnding};

/// The budget for one failure, in calls. It pays for a few thousand short candidates, or for some
/// hundreds of long ones.
const WORK_PER_FAILURE: usize = 250_000;
/// What a run costs besides its calls, for its set-up, its tear-down and its waits for the driver.
const RUN_COST: usize = 60;
/// What a run costs instead if it needs a new process.
const RESTART_COST: usize = 50 * RUN_COST;
/// Where the program varies, a candidate gets this many times the tries that failures have needed
/// on average. Fewer would miss failures, and more would be wasted on the candidates that pass.
const TRIES_FACTOR: usize = 6;

/// Makes some calls on new objects, and judges them as a test. `names` are the names of the
/// objects. With `isolated`, nothing of earlier runs is left.
pub(crate) fn replay<'a, S: Subject>(
    model: &'a Model<'a>,
    subject: &'a mut S,
    calls: &[Call],
    names: &[String],
    isolated: bool,
) -> Result<Trace, Diagnostic> {
    let script: Vec<ScriptLine> =
        calls.iter().map(|call| ScriptLine { call, aside: false }).collect();
    Dialogue::new(model, subject, names).run(&mut Follower::new(&script), None, isolated)
}

pub(crate) struct Replayer<'a, S> {
    pub model: &'a Model<'a>,
    pub subject: &'a mut S,
    /// The most runs that a candidate gets in which to fail.
    most_tries: usize,
    /// How many candidates have failed.
    failure_count: usize,
    /// How many tries those candidates took in all.
    tries_of_failures: usize,
    /// Each candidate runs with nothing left of the candidate before.
    is_isolated: bool,
    /// The program may be in disorder, so the next run gets a new process.
    needs_restart: bool,
    /// The cost of all the runs so far.
    work: usize,
    /// The value of `work` at which the current budget is spent.
    work_limit: usize,
    hang_count: usize,
    /// For each candidate that has been run, its failure if it failed.
    cache: FxHashMap<Vec<Call>, Option<Trace>>,
}

impl<'a, S: Subject> Replayer<'a, S> {
    /// A replayer with the budget for one failure, which runs a candidate up to `most_tries` times.
    pub(crate) fn new(model: &'a Model<'a>, subject: &'a mut S, most_tries: usize) -> Self {
        Replayer {
            model,
            subject,
            most_tries,
            failure_count: 0,
            tries_of_failures: 0,
            is_isolated: false,
            needs_restart: false,
            work: 0,
            work_limit: WORK_PER_FAILURE,
            hang_count: 0,
            cache: FxHashMap::default(),
        }
    }

    /// Has each candidate run in a new process.
    pub(crate) fn isolated(self) -> Self {
        Replayer { is_isolated: true, ..self }
    }

    /// Starts a new budget for the next failure, and returns whether that failure may be worked on.
    /// It may not once `most_budgets` whole budgets are spent, or `most_hangs` runs have hung.
    pub(crate) fn renew_budget(&mut self, most_budgets: usize, most_hangs: usize) -> bool {
        self.work_limit = self.work + WORK_PER_FAILURE;
        self.work < most_budgets * WORK_PER_FAILURE
            && self.hang_count < most_hangs
            && !self.subject.is_past_grace()
    }

    /// Does a task with a quarter of the remaining budget kept back for the tasks that follow.
    pub(crate) fn with_reserve<T>(&mut self, task: impl FnOnce(&mut Self) -> T) -> T {
        let reserve = self.work_limit.saturating_sub(self.work) / 4;
        let hangs_before = self.hang_count;

        self.work_limit -= reserve;
        let result = task(self);
        // A hang spends the whole budget, reserve and all.
        if self.hang_count == hangs_before {
            self.work_limit += reserve;
        }
        result
    }

    pub(crate) fn is_spent(&self) -> bool {
        self.work >= self.work_limit || self.subject.is_past_grace()
    }

    /// The run of a candidate up to its first call that fails, if one does within the budget.
    pub(crate) fn failure(&mut self, calls: &[Call], names: &[String]) -> Option<Trace> {
        if let Some(known) = self.cache.get(calls) {
            return known.clone();
        }
        self.needs_restart |= self.is_isolated;

        let mut failure = None;
        for try_number in 1..=self.tries_per_candidate() {
            if self.is_spent() {
                return None;
            }
            failure = self.run(calls, names).filter(|trace| symptom(trace).is_some());
            if failure.is_some() {
                self.failure_count += 1;
                self.tries_of_failures += try_number;
                break;
            }
        }
        self.cache.insert(calls.to_vec(), failure.clone());
        failure
    }

    /// How many tries the next candidate gets. Most candidates do not fail, and so use them all.
    fn tries_per_candidate(&self) -> usize {
        // The first few failures say little, so the average starts out at `most_tries`.
        let total = TRIES_FACTOR * self.tries_of_failures + self.most_tries;
        total.div_ceil(self.failure_count + 1).min(self.most_tries)
    }

    /// Runs a candidate once, and charges the budget. An error of the set-up gives `None`.
    fn run(&mut self, calls: &[Call], names: &[String]) -> Option<Trace> {
        let is_new_process = self.needs_restart;
        let trace = replay(self.model, self.subject, calls, names, is_new_process).ok();
        self.needs_restart = trace.is_none();

        let ending = trace.as_ref().map(|trace| &trace.ending);
        let has_crashed = matches!(ending, Some(TraceEnding::Failed(Fault::Crashed, _)));
        let overhead = if is_new_process || has_crashed { RESTART_COST } else { RUN_COST };
        // Many tries get a larger budget, though not in proportion.
        self.work += (overhead + calls.len()).div_ceil(self.most_tries.isqrt());

        // A hang takes the whole time limit of a call, so it ends the work on this failure.
        if matches!(ending, Some(TraceEnding::TimedOut)) {
            self.hang_count += 1;
            self.work_limit = self.work;
        }
        trace
    }
}
