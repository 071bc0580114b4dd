//! Walks the trail of an elimination backwards, giving each variable a value.
//!
//! Each value satisfies the constraints set aside with its variable, disequalities included. Two
//! limits on a variable can cross because their *shadow*, the inequality that they imply on the
//! other variables, was left out. That shadow is then learnt and the walk backs up, as in Korovin,
//! Tsiskaridze and Voronkov, "Conflict Resolution". Any other dead end goes back to `search`, which
//! splits on it.

use crate::arithmetic::{nearest, product};
use crate::eliminate::{Elimination, Trail, real_shadow};
use crate::fuel::{Fuel, NoModel, or_overflow};
use crate::interval::AllowedValues;
use crate::{Constraint, Interval, Linear, Relation, Var};

/// Gives the caller's wish for a variable, from the interval that is open to it.
pub(crate) type Choose<'a> = dyn FnMut(Var, Interval) -> i128 + 'a;

/// How a walk ended.
pub(crate) enum Rebuilt {
    /// Every original variable has a value.
    Values(Vec<i128>),
    /// The step at `position` in the trail had no value left.
    Stuck { position: usize, conflict: Conflict },
}

/// Why a variable has no value.
pub(crate) enum Conflict {
    /// No integer lies between two limits on `var`, of which `upper` allowed at most `max`.
    Gap { var: Var, lower: Linear, upper: Linear, max: i128 },
    /// Disequalities forbid every value between the limits. This is the expression of the last.
    Forbidden(Linear),
}

/// Gives a value to each variable. `hints` has the preferred values of the original variables.
pub(crate) fn rebuild(
    trail: &mut Trail,
    hints: &[i128],
    fuel: &mut Fuel,
    choose: &mut Choose,
) -> Result<Rebuilt, NoModel> {
    // A variable is zero until its step, so evaluating a row then gives the sum of the other terms.
    let mut values = vec![0; hints.len()];
    // After backing up, staying near the earlier value keeps most of what already fitted.
    let mut earlier = vec![None; hints.len()];

    let mut position = trail.steps.len();
    while position > 0 {
        position -= 1;
        let (var, rows) = match &trail.steps[position] {
            Elimination::Projected { var, rows } => (*var, rows),
            Elimination::Solved { var, change } | Elimination::Changed { var, change } => {
                fuel.burn(change.terms().len())?;
                let shift = or_overflow(change.value(&values))?;
                values[*var as usize] = or_overflow(shift.checked_add(values[*var as usize]))?;
                continue;
            }
        };

        fuel.burn(rows.iter().map(|row| 1 + row.expr.terms().len() / 2).sum())?;
        let mut allowed = match allowed_values(var, rows, &values)? {
            Ok(allowed) => allowed,
            Err(conflict) => {
                let Some(shadow) = violated_shadow(&conflict, &values) else {
                    return Ok(Rebuilt::Stuck { position, conflict });
                };
                let culprit = trail.learn(shadow, position, fuel)?;
                undo(&trail.steps[position + 1..=culprit], &mut values)?;
                position = culprit + 1;
                continue;
            }
        };

        let open = allowed.interval;
        let wish = match open.single_value().or(earlier[var as usize]) {
            Some(value) => value,
            // The caller knows only the original variables.
            None if trail.auxiliary[var as usize] => {
                let lines = forecast(trail, position, &values, fuel)?;
                lines.and_then(|lines| steer(&lines, open, hints, choose)).unwrap_or(0)
            }
            None => choose(var, open),
        };
        let value = or_overflow(allowed.nearest(wish))?;
        values[var as usize] = value;
        earlier[var as usize] = Some(value);
    }
    Ok(Rebuilt::Values(values))
}

/// The real shadow of the two limits of a gap, if `values` violate it.
fn violated_shadow(conflict: &Conflict, values: &[i128]) -> Option<Linear> {
    let Conflict::Gap { var, lower, upper, .. } = conflict else { return None };
    let shadow = real_shadow(lower, upper, *var)?;
    (shadow.value(values)? < 0).then_some(shadow)
}

/// Puts `values` back as they were before the walk passed `steps`.
fn undo(steps: &[Elimination], values: &mut [i128]) -> Result<(), NoModel> {
    for step in steps {
        match step {
            Elimination::Solved { var, .. } | Elimination::Projected { var, .. } => {
                values[*var as usize] = 0;
            }
            Elimination::Changed { var, change } => {
                let shift = or_overflow(change.value(values))?;
                values[*var as usize] = or_overflow(values[*var as usize].checked_sub(shift))?;
            }
        }
    }
    Ok(())
}

