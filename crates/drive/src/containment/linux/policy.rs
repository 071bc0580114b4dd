//! Decides each system call that the supervisor is asked about, and records what was denied or
//! touched.
//!
//! When testing, only changes to files are ever denied. When exploring, the plan has an
//! *isolation*, and the network and other processes are denied too. A plan that is not *enforced*,
//! as under `--unconfined`, denies nothing and only takes notes.
//!
//! A *layer* is an overlay mount that takes writes, and a *passthrough* leads to a real file that
//! the program may change. The program could change a path in its memory after it has been read
//! here, so this does not hold code that tries to escape.

use std::cell::Cell;
use std::fs::File;
use std::io;
use std::path::Path;

use pertinent_binding::Denial;
use rustix::fs::{Access, OFlags, access};
use rustix::io::Errno;

use super::attempts::{self, Attempt, FileChange, SocketAddress};
use super::layers::Layers;
use super::reads::ReadDepth;
use super::restrictions::HARMLESS_DEVICES;
use super::seccomp::{Listener, ListenerEvent, Notification, SyscallAnswer};
use super::thread::ProgramThread;
use super::{descendants, fake_machine, passthrough, reads, record, signals};
use crate::containment::is_below_any;
use crate::containment::plan::{Incident, ReadKind, SupervisorPlan};

/// The sockets through which the C library looks up users and hosts.
const NAME_SERVICES: [&str; 3] = ["/run/nscd", "/run/systemd/userdb", "/var/lib/sss"];

/// Judges the system calls of one program and of all that it starts.
pub(super) struct Policy {
    plan: SupervisorPlan,
    layers: Layers,
    /// The file from which `pertinent` reads what has happened.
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

/// Whether a change leaves nothing behind. That is so for what only a process's folder in `/proc`
/// names, such as a pipe or a deleted file, and for writing to a device such as `/dev/null`.
fn keeps_nothing(change: FileChange, path: &Path) -> bool {
    let is_device = HARMLESS_DEVICES.iter().any(|device| path == Path::new(device));
    is_in_process_folder(path) || (is_device && matches!(change, FileChange::Open { .. }))
}

fn is_in_process_folder(path: &Path) -> bool {
    let Ok(below) = path.strip_prefix("/proc") else { return false };
    let first_name = below.iter().next().and_then(|name| name.to_str());
    first_name.is_some_and(|name| name.parse::<u32>().is_ok())
}

/// Whether a path is in Python's cache. Python tries to write one beside each library, and does as
/// well without, so such a write is never reported.
fn is_bytecode(path: &Path) -> bool {
    path.iter().any(|name| name == "__pycache__")
}

/// Gives the error with which the system itself would refuse a change. Such a failure would happen
/// without containment too, so it is not reported as a denial.
fn would_succeed(change: FileChange, path: &Path) -> Result<(), Errno> {
    let folder_is_writable =
        || access(path.parent().unwrap_or(path), Access::WRITE_OK | Access::EXEC_OK);

    match path.symlink_metadata().map_err(|error| errno(&error)) {
        Ok(existing) => match change {
            FileChange::Open { flags, .. } => {
                if flags.contains(OFlags::CREATE | OFlags::EXCL) {
                    Err(Errno::EXIST)
                } else if existing.is_dir() && !flags.contains(OFlags::TMPFILE) {
                    Err(Errno::ISDIR)
                } else {
                    access(path, Access::WRITE_OK)
                }
            }
            FileChange::MakeFolder { .. } | FileChange::MakeOther => Err(Errno::EXIST),
            FileChange::Remove { .. } | FileChange::Replace => folder_is_writable(),
            FileChange::Alter => Ok(()),
        },
        Err(Errno::NOENT) if creates_missing_file(change) => folder_is_writable(),
        Err(error) => Err(error),
    }
}

fn creates_missing_file(change: FileChange) -> bool {
    match change {
        FileChange::Open { flags, .. } => flags.contains(OFlags::CREATE),
        FileChange::MakeFolder { .. } | FileChange::MakeOther | FileChange::Replace => true,
        FileChange::Remove { .. } | FileChange::Alter => false,
    }
}

impl Policy {
    pub fn new(plan: SupervisorPlan, layers: Layers, incidents: File) -> Policy {
        Policy { plan, layers, incidents, has_alarm: Cell::new(false) }
    }

