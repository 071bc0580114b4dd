//! The program's frames at a failure, as lines for people to read. The outermost comes first.

use std::path::Path;

use pertinent_binding::protocol::{Frame, Place, Raised};

use crate::connection::place;
use crate::containment::original_path;

/// Frames that are kept at each end of a deep stack.
const KEPT: usize = 15;
/// How Python's `faulthandler` begins.
const FATAL: &str = "Fatal Python error: ";
/// What the Python driver gives as the file of the binding's source.
const PYTHON_BINDING: &str = "<binding>";

fn lines(folder: &Path, frames: &[Frame]) -> Vec<String> {
    let line = |Frame { place: at, function }: &Frame| {
        // A library's frame may name a file that is nowhere to be found.
        let is_found = folder.join(original_path(at.file.as_ref())).is_file();
        let shown = if is_found { place(folder, at) } else { format!("{}:{}", at.file, at.line) };
        function.as_ref().map_or(shown.clone(), |function| format!("{shown} in {function}"))
    };
    if frames.len() <= 2 * KEPT + 1 {
        return frames.iter().map(line).collect();
    }
    let gap = format!("[{} frames left out]", frames.len() - 2 * KEPT);
    frames[..KEPT]
        .iter()
        .map(line)
        .chain([gap])
        .chain(frames[frames.len() - KEPT..].iter().map(line))
        .collect()
}

/// With no frames from the driver, the place of the exception is all that is known.
pub(crate) fn of_exception(folder: &Path, raised: &Raised) -> Vec<String> {
    match &raised.place {
        Some(at) if raised.traceback.is_empty() => vec![place(folder, at)],
        _ => lines(folder, &raised.traceback),
    }
}

/// Takes the stack that Python writes as it dies out of what was printed. The line that says why it died stays.
pub(crate) fn of_crash(folder: &Path, printed: &mut String) -> Vec<String> {
    let Some(start) = printed.rfind(FATAL) else { return Vec::new() };
    let stack =
        printed.split_off(printed[start..].find('\n').map_or(printed.len(), |end| start + end + 1));
    let frames = stack.lines().filter_map(|line| {
        let (file, rest) = line.strip_prefix("  File \"")?.rsplit_once("\", line ")?;
        let (line, function) = rest.split_once(" in ")?;
        let place = Place { file: file.to_owned(), line: line.parse().ok()? };
        Some(Frame { place, function: Some(function.to_owned()) })
    });
    // What called the binding's source is the driver.
    let mut frames: Vec<Frame> =
        frames.take_while(|frame| frame.place.file != PYTHON_BINDING).collect();
    frames.reverse();
    lines(folder, &frames)
}
