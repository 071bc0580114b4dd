//! Formulas of Hennessy–Milner logic: `T`, `<event> f`, `not f` and `f and g`.
//!
//! `not` and `<event>` bind tighter than `and`. A run of events is a list, so a long test is not a deep tree.

use crate::ast::{Call, Synchronisation};
use crate::phrase::{self, expected, span_of};
use crate::{Code, Diagnostic, Span, Token, clause, limits};

/// Events that happen in turn, and what holds after them.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Formula<E> {
    pub events: Vec<E>,
    pub then: Then<E>,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Then<E> {
    True,
    Not(Box<Formula<E>>),
    And(Vec<Formula<E>>),
}

impl<E> Formula<E> {
    pub fn sequence(events: Vec<E>) -> Self {
        Formula { events, then: Then::True }
    }

    pub fn negated(self) -> Self {
        Formula { events: Vec::new(), then: Then::Not(Box::new(self)) }
    }

    pub fn branches(&self) -> &[Formula<E>] {
        match &self.then {
            Then::True => &[],
            Then::Not(inner) => std::slice::from_ref(inner),
            Then::And(branches) => branches,
        }
    }

    /// Every event, in written order.
    pub fn all_events(&self) -> Vec<&E> {
        let (mut events, mut pending) = (Vec::new(), vec![self]);
        while let Some(formula) = pending.pop() {
            events.extend(&formula.events);
            pending.extend(formula.branches().iter().rev());
        }
        events
    }

    /// The same shape with other events, which are made in written order.
    pub fn try_map<F, X>(&self, f: &mut impl FnMut(&E) -> Result<F, X>) -> Result<Formula<F>, X> {
        let events = self.events.iter().map(&mut *f).collect::<Result<_, _>>()?;
        let then = match &self.then {
            Then::True => Then::True,
            Then::Not(inner) => Then::Not(Box::new(inner.try_map(f)?)),
            Then::And(branches) => Then::And(
                branches.iter().map(|branch| branch.try_map(f)).collect::<Result<_, _>>()?,
            ),
        };
        Ok(Formula { events, then })
    }

    pub fn map<F>(&self, mut f: impl FnMut(&E) -> F) -> Formula<F> {
        let Ok(mapped) = self.try_map(&mut |event| Ok::<_, std::convert::Infallible>(f(event)));
        mapped
    }

    /// Writes the formula so that it reads back the same.
    pub fn write(&self, out: &mut String, event: &mut impl FnMut(&E, &mut String)) {
        for each in &self.events {
            out.push('<');
            event(each, out);
            out.push_str("> ");
        }
        match &self.then {
            Then::True => out.push('T'),
            Then::Not(inner) => {
                out.push_str("not ");
                inner.write(out, event);
            }
            Then::And(branches) => {
                out.push('(');
                for (index, branch) in branches.iter().enumerate() {
                    out.push_str(if index == 0 { "" } else { " and " });
                    branch.write(out, event);
                }
                out.push(')');
            }
        }
    }
}

/// A formula as it was written.
pub type Written = Formula<Synchronisation<Call>>;

/// Do these tokens look like a formula rather than a term?
pub fn is_formula(tokens: &[Token]) -> bool {
    let first = tokens.iter().find(|token| !token.is("(") && !token.is("not"));
    first.is_some_and(|token| token.is("<") || token.is("T"))
}

/// Reads all of `tokens` as one formula. `near` is blamed if there are none.
pub fn parse(tokens: &[Token], near: Span) -> Result<Written, Diagnostic> {
    phrase::check_balance(tokens)?;
    let mut reader = Reader { rest: tokens, end: span_of(tokens, near).after(), depth: 0 };
    let formula = reader.conjunction()?;
    match reader.rest {
        [] => Ok(formula),
        rest => Err(expected(rest, "`and` or the end of the formula", near)
            .help("a path ends with its `T`")),
    }
}

/// Takes `<event>` off the front of the tokens, if they start with one.
pub(crate) fn event(rest: &mut &[Token]) -> Result<Option<Synchronisation<Call>>, Diagnostic> {
    let Some(open) = rest.first().filter(|token| token.is("<")) else { return Ok(None) };
    let close =
        phrase::find(rest, &[">"]).filter(|&close| phrase::check_balance(&rest[..close]).is_ok());
    let Some(close) = close.filter(|&close| phrase::find(&rest[1..close], &["<"]).is_none()) else {
        return Err(Diagnostic::new(Code::Syntax, open.span, "this event is never closed")
            .help("add `>` after the call"));
    };
    let event = clause::synchronisation(&rest[1..close], open.span)?;
    *rest = &rest[close + 1..];
    Ok(Some(event))
}

struct Reader<'t> {
    rest: &'t [Token],
    end: Span,
    depth: usize,
}

impl Reader<'_> {
    fn eat(&mut self, text: &str) -> bool {
        let found = self.rest.first().is_some_and(|token| token.is(text));
        self.rest = &self.rest[usize::from(found)..];
        found
    }

    fn conjunction(&mut self) -> Result<Written, Diagnostic> {
        let mut branches = vec![self.path()?];
        while self.eat("and") {
            branches.push(self.path()?);
        }
        Ok(if branches.len() == 1 {
            branches.remove(0)
        } else {
            Formula { events: Vec::new(), then: Then::And(branches) }
        })
    }

    fn path(&mut self) -> Result<Written, Diagnostic> {
        let here = span_of(&self.rest[..self.rest.len().min(1)], self.end);
        self.depth += 1;
        if self.depth > limits::NESTING {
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
