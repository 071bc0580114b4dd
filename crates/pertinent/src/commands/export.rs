//! `pertinent export`

use std::path::{Path, PathBuf};
use std::time::Duration;

use clap::builder::PossibleValuesParser;
use pertinent_binding::{Binding, Target};
use pertinent_languages::{frameworks, support};
use pertinent_oracle::{Subject, enact, rehearse};
use pertinent_report::export::{Cases, Export, Framework, Run, cases};
use pertinent_report::{counted, coverage_text, increments_text, provenance};
use pertinent_select::{Coverage, Ledger};
use pertinent_semantics::Test;
use pertinent_session::Refusal;
use pertinent_session::bench::Bench;
use pertinent_session::files::shown;
use pertinent_session::strategy::only_first;
use pertinent_spec::Spec;
use pertinent_syntax::{Code, Diagnostic, listing};
use serde_json::json;

use crate::destination::Replacing;
use crate::flags::tests::TestsFlags;
use crate::output::{Format, Outcome, Printed, Status};

/// For a call that is made to see what it asks of stubs.
const TIMEOUT: Duration = Duration::from_secs(10);

#[derive(clap::Args)]
pub struct Arguments {
    /// The kind of tests [default: the one for the target's language]
    #[arg(long, value_name = "KIND", value_parser = PossibleValuesParser::new(frameworks().map(|kind| kind.name)))]
    to: Option<String>,
    /// The file to write
    #[arg(short, long, value_name = "FILE")]
    output: PathBuf,
    /// Write nothing, and exit 1 if the file is not what would be written
    #[arg(long)]
    check: bool,
    #[command(flatten)]
    replacing: Replacing,
    #[command(flatten)]
    pub tests: TestsFlags,
}

/// The way from one folder to a path.
fn way(from: &Path, to: &Path) -> PathBuf {
    let real = |path: &Path| {
        Path::new(".")
            .join(path)
            .canonicalize()
            .or_else(|_| std::path::absolute(path))
            .unwrap_or_default()
    };
    pathdiff::diff_paths(real(to), real(from)).unwrap_or_default()
}

/// The kind of tests that is asked for, or else the language's own.
pub fn framework(to: Option<&str>, target: &Target) -> Result<&'static Framework, Diagnostic> {
    let suits = || support(target.language).frameworks.iter();
    suits().find(|kind| to.is_none_or(|to| to == kind.name)).ok_or_else(|| {
        let message = format!("there are no {} tests for this language", to.unwrap_or("exported"));
        let help = match suits().next() {
            Some(_) => {
                format!("it takes {}", listing(suits().map(|kind| format!("--to {}", kind.name))))
            }
            None => "run it with `pertinent test`".to_owned(),
        };
        Diagnostic::new(Code::Input, target.span, message).help(help)
    })
}

/// A file at `path` for the project in a folder, with no tests yet.
pub fn exported<'b>(
    binding: &'b Binding,
    target: &'b Target,
    project: &Path,
    path: &Path,
) -> Export<'b> {
    let folder = path.parent().unwrap_or(Path::new(""));
    Export {
        binding,
        target,
        header: Vec::new(),
        stem: path.file_stem().unwrap_or_default().to_string_lossy().into_owned(),
        project: way(folder, project),
        file: way(project, folder).join(path.file_name().unwrap_or_default()),
        tolerance: 0.0,
        is_invented: false,
        cases: Vec::new(),
    }
}

/// The runs of the tests. Where there are stubs, each is also made on the program, to see what that asks of them.
fn runs<'b>(
    bench: &'b Bench,
    unanswered: &mut Vec<Diagnostic>,
) -> Result<Vec<Run<'b>>, Diagnostic> {
    let (mut driver, mut runs) = (bench.program.driver(&bench.model), Vec::new());
    for test in &bench.selection.tests {
        let Test::Formula(written) = test else {
            runs.extend((!test.methods(bench.model.spec).is_empty()).then(|| Run {
                test,
                calls: Vec::new(),
                stub_calls: Vec::new(),
            }));
            continue;
        };
        let rehearsed = rehearse(&bench.model, &driver, written).unwrap_or_else(|stop| {
            unanswered.push(
                stop.diagnostic()
                    .recoded(Code::Unanswered)
                    .label("a test that comes to this was left out"),
            );
            Vec::new()
        });
        for calls in rehearsed {
            let mut stub_calls = Vec::new();
            if !bench.program.binding.stubs.is_empty() {
                driver.begin(false)?;
                enact(&mut driver, &calls)?;
                stub_calls = driver.stub_calls().to_vec();
                driver.end()?;
            }
            runs.push(Run { test, calls, stub_calls });
        }
    }
    unanswered.dedup_by_key(|why| why.span);
    Ok(runs)
}

