//! Shortens a failing trace, by dropping loops and inputs.
//!
//! Each candidate is a trace of the specification that ends where the same outputs are expected,
//! and it is taken only if the program shows the same fault on it. Every run costs real waiting, so
//! the shortest candidates go first, and the search has a budget. A shorter failure may exist.
//!
//! A *situation* is the set of states that the specification may be in after some events. A *loop*
//! is a stretch of the trace that starts and ends in the same situation.

use std::cell::Cell;
use std::cmp::Reverse;
use std::ops::Range;

use pertinent_shrink::{Pass, Shrinker, chunks, to_fixed_point, without_chunk};
use pertinent_syntax::Diagnostic;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::failure::TraceFailure;
use crate::judge::IocoJudge;
use crate::run::{Ending, Heard, OutputFault, RunningProgram, TraceOutcome, Wait, run};
use crate::synthesis::Synthesiser;
use crate::system::{LabelId, State, System};

/// How many events the runs for one failure may have together. Each event may involve a wait, so
/// this bounds the time without making the result depend on the clock.
const EVENT_BUDGET: usize = 600;
/// How many events it counts as to start a process, so that short candidates are not free.
const EVENTS_PER_START: usize = 4;
/// How often the runs for one failure may wait out the whole timeout before no more begin. Such a
/// wait takes far longer than any event.
const MOST_LONG_SILENCES: usize = 2;
/// How many ways to cut a trace are considered at once. Each is replayed on the specification, and
/// the budget could not pay for running more.
const MOST_CUTS: usize = 300;
/// How many outputs in a row are added to a trace, to lead it to its next input or to the fault.
/// There must be a limit, since a specification may give outputs for ever.
const MOST_ADDED_OUTPUTS: usize = 20;

/// Puts a shorter trace into a failure, if one is found before the budget is spent or `must_stop`
/// holds. `start` starts the program anew for each run.
///
/// A run during which `must_stop` came to hold counts for nothing. Nor does a run that cannot be
/// started.
pub fn shrink<S: RunningProgram>(
    synthesiser: Synthesiser,
    failure: &mut TraceFailure,
    mut start: impl FnMut() -> Result<S, Diagnostic>,
    must_stop: impl Fn() -> bool,
) {
    let mut shrinker = TraceShrinker {
        synthesiser,
        failure,
        start: &mut start,
        must_stop: &must_stop,
        events_spent: 0,
        long_silences: Cell::new(0),
        tried: FxHashSet::default(),
    };
    to_fixed_point(&mut shrinker, &[Pass::Generate(TraceShrinker::candidates)]);
}

struct TraceShrinker<'a, 's, S> {
    synthesiser: Synthesiser<'s>,
    /// The shortest failure so far.
    failure: &'a mut TraceFailure,
    start: &'a mut dyn FnMut() -> Result<S, Diagnostic>,
    must_stop: &'a dyn Fn() -> bool,
    events_spent: usize,
    long_silences: Cell<usize>,
    /// The candidates so far, since different cuts often leave the same trace.
    tried: FxHashSet<Vec<LabelId>>,
}

impl<S: RunningProgram> Shrinker for TraceShrinker<'_, '_, S> {
    type Candidate = Vec<LabelId>;

    fn accepts(&mut self, candidate: Vec<LabelId>) -> bool {
        if self.is_spent() || !self.tried.insert(candidate.clone()) {
            return false;
        }
        let Ok(Some(test)) = self.synthesiser.test_for(&candidate, &self.failure.fault) else {
            return false;
        };

        self.events_spent += candidate.len() + EVENTS_PER_START;
        let outcome = run(self.synthesiser, &test, None, || {
            Ok(SilenceCounter { subject: (self.start)()?, long_silences: &self.long_silences })
        });
        let Ok(TraceOutcome { ending: Ending::Fail(fault), trace }) = outcome else { return false };

        let is_accepted = fault.is_same(&self.failure.fault)
            && trace.len() < self.failure.trace.len()
            && !(self.must_stop)();
        if is_accepted {
            self.failure.trace = trace;
            self.failure.fault = fault;
        }
        is_accepted
    }

    fn is_spent(&self) -> bool {
        self.events_spent >= EVENT_BUDGET
            || self.long_silences.get() >= MOST_LONG_SILENCES
            || (self.must_stop)()
    }
}

