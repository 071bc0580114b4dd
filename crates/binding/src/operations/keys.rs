//! Which operation a key under `calls` or `without` names: `push`, `"__::__"`, `"get/2"` or `"+ : Set * Elem"`.

use pertinent_spec::{Function, FunctionId, Spec};
use pertinent_syntax::ast::Part;

/// Stands for an operand, in a notation with no spaces.
const OPERAND: &str = "\0";

/// How closely a key names an operation, if at all. Lower is closer.
fn distance(spec: &Spec, key: &str, function: &Function) -> Option<u8> {
    let sorts: Vec<&str> =
        function.arguments.iter().map(|&sort| spec.sorts[sort].name.as_str()).collect();
    let packed = |text: &str| text.split_whitespace().collect::<String>();
    let profiled = key
        .rsplit_once(" : ")
        .filter(|(_, profile)| packed(profile).split(['*', ',']).eq(sorts.iter().copied()));
    let counted = key.strip_suffix(&format!("/{}", sorts.len())).filter(|name| !name.is_empty());
    let (name, vagueness) =
        profiled.map(|(name, _)| (name, 0)).or(counted.map(|name| (name, 2))).unwrap_or((key, 4));
    let spaced = name.replace("__", " _ ");
    let written: String =
        spaced.split_whitespace().map(|word| if word == "_" { OPERAND } else { word }).collect();
    let notation: String = function
        .notation
        .iter()
        .map(|part| if let Part::Keyword(word) = part { word.as_str() } else { OPERAND })
        .collect();
    let is_bare = written == notation.replace(OPERAND, "");
    (written == notation || name.replace('_', OPERAND) == notation)
        .then_some(vagueness)
        .or(is_bare.then_some(vagueness + 1))
}

/// The operations among some that a key names: the closest, and of those the ones that involve an implemented sort.
pub(crate) fn named(spec: &Spec, key: &str, among: &[FunctionId]) -> Vec<FunctionId> {
    let rank = |&function: &FunctionId| {
        let own = &spec.functions[function];
        let is_apart =
            own.arguments.iter().chain([&own.result]).all(|&sort| spec.class_for(sort).is_none());
        Some((is_apart, distance(spec, key, own)?))
    };
    let best = among.iter().filter_map(rank).min();
    among.iter().copied().filter(|function| best.is_some() && rank(function) == best).collect()
}

/// The closest of some keys that names an operation.
pub(crate) fn closest<'k, T>(
    spec: &Spec,
    entries: impl Iterator<Item = (&'k str, T)>,
    function: FunctionId,
    among: &[FunctionId],
) -> Option<T> {
    let fitting = entries.filter(|(key, _)| named(spec, key, among).contains(&function));
    fitting
        .min_by_key(|(key, _)| distance(spec, key, &spec.functions[function]))
        .map(|(_, entry)| entry)
}

/// The key that tells an operation from all others.
pub(crate) fn full(spec: &Spec, function: FunctionId) -> String {
    let own = &spec.functions[function];
    let sorts: Vec<&str> =
        own.arguments.iter().map(|&sort| spec.sorts[sort].name.as_str()).collect();
    format!("{} : {}", own.name(), sorts.join(" * "))
}
