//! The toolchain of a language that has no reflection, whose driver is generated for the binding.
//!
//! The compiler is asked what reflection would tell. It is given each way to write a call as a
//! *trial*, and the first that it accepts is taken. The accepted calls then go into the source of
//! the driver. Both the verdicts and the driver are kept until the binding or the code changes.
//!
//! A language supplies a [`Compiler`], which knows how to write calls and how to compile them.

mod calls;
mod generated;
mod inquiry;
mod plan;
mod questions;

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::Command;

use pertinent_binding::protocol::Description;
use pertinent_binding::{Binding, Config, TargetConfig};
use pertinent_semantics::Model;
use pertinent_spec::ClassId;

pub use calls::{CallKind, WantedCall};
use generated::ErrorReporter;
pub use generated::{CompileError, ErrorGrade, GeneratedSource, LineOrigin};
use inquiry::Inquiry;
pub use plan::{DriverPlan, Snippet};

use super::store::{Store, write_files};
use super::{Advice, Errors, Launch, LaunchSettings, Surroundings, Toolchain};

/// The name of the driver in its folder.
const EXECUTABLE: &str = if cfg!(windows) { "driver.exe" } else { "driver" };
/// The file that keeps what the compiler said of some trials.
const CACHED_ERRORS: &str = "complaints.json";

/// A piece of source that the compiler is asked to accept or to reject.
#[derive(Clone)]
pub enum CompilerTrial {
    Call(Box<Snippet>),
    /// Does the enumeration have a member of this name?
    Member {
        enumeration: String,
        name: String,
    },
    /// Is there an exception with this full name?
    Exception(String),
}

/// What is particular to one compiled language.
pub trait Compiler: Send + Sync {
    fn advice(&self) -> Advice;

    /// The ways to write a call, the likeliest first. There is at least one.
    fn candidates(&self, wanted: &WantedCall) -> Vec<String>;

    /// In how many ways a snippet's receiver can be passed, and then each of its parameters. Each
    /// count is at least 1, and way 0 is the plainest.
    fn passing_counts(&self, snippet: &Snippet) -> Vec<usize>;

    /// Source that gives `value` if `call` succeeds, in a language where a call can return its
    /// failure.
    fn on_success(&self, _call: &str, _value: &str) -> Option<String> {
        None
    }

    /// The full names that an exception may have in the program, the likeliest first. With none,
    /// the exception is only recognised when it is raised.
    fn exception_names(&self, _binding: &Binding, _name: &str) -> Vec<String> {
        Vec::new()
    }

    /// Builds the user's code, and returns a hash that changes with what that code declares.
    fn prepare(&mut self, plan: &DriverPlan) -> Result<u64, Errors>;

    /// The files and flags that the driver is linked with, once the user's code is prepared.
    fn linked(&self) -> &[OsString] {
        &[]
    }

    /// Source that has all of some trials, in which no trial depends on another.
    fn trial_source(&self, plan: &DriverPlan, trials: &[&CompilerTrial]) -> GeneratedSource;

    /// The source of the driver.
    fn driver_source(&self, plan: &DriverPlan) -> GeneratedSource;

    /// Compiles source to an `executable`, or with none, only checks it. `folder` is free for the
    /// compiler's files. Errors in the source are the result, and are not a failure.
    fn compile(
        &self,
        source: &str,
        folder: &Path,
        executable: Option<&Path>,
    ) -> Result<Vec<CompileError>, Errors>;
}

/// The [`Toolchain`] that is built on a [`Compiler`].
pub struct CompiledToolchain<C> {
    compiler: C,
    target: TargetConfig,
    store: Store,
    /// The hash of the user's code, once that is prepared.
    code_fingerprint: u64,
    /// The accepted calls, from when they are settled until the driver is built.
    plan: Option<DriverPlan>,
    /// The driver, once it is built.
    executable: PathBuf,
}

