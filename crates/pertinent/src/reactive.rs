//! Finds and loads a project whose specification is a transition system, in an `.aut` file.

pub mod check;
pub mod select;
pub mod stored;
pub mod test;

use std::path::{Path, PathBuf};

use pertinent_reactive::{Budget, Conventions, Synthesiser, System, case};
use pertinent_session::Refusal;
use pertinent_session::files::{self, SUITE_BYTES, has_extension, shown};
use pertinent_session::project::{Project, files_in};
use pertinent_syntax::limits::FILE_BYTES;
use pertinent_syntax::{Code, Diagnostic, Sources, Span, aut, listing};

/// How to read a transition system.
#[derive(clap::Args)]
#[command(next_help_heading = "For an .aut specification")]
#[group(skip)]
pub struct Reading {
    /// The .io file that lists its inputs or its outputs [default: the one of the same name; else `?` and `!` tell]
    #[arg(long, global = true, value_name = "FILE")]
    io: Option<PathBuf>,
    /// A label that cannot be seen; repeatable [default: i and tau]
    #[arg(long, global = true, value_name = "LABEL")]
    internal: Vec<String>,
    /// The most states that a search may visit [default: 20000000]
    #[arg(long, global = true, value_name = "N")]
    max_states: Option<usize>,
}

/// The error for the first of some flags that is given, though it is only for the other kind of specification.
pub fn refuse_flags(flags: &[(&str, bool)], is_reactive: bool) -> Result<(), Diagnostic> {
    let Some((flag, _)) = flags.iter().find(|(_, is_given)| *is_given) else { return Ok(()) };
    let message = if is_reactive {
        "means nothing for an `.aut` specification"
    } else {
        "is only for an `.aut` specification"
    };
    Err(Diagnostic::new(Code::Input, None, format!("`{flag}` {message}")).help("leave it out"))
}

impl Reading {
    fn words(&self) -> Vec<String> {
        let internal = self.internal.iter().map(|label| ("--internal", label.clone()));
        let flags = self.io.iter().map(|path| ("--io", shown(path))).chain(internal);
        flags.flat_map(|(flag, value)| [flag.to_owned(), value]).collect()
    }

    pub fn refuse(&self) -> Result<(), Diagnostic> {
        let (io, internal, states) =
            (self.io.is_some(), !self.internal.is_empty(), self.max_states.is_some());
        refuse_flags(&[("--io", io), ("--internal", internal), ("--max-states", states)], false)
    }
}

pub struct Loaded {
    pub project: Project,
    pub system: System,
    budget: Budget,
    /// The words of the command line that said how to read it.
    flags: Vec<String>,
}

/// Purposes and test cases are `.aut` files too, and may lie beside the specification.
fn is_specification(path: &Path) -> bool {
    let mut sources = Sources::default();
    let read = files::read(&mut sources, path, SUITE_BYTES, None)
        .and_then(|file| aut::parse(&sources, file, &mut Vec::new()));
    !read.is_ok_and(|read| {
        read.labels.iter().any(|label| ["ACCEPT", "accept", case::PASS].contains(&&*label.text))
    })
}

/// The transition system of a folder that has no other kind of specification.
fn system_in(folder: &Path, named_at: Option<Span>) -> Result<Option<PathBuf>, Diagnostic> {
    let mut found = files_in(folder, &["aut"], named_at)?;
    if !files_in(folder, &["coopn", "casl"], named_at)?.is_empty() {
        return Ok(None);
    }
    if found.len() > 1 {
        found.retain(|path| is_specification(path));
    }
    if found.len() > 1 {
        let message = format!(
            "there are several transition systems: {}",
            listing(found.iter().map(|path| shown(path)))
        );
        return Err(Diagnostic::new(Code::Input, named_at, message)
            .help("give the path of one, or name it as `spec` in pertinent.toml"));
    }
    Ok(found.pop())
}

