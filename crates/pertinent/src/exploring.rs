//! The flags that `explore` and `init` share: which class to load, where it is, what it may do, and
//! how far to explore it. The comments on the flags are their help.

use std::path::Path;
use std::time::{Duration, Instant};

use pertinent_binding::{Access, Language, Located, TargetConfig, titles};
use pertinent_drive::{Deadline, ExploringDriver};
use pertinent_explore::{
    Contract, Exploration, Runner, SearchOptions, SearchProgress, Survey, explore,
};
use pertinent_languages::{choices, explorable, find_toolchain, matching, named, quoted_names};
use pertinent_report::counted;
use pertinent_session::files::quoted_word;
use pertinent_session::project::located;
use pertinent_session::{InputErrors, Progress};
use pertinent_syntax::{Code, Diagnostic, Sources, listing};

use crate::commands::test::seconds;
use crate::flags::access::AccessFlags;
use crate::progress::StandardError;

/// In seconds. An invented argument can make a call hang, and each hang costs all of this.
const DEFAULT_TIMEOUT: &str = "2";

/// The end of the help of both commands.
pub const WARNING: &str = "This runs your code with invented arguments. It gets private working, \
    home and temporary folders. It can write nowhere else, and has no network and none of your \
    environment's secrets. It can read your files.";

#[derive(clap::Args)]
#[group(skip)]
pub struct ExploringFlags {
    /// As `module.Class`, `package.Class`, or for JavaScript `./file.mjs#Class`
    pub class: String,
    #[arg(long, value_name = choices(&explorable()), value_parser = explorable_language)]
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
    #[arg(long, default_value = DEFAULT_TIMEOUT, value_name = "SECONDS", value_parser = seconds)]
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

fn explorable_language(name: &str) -> Result<Language, String> {
    let languages = explorable();
    match named(name) {
        Some(language) if languages.contains(&language) => Ok(language),
        _ => {
            let names = quoted_names(&languages, "and");
            Err(format!("only {names} can be explored; other languages need a specification"))
        }
    }
}

/// Does a name match a pattern in which `*` stands for any text?
fn matches_pattern(pattern: &str, name: &str) -> bool {
    let Some((prefix, rest_of_pattern)) = pattern.split_once('*') else { return pattern == name };
    let Some(rest_of_name) = name.strip_prefix(prefix) else { return false };

    // Several stars in a row mean what one does, but each would multiply the work.
    let rest_of_pattern = rest_of_pattern.trim_start_matches('*');
    let mut suffixes = (0..=rest_of_name.len()).filter_map(|start| rest_of_name.get(start..));
    suffixes.any(|suffix| matches_pattern(rest_of_pattern, suffix))
}

/// A flag with each of its values, as words that a shell takes as they are. Each flag has a space
/// before it.
pub fn flag_words<'v>(flag: &str, values: impl IntoIterator<Item = &'v String>) -> String {
    let words = |value: &String| {
        // A value that starts with a dash would be taken for another flag.
        let separator = if value.starts_with('-') { '=' } else { ' ' };
        format!(" {flag}{separator}{}", quoted_word(value))
    };
    values.into_iter().map(words).collect()
}

/// The values of a flag, each with a place that an error can point to.
fn located_values(sources: &mut Sources, flag: &str, values: &[String]) -> Vec<Located<String>> {
    values.iter().map(|value| located(sources, flag, value)).collect()
}

/// The error for a `--dependency` in a language whose toolchain fetches none.
fn unwanted_dependency(dependency: &Located<String>) -> Diagnostic {
    let able = matching(|support| support.can_be_explored && support.language.takes_dependencies);
    let message = format!("only {} takes dependencies", titles(able, "or"));
    Diagnostic::new(Code::Input, dependency.span, message).help(
        "install it with the language's own package manager, and name its folder with `--path`",
    )
}

impl ExploringFlags {
    /// What makes another command load the same class in the same way. The limits of the search are
    /// left out.
    pub fn words(&self) -> String {
        let mut words = format!("{} --language {}", quoted_word(&self.class), self.language.name());
        words += &flag_words("--path", &self.path);
        words += &flag_words("--dependency", &self.dependency);
        words += &flag_words("--executable", &self.executable);
        if seconds(DEFAULT_TIMEOUT) != Ok(self.timeout) {
            words += &format!(" --timeout {}", self.timeout.as_secs_f64());
        }

        words += &self.access.words();
        if self.allow_network {
            words += " --allow-network";
        }
        words + &flag_words("--allow-env", &self.allow_env)
    }

