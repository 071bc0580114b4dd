//! A project: a folder with a specification and, usually, a `pertinent.toml` that binds it to code.
//!
//! A command may name the folder, the `pertinent.toml`, or a single file of the specification.

mod focus;
mod names;
mod specification;

use std::path::{Path, PathBuf};

use pertinent_binding::{Config, Located};
use pertinent_semantics::Model;
use pertinent_spec::{ClassId, Spec};
use pertinent_syntax::limits::FILE_BYTES;
use pertinent_syntax::{Diagnostic, Sources};

use crate::InputErrors;
use crate::files::{self, has_extension};
pub use focus::MAX_CALLS;
pub use names::{class_named, module_named};
pub use specification::files_in;

pub const CONFIG: &str = "pertinent.toml";

pub struct Project {
    pub folder: PathBuf,
    /// The contents of `pertinent.toml`, or the defaults if there is none.
    pub config: Config,
    pub warnings: Vec<Diagnostic>,
}

/// Adds a word of the command line to the sources, so that an error can point to it.
pub fn located(sources: &mut Sources, flag: &str, value: &str) -> Located<String> {
    let file = sources.add(format!("<{flag}>"), value);
    Located { value: value.to_owned(), span: sources.whole(file) }
}

/// Does a path name a single file of the specification, and not a whole project?
fn is_single_file(path: &Path) -> bool {
    !path.is_dir() && !has_extension(path, "toml")
}

fn folder_of(path: &Path) -> &Path {
    if path.is_dir() {
        return path;
    }
    match path.parent() {
        Some(parent) if !parent.as_os_str().is_empty() => parent,
        _ => Path::new("."),
    }
}

impl Project {
    /// The project at a path, before its specification is read. A single file takes the
    /// `pertinent.toml` beside it only if the command `needs_binding`.
    pub fn configured(
        path: &Path,
        sources: &mut Sources,
        needs_binding: bool,
    ) -> Result<Project, InputErrors> {
        let folder = folder_of(path);
        pertinent_drive::hide_kept_folder(folder);

        let config_path = if !path.is_dir() && has_extension(path, "toml") {
            Some(path.to_owned())
        } else if path.is_dir() || needs_binding {
            Some(folder.join(CONFIG)).filter(|usual| usual.exists())
        } else {
            None
        };
        let config = match config_path {
            Some(config_path) => {
                let file = files::read(sources, &config_path, FILE_BYTES, None)?;
                Config::parse(sources, file, pertinent_languages::all())?
            }
            None => Config::default(),
        };
        Ok(Project { folder: folder.to_owned(), config, warnings: Vec::new() })
    }

    /// Loads the project at a path, and its specification into `spec`.
    pub fn load(path: &Path, spec: &mut Spec, needs_binding: bool) -> Result<Project, InputErrors> {
        let mut project = Project::configured(path, &mut spec.sources, needs_binding)?;
        if is_single_file(path) {
            project.warnings = specification::load_file(path, spec)?;
            // The project may bind classes of other files, which are no error here.
            project.config.bind.retain(|bound| {
                let name = &bound.name.value;
                spec.modules.iter().any(|module| module.name == *name)
                    || spec.sorts.iter().any(|sort| sort.name == *name)
            });
        } else {
            project.warnings = specification::load_project(&project, spec)?;
        }
        project.config.declare_data_types(spec, &[])?;
        Ok(project)
    }

    /// Checks `pertinent.toml` against the specification, and makes the two ready to run.
    pub fn model<'s>(&self, spec: &'s Spec) -> Result<Model<'s>, InputErrors> {
        let mut errors = self.config.check_names(spec);
        match self.config.ranges(spec) {
            Ok(ranges) if errors.is_empty() => return Ok(Model::new(spec, ranges)),
            Ok(_) => {}
            Err(errors_in_ranges) => errors.extend(errors_in_ranges),
        }
        Err(InputErrors(errors))
    }

    /// The class that an implementation is listed for, and the configuration that binds the class
    /// to that implementation.
    pub fn implementing(&self, spec: &Spec, implementation: &str) -> Option<(ClassId, Config)> {
        for config in every_configuration(&self.config) {
            let bound =
                config.bind.iter().find(|bound| bound.implementation.value == implementation);
            if let Some(class) = bound.and_then(|bound| spec.class_named(&bound.name.value)) {
                return Some((class, config));
            }
        }
        None
    }

    /// The path of a file that is kept between runs.
    pub fn kept(&self, name: &str) -> PathBuf {
        self.folder.join(pertinent_drive::KEPT_FOLDER).join(name)
    }

    /// Makes the folder for kept files.
    pub fn prepare_to_keep(&self) {
        // If this fails, so does writing the file, and that error names the cause.
        _ = pertinent_drive::make_kept_folder(&self.folder);
    }
}

/// A configuration, and then one for each further implementation that it lists.
pub(crate) fn every_configuration(config: &Config) -> impl Iterator<Item = Config> {
    let alternatives = config.alternatives().map(|(_, alternative)| alternative);
    std::iter::once(config.clone()).chain(alternatives)
}
