//! Finds Java's classes by their names.
//!
//! A file can use any class of its package without an import, and need not lie in the package's
//! folder. So files are found through an index of the type names that they seem to declare. Jars
//! are not read.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use crate::model::{ModuleImport, global_names};
use crate::names::{among, join_dotted, last_name, split_first, words};
use crate::resolve::{ClassLocation, ClassResolver, Imports};
use crate::sources::{Dependency, ParsedFile, ProjectSources, has_extension, read_text};

#[derive(Default)]
pub struct JavaImports {
    /// The files that may declare a type of each simple name.
    declaring_files: OnceLock<BTreeMap<String, Vec<PathBuf>>>,
}

impl JavaImports {
    fn files_declaring(&self, sources: &ProjectSources, simple_name: &str) -> &[PathBuf] {
        let index = self.declaring_files.get_or_init(|| {
            let mut index = BTreeMap::<String, Vec<PathBuf>>::new();
            for path in sources.project_files() {
                for name in likely_type_names(&path) {
                    index.entry(name).or_default().push(path.clone());
                }
            }
            index
        });
        index.get(simple_name).map_or(&[], Vec::as_slice)
    }

    /// The files that may declare a type whose name is any word of `text`.
    fn load(&self, sources: &ProjectSources, text: &str) -> Vec<Dependency> {
        let files = words(text).flat_map(|word| self.files_declaring(sources, word));
        files.cloned().map(Dependency::Source).collect()
    }

    /// The class that `is_meant` accepts, if there is exactly one in the files that may declare the
    /// last part of a dotted name.
    fn only_class(
        &self,
        sources: &ProjectSources,
        name: &str,
        is_meant: impl Fn(&ClassLocation) -> bool,
    ) -> Option<ClassLocation> {
        let paths = self.files_declaring(sources, last_name(name));
        let files = paths.iter().filter_map(|path| sources.file(path));
        let mut classes = files.flat_map(ClassLocation::all_in).filter(is_meant);
        let first = classes.next()?;
        classes.next().is_none().then_some(first)
    }

    /// The class that has a name, its package included.
    fn find_qualified(&self, sources: &ProjectSources, name: &str) -> Option<ClassLocation> {
        self.only_class(sources, name, |location| {
            join_dotted(&location.file.module.package, &location.class().name) == name
        })
    }
}

impl Imports for JavaImports {
    fn implementation_modules(
        &self,
        sources: &ProjectSources,
        implementation: &str,
    ) -> Vec<Dependency> {
        self.load(sources, implementation)
    }

    /// With a jar on the class path, any class may come from that.
    fn is_built_in(&self, sources: &ProjectSources, implementation: &str) -> bool {
        let mut class_path = sources.roots.iter().chain(&sources.libraries);
        among("java javax", split_first(implementation).0)
            || class_path.any(|entry| has_extension(entry, "jar"))
    }

    fn loaded_by_call(
        &self,
        sources: &ProjectSources,
        _: &[Dependency],
        call: &str,
    ) -> Option<Vec<Dependency>> {
        Some(global_names(call).flat_map(|name| self.load(sources, name)).collect())
    }

    /// A file may load any type whose name it mentions.
    fn loaded_by(&self, sources: &ProjectSources, file: &ParsedFile) -> Vec<Dependency> {
        file.digest().names().flat_map(|name| self.load(sources, name)).collect()
    }

    /// The package may be left out, if only one class has the name.
    fn find_implementation(
        &self,
        resolver: &mut ClassResolver,
        name: &str,
    ) -> Option<ClassLocation> {
        let sources = resolver.sources;
        self.find_qualified(sources, name)
            .or_else(|| self.only_class(sources, name, |location| location.class().name == name))
    }

    fn find_in_file(
        &self,
        resolver: &mut ClassResolver,
        file: &Arc<ParsedFile>,
        name: &str,
    ) -> Option<ClassLocation> {
        if let Some(class) = ClassLocation::named(file, name).next() {
            return Some(class);
        }
        let (first, rest) = split_first(name);
        let imports = &file.module.imports;
        if let Some(import) = imports.iter().find(|import| import.local == first) {
            return self.find_imported(resolver, file, import, rest);
        }

        // The file's package comes first, and last the name is taken to have its package in it.
        let wildcards = imports.iter().filter(|import| import.local == "*");
        let mut packages = vec![file.module.package.as_str()];
        packages.extend(wildcards.map(|import| import.module.as_str()));
        packages.push("");
        packages
            .into_iter()
            .find_map(|package| self.find_qualified(resolver.sources, &join_dotted(package, name)))
    }

    fn find_imported(
        &self,
        resolver: &mut ClassResolver,
        _: &ParsedFile,
        import: &ModuleImport,
        name: &str,
    ) -> Option<ClassLocation> {
        self.find_qualified(resolver.sources, &join_dotted(&import.module, name))
    }
}

/// The name of a file, and each word in it that follows a keyword such as `class`. The file is not
/// parsed, since most files of a large project are never needed.
fn likely_type_names(path: &Path) -> BTreeSet<String> {
    let text = read_text(path).map(|contents| contents.text).unwrap_or_default();
    // Code can follow the end of a comment on the same line.
    let is_comment = |line: &str| line.trim_start().starts_with(['*', '/']) && !line.contains("*/");
    let code_words: Vec<&str> =
        text.lines().filter(|line| !is_comment(line)).flat_map(words).collect();

    let mut names = BTreeSet::from([path.file_stem().unwrap_or_default().to_string_lossy().into()]);
    for pair in code_words.windows(2) {
        if among("class interface enum record", pair[0]) {
            names.insert(pair[1].to_owned());
        }
    }
    names
}
