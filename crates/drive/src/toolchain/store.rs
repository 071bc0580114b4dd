//! A cache of folders that are built once and kept, each named after a hash of all its inputs.
//!
//! A folder appears whole or not at all, so several runs can share a store without a lock. Nothing
//! is ever invalidated: other inputs lead to another folder, and one that goes unused is deleted.

use std::fs::{self, File};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::io;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use pertinent_syntax::{Code, Diagnostic};

use crate::errors::Errors;
use crate::kept::{KEPT_FOLDER, make_kept_folder};

/// How long a folder that no run uses is kept. Three days outlast a weekend, and still keep the
/// builds of old versions from piling up.
const LONGEST_IDLE_TIME: Duration = Duration::from_secs(3 * 24 * 60 * 60);

/// The name of a file, and its text.
pub type NamedText<'t> = (&'t str, &'t str);

pub struct Store {
    root: PathBuf,
    /// The project in whose `.pertinent` the store lies, if it lies in one.
    project: Option<PathBuf>,
}

impl Store {
    /// The store for one kind of thing that belongs to a project.
    pub fn of_project(project: &Path, kind: &str) -> Store {
        Store { root: project.join(KEPT_FOLDER).join(kind), project: Some(project.to_owned()) }
    }

    /// The store for one kind of thing that all of the user's projects share. If the user has no
    /// cache that can be written to, this is the project's store.
    pub fn of_user(project: &Path, kind: &str) -> Store {
        match user_cache() {
            Some(cache) if is_writable(&cache) => Store { root: cache.join(kind), project: None },
            _ => Store::of_project(project, kind),
        }
    }

    /// The folder for some inputs. If there is none yet, `build` is given an empty one to fill.
    pub fn folder(
        &self,
        inputs: impl Hash,
        build: impl FnOnce(&Path) -> Result<(), Errors>,
    ) -> Result<PathBuf, Errors> {
        let store_error = |error: io::Error| unwritable(&self.root, &error);
        if let Some(project) = &self.project {
            make_kept_folder(project).map_err(store_error)?;
        }
        let folder = self.root.join(format!("{:016x}", fingerprint(inputs)));
        if folder.is_dir() {
            // The time of modification records the last use, which keeps the folder from deletion.
            _ = File::open(&folder).and_then(|opened| opened.set_modified(SystemTime::now()));
            return Ok(folder);
        }

        fs::create_dir_all(&self.root).map_err(store_error)?;
        let draft = tempfile::tempdir_in(&self.root).map_err(store_error)?;
        build(draft.path())?;
        self.delete_idle_folders();
        match fs::rename(draft.path(), &folder) {
            // If the folder exists after all, another run has been quicker, and that one will do.
            Err(error) if !folder.is_dir() => Err(unwritable(&folder, &error)),
            _ => Ok(folder),
        }
    }

    /// A folder that starts with just these files.
    pub fn folder_with(&self, files: &[NamedText]) -> Result<PathBuf, Errors> {
        self.folder(files, |draft| write_files(draft, files).map(drop))
    }

    fn delete_idle_folders(&self) {
        let Ok(entries) = fs::read_dir(&self.root) else { return };
        for entry in entries.flatten() {
            if let Ok(last_used) = entry.metadata().and_then(|metadata| metadata.modified())
                && last_used.elapsed().is_ok_and(|idle| idle > LONGEST_IDLE_TIME)
            {
                _ = fs::remove_dir_all(entry.path());
            }
        }
    }
}

/// This tool's folder in the user's cache, by the conventions of Linux and of Windows.
fn user_cache() -> Option<PathBuf> {
    let folder_in =
        |variable| std::env::var_os(variable).map(PathBuf::from).filter(|path| path.is_absolute());
    let cache = folder_in("XDG_CACHE_HOME")
        .or_else(|| folder_in("LOCALAPPDATA"))
        .or_else(|| Some(folder_in("HOME")?.join(".cache")))?;
    Some(cache.join("pertinent"))
}

/// Makes a folder if need be, and tries to write in it.
fn is_writable(folder: &Path) -> bool {
    fs::create_dir_all(folder).is_ok() && tempfile::tempfile_in(folder).is_ok()
}

/// A hash that is the same in every run of one build of this tool.
pub fn fingerprint(inputs: impl Hash) -> u64 {
    let mut hasher = DefaultHasher::new();
    inputs.hash(&mut hasher);
    hasher.finish()
}

/// Something to hash that changes when a file does, and that takes no reading of its contents.
pub fn stamp(file: &Path) -> impl Hash {
    let size_and_time = file.metadata().ok().map(|found| (found.len(), found.modified().ok()));
    (file, size_and_time)
}

/// Writes files into a folder, and returns their paths.
pub fn write_files(folder: &Path, files: &[NamedText]) -> Result<Vec<PathBuf>, Errors> {
    let mut paths = Vec::new();
    for (name, text) in files {
        let path = folder.join(name);
        fs::write(&path, text).map_err(|error| unwritable(&path, &error))?;
        paths.push(path);
    }
    Ok(paths)
}

/// The error for a file or a folder in a store that cannot be written.
pub fn unwritable(path: &Path, error: &io::Error) -> Errors {
    let message = format!("cannot write `{}`: {error}", path.display());
    let help = "the driver is built there, so that folder must be writable";
    vec![Diagnostic::new(Code::Input, None, message).help(help)]
}
