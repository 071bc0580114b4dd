//! Adds calls of the observers to a test, which show the state as far as it can be seen directly.

use pertinent_analysis::is_observer;
use pertinent_analysis::search::Move;
use pertinent_semantics::{Run, Situation};
use pertinent_spec::{ClassId, MethodId, ObjectId};

use super::Planner;
use crate::calls::OpenCall;

/// The objects that one observation looks at, and how many more it follows up that its observers
/// hand out. That covers the focus and the arguments of the last call, without making each
/// observation as long as the test has objects.
const OBJECTS_OBSERVED: usize = 4;

/// The recent values that an observer with inputs is asked about. A fault is most likely to touch
/// the key of the last change, or that of the change before.
const RECENT_KEYS: usize = 2;

/// How closely a state is observed.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Observation {
    /// About half of the observers, each with one guess.
    Sample,
    /// Every observer. One with inputs is called with the latest values, and with a guess.
    Full,
    /// As `Full`, but the solver takes the place of the guess.
    WithSolver,
}

impl Planner<'_, '_> {
    /// Is a method an observer of one of the participants?
    pub(super) fn observes(&self, method: MethodId) -> bool {
        self.participants.classes.iter().any(|participant| participant.observers.contains(&method))
    }

    /// Observes a few objects: those of the focus first, and then those of the last call.
    pub(super) fn observe(&mut self, draft: &mut Situation, observation: Observation) -> Run<()> {
        let participants = self.participants;
        let is_in_last_call = |object| {
            draft.calls.last().is_some_and(|(call, _)| call.objects().any(|used| used == object))
        };
        let mut objects = draft.named.clone();
        objects.retain(|&(_, class)| participants.for_class(class).is_some());
        objects.sort_by_key(|&(object, class)| {
            (class != participants.focus, !is_in_last_call(object))
        });
        objects.truncate(OBJECTS_OBSERVED);

        let named_before = draft.named.len();
        for (object, class) in objects {
            self.observe_object(draft, object, class, observation)?;
        }

        // An observer may hand out an object that nothing else shows.
        for index in named_before..named_before + OBJECTS_OBSERVED {
            let Some(&(object, class)) = draft.named.get(index) else { break };
            self.observe_object(draft, object, class, observation)?;
        }
        Ok(())
    }

    fn observe_object(
        &mut self,
        draft: &mut Situation,
        object: ObjectId,
        class: ClassId,
        observation: Observation,
    ) -> Run<()> {
        let Some(participant) = self.participants.for_class(class) else { return Ok(()) };
        for &method in &participant.observers {
            if observation != Observation::Sample || self.picker.one_in(2) {
                self.call_observer(draft, Move { object, method }, observation)?;
            }
        }
        Ok(())
    }

    fn call_observer(
        &mut self,
        draft: &mut Situation,
        observer: Move,
        observation: Observation,
    ) -> Run<()> {
        if observation != Observation::Sample && self.model.inputs(observer.method) > 0 {
            let mut calls = self.calls_with_recent_keys(draft, observer);
            if observation == Observation::WithSolver
                && let Some(solved) = self.solve(draft, observer)
                && !calls.contains(&solved)
            {
                calls.push(solved);
            }
            for call in calls {
                self.add_call(draft, &call)?;
            }
            if observation == Observation::WithSolver {
                return Ok(());
            }
        }

        // Only a call that fires is wanted here: the refusals of observers have their own goals.
        if let Some((call, outcome)) = self.choose_firing(draft, observer)? {
            self.add_outcome(draft, &call, outcome)?;
        }
        Ok(())
    }

    /// One guessed call, with each of the latest values of its first parameter's sort in turn.
    fn calls_with_recent_keys(&mut self, draft: &Situation, observer: Move) -> Vec<OpenCall> {
        let Some(guess) = self.guess(draft, observer) else { return Vec::new() };
        let sort = self.model.spec.methods[observer.method].parameters[0];
        let mut calls = Vec::new();
        for key in self.recent_values(draft, sort, RECENT_KEYS).into_iter().take(RECENT_KEYS) {
            let mut call = guess.clone();
            call.arguments[0] = Some(key.clone());
            calls.push(call);
        }
        calls.dedup();
        calls
    }

    /// Calls once each observer of the focus that can fire, unless it has been called since the
    /// last change. This is the least that shows the state, for suites that are to be short.
    pub(crate) fn observe_briefly(&mut self, draft: &mut Situation) -> Run<()> {
        let spec = self.model.spec;
        let Some(focus) = self.participants.for_class(self.participants.focus) else {
            return Ok(());
        };
        let Some(object) = draft.objects_of(focus.class).last() else { return Ok(()) };
        for &method in &focus.observers {
            let latest_first = draft.calls.iter().rev().map(|(call, _)| call.method);
            let mut since_last_change =
                latest_first.take_while(|&called| is_observer(spec, called));
            if !since_last_change.any(|called| called == method)
                && let Some(call) = self.solve(draft, Move { object, method })
            {
                self.add_call(draft, &call)?;
            }
        }
        Ok(())
    }
}
