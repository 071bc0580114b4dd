//! The work of `pertinent test` for classes and data types: which tests of a bench run, and what is kept afterwards.

use std::collections::HashSet;
use std::num::NonZeroUsize;
use std::time::{Duration, Instant};

use pertinent_drive::Deadline;
use pertinent_oracle::{RunOptions, Summary, TestOutcome, Verdict};
use pertinent_select::{Selection, plan_hypotheses};
use pertinent_semantics::Test;
use pertinent_spec::Spec;
use pertinent_syntax::{Code, Diagnostic};

use crate::bench::{Bench, Loaded};
use crate::history::{self, History, Key, Results};
use crate::project::Project;
use crate::run::{Demands, Run};
use crate::strategy::Strategy;
use crate::{Progress, Refusal};

/// How the user wants the tests run.
pub struct Settings {
    /// For one call.
    pub timeout: Duration,
    pub shrinks: bool,
    pub repeat: NonZeroUsize,
    pub jobs: usize,
    /// Which part to run, from 1, and of how many.
    pub shard: Option<(usize, usize)>,
    pub only_changed: bool,
    pub is_strict: bool,
}

/// The tests of one strategy, and what came of them.
pub struct Ran<'a> {
    pub strategy: &'a Strategy,
    /// It has only the tests that were to run.
    pub bench: Bench<'a>,
    pub summary: Summary,
    /// For each of those tests, its number in the whole suite and its key in the history.
    pub numbers: Vec<usize>,
    pub keys: Vec<Option<Key>>,
    /// The tests that have passed before and so were left out, with their numbers; and their keys.
    pub unchanged: Vec<(usize, Test)>,
    unchanged_keys: Vec<Key>,
    of_other_shards: Vec<Test>,
    pub seconds: f64,
}

/// One `test` command: a run for each implementation.
pub struct Testing<'a> {
    loaded: &'a Loaded,
    settings: &'a Settings,
    pub runs: Vec<Ran<'a>>,
    pub diagnostics: Vec<Diagnostic>,
}

impl Settings {
    fn keys(&self, bench: &Bench) -> Vec<Option<Key>> {
        history::keys(bench, (self.repeat, self.timeout))
    }
}

/// The best verdict that a selection leaves possible, if some purpose has no test.
fn best_verdict(unmet: &[Diagnostic]) -> Option<Verdict> {
    let has = |code: Code| unmet.iter().any(|why| why.code == code);
    if has(Code::InconsistentPurpose) || has(Code::StaleTest) {
        return Some(Verdict::Fail);
    }
    has(Code::UndecidedPurpose).then_some(Verdict::Undecided)
}

impl<'a> Ran<'a> {
    /// Sets aside the tests that are not to run. `passed` has the keys of the history.
    fn prepare(
        strategy: &'a Strategy,
        mut bench: Bench<'a>,
        settings: &Settings,
        passed: &HashSet<Key>,
    ) -> Ran<'a> {
        let (part, parts) = settings.shard.unwrap_or((1, 1));
        let keys = if settings.only_changed {
            settings.keys(&bench)
        } else {
            vec![None; bench.selection.tests.len()]
        };
        let tests = std::mem::take(&mut bench.selection.tests);
        let (summary, numbers, kept_keys, unchanged, unchanged_keys, of_other_shards) =
            Default::default();
        let mut ran = Ran {
            strategy,
            bench,
            summary,
            numbers,
            keys: kept_keys,
            unchanged,
            unchanged_keys,
            of_other_shards,
            seconds: 0.0,
        };
        for (position, (test, key)) in tests.into_iter().zip(keys).enumerate() {
            match key {
                _ if position % parts != part - 1 => ran.of_other_shards.push(test),
                Some(key) if passed.contains(&key) => {
                    ran.unchanged.push((position + 1, test));
                    ran.unchanged_keys.push(key);
                }
                _ => {
                    ran.bench.selection.tests.push(test);
                    ran.numbers.push(position + 1);
                    ran.keys.push(key);
                }
            }
        }
        ran
    }

    fn run(
        &mut self,
        is_planned: bool,
        settings: &Settings,
        deadline: &Deadline,
        progress: &dyn Progress,
    ) -> Result<(), Diagnostic> {
        let (started, strategy) = (Instant::now(), self.strategy);
        let Bench { model, program, selection, max_calls, .. } = &mut self.bench;
        // A limit on some of the tests would leave out others than one on the whole.
        let is_partial = settings.shard.is_some() || settings.only_changed;
        let max_calls = if is_partial { usize::MAX } else { *max_calls };
        let left_out: Vec<&Test> =
            self.unchanged.iter().map(|(_, test)| test).chain(&self.of_other_shards).collect();
        let run = Run {
            model,
            tests: &selection.tests,
            options: RunOptions {
                shrink: settings.shrinks,
                max_calls,
                repeat: settings.repeat.get(),
            },
            plan: is_planned.then_some(&strategy.options),
            demands: Demands {
                // What `--parent` leaves out, the parent's tests answer for.
                every_method: is_planned && strategy.parent.is_none(),
                every_goal: settings.is_strict,
                left_out: &left_out,
                is_served: &|test, made| strategy.is_served(model, test, made),
            },
            deadline,
            progress,
        };
        let mut drivers: Vec<_> = (0..settings.jobs).map(|_| program.driver(model)).collect();
        drivers.iter_mut().for_each(|driver| driver.deadline = deadline.clone());
        self.summary = run.on(&mut drivers, &mut selection.coverage)?;
        drop(drivers);
        self.summary.at_best = best_verdict(&selection.unmet);
        self.summary.is_excused = self.numbers.is_empty() && !left_out.is_empty();
        if is_planned {
            self.restate_hypotheses();
        }
        self.seconds += started.elapsed().as_secs_f64();
        Ok(())
    }

    /// Makes the hypotheses of the default plan speak of the tests that have run, now or before.
    fn restate_hypotheses(&mut self) {
        let Selection { tests, hypotheses, .. } = &mut self.bench.selection;
        let unchanged = || self.unchanged.iter().map(|(_, test)| test);
        let outcomes = tests.iter().zip(&self.summary.outcomes);
        let have_run =
            outcomes.filter(|(_, outcome)| **outcome != TestOutcome::NotRun).map(|(test, _)| test);
        let planned = plan_hypotheses(tests.iter().chain(unchanged()).chain(&self.of_other_shards));
        for (planned, actual) in
            planned.into_iter().zip(plan_hypotheses(have_run.chain(unchanged())))
        {
            if let Some(stated) = hypotheses.iter_mut().find(|stated| **stated == planned) {
                *stated = actual;
            }
        }
    }

    /// The warnings that bear on its verdict.
    fn warnings(&self, project: &Project) -> Vec<Diagnostic> {
        let mut warnings =
            self.strategy.warnings(project, &self.bench.model, &self.bench.selection);
        for why in &self.summary.unresolved {
            warnings
                .push(why.clone().recoded(Code::Unanswered).label("a call could not be judged"));
        }
        if let Some(error) = self.summary.aftermath.clone() {
            let help = "the program's process had ended, and what it left behind kept the next test from beginning";
            warnings.push(error.recoded(Code::Unusable).help(help));
        }
        warnings
    }
}

