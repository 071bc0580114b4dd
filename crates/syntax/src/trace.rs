//! The tests of a transition system in a suite file: `<?coin> <!tea> T, true`.
//!
//! It reads characters and not tokens, since a label is no term.

use crate::aut::Label;
use crate::purpose::quoted;
use crate::{Code, Diagnostic, Sources, Span};

pub struct Trace {
    pub events: Vec<Label>,
    pub expected: bool,
    /// Without a comment after it.
    pub span: Span,
}

/// Some events as a formula, with quotes where they are needed.
pub fn formula<'l>(labels: impl IntoIterator<Item = &'l str>) -> String {
    let mut out = String::new();
    for label in labels {
        let is_plain =
            !label.contains(['<', '>', '"']) && !label.contains(";;") && label == label.trim();
        if is_plain {
            out.extend(["<", label, "> "])
        } else {
            out.extend(["<", &quoted(label), "> "])
        }
    }
    out + "T"
}

/// The label that a text starts with, and the rest from the `>` after it.
fn label(text: &str) -> Option<(String, &str)> {
    let Some(inside) = text.strip_prefix('"') else {
        let (label, rest) = text.split_at(text.find(['<', '>'])?);
        return Some((label.trim_end().to_owned(), rest));
    };
    let (mut label, mut chars) = (String::new(), inside.chars());
    loop {
        match chars.next()? {
            '"' => return Some((label, chars.as_str().trim_start())),
            '\\' if chars.as_str().starts_with(['"', '\\']) => label.push(chars.next()?),
            other => label.push(other),
        }
    }
}

/// The test on a line, unless that is blank or a comment.
pub fn parse(sources: &Sources, line: Span) -> Result<Option<Trace>, Diagnostic> {
    let text = sources.slice(line);
    let between = |from: &str, to: &str| {
        Span::new(line.file, line.end as usize - from.len()..line.end as usize - to.len())
    };
    let (start, mut events) = (text.trim_start(), Vec::new());
    if start.is_empty() || start.starts_with(";;") {
        return Ok(None);
    }
    let mut rest = start;
    while let Some(inside) = rest.strip_prefix('<') {
        let read = label(inside.trim_start())
            .and_then(|(text, after)| Some((text, after.strip_prefix('>')?)));
        let (text, after) = read.filter(|(text, _)| !text.is_empty()).ok_or_else(|| {
            Diagnostic::new(
                Code::Syntax,
                between(rest, inside),
                "expected a label and `>` after this",
            )
            .help("put a label that holds `<` or `>` in quotes")
        })?;
        events.push(Label { text, span: between(rest, after) });
        rest = after.trim_start();
    }
    let (end, after) = rest.split_at(rest.split(";;").next().unwrap_or(rest).trim_end().len());
    let expected = match &*end.split_whitespace().collect::<String>().to_lowercase() {
        "t,true" => true,
        "t,false" => false,
        _ => {
            return Err(Diagnostic::new(
                Code::Syntax,
                between(rest, after),
                "expected `T, true` or `T, false` here",
            )
            .help("a test of a transition system is one trace, as in `<?coin> <!tea> T, true`"));
        }
    };
    Ok(Some(Trace { events, expected, span: between(start, after) }))
}
