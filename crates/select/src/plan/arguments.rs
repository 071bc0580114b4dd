//! Arguments for one more call from a known state: values that the test has used, values beside them, and
//! values on a boundary.

use pertinent_semantics::symbolic::{Bounds, Store, Sym, explore};
use pertinent_semantics::{Call, Mark, Outcome, Run};
use pertinent_spec::{MethodId, ObjectId, Role, SortId, Value};

use super::Planner;
use crate::draft::Draft;

/// Calls that are searched for values to use again.
const MEMORY: usize = 40;

pub(super) type OpenCall = Call<Option<Value>>;

impl<'m> Planner<'m, '_> {
    /// Values of a sort that the test has passed or received, the latest first. Parts of values count too.
    pub(super) fn recent(&self, draft: &Draft, sort: SortId) -> Vec<Value> {
        let spec = self.model.spec;
        let mut found: Vec<Value> = Vec::new();
        for (call, _) in draft.calls.iter().rev().take(MEMORY) {
            let inputs = if spec.methods[call.method].parameters.len() > 1 {
                usize::MAX
            } else {
                self.model.inputs(call.method)
            };
            let mut pending: Vec<(&Value, SortId)> =
                call.arguments.iter().zip(spec.methods[call.method].parameters.iter().copied()).take(inputs).collect();
            for _ in 0..12 {
                let Some((value, own)) = pending.pop() else { break };
                if own == sort && !value.holds_objects() && !found.contains(value) {
                    found.push(value.clone());
                }
                if let Some((generator, parts)) = value.as_construction().filter(|_| own != sort) {
                    pending.extend(parts.iter().zip(spec.functions[generator].arguments.iter().copied()));
                }
            }
            if found.len() >= 8 {
                break;
            }
        }
        found
    }

    fn any_argument(&mut self, draft: &Draft, method: MethodId, at: usize) -> Option<Value> {
        let (model, sort) = (self.model, self.model.spec.methods[method].parameters[at]);
        let (own, range) = (&model.spec.sorts[sort], model.parameter_range(method, at));
        let way = self.picker.below(10);
        if way < 4
            && let Some(value) = self.picker.one_of(&self.recent(draft, sort)).cloned()
        {
            let beside = value
                .as_i128()
                .filter(|_| way == 0)
                .and_then(|number| number.checked_add([-1, 1][self.picker.below(2)] * model.step(sort)));
            let value = beside.map_or(value, Value::number);
            if value.as_i128().is_none_or(|number| {
                range.contains(number)
                    && number % model.step(sort) == 0
                    && (!self.picker.cautious || number.abs() <= super::MODEST)
            }) {
                return Some(value);
            }
        }
        if own.is_numeric() {
            return Some(self.picker.number_of(model, sort, range, way < 7));
        }
        let size = self.picker.below(4);
        self.picker.value(model, sort, size, &draft.named)
    }

    /// A call with plausible inputs, chosen without a look at the axioms.
    pub(super) fn guess(&mut self, draft: &Draft, object: ObjectId, method: MethodId) -> Option<OpenCall> {
        let (inputs, count) = (self.model.inputs(method), self.model.spec.methods[method].parameters.len());
        let argument = |at| if at < inputs { self.any_argument(draft, method, at).map(Some) } else { Some(None) };
        Some(Call { object, method, arguments: (0..count).map(argument).collect::<Option<_>>()? })
    }

    /// The call with one number moved so that one of its comparisons is likely to sit on its boundary.
    pub(super) fn towards_boundary(&mut self, call: &OpenCall, probed: &Outcome) -> Option<OpenCall> {
        let differences = probed.attempts.iter().flat_map(|attempt| &attempt.marks).filter_map(|mark| match mark {
            Mark::Compared { site, left, right, .. } => Some((*site, left.as_i128()?.checked_sub(right.as_i128()?)?)),
            _ => None,
        });
        let mut differences: Vec<_> = differences.collect();
        differences.sort_by_key(|&(site, _)| site);
        differences.dedup_by_key(|(site, _)| *site);
        let numbers: Vec<(usize, i128)> = call
            .arguments
            .iter()
            .enumerate()
            .filter_map(|(at, value)| Some((at, value.as_ref()?.as_i128()?)))
            .collect();
        let (&(at, number), &(site, difference)) = (self.picker.one_of(&numbers)?, self.picker.one_of(&differences)?);
        let step = self.model.step(self.model.spec.methods[call.method].parameters[at]);
        let distance = (difference / step).checked_add(self.picker.below(3) as i128 - 1)?.checked_mul(step)?;
        // The argument is on the side of the comparison that it equals, or else on either.
        let is_right = probed.attempts.iter().flat_map(|attempt| &attempt.marks).find_map(|mark| match mark {
            Mark::Compared { site: own, left, right, .. }
                if *own == site && (left.as_i128() == Some(number)) != (right.as_i128() == Some(number)) =>
            {
                Some(right.as_i128() == Some(number))
            }
            _ => None,
        });
        let moved = if is_right.unwrap_or_else(|| self.picker.one_in(3)) {
            number.checked_add(distance)
        } else {
            number.checked_sub(distance)
        }?;
        let fits = self.model.parameter_range(call.method, at).contains(moved)
            && (!self.picker.cautious || moved.abs() <= super::MODEST);
        let is_character =
            self.model.spec.sorts[self.model.spec.methods[call.method].parameters[at]].role == Some(Role::Character);
        (fits && !is_character)
            .then(|| call.map(|other, value| if other == at { Some(Value::number(moved)) } else { value.clone() }))
    }

    /// A call that the solver expects to fire.
    pub(super) fn solved(&mut self, draft: &Draft, object: ObjectId, method: MethodId) -> Option<OpenCall> {
        let model = self.model;
        let state = draft.state.map(|value| Sym::Ground(value.clone()));
        let tried = explore(model, &Store::default(), Bounds { runs: 12, steps: 20_000, narrowing: 4 }, |engine| {
            engine.domain.objects.clone_from(&draft.named);
            let call = Call { object, method, arguments: engine.fresh_inputs(method, model.inputs(method))? };
            let outcome = engine.step(&state, &call)?;
            engine.require(outcome.admissible && !outcome.firings.is_empty()).map(|()| call)
        });
        let leaf = self.picker.one_of(&tried.leaves)?;
        let inputs: Vec<Sym> = leaf.value.arguments.iter().flatten().cloned().collect();
        let mut values = leaf.store.ground(model, &inputs, &mut self.picker, &draft.named)?.into_iter();
        Some(leaf.value.map(|_, _| values.next()))
    }

    /// Adds up to `most` refused calls for each result of a call, with a wrong value in that place.
    pub(super) fn wrong_results(
        &mut self,
        draft: &mut Draft<'m>,
        call: &OpenCall,
        right: &[Value],
        most: usize,
    ) -> Run<()> {
        let (model, parameters) = (self.model, &self.model.spec.methods[call.method].parameters);
        if right
            .iter()
            .any(|value| value.objects().iter().any(|&object| !draft.named.iter().any(|&(named, _)| named == object)))
        {
            return Ok(());
        }
        for at in model.inputs(call.method)..parameters.len() {
            let range = model.parameter_range(call.method, at);
            let step = model.step(parameters[at]);
            let beside = right[at]
                .as_i128()
                .into_iter()
                .flat_map(|number| [number.saturating_sub(step), number.saturating_add(step)]);
            let mut wrong: Vec<Value> = beside.filter(|&number| range.contains(number)).map(Value::number).collect();
            wrong.extend((0..2).filter_map(|_| self.any_argument(draft, call.method, at)));
            if most == 1 && !wrong.is_empty() {
                wrong = vec![wrong.swap_remove(self.picker.below(wrong.len()))];
            }
            wrong.dedup();
            for value in wrong.into_iter().filter(|value| *value != right[at]).take(most) {
                let changed = call.map(|other, _| match other.cmp(&at) {
                    std::cmp::Ordering::Less => Some(right[other].clone()),
                    std::cmp::Ordering::Equal => Some(value.clone()),
                    std::cmp::Ordering::Greater => None,
                });
                let outcome = self.answered(draft.try_call(&changed, false), draft, &changed)?;
                if outcome.is_some_and(|outcome| outcome.admissible && outcome.complete && outcome.firings.is_empty()) {
                    draft.add_refusal(&changed, right.iter().cloned().map(Some).collect(), &mut self.picker)?;
                }
            }
        }
        Ok(())
    }
}
