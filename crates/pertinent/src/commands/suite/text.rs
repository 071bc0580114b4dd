//! The text of a stored suite, and edits to it that leave all else as its author wrote it.
//!
//! Each test is on a line of its own. The lines above it may hold comments, which start with `;;`,
//! and *annotations* such as `;;@ purpose push(3)`. Most annotations are about the test below them,
//! but a few, such as the seed, are about the whole file.

use std::path::Path;

use pertinent_syntax::suite::{Annotation, FILE_KEYS, annotation};
use pertinent_syntax::{Code, Diagnostic, FileId, Sources, Span};

use crate::destination::Destination;

/// One test of the text.
pub(super) struct Entry {
    /// The test itself, without a comment after it.
    pub span: Span,
    /// The text of each purpose that is recorded for it, with the line that records it.
    pub purposes: Vec<(String, Span)>,
}

pub(super) struct SuiteText {
    file: FileId,
    pub entries: Vec<Entry>,
}

/// A test as it is to be written, with the names of its purposes.
pub(super) struct NewLine {
    pub purposes: Vec<String>,
    pub text: String,
}

pub(super) enum EntryEdit {
    /// The test stays, and gains these purposes.
    Keep(Vec<String>),
    /// These tests take its place. The annotations that described the old test go with it.
    Replace(Vec<NewLine>),
    /// The test goes, and only its comments stay.
    Drop,
}

impl SuiteText {
    /// `test_spans` are where the tests are written, in order.
    pub fn new(sources: &Sources, file: FileId, test_spans: impl Iterator<Item = Span>) -> Self {
        let text = sources.text(file);
        let mut entries = Vec::new();
        let mut line_start = 0;
        for span in test_spans {
            let mut purposes = Vec::new();
            let end_of_test_line = sources.lines_of(span).end as usize;
            for line in text[line_start..end_of_test_line].split('\n') {
                if let Some(Annotation::Purpose(name)) = read_annotation(line) {
                    purposes.push((name, Span::new(file, line_start..line_start + line.len())));
                }
                line_start += line.len() + 1;
            }
            entries.push(Entry { span, purposes });
        }
        SuiteText { file, entries }
    }

    /// The whole line that a test is on.
    fn line_of(&self, sources: &Sources, index: usize) -> Span {
        sources.lines_of(self.entries[index].span)
    }

    /// The lines between a test and the test before it.
    fn lines_above<'s>(&self, sources: &'s Sources, index: usize) -> &'s str {
        let start = if index == 0 { 0 } else { self.line_of(sources, index - 1).end + 1 };
        let line = self.line_of(sources, index);
        sources.slice(Span { start, end: line.start, ..line })
    }

    /// A test with the comments and annotations that are straight above it.
    pub fn excerpt(&self, sources: &Sources, index: usize) -> String {
        let mut lines = vec![sources.slice(self.line_of(sources, index))];
        for line in self.lines_above(sources, index).lines().rev() {
            if line.trim().is_empty() || is_about_file(line) {
                break;
            }
            lines.push(line);
        }
        lines.reverse();
        lines.join("\n") + "\n"
    }

    /// The text after one edit to each entry.
    pub fn edited(&self, sources: &Sources, edits: &[EntryEdit]) -> String {
        let text = sources.text(self.file);
        let mut out = String::new();
        let mut end_of_last_test = 0;
        for (index, edit) in edits.iter().enumerate() {
            push_lines_above(&mut out, self.lines_above(sources, index), edit);
            self.push_test_line(&mut out, sources, index, edit);
            // The file's last line may have no line break.
            end_of_last_test = text.len().min(self.line_of(sources, index).end as usize + 1);
        }
        out + &text[end_of_last_test..]
    }

    fn push_test_line(&self, out: &mut String, sources: &Sources, index: usize, edit: &EntryEdit) {
        let test = self.entries[index].span;
        let line = self.line_of(sources, index);
        let indent = sources.slice(Span { end: test.start, ..line });
        let mut comment = sources.slice(Span { start: test.end, ..line });

        match edit {
            EntryEdit::Keep(new_purposes) => {
                push_purposes(out, new_purposes);
                *out += &format!("{}\n", sources.slice(line));
            }
            EntryEdit::Replace(new_lines) => {
                for NewLine { purposes, text } in new_lines {
                    push_purposes(out, purposes);
                    *out += &format!("{indent}{text}{comment}\n");
                    // The comment stays with the first of the new tests.
                    comment = "";
                }
            }
            EntryEdit::Drop if comment.trim().is_empty() => {}
            EntryEdit::Drop => *out += &format!("{indent}{}\n", as_plain_comment(comment.trim())),
        }
    }

    /// Writes a new text of the suite, with the line ends that the file at `original` has.
    pub fn save(
        &self,
        sources: &Sources,
        text: &str,
        original: &Path,
        destination: Destination,
    ) -> Result<(), Diagnostic> {
        if let Some(offset) = sources.text(self.file).find(char::REPLACEMENT_CHARACTER) {
            let span =
                Span::new(self.file, offset..offset + char::REPLACEMENT_CHARACTER.len_utf8());
            let message = "this character is not valid UTF-8, and rewriting would lose it";
            return Err(Diagnostic::new(Code::Input, span, message).help("save the suite as UTF-8"));
        }

        // The sources have only `\n`, so the file itself must be asked.
        let has_carriage_returns =
            original.is_file() && std::fs::read(original).is_ok_and(|bytes| bytes.contains(&b'\r'));
        if has_carriage_returns {
            destination.write(sources, &text.replace('\n', "\r\n"))
        } else {
            destination.write(sources, text)
        }
    }
}

fn push_lines_above(out: &mut String, lines: &str, edit: &EntryEdit) {
    for line in lines.split_inclusive('\n') {
        let is_users_annotation = annotation(line).is_some() && !is_about_file(line);
        match edit {
            EntryEdit::Keep(_) => *out += line,
            _ if is_from_selection(line) => {}
            // The user's annotation of a test that is gone must not pass to the next test.
            EntryEdit::Drop if is_users_annotation => *out += &as_plain_comment(line),
            _ => *out += line,
        }
    }
}

fn push_purposes(out: &mut String, purposes: &[String]) {
    for purpose in purposes {
        *out += &format!("{}\n", Annotation::Purpose(purpose.clone()));
    }
}

fn read_annotation(line: &str) -> Option<Annotation> {
    let (key, value) = annotation(line)?;
    Some(Annotation::read(key, value))
}

/// Is a line one of the annotations with which selection describes a test?
fn is_from_selection(line: &str) -> bool {
    !matches!(read_annotation(line), None | Some(Annotation::Other { .. }))
}

fn is_about_file(line: &str) -> bool {
    annotation(line).is_some_and(|(key, _)| FILE_KEYS.contains(&key))
}

fn as_plain_comment(annotation: &str) -> String {
    annotation.replacen(";;@", ";;", 1)
}
