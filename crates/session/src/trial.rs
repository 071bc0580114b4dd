//! Runs a suite, or the user's own command, on versions of the program's source.

use std::time::Duration;

use pertinent_binding::Access;
use pertinent_binding::protocol::SourceFile;
use pertinent_drive::{Checker, Compiler, Containment, Driver, Exit, Replica};
use pertinent_languages::{find_toolchain, prepare_test_command};
use pertinent_semantics::Test;
use pertinent_spec::Spec;
use pertinent_syntax::{Code, Diagnostic};

use crate::Refusal;
use crate::bench::{Bench, Loaded};
use crate::run::detect;
use crate::subject::Subject;

/// For what has no reason to hang.
const PATIENCE: Duration = Duration::from_secs(3_600);
/// For one call of the program as it is.
const CALL: Duration = Duration::from_secs(10);

/// Other source for some files.
#[derive(Clone, Default)]
pub struct Version {
    pub files: Vec<SourceFile>,
    /// With a change to declarations, the other files that use those.
    pub dependents: Option<Vec<SourceFile>>,
}

pub enum Ending {
    Passed,
    /// With what is known of the cause.
    Failed(String),
    TimedOut,
    Uncompiled(String),
    /// Containment has kept the program from something.
    Denied(Diagnostic),
}

/// The tests, before any process runs them.
pub enum Tests<'a> {
    Suites(Vec<Bench<'a>>),
    /// With no command, versions are only compiled.
    Own {
        command: Option<&'a str>,
        build: Option<&'a str>,
        compiler: Option<Compiler<'a>>,
        containment: Box<Containment>,
    },
}

/// Runs the tests on one version at a time.
pub enum Trial<'a> {
    Suites(Vec<(&'a Bench<'a>, Vec<&'a Test>, Driver<'a>)>),
    Own {
        command: Option<&'a str>,
        build: Option<&'a str>,
        checker: Option<Box<Checker<'a>>>,
        replica: Option<Box<Replica>>,
    },
}

impl Version {
    fn compiled(&self) -> impl Iterator<Item = SourceFile> {
        self.files.iter().chain(self.dependents.iter().flatten()).cloned()
    }
}

fn uncopied(error: std::io::Error) -> Diagnostic {
    Diagnostic::new(Code::Input, None, format!("cannot work in a private version of the project: {error}"))
        .help("the source must be inside the project's folder and outside `writes`, and TMPDIR must have room")
}

impl<'a> Tests<'a> {
    pub fn of_suites(loaded: &'a Loaded, spec: &'a Spec) -> Result<Tests<'a>, Refusal> {
        let benches = loaded.strategies.iter().map(|strategy| loaded.bench(strategy, spec, CALL));
        Ok(Tests::Suites(benches.collect::<Result<_, _>>()?))
    }

    /// The user's own tests. Without a `build`, the language's tools say whether a version compiles.
    pub fn of_commands(
        subject: &'a Subject,
        command: Option<&'a str>,
        build: Option<&'a str>,
        access: &Access,
    ) -> Result<Tests<'a>, Refusal> {
        let with_advice = |error: Diagnostic| match subject.mutation.build_advice {
            Some(advice) => error.help(advice),
            None => error,
        };
        let compiler = build
            .is_none()
            .then(|| Compiler::find(&subject.target, find_toolchain, &subject.folder))
            .transpose();
        let compiler =
            compiler.map_err(|errors| Refusal(errors.into_iter().map(with_advice).collect()))?;
        let containment =
            Box::new(Containment::for_testing(&subject.folder, &subject.roots, access)?);
        Ok(Tests::Own { command, build, compiler, containment })
    }

    pub fn trial(&'a self, subject: &Subject) -> Result<Trial<'a>, Diagnostic> {
        let suite = |bench: &'a Bench<'a>| {
            let mut tests: Vec<&Test> = bench.selection.tests.iter().collect();
            tests.sort_by_cached_key(|test| test.methods(bench.model.spec).len());
            (bench, tests, bench.program.driver(&bench.model))
        };
        Ok(match self {
            Tests::Suites(benches) => Trial::Suites(benches.iter().map(suite).collect()),
            &Tests::Own { command, build, ref compiler, ref containment } => {
                let replica = command
                    .or(build)
                    .map(|_| {
                        Replica::new(containment, &subject.roots, prepare_test_command)
                            .map(Box::new)
                    })
                    .transpose()
                    .map_err(uncopied)?;
                let checker =
                    compiler.as_ref().map(|compiler| Box::new(compiler.checker(containment)));
                Trial::Own { command, build, checker, replica }
            }
        })
    }
}

