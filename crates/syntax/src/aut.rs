//! Aldebaran files (`.aut`), which list the transitions of an automaton, and the `.io` files that go with them.
//!
//! Reading takes one pass, and memory in proportion to the text: the counts in the header are checked, and never
//! allocated for. Labels mean nothing here, so `i`, `*` and `ACCEPT` are like any other. Reading stops at the
//! first error, since programs write most of these files and would repeat it on every line.

use rustc_hash::FxHashMap;

use crate::{Code, Diagnostic, FileId, Sources, Span};

/// A label or a pattern, without its quotes, and where it first stands.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Label {
    pub text: String,
    pub span: Span,
}

/// Indices into [`Automaton::states`] and [`Automaton::labels`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Transition {
    pub from: u32,
    pub label: u32,
    pub to: u32,
    /// The offset of its `(`.
    pub at: u32,
}

/// States and labels are numbered in the order of their first use, so the initial state is 0.
#[derive(Clone, Debug, Default)]
pub struct Automaton {
    pub file: FileId,
    /// Where each state is first written.
    pub states: Vec<Span>,
    pub labels: Vec<Label>,
    /// In the order of the file, duplicates included.
    pub transitions: Vec<Transition>,
}

/// The transition whose `(` is at an offset.
pub fn transition_span(sources: &Sources, file: FileId, at: u32) -> Span {
    let line = sources.text(file)[at as usize..].lines().next().unwrap_or_default();
    Span::new(file, at as usize..at as usize + line.trim_end().len())
}

const HEADER: &str =
    "the first line is `des (INITIAL STATE, NUMBER OF TRANSITIONS, NUMBER OF STATES)`";
const TRANSITION: &str = "each line after the first is `(FROM, \"LABEL\", TO)`";
const UNSEEN: u32 = u32::MAX;

struct Reader<'t> {
    text: &'t str,
    automaton: Automaton,
    labels: FxHashMap<&'t str, u32>,
    /// States by their number, where that is small beside the text. All others go by name.
    numbered: Vec<u32>,
    named: FxHashMap<&'t str, u32>,
    /// The greatest number of a state, and where it stands.
    greatest: Option<(u64, Span)>,
}

/// Reads an `.aut` file. A header whose counts are wrong is only a warning.
pub fn parse(
    sources: &Sources,
    file: FileId,
    warnings: &mut Vec<Diagnostic>,
) -> Result<Automaton, Diagnostic> {
    let text = sources.text(file);
    let automaton = Automaton { file, ..Automaton::default() };
    let (labels, named) = Default::default();
    let mut reader =
        Reader { text, automaton, labels, numbered: Vec::new(), named, greatest: None };
    let mut lines = sources.lines(file).map(trim).filter(|line| !line.is_empty());
    let [transitions, states] = reader.header(lines.next().unwrap_or(&text[..0]))?;
    lines.try_for_each(|line| reader.transition(line))?;

    let wrong = |span, message: String| Diagnostic::new(Code::Header, span, message);
    let (found, used) = (reader.automaton.transitions.len(), reader.automaton.states.len());
    if found as u64 != transitions.0 {
        let message =
            format!("the header counts {} transitions, and the file has {found}", transitions.0);
        warnings.push(
            wrong(transitions.1, message)
                .help(format!("if no line is missing, write {found} here")),
        );
    }
    if let Some((number, span)) = reader.greatest.filter(|(number, _)| *number >= states.0) {
        let warning = wrong(
            span,
            format!("the header counts {} states, and this is state {number}", states.0),
        );
        warnings
            .push(warning.help("states are numbered from 0: correct this number, or the header"));
    } else if used as u64 > states.0 {
        let message = format!("the header counts {} states, and the file has {used}", states.0);
        warnings.push(
            wrong(states.1, message).help(format!("if no state is misspelt, write {used} here")),
        );
    }
    Ok(reader.automaton)
}

/// Without the white space at its ends, which is nearly always ASCII.
fn trim(text: &str) -> &str {
    let text = text.trim_ascii();
    match text.as_bytes() {
        [first, .., last] if first.is_ascii() && last.is_ascii() => text,
        [_] => text,
        _ => text.trim(),
    }
}

/// The place of a part of a text.
fn span_in(text: &str, file: FileId, part: &str) -> Span {
    let start = part.as_ptr() as usize - text.as_ptr() as usize;
    Span::new(file, start..start + part.len())
}

/// What stands before the first comma, between that and the last, and after the last.
fn fields(inside: &str) -> Option<[&str; 3]> {
    let (first, last) = (
        inside.bytes().position(|byte| byte == b',')?,
        inside.bytes().rposition(|byte| byte == b',')?,
    );
    (first < last)
        .then(|| [&inside[..first], &inside[first + 1..last], &inside[last + 1..]].map(trim))
}

fn unquoted(text: &str) -> Option<&str> {
    text.strip_prefix('"')?.strip_suffix('"')
}

impl<'t> Reader<'t> {
    fn span(&self, part: &str) -> Span {
        span_in(self.text, self.automaton.file, part)
    }

    fn error(&self, part: &str, message: &str, help: &str) -> Diagnostic {
        if part.contains(['\0', char::REPLACEMENT_CHARACTER]) {
            let start = Span { end: self.span(part).start, ..self.span(part) };
            return Diagnostic::new(Code::Input, start, "this is not text in a known encoding")
                .help("save the file as UTF-8; a `.bcg` or `.lts` file must be converted to `.aut` first");
        }
        Diagnostic::new(Code::Syntax, self.span(part), message).help(help)
    }

