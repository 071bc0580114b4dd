//! Runs tests on changed versions of the program's source, for `mutate` and `coverage`.
//!
//! The tests are either suites from the specification, or a command of the user's. A [`Trial`] owns
//! the processes for one version at a time, so several trials can work side by side. The files on
//! the disk never change.

use std::time::Duration;

use pertinent_binding::Access;
use pertinent_binding::protocol::SourceFile;
use pertinent_drive::{CommandExit, CompileChecker, Containment, Driver, ProjectTools, Replica};
use pertinent_languages::{find_toolchain, prepare_test_command};
use pertinent_oracle::TraceEnding;
use pertinent_semantics::Test;
use pertinent_spec::Spec;
use pertinent_syntax::{Code, Diagnostic};

use crate::InputErrors;
use crate::bound_suite::{BoundSuite, LoadedProject};
use crate::run::first_fault;
use crate::source::SourceUnderTest;

/// How long a build, or a command with no limit of its own, may take. Neither has a reason to hang,
/// so this only keeps the wait from being endless.
const COMMAND_TIMEOUT: Duration = Duration::from_secs(3_600);
/// How long one call of the unchanged program may take.
const CALL_TIMEOUT: Duration = Duration::from_secs(10);

/// The program with other source for some files.
#[derive(Clone, Default)]
pub struct SourceVersion {
    pub files: Vec<SourceFile>,
    /// If declarations have changed, the files that use them, which must be compiled again.
    pub dependents: Option<Vec<SourceFile>>,
}

impl SourceVersion {
    fn files_to_compile(&self) -> Vec<SourceFile> {
        let dependents = self.dependents.as_deref().unwrap_or_default();
        [&self.files[..], dependents].concat()
    }
}

pub enum TrialResult {
    Passed,
    /// A test has failed. The text is what is known of the cause.
    Failed(String),
    TimedOut,
    /// The version does not compile. The text is what the compiler said.
    Uncompiled(String),
    /// Containment has kept the program from something.
    Denied(Diagnostic),
}

impl TrialResult {
    /// Gives an error unless the tests have passed. `program` says which version they ran on.
    pub fn required(self, program: &str) -> Result<(), Diagnostic> {
        let (problem, mut cause) = match self {
            TrialResult::Passed => return Ok(()),
            TrialResult::Denied(error) => return Err(error),
            TrialResult::Failed(cause) => ("does not pass its tests", cause),
            TrialResult::TimedOut => ("does not pass its tests", "a test hangs".to_owned()),
            TrialResult::Uncompiled(cause) => ("does not compile", cause),
        };
        if cause.is_empty() {
            cause = "the command fails, and prints nothing".to_owned();
        }
        Err(Diagnostic::new(Code::Baseline, None, format!("{program} {problem}")).help(cause))
    }
}

/// The shell commands of `--build` and `--command`.
#[derive(Clone, Copy)]
pub struct UserCommands<'a> {
    /// With no build, the language's own tools say whether a version compiles.
    pub build: Option<&'a str>,
    /// With no test command, versions are only compiled.
    pub test: Option<&'a str>,
}

/// The tests for all trials, before any process runs them.
pub enum TrialTests<'a> {
    /// A suite for each implementation.
    Suites(Vec<BoundSuite<'a>>),
    Commands {
        commands: UserCommands<'a>,
        compiler: Option<ProjectTools<'a>>,
        containment: Box<Containment>,
    },
}

impl<'a> TrialTests<'a> {
    pub fn of_suites(loaded: &'a LoadedProject, spec: &'a Spec) -> Result<Self, InputErrors> {
        let mut suites = Vec::new();
        for strategy in &loaded.strategies {
            suites.push(loaded.bind(strategy, spec, CALL_TIMEOUT)?);
        }
        Ok(TrialTests::Suites(suites))
    }

    pub fn of_commands(
        source: &'a SourceUnderTest,
        commands: UserCommands<'a>,
        access: &Access,
    ) -> Result<Self, InputErrors> {
        let compiler = match commands.build {
            Some(_) => None,
            None => Some(find_compiler(source)?),
        };
        let containment = Containment::for_testing(&source.folder, &source.roots, access)?;
        Ok(TrialTests::Commands { commands, compiler, containment: Box::new(containment) })
    }

    /// A new trial, with processes of its own.
    pub fn trial(&'a self, source: &SourceUnderTest) -> Result<Trial<'a>, Diagnostic> {
        match self {
            TrialTests::Suites(suites) => {
                Ok(Trial::Suites(suites.iter().map(SuiteTrial::new).collect()))
            }
            TrialTests::Commands { commands, compiler, containment } => {
                let mut replica = None;
                if commands.build.is_some() || commands.test.is_some() {
                    replica = Some(
                        Replica::new(containment, &source.roots, prepare_test_command)
                            .map_err(no_replica)?,
                    );
                }
                let checker = compiler.as_ref().map(|compiler| compiler.checker(containment));
                Ok(Trial::Commands(Box::new(CommandTrial {
                    commands: *commands,
                    checker,
                    replica,
                })))
            }
        }
    }
}

fn find_compiler(source: &SourceUnderTest) -> Result<ProjectTools<'_>, InputErrors> {
    let with_advice = |error: Diagnostic| match source.mutation.build_advice {
        Some(advice) => error.help(advice),
        None => error,
    };
    ProjectTools::find(&source.target, find_toolchain, &source.folder)
        .map_err(|errors| InputErrors(errors.into_iter().map(with_advice).collect()))
}

