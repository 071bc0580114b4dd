//! Ground states for people to look at: one step at a time in the simulator, or all the states
//! within a bound in a picture.
//!
//! A method has endlessly many calls. It is shown by one call for each case of its conditions, with
//! small values, so the states here are a sample of those that can be reached.

use pertinent_semantics::symbolic::Store;
use pertinent_semantics::{
    AxiomAttempt, Call, Model, Palette, Picker, Run, Situation, State, is_anonymous,
};
use pertinent_spec::{AxiomId, ClassId, MethodId, MethodKind, ObjectId, PlaceId, Spec, Value};
use rustc_hash::FxHashMap;

use crate::Participants;
use crate::search::{Frontier, Move, StateSearch, pruned_moves, to_symbolic};

/// The work for finding the cases of one method. It is one move, so this is seldom reached.
const WORK: u64 = 200_000;

/// How many cases of a method are shown, and how many outcomes of each. More would crowd a picture.
const CASES: usize = 4;

/// One way in which a call can happen.
pub struct CallFiring {
    /// The call with its results.
    pub call: Call,
    pub fired: Vec<AxiomId>,
    pub after: Situation,
}

/// All that can come of a call.
pub struct CallFirings {
    pub firings: Vec<CallFiring>,
    /// The call has a contract, and keeps values in their ranges.
    pub is_admissible: bool,
    /// How near each axiom came to firing, which explains a refusal.
    pub attempts: Vec<AxiomAttempt<Value>>,
}

/// A graph of ground states.
pub struct ReachableStates {
    /// The first state is the start.
    pub states: Vec<Situation>,
    /// Each call, between the indices of its source and its target.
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

/// Makes a call in every way that it can happen. An argument that is `None` is a result. The
/// objects that the call creates or hands out get names.
pub fn firings_of(model: &Model, here: &Situation, call: &Call<Option<Value>>) -> Run<CallFirings> {
    let mut prober = model.engine();
    prober.probing = true;
    let attempts = prober.step(&here.state, call)?.attempts;

    let outcome = here.try_call(model, call)?;
    let mut transits = Vec::new();
    for firing in outcome.firings {
        let fired = firing.fired.clone();
        let mut after = here.scratch_copy();
        if let Some(call) = after.take(model.spec, call, firing) {
            transits.push(CallFiring { call, fired, after });
        }
    }
    Ok(CallFirings { firings: transits, is_admissible: outcome.admissible, attempts })
}

/// Some calls of a method that can happen, and whether it is certain that each case has been tried.
/// `object` is `None` for a method that creates one.
pub fn example_calls(
    model: &Model,
    here: &Situation,
    object: Option<ObjectId>,
    method: MethodId,
) -> (Vec<CallFiring>, bool) {
    let start = (to_symbolic(&here.state), Store::default());
    let named: Vec<_> = here.state.objects().filter(|&(object, _)| !is_anonymous(object)).collect();
    let mut search = StateSearch::starting_at(model, [start], &named, WORK);
    let Some(node) = search.next_node() else { return (Vec::new(), false) };
    let object = object.unwrap_or(here.namer.next(model.spec));
    let paths = search.attempt(&node, Move { object, method }, None);

    let mut examples: Vec<CallFiring> = Vec::new();
    let mut is_certain = paths.complete && paths.stops.is_empty();
    let firing_paths = paths.leaves.iter().filter(|path| !path.value.outcome.firings.is_empty());
    for path in firing_paths.take(CASES) {
        // With the same few values in each state, different paths meet in one state.
        let mut picker = Picker::new(0, 0);
        picker.palette = Palette::Few { low: 1, count: 2 };
        let witness = node.witness(model, &path.store, &path.value.call, &mut picker);
        let Some(Ok(ways)) = witness.map(|witness| firings_of(model, here, &witness.last)) else {
            is_certain = false;
            continue;
        };

        for transit in ways.firings.into_iter().take(CASES) {
            let is_known = examples.iter().any(|example| {
                example.call == transit.call && example.after.state == transit.after.state
            });
            if !is_known {
                examples.push(transit);
            }
        }
    }
    (examples, is_certain)
}

/// An object's name, or `#1`, `#2` and so on for the objects that have none.
pub fn shown_name(spec: &Spec, here: &Situation, object: ObjectId) -> String {
    let mut unnamed = here.state.objects().map(|(id, _)| id).filter(|&id| is_anonymous(id));
    match unnamed.position(|id| id == object) {
        Some(index) => format!("#{}", index + 1),
        None => spec.object_name(object, &here.namer.names),
    }
}

/// The name and the class of each object, and the text of each of its tokens.
pub fn marking(spec: &Spec, here: &Situation) -> Vec<(String, ClassId, Vec<String>)> {
    let mut marking = Vec::new();
    for (object, class) in here.state.objects() {
        if spec.classes[class].opaque {
            continue;
        }
        let tokens = here.state.tokens().iter().filter(|token| token.object == object);
        let texts = tokens.map(|token| token_text(spec, here, token.place, &token.value)).collect();
        marking.push((shown_name(spec, here, object), class, texts));
    }
    marking
}

/// The name of a token's place, then its value if the place's tokens have one.
fn token_text(spec: &Spec, here: &Situation, place: PlaceId, value: &Value) -> String {
    let place = &spec.places[place];
    if place.components.is_empty() {
        return place.name.clone();
    }
    let mut text = format!("{} ", place.name);
    spec.write_value(&mut text, place.sort, value, &|object| shown_name(spec, here, object));
    text
}

impl ReachableStates {
    /// The first `bound` states that the tests of a class can reach, breadth first.
    pub fn of(model: &Model, participants: &Participants, bound: usize) -> Run<ReachableStates> {
        let spec = model.spec;
        let start = Situation::new(model, &[])?;
        let mut indices: FxHashMap<State, usize> = FxHashMap::default();
        indices.insert(start.state.clone(), 0);
        let mut space =
            ReachableStates { states: vec![start], edges: Vec::new(), frontier: Vec::new() };

        // Each entry is the index of a state, and the methods that were called to reach it.
        let mut unvisited: Frontier<(usize, Vec<MethodId>)> = Frontier::default();
        unvisited.push((0, Vec::new()));
        while let Some((source, past)) = unvisited.pop() {
            let here = space.states[source].clone();
            let named = receivers(spec, &here);
            let moves = pruned_moves(spec, participants, &named, past.iter().copied());
            for Move { object, method } in moves {
                let creates = spec.methods[method].kind == MethodKind::Creation;
                let receiver = if creates { None } else { Some(object) };
                let (transits, _) = example_calls(model, &here, receiver, method);
                for CallFiring { call, after, .. } in transits {
                    if let Some(&target) = indices.get(&after.state) {
                        space.edges.push((source, call, target));
                    } else if space.states.len() < bound {
                        let target = space.states.len();
                        indices.insert(after.state.clone(), target);
                        space.states.push(after);
                        space.edges.push((source, call, target));
                        unvisited.push((target, [&past[..], &[method]].concat()));
                    } else {
                        space.frontier.push(source);
                    }
                }
            }
        }
        space.frontier.dedup();
        Ok(space)
    }
}
