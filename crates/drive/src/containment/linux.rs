//! The supervisor: a process between `pertinent` and the program, which has the kernel contain the program.
//!
//! - It covers the project and the home folder with layers that take all writes, in a mount namespace of its own.
//! - Landlock denies every other write. That holds even if the supervisor is wrong about a path.
//! - Through seccomp it is asked about each system call that could do harm. So it can deny what Landlock does not
//!   cover, and can say what was denied, whatever the program's language and even if the program hides the error.
//! - It adopts all that the program starts, and kills that at the end.

#[path = "linux/descendants.rs"]
mod descendants;
#[path = "linux/disguise.rs"]
mod disguise;
#[path = "linux/layers.rs"]
mod layers;
#[path = "linux/passages.rs"]
mod passages;
#[path = "linux/requests.rs"]
mod requests;
#[path = "linux/restrictions.rs"]
mod restrictions;
#[path = "linux/rules.rs"]
mod rules;
#[path = "linux/seccomp.rs"]
mod seccomp;
#[path = "linux/sights.rs"]
mod sights;
#[path = "linux/signals.rs"]
mod signals;
#[path = "linux/syscalls.rs"]
mod syscalls;
#[path = "linux/thread.rs"]
mod thread;

use std::ffi::OsString;
use std::fs::File;
use std::io::{self, Read, Write};
use std::os::unix::fs::OpenOptionsExt;
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode, ExitStatus, Stdio};
use std::sync::mpsc::channel;

use nix::sys::signal::{SigSet, Signal};
use rustix::fs::{Mode, OFlags};
use serde::Serialize;

use super::plan::{self, Abilities, Plan, Stage};
use crate::scratch::Scratch;
use layers::Layers;
use rules::Rules;
use seccomp::Listener;

/// This stays right even if the executable is replaced while it runs.
pub(super) fn executable() -> io::Result<PathBuf> {
    Ok(PathBuf::from("/proc/self/exe"))
}

pub(super) fn exit_status(raw: i32) -> ExitStatus {
    ExitStatus::from_raw(raw)
}

pub(super) fn hold_lifeline(path: &Path) -> io::Result<File> {
    if !path.exists() {
        rustix::fs::mkfifoat(rustix::fs::CWD, path, Mode::RUSR | Mode::WUSR)?;
    }
    // Opened for reading too, a named pipe does not wait for its other end.
    File::options().read(true).write(true).open(path)
}

/// Finds out what the kernel allows, by trying it in another process. Settings of the system and of a container
/// decide that, and not the kernel's version alone.
pub(super) fn abilities(folders: &[PathBuf]) -> io::Result<Abilities> {
    let scratch = Scratch::new()?;
    let mut trial = Command::new(executable()?);
    trial.arg(plan::TRY_KERNEL).arg(scratch.path().canonicalize()?).args(folders);
    let answer =
        trial.stdin(Stdio::null()).output().map(|output| output.stdout).unwrap_or_default();
    Ok(serde_json::from_slice(&answer).unwrap_or_default())
}

/// Does the work of a supervisor, if this process was started as one. It must be called before any thread starts,
/// since only a process with one thread can enter a user namespace.
pub fn supervise_if_asked() -> Option<ExitCode> {
    let arguments: Vec<OsString> = std::env::args_os().skip(1).collect();
    let outcome = match &arguments[..] {
        [mode, folder, folders @ ..] if mode == plan::TRY_KERNEL => {
            try_kernel(folder.as_ref(), folders)
        }
        [mode, folder, program, rest @ ..] if mode == plan::SUPERVISE => {
            let mut command = Command::new(program);
            command.args(rest);
            supervise(folder.as_ref(), command)
        }
        _ => return None,
    };
    Some(if outcome.is_ok() { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}

fn try_kernel(plan_folder: &Path, folders: &[OsString]) -> io::Result<()> {
    let folders: Vec<PathBuf> = folders.iter().map(PathBuf::from).collect();
    let (layered, uncovered) = layers::try_on(plan_folder, &folders).unwrap_or_default();
    let can_watch = thread::memory_can_be_read() && Listener::install(&[]).is_ok();
    let abilities =
        Abilities { layered, uncovered, has_landlock: restrictions::has_landlock(), can_watch };
    io::stdout().write_all(&serde_json::to_vec(&abilities)?)
}

/// Adds a line in one write, so that lines from several threads stay whole.
fn record(mut journal: &File, entry: &impl Serialize) {
    if let Ok(mut line) = serde_json::to_vec(entry) {
        line.push(b'\n');
        _ = journal.write_all(&line);
    }
}

/// The signals that end a process by default, and that are often sent to many at once.
fn termination_signals() -> SigSet {
    [Signal::SIGTERM, Signal::SIGINT, Signal::SIGHUP].into_iter().collect()
}

fn supervise(folder: &Path, command: Command) -> io::Result<()> {
    // A layer may come to cover the plan's folder, so its files are opened first.
    let stages = File::options().append(true).open(folder.join(plan::STAGES))?;
    let mut lifeline = File::options()
        .read(true)
        .custom_flags(libc::O_NONBLOCK)
        .open(folder.join(plan::LIFELINE))?;
    rustix::fs::fcntl_setfl(&lifeline, OFlags::empty())?;
    // Only the lifeline ends a supervisor, or else the program would be left behind.
    termination_signals().thread_block()?;
    let program = match start(folder, command) {
        Ok(program) => program,
        Err(error) => {
            record(&stages, &Stage::NotStarted(error.to_string()));
            return Err(error);
        }
    };
    record(&stages, &Stage::Started);
    release_standard_streams()?;
    let reaper = std::thread::spawn(move || {
        descendants::reap(program, |status| record(&stages, &Stage::Ended(status)))
    });
    _ = lifeline.read(&mut [0]);
    descendants::kill_all(program, || reaper.is_finished());
    Ok(())
}

/// Starts the program, and returns its process id.
fn start(folder: &Path, mut command: Command) -> io::Result<u32> {
    let plan: Plan = serde_json::from_slice(&std::fs::read(folder.join(plan::PLAN))?)?;
    let incidents = File::options().append(true).open(folder.join(plan::INCIDENTS))?;
    let layers = Layers::mount(folder, &plan.abilities)
        .and_then(|layers| passages::open_existing(&layers, &plan.passages).map(|()| layers))
        .map_err(|error| io::Error::other(format!("its folders cannot be covered: {error}")))?;
    descendants::adopt_orphans()?;
    command.current_dir(&plan.working_folder).process_group(0);

    // Landlock and seccomp bind one thread and what it starts, so the other threads stay free to supervise.
    let (listener_sender, listener_receiver) = channel();
    let rules = Rules::new(plan.clone(), layers, incidents);
    std::thread::spawn(move || {
        listener_receiver.recv().map(|listener| rules.answer_all(&listener))
    });
    let starter = std::thread::spawn(move || {
        termination_signals().thread_unblock()?;
        restrictions::apply(&plan)?;
        if plan.abilities.can_watch {
            _ = listener_sender.send(Listener::install(&syscalls::watched(&plan))?);
        }
        command.spawn().map(|child| child.id())
    });
    starter.join().unwrap_or_else(|_| Err(io::Error::other("its supervisor has failed")))
}

/// Leaves the pipes to the program alone, so that they close when it ends.
fn release_standard_streams() -> io::Result<()> {
    let null = File::options().read(true).write(true).open("/dev/null")?;
    rustix::stdio::dup2_stdin(&null)?;
    rustix::stdio::dup2_stdout(&null)?;
    Ok(rustix::stdio::dup2_stderr(&null)?)
}
