//! What `pertinent` and a supervisor tell each other.
//!
//! A supervisor is the process that starts the program under test and contains it. The two sides
//! share a *plan folder*: `pertinent` writes a [`SupervisorPlan`] there, and the supervisor adds
//! lines of [`Progress`] and [`Incident`]. Both are the same executable, so none of this is a
//! stored format.
//!
//! A *layer* is an overlay mount that covers a folder and takes the writes to it.

use std::path::{Path, PathBuf};

use pertinent_binding::Denial;
use serde::{Deserialize, Serialize};

/// The first argument of a supervisor. The plan folder and the program's command follow.
pub(super) const SUPERVISE: &str = "--supervise";
/// The first argument of a process that only tries what the kernel can do. A plan folder and the
/// folders to cover follow.
pub(super) const TRY_KERNEL: &str = "--try-kernel";

/// The file in the plan folder that holds the [`SupervisorPlan`].
pub(super) const PLAN: &str = "plan";
/// The file in the plan folder that holds a line for each [`Progress`].
pub(super) const PROGRESS: &str = "progress";
/// The file in the plan folder that holds a line for each [`Incident`].
pub(super) const INCIDENTS: &str = "incidents";
/// A named pipe in the plan folder. When `pertinent` closes the pipe, or ends in any way, the
/// supervisor stops all that it has started.
pub(super) const LIFELINE: &str = "lifeline";

/// What the kernel turned out to allow.
#[derive(Clone, Default, Serialize, Deserialize)]
pub(super) struct Abilities {
    /// The folders that can be covered by a layer which takes all writes, outermost first.
    pub layered: Vec<PathBuf>,
    /// The mounts inside those folders that cannot be covered, so that the real files show there.
    pub uncovered: Vec<PathBuf>,
    /// The kernel can deny writes by path, through Landlock.
    pub has_landlock: bool,
    /// A supervisor can be asked about system calls before they are made.
    pub can_watch: bool,
}

impl Abilities {
    /// Names a feature that `explore` needs and this system lacks, for an error message.
    pub fn lacking_for_exploring(&self) -> Option<&'static str> {
        match (self.has_landlock, self.can_watch) {
            (true, true) => None,
            (false, _) => Some("Landlock, a part of Linux since 5.13"),
            (true, false) => Some("a way to supervise system calls through seccomp"),
        }
    }

    /// Whether there is anything for a supervisor to enforce.
    pub fn needs_supervisor(&self) -> bool {
        self.has_landlock || self.can_watch || !self.layered.is_empty()
    }

    /// The index in `layered` of the innermost layer over a path, if a layer takes its writes.
    pub fn layer_of(&self, path: &Path) -> Option<usize> {
        let index = self.layered.iter().rposition(|folder| path.starts_with(folder))?;
        let layer = &self.layered[index];

        let shows_through =
            self.uncovered.iter().any(|mount| path.starts_with(mount) && mount.starts_with(layer));
        if shows_through { None } else { Some(index) }
    }
}

/// A real path that the program may change, in a folder whose other changes are thrown away.
#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Passthrough {
    /// Where the program finds the file: at the real path if that is under a layer, or else in a
    /// private folder.
    pub entrance: PathBuf,
    pub real: PathBuf,
}

/// The further settings for `explore`, whose calls nobody chose.
#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Isolation {
    pub allows_network: bool,
    /// Every use of a file or of the network is noted, so that regression tests can do without it.
    pub notes_contacts: bool,
    /// What the program is told that the machine is called.
    pub host_name: String,
    /// The number by which the facts of the machine are varied, or 0 for the real ones.
    pub variant: usize,
    /// Where the driver keeps what it has compiled.
    pub driver_caches: Vec<PathBuf>,
    /// The temporary and cache folders, in which a change outside any call does no harm.
    pub disposable: Vec<PathBuf>,
}

/// What a supervisor is to set up and enforce.
#[derive(Clone, Default, Serialize, Deserialize)]
pub(super) struct SupervisorPlan {
    pub abilities: Abilities,
    /// False under `--unconfined`, where the supervisor only takes notes.
    pub is_enforced: bool,
    pub working_folder: PathBuf,
    /// The folder that holds the program's private working, home and temporary folders.
    pub private: PathBuf,
    /// The paths that the program may really change, even inside a `guarded` folder.
    pub writable: Vec<PathBuf>,
    /// The folders that must not really change, even inside a `shared` folder.
    pub guarded: Vec<PathBuf>,
    /// The system's folders that any program may write to, such as `/tmp`.
    pub shared: Vec<PathBuf>,
    pub passthroughs: Vec<Passthrough>,
    /// Present only when exploring.
    pub isolation: Option<Isolation>,
}

/// The folder that takes the writes to one layer.
pub(super) fn upper_folder(plan_folder: &Path, layer: usize) -> PathBuf {
    plan_folder.join(format!("layer-{layer}"))
}

/// How far a supervisor has come. It writes each as a line of [`PROGRESS`].
#[derive(Serialize, Deserialize)]
pub(super) enum Progress {
    Started,
    /// The program could not be started, for this reason.
    NotStarted(String),
    /// The program has ended, with this raw status from `wait`.
    Ended(i32),
}

/// What a program has read or asked about.
#[derive(Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub(super) enum ReadKind {
    /// Python's bytecode, which only an import looks for.
    Bytecode,
    /// Source, or a part of the runtime or of an installed library.
    Code,
    Folder,
    /// Whether a file exists, or something about the machine.
    Fact,
    /// The content of any other file.
    Data,
}

/// What a supervisor has seen. It writes each as a line of [`INCIDENTS`], before the system call
/// returns.
#[derive(Serialize, Deserialize)]
pub(super) enum Incident {
    /// The program was kept from doing something.
    Denied(Denial),
    /// The program's alarm has made a system call fail, which would not happen without a
    /// supervisor.
    Interrupted,
    /// The program has changed a file, looked into its private folders, or used the network.
    Touched,
    /// The program has tried something that would have an effect outside, if it were not contained.
    Effect(Denial),
    /// The program has read or asked about something outside its private folders.
    Read(ReadKind),
}
