//! Decides whether a label is an input, an output or an internal action, and which line of text
//! stands for it in a run.
//!
//! A label gets its direction from a *mark*, which is `?` or `!` at either end, or from the
//! patterns of an `.io` file.

use std::sync::Arc;

use pertinent_purpose::LabelRegex;
use pertinent_syntax::aut::{self, Directions};
use pertinent_syntax::{Code, Diagnostic, Span};

/// The event of saying nothing, which the literature calls quiescence.
pub const SILENCE: &str = ":DELTA:";

const MARKS: [(char, Direction); 2] = [('?', Direction::Input), ('!', Direction::Output)];

/// Which way an event goes, as the program sees it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Direction {
    Input,
    Output,
    Internal,
    Silence,
}

#[derive(Clone, Debug)]
pub struct Label {
    pub text: Arc<str>,
    pub direction: Direction,
    /// Nothing gave the label a direction, so it counts as an output. That is enough to select
    /// tests, but not to run them.
    pub is_undirected: bool,
    /// Where the label is first used.
    pub span: Span,
    /// Whether its direction came from a mark, which is then no part of its line.
    is_marked: bool,
}

impl Label {
    fn new(text: &str, span: Span, direction: Direction) -> Label {
        Label { text: text.into(), direction, is_undirected: false, span, is_marked: false }
    }

    /// A label whose mark gives its direction, if it has one.
    fn by_mark(text: &str, span: Span) -> Label {
        match split_mark(text) {
            Some((direction, _)) => Label { is_marked: true, ..Label::new(text, span, direction) },
            None => Label { is_undirected: true, ..Label::new(text, span, Direction::Output) },
        }
    }

    /// What the program reads or writes for this label.
    pub fn line(&self) -> &str {
        match split_mark(&self.text) {
            Some((_, unmarked)) if self.is_marked => unmarked,
            // A label with no direction is never sent or expected, so it is left as it is.
            None if self.is_undirected => &self.text,
            _ => self.text.trim(),
        }
    }
}

/// The direction that a label's mark gives, and the label without the mark. A mark at the start
/// wins over one at the end.
pub(crate) fn split_mark(text: &str) -> Option<(Direction, &str)> {
    let text = text.trim();
    let leading = MARKS.map(|(mark, direction)| (direction, text.strip_prefix(mark)));
    let trailing = MARKS.map(|(mark, direction)| (direction, text.strip_suffix(mark)));
    for (direction, unmarked) in leading.into_iter().chain(trailing) {
        if let Some(unmarked) = unmarked.map(str::trim) {
            return if unmarked.is_empty() { None } else { Some((direction, unmarked)) };
        }
    }
    None
}

/// The gate of a label: its first word, without the values that follow.
pub(crate) fn gate(text: &str) -> &str {
    text.split(|c: char| c == '(' || c.is_whitespace()).next().unwrap_or(text)
}

/// The user's rules for the direction of labels.
#[derive(Clone, Debug)]
pub struct LabelConventions {
    /// The contents of an `.io` file. With one, `?` and `!` are letters like any other.
    pub io: Option<Directions>,
    /// The labels that stand for internal actions.
    pub internal: Vec<String>,
}

impl Default for LabelConventions {
    fn default() -> Self {
        LabelConventions { io: None, internal: vec!["i".to_owned(), "tau".to_owned()] }
    }
}

impl LabelConventions {
    /// The labels with their directions, and silence after them.
    pub(crate) fn classify(
        &self,
        written: Vec<aut::WrittenLabel>,
        warnings: &mut Vec<Diagnostic>,
    ) -> Vec<Label> {
        let mut io_file = self.io.as_ref().map(IoFile::new);
        let mut labels = Vec::with_capacity(written.len() + 1);
        for aut::WrittenLabel { text, span } in written {
            let label = if self.internal.contains(&text) {
                Label::new(&text, span, Direction::Internal)
            } else if let Some(io_file) = &mut io_file {
                Label::new(&text, span, io_file.direction_of(&text))
            } else {
                Label::by_mark(&text, span)
            };
            labels.push(label);
        }

        if let Some(io_file) = &io_file {
            io_file.warn_of_unused_patterns(&labels, warnings);
        }
        warnings.extend(forgotten_mark(&labels));

        labels.push(Label::new(SILENCE, Span::default(), Direction::Silence));
        labels
    }
}

/// The patterns of an `.io` file, which list either the inputs or the outputs.
struct IoFile<'d> {
    written: &'d Directions,
    regexes: Vec<LabelRegex>,
    /// For each pattern, whether a label has matched it.
    is_used: Vec<bool>,
}

impl<'d> IoFile<'d> {
    fn new(written: &'d Directions) -> Self {
        let patterns = &written.patterns;
        let regexes = patterns.iter().map(|pattern| LabelRegex::new(&pattern.text)).collect();
        IoFile { written, regexes, is_used: vec![false; patterns.len()] }
    }

    fn direction_of(&mut self, label: &str) -> Direction {
        let mut is_listed = false;
        for (regex, is_used) in self.regexes.iter().zip(&mut self.is_used) {
            if regex.matches(label) || regex.matches(gate(label)) {
                *is_used = true;
                is_listed = true;
            }
        }
        if is_listed == self.written.lists_inputs { Direction::Input } else { Direction::Output }
    }

    fn warn_of_unused_patterns(&self, labels: &[Label], warnings: &mut Vec<Diagnostic>) {
        for (pattern, &is_used) in self.written.patterns.iter().zip(&self.is_used) {
            if is_used {
                continue;
            }
            let message = format!("no label matches `{}`", pattern.text);
            let known = labels.iter().flat_map(|label| [&*label.text, gate(&label.text)]);
            let warning = Diagnostic::new(Code::UnknownLabel, pattern.span, message)
                .help("a pattern is a regular expression for a whole label, or for its first word")
                .suggest(&pattern.text, known);
            warnings.push(warning);
        }
    }
}

/// A warning for the first label with no mark, in a file whose other labels have them.
fn forgotten_mark(labels: &[Label]) -> Option<Diagnostic> {
    if !labels.iter().any(|label| label.is_marked) {
        return None;
    }
    let label = labels.iter().find(|label| label.is_undirected)?;
    let message = format!("`{}` has no `?` or `!`, so it counts as an output", label.text);
    let warning = Diagnostic::new(Code::Spelling, label.span, message)
        .help("mark it; or name it with `--internal`, if it cannot be seen");
    Some(warning)
}
