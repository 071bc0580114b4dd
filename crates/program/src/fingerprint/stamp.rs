//! Hashes of what is not read as source: installed packages, and data files.
//!
//! A small data file is hashed by its contents. All else is hashed by its *stamp*, which is its
//! name, size and time of change.

use std::collections::{BTreeSet, HashSet};
use std::fs;
use std::io::Read;
use std::path::{Path, PathBuf};
use std::time::UNIX_EPOCH;

use walkdir::{DirEntry, WalkDir};
use xxhash_rust::xxh3::{Xxh3, xxh3_128};

use crate::names::among;
use crate::sources::{ProjectSources, is_package_store};

/// A larger data file is hashed by its stamp. Contents outlast a fresh checkout, which a stamp does
/// not, but they have to be read on every run.
const MAX_FILE_BYTES: u64 = 16 << 20;

/// If a project has more data than this in all, each of its files is hashed by its stamp.
const MAX_TOTAL_BYTES: u64 = 128 << 20;

/// How much of a file is read to see whether it is a test report. That leaves room for the XML
/// declaration and the opening tag.
const REPORT_HEAD_BYTES: u64 = 512;

/// The files that mark the top folder of a package.
const MANIFESTS: &str =
    "pom.xml build.gradle build.gradle.kts package.json pyproject.toml setup.py";

/// The files that mark a folder as an environment or a cache.
const TOOL_FOLDER_MARKERS: [&str; 3] = ["pyvenv.cfg", "CACHEDIR.TAG", "conda-meta"];

/// The folders that hold no data if they are at the top of a package.
const OUTPUT_FOLDERS: &str = "build target dist out log logs tmp coverage htmlcov docs";

const OUTPUT_EXTENSIONS: &str =
    "class pyc log out tmp bak orig pid db db-journal db-shm db-wal sqlite sqlite3";

/// Pertinent's inputs, which the program under test does not read.
const PERTINENT_FILES: &str = "pertinent.toml equivalent-mutants.txt";
const PERTINENT_EXTENSIONS: &str = "coopn casl hml purposes aut";

fn add_stamp(path: &Path, hasher: &mut Xxh3) {
    let Ok(metadata) = fs::metadata(path) else { return };
    let modified = metadata.modified().ok().and_then(|time| time.duration_since(UNIX_EPOCH).ok());
    hasher.update(path.file_name().unwrap_or_default().as_encoded_bytes());
    hasher.update(&metadata.len().to_le_bytes());
    hasher.update(&modified.unwrap_or_default().as_nanos().to_le_bytes());
}

/// The folders of installed packages that a path is in, or can import from.
pub fn reachable_stores(path: &Path) -> Vec<PathBuf> {
    let enclosing = path.ancestors().filter(|folder| is_package_store(folder));
    let mut stores: Vec<_> = enclosing.map(Path::to_owned).collect();

    // A package in `node_modules` can import from the `node_modules` of every folder above it.
    if path.iter().any(|component| component == "node_modules") {
        let beside = path.ancestors().map(|folder| folder.join("node_modules"));
        stores.extend(beside.filter(|store| store.is_dir()));
    }
    stores
}

/// Hashes the stamps of all the files in a folder of installed packages, since any of the packages
/// may use any other.
pub fn hash_store(folder: &Path) -> u128 {
    let is_entered = |entry: &DirEntry| {
        let name = entry.file_name().to_string_lossy();
        // Tools keep their caches in hidden folders, but pnpm keeps the packages in one.
        let is_tool_cache = entry.depth() == 1 && name.starts_with('.') && name != ".pnpm";
        !is_tool_cache && name != "__pycache__"
    };

    let mut hasher = Xxh3::new();
    let walk = WalkDir::new(folder).sort_by_file_name();
    for entry in walk.into_iter().filter_entry(is_entered).flatten() {
        if !entry.path().is_dir() {
            add_stamp(entry.path(), &mut hasher);
        }
    }
    hasher.digest128()
}

