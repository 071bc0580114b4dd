//! Searches for a distinguishing sequence: calls of which the last has one outcome after the right
//! state, and another after a wrong one. A program that is in the wrong state fails that call.
//!
//! The specification is run from both states side by side, on guessed calls. The search goes on
//! first from the states that are most novel. It is bounded by work, so a failure proves nothing.

use pertinent_analysis::search::Move;
use pertinent_semantics::{Added, CallOutcome, Run, Situation, State};
use pertinent_spec::{PlaceId, Value};

use super::Planner;
use super::boundaries::comparisons;
use super::evaluate::{Probing, WORK_PER_STEP};
use super::novelty::NoveltyQueue;
use super::wrong_states::WrongState;
use crate::calls::OpenCall;

/// The mutators that are tried in one visit to a state. A state is visited several times, so a few
/// at a time let the search go deep in a class with many methods.
const MUTATORS_PER_VISIT: usize = 4;

/// The useful calls that are remembered for each place. Each is tried in every state, so they are
/// just enough for a short cycle, such as one that counts up and resets.
const USEFUL_CALLS: usize = 3;

/// How many calls before the last are each tried for whether they can be dropped. Each try replays
/// the whole sequence, which may be hundreds of calls long.
const DETOURS_CHECKED: usize = 8;

/// What one call makes of a wrong state.
pub(super) enum Exposure {
    /// The call has another outcome there.
    Exposed,
    /// It has the same outcome, and leads to this state, which is still wrong.
    Hidden(State),
    /// It leads to the right state, or the specification has no answer for it.
    Gone,
}

/// Compares the outcome of a call in the right state with its outcome in `wrong_state`.
pub(super) fn exposure(
    right: &CallOutcome,
    wrong: Run<CallOutcome>,
    wrong_state: &State,
) -> Exposure {
    let Ok(CallOutcome { firings: mut wrong_firings, complete: true, .. }) = wrong else {
        return Exposure::Gone;
    };
    let Some(right_firing) = right.firings.first() else {
        return if wrong_firings.is_empty() {
            Exposure::Hidden(wrong_state.clone())
        } else {
            Exposure::Exposed
        };
    };
    match wrong_firings.iter().position(|firing| firing.arguments == right_firing.arguments) {
        Some(index) if wrong_firings[index].state == right_firing.state => Exposure::Gone,
        Some(index) => Exposure::Hidden(wrong_firings.swap_remove(index).state),
        None => Exposure::Exposed,
    }
}

/// Where the same calls lead from the right state and from the wrong one.
struct RightAndWrong {
    right: Situation,
    wrong: State,
    /// The index of the pair before this one, and the call from there.
    predecessor: Option<(usize, OpenCall)>,
}

/// The calls that lead to the pair at an index, and then one `last` call.
fn calls_through(pairs: &[RightAndWrong], mut index: usize, last: OpenCall) -> Vec<OpenCall> {
    let mut calls = vec![last];
    while let Some((before, call)) = &pairs[index].predecessor {
        calls.push(call.clone());
        index = *before;
    }
    calls.reverse();
    calls
}

impl Planner<'_, '_> {
    /// A sequence that tells the state of a draft from a wrong one, if some `work` finds it.
    pub(super) fn distinguishing_calls(
        &mut self,
        draft: &Situation,
        wrong: &WrongState,
        work: u64,
    ) -> Run<Option<Vec<OpenCall>>> {
        let calls = self.search_for_exposure(draft, wrong, work)?;
        Ok(calls.map(|calls| self.without_detours(draft, wrong, calls)))
    }

    fn search_for_exposure(
        &mut self,
        draft: &Situation,
        start: &WrongState,
        work: u64,
    ) -> Run<Option<Vec<OpenCall>>> {
        let work_limit = self.work + work;
        let readers = self.readers_of(draft, start.place);
        let mut queue = NoveltyQueue::new(self.model.spec, start.place, &draft.state);
        let mut pairs = vec![RightAndWrong {
            right: draft.scratch_copy(),
            wrong: start.state.clone(),
            predecessor: None,
        }];

        while self.work < work_limit
            && let Some(index) = queue.pop()
        {
            // A visit must cost something even if there is no call to make.
            self.work += WORK_PER_STEP;
            for &reader in &readers {
                if let Some(last) = self.exposing_call(&pairs[index], reader) {
                    return Ok(Some(calls_through(&pairs, index, last)));
                }
            }

            for (call, outcome) in self.changing_calls(&pairs[index], start.place)? {
                let pair = &pairs[index];
                let wrong = match exposure(&outcome, self.outcome(&pair.wrong, &call), &pair.wrong)
                {
                    Exposure::Exposed => return Ok(Some(calls_through(&pairs, index, call))),
                    Exposure::Hidden(wrong) => wrong,
                    Exposure::Gone => continue,
                };
                let mut right = pair.right.scratch_copy();
                let Added::Fired(_) = self.add_outcome(&mut right, &call, outcome)? else {
                    continue;
                };

                let is_novel = queue.push(pairs.len(), &right.state);
                if is_novel {
                    self.remember_useful_call(start.place, &call);
                }
                pairs.push(RightAndWrong { right, wrong, predecessor: Some((index, call)) });
            }
        }
        Ok(None)
    }

    fn remember_useful_call(&mut self, place: PlaceId, call: &OpenCall) {
        // Another test may not have the objects that the call passes.
        if call.arguments.iter().flatten().any(Value::holds_objects) {
            return;
        }
        let useful = self.exposures.useful_calls.entry(place).or_default();
        useful.retain(|known| known != call);
        useful.insert(0, call.clone());
        useful.truncate(USEFUL_CALLS);
    }

