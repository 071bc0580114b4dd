//! What a label is: an input, an output or an internal action; and the line that stands for it.

use std::sync::Arc;

use pertinent_purpose::LabelRegex;
use pertinent_syntax::aut::{self, Directions};
use pertinent_syntax::{Code, Diagnostic, Span};

/// The event of saying nothing, or quiescence.
pub const SILENCE: &str = ":DELTA:";

/// As the program sees it.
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
    /// Nothing gave it a direction, so it counts as an output. That serves to select tests, but not to run them.
    pub is_undirected: bool,
    /// Its first use.
    pub span: Span,
    is_marked: bool,
}

impl Label {
    /// What the program reads or writes for it: the label without the mark of its direction.
    pub fn line(&self) -> &str {
        if self.is_marked {
            marked(&self.text).map_or(&*self.text, |(_, rest)| rest)
        } else {
            self.text.trim()
        }
    }
}

/// The direction that `?` or `!` gives at either end of a label, and the rest.
pub(crate) fn marked(text: &str) -> Option<(Direction, &str)> {
    let (text, marks) = (text.trim(), [(Direction::Input, '?'), (Direction::Output, '!')]);
    let leading = marks
        .iter()
        .find_map(|&(direction, mark)| Some((direction, text.strip_prefix(mark)?.trim())));
    let trailing = || {
        marks
            .iter()
            .find_map(|&(direction, mark)| Some((direction, text.strip_suffix(mark)?.trim())))
    };
    leading.or_else(trailing).filter(|(_, rest)| !rest.is_empty())
}

/// A label without its values.
pub(crate) fn gate(text: &str) -> &str {
    text.split(|c: char| c == '(' || c.is_whitespace()).next().unwrap_or(text)
}

#[derive(Clone, Debug)]
pub struct Conventions {
    /// With an `.io` file, `?` and `!` are letters like any other.
    pub io: Option<Directions>,
    pub internal: Vec<String>,
}

impl Default for Conventions {
    fn default() -> Self {
        Conventions { io: None, internal: vec!["i".to_owned(), "tau".to_owned()] }
    }
}

impl Conventions {
    /// The labels with their directions, and silence after them.
    pub(crate) fn classify(
        &self,
        written: Vec<aut::Label>,
        warnings: &mut Vec<Diagnostic>,
    ) -> Vec<Label> {
        let patterns = self.io.iter().flat_map(|io| &io.patterns);
        let mut patterns: Vec<_> =
            patterns.map(|pattern| (pattern, LabelRegex::new(&pattern.text), false)).collect();
        let mut labels = Vec::with_capacity(written.len() + 1);
        for aut::Label { text, span } in written {
            let (direction, is_marked) = match &self.io {
                _ if self.internal.contains(&text) => (Some(Direction::Internal), false),
                Some(io) => {
                    let mut is_listed = false;
                    for (_, regex, is_used) in &mut patterns {
                        if regex.matches(&text) || regex.matches(gate(&text)) {
                            (*is_used, is_listed) = (true, true);
                        }
                    }
                    (
                        Some(if is_listed == io.lists_inputs {
                            Direction::Input
                        } else {
                            Direction::Output
                        }),
                        false,
                    )
                }
                None => (marked(&text).map(|(direction, _)| direction), true),
            };
            let (is_undirected, direction) =
                (direction.is_none(), direction.unwrap_or(Direction::Output));
            labels.push(Label { text: text.into(), direction, is_undirected, span, is_marked });
        }
        for (pattern, ..) in patterns.into_iter().filter(|(.., is_used)| !is_used) {
            let known = labels.iter().flat_map(|label| [&*label.text, gate(&label.text)]);
            warnings.push(
                Diagnostic::new(
                    Code::UnknownLabel,
                    pattern.span,
                    format!("no label matches `{}`", pattern.text),
                )
                .help("a pattern is a regular expression for a whole label, or for its first word")
                .suggest(&pattern.text, known),
            );
        }
        let is_directed =
            |label: &Label| !label.is_undirected && label.direction != Direction::Internal;
        if let Some(label) = labels
            .iter()
            .find(|label| label.is_undirected)
            .filter(|_| labels.iter().any(is_directed))
        {
            let message = format!("`{}` has no `?` or `!`, so it counts as an output", label.text);
            warnings.push(
                Diagnostic::new(Code::Spelling, label.span, message)
                    .help("mark it; or name it with `--internal`, if it cannot be seen"),
            );
        }
        let (text, span) = (SILENCE.into(), Span::default());
        labels.push(Label {
            text,
            direction: Direction::Silence,
            is_undirected: false,
            span,
            is_marked: false,
        });
        labels
    }
}
