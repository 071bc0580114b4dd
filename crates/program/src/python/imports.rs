//! Finds the files of Python's modules, and the classes in them.
//!
//! Blind spot: import hooks other than setuptools' editable installs.

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use crate::cache::Cache;
use crate::model::{ModuleImport, global_names};
use crate::names::{among, join_dotted, split_first};
use crate::resolve::{ClassLocation, ClassResolver, Imports, NameBinding};
use crate::sources::{
    Dependency, ParsedFile, ProjectSources, canonical, has_extension, installed_package,
};

/// The standard modules and types that may have no file, or whose folder may not be given.
const BUILT_IN: &str = "builtins collections queue heapq array itertools decimal fractions \
    datetime io threading asyncio list dict set frozenset str bytearray tuple int";

/// How the names of extension modules and of bytecode end.
const COMPILED_SUFFIXES: [&str; 3] = [".so", ".pyd", ".pyc"];

pub struct PythonImports {
    /// The folders that modules are looked for in, in order.
    search_path: Vec<PathBuf>,
    /// The folders of the standard library.
    standard_folders: Vec<PathBuf>,
    /// The file of each module, by its name and, for a relative name, the importer's folder.
    files: Cache<(String, Option<PathBuf>), Option<PathBuf>>,
}

/// The importer of a name that is in no file, such as a name in `pertinent.toml`.
fn no_importer() -> &'static Path {
    Path::new("")
}

impl PythonImports {
    pub fn new(roots: &[PathBuf], libraries: &[PathBuf]) -> PythonImports {
        let mut search_path = [roots, libraries].concat();
        search_path.extend(libraries.iter().flat_map(|library| editable_folders(library)));

        let standard = libraries.iter().filter(|library| library.join("os.py").is_file());
        let standard_folders = standard.cloned().collect();
        PythonImports { search_path, standard_folders, files: Cache::default() }
    }

    /// The source of a dotted module, or else its compiled file, as seen from the file `importer`.
    fn module_file(&self, module: &str, importer: &Path) -> Option<PathBuf> {
        let relative_to = if module.starts_with('.') { importer.parent() } else { None };
        self.files.get((module.into(), relative_to.map(Path::to_owned)), || {
            let places = self.places(module, importer);
            let source = places.iter().find_map(|place| source_at(place));
            let file = source.or_else(|| places.iter().find_map(|place| compiled_at(place)))?;
            Some(canonical(&file))
        })
    }

    /// Where a dotted module may be, as paths with no extension.
    fn places(&self, module: &str, importer: &Path) -> Vec<PathBuf> {
        let name = module.trim_start_matches('.');
        let under = |folder: &Path| {
            let mut path = folder.to_owned();
            path.extend(name.split('.').filter(|part| !part.is_empty()));
            path
        };
        // Each leading dot goes up one level from the importing file.
        match module.len() - name.len() {
            0 => self.search_path.iter().map(|folder| under(folder)).collect(),
            dots => Vec::from_iter(importer.ancestors().nth(dots).map(under)),
        }
    }

    /// What one module is. `None` if it is standard, or is not found.
    fn dependency(&self, module: &str, importer: &Path) -> Option<Dependency> {
        let path = self.module_file(module, importer)?;
        if self.is_standard(&path) {
            return None;
        }
        Some(match installed_package(&path) {
            Some(package) => Dependency::Installed(package),
            None if has_extension(&path, "py") => Dependency::Source(path),
            None => Dependency::Data(path),
        })
    }

    /// What importing a dotted name loads: each package on the way, and then the module.
    fn load(&self, module: &str, importer: &Path) -> Vec<Dependency> {
        let prefixes = module.match_indices('.').map(|(dot, _)| &module[..dot]);
        let packages = prefixes.filter(|prefix| !prefix.trim_matches('.').is_empty());
        packages.chain([module]).filter_map(|name| self.dependency(name, importer)).collect()
    }

    /// The names that an import may take from a package. Each could be a module of that package.
    fn taken_names(
        &self,
        sources: &ProjectSources,
        import: &ModuleImport,
        importer: &Path,
    ) -> Vec<String> {
        if import.local != "*" {
            return Vec::from_iter(import.name.clone());
        }
        // `*` takes the names that `__all__` lists, and those are among the package's strings.
        if let Some(path) = self.module_file(&import.module, importer)
            && !self.is_standard(&path)
            && let Some(package) = sources.file(&path)
        {
            return package.digest().strings.iter().cloned().collect();
        }
        Vec::new()
    }

    /// The class that a dotted name stands for in a module. A submodule is preferred to a name
    /// that the module defines. With an empty `module`, the name is absolute.
    fn find_in_module(
        &self,
        resolver: &mut ClassResolver,
        importer: &Path,
        module: &str,
        name: &str,
    ) -> Option<ClassLocation> {
        if name.is_empty() {
            return None;
        }
        resolver.spend_fuel()?;

        let (first, rest) = split_first(name);
        let in_submodule = self.find_in_module(resolver, importer, &submodule(module, first), rest);
        if in_submodule.is_some() || module.is_empty() {
            return in_submodule;
        }
        let file = resolver.sources.file(&self.module_file(module, importer)?)?;
        resolver.in_file(&file, name)
    }
}

