//! Selection under the user's hypotheses: a constraint says which formulas stand for all
//! (regularity), and one test stands for each of their subdomains (uniformity). This is the method
//! of chapters 5 to 7 of Barbey, *Test Selection for Specification-Based Unit Testing of
//! Object-Oriented Software Based on Formal Specifications*.
//!
//! A *form* is a formula whose events are chosen and whose values are still variables. A
//! *subdomain* of a form is the set of values for which each event fires by the same axioms, or is
//! refused. A *preamble* is a sequence of calls that builds the objects which a form uses and does
//! not create.
//!
//! Forms are generated in batches, decomposed on all cores, and handed on in order. So the output
//! does not depend on the number of threads, and no more than one batch is held.

mod counts;
mod decompose;
mod describe;
mod form;
mod generate;
mod instantiate;
mod preamble;
mod problem;
mod resolve;
mod tree;

use std::ops::ControlFlow;
use std::sync::OnceLock;

use pertinent_analysis::{TestScope, can_refuse, least_tokens};
use pertinent_semantics::{Model, State, Stop, Test, Unfolding};
use pertinent_spec::{ClassId, MethodId, Spec, Variable};
use pertinent_syntax::suite::{HypothesisKind, StatedHypothesis};
use pertinent_syntax::{Code, Diagnostic, Span, constraint, lex};
use rayon::ThreadPool;
use rayon::prelude::*;

use crate::pairwise::pairwise;
use crate::{Selection, SelectionOptions, Sink, Tally};
use decompose::Choice;
use form::Form;
use generate::FormulaGenerator;
use instantiate::Subdomain;
use problem::{Problem, ROOT, Vocabulary, class_of};

/// The forms in one batch: enough to keep the cores busy, and few enough to hold all their tests.
const BATCH: usize = 256;
/// The stack of each thread, which is enough for the deepest term that the limits on input allow.
const STACK_BYTES: usize = 16 << 20;
/// How many evaluations with no answer are passed on for one form. More would mostly repeat them.
const STOPS_PER_FORM: usize = 4;

/// A constraint, resolved for each class of the focus that it can be about.
#[derive(Clone)]
pub struct Hypothesis {
    span: Span,
    problems: Vec<Problem>,
}

/// How finely forms are split.
#[derive(Clone, Debug, Default)]
pub struct Splitting {
    pub unfolding: Unfolding,
    /// Whether a subdomain also gets a test beside each of its comparisons.
    pub boundaries: bool,
}

impl Hypothesis {
    /// Reads the constraint that stands at `span` in the specification's sources.
    pub fn read(
        spec: &mut Spec,
        span: Span,
        focus: &[ClassId],
    ) -> Result<Hypothesis, Vec<Diagnostic>> {
        let mut errors = Vec::new();
        let tokens = lex(&spec.sources, span, &mut errors);
        if !errors.is_empty() {
            return Err(errors);
        }
        let atoms = constraint::parse(&tokens, span).map_err(|error| vec![error])?;
        let problems = resolve::resolve(spec, &atoms, span, focus).map_err(|error| vec![error])?;
        Ok(Hypothesis { span, problems })
    }

    /// What must be true of a program for a pass to mean that it is correct.
    pub fn statements(&self, spec: &Spec, splitting: &Splitting) -> Vec<StatedHypothesis> {
        let constraint = spec.sources.excerpt(self.span);
        let tested = if splitting.boundaries {
            "one value of a subdomain and its boundaries"
        } else {
            "one value of a subdomain"
        };
        let unfolded = unfolding_clause(spec, &splitting.unfolding);
        vec![
            HypothesisKind::Regularity.that(format!(
                "a program that is right on the formulas f with `{constraint}` is right on all"
            )),
            HypothesisKind::Uniformity.that(format!(
                "a formula that is right for {tested} is right for all its values{unfolded}"
            )),
        ]
    }

