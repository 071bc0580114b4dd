//! Finds and parses the source that `mutate`, `coverage` and `analyze` are about. None of them
//! needs a specification for that, and a folder need not have a `pertinent.toml`.

use std::path::{Path, PathBuf};

use pertinent_binding::protocol::SourceFile;
use pertinent_binding::{Config, Language, TargetConfig, titles};
use pertinent_drive::ProjectTools;
use pertinent_languages::{MutationSupport, find_toolchain, is_package, mutable, support};
use pertinent_program::{self as program, Codebase, Extent, SourceText, SubjectScope};
use pertinent_syntax::{Code, Diagnostic, Sources, listing};

use crate::InputErrors;
use crate::files::{has_extension, shown};
use crate::project::{Project, every_configuration, located};
use crate::trial::SourceVersion;

/// What the user has said about the source.
pub struct SourceChoice<'a> {
    /// The files and folders of `--source`.
    pub source: &'a [PathBuf],
    pub language: Option<Language>,
}

pub struct SourceUnderTest {
    pub project: Project,
    /// The project's folder, as a canonical path.
    pub folder: PathBuf,
    /// The folders that the program is imported from, as canonical paths.
    pub roots: Vec<PathBuf>,
    pub target: TargetConfig,
    pub mutation: &'static MutationSupport,
    pub code: Codebase,
    /// The part of the code that the command is about.
    pub extent: Extent,
    pub warnings: Vec<Diagnostic>,
}

impl SourceUnderTest {
    /// The files that the command is about, as opposed to those that they depend on.
    pub fn chosen_files(&self) -> impl Iterator<Item = &SourceText> {
        self.extent.texts.iter().filter(|text| text.is_subject())
    }

    /// The program as it is, but loaded in the way that a changed version would be.
    pub fn unchanged_version(&self) -> SourceVersion {
        SourceVersion { files: self.chosen_files().map(unchanged).collect(), dependents: None }
    }
}

pub(crate) fn unchanged(text: &SourceText) -> SourceFile {
    version(text, text.source.clone())
}

/// A file as a driver loads it, with `source` in place of what is on the disk.
pub fn version(text: &SourceText, source: String) -> SourceFile {
    SourceFile { file: text.path.to_string_lossy().into_owned(), source, raw: text.is_raw }
}

impl SourceChoice<'_> {
    /// Reads the source at `path`, which is a project or a single file of source.
    ///
    /// Without `--source`, the command is about the bound classes of `focus`, if that is given and
    /// any are bound. Otherwise it is about all of the project's source.
    pub fn read(
        &self,
        path: &Path,
        focus: Option<&[String]>,
        sources: &mut Sources,
    ) -> Result<SourceUnderTest, InputErrors> {
        let mut paths: Vec<PathBuf> =
            self.source.iter().map(|path| canonical(path)).collect::<Result<_, _>>()?;
        let project = read_project(path, &mut paths, sources)?;
        let folder = canonical(&project.folder)?;
        let classes = match focus {
            Some(focus) if paths.is_empty() => implementations(&project.config, focus),
            _ => Vec::new(),
        };

        let target = match &project.config.target {
            Some(target) => target.clone(),
            None => {
                if paths.is_empty() {
                    paths.push(folder.clone());
                }
                self.guess_target(&folder, &paths, sources)?
            }
        };
        let (parser, mutation) =
            parser_and_mutation(target.language).ok_or_else(|| unsupported(&target))?;
        let roots = target.path.iter().map(|entry| canonical(&folder.join(&entry.value)));
        let roots: Vec<PathBuf> = roots.collect::<Result<_, _>>()?;

        // A bound class may be one of an installed library.
        let mut libraries = Vec::new();
        if !classes.is_empty()
            && mutation.libraries_are_source
            && let Some(found) =
                ProjectTools::find(&target, find_toolchain, &folder)?.surroundings()
        {
            libraries = found.libraries;
        }
        let code = match enclosing_packages(&folder).last() {
            // What lies beside the package is only there to be imported.
            Some(outermost) if project.config.target.is_none() => {
                Codebase::read(parser, &folder, &[outermost.to_owned()], &roots)
            }
            _ => Codebase::read(parser, &folder, &roots, &libraries),
        };

        let paths = if paths.is_empty() { &roots } else { &paths };
        let scope = if classes.is_empty() {
            SubjectScope::Paths(paths)
        } else {
            SubjectScope::Classes(&classes)
        };
        let extent = code.extent(&scope);
        let problems: Vec<Diagnostic> =
            extent.unread.iter().map(|name| unread(name, &scope)).collect();
        if !extent.texts.iter().any(SourceText::is_subject) {
            return Err(if problems.is_empty() {
                no_source(paths).into()
            } else {
                problems.into()
            });
        }

        let warnings = problems.into_iter().map(|problem| problem.recoded(Code::Unread)).collect();
        Ok(SourceUnderTest { project, folder, roots, target, mutation, code, extent, warnings })
    }

    /// The `[target]` for a folder that has no `pertinent.toml`.
    fn guess_target(
        &self,
        folder: &Path,
        paths: &[PathBuf],
        sources: &mut Sources,
    ) -> Result<TargetConfig, Diagnostic> {
        let language = self.guess_language(folder, paths)?;

        // A package is imported from the folder that holds it.
        let depth = enclosing_packages(folder).count();
        let mut roots = vec![if depth == 0 { ".".to_owned() } else { "../".repeat(depth) }];
        if let Some(mutation) = &support(language).mutation {
            let present = mutation.source_folders.iter().filter(|name| folder.join(name).is_dir());
            roots.extend(present.map(|&name| name.to_owned()));
        }

        Ok(TargetConfig {
            language,
            path: roots.iter().map(|root| located(sources, "path", root)).collect(),
            span: located(sources, "--language", language.name()).span,
            imports: Default::default(),
            dependencies: Default::default(),
            executable: Default::default(),
            command: Default::default(),
        })
    }

    /// The language that the user has named, or else the only one that has source in `paths`.
    fn guess_language(&self, folder: &Path, paths: &[PathBuf]) -> Result<Language, Diagnostic> {
        let has_source = |parser| {
            let extent =
                Codebase::read(parser, folder, &[], &[]).extent(&SubjectScope::Paths(paths));
            !extent.texts.is_empty() || !extent.unread.is_empty()
        };
        let mut candidates = mutable();
        candidates.retain(|&language| match self.language {
            Some(named) => named == language,
            None => support(language).parser.is_some_and(has_source),
        });

        match candidates[..] {
            [language] => Ok(language),
            [] => Err(no_source(paths)),
            _ => {
                let message = format!("there is source in both {}", titles(candidates, "and"));
                Err(bad_input(message, "choose one with `--language`"))
            }
        }
    }
}

