//! Folders that are built once and kept, each named after all that went into it.
//!
//! A folder appears whole or not at all, so several runs can share a store.

use std::fs::{self, File};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use pertinent_syntax::{Code, Diagnostic};

use super::Errors;
use crate::kept::{KEPT_FOLDER, make_kept_folder};

/// How long a folder that no run uses is kept.
const KEPT: Duration = Duration::from_secs(3 * 24 * 60 * 60);

pub struct Store {
    root: PathBuf,
    /// The project in whose `.pertinent` it lies, if it does.
    project: Option<PathBuf>,
}

pub fn fingerprint(inputs: impl Hash) -> u64 {
    let mut hasher = DefaultHasher::new();
    inputs.hash(&mut hasher);
    hasher.finish()
}

/// What changes when a file does.
pub fn stamp(file: &Path) -> (&Path, Option<(u64, Option<SystemTime>)>) {
    (file, file.metadata().ok().map(|metadata| (metadata.len(), metadata.modified().ok())))
}

pub fn unwritable(path: &Path, error: &std::io::Error) -> Errors {
    let error =
        Diagnostic::new(Code::Input, None, format!("cannot write `{}`: {error}", path.display()));
    vec![error.help("the driver is built there, so that folder must be writable")]
}

/// Writes files, each given as its name and its text, and returns their paths.
pub fn unpack(folder: &Path, files: &[(&str, &str)]) -> Result<Vec<PathBuf>, Errors> {
    let write = |(name, text): &(&str, &str)| {
        let path = folder.join(name);
        fs::write(&path, text).map_err(|error| unwritable(&path, &error)).map(|()| path)
    };
    files.iter().map(write).collect()
}

impl Store {
    pub fn of_project(project: &Path, kind: &str) -> Store {
        Store { root: project.join(KEPT_FOLDER).join(kind), project: Some(project.to_owned()) }
    }

    /// For what all of the user's projects share. If the user has nowhere to keep that, it is the project's.
    pub fn of_user(project: &Path, kind: &str) -> Store {
        let variable =
            |name| std::env::var_os(name).map(PathBuf::from).filter(|path| path.is_absolute());
        let cache = variable("XDG_CACHE_HOME").or(variable("LOCALAPPDATA"));
        let shared = cache
            .or(variable("HOME").map(|home| home.join(".cache")))
            .map(|cache| cache.join("pertinent"));
        let is_writable = |folder: &Path| {
            fs::create_dir_all(folder).and_then(|()| tempfile::tempfile_in(folder)).is_ok()
        };
        match shared {
            Some(shared) if is_writable(&shared) => {
                Store { root: shared.join(kind), project: None }
            }
            _ => Store::of_project(project, kind),
        }
    }

    /// The folder for some inputs. If there is none yet, `build` fills an empty one.
    pub fn folder(
        &self,
        inputs: impl Hash,
        build: impl FnOnce(&Path) -> Result<(), Errors>,
    ) -> Result<PathBuf, Errors> {
        if let Some(project) = &self.project {
            make_kept_folder(project).map_err(|error| unwritable(&self.root, &error))?;
        }
        let folder = self.root.join(format!("{:016x}", fingerprint(inputs)));
        if folder.is_dir() {
            _ = File::open(&folder).and_then(|used| used.set_modified(SystemTime::now()));
            return Ok(folder);
        }
        let draft = fs::create_dir_all(&self.root).and_then(|()| tempfile::tempdir_in(&self.root));
        let draft = draft.map_err(|error| unwritable(&self.root, &error))?;
        build(draft.path())?;
        self.prune();
        match fs::rename(draft.path(), &folder) {
            // Another run may have been quicker.
            Err(error) if !folder.is_dir() => Err(unwritable(&folder, &error)),
            _ => Ok(folder),
        }
    }

    fn prune(&self) {
        for entry in fs::read_dir(&self.root).into_iter().flatten().flatten() {
            let used = entry.metadata().and_then(|metadata| metadata.modified()).ok();
            if used.and_then(|used| used.elapsed().ok()).is_some_and(|idle| idle > KEPT) {
                _ = fs::remove_dir_all(entry.path());
            }
        }
    }
}
