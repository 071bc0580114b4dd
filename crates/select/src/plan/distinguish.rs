//! Distinguishing sequences: calls after which the right state and a variant of it give different outcomes. A program
//! that is in the variant's state fails the last of them.
//!
//! The specification is run from both, side by side. The search goes on first from the states that are most new.

use pertinent_semantics::{Added, Outcome, Run, Situation, State};
use pertinent_spec::{MethodId, ObjectId};

use super::Planner;
use super::arguments::{OpenCall, comparisons};
use super::novelty::Frontier;
use super::variants::Variant;

/// Methods that are tried in one state, and earlier calls that are.
const METHODS: usize = 4;
const LEADS: usize = 3;
/// Calls at the end of a sequence that may be dropped as detours.
const CALLS: usize = 8;

/// What one call makes of a variant.
pub(super) enum After {
    Exposed,
    Hidden(State),
    /// The variant has come to the right state, or the specification has no answer for it.
    Gone,
}

pub(super) fn after(right: &Outcome, variant: Run<Outcome>, before: &State) -> After {
    let Some(mut variant) = variant.ok().filter(|outcome| outcome.complete) else {
        return After::Gone;
    };
    let Some(firing) = right.firings.first() else {
        return if variant.firings.is_empty() {
            After::Hidden(before.clone())
        } else {
            After::Exposed
        };
    };
    match variant.firings.iter().position(|other| other.arguments == firing.arguments) {
        Some(at) if variant.firings[at].state == firing.state => After::Gone,
        Some(at) => After::Hidden(variant.firings.swap_remove(at).state),
        None => After::Exposed,
    }
}

/// Where some calls lead, from the right state and from the variant.
struct Pair {
    right: Situation,
    wrong: State,
    /// The last call, and the position of the pair before it.
    by: Option<(OpenCall, usize)>,
}

fn calls_to(pairs: &[Pair], at: usize, last: OpenCall) -> Vec<OpenCall> {
    let steps =
        std::iter::successors(pairs[at].by.as_ref(), |(_, before)| pairs[*before].by.as_ref());
    let mut calls: Vec<OpenCall> =
        std::iter::once(last).chain(steps.map(|(call, _)| call.clone())).collect();
    calls.reverse();
    calls
}

