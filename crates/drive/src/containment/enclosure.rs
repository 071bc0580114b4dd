//! The private folders in which a program runs, and what it has tried to do outside them.

use std::fs;
use std::io;
use std::path::{Path, PathBuf};
use std::process::Command;

use pertinent_binding::Denial;
use pertinent_explore::Contact;

use super::mirror::{self, Mirror};
use super::plan::{self, Incident, Isolation, Passage, Plan, Sight};
use super::supervision::{Journal, Supervision};
use super::{Containment, Occasion, environment, is_below_any, real, system};
use crate::process::{Lines, Process};
use crate::scratch::Scratch;

/// Where programs meet servers and devices. A program under test may write there, apart from what is guarded.
const SHARED: [&str; 6] = ["/tmp", "/var/tmp", "/dev", "/proc", "/run/user", "/run/lock"];

/// What the program has done since it was last asked.
#[derive(Default)]
pub(crate) struct Incidents {
    pub denials: Vec<Denial>,
    pub contact: Contact,
    /// The first thing that would have changed something outside, if the program were not contained.
    pub effect: Option<Denial>,
}

/// What it means that one call has seen these things. To load code, a runtime also looks at folders and tries names.
fn contact_by(sights: &[Sight]) -> Contact {
    let saw = |sight: Sight| sights.contains(&sight);
    let may_have_loaded = saw(Sight::Code) || saw(Sight::Bytecode);
    if sights.is_empty() {
        Contact::None
    } else if saw(Sight::Data) || !may_have_loaded {
        Contact::Touched
    } else if saw(Sight::Bytecode) && !saw(Sight::Fact) {
        // Each test imports anew the modules of the project that the last was the first to import.
        Contact::None
    } else {
        Contact::Read
    }
}

/// All that is written in it is thrown away with it. Processes that run in it one after another share those writes.
pub(crate) struct Enclosure {
    plan: Plan,
    pub(crate) is_for_exploring: bool,
    /// `None` where the program keeps the user's own.
    home: Option<PathBuf>,
    temporary: Option<PathBuf>,
    /// The project's folder, if the program runs in a copy of that.
    copied: Option<PathBuf>,
    incidents: Journal<Incident>,
    /// It is as of the last look at the incidents.
    pub(crate) was_interrupted: bool,
    /// The real path of the scratch folder.
    folder: PathBuf,
    _scratch: Scratch,
}

impl Containment {
    /// For a driver or a reactive program.
    pub(crate) fn enclosure(&self) -> io::Result<Enclosure> {
        let mut enclosure = Enclosure::new(self)?;
        match self.occasion {
            Occasion::Exploring => enclosure.isolate(self)?,
            Occasion::Testing if self.access.is_unconfined => {}
            Occasion::Testing => enclosure.cover(self, mirror::Extent::Bounded)?,
        }
        enclosure.open_passages_by_link()?;
        Ok(enclosure)
    }

    /// For commands that run on other versions of the source, which even `--unconfined` never puts in the real files.
    pub(crate) fn enclosure_for_versions(&self) -> io::Result<Enclosure> {
        let mut enclosure = Enclosure::new(self)?;
        if self.access.is_unconfined {
            enclosure.temporary = Some(enclosure.private_folder("tmp")?);
            enclosure.copy_project(self, mirror::Extent::Whole)?;
        } else {
            enclosure.cover(self, mirror::Extent::Whole)?;
        }
        enclosure.open_passages_by_link()?;
        Ok(enclosure)
    }
}

impl Enclosure {
    fn new(containment: &Containment) -> io::Result<Enclosure> {
        let scratch = Scratch::new()?;
        let folder = scratch.path().canonicalize()?;
        let private = folder.join("private");
        fs::create_dir(&private)?;
        let writable =
            [&containment.listed[..], &containment.caches, std::slice::from_ref(&private)].concat();
        let is_hidden = |path: &&PathBuf| containment.abilities.layer_of(path).is_some();
        let passages = writable.iter().filter(is_hidden);
        let plan = Plan {
            abilities: containment.abilities.clone(),
            is_enforced: !containment.access.is_unconfined,
            working_folder: containment.project.clone(),
            private,
            passages: passages
                .map(|path| Passage { entrance: path.clone(), real: path.clone() })
                .collect(),
            writable,
            ..Plan::default()
        };
        let incidents = Journal::create(&folder.join(plan::INCIDENTS))?;
        Ok(Enclosure {
            plan,
            is_for_exploring: !containment.is_for_testing(),
            home: None,
            temporary: None,
            copied: None,
            incidents,
            was_interrupted: false,
            folder,
            _scratch: scratch,
        })
    }

    fn private_folder(&self, name: &str) -> io::Result<PathBuf> {
        let folder = self.plan.private.join(name);
        fs::create_dir(&folder).map(|()| folder)
    }

    /// Has the listed paths that are below a real folder appear below the private one that stands for it.
    fn add_passages(&mut self, listed: &[PathBuf], real_folder: &Path, private_folder: &Path) {
        for path in listed {
            if let Ok(below) = path.strip_prefix(real_folder) {
                self.plan
                    .passages
                    .push(Passage { entrance: private_folder.join(below), real: path.clone() });
            }
        }
    }

