//! The constraints that remain during elimination, indexed by variable.
//!
//! Adding a constraint keeps the set of integer solutions exact. It divides by common factors, keeps only the
//! tighter of parallel inequalities, turns opposite ones that meet into an equality, and drops what the bounds of
//! single variables imply. Other redundancy goes unnoticed.

use std::collections::BTreeMap;

use crate::arithmetic::product;
use crate::fuel::{Fuel, Stop, exact};
use crate::{Constraint, Interval, Linear, Relation, Var};

/// The fuel that storing a constraint costs, besides its terms.
const ROW_COST: usize = 4;

/// The inequalities that limit a variable from one side.
#[derive(Clone, Copy, Default)]
pub(crate) struct Side {
    pub(crate) rows: usize,
    /// How many of them have a coefficient other than 1 or -1.
    pub(crate) scaled: usize,
}

#[derive(Clone)]
pub(crate) struct Column {
    /// Inequalities over this variable alone. They are not stored as rows.
    pub(crate) bounds: Interval,
    pub(crate) below: Side,
    pub(crate) above: Side,
    /// May name rows that have since been removed.
    rows: Vec<usize>,
}

pub(crate) struct System {
    rows: Vec<Option<Constraint>>,
    columns: Vec<Column>,
    /// The latest inequality with each fingerprint. A collision only hides a parallel pair.
    directions: BTreeMap<u64, usize>,
    equalities: Vec<usize>,
}

impl System {
    pub(crate) fn new(variables: usize) -> Self {
        let column = Column {
            bounds: Interval::ALL,
            below: Side::default(),
            above: Side::default(),
            rows: Vec::new(),
        };
        Self {
            rows: Vec::with_capacity(16),
            columns: vec![column; variables],
            directions: BTreeMap::new(),
            equalities: Vec::new(),
        }
    }

    pub(crate) fn column(&self, var: Var) -> &Column {
        &self.columns[var as usize]
    }

    pub(crate) fn add(&mut self, mut row: Constraint, fuel: &mut Fuel) -> Result<(), Stop> {
        fuel.burn(ROW_COST + row.expr.terms().len())?;
        if row.expr.terms().is_empty() {
            return if row.holds(&[]) == Some(true) { Ok(()) } else { Err(Stop::Infeasible) };
        }
        match (row.relation, exact(row.expr.reduce())?) {
            (Relation::NonNegative, _) => return self.add_inequality(row.expr),
            (Relation::Zero, false) => return Err(Stop::Infeasible),
            (Relation::NonZero, false) => {}
            (_, true) => self.store(row),
        }
        Ok(())
    }

    fn add_inequality(&mut self, expr: Linear) -> Result<(), Stop> {
        if let [(var, k)] = *expr.terms() {
            let bounds = &mut self.columns[var as usize].bounds;
            let shrank = exact(bounds.narrow(k, expr.offset()))?;
            if bounds.is_empty() {
                return Err(Stop::Infeasible);
            }
            if shrank && bounds.only().is_some() {
                self.store(Constraint::zero(expr));
            }
            return Ok(());
        }
        if self.extreme(&expr, false).is_some_and(|least| least >= 0) {
            return Ok(());
        }
        if self.extreme(&expr, true).is_some_and(|most| most < 0) {
            return Err(Stop::Infeasible);
        }
        let key = fingerprint(&expr);
        if let Some((index, offset)) = self.parallel(key, &expr, 1) {
            if offset <= expr.offset() {
                return Ok(());
            }
            self.remove(index);
        }
        if let Some((_, offset)) = self.parallel(key.wrapping_neg(), &expr, -1) {
            match offset.saturating_add(expr.offset()) {
                ..0 => return Err(Stop::Infeasible),
                0 => {
                    self.store(Constraint::zero(expr));
                    return Ok(());
                }
                _ => {}
            }
        }
        self.directions.insert(key, self.rows.len());
        self.store(Constraint::non_negative(expr));
        Ok(())
    }

    /// The greatest or least value that the bounds allow `expr`, if it is finite and fits.
    fn extreme(&self, expr: &Linear, greatest: bool) -> Option<i128> {
        expr.terms().iter().try_fold(expr.offset(), |sum, &(var, k)| {
            let bounds = self.column(var).bounds;
            sum.checked_add(product(k, if (k > 0) == greatest { bounds.max } else { bounds.min }?)?)
        })
    }

    /// The index and offset of the inequality whose terms are `sign` times those of `expr`.
    fn parallel(&self, key: u64, expr: &Linear, sign: i128) -> Option<(usize, i128)> {
        let index = *self.directions.get(&key)?;
        let other = &self.rows[index].as_ref()?.expr;
        let wanted = expr.terms().iter().map(|&(var, k)| (var, product(sign, k)));
        other
            .terms()
            .iter()
            .map(|&(var, k)| (var, Some(k)))
            .eq(wanted)
            .then_some((index, other.offset()))
    }

    fn store(&mut self, row: Constraint) {
        let index = self.rows.len();
        for &(var, _) in row.expr.terms() {
            self.columns[var as usize].rows.push(index);
        }
        if row.relation == Relation::Zero {
            self.equalities.push(index);
        }
        self.tally(&row, |count| *count += 1);
        self.rows.push(Some(row));
    }

    fn remove(&mut self, index: usize) -> Option<Constraint> {
        let row = self.rows[index].take()?;
        self.tally(&row, |count| *count -= 1);
        Some(row)
    }

    fn tally(&mut self, row: &Constraint, update: impl Fn(&mut usize)) {
        if row.relation != Relation::NonNegative {
            return;
        }
        for &(var, k) in row.expr.terms() {
            let column = &mut self.columns[var as usize];
            let side = if k > 0 { &mut column.below } else { &mut column.above };
            update(&mut side.rows);
            if k.unsigned_abs() != 1 {
                update(&mut side.scaled);
            }
        }
    }

    pub(crate) fn take_equality(&mut self) -> Option<Linear> {
        while let Some(index) = self.equalities.pop() {
            if let Some(row) = self.remove(index) {
                return Some(row.expr);
            }
        }
        None
    }

    /// Removes every constraint that mentions `var`, its bounds included.
    pub(crate) fn take_all(&mut self, var: Var) -> Result<Vec<Constraint>, Stop> {
        let column = &mut self.columns[var as usize];
        let bounds = std::mem::replace(&mut column.bounds, Interval::ALL);
        let indices = std::mem::take(&mut column.rows);
        let mut rows = Vec::with_capacity(indices.len() + 2);
        if let Some(min) = bounds.min {
            rows.push(Constraint::non_negative(Linear::term(var, 1, exact(min.checked_neg())?)));
        }
        rows.extend(bounds.max.map(|max| Constraint::non_negative(Linear::term(var, -1, max))));
        rows.extend(indices.into_iter().filter_map(|index| self.remove(index)));
        Ok(rows)
    }
}

/// A hash of the terms that is linear, so that negating the expression negates it.
fn fingerprint(expr: &Linear) -> u64 {
    expr.terms().iter().fold(0, |sum: u64, &(var, k)| {
        let spread = (u64::from(var) + 1).wrapping_mul(0x9e37_79b9_7f4a_7c15);
        let weight = (spread ^ (spread >> 29)).wrapping_mul(0xbf58_476d_1ce4_e5b9) | 1;
        sum.wrapping_add(weight.wrapping_mul(k as u64))
    })
}
