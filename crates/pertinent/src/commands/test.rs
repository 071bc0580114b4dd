//! `pertinent test`

use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use pertinent_analysis::Cast;
use pertinent_drive::Program;
use pertinent_oracle::{RunOptions, Summary, Verdict};
use pertinent_report::{RunReport, suite_text};
use pertinent_select::{Coverage, Options, Selection, measure};
use pertinent_semantics::{Model, Test};
use pertinent_spec::{ClassId, Spec};
use pertinent_syntax::{Code, Diagnostic};

use crate::files::{self, shown};
use crate::output::{self, Format, Outcome, Printed, Refusal, Status};
use crate::project::{CONFIG, Project};
use crate::strategy::{Flags, SELECTING};
use crate::suite::Suite;

const TIMEOUT: &str = "10";

#[derive(clap::Args)]
pub struct Arguments {
    /// A folder, a pertinent.toml or one specification file
    #[arg(default_value = ".")]
    path: PathBuf,
    /// Run a stored suite, and select nothing
    #[arg(long, value_name = "FILE", conflicts_with_all = SELECTING)]
    suite: Option<PathBuf>,
    /// How long one call may take
    #[arg(long, default_value = TIMEOUT, value_name = "SECONDS", value_parser = seconds)]
    timeout: Duration,
    /// Report each failure as it was found
    #[arg(long)]
    no_shrink: bool,
    #[command(flatten)]
    flags: Flags,
}

fn seconds(text: &str) -> Result<Duration, &'static str> {
    let duration = text.parse().ok().and_then(|seconds| Duration::try_from_secs_f64(seconds).ok());
    duration.filter(|duration| !duration.is_zero()).ok_or("expected a number of seconds above 0")
}

pub fn run(arguments: &Arguments, spec: &mut Spec, format: Format) -> Result<Outcome, Refusal> {
    let started = Instant::now();
    let project = Project::load(&arguments.path, spec, true)?;
    let strategy = arguments.flags.strategy(&project, spec)?;
    let mut focus = strategy.options.focus.clone();
    let suite = arguments.suite.as_ref().map(|path| Suite::read(path, spec, &focus)).transpose()?;
    let (spec, config) = (&*spec, &project.config);
    let model = project.model(spec)?;
    let Some(target) = config.target.as_ref().filter(|_| !config.bind.is_empty()) else {
        return Err(unbound(&project, spec, focus.first().copied(), "nothing is bound to a program").into());
    };

    let stored = match suite {
        Some(suite) => Some(suite.verified(&model)?),
        // These tests may call classes that only their constraint names.
        None => (!strategy.is_default_plan()).then(|| strategy.select(&model)).transpose()?,
    };
    let called: Vec<ClassId> = stored
        .iter()
        .flat_map(|stored| &stored.tests)
        .flat_map(Test::calls)
        .map(|call| spec.methods[call.method].class)
        .collect();
    if stored.is_some() && arguments.flags.focus.is_empty() {
        focus.retain(|class| called.contains(class));
    }
    let options = Options { focus, ..strategy.options.clone() };
    let classes = classes_needed(&project, spec, &options, called, stored.as_ref())?;
    // A mistake in the binding shows before any time goes into selection.
    let mut program = Program::start(&model, config, target, &project.folder, &classes, arguments.timeout)?;
    let max_calls = if stored.is_some() { usize::MAX } else { options.max_calls };
    let selection = match stored {
        Some(stored) => Selection {
            coverage: Coverage {
                tally: stored.coverage.tally.clone(),
                ..measure(&model, &options.focus, &stored.tests)
            },
            ..stored
        },
        None => strategy.select(&model)?,
    };
    let summary = pertinent_oracle::run(
        &model,
        &mut program,
        &selection.tests,
        RunOptions { shrink: !arguments.no_shrink, max_calls },
    )?;

    let mut diagnostics = strategy.warnings(&project, &model, &selection);
    diagnostics.extend(
        summary.unresolved.iter().map(|why| why.clone().recoded(Code::Unanswered).label("a call could not be judged")),
    );
    let replay = keep_failures(arguments, &project, &model, &summary).unwrap_or_else(|error| {
        diagnostics.push(error.recoded(Code::Unsaved));
        None
    });
    let seconds = started.elapsed().as_secs_f64();
    let report = RunReport {
        model: &model,
        binding: program.binding(),
        selection: &selection,
        summary: &summary,
        seconds,
        replay,
    };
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
    let remarks = match (summary.calls, &arguments.suite) {
        (0, Some(_)) => "the suite makes no call\n",
        (0, None) => strategy.no_tests(),
        _ => "",
    };
    Ok(Outcome { status, result, diagnostics, remarks: remarks.to_owned() })
}

