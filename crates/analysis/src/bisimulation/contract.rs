//! Where a subtype promises less than its supertype, which the truth of no formula shows: by `Assume` and `Refusals`.
//!
//! A client cannot tell which state a choice has led to, so each side is followed as a set of states, as the oracle does.

use std::collections::BTreeSet;

use pertinent_semantics::{Call, Model, State};
use pertinent_spec::{AxiomId, MethodId, Spec};
use rustc_hash::FxHashSet;

use super::Both;

/// The exceptions that a refusal may raise. `None` stands for any that the binding lists.
pub type Exceptions = BTreeSet<Option<String>>;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Breach {
    /// The supertype has a contract for the call, and the subtype has none.
    Assumes,
    /// The subtype may refuse with an exception that the supertype does not name. It may still be a subclass of one.
    Raises(Both<Exceptions>),
}

pub(super) fn exceptions(spec: &Spec, refusals: &[AxiomId]) -> Exceptions {
    let named: Exceptions =
        refusals.iter().map(|&refusal| spec.axioms[refusal].raises.clone()).collect();
    if named.is_empty() { Exceptions::from([None]) } else { named }
}

pub(super) fn raises_other([upper, lower]: &Both<Exceptions>) -> bool {
    !upper.is_empty() && !upper.contains(&None) && !lower.is_subset(upper)
}

/// How many of a call's arguments are no results on either side.
pub(super) fn inputs(model: &Model, [upper, lower]: Both<MethodId>) -> usize {
    model.inputs(upper).max(model.inputs(lower)).min(model.spec.methods[upper].parameters.len())
}

/// What the specification says of a call in any of some states.
struct Terms {
    is_admissible: bool,
    has_contract: bool,
    raised: Exceptions,
}

fn terms(model: &Model, states: &FxHashSet<State>, call: &Call, inputs: usize) -> Option<Terms> {
    let open = call.map(|at, value| (at < inputs).then(|| value.clone()));
    let mut terms = Terms { is_admissible: true, has_contract: true, raised: Exceptions::new() };
    for state in states {
        let outcome = model.engine().step(state, &open).ok().filter(|outcome| outcome.complete)?;
        terms.is_admissible &= outcome.admissible;
        terms.has_contract &= outcome.has_contract;
        if outcome.firings.is_empty() {
            terms
                .raised
                .extend(exceptions(model.spec, &model.engine().refusals(state, &open).ok()?));
        }
    }
    Some(terms)
}

/// The first breach along some calls that a client of the supertype may make, and how many of them lead to it. One that
/// refutes the claim goes before one that does not.
pub fn breach(model: &Model, trace: &[Both<Call>]) -> Option<(usize, Breach)> {
    let start: FxHashSet<State> = model.engine().start().ok()?.into_iter().collect();
    let (mut states, mut found) = ([start.clone(), start], None);
    for (calls, count) in trace.iter().zip(1..) {
        // The subtype's own parameters of creation are its own to restrict.
        if calls[0].arguments.len() == calls[1].arguments.len() {
            let inputs = inputs(model, calls.each_ref().map(|call| call.method));
            let both = [0, 1].map(|side| terms(model, &states[side], &calls[side], inputs));
            let [Some(upper @ Terms { is_admissible: true, .. }), Some(lower)] = both else {
                break;
            };
            if !lower.has_contract {
                return Some((count, Breach::Assumes));
            }
            let raised = [upper.raised, lower.raised];
            found =
                found.or_else(|| raises_other(&raised).then_some((count, Breach::Raises(raised))));
        }
        let after = |side: usize| {
            let mut next = FxHashSet::default();
            for state in &states[side] {
                let outcome = model
                    .perform(state, &calls[side])
                    .ok()
                    .filter(|own| own.complete && own.admissible)?;
                next.extend(outcome.firings.into_iter().map(|firing| firing.state));
            }
            Some(next).filter(|next| !next.is_empty())
        };
        let [Some(upper), Some(lower)] = [0, 1].map(after) else { break };
        states = [upper, lower];
    }
    found
}
