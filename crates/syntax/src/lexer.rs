//! Characters to tokens.
//!
//! Tokens are as small as they can be: `get-balance` is three, and `>=` is two. Each records
//! whether it touches the one before, so that a later phase can join them where the whole is a
//! declared name. Typographic forms (`−`, `’`, `“`, `→`, `≥`, ligatures) become their plain
//! spelling here.

use unicode_normalization::UnicodeNormalization;
use unicode_normalization::char::is_combining_mark;

use crate::{Code, Diagnostic, Sources, Span, limits};

/// What sort of characters a token is made of.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TokenKind {
    Word,
    Number,
    /// A string literal; the token's text is its content.
    Text,
    Symbol,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Token {
    pub kind: TokenKind,
    pub text: String,
    pub span: Span,
    /// Whether it touches the token before, with no space between them.
    pub glued: bool,
    /// Whether it is the first token on its line.
    pub starts_line: bool,
}

impl Token {
    /// Is this the given word or symbol? A string literal is neither.
    pub fn is(&self, text: &str) -> bool {
        self.kind != TokenKind::Text && self.text == text
    }

    /// Is this one of the given words or symbols?
    pub fn is_any(&self, texts: &[&str]) -> bool {
        texts.iter().any(|text| self.is(text))
    }

    /// Is this an opening bracket of any kind?
    pub fn opens(&self) -> bool {
        self.kind == TokenKind::Symbol && matches!(&*self.text, "(" | "[" | "{")
    }

    /// Is this a closing bracket of any kind?
    pub fn closes(&self) -> bool {
        self.kind == TokenKind::Symbol && matches!(&*self.text, ")" | "]" | "}")
    }
}

/// The character that some Windows tools put at the end of a file. It counts as white space.
pub(crate) const END_OF_FILE_MARK: char = '\u{1a}';

/// The tokens of a span. A character that cannot be read is reported and skipped.
///
/// There are no tokens at all after a NUL byte, or after [`limits::ERRORS`] errors.
pub fn lex(sources: &Sources, span: Span, errors: &mut Vec<Diagnostic>) -> Vec<Token> {
    let text = sources.slice(span);
    let mut tokens = Vec::new();
    let mut offset = 0;
    let mut glued = false;
    let mut starts_line = true;
    let mut error_count = 0;

    while let Some(first) = text[offset..].chars().next() {
        let rest = &text[offset..];
        if rest.starts_with(";;") {
            offset += rest.find('\n').unwrap_or(rest.len());
            continue;
        }
        if first.is_whitespace() || first == END_OF_FILE_MARK {
            glued = false;
            starts_line |= first == '\n';
            offset += first.len_utf8();
            continue;
        }
        if is_invisible(first) {
            offset += first.len_utf8();
            continue;
        }

        let (length, lexed) = next_token(rest, first);
        let start = span.start as usize + offset;
        let token_span = Span::new(span.file, start..start + length);
        match lexed {
            Ok((kind, text)) => {
                tokens.push(Token { kind, text, span: token_span, glued, starts_line });
            }
            Err(LexError { message, help }) => {
                errors.push(Diagnostic::new(Code::Input, token_span, message).help(help));
                error_count += 1;
                // A wrong encoding spoils every line in the same way.
                if first == '\0' || error_count == limits::ERRORS {
                    return Vec::new();
                }
            }
        }
        glued = true;
        starts_line = false;
        offset += length;
    }
    tokens
}

/// Why some characters make no token.
struct LexError {
    message: String,
    help: &'static str,
}

impl LexError {
    fn new(message: impl Into<String>, help: &'static str) -> Self {
        LexError { message: message.into(), help }
    }
}

/// The kind and the text of a token, or why there is none.
type Lexed = Result<(TokenKind, String), LexError>;

/// Reads the token at the start of `rest`, whose first character is `first`. The number is how many
/// bytes it takes, even if it is an error.
fn next_token(rest: &str, first: char) -> (usize, Lexed) {
    let width = first.len_utf8();
    if first.is_ascii_digit() {
        number(rest)
    } else if rest.starts_with("-->") || rest.starts_with("==>") {
        (3, Ok((TokenKind::Symbol, rest[1..3].to_owned())))
    } else if let Some((kind, plain)) = plain_spelling(first) {
        // A typographic dash may be the shaft of an arrow.
        if plain == "-" && rest[width..].starts_with('>') {
            return (width + 1, Ok((TokenKind::Symbol, "->".to_owned())));
        }
        (width, Ok((kind, plain.to_owned())))
    } else if first.is_alphabetic() {
        word(rest)
    } else if matches!(first, '"' | '“' | '”' | '„') {
        string(rest, first)
    } else if first == '\0' {
        let help = "it may be UTF-16 with no byte order mark, or not text at all; save it as UTF-8";
        (width, Err(LexError::new("the file holds a NUL byte", help)))
    } else if first == char::REPLACEMENT_CHARACTER {
        (width, Err(LexError::new(NOT_UTF8, SAVE_AS_UTF8)))
    } else if first.is_control() {
        let message = format!("unexpected control character U+{:04X}", first as u32);
        (width, Err(LexError::new(message, "delete it")))
    } else {
        let pair = ["->", "=>", "::", "..", "//"].into_iter().find(|pair| rest.starts_with(pair));
        let length = pair.map_or(width, str::len);
        (length, Ok((TokenKind::Symbol, rest[..length].to_owned())))
    }
}

