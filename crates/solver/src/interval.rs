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

    pub(crate) fn only(self) -> Option<i128> {
        self.min.filter(|_| self.min == self.max)
    }

    /// Keeps the `x` with `k * x + rest >= 0`, for a `k` other than zero. Says whether the interval shrank.
    pub(crate) fn narrow(&mut self, k: i128, rest: i128) -> Option<bool> {
        let quotient = floor(rest, k.checked_abs()?)?;
        let (side, bound) = if k > 0 {
            (&mut self.min, quotient.checked_neg()?)
        } else {
            (&mut self.max, quotient)
        };
        let tighter = side.is_none_or(|old| if k > 0 { bound > old } else { bound < old });
        if tighter {
            *side = Some(bound);
        }
        Some(tighter)
    }

    /// The range of `base + slope * x`. An end that overflows becomes unbounded.
    pub(crate) fn image(self, base: i128, slope: i128) -> Self {
        let [min, max] = [self.min, self.max].map(|end| base.checked_add(product(slope, end?)?));
        if slope > 0 { Self { min, max } } else { Self { min: max, max: min } }
    }
}

pub(crate) struct Allowed {
    pub(crate) interval: Interval,
    holes: Vec<i128>,
}

impl Allowed {
    pub(crate) fn within(interval: Interval) -> Self {
        Self { interval, holes: Vec::new() }
    }

    /// Keeps the `x` for which `k * x + rest` stands in `relation` to zero. Says whether that removed a value.
    pub(crate) fn require(&mut self, k: i128, rest: i128, relation: Relation) -> Option<bool> {
        match relation {
            Relation::NonNegative => self.interval.narrow(k, rest),
            Relation::Zero => Some(
                self.interval.narrow(k, rest)?
                    | self.interval.narrow(k.checked_neg()?, rest.checked_neg()?)?,
            ),
            Relation::NonZero => {
                let mut root = Interval::ALL;
                root.narrow(k, rest)?;
                root.narrow(k.checked_neg()?, rest.checked_neg()?)?;
                let Interval { min, max } = self.interval;
                let inside = |hole: &i128| {
                    min.is_none_or(|min| min <= *hole) && max.is_none_or(|max| *hole <= max)
                };
                let hole = root.only().filter(inside);
                self.holes.extend(hole);
                Some(hole.is_some())
            }
        }
    }

    /// The allowed value nearest to `wish`, the larger on a tie; `None` if there is none.
    pub(crate) fn nearest(&mut self, wish: i128) -> Option<i128> {
        let (min, max) =
            (self.interval.min.unwrap_or(i128::MIN), self.interval.max.unwrap_or(i128::MAX));
        if min > max {
            return None;
        }
        let start = wish.clamp(min, max);
        self.holes.sort_unstable();
        let open = |value: &i128| self.holes.binary_search(value).is_err();
        [(start..=max).find(open), (min..=start).rfind(open)]
            .into_iter()
            .flatten()
            .min_by_key(|x| x.abs_diff(start))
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
