//! The ways in which C++ may write a call, pass its values, and name an exception.

use pertinent_binding::Binding;
use pertinent_binding::protocol::Shape;
use pertinent_drive::toolchain::compiled::{Purpose, Snippet, Wanted};

use crate::cpp::dialect::{KEYWORDS, without_header};

pub(super) fn candidates(wanted: &Wanted) -> Vec<String> {
    let is_name = |name: &&String| {
        name.starts_with(char::is_alphabetic) && KEYWORDS.split(' ').all(|word| word != *name)
    };
    let names: Vec<&String> = wanted.spellings.iter().filter(is_name).collect();
    let lists = wanted.arguments(&["", "&", "*"]);
    let applied = |callee: String| lists.iter().map(move |list| format!("{callee}({list})"));
    let each = |before: &'static str| {
        names.iter().flat_map(move |name| applied(format!("{before}{name}")))
    };
    let plain = |sources: &[&str], apply: bool| {
        sources.iter().filter(|_| apply).map(|&source| source.to_owned()).collect::<Vec<_>>()
    };
    let mut all = Vec::new();
    match wanted.purpose {
        Purpose::Static => return plain(&["$class::instance()", "$class()", "$class", "0"], true),
        Purpose::Create => {
            let is_plain = ["create", "new"].contains(&wanted.name);
            let constructors = || {
                applied("$class".to_owned())
                    .chain(lists.iter().map(|list| format!("$class{{{list}}}")))
            };
            all.extend(
                constructors()
                    .filter(|_| is_plain)
                    .chain(each("$class::"))
                    .chain(constructors().filter(|_| !is_plain)),
            );
        }
        Purpose::Call | Purpose::Destroy => {
            for access in ["$self.", "$self->"] {
                all.extend(each(access));
                all.extend(
                    names
                        .iter()
                        .filter(|_| wanted.only_gives())
                        .map(|name| format!("{access}{name}")),
                );
                all.extend(wanted.is_size().then(|| format!("{access}size()")));
            }
            all.extend(plain(&["$self"], wanted.is_contents()).into_iter().chain(each("$class::")));
        }
    }
    if all.is_empty() { applied("$self.name".to_owned()).collect() } else { all }
}

/// The types that an argument is tried as, after the one that the call asks for. The empty one is its shape's own.
pub(super) fn exact_types(shape: &Shape) -> &'static [&'static str] {
    match shape {
        Shape::Captured => &[", std::string", ""],
        _ => &[""],
    }
}

pub(super) fn choices(snippet: &Snippet) -> Vec<usize> {
    let parameter = |(shape, classes): (&Shape, &Vec<usize>)| {
        if classes.is_empty() { 1 + exact_types(shape).len() } else { 1 }
    };
    [1].into_iter()
        .chain(snippet.definition.parameters.iter().zip(&snippet.classes).map(parameter))
        .collect()
}

/// As it is written, then within each class and the namespaces around it, then within `std`.
pub(super) fn exceptions(binding: &Binding, name: &str) -> Vec<String> {
    let name = without_header(name);
    let mut all = vec![name.to_owned()];
    for class in &binding.classes {
        let class = without_header(&class.implementation);
        let scopes = std::iter::successors(Some(class), |scope| Some(scope.rsplit_once("::")?.0));
        all.extend(scopes.map(|scope| format!("{scope}::{name}")));
    }
    all.push(format!("std::{name}"));
    all
}
