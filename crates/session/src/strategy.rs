//! A strategy says how the tests for one binding are selected. It is what the flags and the plans
//! of `pertinent.toml` come to, and it hands the work to the crate `select`.

use std::sync::Arc;

use pertinent_analysis::{Diff, lint};
use pertinent_binding::Config;
use pertinent_purpose::{Reference, Way};
use pertinent_select::purpose::{self, ClassPurpose, ClassReference};
use pertinent_select::{
    Criterion, Hypothesis, Selection, SelectionOptions, Sink, Splitting, assumptions, cover, data,
    default_plan, increment, minimize, plan_hypotheses,
};
use pertinent_semantics::{Model, Test};
use pertinent_spec::{ClassId, MethodKind, Spec};
use pertinent_syntax::suite::{HypothesisKind, StatedHypothesis};
use pertinent_syntax::{Code, Diagnostic};

use crate::Progress;
use crate::project::Project;

/// How many events a suite may have if it must be held in memory, to be minimised, run or printed
/// as JSON. A loose constraint can give more than any machine holds.
const MOST_HELD_EVENTS: usize = 5_000_000;
/// Progress is reported once for this many tests of a constraint, since they can come by millions.
const TESTS_PER_UPDATE: usize = 64;

#[derive(Clone)]
pub enum SelectionMethod {
    Default,
    /// The formulas that satisfy the constraint of `--where`.
    Where(Hypothesis, Splitting),
    Cover(Criterion),
    Purposes(Vec<ClassPurpose>, Way),
}

/// The class of `--parent`. Its tests are reused for the classes in focus, which are its children.
#[derive(Clone)]
pub struct Parent {
    pub class: ClassId,
    /// How the parent's tests are selected. It is `None` if the constraint cannot be about the
    /// parent.
    pub method: Option<SelectionMethod>,
    /// For each class in focus, how it differs from the parent, and how its new tests are selected.
    pub children: Vec<(Diff, SelectionMethod)>,
}

#[derive(Clone)]
pub struct Strategy {
    pub options: SelectionOptions,
    /// The configuration, with each class bound to the implementation that is to be tested.
    pub config: Config,
    /// What sets it apart from the strategies for other implementations, if there are any.
    pub title: Option<String>,
    pub method: SelectionMethod,
    pub parent: Option<Parent>,
    pub minimize: bool,
    /// The warnings from reading the flags and the plan.
    pub warnings: Vec<Diagnostic>,
    pub progress: Arc<dyn Progress>,
}

impl SelectionMethod {
    /// Selects tests. Those of a constraint go to `sink` as they come. Any others are in the
    /// result.
    fn stream(
        &self,
        model: &Model,
        options: &SelectionOptions,
        progress: &dyn Progress,
        sink: Sink,
    ) -> Result<Selection, Diagnostic> {
        match self {
            SelectionMethod::Default => by_criterion(model, options, None),
            SelectionMethod::Cover(criterion) => by_criterion(model, options, Some(*criterion)),
            SelectionMethod::Purposes(purposes, way) => {
                purpose::select(model, options, purposes, *way)
            }
            SelectionMethod::Where(hypothesis, splitting) => {
                let mut count = 0usize;
                let mut counting_sink = |test| {
                    count += 1;
                    if count.is_multiple_of(TESTS_PER_UPDATE) {
                        progress.update(None, &|| format!("selecting: {count} tests so far"));
                    }
                    sink(test)
                };
                let selection = hypothesis.select(model, options, splitting, &mut counting_sink);
                progress.clear();
                let hypotheses = hypothesis.statements(model.spec, splitting);
                Ok(Selection { hypotheses, ..selection? })
            }
        }
    }

    /// Selects tests, and holds them all in the result.
    fn select(
        &self,
        model: &Model,
        options: &SelectionOptions,
        progress: &dyn Progress,
    ) -> Result<Selection, Diagnostic> {
        let mut streamed = Vec::new();
        let mut events = 0;
        let mut hold = |test: Test| {
            events += test.calls().count();
            streamed.push(test);
            if events > MOST_HELD_EVENTS { Err(too_large_to_hold()) } else { Ok(()) }
        };
        let mut selection = self.stream(model, options, progress, &mut hold)?;
        selection.tests.append(&mut streamed);
        Ok(selection)
    }
}

fn too_large_to_hold() -> Diagnostic {
    let message = format!(
        "the suite has more events than the limit of {MOST_HELD_EVENTS} that are held at once"
    );
    Diagnostic::new(Code::Limit, None, message)
        .help("narrow the constraint, or write the suite out with a plain `select -o FILE`")
}