impl<S> TraceShrinker<'_, '_, S> {
    /// Shorter traces at whose end the fault could show, the shortest first.
    fn candidates(&self) -> Vec<Vec<LabelId>> {
        let system = self.synthesiser.system;
        let TraceFailure { trace, fault, .. } = &*self.failure;
        let situations = situations(system, trace);

        let mut cuts = loops(&situations);
        cuts.extend(chunks(trace.len(), trace.len() / 2));
        cuts.sort_by_key(|cut| (Reverse(cut.len()), cut.start));
        cuts.dedup();
        cuts.truncate(MOST_CUTS);

        let mut candidates = Vec::new();
        candidates.extend(repaired(system, &without_loops(trace, &situations), fault));
        for cut in cuts {
            candidates.extend(repaired(system, &without_chunk(trace, cut), fault));
        }
        candidates.retain(|candidate| candidate.len() < trace.len());
        candidates.sort_by_key(Vec::len);
        candidates
    }
}

/// A number for the situation before each event, and after the last. Equal situations have the same
/// number.
fn situations(system: &System, trace: &[LabelId]) -> Vec<usize> {
    let mut numbers = FxHashMap::<Vec<State>, usize>::default();
    let mut number_of = |judge: &IocoJudge| {
        let mut states = judge.states().to_vec();
        states.sort_unstable();
        let next_number = numbers.len();
        *numbers.entry(states).or_insert(next_number)
    };

    let mut judge = IocoJudge::new(system);
    let mut situations = vec![number_of(&judge)];
    for &event in trace {
        if system.is_input(event) {
            judge.send(event);
        } else {
            judge.hear(event);
        }
        situations.push(number_of(&judge));
    }
    situations
}

/// The events between each visit to a situation and its first, its previous and its last visit.
fn loops(situations: &[usize]) -> Vec<Range<usize>> {
    let mut visits = FxHashMap::<usize, Vec<usize>>::default();
    for (position, &situation) in situations.iter().enumerate() {
        visits.entry(situation).or_default().push(position);
    }

    let mut loops = Vec::new();
    for positions in visits.values() {
        let first = positions[0];
        let last = positions[positions.len() - 1];
        for pair in positions.windows(2) {
            loops.extend([first..pair[1], pair[0]..pair[1], pair[0]..last]);
        }
    }
    loops
}

/// The trace that leaves each situation by the event that followed the last visit to it.
fn without_loops(trace: &[LabelId], situations: &[usize]) -> Vec<LabelId> {
    // A later position replaces an earlier one as the map is collected.
    let last_visits: FxHashMap<usize, usize> = situations.iter().copied().zip(0..).collect();

    let mut events = Vec::new();
    let mut position = last_visits[&situations[0]];
    while let Some(&event) = trace.get(position) {
        events.push(event);
        position = last_visits[&situations[position + 1]];
    }
    events
}

/// Makes a trace of the specification from the events that are left after a cut. It drops the
/// events that cannot happen any more, and adds the outputs that are due. There is no such trace if
/// the events do not lead to where the fault's outputs are expected.
fn repaired(system: &System, events: &[LabelId], fault: &OutputFault) -> Option<Vec<LabelId>> {
    let mut judge = IocoJudge::new(system);
    let mut trace = Vec::new();
    for &event in events {
        if system.is_input(event) {
            add_outputs_until(&mut judge, &mut trace, |judge| {
                judge.accepts(event) || judge.may_be_silent()
            });
            if judge.accepts(event) {
                judge.send(event);
                trace.push(event);
            }
        } else if judge.hear(event) {
            trace.push(event);
        }
    }

    let is_at_fault = |judge: &IocoJudge| judge.expected_outputs() == fault.outputs;
    add_outputs_until(&mut judge, &mut trace, is_at_fault);

    // Nothing fails after an input that the specification may not list.
    let can_fail = is_at_fault(&judge) && judge.unspecified.is_none();
    can_fail.then_some(trace)
}

/// Extends a trace with the first output that is allowed, again and again until `is_enough` holds.
fn add_outputs_until(
    judge: &mut IocoJudge,
    trace: &mut Vec<LabelId>,
    is_enough: impl Fn(&IocoJudge) -> bool,
) {
    for _ in 0..MOST_ADDED_OUTPUTS {
        if is_enough(judge) {
            return;
        }
        let Some(output) = judge.outputs().next() else { return };
        judge.hear(output.label);
        trace.push(output.label);
    }
}

/// Wraps a program, and counts how often a long wait for its output ends in silence.
struct SilenceCounter<'c, S> {
    subject: S,
    long_silences: &'c Cell<usize>,
}

impl<S: RunningProgram> RunningProgram for SilenceCounter<'_, S> {
    fn send(&mut self, line: &str) {
        self.subject.send(line);
    }

    fn listen(&mut self, wait: Wait) -> Heard {
        let heard = self.subject.listen(wait);
        if heard == Heard::Silence && wait != Wait::Short {
            self.long_silences.set(self.long_silences.get() + 1);
        }
        heard
    }

    fn hang_up(&mut self) -> Heard {
        self.subject.hang_up()
    }

    fn printed(&mut self) -> String {
        self.subject.printed()
    }
}
