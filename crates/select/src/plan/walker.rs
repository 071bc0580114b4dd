//! Chooses calls for a test that is running, from where the program's own choices have really led.
//!
//! It uses the plan's searches, with far less effort, since it is asked in the middle of a run and many times.

use pertinent_analysis::Participants;
use pertinent_analysis::search::Search;
use pertinent_semantics::symbolic::{Store, Sym};
use pertinent_semantics::{Call, Model, Picker, Run, Situation};

use super::Planner;
use super::observe::Care;
use super::reach::Found;
use crate::coverage::opened;
use crate::{OpenGoals, Options, Selection};

/// The work of one search, which is a few milliseconds.
const WORK: u64 = 10_000;
/// One call in so many of an aimless walk may be one that is refused.
const REFUSALS: usize = 4;

pub struct Walker<'m> {
    model: &'m Model<'m>,
    /// For each class of the focus. They have no creations, since a walk goes on with the objects that are there.
    casts: Vec<Participants>,
}

impl<'m> Walker<'m> {
    pub fn new(model: &'m Model<'m>, options: &Options) -> Walker<'m> {
        let classes =
            options.focus.iter().filter(|&&class| model.spec.classes[class].data_type.is_none());
        let mut casts: Vec<Participants> =
            classes.map(|&class| Participants::of(model.spec, class, &options.offer)).collect();
        casts
            .iter_mut()
            .flat_map(|participants| &mut participants.parts)
            .for_each(|part| part.creations.clear());
        Walker { model, casts }
    }

    /// The calls that `extend` adds to a situation. There are none if the specification has no answer on the way.
    fn calls_added(
        &self,
        situation: &Situation,
        picker: &mut Picker,
        extend: impl FnOnce(&mut Planner, Situation) -> Run<Option<Situation>>,
    ) -> Vec<Call> {
        // A client comes after its suppliers, so the last class that has an object is the one under test.
        let Some(participants) = self
            .casts
            .iter()
            .rfind(|participants| situation.objects_of(participants.focus).next().is_some())
        else {
            return Vec::new();
        };
        let mut origin = situation.sketch();
        for object in &participants.statics {
            if !origin.named.contains(object) {
                origin.named.push(*object);
            }
        }
        let (known, mut unused) = (origin.calls.len(), Selection::default());
        let own_picker = Picker::new(picker.below(usize::MAX) as u64, 0);
        let mut planner = Planner::new(self.model, participants, own_picker, &mut unused);
        let Ok(Some(extended)) = extend(&mut planner, origin) else { return Vec::new() };
        let mut calls: Vec<Call> = Vec::new();
        for (position, (call, fires)) in extended.calls.iter().enumerate().skip(known) {
            // A plan tries wrong results before the right one, and for the program those are all one call.
            let is_same_call =
                |(later, _): &(Call, bool)| opened(self.model, later) == opened(self.model, call);
            let mut refused_after = extended.calls[position + 1..]
                .iter()
                .skip_while(|later| !later.1 && is_same_call(later));
            if *fires || !refused_after.next().is_some_and(is_same_call) {
                calls.push(call.clone());
            }
        }
        calls
    }

    /// Calls that reach one of some goals and then observe, if the program goes along. None if no way is found.
    pub fn towards(
        &self,
        goals: &OpenGoals,
        situation: &Situation,
        picker: &mut Picker,
    ) -> Vec<Call> {
        self.calls_added(situation, picker, |planner, origin| {
            let start = (origin.state.map(|value| Sym::Ground(value.clone())), Store::default());
            let search =
                Search::starting_at(planner.model, std::iter::once(start), &origin.named, WORK);
            (planner.origin, planner.is_patient) = (Some(origin.clone()), false);
            let found = planner.search_goals(goals.0.iter().copied().collect(), search)?;
            let mut path =
                found.into_iter().map(|found| found.draft).min_by_key(|path| path.calls.len());
            if path.is_none()
                && let Some(&goal) = planner.picker.one_of(&goals.0)
            {
                path = planner
                    .climb(goal, &[Found { draft: origin, goal, rank: 0 }])?
                    .map(|(path, _)| path);
            }
            if let Some(path) = &mut path {
                planner.observe(path, Care::Full)?;
            }
            Ok(path)
        })
    }

    /// One call that may change the state, and a look at its effect.
    pub fn onwards(&self, situation: &Situation, picker: &mut Picker) -> Vec<Call> {
        self.calls_added(situation, picker, |planner, mut path| {
            let mutators = planner.mutators(&path);
            if let Some(&(object, method)) = planner.picker.one_of(&mutators) {
                planner.call(&mut path, object, method, REFUSALS)?;
            }
            planner.observe(&mut path, Care::Glance)?;
            Ok(Some(path))
        })
    }
}
