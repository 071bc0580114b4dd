//! Keeps a program's signal handlers from making its file operations fail.
//!
//! A call such as `mkdir` is never interrupted on a plain system. Under a supervisor it waits for
//! an answer, and a signal in that moment makes it fail with `EINTR`, unless the handler asks for
//! calls to be restarted. Python's never do.

use std::io;

use super::thread::ProgramThread;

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
/// Where the flags are in the kernel's `sigaction`: after the handler, on both x86-64 and ARM64.
const FLAGS_OFFSET: u64 = 8;

/// Whether a signal's action can make a supervised call fail.
pub(super) enum Handler {
    Harmless,
    /// It handles `SIGALRM` and does not restart calls. It is left so, since an alarm is mostly set
    /// in order to break off a call.
    InterruptingAlarm,
}

/// Adds `SA_RESTART` to the `sigaction` that the program is about to set, so that the calls which
/// its handler interrupts are restarted. `action` is the address of that structure.
pub(super) fn make_restarting(
    thread: &ProgramThread,
    signal: i32,
    action: u64,
) -> io::Result<Handler> {
    // With no new action, the program only asks for the present one.
    if action == 0 {
        return Ok(Handler::Harmless);
    }
    let function = thread.number(action)? as usize;
    if function == libc::SIG_DFL || function == libc::SIG_IGN {
        return Ok(Handler::Harmless);
    }

    let restart = libc::SA_RESTART as u64;
    let flags_address = action.wrapping_add(FLAGS_OFFSET);
    let flags = thread.number(flags_address)?;
    if flags & restart != 0 {
        return Ok(Handler::Harmless);
    }
    if signal == libc::SIGALRM {
        return Ok(Handler::InterruptingAlarm);
    }

    thread.write(flags_address, &(flags | restart).to_ne_bytes())?;
    Ok(Handler::Harmless)
}
