//! Values for parameters that a child has widened. One value stands for a whole subdomain, so it should be one that
//! the parent's tests cannot have had.

use pertinent_analysis::Diff;
use pertinent_semantics::{Call, FormulaTest, Model, Picker};
use pertinent_spec::{SortId, Value};

use crate::transfer::verdict;

const TRIES: usize = 12;

fn is_of_sort(model: &Model, sort: SortId, value: &Value) -> bool {
    let spec = model.spec;
    match (value.as_construction(), value.as_i128()) {
        (Some((generator, _)), _) => spec.generators(sort).any(|own| own == generator),
        (_, Some(number)) => spec
            .subsorts(sort)
            .any(|own| spec.sorts[own].is_numeric() && model.range(own).contains(number)),
        _ => true,
    }
}

/// The axioms that each call of a test fires, as far as its events are in a row.
fn fired(model: &Model, test: &FormulaTest) -> Option<Vec<Vec<pertinent_spec::AxiomId>>> {
    let (mut state, mut fired) = (model.engine().start().ok()?.into_iter().next()?, Vec::new());
    for call in test.calls() {
        let firing = model.perform(&state, call).ok()?.firings.into_iter().next();
        fired.push(firing.map_or(Vec::new(), |firing| {
            state = firing.state;
            firing.fired
        }));
    }
    Some(fired)
}

/// The test with a value outside the parent's sort in place of each one inside, where it stays in its subdomain.
pub(super) fn beyond_parent(
    model: &Model,
    diff: &Diff,
    mut test: FormulaTest,
    picker: &mut Picker,
) -> FormulaTest {
    let spec = model.spec;
    let sorts = |call: &Call| {
        let parent = diff
            .methods
            .iter()
            .find(|own| own.child == Some(call.method))
            .and_then(|own| own.parent);
        let old = parent.into_iter().flat_map(|method| spec.methods[method].parameters.clone());
        old.zip(spec.methods[call.method].parameters.clone()).zip(call.arguments.clone())
    };
    let mut narrow: Vec<_> = test
        .calls()
        .flat_map(sorts)
        .filter(|&((old, new), ref value)| old != new && is_of_sort(model, old, value))
        .collect();
    narrow.dedup();
    for ((old, new), value) in narrow {
        let mut outside = (0..TRIES)
            .filter_map(|_| picker.value(model, new, 1, &[]))
            .filter(|own| !is_of_sort(model, old, own));
        let widened = outside.find_map(|other| {
            // A later result may repeat the value.
            let replaced = |call: &Call| {
                let takes = |at: usize| spec.methods[call.method].parameters[at] == new;
                call.map(
                    |at, own| if takes(at) && *own == value { other.clone() } else { own.clone() },
                )
            };
            let widened = FormulaTest {
                formula: test.formula.map(|event| event.map(replaced)),
                foreseen: None,
                ..test.clone()
            };
            (verdict(model, &widened.formula) == Some(test.expected)
                && fired(model, &widened) == fired(model, &test))
            .then_some(widened)
        });
        test = widened.unwrap_or(test);
    }
    test
}
