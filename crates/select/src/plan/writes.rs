//! Makes tests for what each axiom writes to a *hidden* place, one whose faults the observers
//! mostly miss: that it is written at all, and written exactly.
//!
//! After a call that writes such a place, it makes up wrong states, and searches for calls that
//! expose each. The calls that expose one fault often wipe out the others, so each fault gets a
//! separate test.

use std::collections::VecDeque;

use pertinent_analysis::search::Move;
use pertinent_semantics::{Added, Run, Situation, State};
use pertinent_spec::{AxiomId, PlaceId};
use rustc_hash::{FxHashMap, FxHashSet};
use tracing::debug;

use super::call::NEVER;
use super::wrong_states::{FaultKind, TokenFault, WrongState, stale_states, wrong_states};
use super::{LONGEST_TEST, Planner};
use crate::calls::OpenCall;

/// How often each mutator is tried after each start. One call meets only one of its axioms, and
/// this gives each of a few axioms a good chance.
const ROUNDS: usize = 8;

/// The states on the way that become further starts, each for another set of hidden places that
/// have left their first values. That is every set of four places, and more would multiply the
/// work.
const FURTHER_STARTS: usize = 16;

/// The searches for one fault after one axiom. A search that fails from one state may succeed from
/// another, but some faults cannot be exposed at all.
const SEARCHES_PER_FAULT: usize = 3;

/// The work for this whole phase. It is about as much as the search for goals gets, and a class
/// with no hidden place spends none of it.
const WORK: u64 = 500_000;

/// The work for one search, so that a few hopeless ones cannot use up [`WORK`].
const WORK_PER_SEARCH: u64 = WORK / 20;

/// The tests so far, and what is left for further ones.
struct WriteTests {
    drafts: Vec<Situation>,
    calls_left: usize,
    /// How often each fault of each place has been searched for, after each axiom.
    searches: FxHashMap<(Option<AxiomId>, PlaceId, TokenFault), usize>,
}

impl WriteTests {
    /// Is there room for a test of a draft's calls and some `further` ones?
    fn has_room(&self, draft: &Situation, further: &[OpenCall]) -> bool {
        draft.calls.len() + further.len() <= self.calls_left.min(LONGEST_TEST)
    }
}

impl Planner<'_, '_> {
    /// Drafts of at most `budget` calls in all, each of which goes on from one of the `starts`.
    pub(super) fn hidden_writes(
        &mut self,
        starts: &[Situation],
        budget: usize,
    ) -> Run<Vec<Situation>> {
        let mut starts = starts.to_vec();
        starts.sort_by_key(|start| start.calls.len());
        let first_with_tokens = starts.iter().find(|start| !start.state.tokens().is_empty());
        let Some(first_state) = first_with_tokens.map(|start| start.state.clone()) else {
            return Ok(Vec::new());
        };

        let work_limit = self.work + WORK;
        let mut tests =
            WriteTests { drafts: Vec::new(), calls_left: budget, searches: FxHashMap::default() };
        let mut moved_sets = FxHashSet::default();
        let mut queue: VecDeque<_> = starts.into_iter().map(|start| (start, ROUNDS)).collect();
        while let Some((start, rounds_left)) = queue.pop_front() {
            for next in self.mutator_moves(&start) {
                let axioms = &self.model.spec.methods[next.method].axioms;
                if self.work > work_limit
                    || start.calls.len() >= tests.calls_left
                    || !self.written_places(axioms).any(|place| self.exposures.is_hidden(place))
                {
                    continue;
                }

                let mut draft = start.clone();
                let added = if rounds_left % 2 == 1 && axioms.len() > 1 {
                    self.add_solved(&mut draft, next)?
                } else {
                    self.add_chosen(&mut draft, next, NEVER)?
                };
                let Added::Fired(fired) = added else { continue };

                // That a call resets a place shows only in a state where the place has moved, and
                // where no other place forbids the call.
                if moved_sets.len() < FURTHER_STARTS
                    && moved_sets.insert(self.moved_places(&first_state, &draft.state))
                {
                    queue.push_back((draft.clone(), ROUNDS));
                }
                self.test_last_write(&start.state, &draft, &fired, &mut tests)?;
            }
            if rounds_left > 1 {
                queue.push_back((start, rounds_left - 1));
            }
        }

        if self.work > work_limit {
            debug!(work = WORK, "the work for tests of hidden writes ran out");
        }
        Ok(tests.drafts)
    }

    fn written_places(&self, axioms: &[AxiomId]) -> impl Iterator<Item = PlaceId> {
        axioms.iter().flat_map(|&axiom| &self.model.spec.axioms[axiom].post).map(|arc| arc.place)
    }

