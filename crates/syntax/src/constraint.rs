//! The constraint language, in which a regularity hypothesis says which formulas `f` to test.
//!
//! A constraint is atoms joined by `&`. It follows section 5.4 of Barbey, *Test Selection for
//! Specification-Based Unit Testing of Object-Oriented Software Based on Formal Specifications*.

use crate::ast::{Call, Synchronisation};
use crate::phrase::{self, cut, expected, inside, leading_name, span_of, split, top_level};
use crate::{Code, Diagnostic, Kind, Name, Phrase, Span, Token, formula};

/// Tokens in a constraint, which also bounds how deep its patterns nest.
const TOKENS: usize = 4_000;

const MEASURES: [&str; 3] = ["nb-events", "depth", "nb-occurrences"];
const OTHERS: [&str; 12] = [
    "onlyconstructor",
    "onlymutator",
    "onlyobserver",
    "only",
    "sequence",
    "positive",
    "positive-sequence",
    "trace",
    "shape",
    "reach",
    "uniform",
    "objects",
];

/// A formula with variables.
#[derive(Clone, Debug)]
pub enum Pattern {
    True,
    Variable(Name),
    Event(Box<Call>, Box<Pattern>),
    /// `<e> rest`
    AnyEvent(Name, Box<Pattern>),
    Not(Box<Pattern>),
    And(Box<Pattern>, Box<Pattern>),
    /// The second in place of each `T` of the first, or of the one `T` at the end of a path.
    Concatenation(Box<Pattern>, Option<Vec<Side>>, Box<Pattern>),
}

/// The way that a path takes at an `and`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Side {
    Left,
    Right,
}

#[derive(Clone, Debug)]
pub enum Predicate {
    OnlyConstructor,
    OnlyMutator,
    OnlyObserver,
    Only(Vec<Name>),
    Sequence,
    Positive,
    PositiveSequence,
    Trace,
}

#[derive(Clone, Debug)]
pub enum Quantity {
    One,
    Events(Name),
    Depth(Name),
    Occurrences(Name, Vec<Name>),
    /// A natural number that only relates other quantities.
    Variable(Name),
}

/// Quantities, each with its factor.
pub type Sum = Vec<(i128, Quantity)>;

#[derive(Clone, Debug)]
pub enum Atom {
    /// `f = pattern`, or `shape (f, pattern)`.
    Is(Name, Pattern),
    Holds {
        formula: Name,
        predicate: Predicate,
        truth: bool,
    },
    /// Whether the sum may be less than, equal to and greater than 0.
    Compare(Sum, [bool; 3]),
    Reach(Name, Phrase),
    Uniform(Name),
    /// An object under test, with its class.
    Object(Name, Name),
}

pub fn parse(tokens: &[Token], near: Span) -> Result<Vec<Atom>, Diagnostic> {
    phrase::check_balance(tokens)?;
    if tokens.len() > TOKENS {
        let message = format!("this constraint is longer than the limit of {TOKENS} tokens");
        return Err(Diagnostic::new(Code::Limit, tokens[0].span, message)
            .help("split it into several plans"));
    }
    let mut atoms = Vec::new();
    conjunction(tokens, near, &mut atoms)?;
    Ok(atoms)
}

/// A name, its arguments, and the tokens after them.
type Application<'t> = (Name, Vec<&'t [Token]>, &'t [Token]);

/// `name (arguments)` at the start of some tokens.
fn applied(tokens: &[Token]) -> Option<Application<'_>> {
    let (name, rest) = leading_name(tokens)?;
    let (group, rest) = rest.split_at(top_level(rest).nth(1).unwrap_or(rest.len()));
    Some((name, split(inside(group, "(")?, &[","]), rest))
}

fn conjunction(tokens: &[Token], near: Span, atoms: &mut Vec<Atom>) -> Result<(), Diagnostic> {
    // `and` also joins atoms, where what follows it is no formula.
    let starts_atom = |rest: &[Token]| {
        let rest =
            &rest[rest.iter().take_while(|token| token.is("(") || token.is("not")).count()..];
        leading_name(rest).is_some_and(|(name, after)| {
            name.text != "T" && after.first().is_some_and(|next| next.is("(") || next.is("="))
        })
    };
    let joint = top_level(tokens)
        .find(|&at| tokens[at].is("&") || (tokens[at].is("and") && starts_atom(&tokens[at + 1..])));
    match (joint, inside(tokens, "(")) {
        (Some(at), _) => {
            conjunction(&tokens[..at], tokens[at].span, atoms)?;
            conjunction(&tokens[at + 1..], tokens[at].span.after(), atoms)
        }
        (None, Some(inner)) => conjunction(inner, near, atoms),
        (None, None) => atom(tokens, span_of(tokens, near), true, atoms),
    }
}

