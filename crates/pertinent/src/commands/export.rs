//! `pertinent export` writes the selected tests as plain tests for the program's own test runner.
//!
//! Each test is first *rehearsed* on the specification, which gives the calls that a right program
//! gets and what each may return. A test with branches gives several such runs.

use std::path::{Path, PathBuf};
use std::time::Duration;

use clap::builder::PossibleValuesParser;
use pertinent_binding::{Binding, TargetConfig};
use pertinent_languages::{frameworks, support};
use pertinent_oracle::{Subject, make_rehearsed_calls, rehearse};
use pertinent_report::export::{Export, ExportedTests, Framework, RehearsedRun, exported_tests};
use pertinent_report::{counted, coverage_text, increments_text, provenance};
use pertinent_select::{Coverage, Ledger};
use pertinent_semantics::Test;
use pertinent_session::InputErrors;
use pertinent_session::bound_suite::BoundSuite;
use pertinent_session::files::shown;
use pertinent_session::strategy::only_first;
use pertinent_spec::Spec;
use pertinent_syntax::{Code, Diagnostic, listing};
use serde_json::json;

use crate::destination::Replacing;
use crate::flags::tests::TestsFlags;
use crate::output::{CommandOutput, Format, Status};

/// How long a call may take that is made to see what it asks of stubs.
const CALL_TIMEOUT: Duration = Duration::from_secs(10);

#[derive(clap::Args)]
pub struct ExportArguments {
    /// The kind of tests [default: the one for the target's language]
    #[arg(long, value_name = "KIND", value_parser = framework_names())]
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

fn framework_names() -> PossibleValuesParser {
    PossibleValuesParser::new(frameworks().map(|framework| framework.name))
}

pub fn run(
    arguments: &ExportArguments,
    spec: &mut Spec,
    format: Format,
) -> Result<CommandOutput, InputErrors> {
    let path = &arguments.output;
    let loaded = arguments.tests.load(spec, &[])?;
    let destination = arguments.replacing.destination(path).making_folder();
    if !arguments.check {
        destination.check(&spec.sources)?;
    }

    let strategy = &loaded.strategies[0];
    let suite = loaded.bind(strategy, spec, CALL_TIMEOUT)?;
    let BoundSuite { model, program, target, selection, .. } = &suite;
    let framework = framework(arguments.to.as_deref(), target)?;
    check_tests_are_independent(spec, &program.binding)?;

    let mut diagnostics = strategy.warnings(&loaded.project, model, selection);
    diagnostics.extend(only_first(&loaded.strategies, "export"));
    let runs = rehearse_all(&suite, &mut diagnostics)?;
    let ExportedTests { tests: cases, cut_short, sure_calls } =
        exported_tests(model, &program.binding, &runs);
    let count = cases.len();
    let text = (framework.write)(&Export {
        header: header(&suite),
        tolerance: model.tolerance(),
        tests: cases,
        ..exported(&program.binding, target, &loaded.project.folder, path)
    });

    let is_stale = arguments.check && !has_lines_of(path, &text);
    let (status, remark) = if count == 0 {
        (Status::Undecided, strategy.no_tests(spec).to_owned())
    } else if is_stale {
        (Status::Fault, format!("{} is stale: export it again, without --check\n", shown(path)))
    } else if arguments.check {
        (Status::Pass, format!("{} is up to date\n", shown(path)))
    } else {
        destination.write(&spec.sources, &text)?;
        let mut remark = format!("wrote {} to {}", counted(count, "test"), shown(path));
        if cut_short > 0 {
            remark += &format!(", {cut_short} of them cut short with a note");
        }
        remark += "\n";
        remark += &increments_text(spec, &selection.increments);
        remark += &coverage_text(spec, &sure_coverage(&suite, &runs, &sure_calls));
        (Status::Pass, remark)
    };

    let json = || json!({ "exported": count, "cut_short": cut_short, "stale": is_stale });
    Ok(CommandOutput {
        status: status.considering(&selection.unmet),
        result: format.choose(json, String::new),
        diagnostics,
        remarks: if format == Format::Text { remark } else { String::new() },
    })
}

/// The framework that `--to` names, or else the first for the target's language.
pub fn framework(
    to: Option<&str>,
    target: &TargetConfig,
) -> Result<&'static Framework, Diagnostic> {
    let available = support(target.language).frameworks;
    if let Some(found) = available.iter().find(|framework| to.is_none_or(|to| to == framework.name))
    {
        return Ok(found);
    }

    let message = format!("there are no {} tests for this language", to.unwrap_or("exported"));
    let help = if available.is_empty() {
        "run it with `pertinent test`".to_owned()
    } else {
        let flags = available.iter().map(|framework| format!("--to {}", framework.name));
        format!("it takes {}", listing(flags))
    };
    Err(Diagnostic::new(Code::Input, target.span, message).help(help))
}

