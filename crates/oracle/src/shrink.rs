//! Shortens a failing sequence of calls, and simplifies its values, against the real program.
//!
//! Each candidate is judged as any test is, so it keeps to the contract. The cheap changes come first, and changes to
//! several places at once only when those have stalled. The result is locally minimal; a shorter failure may exist.

mod jointly;

use pertinent_semantics::{Call, Model};
use pertinent_spec::Value;
use pertinent_syntax::Diagnostic;
use rustc_hash::FxHashSet;

use crate::failure::symptom;
use crate::replayer::Replayer;
use crate::script::Line;
use crate::simpler::{gatherings, simpler};
use crate::{Dialogue, Follower, Subject, Trace};

/// Windows up to this size are dropped at every position, and larger ones only side by side.
const SLIDING: usize = 3;

pub(crate) struct Shrinker<'r, 'a, S> {
    replayer: &'r mut Replayer<'a, S>,
    best: Trace,
    /// A candidate may fail at another method, or in another way.
    may_move: bool,
    /// The calls that have been the best. As one value is made simpler, the program may choose a larger for another,
    /// which could lead round in a circle.
    former: FxHashSet<Vec<Call>>,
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

/// The position of an input: a call, and an argument in it.
type Input = (usize, usize);

fn inputs(trace: &Trace) -> Vec<Input> {
    let mut inputs = Vec::new();
    for (call, made) in trace.made.iter().enumerate() {
        let given = made.call.arguments.iter().enumerate().filter(|(_, value)| value.is_some());
        inputs.extend(given.map(|(at, _)| (call, at)));
    }
    inputs
}

/// The calls with `simple` for an input, and for every other that has the same sort and value.
fn replaced_everywhere(
    model: &Model,
    calls: &[Call],
    (call, at): Input,
    simple: &Value,
) -> Vec<Call> {
    let sort_of = |call: &Call, at: usize| model.spec.methods[call.method].parameters[at];
    let old = (sort_of(&calls[call], at), &calls[call].arguments[at]);
    let replaced = |call: &Call| {
        call.map(|at, value| if (sort_of(call, at), value) == old { simple } else { value }.clone())
    };
    calls.iter().map(replaced).collect()
}

impl<'r, 'a, S: Subject> Shrinker<'r, 'a, S> {
    /// Its candidates must fail in the same way at the same method.
    pub(crate) fn new(replayer: &'r mut Replayer<'a, S>, failure: Trace) -> Self {
        Shrinker { replayer, best: failure, may_move: false, former: FxHashSet::default() }
    }

    /// Its candidates may fail anywhere, so what it gives may have another cause.
    pub(crate) fn moving(replayer: &'r mut Replayer<'a, S>, failure: Trace) -> Self {
        Shrinker { replayer, best: failure, may_move: true, former: FxHashSet::default() }
    }

    /// Only drops calls, which is quick.
    pub(crate) fn trim(mut self) -> Trace {
        self.drop_kinds();
        while self.drop_windows() {}
        self.best
    }

    pub(crate) fn shrink(mut self) -> Trace {
        self.drop_kinds();
        while self.drop_windows()
            || self.take_first(jointly::smaller_bounds)
            || self.gather_items()
            || self.simplify_values()
            || self.take_first(jointly::without_pairs)
            || self.take_first(jointly::merged_numbers)
            || self.take_first(jointly::simpler_pairs)
        {}
        self.best
    }

    /// Takes the candidate as the best so far if it fails as it should.
    fn accepts(&mut self, candidate: &[Call]) -> bool {
        match self.replayer.failure(candidate, &self.best.names) {
            Some(trace) if self.may_move || symptom(&trace) == symptom(&self.best) => {
                let is_progress =
                    self.is_progress(candidate, &trace) && self.former.insert(calls_of(&trace));
                if is_progress {
                    self.best = trace;
                }
                is_progress
            }
            _ => false,
        }
    }

