//! Finds the *culprit* of a failure: the call that spoilt the state, or that answered wrongly.
//!
//! The failure is first shrunk until every call is needed, and no observer sees anything wrong
//! before the last two calls. So the fault is likely to be in the failing call or in the change
//! before it. To tell which, other calls, the *probes*, are made in the place of the failing call.
//! A probe that fails too is a *witness*: it shows that the state was wrong already.
//!
//! Damage that no method can see until later calls have been made may be put down to one of those.

use pertinent_semantics::{Call, Model, State};
use pertinent_spec::{MethodKind, MethodMeaning, SortId, SortShape, Value};

use super::probes::{Probe, probes};
use super::spec_trace::{Site, SpecTrace};
use crate::replayer::Replayer;
use crate::shrink::CallShrinker;
use crate::simpler::simpler;
use crate::{OpenCall, Reply, Subject, Trace};

/// After how many prefixes of a sequence the observers are asked, at a run for each. A longer
/// sequence has them spread evenly over it.
const OBSERVED_PREFIXES: usize = 24;
/// A failure of up to this many calls is easy to read, and is not worth further shrinking.
const SHORT_FAILURE: usize = 4;
/// How many witnesses of a longer failure are shrunk, in the hope that one needs fewer calls.
const SHRUNK_WITNESSES: usize = 3;
/// How many wrong values are imagined for one token. Each is evaluated for every probe.
const WRONG_VALUES_PER_TOKEN: usize = 12;
/// How many of those come from one part of a structure, so that the other parts get a turn.
const WRONG_VALUES_PER_PART: usize = 2;

/// What the experiments on one failure have found.
pub(super) struct Blame {
    /// The shortest calls that were found to show the failure.
    pub trace: Trace,
    pub culprit: Site,
    /// Other sites that the experiments have not cleared.
    suspects: Vec<Site>,
    /// Where the last call raised an exception that is no refusal, if the failure has no witness.
    exception_place: Option<String>,
}

impl Blame {
    /// Whether two failures may well have the same cause.
    pub(super) fn agrees_with(&self, rival: &Blame) -> bool {
        self.culprit == rival.culprit
            || self.suspects.contains(&rival.culprit)
            || rival.suspects.contains(&self.culprit)
            || (self.exception_place.is_some() && self.exception_place == rival.exception_place)
    }

    /// Of two blames for one failure, the blame with fewer calls. The culprit of the other stays a
    /// suspect.
    fn merged(self, rival: Blame) -> Blame {
        let is_rival_shorter = rival.trace.made.len() < self.trace.made.len();
        let (mut kept, dropped) = if is_rival_shorter { (rival, self) } else { (self, rival) };
        kept.suspects.push(dropped.culprit);
        kept
    }

    fn is_long(&self) -> bool {
        self.trace.made.len() > SHORT_FAILURE
    }
}

/// Shrinks a failure as far as it goes, whichever method then shows it, and finds its culprit.
pub(super) fn blame<S: Subject>(replayer: &mut Replayer<S>, failure: Trace) -> Blame {
    let shrunk = shrink_to_first_sign(replayer, failure);
    let (mut best, witnesses) = find_culprit(replayer, shrunk);

    // An observer often needs fewer calls than the method that happened to notice.
    let witness_count = if best.is_long() { SHRUNK_WITNESSES } else { 1 };
    for witness in witnesses.into_iter().take(witness_count) {
        let shrunk = shrink_to_first_sign(replayer, witness);
        let (rival, _) = find_culprit(replayer, shrunk);
        if rival.culprit.method == best.culprit.method || rival.agrees_with(&best) {
            best = best.merged(rival);
        }
    }

    if best.is_long() {
        let shrunk = replayer.with_reserve(|replayer| {
            CallShrinker::with_any_symptom(replayer, best.trace.clone()).shrink()
        });
        // A failure whose symptom has changed may have slipped to another cause.
        let (rival, _) = find_culprit(replayer, shrunk);
        if rival.agrees_with(&best) {
            best = best.merged(rival);
        }
    }
    best
}

/// Shrinks a failure, and moves it back to the first point at which an observer sees a wrong state.
fn shrink_to_first_sign<S: Subject>(replayer: &mut Replayer<S>, mut failure: Trace) -> Trace {
    loop {
        failure = replayer
            .with_reserve(|replayer| CallShrinker::keeping_symptom(replayer, failure).shrink());
        match earlier_sign(replayer, &failure) {
            Some(earlier) => failure = earlier,
            None => return failure,
        }
    }
}

