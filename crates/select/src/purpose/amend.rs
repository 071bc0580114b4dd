//! Brings a test that has no purpose up to date: the same calls and inputs, with today's results and verdict.

use pertinent_semantics::{Event, FormulaTest, Model, Run, State, Test};
use pertinent_spec::{Value, deep};
use pertinent_syntax::formula::{Formula, Then};

use crate::coverage::opened;

/// Corrects the results of the events that are meant to happen, and ends the formula at one that cannot.
fn correct(model: &Model, mut states: Vec<State>, formula: &mut Formula<Event>) -> Run<()> {
    for (at, event) in formula.events.iter_mut().enumerate() {
        let (Event::Call(call), Some(first)) = (event, states.first()) else { return Ok(()) };
        let mut next = Vec::new();
        for state in &states {
            next.extend(model.perform(state, call)?.firings);
        }
        if next.is_empty() {
            next.extend(
                model.engine().step(first, &opened(model, call))?.firings.into_iter().take(1),
            );
            // An object that is handed out would need a name.
            next.retain(|firing| {
                !firing.arguments[model.inputs(call.method)..].iter().any(Value::holds_objects)
            });
            next.iter().for_each(|firing| call.arguments.clone_from(&firing.arguments));
        }
        if next.is_empty() {
            // With more after it, a program could pass by accepting this call and refusing a later one.
            formula.events.truncate(at + 1);
            formula.then = Then::True;
            return Ok(());
        }
        states = next.into_iter().map(|firing| firing.state).collect();
        states.dedup();
    }
    let Then::And(branches) = &mut formula.then else { return Ok(()) };
    branches.iter_mut().try_for_each(|branch| deep(|| correct(model, states.clone(), branch)))
}

/// `None` for an equation, which has no verdict to change, and where the specification has no answer.
pub fn amended(model: &Model, test: &Test) -> Option<Test> {
    let test = test.as_formula()?;
    let mut formula = test.formula.clone();
    if test.expected {
        correct(model, model.engine().start().ok()?, &mut formula).ok()?;
    }
    let expected = model.satisfies(&formula).ok()?;
    Some(FormulaTest::new(formula, expected, test.names.clone()).into())
}
