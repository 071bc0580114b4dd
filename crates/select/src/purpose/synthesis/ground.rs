//! Turns a symbolic path that meets a purpose into a test. It picks values, and makes the calls on
//! the concrete step, which has the last word.

use std::rc::Rc;

use pertinent_semantics::{Added, Call, Firing, FormulaTest, Model, Picker, Situation};
use pertinent_spec::Value;

use crate::calls::{agreeing_arguments, with_all_arguments, without_results};
use crate::purpose::relations;
use crate::purpose::search::{Product, ProductNode};
use crate::purpose::step::CallStatus;

/// A test along the path to a node. `None` if the values that are picked do not give one that
/// refines the purpose, though other values may.
pub(super) fn test_along(
    Product { model, participants, purpose }: Product,
    end: &Rc<ProductNode>,
    picker: &mut Picker,
) -> Option<FormulaTest> {
    let (calls, _) = end.system.ground(model, &end.system.store, &[], picker)?;
    let predecessors = end.ancestors().filter_map(|node| node.predecessor.as_ref());
    let mut outcomes: Vec<CallStatus> = predecessors.map(|&(_, outcome)| outcome).collect();
    outcomes.reverse();

    let mut draft = Situation::new(model, &participants.statics).ok()?;
    for (call, expected) in calls.iter().zip(outcomes) {
        if let Added::Omitted = add_call(model, &mut draft, call, expected, picker)? {
            return None;
        }
    }
    draft.finish(model).filter(|test| relations::refines(model, purpose, test) == Ok(true))
}

/// Adds one call of the path, as near as it can to the outcome that it had there. `None` if the
/// specification has no answer.
fn add_call(
    model: &Model,
    draft: &mut Situation,
    call: &Call,
    expected: CallStatus,
    picker: &mut Picker,
) -> Option<Added> {
    // A refused call of the path has only the arguments that were given.
    let mut as_on_path = draft.localised(model, &with_all_arguments(call));
    as_on_path.arguments.resize(model.spec.methods[call.method].parameters.len(), None);
    let mut made = match expected {
        CallStatus::Fired(_) => draft.localised(model, &without_results(model, call)),
        CallStatus::Refused { .. } => as_on_path.clone(),
    };
    let mut outcome = draft.try_call(model, &made).ok()?;

    // A wrong result is no refusal to the program, so its replies cannot be foreseen.
    if matches!(expected, CallStatus::Refused { given } if given > model.inputs(call.method)) {
        draft.determined = false;
    }
    // Of a result that the program chooses only a few values are tried, perhaps not the path's.
    if !outcome.complete && !call.arguments.iter().any(Value::holds_objects) {
        made = as_on_path.clone();
        draft.determined = false;
        outcome = draft.try_call(model, &made).ok()?;
    }

    // The path's results count for more than its axiom.
    let score = |firing: &Firing| {
        let has_axiom = CallStatus::Fired(firing.fired.first().copied()) == expected;
        2 * agreeing_arguments(firing, &as_on_path) + if has_axiom { 1 } else { 0 }
    };
    draft.add(model, &made, outcome, picker, score).ok()
}
