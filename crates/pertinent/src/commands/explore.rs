//! `pertinent explore`

use std::path::{Path, PathBuf};
use std::time::{Instant, SystemTime};

use clap::builder::PossibleValuesParser;
use pertinent_binding::Target;
use pertinent_drive::{KEPT_FOLDER, PrivateText, Session, make_kept_folder};
use pertinent_explore::{
    Contract, Exploration, Stage, Stored, Subject, Survey, regressions, replay,
};
use pertinent_languages::frameworks;
use pertinent_report::export::{Framework, omissions_text, regression_cases};
use pertinent_report::result::Report;
use pertinent_report::{ExplorationRun, counted, provenance};
use pertinent_session::Refusal;
use pertinent_session::files::{self, quoted, shown};
use pertinent_session::project::located;
use pertinent_syntax::{Code, Diagnostic, Sources};

use super::export::{exported, framework};
use crate::destination::{self, Destination};
use crate::exploring::{self, WARNING, flag_words};
use crate::flags::reports::ReportFlags;
use crate::output::{Format, Outcome, Printed, Status};

#[derive(clap::Args)]
#[command(after_help = WARNING)]
pub struct Arguments {
    #[command(flatten)]
    subject: exploring::Arguments,
    /// An expression over $self that must hold of every object; repeatable
    #[arg(long, value_name = "EXPRESSION")]
    invariant: Vec<String>,
    /// A contract not to check; repeatable
    #[arg(long, value_name = "CONTRACT", value_delimiter = ',', value_parser = PossibleValuesParser::new(Contract::ALL.map(|(_, name, _)| name)))]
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
    #[arg(long, value_name = "KIND", requires = "output", value_parser = PossibleValuesParser::new(frameworks().map(|kind| kind.name)))]
    to: Option<String>,
    /// Write regression tests, which assert what the class does today
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
    /// Run only the sequences that an earlier exploration has stored in this file
    #[arg(long, value_name = "FILE", conflicts_with_all = ["output", "max_calls", "seconds", "seed"])]
    replay: Option<PathBuf>,
    #[command(flatten)]
    reports: ReportFlags,
}

/// Does a literal hold this year, or about the time that has passed since 1970?
fn is_fleeting(literal: &str) -> bool {
    let now =
        SystemTime::now().duration_since(SystemTime::UNIX_EPOCH).map_or(0, |since| since.as_secs());
    let (year, about_now) = ((1970 + now / 31_556_952).to_string(), (now / 1_000_000).to_string());
    let mut numbers = literal.split(|c: char| !c.is_ascii_digit());
    numbers.any(|own| {
        (own.starts_with(&year) && own.len() % 2 == 0)
            || (own.len() >= 10 && own.starts_with(&about_now))
    })
}

/// Returns how many tests there are, and lines on what was left out. With no test, it writes nothing.
fn write_tests(
    stage: &mut Stage,
    exploration: &Exploration,
    target: &Target,
    framework: &Framework,
    destination: Destination,
    inputs: &Sources,
) -> Result<(usize, String), Diagnostic> {
    let here = std::env::current_dir().unwrap_or_default();
    let folders: Vec<PathBuf> =
        target.path.iter().map(|path| here.join(&path.value)).chain([here.clone()]).collect();
    let private_text = PrivateText::of_this_machine(&folders);
    let (tests, omissions) =
        regressions(stage, exploration, target.language, &is_fleeting, &|text| {
            private_text.occurs_in(text)
        })?;
    let (binding, cases) = regression_cases(&stage.survey, target.language, &tests);
    let header = vec![provenance::EXPLORED.to_owned()];
    let text = (framework.write)(&pertinent_report::export::Export {
        header,
        cases,
        is_invented: true,
        ..exported(&binding, target, Path::new("."), destination.path)
    });
    if !tests.is_empty() {
        destination.write(inputs, &text)?;
    }
    Ok((tests.len(), omissions_text(&omissions)))
}

fn read_stored(path: &Path, sources: &mut Sources) -> Result<Stored, Diagnostic> {
    let file = files::read(sources, path, files::SUITE_BYTES, None)?;
    serde_json::from_str(sources.text(file)).map_err(|error| {
        Diagnostic::new(
            Code::Input,
            None,
            format!("`{}` holds no sequences of `explore`: {error}", shown(path)),
        )
        .help("explore the class again, and use the `replay:` line of its report")
    })
}

impl Arguments {
    /// Starts the class of `--against`, if there is one.
    fn reference(&self, sources: &mut Sources) -> Result<Option<Session>, Refusal> {
        let (Some(class), subject) = (&self.against, &self.subject) else { return Ok(None) };
        let path = if self.against_path.is_empty() { &subject.path } else { &self.against_path };
        let dependencies = if self.against_dependency.is_empty() {
            &subject.dependency
        } else {
            &self.against_dependency
        };
        if (class, path, dependencies) == (&subject.class, &subject.path, &subject.dependency) {
            let error =
                Diagnostic::new(Code::Input, None, "the class would be compared with itself");
            return Err(error.help("say where its other version is with `--against-path`").into());
        }
        let target = subject.target(sources, path, dependencies)?;
        subject.session(&target, located(sources, "--against", class), &[]).map(Some)
    }

    fn unchecked_contracts(&self) -> Vec<Contract> {
        let contracts = Contract::ALL.into_iter().map(|(contract, ..)| contract);
        contracts
            .filter(|contract| self.without.iter().any(|name| name == contract.name()))
            .collect()
    }

