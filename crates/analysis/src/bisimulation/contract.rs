//! Finds where a subtype promises less than its supertype by its `Assume` and `Refusals` sections,
//! which the truth of no formula shows.
//!
//! A client cannot tell which state a choice has led to, so each side is followed as a set of
//! states, as the oracle does.

use std::collections::BTreeSet;

use pertinent_semantics::{Call, Model, State};
use pertinent_spec::{AxiomId, MethodId, Spec};
use rustc_hash::FxHashSet;

use super::{Both, SIDES, SUBTYPE, SUPERTYPE};

/// The exceptions that a refusal may raise. `None` stands for any that the binding lists.
pub type Exceptions = BTreeSet<Option<String>>;

/// How a subtype promises less than its supertype for one call.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Breach {
    /// The supertype has a contract for the call, and the subtype has none. This refutes the claim.
    Assumes,
    /// The subtype may refuse with an exception that the supertype does not name. This refutes
    /// nothing, since that exception may be a subclass of a named one.
    Raises(Both<Exceptions>),
}

/// The exceptions of a refused call to which these refusals apply.
pub(super) fn exceptions(spec: &Spec, refusals: &[AxiomId]) -> Exceptions {
    if refusals.is_empty() {
        return Exceptions::from([None]);
    }
    refusals.iter().map(|&refusal| spec.axioms[refusal].raises.clone()).collect()
}

/// Does the supertype name its exceptions, and may the subtype raise another?
pub(super) fn raises_other([supertype, subtype]: &Both<Exceptions>) -> bool {
    !supertype.is_empty() && !supertype.contains(&None) && !subtype.is_subset(supertype)
}

/// How many of the parameters that both methods have are inputs on at least one side.
pub(super) fn shared_inputs(model: &Model, [supertype, subtype]: Both<MethodId>) -> usize {
    let shared = model.spec.methods[supertype].parameters.len();
    model.inputs(supertype).max(model.inputs(subtype)).min(shared)
}

/// What the specification promises for a call, in a set of states.
struct Promise {
    /// In every state.
    is_admissible: bool,
    /// In every state.
    has_contract: bool,
    /// In the states that refuse the call.
    raised: Exceptions,
}

/// `None` if the outcome in some state is unknown.
fn promise(
    model: &Model,
    states: &FxHashSet<State>,
    call: &Call,
    inputs: usize,
) -> Option<Promise> {
    let open_call = call.map(|position, value| (position < inputs).then(|| value.clone()));
    let mut promise =
        Promise { is_admissible: true, has_contract: true, raised: Exceptions::new() };
    for state in states {
        let outcome = model.engine().step(state, &open_call).ok()?;
        if !outcome.complete {
            return None;
        }
        promise.is_admissible &= outcome.admissible;
        promise.has_contract &= outcome.has_contract;
        if outcome.firings.is_empty() {
            let refusals = model.engine().refusals(state, &open_call).ok()?;
            promise.raised.extend(exceptions(model.spec, &refusals));
        }
    }
    Some(promise)
}

/// The states that a call can lead to. `None` if there is none, or if in some state the call is not
/// admissible or its outcome is unknown.
fn states_after(model: &Model, states: &FxHashSet<State>, call: &Call) -> Option<FxHashSet<State>> {
    let mut after = FxHashSet::default();
    for state in states {
        let outcome = model.perform(state, call).ok()?;
        if !outcome.complete || !outcome.admissible {
            return None;
        }
        after.extend(outcome.firings.into_iter().map(|firing| firing.state));
    }
    if after.is_empty() { None } else { Some(after) }
}

/// The first breach along a trace, and how many calls lead to it. A breach that refutes the claim
/// is preferred to an earlier one that does not. The trace is followed for as long as a client of
/// the supertype may make its calls.
pub(super) fn first_breach(model: &Model, trace: &[Both<Call>]) -> Option<(usize, Breach)> {
    let start: FxHashSet<State> = model.engine().start().ok()?.into_iter().collect();
    let mut states = [start.clone(), start];
    let mut other_exception = None;
    for (calls, length) in trace.iter().zip(1..) {
        // The subtype is free to restrict the parameters of creation that only it has.
        if calls[SUPERTYPE].arguments.len() == calls[SUBTYPE].arguments.len() {
            let inputs = shared_inputs(model, calls.each_ref().map(|call| call.method));
            let promises = SIDES.map(|side| promise(model, &states[side], &calls[side], inputs));
            let [Some(supertype), Some(subtype)] = promises else { break };
            if !supertype.is_admissible {
                break;
            }
            if !subtype.has_contract {
                return Some((length, Breach::Assumes));
            }
            let raised = [supertype.raised, subtype.raised];
            if other_exception.is_none() && raises_other(&raised) {
                other_exception = Some((length, Breach::Raises(raised)));
            }
        }

        let after = SIDES.map(|side| states_after(model, &states[side], &calls[side]));
        let [Some(supertype), Some(subtype)] = after else { break };
        states = [supertype, subtype];
    }
    other_exception
}
