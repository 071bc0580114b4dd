//! The package that the driver is built in. Its library is the driver's runtime.

use std::fs;
use std::path::{Path, PathBuf};

use pertinent_binding::{Located, Target};
use pertinent_drive::toolchain::Errors;
use pertinent_drive::toolchain::set_up_error;
use pertinent_drive::toolchain::store::{Store, unpack};
use toml::{Table, Value, toml};

pub(super) const MAIN: &str = "main.rs";

const RUNTIME: &[(&str, &str)] = crate::embedded!("rust/src":
    "arguments.rs", "captured.rs", "channel.rs", "json.rs", "lib.rs", "native.rs", "objects.rs", "outcome.rs",
    "results.rs", "session.rs", "shapes.rs", "wrappers.rs",
);

/// The name and the table of a dependency that is written as `name@version feature feature`.
fn published(Located { value: text, span }: &Located<String>) -> Result<(String, Table), Errors> {
    let mut words = text.split_whitespace();
    let Some((name, version)) = words.next().and_then(|first| first.split_once('@')) else {
        let error = set_up_error(*span, format!("`{text}` has no version"));
        return Err(vec![error.help("write it as in `lru@0.12.5`, with any features after it")]);
    };
    let is_whole =
        version.starts_with(|c: char| c.is_ascii_digit()) && version.matches('.').count() >= 2;
    let version = if is_whole { format!("={version}") } else { version.to_owned() };
    let features: Vec<&str> = words.collect();
    Ok((name.to_owned(), toml! { version = version features = features }))
}

/// The name and the table of the package in a folder, if that has one.
fn local(path: &Located<String>, project: &Path) -> Result<Option<(String, Table)>, Errors> {
    let folder: PathBuf = project.join(&path.value).components().collect();
    let Ok(text) = fs::read_to_string(folder.join("Cargo.toml")) else { return Ok(None) };
    let manifest = text.parse::<Table>().map_err(|error| {
        let error = set_up_error(
            path.span,
            format!("`{}/Cargo.toml` cannot be read: {}", path.value, error.message()),
        );
        vec![error.help("correct it, so that `cargo build` works")]
    })?;
    let name =
        manifest.get("package").and_then(|package| package.get("name")).and_then(Value::as_str);
    let folder = folder.to_string_lossy().into_owned();
    Ok(name.map(|name| (name.to_owned(), toml! { path = folder })))
}

/// Returns its folder, where cargo also keeps what it builds.
pub(super) fn write(target: &Target, project: &Path) -> Result<PathBuf, Errors> {
    let local = target.path.iter().filter_map(|path| local(path, project).transpose());
    let dependencies = local.chain(target.dependencies.iter().map(published));
    let dependencies = dependencies
        .map(|own| own.map(|(name, table)| (name, table.into())))
        .collect::<Result<Table, _>>()?;
    // The user's crate is tested with the versions that it is locked to.
    let crates = dependencies.values().filter_map(|own| own.get("path")?.as_str());
    let locked = crates
        .flat_map(|own| Path::new(own).ancestors())
        .find_map(|own| fs::read_to_string(own.join("Cargo.lock")).ok());
    let manifest = toml! {
        dependencies = dependencies
        package = { name = "pertinent-driver", version = "0.0.0", edition = "2021" }
        lib = { path = "lib.rs" }
        bin = [{ name = "driver", path = MAIN }]
        profile = { dev = { debug = false, incremental = false } }
        workspace = {}
    }
    .to_string();
    let mut files =
        [RUNTIME, &[("Cargo.toml", &manifest), (MAIN, ""), (".gitignore", "*\n")]].concat();
    files.extend(locked.as_deref().map(|locked| ("Cargo.lock", locked)));
    Store::of_project(project, "cargo").folder(&files, |folder| unpack(folder, &files).map(drop))
}
