//! The ways in which C++ may write a call, pass its values and name an exception. The compiler is
//! given each in turn.

use pertinent_binding::Binding;
use pertinent_binding::protocol::WireShape;
use pertinent_drive::toolchain::compiled::{CallKind, Snippet, WantedCall};

use crate::cpp::dialect::{KEYWORDS, without_header};

/// The sources that a call may have, the likeliest first.
pub(super) fn candidates(wanted: &WantedCall) -> Vec<String> {
    let is_identifier = |name: &&String| {
        name.starts_with(char::is_alphabetic) && KEYWORDS.split(' ').all(|word| word != *name)
    };
    let names: Vec<&String> = wanted.spellings.iter().filter(is_identifier).collect();
    let argument_lists = wanted.argument_lists(&["", "&", "*"]);
    let calls_of = |callee: &str| -> Vec<String> {
        argument_lists.iter().map(|arguments| format!("{callee}({arguments})")).collect()
    };
    let member_calls = |prefix: &str| -> Vec<String> {
        names.iter().flat_map(|name| calls_of(&format!("{prefix}{name}"))).collect()
    };

    let mut sources = Vec::new();
    match wanted.kind {
        CallKind::Singleton => {
            // The last is for a namespace of functions, which has no value.
            sources.extend(["$class::instance()", "$class()", "$class", "0"].map(String::from));
        }
        CallKind::Creation => {
            let mut constructors = calls_of("$class");
            constructors.extend(argument_lists.iter().map(|list| format!("$class{{{list}}}")));
            let factories = member_calls("$class::");
            sources = if wanted.is_plain_creation() {
                [constructors, factories].concat()
            } else {
                [factories, constructors].concat()
            };
        }
        CallKind::Ordinary | CallKind::Destruction => {
            // The object may be held through a pointer, as when a factory has made it.
            for access in ["$self.", "$self->"] {
                sources.extend(member_calls(access));
                if wanted.is_getter() {
                    sources.extend(names.iter().map(|field| format!("{access}{field}")));
                }
                if wanted.is_size() {
                    sources.push(format!("{access}size()"));
                }
            }
            // A container is itself the range of its items.
            if wanted.is_contents() {
                sources.push("$self".to_owned());
            }
            sources.extend(member_calls("$class::"));
        }
    }
    // A call that is sure to be rejected still leads to an error about this method.
    if sources.is_empty() { calls_of("$self.name") } else { sources }
}

/// The type that a plain argument is given.
#[derive(Clone, Copy)]
pub(super) enum ArgumentType {
    /// The argument converts to whatever the call asks for. A template cannot deduce from that.
    Inferred,
    /// The runtime's usual type for the argument's shape.
    Usual,
    Named(&'static str),
}

/// The types that an argument of a shape is tried with, in order.
pub(super) fn argument_types(shape: &WireShape) -> &'static [ArgumentType] {
    match shape {
        // A value that the program generates, such as an id, is often a string.
        WireShape::Captured => {
            &[ArgumentType::Inferred, ArgumentType::Named("std::string"), ArgumentType::Usual]
        }
        _ => &[ArgumentType::Inferred, ArgumentType::Usual],
    }
}

/// In how many ways the receiver can be passed, and then each parameter. An object has only one,
/// since the call's source says whether it takes the address.
pub(super) fn passing_counts(snippet: &Snippet) -> Vec<usize> {
    let mut counts = vec![1];
    for (shape, classes) in snippet.definition.parameters.iter().zip(&snippet.parameter_classes) {
        counts.push(if classes.is_empty() { argument_types(shape).len() } else { 1 });
    }
    counts
}

/// The full names that an exception may have: as it is written, then within each class and the
/// namespaces around that class, and then within `std`.
pub(super) fn exception_names(binding: &Binding, name: &str) -> Vec<String> {
    let name = without_header(name);
    let mut full_names = vec![name.to_owned()];
    for class in &binding.classes {
        let mut scope = without_header(&class.implementation);
        full_names.push(format!("{scope}::{name}"));
        while let Some((outer, _)) = scope.rsplit_once("::") {
            scope = outer;
            full_names.push(format!("{scope}::{name}"));
        }
    }
    full_names.push(format!("std::{name}"));
    full_names
}
