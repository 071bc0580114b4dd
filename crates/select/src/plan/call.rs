//! Chooses one more call of a given method: mostly one that fires, and often one on a boundary.
//!
//! Arguments are guessed first, since a guess costs one concrete step. A guess may then be *aimed*,
//! which moves one number to the boundary of a comparison. The solver is the last resort.

use pertinent_analysis::search::Move;
use pertinent_semantics::{Added, Call, CallOutcome, Firing, Picker, Run, Situation};
use pertinent_spec::{MethodId, Value};
use rustc_hash::{FxHashMap, FxHashSet};

use super::Planner;
use super::boundaries::comparisons;
use super::evaluate::Probing;
use crate::calls::{OpenCall, fired_axioms};
use crate::goals::{self, Goal};

/// The work that the solver may spend at first, and for each call that is chosen. A query costs as
/// much as many guesses, so after a start-up allowance only a small share of calls can have one.
const SOLVER_WORK: u64 = 10_000;
const SOLVER_WORK_PER_CALL: u64 = 2;

/// The tries at one call of a method that has inputs: three guesses, and then the solver.
const ROUNDS: usize = 4;

/// One call in so many is aimed at a boundary. The rest keep the values of the test's style.
const AIMING_ODDS: usize = 3;

/// One call in so many is first made with a wrong result. If the parameter turns out to be an
/// input, each of those costs a call, so they are kept rare.
const WRONG_RESULT_ODDS: usize = 6;

/// The odds to pass to [`Planner::add_chosen`] for a call that is meant to fire.
pub(super) const NEVER: usize = usize::MAX;

/// How often a technique was tried, and how often it was of use.
#[derive(Clone, Copy, Default)]
pub(super) struct SuccessRate {
    tried: usize,
    useful: usize,
}

impl SuccessRate {
    pub(super) fn note(&mut self, was_useful: bool) {
        self.tried += 1;
        if was_useful {
            self.useful += 1;
        }
    }

    /// Decides at random, with a chance of about twice the rate of success. The first three tries
    /// are certain, and the chance never falls to zero.
    pub(super) fn is_worth_a_try(self, picker: &mut Picker) -> bool {
        picker.below(self.tried + 1) < 2 * self.useful + 3
    }
}

/// What the calls so far have shown about where effort pays.
#[derive(Default)]
pub(super) struct CallStatistics {
    /// For each method, how often aiming has moved an argument.
    aiming: FxHashMap<MethodId, SuccessRate>,
    /// For each method, how often the solver has found a call.
    solving: FxHashMap<MethodId, SuccessRate>,
    pub solver_work: u64,
    pub calls_chosen: u64,
}

/// Notices when a chosen call happens to reach a goal that the search did not.
#[derive(Default)]
pub(super) struct GoalWatch {
    /// The goals that no test has reached.
    pub open: FxHashSet<Goal>,
    /// Some call may have reached one of them, since this was last cleared.
    pub may_have_reached: bool,
}

/// Whether a chosen call may be one that the specification refuses.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Refusal {
    Accepted,
    Avoided,
}

impl Planner<'_, '_> {
    /// Chooses a call and adds it to a draft. In one case out of `refusal_odds`, a call that is
    /// refused will do.
    pub(super) fn add_chosen(
        &mut self,
        draft: &mut Situation,
        next: Move,
        refusal_odds: usize,
    ) -> Run<Added> {
        let refusal =
            if self.picker.one_in(refusal_odds) { Refusal::Accepted } else { Refusal::Avoided };
        let Some((call, outcome)) = self.choose(draft, next, refusal)? else {
            return Ok(Added::Omitted);
        };

        let has_results = call.arguments.contains(&None);
        if has_results && self.picker.one_in(WRONG_RESULT_ODDS) {
            self.add_after_wrong_result(draft, &call, outcome)
        } else {
            self.add_outcome(draft, &call, outcome)
        }
    }

