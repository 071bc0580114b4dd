//! The names of Rust's types and items: how they are shortened, and what must be imported for that.
//!
//! The binding names each class, enumeration and record by its full path. Tests and the driver
//! import it and use its last segment, unless two paths end alike. Paths are handled as text.

use pertinent_binding::source::text::is_word_character;
use pertinent_binding::{Binding, Crossing, ValueForm};

use crate::ImportLine;

/// Is this the name of a built-in type of number, such as `u8` or `f64`?
pub fn is_primitive(name: &str) -> bool {
    name.strip_prefix(['i', 'u', 'f'])
        .is_some_and(|size| ["8", "16", "32", "64", "128", "size"].contains(&size))
}

/// A type with no path before any name in it: `alloc::vec::Vec<my::Item>` becomes `Vec<Item>`.
pub fn unqualified(name: &str) -> String {
    let ends_path = |character: char| !is_word_character(character) && character != ':';
    let paths = name.split_inclusive(ends_path);
    paths.map(|path| path.rsplit("::").next().unwrap_or(path)).collect()
}

/// A path without its type arguments, whether they are written as `<T>` or as `::<T>`.
pub(super) fn without_arguments(path: &str) -> &str {
    path.split('<').next().unwrap_or(path).trim_end_matches("::")
}

/// How many references the program's type starts with, and the bare name that follows them. For
/// `&mut alloc::vec::Vec<i32>` that is 1 and `Vec`. The name is empty if the type is unknown.
pub fn outline(form: ValueForm) -> (usize, String) {
    let full_name = form.native.map_or("", |native| &native.name).replace("&mut ", "&");
    let referent = full_name.trim_start_matches('&');
    let references = full_name.len() - referent.len();
    (references, unqualified(referent.split('<').next().unwrap_or(referent)))
}

/// The item to import for a path. That is the whole path, or for `my::Type::new`, the type.
pub(super) fn item_to_import(path: &str) -> &str {
    let path = without_arguments(path);
    match path.rsplit_once("::") {
        Some((owner, _)) if unqualified(owner).starts_with(char::is_uppercase) => owner,
        _ => path,
    }
}

/// The paths of the classes, enumerations and records that the binding names.
fn named_paths(binding: &Binding) -> impl Iterator<Item = &String> {
    let classes = binding.classes.iter().map(|class| &class.implementation);
    let crossings = binding.methods.values().flat_map(|method| &method.crossings);
    classes.chain(crossings.flat_map(Crossing::types))
}

/// A path as it is written once the imports are made. It stays whole if its short name would clash.
pub fn short_name<'n>(binding: &Binding, path: &'n str) -> &'n str {
    let imported = item_to_import(path);
    let name = unqualified(imported);
    let clashes = |rival: &String| {
        let rival = item_to_import(rival);
        rival != imported && rival.contains("::") && unqualified(rival) == name
    };
    if named_paths(binding).chain(&binding.imports).any(clashes) {
        return path;
    }
    &path[imported.len() - name.len()..]
}

/// The path of the variant of an enumeration that stands for a constant of the specification.
pub fn member(binding: &Binding, enumeration: &str, constant: &str) -> String {
    let variant = binding.member(enumeration, constant).unwrap_or(constant);
    format!("{}::{variant}", short_name(binding, enumeration))
}

/// The `use` declarations for what the user lists and for each shortened path, in sorted order.
pub fn imports(binding: &Binding) -> Vec<ImportLine> {
    let import = |needed_by: &String, path: &str| ImportLine {
        needed_by: needed_by.clone(),
        line: format!("use {path};"),
    };
    let mut imports = Vec::new();
    // The user may write an entry as a path or as a whole declaration.
    for entry in &binding.imports {
        imports.push(import(entry, entry.trim_start_matches("use ").trim_end_matches(';')));
    }
    for path in named_paths(binding) {
        if short_name(binding, path) != path {
            imports.push(import(path, item_to_import(path)));
        }
    }
    imports.sort_by(|left, right| left.line.cmp(&right.line));
    imports.dedup_by(|left, right| left.line == right.line);
    imports
}
