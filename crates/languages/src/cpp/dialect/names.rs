//! The names of C++ types, and the headers that they need.
//!
//! In `pertinent.toml` a name may come with its header, as in `queue.hpp#jobs::Queue`. A class of
//! the standard library needs none, since its header follows from its name.

use pertinent_binding::{Binding, Crossing, ValueForm};

use crate::ImportLine;

/// What compilers print in the name of a type, and what people write for it. The order matters,
/// since some entries contain later ones.
const PLAIN_NAMES: [(&str, &str); 11] = [
    ("__cxx11::", ""),
    ("__1::", ""),
    ("basic_string<char>", "string"),
    ("basic_string_view<char>", "string_view"),
    ("long long unsigned int", "unsigned long long"),
    ("long unsigned int", "unsigned long"),
    ("short unsigned int", "unsigned short"),
    ("long int", "long"),
    ("short int", "short"),
    (" >", ">"),
    ("{anonymous}::", ""),
];

/// Text from a compiler, with each type in it as a person would write it.
pub fn plain_name(printed: &str) -> String {
    let mut name = printed.to_owned();
    for (verbose, plain) in PLAIN_NAMES {
        name = name.replace(verbose, plain);
    }
    name
}

/// The program's type for a form, if the driver has told it.
pub fn type_name(form: ValueForm) -> Option<String> {
    form.native.map(|native| plain_name(&native.name))
}

/// The name in `header#name`. A name with no header stays as it is.
pub fn without_header(name: &str) -> &str {
    name.rsplit('#').next().unwrap_or(name)
}

/// The member of an enumeration that stands for a constant of the specification.
pub fn member(binding: &Binding, enumeration: &str, constant: &str) -> String {
    let member = binding.member(enumeration, constant).unwrap_or(constant);
    format!("{}::{member}", without_header(enumeration))
}

/// The header that a name comes with, or that a class of the standard library is in.
fn header_of(name: &str) -> Option<&str> {
    if let Some((header, _)) = name.rsplit_once('#') {
        return Some(header);
    }
    Some(match name.strip_prefix("std::")?.split('<').next()? {
        "priority_queue" => "queue",
        "multiset" => "set",
        "multimap" => "map",
        "unordered_multiset" => "unordered_set",
        "unordered_multimap" => "unordered_map",
        class => class,
    })
}

/// The `#include` lines, without repeats: those that the user lists, then those of the classes, and
/// then those of the types of values and exceptions.
pub fn includes(binding: &Binding) -> Vec<ImportLine> {
    let listed = binding.imports.iter().map(|header| (header, header.as_str()));
    let classes = binding.classes.iter().map(|class| &class.implementation);
    let names = classes.chain(types_with_headers(binding));
    let implied = names.filter_map(|name| Some((name, header_of(name)?)));

    let mut includes: Vec<ImportLine> = Vec::new();
    for (name, header) in listed.chain(implied) {
        let line = include_line(header);
        if includes.iter().all(|earlier| earlier.line != line) {
            includes.push(ImportLine { needed_by: name.clone(), line });
        }
    }
    includes
}

/// The types of values and exceptions that are named with their headers, in sorted order.
fn types_with_headers(binding: &Binding) -> Vec<&String> {
    let mut types: Vec<&String> = binding.exceptions.iter().map(|name| &name.value).collect();
    let mut pending: Vec<&Crossing> =
        binding.methods.values().flat_map(|method| &method.crossings).collect();
    while let Some(crossing) = pending.pop() {
        if let Crossing::Integer { type_name: Some(name), .. }
        | Crossing::Decimal { type_name: Some(name), .. }
        | Crossing::Record { type_name: Some(name), .. }
        | Crossing::Names { enumeration: Some(name), .. } = crossing
        {
            types.push(name);
        }
        pending.extend(crossing.parts());
    }
    types.retain(|name| name.contains('#'));
    types.sort();
    types
}

/// A header with an extension is taken to be the user's, unless it has its brackets or quotes.
fn include_line(header: &str) -> String {
    if header.starts_with(['<', '"']) {
        format!("#include {header}")
    } else if header.contains('.') {
        format!("#include \"{}\"", header.trim_start_matches("./"))
    } else {
        format!("#include <{header}>")
    }
}