    /// Stores the failures and stalls, if there are any, and returns the command that runs them again.
    fn keep_failures(
        &self,
        exploration: &Exploration,
        survey: &Survey,
    ) -> Result<Option<String>, Diagnostic> {
        let Some(stored) = Stored::of(exploration, survey) else { return Ok(None) };
        let path = match &self.replay {
            // The file also has the sequences that have passed this time, so it stays as it is.
            Some(path) => path.clone(),
            None => {
                let class: String =
                    survey.short_name(0).chars().filter(|c| c.is_alphanumeric()).collect();
                let path = Path::new(KEPT_FOLDER).join(format!("explored-{class}.json"));
                // If this fails, so does writing the file, with the cause.
                _ = make_kept_folder(Path::new("."));
                files::write(&path, &format!("{}\n", serde_json::json!(stored)))?;
                path
            }
        };
        let checks = [
            flag_words("--invariant", &self.invariant),
            flag_words("--without", &self.without),
            flag_words("--against", &self.against),
            flag_words("--against-path", &self.against_path),
            flag_words("--against-dependency", &self.against_dependency),
        ];
        Ok(Some(format!(
            "pertinent explore {}{} --replay {}",
            self.subject.words(),
            checks.concat(),
            quoted(&path)
        )))
    }
}

/// What is said on standard error of the regression tests.
fn remarks_on_tests(count: usize, path: &Path, sees_contacts: bool) -> String {
    if count == 0 {
        return "there is no test to write\n".to_owned();
    }
    let mut remarks = format!("wrote {} to {}\n", counted(count, "test"), shown(path));
    if !sees_contacts {
        remarks +=
            "this system cannot tell which of them use a file or the network, so read them first\n";
    }
    remarks
}

pub fn run(
    arguments: &Arguments,
    sources: &mut Sources,
    format: Format,
) -> Result<Outcome, Refusal> {
    let (started, subject, reports) = (Instant::now(), &arguments.subject, &arguments.reports);
    let target = subject.target(sources, &subject.path, &subject.dependency)?;
    let stored = arguments.replay.as_ref().map(|path| read_stored(path, sources)).transpose()?;
    let mut tests_output = None;
    if let Some(path) = &arguments.output {
        let destination = reports.replacing.destination(path).making_folder();
        tests_output = Some((framework(arguments.to.as_deref(), &target)?, destination));
    }
    let mut destinations = reports.destinations();
    destinations.extend(tests_output.map(|(_, destination)| destination));
    destination::check_all(&destinations, sources)?;

    let mut session = subject.session(
        &target,
        located(sources, "CLASS", &subject.class),
        &arguments.invariant,
    )?;
    let (sees_contacts, mut reference) = (session.sees_contacts(), arguments.reference(sources)?);
    // The search has `--seconds` as its budget, so only a signal halts it.
    let signals = crate::signals::deadline(None);
    let must_hurry = || signals.is_past_grace();
    let mut stage =
        Stage::new(&mut session, reference.as_mut().map(|session| session as &mut dyn Subject));
    stage.must_hurry = &must_hurry;
    let options = subject.options(&stage.survey, arguments.unchecked_contracts(), None)?;
    let (exploration, replayed) = match &stored {
        Some(stored) => {
            let (exploration, replayed) =
                replay(&mut stage, &options, stored, &|| signals.halt().is_none())?;
            (exploration, Some(replayed))
        }
        None => (subject.explore(&mut stage, &options, &signals)?, None),
    };
    let (seconds, is_interrupted) = (started.elapsed().as_secs_f64(), signals.halt().is_some());
    let unshared: Vec<usize> =
        (0..stage.survey.operations.len()).filter(|&position| !stage.is_shared(position)).collect();

    // The findings are worth printing even if a file cannot be written.
    let (mut diagnostics, mut remarks, mut exported) = (Vec::new(), String::new(), None);
    match tests_output {
        Some(_) if is_interrupted => {
            remarks += "no test was written, since the search was interrupted\n"
        }
        Some((framework, destination)) => {
            match write_tests(&mut stage, &exploration, &target, framework, destination, sources) {
                Ok((count, left_out)) => {
                    (exported, remarks) = (
                        Some(count),
                        remarks_on_tests(count, destination.path, sees_contacts) + &left_out,
                    )
                }
                Err(error) => diagnostics.push(error),
            }
        }
        None => {}
    }
    let run = ExplorationRun {
        exploration: &exploration,
        replayed: replayed.as_ref(),
        survey: &stage.survey,
        language: target.language,
        excluded: &options.excluded,
        unshared: &unshared,
        folder: &std::env::current_dir().unwrap_or_default(),
        exported,
        is_interrupted,
        seconds,
    };
    let mut report = Report::of_exploration(&run, reports.detail());
    match arguments.keep_failures(&exploration, &stage.survey) {
        Ok(replay) => report.replay = replay,
        Err(error) => diagnostics.push(error.recoded(Code::Unsaved)),
    }
    diagnostics.extend(reports.write(&report, sources, &diagnostics).err());
    let status = if diagnostics.iter().any(Diagnostic::is_error) {
        Status::Error
    } else {
        report.verdict().into()
    };
    Ok(Outcome { status, result: Printed::report(&report, sources, format), diagnostics, remarks })
}
