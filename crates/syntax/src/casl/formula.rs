//! Finds where a formula ends, and respells its connectives for the shared reader of terms.
//!
//! `a /\ b => c when p else d = e` becomes `((a) and (b)) implies ((if (p) then (c) else (d)) = (e))`. Added tokens
//! have the span of what they enclose, so errors point at the user's text.

use super::cursor::{Cursor, Parsed, STRUCTURAL, too_deep};
use super::{Named, Sentence};
use crate::phrase::{self, inside, span_of};
use crate::{Code, Diagnostic, Kind, Name, Phrase, Span, Token, limits};

/// With a sort's name after them, these are the postfix keywords for `t : sort` and `t in sort`.
pub const SORTED: &str = ": ";
pub const MEMBER: &str = "in ";

/// What a formula can follow.
const CONNECTIVES: [&str; 8] = [".", "=>", "<=>", "if", "/\\", "\\/", "not", "when"];

fn word(text: &str, span: Span) -> Token {
    let kind = if text.chars().all(char::is_alphabetic) { Kind::Word } else { Kind::Symbol };
    Token { kind, text: text.to_owned(), span, glued: false, starts_line: false }
}

/// The warning for an axiom that is outside the subset.
pub fn left_out(why: &str, span: Span) -> Diagnostic {
    Diagnostic::new(Code::LeftOut, span, format!("this axiom is left out, because {why}"))
        .caused_by(crate::Cause { span, text: why.to_string() })
        .help("nothing is evaluated or tested by it; state its cases as equations if they matter")
}

/// The positions that neither brackets nor `when .. else` enclose.
fn level(tokens: &[Token]) -> impl Iterator<Item = usize> {
    let mut depth = 0usize;
    phrase::top_level(tokens).filter(move |&at| {
        depth = depth.saturating_sub(usize::from(tokens[at].is("else")));
        let outside = depth == 0;
        depth += usize::from(tokens[at].is("when"));
        outside
    })
}

fn find(tokens: &[Token], texts: &[&str]) -> Option<usize> {
    level(tokens).find(|&at| texts.iter().any(|text| tokens[at].is(text)))
}

impl<'t> Cursor<'t> {
    /// The tokens up to the end of a formula or a term, which one of `stops` also makes.
    fn extent(&mut self, stops: &[&str]) -> Parsed<&'t [Token]> {
        let (start, mut depth, mut binding) = (self.at, 0usize, false);
        while let Some(token) = self.peek() {
            if depth == 0 {
                let continues = self.at == start
                    || CONNECTIVES.iter().any(|text| self.tokens[self.at - 1].is(text));
                let is_labelled = self.at > start
                    && self.annotations_here().iter().any(|own| own.word.is_empty());
                if binding {
                    binding = !token.is(".");
                } else if self.is_at(0, &["forall", "exists"]) && continues {
                    binding = true;
                } else if self.is_at(0, &[".", ";", "forall", "within"])
                    || self.is_at(0, stops)
                    || is_labelled
                {
                    break;
                }
                if token.closes() || self.is_at(0, &STRUCTURAL) {
                    break;
                }
            }
            depth = depth + usize::from(token.opens()) - usize::from(token.closes());
            self.at += 1;
        }
        let tokens = &self.tokens[start..self.at];
        if tokens.len() > limits::STATEMENT_TOKENS {
            let message = format!(
                "this has more words and symbols than the limit of {}",
                limits::STATEMENT_TOKENS
            );
            return Err(Diagnostic::new(Code::Limit, tokens[0].span, message).help("split it"));
        }
        phrase::check_balance(tokens)?;
        if tokens.is_empty() { Err(self.expected("a formula or a term")) } else { Ok(tokens) }
    }

    /// A formula, whose outermost `forall` adds to `variables`.
    pub(super) fn formula(&mut self, mut variables: Vec<(Name, Named)>) -> Parsed<Sentence> {
        let start = self.at;
        let mut tokens = self.extent(&[])?;
        loop {
            tokens = inside(tokens, "(")
                .filter(|inner| inner.first().is_some_and(|own| own.is("forall")))
                .unwrap_or(tokens);
            let mut inner = Cursor { tokens, at: 0, ..*self };
            if !inner.eat(&["forall"]) {
                break;
            }
            variables.extend(inner.variables()?);
            inner.expect(".")?;
            tokens = &tokens[inner.at..];
        }
        let span = self.since(start);
        let mut speller = Speller { cursor: self, out: Vec::new() };
        let phrase = match tokens.iter().find(|token| token.is("forall") || token.is("exists")) {
            Some(token) if token.is("exists") => Err(left_out("it has `exists`", token.span)),
            Some(token) => Err(left_out("it has a `forall` inside it", token.span)),
            None => speller.formula(tokens, span, 0).map(|()| speller.out),
        };
        sentence(variables, phrase, span)
    }

    pub(super) fn term(
        &mut self,
        variables: Vec<(Name, Named)>,
        stops: &[&str],
    ) -> Parsed<Sentence> {
        let tokens = self.extent(stops)?;
        let span = span_of(tokens, self.here());
        let mut speller = Speller { cursor: self, out: Vec::new() };
        let phrase = match tokens.iter().find(|token| token.is("forall") || token.is("exists")) {
            Some(token) => Err(left_out(&format!("it has `{}` inside it", token.text), token.span)),
            None => speller.term(tokens, span, 0).map(|()| speller.out),
        };
        sentence(variables, phrase, span)
    }
}

