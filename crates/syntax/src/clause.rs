//! Cuts a clause (an axiom, a theorem, an assumption or a refusal) into its parts.
//!
//! A clause is `label: condition & condition => body`. The body is an equation or, in a class, a
//! *behaviour*: `event With calls : precondition -> postcondition Raises exception`. The
//! precondition and the postcondition list tokens in places, and are together the *marking*.
//!
//! Terms are not read here. Much of the code recognises common slips, above all a missing `;`,
//! which runs two clauses together.

use std::ops::RangeInclusive;

use crate::ast::{
    Behaviour, Clause, ClauseBody, ClauseKind, Operator, Synchronisation, WrittenCall,
};
use crate::phrase::{self, contains, cut, expected, find, span_of, split, starts_with, top_level};
use crate::{Code, Diagnostic, Name, Phrase, Span, Token, limits};

/// Either of these separates an event from its marking.
const COLONS: &[&str] = &[":", "::"];
const COMPARISONS: &[&str] = &["<", ">", "=", "<=", ">=", "!=", "in"];
const FORM_HELP: &str = "an axiom is `condition => event : precondition -> postcondition;`";

/// Reads one statement of a section of clauses.
pub(crate) fn clause(
    tokens: &[Token],
    kind: ClauseKind,
    in_class: bool,
) -> Result<Clause, Diagnostic> {
    let span = span_of(tokens, Span::default());
    check_is_one_clause(tokens)?;
    let (label, rest) = split_label(tokens, in_class);

    let mut pieces = split(rest, &["=>"]);
    let body_tokens = pieces.pop().unwrap_or_default();
    let mut conditions = Vec::new();
    for piece in pieces {
        check_is_condition(piece)?;
        conditions.extend(separated(piece, "&", "a condition", span)?);
    }
    let body = body(body_tokens, kind, in_class, span)?;

    if conditions.len() + count_tokens_and_calls(&body) > limits::AXIOM_PARTS {
        let message = format!(
            "this axiom has more conditions, tokens and calls than the limit of {}",
            limits::AXIOM_PARTS
        );
        return Err(Diagnostic::new(Code::Limit, tokens[0].span, message)
            .help("move some into an operation, or a method in the `Body`"));
    }
    Ok(Clause { kind, label, conditions, body, span })
}

/// Reads what follows the last `=>` of the clause at `span`.
fn body(
    tokens: &[Token],
    kind: ClauseKind,
    in_class: bool,
    span: Span,
) -> Result<ClauseBody, Diagnostic> {
    if tokens.is_empty() {
        let what = if in_class { "an event" } else { "an equation" };
        return Err(expected(tokens, what, span.after()));
    }

    let has_net_part = contains(tokens, &[":", "::", "->", "With", "Raises"]);
    if has_net_part && !in_class {
        let message = "an axiom of an ADT is an equation";
        return Err(Diagnostic::new(Code::Syntax, span_of(tokens, span), message)
            .help("write `condition => left = right`; events and places belong in a `Class`"));
    }

    // An event may stand alone, with no marking. In a theorem, such a body is a condition.
    if has_net_part || (in_class && kind != ClauseKind::Theorem && !is_algebraic(tokens)) {
        Ok(ClauseBody::Behavioural(Box::new(behaviour(tokens, span)?)))
    } else {
        Ok(ClauseBody::Algebraic(tokens.to_vec()))
    }
}

fn count_tokens_and_calls(body: &ClauseBody) -> usize {
    let ClauseBody::Behavioural(behaviour) = body else { return 0 };
    let calls = behaviour.synchronisation.as_ref().map_or(0, |with| with.calls().len());
    behaviour.pre.len() + behaviour.post.len() + calls
}

fn is_algebraic(tokens: &[Token]) -> bool {
    contains(tokens, &["=", "Def"])
}

/// Guesses where a `;` is missing, and gives the span of the token before it. The guess is the last
/// of `positions` that starts a line which does not continue a list.
fn likely_clause_end(tokens: &[Token], positions: RangeInclusive<usize>) -> Option<Span> {
    let next_clause = positions
        .rev()
        .find(|&position| tokens[position].starts_line && !tokens[position - 1].is(","))?;
    Some(tokens[next_clause - 1].span)
}

/// Checks that the tokens before a `=>` hold no `&&`, and no event with its marking.
fn check_is_condition(tokens: &[Token]) -> Result<(), Diagnostic> {
    if let Some(pair) = tokens.windows(2).find(|pair| pair[0].is("&") && pair[1].is("&")) {
        let error =
            Diagnostic::new(Code::Syntax, pair[0].span.to(pair[1].span), "`&&` is not an operator");
        return Err(error.help("write `&` or `and`"));
    }

    let Some(colon) = find(tokens, COLONS) else { return Ok(()) };
    if let Some(end) = likely_clause_end(tokens, colon + 2..=tokens.len() - 1) {
        return Err(phrase::missing_semicolon(end));
    }
    let arrow = span_of(tokens, Span::default()).after();
    Err(Diagnostic::new(Code::Syntax, arrow, "expected `->`, found `=>`").help(FORM_HELP))
}

