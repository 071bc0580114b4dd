//! Finds where a CASL formula ends, and respells its connectives in the words of CO-OPN/2, so that
//! one reader resolves the terms of both languages.
//!
//! `a /\ b => c when p else d = e` becomes `((a) and (b)) implies ((if (p) then (c) else (d)) =
//! (e))`. Added tokens have spans in the text that they enclose or replace, so errors point at what
//! the user wrote.
//!
//! A formula with a construct that has no such spelling, such as `exists`, is *left out*: its
//! sentence holds a warning in place of tokens.

use super::cursor::{Cursor, Parsed, STRUCTURAL, too_deep};
use super::{Sentence, SpannedId};
use crate::phrase::{self, inside, span_of, starts_with};
use crate::{Cause, Code, Diagnostic, Name, Phrase, Span, Token, TokenKind, limits};

/// With a sort's name after it, this makes the one postfix keyword that stands for `: sort`.
pub const SORTED: &str = ": ";
/// With a sort's name after it, this makes the one postfix keyword that stands for `in sort`.
pub const MEMBER: &str = "in ";

/// The tokens after which a formula starts, so that a `forall` there begins no new axiom.
const CONNECTIVES: [&str; 8] = [".", "=>", "<=>", "if", "/\\", "\\/", "not", "when"];
const QUANTIFIERS: [&str; 2] = ["forall", "exists"];

/// The warning for an axiom that is outside the subset of CASL that is read.
pub fn left_out(why: &str, span: Span) -> Diagnostic {
    Diagnostic::new(Code::LeftOut, span, format!("this axiom is left out, because {why}"))
        .caused_by(Cause { span, text: why.to_string() })
        .help("nothing is evaluated or tested by it; state its cases as equations if they matter")
}

impl<'t> Cursor<'t> {
    /// Reads a formula. The variables of a `forall` around the whole of it join `variables`.
    pub(super) fn formula(&mut self, mut variables: Vec<(Name, SpannedId)>) -> Parsed<Sentence> {
        let start = self.position;
        let mut tokens = self.take_formula_tokens(&[])?;
        let span = self.since(start);

        loop {
            let unbracketed = inside(tokens, "(").unwrap_or(tokens);
            let mut quantifier = Cursor { tokens: unbracketed, position: 0, ..*self };
            if !quantifier.eat(&["forall"]) {
                break;
            }
            variables.extend(quantifier.variables()?);
            quantifier.expect(".")?;
            tokens = &unbracketed[quantifier.position..];
        }

        let phrase = match tokens.iter().find(|token| token.is_any(&QUANTIFIERS)) {
            Some(token) if token.is("exists") => Err(left_out("it has `exists`", token.span)),
            Some(token) => Err(left_out("it has a `forall` inside it", token.span)),
            None => self.respell(Fragment::Formula(tokens), span),
        };
        sentence(variables, phrase, span)
    }

    /// Reads a term over `variables`. Any of `stops` ends it too.
    pub(super) fn term(
        &mut self,
        variables: Vec<(Name, SpannedId)>,
        stops: &[&str],
    ) -> Parsed<Sentence> {
        let tokens = self.take_formula_tokens(stops)?;
        let span = span_of(tokens, self.here());
        let phrase = match tokens.iter().find(|token| token.is_any(&QUANTIFIERS)) {
            Some(token) => Err(left_out(&format!("it has `{}` inside it", token.text), token.span)),
            None => self.respell(Fragment::Term(tokens), span),
        };
        sentence(variables, phrase, span)
    }

    /// Takes the tokens up to the end of a formula or a term, or up to one of `stops`.
    fn take_formula_tokens(&mut self, stops: &[&str]) -> Parsed<&'t [Token]> {
        let start = self.position;
        self.skip_formula(stops);
        let tokens = &self.tokens[start..self.position];

