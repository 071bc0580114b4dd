//! Finds the file of a Python module.
//!
//! Blind spot: import hooks other than setuptools' editable installs.

use std::fs;
use std::path::{Path, PathBuf};

/// Where a dotted module is, as a path with no extension, for each folder that it could be under.
pub fn places(module: &str, importer: &Path, search: &[PathBuf]) -> Vec<PathBuf> {
    let name = module.trim_start_matches('.');
    let under = |folder: &Path| {
        name.split('.')
            .filter(|it| !it.is_empty())
            .fold(folder.to_owned(), |path, it| path.join(it))
    };
    match module.len() - name.len() {
        0 => search.iter().map(|folder| under(folder)).collect(),
        dots => importer.ancestors().nth(dots).map(under).into_iter().collect(),
    }
}

pub fn find(module: &str, importer: &Path, search: &[PathBuf]) -> Option<PathBuf> {
    let places = places(module, importer, search).into_iter();
    places
        .flat_map(|place| [place.join("__init__.py"), place.with_extension("py")])
        .find(|path| path.is_file())
}

pub fn join(module: &str, name: &str) -> String {
    if module.is_empty() || module.ends_with('.') {
        format!("{module}{name}")
    } else {
        format!("{module}.{name}")
    }
}

/// The folders that hold the packages which setuptools' finders in `library` map to their source.
pub fn editable(library: &Path) -> Vec<PathBuf> {
    let mut folders = Vec::new();
    for entry in fs::read_dir(library).into_iter().flatten().flatten() {
        if entry
            .file_name()
            .to_str()
            .is_some_and(|name| name.starts_with("__editable__") && name.ends_with(".py"))
        {
            let text = fs::read_to_string(entry.path()).unwrap_or_default();
            let mapping = text.lines().find(|line| line.starts_with("MAPPING")).unwrap_or_default();
            folders.extend(
                mapping
                    .split('\'')
                    .skip(3)
                    .step_by(4)
                    .filter_map(|it| Some(Path::new(it).parent()?.to_owned())),
            );
        }
    }
    folders.sort();
    folders
}

/// The file of an extension module, or of one that has only its bytecode.
pub fn compiled(module: &str, importer: &Path, search: &[PathBuf]) -> Option<PathBuf> {
    places(module, importer, search).into_iter().find_map(|place| {
        let stem = format!("{}.", place.file_name()?.to_str()?);
        let is_it = |name: &str| {
            name.starts_with(&stem) && [".so", ".pyd", ".pyc"].iter().any(|it| name.ends_with(it))
        };
        let entries = fs::read_dir(place.parent()?).ok()?.flatten();
        entries
            .filter(|entry| entry.file_name().to_str().is_some_and(is_it))
            .map(|entry| entry.path())
            .min()
    })
}
