//! Checks CO-OPN/2 modules one at a time, each after the modules that it needs.
//!
//! Every file is parsed first, which gives a list of *sources*: modules as they were written.
//! Checking a source makes a [`Module`] of the specification. That happens on demand, so a library
//! module is checked only if something needs it, and a module that is asked for while it is being
//! checked lies on a cycle.
//!
//! A module goes through fixed phases, which `check_module` lists. An error is recorded and
//! checking goes on, so that one run reports many.

mod actuals;
mod axioms;
mod casl;
mod classes;
mod copy;
mod equality;
mod equations;
mod errors;
mod imports;
mod inherit;
mod instances;
mod mentions;
mod opaque;
mod operations;
mod parent;
mod scope;
mod signature;
mod sort_names;
mod translation;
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
use instances::Instantiation;
pub use operations::{HASHES_AS, SAME_AS};
pub(crate) use scope::ModuleScope;
use visibility::ByModule;

/// A position in [`Names::sources`].
type SourceId = usize;

/// Everything that is needed to resolve names, during loading and for terms that are read later.
#[derive(Default)]
pub(crate) struct Names {
    /// Every CO-OPN/2 module as it was written: the project's first, then the library's.
    sources: Vec<ModuleSource>,
    /// The project's sources, by name.
    project: FxHashMap<String, SourceId>,
    /// The library's sources, by name.
    library: FxHashMap<String, SourceId>,
    /// For each file, by its index, whether it is one of the project's.
    project_files: Vec<bool>,
    declarers: imports::Declarers,

    /// What each module can see, by the module's index.
    scopes: Vec<ModuleScope>,
    /// The scope of terms and formulas that stand in no module, once it is needed.
    outermost: Option<ModuleId>,
    /// Every declaration of each name for a sort.
    sorts: FxHashMap<String, ByModule<sort_names::SortName>>,
    all_sorts: ByModule<SortId>,
    /// The functions that have each keyword. Those with no keyword are under `""`.
    keywords: FxHashMap<String, ByModule<FunctionId>>,
    places: FxHashMap<(ClassId, String), PlaceId>,
    objects: FxHashMap<String, ObjectId>,
    /// The overloads of each method of each class.
    methods: FxHashMap<(ClassId, String), Vec<MethodId>>,
    /// The module of each inline instance, such as `list (item)`.
    instances: FxHashMap<Instantiation, ModuleId>,
    casl: casl::CaslTables,

    /// The sources that are being checked, each because the one before needs it.
    in_progress: Vec<SourceId>,
    /// The inline instances that have their sorts and still lack their functions.
    unfinished: Vec<ModuleId>,
    /// The inherited functions that an heir defines anew.
    redefined: FxHashSet<FunctionId>,
    /// How many declarations and subterms inheritance and instantiation have copied.
    copies: usize,

    diagnostics: Vec<Diagnostic>,
    /// How many errors count towards the limit on errors.
    errors: usize,
    /// The names whose declaration was in error. A further error that mentions one only repeats
    /// that.
    poisoned: FxHashSet<String>,
    /// Whether a limit was passed, so that nothing more is checked.
    given_up: bool,
}

impl Names {
    #[inline]
    pub(crate) fn is_project_file(&self, file: FileId) -> bool {
        self.project_files.get(file.index()) == Some(&true)
    }

    fn mark_project_files(&mut self, files: &[FileId]) {
        let count = files.iter().max().map_or(0, |last| last.index() + 1);
        self.project_files = vec![false; count];
        for file in files {
            self.project_files[file.index()] = true;
        }
    }
}

/// A module as it was written.
struct ModuleSource {
    ast: Arc<ast::Module>,
    origin: ModuleOrigin,
    progress: CheckState,
}

/// Where a module comes from.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
enum ModuleOrigin {
    /// The user's files. Modules that no text declares, such as instances, count as these too.
    #[default]
    Project,
    Library,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum CheckState {
    Unchecked,
    Checking,
    Checked(ModuleId),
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
        let (casl_files, coopn_files): (Vec<FileId>, Vec<FileId>) =
            files.iter().partition(|&&file| casl::is_casl_file(&sources, file));
        let mut spec = Spec { sources, ..Spec::default() };
        spec.names.mark_project_files(files);

        for file in coopn_files {
            spec.register(file, ModuleOrigin::Project);
        }
        let project_sources = spec.names.sources.len();
        for (name, text) in library::FILES {
            let file = spec.sources.add(name, text);
            spec.register(file, ModuleOrigin::Library);
        }

        // No condition can be read without `true` and `false`. They are the same until adopted,
        // which fails if the project replaces `Booleans` with something unfit.
        spec.booleans(Span::default());
        if spec.truth_generator(false) != spec.truth_generator(true) {
            spec.check_project_sources(project_sources);
            spec.load_casl(&casl_files, find);
            spec.settle_equalities();
            spec.settle_opaque_sorts();
        }

        let diagnostics = spec.take_diagnostics();
        (spec, diagnostics)
    }

