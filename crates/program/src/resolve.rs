//! From a name to the class that it stands for, through imports, aliases and re-exports.
//!
//! A name that could stand for two things stands for none.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use crate::model::{Class, Import, exported};
use crate::sources::{File, Sources};
use crate::tree::last_name;
use crate::{Language, javascript, python};

/// How many names one search may look at, which ends cycles of imports.
const FUEL: u32 = 300;

#[derive(Clone)]
pub struct ClassRef {
    pub file: Arc<File>,
    index: usize,
}

impl std::ops::Deref for ClassRef {
    type Target = Class;

    fn deref(&self) -> &Class {
        &self.file.module.classes[self.index]
    }
}

impl PartialEq for ClassRef {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.file, &other.file) && self.index == other.index
    }
}

impl ClassRef {
    pub fn key(&self) -> (PathBuf, usize) {
        (self.file.path.clone(), self.index)
    }
}

pub fn classes(file: &Arc<File>) -> impl Iterator<Item = ClassRef> {
    (0..file.module.classes.len()).map(|index| ClassRef { file: file.clone(), index })
}

fn only(found: Vec<Option<ClassRef>>) -> Option<ClassRef> {
    found.first().filter(|first| found.iter().all(|it| it == *first))?.clone()
}

fn split(name: &str) -> (&str, &str) {
    name.split_once('.').unwrap_or((name, ""))
}

fn join(first: &str, rest: &str) -> String {
    [first, rest].join(".").trim_matches('.').into()
}

/// The module of a JavaScript reference, and the name in it.
pub fn reference(implementation: &str) -> (&str, &str) {
    implementation.rsplit_once('#').unwrap_or((implementation, "default"))
}

pub struct Resolver<'a> {
    sources: &'a Sources,
    fuel: u32,
    /// A class is not its own base, even if the two have the same name.
    except: Option<&'a ClassRef>,
}

impl<'a> Resolver<'a> {
    pub fn new(sources: &'a Sources) -> Resolver<'a> {
        Resolver { sources, fuel: FUEL, except: None }
    }

    pub fn implementation(mut self, name: &str) -> Option<ClassRef> {
        let sources = self.sources;
        match sources.language {
            Language::Python => self.in_python_module(Path::new(""), "", name),
            Language::Java => self.qualified(name).or_else(|| {
                only(self.declared(name).filter(|it| it.name == name).map(Some).collect())
            }),
            Language::JavaScript => {
                let (module, name) = reference(name);
                let path = sources
                    .roots
                    .iter()
                    .chain([&sources.folder])
                    .find_map(|it| javascript::modules::find(module, it))?;
                self.export(&sources.file(&path)?, name)
            }
        }
    }

    pub fn base(mut self, class: &'a ClassRef, name: &str) -> Option<ClassRef> {
        self.except = Some(class);
        // Enclosing classes come before the file.
        let scopes = class.name.rmatch_indices('.').map(|(at, _)| join(&class.name[..at], name));
        let nested = scopes
            .filter_map(|name| classes(&class.file).find(|it| it.name == name && it != class))
            .next();
        nested.or_else(|| self.in_file(&class.file, name))
    }

    /// A name at the top level of a file.
    pub fn in_file(mut self, file: &Arc<File>, name: &str) -> Option<ClassRef> {
        if self.sources.language == Language::Java {
            self.java(file, name)
        } else {
            self.name(file, name)
        }
    }

    /// A dotted name at the top level of a Python or JavaScript file.
    pub fn name(&mut self, file: &Arc<File>, name: &str) -> Option<ClassRef> {
        self.fuel = self.fuel.checked_sub(1)?;
        let (first, rest) = split(name.trim_end_matches(".prototype"));
        let mut found: Vec<_> = classes(file)
            .filter(|it| it.name == join(first, rest) && Some(it) != self.except)
            .map(Some)
            .collect();
        for (_, value) in file.module.aliases.iter().filter(|(alias, _)| alias == first) {
            found.push(self.name(file, &join(value, rest)));
        }
        let defined_here = !found.is_empty();
        for import in file.module.imports.iter().filter(|import| import.local == first) {
            let imported = self.imported(file, import, rest);
            // `from base import Account`, then `class Account(Account)`.
            let extended = |class: &Option<ClassRef>| {
                class.as_ref().is_some_and(|it| it.bases.iter().any(|base| base.name == first))
            };
            if !defined_here || !found.iter().any(extended) {
                found.push(imported);
            }
        }
        if !found.is_empty() {
            return only(found);
        }
        let name = match self.sources.language {
            Language::JavaScript => name.strip_prefix(&exported(""))?,
            _ => name,
        };
        file.module
            .imports
            .iter()
            .rev()
            .filter(|import| import.local == "*")
            .find_map(|import| self.imported(file, import, name))
    }

    fn imported(&mut self, file: &File, import: &Import, rest: &str) -> Option<ClassRef> {
        let name = join(import.name.as_deref().unwrap_or(""), rest);
        if self.sources.language == Language::Python {
            return self.in_python_module(&file.path, &import.module, &name);
        }
        let module =
            self.sources.file(&javascript::modules::find(&import.module, file.path.parent()?)?)?;
        self.export(&module, &name)
    }

    fn export(&mut self, file: &Arc<File>, name: &str) -> Option<ClassRef> {
        // To an ES module, all of `module.exports` is the default export.
        let name =
            if name.is_empty() { "default" } else { name.strip_prefix("default.").unwrap_or(name) };
        self.name(file, &exported(name))
    }

    fn in_python_module(&mut self, importer: &Path, module: &str, name: &str) -> Option<ClassRef> {
        self.fuel = self.fuel.checked_sub(1).filter(|_| !name.is_empty())?;
        let (first, rest) = split(name);
        let inner = python::modules::join(module, first);
        let file = self.sources.python_file(module, importer).filter(|_| !module.is_empty());
        self.in_python_module(importer, &inner, rest)
            .or_else(|| self.name(&self.sources.file(&file?)?, name))
    }

    fn java(&self, file: &Arc<File>, name: &str) -> Option<ClassRef> {
        let (first, rest) = split(name);
        if let Some(class) = classes(file).find(|it| it.name == name) {
            return Some(class);
        }
        if let Some(import) = file.module.imports.iter().find(|import| import.local == first) {
            return self.qualified(&join(&import.module, rest));
        }
        let wildcards = file
            .module
            .imports
            .iter()
            .filter(|import| import.local == "*")
            .map(|import| &*import.module);
        [&*file.module.package]
            .into_iter()
            .chain(wildcards)
            .chain([""])
            .find_map(|it| self.qualified(&join(it, name)))
    }

    fn declared(&self, name: &str) -> impl Iterator<Item = ClassRef> {
        let files = self
            .sources
            .declaring(last_name(name))
            .iter()
            .filter_map(|path| self.sources.file(path));
        files.flat_map(|file| classes(&file).collect::<Vec<_>>())
    }

    fn qualified(&self, name: &str) -> Option<ClassRef> {
        only(
            self.declared(name)
                .filter(|it| join(&it.file.module.package, &it.name) == name)
                .map(Some)
                .collect(),
        )
    }
}
