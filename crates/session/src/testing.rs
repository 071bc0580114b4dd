//! The work of `pertinent test` for classes and data types. For each implementation it decides
//! which tests run, given `--shard` and `--changed`, and runs them. Then it updates the history.

use std::collections::HashSet;
use std::num::NonZeroUsize;
use std::time::{Duration, Instant};

use pertinent_drive::Deadline;
use pertinent_oracle::{RunOptions, Summary, TestOutcome, Verdict};
use pertinent_select::{Selection, plan_hypotheses};
use pertinent_semantics::Test;
use pertinent_spec::Spec;
use pertinent_syntax::{Code, Diagnostic};

use crate::bound_suite::{BoundSuite, LoadedProject};
use crate::history::{self, HistoryUpdate, PassHistory, TestKey};
use crate::project::Project;
use crate::run::{Demands, SuiteRun};
use crate::strategy::Strategy;
use crate::{InputErrors, Progress};

/// One of several parts into which a suite is split, to be run on different machines.
#[derive(Clone, Copy, Debug)]
pub struct Shard {
    /// Which part this is, counted from 1.
    pub number: usize,
    pub count: usize,
}

impl Shard {
    pub const WHOLE: Shard = Shard { number: 1, count: 1 };

    /// Does the item at this position belong to the part? Items are dealt out in turn.
    pub fn contains(self, position: usize) -> bool {
        position % self.count == self.number - 1
    }

    /// The items that belong to the part.
    pub fn of<T>(self, items: impl IntoIterator<Item = T>) -> Vec<T> {
        items.into_iter().skip(self.number - 1).step_by(self.count).collect()
    }
}

/// How the user wants the tests run.
pub struct Settings {
    /// How long one call may take.
    pub timeout: Duration,
    pub shrinks: bool,
    pub repeat: NonZeroUsize,
    /// How many processes run tests at once.
    pub jobs: usize,
    pub shard: Option<Shard>,
    pub only_changed: bool,
    pub is_strict: bool,
}

impl Settings {
    /// The key in the history of each test of a suite.
    fn keys(&self, suite: &BoundSuite) -> Vec<Option<TestKey>> {
        history::keys(suite, (self.repeat, self.timeout))
    }
}

/// The tests of one strategy, and what came of them.
pub struct StrategyRun<'a> {
    pub strategy: &'a Strategy,
    /// Its selection has only the tests that are to run.
    pub suite: BoundSuite<'a>,
    pub summary: Summary,
    /// For each test that is to run, its number in the whole suite.
    pub numbers: Vec<usize>,
    /// For each test that is to run, its key in the history. They are known only with `--changed`.
    pub keys: Vec<Option<TestKey>>,
    /// The tests that have passed before and so were left out, each with its number.
    pub unchanged: Vec<(usize, Test)>,
    unchanged_keys: Vec<TestKey>,
    of_other_shards: Vec<Test>,
    /// The time for selecting and running.
    pub seconds: f64,
}

impl<'a> StrategyRun<'a> {
    /// Sets aside the tests that are not to run. `passed` has the keys of the history.
    fn prepare(
        strategy: &'a Strategy,
        mut suite: BoundSuite<'a>,
        settings: &Settings,
        passed: &HashSet<TestKey>,
    ) -> Self {
        let keys = if settings.only_changed {
            settings.keys(&suite)
        } else {
            vec![None; suite.selection.tests.len()]
        };
        let tests = std::mem::take(&mut suite.selection.tests);
        let mut run = StrategyRun {
            strategy,
            suite,
            summary: Summary::default(),
            numbers: Vec::new(),
            keys: Vec::new(),
            unchanged: Vec::new(),
            unchanged_keys: Vec::new(),
            of_other_shards: Vec::new(),
            seconds: 0.0,
        };

        let shard = settings.shard.unwrap_or(Shard::WHOLE);
        for (position, (test, key)) in tests.into_iter().zip(keys).enumerate() {
            let number = position + 1;
            if !shard.contains(position) {
                run.of_other_shards.push(test);
            } else if let Some(key) = key.filter(|key| passed.contains(key)) {
                run.unchanged.push((number, test));
                run.unchanged_keys.push(key);
            } else {
                run.suite.selection.tests.push(test);
                run.numbers.push(number);
                run.keys.push(key);
            }
        }
        run
    }

