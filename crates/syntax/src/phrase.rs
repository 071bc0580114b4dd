//! Runs of tokens with balanced brackets, and the ways to cut them.

use crate::{Code, Diagnostic, Kind, Span, Token, limits};

/// Tokens whose brackets balance.
pub type Phrase = Vec<Token>;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Name {
    pub text: String,
    pub span: Span,
}

/// The span of some tokens, or `otherwise` if there are none.
pub fn span_of(tokens: &[Token], otherwise: Span) -> Span {
    tokens.first().zip(tokens.last()).map_or(otherwise, |(first, last)| first.span.to(last.span))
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
            let error = |message: String| Diagnostic::new(Code::Syntax, token.span, message);
            match open.pop() {
                Some(opener) if closer(opener) == token.text => {}
                Some(opener) => {
                    return Err(error(format!(
                        "expected `{}`, found `{}`",
                        closer(opener),
                        token.text
                    ))
                    .related(opener.span, "opened here")
                    .help("close each bracket with its own kind"));
                }
                None => {
                    return Err(error(format!("this `{}` closes nothing", token.text))
                        .help("delete it, or open it"));
                }
            }
        }
    }
    open.pop().map_or(Ok(()), |opener| {
        Err(Diagnostic::new(
            Code::Syntax,
            opener.span,
            format!("this `{}` is never closed", opener.text),
        )
        .help(format!("add `{}`", closer(opener))))
    })
}

fn closer(opener: &Token) -> &'static str {
    match &*opener.text {
        "(" => ")",
        "[" => "]",
        _ => "}",
    }
}

/// The positions of the tokens that no bracket encloses, the outermost opening brackets included.
pub fn top_level(tokens: &[Token]) -> impl Iterator<Item = usize> {
    let mut depth = 0usize;
    (0..tokens.len()).filter(move |&at| {
        let outside = depth == 0;
        depth = (depth + usize::from(tokens[at].opens()))
            .saturating_sub(usize::from(tokens[at].closes()));
        outside
    })
}

/// The first position outside brackets of one of `texts`.
pub fn find(tokens: &[Token], texts: &[&str]) -> Option<usize> {
    top_level(tokens).find(|&at| texts.iter().any(|text| tokens[at].is(text)))
}

/// What comes before the first of `texts` outside brackets and, if there is one, what comes after.
pub fn cut<'t>(tokens: &'t [Token], texts: &[&str]) -> (&'t [Token], Option<&'t [Token]>) {
    find(tokens, texts).map_or((tokens, None), |at| (&tokens[..at], Some(&tokens[at + 1..])))
}

/// The pieces between separators outside brackets. No tokens give no pieces.
pub fn split<'t>(tokens: &'t [Token], separators: &[&str]) -> Vec<&'t [Token]> {
    let mut pieces = Vec::new();
    let mut start = 0;
    for at in top_level(tokens).filter(|&at| separators.iter().any(|text| tokens[at].is(text))) {
        pieces.push(&tokens[start..at]);
        start = at + 1;
    }
    if !tokens.is_empty() {
        pieces.push(&tokens[start..]);
    }
    pieces
}

/// What is inside, if the tokens are one bracketed group that opens with `opener`.
pub fn inside<'t>(tokens: &'t [Token], opener: &str) -> Option<&'t [Token]> {
    let is_group = tokens.len() >= 2 && tokens[0].is(opener) && top_level(tokens).nth(1).is_none();
    is_group.then(|| &tokens[1..tokens.len() - 1])
}

/// Tokens that touch each other, as one name.
pub fn join(tokens: &[Token]) -> Name {
    Name {
        text: tokens.iter().map(|token| &*token.text).collect(),
        span: span_of(tokens, Span::default()),
    }
}

/// The name that the tokens start with, such as `get-balance`, `empty?` or `#items`, and what follows it.
pub fn leading_name(tokens: &[Token]) -> Option<(Name, &[Token])> {
    let is_word = |at: usize| tokens.get(at).is_some_and(|token| token.kind == Kind::Word);
    let touches =
        |at: usize| tokens.get(at).is_some_and(|token| token.glued && token.kind != Kind::Text);
    let mut end = usize::from(tokens.first()?.is("#") && touches(1));
    if !is_word(end) {
        return None;
    }
    end += 1;
    while touches(end) {
        match &*tokens[end].text {
            "-" if touches(end + 1) && tokens[end + 1].kind != Kind::Symbol => end += 2,
            "?" | "!" | "'" => end += 1,
            _ if tokens[end].kind != Kind::Symbol => end += 1,
            _ => break,
        }
    }
    Some((join(&tokens[..end]), &tokens[end..]))
}

/// Every name in the tokens, each as long as it can be.
pub fn names_in(mut tokens: &[Token]) -> impl Iterator<Item = Name> {
    std::iter::from_fn(move || {
        let (name, rest) = (0..tokens.len()).find_map(|at| leading_name(&tokens[at..]))?;
        tokens = rest;
        Some(name)
    })
}

/// The tokens as exactly one name. `what` says what kind, and `near` is the place to blame if there are none.
pub fn name(tokens: &[Token], what: &str, near: Span) -> Result<Name, Diagnostic> {
    match leading_name(tokens) {
        Some((name, [])) => Ok(name),
        Some((name, rest)) => {
            Err(unexpected(&rest[0], &format!("nothing after `{}`", name.text), name.span))
        }
        None => Err(expected(tokens, what, near)),
    }
}

/// The error for tokens that are not the `what` that was needed.
pub fn expected(tokens: &[Token], what: &str, near: Span) -> Diagnostic {
    match tokens.first() {
        Some(token) => Diagnostic::new(
            Code::Syntax,
            token.span,
            format!("expected {what}, found `{}`", token.text),
        ),
        None => Diagnostic::new(Code::Syntax, near, format!("expected {what}")),
    }
    .help(format!("write {what} here"))
}

/// The error for a token too many, after the text at `previous`.
pub fn unexpected(token: &Token, wanted: &str, previous: Span) -> Diagnostic {
    if token.starts_line {
        return missing_semicolon(previous);
    }
    Diagnostic::new(Code::Syntax, token.span, format!("expected {wanted}, found `{}`", token.text))
        .help("separate the items of a list with `,`, and end each statement with `;`")
}

pub fn missing_semicolon(previous: Span) -> Diagnostic {
    Diagnostic::new(Code::Syntax, previous.after(), "a `;` is missing")
        .help("end each statement with `;`")
}
