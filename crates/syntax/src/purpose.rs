//! Reads test purposes: regular expressions over events, such as `push(3) ... pop avoid clear`.
//!
//! The operators are those of Kirani and Tsai's method sequence specifications: `.` for "straight
//! after", `|`, `*`, `+`, `?` and `{n,m}`. To them are added the *gap* `...`, which matches any
//! events, and `^`, which anchors a purpose at the first event of a test.
//!
//! The parser reads characters and not tokens, since the label of a transition system is not a
//! term. Arguments and conditions stay text.

use std::ops::Range;

use crate::lexer::is_invisible;
use crate::{Code, Diagnostic, Name, Sources, Span, limits};

/// How the name of an event is written.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Spelling {
    /// A method or a gate, whatever its arguments unless they follow.
    Bare,
    /// A whole label, letter for letter.
    Quoted,
    /// A regular expression for a whole label.
    Regex,
}

/// A pattern for one event, as `refused c.withdraw#2(a, _) [a > 5]`.
#[derive(Clone, Debug)]
pub struct PurposeEvent {
    pub span: Span,
    /// Whether it matches a call that is refused, and not one that succeeds.
    pub refused: bool,
    pub name: Name,
    pub spelling: Spelling,
    /// The number or the label after `#`, of the axiom that must fire.
    pub axiom: Option<Name>,
    /// The text of each argument, if there are brackets.
    pub arguments: Option<Vec<Name>>,
    /// The text between `[` and `]`.
    pub condition: Option<Span>,
}

/// A regular expression over events. Each number is a position in [`WrittenPurpose::events`].
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum PurposeExpr {
    Event(usize),
    /// One event that matches none of these patterns. With no patterns, it is any one event.
    NoneOf(Vec<usize>),
    Then(Vec<PurposeExpr>),
    Either(Vec<PurposeExpr>),
    /// A sequence with the least and, if there is one, the greatest number of its repetitions.
    Repeat(Box<PurposeExpr>, usize, Option<usize>),
}

impl PurposeExpr {
    /// Any number of any events.
    fn gap() -> PurposeExpr {
        PurposeExpr::Repeat(Box::new(PurposeExpr::NoneOf(Vec::new())), 0, None)
    }
}

/// A purpose as it was written.
#[derive(Clone, Debug)]
pub struct WrittenPurpose {
    /// The text on one line, without comments.
    pub line: String,
    pub events: Vec<PurposeEvent>,
    /// What a test must match from its first event on. It starts with a gap unless it is anchored.
    pub sequence: PurposeExpr,
    /// The positions in `events` of the patterns after `avoid`.
    pub avoided: Vec<usize>,
}

/// Reads the text of a span as one purpose.
pub fn parse(sources: &Sources, span: Span) -> Result<WrittenPurpose, Diagnostic> {
    let mut parser = PurposeParser {
        text: sources.slice(span),
        span,
        offset: 0,
        events: Vec::new(),
        comments: Vec::new(),
        depth: 0,
    };

    let is_anchored = parser.eat("^");
    let mut sequence = parser.alternatives()?;
    if !is_anchored {
        sequence = PurposeExpr::Then(vec![PurposeExpr::gap(), sequence]);
    }

    let mut avoided = Vec::new();
    while parser.eat_keyword("avoid") {
        avoided.extend(parser.avoided_events()?);
    }
    if !parser.rest().is_empty() {
        return Err(parser.unexpected());
    }
    Ok(WrittenPurpose { line: parser.on_one_line(), events: parser.events, sequence, avoided })
}

/// Can this character stand anywhere in a name that has no quotes?
fn is_in_name(c: char) -> bool {
    !c.is_whitespace() && !is_invisible(c) && !"()|*+{}[],;\"“”^#….?".contains(c)
}

/// The length of the name that a text starts with.
///
/// `.` and `?` are operators too, so they belong to a name only if more of the name follows, as in
/// `c.push` and `?coin`.
fn name_length(text: &str) -> usize {
    for (offset, c) in text.char_indices() {
        let may_be_inner = c == '?' || (c == '.' && offset > 0);
        let is_inner = may_be_inner && text[offset + 1..].starts_with(is_in_name);
        if !is_in_name(c) && !is_inner {
            return offset;
        }
    }
    text.len()
}

/// Can this stand in a purpose with no quotes?
pub fn is_name(text: &str) -> bool {
    !text.is_empty()
        && name_length(text) == text.len()
        && !text.starts_with('/')
        && !["_", "not", "avoid", "refused"].contains(&text)
}

/// Puts a label in quotes, which makes it the pattern that matches that label alone.
pub fn quoted(label: &str) -> String {
    format!("\"{}\"", label.replace('\\', r"\\").replace('"', "\\\""))
}

