//! Says what the specification allows for one call, and judges the program's reply to it.
//!
//! The judge chooses no call and makes none. It keeps the [`Situation`] that the replies have led to.

use pertinent_semantics::{
    Call, Firing, Model, Outcome, Run, Situation, State, Stop, is_anonymous,
};
use pertinent_spec::{AxiomId, MethodId, MethodKind, ObjectId, Spec, Value};
use rustc_hash::FxHashSet;

use crate::handles::Handles;
use crate::ownership::moves;
use crate::{Allowed, Calling, Ending, Fault, Made, Reply};

/// Values that are worked out for a result which the axioms leave open. They serve only as examples, since the one that
/// the program returns is put to the specification itself, and each costs a call of the solver.
const SAMPLED_RESULTS: usize = 6;

/// A call with its inputs alone.
pub type OpenCall = Call<Option<Value>>;

/// A call that can be made next, with what the specification allows for it.
pub struct Expectation {
    /// As the tester has it in mind, with results.
    pub(crate) written: Call,
    pub(crate) call: OpenCall,
    pub(crate) allowed: Allowed,
    /// It can go only one way, so that the states after it are known already.
    pub(crate) is_foreseen: bool,
    /// It may be refused, and its object is then unfit for use.
    pub(crate) spoils: bool,
    /// The objects that it takes for good.
    moves: Vec<ObjectId>,
}

impl Expectation {
    /// Does it leave everything as it is, whichever way it goes?
    pub(crate) fn changes_nothing(&self) -> bool {
        let Allowed { complete, firings, before, .. } = &self.allowed;
        !self.spoils
            && self.moves.is_empty()
            && *complete
            && firings.iter().all(|firing| before.contains(&firing.state))
    }
}

/// What a reply comes to.
pub(crate) struct Judgement {
    pub made: Made,
    /// `None` if the test can go on.
    pub ending: Option<Ending>,
    /// The program had a choice, and has not made the one that was written.
    pub went_otherwise: bool,
}

pub struct Judge<'m> {
    model: &'m Model<'m>,
    situation: Situation,
    /// The situation has all the states that the specification could be in.
    is_exact: bool,
    /// It works out as many of the allowed results as it can, as an exported test needs.
    pub(crate) lists_all_results: bool,
    handles: Handles,
    /// Objects that calls have taken for good.
    moved: Vec<ObjectId>,
    /// The axioms that the last call has fired.
    last_fired: Vec<AxiomId>,
}

/// May an earlier fault have made a call of this method unsafe?
pub(crate) fn rests_on_assumption(spec: &Spec, method: MethodId) -> bool {
    let method = &spec.methods[method];
    let calls_others =
        method.axioms.iter().any(|&axiom| spec.axioms[axiom].synchronisation.is_some());
    method.has_partial_contract()
        || (calls_others && spec.methods.iter().any(|other| other.has_partial_contract()))
}

/// Does a firing give a result that is a new object?
pub(crate) fn hands_out_object(firing: &Firing) -> bool {
    firing
        .arguments
        .iter()
        .any(|value| value.holds_objects() && value.objects().into_iter().any(is_anonymous))
}

pub(crate) fn distinct_states(firings: &[Firing]) -> Vec<State> {
    let mut seen = FxHashSet::default();
    let states = firings.iter().map(|firing| &firing.state);
    states.filter(|&state| firings.len() == 1 || seen.insert(state)).cloned().collect()
}

/// The axioms that fire in every one of some firings.
fn certain_axioms(firings: &[Firing]) -> Vec<AxiomId> {
    let mut axioms = firings.first().map(|first| first.fired.clone()).unwrap_or_default();
    axioms.retain(|axiom| firings.iter().all(|firing| firing.fired.contains(axiom)));
    axioms
}

fn has_one_outcome(allowed: &Allowed) -> bool {
    let has_one_result = allowed.firings.first().is_none_or(|first| {
        let agree = allowed.firings.iter().all(|other| other.arguments == first.arguments);
        agree && allowed.refusing.is_empty() && !hands_out_object(first)
    });
    allowed.complete && has_one_result && (allowed.refusals.is_empty() || allowed.before.len() == 1)
}

