//! What `explore` and `init` share: the class, where it is, and how far to explore it.

use std::path::Path;
use std::time::{Duration, Instant};

use pertinent_binding::{Access, Language, Located, Target, titles};
use pertinent_drive::{Deadline, Session};
use pertinent_explore::{Contract, Exploration, Options, Stage, Survey, explore};
use pertinent_languages::{choices, explorable, find_toolchain, matching, named, quoted_names};
use pertinent_session::Progress;
use pertinent_session::Refusal;
use pertinent_session::files::quoted_word;
use pertinent_session::project::{MAX_CALLS, located};
use pertinent_syntax::{Code, Diagnostic, Sources, listing};

use crate::commands::test::seconds;
use crate::flags::access::AccessFlags;
use crate::progress::StandardError;

const TIMEOUT: &str = "2";

pub const WARNING: &str = "This runs your code with invented arguments. It gets private working, home and temporary \
folders. It can write nowhere else, and has no network and none of your environment's secrets. It can read your files.";

#[derive(clap::Args)]
#[group(skip)]
pub struct Arguments {
    /// As `module.Class`, `package.Class`, or for JavaScript `./file.mjs#Class`
    pub class: String,
    #[arg(long, value_name = choices(&explorable()), value_parser = language)]
    pub language: Language,
    /// A folder or a jar to load code from; repeatable [default: .]
    #[arg(long, value_name = "PATH")]
    pub path: Vec<String>,
    /// A Maven artifact, as group:name:version; repeatable
    #[arg(long, value_name = "ARTIFACT")]
    pub dependency: Vec<String>,
    /// The interpreter
    #[arg(long, value_name = "PROGRAM")]
    executable: Option<String>,
    /// A method that is never called, as `name` or `Class.name`, with * for any text; repeatable
    #[arg(long, value_name = "METHOD", value_delimiter = ',')]
    exclude: Vec<String>,
    /// Stop after so many calls [default: 20000, or none with --seconds]
    #[arg(long, value_name = "N")]
    max_calls: Option<usize>,
    /// Stop after so long
    #[arg(long, value_name = "SECONDS", value_parser = seconds)]
    seconds: Option<Duration>,
    /// The same seed makes the same calls
    #[arg(long, value_name = "N", default_value_t = 0)]
    seed: u64,
    /// How long one call may take
    #[arg(long, default_value = TIMEOUT, value_name = "SECONDS", value_parser = seconds)]
    timeout: Duration,
    #[command(flatten)]
    access: AccessFlags,
    /// Let the class use the network, and sockets in the file system
    #[arg(long, help_heading = "Containment")]
    allow_network: bool,
    /// A variable of the environment that keeps its value, though it might be a secret; repeatable
    #[arg(long, value_name = "NAME", value_delimiter = ',', help_heading = "Containment")]
    allow_env: Vec<String>,
}

fn language(name: &str) -> Result<Language, String> {
    let languages = explorable();
    named(name).filter(|language| languages.contains(language)).ok_or_else(|| {
        let names = quoted_names(&languages, "and");
        format!("only {names} can be explored; other languages need a specification")
    })
}

fn matches(pattern: &str, name: &str) -> bool {
    match pattern.split_once('*') {
        None => pattern == name,
        Some((start, rest)) => name.strip_prefix(start).is_some_and(|name| {
            (0..=name.len())
                .filter(|&at| name.is_char_boundary(at))
                .any(|at| matches(rest.trim_start_matches('*'), &name[at..]))
        }),
    }
}

/// A flag with each of its values, as words that a shell takes as they are. Each flag has a space before it.
pub fn flag_words<'v>(flag: &str, values: impl IntoIterator<Item = &'v String>) -> String {
    let words = |value: &String| {
        // A value that starts with a dash would be taken for another flag.
        let separator = if value.starts_with('-') { '=' } else { ' ' };
        format!(" {flag}{separator}{}", quoted_word(value))
    };
    values.into_iter().map(words).collect()
}

