//! `pertinent test` on a transition system. Each test runs on a new process of the program, which
//! reads inputs as lines and writes outputs as lines.

use std::ffi::OsString;
use std::path::Path;
use std::time::{Duration, Instant};

use pertinent_binding::Access;
use pertinent_drive::{Launcher, Waits};
use pertinent_reactive::{Ending, System, TraceFailure, TraceOutcome as TestOutcome};
use pertinent_report::result::Report;
use pertinent_report::{ReactiveRun, ReactiveTestRun};
use pertinent_session::InputErrors;
use pertinent_session::files::{self, quoted, quoted_word};
use pertinent_session::project::{CONFIG, Project};
use pertinent_session::reactive::{ChosenTest, SystemResults, SystemRunner, suite_of_failures};
use pertinent_session::testing::Shard;
use pertinent_spec::Spec;
use pertinent_syntax::{Code, Diagnostic, Sources, limits};

use super::select::SystemTests;
use super::{LoadedSystem, refuse_class_flags, refuse_system_flags, stored};
use crate::commands::test::{TestArguments, seconds};
use crate::output::{CommandOutput, Format, Printed, Status};
use crate::progress::StandardError;
use crate::signals;

/// The default for `--quiescence`. A run waits this long before most inputs, so it must be short. A
/// failure never rests on it.
const DEFAULT_QUIESCENCE: Duration = Duration::from_millis(100);

/// How to run a reactive program.
#[derive(clap::Args)]
#[command(next_help_heading = "For an .aut specification")]
#[group(skip)]
pub struct ProgramFlags {
    /// How long to listen where the program may be silent [default: 0.1]
    #[arg(long, value_name = "SECONDS", value_parser = seconds)]
    quiescence: Option<Duration>,
    /// The program and its arguments [default: `command` under [reactive] in pertinent.toml]
    #[arg(last = true, value_name = "COMMAND")]
    command: Vec<OsString>,
}

impl ProgramFlags {
    /// Gives an error if any of these flags is given. It is for a project of classes.
    pub fn refuse(&self) -> Result<(), Diagnostic> {
        refuse_system_flags(&[
            ("--quiescence", self.quiescence.is_some()),
            ("-- COMMAND", !self.command.is_empty()),
        ])
    }

    fn waits(&self, project: &Project, timeout: Duration) -> Waits {
        let configured = project.config.reactive.quiescence;
        let short = self.quiescence.or(configured).unwrap_or(DEFAULT_QUIESCENCE);
        Waits { short, long: timeout.max(short) }
    }

    /// What starts the program of the command line, or else that of `pertinent.toml`.
    fn launcher(
        &self,
        project: &Project,
        access: &Access,
        waits: Waits,
    ) -> Result<Launcher, Diagnostic> {
        if let [program, arguments @ ..] = &self.command[..] {
            return Launcher::given(program, arguments, &project.folder, access, waits);
        }
        if let [program, arguments @ ..] = &project.config.reactive.command[..] {
            return Launcher::configured(program, arguments, &project.folder, access, waits);
        }
        let help = format!(
            "end the command line with `-- python3 program.py`, or add to {CONFIG}:\n\
             [reactive]\ncommand = [\"python3\", \"program.py\"]"
        );
        Err(Diagnostic::new(Code::Binding, None, "there is no program to test").help(help))
    }

    /// The flags as text for the end of another command line.
    fn words(&self) -> String {
        let mut words = String::new();
        if let Some(time) = self.quiescence {
            words += &format!(" --quiescence {}", time.as_secs_f64());
        }
        if !self.command.is_empty() {
            words += " --";
        }
        for word in &self.command {
            words += &format!(" {}", quoted_word(&word.to_string_lossy()));
        }
        words
    }
}

pub fn run(
    loaded: &LoadedSystem,
    arguments: &TestArguments,
    spec: &mut Spec,
    format: Format,
) -> Result<CommandOutput, InputErrors> {
    let started = Instant::now();
    refuse_class_flags(&[("--changed", arguments.changed)])?;
    let mut selected = find_tests(loaded, arguments, &mut spec.sources)?;
    check_labels_have_directions(&loaded.system)?;

    let mut access = loaded.project.config.access.clone();
    arguments.tests.access.add_to(&mut access);
    let waits = arguments.program.waits(&loaded.project, arguments.timeout);
    let mut launcher = arguments.program.launcher(&loaded.project, &access, waits)?;
    launcher.deadline = signals::deadline(arguments.seconds);

    let all_tests = std::mem::take(&mut selected.tests);
    let numbered = arguments.shard.unwrap_or(Shard::WHOLE).of((1..).zip(&all_tests));
    let (numbers, tests): (Vec<usize>, Vec<&ChosenTest>) = numbered.into_iter().unzip();
    let runner = SystemRunner {
        synthesiser: loaded.synthesiser(),
        launcher: &launcher,
        progress: &StandardError::new(),
        jobs: arguments.jobs.into(),
        repeat: arguments.repeat.get(),
        shrinks: !arguments.no_shrink,
    };
    let SystemResults { outcomes, failures, halt } = runner.run(&tests)?;
    count_reached(&mut selected, &loaded.system, &numbers, &outcomes);

    let mut tests_with_outcomes = Vec::new();
    for ((&number, chosen), outcome) in numbers.iter().zip(&tests).zip(outcomes) {
        tests_with_outcomes.push(ReactiveTestRun { number, test: &chosen.test, outcome });
    }
    let is_empty_shard = tests.is_empty() && !all_tests.is_empty();
    let run = ReactiveRun {
        spec,
        system: &loaded.system,
        tests: &tests_with_outcomes,
        failures: &failures,
        selection: &selected.account,
        is_excused: is_empty_shard,
        is_strict: arguments.strict,
        halt,
        timeout: waits.long,
        seconds: started.elapsed().as_secs_f64(),
    };
    let mut report = Report::of_reactive(&run, arguments.reports.detail());

    let mut diagnostics = selected.diagnostics;
    if !failures.is_empty() {
        match keep_failures(loaded, arguments, spec, &tests, &failures) {
            Ok(command) => report.replay = Some(command),
            Err(error) => diagnostics.push(error.recoded(Code::Unsaved)),
        }
    }
    arguments.reports.write(&report, &spec.sources, &diagnostics)?;
    Ok(CommandOutput {
        status: Status::from(report.verdict()).considering(&diagnostics),
        result: Printed::report(&report, &spec.sources, format),
        diagnostics,
        remarks: if is_empty_shard { "this shard has no test\n".to_owned() } else { String::new() },
    })
}

