//! Checks modules one at a time, each after those that it needs.
//!
//! A module goes through fixed phases: imports, sorts, signatures, shapes, then equations and axioms. Library
//! modules are read only when something needs them.

mod actuals;
mod axioms;
mod casl;
mod classes;
mod copy;
mod equations;
mod errors;
mod exchange;
mod heirs;
mod imports;
mod instances;
mod opaque;
mod operations;
mod parent;

pub use operations::{HASHES_AS, SAME_AS};
mod scope;
mod signature;
mod variables;
mod visibility;

use std::sync::Arc;

use pertinent_syntax::ast::{self, Modifier, ModuleKind};
use pertinent_syntax::{Code, Diagnostic, FileId, Name, Sources, Span, parse_modules};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::{
    ClassId, FunctionId, MethodId, Module, ModuleId, ObjectId, PlaceId, SortId, Spec, deep,
    library, limits,
};
pub use casl::{FindLibrary, Refused};
pub(crate) use scope::Scope;
use visibility::ByModule;

/// Everything that is needed to resolve names, during loading and for terms that are read later.
#[derive(Default)]
pub(crate) struct Names {
    sources: Vec<Source>,
    project: FxHashMap<String, usize>,
    library: FxHashMap<String, usize>,
    /// For each file, by its index, whether it is one of the user's modules.
    project_files: Vec<bool>,
    declarers: imports::Declarers,
    /// One for each module.
    scopes: Vec<Scope>,
    sorts: FxHashMap<String, ByModule<scope::SortName>>,
    all_sorts: ByModule<SortId>,
    /// The functions that have each keyword, and under `""` those that have none.
    keywords: FxHashMap<String, ByModule<FunctionId>>,
    places: FxHashMap<(ClassId, String), PlaceId>,
    objects: FxHashMap<String, ObjectId>,
    methods: FxHashMap<(ClassId, String), Vec<MethodId>>,
    instances: FxHashMap<(ModuleId, Vec<SortId>), ModuleId>,
    /// Inline instances that have their sorts and still lack their functions.
    unfinished: Vec<ModuleId>,
    /// The sources that are being read, each for the one before.
    reading: Vec<usize>,
    /// Names whose declaration was in error. A further error that mentions one is only an echo.
    poisoned: FxHashSet<String>,
    /// The scope of terms and formulas that stand in no module.
    outermost: Option<ModuleId>,
    /// Inherited functions that an heir defines anew.
    redefined: FxHashSet<FunctionId>,
    casl: casl::Kept,
    /// How much inheritance and instantiation have copied.
    copies: usize,
    diagnostics: Vec<Diagnostic>,
    errors: usize,
    /// A limit was passed, so nothing more is checked.
    given_up: bool,
}

impl Names {
    #[inline]
    pub(crate) fn is_project_file(&self, file: FileId) -> bool {
        self.project_files.get(file.index()) == Some(&true)
    }
}

/// A module as it was written.
struct Source {
    ast: Arc<ast::Module>,
    library: bool,
    progress: Progress,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Progress {
    Unread,
    Reading,
    Read(ModuleId),
}

impl Spec {
    /// Checks the modules of `files` against each other and the library.
    pub fn load(sources: Sources, files: &[FileId]) -> (Spec, Vec<Diagnostic>) {
        Spec::load_with(sources, files, &mut |_, _, _| Ok(None))
    }

    /// As [`Spec::load`], with a way to find the CASL libraries that `files` download from.
    pub fn load_with(
        sources: Sources,
        files: &[FileId],
        find: &mut FindLibrary,
    ) -> (Spec, Vec<Diagnostic>) {
        let (casl, coopn): (Vec<FileId>, Vec<FileId>) =
            files.iter().partition(|&&file| casl::is_casl(&sources, file));
        let mut spec = Spec { sources, ..Spec::default() };
        spec.names.project_files =
            vec![false; files.iter().max().map_or(0, |last| last.index() + 1)];
        files.iter().for_each(|file| spec.names.project_files[file.index()] = true);
        coopn.into_iter().for_each(|file| spec.register(file, false));
        let project = spec.names.sources.len();
        for (name, text) in library::FILES {
            let file = spec.sources.add(name, text);
            spec.register(file, true);
        }
        spec.booleans(Span::default());
        if spec.truth[0] != spec.truth[1] {
            if let Some(extra) = spec.names.sources[..project].get(limits::MODULES) {
                let message =
                    format!("there are more modules than the limit of {}", limits::MODULES);
                spec.give_up(
                    extra.ast.span,
                    message,
                    "list only the files that are needed under `spec` in pertinent.toml",
                );
            }
            (0..project).for_each(|source| _ = spec.ensure(source, Span::default()));
            spec.load_casl(&casl, find);
            spec.settle_equalities();
            spec.settle_opaque_sorts();
        }
        let diagnostics = spec.take_diagnostics();
        (spec, diagnostics)
    }

