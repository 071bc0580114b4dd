//! The private folders in which a program runs, and what it has tried to do outside them.
//!
//! When exploring, the program gets empty folders. When testing, it sees the project and the home
//! folder, but its writes are thrown away: by a *layer* (an overlay mount) where the kernel allows
//! that, and otherwise by running it in a copy. The paths that the user has *listed* as writable
//! stay real in either case, each through a [`Passthrough`].
//!
//! This module makes the folders and the plan. A supervisor process enforces the plan.

use std::fs;
use std::io;
use std::path::{Path, PathBuf};
use std::process::Command;

use pertinent_binding::Denial;
use pertinent_explore::Contact;

use super::mirror::{self, CopyExtent, Mirror};
use super::plan::{self, Incident, Isolation, Passthrough, ReadKind, SupervisorPlan};
use super::supervision::{Journal, Supervision};
use super::{Containment, ContainmentMode, environment, is_below_any, real_path, system};
use crate::process::{LineKind, Process};
use crate::scratch::Scratch;

/// Where programs meet servers and devices. A program under test may write there, apart from what
/// is guarded.
const SHARED: [&str; 6] = ["/tmp", "/var/tmp", "/dev", "/proc", "/run/user", "/run/lock"];

/// What the program has done since it was last asked.
#[derive(Default)]
pub(crate) struct Incidents {
    /// What the program was kept from doing.
    pub denials: Vec<Denial>,
    /// How far the program has used files, the network or facts about the machine.
    pub contact: Contact,
    /// The first thing that would have changed something outside, if the program were not
    /// contained.
    pub effect: Option<Denial>,
}

/// Classifies what one call has read outside the private folders.
///
/// To load code, a runtime also lists folders and tries names. So such reads do not count as a use
/// of files if the call has loaded code too.
fn contact_by(reads: &[ReadKind]) -> Contact {
    let has_read = |kind: ReadKind| reads.contains(&kind);
    let may_have_loaded = has_read(ReadKind::Code) || has_read(ReadKind::Bytecode);

    if reads.is_empty() {
        Contact::None
    } else if has_read(ReadKind::Data) || !may_have_loaded {
        Contact::Touched
    } else if has_read(ReadKind::Bytecode) && !has_read(ReadKind::Fact) {
        // This is a plain import. Such imports recur, since each test loads anew the project's
        // modules that the test before it was the first to import.
        Contact::None
    } else {
        Contact::Read
    }
}

/// A set of private folders, and the plan for containing the processes that start in them.
///
/// All that is written in an enclosure is thrown away when it is dropped. Processes that run in it
/// one after another share those writes.
pub(crate) struct Enclosure {
    plan: SupervisorPlan,
    pub(crate) is_for_exploring: bool,
    /// The private home folder, or `None` if the program keeps the user's.
    home: Option<PathBuf>,
    /// The private temporary folder, or `None` if the program keeps the user's.
    temporary: Option<PathBuf>,
    /// The project's real folder, if the program runs in a copy of it.
    copied_project: Option<PathBuf>,
    incidents: Journal<Incident>,
    /// Whether the program's alarm had made a supervised system call fail, when the incidents were
    /// last read.
    pub(crate) was_interrupted: bool,
    /// The real path of the scratch folder, which holds the plan and the private folders.
    folder: PathBuf,
    _scratch: Scratch,
}

impl Containment {
    /// Makes an enclosure for a driver or a reactive program.
    pub(crate) fn enclosure(&self) -> io::Result<Enclosure> {
        let mut enclosure = Enclosure::new(self)?;
        match self.mode {
            ContainmentMode::Exploring => enclosure.isolate(self)?,
            ContainmentMode::Testing if self.access.is_unconfined => {}
            ContainmentMode::Testing => enclosure.cover(self, CopyExtent::Bounded)?,
        }
        enclosure.link_passthroughs()?;
        Ok(enclosure)
    }

