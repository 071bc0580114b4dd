//! `pertinent select`

use std::io::{BufWriter, Write};
use std::path::PathBuf;

use pertinent_report::{SuiteWriter, counted, coverage_text, increments_text, selection_json};
use pertinent_select::Selection;
use pertinent_semantics::{Model, Test};
use pertinent_session::Refusal;
use pertinent_session::files;
use pertinent_session::project::Project;
use pertinent_session::strategy::{Strategy, only_first};
use pertinent_session::suite::Suite;
use pertinent_spec::Spec;
use pertinent_syntax::suite::{HYPOTHESIS, StatedHypothesis};
use pertinent_syntax::{Code, Diagnostic};

use crate::destination::Replacing;
use crate::flags::Flags;
use crate::output::{Format, Outcome, Printed, Status};

#[derive(clap::Args)]
pub struct Arguments {
    /// A folder, a pertinent.toml or one specification file
    #[arg(default_value = ".")]
    pub path: PathBuf,
    /// Write the suite to a file
    #[arg(short, long, value_name = "FILE")]
    pub output: Option<PathBuf>,
    #[command(flatten)]
    pub replacing: Replacing,
    #[command(flatten)]
    pub flags: Flags,
}

/// A selection, with how many tests and events it has. Its tests are gone if they were streamed.
struct Written {
    selection: Selection,
    tests: usize,
    events: usize,
    warning: Option<Diagnostic>,
}

/// Why a suite was not written whole.
enum Interruption {
    Refused(Diagnostic),
    /// It has no test, and so is not worth the file that it would replace.
    Empty(Box<Written>),
    Output(std::io::Error),
}

impl From<std::io::Error> for Interruption {
    fn from(error: std::io::Error) -> Self {
        Interruption::Output(error)
    }
}

/// For each test of a text, whether it reads back as one that conforms. Reading changes a specification, so this has its own.
fn reading_back(arguments: &Arguments, text: &str) -> Result<Vec<bool>, Refusal> {
    let spec = &mut Spec::default();
    let project = Project::load(&arguments.path, spec, true)?;
    let options = arguments.flags.strategies(&project, spec)?.swap_remove(0).options;
    let suite = Suite::parse_leniently(text, spec, &options.focus)?;
    let model = project.model(spec)?;
    let tests = suite.grounded(&model, &options.observing);
    Ok(tests.map(|test| test.is_ok_and(|test| test.conforms(&model) == Ok(true))).collect())
}

/// Leaves out the equations that would make the whole suite unreadable, and returns a warning if there are any.
fn keep_readable(arguments: &Arguments, spec: &Spec, tests: &mut Vec<Test>) -> Option<Diagnostic> {
    let texts: Vec<String> =
        tests.iter().filter_map(|test| Some(test.instance()?.text(spec))).collect();
    let verdicts =
        (!texts.is_empty()).then(|| reading_back(arguments, &texts.join("\n")).ok())??;
    let (example, _) =
        texts.iter().zip(&verdicts).find(|(_, reads)| !**reads && verdicts.len() == texts.len())?;
    let (before, mut verdicts) = (tests.len(), verdicts.iter());
    tests.retain(|test| test.instance().is_none() || verdicts.next() == Some(&true));
    let message = format!(
        "the suite lacks {} that would not read back, such as `{example}`",
        counted(before - tests.len(), "test")
    );
    let help = "text cannot name a hidden operation, or say which overload is meant; `pertinent test` runs them all";
    Some(Diagnostic::new(Code::Ignored, None, message).help(help))
}

