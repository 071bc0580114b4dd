//! Decides each request of the program by the plan, and notes what was denied or touched.

use std::cell::Cell;
use std::fs::File;
use std::io;
use std::path::Path;

use pertinent_binding::Denial;
use rustix::fs::{Access, OFlags, access};
use rustix::io::Errno;

use super::layers::Layers;
use super::requests::{self, Address, Change, Request};
use super::restrictions::HARMLESS_DEVICES;
use super::seccomp::{Answer, Event, Listener};
use super::thread::Thread;
use super::{descendants, disguise, passages, record, sights, signals};
use crate::containment::is_below_any;
use crate::containment::plan::{Incident, Plan, Sight};

/// The sockets through which the C library looks up users and hosts.
const NAME_SERVICES: [&str; 3] = ["/run/nscd", "/run/systemd/userdb", "/var/lib/sss"];

pub(super) struct Rules {
    plan: Plan,
    layers: Layers,
    incidents: File,
    /// The program has a handler for alarms, which can make a call fail that waits for its answer.
    has_alarm: Cell<bool>,
}

fn errno(error: &io::Error) -> Errno {
    Errno::from_io_error(error).unwrap_or(Errno::IO)
}

fn shown(path: &Path) -> String {
    path.to_string_lossy().into_owned()
}

/// Is it a pipe, a deleted file or another thing that a process has for itself, or a device that keeps nothing?
fn keeps_nothing(change: Change, path: &Path) -> bool {
    let process = path.strip_prefix("/proc").ok().and_then(|below| below.iter().next()?.to_str());
    let is_device = HARMLESS_DEVICES.iter().any(|device| path == Path::new(device));
    process.is_some_and(|id| id.parse::<u32>().is_ok())
        || (is_device && matches!(change, Change::Open { .. }))
}

/// Python tries to keep its bytecode beside each library, and does as well without.
fn is_bytecode(path: &Path) -> bool {
    path.iter().any(|name| name == "__pycache__")
}

/// Whether the system itself would let a change happen. If not, its failure is the program's own affair.
fn would_succeed(change: Change, path: &Path) -> Result<(), Errno> {
    let existing = path.symlink_metadata().map_err(|error| errno(&error));
    let folder_is_writable =
        || access(path.parent().unwrap_or(path), Access::WRITE_OK | Access::EXEC_OK);
    match (change, existing) {
        (Change::Open { flags, .. }, Ok(_)) if flags.contains(OFlags::CREATE | OFlags::EXCL) => {
            Err(Errno::EXIST)
        }
        (Change::Open { flags, .. }, Ok(file))
            if file.is_dir() && !flags.contains(OFlags::TMPFILE) =>
        {
            Err(Errno::ISDIR)
        }
        (Change::Open { .. }, Ok(_)) => access(path, Access::WRITE_OK),
        (Change::Open { flags, .. }, Err(Errno::NOENT)) if flags.contains(OFlags::CREATE) => {
            folder_is_writable()
        }
        (Change::MakeFolder { .. } | Change::MakeOther, Ok(_)) => Err(Errno::EXIST),
        (Change::MakeFolder { .. } | Change::MakeOther | Change::Replace, Err(Errno::NOENT)) => {
            folder_is_writable()
        }
        (Change::Remove { .. } | Change::Replace, Ok(_)) => folder_is_writable(),
        (Change::Alter, Ok(_)) => Ok(()),
        (_, Err(error)) => Err(error),
    }
}

impl Rules {
    pub fn new(plan: Plan, layers: Layers, incidents: File) -> Rules {
        Rules { plan, layers, incidents, has_alarm: Cell::new(false) }
    }

