//! Test purposes as text: regular expressions over events, with gaps.
//!
//! The operators are those of Kirani and Tsai's method sequence specifications, and `...` for any events. It reads
//! characters and not tokens, since the label of a transition system is no term. Arguments and conditions stay text.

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
pub struct Event {
    pub span: Span,
    pub refused: bool,
    pub name: Name,
    pub spelling: Spelling,
    pub axiom: Option<Name>,
    pub arguments: Option<Vec<Name>>,
    pub condition: Option<Span>,
}

/// Events are positions in [`Written::events`].
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Sequence {
    Event(usize),
    /// One event that matches none of these.
    NoneOf(Vec<usize>),
    Then(Vec<Sequence>),
    Either(Vec<Sequence>),
    /// At least so many times, and at most so many.
    Repeat(Box<Sequence>, usize, Option<usize>),
}

impl Sequence {
    fn gap() -> Sequence {
        Sequence::Repeat(Box::new(Sequence::NoneOf(Vec::new())), 0, None)
    }
}

#[derive(Clone, Debug)]
pub struct Written {
    /// The text on one line, without comments.
    pub line: String,
    pub events: Vec<Event>,
    /// From the first event of a test on.
    pub sequence: Sequence,
    pub avoided: Vec<usize>,
}

pub fn parse(sources: &Sources, span: Span) -> Result<Written, Diagnostic> {
    let mut reader = Reader {
        text: sources.slice(span),
        span,
        at: 0,
        events: Vec::new(),
        comments: Vec::new(),
        depth: 0,
    };
    let is_anchored = reader.eat("^");
    let sequence = reader.alternatives()?;
    let mut avoided = Vec::new();
    while reader.keyword("avoid") {
        avoided.extend(reader.events(true)?);
    }
    if !reader.rest().is_empty() {
        return Err(reader.unexpected());
    }
    let sequence =
        if is_anchored { sequence } else { Sequence::Then(vec![Sequence::gap(), sequence]) };
    let mut line = reader.text.to_owned();
    reader.comments.into_iter().rev().for_each(|comment| line.replace_range(comment, ""));
    Ok(Written { line: line.trim().replace('\n', " "), events: reader.events, sequence, avoided })
}

fn is_in_name(c: char) -> bool {
    !c.is_whitespace() && !is_invisible(c) && !"()|*+{}[],;\"“”^#….?".contains(c)
}

/// The length of the name that a text starts with. `.` and `?` are in it only before more of it.
fn name_length(text: &str) -> usize {
    let continues = |at: usize| text[at + 1..].starts_with(is_in_name);
    let ends = |&(at, c): &(usize, char)| {
        !(is_in_name(c) || ((c == '?' || (c == '.' && at > 0)) && continues(at)))
    };
    text.char_indices().find(ends).map_or(text.len(), |(at, _)| at)
}

/// Can this stand in a purpose with no quotes?
pub fn is_name(text: &str) -> bool {
    !text.is_empty()
        && name_length(text) == text.len()
        && !text.starts_with('/')
        && !["_", "not", "avoid", "refused"].contains(&text)
}

/// A label as the pattern that matches it alone.
pub fn quoted(label: &str) -> String {
    format!("\"{}\"", label.replace('\\', r"\\").replace('"', "\\\""))
}

/// Splits a text that starts with a bracket at the commas of that bracket. The ranges are of its items, and the
/// number is the length up to the end of the closing bracket.
pub fn bracketed(text: &str) -> Option<(Vec<std::ops::Range<usize>>, usize)> {
    let (mut items, mut start, mut depth, mut in_string, mut escaped) =
        (Vec::new(), 1, 0, false, false);
    for (at, c) in text.char_indices() {
        match c {
            _ if escaped => escaped = false,
            '\\' if in_string => escaped = true,
            '"' | '“' | '”' => in_string = !in_string,
            _ if in_string => {}
            '(' | '[' | '{' => depth += 1,
            ',' if depth == 1 => items.push(std::mem::replace(&mut start, at + 1)..at),
            ')' | ']' | '}' if depth == 1 => {
                items.extend(
                    Some(start..at)
                        .filter(|last| start > 1 || !text[last.clone()].trim().is_empty()),
                );
                return Some((items, at + 1));
            }
            ')' | ']' | '}' => depth -= 1,
            _ => {}
        }
    }
    None
}

struct Reader<'t> {
    text: &'t str,
    span: Span,
    at: usize,
    events: Vec<Event>,
    comments: Vec<std::ops::Range<usize>>,
    depth: usize,
}

