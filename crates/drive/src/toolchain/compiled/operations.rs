//! The ways to call an operation of a data type that the binding leaves to the convention.

use pertinent_binding::Language;
use pertinent_binding::convention::spellings;
use pertinent_binding::operations::from_method;
use pertinent_binding::protocol::Role;
use pertinent_binding::source::text::snake_case;
use pertinent_spec::{FunctionId, Spec};

use super::{Compiler, Purpose, Snippet, Wanted};

/// Each source, the likeliest first, and whether it is only worth a suggestion.
pub(super) fn sources(
    spec: &Spec,
    function: FunctionId,
    snippet: &Snippet,
    (language, compiler): (Language, &dyn Compiler),
) -> Vec<(String, bool)> {
    let (own, creates) = (&spec.functions[function], snippet.definition.role == Role::Create);
    let (name, spellings) = (snake_case(&own.name()), spellings(&own.name(), language));
    let ask = |purpose, snippet| {
        compiler.candidates(&Wanted {
            purpose,
            name: name.trim_matches('_'),
            spellings: &spellings,
            snippet,
        })
    };
    let Some(receiver) = spec.receiver_of(function) else {
        let mut all = ask(if creates { Purpose::Create } else { Purpose::Call }, snippet);
        all.retain(|source| !source.contains("$self"));
        all.extend(all.is_empty().then(|| "$class::name()".to_owned()));
        return all.into_iter().map(|source| (source, false)).collect();
    };
    let mut method = snippet.clone();
    if creates {
        method.classes.remove(receiver);
    }
    let mut calls = ask(Purpose::Call, &method);
    calls.retain(|source| source.contains("$self"));
    if !creates {
        return calls.into_iter().map(|source| (source, false)).collect();
    }
    let calls: Vec<String> =
        calls.iter().map(|source| from_method(spec, function, source)).collect();
    // A method that gives no value of the sort may change its object, or may give one inside a pair. Its type cannot tell.
    let itself = format!("${}", receiver + 1);
    let in_place = calls.iter().filter(|_| spec.may_change_argument(function)).flat_map(|call| {
        let checked = if own.partial { compiler.on_success(call, &itself) } else { None };
        checked.into_iter().chain([format!("{call}; {itself}")])
    });
    calls
        .iter()
        .map(|call| (call.clone(), false))
        .chain(in_place.map(|call| (call, true)))
        .collect()
}
