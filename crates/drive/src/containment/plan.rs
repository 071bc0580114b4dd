//! What `pertinent` and a supervisor tell each other. Both are the same executable, so none of this is a stored format.

use std::path::{Path, PathBuf};

use pertinent_binding::Denial;
use serde::{Deserialize, Serialize};

/// The first argument of a supervisor. The second is the folder of its plan, and the rest is the program's command.
pub(super) const SUPERVISE: &str = "--supervise";
/// The first argument of a process that only tries what the kernel can do. The second is the folder of its plan.
pub(super) const TRY_KERNEL: &str = "--try-kernel";

/// The files in the folder of a plan.
pub(super) const PLAN: &str = "plan";
pub(super) const STAGES: &str = "stages";
pub(super) const INCIDENTS: &str = "incidents";
/// A named pipe. When `pertinent` closes it, or ends in any way, the supervisor stops all that it has started.
pub(super) const LIFELINE: &str = "lifeline";

/// What the kernel turned out to allow.
#[derive(Clone, Default, Serialize, Deserialize)]
pub(super) struct Abilities {
    /// The folders that can be covered by a layer which takes all writes, outermost first.
    pub layered: Vec<PathBuf>,
    /// The mounts below those folders that cannot, and so show through.
    pub uncovered: Vec<PathBuf>,
    pub has_landlock: bool,
    /// A supervisor can be asked about system calls before they are made.
    pub can_watch: bool,
}

impl Abilities {
    pub fn lacking_for_exploring(&self) -> Option<&'static str> {
        match (self.has_landlock, self.can_watch) {
            (true, true) => None,
            (false, _) => Some("Landlock, a part of Linux since 5.13"),
            (true, false) => Some("a way to supervise system calls through seccomp"),
        }
    }

    pub fn needs_supervisor(&self) -> bool {
        self.has_landlock || self.can_watch || !self.layered.is_empty()
    }

    /// The number of the layer that takes the writes to a path.
    pub fn layer_of(&self, path: &Path) -> Option<usize> {
        let number = self.layered.iter().rposition(|folder| path.starts_with(folder))?;
        let layer = &self.layered[number];
        let shows_through =
            self.uncovered.iter().any(|mount| path.starts_with(mount) && mount.starts_with(layer));
        (!shows_through).then_some(number)
    }
}

/// A real path that stays within the program's reach, though what is around it is thrown away.
#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Passage {
    /// Where the program finds it: at the real path if that is under a layer, or else in a private folder.
    pub entrance: PathBuf,
    pub real: PathBuf,
}

/// What is added where nobody chose the calls.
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

#[derive(Clone, Default, Serialize, Deserialize)]
pub(super) struct Plan {
    pub abilities: Abilities,
    /// Otherwise the supervisor only takes notes.
    pub is_enforced: bool,
    pub working_folder: PathBuf,
    /// The folder that holds the program's private ones.
    pub private: PathBuf,
    /// What the program may really change. It comes before `guarded`, which comes before `shared`.
    pub writable: Vec<PathBuf>,
    pub guarded: Vec<PathBuf>,
    pub shared: Vec<PathBuf>,
    pub passages: Vec<Passage>,
    pub isolation: Option<Isolation>,
}

/// The folder that takes the writes to one layer.
pub(super) fn upper_folder(plan_folder: &Path, layer: usize) -> PathBuf {
    plan_folder.join(format!("layer-{layer}"))
}

/// How far a supervisor has come. It writes each as a line of [`STAGES`].
#[derive(Serialize, Deserialize)]
pub(super) enum Stage {
    Started,
    /// With the reason.
    NotStarted(String),
    /// With the program's status, as the system gives it.
    Ended(i32),
}

/// What a program has read or asked about.
#[derive(Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub(super) enum Sight {
    /// Python's, which only an import looks for.
    Bytecode,
    /// Source, or a part of the runtime or of an installed library.
    Code,
    Folder,
    /// Whether a file exists, or something about the machine.
    Fact,
    /// The content of any other file.
    Data,
}

/// What a supervisor has seen. It writes each as a line of [`INCIDENTS`], before the system call returns.
#[derive(Serialize, Deserialize)]
pub(super) enum Incident {
    Denied(Denial),
    /// An alarm of the program's has made a call fail, which on a plain system it would not have.
    Interrupted,
    /// The program has changed a file, looked into its private folders, or used the network.
    Touched,
    /// It has tried something that would have an effect outside, if it were not contained.
    Effect(Denial),
    Saw(Sight),
}
