//! What `mutate`, `coverage` and `analyze` share: which source they are about. None of them needs a specification for that.

use std::path::{Path, PathBuf};

use pertinent_binding::protocol::SourceFile;
use pertinent_binding::{Config, Language, Target, titles};
use pertinent_drive::Compiler;
use pertinent_languages::{MutationSupport, find_toolchain, is_package, mutable, support};
use pertinent_program::{self as program, Codebase, Extent, Scope, Text};
use pertinent_syntax::{Code, Diagnostic, Sources, listing};

use crate::Refusal;
use crate::files::{has_extension, shown};
use crate::project::{Project, located};

/// What the user has said about the source.
pub struct SourceChoice<'a> {
    /// The files and folders to look at.
    pub source: &'a [PathBuf],
    pub language: Option<Language>,
}

pub struct Subject {
    pub project: Project,
    /// The project's folder and the entries of `path`, made absolute.
    pub folder: PathBuf,
    pub roots: Vec<PathBuf>,
    pub target: Target,
    pub mutation: &'static MutationSupport,
    pub code: Codebase,
    pub extent: Extent,
    pub warnings: Vec<Diagnostic>,
}

/// The parser for a language and how its source is changed, if it can be mutated and analysed.
fn source_support(language: Language) -> Option<(program::Language, &'static MutationSupport)> {
    let support = support(language);
    Some((support.parser?, support.mutation.as_ref()?))
}

fn is_source_file(path: &Path) -> bool {
    let mut supported = mutable().into_iter().filter_map(source_support);
    path.is_file() && supported.any(|(_, mutation)| has_extension(path, mutation.extension))
}

fn input(message: String, help: &str) -> Diagnostic {
    Diagnostic::new(Code::Input, None, message).help(help)
}

fn real(path: &Path) -> Result<PathBuf, Diagnostic> {
    path.canonicalize()
        .map_err(|error| input(format!("cannot read `{}`: {error}", shown(path)), "check the path"))
}

pub fn version(text: &Text, source: String) -> SourceFile {
    SourceFile { file: text.path.to_string_lossy().into_owned(), source, raw: text.is_raw }
}

/// The implementations of the classes in focus, or of all.
fn implementations(config: &Config, focus: &[String]) -> Vec<String> {
    let configs =
        std::iter::once(config.clone()).chain(config.alternatives().map(|(_, config)| config));
    let bound = configs
        .flat_map(|config| config.bind)
        .filter(|own| !own.stub && (focus.is_empty() || focus.contains(&own.name.value)));
    bound.map(|own| own.implementation.value).collect()
}

