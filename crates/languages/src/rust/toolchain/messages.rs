//! Reads what cargo reports of a build.

use std::path::{Path, PathBuf};

use pertinent_binding::protocol::Place;
use pertinent_drive::toolchain::compiled::{Complaint, Grade};
use pertinent_drive::toolchain::place;
use serde::Deserialize;

use super::package::MAIN;
use crate::rust::dialect::unqualified;

#[derive(Default)]
pub(super) struct Build {
    pub complaints: Vec<Complaint>,
    /// All that it has built, or found fresh.
    pub files: Vec<PathBuf>,
    pub executable: Option<PathBuf>,
}

#[derive(Deserialize)]
#[serde(tag = "reason", rename_all = "kebab-case")]
enum Event {
    CompilerMessage { message: Message },
    CompilerArtifact { filenames: Vec<PathBuf>, executable: Option<PathBuf> },
}

#[derive(Deserialize)]
struct Message {
    message: String,
    level: String,
    code: Option<Code>,
    spans: Vec<Span>,
    children: Vec<Message>,
}

#[derive(Deserialize)]
struct Code {
    code: String,
}

#[derive(Deserialize)]
struct Span {
    file_name: String,
    line_start: u32,
    is_primary: bool,
    label: Option<String>,
    suggested_replacement: Option<String>,
    expansion: Option<Box<Expansion>>,
}

#[derive(Deserialize)]
struct Expansion {
    span: Span,
}

/// The errors by which the compiler asks for a type.
const UNSETTLED: [&str; 4] = ["E0282", "E0283", "E0284", "E0790"];

fn grade(code: &str, message: &str) -> Grade {
    match code {
        "E0061" => Grade::Arity,
        "E0599" if message.contains("trait bounds") || message.contains("Got<") => Grade::Plain,
        "E0423" | "E0425" | "E0433" | "E0532" | "E0573" | "E0599" | "E0609" | "E0610" | "E0615" => {
            Grade::Absent
        }
        _ if UNSETTLED.contains(&code) || ["E0507", "E0596"].contains(&code) => Grade::Vague,
        _ => Grade::Plain,
    }
}

fn help(message: &Message, code: &str) -> Option<String> {
    if UNSETTLED.contains(&code) {
        return Some("give a generic class its `type`, as in `type = \"Queue<i64>\"`".to_owned());
    }
    let is_useful = |child: &&Message| {
        child.message.contains("similar name") || child.message.contains("[values]")
    };
    let child = message.children.iter().find(is_useful)?;
    let name = child.spans.iter().find_map(|span| span.suggested_replacement.as_ref());
    Some(name.map_or(child.message.clone(), |name| format!("did you mean `{name}`?")))
}

/// The text with each type that it quotes taken out of the driver's wrapper.
fn unwrapped(text: &str) -> String {
    let bare = |piece| {
        str::strip_prefix(piece, "&Got<").and_then(|own| own.strip_suffix('>')).unwrap_or(piece)
    };
    text.split('`').map(bare).collect::<Vec<_>>().join("`")
}

fn complaint(message: &Message, package: &Path) -> Complaint {
    let code = message.code.as_ref().map_or("", |code| &code.code);
    let primary = message.spans.iter().find(|span| span.is_primary);
    let outermost =
        std::iter::successors(primary, |span| span.expansion.as_ref().map(|own| &own.span)).last();
    let (generated, other) = (
        outermost.filter(|span| span.file_name == MAIN),
        outermost.filter(|span| span.file_name != MAIN),
    );
    let label =
        primary.and_then(|span| span.label.as_ref()).filter(|label| label.contains(", found "));
    let text =
        label.map_or(message.message.clone(), |label| format!("{}: {label}", message.message));
    Complaint {
        line: generated.map(|span| span.line_start as usize),
        place: other.map(|span| {
            place(package, &Place { file: span.file_name.clone(), line: span.line_start })
        }),
        message: match text
            .split_once("`items` exists for struct `")
            .and_then(|(_, rest)| rest.split_once(">`"))
        {
            Some((got, _)) => {
                format!(
                    "`{}` cannot be iterated",
                    unqualified(got.split_once('<').map_or(got, |own| own.1))
                )
            }
            None => unwrapped(&text).replace("pertinent_driver::shapes::", ""),
        },
        help: help(message, code),
        grade: grade(code, &message.message),
    }
}

pub(super) fn read(printed: &[u8], package: &Path) -> Build {
    let mut build = Build::default();
    for event in
        printed.split(|&byte| byte == b'\n').filter_map(|line| serde_json::from_slice(line).ok())
    {
        match event {
            Event::CompilerArtifact { filenames, executable } => {
                build.files.extend(filenames);
                build.executable = executable.or(build.executable);
            }
            Event::CompilerMessage { message }
                if message.level == "error" && !message.message.starts_with("aborting") =>
            {
                build.complaints.push(complaint(&message, package));
            }
            Event::CompilerMessage { .. } => {}
        }
    }
    build.files.sort();
    build
}

/// What cargo itself says has gone wrong, on one line.
pub(super) fn cause(printed: &[u8]) -> String {
    let printed = String::from_utf8_lossy(printed);
    let error = printed.split_once("error: ").map_or(&*printed, |(_, error)| error);
    let is_telling = |line: &&str| {
        !["", "Caused by:"].contains(line)
            && !line.starts_with("required by")
            && !line.starts_with("location searched")
    };
    error.lines().map(str::trim).filter(is_telling).take(4).collect::<Vec<_>>().join("; ")
}
