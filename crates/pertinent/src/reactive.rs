//! Finds and loads a project whose specification is a transition system, in an `.aut` file. The
//! modules below are the commands for such a project.

pub mod check;
pub mod select;
pub mod stored;
pub mod test;

use std::path::{Path, PathBuf};

use pertinent_reactive::{Budget, LabelConventions, Synthesiser, System, case};
use pertinent_session::InputErrors;
use pertinent_session::files::{self, SUITE_BYTES, has_extension, quoted, quoted_word, shown};
use pertinent_session::project::{Project, files_in};
use pertinent_syntax::limits::FILE_BYTES;
use pertinent_syntax::{Code, Diagnostic, Sources, Span, aut, listing};

use crate::output::bad_input;

/// How to read a transition system.
#[derive(clap::Args)]
#[command(next_help_heading = "For an .aut specification")]
#[group(skip)]
pub struct SystemFlags {
    /// The .io file that lists its inputs or its outputs [default: the one of the same name; else
    /// `?` and `!` tell]
    #[arg(long, global = true, value_name = "FILE")]
    io: Option<PathBuf>,
    /// A label that cannot be seen; repeatable [default: i and tau]
    #[arg(long, global = true, value_name = "LABEL")]
    internal: Vec<String>,
    /// The most states that a search may visit [default: 20000000]
    #[arg(long, global = true, value_name = "N")]
    max_states: Option<usize>,
}

impl SystemFlags {
    /// The flags that change how the system is read, as text for another command line.
    fn words(&self) -> String {
        let mut words = String::new();
        if let Some(path) = &self.io {
            words += &format!(" --io {}", quoted(path));
        }
        for label in &self.internal {
            words += &format!(" --internal {}", quoted_word(label));
        }
        words
    }

    /// Gives an error if any of these flags is given. It is for a project of classes.
    pub fn refuse(&self) -> Result<(), Diagnostic> {
        refuse_system_flags(&[
            ("--io", self.io.is_some()),
            ("--internal", !self.internal.is_empty()),
            ("--max-states", self.max_states.is_some()),
        ])
    }
}

/// Refuses flags that are only for classes. Each comes with whether it is given.
pub fn refuse_class_flags(flags: &[(&str, bool)]) -> Result<(), Diagnostic> {
    refuse_flags(flags, "means nothing for an `.aut` specification")
}

/// Refuses flags that are only for a transition system. Each comes with whether it is given.
fn refuse_system_flags(flags: &[(&str, bool)]) -> Result<(), Diagnostic> {
    refuse_flags(flags, "is only for an `.aut` specification")
}

fn refuse_flags(flags: &[(&str, bool)], problem: &str) -> Result<(), Diagnostic> {
    match flags.iter().find(|(_, is_given)| *is_given) {
        Some((flag, _)) => Err(bad_input(format!("`{flag}` {problem}"), "leave it out")),
        None => Ok(()),
    }
}

/// A file that the project needs.
struct NamedFile {
    path: PathBuf,
    /// Where `pertinent.toml` names the file, if it does.
    named_at: Option<Span>,
}

pub struct LoadedSystem {
    pub project: Project,
    pub system: System,
    budget: Budget,
    /// The flags that said how to read the system, for a command that replays a failure.
    flag_words: String,
}

impl LoadedSystem {
    /// Loads what a path names, if that is a transition system. If not, `sources` stays as it is.
    pub fn find(
        path: &Path,
        flags: &SystemFlags,
        sources: &mut Sources,
    ) -> Result<Option<LoadedSystem>, InputErrors> {
        if has_extension(path, "aut") && !path.is_dir() {
            let project = Project::configured(path, sources, true)?;
            let file = NamedFile { path: path.to_owned(), named_at: None };
            return Ok(Some(LoadedSystem::read(project, &file, flags, sources)?));
        }
        if !path.is_dir() && !has_extension(path, "toml") {
            return Ok(None);
        }

        // A project that cannot be read is left to the command, which has its own way to report
        // that.
        let sources_before = sources.clone();
        if let Ok(project) = Project::configured(path, sources, true)
            && let Some(file) = system_of(&project)?
        {
            return Ok(Some(LoadedSystem::read(project, &file, flags, sources)?));
        }
        *sources = sources_before;
        Ok(None)
    }

