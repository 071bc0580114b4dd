//! Walks a trail backwards, giving each variable a value.
//!
//! Each value satisfies the constraints set aside with its variable, disequalities included. Where two limits
//! cross because their shadow was left out, that shadow is learnt and the walk backs up, as in Korovin, Tsiskaridze
//! and Voronkov, "Conflict Resolution". Any other dead end goes back to `search`, which splits on it.

use crate::arithmetic::{nearest, product};
use crate::eliminate::{Step, Trail, real_shadow};
use crate::fuel::{Fuel, Stop, exact};
use crate::interval::Allowed;
use crate::{Constraint, Interval, Linear, Relation, Var};

pub(crate) type Choose<'a> = dyn FnMut(Var, Interval) -> i128 + 'a;

pub(crate) enum Rebuilt {
    Values(Vec<i128>),
    /// Step `at` of the trail had no value left.
    Stuck {
        at: usize,
        conflict: Conflict,
    },
}

pub(crate) enum Conflict {
    /// No integer lies between two limits on `var`; `upper` allowed at most `max`.
    Gap { var: Var, lower: Linear, upper: Linear, max: i128 },
    /// Disequalities, this among them, forbid every value between the limits.
    Forbidden(Linear),
}

/// `hints` are for the original variables.
pub(crate) fn rebuild(
    trail: &mut Trail,
    hints: &[i128],
    fuel: &mut Fuel,
    choose: &mut Choose,
) -> Result<Rebuilt, Stop> {
    // A variable is zero until its step, so evaluating a row then gives the sum of the other terms.
    let mut values = vec![0; hints.len()];
    // After backing up, staying near the earlier value keeps most of what already fitted.
    let mut earlier = vec![None; hints.len()];
    let mut at = trail.steps.len();
    while at > 0 {
        at -= 1;
        match trail.steps[at] {
            Step::Solved { var, ref change } | Step::Changed { var, ref change } => {
                fuel.burn(change.terms().len())?;
                values[var as usize] =
                    exact(exact(change.value(&values))?.checked_add(values[var as usize]))?;
            }
            Step::Projected { var, ref rows } => {
                fuel.burn(rows.iter().map(|row| 1 + row.expr.terms().len() / 2).sum())?;
                let mut allowed = match allowed(var, rows, &values)? {
                    Ok(allowed) => allowed,
                    Err(conflict) => {
                        let Some(shadow) = violated_shadow(&conflict, &values) else {
                            return Ok(Rebuilt::Stuck { at, conflict });
                        };
                        let culprit = trail.learn(shadow, at, fuel)?;
                        undo(&trail.steps[at + 1..=culprit], &mut values)?;
                        at = culprit + 1;
                        continue;
                    }
                };
                let open = allowed.interval;
                let wish = match open.only().or(earlier[var as usize]) {
                    Some(value) => value,
                    None if trail.auxiliary[var as usize] => {
                        let forecast = forecast(trail, at, &values, fuel)?;
                        forecast
                            .and_then(|forecast| steer(&forecast, open, hints, choose))
                            .unwrap_or(0)
                    }
                    None => choose(var, open),
                };
                values[var as usize] = exact(allowed.nearest(wish))?;
                earlier[var as usize] = Some(values[var as usize]);
            }
        }
    }
    Ok(Rebuilt::Values(values))
}

fn violated_shadow(conflict: &Conflict, values: &[i128]) -> Option<Linear> {
    let Conflict::Gap { var, lower, upper, .. } = conflict else { return None };
    let shadow = real_shadow(lower, upper, *var)?;
    (shadow.value(values)? < 0).then_some(shadow)
}

fn undo(steps: &[Step], values: &mut [i128]) -> Result<(), Stop> {
    for step in steps {
        match *step {
            Step::Solved { var, .. } | Step::Projected { var, .. } => values[var as usize] = 0,
            Step::Changed { var, ref change } => {
                values[var as usize] =
                    exact(values[var as usize].checked_sub(exact(change.value(values))?))?;
            }
        }
    }
    Ok(())
}

/// The values that `rows`, whose inequalities come first, leave to `var`.
fn allowed(
    var: Var,
    rows: &[Constraint],
    values: &[i128],
) -> Result<Result<Allowed, Conflict>, Stop> {
    let mut allowed = Allowed::within(Interval::ALL);
    let (mut lower, mut upper, mut forbidding) = (None, None, None);
    for Constraint { expr, relation } in rows {
        let k = expr.coefficient(var);
        if exact(allowed.require(k, exact(expr.value(values))?, *relation))? {
            match relation {
                Relation::NonZero => forbidding = Some(expr),
                _ if k > 0 => lower = Some(expr),
                _ => upper = Some(expr),
            }
        }
    }
    if let (true, Some(lower), Some(upper), Some(max)) =
        (allowed.interval.is_empty(), lower, upper, allowed.interval.max)
    {
        return Ok(Err(Conflict::Gap { var, lower: lower.clone(), upper: upper.clone(), max }));
    }
    Ok(if allowed.trim().is_some() {
        Ok(allowed)
    } else {
        Err(Conflict::Forbidden(exact(forbidding)?.clone()))
    })
}

/// An original variable as `base + slope * t`, where `t` is the auxiliary variable being chosen.
#[derive(Clone, Copy)]
struct Line {
    base: i128,
    slope: i128,
    /// Whether it also depends on choices still to come, which are taken to follow their hints.
    provisional: bool,
}

/// How the original variables depend on the variable of step `at`; `None` on overflow.
fn forecast(
    trail: &Trail,
    at: usize,
    values: &[i128],
    fuel: &mut Fuel,
) -> Result<Option<Vec<Line>>, Stop> {
    let mut lines: Vec<Line> =
        values.iter().map(|&base| Line { base, slope: 0, provisional: false }).collect();
    let mut work = lines.len();
    let finished = trail.steps[..=at].iter().enumerate().rev().try_for_each(|(index, step)| {
        match *step {
            Step::Projected { var, .. } if index == at => lines[var as usize].slope = 1,
            Step::Projected { var, .. } => {
                lines[var as usize] =
                    Line { base: trail.hints[var as usize], slope: 0, provisional: true };
            }
            Step::Solved { var, ref change } | Step::Changed { var, ref change } => {
                work += change.terms().len();
                let mut line = lines[var as usize];
                line.base = line.base.checked_add(change.offset())?;
                for &(other, k) in change.terms() {
                    let other = lines[other as usize];
                    line.base = line.base.checked_add(product(k, other.base)?)?;
                    line.slope = line.slope.checked_add(product(k, other.slope)?)?;
                    line.provisional |= other.provisional;
                }
                lines[var as usize] = line;
            }
        }
        Some(())
    });
    fuel.burn(work / 4)?;
    Ok(finished.map(|()| lines))
}

/// A value for an auxiliary variable that puts the original variable it moves fastest where that is wanted.
fn steer(lines: &[Line], open: Interval, hints: &[i128], choose: &mut Choose) -> Option<i128> {
    let moved = lines.iter().enumerate().filter(|(_, line)| line.slope != 0);
    let (var, line) =
        moved.max_by_key(|(_, line)| (!line.provisional, line.slope.unsigned_abs()))?;
    let wish = if line.provisional {
        hints[var]
    } else {
        choose(var as Var, open.image(line.base, line.slope))
    };
    nearest(wish.checked_sub(line.base)?, line.slope)
}