    /// The names of the modules in the project's files, in written order, with the usable ones of CASL last.
    pub fn module_names(&self) -> impl Iterator<Item = &str> {
        let coopn = self
            .names
            .sources
            .iter()
            .filter(|source| !source.library)
            .map(|source| source.ast.name.as_str());
        coopn.chain(self.casl_modules().map(|module| self.modules[module].name.as_str()))
    }

    /// The usable CASL specifications of the project, in written order.
    pub fn casl_modules(&self) -> impl DoubleEndedIterator<Item = ModuleId> {
        self.names.casl.modules.iter().copied()
    }

    /// The project's module of this name, else one that it imports. Of two CASL libraries, the later one's.
    pub fn module_named(&self, name: &str) -> Option<ModuleId> {
        let mut all = self
            .casl_modules()
            .rev()
            .chain(self.modules.ids().filter(|&own| self.modules[own].in_project))
            .chain(self.modules.ids().rev());
        all.find(|&module| self.modules[module].name == name && !name.is_empty())
    }

    fn register(&mut self, file: FileId, library: bool) {
        for ast in parse_modules(&self.sources, file, &mut self.names.diagnostics) {
            let names = &mut self.names;
            let index = if library { &mut names.library } else { &mut names.project };
            if let Some(&first) = index.get(&ast.name) {
                names.diagnostics.push(
                    Diagnostic::new(
                        Code::Duplicate,
                        ast.span,
                        format!("module `{}` is declared twice", ast.name),
                    )
                    .related(names.sources[first].ast.span, "first declared here")
                    .help("rename one, or list the files to read under `spec` in pertinent.toml"),
                );
                continue;
            }
            index.insert(ast.name.clone(), names.sources.len());
            names.declarers.add(names.sources.len(), &ast);
            names.poisoned.extend(ast.dropped.iter().cloned());
            names.sources.push(Source { ast: Arc::new(ast), library, progress: Progress::Unread });
        }
    }

    /// The source that a module name stands for, in the project or in the library.
    fn source_named(&self, name: &str, from_library: bool) -> Option<usize> {
        let project = self
            .names
            .project
            .get(name)
            .filter(|_| !from_library || library::SHARED.contains(&name));
        project.or(self.names.library.get(name)).copied()
    }

    fn booleans(&mut self, needed_at: Span) -> Option<ModuleId> {
        self.ensure(self.source_named("Booleans", false)?, needed_at)
    }

    /// The checked module that `name` stands for in `from`. A failure is reported.
    fn module_used(&mut self, from: ModuleId, name: &Name) -> Option<ModuleId> {
        if let Some(source) = self.source_named(&name.text, self.scope(from).library) {
            return self.ensure(source, name.span);
        }
        let error = Diagnostic::new(
            Code::UnknownName,
            name.span,
            format!("there is no module `{}`", name.text),
        )
        .help("declare it in a `.coopn` file of the project, or use one of the library's")
        .suggest(&name.text, self.names.project.keys().chain(self.names.library.keys()));
        self.report(from, error);
        None
    }

