//! Distinguishing sequences: calls that expose a wrong state which no observer shows.
//!
//! The specification is run from the right state and from a variant of it, side by side, until a call has
//! different outcomes in the two. A program that is in the variant's state fails that call.

use pertinent_semantics::{Outcome, Run, State};
use pertinent_spec::{MethodId, ObjectId, PlaceId};
use rustc_hash::FxHashMap;

use super::Planner;
use super::arguments::{OpenCall, comparisons};
use super::call::Record;
use super::variants::{Slip, Variant, variants};
use crate::draft::{Added, Draft};

/// Sequences that are tried for one variant.
const TRIES: usize = 6;
/// Calls in one of them, and in one that keeps to a few methods.
const CALLS: usize = 8;
const REPEATS: usize = 40;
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
    /// The methods of the last sequence that worked.
    ways: FxHashMap<Kind, Vec<MethodId>>,
    work: u64,
}

impl Exposure {
    /// Have the observers missed more of the slips of a place than they have shown?
    pub(super) fn is_hidden(&self, place: PlaceId) -> bool {
        self.seen.get(&place).is_some_and(|(shown, hidden)| hidden > shown)
    }
}

/// What one call makes of a variant.
enum After {
    Exposed,
    Hidden(State),
    /// The variant has come to the right state, or the specification has no answer for it.
    Gone,
}

fn after(right: &Outcome, variant: Run<Outcome>, before: &State) -> After {
    let Some(mut variant) = variant.ok().filter(|outcome| outcome.complete) else { return After::Gone };
    let Some(firing) = right.firings.first() else {
        return if variant.firings.is_empty() { After::Hidden(before.clone()) } else { After::Exposed };
    };
    match variant.firings.iter().position(|other| other.arguments == firing.arguments) {
        Some(at) if variant.firings[at].state == firing.state => After::Gone,
        Some(at) => After::Hidden(variant.firings.swap_remove(at).state),
        None => After::Exposed,
    }
}

