//! Adds to a test the calls that would expose a wrong state which no observer shows.
//!
//! A *wrong state* is the specification's state with one small fault in one token. Calls *expose*
//! it if one of them has another outcome there, and until then it is *hidden*.

use pertinent_semantics::{Call, Run, Situation};
use pertinent_spec::PlaceId;
use rustc_hash::FxHashMap;

use super::call::SuccessRate;
use super::distinguish::{Exposure, exposure};
use super::wrong_states::{TokenFault, WrongState, wrong_states};
use super::{LONGEST_TEST, Planner};
use crate::calls::{OpenCall, with_all_arguments};

/// The wrong states that are searched for at one point of a test. The calls that expose one often
/// expose or wipe out the others, so further searches would seldom pay.
const SEARCHES_PER_POINT: usize = 4;

/// How often observers must have shown the faults of a place before they are trusted to, and how
/// many more times for each fault that they missed. Most places are plainly observed, and trusting
/// them early saves a step on each of their wrong states for each observer.
const SHOWN_FOR_TRUST: usize = 12;
const SHOWN_PER_MISS: usize = 4;

/// The work that exposing may take at first, and for each call that the plan chooses. So its share
/// of the time stays bounded as the budget grows, even if some faults can never be exposed.
const WORK: u64 = 150_000;
const WORK_PER_CALL: u64 = 4;

/// The work for one search, so that a few hopeless ones cannot use up [`WORK`].
const WORK_PER_SEARCH: u64 = WORK / 30;

/// How many faults of a place the observers have shown, and how many they have missed.
#[derive(Default)]
struct Visibility {
    shown: usize,
    missed: usize,
}

/// What the earlier tries at exposing wrong states have shown.
#[derive(Default)]
pub(super) struct ExposureHistory {
    visibility: FxHashMap<PlaceId, Visibility>,
    /// How often the search for each fault of each place has succeeded.
    searches: FxHashMap<(PlaceId, TokenFault), SuccessRate>,
    /// For each place, the calls that have lately led a search to a novel state, the latest first.
    pub useful_calls: FxHashMap<PlaceId, Vec<OpenCall>>,
    work: u64,
}

impl ExposureHistory {
    /// Have the observers missed more of the faults of a place than they have shown?
    pub(super) fn is_hidden(&self, place: PlaceId) -> bool {
        self.visibility.get(&place).is_some_and(|counts| counts.missed > counts.shown)
    }

    fn trusts_observers(&self, place: PlaceId) -> bool {
        let Some(Visibility { shown, missed }) = self.visibility.get(&place) else { return false };
        *shown >= SHOWN_FOR_TRUST + SHOWN_PER_MISS * missed
    }
}

impl Planner<'_, '_> {
    /// Adds up to `most_calls` calls that would expose wrong states, if there is work left for
    /// that. The draft's calls from the position `observed_from` on have only observed the state.
    pub(super) fn expose(
        &mut self,
        draft: &mut Situation,
        observed_from: usize,
        most_calls: usize,
    ) -> Run<()> {
        if self.exposures.work >= WORK + WORK_PER_CALL * self.statistics.calls_chosen {
            return Ok(());
        }
        let work_before = self.work;
        let mut hidden = self.hidden_states(draft, observed_from);

        let longest = draft.calls.len().saturating_add(most_calls).min(LONGEST_TEST);
        for _ in 0..SEARCHES_PER_POINT {
            let Some(wrong) = hidden.pop() else { break };
            let key = (wrong.place, wrong.fault);
            if !self.exposures.searches.entry(key).or_default().is_worth_a_try(&mut self.picker) {
                continue;
            }

            let calls = self.distinguishing_calls(draft, &wrong, WORK_PER_SEARCH)?;
            self.exposures.searches.entry(key).or_default().note(calls.is_some());
            if let Some(calls) = calls
                && draft.calls.len() + calls.len() <= longest
            {
                self.add_exposing_calls(draft, calls, &mut hidden)?;
            }
        }
        self.exposures.work += self.work - work_before;
        Ok(())
    }

    /// The wrong states that the observations at the end of a draft do not expose. The most urgent
    /// one comes last.
    fn hidden_states(&mut self, draft: &Situation, observed_from: usize) -> Vec<WrongState> {
        let spec = self.model.spec;
        let is_in_doubt = |place| !self.exposures.trusts_observers(place);
        let mut hidden = Vec::new();
        for wrong in wrong_states(self.model, &draft.state, &mut self.picker, is_in_doubt) {
            let is_shown = self.is_shown_by(&wrong, &draft.calls[observed_from..]);
            let visibility = self.exposures.visibility.entry(wrong.place).or_default();
            if is_shown {
                visibility.shown += 1;
            } else {
                visibility.missed += 1;
                hidden.push(wrong);
            }
        }

        // What the last change could have got wrong is the most urgent, since the calls that expose
        // one fault may wipe out the others. Otherwise the order is random.
        let mut just_written = Vec::new();
        if let Some((last_change, _)) = draft.calls[..observed_from].last() {
            for &axiom in &spec.methods[last_change.method].axioms {
                just_written.extend(spec.axioms[axiom].post.iter().map(|arc| arc.place));
            }
        }
        hidden.sort_by_cached_key(|wrong| {
            (just_written.contains(&wrong.place), self.picker.below(64))
        });
        hidden
    }

    /// Does one of some observations, each with whether it fires, go the other way in a wrong
    /// state?
    fn is_shown_by(&mut self, wrong: &WrongState, observations: &[(Call, bool)]) -> bool {
        observations.iter().any(|(call, fires)| {
            let outcome = self.outcome(&wrong.state, &with_all_arguments(call));
            outcome.is_ok_and(|outcome| outcome.firings.is_empty() == *fires)
        })
    }

    /// Adds calls to a draft, and makes them in some `hidden` states too. Returns the states that
    /// the calls expose, and leaves in `hidden` those that are still wrong.
    pub(super) fn add_exposing_calls(
        &mut self,
        draft: &mut Situation,
        calls: Vec<OpenCall>,
        hidden: &mut Vec<WrongState>,
    ) -> Run<Vec<WrongState>> {
        let mut exposed = Vec::new();
        for call in calls {
            let Some(right_outcome) = self.answer(draft, &call)? else { break };
            for wrong in std::mem::take(hidden) {
                match exposure(&right_outcome, self.outcome(&wrong.state, &call), &wrong.state) {
                    Exposure::Hidden(state) => hidden.push(WrongState { state, ..wrong }),
                    Exposure::Exposed => exposed.push(wrong),
                    Exposure::Gone => {}
                }
            }
            self.add_outcome(draft, &call, right_outcome)?;
        }
        Ok(exposed)
    }
}
