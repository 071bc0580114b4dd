//! Formulas of Hennessy–Milner logic: `T`, `<event> f`, `not f` and `f and g`.
//!
//! `<event> f` holds if the event can happen and `f` holds after it, and `T` always holds. A test
//! is such a formula, with the truth value that the specification gives it.
//!
//! `not` and `<event>` bind tighter than `and`. A run of events is a list, so a long test is not a
//! deep tree.

use crate::ast::{Synchronisation, WrittenCall};
use crate::phrase::{self, expected, span_of};
use crate::{Code, Diagnostic, Span, Token, clause, limits};

/// Events that happen in turn, and what holds after them.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Formula<E> {
    pub events: Vec<E>,
    pub then: Then<E>,
}

/// What follows the events of a [`Formula`].
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Then<E> {
    True,
    Not(Box<Formula<E>>),
    And(Vec<Formula<E>>),
}

impl<E> Formula<E> {
    /// The formula `<e1> <e2> .. T`.
    pub fn sequence(events: Vec<E>) -> Self {
        Formula { events, then: Then::True }
    }

    /// The formula `not self`.
    pub fn negated(self) -> Self {
        Formula { events: Vec::new(), then: Then::Not(Box::new(self)) }
    }

    /// The formulas directly under the `not` or the `and` that follows the events.
    pub fn branches(&self) -> &[Formula<E>] {
        match &self.then {
            Then::True => &[],
            Then::Not(inner) => std::slice::from_ref(inner),
            Then::And(branches) => branches,
        }
    }

    /// Every event, in written order.
    pub fn all_events(&self) -> Vec<&E> {
        let mut events = Vec::new();
        let mut pending = vec![self];
        while let Some(formula) = pending.pop() {
            events.extend(&formula.events);
            pending.extend(formula.branches().iter().rev());
        }
        events
    }

    /// The same shape with each event converted, in written order, up to the first error.
    pub fn try_map<F, X>(
        &self,
        convert: &mut impl FnMut(&E) -> Result<F, X>,
    ) -> Result<Formula<F>, X> {
        let events = self.events.iter().map(&mut *convert).collect::<Result<_, _>>()?;
        let then = match &self.then {
            Then::True => Then::True,
            Then::Not(inner) => Then::Not(Box::new(inner.try_map(convert)?)),
            Then::And(branches) => Then::And(
                branches.iter().map(|branch| branch.try_map(convert)).collect::<Result<_, _>>()?,
            ),
        };
        Ok(Formula { events, then })
    }

    /// The same shape with each event converted, in written order.
    pub fn map<F>(&self, mut convert: impl FnMut(&E) -> F) -> Formula<F> {
        let Ok(mapped) =
            self.try_map(&mut |event| Ok::<_, std::convert::Infallible>(convert(event)));
        mapped
    }

    /// Writes the formula so that it reads back the same.
    pub fn write(&self, out: &mut String, write_event: &mut impl FnMut(&E, &mut String)) {
        for event in &self.events {
            out.push('<');
            write_event(event, out);
            out.push_str("> ");
        }

        match &self.then {
            Then::True => out.push('T'),
            Then::Not(inner) => {
                out.push_str("not ");
                inner.write(out, write_event);
            }
            Then::And(branches) => {
                out.push('(');
                for (index, branch) in branches.iter().enumerate() {
                    if index > 0 {
                        out.push_str(" and ");
                    }
                    branch.write(out, write_event);
                }
                out.push(')');
            }
        }
    }
}

/// A formula as it was written.
pub type WrittenFormula = Formula<Synchronisation<WrittenCall>>;

/// Do these tokens look like a formula rather than a term?
pub fn is_formula(tokens: &[Token]) -> bool {
    let first = tokens.iter().find(|token| !token.is("(") && !token.is("not"));
    first.is_some_and(|token| token.is("<") || token.is("T"))
}

