//! Reads and writes the tests of a transition system in a suite file: `<?coin> <!tea> T, true`.
//!
//! Such a test is a *trace*, a sequence of labels. The parser reads characters and not tokens,
//! since a label is not a term and may hold any character.

use crate::aut::WrittenLabel;
use crate::purpose::quoted;
use crate::{Code, Diagnostic, Sources, Span};

/// One test of a transition system.
pub struct WrittenTrace {
    pub events: Vec<WrittenLabel>,
    /// Whether the specification allows the events.
    pub expected: bool,
    /// The test on its line, without any comment after it.
    pub span: Span,
}

/// Writes some labels as the formula `<a> <b> T`, with quotes where they are needed.
pub fn formula<'l>(labels: impl IntoIterator<Item = &'l str>) -> String {
    let mut out = String::new();
    for label in labels {
        let is_plain =
            !label.contains(['<', '>', '"']) && !label.contains(";;") && label == label.trim();
        out.push('<');
        if is_plain {
            out.push_str(label);
        } else {
            out.push_str(&quoted(label));
        }
        out.push_str("> ");
    }
    out + "T"
}

/// Reads the test on a line. A blank line or a comment holds no test.
pub fn parse(sources: &Sources, line: Span) -> Result<Option<WrittenTrace>, Diagnostic> {
    let test = sources.slice(line).trim_start();
    if test.is_empty() || test.starts_with(";;") {
        return Ok(None);
    }
    // Both arguments are suffixes of the line, so their lengths say where they start.
    let between = |from: &str, to: &str| {
        Span::new(line.file, line.end as usize - from.len()..line.end as usize - to.len())
    };

    let mut events = Vec::new();
    let mut rest = test;
    while let Some(inside) = rest.strip_prefix('<') {
        let Some((text, after)) = closed_label(inside.trim_start()) else {
            let message = "expected a label and `>` after this";
            return Err(Diagnostic::new(Code::Syntax, between(rest, inside), message)
                .help("put a label that holds `<` or `>` in quotes"));
        };
        events.push(WrittenLabel { text, span: between(rest, after) });
        rest = after.trim_start();
    }

    let before_comment = rest.split(";;").next().unwrap_or(rest);
    let (ending, after) = rest.split_at(before_comment.trim_end().len());
    let ending = ending.split_whitespace().collect::<String>().to_lowercase();
    let expected = match ending.as_str() {
        "t,true" => true,
        "t,false" => false,
        _ => {
            let message = "expected `T, true` or `T, false` here";
            let help = "a test of a transition system is one trace, as in `<?coin> <!tea> T, true`";
            return Err(Diagnostic::new(Code::Syntax, between(rest, after), message).help(help));
        }
    };
    Ok(Some(WrittenTrace { events, expected, span: between(test, after) }))
}

/// Reads a label that is not empty, and the `>` after it. Returns the label and the rest of the
/// text.
fn closed_label(text: &str) -> Option<(String, &str)> {
    let (label, rest) = match text.strip_prefix('"') {
        Some(inside) => quoted_label(inside)?,
        None => {
            let (label, rest) = text.split_at(text.find(['<', '>'])?);
            (label.trim_end().to_owned(), rest)
        }
    };
    if label.is_empty() {
        return None;
    }
    Some((label, rest.strip_prefix('>')?))
}

/// Reads from just after an opening quote to the closing quote. Returns the label, with its escapes
/// undone, and the rest of the text.
fn quoted_label(text: &str) -> Option<(String, &str)> {
    let mut label = String::new();
    let mut chars = text.chars();
    loop {
        match chars.next()? {
            '"' => return Some((label, chars.as_str().trim_start())),
            '\\' if chars.as_str().starts_with(['"', '\\']) => label.push(chars.next()?),
            c => label.push(c),
        }
    }
}