impl SourceChoice<'_> {
    /// For a folder with no `pertinent.toml`.
    fn target(
        &self,
        folder: &Path,
        paths: &[PathBuf],
        sources: &mut Sources,
    ) -> Result<Target, Diagnostic> {
        let has_source = |language| {
            let extent = Codebase::read(language, folder, &[], &[]).extent(&Scope::Paths(paths));
            !extent.texts.is_empty() || !extent.unread.is_empty()
        };
        let mut found = mutable();
        found.retain(|&language| match self.language {
            Some(named) => named == language,
            None => support(language).parser.is_some_and(has_source),
        });
        let language = match found[..] {
            [language] => language,
            [] => return Err(no_source(paths)),
            _ => {
                return Err(input(
                    format!("there is source in both {}", titles(found, "and")),
                    "choose one with `--language`",
                ));
            }
        };
        let depth = folder.ancestors().take_while(|ancestor| is_package(ancestor)).count();
        let mut path = vec![if depth == 0 { ".".to_owned() } else { "../".repeat(depth) }];
        if let Some(mutation) = &support(language).mutation {
            let present = mutation.source_folders.iter().filter(|name| folder.join(name).is_dir());
            path.extend(present.map(|&name| name.to_owned()));
        }
        let (path, span) = (
            path.iter().map(|own| located(sources, "path", own)).collect(),
            located(sources, "--language", language.name()).span,
        );
        let (imports, dependencies, executable, command) = Default::default();
        Ok(Target { language, span, path, imports, dependencies, executable, command })
    }

    /// Without `--source`, the subject is the bound classes in `focus` if that is given and any are bound, and otherwise
    /// all of the project's source. `path` may be a file of source too.
    pub fn read(
        &self,
        path: &Path,
        focus: Option<&[String]>,
        sources: &mut Sources,
    ) -> Result<Subject, Refusal> {
        let mut paths = self.source.iter().map(|path| real(path)).collect::<Result<Vec<_>, _>>()?;
        let whole = real(path)?;
        let is_source = is_source_file(path);
        let is_below = is_source && whole.starts_with(real(Path::new("."))?);
        paths.extend(is_source.then_some(whole));
        let project =
            Project::configured(if is_below { Path::new(".") } else { path }, sources, true)?;
        let folder = real(&project.folder)?;
        let classes = focus
            .filter(|_| paths.is_empty())
            .map(|focus| implementations(&project.config, focus))
            .unwrap_or_default();
        paths.extend((paths.is_empty() && project.config.target.is_none()).then(|| folder.clone()));
        let target = project
            .config
            .target
            .clone()
            .map_or_else(|| self.target(&folder, &paths, sources), Ok)?;
        let Some((language, mutation)) = source_support(target.language) else {
            let error = Diagnostic::new(
                Code::Unsupported,
                target.span,
                format!("this command reads only {} source", titles(mutable(), "and")),
            );
            return Err(error
                .help("`pertinent test` shows what a suite covers of the specification, in any language")
                .into());
        };
        let roots = target
            .path
            .iter()
            .map(|own| real(&folder.join(&own.value)))
            .collect::<Result<Vec<_>, _>>()?;
        let is_installed = !classes.is_empty() && mutation.libraries_are_source;
        let surroundings = is_installed
            .then(|| Compiler::find(&target, find_toolchain, &folder))
            .transpose()?
            .and_then(|tools| tools.surroundings());
        // What lies beside a package is only there to be imported.
        let package = folder.ancestors().take_while(|ancestor| is_package(ancestor)).last();
        let code = match package.filter(|_| project.config.target.is_none()) {
            Some(package) => Codebase::read(language, &folder, &[package.to_owned()], &roots),
            None => Codebase::read(
                language,
                &folder,
                &roots,
                &surroundings.map(|own| own.libraries).unwrap_or_default(),
            ),
        };
        let paths = if paths.is_empty() { &roots } else { &paths };
        let extent = code.extent(&if classes.is_empty() {
            Scope::Paths(paths)
        } else {
            Scope::Classes(&classes)
        });
        let unread = |name: &String| match classes.is_empty() {
            true => input(
                format!("`{name}` cannot be parsed"),
                "correct its syntax, and end its lines with LF or CRLF",
            ),
            false => input(
                format!("no source that can be parsed was found for `{name}`"),
                "name the files with `--source`",
            ),
        };
        let warnings: Vec<Diagnostic> = extent.unread.iter().map(unread).collect();
        if !extent.texts.iter().any(Text::is_subject) {
            return Err(if warnings.is_empty() {
                no_source(paths).into()
            } else {
                warnings.into()
            });
        }
        let warnings = warnings.into_iter().map(|own| own.recoded(Code::Unread)).collect();
        Ok(Subject { project, folder, roots, target, mutation, code, extent, warnings })
    }
}

fn no_source(paths: &[PathBuf]) -> Diagnostic {
    let here = std::env::current_dir().unwrap_or_default();
    let names = paths.iter().map(|path| {
        path.strip_prefix(&here)
            .ok()
            .filter(|own| own.iter().count() > 0)
            .unwrap_or(path)
            .display()
            .to_string()
    });
    input(
        format!(
            "there is no {} source in {}, apart from tests",
            titles(mutable(), "or"),
            listing(names)
        ),
        "give the project's folder, or name the files with `--source`",
    )
}