/// Reads all of `tokens` as one formula. `near` is blamed if there are none.
pub fn parse(tokens: &[Token], near: Span) -> Result<WrittenFormula, Diagnostic> {
    phrase::check_balance(tokens)?;
    let mut parser = FormulaParser { rest: tokens, end: span_of(tokens, near).after(), depth: 0 };
    let formula = parser.conjunction()?;
    match parser.rest {
        [] => Ok(formula),
        rest => Err(expected(rest, "`and` or the end of the formula", near)
            .help("a path ends with its `T`")),
    }
}

/// Takes `<event>` off the front of the tokens, if they start with one.
pub(crate) fn event(
    rest: &mut &[Token],
) -> Result<Option<Synchronisation<WrittenCall>>, Diagnostic> {
    if !phrase::starts_with(rest, "<") {
        return Ok(None);
    }
    let open = rest[0].span;
    let Some(close) = end_of_event(rest) else {
        return Err(Diagnostic::new(Code::Syntax, open, "this event is never closed")
            .help("add `>` after the call"));
    };

    let event = clause::synchronisation(&rest[1..close], open)?;
    *rest = &rest[close + 1..];
    Ok(Some(event))
}

/// The position of the `>` that closes the `<` which the tokens start with.
fn end_of_event(tokens: &[Token]) -> Option<usize> {
    let close = phrase::find(tokens, &[">"])?;
    // A `>` past the end of the enclosing bracket, or past another `<`, closes a later event.
    if phrase::check_balance(&tokens[..close]).is_err()
        || phrase::contains(&tokens[1..close], &["<"])
    {
        return None;
    }
    Some(close)
}

/// A recursive-descent parser for one formula.
struct FormulaParser<'t> {
    /// The tokens that are not read yet.
    rest: &'t [Token],
    /// The place to blame when the tokens run out.
    end: Span,
    /// How many paths enclose the one being read.
    depth: usize,
}

impl FormulaParser<'_> {
    /// Takes the next token if it is `text`.
    fn eat(&mut self, text: &str) -> bool {
        let found = phrase::starts_with(self.rest, text);
        if found {
            self.rest = &self.rest[1..];
        }
        found
    }

    /// Reads paths joined by `and`.
    fn conjunction(&mut self) -> Result<WrittenFormula, Diagnostic> {
        let mut branches = vec![self.path()?];
        while self.eat("and") {
            branches.push(self.path()?);
        }
        if branches.len() == 1 {
            return Ok(branches.remove(0));
        }
        Ok(Formula { events: Vec::new(), then: Then::And(branches) })
    }

    /// Reads any number of events, and then `T`, `not path` or a bracketed conjunction.
    fn path(&mut self) -> Result<WrittenFormula, Diagnostic> {
        self.depth += 1;
        if self.depth > limits::NESTING {
            let here = self.rest.first().map_or(self.end, |token| token.span);
            let message =
                format!("this formula nests deeper than the limit of {}", limits::NESTING);
            return Err(
                Diagnostic::new(Code::Limit, here, message).help("split it into several tests")
            );
        }

        let mut events = Vec::new();
        while let Some(event) = event(&mut self.rest)? {
            events.push(event);
        }

        let then = if self.eat("T") {
            Then::True
        } else if self.eat("not") {
            Then::Not(Box::new(self.path()?))
        } else if self.eat("(") {
            let mut inner = self.conjunction()?;
            if !self.eat(")") {
                return Err(expected(self.rest, "`and` or `)`", self.end));
            }
            // Brackets leave no trace: `<a> (<b> T)` is `<a> <b> T`.
            events.append(&mut inner.events);
            inner.then
        } else {
            let help = "every path ends with `T`, as in `<c.create(7)> <c.withdraw(5)> T`";
            return Err(expected(self.rest, "an event, `not` or `T`", self.end).help(help));
        };

        self.depth -= 1;
        Ok(Formula { events, then })
    }
}
