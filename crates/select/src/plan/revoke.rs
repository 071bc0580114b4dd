//! Calls that a change has just ruled out, such as one on an entry that has expired.
//!
//! A program that tidies up lazily may still accept them. They come before any observer, which might do the tidying.

use pertinent_semantics::{Run, Situation};
use pertinent_spec::{MethodId, ObjectId, Value};
use rustc_hash::FxHashMap;

use super::Planner;
use super::arguments::OpenCall;

/// Tries for one pair of methods, and how many of them a refusal counts as.
const TRIES: usize = 16;
const REFUSAL: usize = 6;

/// For a method and one that follows it, the tries so far.
#[derive(Default)]
pub(super) struct Revocations(FxHashMap<(MethodId, MethodId), usize>);

impl<'m> Planner<'m, '_> {
    /// A call that an object allows now, to try after a call of `next`.
    pub(super) fn allowed_before(
        &mut self,
        draft: &Situation,
        object: ObjectId,
        next: MethodId,
        tried: &Revocations,
    ) -> Run<Option<OpenCall>> {
        let part = self
            .participants
            .part(self.model.spec.methods[next].class)
            .filter(|part| part.mutators.contains(&next));
        let methods = part.into_iter().flat_map(|part| part.mutators.iter().chain(&part.observers));
        let tries = |method: MethodId| tried.0.get(&(next, method)).copied().unwrap_or(0);
        let open: Vec<MethodId> =
            methods.copied().filter(|&method| tries(method) < TRIES).collect();
        let Some(&method) = self.picker.one_of(&open) else { return Ok(None) };
        Ok(self.choose(draft, object, method, false)?.map(|(call, _)| call))
    }

    /// Adds such a call, if the change that `last` has made rules it out.
    pub(super) fn add_if_revoked(
        &mut self,
        draft: &mut Situation,
        last: MethodId,
        call: &OpenCall,
        tried: &mut Revocations,
    ) -> Run<()> {
        let mut objects =
            call.arguments.iter().flatten().flat_map(Value::objects).chain([call.object]);
        let is_live = objects.all(|object| draft.named.iter().any(|&(named, _)| named == object));
        let outcome = if is_live { self.answer(draft, call, false)? } else { None };
        let refusal = outcome.filter(|outcome| outcome.firings.is_empty());
        *tried.0.entry((last, call.method)).or_default() +=
            if refusal.is_some() { REFUSAL } else { 1 };
        if let Some(outcome) = refusal {
            draft.add(self.model, call, outcome, &mut self.picker, |_| 0)?;
        }
        Ok(())
    }
}
