//! The work budget of one query, and the reasons a search stops without a model.
//!
//! A unit is roughly one term handled, so fuel bounds memory as well as time. Passes that run once over the input
//! and time spent in the caller's `choose` are free.

/// The default budget. A query that spends it takes some tens of milliseconds.
pub const FUEL: u64 = 1_000_000;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Stop {
    Infeasible,
    Overflow,
    Spent,
}

pub struct Fuel(u64);

impl Fuel {
    pub fn new(units: u64) -> Self {
        Self(units)
    }

    pub fn left(&self) -> u64 {
        self.0
    }

    pub(crate) fn burn(&mut self, units: usize) -> Result<(), Stop> {
        let left = self.0.checked_sub(units as u64);
        self.0 = left.unwrap_or(0);
        left.map(drop).ok_or(Stop::Spent)
    }
}

/// Reads the `None` of checked arithmetic as overflow.
pub(crate) fn exact<T>(value: Option<T>) -> Result<T, Stop> {
    value.ok_or(Stop::Overflow)
}
