//! Repairs a model by moving one variable of the added constraint as little as possible.
//!
//! The result is only a candidate, and failure proves nothing.

use crate::interval::AllowedValues;
use crate::{Constraint, Var};

/// How many variables are tried. Each attempt is a pass over all constraints, which must not be
/// repeated for every term of a long sum.
const MAX_ATTEMPTS: usize = 8;

/// A copy of `model` in which one variable has moved so that `added` holds, and so that the `known`
/// constraints on that variable still do.
pub(crate) fn move_one<'a>(
    known: impl Iterator<Item = &'a Constraint> + Clone,
    model: &[i128],
    added: &'a Constraint,
) -> Option<Vec<i128>> {
    // Later variables are newer, so fewer constraints mention them.
    for &(var, _) in added.expr.terms().iter().rev().take(MAX_ATTEMPTS) {
        let constraints = std::iter::once(added).chain(known.clone());
        if let Some(distance) = least_move(constraints, model, var)
            && let Some(value) = model[var as usize].checked_add(distance)
        {
            let mut moved = model.to_vec();
            moved[var as usize] = value;
            return Some(moved);
        }
    }
    None
}

/// The smallest change to `var` after which all the `constraints` that mention it hold.
fn least_move<'a>(
    constraints: impl Iterator<Item = &'a Constraint>,
    model: &[i128],
    var: Var,
) -> Option<i128> {
    let mut moves = AllowedValues::all();
    for constraint in constraints {
        let coefficient = constraint.expr.coefficient(var);
        if coefficient != 0 {
            moves.require(coefficient, constraint.expr.value(model)?, constraint.relation)?;
            if moves.interval.is_empty() {
                return None;
            }
        }
    }
    moves.nearest(0)
}
