//! Finds the file that a JavaScript import names, as Node does. A *specifier* is the string in the
//! import: a relative path, or the name of a package followed perhaps by a path within it.
//!
//! A package's entry is known only if its `package.json` names one file for every way of importing
//! it. Conditional exports are not followed.

use std::fs;
use std::path::{Path, PathBuf};

use serde_json::Value as Json;

use crate::names::among;

/// The modules of Node that need no `node:` before them.
const BUILT_IN_MODULES: &str = "assert async_hooks buffer child_process cluster console constants \
    crypto dgram diagnostics_channel dns domain events fs http http2 https inspector module net os \
    path perf_hooks process punycode querystring readline repl stream string_decoder sys timers \
    tls trace_events tty url util v8 vm wasi worker_threads zlib";

/// What can follow the name of a built-in module and a slash, as in `fs/promises`.
const BUILT_IN_SUBMODULES: &str = "promises strict posix win32 web consumers types";

/// What is added to a path in turn, until it is that of a file.
const IMPLIED_EXTENSIONS: [&str; 5] = ["", ".js", ".json", ".mjs", ".cjs"];

pub fn is_built_in(specifier: &str) -> bool {
    let (name, subpath) = specifier.split_once('/').unwrap_or((specifier, ""));
    let is_known_part = subpath.is_empty() || among(BUILT_IN_SUBMODULES, subpath);
    specifier.starts_with("node:") || (among(BUILT_IN_MODULES, name) && is_known_part)
}

/// Whether a specifier is a path, and does not start with the name of a package.
pub fn is_path(specifier: &str) -> bool {
    specifier.starts_with(['.', '/'])
}

/// The file that a specifier means in a file of `folder`.
pub fn find_file(specifier: &str, folder: &Path) -> Option<PathBuf> {
    if is_path(specifier) {
        let path = folder.join(specifier);
        return existing_file(&path).or_else(|| entry_of(&path));
    }

    let package = find_package(specifier, folder)?;
    let (_, subpath) = split_specifier(specifier);
    if subpath.is_empty() {
        return entry_of(&package);
    }
    match manifest(&package).get("exports") {
        Some(exports) => existing_file(&package.join(exported_file(exports, subpath)?)),
        None => existing_file(&package.join(subpath)),
    }
}

/// The canonical folder of the package that a specifier starts with, as seen from `folder`.
pub fn find_package(specifier: &str, folder: &Path) -> Option<PathBuf> {
    let (name, _) = split_specifier(specifier);

    // A package that has `exports` can import itself by its name.
    if let Some(enclosing) = folder.ancestors().find(|above| above.join("package.json").is_file()) {
        let manifest = manifest(enclosing);
        if manifest["name"] == name && manifest.get("exports").is_some() {
            return enclosing.canonicalize().ok();
        }
    }
    let mut candidates = folder.ancestors().map(|above| above.join("node_modules").join(name));
    candidates.find(|candidate| candidate.is_dir())?.canonicalize().ok()
}

/// The name of the package in a specifier, and the path within that package.
fn split_specifier(specifier: &str) -> (&str, &str) {
    // The name of a scoped package, such as `@scope/name`, has a slash in it.
    let slashes_in_name = if specifier.starts_with('@') { 1 } else { 0 };
    match specifier.match_indices('/').nth(slashes_in_name) {
        Some((slash, _)) => (&specifier[..slash], specifier[slash..].trim_start_matches('/')),
        None => (specifier, ""),
    }
}

fn existing_file(path: &Path) -> Option<PathBuf> {
    let with_extension = |extension| PathBuf::from(format!("{}{extension}", path.display()));
    IMPLIED_EXTENSIONS.into_iter().map(with_extension).find(|candidate| candidate.is_file())
}

/// The `package.json` of a folder. It is null if there is none that can be read.
fn manifest(package: &Path) -> Json {
    let text = fs::read_to_string(package.join("package.json")).unwrap_or_default();
    serde_json::from_str(&text).unwrap_or_default()
}

/// The file that `exports` gives for a path in a package: by its name, or else by the only pattern
/// that fits it.
fn exported_file(exports: &Json, subpath: &str) -> Option<String> {
    let key = format!("./{subpath}");
    if let Some(target) = exports.get(&key) {
        return target.as_str().map(String::from);
    }

    let matches = exports.as_object()?.iter().filter_map(|(pattern, target)| {
        let (prefix, suffix) = pattern.split_once('*')?;
        Some((key.strip_prefix(prefix)?.strip_suffix(suffix)?, target))
    });
    let [(wildcard_text, target)] = matches.collect::<Vec<_>>()[..] else { return None };
    Some(target.as_str()?.replace('*', wildcard_text))
}

/// The file that is loaded when a folder itself is imported.
fn entry_of(package: &Path) -> Option<PathBuf> {
    let manifest = manifest(package);
    let main = match manifest.get("exports") {
        Some(exports) => exports.get(".").unwrap_or(exports).as_str()?,
        None => manifest["main"].as_str().unwrap_or("index"),
    };
    let path = package.join(main);
    existing_file(&path).or_else(|| existing_file(&path.join("index")))
}