    /// Answers system calls for as long as any process can make one.
    pub fn answer_all(&self, listener: &Listener) {
        while let Some(event) = listener.next() {
            match event {
                ListenerEvent::Asked(notification) => {
                    listener.answer(&notification, self.answer(&notification));
                }
                ListenerEvent::Withdrawn => {
                    if self.has_alarm.get() {
                        record(&self.incidents, &Incident::Interrupted);
                    }
                }
            }
        }
    }

    fn answer(&self, notification: &Notification) -> SyscallAnswer {
        let decoded = ProgramThread::open(notification.thread).and_then(|thread| {
            let attempt = attempts::decode(notification, &thread)?;
            Ok((attempt, thread))
        });

        let decision = match decoded {
            Ok((attempt, thread)) => self.decide(attempt, &thread),
            // When exploring, a call that cannot be decoded is not risked.
            Err(error) if self.plan.isolation.is_some() && self.plan.is_enforced => Err(error),
            Err(_) => Ok(SyscallAnswer::Proceed),
        };
        decision.unwrap_or_else(|error| SyscallAnswer::Fail(errno(&error)))
    }

    /// Records an incident, but only if the plan asks for every contact to be noted.
    fn note(&self, incident: &Incident) {
        if self.plan.isolation.as_ref().is_some_and(|isolation| isolation.notes_contacts) {
            record(&self.incidents, incident);
        }
    }

    /// Notes a change to a file, as an effect if it would matter without containment.
    fn note_change(&self, change: FileChange, path: &Path) {
        let Some(isolation) = &self.plan.isolation else { return };
        let changes_nothing = matches!(change, FileChange::MakeFolder { .. }) && path.exists();
        if changes_nothing || is_below_any(path, &isolation.disposable) {
            return self.note(&Incident::Touched);
        }

        // The private folders stand for the user's, so the path is named as the user would know it.
        let named = if let Ok(below) = path.strip_prefix(&self.plan.working_folder) {
            below.to_owned()
        } else if let Ok(below) = path.strip_prefix(self.plan.private.join("home")) {
            Path::new("~").join(below)
        } else {
            path.to_owned()
        };
        self.note(&Incident::Effect(Denial::Write(shown(&named))));
    }

    fn note_read(&self, kind: Option<ReadKind>) {
        if let Some(kind) = kind {
            self.note(&Incident::Read(kind));
        }
    }

    /// Records a denial and fails the call. If the plan is not enforced, it only takes a note.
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

    /// Whether a change to a path is allowed to be real, or will be thrown away.
    fn may_change(&self, path: &Path) -> bool {
        let SupervisorPlan { writable, guarded, shared, .. } = &self.plan;
        is_below_any(path, writable)
            || self.layers.can_absorb(path)
            || (is_below_any(path, shared) && !is_below_any(path, guarded))
    }

    /// Notes a change to a file, and fails if the plan does not allow it.
    fn check_change(&self, change: FileChange, path: &Path) -> io::Result<()> {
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
        if is_bytecode(path) {
            Err(Errno::ACCESS.into())
        } else if self.layers.layer_of(path).is_some() && self.plan.isolation.is_none() {
            // The layer would have taken the change, if the file were this user's.
            self.deny(Denial::WriteToForeign(shown(path)))
        } else {
            self.deny(Denial::Write(shown(path)))
        }
    }

    /// Notes that the program has opened a file for reading, or only asked about it.
    fn note_look(&self, path: &Path, depth: ReadDepth, thread: &ProgramThread) {
        let Some(isolation) = &self.plan.isolation else { return };
        if path.starts_with(&self.plan.private) {
            self.note(&Incident::Touched);
        } else {
            self.note_read(reads::of_path(path, depth, isolation, thread));
        }
    }

