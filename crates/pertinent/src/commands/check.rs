//! `pertinent check`

use std::path::PathBuf;
use std::time::Duration;

use pertinent_analysis::{check_theorems, lint};
use pertinent_drive::Program;
use pertinent_report::{check_json, check_text, counted};
use pertinent_spec::Spec;
use pertinent_syntax::Code;
use serde_json::json;

use crate::output::{Format, Outcome, Printed, Refusal, Status};
use crate::project::Project;

#[derive(clap::Args)]
pub struct Arguments {
    /// A folder, a pertinent.toml or one specification file
    #[arg(default_value = ".")]
    path: PathBuf,
}

pub fn run(arguments: &Arguments, spec: &mut Spec, format: Format) -> Result<Outcome, Refusal> {
    let checked = Project::load(&arguments.path, spec, false).and_then(|project| review(project, spec, format));
    Ok(checked.unwrap_or_else(|refusal| {
        let modules = json!({ "modules": spec.module_names().collect::<Vec<_>>(), "order": [], "classes": {} });
        let errors = refusal.0.iter().filter(|diagnostic| diagnostic.is_error()).count();
        let result = if format == Format::Json { Printed::Json(modules) } else { Printed::Text(String::new()) };
        Outcome { result, remarks: format!("{}\n", counted(errors, "error")), ..Outcome::from(refusal) }
    }))
}

fn review(project: Project, spec: &Spec, format: Format) -> Result<Outcome, Refusal> {
    let model = project.model(spec)?;
    let mut diagnostics = project.warnings;
    diagnostics.extend(lint(&model, true));
    let (theorems, refuted) = check_theorems(&model);

    // A specification is often written before its program, so a binding that does not work yet is no error here.
    let (config, classes) = (&project.config, project.config.offer(spec).classes);
    let target = config.target.as_ref().filter(|_| !config.bind.is_empty());
    let started = target
        .map(|target| Program::start(&model, config, target, &project.folder, &classes, Duration::ZERO))
        .transpose();
    let program = started.unwrap_or_else(|errors| {
        diagnostics.extend(errors.into_iter().map(|error| error.recoded(Code::Unusable)));
        None
    });
    let binding = program.as_ref().map(|program| &program.binding);

    let result = match format {
        Format::Json => Printed::Json(check_json(spec, binding)),
        Format::Text => {
            let mut counts = vec![counted(spec.module_names().count(), "module")];
            counts.extend(
                (theorems > 0).then(|| format!("{} of {} refuted", refuted.len(), counted(theorems, "theorem"))),
            );
            counts.push(counted(diagnostics.len(), "warning"));
            Printed::Text(format!("{}{}\n", check_text(spec, binding), counts.join(", ")))
        }
    };
    let status = if refuted.is_empty() { Status::Pass } else { Status::Fault };
    diagnostics.extend(refuted);
    Ok(Outcome { status, result, diagnostics, remarks: String::new() })
}
