//! The work budget of one query, and the reasons why a search ends without a model.
//!
//! A unit of fuel is roughly one term handled, so fuel bounds memory as well as time. Passes that
//! run once over the input are free, as is the time spent in the caller's `choose`.

/// The default budget. A query that spends it takes some tens of milliseconds.
pub const FUEL: u64 = 1_000_000;

/// Why a search ended without a model. Only `Infeasible` says anything about the constraints.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum NoModel {
    Infeasible,
    Overflow,
    OutOfFuel,
}

/// The units of work that a query may still spend.
pub struct Fuel(u64);

impl Fuel {
    pub fn new(units: u64) -> Self {
        Self(units)
    }

    pub fn left(&self) -> u64 {
        self.0
    }

    /// Spends `units`. If fewer are left, it spends them all and fails.
    pub(crate) fn burn(&mut self, units: usize) -> Result<(), NoModel> {
        let Some(left) = self.0.checked_sub(units as u64) else {
            self.0 = 0;
            return Err(NoModel::OutOfFuel);
        };
        self.0 = left;
        Ok(())
    }
}

/// Reads the `None` of checked arithmetic as overflow.
pub(crate) fn or_overflow<T>(value: Option<T>) -> Result<T, NoModel> {
    value.ok_or(NoModel::Overflow)
}
