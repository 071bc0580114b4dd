//! Fingerprints: a hash of all the code that a binding's call could run.
//!
//! A fingerprint covers the functions that the call reaches by name, in whichever class. It also
//! covers all else in the files that can be loaded, the project's data files, and the installed
//! packages. Paths count from the project's folder, so moving the project changes nothing.
//!
//! Users' histories hold hashes of fingerprints. Any change to what is hashed, or to its order,
//! makes every recorded test run again.
//!
//! Blind spots: methods that a library calls by name on an object whose class has no base from that
//! library, and a data file whose name is computed, if it is outside the project or looks like an
//! output.

mod callbacks;
mod digest;
mod stamp;

use std::collections::{BTreeSet, HashMap};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use xxhash_rust::xxh3::Xxh3;

use crate::cache::Cache;
use crate::model::call_source;
use crate::names::words;
use crate::sources::{Dependency, ParsedFile, ProjectSources};
pub use callbacks::Callbacks;
use digest::NamedFunction;
pub use digest::{Digest, FingerprintRules};

/// The files that mark the folder of a package.
const PACKAGE_MARKERS: [&str; 2] = ["__init__.py", "package.json"];

/// Computes fingerprints, and remembers the work that calls have in common.
pub struct Fingerprints {
    sources: Arc<ProjectSources>,
    /// Recognises the files that pertinent wrote, which are not the program's data.
    pub is_output: fn(&Path) -> bool,
    /// What can be loaded from each set of entry points.
    programs: Cache<BTreeSet<Dependency>, Option<Arc<LoadedProgram>>>,
    /// The hash of each folder of installed packages.
    store_hashes: Cache<PathBuf, u128>,
    /// The hash of the data under each set of folders.
    data_hashes: Cache<BTreeSet<PathBuf>, u128>,
}

/// All that can be loaded from some entry points.
struct LoadedProgram {
    /// The source files, in the order of their labels.
    files: Vec<Arc<ParsedFile>>,
    /// The hash of what goes into every fingerprint.
    common_hash: u128,
    /// The functions of each name.
    functions: HashMap<String, Vec<FunctionId>>,
    /// The names that are reached whatever the call.
    always_reached: Vec<String>,
}

/// A function of a [`LoadedProgram`], by the position of its file and its position in that file.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct FunctionId {
    file: usize,
    index: usize,
}

impl Fingerprints {
    pub fn new(sources: Arc<ProjectSources>) -> Fingerprints {
        Fingerprints {
            sources,
            is_output: |_| false,
            programs: Cache::default(),
            store_hashes: Cache::default(),
            data_hashes: Cache::default(),
        }
    }

    /// The fingerprint of a binding's template, or `None` if some of its code cannot be read.
    pub fn of_call(&self, implementation: &str, template: &str) -> Option<u128> {
        let call = call_source(template);
        let entries = self.entry_points(implementation, &call)?;
        let program = self.programs.get(entries.clone(), || self.load(entries).map(Arc::new))?;
        Some(program.fingerprint(self.sources.frontend.fingerprints, implementation, &call))
    }

    /// What is loaded directly for a call. `None` if its class is neither found nor built in.
    fn entry_points(&self, implementation: &str, call: &str) -> Option<BTreeSet<Dependency>> {
        let sources = &*self.sources;
        let modules = sources.imports.implementation_modules(sources, implementation);
        if modules.is_empty() && !sources.imports.is_built_in(sources, implementation) {
            return None;
        }
        let helpers = sources.imports.loaded_by_call(sources, &modules, call)?;
        Some(modules.into_iter().chain(helpers).collect())
    }

    fn load(&self, entries: BTreeSet<Dependency>) -> Option<LoadedProgram> {
        let mut files = Vec::new();
        let mut stores = BTreeSet::new();
        let mut data_files = BTreeSet::new();
        for dependency in self.sources.import_closure(entries.into_iter().collect()) {
            match dependency {
                Dependency::Source(path) => files.push(self.sources.file(&path)?),
                Dependency::Installed(path) => stores.extend(stamp::reachable_stores(&path)),
                Dependency::Data(path) => {
                    data_files.insert(path);
                }
                Dependency::Unknown => return None,
            }
        }
        files.sort_by(|left, right| left.label.cmp(&right.label));
        let common_hash = self.common_hash(&files, stores, data_files)?;

        let mut functions = HashMap::<_, Vec<_>>::new();
        let mut always_reached = callbacks::called_by_libraries(&self.sources, &files);
        for (position, file) in files.iter().enumerate() {
            always_reached.extend(file.digest().rest.mentions.iter().cloned());
            for (index, function) in file.digest().functions.iter().enumerate() {
                let id = FunctionId { file: position, index };
                functions.entry(function.name.clone()).or_default().push(id);
            }
        }
        Some(LoadedProgram { files, common_hash, functions, always_reached })
    }

