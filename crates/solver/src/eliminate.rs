//! Eliminates every variable of a system, leaving a trail from which values can be rebuilt.
//!
//! Equalities go exactly, by changes of variable that shrink their coefficients as in Euclid's algorithm.
//! Inequalities go by their real shadow, and disequalities are set aside. So a contradiction found here is real,
//! but a finished trail does not promise an integer solution: `rebuild` finds out.
//!
//! Shadows of dense systems grow doubly exponentially, so a large one is left out, and `rebuild` derives only the
//! rows that its values violate.

use std::cmp::Reverse;

use crate::arithmetic::{gcd, nearest};
use crate::fuel::{Fuel, Stop, exact};
use crate::system::{Column, System};
use crate::{Constraint, Linear, Relation, Var};

/// The largest shadow built ahead of need, unless it is over pairs of variables, where most rows merge.
const MAX_PAIRS: usize = 64;

pub(crate) enum Step {
    /// An equality fixed `var`: its value is `var + change`, in which `var` cancels.
    Solved { var: Var, change: Linear },
    /// From here on `var` names an auxiliary variable, and its earlier meaning is `var + change`.
    Changed { var: Var, change: Linear },
    /// `var` may take any value that satisfies `rows`, whose other variables are eliminated later.
    Projected { var: Var, rows: Vec<Constraint> },
}

pub(crate) struct Trail {
    pub(crate) steps: Vec<Step>,
    /// Whether each variable ended as an auxiliary one.
    pub(crate) auxiliary: Vec<bool>,
    /// The value each variable, in its last meaning, would best have.
    pub(crate) hints: Vec<i128>,
}

impl Trail {
    /// Files `expr >= 0`, a consequence of the rows of step `at`, under the first later step that projects one of
    /// its variables. Returns that step.
    pub(crate) fn learn(
        &mut self,
        mut expr: Linear,
        at: usize,
        fuel: &mut Fuel,
    ) -> Result<usize, Stop> {
        fuel.burn(4 + expr.terms().len() + (self.steps.len() - at) / 4)?;
        for (index, step) in self.steps.iter_mut().enumerate().skip(at + 1) {
            match step {
                Step::Solved { var, change } | Step::Changed { var, change }
                    if expr.coefficient(*var) != 0 =>
                {
                    fuel.burn(expr.terms().len() + change.terms().len())?;
                    expr = exact(expr.displaced(*var, change))?;
                }
                Step::Projected { var, rows } if expr.coefficient(*var) != 0 => {
                    exact(expr.reduce())?;
                    rows.insert(
                        rows.partition_point(|row| row.relation == Relation::NonNegative),
                        Constraint::non_negative(expr),
                    );
                    return Ok(index);
                }
                _ => {}
            }
        }
        // The caller's values violate `expr`, so with no variable left it is a negative constant.
        Err(if expr.as_constant().is_some_and(|constant| constant < 0) {
            Stop::Infeasible
        } else {
            Stop::Overflow
        })
    }

    /// Rewrites an expression from just before step `at` in the original variables.
    pub(crate) fn restore(&self, expr: &Linear, at: usize) -> Option<Linear> {
        self.steps[..at].iter().rev().try_fold(expr.clone(), |expr, step| match step {
            Step::Changed { var, change } => {
                expr.combine(1, change, expr.coefficient(*var).checked_neg()?)
            }
            _ => Some(expr),
        })
    }
}

pub(crate) fn eliminate(
    mut system: System,
    hints: &[i128],
    fuel: &mut Fuel,
) -> Result<Trail, Stop> {
    let count = hints.len();
    let mut trail = Trail {
        steps: Vec::with_capacity(count),
        auxiliary: vec![false; count],
        hints: hints.to_vec(),
    };
    let mut live: Vec<Var> = (0..count as Var).collect();
    loop {
        fuel.burn(1 + live.len() / 4)?;
        // Ties go to auxiliary and late variables, so that the caller chooses the early ones first.
        let rank = |var: &&Var| {
            (cost(system.column(**var)), !trail.auxiliary[**var as usize], Reverse(**var))
        };
        let Some(&cheapest) = live.iter().min_by_key(rank) else { return Ok(trail) };
        let gone = match system.take_equality() {
            Some(equality) => solve_equality(&mut system, equality, &mut trail, fuel)?,
            None => {
                let rows = project(&mut system, cheapest, fuel)?;
                trail.steps.push(Step::Projected { var: cheapest, rows });
                cheapest
            }
        };
        live.retain(|&var| var != gone);
    }
}