/// A prefix of a failure's calls, followed by an observer that shows the state to be wrong already.
fn earlier_sign<S: Subject>(replayer: &mut Replayer<S>, failure: &Trace) -> Option<Trace> {
    let spec_trace = SpecTrace::of(replayer.model, failure);
    let calls = failure.calls();
    let stride = calls.len().div_ceil(OBSERVED_PREFIXES);

    for length in (1..spec_trace.failing_position()).step_by(stride) {
        if replayer.is_spent() {
            break;
        }
        let prefix = &calls[..length];

        // Observers change nothing, so one run can ask them all.
        let probes = probes(replayer.model, replayer.subject, failure, &spec_trace.states[length]);
        let observers = probes.into_iter().filter(|probe| probe.only_reads).map(|probe| probe.call);
        let with_observers: Vec<Call> = prefix.iter().cloned().chain(observers).collect();

        if let Some(run) = replayer.failure(&with_observers, &failure.names)
            && let Some(observer) = run.made.last()
            && let Some(sign) = new_failure(replayer, prefix, observer.full_call(), &failure.names)
        {
            return Some(sign);
        }
    }
    None
}

/// The failure of a call after a prefix, if the call does not fail already before the last call of
/// that prefix.
fn new_failure<S: Subject>(
    replayer: &mut Replayer<S>,
    prefix: &[Call],
    call: &Call,
    names: &[String],
) -> Option<Trace> {
    let mut failure_after =
        |prefix: &[Call]| replayer.failure(&[prefix, std::slice::from_ref(call)].concat(), names);

    let failure = failure_after(prefix)?;
    let fails_earlier = failure_after(&prefix[..prefix.len() - 1]).is_some();
    if fails_earlier { None } else { Some(failure) }
}

/// What came of making probes in the place of a failing call.
#[derive(Default)]
struct ProbeResults {
    /// The runs in which a probe failed, with at most one for each method.
    witnesses: Vec<Trace>,
    passed: Vec<Probe>,
}

fn run_probes<S: Subject>(replayer: &mut Replayer<S>, spec_trace: &SpecTrace) -> ProbeResults {
    let trace = spec_trace.trace;
    let last = spec_trace.failing_position();
    let calls = trace.calls();

    let mut results = ProbeResults::default();
    let mut failing_methods = vec![trace.made[last].call.method];
    for probe in probes(replayer.model, replayer.subject, trace, &spec_trace.states[last]) {
        if failing_methods.contains(&probe.call.method) {
            continue;
        }
        if let Some(witness) = new_failure(replayer, &calls[..last], &probe.call, &trace.names) {
            failing_methods.push(probe.call.method);
            results.witnesses.push(witness);
        } else {
            results.passed.push(probe);
        }
    }
    results
}

/// The blame for a shrunk failure, and the witnesses of that failure.
fn find_culprit<S: Subject>(replayer: &mut Replayer<S>, trace: Trace) -> (Blame, Vec<Trace>) {
    let spec_trace = SpecTrace::of(replayer.model, &trace);
    let last = spec_trace.failing_position();
    let probed =
        if last == 0 { ProbeResults::default() } else { run_probes(replayer, &spec_trace) };
    let (culprit, suspects) = culprit_and_suspects(replayer.model, &spec_trace, &probed);

    let exception_place = match &trace.made[last].reply {
        Reply::Raised(exception) if !exception.listed && probed.witnesses.is_empty() => {
            exception.place.clone()
        }
        _ => None,
    };
    (Blame { trace, culprit, suspects, exception_place }, probed.witnesses)
}