impl<'m> Judge<'m> {
    /// `names` are those of the test's objects.
    pub(crate) fn new(model: &'m Model<'m>, names: &[String]) -> Run<Self> {
        let mut situation = Situation::new(model, &[])?;
        situation.namer.names = names.to_vec();
        let (handles, moved, last_fired) = Default::default();
        Ok(Judge {
            model,
            situation,
            is_exact: true,
            lists_all_results: false,
            handles,
            moved,
            last_fired,
        })
    }

    pub fn model(&self) -> &'m Model<'m> {
        self.model
    }

    /// It includes the foreseen calls that are on their way to the program.
    pub fn situation(&self) -> &Situation {
        &self.situation
    }

    pub(crate) fn last_fired(&self) -> &[AxiomId] {
        &self.last_fired
    }

    pub(crate) fn to_program(&self, call: &OpenCall) -> OpenCall {
        self.handles.to_program(call)
    }

    /// The call with its results left open, on the method of the object's own class if that is bound. `None` if the
    /// method is not bound, or an object is missing.
    pub fn open(&self, calling: &dyn Calling, call: &Call) -> Option<OpenCall> {
        let class = self.situation.state.class_of(call.object);
        let dispatched = class.and_then(|class| self.model.spec.dispatch(class, call.method));
        let mut methods = dispatched.into_iter().chain([call.method]);
        let (method, results) =
            methods.find_map(|method| Some((method, calling.results(method)?)))?;
        let inputs =
            call.map(|position, value| (!results[position]).then(|| self.handles.current(value)));
        Some(Call { method, ..inputs }).filter(|call| self.has_objects_for(call))
    }

    fn has_objects_for(&self, call: &OpenCall) -> bool {
        let creates = self.model.spec.methods[call.method].kind == MethodKind::Creation;
        self.situation.states().all(|state| {
            let mut passed = call
                .arguments
                .iter()
                .flatten()
                .filter(|value| value.holds_objects())
                .flat_map(Value::objects);
            passed.all(|object| state.class_of(object).is_some())
                && if creates {
                    !state.knows(call.object)
                } else {
                    state.class_of(call.object).is_some()
                }
        })
    }

    /// `None` if the call has no contract in one of the possible states, or the program's language cannot make it.
    pub fn expect(
        &self,
        calling: &dyn Calling,
        written: &Call,
        call: OpenCall,
    ) -> Run<Option<Expectation>> {
        let Some(moves) = moves(&call, &calling.passing(call.method), &self.moved) else {
            return Ok(None);
        };
        let Some(allowed) = self.allowed(&call)? else { return Ok(None) };
        let mut involved =
            allowed.firings.iter().flat_map(|firing| &firing.arguments).flat_map(Value::objects);
        if !self.moved.is_empty() && involved.any(|object| self.moved.contains(&object)) {
            let method = &self.model.spec.methods[call.method];
            return Err(Box::new(Stop::Moved { method: method.name.clone(), span: method.span }));
        }
        Ok(Some(Expectation {
            written: Call { method: call.method, ..written.clone() },
            spoils: !allowed.refusing.is_empty() && !calling.survives_refusal(call.method),
            is_foreseen: has_one_outcome(&allowed),
            call,
            allowed,
            moves,
        }))
    }

    fn outcome(&self, state: &State, call: &OpenCall) -> Run<Outcome> {
        if !self.lists_all_results {
            let mut engine = self.model.engine();
            engine.choices = SAMPLED_RESULTS;
            let outcome = engine.step(state, call)?;
            let has_many_results = outcome
                .firings
                .iter()
                .any(|firing| firing.arguments != outcome.firings[0].arguments);
            if outcome.complete || has_many_results {
                return Ok(outcome);
            }
        }
        self.model.engine().step(state, call)
    }

