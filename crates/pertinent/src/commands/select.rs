//! `pertinent select` selects a suite and writes it, with no program at hand.
//!
//! The tests of a constraint can be too many to hold, so they are written as they come where that
//! is possible.

use std::io::{BufWriter, Write};
use std::path::{Path, PathBuf};

use pertinent_report::{SuiteWriter, counted, coverage_text, increments_text, selection_json};
use pertinent_select::Selection;
use pertinent_semantics::{Model, Test};
use pertinent_session::InputErrors;
use pertinent_session::files;
use pertinent_session::project::Project;
use pertinent_session::strategy::{Strategy, only_first};
use pertinent_session::suite::Suite;
use pertinent_spec::Spec;
use pertinent_syntax::suite::{HYPOTHESIS, StatedHypothesis};
use pertinent_syntax::{Code, Diagnostic};

use crate::destination::Replacing;
use crate::flags::SelectionFlags;
use crate::output::{CommandOutput, Format, Status};

#[derive(clap::Args)]
pub struct SelectArguments {
    /// A folder, a pertinent.toml or one specification file
    #[arg(default_value = ".")]
    pub path: PathBuf,
    /// Write the suite to a file
    #[arg(short, long, value_name = "FILE")]
    pub output: Option<PathBuf>,
    #[command(flatten)]
    pub replacing: Replacing,
    #[command(flatten)]
    pub selection: SelectionFlags,
}

struct WrittenSuite {
    /// It has no tests if they were written as they came.
    selection: Selection,
    test_count: usize,
    event_count: usize,
    /// The warning for the tests that were left out because they would not read back.
    warning: Option<Diagnostic>,
}

/// Why a suite was not written whole.
enum WriteFailure {
    Selection(Diagnostic),
    /// The suite has no test, and so is not worth the file that it would replace.
    Empty(Box<WrittenSuite>),
    Output(std::io::Error),
}

impl From<std::io::Error> for WriteFailure {
    fn from(error: std::io::Error) -> Self {
        WriteFailure::Output(error)
    }
}

pub fn run(
    arguments: &SelectArguments,
    spec: &mut Spec,
    format: Format,
) -> Result<CommandOutput, InputErrors> {
    let project = Project::load(&arguments.path, spec, true)?;
    let strategy = first_strategy(arguments, &project, spec)?;
    let model = project.model(spec)?;

    let write = |out: &mut dyn Write| write_suite(arguments, &strategy, &model, format, out);
    let write_unless_empty = |out: &mut dyn Write| match write(out)? {
        suite if suite.test_count == 0 => Err(WriteFailure::Empty(Box::new(suite))),
        suite => Ok(suite),
    };
    let written = match (&arguments.output, format) {
        (Some(path), _) => {
            arguments.replacing.destination(path).fill(&spec.sources, write_unless_empty)?
        }
        (None, Format::Text) => write(&mut BufWriter::new(std::io::stdout().lock())),
        (None, Format::Json) => write(&mut std::io::sink()),
    };
    let WrittenSuite { selection, test_count, event_count, warning } = match written {
        Ok(suite) => suite,
        Err(WriteFailure::Empty(suite)) => *suite,
        Err(WriteFailure::Selection(error)) => return Err(error.into()),
        // A reader such as `head` may stop when it has enough.
        Err(WriteFailure::Output(error)) if error.kind() == std::io::ErrorKind::BrokenPipe => {
            return Ok(CommandOutput {
                status: Status::Pass,
                ..CommandOutput::from(InputErrors(Vec::new()))
            });
        }
        Err(WriteFailure::Output(error)) => {
            let path = arguments.output.as_deref().unwrap_or(Path::new("standard output"));
            return Err(files::unwritable(path, &error).into());
        }
    };

    let account =
        increments_text(spec, &selection.increments) + &coverage_text(spec, &selection.coverage);
    let (status, remarks) = if test_count == 0 {
        let unwritten = if arguments.output.is_some() { "nothing was written\n" } else { "" };
        (Status::Undecided, format!("{}{account}{unwritten}", strategy.no_tests(spec)))
    } else {
        let size = format!("{}, {}", counted(test_count, "test"), counted(event_count, "event"));
        (Status::Pass, format!("{size}\n{account}"))
    };
    let mut diagnostics = strategy.warnings(&project, &model, &selection);
    diagnostics.extend(warning);
    Ok(CommandOutput {
        status: status.considering(&selection.unmet),
        result: format.choose(|| selection_json(spec, &selection), String::new),
        diagnostics,
        remarks,
    })
}

