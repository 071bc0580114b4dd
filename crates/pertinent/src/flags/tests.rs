//! The flags that say which tests to take, and for which project.

use std::path::PathBuf;

use pertinent_session::Refusal;
use pertinent_session::bench::{Choice, Loaded};
use pertinent_session::project::Project;
use pertinent_spec::Spec;

use super::access::AccessFlags;
use super::{Flags, SELECTING};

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
    pub flags: Flags,
    #[command(flatten)]
    pub access: AccessFlags,
}

impl TestsFlags {
    /// The program may also write to `records`, which are folders of the command's own.
    pub fn load(&self, spec: &mut Spec, records: &[PathBuf]) -> Result<Loaded, Refusal> {
        let mut project = Project::load(&self.path, spec, true)?;
        self.access.add_to(&mut project.config.access);
        project.config.access.writes.extend_from_slice(records);
        let choice = Choice {
            strategies: self.flags.strategies(&project, spec)?,
            suite: self.suite.as_deref(),
            names_focus: !self.flags.focus.is_empty(),
            names_implementation: self.flags.implementation.is_some(),
        };
        Loaded::new(project, choice, spec)
    }
}