fn unended_condition(span: Span) -> Diagnostic {
    Diagnostic::new(Code::Syntax, span, "a condition ends with `=>`").help(FORM_HELP)
}

/// Checks that no arrow, colon or `With` follows the `->` that starts the postcondition.
fn check_is_one_clause(tokens: &[Token]) -> Result<(), Diagnostic> {
    let Some(arrow) = find(tokens, &["->"]) else { return Ok(()) };
    let Some(offset) = find(&tokens[arrow + 1..], &["->", "=>", ":", "::", "With"]) else {
        return Ok(());
    };
    let extra = arrow + 1 + offset;

    if let Some(end) = likely_clause_end(tokens, arrow + 1..=extra) {
        return Err(phrase::missing_semicolon(end));
    }
    // With no event before it, the `->` was meant as the `=>` after a condition.
    if !contains(&tokens[..arrow], &[":", "::", "=>"]) {
        return Err(unended_condition(tokens[arrow].span));
    }
    // The two tokens are `:=`.
    if starts_with(&tokens[extra + 1..], "=") {
        return Err(Diagnostic::new(
            Code::Syntax,
            tokens[extra].span,
            "a place is not assigned to",
        )
        .help("write a token as `place value`, with nothing between the two"));
    }
    let message = format!("unexpected `{}`", tokens[extra].text);
    Err(Diagnostic::new(Code::Syntax, tokens[extra].span, message)
        .related(tokens[arrow].span, "the postcondition starts here")
        .help(FORM_HELP))
}

/// Takes the label off the front of a clause, if it has one.
///
/// In a class, `name :` may also be an event with its marking. It is a label only if what follows
/// is a whole clause by itself.
fn split_label(tokens: &[Token], in_class: bool) -> (Option<Name>, &[Token]) {
    let Some((name, [colon, rest @ ..])) = phrase::leading_name(tokens) else {
        return (None, tokens);
    };
    // A `?` starts a token that a precondition reads.
    if !colon.is(":") || starts_with(rest, "?") {
        return (None, tokens);
    }

    let has_event = contains(rest, &[":", "::", "=>", "With"]);
    let is_equation = is_algebraic(rest) && !contains(rest, &["->", "Raises"]);
    if !in_class || has_event || is_equation { (Some(name), rest) } else { (None, tokens) }
}

/// The phrases between separators, of which none may be empty. `what` says what each should be.
fn separated(
    tokens: &[Token],
    separator: &str,
    what: &str,
    near: Span,
) -> Result<Vec<Phrase>, Diagnostic> {
    let pieces = split(tokens, &[separator]);
    if pieces.is_empty() || pieces.iter().any(|piece| piece.is_empty()) {
        let message = format!("expected {what} on each side of every `{separator}`");
        return Err(Diagnostic::new(Code::Syntax, span_of(tokens, near), message)
            .help("add it, or delete the separator"));
    }
    Ok(pieces.into_iter().map(<[Token]>::to_vec).collect())
}

/// Cuts a list such as `balance 20, owner p`, which may be empty, into one phrase for each place.
pub(crate) fn tokens_of_places(tokens: &[Token]) -> Result<Vec<Phrase>, Diagnostic> {
    if tokens.is_empty() {
        return Ok(Vec::new());
    }
    separated(tokens, ",", "a place with its token", Span::default())
}

/// Reads `event With calls : precondition -> postcondition Raises exception`.
fn behaviour(tokens: &[Token], span: Span) -> Result<Behaviour, Diagnostic> {
    let (tokens, raised) = cut(tokens, &["Raises"]);
    let (head, marking) = cut(tokens, COLONS);
    if let Some(arrow) = find(head, &["->"]) {
        let message = "expected `:` between the event and its places";
        let help = "write `condition => event : precondition -> postcondition`; \
                    a condition ends with `=>`";
        return Err(Diagnostic::new(Code::Syntax, head[arrow].span, message).help(help));
    }

    let (event, synchronised) = cut(head, &["With"]);
    let (pre, post) = cut(marking.unwrap_or_default(), &["->"]);
    if let Some(second_colon) = find(pre, COLONS) {
        let line_start = (1..=second_colon).rev().find(|&position| pre[position].starts_line);
        return Err(match line_start {
            Some(position) => phrase::missing_semicolon(pre[position - 1].span),
            // The first colon follows a comparison, so it was meant as a `=>`.
            None if contains(head, COMPARISONS) => unended_condition(tokens[head.len()].span),
            None => phrase::unexpected(&pre[second_colon], "`->`", span).help(FORM_HELP),
        });
    }
    check_is_event(event)?;

    let after_head = span_of(head, span).after();
    Ok(Behaviour {
        event: call(event, span)?,
        synchronisation: synchronised
            .map(|calls| synchronisation(calls, after_head))
            .transpose()?,
        pre: tokens_of_places(pre)?,
        post: tokens_of_places(post.unwrap_or_default())?,
        raises: raised.map(|name| exception_name(name, span.after())).transpose()?,
    })
}

