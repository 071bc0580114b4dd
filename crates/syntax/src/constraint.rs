//! The constraint language, in which a regularity hypothesis says which formulas `f` to test.
//!
//! A constraint is *atoms* joined by `&`. An atom gives a formula a shape (`f = <c.create> g`),
//! applies a predicate to it (`positive(f)`), or compares linear sums of its measures
//! (`nb-events(f) <= 3`). This file reads the atoms, and its submodules read sums and shapes.
//!
//! The language follows section 5.4 of Barbey, *Test Selection for Specification-Based Unit Testing
//! of Object-Oriented Software Based on Formal Specifications*.

mod arithmetic;
mod pattern;

use crate::ast::WrittenCall;
use crate::phrase::{self, cut, expected, inside, leading_name, span_of, split, top_level};
use crate::{Code, Diagnostic, Name, Phrase, Span, Token, TokenKind};
use arithmetic::{comparison, sum};
use pattern::pattern;

/// The most tokens in a constraint. The parser recurses on `&` and on events, so this also bounds
/// its depth.
const MAX_TOKENS: usize = 4_000;

/// The names of the functions that give a number for a formula.
const MEASURES: [&str; 3] = ["nb-events", "depth", "nb-occurrences"];
/// The names of the functions that are a whole atom.
const PREDICATES: [&str; 12] = [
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

/// The shape of a formula: a formula with variables.
#[derive(Clone, Debug)]
pub enum FormulaPattern {
    True,
    Variable(Name),
    Event(Box<WrittenCall>, Box<FormulaPattern>),
    /// `<e> rest`, where the variable `e` stands for any event.
    AnyEvent(Name, Box<FormulaPattern>),
    Not(Box<FormulaPattern>),
    And(Box<FormulaPattern>, Box<FormulaPattern>),
    /// `first | second`: the second pattern in place of each `T` of the first. With a path, as in
    /// `first |[left] second`, it replaces only the `T` at the end of that path.
    Concatenation(Box<FormulaPattern>, Option<Vec<Side>>, Box<FormulaPattern>),
}

/// The way that a path takes at an `and`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Side {
    Left,
    Right,
}

/// A property of a formula, named as in the language.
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

/// What a term of a [`Sum`] multiplies: the number 1, a measure of the named formula, or a
/// variable.
#[derive(Clone, Debug)]
pub enum Quantity {
    One,
    Events(Name),
    Depth(Name),
    /// How often the formula calls any of the methods.
    Occurrences(Name, Vec<Name>),
    /// A natural number that only relates other quantities.
    Variable(Name),
}

/// A linear sum: quantities, each with its factor.
pub type Sum = Vec<(i128, Quantity)>;

/// One of the parts that `&` joins.
#[derive(Clone, Debug)]
pub enum Atom {
    /// `f = pattern`, or `shape (f, pattern)`.
    Is(Name, FormulaPattern),
    /// The predicate has this truth value on the formula.
    Holds { formula: Name, predicate: Predicate, truth: bool },
    /// A comparison of the sum with 0. The flags say whether it may be less, equal and greater.
    Compare(Sum, [bool; 3]),
    /// `reach (f, condition)`: the condition holds after the formula.
    Reach(Name, Phrase),
    /// `uniform (f)`: one instance stands for all.
    Uniform(Name),
    /// An object under test, with its class.
    Object(Name, Name),
}

/// Reads a whole constraint. `near` is blamed if there are no tokens.
pub fn parse(tokens: &[Token], near: Span) -> Result<Vec<Atom>, Diagnostic> {
    phrase::check_balance(tokens)?;
    if tokens.len() > MAX_TOKENS {
        let message = format!("this constraint is longer than the limit of {MAX_TOKENS} tokens");
        return Err(Diagnostic::new(Code::Limit, tokens[0].span, message)
            .help("split it into several plans"));
    }

    let mut atoms = Vec::new();
    conjunction(tokens, near, &mut atoms)?;
    Ok(atoms)
}

/// `name (arguments)` at the start of some tokens.
struct Application<'t> {
    name: Name,
    arguments: Vec<&'t [Token]>,
    /// The tokens after the closing bracket.
    rest: &'t [Token],
}

