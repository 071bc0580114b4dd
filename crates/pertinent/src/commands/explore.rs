//! `pertinent explore`: tests a class that has no specification, by contracts that any class keeps.
//!
//! It can also compare the class with a *reference* class, write regression tests, and replay the
//! failures that an earlier run has stored. The comments on the flags are their help.

use std::path::{Path, PathBuf};
use std::time::{Instant, SystemTime};

use clap::builder::PossibleValuesParser;
use pertinent_binding::TargetConfig;
use pertinent_drive::{ExploringDriver, KEPT_FOLDER, PrivateText, make_kept_folder};
use pertinent_explore::{
    CLASS, Contract, Exploration, ExploredProgram, Runner, StoredSequences, Survey, regressions,
    replay,
};
use pertinent_languages::frameworks;
use pertinent_report::export::{Export, Framework, omissions_text, regression_tests};
use pertinent_report::result::Report;
use pertinent_report::{ExplorationRun, counted, provenance};
use pertinent_session::InputErrors;
use pertinent_session::files::{self, quoted, shown};
use pertinent_session::project::{MAX_CALLS, located};
use pertinent_syntax::{Code, Diagnostic, Sources};

use super::export::{exported, framework};
use crate::destination::{self, Destination};
use crate::exploring::{ExploringFlags, WARNING, flag_words};
use crate::flags::reports::ReportFlags;
use crate::output::{CommandOutput, Format, Printed, Status};

/// The mean length of a year of the Gregorian calendar.
const SECONDS_IN_YEAR: u64 = 31_556_952;

#[derive(clap::Args)]
#[command(after_help = WARNING)]
pub struct ExploreArguments {
    #[command(flatten)]
    exploring: ExploringFlags,
    /// An expression over $self that must hold of every object; repeatable
    #[arg(long, value_name = "EXPRESSION")]
    invariant: Vec<String>,
    /// A contract not to check; repeatable
    #[arg(long, value_name = "CONTRACT", value_delimiter = ',', value_parser = contract_names())]
    without: Vec<String>,
    /// Compare each call with another class, or another version of this one
    #[arg(long, value_name = "CLASS")]
    against: Option<String>,
    /// Where that class is; repeatable [default: as --path]
    #[arg(long, value_name = "PATH", requires = "against")]
    against_path: Vec<String>,
    /// Its Maven artifacts; repeatable [default: as --dependency]
    #[arg(long, value_name = "ARTIFACT", requires = "against")]
    against_dependency: Vec<String>,
    /// The kind of regression tests [default: the one for the language]
    #[arg(long, value_name = "KIND", requires = "output", value_parser = framework_names())]
    to: Option<String>,
    /// Write regression tests, which assert what the class does today
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
    /// Run only the sequences that an earlier exploration has stored in this file
    #[arg(long, value_name = "FILE")]
    #[arg(conflicts_with_all = ["output", "max_calls", "seconds", "seed"])]
    replay: Option<PathBuf>,
    #[command(flatten)]
    reports: ReportFlags,
}

fn contract_names() -> PossibleValuesParser {
    PossibleValuesParser::new(Contract::ALL.map(Contract::name))
}

fn framework_names() -> PossibleValuesParser {
    PossibleValuesParser::new(frameworks().map(|framework| framework.name))
}

