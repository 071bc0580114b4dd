//! Keeps the program under test from doing harm.
//!
//! A [`Containment`] says what the processes of one command may do, and knows what this system can
//! enforce. Every process that runs a user's code starts in an [`Enclosure`] made from it. On Linux
//! each such process runs under a *supervisor*, which is this same executable started again. On
//! other systems the only protection is a throwaway copy of the project.
//!
//! A *layer* is an overlay mount that covers a folder and takes the writes to it. A *listed* path
//! is one that the user lets the program change for real, by `writes` or `--allow-write`.
//!
//! This guards against accidents, such as an invented file name. It is not built to hold code that
//! tries to escape.

mod enclosure;
mod environment;
mod mirror;
mod plan;
mod private_text;
mod supervision;

#[cfg(all(target_os = "linux", any(target_arch = "x86_64", target_arch = "aarch64")))]
#[path = "containment/linux.rs"]
mod system;
#[cfg(not(all(target_os = "linux", any(target_arch = "x86_64", target_arch = "aarch64"))))]
#[path = "containment/elsewhere.rs"]
mod system;

use std::fs::{self, DirEntry};
use std::io;
use std::path::{Path, PathBuf};

use pertinent_binding::{Access, Denial};
use pertinent_syntax::{Code, Diagnostic};

pub(crate) use enclosure::{Enclosure, Incidents};
pub(crate) use environment::{optional_variables, withheld_variable, withhold_secrets};
pub(crate) use mirror::original_path;
use plan::Abilities;
pub use private_text::PrivateText;
pub(crate) use supervision::Supervision;
pub use system::supervise_if_asked;

/// The environment variables that name where a project's tools install or build things.
const TOOL_FOLDER_VARIABLES: [&str; 4] =
    ["VIRTUAL_ENV", "CONDA_PREFIX", "UV_PROJECT_ENVIRONMENT", "CARGO_TARGET_DIR"];
/// How many entries at the top of the project's folder are searched for links. It is more than most
/// projects have there, and keeps a huge folder from slowing every start.
const SEARCHED_ENTRIES: usize = 1_000;
/// Where POSIX semaphores live, which even a class that only has a lock may need.
const SHARED_MEMORY: &str = "/dev/shm";

/// Who chose the calls that the program gets.
#[derive(Clone, Copy, PartialEq, Eq)]
enum ContainmentMode {
    /// The user wrote the binding or the command, so the program may see the project.
    Testing,
    /// `explore` invents the calls, so the program is cut off from all that it could harm.
    Exploring,
}

/// What the processes of one command may do.
#[derive(Clone)]
pub struct Containment {
    mode: ContainmentMode,
    /// What the user has allowed.
    access: Access,
    /// The real path of the project's folder.
    project: PathBuf,
    /// The real path of the user's home folder.
    home: Option<PathBuf>,
    /// The paths that the user lets the program change.
    listed: Vec<PathBuf>,
    /// The folders in which a driver keeps what it has compiled.
    caches: Vec<PathBuf>,
    /// The folders that must stay as they are, even inside the shared temporary folder.
    guarded: Vec<PathBuf>,
    abilities: Abilities,
}

/// Resolves every link in a path. The last parts of the path need not exist.
fn real_path(path: &Path) -> PathBuf {
    if let Ok(resolved) = path.canonicalize() {
        return resolved;
    }
    match (path.parent(), path.file_name()) {
        (Some(parent), Some(name)) => real_path(parent).join(name),
        _ => path.to_owned(),
    }
}

/// The entries of a folder that can be read. A folder that cannot be read has none.
fn readable_entries(folder: impl AsRef<Path>) -> impl Iterator<Item = DirEntry> {
    let listing = fs::read_dir(folder).into_iter().flatten();
    listing.filter_map(Result::ok)
}

fn is_below_any(path: &Path, folders: &[PathBuf]) -> bool {
    folders.iter().any(|folder| path.starts_with(folder))
}

/// The project's folder and the others that belong with it: its repository, its source `roots`,
/// what it links to, and the environments of its tools.
fn folders_of_project(project: &Path, roots: &[PathBuf]) -> Vec<PathBuf> {
    let mut folders = vec![project.to_owned()];

    let is_repository =
        |folder: &&Path| folder.join(".git").exists() || folder.join(".hg").exists();
    if let Some(repository) = project.ancestors().find(is_repository) {
        folders.push(repository.to_owned());
    }
    folders.extend_from_slice(roots);

    for entry in readable_entries(project).take(SEARCHED_ENTRIES) {
        if entry.file_type().is_ok_and(|kind| kind.is_symlink()) {
            folders.push(entry.path());
        }
    }
    for folder in TOOL_FOLDER_VARIABLES.iter().filter_map(std::env::var_os) {
        folders.push(project.join(folder));
    }
    folders
}

