//! The flags that say which tests `mutate` and `coverage` run. They are the specification's, or the
//! user's own if `--command` is given.

use std::path::PathBuf;

use pertinent_session::InputErrors;
use pertinent_session::bound_suite::LoadedProject;
use pertinent_session::source::SourceUnderTest;
use pertinent_session::trial::{TrialTests, UserCommands};
use pertinent_spec::Spec;

use super::SELECTING;
use super::source::SourceFlags;
use super::tests::TestsFlags;
use crate::output::bad_input;

#[derive(clap::Args)]
#[group(skip)]
pub struct TrialFlags {
    /// Take your own tests, which this shell command runs in a private version of the project
    #[arg(long, value_name = "COMMAND", conflicts_with = "suite", conflicts_with_all = SELECTING)]
    pub command: Option<String>,
    /// What compiles that version before each run of --command
    #[arg(long, value_name = "COMMAND", requires = "command")]
    build: Option<String>,
    #[command(flatten)]
    pub source: SourceFlags,
    #[command(flatten)]
    pub tests: TestsFlags,
}

impl TrialFlags {
    pub fn read_source(&self, spec: &mut Spec) -> Result<SourceUnderTest, InputErrors> {
        self.source.read(&self.tests.path, Some(&self.tests.selection.focus), &mut spec.sources)
    }

    /// Loads the specification, unless the tests are the user's own. The program may write to the
    /// folders of `writable`.
    pub fn load(
        &self,
        source: &SourceUnderTest,
        spec: &mut Spec,
        writable: &[PathBuf],
    ) -> Result<Option<LoadedProject>, InputErrors> {
        if self.command.is_some() {
            return Ok(None);
        }
        if source.project.config.bind.is_empty() {
            let message = "there are no tests to run, since no class is bound to a specification";
            let help = "say how to run your own, as in `--command 'pytest -x'`";
            return Err(bad_input(message, help).into());
        }
        Ok(Some(self.tests.load(spec, writable)?))
    }

    /// The tests of the specification if that is `loaded`, and otherwise the user's command.
    pub fn tests<'a>(
        &'a self,
        source: &'a SourceUnderTest,
        loaded: Option<&'a LoadedProject>,
        spec: &'a Spec,
        writable: &[PathBuf],
    ) -> Result<TrialTests<'a>, InputErrors> {
        match loaded {
            Some(loaded) => TrialTests::of_suites(loaded, spec),
            None => self.commands(source, self.command.as_deref(), writable),
        }
    }

    /// Trials that only compile each version.
    pub fn no_tests<'a>(
        &'a self,
        source: &'a SourceUnderTest,
    ) -> Result<TrialTests<'a>, InputErrors> {
        self.commands(source, None, &[])
    }

    fn commands<'a>(
        &'a self,
        source: &'a SourceUnderTest,
        test: Option<&'a str>,
        writable: &[PathBuf],
    ) -> Result<TrialTests<'a>, InputErrors> {
        let mut access = source.project.config.access.clone();
        self.tests.access.add_to(&mut access);
        access.writes.extend_from_slice(writable);
        TrialTests::of_commands(
            source,
            UserCommands { build: self.build.as_deref(), test },
            &access,
        )
    }
}