    fn read(
        mut project: Project,
        file: &NamedFile,
        flags: &SystemFlags,
        sources: &mut Sources,
    ) -> Result<LoadedSystem, Diagnostic> {
        let source = files::read(sources, &file.path, SUITE_BYTES, file.named_at)?;
        let automaton = aut::parse(sources, source, &mut project.warnings)?;

        let mut conventions = LabelConventions::default();
        if let Some(io_file) = io_file(&project, &file.path, flags) {
            let source = files::read(sources, &io_file.path, FILE_BYTES, io_file.named_at)?;
            conventions.io = Some(aut::parse_io(sources, source)?);
        }
        let internal = if flags.internal.is_empty() {
            project.config.reactive.internal.as_ref()
        } else {
            Some(&flags.internal)
        };
        if let Some(labels) = internal {
            conventions.internal.clone_from(labels);
            project.warnings.extend(unknown_internal_labels(labels, &automaton));
        }

        Ok(LoadedSystem {
            system: System::new(automaton, &conventions, &mut project.warnings)?,
            project,
            budget: flags.max_states.map_or(Budget::DEFAULT, Budget),
            flag_words: flags.words(),
        })
    }

    pub fn synthesiser(&self) -> Synthesiser<'_> {
        Synthesiser { system: &self.system, budget: self.budget }
    }

    /// The error for a command that needs classes or data types.
    pub fn unsuited(&self, sources: &Sources) -> InputErrors {
        let name = sources.name(self.system.file);
        let message = format!(
            "this command is for classes and data types, and `{name}` is a transition system"
        );
        let help = "its commands are `check`, `select`, `test`, `graph`, `suite` and `purposes`";
        bad_input(message, help).into()
    }
}

/// The transition system that is a project's specification, if it has one.
fn system_of(project: &Project) -> Result<Option<NamedFile>, Diagnostic> {
    let Some(entries) = &project.config.spec else { return system_in(&project.folder, None) };
    if let [only] = &entries[..] {
        let path = project.folder.join(&only.value);
        let named_at = Some(only.span);
        if path.is_dir() {
            return system_in(&path, named_at);
        }
        return Ok(has_extension(&path, "aut").then_some(NamedFile { path, named_at }));
    }

    if let Some(entry) = entries.iter().find(|entry| has_extension(entry.value.as_ref(), "aut")) {
        let message = "a transition system must be the only `spec`";
        let error = Diagnostic::new(Code::Config, entry.span, message);
        return Err(error.help("give it a project of its own"));
    }
    Ok(None)
}

/// The transition system of a folder that has no other kind of specification.
fn system_in(folder: &Path, named_at: Option<Span>) -> Result<Option<NamedFile>, Diagnostic> {
    let mut found = files_in(folder, &["aut"], named_at)?;
    if !files_in(folder, &["coopn", "casl"], named_at)?.is_empty() {
        return Ok(None);
    }
    // Purposes and test cases are `.aut` files too, and may lie beside the specification.
    if found.len() > 1 {
        found.retain(|path| !is_purpose_or_test_case(path));
    }
    if found.len() > 1 {
        let names = listing(found.iter().map(|path| shown(path)));
        let message = format!("there are several transition systems: {names}");
        return Err(Diagnostic::new(Code::Input, named_at, message)
            .help("give the path of one, or name it as `spec` in pertinent.toml"));
    }
    Ok(found.pop().map(|path| NamedFile { path, named_at }))
}

fn is_purpose_or_test_case(path: &Path) -> bool {
    let mut sources = Sources::default();
    let Ok(file) = files::read(&mut sources, path, SUITE_BYTES, None) else { return false };
    let Ok(automaton) = aut::parse(&sources, file, &mut Vec::new()) else { return false };
    let verdicts = ["ACCEPT", "accept", case::PASS];
    automaton.labels.iter().any(|label| verdicts.contains(&label.text.as_str()))
}

/// The `.io` file of the flag, or of `pertinent.toml`, or the one beside the system.
fn io_file(project: &Project, system_path: &Path, flags: &SystemFlags) -> Option<NamedFile> {
    if let Some(path) = &flags.io {
        return Some(NamedFile { path: path.clone(), named_at: None });
    }
    if let Some(entry) = &project.config.reactive.io {
        return Some(NamedFile {
            path: project.folder.join(&entry.value),
            named_at: Some(entry.span),
        });
    }
    let beside = system_path.with_extension("io");
    beside.is_file().then_some(NamedFile { path: beside, named_at: None })
}

/// A warning for each label that is said to be internal, and that the system does not have.
fn unknown_internal_labels(internal: &[String], automaton: &aut::Automaton) -> Vec<Diagnostic> {
    let known: Vec<&String> = automaton.labels.iter().map(|label| &label.text).collect();
    let mut warnings = Vec::new();
    for label in internal {
        // `--internal tau` is how to say that `i` can be seen, whether or not there is a `tau`.
        if label.is_empty() || label == "tau" || known.contains(&label) {
            continue;
        }
        let message = format!("the specification has no label `{label}` to hide");
        let warning = Diagnostic::new(Code::UnknownLabel, None, message)
            .help(format!("its labels are {}", listing(&known)))
            .suggest(label, &known);
        warnings.push(warning);
    }
    warnings
}