/// Splits a text that starts with a bracket at the commas directly inside that bracket.
///
/// Returns the range of each element, and the length of the text up to and including the closing
/// bracket. Returns `None` if the bracket is never closed.
pub fn bracketed(text: &str) -> Option<(Vec<Range<usize>>, usize)> {
    let mut elements = Vec::new();
    let mut element_start = 1;
    let mut depth = 0;
    let mut in_string = false;
    let mut escaped = false;

    for (offset, c) in text.char_indices() {
        match c {
            _ if escaped => escaped = false,
            '\\' if in_string => escaped = true,
            '"' | '“' | '”' => in_string = !in_string,
            _ if in_string => {}
            '(' | '[' | '{' => depth += 1,
            ',' if depth == 1 => {
                elements.push(element_start..offset);
                element_start = offset + 1;
            }
            ')' | ']' | '}' if depth == 1 => {
                // `()` has no elements, but `(a,)` ends with an empty one.
                if !elements.is_empty() || !text[element_start..offset].trim().is_empty() {
                    elements.push(element_start..offset);
                }
                return Some((elements, offset + 1));
            }
            ')' | ']' | '}' => depth -= 1,
            _ => {}
        }
    }
    None
}

/// A recursive-descent parser for one purpose.
struct PurposeParser<'t> {
    text: &'t str,
    /// Where `text` lies in its file.
    span: Span,
    /// How many bytes of `text` are read.
    offset: usize,
    /// The patterns of the events that are read so far.
    events: Vec<PurposeEvent>,
    /// The ranges in `text` of the comments that are passed so far.
    comments: Vec<Range<usize>>,
    /// How many brackets are open.
    depth: usize,
}

