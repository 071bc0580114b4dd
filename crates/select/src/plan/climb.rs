//! Reaches a goal that lies many calls away by hill climbing: it keeps adding the few calls that
//! bring the goal's comparisons closest.
//!
//! It works on ground values, so a step costs far less than one of the symbolic search. It never
//! backtracks, and soon gives up where nothing comes closer.

use pertinent_analysis::reached_methods;
use pertinent_analysis::search::Move;
use pertinent_semantics::{Added, CallOutcome, Firing, Run, Situation};
use pertinent_spec::MethodId;

use super::boundaries::comparisons;
use super::evaluate::Probing;
use super::reach::GoalPath;
use super::{LONGEST_TEST, Planner};
use crate::calls::{OpenCall, fired_axioms};
use crate::goals::{self, Goal};

/// The short sequences that are tried from one state. With a handful of mutators, that is enough to
/// try each a few times, and it is what a state with no way forward costs.
const SEQUENCES_TRIED: usize = 24;

/// The most calls in one of those. A count may move only after a small cycle of calls, such as open
/// and close, but a longer cycle is unlikely to be hit at random.
const LONGEST_SEQUENCE: usize = 4;

/// How many of the sequences use the methods of the last advance again, which most often works.
const REPEATS: usize = 4;

/// The bursts that are tried where no short sequence comes closer. A few give each method with
/// several axioms a fair chance.
const BURSTS: usize = 4;

/// The most calls in a burst. It lets a small inner counter, such as of failed tries, run over.
const LONGEST_BURST: usize = 24;

/// The most paths to other goals that are measured as starts, so that the cost of a climb does not
/// grow with the number of goals.
const STARTS: usize = 24;

/// The call that comes nearest to the goal from some state.
struct NearestCall {
    /// 0 if the call reaches the goal.
    distance: u128,
    call: OpenCall,
}

/// Some calls, and how near the goal is after them.
struct Advance {
    calls: Vec<OpenCall>,
    nearest: NearestCall,
}

impl Advance {
    /// By how much each call lessens the distance. It is scaled up, so that the division does not
    /// round a small gain to nothing.
    fn gain_per_call(&self, before: &NearestCall) -> u128 {
        let gain = before.distance.saturating_sub(self.nearest.distance);
        gain.saturating_mul(LONGEST_TEST as u128) / self.calls.len() as u128
    }
}

/// Calls that have been tried on a scratch copy of a draft, and that copy after them.
struct Trial {
    scratch: Situation,
    calls: Vec<OpenCall>,
}

impl Planner<'_, '_> {
    /// Climbs to a goal from the best of some starts. Returns a draft whose last call reaches the
    /// goal, and all the goals that this call reaches.
    pub(super) fn climb(
        &mut self,
        goal: Goal,
        starts: &[GoalPath],
    ) -> Run<Option<(Situation, Vec<Goal>)>> {
        let Some((mut nearest, start)) = self.best_start(goal, starts)? else { return Ok(None) };
        let mut draft = start.clone();
        let mut last_calls = Vec::new();
        while nearest.distance > 0 {
            let advance = match self.best_advance(&draft, goal, &nearest, &last_calls)? {
                Some(advance) => Some(advance),
                None => self.advance_after_burst(&draft, goal, &nearest)?,
            };
            let Some(advance) = advance else { return Ok(None) };
            if draft.calls.len() + advance.calls.len() >= LONGEST_TEST {
                return Ok(None);
            }

            for call in &advance.calls {
                self.add_call(&mut draft, call)?;
            }
            nearest = advance.nearest;
            last_calls = advance.calls;
        }

        let call = &nearest.call;
        let Some(outcome) = self.answer_with(&draft, call, Probing::On)? else { return Ok(None) };
        let attempts = outcome.attempts.clone();
        let score = |firing: &Firing| goals::firing_score(goal, firing);
        let reached = match draft.add(self.model, call, outcome, &mut self.picker, score)? {
            Added::Fired(fired) => goals::reached(self.model, &attempts, &fired),
            Added::Refused => goals::reached(self.model, &attempts, &[]),
            Added::Omitted => return Ok(None),
        };
        Ok(reached.contains(&goal).then_some((draft, reached)))
    }

