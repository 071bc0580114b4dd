//! Finds and loads a project: its `pertinent.toml`, if it has one, and its specification.

use std::path::{Path, PathBuf};

use pertinent_binding::{Config, Located, data_module};
use pertinent_select::Options;
use pertinent_select::data::has_axioms;
use pertinent_spec::{ClassId, ModuleId, Refused, Spec};
use pertinent_syntax::ast::Modifier;
use pertinent_syntax::limits::FILE_BYTES;
use pertinent_syntax::{Code, Diagnostic, FileId, Name, Sources, Span, listing};

use crate::Refusal;
use crate::files::{has_extension, read, shown};

pub const CONFIG: &str = "pertinent.toml";

pub const MAX_CALLS: usize = 20_000;

pub struct Project {
    pub folder: PathBuf,
    pub config: Config,
    pub warnings: Vec<Diagnostic>,
}

/// The files of a folder that have one of some extensions, in order.
pub fn files_in(
    folder: &Path,
    extensions: &[&str],
    named_at: Option<Span>,
) -> Result<Vec<PathBuf>, Diagnostic> {
    let entries = std::fs::read_dir(folder).and_then(|entries| {
        entries.map(|entry| Ok(entry?.path())).collect::<Result<Vec<PathBuf>, _>>()
    });
    let mut files = entries.map_err(|error| {
        Diagnostic::new(
            Code::Input,
            named_at,
            format!("cannot read `{}`: {error}", folder.display()),
        )
        .help("check the path")
    })?;
    // Hidden files are the leavings of editors and archivers.
    files.retain(|path| {
        extensions.iter().any(|extension| has_extension(path, extension))
            && !path.is_dir()
            && path.file_name().is_some_and(|name| !name.as_encoded_bytes().starts_with(b"."))
    });
    files.sort();
    Ok(files)
}

fn specifications_in(folder: &Path, named_at: Option<Span>) -> Result<Vec<PathBuf>, Diagnostic> {
    let files = files_in(folder, &["coopn", "casl"], named_at)?;
    if files.is_empty() {
        return Err(Diagnostic::new(
            Code::Input,
            named_at,
            format!("there is no `.coopn` or `.casl` file in `{}`", folder.display()),
        )
        .help("write a specification there, give the path of one, or list them under `spec` in pertinent.toml"));
    }
    Ok(files)
}

/// The CASL library that a file downloads from: `name.casl` in that file's folder, or in the nearest above it that has
/// one. `known` has the files that are read already.
fn library(
    sources: &mut Sources,
    known: &mut Vec<(PathBuf, FileId)>,
    from: FileId,
    name: &Name,
) -> Result<Option<FileId>, Diagnostic> {
    let Some((home, _)) = known.iter().find(|(_, file)| *file == from) else { return Ok(None) };
    let mut candidates =
        home.ancestors().skip(1).map(|folder| folder.join(format!("{}.casl", name.text)));
    let Some(path) =
        candidates.find(|path| path.is_file()).and_then(|path| std::fs::canonicalize(path).ok())
    else {
        return Ok(None);
    };
    if let Some((_, file)) = known.iter().find(|(own, _)| *own == path) {
        return Ok(Some(*file));
    }
    let here = std::env::current_dir().unwrap_or_default();
    let file =
        read(sources, path.strip_prefix(here).unwrap_or(&path), FILE_BYTES, Some(name.span))?;
    known.push((path, file));
    Ok(Some(file))
}

/// The module of a name that was written at `span`, or on the command line. For a refused one, the reason.
pub fn module_named(spec: &Spec, name: &str, span: Option<Span>) -> Result<ModuleId, Diagnostic> {
    let refused = spec.refused.iter().find(|refused| refused.name == name);
    spec.module_named(name)
        .filter(|&module| refused.is_none() || spec.modules[module].in_project)
        .ok_or_else(|| {
            refused.map(|refused| refused.error.clone()).unwrap_or_else(|| {
                Diagnostic::new(Code::UnknownName, span, format!("there is no module `{name}`"))
                    .help(format!("the modules are {}", listing(spec.module_names())))
                    .suggest(name, spec.module_names())
            })
        })
}

