//! A shell that cleans up after this process, however this process ends.
//!
//! No destructor runs when a process is killed, but the system does close its pipes. So the shell
//! waits for its input to close, and then runs a script. Only Unix has watchdogs.

use std::ffi::OsStr;
use std::process::Child;

/// Starts a watchdog in a process group, or in a new group if `group` is 0. The script gets the
/// `arguments` as `$0`, `$1` and so on. Gives `None` if no shell can be started.
#[cfg(unix)]
pub(crate) fn start(group: u32, script: &str, arguments: &[&OsStr]) -> Option<Child> {
    use std::os::unix::process::CommandExt;
    use std::process::{Command, Stdio};

    Command::new("/bin/sh")
        .args(["-c", &format!("read -r line; {script}")])
        .args(arguments)
        .process_group(i32::try_from(group).ok()?)
        .stdin(Stdio::piped())
        .stdout(Stdio::null())
        .stderr(Stdio::null())
        .spawn()
        .ok()
}

#[cfg(not(unix))]
pub(crate) fn start(_group: u32, _script: &str, _arguments: &[&OsStr]) -> Option<Child> {
    None
}
