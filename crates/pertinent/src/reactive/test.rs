//! `pertinent test` on a transition system. Each test has a new process.

use std::ffi::OsString;
use std::path::Path;
use std::sync::OnceLock;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;
use std::time::{Duration, Instant};

use pertinent_binding::Access;
use pertinent_drive::{Launcher, Waits};
use pertinent_purpose::Reference;
use pertinent_reactive::{Ending, Fault, Heard, Outcome as TestOutcome, Test};
use pertinent_report::SuiteWriter;
use pertinent_report::reactive::{Annotated, Ran, ReactiveReport};
use pertinent_session::Refusal;
use pertinent_session::files::{self, quoted, quoted_word};
use pertinent_session::project::CONFIG;
use pertinent_spec::Spec;
use pertinent_syntax::{Code, Diagnostic, Sources, limits};

use super::select::{Chosen, Selected};
use super::{Loaded, refuse_flags, stored};
use crate::commands::test::{Arguments, seconds};
use crate::output::{self, Format, Outcome, Printed, Status};

const QUIESCENCE: Duration = Duration::from_millis(100);
/// Tests that may wait out the whole timeout for an output, before the rest are skipped.
const SILENCES: usize = 2;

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
        refuse_flags(&[("--quiescence", self.quiescence.is_some()), ("-- COMMAND", !self.command.is_empty())], false)
    }

    fn launcher(&self, loaded: &Loaded, access: &Access, timeout: Duration) -> Result<(Launcher, Waits), Diagnostic> {
        if let Some(label) = loaded.system.labels.iter().find(|label| label.is_undirected) {
            return Err(Diagnostic::new(
                Code::Binding,
                label.span,
                format!("is `{}` an input or an output?", label.text),
            )
            .help("start inputs with `?` and outputs with `!`, or list the inputs in an `.io` file"));
        }
        let config = &loaded.project.config.reactive;
        let short = self.quiescence.or(config.quiescence).unwrap_or(QUIESCENCE);
        let waits = Waits { short, long: timeout.max(short) };
        match (&self.command[..], &config.command[..]) {
            ([program, arguments @ ..], _) => {
                Ok((Launcher::given(program, arguments, &loaded.project.folder, access, waits)?, waits))
            }
            (_, [program, arguments @ ..]) => {
                Ok((Launcher::configured(program, arguments, &loaded.project.folder, access, waits)?, waits))
            }
            _ => Err(Diagnostic::new(Code::Binding, None, "there is no program to test").help(format!(
                "end the command line with `-- python3 program.py`, or add to {CONFIG}:\n\
                 [reactive]\ncommand = [\"python3\", \"program.py\"]"
            ))),
        }
    }
}

/// The tests of a file, provided that each conforms.
fn verified(loaded: &Loaded, path: &Path, sources: &mut Sources) -> Result<Selected, Refusal> {
    let mut selected = Selected { diagnostics: loaded.project.warnings.clone(), ..Selected::default() };
    let file = files::read(sources, path, files::SUITE_BYTES, None)?;
    let tests = stored::parse(sources, file, &mut selected.diagnostics)?;
    let stale = tests.iter().filter_map(|stored| stored.staleness(&loaded.synthesiser()).transpose());
    let (path, system) = (quoted(path), quoted_word(sources.name(loaded.system.file)));
    let help = format!("the suite is stale: see `pertinent suite verify {path} {system}`, or select it again");
    let errors: Vec<_> =
        stale.take(limits::ERRORS).map(|stale| stale.map_or_else(|error| error, |stale| stale.help(&help))).collect();
    selected.tests.extend(tests.into_iter().map(|stored| Chosen { test: stored.test, purpose: None }));
    if errors.is_empty() { Ok(selected) } else { Err(Refusal(errors)) }
}

/// The outcome of each test that was run: the worst of its repetitions.
fn run_all(
    loaded: &Loaded,
    arguments: &Arguments,
    launcher: &Launcher,
    tests: &[(usize, &Chosen)],
) -> Result<Vec<Option<TestOutcome>>, Diagnostic> {
    let run_one = |Chosen { test, purpose, .. }: &Chosen| {
        let once = || {
            let outcome =
                pertinent_reactive::run(loaded.synthesiser(), &test.test, purpose.as_ref(), || launcher.start());
            launcher.check_denials().and(outcome)
        };
        let mut worst = once()?;
        for _ in 1..arguments.repeat.get() {
            if matches!(worst.ending, Ending::Fail(_) | Ending::Withheld(_)) {
                break;
            }
            // One run that meets the purpose is enough, unless another fails.
            worst = Some(once()?)
                .filter(|own| !matches!(own.ending, Ending::Diverted | Ending::Unspecified(_)))
                .unwrap_or(worst);
        }
        Ok::<_, Diagnostic>(worst)
    };
    let (outcomes, next, silences) = (vec![OnceLock::new(); tests.len()], AtomicUsize::new(0), AtomicUsize::new(0));
    let work = || {
        while silences.load(Relaxed) < SILENCES {
            let at = next.fetch_add(1, Relaxed);
            let Some((_, chosen)) = tests.get(at) else { break };
            let weight = match outcomes[at].get_or_init(|| run_one(chosen)).as_ref().map(|outcome| &outcome.ending) {
                Err(_) | Ok(Ending::Withheld(_)) => SILENCES,
                Ok(ending) => usize::from(matches!(ending, Ending::Fail(Fault { heard: Heard::Silence, .. }))),
            };
            silences.fetch_add(weight, Relaxed);
        }
    };
    std::thread::scope(|scope| (0..arguments.jobs).for_each(|_| _ = scope.spawn(work)));
    outcomes.into_iter().map(|outcome| outcome.into_inner().transpose()).collect()
}

