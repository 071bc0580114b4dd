//! `pertinent analyze`

use std::path::PathBuf;

use pertinent_report::AnalysisReport;
use pertinent_session::Refusal;
use pertinent_session::subject::Subject;
use pertinent_syntax::Sources;

use crate::flags::source::SourceFlags;
use crate::output::{Format, Outcome, Printed, Status};

#[derive(clap::Args)]
pub struct Arguments {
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
    arguments: &Arguments,
    sources: &mut Sources,
    format: Format,
) -> Result<Outcome, Refusal> {
    let mut read = |focus| arguments.source.read(&arguments.path, focus, sources);
    // A project with no source of its own may bind the classes of a library.
    let Subject { code, extent, warnings, .. } =
        read(None).or_else(|why| read(Some(&[])).map_err(|_| why))?;
    let (anomalies, couplings) = code.analyze(&extent);
    let report = AnalysisReport { extent: &extent, anomalies: &anomalies, couplings: &couplings };
    let result = if format == Format::Json {
        Printed::Json(report.json())
    } else {
        Printed::Text(report.text(arguments.couplings))
    };
    let status = if anomalies.is_empty() { Status::Pass } else { Status::Fault };
    Ok(Outcome { status, result, diagnostics: warnings, remarks: String::new() })
}