    /// Hashes what any call may depend on: packages, data, and the code outside named functions.
    fn common_hash(
        &self,
        files: &[Arc<ParsedFile>],
        stores: BTreeSet<PathBuf>,
        mut data_files: BTreeSet<PathBuf>,
    ) -> Option<u128> {
        // Packages and folders of data have no label, so that their place does not count.
        let mut parts = BTreeSet::new();
        for store in stores {
            let hash = self.store_hashes.get(store.clone(), || stamp::hash_store(&store));
            parts.insert((String::new(), hash));
        }
        parts.insert((String::new(), self.data_hash(files)));

        for file in files {
            parts.insert((file.label.clone(), file.digest().rest.hash));
            data_files.extend(self.files_named_in(file));
        }
        parts.extend(self.abstract_method_parts(files));

        for path in data_files {
            let canonical = path.canonicalize().ok();
            if files.iter().all(|file| canonical.as_ref() != Some(&file.path)) {
                parts.insert((self.sources.label(&path), stamp::hash_data_file(&path)?));
            }
        }
        Some(hash_labelled(parts.iter().map(|(label, hash)| (label.as_str(), *hash))))
    }

    /// Hashes the data in the project, and in the packages that are linked from elsewhere.
    fn data_hash(&self, files: &[Arc<ParsedFile>]) -> u128 {
        let is_package =
            |folder: &&Path| PACKAGE_MARKERS.iter().any(|marker| folder.join(marker).exists());

        let mut folders: BTreeSet<PathBuf> = self.sources.project_folders().cloned().collect();
        for file in files {
            if !file.path.starts_with(&self.sources.folder)
                && let Some(package) = file.path.ancestors().find(is_package)
            {
                folders.insert(package.to_owned());
            }
        }
        let hash = || stamp::hash_data_under(&self.sources, &folders, self.is_output);
        self.data_hashes.get(folders.clone(), hash)
    }

    /// The files that the strings of a source file name, from its folder or from the project's.
    fn files_named_in(&self, file: &ParsedFile) -> BTreeSet<PathBuf> {
        let mut folders = Vec::from_iter(file.path.parent());
        folders.extend(self.sources.project_folders().map(PathBuf::as_path));
        stamp::named_files(&file.digest().strings, &folders)
    }

    /// With abstract methods about, whether an object can be made depends on which methods its
    /// class has, called or not. This then gives each function's name, with 1 if it is abstract.
    fn abstract_method_parts(&self, files: &[Arc<ParsedFile>]) -> Vec<(String, u128)> {
        let mut parts = Vec::new();
        let Some(marker) = self.sources.frontend.fingerprints.abstract_marker() else {
            return parts;
        };
        if !files.iter().any(|file| file.digest().names().any(|name| name == marker)) {
            return parts;
        }

        for file in files {
            for function in &file.digest().functions {
                let label = format!("{}{}.{}", file.label, function.class, function.name);
                let is_abstract = function.part.mentions.contains(marker);
                parts.push((label, if is_abstract { 1 } else { 0 }));
            }
        }
        parts
    }
}

impl LoadedProgram {
    fn function(&self, id: FunctionId) -> &NamedFunction {
        &self.files[id.file].digest().functions[id.index]
    }

    fn fingerprint(&self, rules: &dyn FingerprintRules, implementation: &str, call: &str) -> u128 {
        let mut reached = Vec::from_iter(self.reached_functions(rules, implementation, call));
        // Moving a function changes nothing, unless it passes another function of the same name.
        reached.sort_by_key(|&id| {
            let function = self.function(id);
            (&self.files[id.file].label, &function.class, &function.name)
        });

        let mut parts = vec![(implementation, 0), (call, self.common_hash)];
        for id in reached {
            let function = self.function(id);
            parts.push((&self.files[id.file].label, 0));
            parts.push((&function.class, function.part.hash));
        }
        hash_labelled(parts)
    }

    /// The functions whose names the call mentions, or a function that it reaches does. If any of
    /// that code looks members up by computed names, then every function is reached.
    fn reached_functions(
        &self,
        rules: &dyn FingerprintRules,
        implementation: &str,
        call: &str,
    ) -> BTreeSet<FunctionId> {
        let mut pending: Vec<&str> = self.always_reached.iter().map(String::as_str).collect();
        // The implementation may itself be a function.
        pending.extend(words(implementation).last());
        pending.extend(words(call));

        let mut is_reflective = rules.is_reflective_call(call)
            || self.files.iter().any(|file| file.digest().rest.is_reflective);
        let mut reached = BTreeSet::new();
        while let Some(name) = pending.pop() {
            let Some(namesakes) = self.functions.get(name) else { continue };
            for &id in namesakes {
                if reached.insert(id) {
                    let part = &self.function(id).part;
                    is_reflective |= part.is_reflective;
                    pending.extend(part.mentions.iter().map(String::as_str));
                }
            }
        }

        if is_reflective {
            reached.extend(self.functions.values().flatten());
        }
        reached
    }
}

/// Combines a sequence of hashes, each with a label, into one hash.
fn hash_labelled<'a>(parts: impl IntoIterator<Item = (&'a str, u128)>) -> u128 {
    let mut hasher = Xxh3::new();
    for (label, hash) in parts {
        hasher.update(label.as_bytes());
        hasher.update(&[0]);
        hasher.update(&hash.to_le_bytes());
    }
    hasher.digest128()
}
