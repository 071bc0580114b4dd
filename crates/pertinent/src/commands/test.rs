//! `pertinent test`

use std::collections::HashSet;
use std::num::NonZeroUsize;
use std::path::Path;
use std::time::{Duration, Instant};

use pertinent_oracle::{RunOptions, Summary, TestOutcome, Verdict};
use pertinent_report::result::Report;
use pertinent_report::{ClassRun, suite_text};
use pertinent_semantics::Test;
use pertinent_session::Refusal;
use pertinent_session::bench::Bench;
use pertinent_session::files::{self, quoted, quoted_word};
use pertinent_session::history::{self, History, Key, Results};
use pertinent_session::project::Project;
use pertinent_session::strategy::Strategy;
use pertinent_spec::Spec;
use pertinent_syntax::{Code, Diagnostic, Sources};

use crate::destination;
use crate::flags::reports::ReportFlags;
use crate::flags::tests::TestsFlags;
use crate::output::{Format, Outcome, Printed, Status};
use crate::reactive::test::Running;

const TIMEOUT: &str = "10";

#[derive(clap::Args)]
pub struct Arguments {
    /// How long one call may take
    #[arg(long, default_value = TIMEOUT, value_name = "SECONDS", value_parser = seconds)]
    pub timeout: Duration,
    /// Begin no test after so long
    #[arg(long, value_name = "SECONDS", value_parser = seconds)]
    pub seconds: Option<Duration>,
    /// Make the run undecided if it has not reached every goal
    #[arg(long)]
    pub strict: bool,
    /// Report each failure as it was found
    #[arg(long)]
    pub no_shrink: bool,
    /// Run each test this many times, for a program that varies
    #[arg(long, default_value = "1", value_name = "N")]
    pub repeat: NonZeroUsize,
    /// Run tests in this many processes at once
    #[arg(short, long, default_value = "1", value_name = "N", value_parser = clap::value_parser!(u16).range(1..=256))]
    pub jobs: u16,
    /// Run only the Kth of N parts of the suite
    #[arg(long, value_name = "K/N", value_parser = shard)]
    pub shard: Option<(usize, usize)>,
    /// Run only the tests whose specification or code has changed since they last passed
    #[arg(long)]
    pub changed: bool,
    #[command(flatten)]
    pub reports: ReportFlags,
    #[command(flatten)]
    pub tests: TestsFlags,
    #[command(flatten)]
    pub running: Running,
}

pub fn seconds(text: &str) -> Result<Duration, &'static str> {
    let duration = text.parse().ok().and_then(|seconds| Duration::try_from_secs_f64(seconds).ok());
    duration.filter(|duration| !duration.is_zero()).ok_or("expected a number of seconds above 0")
}

pub fn shard(text: &str) -> Result<(usize, usize), &'static str> {
    let numbers =
        text.split_once('/').and_then(|(part, parts)| part.trim().parse().ok().zip(parts.trim().parse().ok()));
    numbers.filter(|(part, parts)| (1..=*parts).contains(part)).ok_or("expected K/N, with K from 1 to N")
}

/// The tests of one strategy, and what came of them.
struct Ran<'a> {
    strategy: &'a Strategy,
    /// It has only the tests that were to run.
    bench: Bench<'a>,
    summary: Summary,
    /// For each of those tests, its number in the whole suite and its key in the history.
    numbers: Vec<usize>,
    keys: Vec<Option<Key>>,
    /// The keys of those that were left out.
    unchanged: Vec<Key>,
    /// Those tests themselves, with their numbers.
    left_out: Vec<(usize, Test)>,
    seconds: f64,
}

