//! Gives a rehearsal other answers about the machine. What a program has computed from them as it loaded then differs
//! between rehearsals, and is not asserted.

use std::fs::{self, File};
use std::os::unix::fs::FileExt;
use std::path::Path;

use rustix::fs::{MemfdFlags, memfd_create};

use super::seccomp::Answer;
use super::thread::Thread;
use crate::containment::plan::Isolation;

/// The length of each field of the kernel's `utsname`.
const NAME_LENGTH: usize = 65;
/// The rehearsal that has another user, and other processors and memory.
const ON_OTHER_MACHINE: usize = 5;
const OTHER_MEMORY: &str = "MemTotal: 3141592 kB\nMemFree: 2718281 kB\nMemAvailable: 2718281 kB\n";

#[derive(Clone, Copy)]
pub(super) enum Topic {
    /// The id of the user or of the group.
    Identity,
    /// The processors that a thread may use.
    Affinity,
    Other,
}

/// A count that is not this machine's.
fn other_processors() -> usize {
    let has_one =
        rustix::thread::sched_getaffinity(None).is_ok_and(|processors| processors.count() == 1);
    if has_one { 3 } else { 1 }
}

/// Answers `uname` with other names for the machine and its kernel, so that the real ones reach no result.
pub(super) fn name_machine(isolation: &Isolation, thread: &Thread, address: u64) -> Answer {
    let real = rustix::system::uname();
    let suffix = "+".repeat(isolation.variant);
    let [release, version] =
        [real.release(), real.version()].map(|name| [name.to_bytes(), suffix.as_bytes()].concat());
    let (system, processor) = (real.sysname().to_bytes(), real.machine().to_bytes());
    let mut fields = Vec::new();
    for name in [system, isolation.host_name.as_bytes(), &release, &version, processor, b"(none)"] {
        let end = fields.len() + NAME_LENGTH;
        fields.extend(name.iter().take(NAME_LENGTH - 1));
        fields.resize(end, 0);
    }
    if thread.write(address, &fields).is_ok() { Answer::Done } else { Answer::Proceed }
}

pub(super) fn answer(
    isolation: &Isolation,
    thread: &Thread,
    topic: Topic,
    arguments: [u64; 6],
) -> Answer {
    if isolation.variant != ON_OTHER_MACHINE {
        return Answer::Proceed;
    }
    match topic {
        // Root and the user after it have entries on every system, and a program may look its user up.
        Topic::Identity => Answer::Returns(i64::from(rustix::process::getuid().is_root())),
        Topic::Affinity => {
            let [_, length, address, ..] = arguments;
            let mask = ((1_u64 << other_processors()) - 1).to_ne_bytes();
            let is_written = length >= mask.len() as u64 && thread.write(address, &mask).is_ok();
            if is_written { Answer::Returns(mask.len() as i64) } else { Answer::Proceed }
        }
        Topic::Other => Answer::Proceed,
    }
}

/// The kernel's statistics, with a line for each of the other processors.
fn other_statistics() -> Option<String> {
    let real = fs::read_to_string("/proc/stat").ok()?;
    let (total, rest) = real.split_once('\n')?;
    let times = total.strip_prefix("cpu ")?.trim_start();
    let processors = (0..other_processors()).map(|number| format!("cpu{number} {times}\n"));
    let others =
        rest.lines().filter(|line| !line.starts_with("cpu")).map(|line| format!("{line}\n"));
    Some([format!("{total}\n")].into_iter().chain(processors).chain(others).collect())
}

/// Opens a stand-in for a file that describes the machine. `None` leaves the real file.
pub(super) fn open(isolation: &Isolation, path: &Path) -> Option<Answer> {
    if isolation.variant != ON_OTHER_MACHINE {
        return None;
    }
    let content = match path.to_str()? {
        "/sys/devices/system/cpu/online" => format!("0-{}\n", other_processors() - 1),
        "/proc/stat" => other_statistics()?,
        "/proc/meminfo" => {
            let real = fs::read_to_string(path).ok()?;
            let others = real
                .lines()
                .filter(|line| !line.starts_with("Mem"))
                .map(|line| format!("{line}\n"));
            OTHER_MEMORY.to_owned() + &others.collect::<String>()
        }
        _ => return None,
    };
    let file = File::from(memfd_create("machine", MemfdFlags::CLOEXEC).ok()?);
    file.write_all_at(content.as_bytes(), 0).ok()?;
    Some(Answer::Opened { file: file.into(), closes_on_exec: true })
}
