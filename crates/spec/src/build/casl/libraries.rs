//! The libraries that a project has or downloads from, and the definition that a name stands for in each.

use std::rc::Rc;

use pertinent_syntax::casl::{self, Library, Precedence};
use pertinent_syntax::{Cause, Code, Diagnostic, FileId, Name};
use rustc_hash::FxHashMap;

use super::{Checked, Context, Entry, FindLibrary, Loader};
use crate::library::{CASL_NUMBERS, CASL_NUMBERS_NAME};
use crate::read::{Fixity, fixities};

pub(super) struct Shelf {
    file: FileId,
    pub library: Rc<Library>,
    pub in_project: bool,
    pub is_built_in: bool,
    /// The first definition of each name.
    pub definitions: FxHashMap<String, usize>,
    /// The library of each download.
    sources: Vec<Result<usize, Diagnostic>>,
    pub fixities: FxHashMap<String, Fixity>,
}

impl Loader<'_> {
    /// Parses the project's files, which get the first shelves, and all that they download from.
    pub(super) fn shelve(&mut self, files: &[FileId], find: &mut FindLibrary) {
        for &file in files {
            self.new_shelf(file, true);
        }
        let mut next = 0;
        while let Some(shelf) = self.shelves.get(next) {
            let (file, library) = (shelf.file, Rc::clone(&shelf.library));
            let sources =
                library.downloads.iter().map(|download| self.source(file, &download.library, find));
            self.shelves[next].sources = sources.collect();
            next += 1;
        }
        for shelf in 0..self.shelves.len() {
            let (mut reached, mut all, mut next) = (vec![shelf], Precedence::default(), 0);
            while let Some(other) = reached.get(next).map(|&other| &self.shelves[other]) {
                let Precedence { looser, left, right } = other.library.precedence.clone();
                all.looser.extend(looser);
                all.left.extend(left);
                all.right.extend(right);
                for source in other.sources.iter().flatten() {
                    reached.extend((!reached.contains(source)).then_some(source));
                }
                next += 1;
            }
            self.shelves[shelf].fixities = fixities(&all);
        }
    }

    fn new_shelf(&mut self, file: FileId, in_project: bool) -> usize {
        let library = Rc::new(casl::parse(&self.spec.sources, file));
        let names = library.definitions.iter().enumerate().rev();
        let definitions =
            names.map(|(at, definition)| (definition.name.text.clone(), at)).collect();
        let (sources, fixities) = Default::default();
        self.shelves.push(Shelf {
            file,
            library,
            in_project,
            is_built_in: false,
            definitions,
            sources,
            fixities,
        });
        self.shelves.len() - 1
    }

    fn source(
        &mut self,
        from: FileId,
        name: &Name,
        find: &mut FindLibrary,
    ) -> Result<usize, Diagnostic> {
        if let Some(file) = find(&mut self.spec.sources, from, name)? {
            let known = self.shelves.iter().position(|shelf| shelf.file == file);
            return Ok(known.unwrap_or_else(|| self.new_shelf(file, false)));
        }
        let is_named = |shelf: &Shelf| {
            let path = self.spec.sources.name(shelf.file);
            let stem = path
                .rsplit(['/', '\\'])
                .next()
                .and_then(|file| file.rsplit_once('.'))
                .map(|(stem, _)| stem);
            (shelf.in_project || shelf.is_built_in)
                && shelf.library.name.as_deref().or(stem) == Some(&name.text)
        };
        if let Some(shelf) = self.shelves.iter().position(is_named) {
            return Ok(shelf);
        }
        if name.text != CASL_NUMBERS_NAME {
            return Err(Diagnostic::new(
                Code::UnknownName,
                name.span,
                format!("there is no library `{}`", name.text),
            )
            .help(format!("put `{}.casl` in this file's folder, or in one above it", name.text)));
        }
        let file = self.spec.sources.add(CASL_NUMBERS.0, CASL_NUMBERS.1);
        let shelf = self.new_shelf(file, false);
        self.shelves[shelf].is_built_in = true;
        Ok(shelf)
    }

    /// A library's own definition of a name, else one that it downloads, else one in another file of the project.
    pub(super) fn entry(&self, mut shelf: usize, name: &Name) -> Result<Entry, Diagnostic> {
        let (home, mut wanted) = (shelf, name);
        for _ in 0..=self.shelves.len() {
            let own = &self.shelves[shelf];
            if let Some(&at) = own.definitions.get(&wanted.text) {
                return Ok((shelf, at));
            }
            let mut downloads = own.library.downloads.iter().zip(&own.sources);
            let found = downloads.find_map(|(download, source)| {
                download
                    .items
                    .iter()
                    .find(|(_, ours)| ours.text == wanted.text)
                    .map(|(theirs, _)| (theirs, source))
            });
            match found {
                Some((theirs, Ok(source))) => (shelf, wanted) = (*source, theirs),
                Some((_, Err(cause))) => return Err(needs(name, cause)),
                None => break,
            }
        }
        let mut others =
            self.shelves.iter().enumerate().filter(|(_, other)| other.in_project && shelf == home);
        others.find_map(|(at, other)| Some((at, *other.definitions.get(&name.text)?))).ok_or_else(|| {
            let own = &self.shelves[shelf];
            let library = own.library.name.as_deref().unwrap_or(self.spec.sources.name(own.file));
            let help = match own.is_built_in {
                true => "the built-in library has `Nat` and `Int`; for more, supply `Basic/Numbers.casl`",
                false => "define it, or fetch it with `from Library get Name`",
            };
            Diagnostic::new(Code::UnknownName, name.span, format!("there is no `{}` in `{library}`", wanted.text))
                .help(help)
                .suggest(&wanted.text, own.definitions.keys())
        })
    }

    /// The specification that a name stands for, which the one in `context` is then known to build on.
    pub(super) fn reference(
        &mut self,
        context: &mut Context,
        name: &Name,
    ) -> Result<Rc<Checked>, Diagnostic> {
        let entry = self.entry(context.shelf, name)?;
        if self.shelves[entry.0].library.definitions[entry.1].is_view {
            let error =
                Diagnostic::new(Code::Module, name.span, format!("`{}` is a view", name.text));
            return Err(error.help(format!("as an argument, write `[view {}]`", name.text)));
        }
        let is_open = matches!(self.results.get(&entry), Some(None));
        let checked = self
            .ensure(entry, name)
            .map_err(|cause| if is_open { cause } else { needs(name, &cause) })?;
        if !context.references.iter().any(|known| Rc::ptr_eq(known, &checked)) {
            context.references.push(Rc::clone(&checked));
        }
        Ok(checked)
    }
}

/// The brief error for a use of what is refused. It points at the first cause.
pub(super) fn needs(name: &Name, cause: &Diagnostic) -> Diagnostic {
    let error = Diagnostic::new(
        Code::Module,
        name.span,
        format!("this needs `{}`, which cannot be used", name.text),
    );
    let direct = cause.span.map(|span| Cause { span, text: cause.message.clone() });
    match cause.cause.clone().or(direct) {
        Some(first) => error.related(first.span, first.text.clone()).caused_by(first),
        None => error,
    }
    .help("correct that first")
}