/// The tests for a criterion, or with none the default plan. Classes and data types have different
/// selectors, so a focus with both is split between them.
fn by_criterion(
    model: &Model,
    options: &SelectionOptions,
    criterion: Option<Criterion>,
) -> Result<Selection, Diagnostic> {
    let (data_types, classes): (Vec<ClassId>, Vec<ClassId>) =
        options.focus.iter().partition(|&&class| model.spec.classes[class].data_type.is_some());
    let for_classes = || match criterion {
        Some(criterion) => cover(model, &share_of(options, &classes), criterion),
        None => default_plan(model, &share_of(options, &classes)),
    };
    let for_data_types = || data::select(model, &share_of(options, &data_types), criterion);

    // A focus of one kind goes to its selector even if the criterion does not suit it, since the
    // selector has the error for that.
    if data_types.is_empty() {
        return for_classes();
    }
    if classes.is_empty() {
        return for_data_types();
    }
    match criterion {
        Some(criterion) if !criterion.suits_data_types() => for_classes(),
        Some(criterion) if !criterion.suits_classes() => for_data_types(),
        _ => {
            let mut selection = for_classes()?;
            selection.append(for_data_types()?);
            Ok(selection)
        }
    }
}

/// The options for a part of the focus, with its share of the calls.
fn share_of(options: &SelectionOptions, part: &[ClassId]) -> SelectionOptions {
    let mut share = SelectionOptions { focus: part.to_vec(), ..options.clone() };
    if part.len() < options.focus.len() {
        share.max_calls = options.max_calls / options.focus.len() * part.len();
    }
    share
}

impl Parent {
    /// The tests for the children: those of the parent that are worth running again, and new ones.
    fn select(
        &self,
        model: &Model,
        options: &SelectionOptions,
        progress: &dyn Progress,
    ) -> Result<Selection, Diagnostic> {
        let options_for = |class| SelectionOptions {
            focus: vec![class],
            max_calls: options.max_calls / self.children.len().max(1),
            ..options.clone()
        };
        let inherited = match &self.method {
            Some(method) => {
                let parent_model = self.within_limits_of_children(model);
                method.select(&parent_model, &options_for(self.class), progress)?
            }
            None => Selection::default(),
        };

        let mut selection = Selection::default();
        for (diff, method) in &self.children {
            let select_new = |options: &SelectionOptions| method.select(model, options, progress);
            let is_plan = matches!(method, SelectionMethod::Default);
            let options = options_for(diff.child);
            selection.append(increment(model, diff, &inherited, &options, &select_new, is_plan)?);
        }

        if matches!(self.method, Some(SelectionMethod::Default)) {
            selection.hypotheses = plan_hypotheses(&selection.tests);
        }
        let relies_on_parent = self.children.iter().any(|(diff, _)| diff.untested.is_none());
        if relies_on_parent {
            let parent = &model.spec.classes[self.class].name;
            selection.hypotheses.push(HypothesisKind::Incrementality.that(format!(
                "`{parent}` passes its own tests, and what is kept of it behaves as it does there"
            )));
        }
        Ok(selection)
    }

    /// A model in which the parent's methods have the limits of the children's. The parent's tests
    /// must keep within the types of the program that they are to run on.
    fn within_limits_of_children<'s>(&self, model: &Model<'s>) -> Model<'s> {
        let mut ranges = model.ranges.clone();
        for (diff, _) in &self.children {
            for parent_method in model.spec.callable(self.class) {
                if let Some(child_method) = diff.counterpart(parent_method) {
                    ranges.limit_like(parent_method, child_method);
                }
            }
        }
        Model::new(model.spec, ranges)
    }
}

impl Strategy {
    pub fn is_default_plan(&self) -> bool {
        matches!(self.method, SelectionMethod::Default)
    }

    /// A program has made the calls `made` in place of those of `test`. Do they still meet the
    /// purposes that the test was selected for?
    pub fn is_served(&self, model: &Model, test: &Test, made: &Test) -> bool {
        let SelectionMethod::Purposes(purposes, _) = &self.method else { return true };
        let was_selected_for = |purpose: &ClassPurpose| {
            let mut names =
                test.annotations().iter().filter_map(|annotation| annotation.as_purpose());
            names.any(|name| *name == purpose.automaton.name)
        };
        let reference = ClassReference { model, options: &self.options };
        purposes
            .iter()
            .filter(|purpose| was_selected_for(purpose))
            .all(|purpose| reference.refines(made, purpose) == Ok(true))
    }

