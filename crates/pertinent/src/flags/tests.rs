//! The flags that say which tests to take, and for which project.

use std::path::{Path, PathBuf};

use pertinent_session::InputErrors;
use pertinent_session::bound_suite::{LoadedProject, TestChoice};
use pertinent_session::files::quoted;
use pertinent_session::project::Project;
use pertinent_spec::Spec;

use super::access::AccessFlags;
use super::{SELECTING, SelectionFlags};

#[derive(clap::Args)]
#[group(skip)]
pub struct TestsFlags {
    /// A folder, a pertinent.toml or one specification file
    #[arg(default_value = ".")]
    pub path: PathBuf,
    /// Take a stored suite, and select nothing
    #[arg(long, value_name = "FILE", conflicts_with_all = SELECTING)]
    pub suite: Option<PathBuf>,
    #[command(flatten)]
    pub selection: SelectionFlags,
    #[command(flatten)]
    pub access: AccessFlags,
}

impl TestsFlags {
    /// The project's path as text for another command line, after a space. It is empty for the
    /// current folder.
    pub fn path_word(&self) -> String {
        if self.path == Path::new(".") { String::new() } else { format!(" {}", quoted(&self.path)) }
    }

    /// Loads the project and all that says which tests to take. The program may also write to the
    /// folders of `writable`, which the command has made for it.
    pub fn load(
        &self,
        spec: &mut Spec,
        writable: &[PathBuf],
    ) -> Result<LoadedProject, InputErrors> {
        let mut project = Project::load(&self.path, spec, true)?;
        self.access.add_to(&mut project.config.access);
        project.config.access.writes.extend_from_slice(writable);

        let choice = TestChoice {
            strategies: self.selection.strategies(&project, spec)?,
            suite: self.suite.as_deref(),
            names_focus: !self.selection.focus.is_empty(),
            names_implementation: self.selection.implementation.is_some(),
        };
        LoadedProject::new(project, choice, spec)
    }
}
