//! Decides conjunctions of linear integer constraints.
//!
//! [`extend`] adds one constraint to a satisfied path condition and tries cheap steps first; [`solve`] builds a
//! model whose free values the caller picks. Both end in the Omega test (`search`).
//!
//! Every model is checked against all constraints before it is returned, and `Infeasible` means that no integers
//! of any size fit. Overflow of `i128` or spent fuel gives `Unknown`. Nothing here recurses, panics, does I/O or
//! keeps state. Dense systems and pigeonhole arguments over disequalities can spend any amount of fuel.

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

use component::Links;
pub use constraint::{Constraint, Relation};
use difference::Pushed;
use fuel::Stop;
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

/// Is `known` plus `added` satisfiable? `model` satisfies `known` and has a value for every variable.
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
    if added.expr.as_constant().is_some() && added.holds(model) == Some(false) {
        return Answer::Infeasible;
    }
    if !known.clone().chain([added]).all(|constraint| constraint.expr.is_over(model.len())) {
        return Answer::Unknown;
    }
    if let Some(moved) = repair::move_one(known.clone(), model, added).filter(|values| fits(values))
    {
        return Answer::Model(moved);
    }
    match difference::push(known.clone(), model, added, fuel) {
        Some(Pushed::Cycle) => return Answer::Infeasible,
        Some(Pushed::Values(values)) if fits(&values) => return Answer::Model(values),
        _ => {}
    }
    let all: Vec<&Constraint> = known.clone().chain([added]).collect();
    let Some(&(start, _)) = added.expr.terms().first() else { return Answer::Unknown };
    let Some(component) = Links::new(&all, model.len()).take(start) else { return Answer::Unknown };
    let mut values = model.to_vec();
    match search::decide(&component, &mut values, fuel, &mut |var, _| model[var as usize]) {
        Ok(()) if fits(&values) => Answer::Model(values),
        Err(Stop::Infeasible) => Answer::Infeasible,
        _ => Answer::Unknown,
    }
}

/// A model of variables `0..variables`, in which the caller picks each value that is free.
///
/// `choose` receives a variable and the interval open to it given the values chosen so far; its answer moves to
/// the nearest allowed value. A variable that the others determine is not offered. The interval can include values
/// that lead to a dead end, and then the value is moved or `choose` is asked again, about part of the solution
/// space. If its answers make the arithmetic overflow, values near zero replace them.
pub fn solve<C: Borrow<Constraint>>(
    constraints: &[C],
    variables: usize,
    fuel: u64,
    choose: &mut dyn FnMut(Var, Interval) -> i128,
) -> Answer {
    let all: Vec<&Constraint> = constraints.iter().map(Borrow::borrow).collect();
    if all.iter().any(|constraint| {
        constraint.expr.terms().is_empty() && constraint.holds(&[]) == Some(false)
    }) {
        return Answer::Infeasible;
    }
    let Ok(count) = Var::try_from(variables) else { return Answer::Unknown };
    if !all.iter().all(|constraint| constraint.expr.is_over(variables)) {
        return Answer::Unknown;
    }
    let mut fuel = Fuel::new(fuel);
    let mut links = Links::new(&all, variables);
    let mut values = vec![0; variables];
    let mut decided = true;
    for start in 0..count {
        let Some(component) = links.take(start) else { continue };
        if component.constraints.is_empty() {
            values[start as usize] = choose(start, Interval::ALL);
            continue;
        }
        match search::decide(&component, &mut values, &mut fuel, choose) {
            Ok(()) => {}
            Err(Stop::Infeasible) => return Answer::Infeasible,
            // A later component may still prove the whole infeasible.
            Err(Stop::Overflow | Stop::Spent) => decided = false,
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