/// Reads a number with an optional fraction. A `_` between digits is dropped.
fn number(rest: &str) -> (usize, Lexed) {
    let mut length = digits_length(rest);
    if let Some(fraction) = rest[length..].strip_prefix('.')
        && fraction.starts_with(|c: char| c.is_ascii_digit())
    {
        length += 1 + digits_length(fraction);
    }
    (length, Ok((TokenKind::Number, rest[..length].replace('_', ""))))
}

/// The length of the digits that a text starts with, and of any `_` between them.
fn digits_length(text: &str) -> usize {
    let end = text.find(|c: char| !c.is_ascii_digit() && c != '_').unwrap_or(text.len());
    text[..end].trim_end_matches('_').len()
}

const NOT_UTF8: &str = "this character is not valid UTF-8";
const SAVE_AS_UTF8: &str =
    "the file is in another encoding, such as Windows-1252; save it as UTF-8";

/// The error for a replacement character, which decoding leaves where the bytes were not UTF-8.
pub(crate) fn not_utf8(span: Span) -> Diagnostic {
    Diagnostic::new(Code::Input, span, NOT_UTF8).help(SAVE_AS_UTF8)
}

/// Is this a soft hyphen, a zero-width character or a byte order mark? Text that is copied from a
/// document often holds them.
pub(crate) fn is_invisible(c: char) -> bool {
    matches!(c, '\u{ad}' | '\u{200b}'..='\u{200f}' | '\u{2060}' | '\u{feff}')
}

/// The ASCII token that a typographic character stands for.
fn plain_spelling(c: char) -> Option<(TokenKind, &'static str)> {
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
        '¬' => return Some((TokenKind::Word, "not")),
        '∧' => return Some((TokenKind::Word, "and")),
        '∨' => return Some((TokenKind::Word, "or")),
        _ => return None,
    };
    Some((TokenKind::Symbol, symbol))
}

/// Reads letters and digits, with `_` between them. At either end, `_` marks an operand instead.
fn word(rest: &str) -> (usize, Lexed) {
    let is_in_word =
        |c: char| c.is_alphanumeric() || c == '_' || is_combining_mark(c) || is_invisible(c);
    let end = rest.find(|c| !is_in_word(c)).unwrap_or(rest.len());
    let written = rest[..end].trim_end_matches(|c| c == '_' || is_invisible(c));

    // Normalising makes two words that look the same be the same, whatever their ligatures.
    let text = if written.is_ascii() {
        written.to_owned()
    } else {
        written.chars().filter(|&c| !is_invisible(c)).nfkc().collect()
    };
    (written.len(), Ok((TokenKind::Word, text)))
}

/// Reads a string literal, which must end on its line. A typographic quote closes it only if
/// `opening` is typographic too.
fn string(rest: &str, opening: char) -> (usize, Lexed) {
    let mut content = String::new();
    // Reading goes on after a problem, so that the error covers the whole literal.
    let mut problem = None;

    let mut chars = rest.char_indices().skip(1).take_while(|&(_, c)| c != '\n');
    while let Some((offset, c)) = chars.next() {
        if c == '"' || (opening != '"' && matches!(c, '“' | '”')) {
            let lexed = match problem {
                Some(error) => Err(error),
                None => Ok((TokenKind::Text, content)),
            };
            return (offset + c.len_utf8(), lexed);
        }
        match c {
            '\\' => match escape(&mut chars.by_ref().map(|(_, c)| c)) {
                Some(escaped) => content.push(escaped),
                None => {
                    let help = r#"write \", \\, \n, \r, \t or \u{e9}"#;
                    problem = Some(LexError::new("unknown escape in a string", help));
                }
            },
            char::REPLACEMENT_CHARACTER => problem = Some(LexError::new(NOT_UTF8, SAVE_AS_UTF8)),
            _ => content.push(c),
        }
    }

    let line_length = rest.find('\n').unwrap_or(rest.len());
    let error = LexError::new("this string is never closed", "end it with `\"` on the same line");
    (line_length, Err(error))
}

/// Reads the escape after a backslash, and gives the character that it stands for.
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
