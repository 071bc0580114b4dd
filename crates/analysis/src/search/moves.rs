//! The moves that a test can make next, and the successor function, which makes one symbolically.

use pertinent_semantics::symbolic::{Sym, SymbolicEngine};
use pertinent_semantics::{Call, CallOutcome, Run, State};
use pertinent_spec::{ClassId, Method, MethodId, MethodKind, ObjectId, Spec};

use crate::{Participant, Participants, types_within};

/// A call without its arguments: a method, and the object to call it on or to create.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Move {
    pub object: ObjectId,
    pub method: MethodId,
}

/// What comes of a move on one symbolic path.
#[derive(Debug)]
pub struct TriedMove {
    /// The move with its unknown inputs. Its results are `None`.
    pub call: Call<Option<Sym>>,
    pub outcome: CallOutcome<Sym>,
}

/// The call of a move, with a fresh unknown for each of its first `inputs` parameters. An argument
/// that is an object is one of those in `named`.
pub fn fresh_call(
    engine: &mut SymbolicEngine,
    named: &[(ObjectId, ClassId)],
    Move { object, method }: Move,
    inputs: usize,
) -> Run<Call<Option<Sym>>> {
    named.clone_into(&mut engine.domain.objects);
    Ok(Call { object, method, arguments: engine.fresh_inputs(method, inputs)? })
}

/// The successor function: makes a move from a state, with the arguments of [`fresh_call`].
///
/// It follows one path, so a search runs it inside `explore`. It does not rule out a call that has
/// no contract: the outcome says whether the call is admissible.
pub fn try_move(
    engine: &mut SymbolicEngine,
    state: &State<Sym>,
    named: &[(ObjectId, ClassId)],
    next: Move,
    inputs: usize,
) -> Run<TriedMove> {
    let call = fresh_call(engine, named, next, inputs)?;
    let outcome = engine.step(state, &call)?;
    Ok(TriedMove { call, outcome })
}

/// Every call on the `named` objects, and the creation of each further object that the participants
/// allow. `created` has the class of each object that the test has created so far.
pub fn all_moves<V: Ord>(
    spec: &Spec,
    participants: &Participants,
    state: &State<V>,
    named: &[(ObjectId, ClassId)],
    created: &[ClassId],
) -> Vec<Move> {
    let mut moves = Vec::new();
    for &(object, class) in named {
        if let Some(participant) = participants.for_class(class) {
            moves.extend(moves_on(object, &participant.mutators));
            moves.extend(moves_on(object, &participant.observers));
        }
    }

    let new_object = next_object(spec, created);
    for participant in &participants.classes {
        if has_room(participant, created) && !state.knows(new_object) {
            moves.extend(moves_on(new_object, &participant.creations));
        }
    }
    moves
}

/// The moves that are worth making after calls of the `past` methods, in a test of the focus.
///
/// Unlike [`all_moves`], it calls the observers of the focus only. And creations that need no
/// object come first and in the order of their classes, since any other order leads to the same
/// states.
pub fn pruned_moves(
    spec: &Spec,
    participants: &Participants,
    named: &[(ObjectId, ClassId)],
    past: impl Iterator<Item = MethodId>,
) -> Vec<Move> {
    let focus = participants.focus;
    let past: Vec<&Method> = past.map(|method| &spec.methods[method]).collect();
    let past_creations = past.iter().filter(|method| method.kind == MethodKind::Creation);
    let created: Vec<ClassId> = past_creations.map(|method| method.class).collect();
    let has_focus = named.iter().any(|&(_, class)| class == focus);
    let focus_needs_objects = participants.for_class(focus).is_some_and(|participant| {
        participant.creations.iter().any(|&method| takes_objects(spec, method))
    });

    // Before the focus exists, a call is only of use to prepare an argument for its creation.
    let mut moves = Vec::new();
    if has_focus || focus_needs_objects {
        for &(object, class) in named {
            let Some(participant) = participants.for_class(class) else { continue };
            moves.extend(moves_on(object, &participant.mutators));
            if class == focus {
                moves.extend(moves_on(object, &participant.observers));
            }
        }
    }

    let new_object = next_object(spec, &created);
    for participant in &participants.classes {
        if !has_room(participant, &created) {
            continue;
        }
        let is_in_order = past.last().is_none_or(|last| {
            last.kind == MethodKind::Creation && last.class <= participant.class
        });
        let is_missing_focus = participant.class == focus && !has_focus;
        for &method in &participant.creations {
            if is_in_order || takes_objects(spec, method) || is_missing_focus {
                moves.push(Move { object: new_object, method });
            }
        }
    }
    moves
}

fn moves_on(object: ObjectId, methods: &[MethodId]) -> impl Iterator<Item = Move> {
    methods.iter().map(move |&method| Move { object, method })
}

/// The identity of the next object to be created. Created objects are numbered after the static
/// ones.
fn next_object(spec: &Spec, created: &[ClassId]) -> ObjectId {
    ObjectId((spec.objects.count() + created.len()) as u32)
}

/// May a test create one more object of a participant's class?
fn has_room(participant: &Participant, created: &[ClassId]) -> bool {
    created.iter().filter(|&&class| class == participant.class).count() < participant.most_objects
}

fn takes_objects(spec: &Spec, method: MethodId) -> bool {
    !types_within(spec, &spec.methods[method].parameters).is_empty()
}
