//! Reads the comparisons of a constraint, such as `nb-events(f) + 1 <= 2 * n`.
//!
//! Each side is multiplied out into a [`Sum`], a list of quantities with their factors. Only linear
//! sums are accepted, and like terms are not combined.

use super::{Application, Atom, Quantity, Sum, formula_name, method_set, misapplied};
use crate::phrase::{self, expected, inside, span_of, starts_with, top_level};
use crate::{Code, Diagnostic, Span, Token, TokenKind};

/// The flags of an [`Atom::Compare`] whose sum may be equal to 0, and neither less nor greater.
pub(super) const EQUAL: [bool; 3] = [false, true, false];

/// Every factor is smaller than this, which leaves an `i128` room to add and multiply them.
const FACTOR_LIMIT: i128 = 1 << 48;

/// Reads `left <= right` as a comparison of `left - right` with 0. A chain such as `1 <= n <= 3` is
/// an error.
pub(super) fn comparison(tokens: &[Token], span: Span) -> Result<Atom, Diagnostic> {
    let Some(start) = top_level(tokens).find(|&position| is_in_relation(&tokens[position])) else {
        // An error inside the sum says more than the missing relation does.
        sum(tokens, span)?;
        return Err(expected(&[], "a comparison", span.after())
            .help("compare it with a number, as in `nb-events(f) <= 3`"));
    };
    let end = start + tokens[start..].iter().take_while(|token| is_in_relation(token)).count();

    let relation = phrase::join(&tokens[start..end]).text;
    let orders = match relation.as_str() {
        "<" | "<=" | "=" | "==" | ">=" | ">" => ['<', '=', '>'].map(|sign| relation.contains(sign)),
        "!=" => [true, false, true],
        _ => {
            let relations = "one of `<`, `<=`, `=`, `!=`, `>=` and `>`";
            return Err(expected(&tokens[start..], relations, span));
        }
    };

    let mut difference = sum(&tokens[..start], span)?;
    for (factor, quantity) in sum(&tokens[end..], span.after())? {
        difference.push((-factor, quantity));
    }
    Ok(Atom::Compare(difference, orders))
}

/// Whether a token can be part of a relation. The lexer makes two tokens of `<=`.
fn is_in_relation(token: &Token) -> bool {
    token.kind == TokenKind::Symbol && token.text.chars().all(|c| "<=>!".contains(c))
}

/// Reads all of `tokens` as products joined by `+` and `-`.
pub(super) fn sum(mut tokens: &[Token], near: Span) -> Result<Sum, Diagnostic> {
    let span = span_of(tokens, near);
    let mut total = Vec::new();
    loop {
        total.extend(take_product(&mut tokens, span)?);
        match tokens.first() {
            None => return Ok(total),
            Some(next) if next.is_any(&["+", "-"]) => {}
            Some(_) => {
                return Err(expected(tokens, "`+`, `-`, `*` or `&`", span)
                    .help("write one comparison at a time, and join them with `&`"));
            }
        }
    }
}

/// Takes any signs, and then operands joined by `*`, off the front of the tokens.
fn take_product(tokens: &mut &[Token], span: Span) -> Result<Sum, Diagnostic> {
    let mut sign = 1;
    while let [first, rest @ ..] = *tokens
        && first.is_any(&["+", "-"])
    {
        if first.is("-") {
            sign = -sign;
        }
        *tokens = rest;
    }

    let mut product = vec![(sign, Quantity::One)];
    loop {
        product = multiply(product, take_operand(tokens, span)?, span)?;
        if !starts_with(tokens, "*") {
            return Ok(product);
        }
        *tokens = &tokens[1..];
    }
}

/// Takes a number, a measure, a variable or a bracketed sum off the front of the tokens.
fn take_operand(tokens: &mut &[Token], span: Span) -> Result<Sum, Diagnostic> {
    if let Some(application) = Application::at_start_of(tokens) {
        *tokens = application.rest;
        return Ok(vec![(1, measure(&application, span)?)]);
    }

    let (first, rest) = phrase::split_first_group(tokens);
    let operand = match first {
        [number] if number.kind == TokenKind::Number => {
            let value = number.text.parse().map_err(|_| too_large(number.span))?;
            vec![(value, Quantity::One)]
        }
        [word] if word.kind == TokenKind::Word => {
            vec![(1, Quantity::Variable(phrase::join(first)))]
        }
        _ => {
            let Some(inner) = inside(first, "(") else {
                return Err(expected(
                    tokens,
                    "a number or a quantity such as `nb-events(f)`",
                    span,
                ));
            };
            sum(inner, span)?
        }
    };
    *tokens = rest;
    Ok(operand)
}

fn measure(application: &Application, span: Span) -> Result<Quantity, Diagnostic> {
    match (application.name.text.as_str(), application.arguments.as_slice()) {
        ("nb-events", [formula]) => Ok(Quantity::Events(formula_name(formula, span)?)),
        ("depth", [formula]) => Ok(Quantity::Depth(formula_name(formula, span)?)),
        ("nb-occurrences", [formula, set]) => {
            Ok(Quantity::Occurrences(formula_name(formula, span)?, method_set(set, span)?))
        }
        _ => Err(misapplied(&application.name)),
    }
}

/// Multiplies two sums, of which one must be a constant.
fn multiply(left: Sum, right: Sum, span: Span) -> Result<Sum, Diagnostic> {
    let (multiplier, mut product) = match (constant_value(&left), constant_value(&right)) {
        (Some(constant), _) => (constant, right),
        (_, Some(constant)) => (constant, left),
        (None, None) => {
            let message = "two quantities cannot be multiplied";
            return Err(
                Diagnostic::new(Code::Constraint, span, message).help("make one factor a number")
            );
        }
    };

    for (factor, _) in &mut product {
        match factor.checked_mul(multiplier) {
            Some(scaled) if scaled.abs() < FACTOR_LIMIT => *factor = scaled,
            _ => return Err(too_large(span)),
        }
    }
    Ok(product)
}

/// The value of a sum that holds only numbers.
fn constant_value(sum: &Sum) -> Option<i128> {
    let mut total = 0;
    for (factor, quantity) in sum {
        let Quantity::One = quantity else { return None };
        total += factor;
    }
    Some(total)
}

fn too_large(span: Span) -> Diagnostic {
    Diagnostic::new(Code::Limit, span, "this number is past the limit for a constraint")
        .help("use a smaller one")
}
