//! The constraints that remain during elimination, indexed by variable.
//!
//! A *row* is a stored constraint, and a *column* is what the system knows about one variable.
//!
//! Adding a constraint keeps the set of integer solutions exact. It divides by common factors,
//! keeps only the tighter of two parallel inequalities, turns opposite inequalities that meet into
//! an equality, and drops what the bounds of single variables imply. Other redundancy goes
//! unnoticed.

use std::collections::BTreeMap;

use crate::arithmetic::product;
use crate::fuel::{Fuel, NoModel, or_overflow};
use crate::{Constraint, Interval, Linear, Relation, Var};

/// The fuel that storing a constraint costs, besides its terms.
pub(crate) const ROW_COST: usize = 4;

/// Counts of the rows that limit a variable from one side.
#[derive(Clone, Copy, Default)]
pub(crate) struct LimitCounts {
    pub(crate) rows: usize,
    /// How many of those rows give the variable a coefficient other than 1 or -1.
    pub(crate) scaled: usize,
}

/// The constraints on one variable.
#[derive(Clone)]
pub(crate) struct Column {
    /// The inequalities over this variable alone. They are not stored as rows.
    pub(crate) bounds: Interval,
    pub(crate) below: LimitCounts,
    pub(crate) above: LimitCounts,
    /// The indices of the rows that mention the variable. Some may since have been removed.
    rows: Vec<usize>,
}

/// A conjunction of constraints, which can give up all those on one variable.
pub(crate) struct System {
    /// A removed row leaves `None`, so that indices stay valid.
    rows: Vec<Option<Constraint>>,
    columns: Vec<Column>,
    /// The latest inequality with each fingerprint. A collision only hides a parallel pair.
    directions: BTreeMap<u64, usize>,
    /// The indices of the rows that are equalities. Some may since have been removed.
    equalities: Vec<usize>,
}

/// One end of a range of values.
#[derive(Clone, Copy)]
enum Extreme {
    Least,
    Greatest,
}

