//! Moves the channel to pertinent out of the program's reach.
//!
//! The driver keeps copies of the standard input and output. After that the program reads nothing,
//! and all that it prints goes to standard error.

use std::fs::File;
use std::io::{stderr, stdin, stdout, Result};

pub(crate) struct Channel {
    pub requests: File,
    pub answers: File,
}

#[cfg(unix)]
pub(crate) fn take() -> Result<Channel> {
    use std::os::fd::{AsFd, AsRawFd};
    extern "C" {
        fn dup2(from: i32, to: i32) -> i32;
    }

    let channel = Channel {
        requests: stdin().as_fd().try_clone_to_owned()?.into(),
        answers: stdout().as_fd().try_clone_to_owned()?.into(),
    };

    let nothing = File::open("/dev/null")?;
    // SAFETY: all four descriptors are open, and the two that are replaced stay so.
    let failed = unsafe { dup2(nothing.as_raw_fd(), 0) < 0 || dup2(stderr().as_raw_fd(), 1) < 0 };
    if failed {
        return Err(std::io::Error::last_os_error());
    }
    Ok(channel)
}

#[cfg(windows)]
pub(crate) fn take() -> Result<Channel> {
    use std::os::windows::io::{AsHandle, AsRawHandle, IntoRawHandle, RawHandle};
    const INPUT: u32 = -10_i32 as u32;
    const OUTPUT: u32 = -11_i32 as u32;
    extern "system" {
        fn SetStdHandle(which: u32, handle: RawHandle) -> i32;
    }

    let channel = Channel {
        requests: stdin().as_handle().try_clone_to_owned()?.into(),
        answers: stdout().as_handle().try_clone_to_owned()?.into(),
    };

    let nothing = File::open("NUL")?.into_raw_handle();
    // SAFETY: both handles stay open until the process ends.
    let failed = unsafe {
        SetStdHandle(INPUT, nothing) == 0 || SetStdHandle(OUTPUT, stderr().as_raw_handle()) == 0
    };
    if failed {
        return Err(std::io::Error::last_os_error());
    }
    Ok(channel)
}