    /// Hands the tests to `sink` in order, and returns a selection that has only their account.
    pub fn select(
        &self,
        model: &Model,
        options: &SelectionOptions,
        splitting: &Splitting,
        sink: Sink,
    ) -> Result<Selection, Diagnostic> {
        let spec = model.spec;
        let start = model.engine().start().map_err(|stop| stop.diagnostic())?;
        let least = least_tokens(spec);
        let refusing: Vec<_> = spec.methods.ids().map(|_| OnceLock::new()).collect();
        let context_of = |problem: &Problem| FormContext {
            model,
            offer: &options.scope,
            seed: options.seed,
            unfolding: splitting.unfolding.opens_anything().then_some(&splitting.unfolding),
            boundaries: splitting.boundaries,
            start: start.clone(),
            least: least.clone(),
            refusing: &refusing,
            vocabulary: problem.vocabulary.clone(),
        };

        // Every problem is checked before the first test is handed on.
        let mut problems = self.problems.clone();
        for problem in &mut problems {
            for reach in 0..problem.vocabulary.reaches.len() {
                // Choosing a `reach` adds events to the problem, so each needs a new context.
                context_of(problem).choose_reach(problem, reach)?;
            }
            FormulaGenerator::new(spec, problem).check_bounded()?;
        }

        let mut runner = BatchRunner::new(sink)?;
        for problem in &problems {
            runner.run_problem(problem, &context_of(problem))?;
        }
        let BatchRunner { mut selection, tally, .. } = runner;
        selection.coverage.tally = Some(tally);
        Ok(selection)
    }
}

/// The end of a hypothesis that says what is unfolded. It is empty if nothing is.
fn unfolding_clause(spec: &Spec, unfolding: &Unfolding) -> String {
    let mut opened = Vec::new();
    for &(function, depth) in &unfolding.operations {
        opened.push(format!("`{}` to depth {depth}", spec.functions[function].name()));
    }
    opened.dedup();
    if unfolding.depth > 0 {
        opened.push(format!("conditions to depth {}", unfolding.depth));
    }

    if opened.is_empty() {
        return String::new();
    }
    format!(", with {} unfolded", opened.join(" and "))
}

/// Turns batches of forms into tests on all cores, and keeps the account of them.
struct BatchRunner<'s> {
    pool: ThreadPool,
    sink: Sink<'s>,
    selection: Selection,
    tally: Tally,
}

impl<'s> BatchRunner<'s> {
    fn new(sink: Sink<'s>) -> Result<Self, Diagnostic> {
        let pool = rayon::ThreadPoolBuilder::new().stack_size(STACK_BYTES).build();
        let pool = pool.map_err(|error| {
            Diagnostic::new(Code::Limit, None, format!("cannot start threads: {error}"))
                .help("set RAYON_NUM_THREADS to a smaller number")
        })?;
        let tally = Tally { what: "subdomains", ..Tally::default() };
        Ok(BatchRunner { pool, sink, selection: Selection::default(), tally })
    }

    /// Generates every form of a problem, and hands their tests on.
    fn run_problem(&mut self, problem: &Problem, context: &FormContext) -> Result<(), Diagnostic> {
        let spec = context.model.spec;
        let mut generator = FormulaGenerator::new(spec, problem);
        if !generator.prepare(context.seed) {
            return Ok(());
        }

        let mut batch = Vec::new();
        let mut result = Ok(());
        _ = generator.for_each_formula(&mut |trees, letters| {
            batch.extend(Form::all(spec, problem, &trees[ROOT], letters));
            if batch.len() >= BATCH {
                result = self.run_batch(&mut batch, context);
            }
            if result.is_ok() { ControlFlow::Continue(()) } else { ControlFlow::Break(()) }
        });
        result?;
        self.run_batch(&mut batch, context)
    }

    /// Empties `batch`, and hands the tests of its forms on in order.
    fn run_batch(
        &mut self,
        batch: &mut Vec<Form>,
        context: &FormContext,
    ) -> Result<(), Diagnostic> {
        let results: Vec<Result<FormTests, Diagnostic>> =
            self.pool.install(|| batch.par_drain(..).map(|form| context.tests_of(form)).collect());

        for result in results {
            let FormTests { tests, tally, stops } = result?;
            self.tally.add(tally);
            for stop in stops {
                if matches!(stop, Stop::Restless { .. }) {
                    return Err(stop.diagnostic());
                }
                self.selection.leave_unanswered(stop.diagnostic());
            }
            for test in tests {
                (self.sink)(test)?;
            }
        }
        Ok(())
    }
}

