//! Cuts an axiom, theorem, assumption or refusal into its parts.

use crate::ast::{Behaviour, Body, Call, Clause, ClauseKind, Operator, Synchronisation};
use crate::phrase::{self, cut, expected, find, span_of, split, top_level};
use crate::{Code, Diagnostic, Name, Phrase, Span, Token, limits};

const COLONS: &[&str] = &[":", "::"];
const COMPARISONS: &[&str] = &["<", ">", "=", "<=", ">=", "!=", "in"];
const FORM: &str = "an axiom is `condition => event : precondition -> postcondition;`";

pub(crate) fn clause(
    tokens: &[Token],
    kind: ClauseKind,
    in_class: bool,
) -> Result<Clause, Diagnostic> {
    let span = span_of(tokens, Span::default());
    check_is_one_clause(tokens)?;
    let (label, rest) = label(tokens, in_class);
    let mut pieces = split(rest, &["=>"]);
    let body = pieces.pop().unwrap_or_default();
    let mut conditions = Vec::new();
    for piece in pieces {
        check_is_condition(piece)?;
        conditions.extend(phrases(piece, "&", "a condition", span)?);
    }
    if body.is_empty() {
        return Err(expected(
            body,
            if in_class { "an event" } else { "an equation" },
            span.after(),
        ));
    }
    let has_net_part = find(body, &[":", "::", "->", "With", "Raises"]).is_some();
    let body = if has_net_part && !in_class {
        return Err(Diagnostic::new(
            Code::Syntax,
            span_of(body, span),
            "an axiom of an ADT is an equation",
        )
        .help("write `condition => left = right`; events and places belong in a `Class`"));
    } else if has_net_part || (in_class && kind != ClauseKind::Theorem && !is_algebraic(body)) {
        Body::Behavioural(Box::new(behaviour(body, span)?))
    } else {
        Body::Algebraic(body.to_vec())
    };
    let net_parts = match &body {
        Body::Behavioural(net) => {
            net.pre.len()
                + net.post.len()
                + net.synchronisation.as_ref().map_or(0, |with| with.calls().len())
        }
        Body::Algebraic(_) => 0,
    };
    if conditions.len() + net_parts > limits::AXIOM_PARTS {
        let message = format!(
            "this axiom has more conditions, tokens and calls than the limit of {}",
            limits::AXIOM_PARTS
        );
        return Err(Diagnostic::new(Code::Limit, tokens[0].span, message)
            .help("move some into an operation, or a method in the `Body`"));
    }
    Ok(Clause { kind, label, conditions, body, span })
}

fn is_algebraic(tokens: &[Token]) -> bool {
    find(tokens, &["=", "Def"]).is_some()
}

fn check_is_condition(tokens: &[Token]) -> Result<(), Diagnostic> {
    if let Some(pair) = tokens.windows(2).find(|pair| pair[0].is("&") && pair[1].is("&")) {
        let error =
            Diagnostic::new(Code::Syntax, pair[0].span.to(pair[1].span), "`&&` is not an operator");
        return Err(error.help("write `&` or `and`"));
    }
    let Some(colon) = find(tokens, COLONS) else { return Ok(()) };
    Err(
        match (colon + 2..tokens.len())
            .rev()
            .find(|&at| tokens[at].starts_line && !tokens[at - 1].is(","))
        {
            Some(at) => phrase::missing_semicolon(tokens[at - 1].span),
            None => Diagnostic::new(
                Code::Syntax,
                span_of(tokens, Span::default()).after(),
                "expected `->`, found `=>`",
            )
            .help(FORM),
        },
    )
}

fn unended_condition(at: Span) -> Diagnostic {
    Diagnostic::new(Code::Syntax, at, "a condition ends with `=>`").help(FORM)
}

/// Nothing structural follows a postcondition, so whatever does is the next axiom.
fn check_is_one_clause(tokens: &[Token]) -> Result<(), Diagnostic> {
    let Some(arrow) = find(tokens, &["->"]) else { return Ok(()) };
    let Some(extra) = find(&tokens[arrow + 1..], &["->", "=>", ":", "::", "With"]) else {
        return Ok(());
    };
    let extra = arrow + 1 + extra;
    let starts_axiom = |&at: &usize| tokens[at].starts_line && !tokens[at - 1].is(",");
    Err(match (arrow + 1..=extra).rev().find(starts_axiom) {
        Some(at) => phrase::missing_semicolon(tokens[at - 1].span),
        None if find(&tokens[..arrow], &[":", "::", "=>"]).is_none() => {
            unended_condition(tokens[arrow].span)
        }
        None if tokens.get(extra + 1).is_some_and(|next| next.is("=")) => {
            Diagnostic::new(Code::Syntax, tokens[extra].span, "a place is not assigned to")
                .help("write a token as `place value`, with nothing between the two")
        }
        None => Diagnostic::new(
            Code::Syntax,
            tokens[extra].span,
            format!("unexpected `{}`", tokens[extra].text),
        )
        .related(tokens[arrow].span, "the postcondition starts here")
        .help(FORM),
    })
}

