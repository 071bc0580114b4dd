//! `pertinent check`

use std::path::PathBuf;
use std::time::Duration;

use pertinent_analysis::{check_equations, check_theorems, lint};
use pertinent_drive::Program;
use pertinent_languages::find_toolchain;
use pertinent_report::{check_json, check_text, counted};
use pertinent_select::{Checked, check_claim};
use pertinent_session::Refusal;
use pertinent_session::project::Project;
use pertinent_spec::{Claim, Spec};
use pertinent_syntax::Code;
use serde_json::json;

use crate::flags::access::AccessFlags;
use crate::output::{Format, Outcome, Printed, Status};

#[derive(clap::Args)]
pub struct Arguments {
    /// A folder, a pertinent.toml or one specification file
    #[arg(default_value = ".")]
    pub path: PathBuf,
    #[command(flatten)]
    access: AccessFlags,
}

pub fn run(arguments: &Arguments, spec: &mut Spec, format: Format) -> Result<Outcome, Refusal> {
    let checked = Project::load(&arguments.path, spec, false).and_then(|mut project| {
        arguments.access.add_to(&mut project.config.access);
        review(project, spec, format)
    });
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
    diagnostics.retain(|warning| warning.code != Code::Refused);
    diagnostics.extend(lint(&model, true));
    let (contradictions, overlaps): (Vec<_>, Vec<_>) =
        check_equations(&model).into_iter().partition(|own| own.is_error());
    diagnostics.extend(overlaps);
    let (theorems, mut refuted) = check_theorems(&model);
    let false_theorems = refuted.len();
    let is_tested = |claim: &&Claim| spec.classes[claim.subtype].concrete;
    let claims: Vec<Checked> =
        spec.claims.iter().filter(is_tested).map(|&claim| check_claim(&model, claim)).collect();
    for doubt in claims.iter().filter_map(|checked| checked.diagnostic(spec)) {
        if doubt.is_error() { refuted.push(doubt) } else { diagnostics.push(doubt) }
    }

    // A specification is often written before its program, so a binding that does not work yet is no error here.
    let (config, classes) = (&project.config, project.config.offer(spec).classes);
    let target = config.target.as_ref().filter(|_| !config.bind.is_empty());
    let started = target
        .map(|target| {
            Program::start(
                &model,
                config,
                target,
                find_toolchain,
                &project.folder,
                &classes,
                Duration::ZERO,
            )
        })
        .transpose();
    let program = started.unwrap_or_else(|errors| {
        diagnostics.extend(errors.into_iter().map(|error| error.recoded(Code::Unusable)));
        None
    });
    for (_, config) in config.alternatives().filter(|_| program.is_some()) {
        let errors = target.and_then(|target| {
            Program::start(
                &model,
                &config,
                target,
                find_toolchain,
                &project.folder,
                &classes,
                Duration::ZERO,
            )
            .err()
        });
        diagnostics.extend(errors.into_iter().flatten().map(|error| error.recoded(Code::Unusable)));
    }
    let binding = program.as_ref().map(|program| &program.binding);

    let result = match format {
        Format::Json => Printed::Json(check_json(spec, binding, &claims)),
        Format::Text => {
            let mut counts = vec![counted(spec.module_names().count(), "module")];
            let tried = [
                (false_theorems, theorems, "theorem"),
                (refuted.len() - false_theorems, claims.len(), "subtype claim"),
            ];
            let tried = tried.into_iter().filter(|&(_, count, _)| count > 0);
            counts.extend(tried.map(|(refuted, count, noun)| {
                format!("{refuted} of {} refuted", counted(count, noun))
            }));
            counts.extend(
                (!contradictions.is_empty())
                    .then(|| counted(contradictions.len(), "contradiction")),
            );
            counts.extend((!spec.refused.is_empty()).then(|| counted(spec.refused.len(), "error")));
            counts.push(counted(diagnostics.len(), "warning"));
            Printed::Text(format!("{}{}\n", check_text(spec, binding, &claims), counts.join(", ")))
        }
    };
    let status = match () {
        () if !spec.refused.is_empty() => Status::Error,
        () if !refuted.is_empty() || !contradictions.is_empty() => Status::Fault,
        () => Status::Pass,
    };
    diagnostics.extend(
        spec.refused
            .iter()
            .map(|refused| refused.error.clone())
            .chain(contradictions)
            .chain(refuted),
    );
    Ok(Outcome { status, result, diagnostics, remarks: String::new() })
}
