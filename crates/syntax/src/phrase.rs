//! Runs of tokens with balanced brackets, and the ways to cut them.
//!
//! The parsers of this crate work by cutting: they find a separator at the *top level*, which means
//! outside all brackets, and then read each piece. The functions that cut assume that
//! [`check_balance`] has passed. The errors that all those parsers share are here too.

use crate::{Code, Diagnostic, Span, Token, TokenKind, limits};

/// Tokens whose brackets balance.
pub type Phrase = Vec<Token>;

/// A name, and where it is written.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Name {
    pub text: String,
    pub span: Span,
}

/// The span of some tokens, or `otherwise` if there are none.
pub fn span_of(tokens: &[Token], otherwise: Span) -> Span {
    match (tokens.first(), tokens.last()) {
        (Some(first), Some(last)) => first.span.to(last.span),
        _ => otherwise,
    }
}

/// Whether the first token is the given word or symbol.
pub fn starts_with(tokens: &[Token], text: &str) -> bool {
    tokens.first().is_some_and(|token| token.is(text))
}

/// Checks that brackets balance and nest within the limit.
pub fn check_balance(tokens: &[Token]) -> Result<(), Diagnostic> {
    let mut open: Vec<&Token> = Vec::new();
    for token in tokens {
        if token.opens() {
            open.push(token);
            if open.len() > limits::NESTING {
                let message = format!("brackets nest deeper than the limit of {}", limits::NESTING);
                return Err(Diagnostic::new(Code::Limit, token.span, message)
                    .help("name a part with an operation"));
            }
        } else if token.closes() {
            check_closes(open.pop(), token)?;
        }
    }

    let Some(unclosed) = open.pop() else { return Ok(()) };
    let message = format!("this `{}` is never closed", unclosed.text);
    Err(Diagnostic::new(Code::Syntax, unclosed.span, message)
        .help(format!("add `{}`", closer(unclosed))))
}

/// Checks that a closing bracket matches `opener`, the innermost bracket that is open.
fn check_closes(opener: Option<&Token>, closing: &Token) -> Result<(), Diagnostic> {
    let Some(opener) = opener else {
        let message = format!("this `{}` closes nothing", closing.text);
        return Err(
            Diagnostic::new(Code::Syntax, closing.span, message).help("delete it, or open it")
        );
    };
    if closer(opener) == closing.text {
        return Ok(());
    }
    let message = format!("expected `{}`, found `{}`", closer(opener), closing.text);
    Err(Diagnostic::new(Code::Syntax, closing.span, message)
        .related(opener.span, "opened here")
        .help("close each bracket with its own kind"))
}

/// The bracket that closes an opening bracket.
fn closer(opener: &Token) -> &'static str {
    match &*opener.text {
        "(" => ")",
        "[" => "]",
        _ => "}",
    }
}

/// The positions of the tokens that no bracket encloses. An outermost opening bracket is among
/// them, and its closing bracket is not.
pub fn top_level(tokens: &[Token]) -> impl Iterator<Item = usize> {
    let mut depth = 0usize;
    (0..tokens.len()).filter(move |&position| {
        let is_outside = depth == 0;
        if tokens[position].opens() {
            depth += 1;
        } else if tokens[position].closes() {
            depth = depth.saturating_sub(1);
        }
        is_outside
    })
}

/// Splits off the first token or, if that opens a bracket, the whole bracketed group.
pub fn split_first_group(tokens: &[Token]) -> (&[Token], &[Token]) {
    tokens.split_at(top_level(tokens).nth(1).unwrap_or(tokens.len()))
}

/// The first position outside brackets of one of `texts`.
pub fn find(tokens: &[Token], texts: &[&str]) -> Option<usize> {
    top_level(tokens).find(|&position| tokens[position].is_any(texts))
}

/// Whether one of `texts` stands outside brackets.
pub fn contains(tokens: &[Token], texts: &[&str]) -> bool {
    find(tokens, texts).is_some()
}

/// Cuts at the first of `texts` outside brackets, into the tokens before it and those after it. If
/// there is no such separator, all the tokens come before.
pub fn cut<'t>(tokens: &'t [Token], texts: &[&str]) -> (&'t [Token], Option<&'t [Token]>) {
    match find(tokens, texts) {
        Some(separator) => (&tokens[..separator], Some(&tokens[separator + 1..])),
        None => (tokens, None),
    }
}

