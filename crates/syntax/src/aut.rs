//! Reads Aldebaran files (`.aut`), which list the transitions of an automaton, and the `.io` files
//! that say which labels are inputs.
//!
//! An `.aut` file is a header, `des (initial state, number of transitions, number of
//! states)`, and then one `(from, "label", to)` a line.
//!
//! Reading takes one pass, and memory in proportion to the text: the counts in the header are
//! checked, and never allocated for. Labels mean nothing here, so `i`, `*` and `ACCEPT` are like
//! any other. Reading stops at the first error, since programs write most of these files and would
//! repeat it on every line.

use rustc_hash::FxHashMap;

use crate::{Code, Diagnostic, FileId, Sources, Span};

/// A label or a pattern, without its quotes, and where it first stands.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct WrittenLabel {
    pub text: String,
    pub span: Span,
}

/// One line of the file, as indices into [`Automaton::states`] and [`Automaton::labels`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct AutTransition {
    pub from: u32,
    pub label: u32,
    pub to: u32,
    /// The byte offset of the line's `(`, from which [`transition_span`] finds the whole line.
    pub offset: u32,
}

/// The contents of an `.aut` file. States and labels are numbered in the order of their first use,
/// so the initial state is 0.
#[derive(Clone, Debug, Default)]
pub struct Automaton {
    pub file: FileId,
    /// Where each state is first written.
    pub states: Vec<Span>,
    pub labels: Vec<WrittenLabel>,
    /// In the order of the file, duplicates included.
    pub transitions: Vec<AutTransition>,
}

/// The span of the transition whose `(` is at `offset`.
pub fn transition_span(sources: &Sources, file: FileId, offset: u32) -> Span {
    let start = offset as usize;
    let line = sources.text(file)[start..].lines().next().unwrap_or_default();
    Span::new(file, start..start + line.trim_end().len())
}

const HEADER_HELP: &str =
    "the first line is `des (INITIAL STATE, NUMBER OF TRANSITIONS, NUMBER OF STATES)`";
const TRANSITION_HELP: &str = "each line after the first is `(FROM, \"LABEL\", TO)`";
/// Characters that show a file to be binary, or in an encoding that was not recognised.
const NOT_TEXT: [char; 2] = ['\0', char::REPLACEMENT_CHARACTER];

/// The index of a state that the file has not mentioned yet.
const UNSEEN: u32 = u32::MAX;

/// An automaton in the making, with the tables that give each state and label its index.
struct AutParser<'t> {
    text: &'t str,
    automaton: Automaton,
    labels: FxHashMap<&'t str, u32>,
    /// The index of each state whose written number is small for the length of the text.
    numbered: Vec<u32>,
    /// The index of every other state, by how it is written.
    named: FxHashMap<&'t str, u32>,
    /// The greatest written number of a state, and where it stands.
    greatest: Option<(u64, Span)>,
}

/// How many transitions and states the first line announces.
struct Header {
    transitions: Count,
    states: Count,
}

/// A number in the header.
struct Count {
    value: u64,
    span: Span,
}

/// Reads an `.aut` file. A header whose counts are wrong is only a warning.
pub fn parse(
    sources: &Sources,
    file: FileId,
    warnings: &mut Vec<Diagnostic>,
) -> Result<Automaton, Diagnostic> {
    let text = sources.text(file);
    let mut parser = AutParser {
        text,
        automaton: Automaton { file, ..Automaton::default() },
        labels: FxHashMap::default(),
        numbered: Vec::new(),
        named: FxHashMap::default(),
        greatest: None,
    };

    let mut lines = sources.lines(file).map(trim).filter(|line| !line.is_empty());
    // An empty file stands in as an empty slice of its text, so that the error has a span.
    let header = parser.header(lines.next().unwrap_or(&text[..0]))?;
    for line in lines {
        parser.transition(line)?;
    }

    warnings.extend(parser.miscounted_transitions(&header.transitions));
    warnings.extend(parser.miscounted_states(&header.states));
    Ok(parser.automaton)
}

/// Removes the white space at both ends. It is nearly always ASCII, which is quicker to trim.
fn trim(text: &str) -> &str {
    let text = text.trim_ascii();
    match text.as_bytes() {
        [first, .., last] if first.is_ascii() && last.is_ascii() => text,
        [_] => text,
        _ => text.trim(),
    }
}

/// The span of `part`, which must be a slice of `text`, the whole text of `file`.
fn span_in(text: &str, file: FileId, part: &str) -> Span {
    let start = part.as_ptr() as usize - text.as_ptr() as usize;
    Span::new(file, start..start + part.len())
}