impl<'t> PurposeParser<'t> {
    /// Passes white space and comments, and returns the text that is left.
    fn rest(&mut self) -> &'t str {
        loop {
            let rest = self.text[self.offset..]
                .trim_start_matches(|c: char| c.is_whitespace() || is_invisible(c));
            self.offset = self.text.len() - rest.len();
            if !rest.starts_with(";;") {
                return rest;
            }

            let comment_end = self.offset + rest.find('\n').unwrap_or(rest.len());
            self.comments.push(self.offset..comment_end);
            self.offset = comment_end;
        }
    }

    /// The whole text on one line, without the comments that were passed.
    fn on_one_line(&self) -> String {
        let mut line = self.text.to_owned();
        // Deleting from the end keeps the earlier ranges valid.
        for comment in self.comments.iter().rev() {
            line.replace_range(comment.clone(), "");
        }
        line.trim().replace('\n', " ")
    }

    /// The span of the bytes of `text` from `start` to `end`.
    fn place(&self, start: usize, end: usize) -> Span {
        let base = self.span.start as usize;
        Span::new(self.span.file, base + start..base + end)
    }

    /// Takes a symbol if the text goes on with it.
    fn eat(&mut self, symbol: &str) -> bool {
        let found = self.rest().starts_with(symbol);
        if found {
            self.offset += symbol.len();
        }
        found
    }

    /// Whether the next name is exactly `word`.
    fn is_at(&mut self, word: &str) -> bool {
        let rest = self.rest();
        &rest[..name_length(rest)] == word
    }

    fn eat_keyword(&mut self, word: &str) -> bool {
        self.is_at(word) && self.eat(word)
    }

    /// A syntax error that points at the next name, or else at the next character.
    fn error(&mut self, message: impl Into<String>, help: &str) -> Diagnostic {
        let rest = self.rest();
        let length = name_length(rest).max(rest.chars().next().map_or(0, char::len_utf8));
        Diagnostic::new(Code::Syntax, self.place(self.offset, self.offset + length), message)
            .help(help)
    }

    /// The error for text that cannot continue a sequence.
    fn unexpected(&mut self) -> Diagnostic {
        if self.rest().starts_with(')') {
            return self.error("this `)` closes nothing", "delete it");
        }
        self.error(
            "expected `...`, `.` or `|` here",
            "`a ... b` is `a` and later `b`, and `a . b` is `b` straight after `a`; \
             put a label with spaces in quotes",
        )
    }

    /// Reads sequences joined by `|`.
    fn alternatives(&mut self) -> Result<PurposeExpr, Diagnostic> {
        let mut alternatives = vec![self.sequence()?];
        while self.eat("|") {
            alternatives.push(self.sequence()?);
        }
        if alternatives.len() == 1 {
            return Ok(alternatives.remove(0));
        }
        Ok(PurposeExpr::Either(alternatives))
    }

    fn eat_gap(&mut self) -> bool {
        self.eat("...") || self.eat("…")
    }

    /// Reads repetitions joined by `.` and by gaps. A gap may also stand at either end.
    fn sequence(&mut self) -> Result<PurposeExpr, Diagnostic> {
        let mut parts = Vec::new();
        if self.eat_gap() {
            parts.push(PurposeExpr::gap());
        }

        loop {
            parts.push(self.repetition()?);
            let continues = if self.eat_gap() {
                parts.push(PurposeExpr::gap());
                !self.is_at_end_of_sequence()
            } else {
                // `..` is a slip, which is left whole for the caller to report.
                !self.rest().starts_with("..") && self.eat(".")
            };
            if !continues {
                break;
            }
        }
        Ok(if parts.len() == 1 { parts.remove(0) } else { PurposeExpr::Then(parts) })
    }

    fn is_at_end_of_sequence(&mut self) -> bool {
        let rest = self.rest();
        rest.is_empty() || rest.starts_with([')', '|']) || self.is_at("avoid")
    }

    /// Reads an atom, with the `*`, `+`, `?` or `{..}` that may follow it.
    fn repetition(&mut self) -> Result<PurposeExpr, Diagnostic> {
        let atom = self.atom()?;
        // In front of a name, `?` marks an input and is no operator.
        let is_at_name = name_length(self.rest()) > 0;

        let (least, most) = if self.eat("*") {
            (0, None)
        } else if self.eat("+") {
            (1, None)
        } else if !is_at_name && self.eat("?") {
            (0, Some(1))
        } else if self.rest().starts_with('{') {
            self.counts()?
        } else {
            return Ok(atom);
        };
        Ok(PurposeExpr::Repeat(Box::new(atom), least, most))
    }

    /// Reads `{3}`, `{2,5}` or `{2,}` as the least and the greatest number of repetitions.
    fn counts(&mut self) -> Result<(usize, Option<usize>), Diagnostic> {
        let start = self.offset;
        let written = self.list()?;
        repetition_bounds(&written).ok_or_else(|| {
            let span = self.place(start, self.offset);
            Diagnostic::new(Code::Syntax, span, "this is no number of repetitions")
                .help("write `{3}`, `{2,5}` or `{2,}`")
        })
    }

    /// Reads `_`, `not events`, one event, or alternatives in brackets.
    fn atom(&mut self) -> Result<PurposeExpr, Diagnostic> {
        if self.eat_keyword("_") {
            return Ok(PurposeExpr::NoneOf(Vec::new()));
        }
        if self.eat_keyword("not") {
            return Ok(PurposeExpr::NoneOf(self.negated_events()?));
        }
        if !self.rest().starts_with('(') {
            return Ok(PurposeExpr::Event(self.event()?));
        }

        if self.depth == limits::NESTING {
            let message =
                format!("this purpose nests deeper than the limit of {}", limits::NESTING);
            return Err(self.error(message, "simplify it").recoded(Code::Limit));
        }
        let open = self.offset;
        self.offset += 1;
        self.depth += 1;
        let inner = self.alternatives()?;
        self.close(open)?;
        self.depth -= 1;
        Ok(inner)
    }

    /// Takes the `)` for the `(` at offset `open`.
    fn close(&mut self, open: usize) -> Result<(), Diagnostic> {
        if self.eat(")") {
            return Ok(());
        }
        if self.rest().is_empty() {
            let span = self.place(open, open + 1);
            return Err(
                Diagnostic::new(Code::Syntax, span, "this `(` is never closed").help("add the `)`")
            );
        }
        if self.is_at("avoid") {
            return Err(self.error(
                "`avoid` is for the whole purpose, and stands at its end",
                "to avoid `c` only between `a` and `b`, write `a . (not c)* . b`",
            ));
        }
        Err(self.unexpected())
    }

    /// Reads what follows `not`: one event, or several in brackets.
    fn negated_events(&mut self) -> Result<Vec<usize>, Diagnostic> {
        if self.rest().starts_with('(') { self.bracketed_events() } else { Ok(vec![self.event()?]) }
    }

    /// Reads what follows `avoid`. It ends the purpose, so several events need no brackets.
    fn avoided_events(&mut self) -> Result<Vec<usize>, Diagnostic> {
        if self.rest().starts_with('(') { self.bracketed_events() } else { self.separated_events() }
    }

    /// Reads events in brackets, when the parser stands at the `(`.
    fn bracketed_events(&mut self) -> Result<Vec<usize>, Diagnostic> {
        let open = self.offset;
        self.offset += 1;
        let events = self.separated_events()?;
        self.close(open)?;
        Ok(events)
    }

    /// Reads events joined by `|` or `,`.
    fn separated_events(&mut self) -> Result<Vec<usize>, Diagnostic> {
        let mut events = vec![self.event()?];
        while self.eat("|") || self.eat(",") {
            events.push(self.event()?);
        }
        Ok(events)
    }

    /// Reads a name that has no quotes. `what` and `help` are for the error if there is none.
    fn name(&mut self, what: &str, help: &str) -> Result<Name, Diagnostic> {
        let rest = self.rest();
        let text = &rest[..name_length(rest)];
        if !is_name(text) {
            return Err(self.error(format!("expected {what}"), help));
        }
        let start = self.offset;
        self.offset += text.len();
        Ok(Name { text: text.to_owned(), span: self.place(start, self.offset) })
    }

    /// Reads from an opening delimiter to one of `closers`. A backslash escapes a closer, and in a
    /// quoted label another backslash too.
    fn delimited(&mut self, closers: &[char], spelling: Spelling) -> Result<Name, Diagnostic> {
        let is_escapable =
            |c: char| closers.contains(&c) || (c == '\\' && spelling == Spelling::Quoted);
        let start = self.offset;
        let mut text = String::new();

        let mut chars = self.text[start..].char_indices().skip(1);
        while let Some((offset, c)) = chars.next() {
            if closers.contains(&c) {
                self.offset += offset + c.len_utf8();
                return Ok(Name { text, span: self.place(start, self.offset) });
            }
            if c != '\\' {
                text.push(c);
            } else if let Some((_, escaped)) = chars.next() {
                // Any other escape is kept whole, since a regular expression gives it a meaning.
                if !is_escapable(escaped) {
                    text.push('\\');
                }
                text.push(escaped);
            }
        }
        Err(self.error("this is never closed", &format!("end it with `{}`", closers[0])))
    }

    /// Reads a bracket of any kind, and returns the trimmed texts between its commas.
    fn list(&mut self) -> Result<Vec<Name>, Diagnostic> {
        let rest = self.rest();
        let Some((ranges, length)) = bracketed(rest) else {
            return Err(self.error("this bracket is never closed", "close it"));
        };

        let mut elements = Vec::new();
        for range in ranges {
            let start = self.offset + range.end - rest[range.clone()].trim_start().len();
            let text = rest[range].trim();
            elements
                .push(Name { text: text.to_owned(), span: self.place(start, start + text.len()) });
        }
        self.offset += length;
        Ok(elements)
    }

    /// Reads `refused name#axiom (arguments) [condition]`, and returns its position in `events`.
    fn event(&mut self) -> Result<usize, Diagnostic> {
        // Looking for an optional part passes white space, so the ends of the span are noted apart.
        self.rest();
        let start = self.offset;
        let refused = self.eat_keyword("refused");
        let (name, spelling) = self.event_name()?;
        let mut end = self.offset;

        let mut axiom = None;
        if self.eat("#") {
            axiom =
                Some(self.name("an axiom", "write its number or its label, as in `withdraw#2`")?);
            end = self.offset;
        }

        let mut arguments = None;
        if spelling != Spelling::Regex && self.rest().starts_with('(') {
            arguments = Some(self.arguments()?);
            end = self.offset;
        }

        let mut condition = None;
        if self.rest().starts_with('[') {
            let open = self.offset;
            self.list()?;
            condition = Some(self.place(open + 1, self.offset - 1));
            end = self.offset;
        }

        let span = self.place(start, end);
        self.events.push(PurposeEvent {
            span,
            refused,
            name,
            spelling,
            axiom,
            arguments,
            condition,
        });
        Ok(self.events.len() - 1)
    }

    fn event_name(&mut self) -> Result<(Name, Spelling), Diagnostic> {
        let (closers, spelling): (&[char], _) = match self.rest().chars().next() {
            Some('"') => (&['"'], Spelling::Quoted),
            Some('“') => (&['”', '"'], Spelling::Quoted),
            Some('/') => (&['/'], Spelling::Regex),
            _ => {
                let help = "write a method or a label, as in `push(3) ... pop`";
                return Ok((self.name("an event", help)?, Spelling::Bare));
            }
        };
        Ok((self.delimited(closers, spelling)?, spelling))
    }

    fn arguments(&mut self) -> Result<Vec<Name>, Diagnostic> {
        let arguments = self.list()?;
        if let Some(empty) = arguments.iter().find(|argument| argument.text.is_empty()) {
            let error = Diagnostic::new(Code::Syntax, empty.span, "an argument is missing here");
            return Err(error.help("`_` stands for any value"));
        }
        Ok(arguments)
    }
}

/// The least and the greatest number of repetitions that the elements of a `{..}` give.
fn repetition_bounds(elements: &[Name]) -> Option<(usize, Option<usize>)> {
    let least = elements.first()?.text.parse().ok()?;
    let most = match elements {
        [_] => least,
        [_, most] if most.text.is_empty() => return Some((least, None)),
        [_, most] => most.text.parse().ok()?,
        _ => return None,
    };
    (least <= most).then_some((least, Some(most)))
}
