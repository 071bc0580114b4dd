//! The supervisor: a process between `pertinent` and the program, which has the kernel contain the
//! program.
//!
//! - It covers the project and the home folder with *layers*: overlay mounts that take all writes,
//!   in a new mount namespace.
//! - Landlock denies every other write. That holds even if the supervisor is wrong about a path.
//! - Through seccomp it is asked about each system call that could do harm. So it can deny what
//!   Landlock does not cover, and can say what was denied, whatever the program's language and even
//!   if the program hides the error.
//! - It adopts all that the program starts, and kills that at the end.
//!
//! It reads its plan from a *plan folder*, and reports in files there. It runs until `pertinent`
//! closes the *lifeline*, a named pipe in that folder.

#[path = "linux/attempts.rs"]
mod attempts;
#[path = "linux/descendants.rs"]
mod descendants;
#[path = "linux/fake_machine.rs"]
mod fake_machine;
#[path = "linux/layers.rs"]
mod layers;
#[path = "linux/passthrough.rs"]
mod passthrough;
#[path = "linux/policy.rs"]
mod policy;
#[path = "linux/reads.rs"]
mod reads;
#[path = "linux/restrictions.rs"]
mod restrictions;
#[path = "linux/seccomp.rs"]
mod seccomp;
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

use super::plan::{self, Abilities, Progress, SupervisorPlan};
use crate::scratch::Scratch;
use layers::Layers;
use policy::Policy;
use seccomp::Listener;

/// A path to this executable, which stays right even if the file is replaced while it runs.
pub(super) fn executable() -> io::Result<PathBuf> {
    Ok(PathBuf::from("/proc/self/exe"))
}

pub(super) fn exit_status(raw: i32) -> ExitStatus {
    ExitStatus::from_raw(raw)
}

/// Opens the end of the lifeline that `pertinent` holds, making the pipe if need be.
pub(super) fn hold_lifeline(path: &Path) -> io::Result<File> {
    if !path.exists() {
        rustix::fs::mkfifoat(rustix::fs::CWD, path, Mode::RUSR | Mode::WUSR)?;
    }
    // Opened for reading too, a named pipe does not wait for its other end.
    File::options().read(true).write(true).open(path)
}

/// Finds out what the kernel allows, and which of `folders` it can cover, by trying in another
/// process. The kernel's version would not tell, since a setting or a container can rule a feature
/// out.
pub(super) fn abilities(folders: &[PathBuf]) -> io::Result<Abilities> {
    let scratch = Scratch::new()?;
    let mut trial = Command::new(executable()?);
    trial.arg(plan::TRY_KERNEL).arg(scratch.path().canonicalize()?).args(folders);

    // If the trial fails in any way, nothing is taken to work.
    let Ok(output) = trial.stdin(Stdio::null()).output() else {
        return Ok(Abilities::default());
    };
    Ok(serde_json::from_slice(&output.stdout).unwrap_or_default())
}

/// Does the work of a supervisor, if this process was started as one. It must be called before any
/// thread starts, since only a process with one thread can enter a user namespace.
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

/// Tries each feature of the kernel on this process, and prints the [`Abilities`] as JSON.
fn try_kernel(plan_folder: &Path, folders: &[OsString]) -> io::Result<()> {
    let folders: Vec<PathBuf> = folders.iter().map(PathBuf::from).collect();
    let mut abilities = layers::try_on(plan_folder, &folders).unwrap_or_default();
    abilities.can_watch = thread::memory_can_be_read() && Listener::install(&[]).is_ok();
    abilities.has_landlock = restrictions::has_landlock();
    io::stdout().write_all(&serde_json::to_vec(&abilities)?)
}

/// Adds a line of JSON to a file in one write, so that lines from several threads stay whole.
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

/// Opens the supervisor's end of the lifeline. A read from it returns when the other end closes.
fn open_lifeline(path: &Path) -> io::Result<File> {
    // A blocking open would wait for ever if `pertinent` had ended already.
    let lifeline = File::options().read(true).custom_flags(libc::O_NONBLOCK).open(path)?;
    rustix::fs::fcntl_setfl(&lifeline, OFlags::empty())?;
    Ok(lifeline)
}

/// Runs the program until the lifeline closes, and then kills it with all that it has started.
fn supervise(folder: &Path, command: Command) -> io::Result<()> {
    // A layer may come to cover the plan's folder, so its files are opened first.
    let progress = File::options().append(true).open(folder.join(plan::PROGRESS))?;
    let mut lifeline = open_lifeline(&folder.join(plan::LIFELINE))?;

    // Only the lifeline ends a supervisor, or else the program would be left behind.
    termination_signals().thread_block()?;

    let program = match start(folder, command) {
        Ok(program) => program,
        Err(error) => {
            record(&progress, &Progress::NotStarted(error.to_string()));
            return Err(error);
        }
    };
    record(&progress, &Progress::Started);
    release_standard_streams()?;

    let reaper = std::thread::spawn(move || {
        descendants::reap(program, |status| record(&progress, &Progress::Ended(status)))
    });
    _ = lifeline.read(&mut [0]);
    descendants::kill_all(program, || reaper.is_finished());
    Ok(())
}

/// Mounts the layers of a plan, and lets its writable paths pass through them.
fn cover_folders(folder: &Path, plan: &SupervisorPlan) -> io::Result<Layers> {
    let layers = Layers::mount(folder, &plan.abilities)?;
    passthrough::mount_existing(&layers, &plan.passthroughs)?;
    Ok(layers)
}

/// Starts the program under the plan in `folder`, and returns its process id.
fn start(folder: &Path, mut command: Command) -> io::Result<u32> {
    let plan: SupervisorPlan = serde_json::from_slice(&std::fs::read(folder.join(plan::PLAN))?)?;
    let incidents = File::options().append(true).open(folder.join(plan::INCIDENTS))?;
    let layers = cover_folders(folder, &plan)
        .map_err(|error| io::Error::other(format!("its folders cannot be covered: {error}")))?;
    descendants::adopt_orphans()?;
    command.current_dir(&plan.working_folder).process_group(0);

    let (listener_sender, listener_receiver) = channel();
    let policy = Policy::new(plan.clone(), layers, incidents);
    std::thread::spawn(move || {
        if let Ok(listener) = listener_receiver.recv() {
            policy.answer_all(&listener);
        }
    });

    // Landlock and seccomp bind one thread and what it starts. The program is started from a new
    // thread, so that the other threads stay free to supervise.
    let starter = std::thread::spawn(move || {
        termination_signals().thread_unblock()?;
        restrictions::apply(&plan)?;
        if plan.abilities.can_watch {
            let listener = Listener::install(&syscalls::watched(&plan))?;
            _ = listener_sender.send(listener);
        }
        command.spawn().map(|child| child.id())
    });
    starter.join().unwrap_or_else(|_| Err(io::Error::other("its supervisor has failed")))
}

/// Closes the supervisor's copies of the standard streams, so that the pipes close when the program
/// ends.
fn release_standard_streams() -> io::Result<()> {
    let null = File::options().read(true).write(true).open("/dev/null")?;
    rustix::stdio::dup2_stdin(&null)?;
    rustix::stdio::dup2_stdout(&null)?;
    Ok(rustix::stdio::dup2_stderr(&null)?)
}