impl Loaded {
    /// Loads what a path names, if that is a transition system. If not, `sources` stays as it is.
    pub fn find(
        path: &Path,
        reading: &Reading,
        sources: &mut Sources,
    ) -> Result<Option<Loaded>, Refusal> {
        let is_system = has_extension(path, "aut") && !path.is_dir();
        if !is_system && !path.is_dir() && !has_extension(path, "toml") {
            return Ok(None);
        }
        let before = sources.clone();
        let project = match Project::configured(path, sources, true) {
            // Each command has its own way to report a project that it cannot read.
            Err(_) if !is_system => {
                *sources = before;
                return Ok(None);
            }
            project => project?,
        };
        let listed = project.config.spec.as_deref();
        let found = match (
            listed,
            listed.into_iter().flatten().find(|entry| has_extension(entry.value.as_ref(), "aut")),
        ) {
            _ if is_system => Some((path.to_owned(), None)),
            (None, _) => system_in(&project.folder, None)?.map(|path| (path, None)),
            (Some([only]), _) if project.folder.join(&only.value).is_dir() => {
                system_in(&project.folder.join(&only.value), Some(only.span))?
                    .map(|path| (path, Some(only.span)))
            }
            (Some([_]), Some(only)) => Some((project.folder.join(&only.value), Some(only.span))),
            (_, Some(entry)) => {
                let error = Diagnostic::new(
                    Code::Config,
                    entry.span,
                    "a transition system must be the only `spec`",
                );
                return Err(error.help("give it a project of its own").into());
            }
            (_, None) => None,
        };
        let Some((path, named_at)) = found else {
            *sources = before;
            return Ok(None);
        };
        Ok(Some(Loaded::read(project, &path, named_at, reading, sources)?))
    }

    fn read(
        mut project: Project,
        path: &Path,
        named_at: Option<Span>,
        reading: &Reading,
        sources: &mut Sources,
    ) -> Result<Loaded, Diagnostic> {
        let (config, mut conventions) = (&project.config.reactive, Conventions::default());
        let file = files::read(sources, path, SUITE_BYTES, named_at)?;
        let automaton = aut::parse(sources, file, &mut project.warnings)?;
        let configured =
            config.io.as_ref().map(|io| (project.folder.join(&io.value), Some(io.span)));
        let beside = Some((path.with_extension("io"), None)).filter(|(path, _)| path.is_file());
        if let Some((path, named_at)) =
            reading.io.clone().map(|path| (path, None)).or(configured).or(beside)
        {
            let file = files::read(sources, &path, FILE_BYTES, named_at)?;
            conventions.io = Some(aut::parse_io(sources, file)?);
        }
        let given = Some(&reading.internal).filter(|labels| !labels.is_empty());
        if let Some(labels) = given.or(config.internal.as_ref()) {
            conventions.internal.clone_from(labels);
            let known = || automaton.labels.iter().map(|label| &label.text);
            // `--internal tau` is how to say that `i` can be seen, whether or not there is a `tau`.
            for label in labels.iter().filter(|&label| {
                !["", "tau"].contains(&&**label) && known().all(|own| own != label)
            }) {
                let warning = Diagnostic::new(
                    Code::UnknownLabel,
                    None,
                    format!("the specification has no label `{label}` to hide"),
                );
                project.warnings.push(
                    warning
                        .help(format!("its labels are {}", listing(known())))
                        .suggest(label, known()),
                );
            }
        }
        let system = System::new(automaton, &conventions, &mut project.warnings)?;
        Ok(Loaded {
            project,
            system,
            budget: reading.max_states.map_or(Budget::DEFAULT, Budget),
            flags: reading.words(),
        })
    }

    pub fn synthesiser(&self) -> Synthesiser<'_> {
        Synthesiser { system: &self.system, budget: self.budget }
    }

    /// The error for a command that needs classes or data types.
    pub fn unsuited(&self, sources: &Sources) -> Refusal {
        let message = format!(
            "this command is for classes and data types, and `{}` is a transition system",
            sources.name(self.system.file)
        );
        Diagnostic::new(Code::Input, None, message)
            .help("its commands are `check`, `select`, `test`, `graph`, `suite` and `purposes`")
            .into()
    }
}
