//! Writes the Cargo package that the driver is built in.
//!
//! The package depends on each crate under `path`, and on each entry of `dependencies`. Its library
//! is the driver's runtime. Its binary starts empty, and is replaced before each build.

use std::fs;
use std::path::{Path, PathBuf};

use pertinent_binding::{Located, TargetConfig};
use pertinent_drive::toolchain::store::{NamedText, Store};
use pertinent_drive::toolchain::{Errors, set_up_error};
use toml::{Table, Value, toml};

/// The source file of the package's binary.
pub(super) const MAIN: &str = "main.rs";

const RUNTIME: &[NamedText] = crate::embedded!("rust/src":
    "arguments.rs", "captured.rs", "channel.rs", "json.rs", "lib.rs", "native.rs", "objects.rs",
    "outcome.rs", "results.rs", "session.rs", "shapes.rs", "wrappers.rs",
);

/// One entry of the manifest's `[dependencies]`.
struct Dependency {
    name: String,
    settings: Table,
}

/// Writes the package unless it exists, and returns its folder. Cargo keeps what it builds there.
pub(super) fn write(target: &TargetConfig, project: &Path) -> Result<PathBuf, Errors> {
    let mut dependencies = Table::new();
    for path in &target.path {
        if let Some(Dependency { name, settings }) = local_crate(path, project)? {
            dependencies.insert(name, settings.into());
        }
    }
    for entry in &target.dependencies {
        let Dependency { name, settings } = published_crate(entry)?;
        dependencies.insert(name, settings.into());
    }
    let lock_file = users_lock_file(&dependencies);

    // The empty `workspace` keeps the package out of any workspace of the project around it.
    let manifest = toml! {
        dependencies = dependencies
        package = { name = "pertinent-driver", version = "0.0.0", edition = "2021" }
        lib = { path = "lib.rs" }
        bin = [{ name = "driver", path = MAIN }]
        profile = { dev = { debug = false, incremental = false } }
        workspace = {}
    }
    .to_string();

    let mut files = RUNTIME.to_vec();
    files.extend([("Cargo.toml", manifest.as_str()), (MAIN, ""), (".gitignore", "*\n")]);
    if let Some(text) = &lock_file {
        files.push(("Cargo.lock", text));
    }
    Store::of_project(project, "cargo").folder_with(&files)
}

/// The package in a folder that `path` lists, if that folder has one.
fn local_crate(path: &Located<String>, project: &Path) -> Result<Option<Dependency>, Errors> {
    // Collecting the components drops each `.` from the path.
    let folder: PathBuf = project.join(&path.value).components().collect();
    let Ok(text) = fs::read_to_string(folder.join("Cargo.toml")) else { return Ok(None) };
    let manifest = text.parse::<Table>().map_err(|error| {
        let message = format!("`{}/Cargo.toml` cannot be read: {}", path.value, error.message());
        vec![set_up_error(path.span, message).help("correct it, so that `cargo build` works")]
    })?;

    let name = manifest.get("package").and_then(|package| package.get("name"));
    let Some(name) = name.and_then(Value::as_str) else { return Ok(None) };
    let folder = folder.to_string_lossy().into_owned();
    Ok(Some(Dependency { name: name.to_owned(), settings: toml! { path = folder } }))
}

/// The crate in an entry of `dependencies`, which is written as `name@version feature feature`.
fn published_crate(Located { value: text, span }: &Located<String>) -> Result<Dependency, Errors> {
    let mut words = text.split_whitespace();
    let Some((name, version)) = words.next().and_then(|first| first.split_once('@')) else {
        let error = set_up_error(*span, format!("`{text}` has no version"));
        return Err(vec![error.help("write it as in `lru@0.12.5`, with any features after it")]);
    };
    // A user who names a release wants to test that very one, where Cargo would take a later one.
    let is_one_release = version.starts_with(|first: char| first.is_ascii_digit())
        && version.matches('.').count() >= 2;
    let version = if is_one_release { format!("={version}") } else { version.to_owned() };
    let features: Vec<&str> = words.collect();
    let settings = toml! { version = version features = features };
    Ok(Dependency { name: name.to_owned(), settings })
}

/// The text of the first `Cargo.lock` in or above one of the user's crates. With it, the crate is
/// tested against the versions that it is locked to.
fn users_lock_file(dependencies: &Table) -> Option<String> {
    let crates = dependencies.values().filter_map(|settings| settings.get("path")?.as_str());
    let mut folders = crates.flat_map(|folder| Path::new(folder).ancestors());
    folders.find_map(|folder| fs::read_to_string(folder.join("Cargo.lock")).ok())
}