/// The project that `path` names. If it names a file of source, that is added to `source_paths`.
fn read_project(
    path: &Path,
    source_paths: &mut Vec<PathBuf>,
    sources: &mut Sources,
) -> Result<Project, InputErrors> {
    let canonical_path = canonical(path)?;
    let mut project_path = path;
    if is_source_file(path) {
        // A file below the current folder belongs to the project there.
        let here = Path::new(".");
        if canonical_path.starts_with(canonical(here)?) {
            project_path = here;
        }
        source_paths.push(canonical_path);
    }
    Project::configured(project_path, sources, true)
}

/// The parser for a language and how its source is changed, if it can be mutated and analysed.
fn parser_and_mutation(
    language: Language,
) -> Option<(program::SourceLanguage, &'static MutationSupport)> {
    let support = support(language);
    Some((support.parser?, support.mutation.as_ref()?))
}

fn is_source_file(path: &Path) -> bool {
    let mut supported = mutable().into_iter().filter_map(parser_and_mutation);
    path.is_file() && supported.any(|(_, mutation)| has_extension(path, mutation.extension))
}

/// The folder and those above it, for as long as each is a package.
fn enclosing_packages(folder: &Path) -> impl Iterator<Item = &Path> {
    folder.ancestors().take_while(|ancestor| is_package(ancestor))
}

/// The implementations of the classes in focus, or of all classes if the focus is empty.
fn implementations(config: &Config, focus: &[String]) -> Vec<String> {
    every_configuration(config)
        .flat_map(|config| config.bind)
        .filter(|bound| !bound.stub && (focus.is_empty() || focus.contains(&bound.name.value)))
        .map(|bound| bound.implementation.value)
        .collect()
}

fn canonical(path: &Path) -> Result<PathBuf, Diagnostic> {
    path.canonicalize().map_err(|error| {
        bad_input(format!("cannot read `{}`: {error}", shown(path)), "check the path")
    })
}

fn bad_input(message: String, help: &str) -> Diagnostic {
    Diagnostic::new(Code::Input, None, message).help(help)
}

fn unsupported(target: &TargetConfig) -> Diagnostic {
    let message = format!("this command reads only {} source", titles(mutable(), "and"));
    Diagnostic::new(Code::Unsupported, target.span, message)
        .help("`pertinent test` shows what a suite covers of the specification, in any language")
}

/// The error for a file or a class of the scope that could not be parsed.
fn unread(name: &str, scope: &SubjectScope) -> Diagnostic {
    match scope {
        SubjectScope::Paths(_) => bad_input(
            format!("`{name}` cannot be parsed"),
            "correct its syntax, and end its lines with LF or CRLF",
        ),
        SubjectScope::Classes(_) => bad_input(
            format!("no source that can be parsed was found for `{name}`"),
            "name the files with `--source`",
        ),
    }
}

fn no_source(paths: &[PathBuf]) -> Diagnostic {
    let here = std::env::current_dir().unwrap_or_default();
    let short_name = |path: &PathBuf| match path.strip_prefix(&here) {
        Ok(relative) if !relative.as_os_str().is_empty() => relative.display().to_string(),
        _ => path.display().to_string(),
    };
    let languages = titles(mutable(), "or");
    let names = listing(paths.iter().map(short_name));
    bad_input(
        format!("there is no {languages} source in {names}, apart from tests"),
        "give the project's folder, or name the files with `--source`",
    )
}