impl Imports for PythonImports {
    fn implementation_modules(&self, _: &ProjectSources, implementation: &str) -> Vec<Dependency> {
        self.load(implementation, no_importer())
    }

    fn is_built_in(&self, _: &ProjectSources, implementation: &str) -> bool {
        let (first, _) = split_first(implementation);
        among(BUILT_IN, first)
            || self.module_file(first, no_importer()).is_some_and(|path| self.is_standard(&path))
    }

    fn loaded_by_call(
        &self,
        _: &ProjectSources,
        _: &[Dependency],
        call: &str,
    ) -> Option<Vec<Dependency>> {
        Some(global_names(call).flat_map(|name| self.load(name, no_importer())).collect())
    }

    fn loaded_by(&self, sources: &ProjectSources, file: &ParsedFile) -> Vec<Dependency> {
        let mut loaded = Vec::new();
        for import in &file.module.imports {
            loaded.extend(self.load(&import.module, &file.path));
            for name in self.taken_names(sources, import, &file.path) {
                loaded.extend(self.dependency(&submodule(&import.module, &name), &file.path));
            }
        }
        loaded
    }

    fn is_standard(&self, path: &Path) -> bool {
        // `site-packages` may lie inside the folder of the standard library.
        installed_package(path).is_none()
            && self.standard_folders.iter().any(|folder| path.starts_with(folder))
    }

    fn implementation_file(&self, implementation: &str) -> Option<PathBuf> {
        self.module_file(implementation, no_importer())
    }

    fn find_implementation(
        &self,
        resolver: &mut ClassResolver,
        name: &str,
    ) -> Option<ClassLocation> {
        self.find_in_module(resolver, no_importer(), "", name)
    }

    fn find_in_file(
        &self,
        resolver: &mut ClassResolver,
        file: &Arc<ParsedFile>,
        name: &str,
    ) -> Option<ClassLocation> {
        match resolver.binding(file, name) {
            NameBinding::Bound(class) => class,
            NameBinding::Unbound => resolver.through_wildcards(file, name),
        }
    }

    fn find_imported(
        &self,
        resolver: &mut ClassResolver,
        file: &ParsedFile,
        import: &ModuleImport,
        name: &str,
    ) -> Option<ClassLocation> {
        let name = join_dotted(import.name.as_deref().unwrap_or(""), name);
        self.find_in_module(resolver, &file.path, &import.module, &name)
    }
}

/// The dotted name of a module within a package, which may be relative or empty.
fn submodule(package: &str, name: &str) -> String {
    if package.is_empty() || package.ends_with('.') {
        format!("{package}{name}")
    } else {
        format!("{package}.{name}")
    }
}

/// The source of the package or the module at a path with no extension.
fn source_at(place: &Path) -> Option<PathBuf> {
    [place.join("__init__.py"), place.with_extension("py")].into_iter().find(|path| path.is_file())
}

/// The file of an extension module, or of a module that has only its bytecode, at a path with no
/// extension. Its name may have a tag for the platform in the middle.
fn compiled_at(place: &Path) -> Option<PathBuf> {
    let prefix = format!("{}.", place.file_name()?.to_str()?);
    let is_compiled_module = |name: &str| {
        name.starts_with(&prefix) && COMPILED_SUFFIXES.iter().any(|suffix| name.ends_with(suffix))
    };
    let entries = fs::read_dir(place.parent()?).ok()?.flatten();
    let files = entries.filter(|entry| entry.file_name().to_str().is_some_and(is_compiled_module));
    files.map(|entry| entry.path()).min()
}

/// The folders that hold the packages which setuptools' finders in `library` map to their source.
fn editable_folders(library: &Path) -> Vec<PathBuf> {
    let Ok(entries) = fs::read_dir(library) else { return Vec::new() };
    let is_finder = |name: &str| name.starts_with("__editable__") && name.ends_with(".py");

    let mut folders = Vec::new();
    for entry in entries.flatten() {
        if !entry.file_name().to_str().is_some_and(is_finder) {
            continue;
        }
        let text = fs::read_to_string(entry.path()).unwrap_or_default();
        let mapping = text.lines().find(|line| line.starts_with("MAPPING")).unwrap_or_default();
        // The line is `MAPPING = {'name': 'path', ..}`. Cut at its quotes, each fourth piece is a
        // path.
        for package in mapping.split('\'').skip(3).step_by(4) {
            folders.extend(Path::new(package).parent().map(Path::to_owned));
        }
    }
    folders.sort();
    folders
}