    /// The counts of transitions and of states, with their places.
    fn header(&mut self, line: &'t str) -> Result<[(u64, Span); 2], Diagnostic> {
        let rest =
            line.get(..3).filter(|word| word.eq_ignore_ascii_case("des")).map(|_| trim(&line[3..]));
        let parts = rest.and_then(|rest| fields(rest.strip_prefix('(')?.strip_suffix(')')?));
        let [initial, transitions, states] = parts.ok_or_else(|| {
            self.error(
                line,
                if line.is_empty() { "the file is empty" } else { "expected a header" },
                HEADER,
            )
        })?;
        self.state(initial)?;
        let count = |text: &str| match text.parse::<u64>() {
            Ok(count) => Ok((count, self.span(text))),
            Err(_) => Err(self.error(text, "expected a count", HEADER)),
        };
        match [count(transitions)?, count(states)?] {
            [_, (0, _)] => {
                Err(self.error(states, "an automaton has at least its initial state", HEADER))
            }
            counts => Ok(counts),
        }
    }

    fn transition(&mut self, line: &'t str) -> Result<(), Diagnostic> {
        let parts = line.strip_prefix('(').and_then(|rest| fields(rest.strip_suffix(')')?));
        let [from, label, to] =
            parts.ok_or_else(|| self.error(line, "expected a transition", TRANSITION))?;
        let (from, label, to) = (self.state(from)?, self.label(label)?, self.state(to)?);
        self.automaton.transitions.push(Transition { from, label, to, at: self.span(line).start });
        Ok(())
    }

    fn state(&mut self, text: &'t str) -> Result<u32, Diagnostic> {
        let (span, next) = (self.span(text), self.automaton.states.len() as u32);
        let number = text.parse::<u64>().ok();
        let slot = match number {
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
        if *slot == UNSEEN {
            *slot = next;
            self.automaton.states.push(span);
            self.greatest = self.greatest.max(number.map(|number| (number, span)));
        }
        Ok(*slot)
    }

    fn state_name(&self, text: &'t str) -> Result<&'t str, Diagnostic> {
        if text.contains('/') && text.contains(char::is_whitespace) {
            return Err(Diagnostic::new(
                Code::Unsupported,
                self.span(text),
                "this is a probability distribution",
            )
            .label("expected one state")
            .help(
                "no run can refute a probability: write each outcome as a transition labelled `i`",
            ));
        }
        let name = unquoted(text).unwrap_or(text);
        let is_name = name.starts_with(|c: char| c.is_alphanumeric() || c == '_')
            && name.chars().all(|c| c.is_alphanumeric() || "_-.'".contains(c));
        let help = "a state is a number from 0, or a name such as `idle`";
        if is_name { Ok(name) } else { Err(self.error(text, "expected a state", help)) }
    }

    fn label(&mut self, written: &'t str) -> Result<u32, Diagnostic> {
        let quoted = unquoted(written);
        let text = quoted.unwrap_or(written);
        if let Some(&label) = self.labels.get(text) {
            return Ok(label);
        }
        let joins_two = text.match_indices(')').any(|(at, _)| {
            let closed = text[..at].rsplit_once(',').map(|(before, _)| before.trim_end());
            let is_whole = |label: &str| {
                if quoted.is_some() { label.ends_with('"') } else { !label.contains('(') }
            };
            closed.is_some_and(is_whole) && text[at + 1..].trim_start().starts_with('(')
        });
        let problem = match () {
            () if text.trim().is_empty() => Some(("expected a label", TRANSITION)),
            () if joins_two => Some(("expected one transition on a line", TRANSITION)),
            () if text.contains(['\0', char::REPLACEMENT_CHARACTER]) => {
                Some(("expected a label", TRANSITION))
            }
            () if quoted.is_some() => None,
            () if text.contains(['"', '“', '”']) => {
                Some(("the quotes of this label do not enclose it", "put a plain `\"` at each end"))
            }
            () if text.contains('\\') => {
                Some(("a label with `\\` needs quotes", "put a `\"` at each end"))
            }
            () => None,
        };
        if let Some((message, help)) = problem {
            return Err(self.error(written, message, help));
        }
        let label = self.automaton.labels.len() as u32;
        self.automaton.labels.push(Label { text: text.to_owned(), span: self.span(text) });
        self.labels.insert(text, label);
        Ok(label)
    }
}

/// An `.io` file: the labels that go one way. Every other visible label goes the other way.
#[derive(Clone, Debug)]
pub struct Directions {
    /// Are the listed labels the specification's inputs, or its outputs?
    pub lists_inputs: bool,
    pub patterns: Vec<Label>,
}

pub fn parse_io(sources: &Sources, file: FileId) -> Result<Directions, Diagnostic> {
    let text = sources.text(file);
    let span = |part: &str| span_in(text, file, part);
    let error = |part: &str, message: &str| {
        Diagnostic::new(Code::Syntax, span(part), message)
            .help("an `.io` file is `input` or `output`, then one pattern a line; all other labels go the other way")
    };
    let side =
        |line: &str| ["output", "input"].iter().position(|word| line.eq_ignore_ascii_case(word));
    let mut lines = sources.lines(file).map(trim).filter(|line| !line.is_empty());
    let first = lines.next().unwrap_or(&text[..0]);
    let lists_inputs =
        side(first).ok_or_else(|| error(first, "expected `input` or `output`"))? == 1;
    let patterns = lines.map(|line| match unquoted(line) {
        None if side(line).is_some() => Err(error(line, "the file lists only one direction")
            .label("put it in quotes if it is a label")),
        None if line.starts_with('"') => Err(error(line, "this quote is never closed")),
        quoted => Ok(Label {
            text: quoted.unwrap_or(line).to_owned(),
            span: span(quoted.unwrap_or(line)),
        }),
    });
    Ok(Directions { lists_inputs, patterns: patterns.collect::<Result<_, _>>()? })
}
