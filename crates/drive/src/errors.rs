//! Errors in setting up the program under test, and how a place in its source is shown.
//!
//! A *set-up error* means that the tests cannot run as things stand, so it is never a verdict on
//! the program. The user has to correct `pertinent.toml`, the program's build, or their tools.

use std::path::{Path, PathBuf};

use pertinent_binding::protocol::SourcePosition;
use pertinent_syntax::{Code, Diagnostic, Span};

use crate::containment::original_path;

/// One or more reasons why the program cannot be set up.
pub type Errors = Vec<Diagnostic>;

pub fn set_up_error(span: impl Into<Option<Span>>, message: String) -> Diagnostic {
    Diagnostic::new(Code::Binding, span, message)
}

/// The error for a line from a driver that is not the answer which the protocol calls for.
pub(crate) fn garbled(error: &serde_json::Error) -> Diagnostic {
    set_up_error(None, format!("the driver's answer cannot be read: {error}"))
        .help("the program may be writing to a file descriptor that it does not own")
}

/// A place as `path:line`, with a path that works from the current folder. A relative path in
/// `place` starts at `folder`.
pub fn show_place(folder: &Path, place: &SourcePosition) -> String {
    let real = |path: PathBuf| path.canonicalize().unwrap_or(path);
    let file = real(folder.join(original_path(place.file.as_ref())));
    let current_folder = real(PathBuf::from("."));
    format!("{}:{}", file.strip_prefix(current_folder).unwrap_or(&file).display(), place.line)
}