impl<'t> Application<'t> {
    fn at_start_of(tokens: &'t [Token]) -> Option<Self> {
        let (name, after_name) = leading_name(tokens)?;
        let (group, rest) = phrase::split_first_group(after_name);
        Some(Application { name, arguments: split(inside(group, "(")?, &[","]), rest })
    }

    /// Whether this stands for a number. `depth (f, 3)` does not: it is short for `depth (f) = 3`.
    fn is_measure(&self) -> bool {
        let is_depth_atom = self.name.text == "depth" && self.arguments.len() == 2;
        MEASURES.contains(&self.name.text.as_str()) && !is_depth_atom
    }
}

/// Reads atoms joined by `&` or `and`, and adds them to `atoms`.
fn conjunction(tokens: &[Token], near: Span, atoms: &mut Vec<Atom>) -> Result<(), Diagnostic> {
    // `and` also joins the branches of a formula, so what follows it decides.
    let joint = top_level(tokens).find(|&position| {
        let token = &tokens[position];
        token.is("&") || (token.is("and") && starts_atom(&tokens[position + 1..]))
    });

    if let Some(joint) = joint {
        conjunction(&tokens[..joint], tokens[joint].span, atoms)?;
        conjunction(&tokens[joint + 1..], tokens[joint].span.after(), atoms)
    } else if let Some(inner) = inside(tokens, "(") {
        conjunction(inner, near, atoms)
    } else {
        atoms.extend(literal(tokens, span_of(tokens, near), true)?);
        Ok(())
    }
}

/// Whether the tokens start with `name (` or `name =`, as an atom does and a formula does not.
fn starts_atom(tokens: &[Token]) -> bool {
    let skipped = tokens.iter().take_while(|token| token.is_any(&["(", "not"])).count();
    match leading_name(&tokens[skipped..]) {
        Some((name, [next, ..])) => name.text != "T" && next.is_any(&["(", "="]),
        _ => false,
    }
}

/// Reads an atom under any number of `not`, `= true` and `= false`. `truth` is the value that the
/// enclosing text asks of these tokens.
fn literal(tokens: &[Token], span: Span, truth: bool) -> Result<Vec<Atom>, Diagnostic> {
    match tokens {
        [] => Err(expected(tokens, "a constraint", span)
            .help("write one such as `positive-sequence(f) & nb-events(f) <= 3`")),
        [first, rest @ ..] if first.is("not") => {
            literal(inside(rest, "(").unwrap_or(rest), span, !truth)
        }
        [rest @ .., equals, value] if equals.is("=") && value.is_any(&["true", "false"]) => {
            literal(inside(rest, "(").unwrap_or(rest), span, truth == value.is("true"))
        }
        _ if truth => positive_atoms(tokens, span),
        _ => positive_atoms(tokens, span)?.into_iter().map(|atom| negate(atom, span)).collect(),
    }
}

/// Reads a predicate, a shape or a comparison. Only `objects (..)` gives more than one atom.
fn positive_atoms(tokens: &[Token], span: Span) -> Result<Vec<Atom>, Diagnostic> {
    if let Some(application) = Application::at_start_of(tokens)
        && !application.is_measure()
    {
        let atoms = predicate(&application, span)?;
        if !application.rest.is_empty() {
            return Err(expected(application.rest, "`&`", span).help("join constraints with `&`"));
        }
        return Ok(atoms);
    }

    if let Some((name, [equals, right @ ..])) = leading_name(tokens)
        && equals.is("=")
        && is_pattern(right)
    {
        return Ok(vec![Atom::Is(name, pattern(right, span.after())?)]);
    }
    Ok(vec![comparison(tokens, span)?])
}

/// The opposite of an atom that [`positive_atoms`] gave.
fn negate(atom: Atom, span: Span) -> Result<Atom, Diagnostic> {
    match atom {
        Atom::Holds { formula, predicate, .. } => {
            Ok(Atom::Holds { formula, predicate, truth: false })
        }
        Atom::Compare(sum, orders) => Ok(Atom::Compare(sum, orders.map(|allowed| !allowed))),
        _ => Err(Diagnostic::new(Code::Constraint, span, "this cannot be negated")
            .help("say what the formula is, not what it is not")),
    }
}

/// Whether the right side of `name = ..` is the shape of a formula, and not a sum.
fn is_pattern(tokens: &[Token]) -> bool {
    let has_arithmetic = tokens
        .iter()
        .any(|token| token.kind == TokenKind::Number || token.is_any(&["+", "*", "nb", "depth"]));
    // The arguments of an event may hold arithmetic too.
    let has_formula_signs = tokens.iter().any(|token| token.is_any(&["<", "|"]));
    has_formula_signs || !has_arithmetic
}