/// The class of a name that was written at `span`, or on the command line. It may be abstract.
pub fn class_named(spec: &Spec, name: &str, span: Option<Span>) -> Result<ClassId, Diagnostic> {
    let is_net = |&class: &ClassId| {
        let (own, module) = (&spec.classes[class], &spec.modules[spec.classes[class].module]);
        own.concrete || (!own.opaque && module.modifier == Modifier::Abstract)
    };
    let names = || spec.classes.ids().filter(is_net).map(|class| &spec.classes[class].name);
    spec.class_named(name).filter(is_net).ok_or_else(|| {
        let error = Diagnostic::new(Code::UnknownName, span, format!("there is no class `{name}`"));
        match spec.module_named(name).map(|module| &spec.modules[module]) {
            Some(module) if module.modifier == Modifier::Generic => {
                error.help("it is generic: name an instance of it")
            }
            _ if data_module(spec, name).is_some() => {
                error.help("it is a data type, and this applies only to classes")
            }
            _ => error.help(format!("the classes are {}", listing(names()))).suggest(name, names()),
        }
    })
}

/// A word of the command line, with a place for errors to point to.
pub fn located(sources: &mut Sources, flag: &str, value: &str) -> Located<String> {
    let file = sources.add(format!("<{flag}>"), value);
    Located { value: value.to_owned(), span: sources.whole(file) }
}

fn is_one_file(path: &Path) -> bool {
    !path.is_dir() && !has_extension(path, "toml")
}

impl Project {
    /// The project of a path, before its specification is read. One file takes its binding, if `bound`, from the
    /// `pertinent.toml` beside it.
    pub fn configured(path: &Path, sources: &mut Sources, bound: bool) -> Result<Project, Refusal> {
        let folder = if path.is_dir() {
            path
        } else {
            path.parent().filter(|parent| !parent.as_os_str().is_empty()).unwrap_or(Path::new("."))
        };
        pertinent_drive::hide_kept_folder(folder);
        let is_one_file = is_one_file(path);
        let config_path = if path.is_dir() || is_one_file {
            Some(folder.join(CONFIG)).filter(|path| path.exists() && (bound || !is_one_file))
        } else {
            Some(path.to_owned())
        };
        let config = match config_path {
            Some(path) => {
                let file = read(sources, &path, FILE_BYTES, None)?;
                Config::parse(sources, file, pertinent_languages::all())?
            }
            None => Config::default(),
        };
        Ok(Project { folder: folder.to_owned(), config, warnings: Vec::new() })
    }

    /// Loads a folder, a `pertinent.toml` or one specification file into `spec`.
    pub fn load(path: &Path, spec: &mut Spec, bound: bool) -> Result<Project, Refusal> {
        let Project { folder, mut config, .. } =
            Project::configured(path, &mut spec.sources, bound)?;
        let (folder, is_one_file) = (folder.as_path(), is_one_file(path));
        let mut paths: Vec<(PathBuf, Option<Span>)> = Vec::new();
        match &config.spec {
            _ if is_one_file => paths.push((path.to_owned(), None)),
            None => {
                paths.extend(specifications_in(folder, None)?.into_iter().map(|path| (path, None)))
            }
            Some(listed) => {
                for entry in listed {
                    let (path, span) = (folder.join(&entry.value), Some(entry.span));
                    let files =
                        if path.is_dir() { specifications_in(&path, span)? } else { vec![path] };
                    paths.extend(files.into_iter().map(|path| (path, span)));
                }
            }
        }
        let (mut files, mut known) = (Vec::new(), Vec::new());
        for (at, (path, span)) in paths.iter().enumerate() {
            if paths[..at].iter().all(|(earlier, _)| earlier != path) {
                files.push(read(&mut spec.sources, path, FILE_BYTES, *span)?);
                known.extend(std::fs::canonicalize(path).ok().zip(files.last().copied()));
            }
        }
        let mut diagnostics;
        let mut find =
            |sources: &mut Sources, from, name: &Name| library(sources, &mut known, from, name);
        (*spec, diagnostics) =
            Spec::load_with(std::mem::take(&mut spec.sources), &files, &mut find);
        let refusals = spec.refused.iter().map(|refused| refused.error.clone());
        if diagnostics.iter().any(Diagnostic::is_error)
            || (spec.module_names().next().is_none() && refusals.len() > 0)
        {
            return Err(Refusal(diagnostics.into_iter().chain(refusals).collect()));
        }
        diagnostics.extend(spec.refused.iter().map(Refused::warning));
        if spec.module_names().next().is_none() {
            let message = format!(
                "there is no module in {}",
                listing(paths.iter().map(|(path, _)| shown(path)))
            );
            return Err(Diagnostic::new(Code::Input, None, message)
                .help("a specification starts with `Class`, `ADT` or `Object`, or in CASL with `spec`")
                .into());
        }
        if is_one_file {
            config.bind.retain(|own| {
                spec.modules.iter().any(|module| module.name == own.name.value)
                    || spec.sorts.iter().any(|sort| sort.name == own.name.value)
            });
        }
        config.declare_data_types(spec, &[])?;
        Ok(Project { folder: folder.to_owned(), config, warnings: diagnostics })
    }