    /// Adds a call with a wrong value for each of its results, and then the right call.
    fn add_after_wrong_result(
        &mut self,
        draft: &mut Situation,
        call: &OpenCall,
        outcome: CallOutcome,
    ) -> Run<Added> {
        // A program seldom uses an opaque value again where it may make a new one.
        let opaque_values = |firing: &Firing| firing.opaque_values(self.model.spec);
        let most_opaque = outcome.firings.iter().map(opaque_values).max();
        let firings = outcome.firings.iter();
        let likely: Vec<&Firing> =
            firings.filter(|firing| Some(opaque_values(firing)) == most_opaque).collect();
        let Some(right) = self.picker.one_of(&likely).map(|firing| firing.arguments.clone()) else {
            return self.add_outcome(draft, call, outcome);
        };

        self.add_wrong_results(draft, call, &right, 1)?;
        let has_those_results = |firing: &Firing| usize::from(firing.arguments == right);
        draft.add(self.model, call, outcome, &mut self.picker, has_those_results)
    }

    /// For each result of a call, adds up to `most` refused calls that have a wrong value for it.
    /// `right` has the arguments of the call that fires.
    pub(super) fn add_wrong_results(
        &mut self,
        draft: &mut Situation,
        call: &OpenCall,
        right: &[Value],
        most: usize,
    ) -> Run<()> {
        // An object that the call hands out has no name until the call has been made.
        let is_named = |object| draft.named.iter().any(|&(named, _)| named == object);
        if !right.iter().flat_map(Value::objects).all(is_named) {
            return Ok(());
        }

        for position in self.model.inputs(call.method)..call.arguments.len() {
            for value in self.wrong_values(draft, call.method, position, &right[position], most) {
                // The later results stay open, so that the call is refused whatever they are.
                let mut arguments: Vec<_> = right[..position].iter().cloned().map(Some).collect();
                arguments.push(Some(value));
                arguments.resize(call.arguments.len(), None);
                let wrong_call = Call { arguments, ..*call };

                let Some(outcome) = self.answer(draft, &wrong_call)? else { continue };
                if outcome.admissible && outcome.complete && outcome.firings.is_empty() {
                    let results = right.iter().cloned().map(Some).collect();
                    draft.add_refusal(self.model, &wrong_call, results, &mut self.picker)?;
                }
            }
        }
        Ok(())
    }

    /// Up to `most` values for a parameter other than the `right` one: the neighbours of a number,
    /// and two guesses.
    fn wrong_values(
        &mut self,
        draft: &Situation,
        method: MethodId,
        position: usize,
        right: &Value,
        most: usize,
    ) -> Vec<Value> {
        let mut values = Vec::new();
        if let Some(number) = right.as_i128() {
            let range = self.model.parameter_range(method, position);
            let step = self.model.step(self.model.spec.methods[method].parameters[position]);
            let neighbours = [number.saturating_sub(step), number.saturating_add(step)];
            let in_range = neighbours.into_iter().filter(|&neighbour| range.contains(neighbour));
            values.extend(in_range.map(Value::number));
        }
        for _ in 0..2 {
            values.extend(self.guess_argument(draft, method, position));
        }

        // A single value is drawn at random, or it would always be the lower neighbour.
        if most == 1 && !values.is_empty() {
            values = vec![values.swap_remove(self.picker.below(values.len()))];
        }
        values.dedup();
        values.retain(|value| value != right);
        values.truncate(most);
        values
    }

    /// A call that fires, with its outcome. A mutator's call changes the state if a few tries can
    /// make it do so.
    pub(super) fn choose_firing(
        &mut self,
        draft: &Situation,
        next: Move,
    ) -> Run<Option<(OpenCall, CallOutcome)>> {
        self.choose(draft, next, Refusal::Avoided)
    }