        if tokens.len() > limits::STATEMENT_TOKENS {
            let message = format!(
                "this has more words and symbols than the limit of {}",
                limits::STATEMENT_TOKENS
            );
            return Err(Diagnostic::new(Code::Limit, tokens[0].span, message).help("split it"));
        }
        phrase::check_balance(tokens)?;
        if tokens.is_empty() {
            return Err(self.expected("a formula or a term"));
        }
        Ok(tokens)
    }

    /// Moves to the first token outside brackets that cannot continue the formula which starts
    /// here.
    fn skip_formula(&mut self, stops: &[&str]) {
        let start = self.position;
        let mut depth = 0usize;
        // Between a quantifier and its `.`, neither `;` nor that `.` ends the formula.
        let mut in_quantifier = false;

        while let Some(token) = self.peek() {
            if depth == 0 {
                let is_first = self.position == start;
                let expects_formula =
                    is_first || self.tokens[self.position - 1].is_any(&CONNECTIVES);
                let follows_label = !is_first
                    && self.annotations_here().iter().any(|annotation| annotation.is_label());

                if token.closes() || token.is_any(&STRUCTURAL) {
                    break;
                } else if in_quantifier {
                    in_quantifier = !token.is(".");
                } else if expects_formula && token.is_any(&QUANTIFIERS) {
                    in_quantifier = true;
                } else if follows_label
                    || token.is_any(&[".", ";", "forall", "within"])
                    || token.is_any(stops)
                {
                    break;
                }
            }

            if token.opens() {
                depth += 1;
            } else if token.closes() {
                depth -= 1;
            }
            self.position += 1;
        }
    }

    fn respell(&self, whole: Fragment, span: Span) -> Parsed<Phrase> {
        let mut speller = Speller { cursor: self, out: Vec::new() };
        speller.fragment(whole, span, 0)?;
        Ok(speller.out)
    }
}

/// Makes a sentence, which keeps a warning in place of its phrase. An error fails the definition.
fn sentence(
    variables: Vec<(Name, SpannedId)>,
    phrase: Parsed<Phrase>,
    span: Span,
) -> Parsed<Sentence> {
    match phrase {
        Err(error) if error.is_error() => Err(error),
        phrase => Ok(Sentence { variables, phrase, label: None, implied: false, span }),
    }
}