impl<'t> Reader<'t> {
    /// What is left after spaces and comments.
    fn rest(&mut self) -> &'t str {
        loop {
            let rest = self.text[self.at..]
                .trim_start_matches(|c: char| c.is_whitespace() || is_invisible(c));
            self.at = self.text.len() - rest.len();
            if !rest.starts_with(";;") {
                return rest;
            }
            self.comments.push(self.at..self.at + rest.find('\n').unwrap_or(rest.len()));
            self.at += self.comments[self.comments.len() - 1].len();
        }
    }

    fn place(&self, start: usize, end: usize) -> Span {
        Span::new(self.span.file, self.span.start as usize + start..self.span.start as usize + end)
    }

    fn eat(&mut self, symbol: &str) -> bool {
        let found = self.rest().starts_with(symbol);
        self.at += if found { symbol.len() } else { 0 };
        found
    }

    fn is_at(&mut self, word: &str) -> bool {
        let rest = self.rest();
        &rest[..name_length(rest)] == word
    }

    fn keyword(&mut self, word: &str) -> bool {
        self.is_at(word) && self.eat(word)
    }

    fn error(&mut self, message: impl Into<String>, help: &str) -> Diagnostic {
        let rest = self.rest();
        let length = name_length(rest).max(rest.chars().next().map_or(0, char::len_utf8));
        Diagnostic::new(Code::Syntax, self.place(self.at, self.at + length), message).help(help)
    }

    fn unexpected(&mut self) -> Diagnostic {
        if self.rest().starts_with(')') {
            return self.error("this `)` closes nothing", "delete it");
        }
        self.error(
            "expected `...`, `.` or `|` here",
            "`a ... b` is `a` and later `b`, and `a . b` is `b` straight after `a`; put a label with spaces in quotes",
        )
    }

    fn alternatives(&mut self) -> Result<Sequence, Diagnostic> {
        let mut alternatives = vec![self.sequence()?];
        while self.eat("|") {
            alternatives.push(self.sequence()?);
        }
        Ok(if alternatives.len() == 1 {
            alternatives.remove(0)
        } else {
            Sequence::Either(alternatives)
        })
    }

    fn gap(&mut self) -> bool {
        self.eat("...") || self.eat("…")
    }

    fn sequence(&mut self) -> Result<Sequence, Diagnostic> {
        let mut items = Vec::from_iter(self.gap().then(Sequence::gap));
        loop {
            items.push(self.repetition()?);
            if self.gap() {
                items.push(Sequence::gap());
                if self.rest().is_empty()
                    || self.rest().starts_with([')', '|'])
                    || self.is_at("avoid")
                {
                    break;
                }
            } else if self.rest().starts_with("..") || !self.eat(".") {
                break;
            }
        }
        Ok(if items.len() == 1 { items.remove(0) } else { Sequence::Then(items) })
    }

    fn repetition(&mut self) -> Result<Sequence, Diagnostic> {
        let inner = self.atom()?;
        let (least, most) = match self.rest().chars().next() {
            _ if self.eat("*") => (0, None),
            _ if self.eat("+") => (1, None),
            // Before a name, it marks an input.
            Some('?') if name_length(self.rest()) == 0 && self.eat("?") => (0, Some(1)),
            Some('{') => self.counts()?,
            _ => return Ok(inner),
        };
        Ok(Sequence::Repeat(Box::new(inner), least, most))
    }

    fn counts(&mut self) -> Result<(usize, Option<usize>), Diagnostic> {
        let start = self.at;
        let items = self.list()?;
        let counts = match &items[..] {
            [only] => only.text.parse().ok().map(|count| (count, Some(count))),
            [least, most] if most.text.is_empty() => {
                least.text.parse().ok().map(|least| (least, None))
            }
            [least, most] => least.text.parse().ok().zip(most.text.parse().ok().map(Some)),
            _ => None,
        };
        counts.filter(|&(least, most)| most.is_none_or(|most| least <= most)).ok_or_else(|| {
            Diagnostic::new(
                Code::Syntax,
                self.place(start, self.at),
                "this is no number of repetitions",
            )
            .help("write `{3}`, `{2,5}` or `{2,}`")
        })
    }

    fn atom(&mut self) -> Result<Sequence, Diagnostic> {
        if self.keyword("_") {
            return Ok(Sequence::NoneOf(Vec::new()));
        }
        if self.keyword("not") {
            return Ok(Sequence::NoneOf(self.events(false)?));
        }
        if !self.rest().starts_with('(') {
            return Ok(Sequence::Event(self.event()?));
        }
        if self.depth == limits::NESTING {
            let message =
                format!("this purpose nests deeper than the limit of {}", limits::NESTING);
            return Err(self.error(message, "simplify it").recoded(Code::Limit));
        }
        let open = self.at;
        (self.at, self.depth) = (open + 1, self.depth + 1);
        let inner = self.alternatives()?;
        self.close(open)?;
        self.depth -= 1;
        Ok(inner)
    }

    fn close(&mut self, open: usize) -> Result<(), Diagnostic> {
        match self.rest() {
            _ if self.eat(")") => Ok(()),
            "" => Err(Diagnostic::new(
                Code::Syntax,
                self.place(open, open + 1),
                "this `(` is never closed",
            )
            .help("add the `)`")),
            _ if self.is_at("avoid") => Err(self.error(
                "`avoid` is for the whole purpose, and stands at its end",
                "to avoid `c` only between `a` and `b`, write `a . (not c)* . b`",
            )),
            _ => Err(self.unexpected()),
        }
    }

    /// One event, or several in parentheses. If they are `last`, they need none.
    fn events(&mut self, last: bool) -> Result<Vec<usize>, Diagnostic> {
        let open = self.eat("(").then(|| self.at - 1);
        let mut events = vec![self.event()?];
        while (last || open.is_some()) && (self.eat("|") || self.eat(",")) {
            events.push(self.event()?);
        }
        open.map_or(Ok(()), |open| self.close(open)).map(|()| events)
    }

    fn name(&mut self, what: &str, help: &str) -> Result<Name, Diagnostic> {
        let rest = self.rest();
        let text = &rest[..name_length(rest)];
        if !is_name(text) {
            return Err(self.error(format!("expected {what}"), help));
        }
        self.at += text.len();
        Ok(Name { text: text.to_owned(), span: self.place(self.at - text.len(), self.at) })
    }

    /// The text up to one of `ends`. A backslash keeps such a character, and in a label another backslash too.
    fn delimited(&mut self, ends: &[char], spelling: Spelling) -> Result<Name, Diagnostic> {
        let (start, mut text) = (self.at, String::new());
        let mut chars = self.text[start..].char_indices().skip(1);
        while let Some((at, c)) = chars.next() {
            if ends.contains(&c) {
                self.at += at + c.len_utf8();
                return Ok(Name { text, span: self.place(start, self.at) });
            }
            match (c == '\\').then(|| chars.next()).flatten() {
                Some((_, kept))
                    if ends.contains(&kept) || (kept == '\\' && spelling == Spelling::Quoted) =>
                {
                    text.push(kept)
                }
                next => text.extend([c].into_iter().chain(next.map(|(_, next)| next))),
            }
        }
        Err(self.error("this is never closed", &format!("end it with `{}`", ends[0])))
    }

    fn list(&mut self) -> Result<Vec<Name>, Diagnostic> {
        let rest = self.rest();
        let (items, length) = bracketed(rest)
            .ok_or_else(|| self.error("this bracket is never closed", "close it"))?;
        let item = |range: std::ops::Range<usize>| {
            let text = rest[range.clone()].trim_start();
            let start = self.at + range.end - text.len();
            Name {
                text: text.trim_end().to_owned(),
                span: self.place(start, start + text.trim_end().len()),
            }
        };
        let items = items.into_iter().map(item).collect();
        self.at += length;
        Ok(items)
    }

    fn event(&mut self) -> Result<usize, Diagnostic> {
        self.rest();
        let (start, refused) = (self.at, self.keyword("refused"));
        let (name, spelling) = match self.rest().chars().next() {
            Some('"') => (self.delimited(&['"'], Spelling::Quoted)?, Spelling::Quoted),
            Some('“') => (self.delimited(&['”', '"'], Spelling::Quoted)?, Spelling::Quoted),
            Some('/') => (self.delimited(&['/'], Spelling::Regex)?, Spelling::Regex),
            _ => (
                self.name("an event", "write a method or a label, as in `push(3) ... pop`")?,
                Spelling::Bare,
            ),
        };
        let mut end = self.at;
        let mut event = Event {
            span: name.span,
            refused,
            name,
            spelling,
            axiom: None,
            arguments: None,
            condition: None,
        };
        if self.eat("#") {
            event.axiom =
                Some(self.name("an axiom", "write its number or its label, as in `withdraw#2`")?);
            end = self.at;
        }
        if spelling != Spelling::Regex && self.rest().starts_with('(') {
            let arguments = self.list()?;
            if let Some(empty) = arguments.iter().find(|argument| argument.text.is_empty()) {
                let error =
                    Diagnostic::new(Code::Syntax, empty.span, "an argument is missing here");
                return Err(error.help("`_` stands for any value"));
            }
            (event.arguments, end) = (Some(arguments), self.at);
        }
        if self.rest().starts_with('[') {
            let open = self.at;
            self.list()?;
            (event.condition, end) = (Some(self.place(open + 1, self.at - 1)), self.at);
        }
        self.events.push(Event { span: self.place(start, end), ..event });
        Ok(self.events.len() - 1)
    }
}