pub fn run(
    arguments: &ExploreArguments,
    sources: &mut Sources,
    format: Format,
) -> Result<CommandOutput, InputErrors> {
    let started = Instant::now();
    let ExploreArguments { exploring: flags, reports, .. } = arguments;

    // A mistake in the flags is reported before any time is spent.
    let target = flags.target(sources, &flags.path, &flags.dependency)?;
    let stored = arguments.replay.as_ref().map(|path| read_stored(path, sources)).transpose()?;
    let test_file = arguments.test_file(&target)?;
    let mut destinations = reports.destinations();
    destinations.extend(test_file.as_ref().map(|file| file.destination));
    destination::check_all(&destinations, sources)?;

    let class = located(sources, "CLASS", &flags.class);
    let mut program = flags.start_driver(&target, class, &arguments.invariant)?;
    let sees_contacts = program.sees_contacts();
    let mut reference = arguments.start_reference(sources)?;
    let reference = reference.as_mut().map(|driver| driver as &mut dyn ExploredProgram);

    // The search has `--seconds` as its budget, so only a signal halts it.
    let signals = crate::signals::deadline(None);
    let must_hurry = || signals.is_past_grace();
    let mut runner = Runner::new(&mut program, reference);
    runner.must_hurry = &must_hurry;

    let options = flags.options(&runner.survey, arguments.unchecked_contracts(), MAX_CALLS)?;
    let (exploration, replayed) = match &stored {
        Some(stored) => {
            let may_go_on = || signals.halt().is_none();
            let (exploration, replayed) = replay(&mut runner, &options, stored, &may_go_on)?;
            (exploration, Some(replayed))
        }
        None => (flags.explore(&mut runner, &options, &signals)?, None),
    };
    let seconds = started.elapsed().as_secs_f64();
    let is_interrupted = signals.halt().is_some();

    // Writing tests drops the reference, so this is asked first.
    let operations = 0..runner.survey.operations.len();
    let unshared: Vec<usize> = operations.filter(|&position| !runner.is_shared(position)).collect();

    // The findings are worth printing even if a file cannot be written.
    let mut diagnostics = Vec::new();
    let mut remarks = String::new();
    let mut test_count = None;
    match &test_file {
        Some(_) if is_interrupted => {
            remarks += "no test was written, since the search was interrupted\n";
        }
        Some(file) => match file.write(&mut runner, &exploration, &target, sources) {
            Ok(written) => {
                test_count = Some(written.count);
                remarks = written.remarks(file.destination.path, sees_contacts);
            }
            Err(error) => diagnostics.push(error),
        },
        None => {}
    }

    let run = ExplorationRun {
        exploration: &exploration,
        replayed: replayed.as_ref(),
        survey: &runner.survey,
        language: target.language,
        excluded: &options.excluded,
        unshared: &unshared,
        folder: &std::env::current_dir().unwrap_or_default(),
        exported: test_count,
        is_interrupted,
        seconds,
    };
    let mut report = Report::of_exploration(&run, reports.detail());
    match arguments.store_failures(&exploration, &runner.survey) {
        Ok(replay_command) => report.replay = replay_command,
        Err(error) => diagnostics.push(error.recoded(Code::Unsaved)),
    }
    if let Err(error) = reports.write(&report, sources, &diagnostics) {
        diagnostics.push(error);
    }

    let has_error = diagnostics.iter().any(Diagnostic::is_error);
    let status = if has_error { Status::Error } else { report.verdict().into() };
    Ok(CommandOutput {
        status,
        result: Printed::report(&report, sources, format),
        diagnostics,
        remarks,
    })
}

impl ExploreArguments {
    /// The file of `--output`, if there is one.
    fn test_file(&self, target: &TargetConfig) -> Result<Option<TestFile<'_>>, InputErrors> {
        let Some(path) = &self.output else { return Ok(None) };
        Ok(Some(TestFile {
            framework: framework(self.to.as_deref(), target)?,
            destination: self.reports.replacing.destination(path).making_folder(),
        }))
    }

    /// Starts a driver for the class of `--against`, if there is one.
    fn start_reference(
        &self,
        sources: &mut Sources,
    ) -> Result<Option<ExploringDriver>, InputErrors> {
        let Some(class) = &self.against else { return Ok(None) };
        let flags = &self.exploring;
        let path = if self.against_path.is_empty() { &flags.path } else { &self.against_path };
        let dependencies = if self.against_dependency.is_empty() {
            &flags.dependency
        } else {
            &self.against_dependency
        };

        if *class == flags.class && *path == flags.path && *dependencies == flags.dependency {
            let error =
                Diagnostic::new(Code::Input, None, "the class would be compared with itself");
            return Err(error.help("say where its other version is with `--against-path`").into());
        }

        let target = flags.target(sources, path, dependencies)?;
        let class = located(sources, "--against", class);
        Ok(Some(flags.start_driver(&target, class, &[])?))
    }

    fn unchecked_contracts(&self) -> Vec<Contract> {
        let is_named =
            |contract: &Contract| self.without.iter().any(|name| name == contract.name());
        Contract::ALL.into_iter().filter(is_named).collect()
    }

    /// Stores the failures and stalls, if there are any, and returns the command that replays them.
    fn store_failures(
        &self,
        exploration: &Exploration,
        survey: &Survey,
    ) -> Result<Option<String>, Diagnostic> {
        let Some(stored) = StoredSequences::of(exploration, survey) else { return Ok(None) };
        let path = match &self.replay {
            // The file also has the sequences that have passed this time, so it stays as it is.
            Some(path) => path.clone(),
            None => write_stored(&stored, survey)?,
        };

        let mut command = format!("pertinent explore {}", self.exploring.words());
        command += &flag_words("--invariant", &self.invariant);
        command += &flag_words("--without", &self.without);
        command += &flag_words("--against", &self.against);
        command += &flag_words("--against-path", &self.against_path);
        command += &flag_words("--against-dependency", &self.against_dependency);
        Ok(Some(format!("{command} --replay {}", quoted(&path))))
    }
}

