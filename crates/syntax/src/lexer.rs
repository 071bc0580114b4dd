//! Characters to tokens.
//!
//! Tokens are as small as they can be: `get-balance` is three, and `>=` is two. Each records whether it
//! touches the one before, so that a later phase can join them where the whole is a declared name.
//! Typographic forms (`−`, `’`, `“`, `→`, `≥`, ligatures) become their plain spelling here.

use unicode_normalization::UnicodeNormalization;
use unicode_normalization::char::is_combining_mark;

use crate::{Code, Diagnostic, Sources, Span, limits};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Word,
    Number,
    /// A string literal; the token's text is its content.
    Text,
    Symbol,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Token {
    pub kind: Kind,
    pub text: String,
    pub span: Span,
    /// No space separates it from the token before.
    pub glued: bool,
    /// It is the first token on its line.
    pub starts_line: bool,
}

impl Token {
    /// Is this the given word or symbol? A string literal is neither.
    pub fn is(&self, text: &str) -> bool {
        self.kind != Kind::Text && self.text == text
    }

    pub fn opens(&self) -> bool {
        self.kind == Kind::Symbol && matches!(&*self.text, "(" | "[" | "{")
    }

    pub fn closes(&self) -> bool {
        self.kind == Kind::Symbol && matches!(&*self.text, ")" | "]" | "}")
    }
}

/// The tokens of a span. A character that cannot be read is reported and skipped.
pub fn lex(sources: &Sources, span: Span, errors: &mut Vec<Diagnostic>) -> Vec<Token> {
    let text = sources.slice(span);
    let mut tokens: Vec<Token> = Vec::new();
    let (mut at, mut glued, mut starts_line, mut reported) = (0, false, true, 0);
    while let Some(first) = text[at..].chars().next() {
        let rest = &text[at..];
        let place = |length: usize| {
            Span::new(span.file, span.start as usize + at..span.start as usize + at + length)
        };
        if rest.starts_with(";;") {
            at += rest.find('\n').unwrap_or(rest.len());
        } else if first.is_whitespace() || first == '\u{1a}' {
            (glued, starts_line) = (false, starts_line || first == '\n');
            at += first.len_utf8();
        } else if is_invisible(first) {
            at += first.len_utf8();
        } else {
            let (length, token) = next_token(rest, first);
            match token {
                Ok((kind, text)) => {
                    tokens.push(Token { kind, text, span: place(length), glued, starts_line })
                }
                Err((message, help)) => {
                    errors.push(Diagnostic::new(Code::Input, place(length), message).help(help));
                    reported += 1;
                    // A wrong encoding spoils every line in the same way.
                    if first == '\0' || reported == limits::ERRORS {
                        return Vec::new();
                    }
                }
            }
            (glued, starts_line) = (true, false);
            at += length;
        }
    }
    tokens
}

