//! Eliminates every variable of a system, leaving a trail from which values can be rebuilt.
//!
//! An equality is removed exactly, by changes of variable that shrink its coefficients as in
//! Euclid's algorithm. The inequalities on a variable are replaced by their *real shadow*: what
//! they imply about the other variables over the rationals. Disequalities are set aside. So a
//! contradiction found here is real, but a finished trail does not promise an integer solution:
//! `rebuild` finds out.
//!
//! Shadows of dense systems grow doubly exponentially, so a large shadow is left out, and `rebuild`
//! derives only the rows that its values violate.

use std::cmp::Reverse;

use crate::arithmetic::{gcd, nearest};
use crate::fuel::{Fuel, NoModel, or_overflow};
use crate::system::{Column, ROW_COST, System};
use crate::{Constraint, Linear, Relation, Var};

/// The most rows in a shadow that is built ahead of need. The limit does not apply if no row has
/// more than two variables, since most such rows merge.
const MAX_PAIRS: usize = 64;

/// The extra cost of projecting a variable whose real shadow may hold integer gaps. A gap can force
/// a case split, so a somewhat larger exact shadow is preferred.
const INEXACT_PENALTY: i64 = 16;

/// One step in the elimination of a variable.
pub(crate) enum Elimination {
    /// An equality fixed `var`: its value is `var + change`, in which `var` cancels.
    Solved { var: Var, change: Linear },
    /// From here on `var` names an auxiliary variable, and its earlier meaning is `var + change`.
    Changed { var: Var, change: Linear },
    /// `var` may take any value that satisfies `rows`, whose other variables are eliminated later.
    /// The inequalities come before the disequalities.
    Projected { var: Var, rows: Vec<Constraint> },
}

/// The record of an elimination, which `rebuild` reads backwards.
pub(crate) struct Trail {
    pub(crate) steps: Vec<Elimination>,
    /// Whether each variable ended as an auxiliary variable.
    pub(crate) auxiliary: Vec<bool>,
    /// The preferred value of each variable, in its last meaning.
    pub(crate) hints: Vec<i128>,
}

impl Trail {
    /// Adds `expr >= 0`, which follows from the rows of the step at `position`, to the first later
    /// step that projects one of its variables. Returns the position of that step.
    pub(crate) fn learn(
        &mut self,
        mut expr: Linear,
        position: usize,
        fuel: &mut Fuel,
    ) -> Result<usize, NoModel> {
        fuel.burn(ROW_COST + expr.terms().len() + (self.steps.len() - position) / 4)?;

        for (later, step) in self.steps.iter_mut().enumerate().skip(position + 1) {
            match step {
                Elimination::Solved { var, change } | Elimination::Changed { var, change }
                    if expr.coefficient(*var) != 0 =>
                {
                    fuel.burn(expr.terms().len() + change.terms().len())?;
                    expr = or_overflow(expr.displaced(*var, change))?;
                }
                Elimination::Projected { var, rows } if expr.coefficient(*var) != 0 => {
                    or_overflow(expr.reduce())?;
                    let inequalities = rows.partition_point(is_inequality);
                    rows.insert(inequalities, Constraint::non_negative(expr));
                    return Ok(later);
                }
                _ => {}
            }
        }

        // The caller's values violate `expr`, so with no variable left it is a negative constant.
        match expr.as_constant() {
            Some(constant) if constant < 0 => Err(NoModel::Infeasible),
            _ => Err(NoModel::Overflow),
        }
    }

    /// Rewrites `expr`, whose variables mean what they did just before the step at `position`, in
    /// the original variables.
    pub(crate) fn restore(&self, expr: &Linear, position: usize) -> Option<Linear> {
        let mut restored = expr.clone();
        for step in self.steps[..position].iter().rev() {
            if let Elimination::Changed { var, change } = step {
                let factor = restored.coefficient(*var).checked_neg()?;
                restored = restored.combine(1, change, factor)?;
            }
        }
        Some(restored)
    }

    /// Breaks ties between variables to eliminate, the least first. Auxiliary and late variables go
    /// first, so that the caller chooses the values of the early ones first.
    fn tie_break(&self, var: Var) -> (bool, Reverse<Var>) {
        (!self.auxiliary[var as usize], Reverse(var))
    }
}

/// Eliminates all the variables of `system`. `hints` has the preferred value of each.
pub(crate) fn eliminate(
    mut system: System,
    hints: &[i128],
    fuel: &mut Fuel,
) -> Result<Trail, NoModel> {
    let count = hints.len();
    let mut trail = Trail {
        steps: Vec::with_capacity(count),
        auxiliary: vec![false; count],
        hints: hints.to_vec(),
    };

    let mut remaining: Vec<Var> = (0..count as Var).collect();
    loop {
        fuel.burn(1 + remaining.len() / 4)?;
        let rank = |&var: &Var| (projection_cost(system.column(var)), trail.tie_break(var));
        let Some(cheapest) = remaining.iter().copied().min_by_key(rank) else { return Ok(trail) };

        // Equalities go first, since they are exact and add no rows.
        let eliminated = match system.take_equality() {
            Some(equality) => solve_equality(&mut system, equality, &mut trail, fuel)?,
            None => {
                let rows = project(&mut system, cheapest, fuel)?;
                trail.steps.push(Elimination::Projected { var: cheapest, rows });
                cheapest
            }
        };
        remaining.retain(|&var| var != eliminated);
    }
}