    /// The hypotheses to write ahead of the tests, if the tests can be written as they come.
    pub fn hypotheses_if_streaming(&self, spec: &Spec) -> Option<Vec<StatedHypothesis>> {
        let SelectionMethod::Where(hypothesis, splitting) = &self.method else { return None };
        // Both of these need the whole suite.
        if self.minimize || self.parent.is_some() {
            return None;
        }
        let mut hypotheses = hypothesis.statements(spec, splitting);
        hypotheses.extend(assumptions(spec, &self.options.focus));
        Some(hypotheses)
    }

    /// Selects, and gives each test to `sink`. It is only for a strategy that has
    /// [`Strategy::hypotheses_if_streaming`].
    pub fn stream(&self, model: &Model, sink: Sink) -> Result<Selection, Diagnostic> {
        self.method.stream(model, &self.options, &*self.progress, sink)
    }

    pub fn select(&self, model: &Model) -> Result<Selection, Diagnostic> {
        let mut selection = match &self.parent {
            Some(parent) => parent.select(model, &self.options, &*self.progress)?,
            None => self.method.select(model, &self.options, &*self.progress)?,
        };
        selection.hypotheses.extend(assumptions(model.spec, &self.options.focus));
        if self.minimize {
            selection.tests = minimized(selection.tests);
        }
        Ok(selection)
    }

    /// The warnings that bear on a selection. They include those about the specification itself,
    /// since a slip there can blame a correct program.
    pub fn warnings(
        &self,
        project: &Project,
        model: &Model,
        selection: &Selection,
    ) -> Vec<Diagnostic> {
        let mut warnings = [&project.warnings[..], &self.warnings, &selection.unmet].concat();

        let slips = lint(model, false).into_iter();
        // A missing case matters only if a call comes to it, and then it is among the unanswered.
        warnings.extend(slips.filter(|warning| warning.code != Code::MissingCase));
        for cause in &selection.unanswered {
            let warning = cause.clone().recoded(Code::Unanswered);
            warnings.push(warning.label("calls that come to this were left out"));
        }

        if let Some(reason) = selection.disagreements.first() {
            let message = format!("a proposed test was dropped, because {reason}");
            let warning = Diagnostic::new(Code::Internal, None, message)
                .help("the suite is sound without it; please report this");
            warnings.push(warning);
        }
        warnings
    }

    /// A line that says why a selection may be empty.
    pub fn no_tests(&self, spec: &Spec) -> &'static str {
        let focus = &self.options.focus;
        if focus.is_empty() {
            return "there is no class to test\n";
        }
        if self.is_default_plan() && focus.iter().all(|&class| has_bare_creation(spec, class)) {
            return "no test was selected: a creation method needs an axiom before any other can \
                    be called\n";
        }
        if self.parent.is_some() {
            return "no test was selected: nothing that the tests call differs from the parent\n";
        }
        match self.method {
            SelectionMethod::Where(..) => {
                "no test was selected: no formula satisfies the constraint, or none has a \
                 subdomain that was resolved\n"
            }
            SelectionMethod::Purposes(..) => "no test was selected\n",
            SelectionMethod::Cover(_) => "no test was selected: no call can be made\n",
            SelectionMethod::Default => {
                "no test was selected: no call can be made, or `--max-calls` is too small\n"
            }
        }
    }
}

/// The tests without the formulas that others imply. Equations are all kept, and come last.
fn minimized(tests: Vec<Test>) -> Vec<Test> {
    let mut formulas = Vec::new();
    let mut equations = Vec::new();
    for test in tests {
        match test {
            Test::Formula(formula) => formulas.push(formula),
            Test::Equation(_) => equations.push(test),
        }
    }
    minimize(formulas).into_iter().map(Test::from).chain(equations).collect()
}

/// Does a class have a creation method with no axiom, as the skeleton of `init` does?
fn has_bare_creation(spec: &Spec, class: ClassId) -> bool {
    let class = &spec.classes[class];
    let mut methods = class.methods.iter().map(|&method| &spec.methods[method]);
    class.data_type.is_none()
        && methods.any(|method| method.kind == MethodKind::Creation && method.axioms.is_empty())
}

/// The warning for a command that takes only the first of several strategies.
pub fn only_first(strategies: &[Strategy], command: &str) -> Option<Diagnostic> {
    let [first, _, ..] = strategies else { return None };
    let message = format!("these tests are only for {}", first.title.as_ref()?);
    let help = format!("{command} each of the other implementations with `--implementation`");
    Some(Diagnostic::new(Code::Ignored, None, message).help(help))
}
