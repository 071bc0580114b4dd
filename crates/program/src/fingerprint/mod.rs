//! A hash of all the code that a call could run.
//!
//! It covers the functions that the call reaches by name, in whichever class, and all else in the files that can be
//! loaded, the project's data files and the installed packages. Paths count from the project's folder, so that moving the project changes nothing.
//!
//! Blind spots: methods that a library calls by name on an object whose class has no base from it, and a data file
//! whose name is computed, if it is outside the project or looks like an output.

mod digest;
mod stamp;

use std::collections::{BTreeSet, HashMap};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use xxhash_rust::xxh3::Xxh3;

use crate::Language;
use crate::lineage::{Ancestor, Lineages};
use crate::resolve::{classes, reference};
use crate::sources::{Dependency, File, Sources};
use crate::tree::{Tree, among, last_name, words};
pub use digest::Digest;

/// Python's modules that may have no file, or whose folder may not be given.
const PYTHON_MODULES: &str = "builtins collections queue heapq array itertools decimal fractions datetime io threading \
    asyncio list dict set frozenset str bytearray tuple int";
const JAVASCRIPT_GLOBALS: &str = "Array Map Set WeakMap WeakSet Object String Number BigInt Boolean Symbol Date Math JSON \
    Promise Error RegExp URLSearchParams Uint8Array Buffer undefined NaN Infinity structuredClone";
/// Library types that call only the listed methods of a subclass, besides those that every class has.
const CALLBACKS: [(&str, &str); 6] = [
    ("list tuple set frozenset deque ValueError KeyError IndexError RuntimeError NamedTuple", ""),
    ("dict defaultdict OrderedDict", "keys items"),
    (
        "Error RuntimeException Exception",
        "getMessage getLocalizedMessage getCause fillInStackTrace message name",
    ),
    ("Iterable", "iterator forEach spliterator"),
    ("Iterator", "hasNext next remove forEachRemaining"),
    ("Comparator", "compare reversed"),
];

/// What is loaded to get an implementation.
pub fn modules_of(sources: &Sources, implementation: &str) -> Vec<Dependency> {
    if sources.language != Language::JavaScript {
        return sources.load(implementation, Path::new(""));
    }
    let folders = sources.roots.iter().chain([&sources.folder]);
    let mut found =
        folders.map(|folder| sources.load(reference(implementation).0, &folder.join("index.js")));
    found.find(|it| !it.is_empty() && *it != [Dependency::Unknown]).unwrap_or_default()
}

fn is_built_in(sources: &Sources, implementation: &str) -> bool {
    let first = implementation.split('.').next().unwrap_or_default();
    match sources.language {
        Language::Python => {
            let file = sources.python_file(first, Path::new(""));
            among(PYTHON_MODULES, first) || file.is_some_and(|path| sources.is_standard(&path))
        }
        Language::Java => {
            among("java javax", first)
                || sources.search.iter().any(|it| it.extension().is_some_and(|it| it == "jar"))
        }
        Language::JavaScript => {
            implementation.starts_with("node:") || among(JAVASCRIPT_GLOBALS, first)
        }
    }
}

/// What a call loads by itself, with its implementation. `None` if that is neither found nor built in.
pub fn entries(
    sources: &Sources,
    implementation: &str,
    call: &str,
) -> Option<BTreeSet<Dependency>> {
    let mut entries: BTreeSet<_> = modules_of(sources, implementation).into_iter().collect();
    if entries.is_empty() && !is_built_in(sources, implementation) {
        return None;
    }
    if sources.language != Language::JavaScript {
        let names = call.split(|c: char| !c.is_alphanumeric() && c != '_' && c != '.');
        let names = names.filter(|name| {
            !name.is_empty() && !name.starts_with('.') && !name.starts_with("pertinent_")
        });
        entries.extend(names.flat_map(|name| sources.load(name, Path::new(""))));
        return Some(entries);
    }
    // A name that the implementation's module does not have comes from `imports`, which could be any file.
    let file = |entry: &Dependency| {
        if let Dependency::Source(path) = entry { sources.file(path) } else { None }
    };
    let files: Vec<_> = entries.iter().filter_map(file).collect();
    let is_export = |name: &str| {
        files
            .iter()
            .any(|it| it.module.aliases.iter().any(|it| it.0 == crate::model::exported(name)))
    };
    let tree = Tree::parse(sources.language, call)?;
    let nodes = tree.root().descendants();
    let is_declared = |name: &str| {
        let declares = |role| {
            matches!(
                role,
                ("variable_declarator", "name") | ("formal_parameters" | "arrow_function", _)
            )
        };
        nodes.iter().any(|it| it.text() == name && declares(it.role()))
    };
    let is_known = |name: &str| {
        name.starts_with("pertinent_")
            || among(JAVASCRIPT_GLOBALS, name)
            || is_export(name)
            || is_declared(name)
    };
    if nodes.iter().any(|node| node.kind() == "identifier" && !is_known(node.text())) {
        entries.extend(sources.all().into_iter().map(Dependency::Source));
    }
    Some(entries)
}

