//! Finds which operation of a data type a key under `calls` or `without` names.
//!
//! A key is the operation's notation, as in `"__::__"`, or only its words, as in `push`. It may add
//! the number of arguments, as in `"get/2"`, or their sorts, as in `"+ : Set * Elem"`. Operations
//! can be overloaded, so a key names those that it matches most precisely.

use pertinent_spec::{Function, FunctionId, Spec};
use pertinent_syntax::ast::NotationPart;

/// Stands for an operand in a notation that is written without spaces. No key can contain it.
const OPERAND: &str = "\0";

/// How loosely a key matches an operation. The least is the most precise.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Looseness {
    qualifier: Qualifier,
    /// The key has the operation's words, but does not show where the operands go.
    omits_operands: bool,
}

/// What a key says about the operation's arguments, from the most precise to the least.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Qualifier {
    Sorts,
    Count,
    Nothing,
}

/// The operations among `candidates` that a key names. Operations that involve a sort which the
/// program implements are preferred, and then those that match most precisely.
pub(super) fn named(spec: &Spec, key: &str, candidates: &[FunctionId]) -> Vec<FunctionId> {
    let rank = |&id: &FunctionId| {
        let function = &spec.functions[id];
        let mut sorts = function.arguments.iter().chain([&function.result]);
        let is_unrelated = sorts.all(|&sort| spec.class_for(sort).is_none());
        Some((is_unrelated, looseness(spec, key, function)?))
    };
    let Some(best) = candidates.iter().filter_map(rank).min() else { return Vec::new() };
    candidates.iter().copied().filter(|function| rank(function) == Some(best)).collect()
}

/// Does a key name this operation, out of the `candidates`?
pub(super) fn names(
    spec: &Spec,
    key: &str,
    function: FunctionId,
    candidates: &[FunctionId],
) -> bool {
    named(spec, key, candidates).contains(&function)
}

/// Of some entries, each with its key, the one whose key names an operation most precisely.
pub(super) fn closest<'k, T>(
    spec: &Spec,
    entries: impl Iterator<Item = (&'k str, T)>,
    function: FunctionId,
    candidates: &[FunctionId],
) -> Option<T> {
    let naming = entries.filter(|(key, _)| names(spec, key, function, candidates));
    let (_, entry) =
        naming.min_by_key(|(key, _)| looseness(spec, key, &spec.functions[function]))?;
    Some(entry)
}

/// The key that tells an operation from all others.
pub(super) fn full(spec: &Spec, id: FunctionId) -> String {
    let function = &spec.functions[id];
    format!("{} : {}", function.name(), argument_sorts(spec, function).join(" * "))
}

fn argument_sorts<'s>(spec: &'s Spec, function: &Function) -> Vec<&'s str> {
    function.arguments.iter().map(|&sort| spec.sorts[sort].name.as_str()).collect()
}

/// How loosely a key matches an operation, or `None` if it does not match.
fn looseness(spec: &Spec, key: &str, function: &Function) -> Option<Looseness> {
    let (name, qualifier) = split_qualifier(key, &argument_sorts(spec, function));
    let notation: String = function
        .notation
        .iter()
        .map(|part| if let NotationPart::Keyword(word) = part { word.as_str() } else { OPERAND })
        .collect();

    // An operand is `__` in CASL. In CO-OPN/2 it is `_`, which may or may not stand apart.
    let spaced = name.replace("__", " _ ");
    let written: String =
        spaced.split_whitespace().map(|word| if word == "_" { OPERAND } else { word }).collect();
    if written == notation || name.replace('_', OPERAND) == notation {
        Some(Looseness { qualifier, omits_operands: false })
    } else if written == notation.replace(OPERAND, "") {
        Some(Looseness { qualifier, omits_operands: true })
    } else {
        None
    }
}

/// Takes the sorts or the count off the end of a key, if they are right for these argument sorts.
fn split_qualifier<'k>(key: &'k str, sorts: &[&str]) -> (&'k str, Qualifier) {
    if let Some((name, profile)) = key.rsplit_once(" : ") {
        let packed: String = profile.split_whitespace().collect();
        if packed.split(['*', ',']).eq(sorts.iter().copied()) {
            return (name, Qualifier::Sorts);
        }
    }
    match key.strip_suffix(&format!("/{}", sorts.len())) {
        Some(name) if !name.is_empty() => (name, Qualifier::Count),
        _ => (key, Qualifier::Nothing),
    }
}