fn atom(
    tokens: &[Token],
    span: Span,
    truth: bool,
    atoms: &mut Vec<Atom>,
) -> Result<(), Diagnostic> {
    match tokens {
        [] => {
            return Err(expected(tokens, "a constraint", span)
                .help("write one such as `positive-sequence(f) & nb-events(f) <= 3`"));
        }
        [first, rest @ ..] if first.is("not") => {
            return atom(inside(rest, "(").unwrap_or(rest), span, !truth, atoms);
        }
        [rest @ .., equals, value] if equals.is("=") && (value.is("true") || value.is("false")) => {
            return atom(inside(rest, "(").unwrap_or(rest), span, truth == value.is("true"), atoms);
        }
        _ => {}
    }
    let known = atoms.len();
    match (applied(tokens), leading_name(tokens)) {
        (Some((name, arguments, rest)), _)
            if !MEASURES.contains(&&*name.text)
                || (name.text == "depth" && arguments.len() == 2) =>
        {
            application(&name, &arguments, span, atoms)?;
            rest.first().map_or(Ok(()), |extra| {
                Err(expected(rest, "`&`", extra.span).help("join constraints with `&`"))
            })?;
        }
        (_, Some((name, [equals, rest @ ..]))) if equals.is("=") && is_pattern(rest) => {
            atoms.push(Atom::Is(name, pattern(rest, span.after())?))
        }
        _ => atoms.push(comparison(tokens, span)?),
    }
    for atom in atoms[known..].iter_mut().filter(|_| !truth) {
        match atom {
            Atom::Holds { truth, .. } => *truth = false,
            Atom::Compare(_, orders) => *orders = orders.map(|allowed| !allowed),
            _ => {
                return Err(Diagnostic::new(Code::Constraint, span, "this cannot be negated")
                    .help("say what the formula is, not what it is not"));
            }
        }
    }
    Ok(())
}

fn is_pattern(tokens: &[Token]) -> bool {
    let is_number = tokens.iter().any(|token| {
        token.kind == Kind::Number
            || token.is("+")
            || token.is("*")
            || token.is("nb")
            || token.is("depth")
    });
    !is_number || tokens.iter().any(|token| token.is("<") || token.is("|"))
}

fn variable(tokens: &[Token], near: Span) -> Result<Name, Diagnostic> {
    phrase::name(tokens, "a formula's name", near).map_err(|error| {
        error.help("use a name such as `f` here, and say what it is with `f = ..`")
    })
}

fn methods(tokens: &[Token], near: Span) -> Result<Vec<Name>, Diagnostic> {
    let items = inside(tokens, "{").map_or(vec![tokens], |inner| split(inner, &[","]));
    items
        .into_iter()
        .map(|item| phrase::name(item, "a method, or a set such as `{push, pop}`", near))
        .collect()
}

fn application(
    name: &Name,
    arguments: &[&[Token]],
    span: Span,
    atoms: &mut Vec<Atom>,
) -> Result<(), Diagnostic> {
    let formula = || variable(arguments[0], span);
    let holds = |predicate| {
        Ok::<_, Diagnostic>(Atom::Holds { formula: formula()?, predicate, truth: true })
    };
    let atom = match (&*name.text, arguments) {
        ("onlyconstructor", [_]) => holds(Predicate::OnlyConstructor)?,
        ("onlymutator", [_]) => holds(Predicate::OnlyMutator)?,
        ("onlyobserver", [_]) => holds(Predicate::OnlyObserver)?,
        ("only", [_, set]) => holds(Predicate::Only(methods(set, span)?))?,
        ("sequence", [_]) => holds(Predicate::Sequence)?,
        ("positive", [_]) => holds(Predicate::Positive)?,
        ("positive-sequence", [_]) => holds(Predicate::PositiveSequence)?,
        ("trace", [_]) => holds(Predicate::Trace)?,
        ("uniform", [_]) => Atom::Uniform(formula()?),
        ("shape", [_, shape]) => Atom::Is(formula()?, pattern(shape, span)?),
        ("reach", [_, condition]) => Atom::Reach(formula()?, condition.to_vec()),
        ("depth", [_, depth]) => Atom::Compare(
            [vec![(-1, Quantity::Depth(formula()?))], sum(depth, span)?].concat(),
            [false, true, false],
        ),
        ("objects", [.., last]) if cut(last, &[":"]).1.is_some() => {
            let mut waiting = Vec::new();
            for argument in arguments {
                let (object, class) = cut(argument, &[":"]);
                waiting.push(phrase::name(object, "an object's name", span)?);
                if let Some(class) =
                    class.map(|class| phrase::name(class, "a class", span)).transpose()?
                {
                    atoms.extend(
                        waiting.drain(..).map(|object| Atom::Object(object, class.clone())),
                    );
                }
            }
            return Ok(());
        }
        _ => return Err(misapplied(name)),
    };
    atoms.push(atom);
    Ok(())
}

