//! Reads the errors of GCC and Clang.
//!
//! An error inside a template is put down to the generated line that needs it, which GCC names before the error and
//! Clang after it.

use std::path::Path;
use std::process::Output;

use pertinent_binding::protocol::Place;
use pertinent_drive::toolchain::compiled::{Complaint, Grade};
use pertinent_drive::toolchain::place;

use super::{MAIN, RUNTIME};
use crate::cpp::dialect::plain_name;

const ABSENT: [&str; 8] = [
    "has no member named",
    "no member named",
    "is not a member of",
    "request for member",
    "has non-pointer type",
    "is not a pointer",
    "is a pointer; did you mean",
    "invalid use of non-static member function",
];

/// The file, the line and the rest of a line that starts as `file:line:column: `.
fn located(line: &str) -> Option<(&str, u32, &str)> {
    let (start, rest) =
        line.split_once(": ").or(line.strip_suffix([':', ',']).map(|start| (start, "")))?;
    let mut parts = start.rsplitn(3, ':');
    let (last, middle) = (parts.next()?.parse().ok()?, parts.next()?);
    Some(match (middle.parse(), parts.next()) {
        (Ok(line), Some(file)) => (file, line, rest),
        _ => (middle, last, rest),
    })
}

fn complaint(message: &str, line: Option<usize>, place: Option<String>) -> Complaint {
    let grade = match message {
        _ if place.is_none() && ABSENT.iter().any(|words| message.contains(words)) => Grade::Absent,
        _ if message.contains("Argument<") => Grade::Vague,
        _ => Grade::Plain,
    };
    let is_assertion = message.starts_with("static") && message.contains(" failed");
    let own = is_assertion
        .then(|| message.trim_end_matches('"'))
        .and_then(|text| text.rsplit_once("' \"").or(text.rsplit_once(": ")).map(|(_, own)| own));
    let message = plain_name(own.unwrap_or(message))
        .replace("pertinent_self", "$self")
        .replace(" [-fpermissive]", "");
    Complaint { line, place, message, help: None, grade }
}

/// Of a run that has failed with no error at any line, as in linking.
fn general(printed: &str) -> Complaint {
    let is_undefined =
        |line: &&str| line.contains("undefined reference") || line.contains("undefined symbol");
    let undefined = printed
        .lines()
        .find(is_undefined)
        .and_then(|line| line.find("undefined").map(|at| &line[at..]));
    let help = match undefined {
        Some(_) => "under `path`, list the source or the library that defines it",
        None => "check `path` and `executable` under [target], and CXXFLAGS and LDFLAGS",
    };
    let message =
        undefined.or(printed.lines().next()).unwrap_or("the compiler failed, and printed nothing");
    Complaint { help: Some(help.to_owned()), ..complaint(message, None, None) }
}

pub(super) fn read(output: &Output, project: &Path) -> Vec<Complaint> {
    let (printed, mut complaints) =
        (String::from_utf8_lossy(&output.stderr), Vec::<Complaint>::new());
    let mut needed_at = None;
    for text in printed.lines().filter(|text| !text.starts_with(' ')) {
        let Some((file, line, rest)) = located(text) else {
            needed_at = None;
            continue;
        };
        let generated = (file.ends_with(MAIN) && !file.starts_with("In file included"))
            .then_some(line as usize);
        if let Some(message) = rest.strip_prefix("error: ").or(rest.strip_prefix("fatal error: ")) {
            let is_ours =
                Path::new(file).with_file_name(RUNTIME[0].0).is_file() || generated.is_some();
            let place = (!is_ours).then(|| place(project, &Place { file: file.to_owned(), line }));
            complaints.push(complaint(message, generated.or(needed_at), place));
        } else if rest.contains("required from") {
            needed_at = generated.or(needed_at);
        } else if let Some(last) =
            complaints.last_mut().filter(|_| rest.ends_with("requested here"))
        {
            last.line = generated.or(last.line);
        }
    }
    complaints
        .extend((complaints.is_empty() && !output.status.success()).then(|| general(&printed)));
    complaints
}