pub fn run(loaded: &Loaded, arguments: &Arguments, spec: &mut Spec, format: Format) -> Result<Outcome, Refusal> {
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
    let (launcher, waits) = arguments.running.launcher(loaded, &access, arguments.timeout)?;
    let (part, parts) = arguments.shard.unwrap_or((1, 1));
    let tests: Vec<_> = (1..).zip(&selected.tests).skip(part - 1).step_by(parts).collect();
    let outcomes = run_all(loaded, arguments, &launcher, &tests)?;
    if let Some(tally) = &mut selected.account.coverage.tally {
        let happened = |at: usize| {
            let own = tests.binary_search_by_key(&(at + 1), |&(number, _)| number).ok()?;
            Some(&outcomes[own].as_ref()?.trace[..])
        };
        let passed = outcomes.iter().flatten().filter(|outcome| outcome.ending == Ending::Pass).count();
        let reached = selected.cover.as_ref().map_or(passed, |cover| cover.reached(&loaded.system, happened));
        (tally.covered, tally.unresolved) = (reached, tally.unresolved + tally.covered - reached);
    }
    let runs: Vec<_> = tests
        .iter()
        .zip(outcomes)
        .map(|(&(number, chosen), outcome)| Ran { number, test: &chosen.test, outcome })
        .collect();
    let mut report = ReactiveReport {
        spec,
        system: &loaded.system,
        runs: &runs,
        account: &selected.account,
        is_excused: runs.is_empty() && !selected.tests.is_empty(),
        timeout: waits.long,
        seconds: started.elapsed().as_secs_f64(),
        replay: None,
    };
    let kept = keep_failures(loaded, arguments, &report);
    report.replay = kept.clone().unwrap_or_default();
    arguments.write_reports(&spec.sources, || report.junit(), || report.html(&selected.diagnostics))?;
    let result = match format {
        Format::Json => Printed::Json(report.json()),
        Format::Text => Printed::Text(report.text(output::style(&std::io::stdout()))),
    };
    let remarks = if report.is_excused { "this shard has no test\n".to_owned() } else { String::new() };
    let status = Status::from(report.verdict()).considering(&selected.diagnostics);
    selected.diagnostics.extend(kept.err().map(|error| error.recoded(Code::Unsaved)));
    Ok(Outcome { status, result, diagnostics: selected.diagnostics, remarks })
}

/// Stores the failures as a suite, and returns the command that runs it.
fn keep_failures(
    loaded: &Loaded,
    arguments: &Arguments,
    report: &ReactiveReport,
) -> Result<Option<String>, Diagnostic> {
    let mut text = Vec::new();
    let mut writer = SuiteWriter::new(report.spec, &mut text, Vec::new());
    for (ran, outcome, fault, _) in report.failures() {
        let owed = fault.outputs.first().filter(|_| !fault.may_be_silent).map(|(label, _)| label);
        let test = Test::trace(outcome.trace.iter().chain(owed).map(|&label| loaded.system.text(label).clone()), true);
        // Where an output crossed an input, what was seen is no trace of the specification.
        let test = if loaded.synthesiser().conforms(&test)? { test } else { ran.test.test.clone() };
        _ = writer.trace(&Annotated { test, annotations: Vec::new() });
    }
    if text.is_empty() {
        return Ok(None);
    }
    let mut replay = arguments.keep(&loaded.project, &String::from_utf8_lossy(&text))?;
    let Running { quiescence, command } = &arguments.running;
    replay.extend(loaded.flags.iter().map(|word| format!(" {}", quoted_word(word))));
    replay.extend(quiescence.map(|time| format!(" --quiescence {}", time.as_secs_f64())));
    replay.extend(command.first().map(|_| " --"));
    replay.extend(command.iter().map(|word| format!(" {}", quoted_word(&word.to_string_lossy()))));
    Ok(Some(replay))
}