/// All that can be loaded from some entries.
pub struct Program {
    language: Language,
    files: Vec<Arc<File>>,
    /// The hash of what goes into every fingerprint.
    common: u128,
    /// The functions of each name, as positions of the file and in it.
    functions: HashMap<String, Vec<(usize, usize)>>,
    /// The names that are reached whatever the call.
    always: Vec<String>,
}

impl Program {
    pub fn load(sources: &Sources, entries: BTreeSet<Dependency>) -> Option<Program> {
        let (mut files, mut hashes, mut data) = (Vec::new(), BTreeSet::new(), BTreeSet::new());
        let mut stores = BTreeSet::new();
        for dependency in sources.closure(entries.into_iter().collect()) {
            match dependency {
                Dependency::Source(path) => files.push(sources.file(&path)?),
                Dependency::Installed(path) => stores.extend(stamp::stores(&path)),
                Dependency::Data(path) => drop(data.insert(path)),
                Dependency::Unknown => return None,
            }
        }
        files.sort_by(|left, right| left.label.cmp(&right.label));
        for store in stores {
            hashes.insert((
                String::new(),
                sources.stamps.get([store.clone()].into(), || stamp::store(&store)),
            ));
        }
        // A package that is linked from elsewhere has its data there.
        let is_package = |folder: &&Path| {
            ["__init__.py", "package.json"].iter().any(|it| folder.join(it).exists())
        };
        let is_own = |file: &File| file.path.starts_with(&sources.folder);
        let packages = files
            .iter()
            .filter(|it| !is_own(it))
            .filter_map(|it| it.path.ancestors().find(is_package));
        let mut homes: BTreeSet<PathBuf> =
            sources.roots.iter().chain([&sources.folder]).cloned().collect();
        homes.extend(packages.map(Path::to_owned));
        hashes.insert((
            String::new(),
            sources.stamps.get(homes.clone(), || stamp::data_under(sources, &homes)),
        ));
        // With abstract methods about, whether an object can be made depends on which methods its class has.
        let counts_names =
            files.iter().any(|file| file.digest.names().any(|name| name == "abstractmethod"));
        let (mut functions, mut always) = (HashMap::<_, Vec<_>>::new(), Vec::new());
        let mut lineages = Lineages::default();
        for (position, file) in files.iter().enumerate() {
            hashes.insert((file.label.clone(), file.digest.rest.hash));
            always.extend(file.digest.rest.mentions.iter().cloned());
            always.extend(called_by_libraries(sources, file, &mut lineages));
            let folders: Vec<_> = file
                .path
                .parent()
                .into_iter()
                .chain(sources.roots.iter().map(PathBuf::as_path))
                .chain([&*sources.folder])
                .collect();
            data.extend(stamp::named_files(&file.digest.strings, &folders));
            for (index, function) in file.digest.functions.iter().enumerate() {
                functions.entry(function.name.clone()).or_default().push((position, index));
                if counts_names {
                    let is_abstract = function.part.mentions.contains("abstractmethod");
                    hashes.insert((
                        format!("{}{}.{}", file.label, function.class, function.name),
                        is_abstract.into(),
                    ));
                }
            }
        }
        for path in data.into_iter().filter(|path| {
            files.iter().all(|file| path.canonicalize().ok().as_ref() != Some(&file.path))
        }) {
            hashes.insert((sources.label(&path), stamp::data(&path)?));
        }
        let common = hash(hashes.iter().map(|(label, hash)| (&**label, *hash)));
        Some(Program { language: sources.language, files, common, functions, always })
    }

