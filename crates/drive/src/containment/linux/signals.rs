//! Keeps a program's signal handlers from making its file operations fail.
//!
//! A call such as `mkdir` is never interrupted on a plain system. Under a supervisor it waits for an answer, and a signal
//! in that moment makes it fail with `EINTR`, unless the handler asks for calls to be restarted. Python's never do.

use std::io;

use super::thread::Thread;

/// The signals that may come at any time and in numbers.
pub(super) const OF_INTEREST: [i32; 8] = [
    libc::SIGCHLD,
    libc::SIGPROF,
    libc::SIGVTALRM,
    libc::SIGWINCH,
    libc::SIGIO,
    libc::SIGUSR1,
    libc::SIGUSR2,
    libc::SIGALRM,
];
/// Where the flags are, after the handler, in the kernel's `sigaction` of both processors.
const FLAGS_OFFSET: u64 = 8;

/// Has a handler that is being set restart the calls that it interrupts. Returns true if that must not be done: an alarm
/// is mostly set in order to break off a call.
pub(super) fn make_restarting(thread: &Thread, signal: i32, action: u64) -> io::Result<bool> {
    if action == 0 || [libc::SIG_DFL, libc::SIG_IGN].contains(&(thread.number(action)? as usize)) {
        return Ok(false);
    }
    let (address, restart) = (action.wrapping_add(FLAGS_OFFSET), libc::SA_RESTART as u64);
    let flags = thread.number(address)?;
    if flags & restart != 0 {
        return Ok(false);
    }
    if signal == libc::SIGALRM {
        return Ok(true);
    }
    thread.write(address, &(flags | restart).to_ne_bytes()).map(|()| false)
}