/// Selects, and writes the suite. Under `--format json`, the tests stay in the selection.
fn write_suite(
    arguments: &Arguments,
    strategy: &Strategy,
    model: &Model,
    format: Format,
    out: &mut dyn Write,
) -> Result<Written, Interruption> {
    let (keep, mut warning) = (format == Format::Json, None);
    let header = |hypotheses: &[StatedHypothesis]| {
        let hypotheses = hypotheses.iter().map(|hypothesis| (HYPOTHESIS, hypothesis.to_string()));
        [("seed", strategy.options.seed.to_string())].into_iter().chain(hypotheses).collect()
    };
    let (selection, writer) = match strategy.streams(model.spec).filter(|_| !keep) {
        Some(hypotheses) => {
            let (mut writer, mut failure) =
                (SuiteWriter::new(model.spec, out, header(&hypotheses)), None);
            let streamed = strategy.stream(model, &mut |test| {
                failure = writer.test(&test).err();
                if failure.is_some() {
                    Err(Diagnostic::new(Code::Input, None, "the suite cannot be written"))
                } else {
                    Ok(())
                }
            });
            (
                streamed.map_err(|error| {
                    failure.map_or(Interruption::Refused(error), Interruption::Output)
                })?,
                writer,
            )
        }
        None => {
            let mut selection = strategy.select(model).map_err(Interruption::Refused)?;
            if !keep || arguments.output.is_some() {
                warning = keep_readable(arguments, model.spec, &mut selection.tests);
            }
            let mut writer = SuiteWriter::new(model.spec, out, header(&selection.hypotheses));
            selection.tests.iter().try_for_each(|test| writer.test(test))?;
            (selection, writer)
        }
    };
    let (tests, events) = writer.finish(&selection.coverage)?;
    Ok(Written { selection, tests, events, warning })
}

pub fn run(arguments: &Arguments, spec: &mut Spec, format: Format) -> Result<Outcome, Refusal> {
    let project = Project::load(&arguments.path, spec, true)?;
    let mut strategies = arguments.flags.strategies(&project, spec)?;
    // With no parent, one suite serves every implementation.
    let partial = only_first(&strategies, "select for").filter(|_| strategies[0].parent.is_some());
    let mut strategy = strategies.swap_remove(0);
    strategy.warnings.extend(partial);
    let model = project.model(spec)?;
    let write = |out: &mut dyn Write| write_suite(arguments, &strategy, &model, format, out);
    let written = match (&arguments.output, format) {
        (Some(path), _) => {
            arguments.replacing.destination(path).fill(&spec.sources, |out| match write(out)? {
                empty @ Written { tests: 0, .. } => Err(Interruption::Empty(empty.into())),
                written => Ok(written),
            })?
        }
        (None, Format::Text) => write(&mut BufWriter::new(std::io::stdout().lock())),
        (None, Format::Json) => write(&mut std::io::sink()),
    };
    let Written { selection, tests, events, warning } = match written {
        Ok(written) => written,
        Err(Interruption::Empty(written)) => *written,
        Err(Interruption::Refused(error)) => return Err(error.into()),
        // A reader such as `head` may stop when it has enough.
        Err(Interruption::Output(error)) if error.kind() == std::io::ErrorKind::BrokenPipe => {
            return Ok(Outcome { status: Status::Pass, ..Outcome::from(Refusal(Vec::new())) });
        }
        Err(Interruption::Output(error)) => {
            return Err(files::unwritable(
                arguments.output.as_deref().unwrap_or("standard output".as_ref()),
                &error,
            )
            .into());
        }
    };
    let result = if format == Format::Json {
        Printed::Json(selection_json(spec, &selection))
    } else {
        Printed::Text(String::new())
    };
    let account =
        increments_text(spec, &selection.increments) + &coverage_text(spec, &selection.coverage);
    let unwritten = if arguments.output.is_some() { "nothing was written\n" } else { "" };
    let (status, remarks) = match tests {
        0 => (Status::Undecided, format!("{}{account}{unwritten}", strategy.no_tests(spec))),
        _ => (
            Status::Pass,
            format!("{}, {}\n{account}", counted(tests, "test"), counted(events, "event")),
        ),
    };
    let status = status.considering(&selection.unmet);
    Ok(Outcome {
        status,
        result,
        diagnostics: [strategy.warnings(&project, &model, &selection), Vec::from_iter(warning)]
            .concat(),
        remarks,
    })
}
