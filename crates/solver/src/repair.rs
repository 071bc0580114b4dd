//! Repairs a model by moving one variable of the added constraint as little as possible.
//!
//! The result is only a candidate, and failure proves nothing.

use crate::interval::Allowed;
use crate::{Constraint, Interval, Var};

/// Each attempt is a pass over all constraints, which must not be repeated for every term of a long sum.
const ATTEMPTS: usize = 8;

pub(crate) fn move_one<'a>(
    known: impl Iterator<Item = &'a Constraint> + Clone,
    model: &[i128],
    added: &'a Constraint,
) -> Option<Vec<i128>> {
    // Later variables are newer, so fewer constraints hold them.
    added.expr.terms().iter().rev().take(ATTEMPTS).find_map(|&(var, _)| {
        let value = model[var as usize].checked_add(least_move(
            [added].into_iter().chain(known.clone()),
            model,
            var,
        )?)?;
        let mut moved = model.to_vec();
        moved[var as usize] = value;
        Some(moved)
    })
}

fn least_move<'a>(
    constraints: impl Iterator<Item = &'a Constraint>,
    model: &[i128],
    var: Var,
) -> Option<i128> {
    let mut moves = Allowed::within(Interval::ALL);
    for constraint in constraints {
        let k = constraint.expr.coefficient(var);
        if k != 0 {
            moves.require(k, constraint.expr.value(model)?, constraint.relation)?;
            if moves.interval.is_empty() {
                return None;
            }
        }
    }
    moves.nearest(0)
}