    pub fn answer_all(&self, listener: &Listener) {
        while let Some(event) = listener.next() {
            let Event::Asked(question) = event else {
                if self.has_alarm.get() {
                    record(&self.incidents, &Incident::Interrupted);
                }
                continue;
            };
            let decoded = Thread::open(question.thread)
                .and_then(|thread| Ok((requests::decode(&question, &thread)?, thread)));
            let answer = match decoded {
                Ok((request, thread)) => self
                    .decide(request, &thread)
                    .unwrap_or_else(|error| Answer::Fail(errno(&error))),
                // Where nobody chose the calls, what cannot be read is not risked.
                Err(error) if self.plan.isolation.is_some() && self.plan.is_enforced => {
                    Answer::Fail(errno(&error))
                }
                Err(_) => Answer::Proceed,
            };
            listener.answer(&question, answer);
        }
    }

    fn note(&self, incident: &Incident) {
        if self.plan.isolation.as_ref().is_some_and(|isolation| isolation.notes_contacts) {
            record(&self.incidents, incident);
        }
    }

    fn note_change(&self, change: Change, path: &Path) {
        let Some(isolation) = &self.plan.isolation else { return };
        let changes_nothing = matches!(change, Change::MakeFolder { .. }) && path.exists();
        if changes_nothing || is_below_any(path, &isolation.disposable) {
            return self.note(&Incident::Touched);
        }
        // The private folders stand for the user's.
        let named = if let Ok(below) = path.strip_prefix(&self.plan.working_folder) {
            below.to_owned()
        } else if let Ok(below) = path.strip_prefix(self.plan.private.join("home")) {
            Path::new("~").join(below)
        } else {
            path.to_owned()
        };
        self.note(&Incident::Effect(Denial::Write(shown(&named))));
    }

    fn note_sight(&self, sight: Option<Sight>) {
        if let Some(sight) = sight {
            self.note(&Incident::Saw(sight));
        }
    }

    fn deny(&self, denial: Denial) -> io::Result<()> {
        if denial == Denial::Process {
            self.note(&Incident::Effect(Denial::Process));
        }
        if !self.plan.is_enforced {
            self.note(&Incident::Touched);
            return Ok(());
        }
        record(&self.incidents, &Incident::Denied(denial));
        Err(Errno::ACCESS.into())
    }

    fn may_change(&self, path: &Path) -> bool {
        let Plan { writable, guarded, shared, .. } = &self.plan;
        is_below_any(path, writable)
            || self.layers.take(path)
            || (is_below_any(path, shared) && !is_below_any(path, guarded))
    }

    fn check_change(&self, change: Change, path: &Path) -> io::Result<()> {
        if keeps_nothing(change, path) {
            return Ok(());
        }
        // A shell looks for a terminal as it starts, and does as well without.
        if path == Path::new("/dev/tty") && self.plan.is_enforced && !self.may_change(path) {
            return Err(Errno::NXIO.into());
        }
        // A lock between processes makes such a file, and removes it at once.
        let is_semaphore = shown(path).starts_with("/dev/shm/sem.");
        if !is_bytecode(path) && !is_semaphore {
            self.note_change(change, path);
        }
        if !self.plan.is_enforced || self.may_change(path) {
            return Ok(());
        }
        would_succeed(change, path)?;
        match self.layers.layer_of(path) {
            _ if is_bytecode(path) => Err(Errno::ACCESS.into()),
            Some(_) if self.plan.isolation.is_none() => {
                self.deny(Denial::WriteToForeign(shown(path)))
            }
            _ => self.deny(Denial::Write(shown(path))),
        }
    }

    fn note_look(&self, path: &Path, is_opened: bool, thread: &Thread) {
        let Some(isolation) = &self.plan.isolation else { return };
        if path.starts_with(&self.plan.private) {
            self.note(&Incident::Touched);
        } else {
            self.note_sight(sights::of_path(path, is_opened, isolation, thread));
        }
    }

    fn check_network(&self, denial: Denial) -> io::Result<()> {
        // Libraries bind a socket as they load, only to see whether there is IPv6.
        if let Denial::Connect(address) = &denial
            && !NAME_SERVICES.iter().any(|folder| address.starts_with(folder))
        {
            self.note(&Incident::Effect(denial.clone()));
        }
        if self.plan.isolation.as_ref().is_some_and(|isolation| !isolation.allows_network) {
            return self.deny(denial);
        }
        self.note(&Incident::Touched);
        Ok(())
    }