/// Some tokens that are still to be respelt, and what they must be.
#[derive(Clone, Copy)]
enum Fragment<'t> {
    Formula(&'t [Token]),
    Term(&'t [Token]),
}

/// Writes the respelt tokens of one formula.
///
/// In each method, `near` is the place to blame if tokens are missing, and `depth` is how many
/// connectives and brackets enclose the tokens.
struct Speller<'c, 't> {
    /// It lends its sources to the cursors that read the names of sorts.
    cursor: &'c Cursor<'t>,
    out: Phrase,
}

impl Speller<'_, '_> {
    /// Writes a token that the user did not write.
    fn keyword(&mut self, text: &str, span: Span) {
        let kind =
            if text.chars().all(char::is_alphabetic) { TokenKind::Word } else { TokenKind::Symbol };
        self.out.push(Token {
            kind,
            text: text.to_owned(),
            span,
            glued: false,
            starts_line: false,
        });
    }

    /// Writes one of the user's tokens. It is whole already, so the reader must not join it to the
    /// one before.
    fn copy(&mut self, token: &Token) {
        self.out.push(Token { glued: false, ..token.clone() });
    }

    fn fragment(&mut self, fragment: Fragment, near: Span, depth: usize) -> Parsed<()> {
        match fragment {
            Fragment::Formula(tokens) => self.formula(tokens, near, depth),
            Fragment::Term(tokens) => self.term(tokens, near, depth),
        }
    }

    /// Writes `(operand)`.
    fn bracketed(&mut self, fragment: Fragment, near: Span, depth: usize) -> Parsed<()> {
        let (Fragment::Formula(tokens) | Fragment::Term(tokens)) = fragment;
        let span = span_of(tokens, near);
        self.keyword("(", Span { end: span.start, ..span });
        self.fragment(fragment, near, depth + 1)?;
        self.keyword(")", span.after());
        Ok(())
    }

    /// Writes `keyword (operand)`.
    fn prefix(
        &mut self,
        keyword: &str,
        fragment: Fragment,
        near: Span,
        depth: usize,
    ) -> Parsed<()> {
        self.keyword(keyword, near);
        self.bracketed(fragment, near, depth)
    }

    /// Writes `(left) keyword (right)`.
    fn infix(
        &mut self,
        left: Fragment,
        keyword: &str,
        right: Fragment,
        near: Span,
        depth: usize,
    ) -> Parsed<()> {
        self.bracketed(left, near, depth)?;
        self.prefix(keyword, right, near, depth)
    }

    fn formula(&mut self, tokens: &[Token], near: Span, depth: usize) -> Parsed<()> {
        let span = checked_span(tokens, "a formula", near, depth)?;

        if let Some(position) = outermost_connective(tokens)? {
            let left = Fragment::Formula(&tokens[..position]);
            let right = Fragment::Formula(&tokens[position + 1..]);
            let (first, keyword, second) = match tokens[position].text.as_str() {
                "if" => (right, "implies", left),
                "=>" => (left, "implies", right),
                "<=>" => (left, "=", right),
                "/\\" => (left, "and", right),
                _ => (left, "or", right),
            };
            return self.infix(first, keyword, second, tokens[position].span, depth);
        }

        if tokens[0].is("not") {
            self.prefix("not", Fragment::Formula(&tokens[1..]), tokens[0].span, depth)
        } else if tokens[0].is("def") {
            self.prefix("Def", Fragment::Term(&tokens[1..]), tokens[0].span, depth)
        } else if let Some(position) = positions_of(tokens, &["=", "=e=", "in"]).next() {
            self.relation(tokens, position, depth)
        } else if let Some(inner) = inside(tokens, "(") {
            self.formula(inner, span, depth + 1)
        } else {
            self.term(tokens, span, depth)
        }
    }

    /// Writes an equation or a test of membership, whose sign is at `position`.
    fn relation(&mut self, tokens: &[Token], position: usize, depth: usize) -> Parsed<()> {
        let sign = &tokens[position];
        let left = Fragment::Term(&tokens[..position]);
        let right = Fragment::Term(&tokens[position + 1..]);

        if sign.is("in") {
            self.bracketed(left, sign.span, depth)?;
            let rest = self.sort_keyword(MEMBER, &tokens[position..])?;
            if !rest.is_empty() {
                return Err(phrase::expected(rest, "the end of the formula", sign.span));
            }
            return Ok(());
        }

        // An existential equation also says that its sides have a value.
        if sign.is("=e=") {
            self.prefix("Def", left, span_of(&tokens[..position], sign.span), depth)?;
            self.keyword("and", sign.span);
        }
        self.infix(left, "=", right, sign.span, depth)
    }

    /// Writes the `: sort` or `in sort` that the tokens start with as one keyword, and returns the
    /// tokens after the sort.
    fn sort_keyword<'r>(&mut self, prefix: &str, tokens: &'r [Token]) -> Parsed<&'r [Token]> {
        let mut cursor = Cursor { tokens, position: 1, ..*self.cursor };
        let sort = cursor.sort()?;
        self.keyword(&format!("{prefix}{}", sort.id), sort.span);
        Ok(&tokens[cursor.position..])
    }

    fn term(&mut self, mut tokens: &[Token], near: Span, depth: usize) -> Parsed<()> {
        let span = checked_span(tokens, "a term", near, depth)?;
        if let Some(when) = positions_of(tokens, &["when"]).next() {
            return self.conditional(tokens, when, span, depth);
        }

        while let Some(token) = tokens.first() {
            if token.is(":") {
                tokens = self.sort_keyword(SORTED, tokens)?;
                continue;
            }
            self.check_continues_term(tokens)?;

            let (group, rest) = phrase::split_first_group(tokens);
            if token.opens() {
                self.group(group, depth)?;
            } else {
                self.copy(token);
            }
            tokens = rest;
        }
        Ok(())
    }

    /// Writes `a when condition else b`, whose `when` is at that position, as
    /// `if .. then .. else ..`.
    fn conditional(
        &mut self,
        tokens: &[Token],
        when: usize,
        span: Span,
        depth: usize,
    ) -> Parsed<()> {
        let otherwise = match positions_of(tokens, &["else"]).next() {
            Some(otherwise) if otherwise > when => otherwise,
            _ => {
                let error =
                    Diagnostic::new(Code::Syntax, tokens[when].span, "this `when` has no `else`");
                return Err(error.help("write `a when condition else b`"));
            }
        };
        self.prefix("if", Fragment::Formula(&tokens[when + 1..otherwise]), span, depth)?;
        self.prefix("then", Fragment::Term(&tokens[..when]), span, depth)?;
        self.prefix("else", Fragment::Term(&tokens[otherwise + 1..]), span, depth)
    }

    /// Checks that the first of the tokens can stand in a term.
    fn check_continues_term(&self, tokens: &[Token]) -> Parsed<()> {
        let token = &tokens[0];
        if token.is("as") {
            return Err(left_out("it has a cast with `as`", token.span));
        }
        // The lexer also gives `TokenKind::Text` to a character that it cannot read, such as a lone
        // quote.
        if token.kind == TokenKind::Text && token.text.starts_with('"') && token.text.len() > 1 {
            return Err(left_out("it has a string", token.span));
        }

        let unexpected =
            || Cursor { tokens, position: 0, ..*self.cursor }.expected("the rest of a term");
        if token.kind == TokenKind::Text {
            return Err(unexpected());
        }
        if token.is_any(&["=", "if", "else"]) {
            let help = "start each axiom with `.`, and write a choice as `a when condition else b`";
            return Err(unexpected().help(help));
        }
        Ok(())
    }

    /// Writes a pair of brackets, and the terms between its commas.
    fn group(&mut self, tokens: &[Token], depth: usize) -> Parsed<()> {
        let opener = &tokens[0];
        let mut inner = &tokens[1..tokens.len() - 1];
        if starts_with(inner, "op") || starts_with(inner, "pred") {
            let why = "it has a name that is qualified with its sorts";
            return Err(left_out(why, span_of(tokens, opener.span)));
        }
        // `(var x : s)` means `(x : s)`.
        if starts_with(inner, "var") {
            inner = &inner[1..];
        }

        self.copy(opener);
        for (index, term) in phrase::split(inner, &[","]).into_iter().enumerate() {
            if index > 0 {
                self.keyword(",", span_of(term, opener.span));
            }
            self.term(term, opener.span, depth + 1)?;
        }
        self.copy(&tokens[tokens.len() - 1]);
        Ok(())
    }
}

