//! Everything that is particular to one language of the program under test. Internal to
//! `pertinent`.
//!
//! Each language has a folder, whose `mod.rs` states the language's [`Support`]. The folder holds:
//!
//! - a *dialect*, which spells values and statements for reports and exported tests;
//! - a *toolchain*, which finds the language's tools, and builds and launches its driver;
//! - an *exporter*, which writes tests for the language's usual test runner.
//!
//! To add a language, write its folder and list it in [`LANGUAGES`]. Its driver, which is the
//! process that makes the calls, goes under `drivers/` at the root of the repository.

mod command;
mod cpp;
mod java;
mod node;
mod python;
mod rust;

use std::io;
use std::path::Path;
use std::process::Command;

use pertinent_binding::source::text::enumerated;
use pertinent_binding::{Language, TargetConfig};
use pertinent_drive::toolchain::{Errors, FindToolchain, Toolchain};
use pertinent_drive::{PrepareCommand, ReplicaFolders};
use pertinent_report::export::Framework;

/// Every language, in the order in which messages list them. Examples in messages use the first.
pub static LANGUAGES: &[&Support] = &[
    &python::SUPPORT,
    &java::SUPPORT,
    &node::SUPPORT,
    &rust::SUPPORT,
    &cpp::SUPPORT,
    &command::SUPPORT,
];

/// What the tool can do with programs in one language.
pub struct Support {
    pub language: Language,
    pub find_toolchain: FindToolchain,
    /// The kinds of test file that can be exported. The first is the default.
    pub frameworks: &'static [Framework],
    /// The driver can explore a class that has no specification.
    pub can_be_explored: bool,
    /// The parser that reads the program's source, for fingerprints and for a subclass's changes.
    pub parser: Option<pertinent_program::SourceLanguage>,
    /// `None` if the source cannot be mutated, measured for coverage or analysed.
    pub mutation: Option<MutationSupport>,
}

/// What `mutate`, `coverage` and `analyze` need to know in order to find and to change source.
pub struct MutationSupport {
    /// The extension of a source file, without its dot.
    pub extension: &'static str,
    /// The file whose presence makes a folder a package, which is imported from its parent folder.
    pub package_marker: Option<&'static str>,
    /// The subfolders that join the search path of a project that has no `pertinent.toml`.
    pub source_folders: &'static [&'static str],
    /// A bound class may lie among the installed libraries, which are source as well.
    pub libraries_are_source: bool,
    /// A file is loaded only if it is imported, so a run may never see that the file is broken.
    pub loads_files_on_demand: bool,
    /// The text of a file that fails when it is compiled or loaded.
    pub broken_source: &'static str,
    /// Coverage probes load their runtime from the disk. Otherwise it is compiled with the program.
    pub loads_probe_runtime_from_disk: bool,
    /// Sets the environment of the user's test command, so that it loads the changed source.
    pub prepare_test_command: Option<PrepareCommand>,
    /// The next step when the project does not compile with the toolchain alone.
    pub build_advice: Option<&'static str>,
}

/// Every language, in the order of [`LANGUAGES`].
pub fn all() -> Vec<Language> {
    matching(|_| true)
}

/// The languages whose support meets a condition.
pub fn matching(condition: impl Fn(&Support) -> bool) -> Vec<Language> {
    LANGUAGES.iter().filter(|support| condition(support)).map(|support| support.language).collect()
}

/// The languages that can be explored.
pub fn explorable() -> Vec<Language> {
    matching(|support| support.can_be_explored)
}

/// The languages whose source can be mutated, measured for coverage and analysed.
pub fn mutable() -> Vec<Language> {
    matching(|support| support.mutation.is_some())
}

/// The language that has a name or an alias, in any case.
pub fn named(name: &str) -> Option<Language> {
    LANGUAGES.iter().map(|support| support.language).find(|language| language.is_called(name))
}

/// The names of some languages as a phrase, such as `` `a`, `b` or `c` `` for the conjunction `or`.
pub fn quoted_names(languages: &[Language], conjunction: &str) -> String {
    let names: Vec<String> =
        languages.iter().map(|language| format!("`{}`", language.name)).collect();
    enumerated(&names, conjunction)
}

/// The names of some languages as a flag's help shows them, such as `a|b|c`.
pub fn choices(languages: &[Language]) -> &'static str {
    let names: Vec<&str> = languages.iter().map(|language| language.name).collect();
    // The parser of the command line keeps only static texts, and it is built once.
    names.join("|").leak()
}

/// A language's entry in [`LANGUAGES`].
pub fn support(language: Language) -> &'static Support {
    let entry = LANGUAGES.iter().find(|support| support.language == language);
    entry.expect("every language comes from the table")
}

/// The kinds of test file that can be exported, for all languages.
pub fn frameworks() -> impl Iterator<Item = &'static Framework> {
    LANGUAGES.iter().flat_map(|support| support.frameworks)
}

/// The toolchain of the target's language. This is the [`FindToolchain`] to give to `drive`.
pub fn find_toolchain(target: &TargetConfig, folder: &Path) -> Result<Box<dyn Toolchain>, Errors> {
    (support(target.language).find_toolchain)(target, folder)
}

/// Is a folder marked as a package of any language?
pub fn is_package(folder: &Path) -> bool {
    let mut markers =
        LANGUAGES.iter().filter_map(|support| support.mutation.as_ref()?.package_marker);
    markers.any(|marker| folder.join(marker).exists())
}

/// Prepares a user's test command for the tools of every language, since it may start any of them.
/// This is the [`PrepareCommand`] to give to `drive`.
pub fn prepare_test_command(command: &mut Command, folders: &ReplicaFolders) -> io::Result<()> {
    for mutation in LANGUAGES.iter().filter_map(|support| support.mutation.as_ref()) {
        if let Some(prepare) = mutation.prepare_test_command {
            prepare(command, folders)?;
        }
    }
    Ok(())
}

/// A line of source that brings a name into scope.
pub(crate) struct ImportLine {
    /// The name or the entry in `pertinent.toml` that needs the line.
    pub needed_by: String,
    pub line: String,
}

/// Embeds files from a folder of `drivers/`, each as its name and its text.
macro_rules! embedded {
    ($folder:literal: $($name:literal),+ $(,)?) => {
        &[$((
            $name,
            include_str!(concat!(
                env!("CARGO_MANIFEST_DIR"), "/../../drivers/", $folder, "/", $name
            )),
        )),+]
    };
}
pub(crate) use embedded;
