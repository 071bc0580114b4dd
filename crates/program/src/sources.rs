//! The files of a project: finding them, parsing each once, and following imports between them.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use walkdir::{DirEntry, WalkDir};

use crate::cache::Cache;
use crate::fingerprint::Digest;
use crate::frontend::Frontend;
use crate::model::SourceModule;
use crate::names::among;
use crate::resolve::Imports;
use crate::tree::SyntaxTree;

/// The names of *package stores*: the folders that package managers install packages into.
const PACKAGE_STORES: &str = "site-packages dist-packages node_modules";

/// The folders, besides hidden folders, that a search for the project's source does not enter.
const SKIPPED_FOLDERS: &str = "node_modules site-packages __pycache__";

/// A source file that has been parsed and read into the model.
pub struct ParsedFile {
    /// The canonical path.
    pub path: PathBuf,
    /// The path as users see it, from the project's folder.
    pub label: String,
    pub tree: SyntaxTree,
    pub module: SourceModule,
    frontend: &'static Frontend,
    digest: OnceLock<Digest>,
}

impl ParsedFile {
    /// The hashes of the file's parts. Mutants and probes need none, so they are made on first use.
    pub fn digest(&self) -> &Digest {
        self.digest.get_or_init(|| Digest::of(self.frontend.fingerprints, self.tree.root()))
    }
}

/// What an import leads to.
#[derive(Clone, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Dependency {
    Source(PathBuf),
    /// The folder or file of an installed package, or a whole package store.
    Installed(PathBuf),
    Data(PathBuf),
    /// Something that may be code, but cannot be read.
    Unknown,
}

/// Where a project's files are, and the files that have been read so far. All paths are canonical.
pub struct ProjectSources {
    pub frontend: &'static Frontend,
    pub imports: Box<dyn Imports>,
    /// The project's folder.
    pub folder: PathBuf,
    /// The folders that hold the project's source.
    pub roots: Vec<PathBuf>,
    /// The further folders and archives that imports resolve in.
    pub libraries: Vec<PathBuf>,
    files: Cache<PathBuf, Option<Arc<ParsedFile>>>,
}

impl ProjectSources {
    pub fn new(
        frontend: &'static Frontend,
        folder: &Path,
        roots: &[PathBuf],
        libraries: &[PathBuf],
    ) -> ProjectSources {
        let roots: Vec<_> = roots.iter().map(|root| canonical(root)).collect();
        let libraries: Vec<_> = libraries.iter().map(|library| canonical(library)).collect();
        ProjectSources {
            frontend,
            imports: (frontend.imports)(&roots, &libraries),
            folder: canonical(folder),
            roots,
            libraries,
            files: Cache::default(),
        }
    }

    /// The file at a path, or `None` if it cannot be read or parsed.
    pub fn file(&self, path: &Path) -> Option<Arc<ParsedFile>> {
        let path = canonical(path);
        self.files.get(path.clone(), || {
            let tree = self.frontend.parse(read_text(&path)?.text)?;
            Some(Arc::new(ParsedFile {
                label: self.label(&path),
                path,
                module: (self.frontend.read_module)(tree.root()),
                tree,
                frontend: self.frontend,
                digest: OnceLock::new(),
            }))
        })
    }

    /// A path as users see it: from the project's folder, with forward slashes.
    pub fn label(&self, path: &Path) -> String {
        let relative = pathdiff::diff_paths(path, &self.folder).unwrap_or_else(|| path.to_owned());
        relative.to_string_lossy().replace('\\', "/")
    }

    /// Whether a file belongs to an installed package or to the standard library.
    pub fn is_library(&self, path: &Path) -> bool {
        installed_package(path).is_some() || self.imports.is_standard(path)
    }

    pub fn is_source(&self, path: &Path) -> bool {
        has_extension(path, self.frontend.extensions)
    }