/// `name :` is a label, unless it is an event with its precondition.
fn label(tokens: &[Token], in_class: bool) -> (Option<Name>, &[Token]) {
    if let Some((name, [colon, rest @ ..])) = phrase::leading_name(tokens)
        && colon.is(":")
        && !rest.first().is_some_and(|token| token.is("?"))
    {
        let is_marking = find(rest, &["->", "Raises"]).is_some();
        if !in_class
            || find(rest, &[":", "::", "=>", "With"]).is_some()
            || (!is_marking && is_algebraic(rest))
        {
            return (Some(name), rest);
        }
    }
    (None, tokens)
}

fn phrases(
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

pub(crate) fn tokens_of_places(tokens: &[Token]) -> Result<Vec<Phrase>, Diagnostic> {
    if tokens.is_empty() {
        Ok(Vec::new())
    } else {
        phrases(tokens, ",", "a place with its token", Span::default())
    }
}

fn behaviour(tokens: &[Token], span: Span) -> Result<Behaviour, Diagnostic> {
    let (tokens, raises) = cut(tokens, &["Raises"]);
    let raises = raises.map(|name| match name {
        [] => Err(expected(name, "the name of an exception", span.after())),
        _ if name[1..].iter().all(|token| token.glued) => Ok(phrase::join(name)),
        _ => Err(phrase::unexpected(&name[1], "one name after `Raises`", name[0].span)),
    });
    let (head, marking) = cut(tokens, COLONS);
    if let Some(arrow) = find(head, &["->"]) {
        return Err(Diagnostic::new(Code::Syntax, head[arrow].span, "expected `:` between the event and its places")
            .help("write `condition => event : precondition -> postcondition`; a condition ends with `=>`"));
    }
    let (event, synchronised) = cut(head, &["With"]);
    let (pre, post) = cut(marking.unwrap_or_default(), &["->"]);
    if let Some(extra) = find(pre, COLONS) {
        return Err(match (1..=extra).rev().find(|&at| pre[at].starts_line) {
            Some(at) => phrase::missing_semicolon(pre[at - 1].span),
            None if find(head, COMPARISONS).is_some() => unended_condition(tokens[head.len()].span),
            None => phrase::unexpected(&pre[extra], "`->`", span).help(FORM),
        });
    }
    check_is_event(event)?;
    Ok(Behaviour {
        event: call(event, span)?,
        synchronisation: synchronised
            .map(|tokens| synchronisation(tokens, span_of(head, span).after()))
            .transpose()?,
        pre: tokens_of_places(pre)?,
        post: tokens_of_places(post.unwrap_or_default())?,
        raises: raises.transpose()?,
    })
}

/// Tells an event from a condition that has lost its `=>`, and from an equation.
fn check_is_event(tokens: &[Token]) -> Result<(), Diagnostic> {
    let span = span_of(tokens, Span::default());
    match phrase::leading_name(tokens) {
        Some((name, _)) if name.text == "if" => {
            Err(unended_condition(name.span).label("it has no `if` and `then`"))
        }
        Some((_, [next, ..])) if next.is("=") => Err(Diagnostic::new(
            Code::Syntax,
            span,
            "expected an event",
        )
        .help(
            "a method's result is its last argument, as in `size (n)`; a condition ends with `=>`",
        )),
        Some((_, [next, ..])) if COMPARISONS.iter().any(|text| next.is(text)) => {
            Err(unended_condition(span))
        }
        _ => Ok(()),
    }
}

pub(crate) fn synchronisation(
    mut tokens: &[Token],
    near: Span,
) -> Result<Synchronisation<Call>, Diagnostic> {
    while let Some(inner) = phrase::inside(tokens, "(") {
        tokens = inner;
    }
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

fn call(tokens: &[Token], near: Span) -> Result<Call, Diagnostic> {
    let span = span_of(tokens, near);
    let name =
        |tokens, what| phrase::leading_name(tokens).ok_or_else(|| expected(tokens, what, span));
    let (mut method, mut rest) = name(tokens, "a method")?;
    let (mut object, mut class) = (None, None);
    if rest.first().is_some_and(|token| token.is(":")) {
        let (class_name, after) = name(&rest[1..], "a class")?;
        if !after.first().is_some_and(|token| token.is(".")) {
            return Err(expected(after, "`.` and a method", span.after()));
        }
        (class, rest) = (Some(class_name), after);
    }
    if rest.first().is_some_and(|token| token.is(".")) {
        object = Some(method);
        (method, rest) = name(&rest[1..], "a method")?;
    }
    if let Some(at) = find(rest, &["with", "WITH"]).filter(|&at| at + 1 < rest.len()) {
        return Err(Diagnostic::new(Code::Syntax, rest[at].span, "keywords are capitalised")
            .help("write `With`"));
    }
    if let Some(at) = find(rest, &[",", "&"]).filter(|_| rest[0].is("(")) {
        let message = format!("expected the end of the call, found `{}`", rest[at].text);
        return Err(Diagnostic::new(Code::Syntax, rest[at].span, message)
            .help("join calls with `..` (in sequence), `//` (at once) or `+` (either)"));
    }
    if let Some(next) = top_level(rest).nth(1).filter(|_| rest[0].is("(") && rest[0].glued) {
        return Err(phrase::unexpected(&rest[next], "the end of the call", rest[next - 1].span));
    }
    Ok(Call { object, class, method, arguments: rest.to_vec(), span })
}