    /// Checks the first `count` sources, which are the project's.
    fn check_project_sources(&mut self, count: usize) {
        if count > limits::MODULES {
            let message = format!("there are more modules than the limit of {}", limits::MODULES);
            let help = "list only the files that are needed under `spec` in pertinent.toml";
            self.give_up(self.names.sources[limits::MODULES].ast.span, message, help);
        }
        for source in 0..count {
            self.ensure_checked(source, Span::default());
        }
    }

    /// The names of the modules in the project's files, in written order, with the usable CASL
    /// specifications last.
    pub fn module_names(&self) -> impl Iterator<Item = &str> {
        let sources =
            self.names.sources.iter().filter(|source| source.origin == ModuleOrigin::Project);
        let coopn = sources.map(|source| source.ast.name.as_str());
        coopn.chain(self.casl_modules().map(|module| self.modules[module].name.as_str()))
    }

    /// The usable CASL specifications of the project, in written order.
    pub fn casl_modules(&self) -> impl DoubleEndedIterator<Item = ModuleId> {
        self.names.casl.modules.iter().copied()
    }

    /// The project's module of this name, or else a module that the project imports. If two CASL
    /// libraries have the name, the later one wins.
    pub fn module_named(&self, name: &str) -> Option<ModuleId> {
        // The outermost scope is a module with no name.
        if name.is_empty() {
            return None;
        }
        let in_project = self.modules.ids().filter(|&module| self.modules[module].in_project);
        let mut by_preference =
            self.casl_modules().rev().chain(in_project).chain(self.modules.ids().rev());
        by_preference.find(|&module| self.modules[module].name == name)
    }

    /// Parses a file, and adds its modules to the sources.
    fn register(&mut self, file: FileId, origin: ModuleOrigin) {
        let names = &mut self.names;
        for ast in parse_modules(&self.sources, file, &mut names.diagnostics) {
            let by_name = match origin {
                ModuleOrigin::Project => &mut names.project,
                ModuleOrigin::Library => &mut names.library,
            };
            if let Some(&first) = by_name.get(&ast.name) {
                let message = format!("module `{}` is declared twice", ast.name);
                let error = Diagnostic::new(Code::Duplicate, ast.span, message)
                    .related(names.sources[first].ast.span, "first declared here")
                    .help("rename one, or list the files to read under `spec` in pertinent.toml");
                names.diagnostics.push(error);
                continue;
            }

            let source = names.sources.len();
            by_name.insert(ast.name.clone(), source);
            names.declarers.add(source, &ast);
            names.poisoned.extend(ast.dropped.iter().cloned());
            names.sources.push(ModuleSource {
                ast: Arc::new(ast),
                origin,
                progress: CheckState::Unchecked,
            });
        }
    }

    /// The source that a module's name stands for, in a module of the given origin.
    ///
    /// For the project, its modules hide the library's. The library sees only those few that a
    /// project may replace.
    fn source_named(&self, name: &str, seen_from: ModuleOrigin) -> Option<SourceId> {
        if (seen_from == ModuleOrigin::Project || library::SHARED.contains(&name))
            && let Some(&source) = self.names.project.get(name)
        {
            return Some(source);
        }
        self.names.library.get(name).copied()
    }

    /// The checked module `Booleans`.
    fn booleans(&mut self, needed_at: Span) -> Option<ModuleId> {
        self.ensure_checked(self.source_named("Booleans", ModuleOrigin::Project)?, needed_at)
    }

    /// The checked module that `name` stands for in `user`. A failure is reported.
    fn module_used(&mut self, user: ModuleId, name: &Name) -> Option<ModuleId> {
        if let Some(source) = self.source_named(&name.text, self.scope(user).origin) {
            return self.ensure_checked(source, name.span);
        }
        let message = format!("there is no module `{}`", name.text);
        let error = Diagnostic::new(Code::UnknownName, name.span, message)
            .help("declare it in a `.coopn` file of the project, or use one of the library's")
            .suggest(&name.text, self.names.project.keys().chain(self.names.library.keys()));
        self.report(user, error);
        None
    }

    /// The module for a source, which is checked now unless that is done. `None` means a cycle,
    /// which is reported at `needed_at`, or a passed limit.
    fn ensure_checked(&mut self, source: SourceId, needed_at: Span) -> Option<ModuleId> {
        match self.names.sources[source].progress {
            CheckState::Checked(module) => return Some(module),
            CheckState::Checking => {
                self.report_cycle(source, needed_at);
                return None;
            }
            CheckState::Unchecked if self.names.given_up => return None,
            CheckState::Unchecked => {}
        }

        self.names.sources[source].progress = CheckState::Checking;
        self.names.in_progress.push(source);
        // The instances of the module that needs this one must wait for that module's functions.
        let waiting = std::mem::take(&mut self.names.unfinished);

        let module = deep(|| self.check_module(source));

        self.names.unfinished = waiting;
        self.names.in_progress.pop();
        self.names.sources[source].progress = CheckState::Checked(module);
        Some(module)
    }

