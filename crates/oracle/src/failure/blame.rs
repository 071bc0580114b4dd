//! Finds the call that a failure is to be put down to: the one that spoilt the state, or that answered wrongly.
//!
//! Every call of a shrunk failure is needed, and no observer sees anything wrong before the last two. So the fault
//! is likely to be in the failing call or in the change before it, and other methods are asked which. Damage that no
//! method can see until later calls have been made may be put down to one of those.

use pertinent_semantics::{Call, Model, State};
use pertinent_spec::{MethodKind, MethodMeaning, Shape, SortId, Value};

use super::course::{Course, Site};
use super::probes::{Probe, probes};
use crate::replayer::Replayer;
use crate::shrink::CallShrinker;
use crate::simpler::simpler;
use crate::{Reply, Subject, Trace};

/// The starts of a sequence after which the observers are asked. A longer sequence has them spread over it.
const STARTS: usize = 24;
/// A failure with more calls may move as it shrinks, and is shrunk again through several of the methods that see it.
const BRIEF: usize = 4;
const WITNESSES: usize = 3;
/// Wrong values that are imagined for one token.
const IMAGINED: usize = 12;

pub(super) struct Blame {
    /// The shortest calls that were found to show the failure.
    pub trace: Trace,
    pub culprit: Site,
    /// Other sites that the experiments have not cleared.
    suspects: Vec<Site>,
    /// Where the last call raised an exception that is no refusal, if no other method sees anything wrong.
    lone_exception: Option<String>,
}

impl Blame {
    pub(super) fn agrees_with(&self, other: &Blame) -> bool {
        self.culprit == other.culprit
            || self.suspects.contains(&other.culprit)
            || other.suspects.contains(&self.culprit)
            || (self.lone_exception.is_some() && self.lone_exception == other.lone_exception)
    }

    /// Of two blames for one failure, that with the fewer calls, which keeps the other's culprit as a suspect.
    fn joined(self, other: Blame) -> Blame {
        let (mut kept, dropped) = if other.trace.made.len() < self.trace.made.len() {
            (other, self)
        } else {
            (self, other)
        };
        kept.suspects.push(dropped.culprit);
        kept
    }
}

/// Shrinks a failure as far as it goes, whichever method then shows it, and finds its culprit.
pub(super) fn blame<S: Subject>(replayer: &mut Replayer<S>, failure: Trace) -> Blame {
    let shrunk = shrink_to_first_sign(replayer, failure);
    let (mut best, witnesses) = weigh(replayer, shrunk);
    let is_long = best.trace.made.len() > BRIEF;
    // An observer often needs less than the method that happened to notice.
    for witness in witnesses.into_iter().take(if is_long { WITNESSES } else { 1 }) {
        let shrunk = shrink_to_first_sign(replayer, witness);
        let (rival, _) = weigh(replayer, shrunk);
        if rival.culprit.method == best.culprit.method || rival.agrees_with(&best) {
            best = best.joined(rival);
        }
    }
    if best.trace.made.len() > BRIEF {
        let moved = replayer.sparing(|replayer| {
            CallShrinker::with_any_symptom(replayer, best.trace.clone()).shrink()
        });
        // A failure that has moved may have slipped to another cause.
        let (rival, _) = weigh(replayer, moved);
        if rival.agrees_with(&best) {
            best = best.joined(rival);
        }
    }
    best
}

fn shrink_to_first_sign<S: Subject>(replayer: &mut Replayer<S>, mut failure: Trace) -> Trace {
    loop {
        failure =
            replayer.sparing(|replayer| CallShrinker::keeping_symptom(replayer, failure).shrink());
        match earlier_sign(replayer, &failure) {
            Some(earlier) => failure = earlier,
            None => return failure,
        }
    }
}

/// A shorter start of the calls, followed by an observer that shows the state to be wrong already.
fn earlier_sign<S: Subject>(replayer: &mut Replayer<S>, failure: &Trace) -> Option<Trace> {
    let (course, calls) = (Course::of(replayer.model, failure), failure.calls());
    for length in (1..course.last()).step_by(calls.len().div_ceil(STARTS)) {
        if replayer.is_spent() {
            break;
        }
        let probes = probes(replayer.model, replayer.subject, failure, &course.states[length]);
        let observers = probes.into_iter().filter(|probe| probe.only_reads).map(|probe| probe.call);
        let observed: Vec<Call> = calls[..length].iter().cloned().chain(observers).collect();
        let Some(observer) =
            replayer.failure(&observed, &failure.names).and_then(|sign| sign.calls().pop())
        else {
            continue;
        };
        if let Some(sign) = sign_of(replayer, &calls[..length], &observer, &failure.names) {
            return Some(sign);
        }
    }
    None
}

/// The failure of one call after some others, if it fails there, and not already before the last of them.
fn sign_of<S: Subject>(
    replayer: &mut Replayer<S>,
    start: &[Call],
    call: &Call,
    names: &[String],
) -> Option<Trace> {
    let mut failure_after =
        |start: &[Call]| replayer.failure(&[start, std::slice::from_ref(call)].concat(), names);
    let sign = failure_after(start)?;
    failure_after(&start[..start.len() - 1]).is_none().then_some(sign)
}

