//! Binds the program under test, and selects or reads the tests for it. `test`, `export`, `mutate`
//! and `coverage` all start with this.
//!
//! The two jobs depend on each other. The tests say which classes must be bound, and the program's
//! types limit the values that tests may use. So tests other than the default plan's are found once
//! with no limits, and again if the program turns out to have some.

mod classes;
mod fit;

use std::path::Path;
use std::time::Duration;

use pertinent_binding::{Binding, Config, TargetConfig};
use pertinent_drive::Program;
use pertinent_languages::find_toolchain;
use pertinent_select::{Selection, SelectionOptions, measure};
use pertinent_semantics::{Model, Test};
use pertinent_spec::{ClassId, Spec};
use pertinent_syntax::Diagnostic;

use crate::InputErrors;
use crate::probe;
use crate::project::Project;
use crate::strategy::Strategy;
use crate::suite::Suite;

/// Which tests the user has asked for.
pub struct TestChoice<'a> {
    /// One strategy for each implementation that is to be tested. There is at least one.
    pub strategies: Vec<Strategy>,
    /// A stored suite to take in place of a selection.
    pub suite: Option<&'a Path>,
    /// Whether `--focus` was given.
    pub names_focus: bool,
    /// Whether `--implementation` was given.
    pub names_implementation: bool,
}

/// A project with all that must be read for its tests. Reading may add to the specification, so it
/// comes before any model is made.
pub struct LoadedProject {
    pub project: Project,
    /// One strategy for each implementation that is to be tested. There is at least one.
    pub strategies: Vec<Strategy>,
    suite: Option<Suite>,
    names_focus: bool,
    names_implementation: bool,
}

/// A program that is ready to be called, and the tests for it.
pub struct BoundSuite<'a> {
    /// The specification, with values kept within the program's types.
    pub model: Model<'a>,
    pub program: Program<'a>,
    pub target: &'a TargetConfig,
    pub selection: Selection,
    /// The most calls that a run may make.
    pub max_calls: usize,
}

impl LoadedProject {
    pub fn new(project: Project, choice: TestChoice, spec: &mut Spec) -> Result<Self, InputErrors> {
        let TestChoice { strategies, suite, names_focus, names_implementation } = choice;
        let suite = match suite {
            Some(path) => Some(Suite::read(path, spec, &strategies[0].options.focus)?),
            None => None,
        };
        Ok(LoadedProject { project, strategies, suite, names_focus, names_implementation })
    }

    /// Do the tests come from a stored suite?
    pub fn has_suite(&self) -> bool {
        self.suite.is_some()
    }

