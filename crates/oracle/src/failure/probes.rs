//! Makes *probes*: calls that can be added to a failing sequence, to look at the state that the
//! sequence has led to.
//!
//! A probe reads some place that the failing call reads. Its inputs are values that the sequence
//! has used, since those are the keys and the indices that are likely to matter.

use pertinent_semantics::{Call, Model, State, is_anonymous};
use pertinent_spec::{MethodId, MethodKind, MethodMeaning, PlaceId, SortId, SortRole, Spec, Value};

use crate::{OpenCall, Subject, Trace};

/// How many probes call one method on one object, so that a method with many inputs leaves room for
/// the other methods.
const PROBES_PER_METHOD: usize = 6;
/// How many probes there are in all. Each may cost two runs of the program.
const MOST_PROBES: usize = 48;

pub(super) struct Probe {
    pub open_call: OpenCall,
    /// The same call with results that the specification allows.
    pub call: Call,
    /// The call fires, and changes nothing.
    pub only_reads: bool,
}

/// The probes that can be made in a state of a failing trace. Those that only read come first, and
/// among them those on the object of the failing call.
pub(super) fn probes(
    model: &Model,
    subject: &impl Subject,
    trace: &Trace,
    state: &State,
) -> Vec<Probe> {
    let spec = model.spec;
    let Some(failing) = trace.made.last() else { return Vec::new() };
    let relevant_places = places_read(spec, failing.call.method);
    // An equality or a hash has no axioms, and depends on every place.
    let is_every_place_relevant =
        spec.methods[failing.call.method].meaning != MethodMeaning::Axioms;

    let mut probes = Vec::new();
    for (object, class) in state.objects() {
        for &method in &spec.classes[class].methods {
            let Some(is_result) = subject.results(method) else { continue };
            let is_relevant = is_every_place_relevant
                || places_read(spec, method).iter().any(|place| relevant_places.contains(place));
            if !is_relevant || spec.methods[method].kind == MethodKind::Creation {
                continue;
            }

            for arguments in argument_lists(spec, trace, method, is_result) {
                probes.extend(probe(model, state, Call { object, method, arguments }));
            }
        }
    }

    probes.sort_by_key(|probe| (!probe.only_reads, probe.call.object != failing.call.object));
    probes.truncate(MOST_PROBES);
    probes
}

/// The places that a method looks at, by itself or through the methods that it calls.
fn places_read(spec: &Spec, method: MethodId) -> Vec<PlaceId> {
    let mut places = Vec::new();
    let mut reached_methods = vec![method];
    let mut next = 0;
    while let Some(&method) = reached_methods.get(next) {
        next += 1;
        for axiom in spec.methods[method].axioms.iter().map(|&axiom| &spec.axioms[axiom]) {
            places.extend(axiom.pre.iter().map(|arc| arc.place));
            for request in axiom.requests() {
                if !reached_methods.contains(&request.method) {
                    reached_methods.push(request.method);
                }
            }
        }
    }
    places
}

/// A few lists of arguments for a method, with its results left open.
fn argument_lists(
    spec: &Spec,
    trace: &Trace,
    method: MethodId,
    is_result: &[bool],
) -> Vec<Vec<Option<Value>>> {
    let mut lists = vec![Vec::new()];
    for (&sort, &is_result) in spec.methods[method].parameters.iter().zip(is_result) {
        let choices = if is_result {
            vec![None]
        } else {
            likely_inputs(spec, trace, sort).into_iter().map(Some).collect()
        };

        let mut longer_lists = Vec::new();
        for choice in choices {
            for list in &lists {
                let mut longer = list.clone();
                longer.push(choice.clone());
                longer_lists.push(longer);
            }
        }
        longer_lists.truncate(PROBES_PER_METHOD);
        lists = longer_lists;
    }
    lists
}

/// The values of a sort that a trace has passed or returned, the latest first, and then the least
/// numbers.
fn likely_inputs(spec: &Spec, trace: &Trace, sort: SortId) -> Vec<Value> {
    let mut values = Vec::new();
    let mut add = |value: &Value| {
        if values.len() < PROBES_PER_METHOD && !values.contains(value) {
            values.push(value.clone());
        }
    };

    for made in trace.made.iter().rev() {
        let sorts = &spec.methods[made.call.method].parameters;
        for position in (0..sorts.len()).filter(|&position| sorts[position] == sort) {
            // A refused call has no results.
            let is_input = made.call.arguments[position].is_some();
            if is_input || made.fires() {
                add(&made.full_call().arguments[position]);
            }
        }
    }
    if spec.sorts[sort].is_numeric() && spec.sorts[sort].role != Some(SortRole::Character) {
        for number in [0, 1, 2] {
            add(&Value::Small(number));
        }
    }
    values
}

/// The probe for a call. There is none if the call passes an object that does not exist yet, has no
/// contract, or has results that a sequence cannot name beforehand.
fn probe(model: &Model, state: &State, open_call: OpenCall) -> Option<Probe> {
    let passed_objects: Vec<_> =
        open_call.arguments.iter().flatten().flat_map(Value::objects).collect();
    if passed_objects.into_iter().any(|object| state.class_of(object).is_none()) {
        return None;
    }
    let outcome = model.engine().step(state, &open_call).ok()?;
    if !outcome.admissible {
        return None;
    }

    let arguments = match outcome.firings.first() {
        Some(firing) if firing.arguments.iter().flat_map(Value::objects).any(is_anonymous) => {
            return None;
        }
        Some(firing) => firing.arguments.clone(),
        None => with_dummy_results(model.spec, &open_call)?,
    };
    let only_reads =
        !outcome.firings.is_empty() && outcome.firings.iter().all(|firing| firing.state == *state);

    let call = Call { object: open_call.object, method: open_call.method, arguments };
    Some(Probe { open_call, call, only_reads })
}

/// The arguments of a call that is to be refused, with 0 for each result. There are none if a
/// result is not a number.
fn with_dummy_results(spec: &Spec, call: &OpenCall) -> Option<Vec<Value>> {
    let mut arguments = Vec::new();
    for (input, &sort) in call.arguments.iter().zip(&spec.methods[call.method].parameters) {
        arguments.push(match input {
            Some(input) => input.clone(),
            None if spec.sorts[sort].is_numeric() => Value::Small(0),
            None => return None,
        });
    }
    Some(arguments)
}
