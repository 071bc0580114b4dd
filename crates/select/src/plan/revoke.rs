//! Adds to a walk the calls that a change has just *revoked*: the specification allowed them before
//! the change and refuses them after it, as with a call on an entry that has expired.
//!
//! A program that tidies up lazily may still accept such a call. So it comes before any observer,
//! which might do the tidying.

use pertinent_analysis::search::Move;
use pertinent_semantics::{Run, Situation};
use pertinent_spec::{MethodId, Value};
use rustc_hash::FxHashMap;

use super::Planner;
use crate::calls::OpenCall;

/// The tries for one mutator and one method after it. Most pairs never revoke anything, and each
/// try costs two steps, so walks soon stop trying.
const TRIES_PER_PAIR: usize = 16;

/// How many tries a revoked call counts as, so that a pair gets at most three such calls.
const TRIES_PER_REFUSAL: usize = 6;

/// For a mutator and a method that is called after it, the tries so far.
#[derive(Default)]
pub(super) struct RevocationTries(FxHashMap<(MethodId, MethodId), usize>);

impl Planner<'_, '_> {
    /// A call that an object allows now, to try again after the `change`, if that is by a mutator.
    pub(super) fn call_to_revoke(
        &mut self,
        draft: &Situation,
        change: Move,
        tries: &RevocationTries,
    ) -> Run<Option<OpenCall>> {
        let class = self.model.spec.methods[change.method].class;
        let Some(participant) = self.participants.for_class(class) else { return Ok(None) };
        if !participant.mutators.contains(&change.method) {
            return Ok(None);
        }

        let mut methods = [&participant.mutators[..], &participant.observers].concat();
        methods.retain(|&method| {
            tries.0.get(&(change.method, method)).is_none_or(|&count| count < TRIES_PER_PAIR)
        });
        let Some(&method) = self.picker.one_of(&methods) else { return Ok(None) };
        let chosen = self.choose_firing(draft, Move { object: change.object, method })?;
        Ok(chosen.map(|(call, _)| call))
    }

    /// Adds a call from [`Planner::call_to_revoke`], if the `mutator` has revoked it.
    pub(super) fn add_if_revoked(
        &mut self,
        draft: &mut Situation,
        mutator: MethodId,
        call: &OpenCall,
        tries: &mut RevocationTries,
    ) -> Run<()> {
        let count = tries.0.entry((mutator, call.method)).or_default();

        // The change may have destroyed an object of the call.
        let passed = call.arguments.iter().flatten().flat_map(Value::objects);
        let is_named = |object| draft.named.iter().any(|&(named, _)| named == object);
        if passed.chain([call.object]).all(is_named)
            && let Some(outcome) = self.answer(draft, call)?
            && outcome.firings.is_empty()
        {
            *count += TRIES_PER_REFUSAL;
            self.add_outcome(draft, call, outcome)?;
        } else {
            *count += 1;
        }
        Ok(())
    }
}
