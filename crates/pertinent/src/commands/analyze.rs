//! `pertinent analyze` finds faults of inheritance in source, and lists its couplings. It runs
//! nothing, and needs no specification.

use std::path::PathBuf;

use pertinent_report::AnalysisReport;
use pertinent_session::InputErrors;
use pertinent_session::source::SourceUnderTest;
use pertinent_syntax::Sources;

use crate::flags::source::SourceFlags;
use crate::output::{CommandOutput, Format, Status};

#[derive(clap::Args)]
pub struct AnalyzeArguments {
    /// A folder, a pertinent.toml or one file of source
    #[arg(default_value = ".")]
    path: PathBuf,
    /// Also list each coupling sequence, with the methods that its calls can run
    #[arg(long)]
    couplings: bool,
    #[command(flatten)]
    source: SourceFlags,
}

pub fn run(
    arguments: &AnalyzeArguments,
    sources: &mut Sources,
    format: Format,
) -> Result<CommandOutput, InputErrors> {
    let mut read = |focus| arguments.source.read(&arguments.path, focus, sources);
    let SourceUnderTest { code, extent, warnings, .. } = match read(None) {
        Ok(source) => source,
        // A project with no source of its own may bind the classes of a library.
        Err(no_source) => read(Some(&[])).map_err(|_| no_source)?,
    };

    let (anomalies, couplings) = code.analyze(&extent);
    let report = AnalysisReport { extent: &extent, anomalies: &anomalies, couplings: &couplings };
    Ok(CommandOutput {
        status: if anomalies.is_empty() { Status::Pass } else { Status::Fault },
        result: format.choose(|| report.json(), || report.text(arguments.couplings)),
        diagnostics: warnings,
        remarks: String::new(),
    })
}
