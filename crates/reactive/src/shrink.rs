//! Shortens a failing trace, by dropping loops and inputs.
//!
//! Each candidate is a trace of the specification that ends where the same outputs are expected, and it is taken only
//! if the program shows the same fault on it. Every run costs real waiting, so the shortest candidates go first, and
//! the search has a budget. A shorter failure may exist.

use std::cell::Cell;
use std::cmp::Reverse;
use std::ops::Range;

use pertinent_syntax::Diagnostic;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::failure::Failure;
use crate::judge::Judge;
use crate::run::{Ending, Fault, Heard, Outcome, Subject, Wait, run};
use crate::synthesis::Synthesiser;
use crate::system::{LabelId, State, System};

/// The events that the runs for one failure may have together, and how many of them starting a process counts as.
const EVENTS: usize = 600;
const EVENTS_PER_START: usize = 4;
/// How often the runs for one failure may wait out the whole timeout before no more begin.
const LONG_SILENCES: usize = 2;
/// Ways to cut a trace that are considered at once.
const CUTS: usize = 300;
/// Outputs in a row that are added to a trace, to lead it to its next input or to the fault.
const ADDED_OUTPUTS: usize = 20;

/// Puts a shorter trace into a failure, if one is found before the budget is spent or `must_stop` holds.
///
/// A run during which `must_stop` came to hold counts for nothing. Nor does one that cannot be started.
pub fn shrink<S: Subject>(
    synthesiser: Synthesiser,
    failure: &mut Failure,
    mut start: impl FnMut() -> Result<S, Diagnostic>,
    must_stop: impl Fn() -> bool,
) {
    let (mut events_spent, long_silences) = (0, Cell::new(0));
    let mut tried = FxHashSet::default();
    'shorter: loop {
        for candidate in candidates(synthesiser.system, &failure.trace, &failure.fault) {
            if events_spent >= EVENTS || long_silences.get() >= LONG_SILENCES || must_stop() {
                return;
            }
            if !tried.insert(candidate.clone()) {
                continue;
            }
            let Ok(Some(test)) = synthesiser.test_for(&candidate, &failure.fault) else { continue };
            events_spent += candidate.len() + EVENTS_PER_START;
            let outcome = run(synthesiser, &test, None, || {
                Ok(Counted { subject: start()?, long_silences: &long_silences })
            });
            if let Ok(Outcome { ending: Ending::Fail(fault), trace }) = outcome
                && fault.is_same(&failure.fault)
                && trace.len() < failure.trace.len()
                && !must_stop()
            {
                (failure.trace, failure.fault) = (trace, fault);
                continue 'shorter;
            }
        }
        return;
    }
}

/// Shorter traces at whose end the fault could show, shortest first.
fn candidates(system: &System, trace: &[LabelId], fault: &Fault) -> Vec<Vec<LabelId>> {
    let situations = situations(system, trace);
    let mut cuts = loops(&situations);
    cuts.extend(pieces(trace.len()));
    cuts.sort_by_key(|cut| (Reverse(cut.len()), cut.start));
    cuts.dedup();
    cuts.truncate(CUTS);
    let remainders = cuts.into_iter().map(|cut| [&trace[..cut.start], &trace[cut.end..]].concat());
    let remainders = [without_loops(trace, &situations)].into_iter().chain(remainders);
    let mut candidates: Vec<_> =
        remainders.filter_map(|events| mended(system, &events, fault)).collect();
    candidates.retain(|candidate| candidate.len() < trace.len());
    candidates.sort_by_key(Vec::len);
    candidates
}

/// A number for the set of possible states before each event, and after the last. Equal sets have one number.
fn situations(system: &System, trace: &[LabelId]) -> Vec<usize> {
    let mut numbers = FxHashMap::<Vec<State>, usize>::default();
    let mut number_of = |judge: &Judge| {
        let (mut states, unused) = (judge.states().to_vec(), numbers.len());
        states.sort_unstable();
        *numbers.entry(states).or_insert(unused)
    };
    let mut judge = Judge::new(system);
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
        let (first, last) = (positions[0], positions[positions.len() - 1]);
        for pair in positions.windows(2) {
            loops.extend([first..pair[1], pair[0]..pair[1], pair[0]..last]);
        }
    }
    loops
}

/// The halves of a trace, its quarters, and so on down to single events.
fn pieces(length: usize) -> Vec<Range<usize>> {
    let (mut pieces, mut size) = (Vec::new(), length / 2);
    while size > 0 {
        pieces.extend((0..length).step_by(size).map(|start| start..length.min(start + size)));
        size /= 2;
    }
    pieces
}

/// The trace that leaves each situation by the event that followed the last visit to it.
fn without_loops(trace: &[LabelId], situations: &[usize]) -> Vec<LabelId> {
    let last_visits: FxHashMap<usize, usize> = situations.iter().copied().zip(0..).collect();
    let (mut events, mut position) = (Vec::new(), last_visits[&situations[0]]);
    while let Some(&event) = trace.get(position) {
        events.push(event);
        position = last_visits[&situations[position + 1]];
    }
    events
}

/// Makes a trace of what is left after a cut: it drops the events that cannot happen any more, and adds the outputs
/// that are due. There is none if it does not end where the fault's outputs are expected.
fn mended(system: &System, events: &[LabelId], fault: &Fault) -> Option<Vec<LabelId>> {
    let (mut judge, mut trace) = (Judge::new(system), Vec::new());
    for &event in events {
        if system.is_input(event) {
            add_outputs(&mut judge, &mut trace, |judge| {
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
    let is_at_fault = |judge: &Judge| judge.expected_outputs() == fault.outputs;
    add_outputs(&mut judge, &mut trace, is_at_fault);
    // Nothing fails after an input that the specification may not list.
    (is_at_fault(&judge) && judge.unspecified.is_none()).then_some(trace)
}

fn add_outputs(judge: &mut Judge, trace: &mut Vec<LabelId>, is_enough: impl Fn(&Judge) -> bool) {
    for _ in 0..ADDED_OUTPUTS {
        if is_enough(judge) {
            return;
        }
        let Some(output) = judge.outputs().next() else { return };
        judge.hear(output.label);
        trace.push(output.label);
    }
}

/// A program whose long silences are counted.
struct Counted<'c, S> {
    subject: S,
    long_silences: &'c Cell<usize>,
}

impl<S: Subject> Subject for Counted<'_, S> {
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
