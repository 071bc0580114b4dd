//! `pertinent test` on a transition system. Each test has a new process.

use std::ffi::OsString;
use std::path::Path;
use std::time::{Duration, Instant};

use pertinent_binding::Access;
use pertinent_drive::{Launcher, Waits};
use pertinent_reactive::{Ending, Failure, Outcome as TestOutcome};
use pertinent_report::result::Report;
use pertinent_report::{Ran, ReactiveRun};
use pertinent_session::Refusal;
use pertinent_session::files::{self, quoted, quoted_word};
use pertinent_session::project::CONFIG;
use pertinent_session::reactive::{Chosen, Results, Runner, suite_of_failures};
use pertinent_spec::Spec;
use pertinent_syntax::{Code, Diagnostic, Sources, limits};

use super::select::Selected;
use super::{Loaded, refuse_flags, stored};
use crate::commands::test::{Arguments, seconds};
use crate::output::{Format, Outcome, Printed, Status};
use crate::progress::StandardError;

const QUIESCENCE: Duration = Duration::from_millis(100);

/// How to run a reactive program.
#[derive(clap::Args)]
#[command(next_help_heading = "For an .aut specification")]
#[group(skip)]
pub struct Running {
    /// How long to listen where the program may be silent [default: 0.1]
    #[arg(long, value_name = "SECONDS", value_parser = seconds)]
    quiescence: Option<Duration>,
    /// The program and its arguments [default: `command` under [reactive] in pertinent.toml]
    #[arg(last = true, value_name = "COMMAND")]
    command: Vec<OsString>,
}

impl Running {
    pub fn refuse(&self) -> Result<(), Diagnostic> {
        refuse_flags(
            &[
                ("--quiescence", self.quiescence.is_some()),
                ("-- COMMAND", !self.command.is_empty()),
            ],
            false,
        )
    }

    fn launcher(
        &self,
        loaded: &Loaded,
        access: &Access,
        timeout: Duration,
    ) -> Result<(Launcher, Waits), Diagnostic> {
        if let Some(label) = loaded.system.labels.iter().find(|label| label.is_undirected) {
            return Err(Diagnostic::new(
                Code::Binding,
                label.span,
                format!("is `{}` an input or an output?", label.text),
            )
            .help(
                "start inputs with `?` and outputs with `!`, or list the inputs in an `.io` file",
            ));
        }
        let config = &loaded.project.config.reactive;
        let short = self.quiescence.or(config.quiescence).unwrap_or(QUIESCENCE);
        let waits = Waits { short, long: timeout.max(short) };
        match (&self.command[..], &config.command[..]) {
            ([program, arguments @ ..], _) => Ok((
                Launcher::given(program, arguments, &loaded.project.folder, access, waits)?,
                waits,
            )),
            (_, [program, arguments @ ..]) => Ok((
                Launcher::configured(program, arguments, &loaded.project.folder, access, waits)?,
                waits,
            )),
            _ => Err(Diagnostic::new(Code::Binding, None, "there is no program to test").help(
                format!(
                    "end the command line with `-- python3 program.py`, or add to {CONFIG}:\n\
                 [reactive]\ncommand = [\"python3\", \"program.py\"]"
                ),
            )),
        }
    }
}

/// The tests of a file, provided that each conforms.
fn verified(loaded: &Loaded, path: &Path, sources: &mut Sources) -> Result<Selected, Refusal> {
    let mut selected =
        Selected { diagnostics: loaded.project.warnings.clone(), ..Selected::default() };
    let file = files::read(sources, path, files::SUITE_BYTES, None)?;
    let tests = stored::parse(sources, file, &mut selected.diagnostics)?;
    let stale =
        tests.iter().filter_map(|stored| stored.staleness(&loaded.synthesiser()).transpose());
    let (path, system) = (quoted(path), quoted_word(sources.name(loaded.system.file)));
    let help = format!(
        "the suite is stale: see `pertinent suite verify {path} {system}`, or select it again"
    );
    let errors: Vec<_> = stale
        .take(limits::ERRORS)
        .map(|stale| stale.map_or_else(|error| error, |stale| stale.help(&help)))
        .collect();
    selected
        .tests
        .extend(tests.into_iter().map(|stored| Chosen { test: stored.test, purpose: None }));
    if errors.is_empty() { Ok(selected) } else { Err(Refusal(errors)) }
}

