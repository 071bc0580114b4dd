//! What the toolchains share: the paths of a project, and of the programs that it names.

use std::path::{Path, PathBuf};

use pertinent_binding::{Located, Target};

/// The entries of `path`, made absolute.
pub(crate) fn search_path(target: &Target, folder: &Path) -> Vec<PathBuf> {
    target.path.iter().map(|path| folder.join(&path.value)).collect()
}

/// A program that `pertinent.toml` names: by its path from the project's folder, or by a name to look up.
pub(crate) fn program(name: &Located<String>, folder: &Path) -> PathBuf {
    let is_path = Path::new(&name.value).components().nth(1).is_some();
    if is_path { folder.join(&name.value) } else { PathBuf::from(&name.value) }
}