/// The set-up error for a failure to make an enclosure's folders.
pub(crate) fn no_private_folder(error: &io::Error) -> Diagnostic {
    let message = format!("cannot make a private folder for the program: {error}");
    Diagnostic::new(Code::Binding, None, message)
        .help("set TMPDIR to a folder that can be written to")
}

impl Containment {
    /// Resolves the user's paths. Nothing is guarded yet, and the kernel has not been tried.
    fn new(mode: ContainmentMode, project: &Path, access: &Access) -> Containment {
        let project = real_path(&Path::new(".").join(project));
        let home = std::env::home_dir().and_then(|home| home.canonicalize().ok());

        let mut listed = Vec::new();
        for path in &access.writes {
            let absolute = match (path.strip_prefix("~"), &home) {
                (Ok(below_home), Some(home)) => home.join(below_home),
                _ => project.join(path),
            };
            listed.push(real_path(&absolute));
        }

        Containment {
            mode,
            access: access.clone(),
            project,
            home,
            listed,
            caches: Vec::new(),
            guarded: Vec::new(),
            abilities: Abilities::default(),
        }
    }

    /// Contains a program that the user has bound or named. `roots` are the folders of its source.
    pub fn for_testing(
        project: &Path,
        roots: &[PathBuf],
        access: &Access,
    ) -> Result<Containment, Diagnostic> {
        let mut containment = Containment::new(ContainmentMode::Testing, project, access);
        if access.is_unconfined {
            return Ok(containment);
        }

        containment.guarded = containment.folders_to_guard(roots);
        containment.abilities =
            system::abilities(&containment.guarded).map_err(|error| no_private_folder(&error))?;
        Ok(containment)
    }

    /// The real paths of the project's folders and the home folder, except those that are listed.
    /// They are sorted, so each comes before the folders inside it.
    fn folders_to_guard(&self, roots: &[PathBuf]) -> Vec<PathBuf> {
        let mut candidates = folders_of_project(&self.project, roots);
        candidates.extend(self.home.clone());

        let mut guarded: Vec<PathBuf> =
            candidates.iter().filter_map(|folder| folder.canonicalize().ok()).collect();
        // The root of the file system cannot be covered, and is denied in any case.
        guarded.retain(|folder| folder.is_dir() && folder.parent().is_some());
        guarded.retain(|folder| !is_below_any(folder, &self.listed));
        guarded.sort();
        guarded.dedup();
        guarded
    }

    /// Contains a class that gets invented calls. It is an error if this system cannot do so,
    /// unless the user has asked for `--unconfined`.
    pub fn for_exploring(project: &Path, access: &Access) -> Result<Containment, Diagnostic> {
        let mut containment = Containment::new(ContainmentMode::Exploring, project, access);

        let mut to_cover = Vec::new();
        if let Ok(shared_memory) = Path::new(SHARED_MEMORY).canonicalize()
            && !access.is_unconfined
            && !is_below_any(&shared_memory, &containment.listed)
        {
            to_cover.push(shared_memory);
        }
        containment.abilities =
            system::abilities(&to_cover).map_err(|error| no_private_folder(&error))?;

        if let Some(lacking) = containment.abilities.lacking_for_exploring()
            && !access.is_unconfined
        {
            let message = format!("this system cannot contain the class, since it lacks {lacking}");
            return Err(Diagnostic::new(Code::Denied, None, message).help(
                "nothing was run; if no method can delete a file, send a message or do other \
                 harm here, add `--unconfined`",
            ));
        }
        Ok(containment)
    }

    /// Lets a driver keep what it compiles in `caches`. A folder that cannot be made is left out.
    pub(crate) fn with_caches(mut self, caches: &[PathBuf]) -> Containment {
        for folder in caches {
            if fs::create_dir_all(folder).is_ok() {
                self.caches.push(real_path(folder));
            }
        }
        self
    }

    pub(crate) fn is_for_testing(&self) -> bool {
        self.mode == ContainmentMode::Testing
    }

    /// Whether a supervisor can tell which files and addresses the program uses.
    pub fn sees_contacts(&self) -> bool {
        self.abilities.can_watch
    }

    /// The set-up error for an operation that was denied.
    pub(crate) fn error(&self, denial: &Denial) -> Diagnostic {
        let help = match self.mode {
            ContainmentMode::Testing => {
                denial.way_to_allow_in_tests(&self.project, self.access.table)
            }
            ContainmentMode::Exploring => format!("to allow that, add `{}`", denial.flag()),
        };
        Diagnostic::new(Code::Denied, None, format!("the program was kept from {denial}"))
            .help(help)
    }
}