/// The three fields of `(a, b, c)`. The middle field may hold commas, as a label may.
fn fields(text: &str) -> Option<[&str; 3]> {
    let inside = text.strip_prefix('(')?.strip_suffix(')')?;
    let first = inside.bytes().position(|byte| byte == b',')?;
    let last = inside.bytes().rposition(|byte| byte == b',')?;
    if first == last {
        return None;
    }
    Some([&inside[..first], &inside[first + 1..last], &inside[last + 1..]].map(trim))
}

/// The text between the quotes, if there is a quote at each end.
fn unquoted(text: &str) -> Option<&str> {
    text.strip_prefix('"')?.strip_suffix('"')
}

impl<'t> AutParser<'t> {
    fn span(&self, part: &str) -> Span {
        span_in(self.text, self.automaton.file, part)
    }

    /// A syntax error about `part`, unless `part` shows that the file is not text at all.
    fn error(&self, part: &str, message: &str, help: &str) -> Diagnostic {
        let span = self.span(part);
        if part.contains(NOT_TEXT) {
            let start = Span { end: span.start, ..span };
            let help = "save the file as UTF-8; a `.bcg` or `.lts` file must be converted to \
                        `.aut` first";
            return Diagnostic::new(Code::Input, start, "this is not text in a known encoding")
                .help(help);
        }
        Diagnostic::new(Code::Syntax, span, message).help(help)
    }

    /// Reads the first line, and gives its initial state the index 0.
    fn header(&mut self, line: &'t str) -> Result<Header, Diagnostic> {
        let header_fields = match line.split_at_checked(3) {
            Some((keyword, rest)) if keyword.eq_ignore_ascii_case("des") => fields(trim(rest)),
            _ => None,
        };
        let Some([initial, transitions, states]) = header_fields else {
            let message = if line.is_empty() { "the file is empty" } else { "expected a header" };
            return Err(self.error(line, message, HEADER_HELP));
        };

        self.state(initial)?;
        let header = Header { transitions: self.count(transitions)?, states: self.count(states)? };
        if header.states.value == 0 {
            return Err(self.error(
                states,
                "an automaton has at least its initial state",
                HEADER_HELP,
            ));
        }
        Ok(header)
    }

    fn count(&self, text: &str) -> Result<Count, Diagnostic> {
        match text.parse() {
            Ok(value) => Ok(Count { value, span: self.span(text) }),
            Err(_) => Err(self.error(text, "expected a count", HEADER_HELP)),
        }
    }

    fn transition(&mut self, line: &'t str) -> Result<(), Diagnostic> {
        let Some([from, label, to]) = fields(line) else {
            return Err(self.error(line, "expected a transition", TRANSITION_HELP));
        };
        let transition = AutTransition {
            from: self.state(from)?,
            label: self.label(label)?,
            to: self.state(to)?,
            offset: self.span(line).start,
        };
        self.automaton.transitions.push(transition);
        Ok(())
    }

    /// The index of the state that is written as `text`. A new state gets the next index.
    fn state(&mut self, text: &'t str) -> Result<u32, Diagnostic> {
        let span = self.span(text);
        let number = text.parse::<u64>().ok();
        let index = match number {
            // An entry takes four bytes, so this table is never larger than the text.
            Some(number) if number <= self.text.len() as u64 / 4 => {
                if self.numbered.len() <= number as usize {
                    self.numbered.resize(number as usize + 1, UNSEEN);
                }
                &mut self.numbered[number as usize]
            }
            Some(_) => self.named.entry(text.trim_start_matches(['+', '0'])).or_insert(UNSEEN),
            None => {
                let name = self.state_name(text)?;
                self.named.entry(name).or_insert(UNSEEN)
            }
        };

        if *index == UNSEEN {
            *index = self.automaton.states.len() as u32;
            self.automaton.states.push(span);
            self.greatest = self.greatest.max(number.map(|number| (number, span)));
        }
        Ok(*index)
    }

