//! Reaches a goal that lies many calls away, by making calls that bring its comparisons closer.
//!
//! It works on ground values, so a step costs far less than one of the symbolic search, and it soon gives up where
//! nothing comes closer.

use pertinent_analysis::reached_methods;
use pertinent_semantics::{Added, Outcome, Run, Situation};
use pertinent_spec::{AxiomId, MethodId, ObjectId};

use super::Planner;
use super::arguments::{OpenCall, comparisons};
use super::reach::Found;
use super::walk::LONGEST;
use crate::goals::{self, Goal};

/// Moves that are tried from one state, and the calls in one move.
const MOVES: usize = 24;
const CALLS: usize = 4;
/// Bursts that are tried where no move comes closer, and the calls in one.
const BURSTS: usize = 4;
const BURST: usize = 24;
/// Tests of other goals that are tried as places to start from.
const STARTS: usize = 24;

/// The call that comes nearest to a goal from some state.
struct Nearest {
    distance: u128,
    call: OpenCall,
}

/// Calls that bring a goal closer, and how close.
type Advance = (Nearest, Vec<OpenCall>);

fn fired(outcome: &Outcome) -> Vec<AxiomId> {
    outcome.firings.iter().flat_map(|firing| firing.fired.iter().copied()).collect()
}

impl<'m> Planner<'m, '_> {
    /// Calls whose last reaches a goal, with all the goals that it reaches.
    pub(super) fn climb(
        &mut self,
        goal: Goal,
        found: &[Found],
    ) -> Run<Option<(Situation, Vec<Goal>)>> {
        let (spec, participants) = (self.model.spec, self.participants);
        let leads_there = |&method: &MethodId| {
            goal.axiom().is_none_or(|axiom| {
                reached_methods(spec, [method]).contains(&spec.axioms[axiom].method)
            })
        };
        let own = participants
            .part(participants.focus)
            .into_iter()
            .flat_map(|part| part.mutators.iter().chain(&part.observers));
        let methods: Vec<MethodId> = own.copied().filter(leads_there).collect();
        let mut best: Option<(Nearest, &Situation)> = None;
        for Found { draft, .. } in found.iter().rev().step_by(1 + found.len() / STARTS) {
            if let Some(nearest) = self.nearest(draft, goal, &methods, None)?
                && best.as_ref().is_none_or(|(best, other)| {
                    (nearest.distance, draft.calls.len()) < (best.distance, other.calls.len())
                })
            {
                best = Some((nearest, draft));
            }
        }
        let Some((mut nearest, mut draft)) = best.map(|(nearest, draft)| (nearest, draft.clone()))
        else {
            return Ok(None);
        };
        let mut last_move: Vec<OpenCall> = Vec::new();
        while nearest.distance > 0 {
            let mut closer = self.advance(&draft, goal, &nearest, &last_move)?;
            for _ in 0..BURSTS {
                if closer.is_none()
                    && let Some((sketch, burst)) = self.burst(&draft)?
                {
                    closer = self
                        .advance(&sketch, goal, &nearest, &[])?
                        .map(|(after, rest)| (after, [burst, rest].concat()));
                }
            }
            let Some(found) = closer.filter(|(_, calls)| draft.calls.len() + calls.len() < LONGEST)
            else {
                return Ok(None);
            };
            (nearest, last_move) = found;
            for call in &last_move {
                self.add(&mut draft, call)?;
            }
        }
        let Some(outcome) = self.answer(&draft, &nearest.call, true)? else { return Ok(None) };
        let attempts = outcome.attempts.clone();
        let wanted = |firing: &pertinent_semantics::Firing| {
            usize::from(goal.axiom().is_some_and(|axiom| firing.fired.contains(&axiom)))
        };
        let reached =
            match draft.add(self.model, &nearest.call, outcome, &mut self.picker, wanted)? {
                Added::Fired(fired) => goals::reached(self.model, &attempts, &fired),
                Added::Refused => goals::reached(self.model, &attempts, &[]),
                Added::Omitted => Vec::new(),
            };
        Ok(reached.contains(&goal).then_some((draft, reached)))
    }

    /// The move from a state that gains most on `nearest` for each of its calls.
    fn advance(
        &mut self,
        draft: &Situation,
        goal: Goal,
        nearest: &Nearest,
        last: &[OpenCall],
    ) -> Run<Option<Advance>> {
        let gain = |(after, calls): &Advance| {
            nearest.distance.saturating_sub(after.distance).saturating_mul(LONGEST as u128)
                / calls.len() as u128
        };
        let mut closer = None;
        // What worked last is tried first. Now and then, something may be found that works faster.
        let is_curious = draft.calls.len() < 8 || self.picker.one_in(8);
        for attempt in 0..MOVES {
            if closer.is_some() && !is_curious {
                break;
            }
            let Some((sketch, calls)) = self.some_move(draft, last, attempt)? else { continue };
            let found =
                self.nearest(&sketch, goal, &[], Some(&nearest.call))?.map(|after| (after, calls));
            if found.as_ref().map_or(0, gain) > closer.as_ref().map_or(0, gain) {
                closer = found;
            }
        }
        Ok(closer)
    }

    /// One call again and again, until other axioms fire for it. That is how one counter carries into another.
    fn burst(&mut self, draft: &Situation) -> Run<Option<(Situation, Vec<OpenCall>)>> {
        let spec = self.model.spec;
        let mut branching = self.mutators(draft);
        branching.retain(|&(_, method)| spec.methods[method].axioms.len() > 1);
        let Some(&(object, method)) = self.picker.one_of(&branching) else { return Ok(None) };
        let Some((call, first)) = self.choose(draft, object, method, false)? else {
            return Ok(None);
        };
        let mut sketch = draft.sketch();
        for count in 1..=BURST {
            let Some(outcome) = self.answer(&sketch, &call, false)? else { break };
            let has_carried = fired(&outcome) != fired(&first);
            if !matches!(
                sketch.add(self.model, &call, outcome, &mut self.picker, |_| 0)?,
                Added::Fired(_)
            ) {
                break;
            } else if has_carried {
                return Ok((count > 2).then(|| (sketch, vec![call; count])));
            }
        }
        Ok(None)
    }

    /// A few calls that fire, made on a sketch. The first attempts repeat the last move, then its methods.
    fn some_move(
        &mut self,
        draft: &Situation,
        last: &[OpenCall],
        attempt: usize,
    ) -> Run<Option<(Situation, Vec<OpenCall>)>> {
        let (mut sketch, mut calls) = (draft.sketch(), Vec::new());
        let repeats = attempt < 4 && !last.is_empty();
        for at in
            0..if repeats { last.len() } else { 1 + self.picker.below(1 + attempt * CALLS / MOVES) }
        {
            let again = last.get(at).filter(|_| repeats);
            let target = again
                .map(|call| (call.object, call.method))
                .or_else(|| self.picker.one_of(&self.mutators(&sketch)).copied());
            let Some((object, method)) = target else { continue };
            let chosen = if let Some(call) = again.filter(|_| attempt == 0) {
                self.answer(&sketch, call, false)?.map(|outcome| (call.clone(), outcome))
            } else {
                self.choose(&sketch, object, method, false)?
            };
            if let Some((call, outcome)) = chosen
                && matches!(
                    sketch.add(self.model, &call, outcome, &mut self.picker, |_| 0)?,
                    Added::Fired(_)
                )
            {
                calls.push(call);
            }
        }
        Ok((!calls.is_empty()).then_some((sketch, calls)))
    }

    pub(super) fn mutators(&self, draft: &Situation) -> Vec<(ObjectId, MethodId)> {
        let participants = self.participants;
        let of_object = |&(object, class): &(ObjectId, _)| {
            participants
                .part(class)
                .into_iter()
                .flat_map(|part| &part.mutators)
                .map(move |&method| (object, method))
        };
        draft.named.iter().flat_map(of_object).collect()
    }

    fn nearest(
        &mut self,
        draft: &Situation,
        goal: Goal,
        methods: &[MethodId],
        earlier: Option<&OpenCall>,
    ) -> Run<Option<Nearest>> {
        let Some(object) = draft.objects_of(self.participants.focus).next() else {
            return Ok(None);
        };
        let guesses = methods.iter().filter_map(|&method| self.guess(draft, object, method));
        let mut calls: Vec<(OpenCall, bool)> =
            guesses.chain(earlier.cloned()).map(|call| (call, true)).collect();
        let mut best: Option<Nearest> = None;
        while let Some((call, may_move)) = calls.pop() {
            let Some(outcome) = self.answer(draft, &call, true)? else { continue };
            let distance = goals::distance(self.model, goal, &outcome.attempts, &fired(&outcome));
            let aim = match goal {
                Goal::Boundary { site, difference, .. } => Some((site, difference.into())),
                Goal::Misses(_, guard) => Some((guard, self.picker.below(3) as i128 - 1)),
                _ => outcome
                    .attempts
                    .iter()
                    .find_map(|attempt| attempt.missed)
                    .zip(Some(self.picker.below(3) as i128 - 1)),
            };
            if let Some((place, offset)) = aim.filter(|_| may_move && distance != Some(0))
                && let Some((_, sides)) =
                    comparisons(&outcome).filter(|(site, _)| place.contains(*site)).last()
            {
                calls.extend(self.aimed(&call, sides, offset).map(|moved| (moved, false)));
                calls.extend(self.resized(draft, &call, sides, offset).map(|moved| (moved, false)));
            }
            if let Some(distance) = distance.filter(|&own| {
                outcome.admissible && best.as_ref().is_none_or(|best| own < best.distance)
            }) {
                best = Some(Nearest { distance, call });
            }
        }
        Ok(best)
    }
}
