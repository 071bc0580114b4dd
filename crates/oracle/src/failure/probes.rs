//! Calls that can be added to a sequence to look at the state that it has led to.

use pertinent_semantics::{Call, Model, State, is_anonymous};
use pertinent_spec::{MethodId, MethodKind, MethodMeaning, PlaceId, Role, SortId, Spec, Value};

use crate::{Made, Subject, Trace};

/// Calls of one method on one object, and calls in all.
const PER_METHOD: usize = 6;
const PROBES: usize = 48;

pub(super) struct Probe {
    /// With its inputs alone.
    pub question: Call<Option<Value>>,
    /// With results that the specification allows.
    pub call: Call,
    /// It fires, and changes nothing.
    pub only_reads: bool,
}

/// The places that a method looks at, by itself or through the methods that it calls.
fn places_read(spec: &Spec, method: MethodId) -> Vec<PlaceId> {
    let (mut methods, mut places, mut next) = (vec![method], Vec::new(), 0);
    while let Some(&method) = methods.get(next) {
        next += 1;
        for axiom in spec.methods[method].axioms.iter().map(|&axiom| &spec.axioms[axiom]) {
            places.extend(axiom.pre.iter().map(|arc| arc.place));
            for request in axiom.requests() {
                if !methods.contains(&request.method) {
                    methods.push(request.method);
                }
            }
        }
    }
    places
}

/// The values of a sort that the calls have passed or returned, the latest first, and then the least numbers.
fn values_of(spec: &Spec, trace: &Trace, sort: SortId) -> Vec<Value> {
    let mut values = Vec::new();
    for Made { call, event: (event, fires), .. } in trace.made.iter().rev() {
        for (at, &parameter) in spec.methods[call.method].parameters.iter().enumerate() {
            // A refused call has no results.
            if parameter == sort && (*fires || call.arguments[at].is_some()) {
                values.push(event.arguments[at].clone());
            }
        }
    }
    if spec.sorts[sort].is_numeric() && spec.sorts[sort].role != Some(Role::Character) {
        values.extend([0, 1, 2].map(Value::Small));
    }
    let mut distinct = Vec::new();
    for value in values {
        if distinct.len() < PER_METHOD && !distinct.contains(&value) {
            distinct.push(value);
        }
    }
    distinct
}

/// Some lists of arguments for a method, with its results left open.
fn argument_lists(
    spec: &Spec,
    trace: &Trace,
    method: MethodId,
    results: &[bool],
) -> Vec<Vec<Option<Value>>> {
    let mut lists = vec![Vec::new()];
    for (&sort, &is_result) in spec.methods[method].parameters.iter().zip(results) {
        let choices = if is_result {
            vec![None]
        } else {
            values_of(spec, trace, sort).into_iter().map(Some).collect()
        };
        let extended = choices.iter().flat_map(|choice| {
            lists.iter().map(move |list: &Vec<Option<Value>>| {
                [&list[..], std::slice::from_ref(choice)].concat()
            })
        });
        lists = extended.take(PER_METHOD).collect();
    }
    lists
}

/// `None` if the call has no contract, or has results that a sequence cannot name beforehand.
fn probe(model: &Model, state: &State, question: Call<Option<Value>>) -> Option<Probe> {
    let passed = question.arguments.iter().flatten().flat_map(Value::objects);
    if passed.into_iter().any(|object| state.class_of(object).is_none()) {
        return None;
    }
    let outcome =
        model.engine().step(state, &question).ok().filter(|outcome| outcome.admissible)?;
    let arguments = match outcome.firings.first() {
        Some(firing) if firing.arguments.iter().flat_map(Value::objects).any(is_anonymous) => {
            return None;
        }
        Some(firing) => firing.arguments.clone(),
        None => {
            let stand_in =
                |sort: SortId| model.spec.sorts[sort].is_numeric().then_some(Value::Small(0));
            let typed =
                question.arguments.iter().zip(&model.spec.methods[question.method].parameters);
            typed
                .map(|(given, &sort)| given.clone().or_else(|| stand_in(sort)))
                .collect::<Option<_>>()?
        }
    };
    let only_reads =
        !outcome.firings.is_empty() && outcome.firings.iter().all(|firing| firing.state == *state);
    Some(Probe {
        call: Call { object: question.object, method: question.method, arguments },
        question,
        only_reads,
    })
}

/// Calls in a state that look at some place which the failing call of a trace looks at. Those that only read come first.
pub(super) fn probes(
    model: &Model,
    subject: &impl Subject,
    trace: &Trace,
    state: &State,
) -> Vec<Probe> {
    let spec = model.spec;
    let Some(failing) = trace.made.last() else { return Vec::new() };
    let places = places_read(spec, failing.call.method);
    let compares_states = spec.methods[failing.call.method].meaning != MethodMeaning::Axioms;
    let mut probes = Vec::new();
    for (object, class) in state.objects() {
        for &method in &spec.classes[class].methods {
            let Some(results) = subject.results(method) else { continue };
            let is_related = compares_states
                || places_read(spec, method).iter().any(|place| places.contains(place));
            if is_related && spec.methods[method].kind != MethodKind::Creation {
                let lists = argument_lists(spec, trace, method, results).into_iter();
                probes.extend(lists.filter_map(|arguments| {
                    probe(model, state, Call { object, method, arguments })
                }));
            }
        }
    }
    probes.sort_by_key(|probe| (!probe.only_reads, probe.call.object != failing.call.object));
    probes.truncate(PROBES);
    probes
}
