//! Finds the file that a JavaScript import names.
//!
//! A package's entry is known only if its `package.json` names one file for every way of importing it.

use std::fs;
use std::path::{Path, PathBuf};

pub fn is_relative(module: &str) -> bool {
    module.starts_with(['.', '/'])
}

pub fn is_source(path: &Path) -> bool {
    path.extension().is_some_and(|it| it == "js" || it == "mjs" || it == "cjs" || it == "jsx")
}

/// The folder of the package that a bare name is in, and the path within it.
pub fn package<'a>(module: &'a str, folder: &Path) -> Option<(PathBuf, &'a str)> {
    let end = module.match_indices('/').nth(usize::from(module.starts_with('@'))).map_or(module.len(), |(at, _)| at);
    let found = folder.ancestors().map(|it| it.join("node_modules").join(&module[..end])).find(|it| it.is_dir())?;
    Some((found.canonicalize().ok()?, module[end..].trim_start_matches('/')))
}

pub fn find(module: &str, folder: &Path) -> Option<PathBuf> {
    if is_relative(module) {
        return file(&folder.join(module)).or_else(|| entry(&folder.join(module)));
    }
    match package(module, folder)? {
        (package, "") => entry(&package),
        (package, within) => file(&package.join(within)),
    }
}

fn file(path: &Path) -> Option<PathBuf> {
    let with = |extension: &&str| PathBuf::from(format!("{}{extension}", path.display()));
    ["", ".js", ".json", ".mjs", ".cjs"].iter().map(with).find(|it| it.is_file())
}

fn entry(package: &Path) -> Option<PathBuf> {
    let text = fs::read_to_string(package.join("package.json")).unwrap_or_default();
    let manifest: serde_json::Value = serde_json::from_str(&text).unwrap_or_default();
    let main = match manifest.get("exports") {
        Some(exports) => exports.get(".").unwrap_or(exports).as_str()?,
        None => manifest["main"].as_str().unwrap_or("index"),
    };
    file(&package.join(main)).or_else(|| file(&package.join(main).join("index")))
}
