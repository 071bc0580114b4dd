//! Checks CASL libraries, and makes a module of each specification that is inside the subset.
//!
//! In CASL a name is one thing wherever it is declared, and an extension may say more about what it imports. So a
//! specification is first worked out as a flat [`Theory`] over the symbols of a [`Draft`], where union is a union of
//! sets. It then becomes a module, which shares all that it leaves unchanged and has its own copy of the rest. An
//! error costs only its own specification and those that need it.

mod declare;
mod draft;
mod equations;
mod instance;
mod libraries;
mod orient;
mod realise;
mod sentence;
mod structure;
mod subset;
mod theory;

use std::rc::Rc;

use pertinent_syntax::{Code, Diagnostic, FileId, Name, Sources, Span, casl};
use rustc_hash::FxHashMap;

use crate::{FunctionId, ModuleId, Spec, Theorem, deep};
use draft::Draft;
use libraries::Shelf;
use realise::Realised;
use theory::Theory;

/// Adds to the sources the library that a file downloads from, if there is one.
pub type FindLibrary<'a> =
    dyn FnMut(&mut Sources, FileId, &Name) -> Result<Option<FileId>, Diagnostic> + 'a;

/// A CASL specification of the project that cannot be used, and why.
#[derive(Clone, Debug)]
pub struct Refused {
    /// Empty for an error that lies in no specification.
    pub name: String,
    pub error: Diagnostic,
}

impl Refused {
    /// For a command that can do without this specification.
    pub fn warning(&self) -> Diagnostic {
        let warning = self.error.clone().recoded(Code::Refused);
        if self.name.is_empty() {
            warning
        } else {
            warning.prefixed(&format!("`{}` is left out: ", self.name))
        }
    }
}

/// What is kept of the CASL libraries after loading.
#[derive(Default)]
pub(super) struct Kept {
    /// The project's usable specifications, in written order.
    pub(super) modules: Vec<ModuleId>,
    /// For a partial operation, the hidden predicate that says where it is defined.
    domains: FxHashMap<FunctionId, FunctionId>,
    /// The hidden operation that has a value only for `true`.
    assertion: Option<FunctionId>,
    /// For each module, the positions of the laws that hold in it.
    laws: FxHashMap<ModuleId, Vec<usize>>,
}

/// What a definition means. Most have no parameters.
struct Generic {
    parameters: Vec<Theory>,
    given: Theory,
    /// With its parameters and what is given.
    whole: Theory,
}

/// A named specification that has been checked.
struct Checked {
    generic: Generic,
    realised: Realised,
}

/// A library's position, and a definition's in it.
type Entry = (usize, usize);

struct Loader<'s> {
    spec: &'s mut Spec,
    draft: Draft,
    shelves: Vec<Shelf>,
    /// `None` while it is being checked.
    results: FxHashMap<Entry, Option<Result<Rc<Checked>, Diagnostic>>>,
    /// The names of the project's usable specifications.
    listed: FxHashMap<String, Span>,
}

/// The definition that is being checked.
struct Context {
    shelf: usize,
    span: Span,
    warnings: Vec<Diagnostic>,
    /// The named specifications that it is built from.
    references: Vec<Rc<Checked>>,
}

pub(super) fn is_casl(sources: &Sources, file: FileId) -> bool {
    sources
        .name(file)
        .rsplit_once('.')
        .is_some_and(|(_, extension)| extension.eq_ignore_ascii_case("casl"))
}

impl Spec {
    pub(super) fn load_casl(&mut self, files: &[FileId], find: &mut FindLibrary) {
        if files.is_empty() {
            return;
        }
        let mut loader = Loader {
            spec: self,
            draft: Draft::new(),
            shelves: Vec::new(),
            results: FxHashMap::default(),
            listed: FxHashMap::default(),
        };
        loader.shelve(files, find);
        for shelf in 0..files.len() {
            loader.check_library(shelf);
        }
    }

    /// Is this module a CASL specification?
    pub fn is_casl(&self, module: ModuleId) -> bool {
        self.scope(module).signature.is_some()
    }

    /// The laws that hold in a CASL specification, its own and those that it imports.
    pub fn visible_laws(&self, module: ModuleId) -> impl Iterator<Item = &Theorem> {
        self.names.casl.laws.get(&module).into_iter().flatten().map(|&law| &self.laws[law])
    }
}

