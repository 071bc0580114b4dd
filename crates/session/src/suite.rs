//! A stored suite, and its check against today's specification.
//!
//! A suite is used in two stages. Reading resolves its names, and may add to the specification.
//! Grounding then evaluates its terms on a model, which gives tests. A test is *stale* if the
//! specification no longer gives it the verdict that the file records.

mod read;

use pertinent_select::Selection;
use pertinent_select::data::{Observing, as_asked, observe};
use pertinent_semantics::instance::Instance;
use pertinent_semantics::{FormulaTest, Model, Stop, Test};
use pertinent_spec::{ClassId, OpenFormula, Term};
use pertinent_syntax::formula::Formula;
use pertinent_syntax::suite::{Annotations, StatedHypothesis};
use pertinent_syntax::{Code, Diagnostic, FileId, Span, limits};

use crate::InputErrors;

/// What to do about a [`stale`] test.
pub const REPAIR_ADVICE: &str =
    "the suite is stale: `pertinent suite verify --repair` brings it up to date";

pub struct Suite {
    pub file: FileId,
    hypotheses: Vec<StatedHypothesis>,
    tests: Vec<StoredTest>,
}

struct StoredTest {
    body: StoredBody,
    /// The verdict that the file records.
    expected: bool,
    annotations: Annotations,
    span: Span,
}

enum StoredBody {
    Formula(OpenFormula),
    Equation(StoredEquation),
    /// The test could not be read against today's specification, for this reason.
    Unreadable(Diagnostic),
}

struct StoredEquation {
    /// The data type that it tests.
    class: ClassId,
    premises: Vec<Term>,
    claim: Term,
}

impl Suite {
    /// Where each test is written.
    pub fn spans(&self) -> impl Iterator<Item = Span> {
        self.tests.iter().map(|test| test.span)
    }

    /// Each test with its terms evaluated, whether or not it is stale.
    pub fn grounded(
        &self,
        model: &Model,
        observing: &Observing,
    ) -> impl Iterator<Item = Result<Test, Diagnostic>> {
        self.tests.iter().map(move |test| test.grounded(model, observing))
    }

    /// The tests, provided that none is stale.
    pub fn verified(&self, model: &Model, observing: &Observing) -> Result<Selection, InputErrors> {
        let mut tests = Vec::new();
        let mut errors = Vec::new();
        for stored in &self.tests {
            match stored.verified(model, observing) {
                Ok(test) => tests.push(test),
                Err(error) => errors.push(error),
            }
            if errors.len() == limits::ERRORS {
                break;
            }
        }
        if !errors.is_empty() {
            return Err(InputErrors(errors));
        }
        Ok(Selection { tests, hypotheses: self.hypotheses.clone(), ..Selection::default() })
    }
}

impl StoredTest {
    fn grounded(&self, model: &Model, observing: &Observing) -> Result<Test, Diagnostic> {
        let mut test = match &self.body {
            StoredBody::Unreadable(cause) => return Err(cause.clone()),
            StoredBody::Equation(equation) => {
                Test::of_instance(equation.instance(model, self.span, observing)?)
            }
            StoredBody::Formula(formula) => {
                let evaluated = FormulaTest::ground(model, formula, self.expected)?;
                Test::Formula(evaluated.map_err(|stop| self.unevaluated(&stop))?)
            }
        };
        test.annotations_mut().clone_from(&self.annotations);
        Ok(test)
    }

    fn verified(&self, model: &Model, observing: &Observing) -> Result<Test, Diagnostic> {
        let test = self.grounded(model, observing)?;
        match test.conforms(model) {
            Ok(true) => Ok(test),
            Ok(false) => Err(stale(model, &test, self.span).help(REPAIR_ADVICE)),
            Err(stop) => Err(self.unevaluated(&stop)),
        }
    }

    fn unevaluated(&self, stop: &Stop) -> Diagnostic {
        stop.diagnostic().related(self.span, "while evaluating this test")
    }
}

impl StoredEquation {
    /// The equation in the form in which the program is asked it. `span` is where it is written.
    fn instance(
        &self,
        model: &Model,
        span: Span,
        observing: &Observing,
    ) -> Result<Instance, Diagnostic> {
        let as_written = Instance {
            class: self.class,
            origin: Some(span),
            conditions: Vec::new(),
            premises: self.premises.clone(),
            claim: self.claim.clone(),
            values: Vec::new(),
            contexts: Vec::new(),
        };
        // A stale equation is never run, and is reported as it is written.
        if !as_written.is_true(model) {
            return Ok(as_written);
        }

        let Some(mut instance) = as_asked(model, as_written, true) else {
            return Err(Diagnostic::new(Code::Binding, span, "the program cannot be asked this")
                .help(
                    "it needs an operation that is not bound, and that the axioms give no value",
                ));
        };
        observe(model, &mut instance, observing.depth);
        Ok(instance)
    }
}

/// The error for a stale test. It names the first event that cannot happen, if there is one.
pub fn stale(model: &Model, test: &Test, span: Span) -> Diagnostic {
    let marked = test.expected();
    let message =
        format!("this test is marked `{marked}`, but the specification makes it `{}`", !marked);
    let label = test.as_formula().and_then(|test| first_impossible_event(model, test));
    Diagnostic::new(Code::StaleTest, span, message).label(label.unwrap_or_default())
}

fn first_impossible_event(model: &Model, test: &FormulaTest) -> Option<String> {
    let events = &test.formula.events;
    let can_happen_through = |last: &usize| {
        let prefix = Formula::sequence(events[..=*last].to_vec());
        model.satisfies(&prefix) != Ok(false)
    };
    // Once a prefix cannot happen, no longer one can, so a binary search finds the first.
    let positions: Vec<usize> = (0..events.len()).collect();
    let event = events.get(positions.partition_point(can_happen_through))?;
    Some(format!("`{}` cannot happen", test.event_text(model.spec, event, false)))
}
