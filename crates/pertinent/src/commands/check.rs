//! `pertinent check` reads a specification, looks for slips and contradictions in it, and shows
//! what was inferred. It also tries the binding, but runs no test.

use std::path::PathBuf;
use std::time::Duration;

use pertinent_analysis::{check_equations, check_theorems, lint};
use pertinent_binding::Config;
use pertinent_drive::Program;
use pertinent_languages::find_toolchain;
use pertinent_report::{check_json, check_text, counted};
use pertinent_select::{CheckedClaim, check_claim};
use pertinent_semantics::Model;
use pertinent_session::InputErrors;
use pertinent_session::project::Project;
use pertinent_spec::Spec;
use pertinent_syntax::{Code, Diagnostic};
use serde_json::json;

use crate::flags::access::AccessFlags;
use crate::output::{CommandOutput, Format, Status};

#[derive(clap::Args)]
pub struct CheckArguments {
    /// A folder, a pertinent.toml or one specification file
    #[arg(default_value = ".")]
    pub path: PathBuf,
    #[command(flatten)]
    access: AccessFlags,
}

pub fn run(
    arguments: &CheckArguments,
    spec: &mut Spec,
    format: Format,
) -> Result<CommandOutput, InputErrors> {
    match check(arguments, spec, format) {
        Ok(outcome) => Ok(outcome),
        Err(errors) => Ok(unreadable(errors, spec, format)),
    }
}

/// The outcome for a specification with errors. Its JSON still lists the modules that were read.
fn unreadable(errors: InputErrors, spec: &Spec, format: Format) -> CommandOutput {
    let error_count = errors.0.iter().filter(|diagnostic| diagnostic.is_error()).count();
    let modules: Vec<_> = spec.module_names().collect();
    let json = || json!({ "modules": modules, "order": [], "classes": {} });
    CommandOutput {
        result: format.choose(json, String::new),
        remarks: format!("{}\n", counted(error_count, "error")),
        ..CommandOutput::from(errors)
    }
}

fn check(
    arguments: &CheckArguments,
    spec: &mut Spec,
    format: Format,
) -> Result<CommandOutput, InputErrors> {
    let mut project = Project::load(&arguments.path, spec, false)?;
    arguments.access.add_to(&mut project.config.access);
    let model = project.model(spec)?;

    let mut review = Review::of(&project, &model);
    let program = try_binding(&project, &model, &mut review.warnings);
    let binding = program.as_ref().map(|program| &program.binding);
    let result = format.choose(
        || check_json(spec, binding, &review.claims),
        || format!("{}{}\n", check_text(spec, binding, &review.claims), review.counts(spec)),
    );

    let faults = [review.contradictions, review.false_theorems, review.false_claims].concat();
    let status = if !spec.refused.is_empty() {
        Status::Error
    } else if !faults.is_empty() {
        Status::Fault
    } else {
        Status::Pass
    };
    let mut diagnostics = review.warnings;
    diagnostics.extend(spec.refused.iter().map(|refused| refused.error.clone()));
    diagnostics.extend(faults);
    Ok(CommandOutput { status, result, diagnostics, remarks: String::new() })
}

/// What the checks of a specification have found.
struct Review {
    warnings: Vec<Diagnostic>,
    /// The errors for equations that give one term two values.
    contradictions: Vec<Diagnostic>,
    theorem_count: usize,
    false_theorems: Vec<Diagnostic>,
    /// The claims that a class is a subtype, each with how its test went.
    claims: Vec<CheckedClaim>,
    false_claims: Vec<Diagnostic>,
}

impl Review {
    fn of(project: &Project, model: &Model) -> Review {
        let spec = model.spec;
        let mut warnings = project.warnings.clone();
        // For this command, a CASL specification that cannot be used is an error and no warning.
        warnings.retain(|warning| warning.code != Code::Refused);
        warnings.extend(lint(model, true));

        let (contradictions, overlaps): (Vec<_>, Vec<_>) =
            check_equations(model).into_iter().partition(Diagnostic::is_error);
        warnings.extend(overlaps);
        let (theorem_count, false_theorems) = check_theorems(model);

        // An abstract class has no objects to test a claim on.
        let testable = spec.claims.iter().filter(|claim| spec.classes[claim.subtype].concrete);
        let claims: Vec<CheckedClaim> = testable.map(|&claim| check_claim(model, claim)).collect();
        let (false_claims, doubts): (Vec<_>, Vec<_>) = claims
            .iter()
            .filter_map(|claim| claim.diagnostic(spec))
            .partition(Diagnostic::is_error);
        warnings.extend(doubts);

        Review { warnings, contradictions, theorem_count, false_theorems, claims, false_claims }
    }

    /// The last line of the text.
    fn counts(&self, spec: &Spec) -> String {
        let mut counts = vec![counted(spec.module_names().count(), "module")];
        if self.theorem_count > 0 {
            let theorems = counted(self.theorem_count, "theorem");
            counts.push(format!("{} of {theorems} refuted", self.false_theorems.len()));
        }
        if !self.claims.is_empty() {
            let claims = counted(self.claims.len(), "subtype claim");
            counts.push(format!("{} of {claims} refuted", self.false_claims.len()));
        }
        if !self.contradictions.is_empty() {
            counts.push(counted(self.contradictions.len(), "contradiction"));
        }
        if !spec.refused.is_empty() {
            counts.push(counted(spec.refused.len(), "error"));
        }
        counts.push(counted(self.warnings.len(), "warning"));
        counts.join(", ")
    }
}

/// Binds the program, and then each further implementation. A specification is often written before
/// its program, so a binding that does not work yet gives only warnings.
fn try_binding<'a>(
    project: &'a Project,
    model: &Model,
    warnings: &mut Vec<Diagnostic>,
) -> Option<Program<'a>> {
    if project.config.bind.is_empty() {
        return None;
    }
    let target = project.config.target.as_ref()?;
    let classes = project.config.offer(model.spec).classes;
    let mut start = |config: &Config| {
        // No method is called, so no time is needed for one.
        let timeout = Duration::ZERO;
        match Program::start(
            model,
            config,
            target,
            find_toolchain,
            &project.folder,
            &classes,
            timeout,
        ) {
            Ok(program) => Some(program),
            Err(errors) => {
                warnings.extend(errors.into_iter().map(|error| error.recoded(Code::Unusable)));
                None
            }
        }
    };

    let program = start(&project.config)?;
    for (_, alternative) in project.config.alternatives() {
        start(&alternative);
    }
    Some(program)
}