    /// The start that is nearest to a goal, and the shortest of those, from an even sample.
    fn best_start<'p>(
        &mut self,
        goal: Goal,
        starts: &'p [GoalPath],
    ) -> Run<Option<(NearestCall, &'p Situation)>> {
        let methods = self.methods_leading_to(goal);
        let mut candidates = Vec::new();
        for GoalPath { draft, .. } in starts.iter().rev().step_by(1 + starts.len() / STARTS) {
            let Some(object) = draft.objects_of(self.participants.focus).next() else { continue };
            let moves = methods.iter().map(|&method| Move { object, method });
            let guesses = moves.filter_map(|next| self.guess(draft, next)).collect();
            if let Some(nearest) = self.nearest_call(draft, goal, guesses)? {
                candidates.push((nearest, draft));
            }
        }
        let candidates = candidates.into_iter();
        Ok(candidates.min_by_key(|(nearest, draft)| (nearest.distance, draft.calls.len())))
    }

    /// The methods of the focus whose calls can come to the axiom of a goal.
    fn methods_leading_to(&self, goal: Goal) -> Vec<MethodId> {
        let spec = self.model.spec;
        let Some(focus) = self.participants.for_class(self.participants.focus) else {
            return Vec::new();
        };
        let mut methods = [&focus.mutators[..], &focus.observers].concat();
        if let Some(axiom) = goal.axiom() {
            let target = spec.axioms[axiom].method;
            methods.retain(|&method| reached_methods(spec, [method]).contains(&target));
        }
        methods
    }

    /// A short sequence that brings the goal closer than it is for the `nearest` call.
    fn best_advance(
        &mut self,
        draft: &Situation,
        goal: Goal,
        nearest: &NearestCall,
        last_calls: &[OpenCall],
    ) -> Run<Option<Advance>> {
        // Mostly the first gain will do. At first, and now and then later, all the sequences are
        // compared, since another may work faster.
        let compares_all = draft.calls.len() < 8 || self.picker.one_in(8);
        let mut best = None;
        let mut best_gain = 0;
        for attempt in 0..SEQUENCES_TRIED {
            if best.is_some() && !compares_all {
                break;
            }
            let Trial { scratch, calls } = self.short_sequence(draft, last_calls, attempt)?;
            if calls.is_empty() || scratch.objects_of(self.participants.focus).next().is_none() {
                continue;
            }
            let Some(after) = self.nearest_call(&scratch, goal, vec![nearest.call.clone()])? else {
                continue;
            };

            let advance = Advance { calls, nearest: after };
            let gain = advance.gain_per_call(nearest);
            if gain > best_gain {
                best_gain = gain;
                best = Some(advance);
            }
        }
        Ok(best)
    }

    /// A few calls that fire. The first attempt repeats the last calls, the next few repeat their
    /// methods with other arguments, and the rest are random and grow longer.
    fn short_sequence(
        &mut self,
        draft: &Situation,
        last_calls: &[OpenCall],
        attempt: usize,
    ) -> Run<Trial> {
        let mut trial = Trial { scratch: draft.scratch_copy(), calls: Vec::new() };
        if attempt < REPEATS && !last_calls.is_empty() {
            for call in last_calls {
                let chosen = if attempt == 0 {
                    self.answer(&trial.scratch, call)?.map(|outcome| (call.clone(), outcome))
                } else {
                    let next = Move { object: call.object, method: call.method };
                    self.choose_firing(&trial.scratch, next)?
                };
                self.extend_trial(&mut trial, chosen)?;
            }
            return Ok(trial);
        }

        let length = 1 + self.picker.below(1 + attempt * LONGEST_SEQUENCE / SEQUENCES_TRIED);
        for _ in 0..length {
            if let Some(next) = self.random_mutator(&trial.scratch) {
                let chosen = self.choose_firing(&trial.scratch, next)?;
                self.extend_trial(&mut trial, chosen)?;
            }
        }
        Ok(trial)
    }

    fn extend_trial(
        &mut self,
        trial: &mut Trial,
        chosen: Option<(OpenCall, CallOutcome)>,
    ) -> Run<()> {
        if let Some((call, outcome)) = chosen
            && let Added::Fired(_) = self.add_outcome(&mut trial.scratch, &call, outcome)?
        {
            trial.calls.push(call);
        }
        Ok(())
    }

    /// A burst and then a short sequence, which together bring the goal closer.
    fn advance_after_burst(
        &mut self,
        draft: &Situation,
        goal: Goal,
        nearest: &NearestCall,
    ) -> Run<Option<Advance>> {
        for _ in 0..BURSTS {
            if let Some(burst) = self.burst(draft)?
                && let Some(advance) = self.best_advance(&burst.scratch, goal, nearest, &[])?
            {
                let calls = [burst.calls, advance.calls].concat();
                return Ok(Some(Advance { calls, nearest: advance.nearest }));
            }
        }
        Ok(None)
    }

    /// A *burst* is one call made again and again, until other axioms fire for it. That is how one
    /// counter carries into another.
    fn burst(&mut self, draft: &Situation) -> Run<Option<Trial>> {
        let mut branching = self.mutator_moves(draft);
        branching.retain(|next| self.model.spec.methods[next.method].axioms.len() > 1);
        let Some(&next) = self.picker.one_of(&branching) else { return Ok(None) };
        let Some((call, first)) = self.choose_firing(draft, next)? else { return Ok(None) };
        let first_fired = fired_axioms(&first.firings);

        let mut scratch = draft.scratch_copy();
        for count in 1..=LONGEST_BURST {
            let Some(outcome) = self.answer(&scratch, &call)? else { break };
            let has_carried = fired_axioms(&outcome.firings) != first_fired;
            let Added::Fired(_) = self.add_outcome(&mut scratch, &call, outcome)? else { break };
            if has_carried {
                // The short sequences have tried what two calls can do.
                return Ok((count > 2).then(|| Trial { scratch, calls: vec![call; count] }));
            }
        }
        Ok(None)
    }

    /// Each mutator of each object that a draft can name.
    pub(super) fn mutator_moves(&self, draft: &Situation) -> Vec<Move> {
        let mut moves = Vec::new();
        for &(object, class) in &draft.named {
            if let Some(participant) = self.participants.for_class(class) {
                moves.extend(participant.mutators.iter().map(|&method| Move { object, method }));
            }
        }
        moves
    }

    pub(super) fn random_mutator(&mut self, draft: &Situation) -> Option<Move> {
        let moves = self.mutator_moves(draft);
        self.picker.one_of(&moves).copied()
    }

    /// The admissible call that comes nearest to a goal, among some candidates and what they become
    /// when they are aimed at it.
    fn nearest_call(
        &mut self,
        draft: &Situation,
        goal: Goal,
        candidates: Vec<OpenCall>,
    ) -> Run<Option<NearestCall>> {
        // Each call comes with whether it has been aimed already.
        let mut pending: Vec<_> = candidates.into_iter().map(|call| (call, false)).collect();
        let mut best: Option<NearestCall> = None;
        while let Some((call, is_aimed)) = pending.pop() {
            let Some(outcome) = self.answer_with(draft, &call, Probing::On)? else { continue };
            let fired = fired_axioms(&outcome.firings);
            let distance = goals::distance(self.model, goal, &outcome.attempts, &fired);

            // The text whose comparison stands in the way, and the difference to aim for.
            let (obstacle, offset) = match goal {
                Goal::Boundary { site, difference, .. } => (Some(site), difference.into()),
                Goal::Misses(_, guard) => (Some(guard), self.random_offset()),
                _ => {
                    let failed_guard = outcome.attempts.iter().find_map(|attempt| attempt.missed);
                    (failed_guard, self.random_offset())
                }
            };
            if !is_aimed
                && distance != Some(0)
                && let Some(obstacle) = obstacle
                && let Some(comparison) =
                    comparisons(&outcome).filter(|made| obstacle.contains(made.site)).last()
            {
                let aimed = self.aimed(&call, comparison, offset);
                let resized = self.resized(draft, &call, comparison, offset);
                pending.extend(aimed.into_iter().chain(resized).map(|call| (call, true)));
            }

            if let Some(distance) = distance
                && outcome.admissible
                && best.as_ref().is_none_or(|best| distance < best.distance)
            {
                best = Some(NearestCall { distance, call });
            }
        }
        Ok(best)
    }
}
