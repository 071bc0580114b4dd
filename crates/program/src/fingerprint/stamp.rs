//! Hashes of what is not read as source: installed packages, and data files.

use std::collections::{BTreeSet, HashSet};
use std::fs;
use std::io::Read;
use std::path::{Path, PathBuf};

use walkdir::{DirEntry, WalkDir};
use xxhash_rust::xxh3::{Xxh3, xxh3_128};

use crate::sources::{Sources, holds_packages};
use crate::tree::among;

/// Larger data files are known by size and time, and so are all those of a project that has more in all.
const MAX_DATA: u64 = 16 << 20;
const MAX_ALL_DATA: u64 = 128 << 20;

/// What marks the top of a package.
const MANIFESTS: &str =
    "pom.xml build.gradle build.gradle.kts package.json pyproject.toml setup.py";
const OUTPUT_FOLDERS: &str = "build target dist out log logs tmp coverage htmlcov docs";
const OUTPUT_EXTENSIONS: &str =
    "class pyc log out tmp bak orig pid db db-journal db-shm db-wal sqlite sqlite3";
const OWN_FILES: &str = "pertinent.toml equivalent-mutants.txt";
const OWN_EXTENSIONS: &str = "coopn casl hml purposes aut";

fn stamp(path: &Path, hasher: &mut Xxh3) {
    let Ok(metadata) = fs::metadata(path) else { return };
    let time =
        metadata.modified().ok().and_then(|time| time.duration_since(std::time::UNIX_EPOCH).ok());
    hasher.update(path.file_name().unwrap_or_default().as_encoded_bytes());
    hasher.update(&metadata.len().to_le_bytes());
    hasher.update(&time.unwrap_or_default().as_nanos().to_le_bytes());
}

/// The folders of installed packages that a path is in or can import from.
pub fn stores(path: &Path) -> impl Iterator<Item = PathBuf> {
    let is_node = path.iter().any(|it| it == "node_modules");
    let beside =
        path.ancestors().map(|it| it.join("node_modules")).filter(move |it| is_node && it.is_dir());
    path.ancestors().filter(|it| holds_packages(it)).map(Path::to_owned).chain(beside)
}

/// The sizes and times of all the files in a folder of installed packages, since any of those may use any other.
pub fn store(folder: &Path) -> u128 {
    let mut hasher = Xxh3::new();
    // Tools keep their caches in hidden folders, but pnpm keeps the packages in one.
    let is_wanted = |entry: &DirEntry| {
        let name = entry.file_name().to_string_lossy();
        name != "__pycache__" && (entry.depth() != 1 || !name.starts_with('.') || name == ".pnpm")
    };
    let files = WalkDir::new(folder).sort_by_file_name().into_iter().filter_entry(is_wanted);
    files
        .flatten()
        .filter(|it| !it.path().is_dir())
        .for_each(|file| stamp(file.path(), &mut hasher));
    hasher.digest128()
}

/// Is it a file or a folder that builds, runs, tools or pertinent write, or that is only for people?
fn is_passed_over(entry: &DirEntry, project: &Path) -> bool {
    let (path, name) = (entry.path(), entry.file_name().to_string_lossy());
    let is_at_top = || {
        path.parent() == Some(project)
            || MANIFESTS.split(' ').any(|it| path.with_file_name(it).exists())
    };
    let extension = path.extension().unwrap_or_default().to_string_lossy().to_lowercase();
    if entry.file_type().is_dir() {
        return name.starts_with('.')
            || holds_packages(path)
            || name == "__pycache__"
            || extension == "egg-info"
            || ["pyvenv.cfg", "CACHEDIR.TAG", "conda-meta"]
                .iter()
                .any(|it| path.join(it).exists())
            || (among(OUTPUT_FOLDERS, &name) && is_at_top());
    }
    let is_of = |extensions: &str| !extension.is_empty() && among(extensions, &extension);
    (name.starts_with('.') && !name.starts_with(".env"))
        || name.ends_with('~')
        || among(OWN_FILES, &name)
        || is_of(OWN_EXTENSIONS)
        || is_of(OUTPUT_EXTENSIONS)
        || (is_of("md rst") && is_at_top())
}

/// Is it a test runner's report in JUnit XML? That can have any name.
fn is_test_report(path: &Path) -> bool {
    let mut start = Vec::new();
    _ = fs::File::open(path).and_then(|file| file.take(512).read_to_end(&mut start));
    let start = String::from_utf8_lossy(&start);
    start.contains("<?xml") && start.contains("<testsuite")
}

/// Every file under some folders that a program may read as data.
pub fn data_under(sources: &Sources, starts: &BTreeSet<PathBuf>) -> u128 {
    let (mut files, mut walked, mut bytes) = (BTreeSet::new(), HashSet::new(), 0);
    for start in starts {
        let walk = WalkDir::new(start).follow_links(true).into_iter().filter_entry(|entry| {
            (entry.depth() == 0 || !is_passed_over(entry, &sources.folder))
                && (!entry.file_type().is_dir() || walked.insert(entry.path().to_owned()))
        });
        for entry in
            walk.flatten().filter(|it| it.file_type().is_file() && !sources.is_source(it.path()))
        {
            if !(sources.is_output)(entry.path()) && !is_test_report(entry.path()) {
                bytes += entry.metadata().map_or(0, |it| it.len());
                files.insert(entry.into_path());
            }
        }
    }
    let mut hasher = Xxh3::new();
    for path in files {
        hasher.update(sources.label(&path).as_bytes());
        match (bytes <= MAX_ALL_DATA).then(|| data(&path)).flatten() {
            Some(hash) => hasher.update(&hash.to_le_bytes()),
            None => stamp(&path, &mut hasher),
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
    let names = || {
        strings
            .iter()
            .map(|it| it.trim_start_matches('/'))
            .filter(|it| it.contains(char::is_alphanumeric))
    };
    let inner: Vec<_> = folders
        .iter()
        .flat_map(|folder| names().map(|it| folder.join(it)))
        .filter(|it| it.is_dir())
        .collect();
    let folders = folders.iter().copied().chain(inner.iter().map(PathBuf::as_path));
    folders
        .flat_map(|folder| names().map(|name| folder.join(name)))
        .filter(|path| path.is_file())
        .collect()
}