impl System {
    pub(crate) fn new(variables: usize) -> Self {
        let column = Column {
            bounds: Interval::ALL,
            below: LimitCounts::default(),
            above: LimitCounts::default(),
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

    /// Adds `row`, and fails with `Infeasible` if that makes a contradiction evident.
    pub(crate) fn add(&mut self, mut row: Constraint, fuel: &mut Fuel) -> Result<(), NoModel> {
        fuel.burn(ROW_COST + row.expr.terms().len())?;
        if row.expr.terms().is_empty() {
            return if row.is_contradiction() { Err(NoModel::Infeasible) } else { Ok(()) };
        }

        // If the coefficients' common factor does not divide the offset, no integers give zero.
        let can_be_zero = or_overflow(row.expr.reduce())?;
        match row.relation {
            Relation::NonNegative => return self.add_inequality(row.expr),
            Relation::Zero | Relation::NonZero if can_be_zero => self.store(row),
            Relation::Zero => return Err(NoModel::Infeasible),
            Relation::NonZero => {}
        }
        Ok(())
    }

    /// Adds `expr >= 0`, whose coefficients have no common factor.
    fn add_inequality(&mut self, expr: Linear) -> Result<(), NoModel> {
        if let [(var, coefficient)] = *expr.terms() {
            let bounds = &mut self.columns[var as usize].bounds;
            let shrank = or_overflow(bounds.narrow(coefficient, expr.offset()))?;
            if bounds.is_empty() {
                return Err(NoModel::Infeasible);
            }
            if shrank && bounds.single_value().is_some() {
                self.store(Constraint::zero(expr));
            }
            return Ok(());
        }

        // The bounds of the variables may settle the inequality.
        if self.extreme(&expr, Extreme::Least).is_some_and(|least| least >= 0) {
            return Ok(());
        }
        if self.extreme(&expr, Extreme::Greatest).is_some_and(|greatest| greatest < 0) {
            return Err(NoModel::Infeasible);
        }

        // Of two inequalities with the same terms, the smaller offset is the tighter.
        let key = fingerprint(&expr);
        if let Some((index, offset)) = self.parallel(key, &expr, 1) {
            if offset <= expr.offset() {
                return Ok(());
            }
            self.remove(index);
        }

        // Two inequalities with opposite terms enclose a band.
        if let Some((_, offset)) = self.parallel(key.wrapping_neg(), &expr, -1) {
            let width = offset.saturating_add(expr.offset());
            if width < 0 {
                return Err(NoModel::Infeasible);
            }
            if width == 0 {
                self.store(Constraint::zero(expr));
                return Ok(());
            }
        }

        self.directions.insert(key, self.rows.len());
        self.store(Constraint::non_negative(expr));
        Ok(())
    }

    /// The least or greatest value that the bounds allow `expr`, if it is finite and fits `i128`.
    fn extreme(&self, expr: &Linear, extreme: Extreme) -> Option<i128> {
        let mut sum = expr.offset();
        for &(var, coefficient) in expr.terms() {
            let bounds = self.column(var).bounds;
            let value = match extreme {
                Extreme::Greatest if coefficient > 0 => bounds.max?,
                Extreme::Least if coefficient < 0 => bounds.max?,
                _ => bounds.min?,
            };
            sum = sum.checked_add(product(coefficient, value)?)?;
        }
        Some(sum)
    }

    /// The index and offset of the inequality whose terms are `sign` times those of `expr`. `key`
    /// is the fingerprint of those terms.
    fn parallel(&self, key: u64, expr: &Linear, sign: i128) -> Option<(usize, i128)> {
        let index = *self.directions.get(&key)?;
        let stored = &self.rows[index].as_ref()?.expr;

        // Fingerprints can collide, so the terms must be compared too.
        let wanted = expr.terms().iter().map(|&(var, factor)| (var, product(sign, factor)));
        let found = stored.terms().iter().map(|&(var, factor)| (var, Some(factor)));
        found.eq(wanted).then_some((index, stored.offset()))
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

    /// Applies `update` to each of the columns' counts that includes `row`.
    fn tally(&mut self, row: &Constraint, update: impl Fn(&mut usize)) {
        if row.relation != Relation::NonNegative {
            return;
        }
        for &(var, coefficient) in row.expr.terms() {
            let column = &mut self.columns[var as usize];
            let side = if coefficient > 0 { &mut column.below } else { &mut column.above };
            update(&mut side.rows);
            if coefficient.unsigned_abs() != 1 {
                update(&mut side.scaled);
            }
        }
    }

    /// Removes the latest equality, and returns the expression that it says is zero.
    pub(crate) fn take_equality(&mut self) -> Option<Linear> {
        while let Some(index) = self.equalities.pop() {
            if let Some(row) = self.remove(index) {
                return Some(row.expr);
            }
        }
        None
    }

    /// Removes and returns every constraint that mentions `var`, its bounds included.
    pub(crate) fn take_all(&mut self, var: Var) -> Result<Vec<Constraint>, NoModel> {
        let column = &mut self.columns[var as usize];
        let bounds = std::mem::replace(&mut column.bounds, Interval::ALL);
        let indices = std::mem::take(&mut column.rows);

        let mut rows = Vec::with_capacity(indices.len() + 2);
        if let Some(min) = bounds.min {
            rows.push(Constraint::non_negative(Linear::term(
                var,
                1,
                or_overflow(min.checked_neg())?,
            )));
        }
        if let Some(max) = bounds.max {
            rows.push(Constraint::non_negative(Linear::term(var, -1, max)));
        }
        rows.extend(indices.into_iter().filter_map(|index| self.remove(index)));
        Ok(rows)
    }
}

/// A hash of the terms that is linear, so that negating the expression negates it.
fn fingerprint(expr: &Linear) -> u64 {
    expr.terms().iter().fold(0, |sum: u64, &(var, coefficient)| {
        // The constants, which are SplitMix64's, give each variable an unrelated odd weight.
        let spread = (u64::from(var) + 1).wrapping_mul(0x9e37_79b9_7f4a_7c15);
        let weight = (spread ^ (spread >> 29)).wrapping_mul(0xbf58_476d_1ce4_e5b9) | 1;
        sum.wrapping_add(weight.wrapping_mul(coefficient as u64))
    })
}
