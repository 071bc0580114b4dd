//! Loads a stored suite, and checks it against today's specification.

use std::path::Path;

use pertinent_select::Selection;
use pertinent_select::data::{Observing, as_asked, observe};
use pertinent_semantics::instance::Instance;
use pertinent_semantics::{FormulaTest, Model, Stop, Test};
use pertinent_spec::{
    ClassId, HASHES_AS, Head, MethodMeaning, OpenFormula, SAME_AS, Spec, Synchronisation, Term,
};
use pertinent_syntax::formula::Formula;
use pertinent_syntax::suite::{self, Annotations, Line, StatedHypothesis, Statement};
use pertinent_syntax::{Code, Diagnostic, FileId, Span, Token, limits};

use crate::Refusal;
use crate::files;

pub struct Suite {
    pub file: FileId,
    hypotheses: Vec<StatedHypothesis>,
    tests: Vec<(Stored, bool, Annotations, Span)>,
}

enum Stored {
    Formula(OpenFormula),
    /// Of a data type: the premises, then the claim.
    Equation(ClassId, Vec<Term>),
    /// Its names or sorts are not today's.
    Unfit(Diagnostic),
}

/// Reads an equation in the first of the data types in which it means something.
fn read_equation(spec: &mut Spec, parts: &[Vec<Token>], span: Span) -> Result<Stored, Diagnostic> {
    let mut first_error = None;
    for (class, data_type) in spec
        .data_types()
        .filter_map(|class| Some((class, spec.classes[class].data_type?)))
        .collect::<Vec<_>>()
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
    Err(first_error.unwrap_or(
        Diagnostic::new(Code::Sort, span, "this is no equation").help("write `term = term`"),
    ))
}

/// A premise that compares two values of a data type is put to the program's own equality.
fn add_comparisons(spec: &mut Spec, premises: &[Term]) {
    for part in premises.iter().flat_map(Term::subterms) {
        if let Head::Equal(sort) | Head::Differ(sort) = part.head
            && let Some(class) = spec.class_for(sort)
        {
            spec.add_comparison(class, MethodMeaning::Equality);
        }
    }
}

/// A stored equation as a test.
fn grounded(
    model: &Model,
    class: ClassId,
    terms: &[Term],
    span: Span,
    observing: &Observing,
) -> Result<Test, Diagnostic> {
    let (mut premises, (conditions, values, contexts)) = (terms.to_vec(), Default::default());
    let claim = premises.remove(terms.len() - 1);
    let instance =
        Instance { class, origin: Some(span), conditions, premises, claim, values, contexts };
    // What the program is asked may have parts that the axioms have settled.
    if !instance.is_true(model) {
        return Ok(Test::of_instance(instance));
    }
    let mut instance = as_asked(model, instance, true).ok_or_else(|| {
        Diagnostic::new(Code::Binding, span, "the program cannot be asked this")
            .help("it needs an operation that is not bound, and that the axioms give no value")
    })?;
    observe(model, &mut instance, observing.depth);
    Ok(Test::of_instance(instance))
}

/// What to do about a [`stale`] test.
pub const REPAIR_ADVICE: &str =
    "the suite is stale: `pertinent suite verify --repair` brings it up to date";

/// The error for a test that does not conform, with the first of its calls that cannot happen, if that is why.
pub fn stale(model: &Model, test: &Test, span: Span) -> Diagnostic {
    let marked = test.expected();
    let message =
        format!("this test is marked `{marked}`, but the specification makes it `{}`", !marked);
    let error = Diagnostic::new(Code::StaleTest, span, message);
    let Test::Formula(test) = test else { return error.label(String::new()) };
    let events = &test.formula.events;
    let happen = |count: &usize| {
        model.satisfies(&Formula::sequence(events[..=*count].to_vec())) != Ok(false)
    };
    let first = Vec::from_iter(0..events.len()).partition_point(happen);
    let label = events
        .get(first)
        .map(|event| format!("`{}` cannot happen", test.event_text(model.spec, event, false)));
    error.label(label.unwrap_or_default())
}

fn unevaluated(stop: &Stop, test: Span) -> Diagnostic {
    stop.diagnostic().related(test, "while evaluating this test")
}

impl Suite {
    pub fn read(path: &Path, spec: &mut Spec, focus: &[ClassId]) -> Result<Suite, Refusal> {
        Suite::read_keeping(path, spec, focus, &[])
    }

    /// Keeps the tests that a change of the specification can have made unreadable.
    pub fn read_as_far_as_it_fits(
        path: &Path,
        spec: &mut Spec,
        focus: &[ClassId],
    ) -> Result<Suite, Refusal> {
        Suite::read_keeping(path, spec, focus, &[Code::UnknownName, Code::Sort, Code::Module])
    }

