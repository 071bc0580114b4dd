//! `pertinent test`

use std::num::NonZeroUsize;
use std::path::Path;
use std::time::{Duration, Instant};

use pertinent_report::result::Report;
use pertinent_report::{ClassRun, suite_text};
use pertinent_session::Refusal;
use pertinent_session::files::{self, quoted, quoted_word};
use pertinent_session::project::Project;
use pertinent_session::testing::{Ran, Settings, Testing};
use pertinent_spec::Spec;
use pertinent_syntax::{Code, Diagnostic, Sources};

use crate::destination;
use crate::flags::reports::ReportFlags;
use crate::flags::tests::TestsFlags;
use crate::output::{Format, Outcome, Printed, Status};
use crate::progress::StandardError;
use crate::reactive::test::Running;
use crate::signals;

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
    let numbers = text
        .split_once('/')
        .and_then(|(part, parts)| part.trim().parse().ok().zip(parts.trim().parse().ok()));
    numbers
        .filter(|(part, parts)| (1..=*parts).contains(part))
        .ok_or("expected K/N, with K from 1 to N")
}

pub fn run(arguments: &Arguments, spec: &mut Spec, format: Format) -> Result<Outcome, Refusal> {
    let (started, settings) = (Instant::now(), arguments.settings());
    arguments.running.refuse()?;
    let loaded = arguments.tests.load(spec, &[])?;
    arguments.check_reports(&spec.sources)?;
    let mut testing = Testing::prepare(&loaded, spec, &settings, started)?;
    testing.run(&signals::deadline(arguments.seconds), &StandardError::new())?;

    let failing_tests = testing.failing_tests();
    let Testing { runs, mut diagnostics, .. } = testing;
    let replay = (!failing_tests.is_empty())
        .then(|| arguments.keep(&loaded.project, &suite_text(spec, &failing_tests)))
        .transpose();
    diagnostics.extend(replay.clone().err().map(|error| error.recoded(Code::Unsaved)));
    let class_runs: Vec<ClassRun> = runs.iter().map(class_run).collect();
    let mut report = Report::of_classes(&class_runs, arguments.reports.detail());
    report.replay = replay.unwrap_or_default();
    arguments.reports.write(&report, &spec.sources, &diagnostics)?;
    let result = Printed::report(&report, &spec.sources, format);
    let status = Status::from(report.verdict());
    let remarks = match &arguments.tests.suite {
        _ if arguments.changed && runs.iter().any(|ran| ran.keys.contains(&None)) => {
            "some of the code could not be found or followed, so its tests run every time\n"
        }
        _ if runs.iter().any(|ran| ran.summary.calls > 0 || ran.summary.halt.is_some()) => "",
        _ if runs.iter().any(|ran| !ran.unchanged.is_empty()) => {
            "nothing has changed since these tests passed\n"
        }
        _ if runs[0].summary.is_excused => "this shard has no test\n",
        Some(_) => "the suite makes no call\n",
        None => runs[0].strategy.no_tests(spec),
    };
    Ok(Outcome { status, result, diagnostics, remarks: remarks.to_owned() })
}

fn class_run<'a>(ran: &'a Ran) -> ClassRun<'a> {
    ClassRun {
        model: &ran.bench.model,
        binding: &ran.bench.program.binding,
        selection: &ran.bench.selection,
        summary: &ran.summary,
        seconds: ran.seconds,
        numbers: &ran.numbers,
        unchanged: &ran.unchanged,
        title: ran.strategy.title.as_deref(),
    }
}

impl Arguments {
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

    /// Stores a suite of failures, and returns the command that runs it.
    pub fn keep(&self, project: &Project, suite: &str) -> Result<String, Diagnostic> {
        let path = project.kept("failures.hml");
        let is_running =
            self.tests.suite.as_ref().is_some_and(|suite| files::is_same(suite, &path));
        if !is_running {
            project.prepare_to_keep();
            files::write(&path, suite)?;
        }
        let project = if self.tests.path == Path::new(".") {
            String::new()
        } else {
            format!(" {}", quoted(&self.tests.path))
        };
        let is_usual = seconds(TIMEOUT) == Ok(self.timeout);
        let timeout = if is_usual {
            String::new()
        } else {
            format!(" --timeout {}", self.timeout.as_secs_f64())
        };
        let repeat = if self.repeat.get() > 1 {
            format!(" --repeat {}", self.repeat)
        } else {
            String::new()
        };
        let chosen = self.tests.flags.implementation.as_ref();
        let chosen = chosen
            .map(|name| format!(" --implementation {}", quoted_word(name)))
            .unwrap_or_default();
        let access = self.tests.access.words();
        Ok(format!(
            "pertinent test{project} --suite {}{chosen}{timeout}{repeat}{access}",
            quoted(&path)
        ))
    }
}