fn sentence(variables: Vec<(Name, Named)>, phrase: Parsed<Phrase>, span: Span) -> Parsed<Sentence> {
    match phrase {
        Err(error) if error.is_error() => Err(error),
        phrase => Ok(Sentence { variables, phrase, label: None, implied: false, span }),
    }
}

struct Speller<'c, 't> {
    cursor: &'c Cursor<'t>,
    out: Phrase,
}

type Spell<'c, 't> = fn(&mut Speller<'c, 't>, &[Token], Span, usize) -> Parsed<()>;

impl<'c, 't> Speller<'c, 't> {
    /// Writes each part in brackets, after its keyword if that is not empty.
    fn write(
        &mut self,
        parts: &[(&str, &[Token], Spell<'c, 't>)],
        near: Span,
        depth: usize,
    ) -> Parsed<()> {
        for &(keyword, tokens, spell) in parts {
            let span = span_of(tokens, near);
            let start = Span { end: span.start, ..span };
            self.out.extend((!keyword.is_empty()).then(|| word(keyword, near)));
            self.out.push(word("(", start));
            spell(self, tokens, near, depth + 1)?;
            self.out.push(word(")", span.after()));
        }
        Ok(())
    }

    fn check(tokens: &[Token], what: &str, near: Span, depth: usize) -> Parsed<Span> {
        if tokens.is_empty() {
            return Err(phrase::expected(tokens, what, near));
        }
        let span = span_of(tokens, near);
        if depth > limits::CASL_NESTING { Err(too_deep(span)) } else { Ok(span) }
    }

    fn formula(&mut self, tokens: &[Token], near: Span, depth: usize) -> Parsed<()> {
        let span = Self::check(tokens, "a formula", near, depth)?;
        let (formula, term): (Spell, Spell) = (Self::formula, Self::term);
        let cut = |at: usize| (&tokens[..at], &tokens[at + 1..], tokens[at].span);
        let arrows: Vec<usize> = level(tokens)
            .filter(|&at| ["=>", "<=>", "if"].iter().any(|own| tokens[at].is(own)))
            .collect();
        let junctions: Vec<usize> =
            level(tokens).filter(|&at| tokens[at].is("/\\") || tokens[at].is("\\/")).collect();
        let chain = if arrows.is_empty() { &junctions } else { &arrows };
        if let Some(pair) = chain
            .windows(2)
            .find(|pair| !tokens[pair[1]].is(&tokens[pair[0]].text) || tokens[pair[0]].is("<=>"))
        {
            let message = format!(
                "`{}` and `{}` cannot stand side by side",
                tokens[pair[0]].text, tokens[pair[1]].text
            );
            return Err(Diagnostic::new(Code::Ambiguous, tokens[pair[1]].span, message)
                .help("add brackets"));
        }
        if let Some((&first, &last)) = arrows.first().zip(arrows.last()) {
            let (left, right, near) = cut(if tokens[first].is("if") { last } else { first });
            return match tokens[first].text.as_str() {
                "if" => {
                    self.write(&[("", right, formula), ("implies", left, formula)], near, depth)
                }
                "=>" => {
                    self.write(&[("", left, formula), ("implies", right, formula)], near, depth)
                }
                _ => self.write(&[("", left, formula), ("=", right, formula)], near, depth),
            };
        }
        if let Some(&middle) = junctions.get(junctions.len() / 2) {
            let ((left, right, near), both) = (cut(middle), tokens[middle].is("/\\"));
            return self.write(
                &[("", left, formula), (if both { "and" } else { "or" }, right, formula)],
                near,
                depth,
            );
        }
        if tokens[0].is("not") {
            return self.write(&[("not", &tokens[1..], formula)], tokens[0].span, depth);
        }
        if tokens[0].is("def") {
            return self.write(&[("Def", &tokens[1..], term)], tokens[0].span, depth);
        }
        let Some(at) = find(tokens, &["=", "=e=", "in"]) else {
            return match inside(tokens, "(") {
                Some(inner) => self.formula(inner, span, depth + 1),
                None => self.term(tokens, span, depth),
            };
        };
        let (left, right, near) = cut(at);
        if tokens[at].is("in") {
            self.write(&[("", left, term)], near, depth)?;
            let rest = self.sort_after(MEMBER, &tokens[at..])?;
            return rest
                .first()
                .map_or(Ok(()), |_| Err(phrase::expected(rest, "the end of the formula", span)));
        }
        if tokens[at].is("=e=") {
            self.write(&[("Def", left, term)], span_of(left, near), depth)?;
            self.out.push(word("and", near));
        }
        self.write(&[("", left, term), ("=", right, term)], near, depth)
    }