type Lexed = Result<(Kind, String), (String, &'static str)>;

fn next_token(rest: &str, first: char) -> (usize, Lexed) {
    let width = first.len_utf8();
    if first.is_ascii_digit() {
        let digits = |text: &str| {
            let run = text.split(|c: char| !c.is_ascii_digit() && c != '_').next();
            run.unwrap_or_default().trim_end_matches('_').len()
        };
        let whole = digits(rest);
        let fraction = rest[whole..]
            .strip_prefix('.')
            .filter(|after| after.starts_with(|c: char| c.is_ascii_digit()));
        let length = whole + fraction.map_or(0, |after| 1 + digits(after));
        (length, Ok((Kind::Number, rest[..length].replace('_', ""))))
    } else if rest.starts_with("-->") || rest.starts_with("==>") {
        (3, Ok((Kind::Symbol, rest[1..3].to_owned())))
    } else if let Some((kind, plain)) = plain_spelling(first) {
        // A typographic dash may be the shaft of an arrow.
        if plain == "-" && rest[width..].starts_with('>') {
            return (width + 1, Ok((Kind::Symbol, "->".to_owned())));
        }
        (width, Ok((kind, plain.to_owned())))
    } else if first.is_alphabetic() {
        word(rest)
    } else if matches!(first, '"' | '“' | '”' | '„') {
        string(rest, first)
    } else if first == '\0' {
        let help = "it may be UTF-16 with no byte order mark, or not text at all; save it as UTF-8";
        (width, Err(("the file holds a NUL byte".to_owned(), help)))
    } else if first == char::REPLACEMENT_CHARACTER {
        (width, Err((NOT_UTF8.to_owned(), SAVE_AS_UTF8)))
    } else if first.is_control() {
        (width, Err((format!("unexpected control character U+{:04X}", first as u32), "delete it")))
    } else {
        let pair = ["->", "=>", "::", "..", "//"].into_iter().find(|pair| rest.starts_with(pair));
        let length = pair.map_or(width, str::len);
        (length, Ok((Kind::Symbol, rest[..length].to_owned())))
    }
}

const NOT_UTF8: &str = "this character is not valid UTF-8";
const SAVE_AS_UTF8: &str =
    "the file is in another encoding, such as Windows-1252; save it as UTF-8";

pub(crate) fn not_utf8(span: Span) -> Diagnostic {
    Diagnostic::new(Code::Input, span, NOT_UTF8).help(SAVE_AS_UTF8)
}

pub(crate) fn is_invisible(c: char) -> bool {
    matches!(c, '\u{ad}' | '\u{200b}'..='\u{200f}' | '\u{2060}' | '\u{feff}')
}

fn plain_spelling(c: char) -> Option<(Kind, &'static str)> {
    let symbol = match c {
        '‐' | '‑' | '‒' | '–' | '—' | '−' => "-",
        '‘' | '’' | '′' | '´' => "'",
        '→' | '⟶' => "->",
        '⇒' | '⟹' => "=>",
        '≤' | '⩽' => "<=",
        '≥' | '⩾' => ">=",
        '≠' => "!=",
        '×' | '∗' => "*",
        '⟨' | '\u{2329}' | '\u{3008}' => "<",
        '⟩' | '\u{232a}' | '\u{3009}' => ">",
        '…' => "...",
        '¬' => return Some((Kind::Word, "not")),
        '∧' => return Some((Kind::Word, "and")),
        '∨' => return Some((Kind::Word, "or")),
        _ => return None,
    };
    Some((Kind::Symbol, symbol))
}

/// Letters and digits, with `_` between them: at either end, `_` marks an operand.
fn word(rest: &str) -> (usize, Lexed) {
    let inner =
        |c: char| c.is_alphanumeric() || c == '_' || is_combining_mark(c) || is_invisible(c);
    let run = &rest[..rest.find(|c| !inner(c)).unwrap_or(rest.len())];
    let run = run.trim_end_matches(|c| c == '_' || is_invisible(c));
    let text = if run.is_ascii() {
        run.to_owned()
    } else {
        run.chars().filter(|&c| !is_invisible(c)).nfkc().collect()
    };
    (run.len(), Ok((Kind::Word, text)))
}

fn string(rest: &str, opening: char) -> (usize, Lexed) {
    let mut content = String::new();
    let mut problem = None;
    let mut chars = rest.char_indices().skip(1).take_while(|&(_, c)| c != '\n');
    while let Some((at, c)) = chars.next() {
        if c == '"' || (opening != '"' && matches!(c, '“' | '”')) {
            return (at + c.len_utf8(), problem.map_or(Ok((Kind::Text, content)), Err));
        }
        match c {
            '\\' => match escape(&mut chars.by_ref().map(|(_, c)| c)) {
                Some(escaped) => content.push(escaped),
                None => {
                    problem = Some((
                        "unknown escape in a string".to_owned(),
                        r#"write \", \\, \n, \r, \t or \u{e9}"#,
                    ))
                }
            },
            char::REPLACEMENT_CHARACTER => problem = Some((NOT_UTF8.to_owned(), SAVE_AS_UTF8)),
            _ => content.push(c),
        }
    }
    let line = rest.find('\n').unwrap_or(rest.len());
    (line, Err(("this string is never closed".to_owned(), "end it with `\"` on the same line")))
}

fn escape(chars: &mut impl Iterator<Item = char>) -> Option<char> {
    match chars.next()? {
        'n' => Some('\n'),
        'r' => Some('\r'),
        't' => Some('\t'),
        c @ ('"' | '\\') => Some(c),
        'u' if chars.next()? == '{' => {
            let digits: String = chars.take_while(|&c| c != '}').collect();
            char::from_u32(u32::from_str_radix(&digits, 16).ok()?)
        }
        _ => None,
    }
}
