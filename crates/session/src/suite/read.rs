//! Reads a suite file, and resolves its names against the specification.
//!
//! Each way of reading *tolerates* some kinds of error. A test with such an error is kept as
//! unreadable, so that `suite verify` can list and repair it. Any other error refuses the whole
//! file.

use std::path::Path;

use pertinent_spec::{
    ClassId, HASHES_AS, Head, MethodMeaning, ModuleId, SAME_AS, Spec, Synchronisation, Term,
};
use pertinent_syntax::suite::{self, SuiteLine, SuiteStatement};
use pertinent_syntax::{Code, Diagnostic, FileId, Span, Token};

use super::{StoredBody, StoredEquation, StoredTest, Suite};
use crate::InputErrors;
use crate::files;

/// The errors that a change of the specification can cause in a test that was right.
const OUTDATED: [Code; 3] = [Code::UnknownName, Code::Sort, Code::Module];
const ANY_MISREADING: [Code; 6] =
    [Code::UnknownName, Code::Sort, Code::Module, Code::Ambiguous, Code::Syntax, Code::Limit];

impl Suite {
    /// Reads a suite whose every test must be readable. `focus` has the classes that its tests may
    /// create without naming them.
    pub fn read(path: &Path, spec: &mut Spec, focus: &[ClassId]) -> Result<Suite, InputErrors> {
        let file = files::read(&mut spec.sources, path, files::SUITE_BYTES, None)?;
        parse(file, spec, focus, &[])
    }

    /// Reads a suite, and keeps the tests that a change of the specification has made unreadable.
    pub fn read_as_far_as_it_fits(
        path: &Path,
        spec: &mut Spec,
        focus: &[ClassId],
    ) -> Result<Suite, InputErrors> {
        let file = files::read(&mut spec.sources, path, files::SUITE_BYTES, None)?;
        parse(file, spec, focus, &OUTDATED)
    }

    /// Reads the text of a suite, and keeps each test that cannot be read, whatever the reason.
    pub fn parse_leniently(
        text: &str,
        spec: &mut Spec,
        focus: &[ClassId],
    ) -> Result<Suite, InputErrors> {
        let file = spec.sources.add("<suite>", text);
        parse(file, spec, focus, &ANY_MISREADING)
    }
}

fn parse(
    file: FileId,
    spec: &mut Spec,
    focus: &[ClassId],
    tolerated: &[Code],
) -> Result<Suite, InputErrors> {
    // Reading a formula may add to the specification's sources, so the parser gets a copy.
    let sources = spec.sources.clone();
    declare_mentioned_comparisons(spec, sources.text(file));

    let has_equations = spec.data_types().next().is_some();
    let mut errors = Vec::new();
    let mut tests = Vec::new();
    let hypotheses = suite::parse(&sources, file, has_equations, &mut errors, |line| {
        tests.push(read_test(spec, focus, line, tolerated)?);
        Ok(())
    });

    if !errors.is_empty() {
        return Err(InputErrors(errors));
    }
    Ok(Suite { file, hypotheses, tests })
}

/// Gives every class the built-in methods that compare objects, if the suite calls them. No
/// specification declares those methods.
fn declare_mentioned_comparisons(spec: &mut Spec, text: &str) {
    for (name, meaning) in [(SAME_AS, MethodMeaning::Equality), (HASHES_AS, MethodMeaning::Hash)] {
        if text.contains(&format!(".{name}")) {
            let classes: Vec<ClassId> = spec.concrete_classes().collect();
            for class in classes {
                spec.add_comparison(class, meaning);
            }
        }
    }
}

fn read_test(
    spec: &mut Spec,
    focus: &[ClassId],
    line: SuiteLine,
    tolerated: &[Code],
) -> Result<StoredTest, Diagnostic> {
    let SuiteLine { statement, expected, annotations, span } = line;
    check_can_be_run(&statement, expected, span)?;

    let body = match statement {
        SuiteStatement::Formula(formula) => {
            spec.read_formula(&formula, focus).map(StoredBody::Formula)
        }
        SuiteStatement::Equation(parts) => {
            read_equation(spec, &parts, span).map(StoredBody::Equation)
        }
    };
    let body = match body {
        Ok(body) => body,
        Err(error) if tolerated.contains(&error.code) => StoredBody::Unreadable(error),
        Err(error) => return Err(error),
    };
    Ok(StoredTest { body, expected, annotations, span })
}

/// Refuses what the notation allows, but no program could be tested with.
fn check_can_be_run(
    statement: &SuiteStatement,
    expected: bool,
    span: Span,
) -> Result<(), Diagnostic> {
    match statement {
        SuiteStatement::Equation(_) if expected => Ok(()),
        SuiteStatement::Equation(_) => {
            let message = "an equation is a test only if it is true";
            Err(Diagnostic::new(Code::Syntax, span, message).help("write its negation"))
        }
        SuiteStatement::Formula(formula) => {
            let mut events = formula.all_events().into_iter();
            let Some(join) = events.find(|event| matches!(event, Synchronisation::Join(..))) else {
                return Ok(());
            };
            let calls = join.calls();
            let message = "a test cannot have `//`, `..` or `+` in an event";
            Err(Diagnostic::new(Code::Syntax, calls[0].span.to(calls[1].span), message)
                .help("a program is called one method at a time; these operators are for `eval`"))
        }
    }
}

/// Reads the premises and then the claim of an equation. A suite does not say which data type an
/// equation is for, so it is the first in which all of the parts are boolean terms.
fn read_equation(
    spec: &mut Spec,
    parts: &[Vec<Token>],
    span: Span,
) -> Result<StoredEquation, Diagnostic> {
    let data_types: Vec<(ClassId, ModuleId)> = spec
        .data_types()
        .filter_map(|class| Some((class, spec.classes[class].data_type?.module)))
        .collect();

    let mut first_error = None;
    for (class, module) in data_types {
        let terms = parts.iter().map(|tokens| spec.read_term_in(module, tokens, span));
        let mut terms: Vec<Term> = match terms.collect() {
            Ok(terms) => terms,
            Err(error) => {
                first_error.get_or_insert(error);
                continue;
            }
        };
        if terms.iter().all(|term| term.sort == spec.boolean)
            && let Some(claim) = terms.pop()
        {
            declare_equalities_for(spec, &terms);
            return Ok(StoredEquation { class, premises: terms, claim });
        }
    }
    Err(first_error.unwrap_or_else(|| {
        Diagnostic::new(Code::Sort, span, "this is no equation").help("write `term = term`")
    }))
}

/// Declares the equality of each data type whose values a premise compares. Such a premise is put
/// to the program.
fn declare_equalities_for(spec: &mut Spec, premises: &[Term]) {
    for term in premises.iter().flat_map(Term::subterms) {
        if let Head::Equal(sort) | Head::Differ(sort) = term.head
            && let Some(class) = spec.class_for(sort)
        {
            spec.add_comparison(class, MethodMeaning::Equality);
        }
    }
}