    /// The moves whose outcome may depend on a place: their axioms read it, or call other methods.
    fn readers_of(&self, draft: &Situation, place: PlaceId) -> Vec<Move> {
        let spec = self.model.spec;
        let mut readers = Vec::new();
        for &(object, class) in &draft.named {
            let Some(participant) = self.participants.for_class(class) else { continue };
            for &method in participant.observers.iter().chain(&participant.mutators) {
                let mut axioms = spec.methods[method].axioms.iter().map(|&id| &spec.axioms[id]);
                let may_read = axioms.any(|axiom| {
                    axiom.synchronisation.is_some()
                        || axiom.pre.iter().any(|arc| arc.place == place)
                });
                if may_read {
                    readers.push(Move { object, method });
                }
            }
        }
        readers
    }

    /// Some calls that each change the right state of a pair in a different way, with their
    /// outcomes. They come from the pair's last call, the useful calls for a place, and guesses.
    fn changing_calls(
        &mut self,
        pair: &RightAndWrong,
        place: PlaceId,
    ) -> Run<Vec<(OpenCall, CallOutcome)>> {
        let draft = &pair.right;
        let mut mutators = self.mutator_moves(draft);
        let mut candidates = Vec::new();
        for call in self.calls_to_repeat(pair, place, &mutators) {
            if let Ok(outcome) = self.outcome(&draft.state, &call) {
                candidates.push((call, outcome));
            }
        }
        for _ in 0..MUTATORS_PER_VISIT.min(mutators.len()) {
            let next = mutators.swap_remove(self.picker.below(mutators.len()));
            candidates.extend(self.choose_firing(draft, next)?);
        }

        let mut changing: Vec<(OpenCall, CallOutcome)> = Vec::new();
        for (call, outcome) in candidates {
            let Some(firing) = outcome.firings.first() else { continue };
            let is_new_state = firing.state != draft.state
                && changing.iter().all(|(_, known)| known.firings[0].state != firing.state);
            if outcome.admissible && is_new_state {
                changing.push((call, outcome));
            }
        }
        Ok(changing)
    }

    /// A pair's last call and the useful calls for a place, as far as they are among the
    /// `mutators`.
    fn calls_to_repeat(
        &self,
        pair: &RightAndWrong,
        place: PlaceId,
        mutators: &[Move],
    ) -> Vec<OpenCall> {
        let last_call = pair.predecessor.iter().map(|(_, call)| call);
        let useful = self.exposures.useful_calls.get(&place).map_or(&[][..], Vec::as_slice);
        let mut calls = Vec::new();
        for call in last_call.chain(useful) {
            let next = Move { object: call.object, method: call.method };
            if mutators.contains(&next) && !calls.contains(call) {
                calls.push(call.clone());
            }
        }
        calls
    }

    /// A call that has different outcomes in the two states of a pair. It is a guess, or that guess
    /// aimed at a comparison whose sides differ between the states.
    fn exposing_call(&mut self, pair: &RightAndWrong, reader: Move) -> Option<OpenCall> {
        let mut pending = vec![self.guess(&pair.right, reader)?];
        // Only the guess is probed, so a call that has been aimed is not aimed again.
        let mut probing = Probing::when(self.model.inputs(reader.method) > 0);
        while let Some(call) = pending.pop() {
            let right = self.outcome_with(&pair.right.state, &call, probing);
            let wrong = self.outcome_with(&pair.wrong, &call, probing);
            probing = Probing::Off;
            let (Ok(right), Ok(wrong)) = (right, wrong) else { continue };

            let in_both = comparisons(&right).zip(comparisons(&wrong));
            let last_difference = in_both.filter(|(right, wrong)| right != wrong).last();
            if right.admissible
                && right.complete
                && let Exposure::Exposed = exposure(&right, Ok(wrong), &pair.wrong)
            {
                return Some(call);
            }

            // The last offset is tried first. It tends to give a refusal, which leaves the faults
            // of the other wrong states as they are.
            if let Some((comparison, _)) = last_difference {
                for offset in [-1, 0, 1] {
                    pending.extend(self.aimed(&call, comparison, offset));
                }
            }
        }
        None
    }

    /// Drops the late calls of a distinguishing sequence that it does not need.
    fn without_detours(
        &mut self,
        draft: &Situation,
        wrong: &WrongState,
        mut calls: Vec<OpenCall>,
    ) -> Vec<OpenCall> {
        for index in (0..calls.len() - 1).rev().take(DETOURS_CHECKED) {
            let dropped = calls.remove(index);
            if !self.exposes(&calls, draft.state.clone(), wrong.state.clone()) {
                calls.insert(index, dropped);
            }
        }
        calls
    }

    /// Do some calls tell a right state from a wrong one?
    fn exposes(&mut self, calls: &[OpenCall], mut right: State, mut wrong: State) -> bool {
        for call in calls {
            let Ok(outcome) = self.outcome(&right, call) else { return false };
            if !outcome.admissible {
                return false;
            }
            match exposure(&outcome, self.outcome(&wrong, call), &wrong) {
                Exposure::Exposed => return true,
                Exposure::Hidden(after) => wrong = after,
                Exposure::Gone => return false,
            }
            if let Some(firing) = outcome.firings.into_iter().next() {
                right = firing.state;
            }
        }
        false
    }
}