/// The blame for a shrunk failure, and the failures of other methods in the place of its last call.
fn weigh<S: Subject>(replayer: &mut Replayer<S>, trace: Trace) -> (Blame, Vec<Trace>) {
    let model = replayer.model;
    let (course, calls) = (Course::of(model, &trace), trace.calls());
    let last = course.last();
    let failing = course.site(model, last);
    let (has_refused, exception_place) = match &trace.made[last].reply {
        Reply::Raised(exception) if exception.listed => (true, None),
        Reply::Raised(exception) => (true, exception.place.clone()),
        reply => (matches!(reply, Reply::Declined(_)), None),
    };
    // The guard that refuses too much here may let too much through elsewhere.
    let guard = has_refused.then(|| Site::refusal(failing.method));
    let Some(previous) = last.checked_sub(1) else {
        let suspects = guard.into_iter().collect();
        return (
            Blame { trace, culprit: failing, suspects, lone_exception: exception_place },
            Vec::new(),
        );
    };
    let (mut witnesses, mut passed) = (Vec::<Trace>::new(), Vec::new());
    let mut seen_by = vec![failing.method];
    for probe in probes(model, replayer.subject, &trace, &course.states[last]) {
        if seen_by.contains(&probe.call.method) {
            continue;
        }
        match sign_of(replayer, &calls[..last], &probe.call, &trace.names) {
            Some(witness) => {
                seen_by.push(probe.call.method);
                witnesses.push(witness);
            }
            None => passed.push(probe),
        }
    }
    // Calls that bring the specification back to a state, and yet are needed, have not brought the program back.
    let returns = (0..last).filter(|&position| course.comes_back(position));
    let mut suspects: Vec<Site> = returns.map(|position| course.site(model, position)).collect();
    let change = course.site(model, previous);
    let culprit = if !witnesses.is_empty() {
        suspects.push(change);
        suspects.remove(0)
    } else if model.spec.methods[failing.method].meaning != MethodMeaning::Axioms {
        // Every observer finds the states right, so the equality or the hash is wrong about them.
        failing
    } else if model.spec.methods[change.method].kind == MethodKind::Creation {
        // No other method sees anything wrong with the new object. All methods follow a creation, so to blame that
        // would make one fault of all those that show at once.
        suspects.push(change);
        suspects.extend(guard);
        failing
    } else if !course.comes_back(previous) && vouch_for_change(model, &course, &passed) {
        suspects.extend(guard);
        failing
    } else {
        suspects.push(failing);
        suspects.extend(guard);
        change
    };
    let lone_exception = if witnesses.is_empty() { exception_place } else { None };
    (Blame { trace, culprit, suspects, lone_exception }, witnesses)
}

/// Would the probes that passed have seen any damage by the last change that could mislead the failing call?
fn vouch_for_change(model: &Model, course: &Course, passed: &[Probe]) -> bool {
    let last = course.last();
    let (before, after) = (&course.states[last - 1], &course.states[last]);
    let answers = |state: &State, question: &Call<Option<Value>>| -> Option<Vec<Vec<Value>>> {
        let firings = model.engine().step(state, question).ok()?.firings;
        Some(firings.into_iter().map(|firing| firing.arguments).collect())
    };
    let mut damaged = vec![before.clone()];
    for (at, token) in
        after.tokens().iter().enumerate().filter(|(_, token)| !before.tokens().contains(token))
    {
        let values = wrong_values(model, model.spec.places[token.place].sort, &token.value);
        damaged.extend(
            values.into_iter().take(IMAGINED).map(|value| after.with_token(at, Some(value))),
        );
    }
    damaged.iter().all(|state| {
        let is_seen_by =
            |question: &Call<Option<Value>>| answers(state, question) != answers(after, question);
        !is_seen_by(&course.trace.made[last].call)
            || passed.iter().any(|probe| is_seen_by(&probe.question))
    })
}

/// Values that a slip might leave in the place of one.
fn wrong_values(model: &Model, sort: SortId, value: &Value) -> Vec<Value> {
    let spec = model.spec;
    if let Some(number) = value.as_i128().filter(|_| spec.sorts[sort].is_numeric()) {
        let neighbours =
            [number.saturating_add(model.step(sort)), number.saturating_sub(model.step(sort))];
        return neighbours
            .into_iter()
            .filter(|&near| model.range(sort).contains(near))
            .map(Value::number)
            .collect();
    }
    let mut values = Vec::new();
    if let Some((generator, parts)) = value.as_construction() {
        let is_chain = matches!(spec.sorts[sort].shape, Shape::Chain(_));
        for (at, &part_sort) in spec.functions[generator].arguments.iter().enumerate() {
            // The rest of a collection is left as it is, since it may be long.
            if !is_chain || part_sort != sort {
                for wrong in wrong_values(model, part_sort, &parts[at]).into_iter().take(2) {
                    values.push(Value::construct(
                        generator,
                        [&parts[..at], &[wrong], &parts[at + 1..]].concat(),
                    ));
                }
            }
        }
    }
    values.extend(simpler(model, sort, value));
    values
}
