//! Checks CASL libraries, and makes a module of each specification that is inside the subset of
//! CASL that is read.
//!
//! In CASL a name is one thing wherever it is declared, and an extension may say more about what it
//! imports. So a specification is first worked out as a flat [`Theory`]: sets of symbols and
//! statements, so that a union of specifications is a union of sets. Each symbol and statement is
//! stored once, in the [`Draft`].
//!
//! The theory is then *lowered* to a module, which shares all that it leaves unchanged with the
//! modules that it builds on, and has a copy of the rest.
//!
//! An error costs only the specification that it is in, and those that need it.

mod declare;
mod draft;
mod equations;
mod instance;
mod libraries;
mod lower;
mod mapping;
mod meaning;
mod orient;
mod sentence;
mod structure;
mod subset;
mod theory;
mod totality;

use std::rc::Rc;

use pertinent_syntax::casl::{Definition, DefinitionBody};
use pertinent_syntax::{Code, Diagnostic, FileId, Name, Sources, Span};
use rustc_hash::FxHashMap;

use crate::{FunctionId, ModuleId, Spec, Theorem, deep};
use draft::Draft;
use libraries::{LibraryId, LibraryOrigin, LoadedLibrary};
use lower::Lowered;
use theory::Theory;

/// Finds the library of some name that a file downloads from, and adds it to the sources. It gives
/// `None` if there is no such file.
pub type FindLibrary<'a> =
    dyn FnMut(&mut Sources, FileId, &Name) -> Result<Option<FileId>, Diagnostic> + 'a;

/// A CASL specification of the project that cannot be used, and why.
#[derive(Clone, Debug)]
pub struct Refused {
    /// Its name, which is empty for an error that lies in no specification.
    pub name: String,
    pub error: Diagnostic,
}

impl Refused {
    /// The error as a warning, for a command that can do without this specification.
    pub fn warning(&self) -> Diagnostic {
        let warning = self.error.clone().recoded(Code::Refused);
        if self.name.is_empty() {
            warning
        } else {
            warning.prefixed(&format!("`{}` is left out: ", self.name))
        }
    }
}

/// What a [`Spec`] keeps of the CASL libraries after loading.
#[derive(Default)]
pub(super) struct CaslTables {
    /// The project's usable specifications, in written order.
    pub(super) modules: Vec<ModuleId>,
    /// For each partial operation, the hidden predicate that says where it is defined.
    domains: FxHashMap<FunctionId, FunctionId>,
    /// The hidden operation that has a value only for `true`, once a condition has needed it.
    assertion: Option<FunctionId>,
    /// For each module, the positions in [`Spec::laws`] of the laws that hold in it.
    laws: FxHashMap<ModuleId, Vec<usize>>,
}

/// What a definition means. Most have no parameters, and are given nothing.
struct GenericTheory {
    parameters: Vec<Theory>,
    /// What is imported with `given`, which an instance leaves unchanged.
    given: Theory,
    /// The body, together with the parameters and what is given.
    whole: Theory,
}

/// A named specification that has been checked.
struct CheckedSpec {
    generic: GenericTheory,
    lowered: Lowered,
}

/// A definition in one of the libraries.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct DefinitionId {
    library: LibraryId,
    /// Its position among the library's definitions.
    index: usize,
}

/// How far the check of a definition has come, once it has begun.
enum CheckState {
    InProgress,
    Done(Result<Rc<CheckedSpec>, Diagnostic>),
}

/// The state of loading all the CASL libraries of a project into a specification.
struct CaslLoader<'s> {
    spec: &'s mut Spec,
    draft: Draft,
    /// The project's files first, and then what they download from.
    libraries: Vec<LoadedLibrary>,
    states: FxHashMap<DefinitionId, CheckState>,
    /// Where each name was last given to a usable specification of the project.
    usable_names: FxHashMap<String, Span>,
}

/// What is known of the definition that is being checked.
struct DefinitionContext {
    /// The library in which its names are looked up.
    library: LibraryId,
    /// The span of its name, which is blamed for an error that has no better place.
    span: Span,
    warnings: Vec<Diagnostic>,
    /// The named specifications that it is built from.
    references: Vec<Rc<CheckedSpec>>,
}

pub(super) fn is_casl_file(sources: &Sources, file: FileId) -> bool {
    let name = sources.name(file);
    name.rsplit_once('.').is_some_and(|(_, extension)| extension.eq_ignore_ascii_case("casl"))
}

impl Spec {
    /// Adds a module for each usable specification in the project's CASL files, and lists the
    /// others as refused.
    pub(super) fn load_casl(&mut self, files: &[FileId], find: &mut FindLibrary) {
        if files.is_empty() {
            return;
        }
        let mut loader = CaslLoader {
            spec: self,
            draft: Draft::new(),
            libraries: Vec::new(),
            states: FxHashMap::default(),
            usable_names: FxHashMap::default(),
        };
        loader.load_libraries(files, find);
        for library in 0..files.len() {
            loader.check_library(library);
        }
    }

    /// Is this module a CASL specification?
    pub fn is_casl(&self, module: ModuleId) -> bool {
        self.scope(module).signature.is_some()
    }

