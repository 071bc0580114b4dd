//! Brings up to date a test that has no purpose. It keeps the test's calls and inputs, and gives it
//! the results and the verdict of the present specification.

use pertinent_semantics::{Call, Event, Firing, FormulaTest, Model, Run, State, Test};
use pertinent_spec::{Value, deep};
use pertinent_syntax::formula::{Formula, Then};

use crate::calls::without_results;

/// The amended test. `None` for an equation, which has no verdict to change, and where the
/// specification has no answer.
pub fn amended(model: &Model, test: &Test) -> Option<Test> {
    let test = test.as_formula()?;
    let mut formula = test.formula.clone();
    // In a test that is meant to be false, a wrong result may be the very point.
    if test.expected {
        correct_results(model, model.engine().start().ok()?, &mut formula).ok()?;
    }
    let expected = model.satisfies(&formula).ok()?;
    Some(FormulaTest::new(formula, expected, test.names.clone()).into())
}

/// Corrects the results of the events that are meant to happen, and ends the formula at an event
/// that cannot happen with any results.
fn correct_results(model: &Model, mut states: Vec<State>, formula: &mut Formula<Event>) -> Run<()> {
    for (position, event) in formula.events.iter_mut().enumerate() {
        let (Event::Call(call), Some(first_state)) = (event, states.first()) else { return Ok(()) };
        let mut firings = Vec::new();
        for state in &states {
            firings.extend(model.perform(state, call)?.firings);
        }

        if firings.is_empty() {
            let Some(firing) = firing_with_other_results(model, first_state, call)? else {
                // With more after it, a program could pass by accepting this call and refusing a
                // later one.
                formula.events.truncate(position + 1);
                formula.then = Then::True;
                return Ok(());
            };
            call.arguments.clone_from(&firing.arguments);
            firings.push(firing);
        }
        states = firings.into_iter().map(|firing| firing.state).collect();
        states.dedup();
    }

    if let Then::And(branches) = &mut formula.then {
        for branch in branches {
            deep(|| correct_results(model, states.clone(), branch))?;
        }
    }
    Ok(())
}

/// The first firing of a call with the same inputs, unless it hands out an object, which would need
/// a name.
fn firing_with_other_results(model: &Model, state: &State, call: &Call) -> Run<Option<Firing>> {
    let outcome = model.engine().step(state, &without_results(model, call))?;
    let Some(firing) = outcome.firings.into_iter().next() else { return Ok(None) };
    let results = &firing.arguments[model.inputs(call.method)..];
    Ok(if results.iter().any(Value::holds_objects) { None } else { Some(firing) })
}