fn misapplied(name: &Name) -> Diagnostic {
    let arguments = match &*name.text {
        "only" | "nb-occurrences" => "f, {push, pop}",
        "shape" => "f, <c.create(v)> g",
        "reach" => "g, c.balance = 0",
        "objects" => "a, b : Account",
        known if MEASURES.contains(&known) || OTHERS.contains(&known) => "f",
        unknown => {
            return Diagnostic::new(
                Code::UnknownName,
                name.span,
                format!("there is no constraint `{unknown}`"),
            )
            .help(format!(
                "the constraints are {}",
                MEASURES.iter().chain(&OTHERS).copied().collect::<Vec<_>>().join(", ")
            ))
            .suggest(unknown, MEASURES.iter().chain(&OTHERS));
        }
    };
    Diagnostic::new(Code::Constraint, name.span, format!("`{}` is not used this way", name.text))
        .help(format!("write `{}({arguments})`", name.text))
}

/// `a <= b`. A chain such as `1 <= n <= 3` is not one.
fn comparison(tokens: &[Token], span: Span) -> Result<Atom, Diagnostic> {
    let is_relation = |token: &Token| {
        token.kind == Kind::Symbol && token.text.chars().all(|c| "<=>!".contains(c))
    };
    let Some(start) = top_level(tokens).find(|&at| is_relation(&tokens[at])) else {
        sum(tokens, span)?;
        return Err(expected(&[], "a comparison", span.after())
            .help("compare it with a number, as in `nb-events(f) <= 3`"));
    };
    let end = start + tokens[start..].iter().take_while(|token| is_relation(token)).count();
    let relation = phrase::join(&tokens[start..end]);
    let orders = match &*relation.text {
        "<" | "<=" | "=" | "==" | ">=" | ">" => {
            ['<', '=', '>'].map(|symbol| relation.text.contains(symbol))
        }
        "!=" => [true, false, true],
        _ => {
            return Err(expected(
                &tokens[start..],
                "one of `<`, `<=`, `=`, `!=`, `>=` and `>`",
                span,
            ));
        }
    };
    let (left, right) = (sum(&tokens[..start], span)?, sum(&tokens[end..], span.after())?);
    Ok(Atom::Compare(
        left.into_iter()
            .chain(right.into_iter().map(|(factor, quantity)| (-factor, quantity)))
            .collect(),
        orders,
    ))
}

fn sum(mut tokens: &[Token], near: Span) -> Result<Sum, Diagnostic> {
    let (mut total, span) = (Vec::new(), span_of(tokens, near));
    loop {
        let signs = tokens.iter().take_while(|token| token.is("+") || token.is("-")).count();
        let mut product = vec![(
            if tokens[..signs].iter().filter(|token| token.is("-")).count() % 2 == 0 {
                1
            } else {
                -1
            },
            Quantity::One,
        )];
        tokens = &tokens[signs..];
        loop {
            product = times(product, factor(&mut tokens, span)?, span)?;
            match tokens {
                [star, rest @ ..] if star.is("*") => tokens = rest,
                _ => break,
            }
        }
        total.append(&mut product);
        match tokens.first() {
            None => return Ok(total),
            Some(next) if next.is("+") || next.is("-") => {}
            Some(_) => {
                return Err(expected(tokens, "`+`, `-`, `*` or `&`", span)
                    .help("write one comparison at a time, and join them with `&`"));
            }
        }
    }
}

fn times(left: Sum, right: Sum, span: Span) -> Result<Sum, Diagnostic> {
    let constant = |sum: &Sum| {
        sum.iter()
            .map(|(factor, quantity)| matches!(quantity, Quantity::One).then_some(*factor))
            .sum::<Option<i128>>()
    };
    let (by, scaled) = match (constant(&left), constant(&right)) {
        (Some(by), _) => (by, right),
        (_, Some(by)) => (by, left),
        _ => {
            return Err(Diagnostic::new(
                Code::Constraint,
                span,
                "two quantities cannot be multiplied",
            )
            .help("make one factor a number"));
        }
    };
    let scale = |(factor, quantity): (i128, Quantity)| {
        Some((factor.checked_mul(by).filter(|factor| factor.abs() < 1 << 48)?, quantity))
    };
    scaled.into_iter().map(scale).collect::<Option<_>>().ok_or_else(|| too_large(span))
}