    /// Is the run of a candidate shorter, or has it the changes that were asked for? A program that chooses values
    /// makes each run differ from the last, and may undo a change.
    fn is_progress(&self, candidate: &[Call], trace: &Trace) -> bool {
        if trace.made.len() != self.best.made.len() {
            return trace.made.len() < self.best.made.len();
        }
        let best = calls_of(&self.best);
        let input = |calls: &[Call], (call, at): Input| {
            calls.get(call).map(|call| (call.method, call.arguments.get(at).cloned()))
        };
        let is_changed = |&position: &Input| input(candidate, position) != input(&best, position);
        let (changed, made): (Vec<Input>, _) =
            (inputs(trace).into_iter().filter(is_changed).collect(), calls_of(trace));
        !changed.is_empty()
            && changed.iter().all(|&position| input(&made, position) == input(candidate, position))
    }

    fn take_first(&mut self, candidates: fn(&Model, &Trace) -> Vec<Vec<Call>>) -> bool {
        !self.replayer.is_spent()
            && candidates(self.replayer.model, &self.best)
                .iter()
                .any(|candidate| self.accepts(candidate))
    }

    /// Drops all the calls of a method at once, and all the refused calls. Most of a long walk goes in these few runs.
    fn drop_kinds(&mut self) {
        let mut methods = vec![None];
        for made in &self.best.made {
            if !methods.contains(&Some(made.call.method)) {
                methods.push(Some(made.call.method));
            }
        }
        for method in methods {
            let last = self.best.made.len() - 1;
            let mut candidate = Vec::new();
            for (at, made) in self.best.made.iter().enumerate() {
                let (call, fires) = &made.event;
                if at == last || method.map_or(*fires, |method| call.method != method) {
                    candidate.push(call.clone());
                }
            }
            if candidate.len() < last {
                self.accepts(&candidate);
            }
        }
    }

    fn drop_windows(&mut self) -> bool {
        let before = self.best.made.len();
        let halves = std::iter::successors(Some(before / 2), |&size| Some(size / 2))
            .take_while(|&size| size > SLIDING);
        for size in halves.chain((1..=SLIDING).rev()) {
            // From the end, since later calls may need earlier ones. The failing call stays.
            let mut end = self.best.made.len() - 1;
            while end >= size && !self.replayer.is_spent() {
                let mut candidate = calls_of(&self.best);
                candidate.drain(end - size..end);
                end = if self.accepts(&candidate) {
                    (end - size).min(self.best.made.len() - 1)
                } else {
                    end - if size > SLIDING { size } else { 1 }
                };
            }
        }
        self.best.made.len() < before
    }

    fn simplify_values(&mut self) -> bool {
        let mut has_improved = false;
        for input in inputs(&self.best) {
            while !self.replayer.is_spent() && self.simplify(input) {
                has_improved = true;
            }
        }
        has_improved
    }

    fn simplify(&mut self, (call, at): Input) -> bool {
        let (model, calls) = (self.replayer.model, calls_of(&self.best));
        let Some(Some(value)) =
            self.best.made.get(call).and_then(|made| made.call.arguments.get(at))
        else {
            return false;
        };
        for simple in simpler(model, model.spec.methods[calls[call].method].parameters[at], value) {
            // A key that is used twice must change in both places.
            let everywhere = replaced_everywhere(model, &calls, (call, at), &simple);
            let mut here = calls.clone();
            here[call].arguments[at] = simple;
            if self.accepts(&everywhere) || self.accepts(&here) {
                return true;
            }
        }
        false
    }

    /// Makes neighbouring calls one that passes a collection, as when `extend` does the work of several `push`.
    fn gather_items(&mut self) -> bool {
        let (before, mut at) = (self.best.made.len(), 0);
        'pairs: while at + 2 < self.best.made.len() && !self.replayer.is_spent() {
            let mut calls = calls_of(&self.best);
            calls.remove(at);
            for gathered in
                gatherings(self.replayer.model, &self.best.made[at], &self.best.made[at + 1])
            {
                calls[at] = gathered;
                if self.accepts(&calls) {
                    continue 'pairs;
                }
            }
            at += 1;
        }
        self.best.made.len() < before
    }
}
