//! Loads a stored suite, and checks it against today's specification.

use std::path::Path;

use pertinent_select::Selection;
use pertinent_select::data::{Observing, as_asked, observe};
use pertinent_semantics::instance::Instance;
use pertinent_semantics::{Model, Test};
use pertinent_spec::{ClassId, HASHES_AS, Head, OpenFormula, Purpose, SAME_AS, Spec, Synchronisation, Term};
use pertinent_syntax::suite::{self, Annotations, Line, Subject};
use pertinent_syntax::{Code, Diagnostic, Span, Token, limits};

use crate::files;
use crate::output::Refusal;

pub struct Suite {
    header: Annotations,
    tests: Vec<(Stored, bool, Annotations, Span)>,
}

enum Stored {
    Formula(OpenFormula),
    /// Of a data type: the premises, then the claim.
    Equation(ClassId, Vec<Term>),
}

/// Reads an equation in the first of the data types in which it means something.
fn read_equation(spec: &mut Spec, parts: &[Vec<Token>], span: Span) -> Result<Stored, Diagnostic> {
    let mut first_error = None;
    for (class, data_type) in
        spec.data_types().filter_map(|class| Some((class, spec.classes[class].data_type?))).collect::<Vec<_>>()
    {
        match parts
            .iter()
            .map(|tokens| spec.read_term_in(data_type.module, tokens, span))
            .collect::<Result<Vec<Term>, _>>()
        {
            Ok(terms) if terms.iter().all(|term| term.sort == spec.boolean) => {
                add_comparisons(spec, &terms[..terms.len() - 1]);
                return Ok(Stored::Equation(class, terms));
            }
            Ok(_) => {}
            Err(error) => first_error = first_error.or(Some(error)),
        }
    }
    Err(first_error.unwrap_or(Diagnostic::new(Code::Sort, span, "this is no equation").help("write `term = term`")))
}

/// A premise that compares two values of a data type is put to the program's own equality.
fn add_comparisons(spec: &mut Spec, premises: &[Term]) {
    for part in premises.iter().flat_map(Term::subterms) {
        if let Head::Equal(sort) | Head::Differ(sort) = part.head
            && let Some(class) = spec.class_for(sort)
        {
            spec.add_comparison(class, Purpose::Equality);
        }
    }
}

/// A stored equation as a test, with its truth. One that the axioms leave open is taken to be true.
fn grounded(
    model: &Model,
    class: ClassId,
    terms: &[Term],
    span: Span,
    observing: &Observing,
) -> Result<(bool, Test), Diagnostic> {
    let (mut premises, (conditions, values, contexts)) = (terms.to_vec(), Default::default());
    let claim = premises.remove(terms.len() - 1);
    let truth =
        model.truth_of(&claim).unwrap_or(true) || premises.iter().any(|premise| model.truth_of(premise) == Some(false));
    let instance = Instance { class, origin: Some(span), conditions, premises, claim, values, contexts };
    let mut instance = as_asked(model, instance, true).ok_or_else(|| {
        Diagnostic::new(Code::Binding, span, "the program cannot be asked this")
            .help("it needs an operation that is not bound, and that the axioms give no value")
    })?;
    observe(model, &mut instance, observing.depth);
    Ok((truth, Test::of_instance(instance)))
}

impl Suite {
    pub fn read(path: &Path, spec: &mut Spec, focus: &[ClassId]) -> Result<Suite, Refusal> {
        let file = files::read(&mut spec.sources, path, files::SUITE_BYTES, None)?;
        // Reading a formula may add to the specification's own sources.
        let (sources, mut errors, mut tests) = (spec.sources.clone(), Vec::new(), Vec::new());
        let text = sources.text(file);
        for (_, purpose) in [(SAME_AS, Purpose::Equality), (HASHES_AS, Purpose::Hash)]
            .into_iter()
            .filter(|(name, _)| text.contains(&format!(".{name}")))
        {
            spec.concrete_classes()
                .collect::<Vec<_>>()
                .into_iter()
                .for_each(|class| spec.add_comparison(class, purpose));
        }
        let has_equations = spec.data_types().next().is_some();
        let header = suite::parse(
            &sources,
            file,
            has_equations,
            &mut errors,
            |Line { subject, expected, annotations, span }| {
                let formula = match subject {
                    Subject::Formula(formula) => formula,
                    Subject::Equation(parts) => {
                        tests.push((read_equation(spec, &parts, span)?, expected, annotations, span));
                        return Ok(());
                    }
                };
                if let Some(event) =
                    formula.all_events().into_iter().find(|event| matches!(event, Synchronisation::Join(..)))
                {
                    return Err(Diagnostic::new(
                        Code::Syntax,
                        event.calls()[0].span.to(event.calls()[1].span),
                        "a test cannot have `//`, `..` or `+` in an event",
                    )
                    .help("a program is called one method at a time; these operators are for `eval`"));
                }
                tests.push((Stored::Formula(spec.read_formula(&formula, focus)?), expected, annotations, span));
                Ok(())
            },
        );
        if errors.is_empty() { Ok(Suite { header, tests }) } else { Err(Refusal(errors)) }
    }

    /// The tests, provided that each has the verdict which the specification now gives it.
    pub fn verified(&self, model: &Model, observing: &Observing) -> Result<Selection, Refusal> {
        let (mut tests, mut errors) = (Vec::new(), Vec::new());
        for &(ref open, expected, ref annotations, span) in &self.tests {
            let evaluated = match open {
                Stored::Equation(..) if !expected => {
                    Err(Diagnostic::new(Code::Syntax, span, "an equation is a test only if it is true")
                        .help("write its negation"))
                }
                Stored::Equation(class, terms) => grounded(model, *class, terms, span, observing),
                Stored::Formula(open) => Test::ground(model, open, expected).and_then(|test| {
                    let judged = test.and_then(|test| Ok((model.satisfies(&test.formula)?, test)));
                    judged.map_err(|stop| stop.diagnostic().related(span, "while evaluating this test"))
                }),
            };
            match evaluated {
                Ok((truth, test)) if truth == expected => tests.push(Test { annotations: annotations.clone(), ..test }),
                Ok((truth, _)) => errors.push(
                    Diagnostic::new(Code::StaleTest, span, format!("this test is marked `{expected}`, but the specification makes it `{truth}`"))
                        .help("the suite is stale: verify it against the specification with `pertinent eval`, or select it again"),
                ),
                Err(error) => errors.push(error),
            }
            if errors.len() == limits::ERRORS {
                break;
            }
        }
        let hypotheses =
            self.header.iter().filter(|(key, _)| key == "hypothesis").map(|(_, value)| value.clone()).collect();
        if errors.is_empty() {
            Ok(Selection { tests, hypotheses, ..Selection::default() })
        } else {
            Err(Refusal(errors))
        }
    }
}
