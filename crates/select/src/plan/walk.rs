//! Observations, and long walks for the faults of representation that no specification mentions.

use pertinent_analysis::is_observer;
use pertinent_semantics::{Outcome, Run, Test};
use pertinent_spec::{MethodId, MethodKind, ObjectId, Value};

use super::Planner;
use super::arguments::OpenCall;
use crate::draft::{Added, Draft};

/// Changes of state in one walk: each walk takes one of these at random.
const LENGTHS: [usize; 6] = [3, 6, 12, 24, 48, 96];
/// Calls in one walk, which keeps its formula within the limit on nesting.
const LONGEST: usize = 600;
/// Objects that an observation looks at.
const OBSERVED: usize = 4;
/// Walks in a row that may come to nothing before the plan stops.
const FRUITLESS: usize = 50;

impl<'m> Planner<'m, '_> {
    /// Calls the observers of the objects: all of them if `thorough`, else some.
    pub(super) fn observe(&mut self, draft: &mut Draft<'m>, thorough: bool) -> Run<()> {
        let cast = self.cast;
        let mut objects = draft.named.clone();
        objects.retain(|&(_, class)| cast.part(class).is_some());
        objects.sort_by_key(|&(object, class)| {
            (class != cast.focus, draft.calls.last().is_none_or(|(call, _)| call.objects().all(|used| used != object)))
        });
        objects.truncate(OBSERVED);
        objects.reverse();
        let named = draft.named.len();
        let mut fetched = named..named + OBSERVED;
        // An observer may hand out an object that nothing else shows.
        while let Some((object, class)) = objects.pop().or_else(|| draft.named.get(fetched.next()?).copied()) {
            for &method in cast.part(class).iter().flat_map(|part| &part.observers) {
                if !thorough && self.picker.one_in(3) {
                    continue;
                }
                let mut calls: Vec<OpenCall> = self.guess(draft, object, method).into_iter().collect();
                if thorough && self.model.inputs(method) > 0 {
                    let recent = self.recent(draft, self.model.spec.methods[method].parameters[0]);
                    let with_first = |first: Value| {
                        calls
                            .first()
                            .map(|call| call.map(|at, value| if at == 0 { Some(first.clone()) } else { value.clone() }))
                    };
                    calls = recent.into_iter().take(2).filter_map(with_first).collect();
                    calls.extend(self.solved(draft, object, method));
                    calls.dedup();
                }
                for call in calls {
                    // The refusals of observers have goals and walks of their own.
                    let outcome = self.answered(draft.try_call(&call, false), draft, &call)?;
                    if let Some(outcome) = outcome
                        .filter(|outcome| !outcome.firings.is_empty() || (thorough && self.model.inputs(method) > 0))
                    {
                        draft.add(&call, outcome, &mut self.picker, |_| 0)?;
                    }
                }
            }
        }
        Ok(())
    }

    /// Calls once each observer of the focus that can fire, unless it has been called since the last change.
    pub(crate) fn observe_plainly(&mut self, draft: &mut Draft<'m>) -> Run<()> {
        let cast = self.cast;
        let Some(&(object, _)) = draft.named.iter().rfind(|&&(_, class)| class == cast.focus) else { return Ok(()) };
        for &method in cast.part(cast.focus).iter().flat_map(|part| &part.observers) {
            let mut since_last_change =
                draft.calls.iter().rev().take_while(|(call, _)| is_observer(self.model.spec, call.method));
            if since_last_change.all(|(call, _)| call.method != method)
                && let Some(call) = self.solved(draft, object, method)
                && let Some(outcome) = self.answered(draft.try_call(&call, false), draft, &call)?
            {
                draft.add(&call, outcome, &mut self.picker, |_| 0)?;
            }
        }
        Ok(())
    }

    /// Adds walks of at most `budget` calls in all, some of them from where a goal was reached.
    pub(super) fn walks(&mut self, starts: &[Draft<'m>], budget: usize, tests: &mut Vec<Test>) -> Run<usize> {
        let (mut left, mut fruitless) = (budget, 0);
        let mut seen = rustc_hash::FxHashSet::default();
        while left > 0 && fruitless < FRUITLESS && self.runaways < 2 * super::RUNAWAYS {
            self.picker.forget();
            let start = self.picker.one_of(starts).filter(|start| start.calls.len() < left / 4).cloned();
            let mut draft = match start.filter(|_| self.picker.one_in(3)) {
                Some(start) => start,
                None => Draft::new(self.model, &self.cast.statics)?,
            };
            // A small budget goes further as several walks than as one.
            let most = left.min((budget / 12).min(LONGEST).max(draft.calls.len() + 20));
            self.walk(&mut draft, most)?;
            // The last call may not be a wrong result whose right one is cut off.
            let keep = draft.calls.iter().take(most).rposition(|(_, fires)| *fires).map_or(0, |last| last + 1);
            if draft.calls.len() > most {
                draft.calls.truncate(keep);
            }
            let calls = draft.calls.len();
            let is_new = calls > 1 && (calls > 12 || seen.insert(draft.calls.clone()));
            match draft.finish().filter(|_| is_new) {
                Some(test) => {
                    tests.push(test);
                    (left, fruitless) = (left - calls, 0);
                }
                None => fruitless += 1,
            }
        }
        Ok(budget - left)
    }

    fn walk(&mut self, draft: &mut Draft<'m>, most: usize) -> Run<()> {
        let (spec, cast) = (self.model.spec, self.cast);
        for part in &cast.parts {
            let wanted = if part.most > 1 { 1 + self.picker.below(part.most + 1) } else { part.most };
            for _ in 0..2 * wanted {
                if let Some(&method) = self.picker.one_of(&part.creations)
                    && draft
                        .named
                        .iter()
                        .filter(|&&(object, class)| class == part.class && spec.objects.get(object).is_none())
                        .count()
                        < wanted
                {
                    self.call(draft, draft.next_object(), method)?;
                }
            }
        }
        // Each walk favours some methods and leaves others out, so that some walks grow and others churn.
        let mut menu: Vec<MethodId> = Vec::new();
        for part in &cast.parts {
            for &method in part.mutators.iter().chain(&part.observers) {
                let weight =
                    match (spec.methods[method].kind, part.class == cast.focus, part.observers.contains(&method)) {
                        (MethodKind::Destruction, ..) => usize::from(self.picker.one_in(4)),
                        (_, true, false) => [0, 1, 1, 2, 2, 4, 10][self.picker.below(7)],
                        _ => self.picker.below(2),
                    };
                menu.extend(std::iter::repeat_n(method, weight));
            }
        }
        let (length, pause) = (LENGTHS[self.picker.below(LENGTHS.len())], [1, 2, 4, 12][self.picker.below(4)]);
        let mut refusals = 0;
        for _ in 0..length {
            let Some(&method) =
                self.picker.one_of(&menu).filter(|_| draft.calls.len() < most && refusals < 6 && !draft.is_blurred())
            else {
                break;
            };
            let receivers: Vec<ObjectId> = draft
                .named
                .iter()
                .filter(|&&(_, class)| class == spec.methods[method].class)
                .map(|&(object, _)| object)
                .collect();
            let Some(&object) = self.picker.one_of(&receivers) else { continue };
            let added = self.call(draft, object, method)?;
            refusals = if matches!(added, Added::Refused) { refusals + 1 } else { 0 };
            if !matches!(added, Added::Omitted) && self.picker.one_in(pause) {
                self.observe(draft, false)?;
            }
        }
        self.observe(draft, true)
    }

    /// Adds a call of a method, which is mostly one that fires.
    fn call(&mut self, draft: &mut Draft<'m>, object: ObjectId, method: MethodId) -> Run<Added> {
        let has_inputs = self.model.inputs(method) > 0;
        let (aims, may_be_refused) = (has_inputs && self.picker.one_in(3), self.picker.one_in(3));
        let mut chosen: Option<(OpenCall, Outcome)> = None;
        for round in 0..if has_inputs { 3 } else { 1 } {
            let call = if round < 2 { self.guess(draft, object, method) } else { self.solved(draft, object, method) };
            let Some(mut call) = call else { continue };
            let Some(mut outcome) = self.answered(draft.try_call(&call, aims), draft, &call)? else { continue };
            if let Some(moved) = self.towards_boundary(&call, &outcome)
                && let Some(there) = self.answered(draft.try_call(&moved, false), draft, &moved)?
            {
                (call, outcome) = (moved, there);
            }
            if outcome.admissible && (may_be_refused || !outcome.firings.is_empty()) {
                chosen = Some((call, outcome));
                break;
            }
        }
        let Some((call, outcome)) = chosen else { return Ok(Added::Omitted) };
        let newest = outcome.firings.iter().map(|firing| firing.opaque_values(self.model.spec)).max();
        let likely: Vec<_> =
            outcome.firings.iter().filter(|own| Some(own.opaque_values(self.model.spec)) == newest).collect();
        let results = self.picker.one_of(&likely).map(|firing| firing.arguments.clone());
        if let Some(results) = results.as_ref().filter(|_| call.arguments.contains(&None) && self.picker.one_in(4)) {
            self.wrong_results(draft, &call, results, 1)?;
        }
        draft.add(&call, outcome, &mut self.picker, |firing| usize::from(Some(&firing.arguments) == results.as_ref()))
    }
}
