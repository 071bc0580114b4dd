//! Keeps the program under test from doing harm. Every process that runs a user's code starts in an [`Enclosure`].
//!
//! A [`Containment`] says what a command's processes may do, and knows what this system can enforce. On Linux each
//! process runs under a supervisor, which is this same executable. Elsewhere there are only throwaway folders.
//!
//! This guards against accidents, such as an invented file name. It is not built to hold code that tries to escape.

mod enclosure;
mod environment;
mod mirror;
mod plan;
mod supervision;

#[cfg(all(target_os = "linux", any(target_arch = "x86_64", target_arch = "aarch64")))]
#[path = "containment/linux.rs"]
mod system;
#[cfg(not(all(target_os = "linux", any(target_arch = "x86_64", target_arch = "aarch64"))))]
#[path = "containment/elsewhere.rs"]
mod system;

use std::io;
use std::path::{Path, PathBuf};

use pertinent_binding::{Access, Denial};
use pertinent_syntax::{Code, Diagnostic};

pub(crate) use enclosure::{Enclosure, Incidents};
pub use environment::PrivateText;
pub(crate) use environment::{optional_variables, withheld_variable, withhold_secrets};
pub(crate) use mirror::original_path;
use plan::Abilities;
pub(crate) use supervision::Supervision;
pub use system::supervise_if_asked;

/// Folders that hold what a project's tools install or build, wherever the user has put them.
const TOOL_FOLDERS: [&str; 4] =
    ["VIRTUAL_ENV", "CONDA_PREFIX", "UV_PROJECT_ENVIRONMENT", "CARGO_TARGET_DIR"];
/// Entries of the project's folder that are searched for links. The limit keeps the cost from growing with it.
const SEARCHED_ENTRIES: usize = 1_000;
/// Where POSIX semaphores live, which even a class that only has a lock may need.
const SHARED_MEMORY: &str = "/dev/shm";

/// Who chose the calls that the program gets.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Occasion {
    /// The user wrote the binding or the command.
    Testing,
    /// Nobody did.
    Exploring,
}

/// What the processes of one command may do.
#[derive(Clone)]
pub struct Containment {
    occasion: Occasion,
    access: Access,
    project: PathBuf,
    home: Option<PathBuf>,
    /// The paths that the user lets the program change.
    listed: Vec<PathBuf>,
    /// The folders in which a driver keeps what it has compiled.
    caches: Vec<PathBuf>,
    /// The folders that must stay as they are, even inside the shared temporary folder.
    guarded: Vec<PathBuf>,
    abilities: Abilities,
}

/// A path with no link in it. Its last parts need not exist.
fn real(path: &Path) -> PathBuf {
    if let Ok(real) = path.canonicalize() {
        return real;
    }
    match (path.parent(), path.file_name()) {
        (Some(parent), Some(name)) => real(parent).join(name),
        _ => path.to_owned(),
    }
}

fn is_below_any(path: &Path, folders: &[PathBuf]) -> bool {
    folders.iter().any(|folder| path.starts_with(folder))
}

/// The project's folder, and the others that belong with it: its repository, its source, what it links to, and the
/// environments of its tools.
fn folders_of_project(project: &Path, roots: &[PathBuf]) -> Vec<PathBuf> {
    let mut folders = vec![project.to_owned()];
    let is_repository =
        |folder: &&Path| folder.join(".git").exists() || folder.join(".hg").exists();
    folders.extend(project.ancestors().find(is_repository).map(Path::to_owned));
    folders.extend(roots.iter().cloned());
    for entry in std::fs::read_dir(project).into_iter().flatten().flatten().take(SEARCHED_ENTRIES) {
        if entry.file_type().is_ok_and(|kind| kind.is_symlink()) {
            folders.push(entry.path());
        }
    }
    folders.extend(
        TOOL_FOLDERS.iter().filter_map(std::env::var_os).map(|folder| project.join(folder)),
    );
    folders
}

