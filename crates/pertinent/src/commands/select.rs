//! `pertinent select`, and the flags of selection that other commands share.

use std::path::PathBuf;

use pertinent_analysis::lint;
use pertinent_report::{counted, coverage_text, selection_json, suite_text};
use pertinent_select::{Options, Selection, default_plan};
use pertinent_semantics::Model;
use pertinent_spec::{ClassId, Spec};
use pertinent_syntax::{Code, Diagnostic};

use crate::files;
use crate::output::{Format, Outcome, Printed, Refusal, Status};
use crate::project::Project;

#[derive(clap::Args)]
pub struct Arguments {
    /// A folder, a pertinent.toml or one specification file
    #[arg(default_value = ".")]
    path: PathBuf,
    /// Write the suite to a file
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
    #[command(flatten)]
    flags: Flags,
}

#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
enum Subtypes {
    One,
    All,
}

#[derive(clap::Args)]
#[command(next_help_heading = "Selection")]
pub struct Flags {
    /// The class to test [default: every bound class, else every class]
    #[arg(long, value_name = "CLASS")]
    pub focus: Vec<String>,
    /// The same seed gives the same suite
    #[arg(long, default_value_t = 0, value_name = "N")]
    seed: u64,
    /// The most calls that the default plan makes
    #[arg(long, default_value_t = 20_000, value_name = "N")]
    max_calls: usize,
    /// Pass objects of one class where a type is needed, or of all its subtypes
    #[arg(long, value_enum, default_value_t = Subtypes::One)]
    subtypes: Subtypes,
}

impl Flags {
    pub fn options(&self, project: &Project, spec: &Spec, focus: Vec<ClassId>) -> Options {
        let mut offer = project.config.offer(spec);
        offer.all_subtypes = self.subtypes == Subtypes::All;
        Options { focus, offer, seed: self.seed, max_calls: self.max_calls }
    }
}

/// The warnings that bear on a selection: a slip in the specification can blame a correct program.
pub fn warnings(project: &Project, model: &Model, selection: &Selection) -> Vec<Diagnostic> {
    let slips = lint(model, false).into_iter().filter(|warning| warning.code != Code::MissingCase);
    let unanswered = selection
        .unanswered
        .iter()
        .map(|why| why.clone().recoded(Code::Unanswered).label("calls that come to this were left out"));
    let disagreements = selection.disagreements.iter().take(1).map(|calls| {
        Diagnostic::new(Code::Internal, None, format!("a proposed test was dropped, because {calls}"))
            .help("the suite is sound without it; please report this")
    });
    project.warnings.iter().cloned().chain(slips).chain(unanswered).chain(disagreements).collect()
}

pub fn no_tests(focus: &[ClassId]) -> &'static str {
    if focus.is_empty() {
        "there is no class to test\n"
    } else {
        "no test was selected: no call can be made, or `--max-calls` is too small\n"
    }
}

pub fn run(arguments: &Arguments, spec: &mut Spec, format: Format) -> Result<Outcome, Refusal> {
    let project = Project::load(&arguments.path, spec, true)?;
    let model = project.model(spec)?;
    let options = arguments.flags.options(&project, spec, project.focus(spec, &arguments.flags.focus)?);
    let selection = default_plan(&model, &options)?;

    let header = selection.hypotheses.iter().map(|hypothesis| ("hypothesis", hypothesis.clone()));
    let suite = || suite_text(spec, [("seed", options.seed.to_string())].into_iter().chain(header), &selection.tests);
    let result = match (&arguments.output, format) {
        (None, Format::Text) => Printed::Text(suite()),
        (output, _) => {
            output.as_ref().map_or(Ok(()), |path| files::write(path, &suite()))?;
            if format == Format::Json {
                Printed::Json(selection_json(spec, &selection))
            } else {
                Printed::Text(String::new())
            }
        }
    };
    let events: usize = selection.tests.iter().map(|test| test.calls().count()).sum();
    let (status, remarks) = match selection.tests.len() {
        0 => (Status::Undecided, no_tests(&options.focus).to_owned()),
        tests => (
            Status::Pass,
            format!(
                "{}, {}\n{}",
                counted(tests, "test"),
                counted(events, "event"),
                coverage_text(spec, &selection.coverage)
            ),
        ),
    };
    Ok(Outcome { status, result, diagnostics: warnings(&project, &model, &selection), remarks })
}
