//! The characters of CASL to tokens and annotations. Mathematical symbols become their plain spelling.
//!
//! A character that cannot be read becomes a token that no rule takes, so it spoils only its own definition.

use unicode_normalization::UnicodeNormalization;
use unicode_normalization::char::is_combining_mark;

use crate::lexer::is_invisible;
use crate::{Code, Diagnostic, Kind, Sources, Span, Token};

/// `%word text`, or a label, whose word is empty.
#[derive(Debug)]
pub(super) struct Annotation {
    pub word: String,
    pub text: Span,
    /// How many tokens come before it.
    pub position: usize,
}

/// Annotations that have no text, so that their line goes on.
const FLAGS: [&str; 6] = ["implies", "implied", "def", "cons", "mono", "simp"];

pub(super) fn lex(
    sources: &Sources,
    span: Span,
    errors: &mut Vec<Diagnostic>,
) -> (Vec<Token>, Vec<Annotation>) {
    let text = sources.slice(span);
    let (mut tokens, mut annotations, mut at, mut glued) = (Vec::new(), Vec::new(), 0, false);
    while let Some(first) = text[at..].chars().next() {
        let (rest, start) = (&text[at..], span.start as usize + at);
        let place = |range: std::ops::Range<usize>| {
            Span::new(span.file, start + range.start..start + range.end)
        };
        if first.is_whitespace() || first == '\u{1a}' || is_invisible(first) {
            (at, glued) = (at + first.len_utf8(), false);
        } else if first == '%' {
            match annotation(rest) {
                Ok((word, inner, length)) => {
                    let position = tokens.len();
                    annotations.extend(word.map(|word| Annotation {
                        word: word.into(),
                        text: place(inner),
                        position,
                    }));
                    (at, glued) = (at + length, false);
                }
                Err(closer) => {
                    let error = Diagnostic::new(
                        Code::Syntax,
                        place(0..1),
                        "this comment or annotation is never closed",
                    );
                    errors.push(error.help(format!("end it with `{closer}`")));
                    break;
                }
            }
        } else if first == '\0' {
            let help =
                "it may be UTF-16 with no byte order mark, or not text at all; save it as UTF-8";
            errors.push(
                Diagnostic::new(Code::Input, place(0..1), "the file holds a NUL byte").help(help),
            );
            return Default::default();
        } else {
            let (length, kind, text) = token(rest, first);
            tokens.push(Token { kind, text, span: place(0..length), glued, starts_line: false });
            (at, glued) = (at + length, true);
        }
    }
    (tokens, annotations)
}

/// The word of what starts with `%`, unless it is a comment, its text and its length; or the closer that it lacks.
fn annotation(rest: &str) -> Result<(Option<&str>, std::ops::Range<usize>, usize), &'static str> {
    let line = rest.find('\n').unwrap_or(rest.len());
    let after_word =
        rest[1..].find(|c: char| !c.is_alphanumeric() && c != '_').map_or(rest.len(), |at| at + 1);
    let word = &rest[1..after_word];
    let closed_by = |closer: &'static str| {
        rest[after_word + 1..].find(closer).map(|at| at + after_word + 1).ok_or(closer)
    };
    match (word, rest[after_word..].chars().next()) {
        ("", Some('{')) => closed_by("}%").map(|end| (None, 0..0, end + 2)),
        ("", Some('[')) => {
            let mut depth = 0;
            let end = rest.as_bytes().windows(2).position(|pair| {
                depth += i32::from(pair == b"%[") - i32::from(pair == b"]%");
                depth == 0
            });
            end.map(|end| (None, 0..0, end + 2)).ok_or("]%")
        }
        _ if FLAGS.contains(&word) => Ok((Some(word), 0..0, after_word)),
        (_, Some('(')) => closed_by(")%").map(|end| (Some(word), after_word + 1..end, end + 2)),
        ("", _) => Ok((None, 0..0, line)),
        _ => Ok((Some(word), after_word..line, line)),
    }
}

fn is_sign(c: char) -> bool {
    "+-*/\\&=<>!?:.$@#^~|".contains(c)
        || (!c.is_ascii()
            && !c.is_alphanumeric()
            && !c.is_whitespace()
            && !c.is_control()
            && !is_invisible(c)
            && c != char::REPLACEMENT_CHARACTER
            && plain_spelling(c).is_none())
}

fn plain_spelling(c: char) -> Option<&'static str> {
    Some(match c {
        '×' | '∗' => "*",
        '→' | '⟶' => "->",
        '⇒' | '⟹' => "=>",
        '⇔' | '⟺' => "<=>",
        '∧' => "/\\",
        '∨' => "\\/",
        '¬' => "not",
        '∀' => "forall",
        '∃' => "exists",
        '∈' => "in",
        '•' | '·' | '∙' | '⋅' => ".",
        '↦' | '⟼' => "|->",
        '−' | '–' => "-",
        '≤' | '⩽' => "<=",
        '≥' | '⩾' => ">=",
        '≠' => "!=",
        '⩴' => "::=",
        _ => return None,
    })
}

fn token(rest: &str, first: char) -> (usize, Kind, String) {
    let run = |wanted: &dyn Fn(char) -> bool| rest.find(|c| !wanted(c)).unwrap_or(rest.len());
    let verbatim = |length: usize, kind| (length, kind, rest[..length].to_owned());
    if let Some(spelling) = ["__", "=e="]
        .into_iter()
        .find(|spelling| rest.starts_with(spelling) && !rest.starts_with("=e=>"))
    {
        verbatim(spelling.len(), Kind::Symbol)
    } else if rest.starts_with("→?") {
        ("→?".len(), Kind::Symbol, "->?".to_owned())
    } else if let Some(plain) = plain_spelling(first) {
        (
            first.len_utf8(),
            if plain.starts_with(char::is_alphabetic) { Kind::Word } else { Kind::Symbol },
            plain.into(),
        )
    } else if first.is_ascii_digit() {
        verbatim(run(&|c| c.is_ascii_digit()), Kind::Number)
    } else if first.is_alphabetic() {
        let is_prime = |c: char| matches!(c, '\'' | '’' | '′');
        let inner =
            |c: char| c.is_alphanumeric() || c == '_' || is_prime(c) || is_combining_mark(c);
        let end = rest.char_indices().find(|&(at, c)| !inner(c) || rest[at..].starts_with("__"));
        let word = &rest[..end.map_or(rest.len(), |(at, _)| at)];
        (
            word.len(),
            Kind::Word,
            word.chars().map(|c| if is_prime(c) { '\'' } else { c }).nfkc().collect(),
        )
    } else if let Some(length) = quoted(rest, first) {
        verbatim(length, if first == '"' { Kind::Text } else { Kind::Word })
    } else if is_sign(first) {
        verbatim(run(&is_sign), Kind::Symbol)
    } else {
        verbatim(
            first.len_utf8(),
            if "()[]{},;".contains(first) { Kind::Symbol } else { Kind::Text },
        )
    }
}

/// The length of `'c'` or `"text"`.
fn quoted(rest: &str, quote: char) -> Option<usize> {
    let most = [('\'', 6), ('"', 1_000)].into_iter().find(|&(own, _)| own == quote)?.1;
    let mut escaped = false;
    let mut inside = rest.char_indices().skip(1).take(most).take_while(|&(_, c)| c != '\n');
    let end = inside.find(|&(_, c)| {
        let closes = c == quote && !escaped;
        escaped = c == '\\' && !escaped;
        closes
    });
    end.map(|(at, _)| at + 1)
}