/// Roughly how many rows projecting the variable adds, with a penalty if its real shadow may hold integer gaps.
fn cost(column: &Column) -> i64 {
    let below = column.below.rows as i64 + i64::from(column.bounds.min.is_some());
    let above = column.above.rows as i64 + i64::from(column.bounds.max.is_some());
    let pairs = below.saturating_mul(above);
    let growth = pairs - below - above;
    if column.below.scaled == 0 || column.above.scaled == 0 {
        growth
    } else {
        growth.saturating_add(pairs.saturating_add(16))
    }
}

/// Removes one variable by means of `equality`, whose coefficients have no common factor, and returns it.
fn solve_equality(
    system: &mut System,
    mut equality: Linear,
    trail: &mut Trail,
    fuel: &mut Fuel,
) -> Result<Var, Stop> {
    loop {
        fuel.burn(4 * equality.terms().len())?;
        let rank = |&&(var, k): &&(Var, i128)| {
            (k.unsigned_abs(), !trail.auxiliary[var as usize], Reverse(var))
        };
        let &(var, k) = exact(equality.terms().iter().min_by_key(rank))?;
        if k.unsigned_abs() == 1 {
            let change = exact(equality.times(-k))?;
            displace(system, var, &change, fuel)?;
            trail.steps.push(Step::Solved { var, change });
            return Ok(var);
        }
        let quotient =
            |other, c| Some((other, if other == var { 0 } else { nearest(c, k)?.checked_neg()? }));
        let change = exact(equality.mapped(0, quotient))?;
        let offset = centre(&equality, var, &change, &trail.hints).unwrap_or(0);
        let change = exact(change.shifted(offset))?;
        equality = exact(equality.displaced(var, &change))?;
        displace(system, var, &change, fuel)?;
        trail.auxiliary[var as usize] = true;
        trail.hints[var as usize] = 0;
        trail.steps.push(Step::Changed { var, change });
    }
}

/// The offset for `change` with which an auxiliary `var` of zero, and hints elsewhere, come nearest to `equality`.
fn centre(equality: &Linear, var: Var, change: &Linear, hints: &[i128]) -> Option<i128> {
    let correction = nearest(equality.value(hints)?, equality.coefficient(var))?;
    hints[var as usize].checked_sub(correction)?.checked_sub(change.value(hints)?)
}

fn displace(system: &mut System, var: Var, change: &Linear, fuel: &mut Fuel) -> Result<(), Stop> {
    for Constraint { expr, relation } in system.take_all(var)? {
        system.add(Constraint { expr: exact(expr.displaced(var, change))?, relation }, fuel)?;
    }
    Ok(())
}

/// Replaces the constraints on `var` by their real shadow, if that is small, and returns them.
fn project(system: &mut System, var: Var, fuel: &mut Fuel) -> Result<Vec<Constraint>, Stop> {
    let mut rows = system.take_all(var)?;
    // Lower limits, then upper limits, then disequalities.
    let class =
        |row: &Constraint| (row.relation != Relation::NonNegative, row.expr.coefficient(var) < 0);
    rows.sort_by_key(class);
    let limits = &rows[..rows.partition_point(|row| !class(row).0)];
    let (lowers, uppers) = limits.split_at(limits.partition_point(|row| !class(row).1));
    if lowers.len().saturating_mul(uppers.len()) > MAX_PAIRS
        && limits.iter().any(|row| row.expr.terms().len() > 2)
    {
        return Ok(rows);
    }
    for lower in lowers {
        for upper in uppers {
            match real_shadow(&lower.expr, &upper.expr, var) {
                Some(shadow) => system.add(Constraint::non_negative(shadow), fuel)?,
                // Leaving out a consequence only widens the shadow.
                None => fuel.burn(lower.expr.terms().len() + upper.expr.terms().len())?,
            }
        }
    }
    Ok(rows)
}

pub(crate) fn real_shadow(lower: &Linear, upper: &Linear, var: Var) -> Option<Linear> {
    let (a, b) = (lower.coefficient(var), upper.coefficient(var).checked_neg()?);
    match i128::try_from(gcd(a.unsigned_abs(), b.unsigned_abs())).ok()? {
        0 | 1 => lower.combine(b, upper, a),
        common => lower.combine(b / common, upper, a / common),
    }
}