fn formula_name(tokens: &[Token], near: Span) -> Result<Name, Diagnostic> {
    phrase::name(tokens, "a formula's name", near).map_err(|error| {
        error.help("use a name such as `f` here, and say what it is with `f = ..`")
    })
}

/// Reads one method's name, or a set of them in braces.
fn method_set(tokens: &[Token], near: Span) -> Result<Vec<Name>, Diagnostic> {
    let methods = match inside(tokens, "{") {
        Some(inner) => split(inner, &[","]),
        None => vec![tokens],
    };
    methods
        .into_iter()
        .map(|method| phrase::name(method, "a method, or a set such as `{push, pop}`", near))
        .collect()
}

/// The atoms that the application of a predicate stands for.
fn predicate(application: &Application, span: Span) -> Result<Vec<Atom>, Diagnostic> {
    let Application { name, arguments, .. } = application;
    let formula = || formula_name(arguments[0], span);
    let holds = |predicate| -> Result<Atom, Diagnostic> {
        Ok(Atom::Holds { formula: formula()?, predicate, truth: true })
    };

    let atom = match (name.text.as_str(), arguments.as_slice()) {
        ("onlyconstructor", [_]) => holds(Predicate::OnlyConstructor)?,
        ("onlymutator", [_]) => holds(Predicate::OnlyMutator)?,
        ("onlyobserver", [_]) => holds(Predicate::OnlyObserver)?,
        ("only", [_, set]) => holds(Predicate::Only(method_set(set, span)?))?,
        ("sequence", [_]) => holds(Predicate::Sequence)?,
        ("positive", [_]) => holds(Predicate::Positive)?,
        ("positive-sequence", [_]) => holds(Predicate::PositiveSequence)?,
        ("trace", [_]) => holds(Predicate::Trace)?,
        ("uniform", [_]) => Atom::Uniform(formula()?),
        ("shape", [_, shape]) => Atom::Is(formula()?, pattern(shape, span)?),
        ("reach", [_, condition]) => Atom::Reach(formula()?, condition.to_vec()),
        ("depth", [_, depth]) => {
            let mut difference = vec![(-1, Quantity::Depth(formula()?))];
            difference.extend(sum(depth, span)?);
            Atom::Compare(difference, arithmetic::EQUAL)
        }
        ("objects", [.., last]) if phrase::contains(last, &[":"]) => {
            return objects(arguments, span);
        }
        _ => return Err(misapplied(name)),
    };
    Ok(vec![atom])
}

/// Reads the arguments of `objects (a, b : Account, c : Bank)`.
fn objects(arguments: &[&[Token]], span: Span) -> Result<Vec<Atom>, Diagnostic> {
    let mut atoms = Vec::new();
    let mut awaiting_class = Vec::new();
    for argument in arguments {
        let (object, class) = cut(argument, &[":"]);
        awaiting_class.push(phrase::name(object, "an object's name", span)?);
        if let Some(class) = class {
            let class = phrase::name(class, "a class", span)?;
            atoms
                .extend(awaiting_class.drain(..).map(|object| Atom::Object(object, class.clone())));
        }
    }
    Ok(atoms)
}

/// The error for a function that is unknown, or that has the wrong arguments.
fn misapplied(name: &Name) -> Diagnostic {
    let example_arguments = match name.text.as_str() {
        "only" | "nb-occurrences" => "f, {push, pop}",
        "shape" => "f, <c.create(v)> g",
        "reach" => "g, c.balance = 0",
        "objects" => "a, b : Account",
        known if MEASURES.contains(&known) || PREDICATES.contains(&known) => "f",
        unknown => {
            let known = [&MEASURES[..], &PREDICATES[..]].concat();
            let message = format!("there is no constraint `{unknown}`");
            return Diagnostic::new(Code::UnknownName, name.span, message)
                .help(format!("the constraints are {}", known.join(", ")))
                .suggest(unknown, known);
        }
    };
    Diagnostic::new(Code::Constraint, name.span, format!("`{}` is not used this way", name.text))
        .help(format!("write `{}({example_arguments})`", name.text))
}
