//! Reads the errors that GCC and Clang print.
//!
//! An error often lies deep inside a template, of the driver's runtime or of the user's. It is put
//! down to the generated line that instantiates the template. GCC names that line before the error,
//! with "required from", and Clang names it afterwards, with "requested here".

use std::path::Path;
use std::process::Output;

use pertinent_binding::protocol::SourcePosition;
use pertinent_drive::toolchain::compiled::{CompileError, ErrorGrade};
use pertinent_drive::toolchain::show_place;

use super::{MAIN, RUNTIME};
use crate::cpp::dialect::plain_name;

/// How the two compilers say that there is no such member, or none to be reached in that way.
const NO_SUCH_MEMBER: [&str; 8] = [
    "has no member named",
    "no member named",
    "is not a member of",
    "request for member",
    "has non-pointer type",
    "is not a pointer",
    "is a pointer; did you mean",
    "invalid use of non-static member function",
];

/// The errors of one run of the compiler. There is at least one if the run has failed.
pub(super) fn read_errors(output: &Output, project: &Path) -> Vec<CompileError> {
    let printed = String::from_utf8_lossy(&output.stderr);
    let mut errors: Vec<CompileError> = Vec::new();
    // The generated line that GCC has named as the cause of the errors that follow.
    let mut instantiated_at = None;

    // An indented line only quotes the source.
    for text in printed.lines().filter(|text| !text.starts_with(' ')) {
        let Some(LocatedMessage { file, line, message }) = LocatedMessage::parse(text) else {
            instantiated_at = None;
            continue;
        };
        let is_generated = file.ends_with(MAIN) && !file.starts_with("In file included");
        let generated_line = if is_generated { Some(line as usize) } else { None };

        let problem = message.strip_prefix("error: ").or(message.strip_prefix("fatal error: "));
        if let Some(problem) = problem {
            let place = if is_generated || is_in_runtime(Path::new(file)) {
                None
            } else {
                Some(show_place(project, &SourcePosition { file: file.to_owned(), line }))
            };
            errors.push(compile_error(problem, generated_line.or(instantiated_at), place));
        } else if message.contains("required from") {
            instantiated_at = generated_line.or(instantiated_at);
        } else if message.ends_with("requested here")
            && let Some(last_error) = errors.last_mut()
        {
            last_error.line = generated_line.or(last_error.line);
        }
    }

    if errors.is_empty() && !output.status.success() {
        errors.push(error_without_line(&printed));
    }
    errors
}

/// A line of output that starts with a place in a file.
struct LocatedMessage<'m> {
    file: &'m str,
    line: u32,
    message: &'m str,
}

impl<'m> LocatedMessage<'m> {
    /// Parses `file:line:column: message`. The column may be missing, and so may the message.
    fn parse(text: &'m str) -> Option<Self> {
        let (location, message) = match text.split_once(": ") {
            Some(halves) => halves,
            None => (text.strip_suffix([':', ','])?, ""),
        };
        // The fields are taken from the right, since a path on Windows has a colon too.
        let mut fields = location.rsplitn(3, ':');
        let last_number = fields.next()?.parse().ok()?;
        let before_last = fields.next()?;
        Some(match (fields.next(), before_last.parse()) {
            (Some(file), Ok(line)) => LocatedMessage { file, line, message },
            _ => LocatedMessage { file: before_last, line: last_number, message },
        })
    }
}

/// Does a file lie in the folder of the driver's runtime?
fn is_in_runtime(file: &Path) -> bool {
    let (some_runtime_file, _) = RUNTIME[0];
    file.with_file_name(some_runtime_file).is_file()
}

/// An error in the user's terms. `place` is given if it lies in the user's code.
fn compile_error(problem: &str, line: Option<usize>, place: Option<String>) -> CompileError {
    // A member that the user's code fails to find is not the one that the call on trial names.
    let grade = if place.is_none() && NO_SUCH_MEMBER.iter().any(|words| problem.contains(words)) {
        ErrorGrade::Absent
    } else if problem.contains("Argument<") {
        // That is the runtime's type for an argument whose type is left to the call.
        ErrorGrade::Vague
    } else {
        ErrorGrade::Plain
    };
    let message = plain_name(assertion_text(problem).unwrap_or(problem))
        .replace("pertinent_self", "$self")
        .replace(" [-fpermissive]", "");
    CompileError { line, place, message, help: None, grade }
}

/// The text of a `static_assert`, if that is what has failed. The runtime words those for the user.
fn assertion_text(problem: &str) -> Option<&str> {
    if !problem.starts_with("static") || !problem.contains(" failed") {
        return None;
    }
    // Some compilers put the text in quotes after the condition, and others after a colon.
    let problem = problem.trim_end_matches('"');
    let (_, text) = problem.rsplit_once("' \"").or(problem.rsplit_once(": "))?;
    Some(text)
}

/// The error for a run that has failed with no error at any line, as it does in linking.
fn error_without_line(printed: &str) -> CompileError {
    let is_about_undefined_symbol =
        |line: &&str| line.contains("undefined reference") || line.contains("undefined symbol");
    let (problem, help) = match printed.lines().find(is_about_undefined_symbol) {
        Some(line) => (
            &line[line.find("undefined").unwrap_or(0)..],
            "under `path`, list the source or the library that defines it",
        ),
        None => (
            printed.lines().next().unwrap_or("the compiler failed, and printed nothing"),
            "check `path` and `executable` under [target], and CXXFLAGS and LDFLAGS",
        ),
    };
    CompileError { help: Some(help.to_owned()), ..compile_error(problem, None, None) }
}
