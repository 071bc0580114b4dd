//! Tells which calls a language with ownership, such as Rust, has no way to make.
//!
//! The specification knows nothing of ownership, so a test may pass an object that an earlier call
//! has consumed, or pass one object twice where one of the uses is mutable. Such a call is skipped.

use pertinent_spec::ObjectId;

use crate::OpenCall;

/// How a call takes the objects in its receiver or in one of its inputs.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Passing {
    Shared,
    /// The same call cannot be given these objects in another place.
    Exclusive,
    /// Neither the same call nor any later call can be given these objects again.
    Moved,
}

/// The objects that a call moves. `passing` is for the receiver, and then for each input.
///
/// This is `None` if the call cannot be made, because it needs an object that is `already_moved`,
/// or needs an object twice and cannot share it.
pub(crate) fn moved_by(
    call: &OpenCall,
    passing: &[Passing],
    already_moved: &[ObjectId],
) -> Option<Vec<ObjectId>> {
    if already_moved.is_empty() && passing.iter().all(|&way| way == Passing::Shared) {
        return Some(Vec::new());
    }

    let way_at = |position: usize| passing.get(position).copied().unwrap_or(Passing::Shared);
    let mut uses = vec![(call.object, way_at(0))];
    for (input, position) in call.arguments.iter().flatten().zip(1..) {
        uses.extend(input.objects().into_iter().map(|object| (object, way_at(position))));
    }

    let mut moved = Vec::new();
    for &(object, way) in &uses {
        let is_used_twice = || uses.iter().filter(|(used, _)| *used == object).count() > 1;
        if already_moved.contains(&object) || (way != Passing::Shared && is_used_twice()) {
            return None;
        }
        if way == Passing::Moved {
            moved.push(object);
        }
    }
    Some(moved)
}