impl<'a> Testing<'a> {
    /// Binds the program and selects the tests. The time since `started` counts for the first run.
    pub fn prepare(
        loaded: &'a Loaded,
        spec: &'a Spec,
        settings: &'a Settings,
        mut started: Instant,
    ) -> Result<Self, Refusal> {
        let (history, warning) =
            settings.only_changed.then(|| History::read(&loaded.project)).unzip();
        let (passed, mut runs) =
            (history.map(|history| history.passed()).unwrap_or_default(), Vec::new());
        for strategy in &loaded.strategies {
            let mut ran = Ran::prepare(
                strategy,
                loaded.bench(strategy, spec, settings.timeout)?,
                settings,
                &passed,
            );
            ran.seconds = std::mem::replace(&mut started, Instant::now()).elapsed().as_secs_f64();
            runs.push(ran);
        }
        Ok(Testing { loaded, settings, runs, diagnostics: warning.into_iter().flatten().collect() })
    }

    pub fn run(&mut self, deadline: &Deadline, progress: &dyn Progress) -> Result<(), Diagnostic> {
        for ran in &mut self.runs {
            let is_planned = ran.strategy.is_default_plan() && !self.loaded.has_suite();
            let outcome = ran.run(is_planned, self.settings, deadline, progress);
            progress.clear();
            outcome?;
            for warning in ran.warnings(&self.loaded.project) {
                if !self.diagnostics.contains(&warning) {
                    self.diagnostics.push(warning);
                }
            }
        }
        // One implementation may have nothing to test where another has.
        if self.runs.iter().any(|ran| ran.summary.calls > 0 || ran.summary.is_excused) {
            self.runs.iter_mut().for_each(|ran| ran.summary.is_excused |= ran.numbers.is_empty());
        }
        let recorded = self.record_history();
        self.diagnostics.extend(recorded.err().map(|error| error.recoded(Code::Unsaved)));
        Ok(())
    }

    /// Takes the tests that have not passed out of the history. With `--changed`, it also adds those that have.
    fn record_history(&self) -> Result<(), Diagnostic> {
        let (project, only_changed) = (&self.loaded.project, self.settings.only_changed);
        let has_faults =
            |ran: &Ran| !ran.summary.failures.is_empty() || !ran.summary.timeouts.is_empty();
        let is_needed =
            only_changed || (self.runs.iter().any(has_faults) && History::exists(project));
        if !is_needed {
            return Ok(());
        }
        let mut results = Results::default();
        for Ran { bench, summary, keys, unchanged_keys, .. } in &self.runs {
            let keys = if only_changed { keys } else { &self.settings.keys(bench) };
            // A fault that takes other tests to show would hide if they were left out next time, and so would a
            // shortfall of the whole run.
            let needs_others =
                summary.failures.iter().any(|failure| failure.flaky || failure.shared)
                    || (!summary.shortfalls.is_empty() && summary.halt.is_none());
            let outcomes = keys
                .iter()
                .zip(&summary.outcomes)
                .filter_map(|(key, outcome)| Some(((*key)?, outcome)));
            for (key, outcome) in
                outcomes.chain(unchanged_keys.iter().map(|&key| (key, &TestOutcome::Passed)))
            {
                match outcome {
                    TestOutcome::Passed | TestOutcome::NotJudged(_) if !needs_others => {
                        results.passed.extend(only_changed.then_some(key));
                    }
                    _ => _ = results.doubtful.insert(key),
                }
                results.failed.extend(matches!(outcome, TestOutcome::Failed(_)).then_some(key));
            }
        }
        History::record(project, results)
    }

    /// A test for each failure, and for the first call that has hung.
    pub fn failing_tests(&self) -> Vec<Test> {
        let mut tests: Vec<Test> = Vec::new();
        for Ran { bench, summary, .. } in &self.runs {
            for trace in summary
                .failures
                .iter()
                .map(|failure| &failure.trace)
                .chain(summary.timeouts.first())
            {
                let test = trace.test(&bench.model);
                if !tests.contains(&test) {
                    tests.push(test);
                }
            }
        }
        tests
    }
}
