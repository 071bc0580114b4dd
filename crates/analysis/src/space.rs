//! Ground states for people to look at: one step at a time, or all within a bound.
//!
//! A method has calls without end. It is shown by one call for each case of its conditions, with small values.

use pertinent_semantics::symbolic::{Store, Sym};
use pertinent_semantics::{Attempt, Call, Model, Palette, Picker, Run, Situation, is_anonymous};
use pertinent_spec::{AxiomId, ClassId, MethodId, MethodKind, ObjectId, Spec, Value};
use rustc_hash::FxHashMap;

use crate::Participants;
use crate::search::{self, Move, Search};

/// For finding the cases of one method, and how many of those are shown.
const WORK: u64 = 200_000;
const CASES: usize = 4;

pub struct Transit {
    pub call: Call,
    pub fired: Vec<AxiomId>,
    pub after: Situation,
}

/// What can come of a call.
pub struct Ways {
    pub transits: Vec<Transit>,
    /// It has a contract, and keeps values in their ranges.
    pub is_admissible: bool,
    pub attempts: Vec<Attempt<Value>>,
}

pub struct Space {
    /// The first is the start.
    pub states: Vec<Situation>,
    pub edges: Vec<(usize, Call, usize)>,
    /// The states that have calls which lead beyond the bound.
    pub frontier: Vec<usize>,
}

/// The objects that a call can be made on.
pub fn receivers(spec: &Spec, here: &Situation) -> Vec<(ObjectId, ClassId)> {
    here.state
        .objects()
        .filter(|&(object, class)| !is_anonymous(object) && !spec.classes[class].opaque)
        .collect()
}

/// A missing argument is a result. Objects that have no name yet get one.
pub fn ways(model: &Model, here: &Situation, call: &Call<Option<Value>>) -> Run<Ways> {
    let mut engine = model.engine();
    engine.probing = true;
    let (attempts, outcome) =
        (engine.step(&here.state, call)?.attempts, here.try_call(model, call)?);
    let mut transits = Vec::new();
    for firing in outcome.firings {
        let (mut after, fired) = (here.sketch(), firing.fired.clone());
        if let Some(call) = after.take(model.spec, call, firing) {
            transits.push(Transit { call, fired, after });
        }
    }
    Ok(Ways { transits, is_admissible: outcome.admissible, attempts })
}

/// Calls of a method that can happen, and whether it is certain that each case has been tried. With no object, the
/// method creates one.
pub fn examples(
    model: &Model,
    here: &Situation,
    object: Option<ObjectId>,
    method: MethodId,
) -> (Vec<Transit>, bool) {
    let start = (here.state.map(|value| Sym::Ground(value.clone())), Store::default());
    let named: Vec<_> = here.state.objects().filter(|&(object, _)| !is_anonymous(object)).collect();
    let mut search = Search::starting_at(model, std::iter::once(start), &named, WORK);
    let Some(node) = search.next_node() else { return (Vec::new(), false) };
    let tried = search.attempt(
        &node,
        Move { object: object.unwrap_or(here.namer.next(model.spec)), method },
        None,
    );
    let (mut found, mut is_certain) =
        (Vec::<Transit>::new(), tried.complete && tried.stops.is_empty());
    for leaf in tried.leaves.iter().filter(|leaf| !leaf.value.1.firings.is_empty()).take(CASES) {
        // The same values in each state let paths meet.
        let mut picker = Picker::new(0, 0);
        picker.palette = Palette::Few { low: 1, count: 2 };
        let tried = node
            .witness(model, &leaf.store, &leaf.value.0, &mut picker)
            .and_then(|own| ways(model, here, &own.last).ok());
        is_certain &= tried.is_some();
        for transit in tried.into_iter().flat_map(|ways| ways.transits).take(CASES) {
            found.extend(
                found
                    .iter()
                    .all(|own| own.call != transit.call || own.after.state != transit.after.state)
                    .then_some(transit),
            );
        }
    }
    (found, is_certain)
}

/// What an object is called, or for one with no name its number.
pub fn shown_name(spec: &Spec, here: &Situation, object: ObjectId) -> String {
    let unnamed = here
        .state
        .objects()
        .filter(|&(own, _)| is_anonymous(own))
        .position(|(own, _)| own == object);
    unnamed.map_or_else(|| spec.object_name(object, &here.namer.names), |at| format!("#{}", at + 1))
}

/// Each object, with its class, and each token as its place and its value.
pub fn marking(spec: &Spec, here: &Situation) -> Vec<(String, ClassId, Vec<String>)> {
    let tokens = |object| {
        let own = here.state.tokens().iter().filter(|token| token.object == object);
        Vec::from_iter(own.map(|token| {
            let place = &spec.places[token.place];
            let mut text = format!("{} ", place.name);
            spec.write_value(&mut text, place.sort, &token.value, &|object| {
                shown_name(spec, here, object)
            });
            if place.components.is_empty() { place.name.clone() } else { text }
        }))
    };
    let objects = here.state.objects().filter(|&(_, class)| !spec.classes[class].opaque);
    objects.map(|(object, class)| (shown_name(spec, here, object), class, tokens(object))).collect()
}

impl Space {
    /// The first states that the tests of a class can reach, breadth first.
    pub fn of(model: &Model, participants: &Participants, bound: usize) -> Run<Space> {
        let (spec, start) = (model.spec, Situation::new(model, &[])?);
        let (mut known, mut pasts) =
            (FxHashMap::from_iter([(start.state.clone(), 0)]), vec![Vec::new()]);
        let (mut space, mut at) =
            (Space { states: vec![start], edges: Vec::new(), frontier: Vec::new() }, 0);
        while let Some(here) = space.states.get(at).cloned() {
            for Move { object, method } in search::moves(
                spec,
                participants,
                &receivers(spec, &here),
                pasts[at].clone().into_iter(),
            ) {
                let object = (spec.methods[method].kind != MethodKind::Creation).then_some(object);
                for Transit { call, after, .. } in examples(model, &here, object, method).0 {
                    if !known.contains_key(&after.state) && space.states.len() < bound {
                        known.insert(after.state.clone(), space.states.len());
                        pasts.push([&pasts[at][..], &[method]].concat());
                        space.states.push(after.clone());
                    }
                    match known.get(&after.state) {
                        Some(&to) => space.edges.push((at, call, to)),
                        None => space.frontier.push(at),
                    }
                }
            }
            at += 1;
        }
        space.frontier.dedup();
        Ok(space)
    }
}