impl Loader<'_> {
    fn check_library(&mut self, shelf: usize) {
        let library = Rc::clone(&self.shelves[shelf].library);
        let stray = library
            .errors
            .iter()
            .map(|error| Refused { name: String::new(), error: error.clone() });
        self.spec.refused.extend(stray);
        for (at, definition) in library.definitions.iter().enumerate() {
            let Name { text, span } = &definition.name;
            let first = self.shelves[shelf].definitions[text];
            let rival = self
                .spec
                .names
                .project
                .get(text)
                .map(|&source| self.spec.names.sources[source].ast.span);
            let checked =
                match rival.or((first != at).then(|| library.definitions[first].name.span)) {
                    Some(other) => Err(Diagnostic::new(
                        Code::Duplicate,
                        *span,
                        format!("`{text}` is declared twice"),
                    )
                    .related(other, "it is also declared here")
                    .help("rename one")),
                    None if definition.is_view => {
                        let warning = Diagnostic::new(
                            Code::LeftOut,
                            *span,
                            format!("the view `{text}` is not checked"),
                        );
                        let help =
                            "it serves only as an argument; state its claims under `then %implies`";
                        self.spec.names.diagnostics.push(warning.help(help));
                        continue;
                    }
                    None => self.ensure((shelf, at), &definition.name),
                };
            match checked {
                Ok(checked) => {
                    if let Some(other) = self.listed.insert(text.clone(), *span) {
                        let message =
                            format!("`{text}` is the name of a specification in another file too");
                        let warning = Diagnostic::new(Code::LeftOut, *span, message)
                            .related(other, "this one");
                        let help = "`--focus` and pertinent.toml mean the later one; give one file as the path to reach the other";
                        self.spec.names.diagnostics.push(warning.help(help));
                    }
                    self.spec.names.casl.modules.push(checked.realised.module);
                }
                Err(error) => self.spec.refused.push(Refused { name: text.clone(), error }),
            }
        }
    }

    /// Checks a specification unless that is done.
    fn ensure(&mut self, entry: Entry, needed_as: &Name) -> Result<Rc<Checked>, Diagnostic> {
        if let Some(known) = self.results.get(&entry) {
            return known.clone().unwrap_or_else(|| {
                let message = format!("`{}` is defined in terms of itself", needed_as.text);
                Err(Diagnostic::new(Code::Cycle, needed_as.span, message)
                    .help("refer only to earlier specifications"))
            });
        }
        self.results.insert(entry, None);
        let result = deep(|| self.check(entry)).map(Rc::new);
        self.results.insert(entry, Some(result.clone()));
        result
    }

    fn check(&mut self, (shelf, at): Entry) -> Result<Checked, Diagnostic> {
        let library = Rc::clone(&self.shelves[shelf].library);
        let (name, text) = (&library.definitions[at].name, library.definitions[at].text.as_ref()?);
        let mut context =
            Context { shelf, span: name.span, warnings: Vec::new(), references: Vec::new() };
        let mut generic = self.generic(&mut context, text)?;
        if self.shelves[shelf].is_built_in {
            self.draft.make_native(&name.text, &mut generic.whole);
        }
        let realised = self.realise(&context, name, &generic.whole)?;
        if self.shelves[shelf].in_project {
            self.spec.names.diagnostics.append(&mut context.warnings);
        }
        Ok(Checked { generic, realised })
    }

    fn generic(
        &mut self,
        context: &mut Context,
        text: &casl::Generic,
    ) -> Result<Generic, Diagnostic> {
        let mut given = Theory::default();
        for import in &text.given {
            given.add(&self.structure(context, import, &Theory::default())?);
        }
        let (mut whole, mut parameters) = (given.clone(), Vec::new());
        for parameter in &text.parameters {
            parameters.push(self.structure(context, parameter, &given)?);
        }
        parameters.iter().for_each(|parameter| whole.add(parameter));
        let whole = whole.with(&self.structure(context, &text.body, &whole)?);
        Ok(Generic {
            parameters,
            given,
            whole: self.draft.erased(whole, &Theory::default(), context.span)?,
        })
    }
}
