//! One more call for a test: mostly one that fires, and often one on a boundary.

use pertinent_semantics::{Added, Firing, Outcome, Run, Situation};
use pertinent_spec::{MethodId, ObjectId};
use rustc_hash::{FxHashMap, FxHashSet};

use super::Planner;
use super::arguments::{OpenCall, comparisons};
use crate::goals::{self, Goal};

/// The solver's work that walks may spend at first, and for each call that they choose.
const SOLVING: u64 = 10_000;
const SOLVING_PER_CALL: u64 = 2;

/// How often something was tried, and how often it was of use.
#[derive(Clone, Copy, Default)]
pub(super) struct Record {
    tried: usize,
    useful: usize,
}

impl Record {
    pub(super) fn note(&mut self, was_useful: bool) {
        (self.tried, self.useful) = (self.tried + 1, self.useful + usize::from(was_useful));
    }

    /// Tries it about as often as it has been of use.
    pub(super) fn is_worth_a_try(self, picker: &mut pertinent_semantics::Picker) -> bool {
        picker.below(self.tried + 1) < 2 * self.useful + 3
    }
}

/// What the calls so far have shown about where effort pays.
#[derive(Default)]
pub(super) struct Lessons {
    aiming: FxHashMap<MethodId, Record>,
    solved: FxHashMap<MethodId, Record>,
    /// The solver's work.
    pub solving: u64,
    pub calls: u64,
    /// Goals that no test has reached, and whether a call may have reached one since this was last cleared.
    pub open: FxHashSet<Goal>,
    pub has_reached: bool,
}

impl<'m> Planner<'m, '_> {
    /// A call of a method with its outcome. Unless it `may_be_refused`, it fires, and a mutator's changes the state
    /// if a few guesses can make it.
    pub(super) fn choose(
        &mut self,
        draft: &Situation,
        object: ObjectId,
        method: MethodId,
        may_be_refused: bool,
    ) -> Run<Option<(OpenCall, Outcome)>> {
        let (model, has_inputs) = (self.model, self.model.inputs(method) > 0);
        let aiming = self.lessons.aiming.get(&method).copied().unwrap_or_default();
        let aims = has_inputs && self.picker.one_in(3) && aiming.is_worth_a_try(&mut self.picker);
        let is_watched =
            self.lessons.open.iter().any(|&goal| {
                goal.axiom().is_none_or(|own| model.spec.axioms[own].method == method)
            });
        self.lessons.calls += 1;
        let (should_change, mut idle) =
            (!may_be_refused && has_inputs && !self.observes(method), None);
        for round in 0..if has_inputs { 4 } else { 1 } {
            let call = match round {
                0 => self.guess(draft, object, method),
                1 | 2 => self.guess_again(draft, object, method),
                _ if idle.is_some() => self.guess_again(draft, object, method),
                _ => self.solved_if_cheap(draft, object, method),
            };
            let Some(mut call) = call else { continue };
            let aims = aims || (round == 2 && aiming.is_worth_a_try(&mut self.picker));
            let Some(mut outcome) = self.answer(draft, &call, aims || is_watched)? else {
                continue;
            };
            if aims {
                let mut sites: Vec<_> = comparisons(&outcome).collect();
                // Each site has the same chance, however often a recursion comes to it.
                let site = self
                    .picker
                    .one_of(&sites)
                    .map(|&(site, _)| site)
                    .filter(|_| self.picker.one_in(2));
                sites.sort_by_key(|&(own, _)| own);
                match site {
                    Some(site) => sites.retain(|&(own, _)| own == site),
                    None => sites.dedup_by_key(|(site, _)| *site),
                }
                let (sides, offset) = (
                    self.picker.one_of(&sites).map(|&(_, sides)| sides),
                    self.picker.below(3) as i128 - 1,
                );
                let moved = sides.and_then(|sides| self.aimed(&call, sides, offset));
                self.lessons.aiming.entry(method).or_default().note(moved.is_some());
                if let Some(moved) = moved
                    && let Some(there) = self.answer(draft, &moved, is_watched)?
                {
                    (call, outcome) = (moved, there);
                }
            }
            if outcome.admissible && (may_be_refused || !outcome.firings.is_empty()) {
                if is_watched {
                    let fired: Vec<_> = outcome
                        .firings
                        .iter()
                        .flat_map(|firing| firing.fired.iter().copied())
                        .collect();
                    let mut open = self.lessons.open.iter();
                    self.lessons.has_reached |= open.any(|&goal| {
                        goals::distance(model, goal, &outcome.attempts, &fired) == Some(0)
                    });
                }
                if !should_change
                    || outcome.firings.iter().any(|firing| firing.state != draft.state)
                {
                    return Ok(Some((call, outcome)));
                }
                idle = Some((call, outcome));
            }
        }
        Ok(idle)
    }

    fn solved_if_cheap(
        &mut self,
        draft: &Situation,
        object: ObjectId,
        method: MethodId,
    ) -> Option<OpenCall> {
        let record = self.lessons.solved.get(&method).copied().unwrap_or_default();
        let is_affordable = self.lessons.solving < SOLVING + SOLVING_PER_CALL * self.lessons.calls;
        (is_affordable && record.is_worth_a_try(&mut self.picker)).then_some(())?;
        let call = self.solved(draft, object, method);
        self.lessons.solved.entry(method).or_default().note(call.is_some());
        call
    }

    /// Adds a call of a method, which is mostly one that fires.
    pub(super) fn call(
        &mut self,
        draft: &mut Situation,
        object: ObjectId,
        method: MethodId,
        refusals: usize,
    ) -> Run<Added> {
        let (spec, may_be_refused) = (self.model.spec, self.picker.one_in(refusals));
        let Some((call, outcome)) = self.choose(draft, object, method, may_be_refused)? else {
            return Ok(Added::Omitted);
        };
        if !call.arguments.contains(&None) || !self.picker.one_in(6) {
            return draft.add(self.model, &call, outcome, &mut self.picker, |_| 0);
        }
        let newest = outcome.firings.iter().map(|firing| firing.opaque_values(spec)).max();
        let likely: Vec<&Firing> =
            outcome.firings.iter().filter(|own| Some(own.opaque_values(spec)) == newest).collect();
        let results = self.picker.one_of(&likely).map(|firing| firing.arguments.clone());
        if let Some(results) = &results {
            self.wrong_results(draft, &call, results, 1)?;
        }
        draft.add(self.model, &call, outcome, &mut self.picker, |firing| {
            usize::from(Some(&firing.arguments) == results.as_ref())
        })
    }

    /// Adds a call that has been tried already, on a sketch. Returns whether the test may make it.
    pub(super) fn add(&mut self, draft: &mut Situation, call: &OpenCall) -> Run<bool> {
        let Some(outcome) = self.answer(draft, call, false)? else { return Ok(false) };
        Ok(!matches!(
            draft.add(self.model, call, outcome, &mut self.picker, |_| 0)?,
            Added::Omitted
        ))
    }
}
