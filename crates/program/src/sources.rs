//! The files of a project: finding them, parsing each once, and following imports from one to the next.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use walkdir::{DirEntry, WalkDir};

use crate::cache::Cache;
use crate::fingerprint::Digest;
use crate::model::Module;
use crate::tree::{Tree, among, words};
use crate::{Language, java, javascript, python};

pub struct File {
    pub path: PathBuf,
    /// The path as users see it.
    pub label: String,
    pub module: Module,
    pub digest: Digest,
}

/// What an import leads to.
#[derive(Clone, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Dependency {
    Source(PathBuf),
    /// The folder or file of an installed package, or the folder of them all.
    Installed(PathBuf),
    Data(PathBuf),
    /// Something that may be code, but cannot be read.
    Unknown,
}

pub struct Sources {
    pub language: Language,
    pub folder: PathBuf,
    pub roots: Vec<PathBuf>,
    /// The roots, and then the libraries.
    pub search: Vec<PathBuf>,
    /// The folders of Python's own library.
    standard: Vec<PathBuf>,
    files: Cache<PathBuf, Option<Arc<File>>>,
    /// The source or the compiled file of each Python module, by its name and the folder that a relative name is from.
    python_files: Cache<(String, Option<PathBuf>), Option<PathBuf>>,
    java_types: OnceLock<BTreeMap<String, Vec<PathBuf>>>,
    /// The hash of the packages or the data in some folders.
    pub stamps: Cache<BTreeSet<PathBuf>, u128>,
    /// Tells the files that pertinent wrote, which are not the program's data.
    pub is_output: fn(&Path) -> bool,
}

impl Sources {
    pub fn new(
        language: Language,
        folder: &Path,
        roots: &[PathBuf],
        libraries: &[PathBuf],
    ) -> Sources {
        let roots: Vec<_> = roots.iter().map(|it| canonical(it)).collect();
        let mut search = roots.clone();
        search.extend(libraries.iter().map(|it| canonical(it)));
        search.extend(libraries.iter().flat_map(|library| python::modules::editable(library)));
        let standard =
            search[roots.len()..].iter().filter(|it| it.join("os.py").is_file()).cloned().collect();
        let (files, python_files, java_types, stamps) = Default::default();
        Sources {
            language,
            folder: canonical(folder),
            roots,
            search,
            standard,
            files,
            python_files,
            java_types,
            stamps,
            is_output: |_| false,
        }
    }

    /// `None` if the file cannot be read or parsed.
    pub fn file(&self, path: &Path) -> Option<Arc<File>> {
        let path = canonical(path);
        self.files.get(path.clone(), || {
            let text = text(&path)?;
            let tree = Tree::parse(self.language, &text)?;
            let module = match self.language {
                Language::Python => python::read(tree.root()),
                Language::Java => java::read(tree.root()),
                Language::JavaScript => javascript::read(tree.root()),
            };
            let digest = Digest::of(self.language, tree.root());
            Some(Arc::new(File { label: self.label(&path), path, module, digest }))
        })
    }

    pub fn label(&self, path: &Path) -> String {
        let label = pathdiff::diff_paths(path, &self.folder).unwrap_or_else(|| path.to_owned());
        label.to_string_lossy().replace('\\', "/")
    }

    pub fn is_standard(&self, path: &Path) -> bool {
        installed(path).is_none() && self.standard.iter().any(|folder| path.starts_with(folder))
    }

    pub fn is_library(&self, path: &Path) -> bool {
        installed(path).is_some() || self.is_standard(path)
    }

    /// Every source file under the roots.
    pub fn all(&self) -> Vec<PathBuf> {
        self.under(&self.roots)
    }

    pub fn is_source(&self, path: &Path) -> bool {
        match self.language {
            Language::Python => path.extension().is_some_and(|it| it == "py"),
            Language::Java => path.extension().is_some_and(|it| it == "java"),
            Language::JavaScript => javascript::modules::is_source(path),
        }
    }

    pub fn under(&self, starts: &[PathBuf]) -> Vec<PathBuf> {
        let wanted = |entry: &DirEntry| {
            let name = entry.file_name().to_string_lossy();
            entry.depth() == 0
                || !name.starts_with('.') && !among("node_modules site-packages __pycache__", &name)
        };
        let walk = |root| {
            WalkDir::new(root)
                .follow_links(true)
                .sort_by_file_name()
                .into_iter()
                .filter_entry(wanted)
        };
        let files = starts
            .iter()
            .flat_map(walk)
            .flatten()
            .filter(|it| it.file_type().is_file() && self.is_source(it.path()));
        files.map(|entry| canonical(entry.path())).collect::<BTreeSet<_>>().into_iter().collect()
    }

    /// The Java files that may declare a type of this simple name. They are found without parsing.
    pub fn declaring(&self, name: &str) -> &[PathBuf] {
        let index = self.java_types.get_or_init(|| {
            let mut index = BTreeMap::<String, Vec<PathBuf>>::new();
            for path in self.all() {
                let text = text(&path).unwrap_or_default();
                let stem = path.file_stem().unwrap_or_default().to_string_lossy();
                let code = text.lines().filter(|line| {
                    !line.trim_start().starts_with(['*', '/']) || line.contains("*/")
                });
                let code: Vec<_> = code.flat_map(words).collect();
                let declared = code
                    .windows(2)
                    .filter(|pair| among("class interface enum record", pair[0]))
                    .map(|pair| pair[1]);
                for name in declared.chain([&*stem]).collect::<BTreeSet<_>>() {
                    index.entry(name.into()).or_default().push(path.clone());
                }
            }
            index
        });
        index.get(name).map_or(&[], Vec::as_slice)
    }

