//! The text of a stored suite, and changes to it that leave all else as its author wrote it.

use std::path::Path;

use pertinent_syntax::suite::{Annotation, FILE_KEYS, annotation};
use pertinent_syntax::{Code, Diagnostic, FileId, Sources, Span};

use crate::destination::Destination;

pub(super) struct Entry {
    /// The test itself, without a comment after it.
    pub span: Span,
    /// The texts of its purposes, each with its line.
    pub purposes: Vec<(String, Span)>,
}

pub(super) struct Stored {
    file: FileId,
    pub entries: Vec<Entry>,
}

/// What becomes of an entry.
pub(super) enum Fate {
    /// It stays, and gains these purposes.
    Kept(Vec<String>),
    /// These lines take its place, each with its purposes. The old annotations described the old test.
    Replaced(Vec<(Vec<String>, String)>),
    /// Only its comments stay.
    Dropped,
}

fn purpose_lines(purposes: &[String]) -> String {
    purposes.iter().map(|purpose| format!("{}\n", Annotation::Purpose(purpose.clone()))).collect()
}

/// The annotations that selection gives a test. Any other is the user's own.
fn describes_test(line: &str) -> bool {
    annotation(line).is_some_and(|(key, value)| {
        !matches!(Annotation::read(key, value), Annotation::Other { .. })
    })
}

impl Stored {
    /// `spans` are those of the tests, each within a line of its own.
    pub fn new(sources: &Sources, file: FileId, spans: Vec<Span>) -> Stored {
        let (text, mut start) = (sources.text(file), 0);
        let entry = |span: Span| {
            let (mut purposes, end) = (Vec::new(), sources.lines_of(span).end as usize);
            for line in text[start..end].split('\n') {
                if let Some(Annotation::Purpose(name)) =
                    annotation(line).map(|(key, value)| Annotation::read(key, value))
                {
                    purposes.push((name, Span::new(file, start..start + line.len())));
                }
                start += line.len() + 1;
            }
            Entry { span, purposes }
        };
        Stored { file, entries: spans.into_iter().map(entry).collect() }
    }

    /// The lines between a test and the one before, then its own.
    fn lines<'s>(&self, sources: &'s Sources, at: usize) -> (&'s str, Span) {
        let start = at
            .checked_sub(1)
            .map_or(0, |before| sources.lines_of(self.entries[before].span).end + 1);
        let own = sources.lines_of(self.entries[at].span);
        (sources.slice(Span { start, end: own.start, ..own }), own)
    }

    /// A test with the comments and annotations straight above it.
    pub fn excerpt(&self, sources: &Sources, at: usize) -> String {
        let (above, own) = self.lines(sources, at);
        let is_own = |line: &&str| {
            !line.trim().is_empty()
                && annotation(line).is_none_or(|(key, _)| !FILE_KEYS.contains(&key))
        };
        let mut lines: Vec<&str> = [sources.slice(own)]
            .into_iter()
            .chain(above.lines().rev().take_while(is_own))
            .collect();
        lines.reverse();
        lines.join("\n") + "\n"
    }

    pub fn rewritten(&self, sources: &Sources, fates: &[Fate]) -> String {
        let (mut out, text, mut end) = (String::new(), sources.text(self.file), 0);
        for (at, (Entry { span, .. }, fate)) in self.entries.iter().zip(fates).enumerate() {
            let (above, own) = self.lines(sources, at);
            let (indent, after) = (
                &text[own.start as usize..span.start as usize],
                &text[span.end as usize..own.end as usize],
            );
            for line in above
                .split_inclusive('\n')
                .filter(|line| matches!(fate, Fate::Kept(_)) || !describes_test(line))
            {
                // The user's annotation of a test that is gone must not pass to the next.
                let is_orphan = matches!(fate, Fate::Dropped)
                    && annotation(line).is_some_and(|(key, _)| !FILE_KEYS.contains(&key));
                out += &if is_orphan { line.replacen(";;@", ";;", 1) } else { line.to_owned() };
            }
            match fate {
                Fate::Kept(purposes) => {
                    out += &format!("{}{}\n", purpose_lines(purposes), sources.slice(own))
                }
                Fate::Dropped if after.trim().is_empty() => {}
                Fate::Dropped => {
                    out += &format!("{indent}{}\n", after.trim().replacen(";;@", ";;", 1))
                }
                Fate::Replaced(tests) => {
                    for (number, (purposes, line)) in tests.iter().enumerate() {
                        out += &format!(
                            "{}{indent}{line}{}\n",
                            purpose_lines(purposes),
                            if number == 0 { after } else { "" }
                        );
                    }
                }
            }
            end = text.len().min(own.end as usize + 1);
        }
        out + &text[end..]
    }

    /// Writes a new text of the suite at `original`, with the line ends that it has.
    pub fn save(
        &self,
        sources: &Sources,
        text: &str,
        original: &Path,
        destination: Destination,
    ) -> Result<(), Diagnostic> {
        if let Some(at) = sources.text(self.file).find(char::REPLACEMENT_CHARACTER) {
            let span = Span::new(self.file, at..at + char::REPLACEMENT_CHARACTER.len_utf8());
            return Err(Diagnostic::new(
                Code::Input,
                span,
                "this character is not valid UTF-8, and rewriting would lose it",
            )
            .help("save the suite as UTF-8"));
        }
        let has_returns =
            original.is_file() && std::fs::read(original).is_ok_and(|bytes| bytes.contains(&b'\r'));
        let text = if has_returns { text.replace('\n', "\r\n") } else { text.to_owned() };
        destination.write(sources, &text)
    }
}