    fn choose(
        &mut self,
        draft: &Situation,
        next: Move,
        refusal: Refusal,
    ) -> Run<Option<(OpenCall, CallOutcome)>> {
        let has_inputs = self.model.inputs(next.method) > 0;
        let aiming = self.statistics.aiming.get(&next.method).copied().unwrap_or_default();
        let always_aims = has_inputs
            && self.picker.one_in(AIMING_ODDS)
            && aiming.is_worth_a_try(&mut self.picker);
        let is_watched = self.is_watched(next.method);
        let should_change_state =
            refusal == Refusal::Avoided && has_inputs && !self.observes(next.method);
        self.statistics.calls_chosen += 1;

        // A call that fires but leaves the state as it was, in case no better one is found.
        let mut fallback = None;
        let rounds = if has_inputs { ROUNDS } else { 1 };
        for round in 0..rounds {
            let candidate = if round == 0 {
                self.guess(draft, next)
            } else if round == ROUNDS - 1 && fallback.is_none() {
                self.solve_if_affordable(draft, next)
            } else {
                self.guess_again(draft, next)
            };
            let Some(mut call) = candidate else { continue };

            // Aiming may save the last guess before the solver is asked.
            let aims =
                always_aims || (round == ROUNDS - 2 && aiming.is_worth_a_try(&mut self.picker));
            let probing = Probing::when(aims || is_watched);
            let Some(mut outcome) = self.answer_with(draft, &call, probing)? else { continue };
            if aims
                && let Some(aimed) = self.aim_at_some_boundary(&call, &outcome)
                && let Some(aimed_outcome) =
                    self.answer_with(draft, &aimed, Probing::when(is_watched))?
            {
                call = aimed;
                outcome = aimed_outcome;
            }

            let is_refused = outcome.firings.is_empty();
            if !outcome.admissible || (is_refused && refusal == Refusal::Avoided) {
                continue;
            }
            if is_watched {
                self.watch_for_goals(&outcome);
            }
            if !should_change_state
                || outcome.firings.iter().any(|firing| firing.state != draft.state)
            {
                return Ok(Some((call, outcome)));
            }
            fallback = Some((call, outcome));
        }
        Ok(fallback)
    }

    /// Might a call of a method reach a goal that is still open?
    fn is_watched(&self, method: MethodId) -> bool {
        let axioms = &self.model.spec.axioms;
        let mut open = self.watch.open.iter();
        open.any(|goal| goal.axiom().is_none_or(|axiom| axioms[axiom].method == method))
    }

    fn watch_for_goals(&mut self, probed: &CallOutcome) {
        let fired = fired_axioms(&probed.firings);
        let is_reached =
            |&goal: &Goal| goals::distance(self.model, goal, &probed.attempts, &fired) == Some(0);
        self.watch.may_have_reached |= self.watch.open.iter().any(is_reached);
    }

    /// The call with one number moved to the boundary of a comparison that it made, or next to it.
    fn aim_at_some_boundary(&mut self, call: &OpenCall, probed: &CallOutcome) -> Option<OpenCall> {
        // A recursion comes to one site many times. Half of the time the choice is among all those
        // visits, and otherwise each site has the same chance, with its first visit.
        let mut candidates: Vec<_> = comparisons(probed).collect();
        if let Some(&drawn) = self.picker.one_of(&candidates)
            && self.picker.one_in(2)
        {
            candidates.retain(|candidate| candidate.site == drawn.site);
        } else {
            candidates.sort_by_key(|candidate| candidate.site);
            candidates.dedup_by_key(|candidate| candidate.site);
        }

        let comparison = self.picker.one_of(&candidates).copied();
        let offset = self.random_offset();
        let aimed = comparison.and_then(|comparison| self.aimed(call, comparison, offset));
        self.statistics.aiming.entry(call.method).or_default().note(aimed.is_some());
        aimed
    }

    /// Asks the solver for a call, if it has work left and tends to succeed with this method.
    fn solve_if_affordable(&mut self, draft: &Situation, next: Move) -> Option<OpenCall> {
        let statistics = &self.statistics;
        let allowance = SOLVER_WORK + SOLVER_WORK_PER_CALL * statistics.calls_chosen;
        let success = statistics.solving.get(&next.method).copied().unwrap_or_default();
        if statistics.solver_work >= allowance || !success.is_worth_a_try(&mut self.picker) {
            return None;
        }

        let call = self.solve(draft, next);
        self.statistics.solving.entry(next.method).or_default().note(call.is_some());
        call
    }
}