    /// What `[target]` in `pertinent.toml` would say. The reference class of `explore` may have
    /// other folders and dependencies than these flags, so those are given apart.
    pub fn target(
        &self,
        sources: &mut Sources,
        path: &[String],
        dependencies: &[String],
    ) -> Result<TargetConfig, Diagnostic> {
        let span = located(sources, "--language", self.language.name()).span;
        let here = [".".to_owned()];
        let path = located_values(sources, "--path", if path.is_empty() { &here } else { path });

        let dependencies = located_values(sources, "--dependency", dependencies);
        if !self.language.takes_dependencies
            && let Some(first) = dependencies.first()
        {
            return Err(unwanted_dependency(first));
        }

        let executable = self.executable.as_ref();
        Ok(TargetConfig {
            language: self.language,
            span,
            path,
            imports: Vec::new(),
            dependencies,
            executable: executable.map(|name| located(sources, "--executable", name)),
            command: Vec::new(),
        })
    }

    /// Starts a contained driver, and has it survey a class.
    pub fn start_driver(
        &self,
        target: &TargetConfig,
        class: Located<String>,
        invariants: &[String],
    ) -> Result<ExploringDriver, InputErrors> {
        let mut access = Access {
            allows_network: self.allow_network || self.access.unconfined,
            variables: self.allow_env.clone(),
            ..Access::default()
        };
        self.access.add_to(&mut access);

        let here = Path::new(".");
        let target = target.clone();
        Ok(ExploringDriver::start(
            target,
            find_toolchain,
            here,
            class,
            invariants,
            &access,
            self.timeout,
        )?)
    }

    /// The positions of the operations that `--exclude` names. A pattern that matches nothing is an
    /// error, since the method that was meant would be called.
    fn excluded(&self, survey: &Survey) -> Result<Vec<usize>, Diagnostic> {
        let mut excluded = Vec::new();
        for pattern in &self.exclude {
            let pattern = pattern.trim();
            let is_meant = |&operation: &usize| {
                matches_pattern(pattern, &survey.operations[operation].name)
                    || matches_pattern(pattern, &survey.qualified(operation))
            };
            let meant: Vec<usize> = (0..survey.operations.len()).filter(is_meant).collect();

            if meant.is_empty() {
                let names = survey.operations.iter().map(|operation| &operation.name);
                let message = format!("`--exclude {pattern}` matches no method");
                let help = format!("the methods are {}", listing(names.clone()));
                let error = Diagnostic::new(Code::Input, None, message);
                return Err(error.help(help).suggest(pattern, names));
            }
            excluded.extend(meant);
        }
        Ok(excluded)
    }

    /// `default_calls` is the budget if neither `--max-calls` nor `--seconds` is given.
    pub fn options(
        &self,
        survey: &Survey,
        without: Vec<Contract>,
        default_calls: usize,
    ) -> Result<SearchOptions, Diagnostic> {
        let max_calls = match (self.max_calls, self.seconds) {
            (Some(calls), _) => calls,
            (None, Some(_)) => usize::MAX,
            (None, None) => default_calls,
        };
        let excluded = self.excluded(survey)?;
        Ok(SearchOptions { language: self.language, seed: self.seed, max_calls, excluded, without })
    }

    /// Searches until the calls or the seconds are spent, or `signals` has an interruption.
    pub fn explore(
        &self,
        runner: &mut Runner,
        options: &SearchOptions,
        signals: &Deadline,
    ) -> Result<Exploration, Diagnostic> {
        let started = Instant::now();
        let progress_line = StandardError::new();

        explore(runner, options, &mut |progress| {
            // With a limit on time, the calls do not say how far the search has got.
            let fraction = self.seconds.is_none().then_some((progress.calls, options.max_calls));
            progress_line.update(fraction, &|| progress_text(progress));

            let has_time = self.seconds.is_none_or(|limit| started.elapsed() < limit);
            has_time && signals.halt().is_none()
        })
    }
}

fn progress_text(SearchProgress { calls, states, findings }: SearchProgress) -> String {
    let violations = counted(findings, "violation");
    format!("exploring: {calls} calls, {states} states, {violations} so far")
}