    /// Adds a call from the solver. A guess seldom meets an axiom that is for one value only, and
    /// the solver meets it as often as any other.
    fn add_solved(&mut self, draft: &mut Situation, next: Move) -> Run<Added> {
        let solver_work_before = self.statistics.solver_work;
        let call = self.solve(draft, next);
        self.work += self.statistics.solver_work - solver_work_before;
        match call {
            Some(call) => self.add_call(draft, &call),
            None => Ok(Added::Omitted),
        }
    }

    /// The hidden places that have a token in a state which they do not have in the `first` state.
    fn moved_places(&self, first: &State, state: &State) -> Vec<PlaceId> {
        let mut places = Vec::new();
        for token in state.tokens() {
            if self.exposures.is_hidden(token.place)
                && !first.tokens()[first.on(token.object, token.place)].contains(token)
            {
                places.push(token.place);
            }
        }
        places.dedup();
        places
    }

    /// Makes a test for each fault that the last call of a draft could have left on a hidden place.
    /// That call was made in the state `before`, and `fired` these axioms.
    fn test_last_write(
        &mut self,
        before: &State,
        draft: &Situation,
        fired: &[AxiomId],
        tests: &mut WriteTests,
    ) -> Run<()> {
        let candidates = self.wrong_states_after_write(before, draft, fired);
        let key = |wrong: &WrongState| (fired.first().copied(), wrong.place, wrong.fault);
        for wrong in &candidates {
            let searches = tests.searches.entry(key(wrong)).or_default();
            if *searches >= SEARCHES_PER_FAULT {
                continue;
            }
            *searches += 1;
            let Some(calls) = self.distinguishing_calls(draft, wrong, WORK_PER_SEARCH)? else {
                continue;
            };
            if !tests.has_room(draft, &calls) {
                continue;
            }

            let mut test = draft.clone();
            for exposed in self.add_exposing_calls(&mut test, calls, &mut candidates.clone())? {
                // A fault that this test exposes needs no further search.
                tests.searches.insert(key(&exposed), SEARCHES_PER_FAULT);
                if exposed.fault.kind == FaultKind::TooHigh
                    && !candidates.iter().any(|candidate| is_opposite(candidate, &exposed))
                {
                    self.expose_too_low(&mut test, &exposed, tests)?;
                }
            }
            tests.calls_left -= test.calls.len();
            tests.drafts.push(test);
        }
        Ok(())
    }

    /// The wrong states in which the last call has not written a hidden place, or not exactly.
    fn wrong_states_after_write(
        &mut self,
        before: &State,
        draft: &Situation,
        fired: &[AxiomId],
    ) -> Vec<WrongState> {
        let mut candidates = stale_states(before, &draft.state);
        candidates.retain(|wrong| self.exposures.is_hidden(wrong.place));

        // To write the value that is there already leaves nothing stale, but can still go wrong. So
        // the places come from the axioms, and not from a comparison of the states.
        let arcs = fired.iter().flat_map(|&axiom| &self.model.spec.axioms[axiom].post);
        let written: Vec<PlaceId> = arcs.filter(|arc| !arc.read).map(|arc| arc.place).collect();
        let is_wanted = |place| self.exposures.is_hidden(place) && written.contains(&place);
        candidates.extend(wrong_states(self.model, &draft.state, &mut self.picker, is_wanted));
        candidates
    }

    /// A program may hold -1 for a natural number of 0, which no wrong state can. Once a test has
    /// counted up to where one too many shows, one too few is a wrong state like any other, so the
    /// test goes on to expose that.
    fn expose_too_low(
        &mut self,
        test: &mut Situation,
        too_high: &WrongState,
        tests: &WriteTests,
    ) -> Run<()> {
        let is_wanted = |place| place == too_high.place;
        let mut too_low = wrong_states(self.model, &test.state, &mut self.picker, is_wanted);
        too_low.retain(|wrong| is_opposite(wrong, too_high));
        if let Some(wrong) = too_low.first()
            && let Some(calls) = self.distinguishing_calls(test, wrong, WORK_PER_SEARCH)?
            && tests.has_room(test, &calls)
        {
            self.add_exposing_calls(test, calls, &mut too_low)?;
        }
        Ok(())
    }
}

/// Is a wrong state too low in the very number in which another is too high?
fn is_opposite(wrong: &WrongState, too_high: &WrongState) -> bool {
    wrong.place == too_high.place
        && wrong.fault == TokenFault { kind: FaultKind::TooLow, ..too_high.fault }
}
