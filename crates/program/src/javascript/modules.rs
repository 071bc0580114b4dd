//! Finds the file that a JavaScript import names.
//!
//! A package's entry is known only if its `package.json` names one file for every way of importing it.

use std::fs;
use std::path::{Path, PathBuf};

use serde_json::Value as Json;

use crate::tree::among;

/// The modules of Node that need no `node:` before them.
const BUILT_IN: &str = "assert async_hooks buffer child_process cluster console constants crypto dgram diagnostics_channel \
    dns domain events fs http http2 https inspector module net os path perf_hooks process punycode querystring readline \
    repl stream string_decoder sys timers tls trace_events tty url util v8 vm wasi worker_threads zlib";

pub fn is_built_in(module: &str) -> bool {
    let (first, within) = module.split_once('/').unwrap_or((module, ""));
    let is_part =
        within.is_empty() || among("promises strict posix win32 web consumers types", within);
    module.starts_with("node:") || (among(BUILT_IN, first) && is_part)
}

pub fn is_relative(module: &str) -> bool {
    module.starts_with(['.', '/'])
}

pub fn is_source(path: &Path) -> bool {
    path.extension().is_some_and(|it| it == "js" || it == "mjs" || it == "cjs" || it == "jsx")
}

/// The folder of the package that a bare name is in, and the path within it.
pub fn package<'a>(module: &'a str, folder: &Path) -> Option<(PathBuf, &'a str)> {
    let end = module
        .match_indices('/')
        .nth(usize::from(module.starts_with('@')))
        .map_or(module.len(), |(at, _)| at);
    // A package that has `exports` can import itself by its name.
    let own = folder.ancestors().find(|it| it.join("package.json").is_file()).filter(|own| {
        let manifest = manifest(own);
        manifest["name"] == module[..end] && manifest.get("exports").is_some()
    });
    let mut installed = folder.ancestors().map(|it| it.join("node_modules").join(&module[..end]));
    let found = own.map(Path::to_owned).or_else(|| installed.find(|it| it.is_dir()))?;
    Some((found.canonicalize().ok()?, module[end..].trim_start_matches('/')))
}

pub fn find(module: &str, folder: &Path) -> Option<PathBuf> {
    if is_relative(module) {
        return file(&folder.join(module)).or_else(|| entry(&folder.join(module)));
    }
    match package(module, folder)? {
        (package, "") => entry(&package),
        (package, within) => match manifest(&package).get("exports") {
            Some(exports) => file(&package.join(exported(exports, within)?)),
            None => file(&package.join(within)),
        },
    }
}

fn file(path: &Path) -> Option<PathBuf> {
    let with = |extension: &&str| PathBuf::from(format!("{}{extension}", path.display()));
    ["", ".js", ".json", ".mjs", ".cjs"].iter().map(with).find(|it| it.is_file())
}

fn manifest(package: &Path) -> Json {
    serde_json::from_str(&fs::read_to_string(package.join("package.json")).unwrap_or_default())
        .unwrap_or_default()
}

/// The file that `exports` gives for a path in a package: by its name, or else by the only pattern that fits.
fn exported(exports: &Json, within: &str) -> Option<String> {
    let name = format!("./{within}");
    if let Some(target) = exports.get(&name) {
        return target.as_str().map(String::from);
    }
    let fitting = exports.as_object()?.iter().filter_map(|(pattern, target)| {
        let (start, end) = pattern.split_once('*')?;
        Some((name.strip_prefix(start)?.strip_suffix(end)?, target))
    });
    let [(part, target)] = fitting.collect::<Vec<_>>()[..] else { return None };
    Some(target.as_str()?.replace('*', part))
}

fn entry(package: &Path) -> Option<PathBuf> {
    let manifest = manifest(package);
    let main = match manifest.get("exports") {
        Some(exports) => exports.get(".").unwrap_or(exports).as_str()?,
        None => manifest["main"].as_str().unwrap_or("index"),
    };
    file(&package.join(main)).or_else(|| file(&package.join(main).join("index")))
}