/// An export to the file at `path`, with no tests yet.
pub fn exported<'b>(
    binding: &'b Binding,
    target: &'b TargetConfig,
    project_folder: &Path,
    path: &Path,
) -> Export<'b> {
    let folder = path.parent().unwrap_or(Path::new(""));
    Export {
        binding,
        target,
        header: Vec::new(),
        stem: path.file_stem().unwrap_or_default().to_string_lossy().into_owned(),
        project: relative_path(folder, project_folder),
        file: relative_path(project_folder, folder).join(path.file_name().unwrap_or_default()),
        tolerance: 0.0,
        is_invented: false,
        tests: Vec::new(),
    }
}

/// The path that leads from one folder to another. Either may not exist yet.
fn relative_path(from: &Path, to: &Path) -> PathBuf {
    let absolute = |path: &Path| {
        // Joining makes the empty path stand for the current folder.
        let canonical = Path::new(".").join(path).canonicalize();
        canonical.or_else(|_| std::path::absolute(path)).unwrap_or_default()
    };
    pathdiff::diff_paths(absolute(to), absolute(from)).unwrap_or_default()
}

/// Refuses a static object with no `reset`. A run starts a new process for each test that uses one,
/// which a test runner does not.
fn check_tests_are_independent(spec: &Spec, binding: &Binding) -> Result<(), Diagnostic> {
    let Some(&object) = binding.unreset.first() else { return Ok(()) };
    let object = &spec.objects[object];
    let message = format!("exported tests would share `{}`", object.name);
    let help = format!("under [bind.{}], give it a `reset`", spec.classes[object.class].name);
    Err(Diagnostic::new(Code::Binding, object.span, message).help(help))
}

/// The lines of the comment that the file starts with.
fn header(suite: &BoundSuite) -> Vec<String> {
    let mut lines = vec![provenance::EXPORTED.to_owned()];
    for hypothesis in &suite.selection.hypotheses {
        // A line break in a user's text would end the comment.
        let one_line = hypothesis.to_string().replace(char::is_control, " ");
        lines.push(format!("Hypothesis, {one_line}."));
    }
    lines
}

/// Does a file have this text? A checkout may have changed the ends of its lines.
fn has_lines_of(path: &Path, text: &str) -> bool {
    std::fs::read_to_string(path).is_ok_and(|existing| existing.lines().eq(text.lines()))
}

/// The runs of all tests. Where there are stubs, each run is also made on the program, to see what
/// that asks of them.
fn rehearse_all<'b>(
    suite: &'b BoundSuite,
    warnings: &mut Vec<Diagnostic>,
) -> Result<Vec<RehearsedRun<'b>>, Diagnostic> {
    let model = &suite.model;
    let has_stubs = !suite.program.binding.stubs.is_empty();
    let mut driver = suite.program.driver(model);
    let mut runs = Vec::new();

    for test in &suite.selection.tests {
        let Test::Formula(formula) = test else {
            // An equation is exported from its terms, if it asks anything of the program.
            if !test.methods(model.spec).is_empty() {
                runs.push(RehearsedRun { test, calls: Vec::new(), stub_calls: Vec::new() });
            }
            continue;
        };
        let rehearsals = match rehearse(model, &driver, formula) {
            Ok(rehearsals) => rehearsals,
            Err(stop) => {
                let warning = stop.diagnostic().recoded(Code::Unanswered);
                warnings.push(warning.label("a test that comes to this was left out"));
                continue;
            }
        };

        for calls in rehearsals {
            let mut stub_calls = Vec::new();
            if has_stubs {
                driver.begin(false)?;
                make_rehearsed_calls(&mut driver, &calls)?;
                stub_calls = driver.stub_calls().to_vec();
                driver.end()?;
            }
            runs.push(RehearsedRun { test, calls, stub_calls });
        }
    }
    warnings.dedup_by_key(|warning| warning.span);
    Ok(runs)
}

/// What the exported tests cover, whatever the program chooses. `sure_calls` says for each run how
/// many of its calls the exported test is sure to make.
fn sure_coverage(suite: &BoundSuite, runs: &[RehearsedRun], sure_calls: &[usize]) -> Coverage {
    let mut coverage = suite.selection.coverage.clone();
    let mut shortened: Vec<&Test> = Vec::new();
    for (run, &sure) in runs.iter().zip(sure_calls) {
        if sure < run.calls.len() {
            shortened.push(run.test);
        }
    }
    if shortened.is_empty() {
        return coverage;
    }

    let mut ledger = Ledger::new(&suite.model, &coverage);
    for (run, &sure) in runs.iter().zip(sure_calls) {
        let calls: Vec<_> = run.calls[..sure].iter().map(|made| made.event.clone()).collect();
        ledger.add_calls(&calls);
    }
    ledger.settle(&mut coverage);

    if let Some(tally) = &mut coverage.tally {
        let is_shortened = |test: &&Test| shortened.iter().any(|short| std::ptr::eq(*short, *test));
        let (missed, whole): (Vec<&Test>, Vec<&Test>) =
            suite.selection.tests.iter().partition(is_shortened);
        tally.settle(&whole, &missed);
    }
    coverage
}
