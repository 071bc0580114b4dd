//! `pertinent explore`

use std::path::{Path, PathBuf};
use std::time::{Instant, SystemTime};

use clap::builder::PossibleValuesParser;
use pertinent_binding::Target;
use pertinent_drive::PrivateText;
use pertinent_explore::{Contract, Exploration, Stage, Subject, regressions};
use pertinent_report::export::{FRAMEWORKS, Framework, omissions_text, regression_cases};
use pertinent_report::{ExplorationReport, counted, provenance};
use pertinent_session::Refusal;
use pertinent_session::files::shown;
use pertinent_session::project::located;
use pertinent_syntax::{Code, Diagnostic, Sources};

use super::export::{exported, framework};
use crate::destination::{Destination, Replacing};
use crate::exploring::{self, WARNING};
use crate::output::{Format, Outcome, Printed};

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
    #[arg(long, value_name = "KIND", requires = "output", value_parser = PossibleValuesParser::new(FRAMEWORKS.iter().map(|kind| kind.name)))]
    to: Option<String>,
    /// Write regression tests, which assert what the class does today
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
    #[command(flatten)]
    replacing: Replacing,
}

/// Does a literal hold this year, or about the time that has passed since 1970?
fn is_fleeting(literal: &str) -> bool {
    let now = SystemTime::now().duration_since(SystemTime::UNIX_EPOCH).map_or(0, |since| since.as_secs());
    let (year, about_now) = ((1970 + now / 31_556_952).to_string(), (now / 1_000_000).to_string());
    let mut numbers = literal.split(|c: char| !c.is_ascii_digit());
    numbers
        .any(|own| (own.starts_with(&year) && own.len() % 2 == 0) || (own.len() >= 10 && own.starts_with(&about_now)))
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
    let folders: Vec<PathBuf> = target.path.iter().map(|path| here.join(&path.value)).chain([here.clone()]).collect();
    let private_text = PrivateText::of_this_machine(&folders);
    let (tests, omissions) =
        regressions(stage, exploration, target.language, &is_fleeting, &|text| private_text.occurs_in(text))?;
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

pub fn run(arguments: &Arguments, sources: &mut Sources, format: Format) -> Result<Outcome, Refusal> {
    let (started, subject) = (Instant::now(), &arguments.subject);
    let target = subject.target(sources, &subject.path, &subject.dependency)?;
    let output = arguments
        .output
        .as_ref()
        .map(|path| framework(arguments.to.as_deref(), &target).map(|own| (own, path)))
        .transpose()?;
    let destination = |path| arguments.replacing.destination(path).making_folder();
    if let Some((_, path)) = output {
        destination(path).check(sources)?;
    }
    let mut session = subject.session(&target, located(sources, "CLASS", &subject.class), &arguments.invariant)?;
    let (sees_contacts, mut reference) = (session.sees_contacts(), None);
    if let Some(class) = &arguments.against {
        let or =
            |own: &'_ Vec<String>, usual: &'_ Vec<String>| if own.is_empty() { usual.clone() } else { own.clone() };
        let (path, dependencies) =
            (or(&arguments.against_path, &subject.path), or(&arguments.against_dependency, &subject.dependency));
        if (class, &path, &dependencies) == (&subject.class, &subject.path, &subject.dependency) {
            let error = Diagnostic::new(Code::Input, None, "the class would be compared with itself");
            return Err(error.help("say where its other version is with `--against-path`").into());
        }
        let target = subject.target(sources, &path, &dependencies)?;
        reference = Some(subject.session(&target, located(sources, "--against", class), &[])?);
    }
    let mut stage = Stage::new(&mut session, reference.as_mut().map(|own| own as &mut dyn Subject));
    let without = Contract::ALL.iter().filter(|(_, name, _)| arguments.without.iter().any(|own| own == name));
    let exploration = subject.explore(&mut stage, without.map(|(contract, ..)| *contract).collect(), None)?;
    let (seconds, excluded) = (started.elapsed().as_secs_f64(), subject.excluded(&stage.survey)?);
    let unshared: Vec<usize> = (0..stage.survey.operations.len()).filter(|&own| !stage.is_shared(own)).collect();
    // The findings are worth printing even if the tests cannot be written.
    let written = output.map(|(framework, path)| {
        write_tests(&mut stage, &exploration, &target, framework, destination(path), sources).map(|count| (count, path))
    });
    let (survey, language, folder) = (&stage.survey, target.language, &std::env::current_dir().unwrap_or_default());
    let report = ExplorationReport {
        exploration: &exploration,
        survey,
        language,
        excluded: &excluded,
        unshared: &unshared,
        folder,
        seconds,
    };
    let (mut status, mut diagnostics, mut remarks, mut json) =
        (report.verdict().into(), Vec::new(), String::new(), report.json());
    match written {
        Some(Ok(((count, left_out), path))) => {
            json["exported"] = count.into();
            remarks = if count == 0 {
                "there is no test to write\n".to_owned()
            } else {
                format!("wrote {} to {}\n", counted(count, "test"), shown(path))
            };
            remarks += &left_out;
            if count > 0 && !sees_contacts {
                remarks += "this system cannot tell which of them use a file or the network, so read them first\n";
            }
        }
        Some(Err(error)) => (status, diagnostics) = (crate::output::Status::Error, vec![error]),
        None => {}
    }
    let result = if format == Format::Json { Printed::Json(json) } else { Printed::Text(report.text()) };
    Ok(Outcome { status, result, diagnostics, remarks })
}