    pub fn fingerprint(&self, implementation: &str, call: &str) -> u128 {
        let mut pending: Vec<&str> = self
            .always
            .iter()
            .map(String::as_str)
            .chain(words(implementation).last())
            .chain(words(call))
            .collect();
        let mut dynamic = words(call).any(|word| digest::looks_up(self.language, word))
            || self.language == Language::JavaScript
                && call.contains(&format!("{}[", crate::model::SELF))
            || self.files.iter().any(|file| file.digest.rest.dynamic);
        let mut reached = BTreeSet::new();
        while let Some(name) = pending.pop() {
            for &(file, index) in
                self.functions.get(name).into_iter().flatten().filter(|it| reached.insert(**it))
            {
                let part = &self.files[file].digest.functions[index].part;
                dynamic |= part.dynamic;
                pending.extend(part.mentions.iter().map(String::as_str));
            }
        }
        if dynamic {
            reached.extend(self.functions.values().flatten());
        }
        // Moving a function changes nothing, unless it passes another of the same name.
        let mut parts: Vec<_> = reached
            .into_iter()
            .map(|(file, index)| (&self.files[file], &self.files[file].digest.functions[index]))
            .collect();
        parts.sort_by_key(|(file, function)| (&file.label, &function.class, &function.name));
        let parts = parts.into_iter().flat_map(|(file, function)| {
            [(&*file.label, 0), (&*function.class, function.part.hash)]
        });
        hash([(implementation, 0), (call, self.common)].into_iter().chain(parts))
    }
}

fn hash<'a>(parts: impl Iterator<Item = (&'a str, u128)>) -> u128 {
    let mut hasher = Xxh3::new();
    for (label, hash) in parts {
        hasher.update(label.as_bytes());
        hasher.update(&[0]);
        hasher.update(&hash.to_le_bytes());
    }
    hasher.digest128()
}

/// The methods that a base, decorator or metaclass from a library could call without the project naming them.
fn called_by_libraries(
    sources: &Sources,
    file: &Arc<File>,
    lineages: &mut Lineages,
) -> Vec<String> {
    let mut names = Vec::new();
    for class in classes(file) {
        let lineage = lineages.work_out(sources, &class, 0);
        let mut open = lineage.is_none();
        let lineage = lineage.unwrap_or_else(|| vec![Ancestor::Source(class)]);
        for ancestor in &lineage {
            match ancestor {
                // The abstract collections call back only from their own methods.
                Ancestor::Source(class) if class.file.path.ends_with("_collections_abc.py") => {
                    names.extend(
                        class.members.iter().flat_map(|it| &it.body.uses).map(|it| it.name.clone()),
                    );
                }
                Ancestor::Source(class) if sources.is_library(&class.file.path) => open = true,
                Ancestor::Source(class) => open |= class.doubt.is_some(),
                Ancestor::Foreign { name, .. } => {
                    match CALLBACKS.iter().find(|it| among(it.0, last_name(name))) {
                        Some((_, callbacks)) => names.extend(words(callbacks).map(String::from)),
                        None => open = true,
                    }
                }
            }
        }
        let members = lineage.iter().filter_map(Ancestor::class).flat_map(|class| &class.members);
        names.extend(
            members.filter(|member| open && !member.bound).map(|member| member.name.clone()),
        );
    }
    // The bases of a class that the model lacks, such as one made by an expression, are not known.
    let is_modelled = |class: &str| {
        class.is_empty() || file.module.classes.iter().any(|it| class[1..] == it.name)
    };
    names.extend(
        file.digest.functions.iter().filter(|it| !is_modelled(&it.class)).map(|it| it.name.clone()),
    );
    names
}