    /// What is loaded by importing `module` from a file in `importer`'s place.
    pub fn load(&self, module: &str, importer: &Path) -> Vec<Dependency> {
        match self.language {
            Language::Python => {
                let ends = module
                    .match_indices('.')
                    .map(|(at, _)| at)
                    .filter(|at| !module[..*at].trim_matches('.').is_empty());
                let names = ends.chain([module.len()]).map(|end| &module[..end]);
                names.filter_map(|name| self.python_module(name, importer)).collect()
            }
            Language::Java => words(module)
                .flat_map(|it| self.declaring(it))
                .cloned()
                .map(Dependency::Source)
                .collect(),
            Language::JavaScript => self
                .javascript_module(module, importer.parent().unwrap_or(importer))
                .into_iter()
                .collect(),
        }
    }

    pub fn python_file(&self, name: &str, importer: &Path) -> Option<PathBuf> {
        use python::modules::{compiled, find};
        let from = importer.parent().filter(|_| name.starts_with('.')).map(Path::to_owned);
        self.python_files.get((name.into(), from), || {
            find(name, importer, &self.search)
                .or_else(|| compiled(name, importer, &self.search))
                .map(|it| canonical(&it))
        })
    }

    fn python_module(&self, name: &str, importer: &Path) -> Option<Dependency> {
        let path = self.python_file(name, importer)?;
        match installed(&path) {
            _ if self.is_standard(&path) => None,
            Some(package) => Some(Dependency::Installed(package)),
            None if path.extension().is_some_and(|it| it == "py") => Some(Dependency::Source(path)),
            None => Some(Dependency::Data(path)),
        }
    }

    fn javascript_module(&self, name: &str, folder: &Path) -> Option<Dependency> {
        use javascript::modules::{find, is_built_in, is_relative, is_source, package};
        if is_built_in(name) {
            return None;
        }
        let package = (!is_relative(name)).then(|| package(name, folder)).flatten();
        if let Some((package, _)) = package.filter(|(package, _)| installed(package).is_some()) {
            return Some(Dependency::Installed(package));
        }
        Some(match find(name, folder).map(|path| canonical(&path)) {
            Some(path) if is_source(&path) => Dependency::Source(path),
            Some(path)
                if path
                    .extension()
                    .is_some_and(|it| among("json node wasm", &it.to_string_lossy())) =>
            {
                Dependency::Data(path)
            }
            _ => Dependency::Unknown,
        })
    }

    /// `entries`, with all that loading them can load.
    pub fn closure(&self, mut pending: Vec<Dependency>) -> BTreeSet<Dependency> {
        let (mut found, mut took_all) = (BTreeSet::new(), false);
        while let Some(dependency) = pending.pop() {
            let (true, Dependency::Source(path)) = (found.insert(dependency.clone()), dependency)
            else {
                continue;
            };
            let Some(file) = self.file(&path) else { continue };
            if file.module.imports_anything && !std::mem::replace(&mut took_all, true) {
                pending.extend(self.all().into_iter().map(Dependency::Source));
                let stores = self
                    .search
                    .iter()
                    .cloned()
                    .chain(path.ancestors().map(|it| it.join("node_modules")));
                pending.extend(
                    stores
                        .filter(|it| holds_packages(it) && it.is_dir())
                        .map(Dependency::Installed),
                );
            }
            // What it names may lie outside the roots.
            if file.module.imports_anything && self.language == Language::JavaScript {
                let named = file.digest.strings.iter().flat_map(|name| self.load(name, &path));
                pending.extend(named.filter(|it| *it != Dependency::Unknown));
            }
            pending.extend(file.module.redirects_imports.then_some(Dependency::Unknown));
            if self.language == Language::Java {
                pending.extend(file.digest.names().flat_map(|name| self.load(name, &path)));
                continue;
            }
            for import in &file.module.imports {
                pending.extend(self.load(&import.module, &path));
                if self.language == Language::Python {
                    // What is taken from a package may be a module of it, and `*` takes those that `__all__` lists.
                    let package =
                        self.python_file(&import.module, &path).filter(|_| import.local == "*");
                    let package =
                        package.filter(|it| !self.is_standard(it)).and_then(|it| self.file(&it));
                    for name in
                        import.name.iter().chain(package.iter().flat_map(|it| &it.digest.strings))
                    {
                        pending.extend(
                            self.python_module(&python::modules::join(&import.module, name), &path),
                        );
                    }
                }
            }
        }
        found
    }
}

pub fn canonical(path: &Path) -> PathBuf {
    path.canonicalize().unwrap_or_else(|_| path.to_owned())
}

pub fn holds_packages(folder: &Path) -> bool {
    folder
        .file_name()
        .is_some_and(|it| among("site-packages dist-packages node_modules", &it.to_string_lossy()))
}

/// The package that a path is in, if a package manager put it there.
fn installed(path: &Path) -> Option<PathBuf> {
    path.ancestors().find(|it| it.parent().is_some_and(holds_packages)).map(Path::to_owned)
}

fn text(path: &Path) -> Option<String> {
    decoded(path).map(|(text, _)| text)
}

/// A file's text, and whether it is no UTF-8. Then it is read a byte to a character, so that no byte is lost.
pub fn decoded(path: &Path) -> Option<(String, bool)> {
    let bytes = path.is_file().then(|| fs::read(path).ok())??;
    let raw = |bytes: &[u8]| (bytes.iter().copied().map(char::from).collect(), true);
    Some(String::from_utf8(bytes).map_or_else(|error| raw(error.as_bytes()), |text| (text, false)))
}
