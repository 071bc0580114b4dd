//! `pertinent coverage` shows which data flows and couplings of the source the tests do not reach.
//!
//! It puts *probes* into a copy of the source, and runs the tests on that. Each probe writes a line
//! for an event to a file in a scratch folder. An *obligation* is met if its events were seen.

use std::collections::HashSet;
use std::path::Path;

use pertinent_binding::protocol::SourceFile;
use pertinent_drive::Scratch;
use pertinent_program::{CRITERIA, InstrumentedSource};
use pertinent_report::CoverageReport;
use pertinent_session::InputErrors;
use pertinent_session::files::{self, unwritable};
use pertinent_session::project::files_in;
use pertinent_session::source::{SourceUnderTest, version};
use pertinent_session::trial::{SourceVersion, TrialTests};
use pertinent_spec::Spec;
use pertinent_syntax::{Code, Diagnostic};

use crate::flags::source::chosen;
use crate::flags::trial::TrialFlags;
use crate::output::{CommandOutput, Format, Status};

#[derive(clap::Args)]
pub struct CoverageArguments {
    /// Of du-pairs, ACS, APC, ACDU, APDU, throws and handlers
    #[arg(long, value_name = "all|A,B", default_value = "all", value_delimiter = ',')]
    criteria: Vec<String>,
    #[command(flatten)]
    trial: TrialFlags,
}

pub fn run(
    arguments: &CoverageArguments,
    spec: &mut Spec,
    format: Format,
) -> Result<CommandOutput, InputErrors> {
    let criteria = chosen("--criteria", &arguments.criteria, &CRITERIA)?;
    let source = arguments.trial.read_source(spec)?;
    let scratch = Scratch::new().map_err(|error| unwritable(&std::env::temp_dir(), &error))?;
    let writable = [scratch.path().to_owned()];
    let loaded = arguments.trial.load(&source, spec, &writable)?;
    let tests = arguments.trial.tests(&source, loaded.as_ref(), spec, &writable)?;

    let probed = source.code.instrument(&source.extent, scratch.path());
    run_with_probes(&tests, &source, &probed)?;
    let recorded = recorded_events(scratch.path())?;
    let events: HashSet<&str> = recorded.lines().collect();

    let mut diagnostics = source.warnings.clone();
    if events.is_empty() && !probed.obligations.is_empty() {
        let message = "the tests ran none of the code that is measured";
        let warning = Diagnostic::new(Code::Unread, None, message)
            .help("check that they load the source from the folder that they run in");
        diagnostics.push(warning);
    }
    let obligations = probed.obligations.iter();
    let report = CoverageReport {
        extent: &source.extent,
        criteria: &criteria,
        obligations: obligations
            .map(|obligation| (obligation, obligation.is_met(&events)))
            .collect(),
    };
    let result = format.choose(|| report.json(), || report.text());
    Ok(CommandOutput { status: Status::Pass, result, diagnostics, remarks: String::new() })
}

/// Runs the tests, which must pass. Their processes have ended when this returns, so that all
/// events have been written.
fn run_with_probes(
    tests: &TrialTests,
    source: &SourceUnderTest,
    probed: &InstrumentedSource,
) -> Result<(), Diagnostic> {
    let with_probes = probed_version(source, probed)?;
    let mut trial = tests.trial(source)?;
    let result = trial.run(&with_probes, None)?;
    let Err(error) = result.required("with probes in its source, the program") else {
        return Ok(());
    };

    // The probes are to blame only if the tests pass without them.
    trial.run(&source.unchanged_version(), None)?.required("the program")?;
    Err(error)
}

/// The source with its probes, and with the runtime that they call.
fn probed_version(
    source: &SourceUnderTest,
    probed: &InstrumentedSource,
) -> Result<SourceVersion, Diagnostic> {
    let mut files = Vec::new();
    for (file, text) in &probed.sources {
        files.push(version(&source.extent.texts[*file], text.clone()));
    }

    let (runtime_path, runtime) = &probed.runtime;
    if source.mutation.loads_probe_runtime_from_disk {
        files::write(runtime_path, runtime)?;
    } else {
        let file = runtime_path.to_string_lossy().into_owned();
        files.push(SourceFile { file, source: runtime.clone(), raw: false });
    }
    Ok(SourceVersion { files, dependents: None })
}

/// The events that all processes have written, one on each line.
fn recorded_events(folder: &Path) -> Result<String, Diagnostic> {
    let paths = files_in(folder, &["events"], None)?;
    Ok(paths.iter().filter_map(|path| std::fs::read_to_string(path).ok()).collect())
}
