//! Turns the characters of CASL into tokens and annotations. Mathematical symbols become their
//! plain spelling.
//!
//! Unlike the lexer for CO-OPN/2, this one makes a single token of a run of signs such as `<=>`. A
//! character that cannot be read becomes a token of [`TokenKind::Text`], which no rule of the
//! grammar takes, so it spoils only the definition that it is in.

use std::ops::Range;

use unicode_normalization::UnicodeNormalization;
use unicode_normalization::char::is_combining_mark;

use crate::lexer::{END_OF_FILE_MARK, is_invisible};
use crate::{Code, Diagnostic, Sources, Span, Token, TokenKind};

/// `%word text`, `%word(text)%` or the label `%(text)%`, whose word is empty.
#[derive(Debug)]
pub(super) struct CaslAnnotation {
    pub word: String,
    pub text: Span,
    /// How many tokens come before it.
    pub position: usize,
}

impl CaslAnnotation {
    pub(super) fn is_label(&self) -> bool {
        self.word.is_empty()
    }
}

/// Annotations that have no text, so that their line goes on.
const FLAGS: [&str; 6] = ["implies", "implied", "def", "cons", "mono", "simp"];

/// The tokens and the annotations of a span.
///
/// Reading stops at a comment that is never closed. After a NUL byte there are no tokens at all.
pub(super) fn lex(
    sources: &Sources,
    span: Span,
    errors: &mut Vec<Diagnostic>,
) -> (Vec<Token>, Vec<CaslAnnotation>) {
    let text = sources.slice(span);
    let mut tokens = Vec::new();
    let mut annotations = Vec::new();
    let mut offset = 0;
    let mut glued = false;

    while let Some(first) = text[offset..].chars().next() {
        let rest = &text[offset..];
        let start = span.start as usize + offset;
        let span_of =
            |range: Range<usize>| Span::new(span.file, start + range.start..start + range.end);

        if first.is_whitespace() || first == END_OF_FILE_MARK || is_invisible(first) {
            offset += first.len_utf8();
            glued = false;
        } else if first == '%' {
            let remark = match remark(rest) {
                Ok(remark) => remark,
                Err(closer) => {
                    let message = "this comment or annotation is never closed";
                    let error = Diagnostic::new(Code::Syntax, span_of(0..1), message);
                    errors.push(error.help(format!("end it with `{closer}`")));
                    break;
                }
            };
            if let Some(word) = remark.word {
                let text = span_of(remark.text);
                annotations.push(CaslAnnotation {
                    word: word.into(),
                    text,
                    position: tokens.len(),
                });
            }
            offset += remark.length;
            glued = false;
        } else if first == '\0' {
            let error = Diagnostic::new(Code::Input, span_of(0..1), "the file holds a NUL byte");
            let help =
                "it may be UTF-16 with no byte order mark, or not text at all; save it as UTF-8";
            errors.push(error.help(help));
            return (Vec::new(), Vec::new());
        } else {
            let Lexeme { length, kind, text } = lexeme(rest, first);
            tokens.push(Token { kind, text, span: span_of(0..length), glued, starts_line: false });
            offset += length;
            glued = true;
        }
    }
    (tokens, annotations)
}

/// A comment or an annotation. Its offsets count from its first `%`.
struct Remark<'t> {
    /// The word of an annotation. A comment has none.
    word: Option<&'t str>,
    text: Range<usize>,
    length: usize,
}

/// Reads the comment or annotation that `rest` starts with. The error is the closer that it lacks.
fn remark(rest: &str) -> Result<Remark<'_>, &'static str> {
    let line_end = rest.find('\n').unwrap_or(rest.len());
    let word_end = 1 + length_of_run(&rest[1..], |c| c.is_alphanumeric() || c == '_');
    let word = &rest[1..word_end];

    let comment = |length| Remark { word: None, text: 0..0, length };
    let annotation = |text, length| Remark { word: Some(word), text, length };
    let find_closer = |closer: &'static str| match rest[word_end + 1..].find(closer) {
        Some(offset) => Ok(word_end + 1 + offset),
        None => Err(closer),
    };

    Ok(match (word, rest[word_end..].chars().next()) {
        ("", Some('{')) => comment(find_closer("}%")? + 2),
        ("", Some('[')) => comment(length_of_nested_comment(rest).ok_or("]%")?),
        _ if FLAGS.contains(&word) => annotation(0..0, word_end),
        (_, Some('(')) => {
            let closer = find_closer(")%")?;
            annotation(word_end + 1..closer, closer + 2)
        }
        ("", _) => comment(line_end),
        _ => annotation(word_end..line_end, line_end),
    })
}

