//! Hashes of what is not read as source: installed packages, and data files.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

use walkdir::WalkDir;
use xxhash_rust::xxh3::{Xxh3, xxh3_128};

/// Larger data files are known by size and time.
const MAX_DATA: u64 = 16 << 20;

fn stamp(path: &Path, hasher: &mut Xxh3) {
    let Ok(metadata) = fs::metadata(path) else { return };
    let time = metadata.modified().ok().and_then(|time| time.duration_since(std::time::UNIX_EPOCH).ok());
    hasher.update(path.file_name().unwrap_or_default().as_encoded_bytes());
    hasher.update(&metadata.len().to_le_bytes());
    hasher.update(&time.unwrap_or_default().as_nanos().to_le_bytes());
}

/// The sizes and times of a package's files. The packages that it uses in turn are covered by the installer's
/// records of all that lie beside it.
pub fn package(path: &Path) -> u128 {
    let mut hasher = Xxh3::new();
    let files = WalkDir::new(path).sort_by_file_name().into_iter().filter_entry(|it| it.file_name() != "__pycache__");
    files.flatten().filter(|it| !it.file_type().is_dir()).for_each(|file| stamp(file.path(), &mut hasher));
    for folder in path.ancestors().skip(1).take(2) {
        let beside: BTreeSet<_> = fs::read_dir(folder).into_iter().flatten().flatten().map(|it| it.path()).collect();
        for other in beside {
            if folder.ends_with("node_modules") {
                stamp(&if other.is_dir() { other.join("package.json") } else { other }, &mut hasher);
            } else if other.extension().is_some_and(|it| it == "dist-info" || it == "egg-info") {
                stamp(&other, &mut hasher);
            }
        }
    }
    hasher.digest128()
}

pub fn data(path: &Path) -> Option<u128> {
    if fs::metadata(path).ok()?.len() <= MAX_DATA {
        return Some(xxh3_128(&fs::read(path).ok()?));
    }
    let mut hasher = Xxh3::new();
    stamp(path, &mut hasher);
    Some(hasher.digest128())
}

/// The files that a source's strings name, from any of `folders` or from a folder in one that another string names.
pub fn named_files(strings: &BTreeSet<String>, folders: &[&Path]) -> BTreeSet<PathBuf> {
    let names = || strings.iter().map(|it| it.trim_start_matches('/')).filter(|it| it.contains(char::is_alphanumeric));
    let inner: Vec<_> =
        folders.iter().flat_map(|folder| names().map(|it| folder.join(it))).filter(|it| it.is_dir()).collect();
    let folders = folders.iter().copied().chain(inner.iter().map(PathBuf::as_path));
    folders.flat_map(|folder| names().map(|name| folder.join(name))).filter(|path| path.is_file()).collect()
}