    /// Runs the tests. `is_planned` says whether they were just selected by the default plan.
    fn run(
        &mut self,
        is_planned: bool,
        settings: &Settings,
        deadline: &Deadline,
        progress: &dyn Progress,
    ) -> Result<(), Diagnostic> {
        let started = Instant::now();
        let strategy = self.strategy;
        let BoundSuite { model, program, selection, max_calls, .. } = &mut self.suite;

        // A limit on a part of the suite would cut other tests than the same limit on the whole.
        let is_partial = settings.shard.is_some() || settings.only_changed;
        let options = RunOptions {
            shrink: settings.shrinks,
            max_calls: if is_partial { usize::MAX } else { *max_calls },
            repeat: settings.repeat.get(),
        };
        let left_out: Vec<&Test> =
            self.unchanged.iter().map(|(_, test)| test).chain(&self.of_other_shards).collect();
        let demands = Demands {
            // The parent's tests answer for the methods that `--parent` leaves out.
            every_method: is_planned && strategy.parent.is_none(),
            every_goal: settings.is_strict,
            left_out: &left_out,
            is_served: &|test, made| strategy.is_served(model, test, made),
        };
        let plan = is_planned.then_some(&strategy.options);
        let run =
            SuiteRun { model, tests: &selection.tests, options, plan, demands, deadline, progress };

        let mut drivers = Vec::new();
        for _ in 0..settings.jobs {
            let mut driver = program.driver(model);
            driver.deadline = deadline.clone();
            drivers.push(driver);
        }
        self.summary = run.on(&mut drivers, &mut selection.coverage)?;
        // Ending the processes is part of the time of the run.
        drop(drivers);

        self.summary.at_best = best_verdict(&selection.unmet);
        self.summary.is_excused = self.numbers.is_empty() && !left_out.is_empty();
        if is_planned {
            self.restate_hypotheses();
        }
        self.seconds += started.elapsed().as_secs_f64();
        Ok(())
    }

    /// Makes the hypotheses of the default plan speak only of the tests that have run, now or
    /// before.
    fn restate_hypotheses(&mut self) {
        let Selection { tests, hypotheses, .. } = &mut self.suite.selection;
        let unchanged = || self.unchanged.iter().map(|(_, test)| test);
        let run_now = tests
            .iter()
            .zip(&self.summary.outcomes)
            .filter(|(_, outcome)| **outcome != TestOutcome::NotRun)
            .map(|(test, _)| test);

        let of_plan = plan_hypotheses(tests.iter().chain(unchanged()).chain(&self.of_other_shards));
        let of_run = plan_hypotheses(run_now.chain(unchanged()));
        for (planned, actual) in of_plan.into_iter().zip(of_run) {
            if let Some(stated) = hypotheses.iter_mut().find(|stated| **stated == planned) {
                *stated = actual;
            }
        }
    }

    /// The warnings that bear on its verdict.
    fn warnings(&self, project: &Project) -> Vec<Diagnostic> {
        let BoundSuite { model, selection, .. } = &self.suite;
        let mut warnings = self.strategy.warnings(project, model, selection);
        for cause in &self.summary.unresolved {
            let warning = cause.clone().recoded(Code::Unanswered);
            warnings.push(warning.label("a call could not be judged"));
        }
        if let Some(error) = &self.summary.restart_error {
            warnings.push(error.clone().recoded(Code::Unusable).help(
                "the program's process had ended, and what it left behind kept the next test from \
                 beginning",
            ));
        }
        warnings
    }

    fn has_faults(&self) -> bool {
        !self.summary.failures.is_empty() || !self.summary.timeouts.is_empty()
    }

    /// Adds what this run has shown about each test to an update of the history.
    fn add_to(&self, update: &mut HistoryUpdate, settings: &Settings) {
        let summary = &self.summary;
        let keys = if settings.only_changed { &self.keys } else { &settings.keys(&self.suite) };
        let mut outcomes = Vec::new();
        for (key, outcome) in keys.iter().zip(&summary.outcomes) {
            outcomes.extend(key.map(|key| (key, outcome)));
        }
        outcomes.extend(self.unchanged_keys.iter().map(|&key| (key, &TestOutcome::Passed)));

        // A fault that takes other tests to show would hide if those were left out next time. So
        // would a shortfall of the whole run.
        let must_rerun_all = summary.failures.iter().any(|failure| failure.flaky || failure.shared)
            || (!summary.shortfalls.is_empty() && summary.halt.is_none());
        for (key, outcome) in outcomes {
            let has_passed = matches!(outcome, TestOutcome::Passed | TestOutcome::NotJudged(_));
            if !has_passed || must_rerun_all {
                update.to_rerun.insert(key);
            } else if settings.only_changed {
                update.passed.push(key);
            }
            if let TestOutcome::Failed(_) = outcome {
                update.failed.push(key);
            }
        }
    }
}