    /// Checks a module unless that is done. `None` means a cycle, reported at `needed_at`, or a passed limit.
    fn ensure(&mut self, source: usize, needed_at: Span) -> Option<ModuleId> {
        match self.names.sources[source].progress {
            Progress::Read(module) => Some(module),
            Progress::Reading => {
                let cycle = self
                    .names
                    .reading
                    .iter()
                    .skip_while(|&&other| other != source)
                    .chain([&source]);
                let cycle: Vec<&str> =
                    cycle.map(|&other| self.names.sources[other].ast.name.as_str()).collect();
                let message =
                    format!("modules depend on each other in a cycle: {}", cycle.join(" -> "));
                let help = "move what they share into a module that both use";
                self.names
                    .diagnostics
                    .push(Diagnostic::new(Code::Cycle, needed_at, message).help(help));
                None
            }
            Progress::Unread if self.names.given_up => None,
            Progress::Unread => {
                self.names.sources[source].progress = Progress::Reading;
                self.names.reading.push(source);
                let waiting = std::mem::take(&mut self.names.unfinished);
                let module = deep(|| self.check_module(source));
                self.names.unfinished = waiting;
                self.names.reading.pop();
                self.names.sources[source].progress = Progress::Read(module);
                Some(module)
            }
        }
    }

    fn new_module(&mut self, module: Module, library: bool) -> ModuleId {
        let id = self.modules.push(module);
        self.names.scopes.push(Scope::of(id, library));
        id
    }

    fn check_module(&mut self, source: usize) -> ModuleId {
        let Source { ast, library, .. } = &self.names.sources[source];
        let (ast, library) = (Arc::clone(ast), *library);
        let header = Module {
            name: ast.name.clone(),
            span: ast.span,
            modifier: ast.modifier,
            in_project: !library,
            ..Module::default()
        };
        let module = self.new_module(header, library);
        let mut parents = self.import_dependencies(module, &ast);

        if ast.kind != ModuleKind::Adt {
            self.declare_class(module, &ast, &mut parents);
        }
        parents.iter_mut().for_each(|parent| self.copy_sorts(parent));
        self.declare_sorts(module, &ast);
        parents.iter_mut().for_each(|parent| self.copy_functions(parent));
        self.declare_functions(module, &ast);
        self.declare_subsorts(module, &ast);
        self.settle_shapes(module);
        if ast.name == "Booleans" && !self.adopt_booleans(module) {
            return module;
        }
        if ast.kind != ModuleKind::Adt {
            self.declare_members(module, &ast, &mut parents);
        }
        self.declare_variables(module, &ast);
        self.finish_instances(module);

        parents.iter_mut().for_each(|parent| self.copy_equations(parent));
        self.read_equations(module, &ast);
        if ast.kind != ModuleKind::Adt {
            self.read_behaviour(module, &ast, &mut parents);
        }
        parents.iter().for_each(|parent| self.check_clauses_apply(parent));
        self.scope_mut(module).finished = true;
        module
    }

    /// Makes a module's `true` and `false` those of every condition.
    fn adopt_booleans(&mut self, module: ModuleId) -> bool {
        let constant = |name: &str| {
            self.modules[module].functions.iter().copied().find(|&function| {
                let function = &self.functions[function];
                function.generator
                    && function.arguments.is_empty()
                    && function.name().eq_ignore_ascii_case(name)
            })
        };
        match (constant("false"), constant("true")) {
            (Some(no), Some(yes))
                if self.sorts[self.functions[no].result]
                    .generators
                    .iter()
                    .eq(&[no.min(yes), no.max(yes)]) =>
            {
                (self.boolean, self.truth) = (self.functions[no].result, [no, yes]);
                true
            }
            _ => {
                let message = "a module called `Booleans` needs a sort with just the generators `true` and `false`";
                let help = "it takes the place of the library's module; give it another name if that is not meant";
                self.names.diagnostics.push(
                    Diagnostic::new(Code::Module, self.modules[module].span, message).help(help),
                );
                false
            }
        }
    }

    /// The scope in which every effective module of the project is visible, with numbers and strings.
    pub(crate) fn outermost_scope(&mut self) -> ModuleId {
        if let Some(module) = self.names.outermost {
            return module;
        }
        let module = self.new_module(Module::default(), false);
        let usable = |module: &Module| {
            module.in_project && matches!(module.modifier, Modifier::Effective | Modifier::Abstract)
        };
        for other in self
            .modules
            .ids()
            .filter(|&other| usable(&self.modules[other]) && !self.is_casl(other))
            .collect::<Vec<_>>()
        {
            self.import(module, other);
        }
        let booleans = self.sorts[self.boolean].module;
        self.import(module, booleans);
        self.names.outermost = Some(module);
        module
    }
}
