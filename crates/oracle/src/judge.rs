//! Says what the specification allows for one call, and judges the program's reply to it.
//!
//! The judge chooses no call and makes none. It keeps the [`Situation`] that the replies have led
//! to, which has every state that the specification could be in. A *firing* is one way in which a
//! call can succeed in one of those states. A call with no firing in a state is *refused* there.
//!
//! Each call goes through three stages. [`Judge::expect`] works out what is allowed, without
//! changing anything. `commit` notes that the call is on its way. And `judge`, in the module
//! `reply`, takes the program's reply. A call is *foreseen* if it can go only one way, and the
//! situation then moves on at `commit`, so that the next call can go in the same batch.

mod reply;

use pertinent_semantics::{
    Call, CallOutcome, Firing, Model, Run, Situation, State, Stop, is_anonymous,
};
use pertinent_spec::{AxiomId, MethodId, MethodKind, ObjectId, Spec, Value};
use rustc_hash::FxHashSet;

use crate::handles::Handles;
use crate::ownership::moved_by;
use crate::{Allowed, CallingConvention, OpenCall};

/// How many values are worked out for a result that the axioms leave open. Each costs a call of the
/// solver. They serve only as examples, since the value that the program returns is put to the
/// specification itself.
const SAMPLED_RESULTS: usize = 6;

/// A call that can be made next, with what the specification allows for it.
pub struct Expectation {
    /// The call as the tester has it in mind, with results.
    pub(crate) written: Call,
    /// The call as it is to be made.
    pub(crate) call: OpenCall,
    pub(crate) allowed: Allowed,
    /// The call can go only one way, so the states after it are known already.
    pub(crate) is_foreseen: bool,
    /// The call may be refused, and its object is then unfit for further use.
    pub(crate) may_spoil_object: bool,
    /// The objects that the call takes for good, in a language with ownership.
    moved_objects: Vec<ObjectId>,
}

impl Expectation {
    /// Whether the call leaves everything as it is, whichever way it goes.
    pub(crate) fn changes_nothing(&self) -> bool {
        let Allowed { complete, firings, before, .. } = &self.allowed;
        !self.may_spoil_object
            && self.moved_objects.is_empty()
            && *complete
            && firings.iter().all(|firing| before.contains(&firing.state))
    }

    /// The event for the call if it goes by some firing, or with none if it is refused. That is the
    /// call with all its arguments, and whether it fires.
    fn event_for(&self, firing: Option<&Firing>) -> (Call, bool) {
        let Expectation { written, call, .. } = self;
        if let Some(firing) = firing
            && !hands_out_object(firing)
        {
            return (Call { arguments: firing.arguments.clone(), ..*written }, true);
        }

        // A refusal has no results, and a new object has no name yet, so the written results stay.
        let with_written_results = call
            .map(|position, input| input.as_ref().unwrap_or(&written.arguments[position]).clone());
        (with_written_results, firing.is_some())
    }
}

/// Follows one run of calls in the specification.
pub struct Judge<'m> {
    model: &'m Model<'m>,
    situation: Situation,
    /// The situation has all the states that the specification could be in. Without that, a reply
    /// that fits no state is not sure to be wrong.
    has_all_states: bool,
    /// As many allowed results as possible are worked out, since an exported test must list them.
    pub(crate) lists_all_results: bool,
    handles: Handles,
    /// The objects that calls have taken for good, in a language with ownership.
    moved_objects: Vec<ObjectId>,
    /// The axioms that the last call is sure to have fired.
    last_fired: Vec<AxiomId>,
}

/// Whether an earlier fault may have made a call of this method unsafe. That is so if the method,
/// or one that it may call, has no contract for some of its calls.
pub(crate) fn rests_on_assumption(spec: &Spec, method: MethodId) -> bool {
    let method = &spec.methods[method];
    let calls_others =
        method.axioms.iter().any(|&axiom| spec.axioms[axiom].synchronisation.is_some());
    method.has_partial_contract()
        || (calls_others && spec.methods.iter().any(|callee| callee.has_partial_contract()))
}

/// Whether a firing gives a result that holds an object which the test has no name for yet.
pub(crate) fn hands_out_object(firing: &Firing) -> bool {
    let mut arguments = firing.arguments.iter();
    arguments.any(|value| value.holds_objects() && value.objects().into_iter().any(is_anonymous))
}

/// The states that some firings lead to, each once.
pub(crate) fn distinct_states(firings: &[Firing]) -> Vec<State> {
    // Nearly every call has one firing, and hashing its state would be wasted.
    if let [only] = firings {
        return vec![only.state.clone()];
    }
    let mut seen = FxHashSet::default();
    let states = firings.iter().map(|firing| &firing.state);
    states.filter(|&state| seen.insert(state)).cloned().collect()
}

/// The axioms that fire in every one of some firings.
fn certain_axioms(firings: &[Firing]) -> Vec<AxiomId> {
    let Some(first) = firings.first() else { return Vec::new() };
    let mut axioms = first.fired.clone();
    axioms.retain(|axiom| firings.iter().all(|firing| firing.fired.contains(axiom)));
    axioms
}

/// Whether only one reply is allowed, so that the reply can tell nothing about the state.
fn has_one_outcome(allowed: &Allowed) -> bool {
    // With several states, the exception of a refusal may show which of them the program is in.
    let refusal_may_vary = !allowed.refusals.is_empty() && allowed.before.len() != 1;
    if !allowed.complete || refusal_may_vary {
        return false;
    }

    let Some(first) = allowed.firings.first() else { return true };
    allowed.refusing.is_empty()
        && allowed.firings.iter().all(|firing| firing.arguments == first.arguments)
        && !hands_out_object(first)
}

