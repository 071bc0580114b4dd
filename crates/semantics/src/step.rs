//! The step of a whole system: an event, and then internal transitions until none can fire.
//!
//! A state in which no transition can fire is *stable*, or *at rest*. Tests see only such states.
//! Transitions fire in every possible order, so one event can lead to several.

use pertinent_spec::schedule::{self, RuleStep, SyncMove};
use pertinent_spec::{AxiomId, ClassId, MethodKind, ObjectId, Synchronisation, Value, deep};
use rustc_hash::FxHashSet;

use crate::fire::{Withheld, rests_before};
use crate::{AxiomAttempt, Call, Domain, Engine, Firing, Run, State, Stop, limits};

/// All that can come of one call in one state.
#[derive(Clone, Debug)]
pub struct CallOutcome<V = Value> {
    /// The ways in which the call can happen. If there are none and the outcome is `complete`, the
    /// call is refused.
    pub firings: Vec<Firing<V>>,
    /// Whether there are no other firings.
    pub complete: bool,
    /// Whether a test may make the call: it has a contract, keeps all values in their ranges, and
    /// does not turn on the rounding of a fraction.
    pub admissible: bool,
    /// Whether every `Assume` that the call meets allows it.
    pub has_contract: bool,
    /// Why the axioms gave no answer to a call that has no contract. They need not give one.
    pub stop: Option<Box<Stop>>,
    /// The tries of axioms, if the engine probes.
    pub attempts: Vec<AxiomAttempt<V>>,
}

