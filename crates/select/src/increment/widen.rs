//! Picks values for the parameters to which a child class has given a wider sort.
//!
//! One value stands for a whole subdomain, so it should be one that the parent's tests cannot have
//! had.

use pertinent_analysis::Diff;
use pertinent_semantics::{Call, FormulaTest, Model, Picker};
use pertinent_spec::{AxiomId, SortId, Value};

use crate::transfer::verdict;

/// The random values that are tried for one argument. The subdomain may have none outside the
/// parent's sort, and each try evaluates the whole test.
const TRIES: usize = 12;

/// An argument for a widened parameter that the parent would have taken too.
#[derive(PartialEq)]
struct NarrowArgument {
    value: Value,
    parent_sort: SortId,
    child_sort: SortId,
}

/// The test with a value outside the parent's sort in place of each one inside, as far as the test
/// then stays in its subdomain.
pub(super) fn beyond_parent(
    model: &Model,
    diff: &Diff,
    mut test: FormulaTest,
    picker: &mut Picker,
) -> FormulaTest {
    for narrow in narrow_arguments(model, diff, &test) {
        for _ in 0..TRIES {
            let Some(wide) = picker.value(model, narrow.child_sort, 1, &[]) else { continue };
            if is_of_sort(model, narrow.parent_sort, &wide) {
                continue;
            }
            let widened = with_value(model, &test, &narrow, &wide);
            if verdict(model, &widened.formula) == Some(test.expected)
                && axioms_by_call(model, &widened) == axioms_by_call(model, &test)
            {
                test = widened;
                break;
            }
        }
    }
    test
}

fn narrow_arguments(model: &Model, diff: &Diff, test: &FormulaTest) -> Vec<NarrowArgument> {
    let methods = &model.spec.methods;
    let mut narrow = Vec::new();
    for call in test.calls() {
        let compared = diff.methods.iter().find(|method| method.child == Some(call.method));
        let Some(parent_method) = compared.and_then(|method| method.parent) else { continue };
        let sorts = methods[parent_method].parameters.iter().zip(&methods[call.method].parameters);
        for ((&parent_sort, &child_sort), value) in sorts.zip(&call.arguments) {
            if parent_sort != child_sort && is_of_sort(model, parent_sort, value) {
                narrow.push(NarrowArgument { value: value.clone(), parent_sort, child_sort });
            }
        }
    }
    narrow.dedup();
    narrow
}

/// Is a value of a sort, going by its outermost generator or by its range?
fn is_of_sort(model: &Model, sort: SortId, value: &Value) -> bool {
    let spec = model.spec;
    if let Some((generator, _)) = value.as_construction() {
        return spec.generators(sort).any(|candidate| candidate == generator);
    }
    let Some(number) = value.as_i128() else { return true };
    let mut numeric_sorts = spec.subsorts(sort).filter(|&subsort| spec.sorts[subsort].is_numeric());
    numeric_sorts.any(|subsort| model.range(subsort).contains(number))
}

/// The test with a `wide` value wherever it has the narrow one, since a later result may repeat it.
fn with_value(
    model: &Model,
    test: &FormulaTest,
    narrow: &NarrowArgument,
    wide: &Value,
) -> FormulaTest {
    let replace = |call: &Call| {
        let sorts = &model.spec.methods[call.method].parameters;
        call.map(|position, value| {
            let is_narrow = sorts[position] == narrow.child_sort && *value == narrow.value;
            if is_narrow { wide.clone() } else { value.clone() }
        })
    };
    let formula = test.formula.map(|event| event.map(replace));
    FormulaTest { formula, foreseen: None, ..test.clone() }
}

/// The axioms that each call of a test fires, if the calls are made in a row and each takes its
/// first firing.
fn axioms_by_call(model: &Model, test: &FormulaTest) -> Option<Vec<Vec<AxiomId>>> {
    let mut state = model.engine().start().ok()?.into_iter().next()?;
    let mut axioms = Vec::new();
    for call in test.calls() {
        match model.perform(&state, call).ok()?.firings.into_iter().next() {
            Some(firing) => {
                axioms.push(firing.fired);
                state = firing.state;
            }
            None => axioms.push(Vec::new()),
        }
    }
    Some(axioms)
}