    /// Notes a use of the network, and fails with `denial` if the plan does not allow it.
    fn check_network(&self, denial: Denial) -> io::Result<()> {
        // Binding is no effect, since libraries bind a socket as they load only to see whether
        // there is IPv6.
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

    /// Checks a connection to a socket in the file system, which counts as the network.
    fn check_local_connection(&self, socket: &Path, thread: &ProgramThread) -> io::Result<()> {
        // Only the program can have made a socket in its private folders.
        if socket.starts_with(&self.plan.private) || !socket.exists() {
            self.note_look(socket, ReadDepth::Metadata, thread);
            return Ok(());
        }

        self.check_network(Denial::Connect(shown(socket)))?;
        if !is_below_any(socket, &self.plan.writable) {
            _ = passthrough::reveal_channel(&self.layers, socket);
        }
        Ok(())
    }

    /// Lets the program signal or adjust only the processes that it has started.
    fn check_influence(&self, target: i32) -> io::Result<()> {
        // As for `kill`, 0 is the caller's group, -1 is every process, and any other negative
        // number is a group.
        let is_descendant = match target {
            0 => Some(true),
            -1 => Some(false),
            _ => descendants::is_descendant(target.saturating_abs()),
        };

        match is_descendant {
            Some(true) => Ok(()),
            Some(false) => self.deny(Denial::Process),
            // No process has that id here and now, but one may when the test runs elsewhere.
            None => {
                self.note(&Incident::Touched);
                if self.plan.is_enforced { Err(Errno::SRCH.into()) } else { Ok(()) }
            }
        }
    }

    fn decide_read(&self, path: &Path, thread: &ProgramThread) -> SyscallAnswer {
        self.note_look(path, ReadDepth::Content, thread);
        let Some(isolation) = &self.plan.isolation else { return SyscallAnswer::Proceed };
        fake_machine::open(isolation, path).unwrap_or(SyscallAnswer::Proceed)
    }

    fn decide_change(&self, change: FileChange, path: &Path) -> io::Result<SyscallAnswer> {
        self.check_change(change, path)?;
        if let Some(passthrough) = passthrough::passthrough_at(&self.plan.passthroughs, path) {
            return passthrough::change(&self.layers, passthrough, change);
        }

        // The file may be a named pipe, whose reader is outside the layer.
        if matches!(change, FileChange::Open { .. }) && !is_below_any(path, &self.plan.writable) {
            _ = passthrough::reveal_channel(&self.layers, path);
        }
        Ok(SyscallAnswer::Proceed)
    }

    fn check_rename(&self, from: &Path, to: &Path) -> io::Result<()> {
        self.check_change(FileChange::Remove { is_folder: from.is_dir() }, from)?;
        // With no source, the call fails before anything at the destination could be denied.
        from.symlink_metadata()?;
        self.check_change(FileChange::Replace, to)
    }

    /// Decides what becomes of a system call. An error is the one that the call is to fail with.
    fn decide(&self, attempt: Attempt, thread: &ProgramThread) -> io::Result<SyscallAnswer> {
        let passthroughs = &self.plan.passthroughs;
        match attempt {
            Attempt::Nothing => {}
            Attempt::Look(path) => self.note_look(&path, ReadDepth::Metadata, thread),
            Attempt::Read(path) => return Ok(self.decide_read(&path, thread)),
            Attempt::Change(change, path) => return self.decide_change(change, &path),
            Attempt::Rename { from, to, is_plain } => {
                self.check_rename(&from, &to)?;
                if is_plain {
                    return passthrough::rename(&self.layers, passthroughs, thread, &from, &to);
                }
            }
            Attempt::HardLink { from, to } => {
                self.check_change(FileChange::MakeOther, &to)?;
                return passthrough::link(&self.layers, passthroughs, &from, &to);
            }

            Attempt::Connect(address) => match address {
                SocketAddress::File(socket) => self.check_local_connection(&socket, thread)?,
                SocketAddress::Network(name) => self.check_network(Denial::Connect(name))?,
            },
            Attempt::Serve(address) => match address {
                SocketAddress::File(socket) => self.check_change(FileChange::MakeOther, &socket)?,
                SocketAddress::Network(name) => self.check_network(Denial::Serve(name))?,
            },
            Attempt::PlainSocket => self.note_read(Some(ReadKind::Fact)),

            Attempt::Influence(target) => self.check_influence(target)?,
            Attempt::Share => self.deny(Denial::Process)?,
            Attempt::SetSignalAction { signal, action } => {
                let handler = signals::make_restarting(thread, signal, action);
                if matches!(handler, Ok(signals::Handler::InterruptingAlarm)) {
                    self.has_alarm.set(true);
                }
            }

            Attempt::AskAboutMachine(fact, arguments) => {
                self.note_read(reads::of_machine(thread));
                if let Some(isolation) = &self.plan.isolation {
                    return Ok(fake_machine::answer(isolation, thread, fact, arguments));
                }
            }
            Attempt::NameMachine(address) => {
                if let Some(isolation) = &self.plan.isolation
                    && isolation.notes_contacts
                {
                    self.note_read(reads::of_machine(thread));
                    return Ok(fake_machine::answer_uname(isolation, thread, address));
                }
            }
        }
        Ok(SyscallAnswer::Proceed)
    }
}