/// The length of a `%[ .. ]%`, which may hold others.
fn length_of_nested_comment(rest: &str) -> Option<usize> {
    let mut depth = 0;
    for (offset, pair) in rest.as_bytes().windows(2).enumerate() {
        match pair {
            b"%[" => depth += 1,
            b"]%" => depth -= 1,
            _ => {}
        }
        if depth == 0 {
            return Some(offset + 2);
        }
    }
    None
}

/// The length in bytes of the `wanted` characters that a text starts with.
fn length_of_run(text: &str, wanted: impl Fn(char) -> bool) -> usize {
    text.find(|c| !wanted(c)).unwrap_or(text.len())
}

/// Whether a character can be part of a symbolic name such as `<=` or `⊕`.
fn is_sign(c: char) -> bool {
    if c.is_ascii() {
        return "+-*/\\&=<>!?:.$@#^~|".contains(c);
    }
    !c.is_alphanumeric()
        && !c.is_whitespace()
        && !c.is_control()
        && !is_invisible(c)
        && c != char::REPLACEMENT_CHARACTER
        && plain_spelling(c).is_none()
}

/// The ASCII token that a mathematical symbol stands for.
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

/// A token that has no position yet.
struct Lexeme {
    /// How many bytes it is written with, which may differ from the length of `text`.
    length: usize,
    kind: TokenKind,
    text: String,
}

/// Reads the token at the start of `rest`, whose first character is `first`.
fn lexeme(rest: &str, first: char) -> Lexeme {
    let verbatim = |length: usize, kind| Lexeme { length, kind, text: rest[..length].to_owned() };

    if rest.starts_with("__") {
        verbatim(2, TokenKind::Symbol)
    } else if rest.starts_with("=e=") && !rest.starts_with("=e=>") {
        verbatim(3, TokenKind::Symbol)
    } else if rest.starts_with("→?") {
        Lexeme { length: "→?".len(), kind: TokenKind::Symbol, text: "->?".to_owned() }
    } else if let Some(plain) = plain_spelling(first) {
        let kind = if plain.starts_with(char::is_alphabetic) {
            TokenKind::Word
        } else {
            TokenKind::Symbol
        };
        Lexeme { length: first.len_utf8(), kind, text: plain.to_owned() }
    } else if first.is_ascii_digit() {
        verbatim(length_of_run(rest, |c| c.is_ascii_digit()), TokenKind::Number)
    } else if first.is_alphabetic() {
        word(rest)
    } else if let Some(length) = length_of_quoted(rest, first) {
        // A quoted character is the name of a constant.
        verbatim(length, if first == '"' { TokenKind::Text } else { TokenKind::Word })
    } else if is_sign(first) {
        verbatim(length_of_run(rest, is_sign), TokenKind::Symbol)
    } else if "()[]{},;".contains(first) {
        verbatim(1, TokenKind::Symbol)
    } else {
        verbatim(first.len_utf8(), TokenKind::Text)
    }
}

/// Reads letters, digits, primes and single underscores. A `__` is an operand, and ends the word.
fn word(rest: &str) -> Lexeme {
    let is_prime = |c: char| matches!(c, '\'' | '’' | '′');
    let is_in_word =
        |c: char| c.is_alphanumeric() || c == '_' || is_prime(c) || is_combining_mark(c);
    let length = rest
        .char_indices()
        .find(|&(offset, c)| !is_in_word(c) || rest[offset..].starts_with("__"))
        .map_or(rest.len(), |(offset, _)| offset);

    let text = rest[..length].chars().map(|c| if is_prime(c) { '\'' } else { c }).nfkc().collect();
    Lexeme { length, kind: TokenKind::Word, text }
}

/// The length of the `'c'` or `"text"` that `rest` starts with, if that is closed on its line.
fn length_of_quoted(rest: &str, quote: char) -> Option<usize> {
    // These bound the search from a stray quote. A character needs room only for an escape.
    let max_characters = match quote {
        '\'' => 6,
        '"' => 1_000,
        _ => return None,
    };

    let mut escaped = false;
    for (offset, c) in rest.char_indices().skip(1).take(max_characters) {
        if c == '\n' {
            break;
        }
        if c == quote && !escaped {
            return Some(offset + 1);
        }
        escaped = c == '\\' && !escaped;
    }
    None
}