impl<'m> Planner<'m, '_> {
    /// Adds up to `most` calls that would expose wrong states. The calls from `observed` on have changed nothing.
    pub(super) fn expose(&mut self, draft: &mut Draft<'m>, observed: usize, most: usize) -> Run<()> {
        let before = self.work;
        if self.exposure.work < WORK + WORK_PER_CALL * self.lessons.calls {
            self.add_exposing_calls(draft, observed, most)?;
        }
        self.exposure.work += self.work - before;
        Ok(())
    }

    fn add_exposing_calls(&mut self, draft: &mut Draft<'m>, observed: usize, most: usize) -> Run<()> {
        let (model, seen) = (self.model, &self.exposure.seen);
        let is_hidden = |place| seen.get(&place).is_none_or(|&(shown, hidden)| shown < TRUSTED + 4 * hidden);
        let mut hidden = variants(model, &draft.state, &mut self.picker, is_hidden);
        for variant in std::mem::take(&mut hidden) {
            let is_shown = draft.calls[observed..].iter().any(|(call, fires)| {
                let call = call.map(|_, value| Some(value.clone()));
                self.outcome(&variant.state, &call, false).is_ok_and(|outcome| outcome.firings.is_empty() == *fires)
            });
            let (shown, unseen) = self.exposure.seen.entry(variant.place).or_default();
            *if is_shown { shown } else { unseen } += 1;
            hidden.extend((!is_shown).then_some(variant));
        }
        // What the last change could have got wrong comes first, since a sequence may wipe out other slips.
        let last = observed.checked_sub(1).map(|last| &model.spec.methods[draft.calls[last].0.method]);
        let arcs = || last.iter().flat_map(|method| &method.axioms).flat_map(|&axiom| &model.spec.axioms[axiom].post);
        hidden.sort_by_cached_key(|variant| (arcs().any(|arc| arc.place == variant.place), self.picker.below(64)));
        let limit = draft.calls.len().saturating_add(most).min(super::walk::LONGEST);
        for _ in 0..SEARCHED {
            let Some(variant) = hidden.pop() else { break };
            let kind = (variant.place, variant.slip);
            if !self.exposure.searches.entry(kind).or_default().is_worth_a_try(&mut self.picker) {
                continue;
            }
            let calls = self.distinguishing(draft, &variant)?;
            self.exposure.searches.entry(kind).or_default().note(calls.is_some());
            let calls = calls.filter(|calls| draft.calls.len() + calls.len() <= limit).unwrap_or_default();
            self.add_beside(draft, calls, &mut hidden)?;
        }
        Ok(())
    }

    /// Adds calls, and makes them on some variants too. Returns those that they expose, and leaves those still hidden.
    pub(super) fn add_beside(
        &mut self,
        draft: &mut Draft<'m>,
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
            draft.add(&call, outcome, &mut self.picker, |_| 0)?;
        }
        Ok(exposed)
    }

    pub(super) fn distinguishing(&mut self, draft: &Draft<'m>, variant: &Variant) -> Run<Option<Vec<OpenCall>>> {
        let (spec, cast, kind) = (self.model.spec, self.cast, (variant.place, variant.slip));
        let reads = |&(_, method): &(ObjectId, MethodId)| {
            let mut axioms = spec.methods[method].axioms.iter().map(|&axiom| &spec.axioms[axiom]);
            axioms
                .any(|axiom| axiom.synchronisation.is_some() || axiom.pre.iter().any(|arc| arc.place == variant.place))
        };
        let of_object = |&(object, class): &(ObjectId, _)| {
            let methods = cast.part(class).into_iter().flat_map(|part| part.observers.iter().chain(&part.mutators));
            methods.map(move |&method| (object, method))
        };
        let all: Vec<(ObjectId, MethodId)> = draft.named.iter().flat_map(of_object).collect();
        let readers: Vec<(ObjectId, MethodId)> = all.iter().copied().filter(reads).collect();
        let is_mutator = |method: MethodId| cast.parts.iter().any(|part| part.mutators.contains(&method));
        let limit = self.work + WORK / 30;
        for attempt in 0..TRIES {
            let mut menu: Vec<(ObjectId, MethodId)> = match (attempt, self.exposure.ways.get(&kind)) {
                (0 | 1, Some(way)) => all.iter().copied().filter(|(_, method)| way.contains(method)).collect(),
                _ if attempt % 2 == 0 => self.picker.one_of(&readers).into_iter().copied().collect(),
                _ => {
                    (0..3).filter_map(|at| self.picker.one_of(if at == 0 { &readers } else { &all }).copied()).collect()
                }
            };
            menu.retain(|&(_, method)| is_mutator(method));
            let (mut sketch, mut state, mut calls) = (draft.sketch(), variant.state.clone(), Vec::new());
            let mut setbacks = 0;
            for step in 0..if menu.len() < 3 { REPEATS } else { CALLS } {
                if self.work > limit {
                    return Ok(None);
                }
                // The first look is from the same state on every attempt, so only guesses can make it differ.
                for &(object, method) in
                    readers.iter().filter(|(_, method)| step > 0 || attempt < 2 || self.model.inputs(*method) > 0)
                {
                    if let Some(last) = self.exposing(&sketch, &state, object, method)? {
                        calls.push(last);
                        let calls = self.without_detours(draft, variant, calls);
                        self.exposure.ways.insert(kind, calls.iter().map(|call| call.method).collect());
                        return Ok(Some(calls));
                    }
                }
                let Some(&(object, method)) = self.picker.one_of(&menu) else { break };
                // The same arguments again are what fills a counter of failures.
                let again = calls.last().filter(|last: &&OpenCall| last.method == method && attempt % 4 == 0).cloned();
                let chosen = match again {
                    Some(call) => self.outcome(&sketch.state, &call, false).ok().map(|outcome| (call, outcome)),
                    None => self.choose(&sketch, object, method, false)?,
                };
                let Some((call, outcome)) =
                    chosen.filter(|(_, own)| own.firings.iter().any(|firing| firing.state != sketch.state))
                else {
                    // Another method may clear the way for the only one.
                    match self.picker.one_of(&self.mutators(&sketch)).filter(|_| menu.len() < 3) {
                        Some(&other) if !menu.contains(&other) => menu.push(other),
                        _ => {}
                    }
                    continue;
                };
                let next = after(&outcome, self.outcome(&state, &call, false), &state);
                if matches!(next, After::Gone) {
                    setbacks += 1;
                    if setbacks > CALLS { break } else { continue }
                }
                if !matches!(sketch.add(&call, outcome, &mut self.picker, |_| 0)?, Added::Fired(_)) {
                    break;
                }
                calls.push(call);
                let After::Hidden(next) = next else { return Ok(Some(self.without_detours(draft, variant, calls))) };
                state = next;
            }
        }
        Ok(None)
    }

    /// A call of one method that goes differently in a variant, if one is guessed or a comparison leads to it.
    fn exposing(
        &mut self,
        draft: &Draft<'m>,
        variant: &State,
        object: ObjectId,
        method: MethodId,
    ) -> Run<Option<OpenCall>> {
        let mut calls: Vec<OpenCall> = self.guess(draft, object, method).into_iter().collect();
        let mut probing = self.model.inputs(method) > 0;
        while let Some(call) = calls.pop() {
            let probing = std::mem::take(&mut probing);
            let (right, wrong) = (self.outcome(&draft.state, &call, probing), self.outcome(variant, &call, probing));
            let (Ok(right), Ok(wrong)) = (right, wrong) else { continue };
            let differs = |pair: &(_, _)| pair.0 != pair.1;
            let telling = comparisons(&right).zip(comparisons(&wrong)).filter(differs).last();
            if right.admissible && right.complete && matches!(after(&right, Ok(wrong), variant), After::Exposed) {
                return Ok(Some(call));
            }
            // A refusal is tried first, since it leaves the other slips as they are.
            for offset in [-1, 0, 1] {
                calls.extend(telling.and_then(|((_, sides), _)| self.aimed(&call, sides, offset)));
            }
        }
        Ok(None)
    }

    /// The calls, less those that the last does not need in order to expose the variant.
    fn without_detours(&mut self, draft: &Draft<'m>, variant: &Variant, mut calls: Vec<OpenCall>) -> Vec<OpenCall> {
        let mut exposes = |calls: &[OpenCall]| {
            let (mut right, mut wrong) = (draft.state.clone(), variant.state.clone());
            for call in calls {
                let Some(mut outcome) = self.outcome(&right, call, false).ok().filter(|own| own.admissible) else {
                    break;
                };
                match after(&outcome, self.outcome(&wrong, call, false), &wrong) {
                    After::Exposed => return true,
                    After::Hidden(next) => wrong = next,
                    After::Gone => break,
                }
                outcome.firings.truncate(1);
                right = outcome.firings.pop().map_or(right, |firing| firing.state);
            }
            false
        };
        for at in (0..calls.len() - 1).rev().take(CALLS) {
            let dropped = calls.remove(at);
            if !exposes(&calls) {
                calls.insert(at, dropped);
            }
        }
        calls
    }
}
