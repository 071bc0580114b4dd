//! Adds one call to a walk, and observes its effect as closely as the call is new.
//!
//! A call is new if it completes a *data flow* that no walk has had. A flow is a read of a place by
//! one axiom, together with the last one or two axioms that wrote that place.

use std::hash::BuildHasher;

use pertinent_analysis::search::Move;
use pertinent_semantics::{Added, Run};
use pertinent_spec::{Axiom, AxiomId, MethodId};
use rustc_hash::FxBuildHasher;

use super::{Walk, WalkHistory};
use crate::plan::Planner;
use crate::plan::observe::Observation;

/// The last writes to one place of one object.
#[derive(Clone, Copy, Default)]
pub(super) struct PlaceWriters {
    latest: Option<AxiomId>,
    /// The position of the latest write's call in the walk.
    latest_call: usize,
    previous: Option<AxiomId>,
}

/// The call that a step has just added.
struct StepCall {
    next: Move,
    /// The axiom that fired, or `None` if the call was refused.
    fired: Option<AxiomId>,
    changed_state: bool,
}

/// What is new about the data flows of a call, from least to most.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum FlowNovelty {
    Known,
    /// It reads after two writes in a way that no call has.
    NewTriple,
    /// It reads after one write in a way that no call has.
    NewPair,
}

impl Planner<'_, '_> {
    /// Adds a call of a method on a random object of its class, unless the walk is over. Returns
    /// whether it changed the state.
    pub(super) fn take_step(
        &mut self,
        walk: &mut Walk,
        method: MethodId,
        history: &mut WalkHistory,
    ) -> Run<bool> {
        let spec = self.model.spec;
        let class = spec.methods[method].class;
        let receivers = walk.draft.objects_of(class).count();
        if walk.is_over() || receivers == 0 {
            return Ok(false);
        }
        let object = walk.draft.objects_of(class).nth(self.picker.below(receivers));
        let next = Move { object: object.unwrap_or_default(), method };

        let state_before = walk.draft.state.clone();
        let revocable = self.call_to_revoke(&walk.draft, next, &history.revocations)?;
        self.forced_first_argument = self.key_to_overwrite(&walk.draft, next);
        let added = self.add_chosen(&mut walk.draft, next, walk.refusal_odds);
        self.forced_first_argument = None;
        let fired = match added? {
            Added::Omitted => return Ok(false),
            Added::Refused => None,
            Added::Fired(fired) => fired.first().copied(),
        };
        walk.last_methods = [walk.last_methods[1], Some(method)];
        let changed_state = walk.draft.state != state_before;
        let observed_from = walk.draft.calls.len();

        // A refused call is taken to read what the method's first axiom does.
        let Some(axiom) = fired.or(spec.methods[method].axioms.first().copied()) else {
            return Ok(changed_state);
        };
        let call = StepCall { next, fired, changed_state };
        let novelty = record_data_flows(walk, history, &spec.axioms[axiom], &call);
        if !changed_state && self.observes(method) {
            return Ok(false);
        }

        let draft = &mut walk.draft;
        if changed_state && let Some(revocable) = revocable {
            self.add_if_revoked(draft, method, &revocable, &mut history.revocations)?;
        }
        if novelty == FlowNovelty::NewPair {
            self.observe(draft, Observation::Full)?;
            self.expose(draft, observed_from, walk.most_calls.saturating_sub(draft.calls.len()))?;
        } else if novelty == FlowNovelty::NewTriple || self.picker.one_in(walk.observation_odds) {
            self.observe(draft, Observation::Sample)?;
        }
        Ok(changed_state)
    }
}

/// Records what the last call of a walk has read and written, by the arcs of an axiom.
fn record_data_flows(
    walk: &mut Walk,
    history: &mut WalkHistory,
    axiom: &Axiom,
    call: &StepCall,
) -> FlowNovelty {
    let Move { object, method } = call.next;
    let position = walk.draft.calls.len() - 1;
    let first_argument = |position: usize| walk.draft.calls[position].0.arguments.first();

    let mut novelty = FlowNovelty::Known;
    for arc in &axiom.pre {
        // To read the key that was just written is another case than to read a different one.
        let writers = walk.writers.get(&(object, arc.place)).copied().unwrap_or_default();
        let has_same_key = first_argument(writers.latest_call) == first_argument(position);
        let pair =
            (method, call.fired, arc.place, writers.latest, has_same_key, call.changed_state);
        if history.data_flows.insert(FxBuildHasher.hash_one(pair)) {
            novelty = FlowNovelty::NewPair;
        }
        if history.data_flows.insert(FxBuildHasher.hash_one((pair, writers.previous))) {
            novelty = novelty.max(FlowNovelty::NewTriple);
        }
    }

    if call.changed_state {
        for arc in &axiom.post {
            let writers = walk.writers.entry((object, arc.place)).or_default();
            *writers = PlaceWriters {
                latest: call.fired,
                latest_call: position,
                previous: writers.latest,
            };
        }
    }
    novelty
}
