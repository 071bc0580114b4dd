//! The bounds on the numbers that a test may use, and the checks that a call keeps within them.
//!
//! A bound has one of three sources: the sort itself, as naturals start at 0; the user, who
//! *states* it; or a type of the program, which *narrows* the stated bounds.

use pertinent_spec::{Comparison, MethodId, SortId, SortRole, SortShape, Spec, Value, deep};
use rustc_hash::FxHashMap;

use crate::{Domain, Engine, Firing, Model, Run};

/// The last code point before the surrogates, which are not characters.
const LAST_CHARACTER: i128 = 0xD7FF;

/// The numbers from `min` to `max`, both included. `None` leaves that side unbounded.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Range {
    pub min: Option<i128>,
    pub max: Option<i128>,
}

impl Range {
    /// The numbers that are in both ranges.
    pub fn meet(self, other: Range) -> Range {
        let max = match (self.max, other.max) {
            (Some(first), Some(second)) => Some(first.min(second)),
            (first, second) => first.or(second),
        };
        // `None` sorts below every number, as a missing minimum should.
        Range { min: self.min.max(other.min), max }
    }

    /// The least range that has the numbers of both.
    pub fn hull(self, other: Range) -> Range {
        let max = self.max.zip(other.max).map(|(first, second)| first.max(second));
        Range { min: self.min.min(other.min), max }
    }

    /// The multiples of `step` in the range, counted in steps.
    pub fn in_steps(self, step: i128) -> Range {
        let round_down = |number: i128| number.div_euclid(step);
        let round_up = |number: i128| {
            if number.rem_euclid(step) > 0 { round_down(number) + 1 } else { round_down(number) }
        };
        Range { min: self.min.map(round_up), max: self.max.map(round_down) }
    }

    pub fn contains(self, number: i128) -> bool {
        self.min.is_none_or(|min| min <= number) && self.max.is_none_or(|max| number <= max)
    }

    /// The numbers of this range that are also within `bound`, if there is one.
    fn within(self, bound: Option<&Range>) -> Range {
        bound.map_or(self, |bound| bound.meet(self))
    }
}

/// The bounds on values. No call is made that would pass one.
#[derive(Clone, Debug, Default)]
pub struct Ranges {
    pub sorts: FxHashMap<SortId, Range>,
    /// Bounds on single parameters, each known by its method and its position.
    pub parameters: FxHashMap<(MethodId, usize), Range>,
    /// How many places after the point arguments have, for sorts that stand for fractions.
    pub scales: FxHashMap<SortId, u32>,
    /// See [`crate::Precision::tolerance`].
    pub tolerances: FxHashMap<SortId, f64>,
    /// For methods with opaque values, how many leading parameters the program is known to take.
    pub passed: FxHashMap<MethodId, usize>,
    /// The bounds before the program's types narrowed them, if they have.
    stated: Option<Box<Ranges>>,
}

impl Ranges {
    /// Saves the stated bounds, before the first narrowing.
    fn keep_stated(&mut self) {
        if self.stated.is_none() {
            self.stated = Some(Box::new(self.clone()));
        }
    }

    fn stated(&self) -> &Ranges {
        self.stated.as_deref().unwrap_or(self)
    }

    /// Narrows a sort to the range of a type of the program.
    pub fn limit_sort(&mut self, sort: SortId, range: Range) {
        if range != Range::default() {
            self.keep_stated();
            self.sorts.insert(sort, range.within(self.sorts.get(&sort)));
        }
    }

    /// Narrows a parameter to the range of a type of the program.
    pub fn limit_parameter(&mut self, parameter: (MethodId, usize), range: Range) {
        if range != Range::default() {
            self.keep_stated();
            self.parameters.insert(parameter, range.within(self.parameters.get(&parameter)));
        }
    }

    /// Narrows the parameters of `method` to the bounds that those of `source` have.
    pub fn limit_like(&mut self, method: MethodId, source: MethodId) {
        let mut bounds = Vec::new();
        for (&(bounded, index), &range) in &self.parameters {
            if bounded == source {
                bounds.push((index, range));
            }
        }
        for (index, range) in bounds {
            self.limit_parameter((method, index), range);
        }
    }

    /// Whether some type of the program has narrowed the stated bounds.
    pub fn are_narrowed(&self) -> bool {
        self.stated.is_some()
    }

