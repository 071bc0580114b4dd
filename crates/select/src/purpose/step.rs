//! How a call moves a purpose on, over ground and symbolic values alike.
//!
//! A refused call changes nothing, so a purpose sees only those of the methods that it has `refused` patterns for.

use pertinent_analysis::Participants;
use pertinent_analysis::search::Move;
use pertinent_purpose::{Position, Progress};
use pertinent_semantics::symbolic::{Sym, SymbolicEngine};
use pertinent_semantics::{Call, Domain, Engine, Model, Run, State};
use pertinent_spec::{AxiomId, ClassId, MethodId, MethodKind, ObjectId, Value};

use super::Aim;
use super::aim::{Reading, Receiver};

/// The values of a purpose's variables.
pub(super) type Captured<V> = Vec<Option<V>>;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(super) enum Fate {
    /// By this axiom, if that is known.
    Fired(Option<AxiomId>),
    /// Whatever its arguments are after so many.
    Refused(usize),
}

/// What came of a move on one symbolic path.
pub(super) struct Stepped {
    /// A refused one has only the arguments that were given.
    pub call: Call<Sym>,
    pub fate: Fate,
    pub state: State<Sym>,
    pub position: Position<Captured<Sym>>,
}

impl Reading {
    fn matches<D: Domain>(
        &self,
        engine: &mut Engine<D>,
        aim: &Aim,
        (call, fate): (&Call<D::Value>, Fate),
        captured: &Captured<D::Value>,
    ) -> Run<Option<Captured<D::Value>>> {
        let fits = match fate {
            _ if self.method != call.method || self.arguments.len() > call.arguments.len() => false,
            Fate::Fired(axiom) => !self.refused && self.axiom.is_none_or(|own| Some(own) == axiom),
            Fate::Refused(given) => self.refused && given <= self.given(engine.model),
        };
        if !fits {
            return Ok(None);
        }
        let (mut bindings, object) = (captured.clone(), D::constant(&Value::Object(call.object)));
        bindings.resize(aim.variables.len(), None);
        let is_receiver = match self.receiver {
            Receiver::Any => true,
            Receiver::Static(own) => own == call.object,
            Receiver::Variable(variable) => {
                *bindings[variable].get_or_insert(object.clone()) == object
            }
        };
        let sorts = &engine.spec.methods[self.method].parameters;
        if !is_receiver
            || !engine.match_all(
                sorts,
                &self.arguments,
                &call.arguments,
                &self.conditions,
                &mut bindings,
            )?
        {
            return Ok(None);
        }
        let objects: Vec<_> =
            aim.receivers.iter().filter_map(|&variable| bindings[variable].as_ref()).collect();
        let are_distinct =
            objects.iter().enumerate().all(|(at, object)| !objects[..at].contains(object));
        // Only what a later pattern can ask about may keep two positions apart.
        for (variable, value) in bindings.iter_mut().enumerate() {
            value.take_if(|_| !aim.kept[variable]);
        }
        bindings.truncate(bindings.iter().rposition(Option::is_some).map_or(0, |last| last + 1));
        Ok(are_distinct.then_some(bindings))
    }

    /// How many arguments a call is given: its inputs, and any results that the pattern writes.
    pub(super) fn given(&self, model: &Model) -> usize {
        model.inputs(self.method).max(self.arguments.len())
    }
}

impl Aim {
    pub(super) fn step<D: Domain>(
        &self,
        engine: &mut Engine<D>,
        from: &Position<Captured<D::Value>>,
        event: (&Call<D::Value>, Fate),
    ) -> Run<Position<Captured<D::Value>>> {
        self.purpose.try_step(from, |pattern, captured| {
            let mut matches =
                self.readings[pattern].iter().map(|own| own.matches(engine, self, event, captured));
            matches.find_map(Result::transpose).transpose()
        })
    }

    /// The refusals of a method that the purpose sees, each as a number of given arguments, the smallest first.
    pub(super) fn refusals(&self, model: &Model, method: MethodId) -> Vec<usize> {
        let readings = self.all().filter(|reading| reading.refused && reading.method == method);
        let mut counts: Vec<usize> = readings.map(|reading| reading.given(model)).collect();
        counts.sort_unstable();
        counts.dedup();
        counts
    }

    /// Makes a move with fresh inputs, on the paths that do not cut the purpose. It clears `is_exact` if there may be
    /// other outcomes.
    pub(super) fn advance(
        &self,
        engine: &mut SymbolicEngine,
        (state, position): (&State<Sym>, &Position<Captured<Sym>>),
        Move { object, method }: Move,
        is_exact: &mut bool,
    ) -> Run<Stepped> {
        let refusals = self.refusals(engine.model, method);
        let refusal = engine.domain.fork(1 + refusals.len())?.checked_sub(1).map(|at| refusals[at]);
        let arguments =
            engine.fresh_inputs(method, refusal.unwrap_or(engine.model.inputs(method)))?;
        let call = Call { object, method, arguments };
        let mut outcome = engine.step(state, &call)?;
        *is_exact &= outcome.complete;
        engine.require(outcome.admissible)?;
        let (arguments, fate, state) = match refusal {
            Some(given) => {
                engine.require(outcome.complete && outcome.firings.is_empty())?;
                (
                    call.arguments.into_iter().flatten().collect(),
                    Fate::Refused(given),
                    state.clone(),
                )
            }
            None => {
                // A program seldom uses an opaque value again where it may make a new one.
                outcome
                    .firings
                    .sort_by_key(|firing| std::cmp::Reverse(firing.opaque_values(engine.spec)));
                let firing =
                    outcome.firings.swap_remove(engine.domain.fork(outcome.firings.len())?);
                (firing.arguments, Fate::Fired(firing.fired.first().copied()), firing.state)
            }
        };
        let call = Call { object, method, arguments };
        let position = self.step(engine, position, (&call, fate))?;
        engine.require(self.purpose.progress(&position) != Progress::Cut)?;
        Ok(Stepped { call, fate, state, position })
    }
}

/// Every call on the objects that a test can name, and the creation of each that the participants has room for.
pub(super) fn moves<V: Ord>(
    model: &Model,
    participants: &Participants,
    state: &State<V>,
    named: &[(ObjectId, ClassId)],
    created: &[ClassId],
) -> Vec<Move> {
    let mut moves = Vec::new();
    for (object, part) in
        named.iter().filter_map(|&(object, class)| Some((object, participants.part(class)?)))
    {
        moves.extend(
            part.mutators.iter().chain(&part.observers).map(|&method| Move { object, method }),
        );
    }
    let object = ObjectId((model.spec.objects.count() + created.len()) as u32);
    let has_room =
        |class: ClassId, most| created.iter().filter(|&&own| own == class).count() < most;
    for part in participants
        .parts
        .iter()
        .filter(|part| has_room(part.class, part.most) && !state.knows(object))
    {
        moves.extend(part.creations.iter().map(|&method| Move { object, method }));
    }
    moves
}

/// The classes of the objects that a test has created, after one more step.
pub(super) fn created_after(model: &Model, created: &[ClassId], stepped: &Stepped) -> Vec<ClassId> {
    let method = &model.spec.methods[stepped.call.method];
    let creates = method.kind == MethodKind::Creation && matches!(stepped.fate, Fate::Fired(_));
    created.iter().copied().chain(creates.then_some(method.class)).collect()
}
