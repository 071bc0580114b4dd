//! Moves a ground call onto the boundary of a comparison that it made, without the solver.
//!
//! It supposes that one side of the comparison follows an argument, or the length of one, step for
//! step. That is often so, and the caller evaluates the changed call to find out.

use pertinent_semantics::{CallOutcome, DecisionMark, Situation};
use pertinent_spec::{SortRole, SortShape, Value};
use pertinent_syntax::Span;

use super::Planner;
use super::evaluate::SMALL_NUMBER;
use crate::calls::OpenCall;

/// The most items to which a string or a list is stretched. It is enough to pass the common limits
/// of 1,000 and 1,024, while a longer value would make a test slow and unreadable.
const LONGEST_STRETCH: i128 = 1_100;

/// One evaluation of a comparison between numbers.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct NumberComparison {
    pub site: Span,
    left: i128,
    right: i128,
}

/// The comparisons of numbers that a probed call made, in order.
pub(super) fn comparisons(probed: &CallOutcome) -> impl Iterator<Item = NumberComparison> {
    let marks = probed.attempts.iter().flat_map(|attempt| &attempt.marks);
    marks.filter_map(|mark| {
        let DecisionMark::Compared { site, left, right, .. } = mark else { return None };
        Some(NumberComparison { site: *site, left: left.as_i128()?, right: right.as_i128()? })
    })
}

impl Planner<'_, '_> {
    /// -1, 0 or 1: just below a boundary, on it, or just above it.
    pub(super) fn random_offset(&mut self) -> i128 {
        self.pick(&[-1, 0, 1])
    }

    /// The call with one number moved, so that the left side of a comparison is likely to be
    /// `offset` steps above its right side.
    pub(super) fn aimed(
        &mut self,
        call: &OpenCall,
        NumberComparison { left, right, .. }: NumberComparison,
        offset: i128,
    ) -> Option<OpenCall> {
        let model = self.model;
        let arguments = call.arguments.iter().enumerate();
        let mut numbers: Vec<(usize, i128)> = arguments
            .filter_map(|(position, value)| Some((position, value.as_ref()?.as_i128()?)))
            .collect();

        // An argument that equals one side probably is that side.
        let equals_a_side = |&(_, number): &(usize, i128)| number == left || number == right;
        if numbers.iter().any(equals_a_side) && !self.picker.one_in(4) {
            numbers.retain(equals_a_side);
        }
        let &(position, number) = self.picker.one_of(&numbers)?;

        let sort = model.spec.methods[call.method].parameters[position];
        let step = model.step(sort);
        let excess = (left.checked_sub(right)? / step).checked_sub(offset)?.checked_mul(step)?;
        let is_on_the_right = match (number == left, number == right) {
            (true, false) => false,
            (false, true) => true,
            _ => self.picker.one_in(3),
        };
        let moved = if is_on_the_right {
            number.checked_add(excess)?
        } else {
            number.checked_sub(excess)?
        };

        if !model.parameter_range(call.method, position).contains(moved)
            || (self.picker.cautious && moved.abs() > SMALL_NUMBER)
            || model.spec.sorts[sort].role == Some(SortRole::Character)
        {
            return None;
        }
        let mut aimed = call.clone();
        aimed.arguments[position] = Some(Value::number(moved));
        Some(aimed)
    }

    /// The call with a string or a list cut or stretched, if its length is one side of a
    /// comparison, so that the left side is `offset` above the right side.
    pub(super) fn resized(
        &mut self,
        draft: &Situation,
        call: &OpenCall,
        NumberComparison { left, right, .. }: NumberComparison,
        offset: i128,
    ) -> Option<OpenCall> {
        let spec = self.model.spec;
        for (position, &sort) in spec.methods[call.method].parameters.iter().enumerate() {
            let Some(value) = &call.arguments[position] else { continue };
            let SortShape::Chain(chain) = spec.sorts[sort].shape else { continue };
            // The items of a set or a map must differ, so one cannot simply be added.
            if matches!(spec.sorts[sort].role, Some(SortRole::Set | SortRole::Map)) {
                continue;
            }

            let items_of = |value: &Value| -> Vec<Vec<Value>> {
                chain.items(value).into_iter().map(<[Value]>::to_vec).collect()
            };
            let mut items = items_of(value);
            let wanted = match items.len() as i128 {
                length if length == left => right.checked_add(offset)?,
                length if length == right => left.checked_sub(offset)?,
                _ => continue,
            };
            if !(0..=LONGEST_STRETCH).contains(&wanted) {
                continue;
            }

            // A random value may have no items, so the number of draws is bounded too.
            let wanted = wanted as usize;
            for _ in 0..wanted {
                if items.len() >= wanted {
                    break;
                }
                items.extend(items_of(&self.picker.value(self.model, sort, 1, &draft.named)?));
            }
            items.truncate(wanted);

            let mut resized = call.clone();
            resized.arguments[position] = Some(chain.fold(items, Value::construct));
            return Some(resized);
        }
        None
    }
}
