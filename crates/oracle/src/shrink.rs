//! Shortens a failing sequence of calls, and simplifies its values, against the real program.
//!
//! Each candidate is judged as any test is, so it keeps to the contract. The cheap changes come
//! first, and changes to several places at once only when those have stalled. The result is locally
//! minimal; a shorter failure may exist.

mod jointly;

use pertinent_semantics::{Call, Model};
use pertinent_shrink::{Pass, Shrinker, halvings, to_fixed_point, without_chunk};
use pertinent_spec::{SortId, Value};
use rustc_hash::FxHashSet;

use crate::failure::symptom;
use crate::replayer::Replayer;
use crate::simpler::{gatherings, simpler};
use crate::{MadeCall, Subject, Trace};

/// Chunks of up to this many calls are dropped at every position. Larger chunks are only tried side
/// by side, since sliding a chunk along costs one run for each call of the sequence.
const LARGEST_SLIDING_CHUNK: usize = 3;

/// The place of an input in a sequence of calls. An input is an argument that the test passes to
/// the program, as opposed to a result.
#[derive(Clone, Copy, PartialEq)]
struct InputPosition {
    call: usize,
    argument: usize,
}

impl InputPosition {
    fn sort(self, model: &Model, calls: &[Call]) -> SortId {
        model.spec.methods[calls[self.call].method].parameters[self.argument]
    }

    fn value(self, calls: &[Call]) -> &Value {
        &calls[self.call].arguments[self.argument]
    }

    fn set(self, calls: &mut [Call], value: Value) {
        calls[self.call].arguments[self.argument] = value;
    }

    /// Whether two sequences have the same method and the same value here, or both have none.
    fn is_same_in(self, left: &[Call], right: &[Call]) -> bool {
        match (left.get(self.call), right.get(self.call)) {
            (Some(left), Some(right)) => {
                left.method == right.method
                    && left.arguments.get(self.argument) == right.arguments.get(self.argument)
            }
            (None, None) => true,
            _ => false,
        }
    }
}

/// The positions of all the inputs of a trace, in order.
fn inputs(trace: &Trace) -> Vec<InputPosition> {
    let mut inputs = Vec::new();
    for (call, made) in trace.made.iter().enumerate() {
        for (argument, value) in made.call.arguments.iter().enumerate() {
            if value.is_some() {
                inputs.push(InputPosition { call, argument });
            }
        }
    }
    inputs
}

/// The calls with `new_value` for one input, and for every argument of the same sort and value.
fn replaced_everywhere(
    model: &Model,
    calls: &[Call],
    input: InputPosition,
    new_value: &Value,
) -> Vec<Call> {
    let old_sort = input.sort(model, calls);
    let old_value = input.value(calls);

    let replace_in = |call: &Call| {
        let sorts = &model.spec.methods[call.method].parameters;
        call.map(|index, value| {
            let is_replaced = sorts[index] == old_sort && value == old_value;
            if is_replaced { new_value.clone() } else { value.clone() }
        })
    };
    calls.iter().map(replace_in).collect()
}

/// Shrinks one failing trace. Its last call is the one that fails.
pub(crate) struct CallShrinker<'r, 'a, S> {
    replayer: &'r mut Replayer<'a, S>,
    /// The smallest failure so far.
    best: Trace,
    /// Whether a candidate may fail at another method, or in another way.
    allows_any_symptom: bool,
    /// The sequences that have been the best. As one value is made simpler, the program may choose
    /// a larger value elsewhere, which could lead round in a circle.
    accepted_before: FxHashSet<Vec<Call>>,
}

impl<S: Subject> Shrinker for CallShrinker<'_, '_, S> {
    type Candidate = Vec<Call>;

    fn accepts(&mut self, candidate: Vec<Call>) -> bool {
        let Some(trace) = self.replayer.failure(&candidate, &self.best.names) else {
            return false;
        };
        if !self.allows_any_symptom && symptom(&trace) != symptom(&self.best) {
            return false;
        }
        if !self.is_progress(&candidate, &trace) {
            return false;
        }

        let is_new = self.accepted_before.insert(trace.calls());
        if is_new {
            self.best = trace;
        }
        is_new
    }

    fn is_spent(&self) -> bool {
        self.replayer.is_spent()
    }
}

impl<'r, 'a, S: Subject> CallShrinker<'r, 'a, S> {
    /// A shrinker whose candidates must fail in the same way at the same method.
    pub(crate) fn keeping_symptom(replayer: &'r mut Replayer<'a, S>, failure: Trace) -> Self {
        CallShrinker {
            replayer,
            best: failure,
            allows_any_symptom: false,
            accepted_before: FxHashSet::default(),
        }
    }

    /// A shrinker whose candidates may fail anywhere, so its result may have another cause.
    pub(crate) fn with_any_symptom(replayer: &'r mut Replayer<'a, S>, failure: Trace) -> Self {
        CallShrinker { allows_any_symptom: true, ..Self::keeping_symptom(replayer, failure) }
    }

    /// Only drops calls, which is quick.
    pub(crate) fn trim(mut self) -> Trace {
        self.drop_whole_methods();
        to_fixed_point(&mut self, &[Pass::Sweep(Self::drop_chunks)]);
        self.best
    }