impl Arguments {
    /// What makes another command load the same class in the same way. The limits of the search are left out.
    pub fn words(&self) -> String {
        let mut words = format!("{} --language {}", quoted_word(&self.class), self.language.name());
        words += &flag_words("--path", &self.path);
        words += &flag_words("--dependency", &self.dependency);
        words += &flag_words("--executable", &self.executable);
        if seconds(TIMEOUT) != Ok(self.timeout) {
            words += &format!(" --timeout {}", self.timeout.as_secs_f64());
        }
        words += &self.access.words();
        if self.allow_network {
            words += " --allow-network";
        }
        words + &flag_words("--allow-env", &self.allow_env)
    }

    pub fn target(
        &self,
        sources: &mut Sources,
        path: &[String],
        dependencies: &[String],
    ) -> Result<Target, Diagnostic> {
        let (span, here) =
            (located(sources, "--language", self.language.name()).span, [".".to_owned()]);
        let mut each = |flag, values: &[String]| {
            values.iter().map(|value| located(sources, flag, value)).collect::<Vec<_>>()
        };
        let (path, dependencies) = (
            each("--path", if path.is_empty() { &here } else { path }),
            each("--dependency", dependencies),
        );
        if let Some(first) = dependencies.first().filter(|_| !self.language.takes_dependencies) {
            let able =
                matching(|support| support.can_be_explored && support.language.takes_dependencies);
            return Err(Diagnostic::new(Code::Input, first.span, format!("only {} takes dependencies", titles(able, "or")))
                .help("install it with the language's own package manager, and name its folder with `--path`"));
        }
        let executable = each("--executable", self.executable.as_slice()).pop();
        Ok(Target {
            language: self.language,
            span,
            path,
            imports: Vec::new(),
            dependencies,
            executable,
            command: Vec::new(),
        })
    }

    pub fn session(
        &self,
        target: &Target,
        class: Located<String>,
        invariants: &[String],
    ) -> Result<Session, Refusal> {
        let allows_network = self.allow_network || self.access.unconfined;
        let mut access =
            Access { allows_network, variables: self.allow_env.clone(), ..Access::default() };
        self.access.add_to(&mut access);
        Ok(Session::start(
            target.clone(),
            find_toolchain,
            Path::new("."),
            class,
            invariants,
            &access,
            self.timeout,
        )?)
    }

    /// A pattern that matches nothing is an error, since the method that was meant would be called.
    fn excluded(&self, survey: &Survey) -> Result<Vec<usize>, Diagnostic> {
        let (mut excluded, names) = (Vec::new(), || survey.operations.iter().map(|own| &own.name));
        for pattern in self.exclude.iter().map(|pattern| pattern.trim()) {
            let is_meant = |&at: &usize| {
                matches(pattern, &survey.operations[at].name)
                    || matches(pattern, &survey.qualified(at))
            };
            let known = excluded.len();
            excluded.extend((0..survey.operations.len()).filter(is_meant));
            if excluded.len() == known {
                let error = Diagnostic::new(
                    Code::Input,
                    None,
                    format!("`--exclude {pattern}` matches no method"),
                );
                return Err(error
                    .help(format!("the methods are {}", listing(names())))
                    .suggest(pattern, names()));
            }
        }
        Ok(excluded)
    }

    /// `usual_calls` is the budget if none is given.
    pub fn options(
        &self,
        survey: &Survey,
        without: Vec<Contract>,
        usual_calls: Option<usize>,
    ) -> Result<Options, Diagnostic> {
        let usual =
            if self.seconds.is_some() { usize::MAX } else { usual_calls.unwrap_or(MAX_CALLS) };
        let (max_calls, excluded) = (self.max_calls.unwrap_or(usual), self.excluded(survey)?);
        Ok(Options { language: self.language, seed: self.seed, max_calls, excluded, without })
    }

    /// Searches until the calls or the seconds are spent, or `signals` has an interruption.
    pub fn explore(
        &self,
        stage: &mut Stage,
        options: &Options,
        signals: &Deadline,
    ) -> Result<Exploration, Diagnostic> {
        let (started, progress) = (Instant::now(), StandardError::new());
        explore(stage, options, &mut |so_far| {
            progress.update(
                self.seconds.is_none().then_some((so_far.calls, options.max_calls)),
                &|| {
                    let violations = pertinent_report::counted(so_far.findings, "violation");
                    format!(
                        "exploring: {} calls, {} states, {violations} so far",
                        so_far.calls, so_far.states
                    )
                },
            );
            signals.halt().is_none() && self.seconds.is_none_or(|limit| started.elapsed() < limit)
        })
    }
}
