//! `pertinent diff` shows what a class keeps, modifies, adds and removes of its parent.

use std::path::PathBuf;

use pertinent_report::{diff_json, diff_text};
use pertinent_session::InputErrors;
use pertinent_session::code_diff;
use pertinent_session::project::{Project, class_named};
use pertinent_spec::Spec;

use crate::output::{CommandOutput, Format, Status};

#[derive(clap::Args)]
pub struct DiffArguments {
    /// A class of the specification
    parent: String,
    /// Another class, or one of the implementations that pertinent.toml lists
    child: String,
    /// A folder, a pertinent.toml or one specification file
    #[arg(default_value = ".")]
    pub path: PathBuf,
}

pub fn run(
    arguments: &DiffArguments,
    spec: &mut Spec,
    format: Format,
) -> Result<CommandOutput, InputErrors> {
    let project = Project::load(&arguments.path, spec, true)?;
    let model = project.model(spec)?;
    let parent = class_named(spec, &arguments.parent, None)?;
    let (child, config) = match class_named(spec, &arguments.child, None) {
        Ok(child) => (child, project.config.clone()),
        Err(error) => project.implementing(spec, &arguments.child).ok_or(error)?,
    };

    let mut diagnostics = project.warnings.clone();
    let diff = code_diff::diff(&project, &model, parent, (child, &config), &mut diagnostics);
    let result = format.choose(|| diff_json(spec, &diff), || diff_text(spec, &diff));
    Ok(CommandOutput { status: Status::Pass, result, diagnostics, remarks: String::new() })
}