/// The values that `rows` leave to `var`, or the conflict if they leave none. The inequalities must
/// come first in `rows`.
fn allowed_values(
    var: Var,
    rows: &[Constraint],
    values: &[i128],
) -> Result<Result<AllowedValues, Conflict>, NoModel> {
    let mut allowed = AllowedValues::all();
    let mut tightest_lower = None;
    let mut tightest_upper = None;
    let mut last_disequality = None;
    for Constraint { expr, relation } in rows {
        let coefficient = expr.coefficient(var);
        let rest = or_overflow(expr.value(values))?;
        let removed_values = or_overflow(allowed.require(coefficient, rest, *relation))?;
        if removed_values {
            match relation {
                Relation::NonZero => last_disequality = Some(expr),
                _ if coefficient > 0 => tightest_lower = Some(expr),
                _ => tightest_upper = Some(expr),
            }
        }
    }

    if allowed.interval.is_empty()
        && let (Some(lower), Some(upper)) = (tightest_lower, tightest_upper)
        && let Some(max) = allowed.interval.max
    {
        return Ok(Err(Conflict::Gap { var, lower: lower.clone(), upper: upper.clone(), max }));
    }
    if allowed.trim().is_none() {
        return Ok(Err(Conflict::Forbidden(or_overflow(last_disequality)?.clone())));
    }
    Ok(Ok(allowed))
}

/// An original variable as `base + slope * t`, where `t` is the auxiliary variable being chosen.
#[derive(Clone, Copy)]
struct AffineValue {
    base: i128,
    slope: i128,
    /// Whether it also depends on choices still to come, which are taken to follow their hints.
    provisional: bool,
}

impl AffineValue {
    /// Adds `change`, whose variables have the values in `lines`.
    fn plus(mut self, change: &Linear, lines: &[AffineValue]) -> Option<Self> {
        self.base = self.base.checked_add(change.offset())?;
        for &(var, coefficient) in change.terms() {
            let term = lines[var as usize];
            self.base = self.base.checked_add(product(coefficient, term.base)?)?;
            self.slope = self.slope.checked_add(product(coefficient, term.slope)?)?;
            self.provisional |= term.provisional;
        }
        Some(self)
    }
}

/// How each original variable depends on the variable of the step at `position`. Gives `None` on
/// overflow.
fn forecast(
    trail: &Trail,
    position: usize,
    values: &[i128],
    fuel: &mut Fuel,
) -> Result<Option<Vec<AffineValue>>, NoModel> {
    let mut lines: Vec<AffineValue> =
        values.iter().map(|&base| AffineValue { base, slope: 0, provisional: false }).collect();
    let mut work = lines.len();
    let mut overflowed = false;

    for (index, step) in trail.steps[..=position].iter().enumerate().rev() {
        match step {
            Elimination::Projected { var, .. } if index == position => {
                lines[*var as usize].slope = 1;
            }
            Elimination::Projected { var, .. } => {
                let base = trail.hints[*var as usize];
                lines[*var as usize] = AffineValue { base, slope: 0, provisional: true };
            }
            Elimination::Solved { var, change } | Elimination::Changed { var, change } => {
                work += change.terms().len();
                let Some(line) = lines[*var as usize].plus(change, &lines) else {
                    overflowed = true;
                    break;
                };
                lines[*var as usize] = line;
            }
        }
    }

    fuel.burn(work / 4)?;
    Ok(if overflowed { None } else { Some(lines) })
}

/// A value for an auxiliary variable, whose interval is `open`. It brings the original variable
/// that it moves fastest as near as it can to the caller's wish.
fn steer(
    lines: &[AffineValue],
    open: Interval,
    hints: &[i128],
    choose: &mut Choose,
) -> Option<i128> {
    let moved = lines.iter().enumerate().filter(|(_, line)| line.slope != 0);
    let (var, line) =
        moved.max_by_key(|(_, line)| (!line.provisional, line.slope.unsigned_abs()))?;

    // The interval of a provisional variable is not known yet, so the caller is not asked.
    let wish = if line.provisional {
        hints[var]
    } else {
        choose(var as Var, open.image(line.base, line.slope))
    };
    nearest(wish.checked_sub(line.base)?, line.slope)
}
