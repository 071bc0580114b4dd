//! Finds and parses the CASL libraries that a project has or downloads from, and looks a
//! specification's name up in them.
//!
//! A *download* is the clause `from Library get Name`. A library that cannot be found is no error
//! until something that is downloaded from it is used.

use std::rc::Rc;

use pertinent_syntax::casl::{self, Precedence};
use pertinent_syntax::{Cause, Code, Diagnostic, FileId, Name};
use rustc_hash::FxHashMap;

use super::{CaslLoader, CheckState, CheckedSpec, DefinitionContext, DefinitionId, FindLibrary};
use crate::library::{CASL_NUMBERS, CASL_NUMBERS_NAME};
use crate::read::{Fixities, fixities};

/// A position in [`CaslLoader::libraries`].
pub(super) type LibraryId = usize;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum LibraryOrigin {
    /// It is one of the project's files.
    Project,
    /// It is a file that is read only because another downloads from it.
    Downloaded,
    BuiltIn,
}

/// A parsed library, with its downloads resolved.
pub(super) struct LoadedLibrary {
    file: FileId,
    pub ast: Rc<casl::Library>,
    pub origin: LibraryOrigin,
    /// The position of the first definition of each name.
    pub definitions: FxHashMap<String, usize>,
    /// For each download, the library that it names, or why that cannot be had.
    download_sources: Vec<Result<LibraryId, Diagnostic>>,
    /// The precedence of operators, from its annotations and those of all that it downloads from.
    pub fixities: Fixities,
}

impl LoadedLibrary {
    /// For a name that the library downloads: the library that it comes from, and its name there.
    fn download_of(&self, name: &str) -> Option<(&Result<LibraryId, Diagnostic>, &Name)> {
        for (download, source) in self.ast.downloads.iter().zip(&self.download_sources) {
            if let Some(downloaded) =
                download.items.iter().find(|downloaded| downloaded.local.text == name)
            {
                return Some((source, &downloaded.remote));
            }
        }
        None
    }
}