fn no_replica(error: std::io::Error) -> Diagnostic {
    let message = format!("cannot work in a private version of the project: {error}");
    Diagnostic::new(Code::Input, None, message).help(
        "the source must be inside the project's folder and outside `writes`, and TMPDIR must \
         have room",
    )
}

/// Runs the tests on one version at a time.
pub enum Trial<'a> {
    Suites(Vec<SuiteTrial<'a>>),
    Commands(Box<CommandTrial<'a>>),
}

impl Trial<'_> {
    /// Compiles a version and tests it. `limit` is the time for a command, or for one call of a
    /// suite.
    pub fn run(
        &mut self,
        version: &SourceVersion,
        limit: Option<Duration>,
    ) -> Result<TrialResult, Diagnostic> {
        if let Trial::Commands(trial) = self
            && let Some(checker) = &mut trial.checker
            && let Some(error) = checker.check(&version.files_to_compile())?
        {
            return Ok(TrialResult::Uncompiled(error));
        }
        self.run_unchecked(version, limit)
    }

    /// As [`Trial::run`], but the user's command runs even if the version does not compile.
    pub fn run_unchecked(
        &mut self,
        version: &SourceVersion,
        limit: Option<Duration>,
    ) -> Result<TrialResult, Diagnostic> {
        match self {
            Trial::Commands(trial) => trial.run(version, limit).map_err(no_replica),
            Trial::Suites(trials) => {
                for trial in trials {
                    match trial.run(version, limit.unwrap_or(CALL_TIMEOUT))? {
                        TrialResult::Passed => {}
                        result => return Ok(result),
                    }
                }
                Ok(TrialResult::Passed)
            }
        }
    }
}

/// A suite, and the driver that loads each version for it.
pub struct SuiteTrial<'a> {
    suite: &'a BoundSuite<'a>,
    /// The shortest come first, since the first failure ends the trial.
    tests: Vec<&'a Test>,
    driver: Driver<'a>,
}

impl<'a> SuiteTrial<'a> {
    fn new(suite: &'a BoundSuite<'a>) -> Self {
        let mut tests: Vec<&Test> = suite.selection.tests.iter().collect();
        tests.sort_by_cached_key(|test| test.methods(suite.model.spec).len());
        SuiteTrial { suite, tests, driver: suite.program.driver(&suite.model) }
    }

    fn run(
        &mut self,
        version: &SourceVersion,
        call_timeout: Duration,
    ) -> Result<TrialResult, Diagnostic> {
        let mut files = version.files_to_compile();
        // The code that a driver has generated for its calls uses the program's declarations too.
        if version.dependents.is_some()
            && let Some(generated) = &self.suite.program.generated
        {
            files.push(SourceFile { file: String::new(), source: generated.clone(), raw: false });
        }
        if let Some(error) = self.driver.load(files, call_timeout)? {
            return Ok(TrialResult::Uncompiled(error));
        }

        let BoundSuite { model, max_calls, .. } = self.suite;
        Ok(match first_fault(model, &mut self.driver, &self.tests, *max_calls) {
            Ok(None) => TrialResult::Passed,
            Ok(Some(TraceEnding::TimedOut)) => TrialResult::TimedOut,
            Ok(Some(_)) => {
                TrialResult::Failed("a test fails; `pertinent test` shows it".to_owned())
            }
            Err(error) if error.code == Code::Denied => TrialResult::Denied(error),
            // The binding fits the unchanged program, so this error is the version's doing.
            Err(error) => TrialResult::Failed(error.message.clone()),
        })
    }
}

/// The user's commands, and the private version of the project that they run in.
pub struct CommandTrial<'a> {
    commands: UserCommands<'a>,
    /// It says whether a version compiles, if the user has given no build.
    checker: Option<CompileChecker<'a>>,
    /// There is none if there is no command to run.
    replica: Option<Replica>,
}

impl CommandTrial<'_> {
    fn run(
        &mut self,
        version: &SourceVersion,
        limit: Option<Duration>,
    ) -> std::io::Result<TrialResult> {
        let Some(replica) = &mut self.replica else { return Ok(TrialResult::Passed) };
        replica.change(&version.files)?;

        if let Some(build) = self.commands.build {
            match replica.run(build, COMMAND_TIMEOUT)? {
                CommandExit::Failure(output) => return Ok(TrialResult::Uncompiled(output)),
                CommandExit::Denied(error) => return Ok(TrialResult::Denied(error)),
                CommandExit::Success | CommandExit::TimedOut => {}
            }
        }

        let Some(test) = self.commands.test else { return Ok(TrialResult::Passed) };
        Ok(match replica.run(test, limit.unwrap_or(COMMAND_TIMEOUT))? {
            CommandExit::Success => TrialResult::Passed,
            CommandExit::Failure(output) => TrialResult::Failed(output),
            CommandExit::Denied(error) => TrialResult::Denied(error),
            CommandExit::TimedOut => TrialResult::TimedOut,
        })
    }
}