    /// The laws that hold in a CASL specification: those that it states, and those that it imports.
    pub fn visible_laws(&self, module: ModuleId) -> impl Iterator<Item = &Theorem> {
        let positions = self.names.casl.laws.get(&module).map(Vec::as_slice).unwrap_or_default();
        positions.iter().map(|&position| &self.laws[position])
    }
}

impl CaslLoader<'_> {
    /// Checks every definition in one of the project's files.
    fn check_library(&mut self, library: LibraryId) {
        let ast = Rc::clone(&self.libraries[library].ast);
        for error in &ast.errors {
            self.spec.refused.push(Refused { name: String::new(), error: error.clone() });
        }

        for (index, definition) in ast.definitions.iter().enumerate() {
            if let Err(error) = self.offer_definition(DefinitionId { library, index }, definition) {
                self.spec.refused.push(Refused { name: definition.name.text.clone(), error });
            }
        }
    }

    /// Checks a definition of the project and, if it is a specification, lists it as usable.
    fn offer_definition(
        &mut self,
        id: DefinitionId,
        definition: &Definition,
    ) -> Result<(), Diagnostic> {
        let Name { text: name, span } = &definition.name;
        if let Some(rival) = self.rival_declaration(id, name) {
            return Err(Diagnostic::new(
                Code::Duplicate,
                *span,
                format!("`{name}` is declared twice"),
            )
            .related(rival, "it is also declared here")
            .help("rename one"));
        }
        if definition.is_view {
            let warning =
                Diagnostic::new(Code::LeftOut, *span, format!("the view `{name}` is not checked"));
            let help = "it serves only as an argument; state its claims under `then %implies`";
            self.spec.names.diagnostics.push(warning.help(help));
            return Ok(());
        }

        let checked = self.ensure_checked(id, &definition.name)?;
        if let Some(earlier) = self.usable_names.insert(name.clone(), *span) {
            let message = format!("`{name}` is the name of a specification in another file too");
            let help = "`--focus` and pertinent.toml mean the later one; \
                        give one file as the path to reach the other";
            let warning =
                Diagnostic::new(Code::LeftOut, *span, message).related(earlier, "this one");
            self.spec.names.diagnostics.push(warning.help(help));
        }
        self.spec.names.casl.modules.push(checked.lowered.module);
        Ok(())
    }

    /// Where a CO-OPN/2 module of the project, or an earlier definition in the same file, has a
    /// definition's name.
    fn rival_declaration(&self, id: DefinitionId, name: &str) -> Option<Span> {
        if let Some(&source) = self.spec.names.project.get(name) {
            return Some(self.spec.names.sources[source].ast.span);
        }
        let library = &self.libraries[id.library];
        let first = library.definitions[name];
        if first == id.index { None } else { Some(library.ast.definitions[first].name.span) }
    }

    /// A specification, which is checked now unless that is done. A cycle is blamed on `needed_as`.
    fn ensure_checked(
        &mut self,
        id: DefinitionId,
        needed_as: &Name,
    ) -> Result<Rc<CheckedSpec>, Diagnostic> {
        match self.states.get(&id) {
            Some(CheckState::Done(result)) => result.clone(),
            Some(CheckState::InProgress) => {
                let message = format!("`{}` is defined in terms of itself", needed_as.text);
                Err(Diagnostic::new(Code::Cycle, needed_as.span, message)
                    .help("refer only to earlier specifications"))
            }
            None => {
                self.states.insert(id, CheckState::InProgress);
                let result = deep(|| self.check(id)).map(Rc::new);
                self.states.insert(id, CheckState::Done(result.clone()));
                result
            }
        }
    }

    fn check(&mut self, id: DefinitionId) -> Result<CheckedSpec, Diagnostic> {
        let ast = Rc::clone(&self.libraries[id.library].ast);
        let origin = self.libraries[id.library].origin;
        let Definition { name, body, .. } = &ast.definitions[id.index];
        let mut context = DefinitionContext {
            library: id.library,
            span: name.span,
            warnings: Vec::new(),
            references: Vec::new(),
        };

        let mut generic = self.generic_theory(&mut context, body.as_ref()?)?;
        if origin == LibraryOrigin::BuiltIn {
            self.draft.make_native(&name.text, &mut generic.whole);
        }
        let lowered = self.lower(&context, name, &generic.whole)?;

        // The user cannot act on a warning about a library that is only downloaded.
        if origin == LibraryOrigin::Project {
            self.spec.names.diagnostics.append(&mut context.warnings);
        }
        Ok(CheckedSpec { generic, lowered })
    }

    /// Works out a definition. Each parameter sees only what is given, and the body sees
    /// everything.
    fn generic_theory(
        &mut self,
        context: &mut DefinitionContext,
        definition: &DefinitionBody,
    ) -> Result<GenericTheory, Diagnostic> {
        let nothing = Theory::default();
        let mut given = Theory::default();
        for import in &definition.given {
            given.add(&self.theory_of(context, import, &nothing)?);
        }

        let mut whole = given.clone();
        let mut parameters = Vec::new();
        for parameter in &definition.parameters {
            let parameter = self.theory_of(context, parameter, &given)?;
            whole.add(&parameter);
            parameters.push(parameter);
        }

        let body = self.theory_of(context, &definition.structure, &whole)?;
        whole.add(&body);
        let whole = self.draft.erase_subsets(whole, &nothing, context.span)?;
        Ok(GenericTheory { parameters, given, whole })
    }
}