/// What the work on every form of one problem needs. The threads share it.
struct FormContext<'m> {
    model: &'m Model<'m>,
    /// The classes whose objects a test may pass as arguments.
    offer: &'m TestScope,
    seed: u64,
    /// The unfolding, if it opens anything.
    unfolding: Option<&'m Unfolding>,
    boundaries: bool,
    /// The states in which a test can start.
    start: Vec<State>,
    /// For each place, the fewest tokens that it can hold.
    least: Vec<usize>,
    /// For each method, whether an event of it might not fire. It is worked out when first needed.
    refusing: &'m [OnceLock<bool>],
    vocabulary: Vocabulary,
}

/// The tests of one form, with their account.
#[derive(Default)]
struct FormTests {
    tests: Vec<Test>,
    tally: Tally,
    /// The evaluations that gave no answer.
    stops: Vec<Stop>,
}

impl FormContext<'_> {
    fn can_refuse(&self, method: MethodId) -> bool {
        let all_given = (1 << self.model.spec.methods[method].parameters.len()) - 1;
        *self.refusing[method.0 as usize]
            .get_or_init(|| can_refuse(self.model, &self.least, method, all_given))
    }

    /// The tests of a form, for enough choices of classes for its unbuilt objects that any two
    /// choices meet.
    fn tests_of(&self, form: Form) -> Result<FormTests, Diagnostic> {
        let mut columns = Vec::new();
        for variable in form.unbuilt(self.model) {
            let classes = self.classes_to_create(&form.variables[variable])?;
            columns.push(classes.into_iter().map(|class| (variable, class)).collect());
        }
        let combinations = pairwise(&columns);

        let text = form.text(self.model.spec);
        let mut found = FormTests::default();
        for (form, objects) in std::iter::repeat_n(form, combinations.len()).zip(combinations) {
            self.add_tests(form, &text, &objects, &mut found);
        }
        Ok(found)
    }

    /// The classes of which a preamble may create the object for a variable.
    fn classes_to_create(&self, variable: &Variable) -> Result<Vec<ClassId>, Diagnostic> {
        let spec = self.model.spec;
        let mut classes = self.offer.classes_for(spec, variable.sort);
        if classes.is_empty()
            && let Some(class) = class_of(spec, variable.sort)
            && spec.classes[class].concrete
        {
            classes.push(class);
        }
        classes.retain(|&class| !spec.classes[class].singleton);

        if classes.is_empty() {
            let sort = &spec.sorts[variable.sort].name;
            let message = format!("no object can be created for `{}`, a `{sort}`", variable.name);
            return Err(Diagnostic::new(Code::Constraint, variable.span, message).help(
                "write the name of a static object in its place, or declare a class of that type",
            ));
        }
        Ok(classes)
    }

    /// Adds the tests of each subdomain of a form, whose text is `text`, and tallies the
    /// subdomains. `objects` has each variable that needs a preamble, with its class.
    fn add_tests(
        &self,
        mut form: Form,
        text: &str,
        objects: &[(usize, ClassId)],
        found: &mut FormTests,
    ) {
        let spec = self.model.spec;
        let name = |label: &[Choice]| format!("{text}: {}", describe::path(spec, label));
        let prepared = self.decompose_with_preambles(&mut form, objects);

        for (label, (preamble, worlds)) in &prepared.subdomains {
            let subdomain = Subdomain { form: &form, text, label, preamble, worlds };
            let mut tests = self.instantiate(&subdomain);
            match tests.first_mut() {
                Some(test) => found.tally.cover(&mut test.tallied, name(label)),
                None => found.tally.leave_unresolved(|| name(label)),
            }
            found.tests.extend(tests.into_iter().map(Test::from));
        }
        for label in &prepared.unreached {
            found.tally.leave_unresolved(|| name(label));
        }

        // A subdomain that was not found is infeasible only if the search reached no bound.
        let mut known: Vec<_> = prepared.subdomains.keys().chain(&prepared.unreached).collect();
        known.sort();
        let absent = describe::absent(spec, &known, &|method| self.can_refuse(method));
        match (known.is_empty(), prepared.is_partial) {
            (true, true) => found.tally.leave_unresolved(|| text.to_owned()),
            (true, false) => found.tally.infeasible += 1,
            (false, false) => found.tally.infeasible += absent.len(),
            (false, true) => {
                for label in &absent {
                    found.tally.leave_unresolved(|| name(label));
                }
            }
        }
        found.stops.extend(prepared.stops.into_iter().take(STOPS_PER_FORM));
    }
}