/// The strategy for the first implementation of every class.
fn first_strategy(
    arguments: &SelectArguments,
    project: &Project,
    spec: &mut Spec,
) -> Result<Strategy, InputErrors> {
    let mut strategies = arguments.selection.strategies(project, spec)?;
    let warning = only_first(&strategies, "select for");
    let mut strategy = strategies.swap_remove(0);
    // With no parent, one suite serves every implementation.
    if strategy.parent.is_some() {
        strategy.warnings.extend(warning);
    }
    Ok(strategy)
}

/// The annotations that a suite file starts with, each a key and its value.
pub fn suite_header(seed: u64, hypotheses: &[StatedHypothesis]) -> Vec<(&'static str, String)> {
    let mut header = vec![("seed", seed.to_string())];
    header.extend(hypotheses.iter().map(|hypothesis| (HYPOTHESIS, hypothesis.to_string())));
    header
}

/// Selects, and writes the suite to `out`.
fn write_suite(
    arguments: &SelectArguments,
    strategy: &Strategy,
    model: &Model,
    format: Format,
    out: &mut dyn Write,
) -> Result<WrittenSuite, WriteFailure> {
    // JSON lists every test, so it needs them all at the end.
    if format == Format::Text
        && let Some(hypotheses) = strategy.hypotheses_if_streaming(model.spec)
    {
        return stream_suite(strategy, model, &hypotheses, out);
    }

    let mut selection = strategy.select(model).map_err(WriteFailure::Selection)?;
    let mut warning = None;
    let is_written_as_text = format == Format::Text || arguments.output.is_some();
    if is_written_as_text {
        warning = drop_unreadable_equations(arguments, model.spec, &mut selection.tests);
    }

    let header = suite_header(strategy.options.seed, &selection.hypotheses);
    let mut writer = SuiteWriter::new(model.spec, out, header);
    for test in &selection.tests {
        writer.test(test)?;
    }
    let (test_count, event_count) = writer.finish(&selection.coverage)?;
    Ok(WrittenSuite { selection, test_count, event_count, warning })
}

/// Selects, and writes each test as it comes.
fn stream_suite(
    strategy: &Strategy,
    model: &Model,
    hypotheses: &[StatedHypothesis],
    out: &mut dyn Write,
) -> Result<WrittenSuite, WriteFailure> {
    let mut writer =
        SuiteWriter::new(model.spec, out, suite_header(strategy.options.seed, hypotheses));
    // A selection can only be stopped by a diagnostic, so the real cause is kept aside.
    let mut output_error = None;
    let selection = strategy.stream(model, &mut |test| {
        writer.test(&test).map_err(|error| {
            output_error = Some(error);
            Diagnostic::new(Code::Input, None, "the suite cannot be written")
        })
    });
    if let Some(error) = output_error {
        return Err(WriteFailure::Output(error));
    }

    let selection = selection.map_err(WriteFailure::Selection)?;
    let (test_count, event_count) = writer.finish(&selection.coverage)?;
    Ok(WrittenSuite { selection, test_count, event_count, warning: None })
}

/// Leaves out the equations whose text would not read back as the same test, since one of them
/// would make the whole suite unusable. Returns a warning if there are any.
fn drop_unreadable_equations(
    arguments: &SelectArguments,
    spec: &Spec,
    tests: &mut Vec<Test>,
) -> Option<Diagnostic> {
    let texts: Vec<String> =
        tests.iter().filter_map(Test::instance).map(|instance| instance.text(spec)).collect();
    if texts.is_empty() {
        return None;
    }
    let reads_back = read_back(arguments, &texts.join("\n")).ok()?;
    if reads_back.len() != texts.len() {
        return None;
    }
    let example = &texts[reads_back.iter().position(|&is_readable| !is_readable)?];

    let count_before = tests.len();
    let mut reads_back = reads_back.into_iter();
    tests.retain(|test| match test {
        Test::Formula(_) => true,
        Test::Equation(_) => reads_back.next() == Some(true),
    });

    let dropped = counted(count_before - tests.len(), "test");
    let message =
        format!("the suite lacks {dropped} that would not read back, such as `{example}`");
    Some(Diagnostic::new(Code::Ignored, None, message).help(
        "text cannot name a hidden operation, or say which overload is meant; `pertinent test` \
         runs them all",
    ))
}

/// For each test in the text of a suite, whether it can be read and conforms.
fn read_back(arguments: &SelectArguments, text: &str) -> Result<Vec<bool>, InputErrors> {
    // Reading a suite changes the specification, so the project is loaded again for it.
    let spec = &mut Spec::default();
    let project = Project::load(&arguments.path, spec, true)?;
    let options = first_strategy(arguments, &project, spec)?.options;
    let suite = Suite::parse_leniently(text, spec, &options.focus)?;

    let model = project.model(spec)?;
    let tests = suite.grounded(&model, &options.observing);
    Ok(tests.map(|test| test.is_ok_and(|test| test.conforms(&model) == Ok(true))).collect())
}