fn unbound(project: &Project, spec: &Spec, class: Option<ClassId>, message: &str) -> Diagnostic {
    let name = class.map_or("ClassName", |class| &spec.classes[class].name);
    let target = if project.config.target.is_some() { "" } else { "[target]\nlanguage = \"python\"\n\n" };
    Diagnostic::new(Code::Binding, class.map(|class| spec.classes[class].span), message).help(format!(
        "in {CONFIG}, write\n{target}[bind.{name}]\nimplementation = \"module.{name}\"\nrefuses = [\"ValueError\"]"
    ))
}

/// The classes to bind: those that tests call, and the bound ones whose static objects they come to touch.
fn classes_needed(
    project: &Project,
    spec: &Spec,
    options: &Options,
    mut classes: Vec<ClassId>,
    stored: Option<&Selection>,
) -> Result<Vec<ClassId>, Diagnostic> {
    for &focus in &options.focus {
        let cast = Cast::of(spec, focus, &options.offer);
        if let Some(&sort) = cast.lacking.first().filter(|_| stored.is_none()) {
            let message = format!(
                "`{}` needs objects of the type `{}`, and no such class is bound",
                spec.classes[focus].name, spec.sorts[sort].name
            );
            return Err(unbound(
                project,
                spec,
                pertinent_analysis::Offer::everything(spec).classes_for(spec, sort).first().copied(),
                &message,
            ));
        }
        classes.extend(cast.parts.iter().map(|part| part.class));
    }
    classes.sort();
    classes.dedup();
    let is_bound = |class: ClassId| project.config.class(spec, class).is_some();
    if let Some(&class) = classes.iter().find(|&&class| !is_bound(class)) {
        return Err(unbound(
            project,
            spec,
            Some(class),
            &format!("`{}` is not bound to a program", spec.classes[class].name),
        ));
    }
    let mut used = stored.iter().flat_map(|stored| &stored.tests).flat_map(Test::calls).flat_map(|call| call.objects());
    if let Some(object) = used
        .find(|&object| spec.objects.get(object).is_some() && !project.config.binds_object(spec, object))
        .map(|object| &spec.objects[object])
    {
        return Err(Diagnostic::new(
            Code::Binding,
            object.span,
            format!("the suite uses `{}`, which is not bound", object.name),
        )
        .help(format!(
            "under [bind.{}], add `objects.{} = \"module.name\"`",
            spec.classes[object.class].name, object.name
        )));
    }
    let behind = pertinent_analysis::statics_behind(spec, classes.iter().flat_map(|&class| spec.callable(class)));
    classes.extend(behind.into_iter().map(|object| spec.objects[object].class).filter(|&class| is_bound(class)));
    classes.sort();
    classes.dedup();
    Ok(classes)
}

/// A word that a shell takes as it is.
fn quoted(path: &Path) -> String {
    let text = shown(path);
    if text.chars().all(|c| c.is_alphanumeric() || "/._-".contains(c)) {
        text
    } else {
        format!("'{}'", text.replace('\'', r"'\''"))
    }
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
    let is_running = arguments.suite.as_ref().is_some_and(|suite| {
        suite.canonicalize().is_ok_and(|suite| path.canonicalize().is_ok_and(|path| path == suite))
    });
    if !is_running {
        _ = std::fs::create_dir_all(project.folder.join(".pertinent"));
        _ = std::fs::write(path.with_file_name(".gitignore"), "*\n");
        files::write(&path, &suite_text(model.spec, &tests))?;
    }
    let project =
        if arguments.path == Path::new(".") { String::new() } else { format!(" {}", quoted(&arguments.path)) };
    let is_usual = seconds(TIMEOUT) == Ok(arguments.timeout);
    let timeout = if is_usual { String::new() } else { format!(" --timeout {}", arguments.timeout.as_secs_f64()) };
    Ok(Some(format!("pertinent test{project} --suite {}{timeout}", quoted(&path))))
}
