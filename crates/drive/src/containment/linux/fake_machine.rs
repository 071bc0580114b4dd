//! Gives the program false answers about the machine during a rehearsal, which is a trial run of
//! regression tests.
//!
//! A value that the program has computed from those answers, even as it loaded, then differs
//! between rehearsals and is not asserted. Every rehearsal has a false host name. One variant also
//! has another user, number of processors and amount of memory.

use std::fs::{self, File};
use std::os::unix::fs::FileExt;
use std::path::Path;

use rustix::fs::{MemfdFlags, memfd_create};

use super::seccomp::SyscallAnswer;
use super::thread::ProgramThread;
use crate::containment::plan::Isolation;

/// The length of each field of the kernel's `utsname`.
const NAME_LENGTH: usize = 65;
/// The variant that has another user, and other processors and memory.
const ON_OTHER_MACHINE: usize = 5;
/// The lines of `/proc/meminfo` in that variant, with sizes that no real machine is likely to have.
const OTHER_MEMORY: &str = "MemTotal: 3141592 kB\nMemFree: 2718281 kB\nMemAvailable: 2718281 kB\n";

/// What a system call asks about the machine.
#[derive(Clone, Copy)]
pub(super) enum MachineFact {
    /// The id of the user or of the group.
    Identity,
    /// The processors that a thread may use.
    Affinity,
    /// A fact that is never falsified.
    Other,
}

/// A number of processors that differs from this machine's.
fn other_processors() -> usize {
    let has_one =
        rustix::thread::sched_getaffinity(None).is_ok_and(|processors| processors.count() == 1);
    if has_one { 3 } else { 1 }
}

/// Answers `uname` with false names for the machine and its kernel, so that the real names reach no
/// result. `address` is where the program expects them.
pub(super) fn answer_uname(
    isolation: &Isolation,
    thread: &ProgramThread,
    address: u64,
) -> SyscallAnswer {
    let real = rustix::system::uname();
    let suffix = "+".repeat(isolation.variant);
    let release = [real.release().to_bytes(), suffix.as_bytes()].concat();
    let version = [real.version().to_bytes(), suffix.as_bytes()].concat();
    let domain = b"(none)";
    let names = [
        real.sysname().to_bytes(),
        isolation.host_name.as_bytes(),
        &release,
        &version,
        real.machine().to_bytes(),
        domain,
    ];

    // Each field is padded with zeros, and ends with at least one.
    let mut fields = Vec::new();
    for name in names {
        let end = fields.len() + NAME_LENGTH;
        fields.extend(name.iter().take(NAME_LENGTH - 1));
        fields.resize(end, 0);
    }

    if thread.write(address, &fields).is_ok() {
        SyscallAnswer::Done
    } else {
        SyscallAnswer::Proceed
    }
}

/// Answers a system call that asks for `fact`, or lets the kernel answer it.
pub(super) fn answer(
    isolation: &Isolation,
    thread: &ProgramThread,
    fact: MachineFact,
    arguments: [u64; 6],
) -> SyscallAnswer {
    if isolation.variant != ON_OTHER_MACHINE {
        return SyscallAnswer::Proceed;
    }

    match fact {
        MachineFact::Identity => {
            // The ids 0 and 1 have entries on every system, and a program may look its user up.
            let other_id = if rustix::process::getuid().is_root() { 1 } else { 0 };
            SyscallAnswer::Returns(other_id)
        }
        MachineFact::Affinity => {
            let [_, length, address, ..] = arguments;
            let mask = ((1_u64 << other_processors()) - 1).to_ne_bytes();
            let is_written = length >= mask.len() as u64 && thread.write(address, &mask).is_ok();
            if is_written {
                SyscallAnswer::Returns(mask.len() as i64)
            } else {
                SyscallAnswer::Proceed
            }
        }
        MachineFact::Other => SyscallAnswer::Proceed,
    }
}

/// The text of `/proc/stat`, with a line for each of the false processors in place of the real
/// ones.
fn other_statistics() -> Option<String> {
    let real = fs::read_to_string("/proc/stat").ok()?;
    let (total, rest) = real.split_once('\n')?;
    let times = total.strip_prefix("cpu ")?.trim_start();

    let mut text = format!("{total}\n");
    for number in 0..other_processors() {
        text += &format!("cpu{number} {times}\n");
    }
    Some(text + &without_lines_starting("cpu", rest))
}

fn without_lines_starting(prefix: &str, text: &str) -> String {
    let kept = text.lines().filter(|line| !line.starts_with(prefix));
    kept.map(|line| format!("{line}\n")).collect()
}

/// Opens a stand-in for a file that describes the machine. `None` leaves the real file.
pub(super) fn open(isolation: &Isolation, path: &Path) -> Option<SyscallAnswer> {
    if isolation.variant != ON_OTHER_MACHINE {
        return None;
    }

    let content = match path.to_str()? {
        "/sys/devices/system/cpu/online" => format!("0-{}\n", other_processors() - 1),
        "/proc/stat" => other_statistics()?,
        "/proc/meminfo" => {
            let real = fs::read_to_string(path).ok()?;
            OTHER_MEMORY.to_owned() + &without_lines_starting("Mem", &real)
        }
        _ => return None,
    };

    let file = File::from(memfd_create("machine", MemfdFlags::CLOEXEC).ok()?);
    file.write_all_at(content.as_bytes(), 0).ok()?;
    Some(SyscallAnswer::Opened { file: file.into(), closes_on_exec: true })
}
