//! Reads what Cargo reports of a build, in its JSON format.
//!
//! The user has not seen the generated source, so the compiler's messages are reworded to leave
//! out the driver's types. `Got<T>` is the driver's wrapper for a result of the type `T`.

use std::path::{Path, PathBuf};

use pertinent_binding::protocol::SourcePosition;
use pertinent_drive::toolchain::compiled::{CompileError, ErrorGrade};
use pertinent_drive::toolchain::show_place;
use serde::Deserialize;

use super::package::MAIN;
use crate::rust::dialect::unqualified;

/// The codes of the errors by which the compiler asks for a type that it cannot infer.
const TYPE_NEEDED: [&str; 4] = ["E0282", "E0283", "E0284", "E0790"];
/// The codes for moving out of a borrow, and for borrowing mutably what is shared.
const WRONG_HOLD: [&str; 2] = ["E0507", "E0596"];
/// The code for a call with the wrong number of arguments.
const WRONG_ARITY: &str = "E0061";
/// The code for a method that is missing, or whose trait bounds are not met.
const NO_METHOD: &str = "E0599";
/// The codes for a name that does not exist, or that is not the kind of thing it is used as.
const NO_SUCH_NAME: [&str; 9] =
    ["E0423", "E0425", "E0433", "E0532", "E0573", NO_METHOD, "E0609", "E0610", "E0615"];
/// The most lines of Cargo's chain of causes that go into a one-line message.
const MOST_CAUSE_LINES: usize = 4;

#[derive(Default)]
pub(super) struct BuildReport {
    pub errors: Vec<CompileError>,
    /// Every file that Cargo has built or has found up to date, in sorted order.
    pub artifacts: Vec<PathBuf>,
    pub executable: Option<PathBuf>,
}

/// The lines of Cargo's output that matter here. The names of the fields below are Cargo's.
#[derive(Deserialize)]
#[serde(tag = "reason", rename_all = "kebab-case")]
enum CargoEvent {
    CompilerMessage { message: RustcMessage },
    CompilerArtifact { filenames: Vec<PathBuf>, executable: Option<PathBuf> },
}

#[derive(Deserialize)]
struct RustcMessage {
    message: String,
    level: String,
    code: Option<RustcCode>,
    spans: Vec<RustcSpan>,
    /// The notes and hints under the message.
    children: Vec<RustcMessage>,
}

#[derive(Deserialize)]
struct RustcCode {
    code: String,
}

#[derive(Deserialize)]
struct RustcSpan {
    file_name: String,
    line_start: u32,
    is_primary: bool,
    label: Option<String>,
    suggested_replacement: Option<String>,
    /// If the span lies in a macro, the place where that macro is used.
    expansion: Option<Box<MacroUse>>,
}

#[derive(Deserialize)]
struct MacroUse {
    span: RustcSpan,
}

/// Reads Cargo's standard output, for a build of the package in a folder.
pub(super) fn read_report(stdout: &[u8], package: &Path) -> BuildReport {
    let mut report = BuildReport::default();
    for line in stdout.split(|&byte| byte == b'\n') {
        match serde_json::from_slice(line) {
            Ok(CargoEvent::CompilerArtifact { filenames, executable }) => {
                report.artifacts.extend(filenames);
                report.executable = executable.or(report.executable);
            }
            // The last error only says that the compiler is "aborting due to" the others.
            Ok(CargoEvent::CompilerMessage { message })
                if message.level == "error" && !message.message.starts_with("aborting") =>
            {
                report.errors.push(message.to_error(package));
            }
            _ => {}
        }
    }
    report.artifacts.sort();
    report
}

