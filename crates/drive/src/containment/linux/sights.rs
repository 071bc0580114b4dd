//! Tells the loading of code from the reading of data, by the path alone.

use std::path::Path;

use super::thread::Thread;
use crate::containment::is_below_any;
use crate::containment::plan::{Isolation, Sight};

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
const PACKAGE_FOLDERS: [&str; 3] = ["site-packages", "dist-packages", "node_modules"];
const CODE_EXTENSIONS: [&str; 10] =
    ["py", "js", "mjs", "cjs", "ts", "mts", "cts", "node", "so", "jar"];

/// Is it a part of the runtime or of an installed library, such as a table of time zones?
fn is_installed(path: &Path, thread: &Thread) -> bool {
    if path.ends_with("os-release") {
        return false;
    }
    let executable = thread.resolve(libc::AT_FDCWD, Path::new("/proc/self/exe"), true);
    let runtime_folder = executable.ancestors().nth(2).unwrap_or(&executable);
    is_below_any(path, &[runtime_folder.join("lib"), runtime_folder.join("conf")])
        || SYSTEM_LIBRARIES.iter().any(|start| path.to_string_lossy().starts_with(start))
        || path.iter().any(|name| PACKAGE_FOLDERS.iter().any(|folder| name == *folder))
}

/// A question about the machine counts only on the first thread, where Python and Node run the program. Runtimes ask on
/// their other threads for themselves. Java is given other answers in each rehearsal instead.
pub(super) fn of_machine(thread: &Thread) -> Option<Sight> {
    let folder = thread.resolve(libc::AT_FDCWD, Path::new("/proc/self"), true);
    let status = std::fs::read_to_string(folder.join("status")).ok()?;
    let field = |name: &str| status.lines().find_map(|line| line.strip_prefix(name));
    (field("Tgid:") == field("Pid:")).then_some(Sight::Fact)
}

/// What the program learns from a path outside its private folders. `None` if that says nothing about the program.
pub(super) fn of_path(
    path: &Path,
    is_opened: bool,
    isolation: &Isolation,
    thread: &Thread,
) -> Option<Sight> {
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
        Sight::Bytecode
    } else if path.is_dir() {
        Sight::Folder
    } else if CODE_EXTENSIONS.contains(&extension)
        || path.ends_with("package.json")
        || is_installed(path, thread)
    {
        Sight::Code
    } else if is_opened && path.exists() {
        Sight::Data
    } else {
        Sight::Fact
    })
}
