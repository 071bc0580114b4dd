//! Converts calls between their ground, open and symbolic forms, and compares them with firings.
//!
//! A method has only parameters. Its *results* are the trailing ones that its axioms determine, and
//! its *inputs* are the others.

use pertinent_semantics::symbolic::{Store, Sym};
use pertinent_semantics::{Call, Firing, Model, Picker};
use pertinent_spec::{AxiomId, ClassId, ObjectId, Value};

/// A call in which the arguments that are `None` are left for the specification to fill in.
pub(crate) type OpenCall = Call<Option<Value>>;

/// The call with its results left open.
pub(crate) fn without_results(model: &Model, call: &Call) -> OpenCall {
    with_first_arguments(call, model.inputs(call.method))
}

/// The call with its first `count` arguments given, and the rest left open.
pub(crate) fn with_first_arguments(call: &Call, count: usize) -> OpenCall {
    call.map(|position, value| (position < count).then(|| value.clone()))
}

/// The call with no argument left open.
pub(crate) fn with_all_arguments(call: &Call) -> OpenCall {
    call.map(|_, value| Some(value.clone()))
}

/// Picks values that satisfy `store` for the inputs of a symbolic call. An argument that is an
/// object is one of those in `named`.
pub(crate) fn ground_inputs(
    model: &Model,
    call: &Call<Option<Sym>>,
    store: &Store,
    named: &[(ObjectId, ClassId)],
    picker: &mut Picker,
) -> Option<OpenCall> {
    let inputs: Vec<Sym> = call.arguments.iter().flatten().cloned().collect();
    let mut values = store.ground(model, &inputs, picker, named)?.into_iter();
    // The inputs come first, so the values run out just where the results begin.
    Some(call.map(|_, _| values.next()))
}

/// How many arguments of a firing are the ones that a call gives.
pub(crate) fn agreeing_arguments(firing: &Firing, call: &OpenCall) -> usize {
    let pairs = firing.arguments.iter().zip(&call.arguments);
    pairs.filter(|&(actual, wanted)| Some(actual) == wanted.as_ref()).count()
}

/// The axioms that fire in any of some firings.
pub(crate) fn fired_axioms(firings: &[Firing]) -> Vec<AxiomId> {
    firings.iter().flat_map(|firing| &firing.fired).copied().collect()
}