fn run_one<'a>(
    arguments: &Arguments,
    strategy: &'a Strategy,
    mut bench: Bench<'a>,
    passed: &HashSet<Key>,
    started: &mut Instant,
) -> Result<Ran<'a>, Diagnostic> {
    let ((part, parts), whole) = (arguments.shard.unwrap_or((1, 1)), bench.selection.tests.len());
    let all_keys = if arguments.changed { arguments.keys(&bench) } else { vec![None; whole] };
    let (mut numbers, mut keys, mut unchanged) = (Vec::new(), Vec::new(), Vec::new());
    let mut left_out = Vec::new();
    let tests = std::mem::take(&mut bench.selection.tests).into_iter().zip(all_keys).zip(1..);
    for ((test, key), number) in tests.skip(part - 1).step_by(parts) {
        match key.filter(|key| passed.contains(key)) {
            Some(key) => {
                unchanged.push(key);
                left_out.push((number, test));
            }
            None => {
                bench.selection.tests.push(test);
                numbers.push(number);
                keys.push(key);
            }
        }
    }
    // A limit on some of the tests would leave out others than one on the whole.
    let max_calls = if arguments.shard.is_some() || arguments.changed { usize::MAX } else { bench.max_calls };
    let options = RunOptions { shrink: !arguments.no_shrink, max_calls, repeat: arguments.repeat.get() };
    let mut drivers: Vec<_> = (0..arguments.jobs).map(|_| bench.program.driver(&bench.model)).collect();
    let deadline = crate::signals::deadline(arguments.seconds);
    drivers.iter_mut().for_each(|driver| driver.deadline = deadline.clone());
    let mut summary = pertinent_oracle::run(&bench.model, &mut drivers, &bench.selection.tests, options)?;
    drop(drivers);
    for (at, trace) in std::mem::take(&mut summary.diversions) {
        if !strategy.is_served(&bench.model, &bench.selection.tests[at], &trace.test(&bench.model)) {
            (summary.outcomes[at], summary.inconclusive) = (TestOutcome::Inconclusive, summary.inconclusive + 1);
        }
    }
    summary.at_best = match Status::Pass.considering(&bench.selection.unmet) {
        Status::Pass => None,
        Status::Undecided => Some(Verdict::Undecided),
        _ => Some(Verdict::Fail),
    };
    summary.is_excused = whole > 0 && numbers.is_empty();
    let seconds = std::mem::replace(started, Instant::now()).elapsed().as_secs_f64();
    Ok(Ran { strategy, bench, summary, numbers, keys, unchanged, left_out, seconds })
}

pub fn run(arguments: &Arguments, spec: &mut Spec, format: Format) -> Result<Outcome, Refusal> {
    let mut started = Instant::now();
    arguments.running.refuse()?;
    let loaded = arguments.tests.load(spec, &[])?;
    arguments.check_reports(&spec.sources)?;
    let project = &loaded.project;
    let (history, warning) = arguments.changed.then(|| History::read(project)).unzip();
    let (passed, mut runs) = (history.map(|history| history.passed()).unwrap_or_default(), Vec::new());
    for strategy in &loaded.strategies {
        runs.push(run_one(
            arguments,
            strategy,
            loaded.bench(strategy, spec, arguments.timeout)?,
            &passed,
            &mut started,
        )?);
    }
    // One implementation may have nothing to test where another has.
    if runs.iter().any(|ran| ran.summary.calls > 0 || ran.summary.is_excused) {
        runs.iter_mut().for_each(|ran| ran.summary.is_excused |= ran.numbers.is_empty());
    }

    let mut diagnostics: Vec<Diagnostic> = warning.into_iter().flatten().collect();
    for Ran { strategy, bench, summary, .. } in &runs {
        let unjudged = summary
            .unresolved
            .iter()
            .map(|why| why.clone().recoded(Code::Unanswered).label("a call could not be judged"));
        let mut own: Vec<Diagnostic> =
            strategy.warnings(project, &bench.model, &bench.selection).into_iter().chain(unjudged).collect();
        own.retain(|diagnostic| !diagnostics.contains(diagnostic));
        diagnostics.append(&mut own);
    }
    let recorded = record(arguments, project, &runs);
    let replay = keep_failures(arguments, project, &runs);
    diagnostics
        .extend(recorded.err().into_iter().chain(replay.clone().err()).map(|error| error.recoded(Code::Unsaved)));
    let class_runs: Vec<ClassRun> = runs.iter().map(Ran::class_run).collect();
    let mut report = Report::of_classes(&class_runs, arguments.reports.detail());
    report.replay = replay.unwrap_or_default();
    arguments.reports.write(&report, &spec.sources, &diagnostics)?;
    let result = Printed::report(&report, &spec.sources, format);
    let status = Status::from(report.verdict());
    let remarks = match &arguments.tests.suite {
        _ if arguments.changed && runs.iter().any(|ran| ran.keys.contains(&None)) => {
            "some of the code could not be found or followed, so its tests run every time\n"
        }
        _ if runs.iter().any(|ran| ran.summary.calls > 0) => "",
        _ if runs.iter().any(|ran| !ran.unchanged.is_empty()) => "nothing has changed since these tests passed\n",
        _ if runs[0].summary.is_excused => "this shard has no test\n",
        Some(_) => "the suite makes no call\n",
        None => runs[0].strategy.no_tests(spec),
    };
    Ok(Outcome { status, result, diagnostics, remarks: remarks.to_owned() })
}