    /// Makes an enclosure for commands that run on edited versions of the source, such as mutants.
    /// Even under `--unconfined`, those edits never reach the real files.
    pub(crate) fn enclosure_for_versions(&self) -> io::Result<Enclosure> {
        let mut enclosure = Enclosure::new(self)?;
        if self.access.is_unconfined {
            enclosure.temporary = Some(enclosure.make_private_folder("tmp")?);
            enclosure.copy_project(self, CopyExtent::Whole)?;
        } else {
            enclosure.cover(self, CopyExtent::Whole)?;
        }
        enclosure.link_passthroughs()?;
        Ok(enclosure)
    }
}

impl Enclosure {
    /// Makes the scratch folder, with a plan in which the program still has the real folders.
    fn new(containment: &Containment) -> io::Result<Enclosure> {
        let scratch = Scratch::new()?;
        let folder = scratch.path().canonicalize()?;
        let private = folder.join("private");
        fs::create_dir(&private)?;

        let mut writable = containment.listed.clone();
        writable.extend_from_slice(&containment.caches);
        writable.push(private.clone());

        // A layer would swallow the writes that are meant to be real.
        let passthroughs = writable
            .iter()
            .filter(|path| containment.abilities.layer_of(path).is_some())
            .map(|path| Passthrough { entrance: path.clone(), real: path.clone() })
            .collect();

        let plan = SupervisorPlan {
            abilities: containment.abilities.clone(),
            is_enforced: !containment.access.is_unconfined,
            working_folder: containment.project.clone(),
            private,
            passthroughs,
            writable,
            ..SupervisorPlan::default()
        };
        let incidents = Journal::create(&folder.join(plan::INCIDENTS))?;
        Ok(Enclosure {
            plan,
            is_for_exploring: !containment.is_for_testing(),
            home: None,
            temporary: None,
            copied_project: None,
            incidents,
            was_interrupted: false,
            folder,
            _scratch: scratch,
        })
    }

    fn make_private_folder(&self, name: &str) -> io::Result<PathBuf> {
        let folder = self.plan.private.join(name);
        fs::create_dir(&folder)?;
        Ok(folder)
    }

    /// Makes each listed path below `real_folder` appear at the same place below `private_folder`.
    fn add_passthroughs(&mut self, listed: &[PathBuf], real_folder: &Path, private_folder: &Path) {
        for path in listed {
            if let Ok(below) = path.strip_prefix(real_folder) {
                let entrance = private_folder.join(below);
                self.plan.passthroughs.push(Passthrough { entrance, real: path.clone() });
            }
        }
    }

    /// Gives the program empty folders, and nothing else to write to.
    fn isolate(&mut self, containment: &Containment) -> io::Result<()> {
        let working_folder = self.make_private_folder("work")?;
        self.add_passthroughs(&containment.listed, &containment.project, &working_folder);
        self.plan.working_folder = working_folder;
        self.temporary = Some(self.make_private_folder("tmp")?);

        if self.plan.is_enforced {
            let home = self.make_private_folder("home")?;
            if let Some(real_home) = &containment.home {
                self.add_passthroughs(&containment.listed, real_home, &home);
            }
            self.home = Some(home);
        }

        let homes = self.home.iter().chain(&containment.home);
        let mut disposable: Vec<PathBuf> =
            homes.map(|home| real_path(&home.join(".cache"))).collect();
        disposable.extend(self.temporary.iter().chain(&containment.caches).cloned());

        self.plan.isolation = Some(Isolation {
            disposable,
            driver_caches: containment.caches.clone(),
            allows_network: containment.access.allows_network,
            notes_contacts: false,
            variant: 0,
            host_name: environment::stand_in("host", 0),
        });
        Ok(())
    }

