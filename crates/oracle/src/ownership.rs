//! Which calls a language with ownership has no way to make.

use pertinent_semantics::Call;
use pertinent_spec::{ObjectId, Value};

/// How a call takes the objects in a value.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Passing {
    Shared,
    /// The call cannot also be given them in another place.
    Exclusive,
    /// Nor can any later call.
    Moved,
}

/// The objects that a call moves. `None` if it needs one that has been `moved`, or one twice that it cannot share.
pub(crate) fn moves(
    call: &Call<Option<Value>>,
    passing: &[Passing],
    moved: &[ObjectId],
) -> Option<Vec<ObjectId>> {
    if moved.is_empty() && passing.iter().all(|&way| way == Passing::Shared) {
        return Some(Vec::new());
    }
    let places =
        [vec![call.object]].into_iter().chain(call.arguments.iter().flatten().map(Value::objects));
    let ways = passing.iter().copied().chain(std::iter::repeat(Passing::Shared));
    let taken: Vec<_> = places
        .zip(ways)
        .flat_map(|(objects, way)| objects.into_iter().map(move |own| (own, way)))
        .collect();
    let is_free = |&(object, way): &(ObjectId, Passing)| {
        !moved.contains(&object)
            && (way == Passing::Shared
                || taken.iter().filter(|other| other.0 == object).count() == 1)
    };
    taken
        .iter()
        .all(is_free)
        .then(|| taken.iter().filter(|own| own.1 == Passing::Moved).map(|own| own.0).collect())
}