impl<'m> Planner<'m, '_> {
    /// A sequence from the end of a draft, if one is found within some `work`.
    pub(super) fn distinguishing(
        &mut self,
        draft: &Situation,
        variant: &Variant,
        work: u64,
    ) -> Run<Option<Vec<OpenCall>>> {
        let (readers, limit) = (self.readers(draft, variant), self.work + work);
        let mut pairs =
            vec![Pair { right: draft.sketch(), wrong: variant.state.clone(), by: None }];
        let mut frontier = Frontier::new(self.model.spec, variant.place, &draft.state);
        while let Some(at) = frontier.pop().filter(|_| self.work < limit) {
            self.work += super::STEP;
            for &(object, method) in &readers {
                if let Some(last) =
                    self.exposing(&pairs[at].right, &pairs[at].wrong, object, method)?
                {
                    return Ok(Some(self.without_detours(
                        draft,
                        variant,
                        calls_to(&pairs, at, last),
                    )));
                }
            }
            for (call, outcome) in self.moves(&pairs[at], variant)? {
                let before = &pairs[at].wrong;
                let wrong = match after(&outcome, self.outcome(before, &call, false), before) {
                    After::Exposed => {
                        return Ok(Some(self.without_detours(
                            draft,
                            variant,
                            calls_to(&pairs, at, call),
                        )));
                    }
                    After::Hidden(wrong) => wrong,
                    After::Gone => continue,
                };
                let mut right = pairs[at].right.sketch();
                if !matches!(
                    right.add(self.model, &call, outcome, &mut self.picker, |_| 0)?,
                    Added::Fired(_)
                ) {
                    continue;
                }
                let is_lead = frontier.push(pairs.len(), &right.state);
                if is_lead && !call.arguments.iter().flatten().any(|value| value.holds_objects()) {
                    let leads = self.exposure.leads.entry(variant.place).or_default();
                    leads.retain(|lead| *lead != call);
                    leads.insert(0, call.clone());
                    leads.truncate(LEADS);
                }
                pairs.push(Pair { right, wrong, by: Some((call, at)) });
            }
        }
        Ok(None)
    }

    /// The methods whose outcome may depend on the place with the slip.
    fn readers(&self, draft: &Situation, variant: &Variant) -> Vec<(ObjectId, MethodId)> {
        let spec = self.model.spec;
        let reads = |&(_, method): &(ObjectId, MethodId)| {
            let mut axioms = spec.methods[method].axioms.iter().map(|&axiom| &spec.axioms[axiom]);
            axioms.any(|axiom| {
                axiom.synchronisation.is_some()
                    || axiom.pre.iter().any(|arc| arc.place == variant.place)
            })
        };
        let of_object = |&(object, class): &(ObjectId, _)| {
            let parts = self.participants.part(class).into_iter();
            parts
                .flat_map(|part| part.observers.iter().chain(&part.mutators))
                .map(move |&method| (object, method))
        };
        draft.named.iter().flat_map(of_object).filter(reads).collect()
    }

    /// Some calls that change the right state, each in its own way: the last one again, the leads, and guesses.
    fn moves(&mut self, pair: &Pair, variant: &Variant) -> Run<Vec<(OpenCall, Outcome)>> {
        let (draft, mut mutators) = (&pair.right, self.mutators(&pair.right));
        let leads = self.exposure.leads.get(&variant.place).into_iter().flatten();
        let mut known: Vec<OpenCall> = Vec::new();
        for call in pair.by.iter().map(|(call, _)| call).chain(leads) {
            if mutators.contains(&(call.object, call.method)) && !known.contains(call) {
                known.push(call.clone());
            }
        }
        let mut tried = Vec::new();
        for call in known {
            tried.extend(
                self.outcome(&draft.state, &call, false).ok().map(|outcome| (call, outcome)),
            );
        }
        for _ in 0..METHODS.min(mutators.len()) {
            let (object, method) = mutators.swap_remove(self.picker.below(mutators.len()));
            tried.extend(self.choose(draft, object, method, false)?);
        }
        let mut moves: Vec<(OpenCall, Outcome)> = Vec::new();
        for (call, outcome) in tried {
            let is_new = |state: &State| {
                *state != draft.state
                    && moves.iter().all(|(_, other)| other.firings[0].state != *state)
            };
            if outcome.admissible
                && outcome.firings.first().is_some_and(|firing| is_new(&firing.state))
            {
                moves.push((call, outcome));
            }
        }
        Ok(moves)
    }

    /// A call of one method that goes differently in a variant, if one is guessed or a comparison leads to it.
    fn exposing(
        &mut self,
        draft: &Situation,
        variant: &State,
        object: ObjectId,
        method: MethodId,
    ) -> Run<Option<OpenCall>> {
        let mut calls: Vec<OpenCall> = self.guess(draft, object, method).into_iter().collect();
        let mut probing = self.model.inputs(method) > 0;
        while let Some(call) = calls.pop() {
            let probing = std::mem::take(&mut probing);
            let (right, wrong) =
                (self.outcome(&draft.state, &call, probing), self.outcome(variant, &call, probing));
            let (Ok(right), Ok(wrong)) = (right, wrong) else { continue };
            let differs = |pair: &(_, _)| pair.0 != pair.1;
            let telling = comparisons(&right).zip(comparisons(&wrong)).filter(differs).last();
            if right.admissible
                && right.complete
                && matches!(after(&right, Ok(wrong), variant), After::Exposed)
            {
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
    fn without_detours(
        &mut self,
        draft: &Situation,
        variant: &Variant,
        mut calls: Vec<OpenCall>,
    ) -> Vec<OpenCall> {
        let mut exposes = |calls: &[OpenCall]| {
            let (mut right, mut wrong) = (draft.state.clone(), variant.state.clone());
            for call in calls {
                let Some(mut outcome) =
                    self.outcome(&right, call, false).ok().filter(|own| own.admissible)
                else {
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