    /// Reports that `source` is needed while it is being checked.
    fn report_cycle(&mut self, source: SourceId, needed_at: Span) {
        let names = &mut self.names;
        let cycle =
            names.in_progress.iter().skip_while(|&&member| member != source).chain([&source]);
        let cycle: Vec<&str> =
            cycle.map(|&member| names.sources[member].ast.name.as_str()).collect();
        let message = format!("modules depend on each other in a cycle: {}", cycle.join(" -> "));
        let help = "move what they share into a module that both use";
        names.diagnostics.push(Diagnostic::new(Code::Cycle, needed_at, message).help(help));
    }

    /// Adds a module that sees only itself.
    fn new_module(&mut self, module: Module, origin: ModuleOrigin) -> ModuleId {
        let id = self.modules.push(module);
        self.names.scopes.push(ModuleScope::new(id, origin));
        id
    }

    /// Takes a source through every phase. In each, what the parents give comes before what the
    /// module declares.
    fn check_module(&mut self, source: SourceId) -> ModuleId {
        let ast = Arc::clone(&self.names.sources[source].ast);
        let origin = self.names.sources[source].origin;
        let is_class = ast.kind != ModuleKind::Adt;
        let header = Module {
            name: ast.name.clone(),
            span: ast.span,
            modifier: ast.modifier,
            in_project: origin == ModuleOrigin::Project,
            ..Module::default()
        };
        let module = self.new_module(header, origin);
        let mut parents = self.import_dependencies(module, &ast);

        // Sorts come first, since every other declaration mentions them.
        if is_class {
            self.declare_class(module, &ast, &mut parents);
        }
        for parent in &mut parents {
            self.copy_sorts(parent);
        }
        self.declare_sorts(module, &ast);

        // The generators then give each sort its shape.
        for parent in &mut parents {
            self.copy_functions(parent);
        }
        self.declare_functions(module, &ast);
        self.declare_subsorts(module, &ast);
        self.settle_shapes(module);
        if ast.name == "Booleans" && !self.adopt_booleans(module) {
            return module;
        }

        if is_class {
            self.declare_members(module, &ast, &mut parents);
        }
        self.declare_variables(module, &ast);
        self.finish_instances(module);

        // Terms can be read only now that every name is declared.
        for parent in &mut parents {
            self.copy_equations(parent);
        }
        self.read_equations(module, &ast);
        if is_class {
            self.read_behaviour(module, &ast, &mut parents);
        }

        for parent in &parents {
            self.check_clauses_apply(parent);
        }
        self.scope_mut(module).finished = true;
        module
    }

    /// Makes a module's `true` and `false` the values of every condition, and says whether it has
    /// them. If not, that is reported.
    fn adopt_booleans(&mut self, module: ModuleId) -> bool {
        let Some(truth) = self.truth_generators_in(module) else {
            let message = "a module called `Booleans` needs a sort with just the generators \
                           `true` and `false`";
            let help = "it takes the place of the library's module; \
                        give it another name if that is not meant";
            let error = Diagnostic::new(Code::Module, self.modules[module].span, message);
            self.names.diagnostics.push(error.help(help));
            return false;
        };
        self.boolean = self.functions[truth[0]].result;
        self.truth = truth;
        true
    }

    /// A module's constants `false` and `true`, if they are all the generators of one sort.
    fn truth_generators_in(&self, module: ModuleId) -> Option<[FunctionId; 2]> {
        let constant = |name: &str| {
            self.modules[module].functions.iter().copied().find(|&function| {
                let function = &self.functions[function];
                function.generator
                    && function.arguments.is_empty()
                    && function.name().eq_ignore_ascii_case(name)
            })
        };
        let (no, yes) = (constant("false")?, constant("true")?);
        let generators = &self.sorts[self.functions[no].result].generators;
        (*generators == [no, yes] || *generators == [yes, no]).then_some([no, yes])
    }

    /// The scope for terms and formulas that stand in no module. It sees the booleans, and every
    /// effective or abstract CO-OPN/2 module of the project.
    pub(crate) fn outermost_scope(&mut self) -> ModuleId {
        if let Some(outermost) = self.names.outermost {
            return outermost;
        }

        let outermost = self.new_module(Module::default(), ModuleOrigin::Project);
        for module in self.modules.ids() {
            let Module { in_project, modifier, .. } = self.modules[module];
            let is_usable = matches!(modifier, Modifier::Effective | Modifier::Abstract);
            if in_project && is_usable && !self.is_casl(module) {
                self.import(outermost, module);
            }
        }
        self.import(outermost, self.booleans_module());
        self.names.outermost = Some(outermost);
        outermost
    }
}