    /// Lets the program read the project and the home folder, but keeps its writes from reaching
    /// them. Each of the two that has no layer is copied.
    fn cover(&mut self, containment: &Containment, extent: CopyExtent) -> io::Result<()> {
        self.temporary = Some(self.make_private_folder("tmp")?);
        self.plan.guarded.clone_from(&containment.guarded);
        self.plan.shared = SHARED.iter().map(|folder| real_path(Path::new(folder))).collect();
        self.plan.shared.push(real_path(&std::env::temp_dir()));

        let is_layered = |folder: &Path| containment.abilities.layer_of(folder).is_some();
        let is_listed = |folder: &Path| is_below_any(folder, &containment.listed);
        let may_stay_real = is_listed(&containment.project) && extent == CopyExtent::Bounded;
        if !is_layered(&containment.project) && !may_stay_real {
            self.copy_project(containment, extent)?;
        }

        if let Some(real_home) = &containment.home
            && !is_layered(real_home)
            && !is_listed(real_home)
        {
            let home = self.make_private_folder("home")?;
            Mirror::new(CopyExtent::Home, &containment.listed, &self.folder)
                .fill(real_home, &home)?;
            self.add_passthroughs(&containment.listed, real_home, &home);
            self.home = Some(home);
        }
        Ok(())
    }

    /// Makes a copy of the project, and has the program work there.
    fn copy_project(&mut self, containment: &Containment, extent: CopyExtent) -> io::Result<()> {
        let project = &containment.project;
        // A listed path that holds the whole project cannot stay real, since the project is copied.
        let listed: Vec<PathBuf> =
            containment.listed.iter().filter(|path| !project.starts_with(path)).cloned().collect();

        let copy = mirror::place_of(project, &self.plan.private);
        mirror::link_surroundings(project, &copy)?;
        Mirror::new(extent, &listed, &self.folder).fill(project, &copy)?;
        self.add_passthroughs(&listed, project, &copy);

        self.plan.working_folder = copy;
        self.copied_project = Some(project.clone());
        Ok(())
    }

    /// Makes a symbolic link for each passthrough whose entrance is in a private folder.
    ///
    /// The supervisor sees to the others: those under a layer, and those whose real file does not
    /// exist yet.
    fn link_passthroughs(&mut self) -> io::Result<()> {
        // A passthrough inside another is reached through the outer one.
        self.plan.passthroughs.sort_by(|left, right| left.entrance.cmp(&right.entrance));
        self.plan.passthroughs.dedup_by(|inner, outer| inner.entrance.starts_with(&outer.entrance));

        for Passthrough { entrance, real } in &self.plan.passthroughs {
            let is_under_layer = entrance == real;
            if is_under_layer || (!real.exists() && self.plan.abilities.can_watch) {
                continue;
            }

            // If the listed path is the folder itself, the link takes the place of the empty
            // private one.
            _ = fs::remove_dir(entrance);
            if let Some(parent) = entrance.parent() {
                fs::create_dir_all(parent)?;
            }
            if entrance.symlink_metadata().is_err() {
                mirror::link(real, entrance)?;
            }
        }
        Ok(())
    }

    /// Has later processes note each use of a file or of the network, for a rehearsal: a trial run
    /// of regression tests.
    ///
    /// Each `rehearsal` gets a different host name. With a `variant` above 0, other facts of the
    /// machine differ too.
    pub(crate) fn note_contacts(&mut self, rehearsal: usize, variant: usize) {
        if let Some(isolation) = &mut self.plan.isolation {
            isolation.notes_contacts = true;
            isolation.host_name = environment::stand_in("host", rehearsal);
            isolation.variant = variant;
        }
    }

    /// The number by which the facts of the machine are varied, or 0 for the real ones.
    pub(crate) fn variant(&self) -> usize {
        self.plan.isolation.as_ref().map_or(0, |isolation| isolation.variant)
    }

    pub(crate) fn home(&self) -> Option<&Path> {
        self.home.as_deref()
    }

