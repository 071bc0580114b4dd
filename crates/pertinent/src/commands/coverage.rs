//! `pertinent coverage`

use std::collections::HashSet;
use std::path::Path;

use pertinent_binding::protocol::SourceFile;
use pertinent_drive::Scratch;
use pertinent_program::{CRITERIA, Probed};
use pertinent_report::CoverageReport;
use pertinent_session::Refusal;
use pertinent_session::files::{self, unwritable};
use pertinent_session::project::files_in;
use pertinent_session::subject::version;
use pertinent_session::trial::Version;
use pertinent_spec::Spec;
use pertinent_syntax::{Code, Diagnostic};

use crate::flags::source::chosen;
use crate::flags::trial::TrialFlags;
use crate::output::{Format, Outcome, Printed, Status};

#[derive(clap::Args)]
pub struct Arguments {
    /// Of du-pairs, ACS, APC, ACDU, APDU, throws and handlers
    #[arg(long, value_name = "all|A,B", default_value = "all", value_delimiter = ',')]
    criteria: Vec<String>,
    #[command(flatten)]
    trial: TrialFlags,
}

/// A line for each event.
fn record(folder: &Path) -> Result<String, Diagnostic> {
    Ok(files_in(folder, &["events"], None)?
        .iter()
        .filter_map(|path| std::fs::read_to_string(path).ok())
        .collect())
}

pub fn run(arguments: &Arguments, spec: &mut Spec, format: Format) -> Result<Outcome, Refusal> {
    let criteria = chosen("--criteria", &arguments.criteria, &CRITERIA)?;
    let subject = arguments.trial.subject(spec)?;
    let scratch = Scratch::new().map_err(|error| unwritable(&std::env::temp_dir(), &error))?;
    let records = [scratch.path().to_owned()];
    let loaded = arguments.trial.load(&subject, spec, &records)?;
    let tests = arguments.trial.tests(&subject, loaded.as_ref(), spec, &records, true)?;
    let Probed { obligations, sources, runtime: (path, source) } =
        subject.code.instrument(&subject.extent, scratch.path());
    let mut files: Vec<SourceFile> = sources
        .into_iter()
        .map(|(file, source)| version(&subject.extent.texts[file], source))
        .collect();
    if subject.mutation.loads_probe_runtime_from_disk {
        files::write(&path, &source)?;
    } else {
        files.push(SourceFile { file: path.to_string_lossy().into_owned(), source, raw: false });
    }
    let mut trial = tests.trial(&subject)?;
    if let Err(error) = trial
        .run(&Version { files, dependents: None }, None)?
        .required("with probes in its source, the program")
    {
        let plain = subject
            .extent
            .texts
            .iter()
            .filter(|text| text.is_subject())
            .map(|text| version(text, text.source.clone()));
        trial
            .run(&Version { files: plain.collect(), dependents: None }, None)?
            .required("the program")?;
        return Err(error.into());
    }
    drop(trial);
    let (record, mut diagnostics) = (record(scratch.path())?, subject.warnings.clone());
    let events: HashSet<&str> = record.lines().collect();
    if events.is_empty() && !obligations.is_empty() {
        let warning =
            Diagnostic::new(Code::Unread, None, "the tests ran none of the code that is measured");
        diagnostics
            .push(warning.help("check that they load the source from the folder that they run in"));
    }
    let report = CoverageReport {
        extent: &subject.extent,
        criteria: &criteria,
        obligations: obligations.iter().map(|own| (own, own.is_met(&events))).collect(),
    };
    let result = if format == Format::Json {
        Printed::Json(report.json())
    } else {
        Printed::Text(report.text())
    };
    Ok(Outcome { status: Status::Pass, result, diagnostics, remarks: String::new() })
}