/// Reads the name after `Raises`. It names a class of the program, so it may hold any symbols.
fn exception_name(tokens: &[Token], near: Span) -> Result<Name, Diagnostic> {
    let [first, rest @ ..] = tokens else {
        return Err(expected(tokens, "the name of an exception", near));
    };
    if !rest.iter().all(|token| token.glued) {
        return Err(phrase::unexpected(&rest[0], "one name after `Raises`", first.span));
    }
    Ok(phrase::join(tokens))
}

/// Tells an event from a condition that has lost its `=>`, and from an equation.
fn check_is_event(tokens: &[Token]) -> Result<(), Diagnostic> {
    let Some((name, rest)) = phrase::leading_name(tokens) else { return Ok(()) };
    let span = span_of(tokens, Span::default());

    if name.text == "if" {
        return Err(unended_condition(name.span).label("it has no `if` and `then`"));
    }
    if starts_with(rest, "=") {
        let help =
            "a method's result is its last argument, as in `size (n)`; a condition ends with `=>`";
        return Err(Diagnostic::new(Code::Syntax, span, "expected an event").help(help));
    }
    if rest.first().is_some_and(|next| next.is_any(COMPARISONS)) {
        return Err(unended_condition(span));
    }
    Ok(())
}

/// Reads calls joined by `+`, `//` and `..`. `near` is blamed if there are no tokens.
pub(crate) fn synchronisation(
    mut tokens: &[Token],
    near: Span,
) -> Result<Synchronisation<WrittenCall>, Diagnostic> {
    while let Some(inner) = phrase::inside(tokens, "(") {
        tokens = inner;
    }

    // The loosest operator that occurs is the root of the tree.
    for operator in Operator::ALL {
        let parts = split(tokens, &[operator.symbol()]);
        if parts.len() > 1 {
            let near = span_of(tokens, near);
            let parts = parts
                .into_iter()
                .map(|part| synchronisation(part, near))
                .collect::<Result<_, _>>()?;
            return Ok(Synchronisation::Join(operator, parts));
        }
    }
    call(tokens, near).map(Synchronisation::Call)
}

/// Reads `object:Class.method arguments`, where all but the method may be missing.
fn call(tokens: &[Token], near: Span) -> Result<WrittenCall, Diagnostic> {
    let span = span_of(tokens, near);
    let take_name =
        |tokens, what| phrase::leading_name(tokens).ok_or_else(|| expected(tokens, what, span));
    let (first_name, mut rest) = take_name(tokens, "a method")?;

    let mut class = None;
    if starts_with(rest, ":") {
        let (class_name, after) = take_name(&rest[1..], "a class")?;
        if !starts_with(after, ".") {
            return Err(expected(after, "`.` and a method", span.after()));
        }
        class = Some(class_name);
        rest = after;
    }

    let (object, method) = if starts_with(rest, ".") {
        let (method, after) = take_name(&rest[1..], "a method")?;
        rest = after;
        (Some(first_name), method)
    } else {
        (None, first_name)
    };

    check_arguments(rest)?;
    Ok(WrittenCall { object, class, method, arguments: rest.to_vec(), span })
}

/// Checks that the tokens after a method's name hold its arguments and nothing more.
fn check_arguments(tokens: &[Token]) -> Result<(), Diagnostic> {
    if let Some(with) = find(tokens, &["with", "WITH"])
        && with + 1 < tokens.len()
    {
        return Err(Diagnostic::new(Code::Syntax, tokens[with].span, "keywords are capitalised")
            .help("write `With`"));
    }
    if !starts_with(tokens, "(") {
        return Ok(());
    }

    if let Some(separator) = find(tokens, &[",", "&"]) {
        let message = format!("expected the end of the call, found `{}`", tokens[separator].text);
        return Err(Diagnostic::new(Code::Syntax, tokens[separator].span, message)
            .help("join calls with `..` (in sequence), `//` (at once) or `+` (either)"));
    }
    // A bracket that touches the name holds all the arguments. After a space it may hold only the
    // first, as in `put (k + 1) v`.
    if tokens[0].glued
        && let Some(extra) = top_level(tokens).nth(1)
    {
        return Err(phrase::unexpected(
            &tokens[extra],
            "the end of the call",
            tokens[extra - 1].span,
        ));
    }
    Ok(())
}
