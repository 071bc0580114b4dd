//! Reads the shape of a formula in a constraint, such as `<c.create(v)> g | <e> T`.
//!
//! A shape is written as a formula is, with two additions: a name stands for a formula or an event,
//! and `|` concatenates. `|` binds loosest, then `and`, then `not` and events.

use super::{FormulaPattern, Side};
use crate::ast::Synchronisation;
use crate::phrase::{self, expected, inside, leading_name, span_of, top_level};
use crate::{Code, Diagnostic, Span, Token, formula};

/// Reads all of `tokens` as one pattern. `near` is blamed if there are none.
pub(super) fn pattern(tokens: &[Token], near: Span) -> Result<FormulaPattern, Diagnostic> {
    // Cutting at the last `|` makes it group to the left.
    if let Some(bar) = top_level(tokens).filter(|&position| tokens[position].is("|")).last() {
        return concatenation(tokens, bar);
    }
    if let Some(and) = phrase::find(tokens, &["and"]) {
        let left = boxed(&tokens[..and], tokens[and].span)?;
        let right = boxed(&tokens[and + 1..], tokens[and].span.after())?;
        return Ok(FormulaPattern::And(left, right));
    }

    let end = span_of(tokens, near).after();
    let mut rest = tokens;
    match formula::event(&mut rest)? {
        None => without_event(tokens, near),
        Some(Synchronisation::Call(call)) if call.object.is_none() && call.arguments.is_empty() => {
            Ok(FormulaPattern::AnyEvent(call.method, boxed(rest, end)?))
        }
        Some(Synchronisation::Call(call)) => {
            Ok(FormulaPattern::Event(Box::new(call), boxed(rest, end)?))
        }
        Some(Synchronisation::Join(..)) => {
            let event = span_of(&tokens[..tokens.len() - rest.len()], near);
            let message = "a test cannot have `//`, `..` or `+` in an event";
            Err(Diagnostic::new(Code::Constraint, event, message)
                .help("a program is called one method at a time"))
        }
    }
}

fn boxed(tokens: &[Token], near: Span) -> Result<Box<FormulaPattern>, Diagnostic> {
    pattern(tokens, near).map(Box::new)
}

/// Reads `first | second` or `first |[path] second`, whose `|` is at position `bar`.
fn concatenation(tokens: &[Token], bar: usize) -> Result<FormulaPattern, Diagnostic> {
    let first = boxed(&tokens[..bar], tokens[bar].span)?;

    let after_bar = &tokens[bar + 1..];
    let (group, after_group) = phrase::split_first_group(after_bar);
    let (sides, rest) = match inside(group, "[") {
        Some(steps) => (Some(path(steps)?), after_group),
        None => (None, after_bar),
    };

    let second = boxed(rest, tokens[bar].span.after())?;
    Ok(FormulaPattern::Concatenation(first, sides, second))
}

/// Reads `T`, `not pattern`, a bracketed pattern or a formula's name.
fn without_event(tokens: &[Token], near: Span) -> Result<FormulaPattern, Diagnostic> {
    match tokens {
        [only] if only.is("T") => return Ok(FormulaPattern::True),
        [not, rest @ ..] if not.is("not") => {
            return Ok(FormulaPattern::Not(boxed(rest, span_of(tokens, near).after())?));
        }
        _ => {}
    }
    if let Some(inner) = inside(tokens, "(") {
        return pattern(inner, near);
    }

    match leading_name(tokens) {
        Some((name, [])) => Ok(FormulaPattern::Variable(name)),
        Some((_, extra)) => Err(expected(extra, "`|`, `and` or `&`", near)
            .help("join formulas with `|`, and constraints with `&`")),
        None => Err(expected(tokens, "an event, `not`, `T` or a formula's name", near)
            .help("every path ends with `T` or with a name such as `g`")),
    }
}

/// Reads which side a path takes at each `and`.
fn path(tokens: &[Token]) -> Result<Vec<Side>, Diagnostic> {
    let mut sides = Vec::new();
    for token in tokens {
        // A path has only one way past an event, so `straight` says nothing.
        if token.is_any(&[",", ".", "[", "]"]) || token.text.eq_ignore_ascii_case("straight") {
            continue;
        }
        match token.text.to_lowercase().as_str() {
            "left" => sides.push(Side::Left),
            "right" => sides.push(Side::Right),
            _ => {
                let found = std::slice::from_ref(token);
                return Err(expected(found, "`left`, `right` or `straight`", token.span));
            }
        }
    }
    Ok(sides)
}