fn culprit_and_suspects(
    model: &Model,
    spec_trace: &SpecTrace,
    probed: &ProbeResults,
) -> (Site, Vec<Site>) {
    let last = spec_trace.failing_position();
    let failing = spec_trace.site(model, last);

    // The guard that refuses too much here may let too much through elsewhere.
    let has_refused =
        matches!(spec_trace.trace.made[last].reply, Reply::Raised(_) | Reply::Declined(_));
    let guard = has_refused.then(|| Site::refusal(failing.method));
    if last == 0 {
        return (failing, Vec::from_iter(guard));
    }

    // A call that brings the specification back to an earlier state, and yet is needed for the
    // failure, has not brought the program back.
    let revisits = (0..last).filter(|&position| spec_trace.revisits_state(position));
    let mut suspects: Vec<Site> =
        revisits.map(|position| spec_trace.site(model, position)).collect();
    let change = spec_trace.site(model, last - 1);

    if !probed.witnesses.is_empty() {
        // The state is wrong. The first of those calls is to blame, or else the last change.
        suspects.push(change);
        let culprit = suspects.remove(0);
        return (culprit, suspects);
    }
    if model.spec.methods[failing.method].meaning != MethodMeaning::Axioms {
        // Every observer finds the states right, so the equality or the hash is wrong about them.
        return (failing, suspects);
    }

    let culprit = if model.spec.methods[change.method].kind == MethodKind::Creation {
        // No other method sees anything wrong with the new object. Every method follows a creation,
        // so to blame the creation would make one fault of all the faults that show at once.
        suspects.push(change);
        failing
    } else if !spec_trace.revisits_state(last - 1)
        && probes_clear_last_change(model, spec_trace, &probed.passed)
    {
        failing
    } else {
        suspects.push(failing);
        change
    };
    suspects.extend(guard);
    (culprit, suspects)
}

/// Whether the probes that passed would have seen any damage by the last change that could mislead
/// the failing call. Only the damage that [`damaged_states`] imagines is considered.
fn probes_clear_last_change(model: &Model, spec_trace: &SpecTrace, passed: &[Probe]) -> bool {
    let last = spec_trace.failing_position();
    let failing_call = &spec_trace.trace.made[last].call;
    let right_state = &spec_trace.states[last];

    damaged_states(model, &spec_trace.states[last - 1], right_state).iter().all(|damaged| {
        let sees_damage = |call: &OpenCall| {
            allowed_arguments(model, damaged, call) != allowed_arguments(model, right_state, call)
        };
        !sees_damage(failing_call) || passed.iter().any(|probe| sees_damage(&probe.open_call))
    })
}

/// The arguments of each firing of a call, if the specification gives an answer.
fn allowed_arguments(model: &Model, state: &State, call: &OpenCall) -> Option<Vec<Vec<Value>>> {
    let firings = model.engine().step(state, call).ok()?.firings;
    Some(firings.into_iter().map(|firing| firing.arguments).collect())
}

/// States that a faulty change from `before` might leave in the place of `after`: the change did
/// nothing, or it put one wrong token.
fn damaged_states(model: &Model, before: &State, after: &State) -> Vec<State> {
    let mut states = vec![before.clone()];
    for (index, token) in after.tokens().iter().enumerate() {
        if before.tokens().contains(token) {
            continue;
        }
        let sort = model.spec.places[token.place].sort;
        let values = wrong_values(model, sort, &token.value);
        for value in values.into_iter().take(WRONG_VALUES_PER_TOKEN) {
            states.push(after.with_token(index, Some(value)));
        }
    }
    states
}

/// Values that a slip might leave in the place of a value: a number that is off by one, a structure
/// with such a number in it, or a simpler value.
fn wrong_values(model: &Model, sort: SortId, value: &Value) -> Vec<Value> {
    let spec = model.spec;
    if spec.sorts[sort].is_numeric()
        && let Some(number) = value.as_i128()
    {
        let step = model.step(sort);
        return [number.saturating_add(step), number.saturating_sub(step)]
            .into_iter()
            .filter(|&neighbour| model.range(sort).contains(neighbour))
            .map(Value::number)
            .collect();
    }

    let mut values = Vec::new();
    if let Some((generator, parts)) = value.as_construction() {
        let is_collection = matches!(spec.sorts[sort].shape, SortShape::Chain(_));
        for (index, &part_sort) in spec.functions[generator].arguments.iter().enumerate() {
            // The rest of a collection is left as it is, since it may be long.
            if is_collection && part_sort == sort {
                continue;
            }
            let wrong_parts = wrong_values(model, part_sort, &parts[index]);
            for wrong_part in wrong_parts.into_iter().take(WRONG_VALUES_PER_PART) {
                let mut changed = parts.to_vec();
                changed[index] = wrong_part;
                values.push(Value::construct(generator, changed));
            }
        }
    }
    values.extend(simpler(model, sort, value));
    values
}
