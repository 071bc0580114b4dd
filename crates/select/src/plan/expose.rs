//! Adds to a test the calls that expose wrong states which no observer shows.

use pertinent_semantics::{Run, Situation};
use pertinent_spec::PlaceId;
use rustc_hash::FxHashMap;

use super::Planner;
use super::arguments::OpenCall;
use super::call::Record;
use super::distinguish::{After, after};
use super::variants::{Slip, Variant, variants};

/// Variants that one exposure searches for.
const SEARCHED: usize = 4;
/// How often the observers must have shown all the slips of a place before they are trusted to.
const TRUSTED: usize = 12;
/// The work that searches may spend at first, and for each call of a walk. One search may spend a thirtieth.
const WORK: u64 = 150_000;
const WORK_PER_CALL: u64 = 4;

type Kind = (PlaceId, (usize, Slip));

/// What earlier exposures have shown.
#[derive(Default)]
pub(super) struct Exposure {
    /// For each place, how often the observers have shown its slips, and how often they have not.
    seen: FxHashMap<PlaceId, (usize, usize)>,
    searches: FxHashMap<Kind, Record>,
    /// For each place, calls that have lately led a search to something new.
    pub leads: FxHashMap<PlaceId, Vec<OpenCall>>,
    work: u64,
}

impl Exposure {
    /// Have the observers missed more of the slips of a place than they have shown?
    pub(super) fn is_hidden(&self, place: PlaceId) -> bool {
        self.seen.get(&place).is_some_and(|(shown, hidden)| hidden > shown)
    }
}

impl<'m> Planner<'m, '_> {
    /// Adds up to `most` calls that would expose wrong states. The calls from `observed` on have changed nothing.
    pub(super) fn expose(
        &mut self,
        draft: &mut Situation,
        observed: usize,
        most: usize,
    ) -> Run<()> {
        let before = self.work;
        if self.exposure.work < WORK + WORK_PER_CALL * self.lessons.calls {
            self.add_exposing_calls(draft, observed, most)?;
        }
        self.exposure.work += self.work - before;
        Ok(())
    }

    fn add_exposing_calls(
        &mut self,
        draft: &mut Situation,
        observed: usize,
        most: usize,
    ) -> Run<()> {
        let (model, seen) = (self.model, &self.exposure.seen);
        let is_hidden =
            |place| seen.get(&place).is_none_or(|&(shown, hidden)| shown < TRUSTED + 4 * hidden);
        let mut hidden = variants(model, &draft.state, &mut self.picker, is_hidden);
        for variant in std::mem::take(&mut hidden) {
            let is_shown = draft.calls[observed..].iter().any(|(call, fires)| {
                let call = call.map(|_, value| Some(value.clone()));
                self.outcome(&variant.state, &call, false)
                    .is_ok_and(|outcome| outcome.firings.is_empty() == *fires)
            });
            let (shown, unseen) = self.exposure.seen.entry(variant.place).or_default();
            *if is_shown { shown } else { unseen } += 1;
            hidden.extend((!is_shown).then_some(variant));
        }
        // What the last change could have got wrong comes first, since a sequence may wipe out other slips.
        let last =
            observed.checked_sub(1).map(|last| &model.spec.methods[draft.calls[last].0.method]);
        let arcs = || {
            last.iter()
                .flat_map(|method| &method.axioms)
                .flat_map(|&axiom| &model.spec.axioms[axiom].post)
        };
        hidden.sort_by_cached_key(|variant| {
            (arcs().any(|arc| arc.place == variant.place), self.picker.below(64))
        });
        let limit = draft.calls.len().saturating_add(most).min(super::walk::LONGEST);
        for _ in 0..SEARCHED {
            let Some(variant) = hidden.pop() else { break };
            let kind = (variant.place, variant.slip);
            if !self.exposure.searches.entry(kind).or_default().is_worth_a_try(&mut self.picker) {
                continue;
            }
            let calls = self.distinguishing(draft, &variant, WORK / 30)?;
            self.exposure.searches.entry(kind).or_default().note(calls.is_some());
            let calls =
                calls.filter(|calls| draft.calls.len() + calls.len() <= limit).unwrap_or_default();
            self.add_beside(draft, calls, &mut hidden)?;
        }
        Ok(())
    }

    /// Adds calls, and makes them on some variants too. Returns those that they expose, and leaves those still hidden.
    pub(super) fn add_beside(
        &mut self,
        draft: &mut Situation,
        calls: Vec<OpenCall>,
        hidden: &mut Vec<Variant>,
    ) -> Run<Vec<Variant>> {
        let mut exposed = Vec::new();
        for call in calls {
            let Some(outcome) = self.answer(draft, &call, false)? else { break };
            for variant in std::mem::take(hidden) {
                match after(&outcome, self.outcome(&variant.state, &call, false), &variant.state) {
                    After::Hidden(state) => hidden.push(Variant { state, ..variant }),
                    After::Exposed => exposed.push(variant),
                    After::Gone => {}
                }
            }
            draft.add(self.model, &call, outcome, &mut self.picker, |_| 0)?;
        }
        Ok(exposed)
    }
}
