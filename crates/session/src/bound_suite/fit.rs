//! Checks that the program's types can hold the numbers in a test, such as 300 in a parameter that
//! the program declares as a byte.

use pertinent_binding::Binding;
use pertinent_select::{GoalKind, GoalStatus, Selection};
use pertinent_semantics::{Call, Event, FormulaTest, Goal, Model, Test};
use pertinent_spec::{Spec, deep};
use pertinent_syntax::formula::{Formula, Then};
use pertinent_syntax::{Code, Diagnostic};

use crate::strategy::Strategy;

/// Gives an error if only the program's types keep an axiom from firing, since the axiom would
/// otherwise go untested in silence.
///
/// `selection` was made within those types. If it misses an axiom, the plan is made again on the
/// `unlimited` model, to see whether the test for that axiom needs a number that does not fit.
pub(super) fn check_missed_axioms(
    strategy: &Strategy,
    unlimited: &Model,
    binding: &Binding,
    selection: &Selection,
) -> Result<(), Diagnostic> {
    let entries = selection.coverage.entries.iter();
    let missed: Vec<Goal> = entries
        .filter(|entry| entry.kind == GoalKind::Axiom && entry.status != GoalStatus::Covered)
        .map(|entry| entry.goal)
        .collect();
    if missed.is_empty() {
        return Ok(());
    }

    let unlimited_tests = strategy.select(unlimited)?.tests;
    for test in unlimited_tests.iter().filter_map(Test::as_formula) {
        if test.goal.is_some_and(|goal| missed.contains(&goal)) {
            check_test(unlimited.spec, binding, test)?;
        }
    }
    Ok(())
}

pub(super) fn check_test(
    spec: &Spec,
    binding: &Binding,
    test: &FormulaTest,
) -> Result<(), Diagnostic> {
    check_formula(spec, binding, &test.formula, test.expected)
}

/// `must_happen` says whether a right program makes the formula's events happen.
fn check_formula(
    spec: &Spec,
    binding: &Binding,
    formula: &Formula<Event>,
    must_happen: bool,
) -> Result<(), Diagnostic> {
    for call in formula.events.iter().flat_map(Event::calls) {
        check_call(spec, binding, call, must_happen)?;
    }

    let branches_must_happen = must_happen && !matches!(formula.then, Then::Not(_));
    for branch in formula.branches() {
        deep(|| check_formula(spec, binding, branch, branches_must_happen))?;
    }
    Ok(())
}

fn check_call(
    spec: &Spec,
    binding: &Binding,
    call: &Call,
    must_happen: bool,
) -> Result<(), Diagnostic> {
    let Some(bound) = binding.methods.get(&call.method) else { return Ok(()) };
    let method = &spec.methods[call.method];
    for (position, value) in call.arguments.iter().enumerate() {
        // A result that the program must not give need not fit its types.
        if bound.results[position] && !must_happen {
            continue;
        }
        let Some((number, native_type)) = bound.misfit(spec, position, value) else { continue };

        let message = format!(
            "a test needs {number} as parameter {} of `{}`, and `{native_type}` cannot hold it",
            position + 1,
            spec.method_name(call.method),
        );
        let help = format!(
            "widen the program's type, or under [values] give `{}` a `min` and `max` and select \
             again",
            spec.sorts[method.parameters[position]].name
        );
        return Err(Diagnostic::new(Code::Binding, method.span, message).help(help));
    }
    Ok(())
}
