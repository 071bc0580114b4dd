//! Tracks and kills the processes that the program under test starts.
//!
//! This runs in the supervisor, the program's parent. It adopts the processes that lose their
//! parents, so it can find them all, even a daemon that has left its process group.

use std::fs;
use std::io;
use std::time::{Duration, Instant};

use rustix::io::Errno;
use rustix::process::{
    Pid, Signal, WaitOptions, getpid, kill_process, kill_process_group, set_child_subreaper, wait,
};

use crate::containment::readable_entries;

/// How long killing goes on. Only a process that is stuck in the kernel outlasts it.
const KILL_TIMEOUT: Duration = Duration::from_secs(5);
/// How long to sleep between checks, which is about what a killed process takes to end.
const PAUSE: Duration = Duration::from_micros(250);
/// How many pauses pass between two searches for survivors. Searches are kept rare, since each
/// reads a file for every process of the machine.
const PAUSES_PER_SEARCH: u32 = 40;

/// Makes this process the parent of any descendant whose parent ends.
pub(super) fn adopt_orphans() -> io::Result<()> {
    Ok(set_child_subreaper(Some(getpid()))?)
}

/// Waits for children until none is left, and tells `on_end` the status of the program.
pub(super) fn reap(program: u32, on_end: impl Fn(i32)) {
    loop {
        match wait(WaitOptions::empty()) {
            Ok(Some((child, status))) if child.as_raw_pid().unsigned_abs() == program => {
                on_end(status.as_raw())
            }
            Ok(_) | Err(Errno::INTR) => {}
            Err(_) => return,
        }
    }
}

/// The parent of a process or of a thread's process, if that still exists.
fn parent_of(process: i32) -> Option<i32> {
    let status = fs::read(format!("/proc/{process}/stat")).ok()?;
    let status = String::from_utf8_lossy(&status);

    // The name in brackets may hold any character. The state and the parent follow it.
    let (_, after_name) = status.rsplit_once(')')?;
    after_name.split_whitespace().nth(1)?.parse().ok()
}

/// Whether a process is the program or was started by it. `None` if there is no such process.
pub(super) fn is_descendant(process: i32) -> Option<bool> {
    let supervisor = getpid().as_raw_pid();
    let mut ancestors =
        std::iter::successors(Some(parent_of(process)?), |&ancestor| parent_of(ancestor));
    Some(ancestors.any(|ancestor| ancestor == supervisor))
}

/// Kills the supervisor's children. It then adopts their children, which the next search finds.
fn kill_children() {
    let supervisor = getpid().as_raw_pid();
    for entry in readable_entries("/proc") {
        if let Some(name) = entry.file_name().to_str()
            && let Ok(process) = name.parse()
            && parent_of(process) == Some(supervisor)
            && let Some(child) = Pid::from_raw(process)
        {
            _ = kill_process(child, Signal::KILL);
        }
    }
}

/// Kills the program's group, then whatever else is adopted, until `are_gone` says that no child is
/// left.
pub(super) fn kill_all(program: u32, are_gone: impl Fn() -> bool) {
    if are_gone() {
        return;
    }
    if let Some(group) = Pid::from_raw(program.cast_signed()) {
        _ = kill_process_group(group, Signal::KILL);
    }

    let start = Instant::now();
    let mut pauses = 0;
    while !are_gone() && start.elapsed() < KILL_TIMEOUT {
        std::thread::sleep(PAUSE);
        pauses += 1;
        if pauses % PAUSES_PER_SEARCH == 0 {
            kill_children();
        }
    }
}
