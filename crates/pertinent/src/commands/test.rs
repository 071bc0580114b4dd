//! `pertinent test`

use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use pertinent_oracle::{RunOptions, Summary, Verdict};
use pertinent_report::{RunReport, suite_text};
use pertinent_semantics::{Model, Test};
use pertinent_spec::Spec;
use pertinent_syntax::{Code, Diagnostic};

use crate::bench::{self, Bench, Loaded};
use crate::files::{self, quoted};
use crate::output::{self, Format, Outcome, Printed, Refusal, Status};
use crate::project::Project;

const TIMEOUT: &str = "10";

#[derive(clap::Args)]
pub struct Arguments {
    /// How long one call may take
    #[arg(long, default_value = TIMEOUT, value_name = "SECONDS", value_parser = seconds)]
    timeout: Duration,
    /// Report each failure as it was found
    #[arg(long)]
    no_shrink: bool,
    /// Run each test this many times, for a program that varies
    #[arg(long, default_value = "1", value_name = "N")]
    repeat: NonZeroUsize,
    /// Run tests in this many processes at once
    #[arg(short, long, default_value = "1", value_name = "N", value_parser = clap::value_parser!(u16).range(1..=256))]
    jobs: u16,
    /// Run only the Kth of N parts of the suite
    #[arg(long, value_name = "K/N", value_parser = shard)]
    shard: Option<(usize, usize)>,
    /// Also write the result as JUnit XML
    #[arg(long, value_name = "FILE")]
    junit: Option<PathBuf>,
    #[command(flatten)]
    tests: bench::Arguments,
}

fn seconds(text: &str) -> Result<Duration, &'static str> {
    let duration = text.parse().ok().and_then(|seconds| Duration::try_from_secs_f64(seconds).ok());
    duration.filter(|duration| !duration.is_zero()).ok_or("expected a number of seconds above 0")
}

fn shard(text: &str) -> Result<(usize, usize), &'static str> {
    let numbers =
        text.split_once('/').and_then(|(part, parts)| part.trim().parse().ok().zip(parts.trim().parse().ok()));
    numbers.filter(|(part, parts)| (1..=*parts).contains(part)).ok_or("expected K/N, with K from 1 to N")
}

pub fn run(arguments: &Arguments, spec: &mut Spec, format: Format) -> Result<Outcome, Refusal> {
    let started = Instant::now();
    let loaded = Loaded::read(&arguments.tests, spec)?;
    let Loaded { project, strategy, .. } = &loaded;
    let Bench { model, program, mut selection, max_calls, .. } = loaded.bench(spec, arguments.timeout)?;
    let ((part, parts), whole) = (arguments.shard.unwrap_or((1, 1)), selection.tests.len());
    selection.tests = std::mem::take(&mut selection.tests).into_iter().skip(part - 1).step_by(parts).collect();
    // A limit on each part would leave out other tests than one on the whole.
    let max_calls = if arguments.shard.is_some() { usize::MAX } else { max_calls };
    let options = RunOptions { shrink: !arguments.no_shrink, max_calls, repeat: arguments.repeat.get() };
    let mut drivers: Vec<_> = (0..arguments.jobs).map(|_| program.driver(&model)).collect();
    let mut summary = pertinent_oracle::run(&model, &mut drivers, &selection.tests, options)?;
    drop(drivers);
    summary.is_excused = whole > 0 && selection.tests.is_empty();

    let mut diagnostics = strategy.warnings(project, &model, &selection);
    diagnostics.extend(
        summary.unresolved.iter().map(|why| why.clone().recoded(Code::Unanswered).label("a call could not be judged")),
    );
    let replay = keep_failures(arguments, project, &model, &summary).unwrap_or_else(|error| {
        diagnostics.push(error.recoded(Code::Unsaved));
        None
    });
    let seconds = started.elapsed().as_secs_f64();
    let report = RunReport {
        model: &model,
        binding: &program.binding,
        selection: &selection,
        summary: &summary,
        seconds,
        numbering: (part, parts),
        replay,
    };
    if let Some(path) = &arguments.junit {
        files::write(path, &report.junit())?;
    }
    let result = if format == Format::Json {
        Printed::Json(report.json())
    } else {
        Printed::Text(report.text(output::style(&std::io::stdout())))
    };
    let status = match summary.verdict() {
        Verdict::Pass => Status::Pass,
        Verdict::Fail => Status::Fault,
        Verdict::Undecided => Status::Undecided,
    };
    let remarks = match (summary.calls, &arguments.tests.suite) {
        _ if summary.is_excused => "this shard has no test\n",
        (0, Some(_)) => "the suite makes no call\n",
        (0, None) => strategy.no_tests(),
        _ => "",
    };
    Ok(Outcome { status, result, diagnostics, remarks: remarks.to_owned() })
}

/// Stores the failures as a suite, and returns the command that runs it.
fn keep_failures(
    arguments: &Arguments,
    project: &Project,
    model: &Model,
    summary: &Summary,
) -> Result<Option<String>, Diagnostic> {
    let traces = summary.failures.iter().map(|failure| &failure.trace).chain(summary.timeouts.first());
    let tests: Vec<Test> = traces.map(|trace| trace.test(model)).collect();
    if tests.is_empty() {
        return Ok(None);
    }
    let path = project.folder.join(".pertinent/failures.hml");
    let is_running = arguments.tests.suite.as_ref().is_some_and(|suite| {
        suite.canonicalize().is_ok_and(|suite| path.canonicalize().is_ok_and(|path| path == suite))
    });
    if !is_running {
        _ = std::fs::create_dir_all(project.folder.join(".pertinent"));
        _ = std::fs::write(path.with_file_name(".gitignore"), "*\n");
        files::write(&path, &suite_text(model.spec, &tests))?;
    }
    let project = if arguments.tests.path == Path::new(".") {
        String::new()
    } else {
        format!(" {}", quoted(&arguments.tests.path))
    };
    let is_usual = seconds(TIMEOUT) == Ok(arguments.timeout);
    let timeout = if is_usual { String::new() } else { format!(" --timeout {}", arguments.timeout.as_secs_f64()) };
    let repeat = if arguments.repeat.get() > 1 { format!(" --repeat {}", arguments.repeat) } else { String::new() };
    Ok(Some(format!("pertinent test{project} --suite {}{timeout}{repeat}", quoted(&path))))
}
