//! `pertinent check` on a transition system.

use pertinent_report::counted;
use pertinent_report::reactive::{system_json, system_text};
use pertinent_syntax::Sources;

use super::Loaded;
use crate::output::{Format, Outcome, Printed, Status};

pub fn run(loaded: Loaded, sources: &Sources, format: Format) -> Outcome {
    let (system, diagnostics) = (&loaded.system, loaded.project.warnings);
    let name = sources.name(system.file);
    let result = match format {
        Format::Json => Printed::Json(system_json(name, system)),
        Format::Text => Printed::Text(format!(
            "{}{}\n",
            system_text(name, system),
            counted(diagnostics.len(), "warning")
        )),
    };
    Outcome { status: Status::Pass, result, diagnostics, remarks: String::new() }
}