impl<D: Domain> Engine<'_, D> {
    /// Adds an object to the state, with the initial tokens of its class.
    pub(crate) fn create(
        &mut self,
        state: &mut State<D::Value>,
        object: ObjectId,
        class: ClassId,
    ) -> Run<()> {
        state.add_object(object, class);
        self.classes.push((object, class));
        for arc in &self.spec.classes[class].initial {
            let token = self.evaluate(&arc.token, &[])?;
            state.put(object, arc.place, token);
        }
        Ok(())
    }

    /// The states in which a test can start: the static objects, at rest.
    pub fn start(&mut self) -> Run<Vec<State<D::Value>>> {
        let mut state = State::default();
        for object in self.spec.objects.ids() {
            self.create(&mut state, object, self.spec.objects[object].class)?;
        }
        let rested = self.stabilise(Firing::idle(state), None)?;
        Ok(rested.into_iter().map(|firing| firing.state).collect())
    }

    /// Makes one call. A missing argument is a result.
    pub fn step(
        &mut self,
        state: &State<D::Value>,
        call: &Call<Option<D::Value>>,
    ) -> Run<CallOutcome<D::Value>> {
        self.partial = false;
        self.outside_contract = false;
        self.near.count = 0;
        self.classes.clear();
        self.classes.extend(state.objects());

        let (firings, stop) = match self.rested_firings(state, call) {
            Ok(firings) => (firings, None),
            Err(stop) if self.outside_contract && *stop != Stop::Infeasible => {
                (Vec::new(), Some(stop))
            }
            Err(stop) => return Err(stop),
        };

        let has_contract = !self.outside_contract;
        let mut admissible = has_contract
            && self.arguments_in_range(call.method, call.arguments.iter().map(Option::as_ref))?;
        for firing in &firings {
            admissible = admissible && self.firing_in_range(call.method, firing)?;
        }
        admissible = admissible && D::is_robust(self, state, call, &firings)?;

        Ok(CallOutcome {
            firings,
            complete: !self.partial && stop.is_none(),
            admissible,
            has_contract,
            stop,
            attempts: std::mem::take(&mut self.attempts),
        })
    }

    fn rested_firings(
        &mut self,
        state: &State<D::Value>,
        call: &Call<Option<D::Value>>,
    ) -> Run<Vec<Firing<D::Value>>> {
        let mut firings = Vec::new();
        for firing in self.invoke(state, call.object, call.method, &call.arguments)? {
            firings.extend(self.stabilise(firing, None)?);
        }
        Ok(firings)
    }

    /// The entries under `Refusals` that describe a call.
    pub fn refusals(
        &mut self,
        state: &State<D::Value>,
        call: &Call<Option<D::Value>>,
    ) -> Run<Vec<AxiomId>> {
        let spec = self.spec;
        let called = &spec.methods[call.method];
        let mut state = state.clone();
        if called.kind == MethodKind::Creation && !state.knows(call.object) {
            self.create(&mut state, call.object, called.class)?;
        }

        let class = state.class_of(call.object);
        let dispatched = class.and_then(|class| spec.dispatch(class, call.method));
        let method = &spec.methods[dispatched.unwrap_or(call.method)];
        self.applicable(&state, call.object, &method.refusals, &call.arguments)
    }

    /// The states after an event with `..`, `//` or `+`.
    pub(crate) fn compound_step(
        &mut self,
        state: &State<D::Value>,
        event: &Synchronisation<Call<Option<D::Value>>>,
    ) -> Run<Vec<State<D::Value>>> {
        self.classes.extend(state.objects());
        let mut reached = Vec::new();
        for moves in schedule::alternatives(event) {
            let mut branches = vec![(state.clone(), Withheld::new())];
            for (index, current) in moves.iter().enumerate() {
                let may_rest = match moves.get(index + 1) {
                    Some(SyncMove::Bracket(next)) => rests_before(Some(next)),
                    _ => true,
                };
                for (state, mut withheld) in std::mem::take(&mut branches) {
                    let firings = self.make_move(current, state, &mut withheld, may_rest)?;
                    branches
                        .extend(firings.into_iter().map(|firing| (firing.state, withheld.clone())));
                }
            }
            reached.extend(branches.into_iter().map(|(state, _)| state));
        }
        Ok(reached)
    }

    /// Makes one move of a compound event. If it `may_rest`, the system comes to rest after a call
    /// and after the end of a `//`.
    fn make_move(
        &mut self,
        current: &SyncMove<Call<Option<D::Value>>>,
        mut state: State<D::Value>,
        withheld: &mut Withheld<D::Value>,
        may_rest: bool,
    ) -> Run<Vec<Firing<D::Value>>> {
        match current {
            SyncMove::Call(call) if may_rest => self.rested_firings(&state, call),
            SyncMove::Call(call) => self.invoke(&state, call.object, call.method, &call.arguments),
            SyncMove::Bracket(step) => {
                withheld.bracket(step, &mut state);
                if may_rest && matches!(step, RuleStep::Join) {
                    self.stabilise(Firing::idle(state), None)
                } else {
                    Ok(vec![Firing::idle(state)])
                }
            }
        }
    }

    /// The stable states that a firing leads to. While a method waits for `callee`, only that
    /// object and those of lower classes come to rest.
    pub(crate) fn stabilise(
        &mut self,
        firing: Firing<D::Value>,
        callee: Option<ObjectId>,
    ) -> Run<Vec<Firing<D::Value>>> {
        if firing.state.objects().all(|(_, class)| self.model.transitions(class).is_empty()) {
            return Ok(vec![firing]);
        }
        self.stabilising += 1;
        let rested = self.find_stable_states(firing, callee);
        self.stabilising -= 1;
        rested
    }

    /// Follows transitions depth first. It stops if they reach no stable state, or too many states.
    fn find_stable_states(
        &mut self,
        firing: Firing<D::Value>,
        callee: Option<ObjectId>,
    ) -> Run<Vec<Firing<D::Value>>> {
        let mut stable = Vec::new();
        let mut seen = FxHashSet::default();
        let mut last_transition = None;
        let mut pending = vec![firing];
        while let Some(current) = pending.pop() {
            let successors = self.transition_firings(&current.state, callee)?;
            if successors.is_empty() {
                stable.push(current);
                continue;
            }

            for Firing { state, fired, .. } in successors.into_iter().rev() {
                last_transition = fired.first().copied();
                if seen.insert(state.clone()) {
                    let fired = with_new_axioms(&current.fired, &fired);
                    pending.push(Firing { state, arguments: current.arguments.clone(), fired });
                }
            }
            if seen.len() > limits::STATES {
                stable.clear();
                break;
            }
        }

        if stable.is_empty()
            && let Some(id) = last_transition
        {
            let axiom = &self.spec.axioms[id];
            let transition = self.spec.methods[axiom.method].name.clone();
            return Err(Box::new(Stop::Restless { transition, span: axiom.span }));
        }
        Ok(stable)
    }

    /// The firings of internal transitions, in the lowest class that has any.
    fn transition_firings(
        &mut self,
        state: &State<D::Value>,
        callee: Option<ObjectId>,
    ) -> Run<Vec<Firing<D::Value>>> {
        let model = self.model;
        let may_move = |&(object, class): &(ObjectId, ClassId)| {
            let is_below_caller = self.active.last().is_none_or(|&(_, caller)| class < caller);
            !model.transitions(class).is_empty()
                && (is_below_caller || callee == Some(object))
                && self.active.iter().all(|&(busy, _)| busy != object)
        };
        let mut objects: Vec<(ObjectId, ClassId)> = state.objects().filter(may_move).collect();
        objects.sort_by_key(|&(_, class)| class);

        let mut firings = Vec::new();
        for of_one_class in objects.chunk_by(|(_, first), (_, second)| first == second) {
            for &(object, class) in of_one_class {
                for &transition in model.transitions(class) {
                    firings.extend(deep(|| self.invoke(state, object, transition, &[]))?);
                }
            }
            if !firings.is_empty() {
                break;
            }
        }
        Ok(firings)
    }
}

/// The axioms that have `fired`, followed by those of a `transition` that are new. Which axioms
/// fired matters, but not how often. The first of `fired` is the call's, and is not compared.
fn with_new_axioms(fired: &[AxiomId], transition: &[AxiomId]) -> Vec<AxiomId> {
    let after_first = fired.get(1..).unwrap_or_default();
    let new = transition.iter().filter(|axiom| !after_first.contains(axiom));
    fired.iter().chain(new).copied().collect()
}