impl<'m> Judge<'m> {
    /// A judge for a run that has made no call. `names` are the names of the test's objects.
    pub(crate) fn new(model: &'m Model<'m>, names: &[String]) -> Run<Self> {
        let mut situation = Situation::new(model, &[])?;
        situation.namer.names = names.to_vec();
        Ok(Judge {
            model,
            situation,
            has_all_states: true,
            lists_all_results: false,
            handles: Handles::default(),
            moved_objects: Vec::new(),
            last_fired: Vec::new(),
        })
    }

    pub fn model(&self) -> &'m Model<'m> {
        self.model
    }

    /// What the calls so far have led to, including the foreseen calls that have no reply yet.
    pub fn situation(&self) -> &Situation {
        &self.situation
    }

    pub(crate) fn last_fired(&self) -> &[AxiomId] {
        &self.last_fired
    }

    /// A call with the program's identities in place of the test's names for objects.
    pub(crate) fn to_program(&self, call: &OpenCall) -> OpenCall {
        self.handles.to_program(call)
    }

    /// A call with its results left open. It calls the version of the method that the object's
    /// class has, if that version is bound.
    ///
    /// There is no such call if the method is not bound, or if an object is missing.
    pub fn open(&self, calling: &dyn CallingConvention, call: &Call) -> Option<OpenCall> {
        let class = self.situation.state.class_of(call.object);
        let dispatched = class.and_then(|class| self.model.spec.dispatch(class, call.method));
        let if_bound = |method| Some((method, calling.results(method)?));
        let (method, is_result) =
            dispatched.and_then(if_bound).or_else(|| if_bound(call.method))?;

        let mut open = call.map(|position, value| {
            if is_result[position] { None } else { Some(self.handles.resolve_aliases(value)) }
        });
        open.method = method;
        self.has_objects_for(&open).then_some(open)
    }

    /// Whether, in every possible state, the objects that a call uses exist and the object that it
    /// creates does not.
    fn has_objects_for(&self, call: &OpenCall) -> bool {
        let creates = self.model.spec.methods[call.method].kind == MethodKind::Creation;
        self.situation.states().all(|state| {
            let exists = |object| state.class_of(object).is_some();
            let inputs = call.arguments.iter().flatten();
            let mut passed = inputs.filter(|input| input.holds_objects()).flat_map(Value::objects);

            let is_receiver_right =
                if creates { !state.knows(call.object) } else { exists(call.object) };
            is_receiver_right && passed.all(exists)
        })
    }

    /// What the specification allows for `call`, which is the open form of `written`.
    ///
    /// This is `None` if the call has no contract in one of the possible states, or if the rules of
    /// ownership in the program's language forbid it.
    pub fn expect(
        &self,
        calling: &dyn CallingConvention,
        written: &Call,
        call: OpenCall,
    ) -> Run<Option<Expectation>> {
        let passing = calling.passing(call.method);
        let Some(moved_objects) = moved_by(&call, &passing, &self.moved_objects) else {
            return Ok(None);
        };
        let Some(allowed) = self.allowed(&call)? else { return Ok(None) };

        if self.involves_moved_object(&allowed.firings) {
            let method = &self.model.spec.methods[call.method];
            return Err(Box::new(Stop::Moved { method: method.name.clone(), span: method.span }));
        }

        let may_be_refused = !allowed.refusing.is_empty();
        Ok(Some(Expectation {
            written: Call { method: call.method, ..written.clone() },
            may_spoil_object: may_be_refused && !calling.survives_refusal(call.method),
            is_foreseen: has_one_outcome(&allowed),
            call,
            allowed,
            moved_objects,
        }))
    }

    /// Whether a call may hand back an object that was moved, and whose identity is therefore lost.
    fn involves_moved_object(&self, firings: &[Firing]) -> bool {
        if self.moved_objects.is_empty() {
            return false;
        }
        let arguments = firings.iter().flat_map(|firing| &firing.arguments);
        arguments.flat_map(Value::objects).any(|object| self.moved_objects.contains(&object))
    }

    /// What all the possible states allow for a call, unless no test may make it in one of them.
    fn allowed(&self, call: &OpenCall) -> Run<Option<Allowed>> {
        let before = self.situation.states().cloned().collect();
        let mut allowed = Allowed { complete: true, before, ..Allowed::default() };

        for state in self.situation.states() {
            let mut outcome = self.outcome_in(state, call)?;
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

    /// The firings of a call in one state. A sample of them is enough, if it shows that the program
    /// has a choice of results.
    fn outcome_in(&self, state: &State, call: &OpenCall) -> Run<CallOutcome> {
        if !self.lists_all_results {
            let mut engine = self.model.engine();
            engine.choices = SAMPLED_RESULTS;
            let sample = engine.step(state, call)?;

            let firings = &sample.firings;
            let has_choice = firings.iter().any(|firing| firing.arguments != firings[0].arguments);
            if sample.complete || has_choice {
                return Ok(sample);
            }
        }
        self.model.engine().step(state, call)
    }

    /// Notes that a call is on its way. If the call is foreseen, the situation moves on at once.
    pub(crate) fn commit(&mut self, expectation: &Expectation) {
        self.moved_objects.extend(&expectation.moved_objects);
        if !expectation.is_foreseen {
            return;
        }

        let firings = &expectation.allowed.firings;
        let (call, fires) = expectation.event_for(firings.first());
        self.situation.determined &= firings.len() <= 1;
        self.situation.record(self.model.spec, call, fires, distinct_states(firings));
        self.last_fired = certain_axioms(firings);
    }
}