    /// Checks `pertinent.toml` against the specification, and makes the two ready to run.
    pub fn model<'s>(&self, spec: &'s Spec) -> Result<pertinent_semantics::Model<'s>, Refusal> {
        match (self.config.check_names(spec), self.config.ranges(spec)) {
            (errors, Ok(ranges)) if errors.is_empty() => {
                Ok(pertinent_semantics::Model::new(spec, ranges))
            }
            (errors, ranges) => {
                Err(Refusal(errors.into_iter().chain(ranges.err().into_iter().flatten()).collect()))
            }
        }
    }

    /// The class that an implementation is listed for, and the binding in which it is that class's.
    pub fn implementing(&self, spec: &Spec, implementation: &str) -> Option<(ClassId, Config)> {
        let alternatives = self.config.alternatives().map(|(_, config)| config);
        std::iter::once(self.config.clone()).chain(alternatives).find_map(|config| {
            let own = config.bind.iter().find(|own| own.implementation.value == implementation)?;
            Some((spec.class_named(&own.name.value)?, config))
        })
    }

    /// Where a file is kept between runs.
    pub fn kept(&self, name: &str) -> PathBuf {
        self.folder.join(pertinent_drive::KEPT_FOLDER).join(name)
    }

    /// Makes the folder for kept files. If that fails, so does writing one, with the cause.
    pub fn prepare_to_keep(&self) {
        _ = pertinent_drive::make_kept_folder(&self.folder);
    }

    /// Makes data types of the named modules that are not bound. With no names, no classes and no binding, those are
    /// all that have axioms.
    pub fn declare_focus(&self, spec: &mut Spec, names: &[String]) -> Result<(), Diagnostic> {
        if let Some(refused) = spec.refused.iter().find(|own| {
            names.contains(&own.name)
                && data_module(spec, &own.name)
                    .is_none_or(|module| !spec.modules[module].in_project)
        }) {
            return Err(refused.error.clone());
        }
        let takes_all = names.is_empty()
            && self.config.bind.is_empty()
            && spec.concrete_classes().next().is_none();
        let is_wanted = |&module: &ModuleId| {
            let own = &spec.modules[module];
            let is_tested = takes_all
                && own.in_project
                && own.modifier == Modifier::Effective
                && has_axioms(spec, module);
            (names.contains(&own.name) || is_tested)
                && data_module(spec, &own.name) == Some(module)
                && spec.class_named(&own.name).is_none()
        };
        let modules: Vec<_> = spec.modules.ids().filter(is_wanted).collect();
        self.config.declare_data_types(spec, &modules)
    }

    /// The options of a selection that has no flags but `--focus`.
    pub fn options(&self, spec: &mut Spec, focus: &[String]) -> Result<Options, Diagnostic> {
        self.declare_focus(spec, focus)?;
        let (focus, offer) = (self.focus(spec, focus)?, self.config.offer(spec));
        Ok(Options { focus, offer, seed: 0, max_calls: MAX_CALLS, observing: Default::default() })
    }

    /// The named classes, else those that are bound, else all, each after those that it needs.
    pub fn focus(&self, spec: &Spec, names: &[String]) -> Result<Vec<ClassId>, Diagnostic> {
        let all = || spec.concrete_classes().chain(spec.data_types());
        let classes = || all().map(|class| &spec.classes[class].name);
        if let Some(name) = names.iter().find(|name| classes().all(|class| class != *name)) {
            return Err(Diagnostic::new(
                Code::UnknownName,
                None,
                format!("`--focus {name}` names no class that can have objects"),
            )
            .help(format!("the classes are {}", listing(classes())))
            .suggest(name, classes()));
        }
        Ok(if names.is_empty() {
            self.config.implemented(spec)
        } else {
            all().filter(|&class| names.contains(&spec.classes[class].name)).collect()
        })
    }
}