    /// The name, without its quotes, of a state that is not written as a number.
    fn state_name(&self, text: &'t str) -> Result<&'t str, Diagnostic> {
        if text.contains('/') && text.contains(char::is_whitespace) {
            let message = "this is a probability distribution";
            let help =
                "no run can refute a probability: write each outcome as a transition labelled `i`";
            return Err(Diagnostic::new(Code::Unsupported, self.span(text), message)
                .label("expected one state")
                .help(help));
        }

        let name = unquoted(text).unwrap_or(text);
        let is_name = name.starts_with(|c: char| c.is_alphanumeric() || c == '_')
            && name.chars().all(|c| c.is_alphanumeric() || "_-.'".contains(c));
        if !is_name {
            let help = "a state is a number from 0, or a name such as `idle`";
            return Err(self.error(text, "expected a state", help));
        }
        Ok(name)
    }

    /// The index of a label, which may be in quotes. A new label is checked, and gets the next
    /// index.
    fn label(&mut self, written: &'t str) -> Result<u32, Diagnostic> {
        let text = unquoted(written).unwrap_or(written);
        if let Some(&index) = self.labels.get(text) {
            return Ok(index);
        }
        self.check_label(written)?;

        let index = self.automaton.labels.len() as u32;
        self.automaton.labels.push(WrittenLabel { text: text.to_owned(), span: self.span(text) });
        self.labels.insert(text, index);
        Ok(index)
    }

    fn check_label(&self, written: &str) -> Result<(), Diagnostic> {
        let is_quoted = unquoted(written).is_some();
        let text = unquoted(written).unwrap_or(written);

        let (message, help) = if text.trim().is_empty() || text.contains(NOT_TEXT) {
            ("expected a label", TRANSITION_HELP)
        } else if spans_two_transitions(text, is_quoted) {
            ("expected one transition on a line", TRANSITION_HELP)
        } else if !is_quoted && text.contains(['"', '“', '”']) {
            ("the quotes of this label do not enclose it", "put a plain `\"` at each end")
        } else if !is_quoted && text.contains('\\') {
            ("a label with `\\` needs quotes", "put a `\"` at each end")
        } else {
            return Ok(());
        };
        Err(self.error(written, message, help))
    }

    /// The warning for a header that does not count the transitions of the file.
    fn miscounted_transitions(&self, count: &Count) -> Option<Diagnostic> {
        let found = self.automaton.transitions.len();
        if found as u64 == count.value {
            return None;
        }
        let message =
            format!("the header counts {} transitions, and the file has {found}", count.value);
        let help = format!("if no line is missing, write {found} here");
        Some(Diagnostic::new(Code::Header, count.span, message).help(help))
    }

    /// The warning for a header that counts too few states. It may count more than the file uses,
    /// since a state need have no transitions.
    fn miscounted_states(&self, count: &Count) -> Option<Diagnostic> {
        if let Some((number, span)) = self.greatest
            && number >= count.value
        {
            let message =
                format!("the header counts {} states, and this is state {number}", count.value);
            let help = "states are numbered from 0: correct this number, or the header";
            return Some(Diagnostic::new(Code::Header, span, message).help(help));
        }

        let used = self.automaton.states.len();
        if used as u64 <= count.value {
            return None;
        }
        let message = format!("the header counts {} states, and the file has {used}", count.value);
        let help = format!("if no state is misspelt, write {used} here");
        Some(Diagnostic::new(Code::Header, count.span, message).help(help))
    }
}

/// Whether what looks like a label is really the middle of two transitions on one line. Cutting
/// `(0, a, 1) (1, b, 2)` at its first and last commas gives the label `a, 1) (1, b`.
fn spans_two_transitions(label: &str, is_quoted: bool) -> bool {
    label.match_indices(')').any(|(close, _)| {
        let Some((first_label, _target)) = label[..close].rsplit_once(',') else { return false };
        let first_label_is_whole = if is_quoted {
            first_label.trim_end().ends_with('"')
        } else {
            !first_label.contains('(')
        };
        first_label_is_whole && label[close + 1..].trim_start().starts_with('(')
    })
}

/// An `.io` file: the labels that go one way. Every other visible label goes the other way.
#[derive(Clone, Debug)]
pub struct Directions {
    /// Are the listed labels the specification's inputs, or its outputs?
    pub lists_inputs: bool,
    pub patterns: Vec<WrittenLabel>,
}

/// Reads an `.io` file: the line `input` or `output`, and then one pattern a line.
pub fn parse_io(sources: &Sources, file: FileId) -> Result<Directions, Diagnostic> {
    let text = sources.text(file);
    let error = |part: &str, message: &str| {
        let help = "an `.io` file is `input` or `output`, then one pattern a line; \
                    all other labels go the other way";
        Diagnostic::new(Code::Syntax, span_in(text, file, part), message).help(help)
    };

    let mut lines = sources.lines(file).map(trim).filter(|line| !line.is_empty());
    let first = lines.next().unwrap_or(&text[..0]);
    if !is_direction(first) {
        return Err(error(first, "expected `input` or `output`"));
    }

    let mut patterns = Vec::new();
    for line in lines {
        let pattern = match unquoted(line) {
            Some(pattern) => pattern,
            None if is_direction(line) => {
                return Err(error(line, "the file lists only one direction")
                    .label("put it in quotes if it is a label"));
            }
            None if line.starts_with('"') => return Err(error(line, "this quote is never closed")),
            None => line,
        };
        patterns
            .push(WrittenLabel { text: pattern.to_owned(), span: span_in(text, file, pattern) });
    }
    Ok(Directions { lists_inputs: first.eq_ignore_ascii_case("input"), patterns })
}

fn is_direction(line: &str) -> bool {
    line.eq_ignore_ascii_case("input") || line.eq_ignore_ascii_case("output")
}