impl CaslLoader<'_> {
    /// Parses the project's files, which become the first libraries, and all that they download
    /// from, directly or not.
    pub(super) fn load_libraries(&mut self, files: &[FileId], find: &mut FindLibrary) {
        for &file in files {
            self.add_library(file, LibraryOrigin::Project);
        }

        // The list grows as downloads are found.
        let mut next = 0;
        while let Some(library) = self.libraries.get(next) {
            let file = library.file;
            for download in &Rc::clone(&library.ast).downloads {
                let source = self.find_library(file, &download.library, find);
                self.libraries[next].download_sources.push(source);
            }
            next += 1;
        }

        for library in 0..self.libraries.len() {
            self.libraries[library].fixities = fixities(&self.precedence_in_reach(library));
        }
    }

    fn add_library(&mut self, file: FileId, origin: LibraryOrigin) -> LibraryId {
        let ast = casl::parse(&self.spec.sources, file);
        let mut definitions = FxHashMap::default();
        for (index, definition) in ast.definitions.iter().enumerate() {
            definitions.entry(definition.name.text.clone()).or_insert(index);
        }

        self.libraries.push(LoadedLibrary {
            file,
            ast: Rc::new(ast),
            origin,
            definitions,
            download_sources: Vec::new(),
            fixities: Fixities::default(),
        });
        self.libraries.len() - 1
    }

    /// The library that a download in file `from` names: a file that `find` finds, else a project's
    /// file of that name, else the built-in library.
    fn find_library(
        &mut self,
        from: FileId,
        name: &Name,
        find: &mut FindLibrary,
    ) -> Result<LibraryId, Diagnostic> {
        if let Some(file) = find(&mut self.spec.sources, from, name)? {
            let loaded = self.libraries.iter().position(|library| library.file == file);
            return Ok(loaded.unwrap_or_else(|| self.add_library(file, LibraryOrigin::Downloaded)));
        }

        let is_meant = |library: &LoadedLibrary| {
            library.origin != LibraryOrigin::Downloaded
                && self.name_of_library(library) == Some(&name.text)
        };
        if let Some(library) = self.libraries.iter().position(is_meant) {
            return Ok(library);
        }

        if name.text == CASL_NUMBERS_NAME {
            let (file_name, text) = CASL_NUMBERS;
            let file = self.spec.sources.add(file_name, text);
            return Ok(self.add_library(file, LibraryOrigin::BuiltIn));
        }
        let message = format!("there is no library `{}`", name.text);
        let help = format!("put `{}.casl` in this file's folder, or in one above it", name.text);
        Err(Diagnostic::new(Code::UnknownName, name.span, message).help(help))
    }

    /// The name after `library`, or else the name of the file without its folder and extension.
    fn name_of_library<'a>(&'a self, library: &'a LoadedLibrary) -> Option<&'a str> {
        if let Some(name) = &library.ast.name {
            return Some(name);
        }
        let file_name = self.spec.sources.name(library.file).rsplit(['/', '\\']).next()?;
        file_name.rsplit_once('.').map(|(stem, _)| stem)
    }

    /// The annotations on precedence of a library and of all that it downloads from, directly or
    /// not.
    fn precedence_in_reach(&self, start: LibraryId) -> Precedence {
        let mut all = Precedence::default();
        let mut reached = vec![start];
        let mut next = 0;
        while let Some(&library) = reached.get(next) {
            let library = &self.libraries[library];
            let Precedence { looser, left, right } = library.ast.precedence.clone();
            all.looser.extend(looser);
            all.left.extend(left);
            all.right.extend(right);

            for &source in library.download_sources.iter().filter_map(|source| source.as_ref().ok())
            {
                if !reached.contains(&source) {
                    reached.push(source);
                }
            }
            next += 1;
        }
        all
    }

    /// The definition that a name stands for in library `home`: one of its definitions, else one
    /// that it downloads, else one in another file of the project.
    pub(super) fn look_up(&self, home: LibraryId, name: &Name) -> Result<DefinitionId, Diagnostic> {
        // A library may pass on what it downloads, under another name. The bound ends a cycle of
        // downloads.
        let mut library = home;
        let mut wanted = name;
        for _ in 0..=self.libraries.len() {
            if let Some(&index) = self.libraries[library].definitions.get(&wanted.text) {
                return Ok(DefinitionId { library, index });
            }
            let Some((source, remote_name)) = self.libraries[library].download_of(&wanted.text)
            else {
                break;
            };
            library = *source.as_ref().map_err(|cause| needs_refused(name, cause))?;
            wanted = remote_name;
        }

        if library == home
            && let Some(definition) = self.definition_in_project(&name.text)
        {
            return Ok(definition);
        }
        Err(self.no_such_definition(library, &wanted.text, name))
    }

    fn definition_in_project(&self, name: &str) -> Option<DefinitionId> {
        for (library, loaded) in self.libraries.iter().enumerate() {
            if loaded.origin == LibraryOrigin::Project
                && let Some(&index) = loaded.definitions.get(name)
            {
                return Some(DefinitionId { library, index });
            }
        }
        None
    }

    /// The error for a library that lacks the definition `wanted`, which the user wrote as
    /// `used_as`.
    fn no_such_definition(&self, library: LibraryId, wanted: &str, used_as: &Name) -> Diagnostic {
        let library = &self.libraries[library];
        let library_name =
            library.ast.name.as_deref().unwrap_or(self.spec.sources.name(library.file));
        let help = if library.origin == LibraryOrigin::BuiltIn {
            "the built-in library has `Nat` and `Int`; for more, supply `Basic/Numbers.casl`"
        } else {
            "define it, or fetch it with `from Library get Name`"
        };
        let message = format!("there is no `{wanted}` in `{library_name}`");
        Diagnostic::new(Code::UnknownName, used_as.span, message)
            .help(help)
            .suggest(wanted, library.definitions.keys())
    }

    /// The checked specification that a name stands for. The definition of `context` is then known
    /// to build on it.
    pub(super) fn reference(
        &mut self,
        context: &mut DefinitionContext,
        name: &Name,
    ) -> Result<Rc<CheckedSpec>, Diagnostic> {
        let id = self.look_up(context.library, name)?;
        if self.libraries[id.library].ast.definitions[id.index].is_view {
            let error =
                Diagnostic::new(Code::Module, name.span, format!("`{}` is a view", name.text));
            return Err(error.help(format!("as an argument, write `[view {}]`", name.text)));
        }

        // The error for a cycle is about this very use, and any other lies in the named
        // specification.
        let closes_cycle = matches!(self.states.get(&id), Some(CheckState::InProgress));
        let checked = match self.ensure_checked(id, name) {
            Ok(checked) => checked,
            Err(cycle) if closes_cycle => return Err(cycle),
            Err(cause) => return Err(needs_refused(name, &cause)),
        };

        if !context.references.iter().any(|known| Rc::ptr_eq(known, &checked)) {
            context.references.push(Rc::clone(&checked));
        }
        Ok(checked)
    }
}

/// The brief error for a use of a specification that is refused. It points at the first cause,
/// however long the chain of uses is.
pub(super) fn needs_refused(name: &Name, refusal: &Diagnostic) -> Diagnostic {
    let message = format!("this needs `{}`, which cannot be used", name.text);
    let error = Diagnostic::new(Code::Module, name.span, message).help("correct that first");

    let first_cause = match (&refusal.cause, refusal.span) {
        (Some(earlier), _) => earlier.clone(),
        (None, Some(span)) => Cause { span, text: refusal.message.clone() },
        (None, None) => return error,
    };
    error.related(first_cause.span, first_cause.text.clone()).caused_by(first_cause)
}