    /// Drops calls, merges them and simplifies their values.
    pub(crate) fn shrink(mut self) -> Trace {
        let passes: [Pass<Self>; _] = [
            Pass::Sweep(Self::drop_chunks),
            Pass::Generate(|this| jointly::smaller_bounds(this.replayer.model, &this.best)),
            Pass::Sweep(Self::gather_items),
            Pass::Sweep(Self::simplify_values),
            Pass::Generate(|this| jointly::without_pairs(&this.best)),
            Pass::Generate(|this| jointly::merged_numbers(this.replayer.model, &this.best)),
            Pass::Generate(|this| jointly::simpler_pairs(this.replayer.model, &this.best)),
        ];

        self.drop_whole_methods();
        to_fixed_point(&mut self, &passes);
        self.best
    }

    /// Whether the run of a candidate is shorter than the best, or has the changes that the
    /// candidate asked for. A program that chooses values makes each run differ from the last, and
    /// may undo a change.
    fn is_progress(&self, candidate: &[Call], run: &Trace) -> bool {
        if run.made.len() != self.best.made.len() {
            return run.made.len() < self.best.made.len();
        }

        let best_calls = self.best.calls();
        let mut changed_inputs = inputs(run);
        changed_inputs.retain(|input| !input.is_same_in(candidate, &best_calls));

        let made_calls = run.calls();
        !changed_inputs.is_empty()
            && changed_inputs.iter().all(|input| input.is_same_in(candidate, &made_calls))
    }

    /// Drops all the refused calls at once, and then all the calls of each method. Most of a long
    /// walk goes in these few runs.
    fn drop_whole_methods(&mut self) {
        let mut methods = Vec::new();
        for made in &self.best.made {
            if !methods.contains(&made.call.method) {
                methods.push(made.call.method);
            }
        }

        self.keep_only(|made| made.fires());
        for method in methods {
            self.keep_only(|made| made.call.method != method);
        }
    }

    /// Tries the failing call after only those earlier calls that satisfy `is_kept`.
    fn keep_only(&mut self, is_kept: impl Fn(&MadeCall) -> bool) {
        let last = self.best.made.len() - 1;
        let mut candidate = Vec::new();
        for (index, made) in self.best.made.iter().enumerate() {
            if index == last || is_kept(made) {
                candidate.push(made.full_call().clone());
            }
        }

        // Dropping a single call is left to `drop_chunks`.
        if candidate.len() < last {
            self.accepts(candidate);
        }
    }

    /// Drops runs of neighbouring calls, the longest runs first.
    fn drop_chunks(&mut self) -> bool {
        let length_before = self.best.made.len();
        let large_sizes =
            halvings(length_before / 2).take_while(|&size| size > LARGEST_SLIDING_CHUNK);
        let small_sizes = (1..=LARGEST_SLIDING_CHUNK).rev();

        for size in large_sizes.chain(small_sizes) {
            let stride = if size > LARGEST_SLIDING_CHUNK { size } else { 1 };

            // Start from the end, since later calls may need earlier ones. The failing call stays.
            let mut end = self.best.made.len() - 1;
            while end >= size && !self.is_spent() {
                let start = end - size;
                if self.accepts(without_chunk(&self.best.calls(), start..end)) {
                    // The candidate may have failed before its last call.
                    end = start.min(self.best.made.len() - 1);
                } else {
                    end -= stride;
                }
            }
        }
        self.best.made.len() < length_before
    }

    /// Makes each input in turn as simple as it can be.
    fn simplify_values(&mut self) -> bool {
        let mut has_progressed = false;
        for input in inputs(&self.best) {
            while !self.is_spent() && self.simplify(input) {
                has_progressed = true;
            }
        }
        has_progressed
    }

    /// Gives one input the simplest value that keeps the failure, and returns whether there is one.
    fn simplify(&mut self, input: InputPosition) -> bool {
        // An earlier simplification may have shortened the trace.
        let Some(made) = self.best.made.get(input.call) else { return false };
        let Some(Some(value)) = made.call.arguments.get(input.argument) else { return false };

        let model = self.replayer.model;
        let calls = self.best.calls();
        for simple_value in simpler(model, input.sort(model, &calls), value) {
            // A key that is used twice must change in both places.
            let changed_everywhere = replaced_everywhere(model, &calls, input, &simple_value);
            let mut changed_here = calls.clone();
            input.set(&mut changed_here, simple_value);

            if self.accepts(changed_everywhere) || self.accepts(changed_here) {
                return true;
            }
        }
        false
    }

    /// Merges neighbouring calls into one that passes a collection, as when `extend` does the work
    /// of several calls of `push`.
    fn gather_items(&mut self) -> bool {
        let length_before = self.best.made.len();
        let mut index = 0;
        while index + 2 < self.best.made.len() && !self.is_spent() {
            // A merged call stays at `index`, where it may take in its next neighbour too.
            if !self.gather_pair(index) {
                index += 1;
            }
        }
        self.best.made.len() < length_before
    }

    /// Merges the call at `index` with the next, and returns whether the failure was kept.
    fn gather_pair(&mut self, index: usize) -> bool {
        let made = &self.best.made;
        for merged_call in gatherings(self.replayer.model, &made[index], &made[index + 1]) {
            let mut candidate = self.best.calls();
            candidate.remove(index);
            candidate[index] = merged_call;
            if self.accepts(candidate) {
                return true;
            }
        }
        false
    }
}
