//! Chooses calls for a test that is running, from where the program's own choices have really led.
//!
//! It uses the plan's searches with far less effort, since it is asked many times, and in the
//! middle of a run.

use pertinent_analysis::Participants;
use pertinent_analysis::search::{StateSearch, to_symbolic};
use pertinent_semantics::symbolic::Store;
use pertinent_semantics::{Call, Model, Picker, Run, Situation};

use super::observe::Observation;
use super::reach::{GoalPath, Importance};
use super::{Persistence, Planner};
use crate::calls::without_results;
use crate::{OpenGoals, Selection, SelectionOptions};

/// The work of one search, which is a few milliseconds. The program waits for it, and a goal that
/// is out of reach now gets another search after the next calls.
const WORK: u64 = 10_000;

/// One call in so many of a walk with no goal may be one that is refused, as in the plan's long
/// walks. Most calls must fire for the walk to get anywhere.
const REFUSAL_ODDS: usize = 4;

pub struct Walker<'m> {
    model: &'m Model<'m>,
    /// The participants for each class of the focus. They have no creation methods, since a walk
    /// goes on with the objects that are there.
    participants_by_class: Vec<Participants>,
}

impl<'m> Walker<'m> {
    pub fn new(model: &'m Model<'m>, options: &SelectionOptions) -> Walker<'m> {
        let mut participants_by_class = Vec::new();
        for &class in &options.focus {
            if model.spec.classes[class].data_type.is_some() {
                continue;
            }
            let mut participants = Participants::of(model.spec, class, &options.scope);
            for participant in &mut participants.classes {
                participant.creations.clear();
            }
            participants_by_class.push(participants);
        }
        Walker { model, participants_by_class }
    }

    /// Calls that reach one of some goals and then observe, if the program goes along. There are
    /// none if no way is found.
    pub fn towards(
        &self,
        goals: &OpenGoals,
        situation: &Situation,
        picker: &mut Picker,
    ) -> Vec<Call> {
        self.calls_added(situation, picker, |planner, origin| {
            let Some(mut draft) = planner.path_from(origin, goals)? else { return Ok(None) };
            planner.observe(&mut draft, Observation::Full)?;
            Ok(Some(draft))
        })
    }

    /// One call that may change the state, and some observers to show its effect.
    pub fn onwards(&self, situation: &Situation, picker: &mut Picker) -> Vec<Call> {
        self.calls_added(situation, picker, |planner, mut draft| {
            if let Some(change) = planner.random_mutator(&draft) {
                planner.add_chosen(&mut draft, change, REFUSAL_ODDS)?;
            }
            planner.observe(&mut draft, Observation::Sample)?;
            Ok(Some(draft))
        })
    }

    /// The calls that `extend` adds to a scratch copy of a situation. There are none if the
    /// specification has no answer on the way.
    fn calls_added(
        &self,
        situation: &Situation,
        picker: &mut Picker,
        extend: impl FnOnce(&mut Planner, Situation) -> Run<Option<Situation>>,
    ) -> Vec<Call> {
        // A client comes after its suppliers, so the last class with an object is under test.
        let has_object =
            |candidate: &&Participants| situation.objects_of(candidate.focus).count() > 0;
        let Some(participants) = self.participants_by_class.iter().rfind(has_object) else {
            return Vec::new();
        };
        let mut origin = situation.scratch_copy();
        for object in &participants.statics {
            if !origin.named.contains(object) {
                origin.named.push(*object);
            }
        }

        let earlier_calls = origin.calls.len();
        let mut unused_selection = Selection::default();
        let picker = Picker::new(picker.below(usize::MAX) as u64, 0);
        let mut planner = Planner::new(self.model, participants, picker, &mut unused_selection);
        match extend(&mut planner, origin) {
            Ok(Some(extended)) => self.without_wrong_results(&extended.calls[earlier_calls..]),
            _ => Vec::new(),
        }
    }

    /// A plan tries wrong results before the right one, and for the program those are all one call.
    /// So this drops each refused call that leads up to a call with the same inputs that fires.
    fn without_wrong_results(&self, calls: &[(Call, bool)]) -> Vec<Call> {
        let mut kept = Vec::new();
        for (position, (call, fires)) in calls.iter().enumerate() {
            let has_same_inputs = |(later, _): &&(Call, bool)| {
                without_results(self.model, later) == without_results(self.model, call)
            };
            let mut repeats = calls[position + 1..].iter().take_while(has_same_inputs);
            if *fires || !repeats.any(|(_, later_fires)| *later_fires) {
                kept.push(call.clone());
            }
        }
        kept
    }
}

impl Planner<'_, '_> {
    /// The shortest path to any of some goals that a small search finds, or else a climb to one.
    fn path_from(&mut self, origin: Situation, goals: &OpenGoals) -> Run<Option<Situation>> {
        let start = (to_symbolic(&origin.state), Store::default());
        let search = StateSearch::starting_at(self.model, [start], &origin.named, WORK);
        self.origin = Some(origin.clone());
        self.persistence = Persistence::Brief;
        let paths = self.search_goals(goals.0.iter().copied().collect(), search)?;
        if let Some(shortest) = paths.into_iter().min_by_key(|path| path.draft.calls.len()) {
            return Ok(Some(shortest.draft));
        }

        let Some(&goal) = self.picker.one_of(&goals.0) else { return Ok(None) };
        let start = GoalPath { draft: origin, goal, importance: Importance::Axiom };
        Ok(self.climb(goal, &[start])?.map(|(draft, _)| draft))
    }
}