impl RustcMessage {
    fn to_error(&self, package: &Path) -> CompileError {
        let mut error = CompileError {
            line: None,
            place: None,
            message: self.text(),
            help: self.help(),
            grade: self.grade(),
        };
        match self.primary_span().map(RustcSpan::outside_macros) {
            Some(span) if span.file_name == MAIN => error.line = Some(span.line_start as usize),
            Some(span) => {
                let place = SourcePosition { file: span.file_name.clone(), line: span.line_start };
                error.place = Some(show_place(package, &place));
            }
            None => {}
        }
        error
    }

    fn code(&self) -> &str {
        self.code.as_ref().map_or("", |code| &code.code)
    }

    fn primary_span(&self) -> Option<&RustcSpan> {
        self.spans.iter().find(|span| span.is_primary)
    }

    fn grade(&self) -> ErrorGrade {
        let code = self.code();
        // A missing method of `Got` means that the call exists, and that its result cannot be read.
        let member_exists = code == NO_METHOD
            && (self.message.contains("trait bounds") || self.message.contains("Got<"));
        if code == WRONG_ARITY {
            ErrorGrade::Arity
        } else if NO_SUCH_NAME.contains(&code) && !member_exists {
            ErrorGrade::Absent
        } else if TYPE_NEEDED.contains(&code) || WRONG_HOLD.contains(&code) {
            ErrorGrade::Vague
        } else {
            ErrorGrade::Plain
        }
    }

    /// The message in the user's terms.
    fn text(&self) -> String {
        // "Mismatched types" says little without its label, which is "expected X, found Y".
        let text = match self.primary_span().and_then(|span| span.label.as_ref()) {
            Some(label) if label.contains(", found ") => format!("{}: {label}", self.message),
            _ => self.message.clone(),
        };
        // The driver reads a collection through `Got::items`.
        if let Some((_, rest)) = text.split_once("`items` exists for struct `")
            && let Some((wrapped, _)) = rest.split_once(">`")
        {
            let result_type = wrapped.split_once('<').map_or(wrapped, |(_, inner)| inner);
            return format!("`{}` cannot be iterated", unqualified(result_type));
        }
        without_wrappers(&text).replace("pertinent_driver::shapes::", "")
    }

    /// A hint that makes sense outside the generated source, if there is one.
    fn help(&self) -> Option<String> {
        if TYPE_NEEDED.contains(&self.code()) {
            return Some(
                "give a generic class its `type`, as in `type = \"Queue<i64>\"`".to_owned(),
            );
        }
        // The notes that mention `[values]` are written by the driver's runtime.
        let hint = self.children.iter().find(|child| {
            child.message.contains("similar name") || child.message.contains("[values]")
        })?;
        Some(match hint.spans.iter().find_map(|span| span.suggested_replacement.as_ref()) {
            Some(name) => format!("did you mean `{name}`?"),
            None => hint.message.clone(),
        })
    }
}

impl RustcSpan {
    /// The span itself, or if it lies in a macro, the outermost use of a macro that led to it.
    fn outside_macros(&self) -> &RustcSpan {
        match &self.expansion {
            Some(macro_use) => macro_use.span.outside_macros(),
            None => self,
        }
    }
}

/// The text with each quoted `&Got<T>` replaced by `T`.
fn without_wrappers(text: &str) -> String {
    let pieces = text.split('`').map(|piece| {
        piece.strip_prefix("&Got<").and_then(|rest| rest.strip_suffix('>')).unwrap_or(piece)
    });
    pieces.collect::<Vec<_>>().join("`")
}

/// What Cargo itself says on its standard error has gone wrong, on one line.
pub(super) fn cargo_failure(stderr: &[u8]) -> String {
    let printed = String::from_utf8_lossy(stderr);
    let error = printed.split_once("error: ").map_or(&*printed, |(_, error)| error);
    let is_telling = |line: &&str| {
        !["", "Caused by:"].contains(line)
            && !line.starts_with("required by")
            && !line.starts_with("location searched")
    };
    let causes = error.lines().map(str::trim).filter(is_telling).take(MOST_CAUSE_LINES);
    causes.collect::<Vec<_>>().join("; ")
}
