//! Shortens a failing sequence of calls, and simplifies its values, against the real program.
//!
//! Each candidate is judged as any test is, so it keeps to the contract, and it must fail in the same way at
//! the same method. The result is locally minimal; a shorter failure may exist.

use pertinent_semantics::{Call, Model};
use pertinent_spec::Value;
use pertinent_syntax::Diagnostic;

use crate::failure::cause;
use crate::script::Line;
use crate::simpler::{gatherings, simpler};
use crate::{Dialogue, Ending, Follower, Subject, Trace};

/// Runs and calls for one failure.
const RUNS: usize = 1_500;
const CALLS: usize = 100_000;
/// What a run that ends the program's process counts for, since a new one must start.
const RESTART: usize = 20;

pub(crate) struct Shrinker<'a, S> {
    model: &'a Model<'a>,
    subject: &'a mut S,
    best: Trace,
    runs: usize,
    calls: usize,
    isolated: bool,
    /// How often a candidate gets to fail.
    tries: usize,
}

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

pub(crate) fn calls_of(trace: &Trace) -> Vec<Call> {
    trace.made.iter().map(|made| made.event.0.clone()).collect()
}

impl<'a, S: Subject> Shrinker<'a, S> {
    /// With `isolated`, each candidate runs with nothing left of the one before.
    pub(crate) fn new(model: &'a Model<'a>, subject: &'a mut S, failure: Trace, isolated: bool, tries: usize) -> Self {
        Shrinker { model, subject, best: failure, runs: 0, calls: 0, isolated, tries }
    }

    pub(crate) fn shrink(mut self) -> Result<Trace, Diagnostic> {
        while self.drop_calls()? | self.gather_items()? | self.simplify_values()? || self.merge_calls()? {}
        Ok(self.best)
    }

    fn is_spent(&self) -> bool {
        self.runs / self.tries > RUNS || self.calls / self.tries > CALLS
    }

    /// Takes the candidate as the best so far if it fails alike.
    fn accepts(&mut self, candidate: &[Call]) -> Result<bool, Diagnostic> {
        (0..self.tries).try_fold(false, |failed, _| Ok(failed || self.fails(candidate)?))
    }

    fn fails(&mut self, candidate: &[Call]) -> Result<bool, Diagnostic> {
        if self.is_spent() {
            return Ok(false);
        }
        let trace = replay(self.model, self.subject, candidate, &self.best.names, self.isolated)?;
        self.calls += candidate.len();
        self.runs += match trace.ending {
            Ending::TimedOut => RUNS * self.tries,
            Ending::Failed(crate::Fault::Crashed, _) => RESTART,
            _ if self.isolated => RESTART,
            _ => 1,
        };
        let alike = cause(&trace).is_some() && cause(&trace) == cause(&self.best);
        if alike {
            self.best = trace;
        }
        Ok(alike)
    }

    fn drop_calls(&mut self) -> Result<bool, Diagnostic> {
        let before = self.best.made.len();
        let halves =
            std::iter::successors(Some(before / 2), |&size| (size > 4).then_some(size / 2)).filter(|&size| size > 3);
        for size in halves.chain([3, 2, 1]) {
            // From the end, since later calls may need earlier ones. The failing call stays.
            let mut end = self.best.made.len() - 1;
            while end >= size && !self.is_spent() {
                let mut candidate = calls_of(&self.best);
                candidate.drain(end - size..end);
                end = if self.accepts(&candidate)? {
                    (end - size).min(self.best.made.len() - 1)
                } else {
                    end - if size > 3 { size } else { 1 }
                };
            }
        }
        Ok(self.best.made.len() < before)
    }

    /// The positions of the inputs: a call, and an argument in it.
    fn inputs(&self) -> Vec<(usize, usize)> {
        let calls = self.best.made.iter().enumerate();
        calls
            .flat_map(|(call, made)| {
                (0..made.call.arguments.len()).filter(|&at| made.call.arguments[at].is_some()).map(move |at| (call, at))
            })
            .collect()
    }

    fn simplify_values(&mut self) -> Result<bool, Diagnostic> {
        let mut improved = false;
        for (call, at) in self.inputs() {
            'again: while call < self.best.made.len() && !self.is_spent() {
                let calls = calls_of(&self.best);
                let Some(value) = calls[call].arguments.get(at) else { break };
                for simple in simpler(self.model, self.model.spec.methods[calls[call].method].parameters[at], value) {
                    // A key that is used twice must change in both places.
                    let everywhere: Vec<Call> =
                        calls.iter().map(|other| self.replaced(other, &calls[call], at, &simple)).collect();
                    let mut here = calls.clone();
                    here[call].arguments[at] = simple;
                    if self.accepts(&everywhere)? || (here != everywhere && self.accepts(&here)?) {
                        improved = true;
                        continue 'again;
                    }
                }
                break;
            }
        }
        Ok(improved)
    }

    /// `call` with `simple` wherever it has the same value of the same sort as argument `at` of `like`.
    fn replaced(&self, call: &Call, like: &Call, at: usize, simple: &Value) -> Call {
        let sort = |call: &Call, at: usize| self.model.spec.methods[call.method].parameters[at];
        call.map(|own, value| {
            if *value == like.arguments[at] && sort(call, own) == sort(like, at) {
                simple.clone()
            } else {
                value.clone()
            }
        })
    }

    /// Makes neighbouring calls one that passes a collection, as when `extend` does the work of several `push`.
    fn gather_items(&mut self) -> Result<bool, Diagnostic> {
        let (before, mut at) = (self.best.made.len(), 0);
        'pairs: while at + 2 < self.best.made.len() && !self.is_spent() {
            let mut calls = calls_of(&self.best);
            calls.remove(at);
            for gathered in gatherings(self.model, &self.best.made[at], &self.best.made[at + 1]) {
                calls[at] = gathered;
                if self.accepts(&calls)? {
                    continue 'pairs;
                }
            }
            at += 1;
        }
        Ok(self.best.made.len() < before)
    }

    /// Drops a call and moves its number to another, as when two withdrawals add up to a boundary.
    fn merge_calls(&mut self) -> Result<bool, Diagnostic> {
        let (calls, inputs) = (calls_of(&self.best), self.inputs());
        for &(gone, from) in inputs.iter().filter(|&&(call, _)| call + 1 < calls.len() && calls.len() <= 12) {
            for &(kept, to) in inputs.iter().filter(|&&(call, _)| call != gone) {
                let (Some(moved), Some(own)) =
                    (calls[gone].arguments[from].as_number(), calls[kept].arguments[to].as_number())
                else {
                    continue;
                };
                let range = self.model.parameter_range(calls[kept].method, to);
                for number in [Value::number(&own + &moved), Value::number(own - moved)] {
                    let mut candidate = calls.clone();
                    let fits = number.as_i128().is_some_and(|number| range.contains(number));
                    candidate[kept].arguments[to] = number;
                    candidate.remove(gone);
                    if fits && self.accepts(&candidate)? {
                        return Ok(true);
                    }
                }
            }
        }
        Ok(false)
    }
}