/// Whether a file or a folder cannot be the program's data: builds, runs, tools or pertinent write
/// it, or it is only for people.
fn is_passed_over(entry: &DirEntry, project: &Path) -> bool {
    let path = entry.path();
    let name = entry.file_name().to_string_lossy();
    let extension = path.extension().unwrap_or_default().to_string_lossy().to_lowercase();
    let is_at_top = || {
        path.parent() == Some(project)
            || MANIFESTS.split(' ').any(|manifest| path.with_file_name(manifest).exists())
    };

    if entry.file_type().is_dir() {
        return name.starts_with('.')
            || is_package_store(path)
            || name == "__pycache__"
            || extension == "egg-info"
            || TOOL_FOLDER_MARKERS.iter().any(|marker| path.join(marker).exists())
            || (among(OUTPUT_FOLDERS, &name) && is_at_top());
    }
    (name.starts_with('.') && !name.starts_with(".env"))
        || name.ends_with('~')
        || among(PERTINENT_FILES, &name)
        || among(PERTINENT_EXTENSIONS, &extension)
        || among(OUTPUT_EXTENSIONS, &extension)
        || (among("md rst", &extension) && is_at_top())
}

/// Whether a file is a test runner's report in JUnit XML. Such a report can have any name.
fn is_test_report(path: &Path) -> bool {
    let mut head = Vec::new();
    let read =
        fs::File::open(path).and_then(|file| file.take(REPORT_HEAD_BYTES).read_to_end(&mut head));
    let head = String::from_utf8_lossy(&head);
    read.is_ok() && head.contains("<?xml") && head.contains("<testsuite")
}

/// Hashes every file under some folders that a program may read as data. `is_output` recognises the
/// files that pertinent wrote.
pub fn hash_data_under(
    sources: &ProjectSources,
    folders: &BTreeSet<PathBuf>,
    is_output: fn(&Path) -> bool,
) -> u128 {
    let mut files = BTreeSet::new();
    let mut total_bytes = 0;
    // One of the folders may lie inside another.
    let mut walked = HashSet::new();
    for folder in folders {
        let is_entered = |entry: &DirEntry| {
            if entry.depth() > 0 && is_passed_over(entry, &sources.folder) {
                return false;
            }
            !entry.file_type().is_dir() || walked.insert(entry.path().to_owned())
        };
        let walk = WalkDir::new(folder).follow_links(true);
        for entry in walk.into_iter().filter_entry(is_entered).flatten() {
            let path = entry.path();
            let is_data = entry.file_type().is_file()
                && !sources.is_source(path)
                && !is_output(path)
                && !is_test_report(path);
            if is_data {
                total_bytes += entry.metadata().map_or(0, |metadata| metadata.len());
                files.insert(entry.into_path());
            }
        }
    }

    let mut hasher = Xxh3::new();
    for path in files {
        hasher.update(sources.label(&path).as_bytes());
        if total_bytes <= MAX_TOTAL_BYTES
            && let Some(hash) = hash_data_file(&path)
        {
            hasher.update(&hash.to_le_bytes());
        } else {
            add_stamp(&path, &mut hasher);
        }
    }
    hasher.digest128()
}

/// The hash of one data file, or `None` if it cannot be read.
pub fn hash_data_file(path: &Path) -> Option<u128> {
    if fs::metadata(path).ok()?.len() <= MAX_FILE_BYTES {
        return Some(xxh3_128(&fs::read(path).ok()?));
    }
    let mut hasher = Xxh3::new();
    add_stamp(path, &mut hasher);
    Some(hasher.digest128())
}

/// The files that the strings of a source file name. A name counts from any of `folders`, or from
/// a folder in one of those that another of the strings names.
pub fn named_files(strings: &BTreeSet<String>, folders: &[&Path]) -> BTreeSet<PathBuf> {
    let names: Vec<&str> = strings
        .iter()
        .map(|string| string.trim_start_matches('/'))
        .filter(|name| name.contains(char::is_alphanumeric))
        .collect();
    let named_in = |folder: &Path| names.iter().map(|name| folder.join(name)).collect::<Vec<_>>();

    let mut files = BTreeSet::new();
    for path in folders.iter().flat_map(|folder| named_in(folder)) {
        if path.is_dir() {
            files.extend(named_in(&path).into_iter().filter(|inner| inner.is_file()));
        } else if path.is_file() {
            files.insert(path);
        }
    }
    files
}