/// Roughly how many rows projecting the variable adds, with a penalty if its real shadow may hold
/// integer gaps.
fn projection_cost(column: &Column) -> i64 {
    let lowers = (column.below.rows + column.bounds.min.iter().len()) as i64;
    let uppers = (column.above.rows + column.bounds.max.iter().len()) as i64;
    let pairs = lowers.saturating_mul(uppers);
    let growth = pairs - lowers - uppers;

    let is_exact = column.below.scaled == 0 || column.above.scaled == 0;
    if is_exact { growth } else { growth.saturating_add(pairs.saturating_add(INEXACT_PENALTY)) }
}

/// Removes one variable by means of `equality`, whose coefficients have no common factor. Returns
/// that variable.
fn solve_equality(
    system: &mut System,
    mut equality: Linear,
    trail: &mut Trail,
    fuel: &mut Fuel,
) -> Result<Var, NoModel> {
    loop {
        fuel.burn(4 * equality.terms().len())?;
        let terms = equality.terms().iter().copied();
        let smallest =
            terms.min_by_key(|&(var, factor)| (factor.unsigned_abs(), trail.tie_break(var)));
        let (var, coefficient) = or_overflow(smallest)?;

        if coefficient.unsigned_abs() == 1 {
            let change = or_overflow(equality.times(-coefficient))?;
            displace(system, var, &change, fuel)?;
            trail.steps.push(Elimination::Solved { var, change });
            return Ok(var);
        }

        let change = or_overflow(shrinking_change(&equality, var, coefficient, &trail.hints))?;
        equality = or_overflow(equality.displaced(var, &change))?;
        displace(system, var, &change, fuel)?;
        trail.auxiliary[var as usize] = true;
        trail.hints[var as usize] = 0;
        trail.steps.push(Elimination::Changed { var, change });
    }
}

/// A change of `pivot` that leaves each other coefficient of `equality` as its remainder by
/// `divisor`, which is the pivot's coefficient.
fn shrinking_change(
    equality: &Linear,
    pivot: Var,
    divisor: i128,
    hints: &[i128],
) -> Option<Linear> {
    let change = equality.mapped(0, |var, coefficient| {
        let quotient = if var == pivot { 0 } else { nearest(coefficient, divisor)? };
        Some((var, quotient.checked_neg()?))
    })?;
    let offset = centring_offset(equality, pivot, &change, hints).unwrap_or(0);
    change.shifted(offset)
}

/// The offset for `change` that brings `equality` nearest to holding when the auxiliary `var` is
/// zero and the other variables follow their hints.
fn centring_offset(equality: &Linear, var: Var, change: &Linear, hints: &[i128]) -> Option<i128> {
    let correction = nearest(equality.value(hints)?, equality.coefficient(var))?;
    hints[var as usize].checked_sub(correction)?.checked_sub(change.value(hints)?)
}

/// Replaces `var` by `var + change` throughout the system.
fn displace(
    system: &mut System,
    var: Var,
    change: &Linear,
    fuel: &mut Fuel,
) -> Result<(), NoModel> {
    for Constraint { expr, relation } in system.take_all(var)? {
        let expr = or_overflow(expr.displaced(var, change))?;
        system.add(Constraint { expr, relation }, fuel)?;
    }
    Ok(())
}

/// Removes and returns the constraints on `var`, and adds their real shadow if that is small.
fn project(system: &mut System, var: Var, fuel: &mut Fuel) -> Result<Vec<Constraint>, NoModel> {
    let mut rows = system.take_all(var)?;

    // The order is lower limits, then upper limits, then disequalities.
    let is_upper = |row: &Constraint| row.expr.coefficient(var) < 0;
    rows.sort_by_key(|row| (!is_inequality(row), is_upper(row)));
    let limits = &rows[..rows.partition_point(is_inequality)];
    let (lowers, uppers) = limits.split_at(limits.partition_point(|row| !is_upper(row)));

    let is_large = lowers.len().saturating_mul(uppers.len()) > MAX_PAIRS;
    if is_large && limits.iter().any(|row| row.expr.terms().len() > 2) {
        return Ok(rows);
    }

    for lower in lowers {
        for upper in uppers {
            match real_shadow(&lower.expr, &upper.expr, var) {
                Some(shadow) => system.add(Constraint::non_negative(shadow), fuel)?,
                // A row that overflows can be left out, since that only widens the shadow.
                None => fuel.burn(lower.expr.terms().len() + upper.expr.terms().len())?,
            }
        }
    }
    Ok(rows)
}

fn is_inequality(row: &Constraint) -> bool {
    row.relation == Relation::NonNegative
}

/// The sum of positive multiples of a lower and an upper limit in which `var` cancels. It is not
/// negative wherever both limits hold.
pub(crate) fn real_shadow(lower: &Linear, upper: &Linear, var: Var) -> Option<Linear> {
    let a = lower.coefficient(var);
    let b = upper.coefficient(var).checked_neg()?;
    match i128::try_from(gcd(a.unsigned_abs(), b.unsigned_abs())).ok()? {
        0 | 1 => lower.combine(b, upper, a),
        common => lower.combine(b / common, upper, a / common),
    }
}