/// The best verdict that is still possible, given the errors for the purposes that have no test.
fn best_verdict(unmet: &[Diagnostic]) -> Option<Verdict> {
    let has = |code: Code| unmet.iter().any(|error| error.code == code);
    if has(Code::InconsistentPurpose) || has(Code::StaleTest) {
        Some(Verdict::Fail)
    } else if has(Code::UndecidedPurpose) {
        Some(Verdict::Undecided)
    } else {
        None
    }
}

/// One `test` command, with a run for each implementation.
pub struct Testing<'a> {
    loaded: &'a LoadedProject,
    settings: &'a Settings,
    pub runs: Vec<StrategyRun<'a>>,
    pub diagnostics: Vec<Diagnostic>,
}

impl<'a> Testing<'a> {
    /// Binds the program and selects the tests. The time since `started` counts for the first run.
    pub fn prepare(
        loaded: &'a LoadedProject,
        spec: &'a Spec,
        settings: &'a Settings,
        mut started: Instant,
    ) -> Result<Self, InputErrors> {
        let mut diagnostics = Vec::new();
        let mut passed = HashSet::new();
        if settings.only_changed {
            let (history, warning) = PassHistory::read(&loaded.project);
            passed = history.passed();
            diagnostics.extend(warning);
        }

        let mut runs = Vec::new();
        for strategy in &loaded.strategies {
            let suite = loaded.bind(strategy, spec, settings.timeout)?;
            let mut run = StrategyRun::prepare(strategy, suite, settings, &passed);
            run.seconds = started.elapsed().as_secs_f64();
            started = Instant::now();
            runs.push(run);
        }
        Ok(Testing { loaded, settings, runs, diagnostics })
    }

    pub fn run(&mut self, deadline: &Deadline, progress: &dyn Progress) -> Result<(), Diagnostic> {
        for run in &mut self.runs {
            let is_planned = run.strategy.is_default_plan() && !self.loaded.has_suite();
            let result = run.run(is_planned, self.settings, deadline, progress);
            progress.clear();
            result?;

            for warning in run.warnings(&self.loaded.project) {
                if !self.diagnostics.contains(&warning) {
                    self.diagnostics.push(warning);
                }
            }
        }

        // A run with no tests is undecided, unless another implementation had something to test.
        if self.runs.iter().any(|run| run.summary.calls > 0 || run.summary.is_excused) {
            for run in &mut self.runs {
                run.summary.is_excused |= run.numbers.is_empty();
            }
        }
        if let Err(error) = self.update_history() {
            self.diagnostics.push(error.recoded(Code::Unsaved));
        }
        Ok(())
    }

    /// Takes the tests that have not passed out of the history. With `--changed`, it also adds
    /// those that have passed.
    fn update_history(&self) -> Result<(), Diagnostic> {
        let project = &self.loaded.project;
        // Keys take time to work out, so a plain run does that only if the history may be wrong.
        let is_needed = self.settings.only_changed
            || (self.runs.iter().any(StrategyRun::has_faults) && PassHistory::exists(project));
        if !is_needed {
            return Ok(());
        }

        let mut update = HistoryUpdate::default();
        for run in &self.runs {
            run.add_to(&mut update, self.settings);
        }
        PassHistory::record(project, update)
    }

    /// A test for each failure, and for the first call that has hung.
    pub fn failing_tests(&self) -> Vec<Test> {
        let mut tests = Vec::new();
        for StrategyRun { suite, summary, .. } in &self.runs {
            let failed = summary.failures.iter().map(|failure| &failure.trace);
            for trace in failed.chain(summary.timeouts.first()) {
                let test = trace.test(&suite.model);
                if !tests.contains(&test) {
                    tests.push(test);
                }
            }
        }
        tests
    }
}