    /// Writes the keyword for the sort that follows the first token, and returns what follows that sort.
    fn sort_after<'r>(&mut self, prefix: &str, tokens: &'r [Token]) -> Parsed<&'r [Token]> {
        let mut cursor = Cursor { tokens, at: 1, ..*self.cursor };
        let sort = cursor.sort()?;
        self.out.push(word(&format!("{prefix}{}", sort.id), sort.span));
        Ok(&tokens[cursor.at..])
    }

    fn term(&mut self, mut tokens: &[Token], near: Span, depth: usize) -> Parsed<()> {
        let span = Self::check(tokens, "a term", near, depth)?;
        if let Some(when) = find(tokens, &["when"]) {
            let missing =
                || Diagnostic::new(Code::Syntax, tokens[when].span, "this `when` has no `else`");
            let otherwise = find(tokens, &["else"]).filter(|&otherwise| otherwise > when);
            let otherwise =
                otherwise.ok_or_else(|| missing().help("write `a when condition else b`"))?;
            let parts: [(_, _, Spell); 3] = [
                ("if", &tokens[when + 1..otherwise], Self::formula),
                ("then", &tokens[..when], Self::term),
                ("else", &tokens[otherwise + 1..], Self::term),
            ];
            return self.write(&parts, span, depth);
        }
        while let Some(token) = tokens.first() {
            let length = phrase::top_level(tokens).nth(1).unwrap_or(tokens.len());
            if token.is(":") {
                tokens = self.sort_after(SORTED, tokens)?;
                continue;
            } else if token.is("as") {
                return Err(left_out("it has a cast with `as`", token.span));
            } else if token.kind == Kind::Text
                && token.text.starts_with('"')
                && token.text.len() > 1
            {
                return Err(left_out("it has a string", token.span));
            } else if token.kind == Kind::Text
                || token.is("=")
                || token.is("if")
                || token.is("else")
            {
                let error = Cursor { tokens, at: 0, ..*self.cursor }.expected("the rest of a term");
                return Err(match token.kind {
                    Kind::Text => error,
                    _ => error.help("start each axiom with `.`, and write a choice as `a when condition else b`"),
                });
            } else if token.opens() {
                self.group(&tokens[..length], depth)?;
            } else {
                self.out.push(Token { glued: false, ..token.clone() });
            }
            tokens = &tokens[length..];
        }
        Ok(())
    }

    fn group(&mut self, tokens: &[Token], depth: usize) -> Parsed<()> {
        let (opener, mut inner) = (&tokens[0], &tokens[1..tokens.len() - 1]);
        if inner.first().is_some_and(|first| first.is("op") || first.is("pred")) {
            return Err(left_out(
                "it has a name that is qualified with its sorts",
                span_of(tokens, opener.span),
            ));
        }
        if inner.first().is_some_and(|first| first.is("var")) {
            inner = &inner[1..];
        }
        self.out.push(Token { glued: false, ..opener.clone() });
        for (at, item) in phrase::split(inner, &[","]).into_iter().enumerate() {
            self.out.extend((at > 0).then(|| word(",", span_of(item, opener.span))));
            self.term(item, opener.span, depth + 1)?;
        }
        self.out.push(Token { glued: false, ..tokens[tokens.len() - 1].clone() });
        Ok(())
    }
}
