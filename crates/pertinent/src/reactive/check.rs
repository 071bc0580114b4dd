//! `pertinent check` on a transition system.

use pertinent_report::counted;
use pertinent_report::reactive::{system_json, system_text};
use pertinent_syntax::Sources;

use super::LoadedSystem;
use crate::output::{CommandOutput, Format, Status};

pub fn run(loaded: LoadedSystem, sources: &Sources, format: Format) -> CommandOutput {
    let LoadedSystem { system, project, .. } = loaded;
    let name = sources.name(system.file);
    let warning_count = counted(project.warnings.len(), "warning");
    let result = format.choose(
        || system_json(name, &system),
        || format!("{}{warning_count}\n", system_text(name, &system)),
    );
    CommandOutput {
        status: Status::Pass,
        result,
        diagnostics: project.warnings,
        remarks: String::new(),
    }
}