    fn read_keeping(
        path: &Path,
        spec: &mut Spec,
        focus: &[ClassId],
        kept: &[Code],
    ) -> Result<Suite, Refusal> {
        let file = files::read(&mut spec.sources, path, files::SUITE_BYTES, None)?;
        Suite::parse(file, spec, focus, kept)
    }

    /// Keeps each test of a text that cannot be read, whatever the reason.
    pub fn parse_leniently(
        text: &str,
        spec: &mut Spec,
        focus: &[ClassId],
    ) -> Result<Suite, Refusal> {
        let kept = [
            Code::UnknownName,
            Code::Sort,
            Code::Module,
            Code::Ambiguous,
            Code::Syntax,
            Code::Limit,
        ];
        Suite::parse(spec.sources.add("<suite>", text), spec, focus, &kept)
    }

    fn parse(
        file: FileId,
        spec: &mut Spec,
        focus: &[ClassId],
        kept: &[Code],
    ) -> Result<Suite, Refusal> {
        // Reading a formula may add to the specification's own sources.
        let (sources, mut errors, mut tests) = (spec.sources.clone(), Vec::new(), Vec::new());
        let text = sources.text(file);
        for (_, meaning) in [(SAME_AS, MethodMeaning::Equality), (HASHES_AS, MethodMeaning::Hash)]
            .into_iter()
            .filter(|(name, _)| text.contains(&format!(".{name}")))
        {
            spec.concrete_classes()
                .collect::<Vec<_>>()
                .into_iter()
                .for_each(|class| spec.add_comparison(class, meaning));
        }
        let has_equations = spec.data_types().next().is_some();
        let hypotheses = suite::parse(
            &sources,
            file,
            has_equations,
            &mut errors,
            |Line { statement, expected, annotations, span }| {
                let unfit = |why: Diagnostic| {
                    if kept.contains(&why.code) { Ok(Stored::Unfit(why)) } else { Err(why) }
                };
                let formula = match statement {
                    Statement::Formula(formula) => formula,
                    Statement::Equation(_) if !expected => {
                        let error = Diagnostic::new(
                            Code::Syntax,
                            span,
                            "an equation is a test only if it is true",
                        );
                        return Err(error.help("write its negation"));
                    }
                    Statement::Equation(parts) => {
                        tests.push((
                            read_equation(spec, &parts, span).or_else(unfit)?,
                            expected,
                            annotations,
                            span,
                        ));
                        return Ok(());
                    }
                };
                if let Some(event) = formula
                    .all_events()
                    .into_iter()
                    .find(|event| matches!(event, Synchronisation::Join(..)))
                {
                    return Err(Diagnostic::new(
                        Code::Syntax,
                        event.calls()[0].span.to(event.calls()[1].span),
                        "a test cannot have `//`, `..` or `+` in an event",
                    )
                    .help(
                        "a program is called one method at a time; these operators are for `eval`",
                    ));
                }
                tests.push((
                    spec.read_formula(&formula, focus).map(Stored::Formula).or_else(unfit)?,
                    expected,
                    annotations,
                    span,
                ));
                Ok(())
            },
        );
        if errors.is_empty() { Ok(Suite { file, hypotheses, tests }) } else { Err(Refusal(errors)) }
    }

    pub fn spans(&self) -> impl Iterator<Item = Span> {
        self.tests.iter().map(|(.., span)| *span)
    }

    /// Each test with its values, whether or not it conforms.
    pub fn grounded(
        &self,
        model: &Model,
        observing: &Observing,
    ) -> impl Iterator<Item = Result<Test, Diagnostic>> {
        self.tests.iter().map(move |&(ref open, expected, ref annotations, span)| {
            let mut test = match open {
                Stored::Unfit(why) => return Err(why.clone()),
                Stored::Equation(class, terms) => grounded(model, *class, terms, span, observing)?,
                Stored::Formula(open) => FormulaTest::ground(model, open, expected)?
                    .map_err(|stop| unevaluated(&stop, span))?
                    .into(),
            };
            test.annotations_mut().clone_from(annotations);
            Ok(test)
        })
    }

    /// The tests, provided that each has the verdict which the specification now gives it.
    pub fn verified(&self, model: &Model, observing: &Observing) -> Result<Selection, Refusal> {
        let (mut tests, mut errors) = (Vec::new(), Vec::new());
        for (test, span) in self.grounded(model, observing).zip(self.spans()) {
            let judged = test.and_then(|test| match test.conforms(model) {
                Ok(true) => Ok(test),
                Ok(false) => Err(stale(model, &test, span).help(REPAIR_ADVICE)),
                Err(stop) => Err(unevaluated(&stop, span)),
            });
            match judged {
                Ok(test) => tests.push(test),
                Err(error) => errors.push(error),
            }
            if errors.len() == limits::ERRORS {
                break;
            }
        }
        if errors.is_empty() {
            Ok(Selection { tests, hypotheses: self.hypotheses.clone(), ..Selection::default() })
        } else {
            Err(Refusal(errors))
        }
    }
}