pub(crate) fn no_private_folder(error: &io::Error) -> Diagnostic {
    Diagnostic::new(
        Code::Binding,
        None,
        format!("cannot make a private folder for the program: {error}"),
    )
    .help("set TMPDIR to a folder that can be written to")
}

impl Containment {
    fn new(occasion: Occasion, project: &Path, access: &Access) -> Containment {
        let project = real(&Path::new(".").join(project));
        let home = std::env::home_dir().and_then(|home| home.canonicalize().ok());
        let mut listed = Vec::new();
        for path in &access.writes {
            let absolute = match (path.strip_prefix("~"), &home) {
                (Ok(below_home), Some(home)) => home.join(below_home),
                _ => project.join(path),
            };
            listed.push(real(&absolute));
        }
        Containment {
            occasion,
            access: access.clone(),
            project,
            home,
            listed,
            caches: Vec::new(),
            guarded: Vec::new(),
            abilities: Abilities::default(),
        }
    }

    /// For a program that the user has bound or named. `roots` are the folders of its source.
    pub fn for_testing(
        project: &Path,
        roots: &[PathBuf],
        access: &Access,
    ) -> Result<Containment, Diagnostic> {
        let mut containment = Containment::new(Occasion::Testing, project, access);
        if access.is_unconfined {
            return Ok(containment);
        }
        let mut guarded = folders_of_project(&containment.project, roots);
        guarded.extend(containment.home.clone());
        let mut guarded: Vec<PathBuf> =
            guarded.iter().filter_map(|folder| folder.canonicalize().ok()).collect();
        // The root of the file system cannot be covered, and is denied in any case.
        guarded.retain(|folder| folder.is_dir() && folder.parent().is_some());
        guarded.retain(|folder| !is_below_any(folder, &containment.listed));
        guarded.sort();
        guarded.dedup();
        containment.abilities =
            system::abilities(&guarded).map_err(|error| no_private_folder(&error))?;
        containment.guarded = guarded;
        Ok(containment)
    }

    /// For a class that gets calls which nobody chose. It is an error if the system cannot hold that.
    pub fn for_exploring(project: &Path, access: &Access) -> Result<Containment, Diagnostic> {
        let mut containment = Containment::new(Occasion::Exploring, project, access);
        let shared_memory = Path::new(SHARED_MEMORY).canonicalize().ok();
        let mut covered: Vec<PathBuf> = shared_memory.into_iter().collect();
        covered
            .retain(|folder| !access.is_unconfined && !is_below_any(folder, &containment.listed));
        containment.abilities =
            system::abilities(&covered).map_err(|error| no_private_folder(&error))?;
        match containment.abilities.lacking_for_exploring() {
            Some(lacking) if !access.is_unconfined => {
                let message =
                    format!("this system cannot contain the class, since it lacks {lacking}");
                Err(Diagnostic::new(Code::Denied, None, message).help(
                    "nothing was run; if no method can delete a file, send a message or do other harm here, \
                     add `--unconfined`",
                ))
            }
            _ => Ok(containment),
        }
    }

    /// Lets a driver keep what it compiles in some folders.
    pub(crate) fn with_caches(mut self, caches: &[PathBuf]) -> Containment {
        let made = caches.iter().filter(|folder| std::fs::create_dir_all(folder).is_ok());
        self.caches.extend(made.map(|folder| real(folder)));
        self
    }

    pub(crate) fn is_for_testing(&self) -> bool {
        self.occasion == Occasion::Testing
    }

    /// Is it known which files and addresses the program has used?
    pub fn sees_contacts(&self) -> bool {
        self.abilities.can_watch
    }

    /// The set-up error for an operation that was denied.
    pub(crate) fn error(&self, denial: &Denial) -> Diagnostic {
        let help = match self.occasion {
            Occasion::Testing => denial.way_to_allow_in_tests(&self.project, self.access.table),
            Occasion::Exploring => format!("to allow that, add `{}`", denial.flag()),
        };
        Diagnostic::new(Code::Denied, None, format!("the program was kept from {denial}"))
            .help(help)
    }
}