    fn check_local_connection(&self, socket: &Path, thread: &Thread) -> io::Result<()> {
        // Only the program can have made a socket in its private folders.
        if socket.starts_with(&self.plan.private) || !socket.exists() {
            self.note_look(socket, false, thread);
            return Ok(());
        }
        self.check_network(Denial::Connect(shown(socket)))?;
        if !is_below_any(socket, &self.plan.writable) {
            _ = passages::reveal_channel(&self.layers, socket);
        }
        Ok(())
    }

    fn check_influence(&self, target: i32) -> io::Result<()> {
        let is_descendant = match target {
            0 => Some(true),
            -1 => Some(false),
            _ => descendants::is_descendant(target.saturating_abs()),
        };
        match is_descendant {
            Some(true) => Ok(()),
            Some(false) => self.deny(Denial::Process),
            // Elsewhere or later, some process may have that id.
            None => {
                self.note(&Incident::Touched);
                if self.plan.is_enforced { Err(Errno::SRCH.into()) } else { Ok(()) }
            }
        }
    }

    fn decide(&self, request: Request, thread: &Thread) -> io::Result<Answer> {
        match request {
            Request::Nothing => {}
            Request::Look(path) => self.note_look(&path, false, thread),
            Request::Read(path) => {
                self.note_look(&path, true, thread);
                if let Some(answer) = self
                    .plan
                    .isolation
                    .as_ref()
                    .and_then(|isolation| disguise::open(isolation, &path))
                {
                    return Ok(answer);
                }
            }
            Request::AskAboutMachine(topic, arguments) => {
                self.note_sight(sights::of_machine(thread));
                if let Some(isolation) = &self.plan.isolation {
                    return Ok(disguise::answer(isolation, thread, topic, arguments));
                }
            }
            Request::Change(change, path) => {
                self.check_change(change, &path)?;
                if let Some(passage) =
                    self.plan.passages.iter().find(|passage| passage.entrance == path)
                {
                    return passages::change(&self.layers, passage, change);
                }
                if matches!(change, Change::Open { .. })
                    && !is_below_any(&path, &self.plan.writable)
                {
                    _ = passages::reveal_channel(&self.layers, &path);
                }
            }
            Request::Rename { from, to, is_plain } => {
                self.check_change(Change::Remove { is_folder: from.is_dir() }, &from)?;
                from.symlink_metadata()?;
                self.check_change(Change::Replace, &to)?;
                if is_plain {
                    return passages::rename(&self.layers, &self.plan.passages, thread, &from, &to);
                }
            }
            Request::HardLink { from, to } => {
                self.check_change(Change::MakeOther, &to)?;
                return passages::link(&self.layers, &self.plan.passages, &from, &to);
            }
            Request::SetSignalAction { signal, action } => {
                if signals::make_restarting(thread, signal, action).unwrap_or(false) {
                    self.has_alarm.set(true);
                }
            }
            Request::Connect(Address::File(socket)) => {
                self.check_local_connection(&socket, thread)?
            }
            Request::Connect(Address::Network(address)) => {
                self.check_network(Denial::Connect(address))?
            }
            Request::Serve(Address::File(socket)) => {
                self.check_change(Change::MakeOther, &socket)?
            }
            Request::Serve(Address::Network(address)) => {
                self.check_network(Denial::Serve(address))?
            }
            Request::PlainSocket => self.note_sight(Some(Sight::Fact)),
            Request::Influence(target) => self.check_influence(target)?,
            Request::Share => self.deny(Denial::Process)?,
            Request::NameMachine(address) => {
                if let Some(isolation) = &self.plan.isolation
                    && isolation.notes_contacts
                {
                    self.note_sight(sights::of_machine(thread));
                    return Ok(disguise::name_machine(isolation, thread, address));
                }
            }
        }
        Ok(Answer::Proceed)
    }
}
