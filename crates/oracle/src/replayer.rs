//! Runs candidate sequences on the program, within a budget.
//!
//! The budget counts runs and calls, not time, so the same failures give the same report. A candidate that meets an
//! error of the set-up counts as one that did not fail, since a failure has been found already.

use pertinent_semantics::{Call, Model};
use pertinent_syntax::Diagnostic;
use rustc_hash::FxHashMap;

use crate::failure::symptom;
use crate::trace::Ending;
use crate::{Dialogue, Fault, Follower, Line, Subject, Trace};

/// The work for one failure, in calls.
const FOR_ONE: usize = 250_000;
/// What a run costs besides its calls, and what a new process costs.
const RUN: usize = 60;
const RESTART: usize = 50 * RUN;
/// A candidate gets so many times the tries that failures have needed on average.
const PATIENCE: usize = 6;

pub(crate) fn replay<'a, S: Subject>(
    model: &'a Model<'a>,
    subject: &'a mut S,
    calls: &[Call],
    names: &[String],
    isolated: bool,
) -> Result<Trace, Diagnostic> {
    let script: Vec<Line> = calls.iter().map(|call| Line { call, aside: false }).collect();
    Dialogue::new(model, subject, names).run(&mut Follower::new(&script), None, isolated)
}

pub(crate) struct Replayer<'a, S> {
    pub model: &'a Model<'a>,
    pub subject: &'a mut S,
    /// How often a candidate gets to fail, at most.
    tries: usize,
    /// How many candidates have failed, and the tries that those have taken.
    failures: usize,
    tries_to_failures: usize,
    /// Each candidate runs with nothing left of the one before.
    is_isolated: bool,
    /// The program may be in disorder, so the next candidate gets a new process.
    needs_restart: bool,
    work: usize,
    limit: usize,
    hangs: usize,
    /// The failure of each candidate that has been run, if it failed.
    known: FxHashMap<Vec<Call>, Option<Trace>>,
}

impl<'a, S: Subject> Replayer<'a, S> {
    pub(crate) fn new(
        model: &'a Model<'a>,
        subject: &'a mut S,
        is_isolated: bool,
        tries: usize,
    ) -> Self {
        Replayer {
            model,
            subject,
            tries,
            failures: 0,
            tries_to_failures: 0,
            is_isolated,
            needs_restart: false,
            work: 0,
            limit: FOR_ONE,
            hangs: 0,
            known: FxHashMap::default(),
        }
    }

    /// Gives the next failure a budget of its own, unless that of so many failures has been used up in all.
    pub(crate) fn renew(&mut self, most_failures: usize, most_hangs: usize) -> bool {
        self.limit = self.work + FOR_ONE;
        self.work < most_failures * FOR_ONE
            && self.hangs < most_hangs
            && !self.subject.is_past_grace()
    }

    /// Keeps a part of the budget back from a step, for the steps that follow it.
    pub(crate) fn sparing<T>(&mut self, step: impl FnOnce(&mut Self) -> T) -> T {
        let spared = self.limit.saturating_sub(self.work) / 4;
        let hangs = self.hangs;
        self.limit -= spared;
        let result = step(self);
        if self.hangs == hangs {
            self.limit += spared;
        }
        result
    }

    pub(crate) fn is_spent(&self) -> bool {
        self.work >= self.limit || self.subject.is_past_grace()
    }

    /// The calls up to the first that fails, if any does and the budget allows a run.
    pub(crate) fn failure(&mut self, calls: &[Call], names: &[String]) -> Option<Trace> {
        if let Some(known) = self.known.get(calls) {
            return known.clone();
        }
        let mut failure = None;
        self.needs_restart |= self.is_isolated;
        for attempt in 1..=self.patience() {
            if self.is_spent() {
                return None;
            }
            failure = self.run(calls, names).filter(|trace| symptom(trace).is_some());
            if failure.is_some() {
                self.failures += 1;
                self.tries_to_failures += attempt;
                break;
            }
        }
        self.known.insert(calls.to_vec(), failure.clone());
        failure
    }

    /// The tries that a candidate gets. Most candidates do not fail, and so use up all of them.
    fn patience(&self) -> usize {
        // The first few failures say little, so all the tries are counted in as if one had needed them.
        let usual = (PATIENCE * self.tries_to_failures + self.tries).div_ceil(self.failures + 1);
        usual.min(self.tries)
    }

    fn run(&mut self, calls: &[Call], names: &[String]) -> Option<Trace> {
        let is_new_process = self.needs_restart;
        let trace = replay(self.model, self.subject, calls, names, is_new_process).ok();
        self.needs_restart = trace.is_none();
        let ending = trace.as_ref().map(|trace| &trace.ending);
        let has_crashed = matches!(ending, Some(Ending::Failed(Fault::Crashed, _)));
        let overhead = if is_new_process || has_crashed { RESTART } else { RUN };
        // Many tries get a larger budget, though not in proportion.
        self.work += (overhead + calls.len()).div_ceil(self.tries.isqrt());
        if matches!(ending, Some(Ending::TimedOut)) {
            self.hangs += 1;
            self.limit = self.work;
        }
        trace
    }
}