    /// The roots, and then the project's folder.
    pub fn project_folders(&self) -> impl Iterator<Item = &PathBuf> {
        self.roots.iter().chain([&self.folder])
    }

    /// Every source file under the roots, in the order of their paths.
    pub fn project_files(&self) -> Vec<PathBuf> {
        self.files_under(&self.roots)
    }

    /// The source files that are among `starts` or under them, in the order of their paths.
    pub fn files_under(&self, starts: &[PathBuf]) -> Vec<PathBuf> {
        let is_entered = |entry: &DirEntry| {
            let name = entry.file_name().to_string_lossy();
            entry.depth() == 0 || !(name.starts_with('.') || among(SKIPPED_FOLDERS, &name))
        };

        let mut files = BTreeSet::new();
        for start in starts {
            let walk = WalkDir::new(start).follow_links(true).sort_by_file_name();
            for entry in walk.into_iter().filter_entry(is_entered).flatten() {
                if entry.file_type().is_file() && self.is_source(entry.path()) {
                    files.insert(canonical(entry.path()));
                }
            }
        }
        files.into_iter().collect()
    }

    /// `entries`, with all that loading them can load.
    pub fn import_closure(&self, entries: Vec<Dependency>) -> BTreeSet<Dependency> {
        let mut pending = entries;
        let mut found = BTreeSet::new();
        let mut took_everything = false;

        while let Some(dependency) = pending.pop() {
            if !found.insert(dependency.clone()) {
                continue;
            }
            let Dependency::Source(path) = dependency else { continue };
            let Some(file) = self.file(&path) else { continue };

            if file.module.imports_anything && !took_everything {
                took_everything = true;
                pending.extend(self.everything_importable(&path));
            }
            if file.module.redirects_imports {
                pending.push(Dependency::Unknown);
            }
            pending.extend(self.imports.loaded_by(self, &file));
        }
        found
    }

    /// What a computed import in a file may load: any file of the project, and any package.
    fn everything_importable(&self, importer: &Path) -> Vec<Dependency> {
        let searched = self.roots.iter().chain(&self.libraries).cloned();
        let beside_importer = importer.ancestors().map(|folder| folder.join("node_modules"));
        let stores = searched
            .chain(beside_importer)
            .filter(|folder| is_package_store(folder) && folder.is_dir());

        let files = self.project_files().into_iter().map(Dependency::Source);
        files.chain(stores.map(Dependency::Installed)).collect()
    }
}

/// The canonical form of a path, or the path as it is if nothing is there.
pub fn canonical(path: &Path) -> PathBuf {
    path.canonicalize().unwrap_or_else(|_| path.to_owned())
}

/// Whether a path's extension is in `extensions`, which has spaces between its entries.
pub fn has_extension(path: &Path, extensions: &str) -> bool {
    path.extension().is_some_and(|extension| among(extensions, &extension.to_string_lossy()))
}

/// Whether a package manager installs packages into this folder.
pub fn is_package_store(folder: &Path) -> bool {
    folder.file_name().is_some_and(|name| among(PACKAGE_STORES, &name.to_string_lossy()))
}

/// The package that a path is in, if a package manager put it there.
pub fn installed_package(path: &Path) -> Option<PathBuf> {
    let package = path.ancestors().find(|entry| entry.parent().is_some_and(is_package_store))?;
    Some(package.to_owned())
}

/// The contents of a file.
pub struct FileText {
    pub text: String,
    /// Whether the file is not UTF-8. The text then has a character for each byte, so none is lost.
    pub is_raw: bool,
}

/// `None` if the path is not that of a regular file which can be read.
pub fn read_text(path: &Path) -> Option<FileText> {
    if !path.is_file() {
        return None;
    }
    Some(match String::from_utf8(fs::read(path).ok()?) {
        Ok(text) => FileText { text, is_raw: false },
        Err(error) => {
            let text = error.as_bytes().iter().copied().map(char::from).collect();
            FileText { text, is_raw: true }
        }
    })
}
