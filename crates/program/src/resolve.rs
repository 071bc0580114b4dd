//! From a name to the class that it stands for, through imports, aliases and re-exports.
//!
//! The steps that all languages share are in [`ClassResolver`], and each language supplies the rest
//! as its [`Imports`]. A name that could stand for two things stands for none.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use crate::model::{ModuleImport, SourceClass};
use crate::names::{join_dotted, split_first};
use crate::sources::{Dependency, ParsedFile, ProjectSources};

/// How many names one search may look at. This ends cycles of imports, and leaves room for long
/// chains of re-exports.
const FUEL: u32 = 300;

/// How a language finds modules, and the classes in them.
///
/// An *implementation* is a class as `pertinent.toml` spells it.
pub trait Imports: Send + Sync {
    /// What is loaded in order to get an implementation. It is empty if nothing is found.
    fn implementation_modules(
        &self,
        sources: &ProjectSources,
        implementation: &str,
    ) -> Vec<Dependency>;

    /// Whether an implementation may come with the language, and so need no source.
    fn is_built_in(&self, sources: &ProjectSources, implementation: &str) -> bool;

    /// What a binding's call loads besides the `modules` of its implementation. `None` if the call
    /// would have to be parsed for that, and cannot be.
    fn loaded_by_call(
        &self,
        sources: &ProjectSources,
        modules: &[Dependency],
        call: &str,
    ) -> Option<Vec<Dependency>>;

    /// What a file loads directly.
    fn loaded_by(&self, sources: &ProjectSources, file: &ParsedFile) -> Vec<Dependency>;

    /// Whether a file belongs to the language's standard library.
    fn is_standard(&self, _path: &Path) -> bool {
        false
    }

    /// The file of an implementation that is a module of functions, and no class.
    fn implementation_file(&self, _implementation: &str) -> Option<PathBuf> {
        None
    }

    fn find_implementation(
        &self,
        resolver: &mut ClassResolver,
        name: &str,
    ) -> Option<ClassLocation>;

    /// The class that a dotted name stands for at the top level of a file.
    fn find_in_file(
        &self,
        resolver: &mut ClassResolver,
        file: &Arc<ParsedFile>,
        name: &str,
    ) -> Option<ClassLocation>;

    /// The class that a dotted name stands for within what `import` brings into `file`. With an
    /// empty name, the class is the imported thing itself.
    fn find_imported(
        &self,
        resolver: &mut ClassResolver,
        file: &ParsedFile,
        import: &ModuleImport,
        name: &str,
    ) -> Option<ClassLocation>;
}

/// Where a class is declared.
#[derive(Clone)]
pub struct ClassLocation {
    pub file: Arc<ParsedFile>,
    /// A position among the classes of the file.
    pub index: usize,
}

impl ClassLocation {
    /// The classes of a file.
    pub fn all_in(file: Arc<ParsedFile>) -> impl Iterator<Item = ClassLocation> {
        (0..file.module.classes.len()).map(move |index| ClassLocation { file: file.clone(), index })
    }

    /// The classes of a file that have a name.
    pub fn named(file: &Arc<ParsedFile>, name: &str) -> impl Iterator<Item = ClassLocation> {
        ClassLocation::all_in(file.clone()).filter(move |location| location.class().name == name)
    }

    pub fn class(&self) -> &SourceClass {
        &self.file.module.classes[self.index]
    }
}

impl PartialEq for ClassLocation {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.file, &other.file) && self.index == other.index
    }
}

/// What the bindings of a name in a file make of it.
pub enum NameBinding {
    /// Nothing in the file binds the name, unless a wildcard import does.
    Unbound,
    /// The name is bound, to this class if all its bindings agree on a class.
    Bound(Option<ClassLocation>),
}

/// One search for a class.
pub struct ClassResolver<'a> {
    pub sources: &'a ProjectSources,
    fuel: u32,
    /// The class whose base is sought. It cannot be the answer, even if the two have one name.
    subclass: Option<&'a ClassLocation>,
}

impl<'a> ClassResolver<'a> {
    pub fn new(sources: &'a ProjectSources) -> ClassResolver<'a> {
        ClassResolver { sources, fuel: FUEL, subclass: None }
    }

    /// The class that `pertinent.toml` spells with this name.
    pub fn implementation(&mut self, name: &str) -> Option<ClassLocation> {
        self.sources.imports.find_implementation(self, name)
    }

    /// The class that a dotted name stands for at the top level of a file.
    pub fn in_file(&mut self, file: &Arc<ParsedFile>, name: &str) -> Option<ClassLocation> {
        self.sources.imports.find_in_file(self, file, name)
    }

    /// The class that a name stands for among the bases of `subclass`.
    pub fn base(&mut self, subclass: &'a ClassLocation, name: &str) -> Option<ClassLocation> {
        self.subclass = Some(subclass);

        // The enclosing classes come before the file, the innermost first.
        let nested_name = &subclass.class().name;
        for (dot, _) in nested_name.rmatch_indices('.') {
            let qualified = join_dotted(&nested_name[..dot], name);
            let mut candidates = ClassLocation::named(&subclass.file, &qualified);
            if let Some(base) = candidates.find(|candidate| candidate != subclass) {
                return Some(base);
            }
        }
        self.in_file(&subclass.file, name)
    }

    /// Pays for looking at one more name. `None` means that the search must stop.
    pub fn spend_fuel(&mut self) -> Option<()> {
        self.fuel = self.fuel.checked_sub(1)?;
        Some(())
    }

    /// What a dotted name means by the classes, aliases and named imports of a file. This is for
    /// languages in which a file may bind one name several times.
    pub fn binding(&mut self, file: &Arc<ParsedFile>, name: &str) -> NameBinding {
        if self.spend_fuel().is_none() {
            return NameBinding::Bound(None);
        }
        let (first, rest) = split_first(name);

        // Each binding gives one candidate, which is `None` if it is not known to be a class.
        let mut candidates: Vec<_> = ClassLocation::named(file, &join_dotted(first, rest))
            .filter(|class| Some(class) != self.subclass)
            .map(Some)
            .collect();
        for alias in file.module.aliases.iter().filter(|alias| alias.name == first) {
            candidates.push(self.in_file(file, &join_dotted(&alias.target, rest)));
        }

        let is_defined_here = !candidates.is_empty();
        for import in file.module.imports.iter().filter(|import| import.local == first) {
            let imported = self.sources.imports.find_imported(self, file, import, rest);
            // After `from base import Account` and `class Account(Account)`, the name means the
            // new class.
            let extends_import = |location: &ClassLocation| {
                location.class().bases.iter().any(|base| base.name == first)
            };
            if !(is_defined_here && candidates.iter().flatten().any(extends_import)) {
                candidates.push(imported);
            }
        }

        match candidates.split_first() {
            None => NameBinding::Unbound,
            Some((class, rest)) if rest.iter().all(|rival| rival == class) => {
                NameBinding::Bound(class.clone())
            }
            Some(_) => NameBinding::Bound(None),
        }
    }

    /// The class that a file's wildcard imports give a name. A later import wins.
    pub fn through_wildcards(&mut self, file: &ParsedFile, name: &str) -> Option<ClassLocation> {
        let mut wildcards = file.module.imports.iter().rev().filter(|import| import.local == "*");
        wildcards.find_map(|import| self.sources.imports.find_imported(self, file, import, name))
    }
}
