//! Decides one component by the method of Pugh, "The Omega Test: a fast and practical integer
//! programming algorithm for dependence analysis", with the case splits made lazily.
//!
//! A lower and an upper limit on a variable cast two *shadows* on the other variables. In the real
//! shadow a rational lies between the limits, and in the dark shadow an integer surely does. The
//! *splinters* are equalities that cover the integer solutions outside the dark shadow.
//!
//! Real shadows alone settle most systems. Only when rebuilding values meets a gap between two
//! limits does the search split, into that pair's dark shadow and its splinters. A disequality is
//! split only when it leaves no value. The cases of a split cover all integer points, so the
//! component is infeasible if each case is. Each case is eliminated afresh, perhaps in another
//! order, so on unbounded systems only fuel guarantees an end.

use crate::component::Component;
use crate::eliminate::{Trail, eliminate};
use crate::fuel::{Fuel, NoModel, or_overflow};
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
) -> Result<(), NoModel> {
    let vars = &component.vars;
    let hints: Vec<i128> = vars.iter().map(|&var| model[var as usize]).collect();
    let mut attempt = |choose: &mut Choose| {
        let values = search_cases(component, &hints, fuel, choose)?;
        for (&var, value) in vars.iter().zip(values) {
            model[var as usize] = value;
        }
        // The values solve the constraints, so this check fails only if it overflows.
        let is_confirmed = satisfies(component.constraints.iter().copied(), model);
        if is_confirmed { Ok(()) } else { Err(NoModel::Overflow) }
    };

    let mut wished_non_zero = false;
    let outcome = attempt(&mut |position, open| {
        let wish = choose(vars[position as usize], open);
        wished_non_zero |= wish != 0;
        wish
    });

    // Large wishes can overflow where small values would not.
    if wished_non_zero && outcome == Err(NoModel::Overflow) {
        return attempt(&mut |_, _| 0);
    }
    outcome
}

/// A case of a split that has not been tried yet.
struct WaitingCase {
    /// How many assumptions were in force when the split was made.
    inherited: usize,
    assumption: Constraint,
}

/// What came of trying one case.
enum CaseOutcome {
    Solved(Vec<i128>),
    /// The case must be split, with one of these assumptions in each part.
    Split(Vec<Constraint>),
}

/// Searches the cases depth first, and returns a value for each of the component's variables.
fn search_cases(
    component: &Component,
    hints: &[i128],
    fuel: &mut Fuel,
    choose: &mut Choose,
) -> Result<Vec<i128>, NoModel> {
    let mut assumed: Vec<Constraint> = Vec::new();
    let mut waiting: Vec<WaitingCase> = Vec::new();
    let mut failure = NoModel::Infeasible;
    loop {
        match try_case(component, &assumed, hints, fuel, choose) {
            Ok(CaseOutcome::Solved(values)) => return Ok(values),
            Ok(CaseOutcome::Split(cases)) => {
                for assumption in cases.into_iter().rev() {
                    waiting.push(WaitingCase { inherited: assumed.len(), assumption });
                }
            }
            Err(NoModel::Infeasible) => {}
            // Another case may still have a solution, but infeasibility can no longer be proved.
            Err(NoModel::Overflow) => failure = NoModel::Overflow,
            Err(NoModel::OutOfFuel) => return Err(NoModel::OutOfFuel),
        }

        let Some(next) = waiting.pop() else { return Err(failure) };
        assumed.truncate(next.inherited);
        assumed.push(next.assumption);
    }
}

/// Eliminates the variables under the `assumed` constraints, and rebuilds their values.
fn try_case(
    component: &Component,
    assumed: &[Constraint],
    hints: &[i128],
    fuel: &mut Fuel,
    choose: &mut Choose,
) -> Result<CaseOutcome, NoModel> {
    let system = load(component, assumed, fuel)?;
    let mut trail = eliminate(system, hints, fuel)?;
    match rebuild(&mut trail, hints, fuel, choose)? {
        Rebuilt::Values(values) => Ok(CaseOutcome::Solved(values)),
        Rebuilt::Stuck { position, conflict } => {
            let cases = or_overflow(split(&trail, position, &conflict))?;
            Ok(CaseOutcome::Split(cases))
        }
    }
}

/// The system of the component's constraints and the `assumed` ones. Each variable is numbered by
/// its position in the component, as it already is in the assumptions.
fn load(component: &Component, assumed: &[Constraint], fuel: &mut Fuel) -> Result<System, NoModel> {
    let renumber = |var, coefficient| {
        let position = component.vars.binary_search(&var).ok()?;
        Some((position as Var, coefficient))
    };

    let mut system = System::new(component.vars.len());
    for Constraint { expr, relation } in &component.constraints {
        let expr = or_overflow(expr.mapped(expr.offset(), renumber))?;
        system.add(Constraint { expr, relation: *relation }, fuel)?;
    }
    for assumption in assumed {
        system.add(assumption.clone(), fuel)?;
    }
    Ok(system)
}

/// Cases that cover all solutions and exclude `conflict`, which arose at `position` in the trail.
/// They are over the original variables, and the likeliest comes first.
fn split(trail: &Trail, position: usize, conflict: &Conflict) -> Option<Vec<Constraint>> {
    let mut cases = match conflict {
        Conflict::Forbidden(expr) => {
            let positive = Constraint::non_negative(expr.shifted(-1)?);
            let negative = Constraint::non_negative(expr.clone()).negated()?;
            vec![positive, negative]
        }
        Conflict::Gap { var, lower, upper, max } => match dark_and_splinters(*var, lower, upper) {
            Some(cases) => cases,
            None => {
                let at_most_max = Constraint::non_negative(Linear::term(*var, -1, *max));
                vec![at_most_max.negated()?, at_most_max]
            }
        },
    };

    for case in &mut cases {
        case.expr = trail.restore(&case.expr, position)?;
    }
    Some(cases)
}

/// The dark shadow of the limits `lower >= 0` and `upper >= 0` on `var`, and then their splinters.
/// Gives `None` if there are no splinters or too many, and on overflow.
fn dark_and_splinters(var: Var, lower: &Linear, upper: &Linear) -> Option<Vec<Constraint>> {
    let a = lower.coefficient(var);
    let b = upper.coefficient(var).checked_neg()?;
    let real_shadow = lower.combine(b, upper, a)?;
    let margin = (a - 1).checked_mul(b - 1)?;
    if margin <= 0 {
        return None;
    }

    // Outside the dark shadow `b * lower + a * upper <= room`, which leaves each limit only a few
    // values. The limit with the larger multiplier has the fewer.
    let room = real_shadow.as_constant().unwrap_or(margin).min(margin - 1);
    let (limit, greatest) = if b >= a { (lower, room / b) } else { (upper, room / a) };
    if greatest >= MAX_SPLINTERS {
        return None;
    }

    let mut cases = vec![Constraint::non_negative(real_shadow.shifted(-margin)?)];
    for value in 0..=greatest {
        cases.push(Constraint::zero(limit.shifted(-value)?));
    }
    Some(cases)
}
