//! What `mutate`, `coverage` and `analyze` share: which source they are about. None of them needs a specification for that.

use std::path::{Path, PathBuf};

use pertinent_binding::protocol::SourceFile;
use pertinent_binding::{Config, Language, Target};
use pertinent_drive::Compiler;
use pertinent_program::{self as program, Codebase, Extent, Scope, Text};
use pertinent_syntax::{Code, Diagnostic, Sources, listing};

use crate::Refusal;
use crate::code::readable;
use crate::files::{has_extension, shown};
use crate::project::{Project, located};

const LANGUAGES: [(Language, program::Language, &str); 2] = [
    (Language::Python, program::Language::Python, "py"),
    (Language::Java, program::Language::Java, "java"),
];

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
    pub code: Codebase,
    pub extent: Extent,
    pub warnings: Vec<Diagnostic>,
}

/// Can the source of a language be mutated, measured and analysed?
pub fn is_readable(language: Language) -> bool {
    LANGUAGES.iter().any(|(known, ..)| *known == language)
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
        let found = LANGUAGES.iter().filter(|&&(own, read, _)| {
            self.language.map_or_else(|| has_source(read), |named| named == own)
        });
        let language = match found.collect::<Vec<_>>()[..] {
            [&(language, ..)] => language,
            [] => return Err(no_source(paths)),
            _ => {
                return Err(input(
                    "there is source in both Python and Java".to_owned(),
                    "choose one with `--language`",
                ));
            }
        };
        let depth = folder.ancestors().take_while(|own| own.join("__init__.py").exists()).count();
        let mut path = vec![if depth == 0 { ".".to_owned() } else { "../".repeat(depth) }];
        path.extend(
            (language == Language::Python && folder.join("src").is_dir()).then(|| "src".to_owned()),
        );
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
        let (whole, is_source) = (
            real(path)?,
            path.is_file()
                && LANGUAGES.iter().any(|(.., extension)| has_extension(path, extension)),
        );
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
        let Some(language) = readable(target.language)
            .filter(|own| LANGUAGES.iter().any(|(_, known, _)| known == own))
        else {
            let error = Diagnostic::new(
                Code::Unsupported,
                target.span,
                "this command reads only Python and Java source",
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
        let is_installed = !classes.is_empty() && target.language == Language::Python;
        let surroundings = is_installed
            .then(|| Compiler::find(&target, &folder))
            .transpose()?
            .and_then(|tools| tools.surroundings());
        // What lies beside a package is only there to be imported.
        let package = folder.ancestors().take_while(|own| own.join("__init__.py").exists()).last();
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
        Ok(Subject { project, folder, roots, target, code, extent, warnings })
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
        format!("there is no Python or Java source in {}, apart from tests", listing(names)),
        "give the project's folder, or name the files with `--source`",
    )
}
