//! The values open to one variable when all others are fixed: an interval with holes.
//!
//! The set is exact, except that values outside `i128` are never offered.

use crate::Relation;
use crate::arithmetic::{floor, product};

/// The integers from `min` to `max`, both included. `None` leaves that side unbounded.
#[derive(Clone, Copy, Debug)]
pub struct Interval {
    pub min: Option<i128>,
    pub max: Option<i128>,
}

impl Interval {
    pub(crate) const ALL: Self = Self { min: None, max: None };

    pub(crate) fn is_empty(self) -> bool {
        matches!((self.min, self.max), (Some(min), Some(max)) if min > max)
    }

    fn contains(self, value: i128) -> bool {
        self.min.is_none_or(|min| min <= value) && self.max.is_none_or(|max| value <= max)
    }

    /// The interval's value, if it has exactly one.
    pub(crate) fn single_value(self) -> Option<i128> {
        if self.min == self.max { self.min } else { None }
    }

    /// Keeps each `x` with `coefficient * x + rest >= 0`, for a coefficient other than zero.
    /// Returns whether the interval shrank, or `None` on overflow.
    pub(crate) fn narrow(&mut self, coefficient: i128, rest: i128) -> Option<bool> {
        let quotient = floor(rest, coefficient.checked_abs()?)?;
        if coefficient > 0 {
            let min = quotient.checked_neg()?;
            if self.min.is_some_and(|old| old >= min) {
                return Some(false);
            }
            self.min = Some(min);
        } else {
            if self.max.is_some_and(|old| old <= quotient) {
                return Some(false);
            }
            self.max = Some(quotient);
        }
        Some(true)
    }

    /// As [`Self::narrow`], for `coefficient * x + rest == 0`.
    fn narrow_to_root(&mut self, coefficient: i128, rest: i128) -> Option<bool> {
        let one_end_moved = self.narrow(coefficient, rest)?;
        let other_end_moved = self.narrow(coefficient.checked_neg()?, rest.checked_neg()?)?;
        Some(one_end_moved || other_end_moved)
    }

    /// The range of `base + slope * x`. An end that overflows becomes unbounded.
    pub(crate) fn image(self, base: i128, slope: i128) -> Self {
        let [min, max] = [self.min, self.max].map(|end| base.checked_add(product(slope, end?)?));
        if slope > 0 { Self { min, max } } else { Self { min: max, max: min } }
    }
}

/// The values that a variable may take: those of an interval, less some holes.
pub(crate) struct AllowedValues {
    pub(crate) interval: Interval,
    /// The values that disequalities forbid.
    holes: Vec<i128>,
}

impl AllowedValues {
    pub(crate) fn all() -> Self {
        Self { interval: Interval::ALL, holes: Vec::new() }
    }

    /// Keeps each `x` for which `coefficient * x + rest` stands in `relation` to zero. Returns
    /// whether that removed a value, or `None` on overflow.
    pub(crate) fn require(
        &mut self,
        coefficient: i128,
        rest: i128,
        relation: Relation,
    ) -> Option<bool> {
        match relation {
            Relation::NonNegative => self.interval.narrow(coefficient, rest),
            Relation::Zero => self.interval.narrow_to_root(coefficient, rest),
            Relation::NonZero => {
                let mut root = Interval::ALL;
                root.narrow_to_root(coefficient, rest)?;
                match root.single_value() {
                    Some(hole) if self.interval.contains(hole) => {
                        self.holes.push(hole);
                        Some(true)
                    }
                    _ => Some(false),
                }
            }
        }
    }

    /// The allowed value nearest to `wish`, the larger on a tie; `None` if there is none.
    pub(crate) fn nearest(&mut self, wish: i128) -> Option<i128> {
        let min = self.interval.min.unwrap_or(i128::MIN);
        let max = self.interval.max.unwrap_or(i128::MAX);
        if min > max {
            return None;
        }

        let start = wish.clamp(min, max);
        self.holes.sort_unstable();
        let is_allowed = |value: &i128| self.holes.binary_search(value).is_err();
        let above = (start..=max).find(is_allowed);
        let below = (min..=start).rfind(is_allowed);
        match (above, below) {
            (Some(up), Some(down)) if down.abs_diff(start) < up.abs_diff(start) => below,
            _ => above.or(below),
        }
    }

    /// Moves each end inward to an allowed value. `None` if there is none.
    pub(crate) fn trim(&mut self) -> Option<Interval> {
        if let Some(min) = self.interval.min {
            self.interval.min = Some(self.nearest(min)?);
        }
        if let Some(max) = self.interval.max {
            self.interval.max = Some(self.nearest(max)?);
        }
        Some(self.interval)
    }
}