    /// Gives the program empty folders, and nothing else to write to.
    fn isolate(&mut self, containment: &Containment) -> io::Result<()> {
        let working_folder = self.private_folder("work")?;
        self.add_passages(&containment.listed, &containment.project, &working_folder);
        self.plan.working_folder = working_folder;
        self.temporary = Some(self.private_folder("tmp")?);
        if self.plan.is_enforced {
            let home = self.private_folder("home")?;
            if let Some(real_home) = &containment.home {
                self.add_passages(&containment.listed, real_home, &home);
            }
            self.home = Some(home);
        }
        let homes = self.home.iter().chain(&containment.home);
        let mut disposable: Vec<PathBuf> = homes.map(|home| real(&home.join(".cache"))).collect();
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

    /// Lets the program read the project and the home folder, and keeps its writes from them. Where no layer can do
    /// that, a copy does.
    fn cover(&mut self, containment: &Containment, extent: mirror::Extent) -> io::Result<()> {
        self.temporary = Some(self.private_folder("tmp")?);
        self.plan.guarded.clone_from(&containment.guarded);
        self.plan.shared = SHARED.iter().map(|folder| real(Path::new(folder))).collect();
        self.plan.shared.push(real(&std::env::temp_dir()));
        let is_layered = |folder: &Path| containment.abilities.layer_of(folder).is_some();
        let is_listed = |folder: &Path| is_below_any(folder, &containment.listed);
        let may_stay_real = is_listed(&containment.project) && extent == mirror::Extent::Bounded;
        if !is_layered(&containment.project) && !may_stay_real {
            self.copy_project(containment, extent)?;
        }
        if let Some(real_home) =
            containment.home.as_ref().filter(|home| !is_layered(home) && !is_listed(home))
        {
            let home = self.private_folder("home")?;
            Mirror::new(mirror::Extent::Home, &containment.listed, &self.folder)
                .fill(real_home, &home)?;
            self.add_passages(&containment.listed, real_home, &home);
            self.home = Some(home);
        }
        Ok(())
    }

    fn copy_project(
        &mut self,
        containment: &Containment,
        extent: mirror::Extent,
    ) -> io::Result<()> {
        let project = &containment.project;
        let listed: Vec<PathBuf> =
            containment.listed.iter().filter(|path| !project.starts_with(path)).cloned().collect();
        let copy = mirror::place_of(project, &self.plan.private);
        mirror::link_surroundings(project, &copy)?;
        Mirror::new(extent, &listed, &self.folder).fill(project, &copy)?;
        self.add_passages(&listed, project, &copy);
        self.plan.working_folder = copy;
        self.copied = Some(project.clone());
        Ok(())
    }

    /// A supervisor opens the passages under layers, and those to what does not exist yet.
    fn open_passages_by_link(&mut self) -> io::Result<()> {
        self.plan.passages.sort_by(|one, other| one.entrance.cmp(&other.entrance));
        self.plan.passages.dedup_by(|inner, outer| inner.entrance.starts_with(&outer.entrance));
        for Passage { entrance, real } in &self.plan.passages {
            if entrance == real || (!real.exists() && self.plan.abilities.can_watch) {
                continue;
            }
            // If the listed path is the folder itself, the link takes the place of the empty private one.
            _ = fs::remove_dir(entrance);
            entrance.parent().map(fs::create_dir_all).transpose()?;
            if entrance.symlink_metadata().is_err() {
                mirror::link(real, entrance)?;
            }
        }
        Ok(())
    }

    /// From here on, each use of a file or of the network is noted. Each rehearsal has another host name. With a
    /// `variant` above 0, other facts of the machine differ too.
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
        let Some(project) = &self.copied else { return path.to_owned() };
        let real_path = real(path);
        // A package is imported from the folder above it.
        if real_path.starts_with(project) || project.starts_with(&real_path) {
            mirror::place_of(&real_path, &self.plan.private)
        } else {
            path.to_owned()
        }
    }

    /// Where to write, while no process runs, so that the next sees another version of a file. There is no such place
    /// if the write would reach the real file, or would not be seen.
    pub(crate) fn private_version_of(&self, file: &Path) -> Option<PathBuf> {
        let (folder, name) = (file.parent()?, file.file_name()?);
        if let Some(project) = &self.copied {
            let inside = self
                .plan
                .working_folder
                .join(folder.strip_prefix(project).ok()?)
                .canonicalize()
                .ok()?;
            return inside.starts_with(&self.plan.working_folder).then(|| inside.join(name));
        }
        let file = folder.canonicalize().ok()?.join(name);
        if is_below_any(&file, &self.plan.writable) {
            return None;
        }
        let layer = self.plan.abilities.layer_of(&file)?;
        let below = file.strip_prefix(&self.plan.abilities.layered[layer]).ok()?;
        Some(plan::upper_folder(&self.folder, layer).join(below))
    }

    fn point_to_private_folders(&self, command: &mut Command) {
        command.env("PWD", &self.plan.working_folder);
        if let Some(temporary) = &self.temporary {
            environment::set_temporary_folder(command, temporary);
        }
        if let Some(home) = &self.home {
            environment::set_home(command, home, self.plan.isolation.is_some());
        }
        if self.copied.is_some() {
            environment::redirect_paths(command, |path| self.path_inside(path));
        }
    }

    pub(crate) fn spawn(&self, mut command: Command, kind: Lines) -> io::Result<Process> {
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
        Process::spawn(supervisor, kind, Some(Supervision::prepare(&self.folder, &self.plan)?))
    }

    pub(crate) fn incidents(&mut self) -> Incidents {
        let (mut incidents, mut sights) = (Incidents::default(), Vec::new());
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
                Incident::Saw(sight) => {
                    sights.push(sight);
                    Contact::None
                }
            };
            incidents.contact = incidents.contact.max(contact);
        }
        incidents.contact = incidents.contact.max(contact_by(&sights));
        incidents
    }
}
