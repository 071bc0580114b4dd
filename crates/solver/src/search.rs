//! Decides one component by the method of Pugh, "The Omega Test: a fast and practical integer programming
//! algorithm for dependence analysis", with the case splits made lazily.
//!
//! Real shadows alone settle most systems. Only when rebuilding values meets a gap between two limits does the
//! search split, into that pair's dark shadow and its splinters; a disequality is split only when it leaves no
//! value. The cases of a split cover all integer points, so the component is infeasible if each case is. Each case
//! is eliminated afresh, perhaps in another order, so on unbounded systems only fuel guarantees an end.

use crate::component::Component;
use crate::eliminate::{Trail, eliminate};
use crate::fuel::{Fuel, Stop, exact};
use crate::rebuild::{Choose, Conflict, Rebuilt, rebuild};
use crate::system::System;
use crate::{Constraint, Linear, Var, satisfies};

/// With more splinters than this, cutting the variable's range in two does better.
const MAX_SPLINTERS: i128 = 16;

/// Writes a solution into the component's entries of `model`, whose old values serve as hints.
pub(crate) fn decide(
    component: &Component,
    model: &mut [i128],
    fuel: &mut Fuel,
    choose: &mut Choose,
) -> Result<(), Stop> {
    let vars = &component.vars;
    let hints: Vec<i128> = vars.iter().map(|&var| model[var as usize]).collect();
    let mut attempt = |choose: &mut Choose| {
        let values = explore(component, &hints, fuel, choose)?;
        for (&var, value) in vars.iter().zip(values) {
            model[var as usize] = value;
        }
        exact(satisfies(component.constraints.iter().copied(), model).then_some(()))
    };
    let mut strayed = false;
    let outcome = attempt(&mut |var, open| {
        let wish = choose(vars[var as usize], open);
        strayed |= wish != 0;
        wish
    });
    // Large wishes can overflow where small values would not.
    if strayed && outcome == Err(Stop::Overflow) { attempt(&mut |_, _| 0) } else { outcome }
}

/// Searches the cases depth first.
fn explore(
    component: &Component,
    hints: &[i128],
    fuel: &mut Fuel,
    choose: &mut Choose,
) -> Result<Vec<i128>, Stop> {
    let mut assumed: Vec<Constraint> = Vec::new();
    // Each waiting case, with the number of assumptions it inherits.
    let mut waiting: Vec<(usize, Constraint)> = Vec::new();
    let mut verdict = Stop::Infeasible;
    loop {
        let cases = load(component, &assumed, fuel).and_then(|system| {
            let mut trail = eliminate(system, hints, fuel)?;
            Ok(match rebuild(&mut trail, hints, fuel, choose)? {
                Rebuilt::Values(values) => Outcome::Solved(values),
                Rebuilt::Stuck { at, conflict } => {
                    Outcome::Split(exact(split(&trail, at, &conflict))?)
                }
            })
        });
        match cases {
            Ok(Outcome::Solved(values)) => return Ok(values),
            Ok(Outcome::Split(cases)) => {
                waiting.extend(cases.into_iter().rev().map(|case| (assumed.len(), case)))
            }
            Err(Stop::Infeasible) => {}
            Err(Stop::Overflow) => verdict = Stop::Overflow,
            Err(Stop::Spent) => return Err(Stop::Spent),
        }
        let (inherited, case) = waiting.pop().ok_or(verdict)?;
        assumed.truncate(inherited);
        assumed.push(case);
    }
}

enum Outcome {
    Solved(Vec<i128>),
    Split(Vec<Constraint>),
}

fn load(component: &Component, assumed: &[Constraint], fuel: &mut Fuel) -> Result<System, Stop> {
    let mut system = System::new(component.vars.len());
    let renumber = |var, k| Some((component.vars.binary_search(&var).ok()? as Var, k));
    for Constraint { expr, relation } in &component.constraints {
        system.add(
            Constraint { expr: exact(expr.mapped(expr.offset(), renumber))?, relation: *relation },
            fuel,
        )?;
    }
    for case in assumed {
        system.add(case.clone(), fuel)?;
    }
    Ok(system)
}

/// Cases over the original variables that cover all solutions and exclude `conflict`, the likeliest first.
fn split(trail: &Trail, at: usize, conflict: &Conflict) -> Option<Vec<Constraint>> {
    let cases = match *conflict {
        Conflict::Forbidden(ref expr) => {
            vec![
                Constraint::non_negative(expr.shifted(-1)?),
                Constraint::non_negative(expr.clone()).negated()?,
            ]
        }
        Conflict::Gap { var, ref lower, ref upper, max } => dark_and_splinters(var, lower, upper)
            .or_else(|| {
            let below = Constraint::non_negative(Linear::term(var, -1, max));
            Some(vec![below.negated()?, below])
        })?,
    };
    cases
        .into_iter()
        .map(|case| Some(Constraint { expr: trail.restore(&case.expr, at)?, ..case }))
        .collect()
}

/// `None` if the splinters are too many or overflow.
fn dark_and_splinters(var: Var, lower: &Linear, upper: &Linear) -> Option<Vec<Constraint>> {
    let (a, b) = (lower.coefficient(var), upper.coefficient(var).checked_neg()?);
    let real = lower.combine(b, upper, a)?;
    let margin = (a - 1).checked_mul(b - 1).filter(|&margin| margin > 0)?;
    // Outside the dark shadow `b * lower + a * upper <= room`, which leaves each limit only a few values.
    let room = real.as_constant().unwrap_or(margin).min(margin - 1);
    let (limit, last) = if b >= a { (lower, room / b) } else { (upper, room / a) };
    if last >= MAX_SPLINTERS {
        return None;
    }
    let dark = real.shifted(-margin).map(Constraint::non_negative);
    [dark]
        .into_iter()
        .chain((0..=last).map(|value| limit.shifted(-value).map(Constraint::zero)))
        .collect()
}