/// What the exported tests cover, whatever the program chooses. Each makes so many calls of its run for sure.
fn sure_coverage(bench: &Bench, runs: &[Run], sure_calls: &[usize]) -> Coverage {
    let mut coverage = bench.selection.coverage.clone();
    let sure_runs = || runs.iter().zip(sure_calls.iter().copied());
    let shortened: Vec<&Test> = sure_runs()
        .filter(|(run, sure)| *sure < run.calls.len())
        .map(|(run, _)| run.test)
        .collect();
    if shortened.is_empty() {
        return coverage;
    }
    let mut ledger = Ledger::new(&bench.model, &coverage);
    for (run, sure) in sure_runs() {
        ledger.add_calls(
            &run.calls[..sure].iter().map(|made| made.event.clone()).collect::<Vec<_>>(),
        );
    }
    ledger.settle(&mut coverage);
    if let Some(tally) = &mut coverage.tally {
        let is_shortened = |test: &&Test| shortened.iter().any(|other| std::ptr::eq(*other, *test));
        let (missed, whole): (Vec<&Test>, Vec<&Test>) =
            bench.selection.tests.iter().partition(is_shortened);
        tally.settle(&whole, &missed);
    }
    coverage
}

pub fn run(arguments: &Arguments, spec: &mut Spec, format: Format) -> Result<Outcome, Refusal> {
    let loaded = arguments.tests.load(spec, &[])?;
    let destination = arguments.replacing.destination(&arguments.output).making_folder();
    if !arguments.check {
        destination.check(&spec.sources)?;
    }
    let strategy = &loaded.strategies[0];
    let bench = loaded.bench(strategy, spec, TIMEOUT)?;
    let Bench { model, program, target, selection, .. } = &bench;
    let framework = framework(arguments.to.as_deref(), target)?;
    if let Some(object) = program.binding.unreset.first().map(|&object| &spec.objects[object]) {
        let error = Diagnostic::new(
            Code::Binding,
            object.span,
            format!("exported tests would share `{}`", object.name),
        );
        return Err(error
            .help(format!("under [bind.{}], give it a `reset`", spec.classes[object.class].name))
            .into());
    }

    let mut diagnostics = strategy.warnings(&loaded.project, model, selection);
    diagnostics.extend(only_first(&loaded.strategies, "export"));
    let runs = runs(&bench, &mut diagnostics)?;
    let Cases { cases, cut_short, sure_calls } = cases(model, &program.binding, &runs);
    let (path, count) = (&arguments.output, cases.len());
    let header = [provenance::EXPORTED.to_owned()];
    let hypotheses = selection
        .hypotheses
        .iter()
        .map(|line| format!("Hypothesis, {}.", line.to_string().replace(char::is_control, " ")));
    let text = (framework.write)(&Export {
        header: header.into_iter().chain(hypotheses).collect(),
        tolerance: model.tolerance(),
        cases,
        ..exported(&program.binding, target, &loaded.project.folder, path)
    });
    // A checkout may have changed the ends of its lines.
    let stale = arguments.check
        && std::fs::read_to_string(path).ok().is_none_or(|old| old.lines().ne(text.lines()));
    let (status, remark) = match (count, arguments.check, stale) {
        (0, ..) => (Status::Undecided, strategy.no_tests(spec).to_owned()),
        (_, true, true) => {
            (Status::Fault, format!("{} is stale: export it again, without --check\n", shown(path)))
        }
        (_, true, false) => (Status::Pass, format!("{} is up to date\n", shown(path))),
        _ => {
            destination.write(&spec.sources, &text)?;
            let cut = if cut_short > 0 {
                format!(", {cut_short} of them cut short with a note")
            } else {
                String::new()
            };
            let coverage = sure_coverage(&bench, &runs, &sure_calls);
            let account =
                increments_text(spec, &selection.increments) + &coverage_text(spec, &coverage);
            (
                Status::Pass,
                format!("wrote {} to {}{cut}\n{account}", counted(count, "test"), shown(path)),
            )
        }
    };
    let status = status.considering(&selection.unmet);
    let (result, remarks) = match format {
        Format::Json => (
            Printed::Json(json!({ "exported": count, "cut_short": cut_short, "stale": stale })),
            String::new(),
        ),
        Format::Text => (Printed::Text(String::new()), remark),
    };
    Ok(Outcome { status, result, diagnostics, remarks })
}