/// The span of the tokens of `what`, a formula or a term, unless there are none or they nest too
/// deep.
fn checked_span(tokens: &[Token], what: &str, near: Span, depth: usize) -> Parsed<Span> {
    if tokens.is_empty() {
        return Err(phrase::expected(tokens, what, near));
    }
    let span = span_of(tokens, near);
    if depth > limits::CASL_NESTING { Err(too_deep(span)) } else { Ok(span) }
}

/// The positions of any of `texts` that neither brackets nor `when .. else` enclose.
fn positions_of(tokens: &[Token], texts: &[&str]) -> impl Iterator<Item = usize> {
    let mut open_whens = 0usize;
    phrase::top_level(tokens).filter(move |&position| {
        let token = &tokens[position];
        if token.is("else") {
            open_whens = open_whens.saturating_sub(1);
        }
        let is_outside = open_whens == 0;
        if token.is("when") {
            open_whens += 1;
        }
        is_outside && token.is_any(texts)
    })
}

/// The position of the binary connective at the root of a formula, if there is one.
fn outermost_connective(tokens: &[Token]) -> Parsed<Option<usize>> {
    let arrows: Vec<usize> = positions_of(tokens, &["=>", "<=>", "if"]).collect();
    if let Some(&first) = arrows.first() {
        check_can_be_chained(tokens, &arrows)?;
        // `=>` groups to the right, and `if` to the left.
        return Ok(if tokens[first].is("if") { arrows.last().copied() } else { Some(first) });
    }

    let junctions: Vec<usize> = positions_of(tokens, &["/\\", "\\/"]).collect();
    check_can_be_chained(tokens, &junctions)?;
    // Both are associative, and cutting in the middle keeps a long chain from nesting deep.
    Ok(junctions.get(junctions.len() / 2).copied())
}

/// Checks that the connectives at some positions are all the same, and that `<=>` is not repeated.
fn check_can_be_chained(tokens: &[Token], positions: &[usize]) -> Parsed<()> {
    for pair in positions.windows(2) {
        let (first, second) = (&tokens[pair[0]], &tokens[pair[1]]);
        if first.text != second.text || first.is("<=>") {
            let message =
                format!("`{}` and `{}` cannot stand side by side", first.text, second.text);
            return Err(Diagnostic::new(Code::Ambiguous, second.span, message).help("add brackets"));
        }
    }
    Ok(())
}
