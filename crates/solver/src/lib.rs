//! Decides conjunctions of linear integer constraints.
//!
//! A *model* gives an integer to each variable. [`extend`] adds one constraint to a path condition
//! that already has a model, and tries cheap repairs of that model first. [`solve`] builds a model
//! whose free values the caller picks. Both end in the Omega test, which `search` runs.
//!
//! Every model is checked against all constraints before it is returned, and `Infeasible` means
//! that no integers of any size fit. Overflow of `i128` or spent fuel gives `Unknown`. Nothing here
//! recurses, panics, does I/O or keeps state. Dense systems and pigeonhole arguments over
//! disequalities can spend any amount of fuel.

mod arithmetic;
mod component;
mod constraint;
mod difference;
mod eliminate;
mod fuel;
mod interval;
mod linear;
mod rebuild;
mod repair;
mod search;
mod system;

use std::borrow::Borrow;

use component::Components;
pub use constraint::{Constraint, Relation};
use difference::Propagation;
use fuel::NoModel;
pub use fuel::{FUEL, Fuel};
pub use interval::Interval;
pub use linear::{Linear, Var};

/// The outcome of a query.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Answer {
    /// Values, indexed by variable, that satisfy every constraint.
    Model(Vec<i128>),
    /// No integers satisfy the constraints.
    Infeasible,
    /// Fuel ran out, arithmetic overflowed, or a constraint names a variable outside the model.
    Unknown,
}

/// Decides whether `known` and `added` hold together. `model` must satisfy `known`, and have a
/// value for every variable.
///
/// The new model stays near the old one, and is the old one if that fits.
pub fn extend<C: Borrow<Constraint>>(
    known: &[C],
    model: &[i128],
    added: &Constraint,
    fuel: u64,
) -> Answer {
    extend_within(known, model, added, &mut Fuel::new(fuel))
}

/// As [`extend`], for a caller that wants to know what is left of the fuel.
pub fn extend_within<C: Borrow<Constraint>>(
    known: &[C],
    model: &[i128],
    added: &Constraint,
    fuel: &mut Fuel,
) -> Answer {
    let known = known.iter().map(Borrow::borrow);
    let fits =
        |values: &[i128]| added.holds(values) == Some(true) && satisfies(known.clone(), values);

    if fits(model) {
        return Answer::Model(model.to_vec());
    }
    if added.is_contradiction() {
        return Answer::Infeasible;
    }
    if !known.clone().chain([added]).all(|constraint| constraint.expr.is_over(model.len())) {
        return Answer::Unknown;
    }

    // Most queries are settled by moving one variable, or a chain of them.
    if let Some(moved) = repair::move_one(known.clone(), model, added)
        && fits(&moved)
    {
        return Answer::Model(moved);
    }
    match difference::propagate(known.clone(), model, added, fuel) {
        Some(Propagation::Cycle) => return Answer::Infeasible,
        Some(Propagation::Candidate(values)) if fits(&values) => return Answer::Model(values),
        _ => {}
    }

    // The old values still satisfy every constraint outside the component of `added`.
    let all: Vec<&Constraint> = known.clone().chain([added]).collect();
    let Some(&(start, _)) = added.expr.terms().first() else { return Answer::Unknown };
    let Some(component) = Components::new(&all, model.len()).take(start) else {
        return Answer::Unknown;
    };
    let mut values = model.to_vec();
    match search::decide(&component, &mut values, fuel, &mut |var, _| model[var as usize]) {
        Ok(()) if fits(&values) => Answer::Model(values),
        Err(NoModel::Infeasible) => Answer::Infeasible,
        _ => Answer::Unknown,
    }
}

/// Builds a model of the variables `0..variables`, in which the caller picks each free value.
///
/// `choose` receives a variable and the interval open to it given the values chosen so far. Its
/// answer moves to the nearest allowed value. A variable that the others determine is not offered.
/// The interval can include values that lead to a dead end, and then the value is moved or `choose`
/// is asked again, about part of the solution space. If its answers make the arithmetic overflow,
/// values near zero replace them.
pub fn solve<C: Borrow<Constraint>>(
    constraints: &[C],
    variables: usize,
    fuel: u64,
    choose: &mut dyn FnMut(Var, Interval) -> i128,
) -> Answer {
    let all: Vec<&Constraint> = constraints.iter().map(Borrow::borrow).collect();
    if all.iter().any(|constraint| constraint.is_contradiction()) {
        return Answer::Infeasible;
    }
    let Ok(count) = Var::try_from(variables) else { return Answer::Unknown };
    if !all.iter().all(|constraint| constraint.expr.is_over(variables)) {
        return Answer::Unknown;
    }

    let mut fuel = Fuel::new(fuel);
    let mut components = Components::new(&all, variables);
    let mut values = vec![0; variables];
    let mut decided = true;
    for start in 0..count {
        let Some(component) = components.take(start) else { continue };
        if component.constraints.is_empty() {
            values[start as usize] = choose(start, Interval::ALL);
            continue;
        }
        match search::decide(&component, &mut values, &mut fuel, choose) {
            Ok(()) => {}
            Err(NoModel::Infeasible) => return Answer::Infeasible,
            // A later component may still prove the whole infeasible.
            Err(NoModel::Overflow | NoModel::OutOfFuel) => decided = false,
        }
    }

    if decided && satisfies(all.iter().copied(), &values) {
        Answer::Model(values)
    } else {
        Answer::Unknown
    }
}

fn satisfies<'a>(mut constraints: impl Iterator<Item = &'a Constraint>, values: &[i128]) -> bool {
    constraints.all(|constraint| constraint.holds(values) == Some(true))
}