fn read_stored(path: &Path, sources: &mut Sources) -> Result<StoredSequences, Diagnostic> {
    let file = files::read(sources, path, files::SUITE_BYTES, None)?;
    serde_json::from_str(sources.text(file)).map_err(|error| {
        let message = format!("`{}` holds no sequences of `explore`: {error}", shown(path));
        Diagnostic::new(Code::Input, None, message)
            .help("explore the class again, and use the `replay:` line of its report")
    })
}

/// Writes the sequences to the file that is kept for the class's name, and returns its path.
fn write_stored(stored: &StoredSequences, survey: &Survey) -> Result<PathBuf, Diagnostic> {
    let mut class = survey.short_name(CLASS).to_owned();
    class.retain(char::is_alphanumeric);
    let path = Path::new(KEPT_FOLDER).join(format!("explored-{class}.json"));

    // If this fails, so does writing the file, with the cause.
    _ = make_kept_folder(Path::new("."));
    files::write(&path, &format!("{}\n", serde_json::json!(stored)))?;
    Ok(path)
}

/// Where the regression tests go, and for which runner.
struct TestFile<'a> {
    framework: &'a Framework,
    destination: Destination<'a>,
}

struct WrittenTests {
    count: usize,
    /// Lines that say which sequences were left out, and why.
    omissions: String,
}

impl TestFile<'_> {
    /// Rehearses the regression tests and writes them. If there is no test, it writes nothing.
    fn write(
        &self,
        runner: &mut Runner,
        exploration: &Exploration,
        target: &TargetConfig,
        inputs: &Sources,
    ) -> Result<WrittenTests, Diagnostic> {
        let here = std::env::current_dir().unwrap_or_default();
        let mut folders: Vec<PathBuf> =
            target.path.iter().map(|path| here.join(&path.value)).collect();
        folders.push(here);
        let private_text = PrivateText::of_this_machine(&folders);
        let is_private = |text: &str| private_text.occurs_in(text);

        let (tests, omissions) =
            regressions(runner, exploration, target.language, &is_fleeting, &is_private)?;
        if !tests.is_empty() {
            let (binding, cases) = regression_tests(&runner.survey, target.language, &tests);
            let export = Export {
                header: vec![provenance::EXPLORED.to_owned()],
                tests: cases,
                is_invented: true,
                ..exported(&binding, target, Path::new("."), self.destination.path)
            };
            self.destination.write(inputs, &(self.framework.write)(&export))?;
        }
        Ok(WrittenTests { count: tests.len(), omissions: omissions_text(&omissions) })
    }
}

impl WrittenTests {
    /// What is said of them on standard error.
    fn remarks(&self, path: &Path, sees_contacts: bool) -> String {
        if self.count == 0 {
            return format!("there is no test to write\n{}", self.omissions);
        }
        let mut remarks = format!("wrote {} to {}\n", counted(self.count, "test"), shown(path));
        if !sees_contacts {
            remarks += "this system cannot tell which of them use a file or the network, \
                        so read them first\n";
        }
        remarks + &self.omissions
    }
}

/// Does a literal hold a date of this year, or about the time that has passed since 1970?
fn is_fleeting(literal: &str) -> bool {
    let since_1970 = SystemTime::now().duration_since(SystemTime::UNIX_EPOCH);
    let seconds = since_1970.unwrap_or_default().as_secs();
    let year = (1970 + seconds / SECONDS_IN_YEAR).to_string();
    // These digits lead every timestamp of about these eleven days, in whatever unit.
    let leading_digits = (seconds / 1_000_000).to_string();

    let mut numbers = literal.split(|character: char| !character.is_ascii_digit());
    numbers.any(|digits| {
        // The month, the day and so on may follow the year, with two digits each.
        let is_date = digits.starts_with(&year) && digits.len() % 2 == 0;
        let is_timestamp = digits.len() >= 10 && digits.starts_with(&leading_digits);
        is_date || is_timestamp
    })
}