/// Turns the coverage of the plan into that of the run. `numbers` are those of the tests that were to run.
fn count_reached(
    selected: &mut Selected,
    loaded: &Loaded,
    numbers: &[usize],
    outcomes: &[Option<TestOutcome>],
) {
    let Some(tally) = &mut selected.account.coverage.tally else { return };
    let trace_of = |test: usize| {
        let position = numbers.binary_search(&(test + 1)).ok()?;
        Some(&outcomes[position].as_ref()?.trace[..])
    };
    let reached = match &selected.cover {
        Some(cover) => cover.reached(&loaded.system, trace_of),
        None => outcomes.iter().flatten().filter(|outcome| outcome.ending == Ending::Pass).count(),
    };
    (tally.covered, tally.unresolved) = (reached, tally.unresolved + tally.covered - reached);
}

pub fn run(
    loaded: &Loaded,
    arguments: &Arguments,
    spec: &mut Spec,
    format: Format,
) -> Result<Outcome, Refusal> {
    let started = Instant::now();
    refuse_flags(&[("--changed", arguments.changed)], true)?;
    let mut selected = match &arguments.tests.suite {
        Some(path) => {
            arguments.tests.flags.aim(&loaded.project, &mut spec.sources, &mut Vec::new())?;
            verified(loaded, path, &mut spec.sources)?
        }
        None => {
            arguments.check_reports(&spec.sources)?;
            Selected::new(loaded, &arguments.tests.flags, &mut spec.sources)?
        }
    };
    // Only now are the suite and the purposes among the inputs.
    arguments.check_reports(&spec.sources)?;
    let mut access = loaded.project.config.access.clone();
    arguments.tests.access.add_to(&mut access);
    let (mut launcher, waits) = arguments.running.launcher(loaded, &access, arguments.timeout)?;
    launcher.deadline = crate::signals::deadline(arguments.seconds);

    let (part, parts) = arguments.shard.unwrap_or((1, 1));
    let all_tests = std::mem::take(&mut selected.tests);
    let (numbers, tests): (Vec<usize>, Vec<&Chosen>) =
        (1..).zip(&all_tests).skip(part - 1).step_by(parts).unzip();
    let runner = Runner {
        synthesiser: loaded.synthesiser(),
        launcher: &launcher,
        progress: &StandardError::new(),
        jobs: arguments.jobs.into(),
        repeat: arguments.repeat.get(),
        shrinks: !arguments.no_shrink,
    };
    let Results { outcomes, failures, halt } = runner.run(&tests)?;
    count_reached(&mut selected, loaded, &numbers, &outcomes);

    let ran = |((&number, test), outcome)| Ran { number, test, outcome };
    let run = ReactiveRun {
        spec,
        system: &loaded.system,
        tests: &Vec::from_iter(
            numbers.iter().zip(tests.iter().map(|chosen| &chosen.test)).zip(outcomes).map(ran),
        ),
        failures: &failures,
        account: &selected.account,
        is_excused: tests.is_empty() && !all_tests.is_empty(),
        is_strict: arguments.strict,
        halt,
        timeout: waits.long,
        seconds: started.elapsed().as_secs_f64(),
    };
    let mut report = Report::of_reactive(&run, arguments.reports.detail());
    let kept = keep_failures(loaded, arguments, spec, &tests, &failures);
    report.replay = kept.clone().unwrap_or_default();
    arguments.reports.write(&report, &spec.sources, &selected.diagnostics)?;

    let remarks =
        if run.is_excused { "this shard has no test\n".to_owned() } else { String::new() };
    let status = Status::from(report.verdict()).considering(&selected.diagnostics);
    selected.diagnostics.extend(kept.err().map(|error| error.recoded(Code::Unsaved)));
    let result = Printed::report(&report, &spec.sources, format);
    Ok(Outcome { status, result, diagnostics: selected.diagnostics, remarks })
}

/// Stores the failures as a suite, if there are any, and returns the command that runs it.
fn keep_failures(
    loaded: &Loaded,
    arguments: &Arguments,
    spec: &Spec,
    tests: &[&Chosen],
    failures: &[Failure],
) -> Result<Option<String>, Diagnostic> {
    if failures.is_empty() {
        return Ok(None);
    }
    let suite = suite_of_failures(spec, loaded.synthesiser(), tests, failures)?;
    let mut replay = arguments.keep(&loaded.project, &suite)?;
    let Running { quiescence, command } = &arguments.running;
    replay.extend(loaded.flags.iter().map(|word| format!(" {}", quoted_word(word))));
    replay.extend(quiescence.map(|time| format!(" --quiescence {}", time.as_secs_f64())));
    replay.extend(command.first().map(|_| " --"));
    replay.extend(command.iter().map(|word| format!(" {}", quoted_word(&word.to_string_lossy()))));
    Ok(Some(replay))
}