    /// Binds the program for one of the strategies, and finds its tests.
    pub fn bind<'a>(
        &'a self,
        strategy: &'a Strategy,
        spec: &'a Spec,
        call_timeout: Duration,
    ) -> Result<BoundSuite<'a>, InputErrors> {
        let unlimited = self.project.model(spec)?;
        let target = self.target(strategy, spec)?;

        let early_tests = self.tests_before_binding(strategy, &unlimited)?;
        let known_tests = early_tests.as_ref().map(|selection| &selection.tests[..]);
        let options = self.options_for(strategy, spec, known_tests);
        let classes = classes::to_bind(&self.project, spec, &options, known_tests)?;
        let all_subtypes = options.scope.all_subtypes
            || classes::any_passes_subtype(spec, &options.scope, known_tests.unwrap_or_default());
        let config = Config { all_subtypes, ..strategy.config.clone() };

        // The program starts first, so that a mistake in the binding shows before any time goes
        // into the default plan.
        let folder = &self.project.folder;
        let start = |config: &Config| {
            Program::start(
                &unlimited,
                config,
                target,
                find_toolchain,
                folder,
                &classes,
                call_timeout,
            )
        };
        let mut program = start(&config)?;
        let mut ranges = unlimited.ranges.clone();
        program.binding.narrow(spec, &mut ranges);
        let model = Model::new(spec, ranges);

        // Only the default plan is cut to a budget of calls. Any other suite is run whole.
        let max_calls = if early_tests.is_some() { usize::MAX } else { options.max_calls };
        let mut selection = match early_tests {
            Some(tests) => {
                self.fitted(tests, strategy, &model, &program.binding, &options.focus)?
            }
            None => default_plan(strategy, &model, &unlimited, &program.binding)?,
        };

        if let Some(rebound) =
            probe::with_changes_in_place(&model, &config, &selection.tests, start)?
        {
            program = rebound;
        }
        let assumptions =
            probe::unbind_missing_comparisons(&model, &mut program, &selection.tests)?;
        selection.hypotheses.extend(assumptions);
        Ok(BoundSuite { model, program, target, selection, max_calls })
    }

    fn target<'a>(
        &self,
        strategy: &'a Strategy,
        spec: &Spec,
    ) -> Result<&'a TargetConfig, Diagnostic> {
        match &strategy.config.target {
            Some(target) if !strategy.config.bind.is_empty() => Ok(target),
            _ => {
                let class = strategy.options.focus.first().copied();
                Err(classes::unbound(&self.project, spec, class, "nothing is bound to a program"))
            }
        }
    }

    /// The tests, unless they are the default plan's. Other tests may call classes that only their
    /// file or their constraint names, so they are needed to know what to bind.
    fn tests_before_binding(
        &self,
        strategy: &Strategy,
        unlimited: &Model,
    ) -> Result<Option<Selection>, InputErrors> {
        let Some(suite) = &self.suite else {
            if strategy.is_default_plan() {
                return Ok(None);
            }
            return Ok(Some(strategy.select(unlimited)?));
        };

        let mut stored = suite.verified(unlimited, &strategy.options.observing)?;
        // With another implementation of a class, only the tests that call it are worth running.
        let is_first_strategy = std::ptr::eq(strategy, &self.strategies[0]);
        if self.names_implementation || !is_first_strategy {
            let focus = &strategy.options.focus;
            stored.tests.retain(|test| {
                classes::called_by(unlimited.spec, test).any(|class| focus.contains(&class))
            });
        }
        Ok(Some(stored))
    }

    /// The strategy's options. If the user has named no focus, it is the classes that tests call.
    fn options_for(
        &self,
        strategy: &Strategy,
        spec: &Spec,
        tests: Option<&[Test]>,
    ) -> SelectionOptions {
        let mut options = strategy.options.clone();
        if let Some(tests) = tests
            && !self.names_focus
        {
            let called: Vec<ClassId> =
                tests.iter().flat_map(|test| classes::called_by(spec, test)).collect();
            options.focus.retain(|class| called.contains(class));
        }
        options
    }

    /// Makes tests that were found with no limits fit the program's types, and works out what they
    /// cover. Stored tests cannot be changed, so one that does not fit is an error.
    fn fitted(
        &self,
        mut selection: Selection,
        strategy: &Strategy,
        model: &Model,
        binding: &Binding,
        focus: &[ClassId],
    ) -> Result<Selection, Diagnostic> {
        if self.has_suite() {
            for test in selection.tests.iter().filter_map(Test::as_formula) {
                fit::check_test(model.spec, binding, test)?;
            }
        } else if model.ranges.are_narrowed() {
            selection = strategy.select(model)?;
        }

        // With `--parent`, the coverage is already narrowed to what is tested again.
        if strategy.parent.is_none() {
            selection.coverage.entries = measure(model, focus, &selection.tests).entries;
        }
        if self.has_suite() {
            selection.coverage.read_goals(&mut selection.tests);
        }
        Ok(selection)
    }
}

fn default_plan(
    strategy: &Strategy,
    model: &Model,
    unlimited: &Model,
    binding: &Binding,
) -> Result<Selection, Diagnostic> {
    let selection = strategy.select(model)?;
    if model.ranges.are_narrowed() {
        fit::check_missed_axioms(strategy, unlimited, binding, &selection)?;
    }
    Ok(selection)
}
