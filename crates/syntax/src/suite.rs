//! Reads suite files (`.hml`): one test a line, with `;;@ key value` annotations.
//!
//! The test of a class is a formula and its expected truth, as in `<c.create> <c.pop> T, false`.
//! The test of a data type is an equation, perhaps with premises. Each test is handed to the caller
//! as soon as it is read, so the syntax trees of a large suite are never all in memory.

mod annotation;

use std::mem;

use crate::formula::{self, WrittenFormula};
use crate::{Code, Diagnostic, FileId, Sources, Span, Token, lex, limits, phrase};

pub use annotation::{Annotation, HypothesisKind, StatedHypothesis, TestOrigin};

/// The format version that is written, and the newest that is read.
pub const VERSION: u32 = 1;

/// The key of an annotation that states a hypothesis.
pub const HYPOTHESIS: &str = "hypothesis";

/// The keys of annotations about the whole file, wherever they stand. An annotation with any other
/// key belongs to the next test.
pub const FILE_KEYS: &[&str] = &["version", HYPOTHESIS, "seed", "infeasible", "unresolved"];

pub type Annotations = Vec<Annotation>;

/// What a test says.
#[derive(Clone, Debug)]
pub enum SuiteStatement {
    Formula(WrittenFormula),
    /// For a data type: the tokens of each premise, then of the claim.
    Equation(Vec<Vec<Token>>),
}

/// One test, with the annotations that stand before it.
#[derive(Clone, Debug)]
pub struct SuiteLine {
    pub statement: SuiteStatement,
    /// Whether the specification satisfies the statement.
    pub expected: bool,
    pub annotations: Annotations,
    pub span: Span,
}

/// The key and the value of a line, if it is an annotation.
pub fn annotation(line: &str) -> Option<(&str, &str)> {
    let rest = line.trim().strip_prefix(";;@")?.trim();
    let (key, value) = rest.split_once(char::is_whitespace).unwrap_or((rest, ""));
    Some((key, value.trim()))
}

/// Hands each test of a file to `on_test`, and returns the file's hypotheses. With `has_equations`,
/// a line that is not a formula is a test of a data type.
pub fn parse(
    sources: &Sources,
    file: FileId,
    has_equations: bool,
    errors: &mut Vec<Diagnostic>,
    mut on_test: impl FnMut(SuiteLine) -> Result<(), Diagnostic>,
) -> Vec<StatedHypothesis> {
    lines(sources, file, errors, |span, pending, errors| {
        let errors_before = errors.len();
        let tokens = lex(sources, span, errors);
        if tokens.is_empty() || errors.len() > errors_before {
            return;
        }

        let span = phrase::span_of(&tokens, span);
        let line = test(&tokens, span, mem::take(pending), has_equations);
        if let Err(error) = line.and_then(&mut on_test) {
            errors.push(error);
        }
    })
}

/// Hands each line that is not an annotation to `on_line`, with the annotations that no test has
/// taken yet, and returns the file's hypotheses.
///
/// Reading stops at an unknown format version, at a NUL byte, and after too many errors.
pub fn lines(
    sources: &Sources,
    file: FileId,
    errors: &mut Vec<Diagnostic>,
    mut on_line: impl FnMut(Span, &mut Annotations, &mut Vec<Diagnostic>),
) -> Vec<StatedHypothesis> {
    let mut hypotheses = Vec::new();
    let mut pending = Vec::new();
    let mut start = 0;

    for text in sources.text(file).split('\n') {
        let span = Span::new(file, start..start + text.len());
        start += text.len() + 1;

        match annotation(text) {
            Some(("version", version)) if !is_known_version(version) => {
                errors.push(unknown_version(version, span));
                break;
            }
            Some((HYPOTHESIS, value)) => hypotheses.push(StatedHypothesis::read(value)),
            Some((key, _)) if FILE_KEYS.contains(&key) => {}
            Some((key, value)) => pending.push(Annotation::read(key, value)),
            None => {
                on_line(span, &mut pending, errors);
                if errors.len() >= limits::ERRORS || text.contains('\0') {
                    break;
                }
            }
        }
    }
    hypotheses
}

fn is_known_version(version: &str) -> bool {
    version.parse().is_ok_and(|version: u32| (1..=VERSION).contains(&version))
}

fn unknown_version(version: &str, span: Span) -> Diagnostic {
    let message =
        format!("this suite has format version `{version}`, and the newest known is {VERSION}");
    Diagnostic::new(Code::Input, span, message).help("upgrade pertinent, or select the suite again")
}

/// Reads one test. A formula must end with its verdict, and an equation with none is true.
fn test(
    tokens: &[Token],
    span: Span,
    annotations: Annotations,
    has_equations: bool,
) -> Result<SuiteLine, Diagnostic> {
    let (written, verdict) = split_verdict(tokens);
    let statement = if has_equations && is_equation(written, span) {
        equation(written)?
    } else if verdict.is_some() {
        SuiteStatement::Formula(formula::parse(written, span)?)
    } else {
        let message = "expected `, true` or `, false` at the end of the test";
        let help =
            "a test is one line: a formula, a comma, and whether the specification satisfies it";
        return Err(Diagnostic::new(Code::Syntax, span.after(), message).help(help));
    };
    Ok(SuiteLine { statement, expected: verdict.unwrap_or(true), annotations, span })
}

/// Takes `, true` or `, false` off the end of a test, if it is there.
fn split_verdict(tokens: &[Token]) -> (&[Token], Option<bool>) {
    if let [written @ .., comma, verdict] = tokens
        && comma.is(",")
    {
        if verdict.text.eq_ignore_ascii_case("true") {
            return (written, Some(true));
        }
        if verdict.text.eq_ignore_ascii_case("false") {
            return (written, Some(false));
        }
    }
    (tokens, None)
}

/// Tells an equation from a formula.
fn is_equation(tokens: &[Token], span: Span) -> bool {
    if !formula::is_formula(tokens) {
        return true;
    }
    // A term may start as a formula does, with a constant `T` or a constructor such as `<__/__>`.
    let calls_method = tokens.iter().any(|token| token.is("."));
    !calls_method && formula::parse(tokens, span).is_err()
}

/// Cuts `premise & premise => claim` into its parts.
fn equation(tokens: &[Token]) -> Result<SuiteStatement, Diagnostic> {
    phrase::check_balance(tokens)?;
    let (mut parts, claim) = match phrase::cut(tokens, &["=>"]) {
        (premises, Some(claim)) => (phrase::split(premises, &["&"]), claim),
        (claim, None) => (Vec::new(), claim),
    };
    parts.push(claim);
    Ok(SuiteStatement::Equation(parts.into_iter().map(<[Token]>::to_vec).collect()))
}
