//! Which files of a C++ project go into its driver.
//!
//! An entry of `path` under `[target]` is a folder of headers, a source to compile, or a library to
//! link. The user seldom needs to list sources: a header's source is found by its name.

use std::path::{Path, PathBuf};

use pertinent_binding::TargetConfig;
use pertinent_drive::toolchain::tools;

const SOURCE_EXTENSIONS: [&str; 3] = ["cpp", "cc", "cxx"];

/// The entries of `path`, by kind.
#[derive(Default)]
pub(super) struct SearchPath {
    /// The folders to look for headers in. If none is listed, this has the project's folder.
    pub folders: Vec<PathBuf>,
    pub sources: Vec<PathBuf>,
    pub libraries: Vec<PathBuf>,
}

impl SearchPath {
    pub(super) fn of(target: &TargetConfig, project: &Path) -> SearchPath {
        let mut sorted = SearchPath::default();
        for path in tools::search_path(target, project) {
            let path = path.canonicalize().unwrap_or(path);
            let extension = path.extension().unwrap_or_default();
            if path.is_dir() {
                sorted.folders.push(path);
            } else if SOURCE_EXTENSIONS.iter().any(|&known| extension == known) {
                sorted.sources.push(path);
            } else {
                sorted.libraries.push(path);
            }
        }
        if sorted.folders.is_empty() {
            sorted.folders.push(project.to_owned());
        }
        sorted
    }

    /// The source that has a header's name, if there is one that needs compiling.
    ///
    /// It needs none if it is among the `included` files itself, as the source of a template often
    /// is. A library that the user lists takes the place of all such sources.
    pub(super) fn source_for(&self, header: &Path, included: &[PathBuf]) -> Option<PathBuf> {
        if !self.libraries.is_empty() {
            return None;
        }
        // For `include/net/socket.hpp`, the source may lie beside it, or in another of the folders,
        // as `src/net/socket.cpp` or as `src/socket.cpp`.
        let mut relative_paths: Vec<&Path> =
            self.folders.iter().filter_map(|folder| header.strip_prefix(folder).ok()).collect();
        relative_paths.push(Path::new(header.file_name()?));
        let mut places = vec![header.to_owned()];
        for relative in relative_paths {
            places.extend(self.folders.iter().map(|folder| folder.join(relative)));
        }

        let mut candidates = places
            .iter()
            .flat_map(|place| SOURCE_EXTENSIONS.map(|extension| place.with_extension(extension)));
        let source = candidates.find_map(|candidate| candidate.canonicalize().ok())?;
        let is_included =
            included.iter().any(|file| file.canonicalize().is_ok_and(|real| real == source));
        if is_included { None } else { Some(source) }
    }

    /// The linker's flags by which the driver finds shared libraries when it starts.
    pub(super) fn run_path_flags(&self) -> impl Iterator<Item = String> {
        let folders = self.libraries.iter().filter_map(|library| library.parent());
        folders.map(|folder| format!("-Wl,-rpath,{}", folder.display()))
    }
}

/// The files on the right of a rule for `make`, such as the compiler prints for `-MM`.
pub(super) fn prerequisites(rule: &str) -> Vec<String> {
    let Some((_, files)) = rule.split_once(": ") else { return Vec::new() };
    // An escaped space is part of a name. It is hidden as NUL while the names are split apart.
    let files = files.replace("\\\n", " ").replace("\\ ", "\0");
    let unescape = |file: &str| file.replace('\0', " ").replace("\\#", "#").replace("$$", "$");
    files.split_ascii_whitespace().map(unescape).collect()
}
