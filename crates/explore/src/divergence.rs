//! Compares what one call does on the explored class and on the reference.
//!
//! Results are compared by their views, and exceptions by their types. Hashes, printed forms and
//! messages are not compared, since two correct classes may differ in those.

use pertinent_binding::protocol::{ExceptionKind, Raised};
use serde_json::Value as Json;

use crate::{CLASS, CallEnding, ContractRole, ExploredReply, SurveyedOperation};

/// The path to the first part in which two views differ, as in `.next[0]`. It is empty if they
/// differ as a whole, and there is none if they agree.
pub fn difference(left: &Json, right: &Json) -> Option<String> {
    let as_a_whole = |differs: bool| differs.then(String::new);

    // An object that shows nothing of itself may stand for any value but null, as a subclass of a
    // list does for a list.
    if left["object"] == true || right["object"] == true {
        return as_a_whole(left.is_null() || right.is_null());
    }

    match (left, right) {
        (Json::Array(left), Json::Array(right)) if left.len() == right.len() => (0..left.len())
            .find_map(|index| {
                let path = difference(&left[index], &right[index])?;
                Some(format!("[{index}]{path}"))
            }),
        (Json::Object(left), Json::Object(right)) if left.len() == right.len() => {
            left.iter().find_map(|(key, part)| match right.get(key) {
                Some(counterpart) => Some(path_through(key, difference(part, counterpart)?)),
                None => as_a_whole(true),
            })
        }
        _ => as_a_whole(left != right),
    }
}

/// A path that starts with a key of a view, which is a field's name or a part of the view's form.
fn path_through(key: &str, rest: String) -> String {
    match key {
        "fields" | "many" => rest,
        // These are sorted, so a position in them means nothing to the user.
        "set" | "map" => String::new(),
        field => format!(".{}{rest}", field.escape_debug()),
    }
}

/// Has a call of an operation done something else on the program than on the reference?
/// `is_guessed` says that the type of some argument in the sequence so far was a guess.
pub(crate) fn diverges(
    operation: &SurveyedOperation,
    is_guessed: bool,
    reply: &ExploredReply,
    reference: &ExploredReply,
) -> bool {
    use ContractRole::{Compare, Hash, Invariant, Show};
    if matches!(operation.protocol, Some(Hash | Show | Invariant)) {
        return false;
    }
    if is_beyond_promise(reply, is_guessed) || is_beyond_promise(reference, is_guessed) {
        return false;
    }
    // Both have handed back the same argument, whose class may differ between the two.
    if reply.same.is_some() && reply.same == reference.same && reply.r#type != Some(CLASS) {
        return false;
    }

    match (&reply.outcome, &reference.outcome) {
        (CallEnding::Returned(_), CallEnding::Returned(_))
            if operation.protocol == Some(Compare) =>
        {
            reply.sign() != reference.sign()
        }
        (CallEnding::Returned(view), CallEnding::Returned(expected)) => {
            difference(view, expected).is_some()
        }
        (CallEnding::Raised(raised), CallEnding::Raised(expected)) => {
            !is_instance(raised, &expected.r#type) && !is_instance(expected, &raised.r#type)
        }
        (CallEnding::Raised(_), CallEnding::Returned(_))
        | (CallEnding::Returned(_), CallEnding::Raised(_)) => true,
        _ => false,
    }
}

/// Neither class promises anything when it runs out of memory or stack, or gets a wrong type.
fn is_beyond_promise(reply: &ExploredReply, is_guessed: bool) -> bool {
    match reply.exception_kind() {
        Some(ExceptionKind::Resource) => true,
        Some(ExceptionKind::Type | ExceptionKind::Null) => is_guessed,
        _ => false,
    }
}

fn is_instance(raised: &Raised, type_name: &String) -> bool {
    raised.r#type == *type_name || raised.bases.contains(type_name)
}
