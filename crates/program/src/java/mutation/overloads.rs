//! The mutation operators on Java's overloaded methods. OLD deletes an overload, and OMC makes an
//! overload do nothing but call another.

use crate::hierarchy::{ClassRef, MethodRef};
use crate::mutants::Mutator;
use crate::names::among;

/// The primitive types that can be cast to each other.
const NUMERIC_TYPES: &str = "byte short char int long float double";

/// Applies both operators to a method or a constructor of `class`.
pub fn mutate(mutator: &mut Mutator, class: ClassRef, method: MethodRef) {
    let Some(body) = method.body() else { return };
    let mut overloads = class.visible_methods();
    overloads.retain(|candidate| {
        candidate.name() == method.name() && candidate.parameter_types() != method.parameter_types()
    });
    if overloads.is_empty() {
        return;
    }
    mutator.delete("OLD", method.node()).redeclares(class, method.name());

    let call_start = match method.result_type.as_str() {
        // Only a constructor has no type.
        "" => "this".to_owned(),
        "void" => method.name().to_owned(),
        _ => format!("return {}", method.name()),
    };
    let old_tokens: String = body.text().replace("this.", "").split_whitespace().collect();
    for arguments in overloads.into_iter().filter_map(|overload| arguments_for(overload, method)) {
        let new_body = format!("{{ {call_start}({}); }}", arguments.join(", "));
        // The method may do just that already.
        if new_body.replace(' ', "") != old_tokens {
            mutator.replace("OMC", body, new_body);
        }
    }
}

/// Arguments for `callee` that are made of the parameters of `caller`, each used at most once.
fn arguments_for(callee: MethodRef, caller: MethodRef) -> Option<Vec<String>> {
    let names = caller.parameters().map(|parameter| parameter.name());
    let mut unused: Vec<(&str, &str)> = names.zip(caller.parameter_types()).collect();

    let mut arguments = Vec::new();
    for wanted in callee.parameter_types() {
        if let Some(position) = unused.iter().position(|&(_, given)| given == wanted) {
            let (name, _) = unused.remove(position);
            arguments.push(name.to_owned());
        } else {
            // The cast makes Java choose this overload.
            let position = unused.iter().position(|&(_, given)| can_cast(given, wanted))?;
            let (name, _) = unused.remove(position);
            arguments.push(format!("({wanted}) {name}"));
        }
    }
    Some(arguments)
}

fn can_cast(from: &str, to: &str) -> bool {
    to == "Object" || (among(NUMERIC_TYPES, from) && among(NUMERIC_TYPES, to))
}
