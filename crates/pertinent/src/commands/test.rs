//! `pertinent test` selects or loads a suite, runs it on the program, and reports. The tests that
//! have failed are kept as a suite, with a command that runs them again.

use std::num::NonZeroUsize;
use std::time::{Duration, Instant};

use pertinent_report::result::Report;
use pertinent_report::{ClassRun, suite_text};
use pertinent_session::InputErrors;
use pertinent_session::files::{self, quoted, quoted_word};
use pertinent_session::project::Project;
use pertinent_session::testing::{Settings, Shard, StrategyRun, Testing};
use pertinent_spec::Spec;
use pertinent_syntax::{Code, Diagnostic, Sources};

use crate::destination;
use crate::flags::reports::ReportFlags;
use crate::flags::tests::TestsFlags;
use crate::output::{CommandOutput, Format, Printed, Status};
use crate::progress::StandardError;
use crate::reactive::test::ProgramFlags;
use crate::signals;

/// The default for `--timeout`, in seconds.
const DEFAULT_TIMEOUT: &str = "10";

#[derive(clap::Args)]
pub struct TestArguments {
    /// How long one call may take
    #[arg(long, default_value = DEFAULT_TIMEOUT, value_name = "SECONDS", value_parser = seconds)]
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
    #[arg(short, long, default_value = "1", value_name = "N")]
    #[arg(value_parser = clap::value_parser!(u16).range(1..=256))]
    pub jobs: u16,
    /// Run only the Kth of N parts of the suite
    #[arg(long, value_name = "K/N", value_parser = shard)]
    pub shard: Option<Shard>,
    /// Run only the tests whose specification or code has changed since they last passed
    #[arg(long)]
    pub changed: bool,
    #[command(flatten)]
    pub reports: ReportFlags,
    #[command(flatten)]
    pub tests: TestsFlags,
    #[command(flatten)]
    pub program: ProgramFlags,
}

/// Parses the value of a flag that is a time.
pub fn seconds(text: &str) -> Result<Duration, &'static str> {
    let duration = text.parse().ok().and_then(|seconds| Duration::try_from_secs_f64(seconds).ok());
    duration.filter(|duration| !duration.is_zero()).ok_or("expected a number of seconds above 0")
}

/// Parses the value of `--shard`.
pub fn shard(text: &str) -> Result<Shard, &'static str> {
    if let Some((number, count)) = text.split_once('/')
        && let (Ok(number), Ok(count)) = (number.trim().parse(), count.trim().parse())
        && (1..=count).contains(&number)
    {
        return Ok(Shard { number, count });
    }
    Err("expected K/N, with K from 1 to N")
}

pub fn run(
    arguments: &TestArguments,
    spec: &mut Spec,
    format: Format,
) -> Result<CommandOutput, InputErrors> {
    let started = Instant::now();
    arguments.program.refuse()?;
    let loaded = arguments.tests.load(spec, &[])?;
    arguments.check_reports(&spec.sources)?;

    let settings = arguments.settings();
    let mut testing = Testing::prepare(&loaded, spec, &settings, started)?;
    testing.run(&signals::deadline(arguments.seconds), &StandardError::new())?;
    let failing_tests = testing.failing_tests();
    let Testing { runs, mut diagnostics, .. } = testing;

    let mut replay = None;
    if !failing_tests.is_empty() {
        match arguments.keep_failures(&loaded.project, &suite_text(spec, &failing_tests)) {
            Ok(command) => replay = Some(command),
            Err(error) => diagnostics.push(error.recoded(Code::Unsaved)),
        }
    }

    let class_runs: Vec<ClassRun> = runs.iter().map(class_run).collect();
    let mut report = Report::of_classes(&class_runs, arguments.reports.detail());
    report.replay = replay;
    arguments.reports.write(&report, &spec.sources, &diagnostics)?;
    Ok(CommandOutput {
        status: Status::from(report.verdict()),
        result: Printed::report(&report, &spec.sources, format),
        diagnostics,
        remarks: remark(arguments, spec, &runs).to_owned(),
    })
}

/// A line that explains why more or fewer tests have run than the user may expect. It may be empty.
fn remark(arguments: &TestArguments, spec: &Spec, runs: &[StrategyRun]) -> &'static str {
    if arguments.changed && runs.iter().any(|run| run.keys.contains(&None)) {
        return "some of the code could not be found or followed, so its tests run every time\n";
    }
    if runs.iter().any(|run| run.summary.calls > 0 || run.summary.halt.is_some()) {
        return "";
    }

    if runs.iter().any(|run| !run.unchanged.is_empty()) {
        "nothing has changed since these tests passed\n"
    } else if runs[0].summary.is_excused {
        "this shard has no test\n"
    } else if arguments.tests.suite.is_some() {
        "the suite makes no call\n"
    } else {
        runs[0].strategy.no_tests(spec)
    }
}

fn class_run<'a>(run: &'a StrategyRun) -> ClassRun<'a> {
    ClassRun {
        model: &run.suite.model,
        binding: &run.suite.program.binding,
        selection: &run.suite.selection,
        summary: &run.summary,
        seconds: run.seconds,
        numbers: &run.numbers,
        unchanged: &run.unchanged,
        title: run.strategy.title.as_deref(),
    }
}

impl TestArguments {
    fn settings(&self) -> Settings {
        Settings {
            timeout: self.timeout,
            shrinks: !self.no_shrink,
            repeat: self.repeat,
            jobs: self.jobs.into(),
            shard: self.shard,
            only_changed: self.changed,
            is_strict: self.strict,
        }
    }

    /// Decides whether `--junit` and `--html` may be written.
    pub fn check_reports(&self, inputs: &Sources) -> Result<(), Diagnostic> {
        destination::check_all(&self.reports.destinations(), inputs)
    }

    /// Stores the text of a suite of failures, and returns the command that runs it.
    pub fn keep_failures(&self, project: &Project, suite: &str) -> Result<String, Diagnostic> {
        let path = project.kept("failures.hml");
        // A replay must not overwrite the failures that it was given.
        let is_replay = self.tests.suite.as_ref().is_some_and(|suite| files::is_same(suite, &path));
        if !is_replay {
            project.prepare_to_keep();
            files::write(&path, suite)?;
        }

        let mut command =
            format!("pertinent test{} --suite {}", self.tests.path_word(), quoted(&path));
        if let Some(name) = &self.tests.selection.implementation {
            command += &format!(" --implementation {}", quoted_word(name));
        }
        if seconds(DEFAULT_TIMEOUT) != Ok(self.timeout) {
            command += &format!(" --timeout {}", self.timeout.as_secs_f64());
        }
        if self.repeat.get() > 1 {
            command += &format!(" --repeat {}", self.repeat);
        }
        Ok(command + &self.tests.access.words())
    }
}
