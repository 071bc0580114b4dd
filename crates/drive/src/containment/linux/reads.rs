//! Classifies what the program reads outside its private folders.
//!
//! A regression test may load code, but must not depend on data or on facts about this machine. The
//! two are told apart by the path alone, so data that has the name of a source file, or lies among
//! installed packages, passes for code.

use std::path::Path;

use super::thread::ProgramThread;
use crate::containment::is_below_any;
use crate::containment::plan::{Isolation, ReadKind};

/// What describes the machine: its processors, memory, kernel and devices.
const MACHINE: [&str; 9] = [
    "/proc/cpuinfo",
    "/proc/loadavg",
    "/proc/meminfo",
    "/proc/stat",
    "/proc/sys/kernel",
    "/proc/uptime",
    "/proc/version",
    "/sys/class",
    "/sys/devices",
];
/// What runtimes read again and again for themselves, whatever the program does.
const READ_BY_RUNTIMES: [&str; 6] =
    ["/proc", "/sys", "/dev", "/etc/localtime", "/etc/timezone", "/usr/share/zoneinfo"];
/// How the paths start that hold the system's libraries and their settings.
const SYSTEM_LIBRARIES: [&str; 6] =
    ["/lib", "/usr/lib", "/usr/share/locale", "/etc/ld.so.", "/etc/java", "/etc/ssl/openssl.cnf"];
/// The names of the folders in which Python and Node keep installed packages.
const PACKAGE_FOLDERS: [&str; 3] = ["site-packages", "dist-packages", "node_modules"];
const CODE_EXTENSIONS: [&str; 10] =
    ["py", "js", "mjs", "cjs", "ts", "mts", "cts", "node", "so", "jar"];

/// How much of a file a system call reads.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum ReadDepth {
    /// Whether the file exists, and facts such as its size.
    Metadata,
    Content,
}

/// Whether a file is part of the runtime or of an installed library, such as a table of time zones.
fn is_installed(path: &Path, thread: &ProgramThread) -> bool {
    // This file lies among the system's libraries, but describes the machine.
    if path.ends_with("os-release") {
        return false;
    }

    // A runtime whose executable is `PREFIX/bin/NAME` keeps its files below `PREFIX`.
    let executable = thread.resolve(libc::AT_FDCWD, Path::new("/proc/self/exe"), true);
    let runtime_folder = executable.ancestors().nth(2).unwrap_or(&executable);
    is_below_any(path, &[runtime_folder.join("lib"), runtime_folder.join("conf")])
        || SYSTEM_LIBRARIES.iter().any(|start| path.to_string_lossy().starts_with(start))
        || path.iter().any(|name| PACKAGE_FOLDERS.iter().any(|folder| name == *folder))
}

/// Classifies a question about the machine.
///
/// It counts only on a process's first thread, where Python and Node run the program. Runtimes ask
/// on their other threads for themselves. A Java program runs on another thread, and is given other
/// answers in each rehearsal instead.
pub(super) fn of_machine(thread: &ProgramThread) -> Option<ReadKind> {
    let folder = thread.resolve(libc::AT_FDCWD, Path::new("/proc/self"), true);
    let status = std::fs::read_to_string(folder.join("status")).ok()?;
    let field = |name: &str| status.lines().find_map(|line| line.strip_prefix(name));

    let is_first_thread = field("Tgid:") == field("Pid:");
    if is_first_thread { Some(ReadKind::Fact) } else { None }
}

/// Classifies a read of `path`. Returns `None` for a read that runtimes make whatever the program
/// does.
pub(super) fn of_path(
    path: &Path,
    depth: ReadDepth,
    isolation: &Isolation,
    thread: &ProgramThread,
) -> Option<ReadKind> {
    if MACHINE.iter().any(|part| path.starts_with(part)) {
        return of_machine(thread);
    }

    let extension = path.extension().and_then(|extension| extension.to_str()).unwrap_or_default();
    // Java reads the project's classes anew for each test.
    let is_routine = extension == "class"
        || is_below_any(path, &isolation.driver_caches)
        || READ_BY_RUNTIMES.iter().any(|folder| path.starts_with(folder));
    if is_routine {
        return None;
    }

    Some(if extension == "pyc" {
        ReadKind::Bytecode
    } else if path.is_dir() {
        ReadKind::Folder
    } else if CODE_EXTENSIONS.contains(&extension)
        || path.ends_with("package.json")
        || is_installed(path, thread)
    {
        ReadKind::Code
    } else if depth == ReadDepth::Content && path.exists() {
        ReadKind::Data
    } else {
        ReadKind::Fact
    })
}
