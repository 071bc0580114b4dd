//! The flags that say which tests `mutate` and `coverage` run.

use std::path::PathBuf;

use pertinent_session::Refusal;
use pertinent_session::bench::Loaded;
use pertinent_session::subject::Subject;
use pertinent_session::trial::Tests;
use pertinent_spec::Spec;
use pertinent_syntax::{Code, Diagnostic};

use super::SELECTING;
use super::source::SourceFlags;
use super::tests::TestsFlags;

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
    pub fn subject(&self, spec: &mut Spec) -> Result<Subject, Refusal> {
        self.source.read(&self.tests.path, Some(&self.tests.flags.focus), &mut spec.sources)
    }

    /// The specification, unless the tests are the user's own. The program may write to `records`.
    pub fn load(
        &self,
        subject: &Subject,
        spec: &mut Spec,
        records: &[PathBuf],
    ) -> Result<Option<Loaded>, Refusal> {
        if self.command.is_some() {
            return Ok(None);
        }
        if subject.project.config.bind.is_empty() {
            let message = "there are no tests to run, since no class is bound to a specification";
            let error = Diagnostic::new(Code::Input, None, message);
            return Err(error
                .help("say how to run your own, as in `--command 'pytest -x'`")
                .into());
        }
        self.tests.load(spec, records).map(Some)
    }

    /// With nothing `loaded` and no need to `run`, versions are only compiled.
    pub fn tests<'a>(
        &'a self,
        subject: &'a Subject,
        loaded: Option<&'a Loaded>,
        spec: &'a Spec,
        records: &[PathBuf],
        runs: bool,
    ) -> Result<Tests<'a>, Refusal> {
        if let Some(loaded) = loaded {
            return Tests::of_suites(loaded, spec);
        }
        let mut access = subject.project.config.access.clone();
        self.tests.access.add_to(&mut access);
        access.writes.extend_from_slice(records);
        let command = if runs { self.command.as_deref() } else { None };
        Tests::of_commands(subject, command, self.build.as_deref(), &access)
    }
}