fn too_large(span: Span) -> Diagnostic {
    Diagnostic::new(Code::Limit, span, "this number is past the limit for a constraint")
        .help("use a smaller one")
}

fn factor(tokens: &mut &[Token], span: Span) -> Result<Sum, Diagnostic> {
    let (first, after) = tokens.split_at(top_level(tokens).nth(1).unwrap_or(tokens.len()));
    let (value, rest) = match (first, applied(tokens), leading_name(tokens)) {
        ([number], ..) if number.kind == Kind::Number => {
            (vec![(number.text.parse().map_err(|_| too_large(number.span))?, Quantity::One)], after)
        }
        (_, Some((name, arguments, rest)), _) => {
            let quantity = match (&*name.text, &arguments[..]) {
                ("nb-events", [formula]) => Quantity::Events(variable(formula, span)?),
                ("depth", [formula]) => Quantity::Depth(variable(formula, span)?),
                ("nb-occurrences", [formula, set]) => {
                    Quantity::Occurrences(variable(formula, span)?, methods(set, span)?)
                }
                _ => return Err(misapplied(&name)),
            };
            (vec![(1, quantity)], rest)
        }
        ([word], ..) if word.kind == Kind::Word => {
            (vec![(1, Quantity::Variable(phrase::join(first)))], after)
        }
        _ => (
            sum(
                inside(first, "(").ok_or_else(|| {
                    expected(tokens, "a number or a quantity such as `nb-events(f)`", span)
                })?,
                span,
            )?,
            after,
        ),
    };
    *tokens = rest;
    Ok(value)
}

/// `|` is loosest, then `and`.
fn pattern(tokens: &[Token], near: Span) -> Result<Pattern, Diagnostic> {
    let boxed = |tokens, near| pattern(tokens, near).map(Box::new);
    if let Some(bar) = top_level(tokens).filter(|&at| tokens[at].is("|")).last() {
        let after = &tokens[bar + 1..];
        let (group, rest) = after.split_at(top_level(after).nth(1).unwrap_or(after.len()));
        let (path, rest) =
            inside(group, "[").map_or((None, after), |inner| (Some(path(inner)), rest));
        return Ok(Pattern::Concatenation(
            boxed(&tokens[..bar], tokens[bar].span)?,
            path.transpose()?,
            boxed(rest, tokens[bar].span.after())?,
        ));
    }
    if let Some(and) = phrase::find(tokens, &["and"]) {
        return Ok(Pattern::And(
            boxed(&tokens[..and], tokens[and].span)?,
            boxed(&tokens[and + 1..], tokens[and].span.after())?,
        ));
    }
    let (mut rest, end) = (tokens, span_of(tokens, near).after());
    Ok(match (formula::event(&mut rest)?, tokens) {
        (Some(Synchronisation::Join(..)), _) => {
            return Err(Diagnostic::new(
                Code::Constraint,
                span_of(&tokens[..tokens.len() - rest.len()], near),
                "a test cannot have `//`, `..` or `+` in an event",
            )
            .help("a program is called one method at a time"));
        }
        (Some(Synchronisation::Call(call)), _)
            if call.object.is_none() && call.arguments.is_empty() =>
        {
            Pattern::AnyEvent(call.method, boxed(rest, end)?)
        }
        (Some(Synchronisation::Call(call)), _) => Pattern::Event(Box::new(call), boxed(rest, end)?),
        (None, [only]) if only.is("T") => Pattern::True,
        (None, [not, rest @ ..]) if not.is("not") => Pattern::Not(boxed(rest, end)?),
        (None, _) => match (inside(tokens, "("), leading_name(tokens)) {
            (Some(inner), _) => pattern(inner, near)?,
            (_, Some((name, []))) => Pattern::Variable(name),
            (_, Some((_, extra))) => {
                return Err(expected(extra, "`|`, `and` or `&`", near)
                    .help("join formulas with `|`, and constraints with `&`"));
            }
            _ => {
                return Err(expected(tokens, "an event, `not`, `T` or a formula's name", near)
                    .help("every path ends with `T` or with a name such as `g`"));
            }
        },
    })
}

/// A path has only one way past an event, so `straight` says nothing.
fn path(tokens: &[Token]) -> Result<Vec<Side>, Diagnostic> {
    let steps = tokens.iter().filter(|token| {
        ![",", ".", "[", "]"].iter().any(|text| token.is(text))
            && !token.text.eq_ignore_ascii_case("straight")
    });
    let side = |token: &Token| match &*token.text.to_lowercase() {
        "left" => Ok(Side::Left),
        "right" => Ok(Side::Right),
        _ => {
            Err(expected(std::slice::from_ref(token), "`left`, `right` or `straight`", token.span))
        }
    };
    steps.map(side).collect()
}
