//! Which files of a project go into its driver.

use std::path::{Path, PathBuf};

use pertinent_binding::Target;
use pertinent_drive::toolchain::tools;

const SOURCES: [&str; 3] = ["cpp", "cc", "cxx"];

/// The entries of `path`, by kind.
#[derive(Default)]
pub(super) struct Paths {
    pub folders: Vec<PathBuf>,
    pub sources: Vec<PathBuf>,
    pub libraries: Vec<PathBuf>,
}

impl Paths {
    pub(super) fn of(target: &Target, project: &Path) -> Paths {
        let mut paths = Paths::default();
        for path in tools::search_path(target, project) {
            let path = path.canonicalize().unwrap_or(path);
            match path.extension() {
                _ if path.is_dir() => paths.folders.push(path),
                Some(extension) if SOURCES.iter().any(|own| extension == *own) => {
                    paths.sources.push(path)
                }
                _ => paths.libraries.push(path),
            }
        }
        paths.folders.extend(paths.folders.is_empty().then(|| project.to_owned()));
        paths
    }

    /// The source of a header's name, beside it or in one of the folders, unless that is `included` itself. A
    /// library that is listed takes the place of all such sources.
    pub(super) fn source_of(&self, header: &Path, included: &[PathBuf]) -> Option<PathBuf> {
        let real = |path: &PathBuf| path.canonicalize().ok();
        let name = Path::new(header.file_name().filter(|_| self.libraries.is_empty())?);
        let within =
            self.folders.iter().filter_map(|folder| header.strip_prefix(folder).ok()).chain([name]);
        let elsewhere =
            within.flat_map(|own| self.folders.iter().map(move |folder| folder.join(own)));
        let mut sources = [header.to_owned()]
            .into_iter()
            .chain(elsewhere)
            .flat_map(|own| SOURCES.map(|kind| own.with_extension(kind)));
        sources
            .find_map(|source| real(&source))
            .filter(|source| !included.iter().any(|part| real(part).as_ref() == Some(source)))
    }

    /// The flags by which the driver finds shared libraries when it starts.
    pub(super) fn run_paths(&self) -> impl Iterator<Item = String> {
        self.libraries
            .iter()
            .filter_map(|library| Some(format!("-Wl,-rpath,{}", library.parent()?.display())))
    }
}

/// The files on the right of a rule for make.
pub(super) fn prerequisites(rule: &str) -> Vec<String> {
    let files = rule
        .split_once(": ")
        .map_or("", |(_, files)| files)
        .replace("\\\n", " ")
        .replace("\\ ", "\0");
    let unescaped = |file: &str| file.replace('\0', " ").replace("\\#", "#").replace("$$", "$");
    files.split_ascii_whitespace().map(unescaped).collect()
}