/// Reads the stored suite or selects tests, and checks that the reports may be written.
fn find_tests(
    loaded: &LoadedSystem,
    arguments: &TestArguments,
    sources: &mut Sources,
) -> Result<SystemTests, InputErrors> {
    let flags = &arguments.tests.selection;
    let selected = match &arguments.tests.suite {
        Some(path) => {
            // Nothing is selected, but the flags that are only for classes are still refused.
            flags.for_system(&loaded.project, sources, &mut Vec::new())?;
            read_suite(loaded, path, sources)?
        }
        None => {
            // Selecting may take long, so a report that cannot be written is refused first.
            arguments.check_reports(sources)?;
            SystemTests::select(loaded, flags, sources)?
        }
    };
    // Only now are the suite and the purposes among the inputs, which no report may replace.
    arguments.check_reports(sources)?;
    Ok(selected)
}

/// The tests of a file, provided that none is stale.
fn read_suite(
    loaded: &LoadedSystem,
    path: &Path,
    sources: &mut Sources,
) -> Result<SystemTests, InputErrors> {
    let mut diagnostics = loaded.project.warnings.clone();
    let file = files::read(sources, path, files::SUITE_BYTES, None)?;
    let stored_tests = stored::parse(sources, file, &mut diagnostics)?;

    let system = quoted_word(sources.name(loaded.system.file));
    let advice = format!(
        "the suite is stale: see `pertinent suite verify {} {system}`, or select it again",
        quoted(path)
    );
    let mut tests = Vec::new();
    let mut errors = Vec::new();
    for stored in stored_tests {
        match stored.staleness(&loaded.synthesiser()) {
            Ok(None) => tests.push(ChosenTest { test: stored.annotated, purpose: None }),
            Ok(Some(stale)) => errors.push(stale.help(&advice)),
            Err(error) => errors.push(error),
        }
        if errors.len() == limits::ERRORS {
            break;
        }
    }

    if !errors.is_empty() {
        return Err(InputErrors(errors));
    }
    Ok(SystemTests { tests, diagnostics, ..SystemTests::default() })
}

fn check_labels_have_directions(system: &System) -> Result<(), Diagnostic> {
    let Some(label) = system.labels.iter().find(|label| label.is_undirected) else { return Ok(()) };
    let message = format!("is `{}` an input or an output?", label.text);
    Err(Diagnostic::new(Code::Binding, label.span, message)
        .help("start inputs with `?` and outputs with `!`, or list the inputs in an `.io` file"))
}

/// Turns the planned coverage into that of the run. `numbers` has the number in the whole suite of
/// each test that has an entry in `outcomes`.
fn count_reached(
    selected: &mut SystemTests,
    system: &System,
    numbers: &[usize],
    outcomes: &[Option<TestOutcome>],
) {
    let Some(tally) = &mut selected.account.coverage.tally else { return };
    let events_of_tour = |index: usize| {
        let position = numbers.binary_search(&(index + 1)).ok()?;
        Some(&outcomes[position].as_ref()?.trace[..])
    };
    let reached = match &selected.cover {
        Some(cover) => cover.reached(system, events_of_tour),
        // Each test is for one purpose, which it meets by passing.
        None => outcomes.iter().flatten().filter(|outcome| outcome.ending == Ending::Pass).count(),
    };
    tally.unresolved += tally.covered - reached;
    tally.covered = reached;
}

/// Stores the failures as a suite, and returns the command that runs it.
fn keep_failures(
    loaded: &LoadedSystem,
    arguments: &TestArguments,
    spec: &Spec,
    tests: &[&ChosenTest],
    failures: &[TraceFailure],
) -> Result<String, Diagnostic> {
    let suite = suite_of_failures(spec, loaded.synthesiser(), tests, failures)?;
    let command = arguments.keep_failures(&loaded.project, &suite)?;
    Ok(command + &loaded.flag_words + &arguments.program.words())
}
