//! Follows JavaScript's imports and exports, to what they load and to the classes that they name.
//!
//! `pertinent.toml` spells a class as `./file.js#Name`. Without the `#`, it is the default export.

use std::path::Path;
use std::sync::Arc;

use super::module::{EXPORT_PREFIX, exported};
use super::{FRONTEND, JavaScript, packages};
use crate::model::{ModuleImport, PLACEHOLDER_PREFIX};
use crate::names::{among, join_dotted, split_first};
use crate::resolve::{ClassLocation, ClassResolver, Imports, NameBinding};
use crate::sources::{
    Dependency, ParsedFile, ProjectSources, canonical, has_extension, installed_package,
};
use crate::tree::SyntaxNode;

/// The global names that a binding is likely to use.
const GLOBALS: &str = "Array Map Set WeakMap WeakSet Object String Number BigInt Boolean Symbol \
    Date Math JSON Promise Error RegExp URLSearchParams Uint8Array Buffer undefined NaN Infinity \
    structuredClone";

impl Imports for JavaScript {
    fn implementation_modules(
        &self,
        sources: &ProjectSources,
        implementation: &str,
    ) -> Vec<Dependency> {
        let (specifier, _) = split_implementation(implementation);
        let mut found = sources.project_folders().filter_map(|folder| load(specifier, folder));
        Vec::from_iter(found.find(|dependency| *dependency != Dependency::Unknown))
    }

    fn is_built_in(&self, _: &ProjectSources, implementation: &str) -> bool {
        implementation.starts_with("node:") || among(GLOBALS, split_first(implementation).0)
    }

    /// A name that the call does not get from its implementation's module comes from the project's
    /// `imports`, which could be any file.
    fn loaded_by_call(
        &self,
        sources: &ProjectSources,
        modules: &[Dependency],
        call: &str,
    ) -> Option<Vec<Dependency>> {
        let tree = FRONTEND.parse(call.to_owned())?;
        let nodes = tree.root().descendants();
        let is_known = |name: &str| {
            name.starts_with(PLACEHOLDER_PREFIX)
                || among(GLOBALS, name)
                || modules.iter().any(|module| has_export(sources, module, name))
                || nodes.iter().any(|&node| node.text() == name && is_declaration(node))
        };

        if nodes.iter().all(|node| !node.is("identifier") || is_known(node.text())) {
            return Some(Vec::new());
        }
        Some(sources.project_files().into_iter().map(Dependency::Source).collect())
    }

    fn loaded_by(&self, _: &ProjectSources, file: &ParsedFile) -> Vec<Dependency> {
        let folder = file.path.parent().unwrap_or(&file.path);
        let imports = file.module.imports.iter();
        let mut loaded: Vec<_> =
            imports.filter_map(|import| load(&import.module, folder)).collect();

        // A computed import may be of any of the file's strings, even from outside the project.
        if file.module.imports_anything {
            let named = file.digest().strings.iter().filter_map(|string| load(string, folder));
            loaded.extend(named.filter(|dependency| *dependency != Dependency::Unknown));
        }
        loaded
    }

    fn find_implementation(
        &self,
        resolver: &mut ClassResolver,
        name: &str,
    ) -> Option<ClassLocation> {
        let (specifier, export) = split_implementation(name);
        let mut folders = resolver.sources.project_folders();
        let path = folders.find_map(|folder| packages::find_file(specifier, folder))?;
        find_export(resolver, &path, export)
    }

    fn find_in_file(
        &self,
        resolver: &mut ClassResolver,
        file: &Arc<ParsedFile>,
        name: &str,
    ) -> Option<ClassLocation> {
        match resolver.binding(file, name.trim_end_matches(".prototype")) {
            NameBinding::Bound(class) => class,
            // `export * from ..` passes exports on, and binds no variable.
            NameBinding::Unbound => {
                resolver.through_wildcards(file, name.strip_prefix(EXPORT_PREFIX)?)
            }
        }
    }

    fn find_imported(
        &self,
        resolver: &mut ClassResolver,
        file: &ParsedFile,
        import: &ModuleImport,
        name: &str,
    ) -> Option<ClassLocation> {
        let path = packages::find_file(&import.module, file.path.parent()?)?;
        find_export(resolver, &path, &join_dotted(import.name.as_deref().unwrap_or(""), name))
    }
}

/// The module of an implementation, and the name of the export.
fn split_implementation(implementation: &str) -> (&str, &str) {
    implementation.rsplit_once('#').unwrap_or((implementation, "default"))
}

/// The class that a file exports under a dotted name. An empty name means the module itself.
fn find_export(resolver: &mut ClassResolver, path: &Path, name: &str) -> Option<ClassLocation> {
    let file = resolver.sources.file(path)?;
    // To an ES module, all of `module.exports` is the default export.
    let name =
        if name.is_empty() { "default" } else { name.strip_prefix("default.").unwrap_or(name) };
    resolver.in_file(&file, &exported(name))
}

/// What an import in a file of `folder` loads. `None` if the module is built into Node.
fn load(specifier: &str, folder: &Path) -> Option<Dependency> {
    if packages::is_built_in(specifier) {
        return None;
    }
    // A package that is only linked into `node_modules` is read as source.
    if !packages::is_path(specifier)
        && let Some(package) = packages::find_package(specifier, folder)
        && installed_package(&package).is_some()
    {
        return Some(Dependency::Installed(package));
    }
    Some(match packages::find_file(specifier, folder).map(|path| canonical(&path)) {
        Some(path) if has_extension(&path, FRONTEND.extensions) => Dependency::Source(path),
        Some(path) if has_extension(&path, "json node wasm") => Dependency::Data(path),
        _ => Dependency::Unknown,
    })
}

/// Whether a module is a source file that itself exports something under a name.
fn has_export(sources: &ProjectSources, module: &Dependency, name: &str) -> bool {
    let Dependency::Source(path) = module else { return false };
    let Some(file) = sources.file(path) else { return false };
    let export = exported(name);
    file.module.aliases.iter().any(|alias| alias.name == export)
}

/// Whether a node is where a variable or a parameter gets its name.
fn is_declaration(node: SyntaxNode) -> bool {
    matches!(
        node.role(),
        ("variable_declarator", "name") | ("formal_parameters" | "arrow_function", _)
    )
}
