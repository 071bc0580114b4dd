//! Calls of the observers, which show the state as far as it can be seen directly.

use pertinent_analysis::is_observer;
use pertinent_semantics::{Run, Situation};
use pertinent_spec::{MethodId, ObjectId, Value};

use super::Planner;
use super::arguments::OpenCall;

/// Objects that an observation looks at.
const OBSERVED: usize = 4;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Care {
    /// About half of the observers.
    Glance,
    /// All of them, and those that take arguments with the latest values too.
    Full,
    /// The same, and with arguments from the solver.
    Thorough,
}

impl<'m> Planner<'m, '_> {
    pub(super) fn observes(&self, method: MethodId) -> bool {
        self.participants.parts.iter().any(|part| part.observers.contains(&method))
    }

    pub(super) fn observe(&mut self, draft: &mut Situation, care: Care) -> Run<()> {
        let participants = self.participants;
        let mut objects = draft.named.clone();
        objects.retain(|&(_, class)| participants.part(class).is_some());
        objects.sort_by_key(|&(object, class)| {
            (
                class != participants.focus,
                draft
                    .calls
                    .last()
                    .is_none_or(|(call, _)| call.objects().all(|used| used != object)),
            )
        });
        objects.truncate(OBSERVED);
        objects.reverse();
        let named = draft.named.len();
        let mut fetched = named..named + OBSERVED;
        // An observer may hand out an object that nothing else shows.
        while let Some((object, class)) =
            objects.pop().or_else(|| draft.named.get(fetched.next()?).copied())
        {
            for &method in participants.part(class).iter().flat_map(|part| &part.observers) {
                if care != Care::Glance || self.picker.one_in(2) {
                    self.observe_by(draft, object, method, care)?;
                }
            }
        }
        Ok(())
    }

    fn observe_by(
        &mut self,
        draft: &mut Situation,
        object: ObjectId,
        method: MethodId,
        care: Care,
    ) -> Run<()> {
        let has_inputs = self.model.inputs(method) > 0;
        if care != Care::Glance && has_inputs {
            let guess = self.guess(draft, object, method);
            let recent = self.recent(draft, self.model.spec.methods[method].parameters[0], 2);
            let with_first = |first: &Value| {
                Some(
                    guess
                        .as_ref()?
                        .map(|at, value| if at == 0 { Some(first.clone()) } else { value.clone() }),
                )
            };
            let mut calls: Vec<OpenCall> =
                recent.into_iter().take(2).filter_map(with_first).collect();
            calls.dedup();
            calls.extend(
                (care == Care::Thorough)
                    .then(|| self.solved(draft, object, method))
                    .flatten()
                    .filter(|call| !calls.contains(call)),
            );
            for call in calls {
                self.add(draft, &call)?;
            }
        }
        // The refusals of observers have goals and walks of their own.
        if (care != Care::Thorough || !has_inputs)
            && let Some((call, outcome)) = self.choose(draft, object, method, false)?
        {
            draft.add(self.model, &call, outcome, &mut self.picker, |_| 0)?;
        }
        Ok(())
    }

    /// Calls once each observer of the focus that can fire, unless it has been called since the last change.
    pub(crate) fn observe_plainly(&mut self, draft: &mut Situation) -> Run<()> {
        let participants = self.participants;
        let Some(object) = draft.objects_of(participants.focus).last() else { return Ok(()) };
        for &method in participants.part(participants.focus).iter().flat_map(|part| &part.observers)
        {
            let mut since_last_change = draft
                .calls
                .iter()
                .rev()
                .take_while(|(call, _)| is_observer(self.model.spec, call.method));
            if since_last_change.all(|(call, _)| call.method != method)
                && let Some(call) = self.solved(draft, object, method)
            {
                self.add(draft, &call)?;
            }
        }
        Ok(())
    }
}