    fn allowed(&self, call: &OpenCall) -> Run<Option<Allowed>> {
        let before = self.situation.states().cloned().collect();
        let mut allowed = Allowed { complete: true, before, ..Allowed::default() };
        for state in self.situation.states() {
            let mut outcome = self.outcome(state, call)?;
            if !outcome.admissible {
                return Ok(None);
            }
            if outcome.firings.is_empty() {
                let refusals = self.model.engine().refusals(state, call)?;
                allowed.as_listed |= refusals.is_empty();
                allowed.refusals.extend(refusals);
                allowed.refusing.push(state.clone());
            }
            allowed.complete &= outcome.complete;
            allowed.firings.append(&mut outcome.firings);
        }
        Ok(Some(allowed))
    }

    /// Notes that a call is on its way. If it is foreseen, the situation moves on at once, so that the next call can
    /// go with it.
    pub(crate) fn commit(&mut self, expectation: &Expectation) {
        self.moved.extend(&expectation.moves);
        if !expectation.is_foreseen {
            return;
        }
        let firings = &expectation.allowed.firings;
        self.situation.determined &= firings.len() <= 1;
        let (call, fires) = Judge::owed_event(expectation, firings.first());
        self.last_fired = certain_axioms(firings);
        self.situation.record(self.model.spec, call, fires, distinct_states(firings));
    }

    /// The event for a call that fires in some way, or with none that is refused.
    fn owed_event(expectation: &Expectation, firing: Option<&Firing>) -> (Call, bool) {
        let Expectation { written, call, .. } = expectation;
        match firing {
            Some(firing) if !hands_out_object(firing) => {
                (Call { arguments: firing.arguments.clone(), ..*written }, true)
            }
            _ => (
                call.map(|position, input| {
                    input.as_ref().unwrap_or(&written.arguments[position]).clone()
                }),
                firing.is_some(),
            ),
        }
    }

    /// The call with what the program returned, its new objects named as the test names them and its fractions
    /// made exact.
    fn completed(&mut self, expectation: &Expectation, results: &mut [Value]) -> Call {
        let (model, Expectation { written, call, allowed, .. }) = (self.model, expectation);
        let outputs =
            (0..call.arguments.len()).filter(|&position| call.arguments[position].is_none());
        for (position, value) in outputs.zip(results.iter_mut()) {
            let sort = model.spec.methods[call.method].parameters[position];
            *value = model.snapped(
                sort,
                value,
                allowed.firings.iter().map(|firing| &firing.arguments[position]),
            );
            if value.holds_objects() {
                let (namer, meant) = (&mut self.situation.namer, &written.arguments[position]);
                *value = self.handles.receive(
                    model.spec,
                    &allowed.before[0],
                    namer,
                    (sort, value),
                    meant,
                );
            }
        }
        let mut results = results.iter();
        call.map(|position, input| {
            input
                .as_ref()
                .or_else(|| results.next())
                .unwrap_or(&written.arguments[position])
                .clone()
        })
    }

    /// The ways in which the specification allows a call with these results.
    fn firings_with(&mut self, expectation: &Expectation, full: &Call) -> Run<Vec<Firing>> {
        let (model, allowed) = (self.model, &expectation.allowed);
        if expectation.is_foreseen {
            let Some(owed) = allowed.firings.first() else { return Ok(Vec::new()) };
            let sorts = &model.spec.methods[full.method].parameters;
            for ((actual, expected), &sort) in full.arguments.iter().zip(&owed.arguments).zip(sorts)
            {
                if actual != expected && !model.engine().same(sort, actual, expected)? {
                    return Ok(Vec::new());
                }
            }
            return Ok(allowed.firings.clone());
        }
        let mut firings = Vec::new();
        for state in &allowed.before {
            let mut outcome = model.perform(state, full)?;
            self.is_exact &= outcome.complete;
            firings.append(&mut outcome.firings);
        }
        Ok(firings)
    }