impl Trial<'_> {
    /// `limit` is for a command, or for one call of a suite.
    pub fn run(
        &mut self,
        version: &Version,
        limit: Option<Duration>,
    ) -> Result<Ending, Diagnostic> {
        if let Trial::Own { checker: Some(checker), .. } = self
            && let Some(error) = checker.check(&Vec::from_iter(version.compiled()))?
        {
            return Ok(Ending::Uncompiled(error));
        }
        self.test(version, limit)
    }

    /// The same, but a command runs even if the version does not compile.
    pub fn test(
        &mut self,
        version: &Version,
        limit: Option<Duration>,
    ) -> Result<Ending, Diagnostic> {
        match self {
            Trial::Suites(suites) => {
                for (bench, tests, driver) in suites {
                    let generated =
                        bench.program.generated.clone().filter(|_| version.dependents.is_some());
                    let files = version.compiled().chain(generated.map(|source| SourceFile {
                        file: String::new(),
                        source,
                        raw: false,
                    }));
                    if let Some(error) = driver.load(files.collect(), limit.unwrap_or(CALL))? {
                        return Ok(Ending::Uncompiled(error));
                    }
                    match detect(&bench.model, driver, tests, bench.max_calls) {
                        Ok(None) => {}
                        Ok(Some(pertinent_oracle::Ending::TimedOut)) => {
                            return Ok(Ending::TimedOut);
                        }
                        Ok(Some(_)) => {
                            return Ok(Ending::Failed(
                                "a test fails; `pertinent test` shows it".to_owned(),
                            ));
                        }
                        Err(error) if error.code == Code::Denied => {
                            return Ok(Ending::Denied(error));
                        }
                        // The binding fits the program as it is, so this is the version's doing.
                        Err(error) => return Ok(Ending::Failed(error.message.clone())),
                    }
                }
            }
            Trial::Own { command, build, replica, .. } => {
                let Some(replica) = replica else { return Ok(Ending::Passed) };
                replica.change(&version.files).map_err(uncopied)?;
                match build.map(|line| replica.run(line, PATIENCE)).transpose().map_err(uncopied)? {
                    Some(Exit::Failure(output)) => return Ok(Ending::Uncompiled(output)),
                    Some(Exit::Denied(error)) => return Ok(Ending::Denied(error)),
                    _ => {}
                }
                match command
                    .map(|line| replica.run(line, limit.unwrap_or(PATIENCE)))
                    .transpose()
                    .map_err(uncopied)?
                {
                    Some(Exit::Failure(output)) => return Ok(Ending::Failed(output)),
                    Some(Exit::Denied(error)) => return Ok(Ending::Denied(error)),
                    Some(Exit::TimedOut) => return Ok(Ending::TimedOut),
                    Some(Exit::Success) | None => {}
                }
            }
        }
        Ok(Ending::Passed)
    }
}

impl Ending {
    /// An error unless the tests have passed. `program` says which version they ran on.
    pub fn required(self, program: &str) -> Result<(), Diagnostic> {
        let (what, cause) = match self {
            Ending::Passed => return Ok(()),
            Ending::Denied(error) => return Err(error),
            Ending::Failed(cause) => ("does not pass its tests", cause),
            Ending::TimedOut => ("does not pass its tests", "a test hangs".to_owned()),
            Ending::Uncompiled(cause) => ("does not compile", cause),
        };
        let cause = if cause.is_empty() {
            "the command fails, and prints nothing".to_owned()
        } else {
            cause
        };
        Err(Diagnostic::new(Code::Baseline, None, format!("{program} {what}")).help(cause))
    }
}
