//! Stands in for `linux.rs` on the systems whose kernel does not help with containment.
//!
//! [`abilities`] reports that nothing can be enforced, so no supervisor is ever started. The other
//! functions only let the shared code compile.

use std::fs::File;
use std::io;
use std::path::{Path, PathBuf};
use std::process::{ExitCode, ExitStatus};

use super::plan::Abilities;

/// Always returns `None`, since no process is a supervisor on this system.
pub fn supervise_if_asked() -> Option<ExitCode> {
    None
}

pub(super) fn abilities(_folders: &[PathBuf]) -> io::Result<Abilities> {
    Ok(Abilities::default())
}

pub(super) fn executable() -> io::Result<PathBuf> {
    Err(io::ErrorKind::Unsupported.into())
}

pub(super) fn hold_lifeline(_path: &Path) -> io::Result<File> {
    Err(io::ErrorKind::Unsupported.into())
}

pub(super) fn exit_status(_raw: i32) -> ExitStatus {
    ExitStatus::default()
}
