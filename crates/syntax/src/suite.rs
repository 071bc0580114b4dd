//! Suite files (`.hml`): one test a line, with `;;@ key value` annotations.

mod annotation;

use crate::formula::{self, Written};
use crate::{Code, Diagnostic, FileId, Sources, Span, Token, lex, limits, phrase};

pub use annotation::{Annotation, HypothesisKind, Origin, StatedHypothesis};

/// The format version that is written, and the newest that is read.
pub const VERSION: u32 = 1;

pub const HYPOTHESIS: &str = "hypothesis";

/// Annotations that speak of the whole file, wherever they stand. Any other belongs to the next test.
pub const FILE_KEYS: &[&str] = &["version", HYPOTHESIS, "seed", "infeasible", "unresolved"];

pub type Annotations = Vec<Annotation>;

/// What a test says.
#[derive(Clone, Debug)]
pub enum Statement {
    Formula(Written),
    /// For a data type: the tokens of each premise, then of the claim.
    Equation(Vec<Vec<Token>>),
}

#[derive(Clone, Debug)]
pub struct Line {
    pub statement: Statement,
    pub expected: bool,
    pub annotations: Annotations,
    pub span: Span,
}

/// The key and the value of a line, if it is an annotation.
pub fn annotation(line: &str) -> Option<(&str, &str)> {
    let rest = line.trim().strip_prefix(";;@")?.trim();
    Some(
        rest.split_once(char::is_whitespace).map_or((rest, ""), |(key, value)| (key, value.trim())),
    )
}

/// Hands each test of a file to `each`, and returns the file's hypotheses. With `has_equations`, a line that
/// is no formula is a test of a data type.
pub fn parse(
    sources: &Sources,
    file: FileId,
    has_equations: bool,
    errors: &mut Vec<Diagnostic>,
    mut each: impl FnMut(Line) -> Result<(), Diagnostic>,
) -> Vec<StatedHypothesis> {
    lines(sources, file, errors, |span, pending, errors| {
        let before = errors.len();
        let tokens = lex(sources, span, errors);
        if !tokens.is_empty() && errors.len() == before {
            let span = phrase::span_of(&tokens, span);
            let annotations = std::mem::take(pending);
            let line = test(&tokens, span, has_equations).map(|(statement, expected)| Line {
                statement,
                expected,
                annotations,
                span,
            });
            errors.extend(line.and_then(&mut each).err());
        }
    })
}

/// Hands each line that is no annotation to `each`, with the annotations that no test has taken yet, and returns the
/// file's hypotheses.
pub fn lines(
    sources: &Sources,
    file: FileId,
    errors: &mut Vec<Diagnostic>,
    mut each: impl FnMut(Span, &mut Annotations, &mut Vec<Diagnostic>),
) -> Vec<StatedHypothesis> {
    let (mut hypotheses, mut pending) = (Vec::new(), Vec::new());
    let mut start = 0;
    for text in sources.text(file).split('\n') {
        let span = Span::new(file, start..start + text.len());
        start += text.len() + 1;
        if let Some((key, value)) = annotation(text) {
            if key == "version"
                && !value.parse().is_ok_and(|version: u32| (1..=VERSION).contains(&version))
            {
                let message = format!(
                    "this suite has format version `{value}`, and the newest known is {VERSION}"
                );
                errors.push(
                    Diagnostic::new(Code::Input, span, message)
                        .help("upgrade pertinent, or select the suite again"),
                );
                break;
            }
            if key == HYPOTHESIS {
                hypotheses.push(StatedHypothesis::read(value));
            } else if !FILE_KEYS.contains(&key) {
                pending.push(Annotation::read(key, value));
            }
            continue;
        }
        each(span, &mut pending, errors);
        if errors.len() >= limits::ERRORS || text.contains('\0') {
            break;
        }
    }
    hypotheses
}

fn test(
    tokens: &[Token],
    span: Span,
    has_equations: bool,
) -> Result<(Statement, bool), Diagnostic> {
    let is = |token: &Token, verdict: &str| token.text.eq_ignore_ascii_case(verdict);
    let equation = |tokens: &[Token]| -> Result<Statement, Diagnostic> {
        phrase::check_balance(tokens)?;
        let parts = match phrase::cut(tokens, &["=>"]) {
            (premises, Some(claim)) => {
                phrase::split(premises, &["&"]).into_iter().chain([claim]).collect()
            }
            (claim, None) => vec![claim],
        };
        Ok(Statement::Equation(parts.into_iter().map(<[Token]>::to_vec).collect()))
    };
    // A term may start as a formula does, with a constant `T` or a constructor such as `<__/__>`.
    let is_term = |tokens: &[Token]| {
        !tokens.iter().any(|token| token.is(".")) && formula::parse(tokens, span).is_err()
    };
    let is_equation =
        |tokens: &[Token]| has_equations && (!formula::is_formula(tokens) || is_term(tokens));
    match tokens {
        [written @ .., comma, verdict]
            if comma.is(",") && (is(verdict, "true") || is(verdict, "false")) =>
        {
            let statement = if is_equation(written) {
                equation(written)?
            } else {
                Statement::Formula(formula::parse(written, span)?)
            };
            Ok((statement, is(verdict, "true")))
        }
        _ if is_equation(tokens) => Ok((equation(tokens)?, true)),
        _ => Err(Diagnostic::new(
            Code::Syntax,
            span.after(),
            "expected `, true` or `, false` at the end of the test",
        )
        .help(
            "a test is one line: a formula, a comma, and whether the specification satisfies it",
        )),
    }
}