    fn of_sort(&self, spec: &Spec, id: SortId) -> Range {
        let sort = &spec.sorts[id];
        let least = if let SortShape::Numeric { least } = sort.shape { least } else { None };
        let inherent = Range {
            min: least.map(i128::from),
            max: (sort.role == Some(SortRole::Character)).then_some(LAST_CHARACTER),
        };
        inherent.within(self.sorts.get(&id))
    }

    fn of_parameter(&self, spec: &Spec, method: MethodId, index: usize) -> Range {
        let of_sort = self.of_sort(spec, spec.methods[method].parameters[index]);
        of_sort.within(self.parameters.get(&(method, index)))
    }
}

impl Model<'_> {
    /// The numbers of a sort that a test may use.
    pub fn range(&self, sort: SortId) -> Range {
        self.ranges.of_sort(self.spec, sort)
    }

    /// The numbers that a test may pass as the parameter of `method` at `index`.
    pub fn parameter_range(&self, method: MethodId, index: usize) -> Range {
        self.ranges.of_parameter(self.spec, method, index)
    }

    /// As [`Model::parameter_range`], without the limits that the types of other parameters put on
    /// this parameter's sort.
    pub(crate) fn separate_range(&self, method: MethodId, index: usize) -> Range {
        let stated = self.ranges.stated().of_parameter(self.spec, method, index);
        stated.within(self.ranges.parameters.get(&(method, index)))
    }

    /// The ends of a parameter's range that are worth a test. The ends of the program's type are
    /// not, since arithmetic on them overflows in most programs that are right for their purpose.
    pub fn ends(&self, method: MethodId, index: usize) -> impl Iterator<Item = i128> {
        let Range { min, max } = self.ranges.stated().of_parameter(self.spec, method, index);
        let distinct_max = if max == min { None } else { max };
        let usable = self.parameter_range(method, index);
        min.into_iter().chain(distinct_max).filter(move |&end| usable.contains(end))
    }
}

impl<D: Domain> Engine<'_, D> {
    /// Whether the tokens after a firing of `method`, and its arguments, are within their bounds.
    pub(crate) fn firing_in_range(
        &mut self,
        method: MethodId,
        firing: &Firing<D::Value>,
    ) -> Run<bool> {
        if !self.model.ranges.sorts.is_empty() {
            for token in firing.state.tokens() {
                if !self.value_in_range(self.spec.places[token.place].sort, &token.value)? {
                    return Ok(false);
                }
            }
        }
        self.arguments_in_range(method, firing.arguments.iter().map(Some))
    }

    /// Whether each known argument is within the bounds of its parameter and of its sort.
    pub(crate) fn arguments_in_range<'v>(
        &mut self,
        method: MethodId,
        arguments: impl Iterator<Item = Option<&'v D::Value>>,
    ) -> Run<bool>
    where
        D::Value: 'v,
    {
        let ranges = &self.model.ranges;
        for (index, argument) in arguments.enumerate() {
            let Some(value) = argument else { continue };
            if let Some(&range) = ranges.parameters.get(&(method, index))
                && !self.number_in_range(range, value)?
            {
                return Ok(false);
            }
            if !ranges.sorts.is_empty()
                && !self.value_in_range(self.spec.methods[method].parameters[index], value)?
            {
                return Ok(false);
            }
        }
        Ok(true)
    }

    pub(crate) fn number_in_range(&mut self, range: Range, number: &D::Value) -> Run<bool> {
        let bounds = [(Comparison::AtLeast, range.min), (Comparison::AtMost, range.max)];
        for (comparison, bound) in bounds {
            if let Some(bound) = bound
                && !D::compare(self, comparison, number, &D::constant(&Value::number(bound)))?
            {
                return Ok(false);
            }
        }
        Ok(true)
    }

    /// Whether every number within a value is within the bounds of its sort.
    pub(crate) fn value_in_range(&mut self, sort: SortId, value: &D::Value) -> Run<bool> {
        if self.spec.sorts[sort].is_numeric() {
            return match self.model.ranges.sorts.get(&sort) {
                Some(&range) => self.number_in_range(range, value),
                None => Ok(true),
            };
        }

        let Some(generator) = D::generator(value) else { return Ok(true) };
        for (index, &part_sort) in self.spec.functions[generator].arguments.iter().enumerate() {
            if !deep(|| self.value_in_range(part_sort, &D::argument(value, index)))? {
                return Ok(false);
            }
        }
        Ok(true)
    }
}