    pub(crate) fn temporary_folder(&self) -> Option<&Path> {
        self.temporary.as_deref()
    }

    /// The path by which the program finds a file of the project.
    pub(crate) fn path_inside(&self, path: &Path) -> PathBuf {
        let Some(project) = &self.copied_project else { return path.to_owned() };
        let resolved = real_path(path);
        // The folders above the project count too, since a package is imported from its parent.
        if resolved.starts_with(project) || project.starts_with(&resolved) {
            mirror::place_of(&resolved, &self.plan.private)
        } else {
            path.to_owned()
        }
    }

    /// Where to write, while no process runs, so that the next process sees another version of
    /// `file`. Returns `None` if the write would reach the real file, or would not be seen.
    pub(crate) fn private_version_of(&self, file: &Path) -> Option<PathBuf> {
        let folder = file.parent()?;
        let name = file.file_name()?;

        if let Some(project) = &self.copied_project {
            let copy = &self.plan.working_folder;
            let below = folder.strip_prefix(project).ok()?;
            let copied_folder = copy.join(below).canonicalize().ok()?;
            // A link in the copy may lead back to the real files.
            if !copied_folder.starts_with(copy) {
                return None;
            }
            return Some(copied_folder.join(name));
        }

        let file = folder.canonicalize().ok()?.join(name);
        if is_below_any(&file, &self.plan.writable) {
            return None;
        }
        let layer = self.plan.abilities.layer_of(&file)?;
        let below = file.strip_prefix(&self.plan.abilities.layered[layer]).ok()?;
        Some(plan::upper_folder(&self.folder, layer).join(below))
    }

    /// Sets the environment variables by which a program finds its folders.
    fn point_to_private_folders(&self, command: &mut Command) {
        command.env("PWD", &self.plan.working_folder);
        if let Some(temporary) = &self.temporary {
            environment::set_temporary_folder(command, temporary);
        }
        if let Some(home) = &self.home {
            let is_empty = self.plan.isolation.is_some();
            environment::set_home(command, home, is_empty);
        }
        if self.copied_project.is_some() {
            environment::redirect_paths(command, |path| self.path_inside(path));
        }
    }

    /// Starts a command in this enclosure, under a supervisor if the system can enforce anything.
    pub(crate) fn spawn(&self, mut command: Command, kind: LineKind) -> io::Result<Process> {
        self.point_to_private_folders(&mut command);
        if !self.plan.abilities.needs_supervisor() {
            command.current_dir(&self.plan.working_folder);
            return Process::spawn(command, kind, None);
        }

        let mut supervisor = Command::new(system::executable()?);
        supervisor
            .arg(plan::SUPERVISE)
            .arg(&self.folder)
            .arg(command.get_program())
            .args(command.get_args());
        for (name, value) in command.get_envs() {
            match value {
                Some(value) => supervisor.env(name, value),
                None => supervisor.env_remove(name),
            };
        }

        let supervision = Supervision::prepare(&self.folder, &self.plan)?;
        Process::spawn(supervisor, kind, Some(supervision))
    }

    /// Sums up what the supervisor has noted since the last call.
    pub(crate) fn incidents(&mut self) -> Incidents {
        let mut incidents = Incidents::default();
        let mut reads = Vec::new();

        for incident in self.incidents.new_entries() {
            let contact = match incident {
                Incident::Denied(denial) => {
                    incidents.denials.push(denial);
                    Contact::Touched
                }
                Incident::Interrupted => {
                    self.was_interrupted = true;
                    Contact::None
                }
                Incident::Touched => Contact::Touched,
                Incident::Effect(effect) => {
                    incidents.effect.get_or_insert(effect);
                    Contact::Touched
                }
                Incident::Read(kind) => {
                    reads.push(kind);
                    Contact::None
                }
            };
            incidents.contact = incidents.contact.max(contact);
        }

        incidents.contact = incidents.contact.max(contact_by(&reads));
        incidents
    }
}