    /// What is wrong with a reply that gives no results, if anything is.
    fn fault_without_results(
        &self,
        Expectation { call, allowed, .. }: &Expectation,
        reply: &Reply,
    ) -> Option<Fault> {
        let (spec, may_refuse) = (self.model.spec, !allowed.refusing.is_empty());
        match reply {
            Reply::TimedOut => None,
            Reply::Crashed(_) => Some(Fault::Crashed),
            Reply::Returned(_) | Reply::Unfit(_) if allowed.firings.is_empty() => {
                Some(Fault::Accepted)
            }
            Reply::Returned(_) | Reply::Unfit(_) => Some(Fault::WrongResult),
            Reply::Declined(_) if may_refuse => (!allowed.as_listed).then_some(Fault::WrongRefusal),
            Reply::Declined(_) => Some(Fault::Refused),
            Reply::Raised(exception) => {
                let is_named_in = |refusals: &[AxiomId]| {
                    let mut names =
                        refusals.iter().filter_map(|&refusal| spec.axioms[refusal].raises.as_ref());
                    names.any(|name| exception.matches.contains(name))
                };
                match (
                    may_refuse,
                    exception.listed || is_named_in(&spec.methods[call.method].refusals),
                ) {
                    (true, _)
                        if is_named_in(&allowed.refusals)
                            || (allowed.as_listed && exception.listed) =>
                    {
                        None
                    }
                    (true, _) => Some(Fault::WrongRefusal),
                    (false, true) => Some(Fault::Refused),
                    (false, false) => Some(Fault::Raised),
                }
            }
        }
    }

    /// Judges the reply to a call that has been committed. Replies are judged in the order of their calls.
    pub(crate) fn judge(&mut self, expectation: Expectation, mut reply: Reply) -> Run<Judgement> {
        let (mut happened, mut firings) = (None, Vec::new());
        if let Reply::Returned(results) = &mut reply {
            let full = self.completed(&expectation, results);
            firings = self.firings_with(&expectation, &full)?;
            happened = (!firings.is_empty()).then_some(full);
        }
        let allowed = &expectation.allowed;
        let fault = if happened.is_some() {
            None
        } else {
            self.fault_without_results(&expectation, &reply)
        };
        let owed = if fault.is_some() || allowed.refusing.is_empty() {
            allowed.firings.first()
        } else {
            None
        };
        let went_otherwise = !expectation.is_foreseen
            && happened
                .as_ref()
                .map_or(!allowed.firings.is_empty(), |full| *full != expectation.written);
        let (event, fired) = match happened {
            Some(full) => ((full, true), certain_axioms(&firings)),
            None => (
                Judge::owed_event(&expectation, owed),
                owed.map(|firing| firing.fired.clone()).unwrap_or_default(),
            ),
        };
        if !expectation.is_foreseen && fault.is_none() {
            let states = if firings.is_empty() {
                allowed.refusing.clone()
            } else {
                distinct_states(&firings)
            };
            self.situation.determined = false;
            self.situation.record(self.model.spec, event.0.clone(), event.1, states);
            self.last_fired.clone_from(&fired);
        }
        // With firings missing, only a result that was put to the specification itself is sure to be wrong.
        let is_certain =
            allowed.complete || !allowed.firings.is_empty() || matches!(reply, Reply::Returned(_));
        let ending = match fault {
            None => (reply == Reply::TimedOut).then_some(Ending::TimedOut),
            Some(fault) if (self.is_exact && is_certain) || fault == Fault::Crashed => {
                Some(Ending::Failed(fault, Box::new(expectation.allowed)))
            }
            Some(_) => Some(Ending::Unresolved(Box::new(Stop::TooManyChoices))),
        };
        Ok(Judgement {
            made: Made { call: expectation.call, reply, event, fired },
            ending,
            went_otherwise,
        })
    }

    /// Moves on as if the program had returned results that came from the specification. They get the test's names.
    pub(crate) fn suppose(
        &mut self,
        expectation: &Expectation,
        results: Option<&mut Vec<Value>>,
    ) -> Run<()> {
        let (mut event, mut states) = (Judge::owed_event(expectation, None), Vec::new());
        if let Some(results) = results {
            event = (self.completed(expectation, results), true);
            self.handles.forget_anonymous();
            states = distinct_states(&self.firings_with(expectation, &event.0)?);
        }
        if !expectation.is_foreseen {
            self.situation.record(self.model.spec, event.0, event.1, states);
        }
        Ok(())
    }
}
