//! The program's stack at a failure, as lines for people to read. The outermost frame comes first.

use std::path::Path;

use pertinent_binding::protocol::{Frame, Raised};

use crate::containment::original_path;
use crate::errors::show_place;

/// How many frames are shown at each end of a deep stack. The two ends show how the program was
/// entered and where it failed, and the middle of a runaway recursion only repeats itself.
const FRAMES_AT_EACH_END: usize = 15;

/// The stack of an exception. With no frames from the driver, its place is all that is known.
pub(crate) fn of_exception(folder: &Path, raised: &Raised) -> Vec<String> {
    match &raised.place {
        Some(place) if raised.traceback.is_empty() => vec![show_place(folder, place)],
        _ => of_frames(folder, &raised.traceback),
    }
}

/// A line for each frame, where `folder` is the project's.
pub(crate) fn of_frames(folder: &Path, frames: &[Frame]) -> Vec<String> {
    let show = |frame: &Frame| show_frame(folder, frame);
    // The note of a gap takes a line, so it never stands for a single frame.
    if frames.len() <= 2 * FRAMES_AT_EACH_END + 1 {
        return frames.iter().map(show).collect();
    }
    let mut lines: Vec<String> = frames[..FRAMES_AT_EACH_END].iter().map(show).collect();
    lines.push(format!("[{} frames left out]", frames.len() - 2 * FRAMES_AT_EACH_END));
    lines.extend(frames[frames.len() - FRAMES_AT_EACH_END..].iter().map(show));
    lines
}

fn show_frame(folder: &Path, Frame { place, function }: &Frame) -> String {
    // A library's frame may name a file that is nowhere to be found.
    let location = if folder.join(original_path(place.file.as_ref())).is_file() {
        show_place(folder, place)
    } else {
        format!("{}:{}", place.file, place.line)
    };
    match function {
        Some(function) => format!("{location} in {function}"),
        None => location,
    }
}