impl Ran<'_> {
    fn class_run(&self) -> ClassRun<'_> {
        ClassRun {
            model: &self.bench.model,
            binding: &self.bench.program.binding,
            selection: &self.bench.selection,
            summary: &self.summary,
            seconds: self.seconds,
            numbers: &self.numbers,
            unchanged: &self.left_out,
            title: self.strategy.title.as_deref(),
            halt: None,
            undecided: Vec::new(),
        }
    }
}

/// Takes the tests that have not passed out of the history. With `--changed`, it also adds those that have.
fn record(arguments: &Arguments, project: &Project, runs: &[Ran]) -> Result<(), Diagnostic> {
    let has_faults = |ran: &Ran| !ran.summary.failures.is_empty() || !ran.summary.timeouts.is_empty();
    let is_needed = arguments.changed || (runs.iter().any(has_faults) && History::exists(project));
    if !is_needed {
        return Ok(());
    }
    let mut results = Results::default();
    for Ran { bench, summary, keys, unchanged, .. } in runs {
        let keys = if arguments.changed { keys } else { &arguments.keys(bench) };
        // A fault that takes other tests to show would hide if they were left out next time.
        let needs_others = summary.failures.iter().any(|failure| failure.flaky || failure.shared);
        let outcomes = keys.iter().zip(&summary.outcomes).filter_map(|(key, outcome)| Some(((*key)?, outcome)));
        for (key, outcome) in outcomes.chain(unchanged.iter().map(|&key| (key, &TestOutcome::Passed))) {
            match outcome {
                TestOutcome::Passed if !needs_others => results.passed.extend(arguments.changed.then_some(key)),
                _ => _ = results.doubtful.insert(key),
            }
            results.failed.extend(matches!(outcome, TestOutcome::Failed(_)).then_some(key));
        }
    }
    History::record(project, results)
}

/// Keeps the failures, if there are any.
fn keep_failures(arguments: &Arguments, project: &Project, runs: &[Ran]) -> Result<Option<String>, Diagnostic> {
    let mut tests: Vec<Test> = Vec::new();
    for Ran { bench, summary, .. } in runs {
        let traces = summary.failures.iter().map(|failure| &failure.trace).chain(summary.timeouts.first());
        let own: Vec<Test> =
            traces.map(|trace| trace.test(&bench.model)).filter(|test| !tests.contains(test)).collect();
        tests.extend(own);
    }
    if tests.is_empty() {
        return Ok(None);
    }
    arguments.keep(project, &suite_text(runs[0].bench.model.spec, &tests)).map(Some)
}

impl Arguments {
    fn keys(&self, bench: &Bench) -> Vec<Option<Key>> {
        history::keys(bench, (self.repeat, self.timeout))
    }

    /// Decides whether `--junit` and `--html` may be written.
    pub fn check_reports(&self, inputs: &Sources) -> Result<(), Diagnostic> {
        destination::check_all(&self.reports.destinations(), inputs)
    }

    /// Stores a suite of failures, and returns the command that runs it.
    pub fn keep(&self, project: &Project, suite: &str) -> Result<String, Diagnostic> {
        let path = project.kept("failures.hml");
        let is_running = self.tests.suite.as_ref().is_some_and(|suite| files::is_same(suite, &path));
        if !is_running {
            project.prepare_to_keep();
            files::write(&path, suite)?;
        }
        let project =
            if self.tests.path == Path::new(".") { String::new() } else { format!(" {}", quoted(&self.tests.path)) };
        let is_usual = seconds(TIMEOUT) == Ok(self.timeout);
        let timeout = if is_usual { String::new() } else { format!(" --timeout {}", self.timeout.as_secs_f64()) };
        let repeat = if self.repeat.get() > 1 { format!(" --repeat {}", self.repeat) } else { String::new() };
        let chosen = self.tests.flags.implementation.as_ref();
        let chosen = chosen.map(|name| format!(" --implementation {}", quoted_word(name))).unwrap_or_default();
        let access = self.tests.access.words();
        Ok(format!("pertinent test{project} --suite {}{chosen}{timeout}{repeat}{access}", quoted(&path)))
    }
}