/// The pieces between separators outside brackets. No tokens give no pieces.
pub fn split<'t>(tokens: &'t [Token], separators: &[&str]) -> Vec<&'t [Token]> {
    let mut pieces = Vec::new();
    let mut start = 0;
    for position in top_level(tokens) {
        if tokens[position].is_any(separators) {
            pieces.push(&tokens[start..position]);
            start = position + 1;
        }
    }
    if !tokens.is_empty() {
        pieces.push(&tokens[start..]);
    }
    pieces
}

/// The tokens between the brackets, if `tokens` is one bracketed group that opens with `opener`.
pub fn inside<'t>(tokens: &'t [Token], opener: &str) -> Option<&'t [Token]> {
    let is_group = tokens.len() >= 2 && tokens[0].is(opener) && top_level(tokens).nth(1).is_none();
    is_group.then(|| &tokens[1..tokens.len() - 1])
}

/// Joins the texts of some tokens, with no spaces, into one name.
pub fn join(tokens: &[Token]) -> Name {
    Name {
        text: tokens.iter().map(|token| &*token.text).collect(),
        span: span_of(tokens, Span::default()),
    }
}

/// The name that the tokens start with, such as `get-balance`, `empty?` or `#items`, and what
/// follows it.
pub fn leading_name(tokens: &[Token]) -> Option<(Name, &[Token])> {
    let is_word =
        |position: usize| tokens.get(position).is_some_and(|token| token.kind == TokenKind::Word);
    let touches = |position: usize| {
        tokens.get(position).is_some_and(|token| token.glued && token.kind != TokenKind::Text)
    };

    let first_word = if tokens.first()?.is("#") && touches(1) { 1 } else { 0 };
    if !is_word(first_word) {
        return None;
    }

    let mut end = first_word + 1;
    while touches(end) {
        match &*tokens[end].text {
            "-" if touches(end + 1) && tokens[end + 1].kind != TokenKind::Symbol => end += 2,
            "?" | "!" | "'" => end += 1,
            _ if tokens[end].kind != TokenKind::Symbol => end += 1,
            _ => break,
        }
    }
    Some((join(&tokens[..end]), &tokens[end..]))
}

/// Every name in the tokens, each as long as it can be.
pub fn names_in(mut tokens: &[Token]) -> impl Iterator<Item = Name> {
    std::iter::from_fn(move || {
        let (name, rest) =
            (0..tokens.len()).find_map(|position| leading_name(&tokens[position..]))?;
        tokens = rest;
        Some(name)
    })
}

/// The tokens as exactly one name. `what` says what kind, and `near` is the place to blame if there
/// are none.
pub fn name(tokens: &[Token], what: &str, near: Span) -> Result<Name, Diagnostic> {
    match leading_name(tokens) {
        Some((name, [])) => Ok(name),
        Some((name, rest)) => {
            Err(unexpected(&rest[0], &format!("nothing after `{}`", name.text), name.span))
        }
        None => Err(expected(tokens, what, near)),
    }
}

/// The error for tokens that are not the `what` that was needed. `near` is the place to blame if
/// there are no tokens.
pub fn expected(tokens: &[Token], what: &str, near: Span) -> Diagnostic {
    let (span, message) = match tokens.first() {
        Some(token) => (token.span, format!("expected {what}, found `{}`", token.text)),
        None => (near, format!("expected {what}")),
    };
    Diagnostic::new(Code::Syntax, span, message).help(format!("write {what} here"))
}

/// The error for a token too many, after the text at `previous`. If the token starts a line, it is
/// taken for the start of the next statement.
pub fn unexpected(token: &Token, wanted: &str, previous: Span) -> Diagnostic {
    if token.starts_line {
        return missing_semicolon(previous);
    }
    Diagnostic::new(Code::Syntax, token.span, format!("expected {wanted}, found `{}`", token.text))
        .help("separate the items of a list with `,`, and end each statement with `;`")
}

/// The error for a statement that should have ended after the text at `previous`.
pub fn missing_semicolon(previous: Span) -> Diagnostic {
    Diagnostic::new(Code::Syntax, previous.after(), "a `;` is missing")
        .help("end each statement with `;`")
}
