//! `pertinent suite` verifies, searches and minimises a stored suite.
//!
//! The tools rest on the relations between tests, purposes and a specification. They are written
//! once against [`SuiteSpecification`], which classes and transition systems each implement.

mod classes;
mod loaded;
mod retrieve;
pub mod systems;
mod text;
mod verify;

use std::path::{Path, PathBuf};

use pertinent_purpose::{Purpose, Reference};
use pertinent_session::InputErrors;
use pertinent_spec::Spec;
use pertinent_syntax::{Diagnostic, Sources, Span};
use serde_json::Value as Json;

use crate::destination::Replacing;
use crate::output::{CommandOutput, Format};
use loaded::LoadedSuite;

#[derive(clap::Args)]
pub struct SuiteArguments {
    #[command(subcommand)]
    tool: Tool,
}

#[derive(clap::Subcommand)]
enum Tool {
    /// Check a stored suite against today's specification, and against its purposes
    Verify {
        #[command(flatten)]
        input: SuiteInput,
        /// Rewrite the tests that do not conform or have lost their purpose, and no others
        #[arg(long)]
        repair: bool,
    },
    /// Print the tests that serve a purpose
    Find {
        #[command(flatten)]
        input: SuiteInput,
        /// A purpose, or an .aut or .purposes file; repeatable
        #[arg(long, value_name = "TEXT|FILE", required = true)]
        purpose: Vec<String>,
    },
    /// Print a small set of the tests that serves all the purposes
    Minimize {
        #[command(flatten)]
        input: SuiteInput,
        /// A purpose, or an .aut or .purposes file; repeatable [default: those that the suite
        /// records]
        #[arg(long, value_name = "TEXT|FILE")]
        purpose: Vec<String>,
        /// Write the set to a file, which may be the suite itself
        #[arg(short, long, value_name = "FILE")]
        output: Option<PathBuf>,
        #[command(flatten)]
        replacing: Replacing,
    },
}

#[derive(clap::Args)]
struct SuiteInput {
    /// The suite
    file: PathBuf,
    /// A folder, a pertinent.toml or one specification file
    #[arg(default_value = ".")]
    path: PathBuf,
    /// The class of objects whose class is not written [default: every bound class, else every
    /// class]
    #[arg(long, value_name = "CLASS")]
    focus: Vec<String>,
}

/// What the tools need of a kind of specification, beyond the relations of [`Reference`].
trait SuiteSpecification: Reference<Test: Clone> {
    /// The help for an objection, if `--repair` is what to advise.
    const REPAIR_ADVICE: Option<&'static str> = None;

    fn sources(&self) -> &Sources;

    /// A test as a line of a suite.
    fn line(&self, test: &Self::Test) -> String;

    /// A test as `select --format json` shows it.
    fn json(&self, test: &Self::Test) -> Json;

    fn event_count(&self, test: &Self::Test) -> usize;

    /// A purpose as it was before it was read against the specification.
    fn purpose<'p>(&self, purpose: &'p Self::Purpose) -> &'p Purpose;

    /// The error for a test that does not conform. `span` is where the test is written.
    fn objection(&self, test: &Self::Test, span: Span) -> Diagnostic;

    /// Given a test that does not conform, a similar one that does.
    fn amended(&self, test: &Self::Test) -> Option<Self::Test>;

    /// A test for a purpose, in place of an old one that has lost it.
    fn regenerated(
        &self,
        purpose: &Self::Purpose,
        _old: Option<&Self::Test>,
    ) -> Result<Self::Test, Diagnostic> {
        self.synthesise(purpose)?.found(self.purpose(purpose))
    }
}

impl SuiteArguments {
    pub fn path(&self) -> &Path {
        &self.tool.input().path
    }
}

impl Tool {
    fn input(&self) -> &SuiteInput {
        match self {
            Tool::Verify { input, .. }
            | Tool::Find { input, .. }
            | Tool::Minimize { input, .. } => input,
        }
    }

    /// The values of `--purpose`.
    fn given_purposes(&self) -> &[String] {
        match self {
            Tool::Verify { .. } => &[],
            Tool::Find { purpose, .. } | Tool::Minimize { purpose, .. } => purpose,
        }
    }

    fn apply<S: SuiteSpecification>(
        &self,
        suite: LoadedSuite<S>,
        format: Format,
    ) -> Result<CommandOutput, InputErrors> {
        match self {
            Tool::Verify { input, repair } => {
                verify::run(&suite, repair.then_some(&input.file), format)
            }
            Tool::Find { .. } => Ok(retrieve::find(&suite, format)),
            Tool::Minimize { input, output, replacing, .. } => {
                let output = output.as_deref().map(|path| replacing.destination(path));
                retrieve::minimize(&suite, &input.file, output, format)
            }
        }
    }
}

pub fn run(
    arguments: &SuiteArguments,
    spec: &mut Spec,
    format: Format,
) -> Result<CommandOutput, InputErrors> {
    classes::run(&arguments.tool, spec, format)
}