impl<C: Compiler> CompiledToolchain<C> {
    pub fn new(compiler: C, target: &TargetConfig, project: &Path) -> Self {
        CompiledToolchain {
            compiler,
            target: target.clone(),
            store: Store::of_project(project, "drivers"),
            code_fingerprint: 0,
            plan: None,
            executable: PathBuf::new(),
        }
    }

    /// The compiler's errors for some source. It runs only if no earlier run has had that source.
    fn check(&self, source: &str) -> Result<Vec<CompileError>, Errors> {
        let folder = self.store.folder((self.code_fingerprint, source), |draft| {
            let errors = self.compiler.compile(source, draft, None)?;
            write_files(draft, &[(CACHED_ERRORS, &serde_json::json!(errors).to_string())])?;
            Ok(())
        })?;
        if let Ok(cached) = std::fs::read(folder.join(CACHED_ERRORS))
            && let Ok(errors) = serde_json::from_slice(&cached)
        {
            return Ok(errors);
        }
        // The cached file has been damaged.
        self.compiler.compile(source, &folder, None)
    }

    fn reporter<'r>(&'r self, binding: &'r Binding) -> ErrorReporter<'r> {
        ErrorReporter { binding, target: &self.target, advice: self.compiler.advice() }
    }

    /// Compiles the driver into a folder.
    fn compile_driver(
        &self,
        source: &GeneratedSource,
        binding: &Binding,
        folder: &Path,
    ) -> Result<(), Errors> {
        let errors = self.compiler.compile(&source.text, folder, Some(&folder.join(EXECUTABLE)))?;
        self.reporter(binding).check_outside_trials(source, &errors)?;
        // Any error that is left lies in the code that is generated for the types of values.
        match errors.first() {
            Some(error) => {
                Err(vec![error.diagnostic(self.target.span, "the driver", "check [values]")])
            }
            None => Ok(()),
        }
    }
}

impl<C: Compiler> Toolchain for CompiledToolchain<C> {
    fn advice(&self) -> Advice {
        self.compiler.advice()
    }

    fn describe(
        &mut self,
        model: &Model,
        config: &Config,
        classes: &[ClassId],
    ) -> Result<Option<Vec<Description>>, Errors> {
        let language = self.target.language;
        let mut inquiry = Inquiry::new(model, config, language, classes, &self.compiler)?;
        self.code_fingerprint = self.compiler.prepare(&inquiry.plan)?;

        while let Some(round) = inquiry.next_round() {
            let source = self.compiler.trial_source(&inquiry.plan, &inquiry.trials(&round));
            let errors = self.check(&source.text)?;
            self.reporter(&inquiry.plan.binding).check_outside_trials(&source, &errors)?;
            inquiry.record(&round, source.first_error_of_each_trial(errors, round.len()))?;
        }

        let descriptions = inquiry.descriptions()?;
        self.plan = Some(inquiry.plan);
        Ok(Some(descriptions))
    }

    fn build(&mut self, binding: &mut Binding) -> Result<(), Errors> {
        let Some(mut plan) = self.plan.take() else { return Ok(()) };
        // The plan was made from a provisional binding. The final one has the real definitions,
        // and the plan has the members of enumerations that the compiler accepted.
        for (snippet, definition) in plan.snippets.iter_mut().zip(&binding.definitions) {
            snippet.definition = definition.value.clone();
        }
        binding.descriptions.clone_from(&plan.binding.descriptions);

        let source = self.compiler.driver_source(&plan);
        let inputs = (self.code_fingerprint, &source.text, self.compiler.linked());
        let folder =
            self.store.folder(inputs, |draft| self.compile_driver(&source, binding, draft))?;
        self.executable = folder.join(EXECUTABLE);
        Ok(())
    }

    fn launch(&self, _settings: &LaunchSettings) -> Launch {
        Launch { command: Command::new(&self.executable), path: Vec::new() }
    }

    fn surroundings(&self) -> Option<Surroundings> {
        // The driver's folder is named after all that went into it.
        Some(Surroundings::of(self.executable.parent()?.file_name()))
    }
}
