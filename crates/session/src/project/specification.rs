//! Finds the files of a project's specification, and the CASL libraries that they download from,
//! and loads them.

use std::path::{Path, PathBuf};

use pertinent_spec::{Refused, Spec};
use pertinent_syntax::limits::FILE_BYTES;
use pertinent_syntax::{Code, Diagnostic, FileId, Name, Sources, Span, listing};

use super::Project;
use crate::InputErrors;
use crate::files::{self, has_extension, shown};

struct SpecificationFile {
    path: PathBuf,
    /// The entry of `pertinent.toml` that led to the file, if one did.
    named_at: Option<Span>,
}

/// Loads a specification that is a single file. Returns the warnings.
pub(super) fn load_file(path: &Path, spec: &mut Spec) -> Result<Vec<Diagnostic>, InputErrors> {
    load(&[SpecificationFile { path: path.to_owned(), named_at: None }], spec)
}

/// Loads the files that `spec` lists in `pertinent.toml`, or else those in the project's folder.
/// Returns the warnings.
pub(super) fn load_project(
    project: &Project,
    spec: &mut Spec,
) -> Result<Vec<Diagnostic>, InputErrors> {
    let Some(entries) = &project.config.spec else {
        return load(&specification_files_in(&project.folder, None)?, spec);
    };
    let mut listed = Vec::new();
    for entry in entries {
        let path = project.folder.join(&entry.value);
        let named_at = Some(entry.span);
        if path.is_dir() {
            listed.extend(specification_files_in(&path, named_at)?);
        } else {
            listed.push(SpecificationFile { path, named_at });
        }
    }
    load(&listed, spec)
}

fn load(wanted: &[SpecificationFile], spec: &mut Spec) -> Result<Vec<Diagnostic>, InputErrors> {
    let mut files = Vec::new();
    let mut libraries = LibraryFinder::default();
    for (index, SpecificationFile { path, named_at }) in wanted.iter().enumerate() {
        if wanted[..index].iter().any(|earlier| earlier.path == *path) {
            continue;
        }
        let file = files::read(&mut spec.sources, path, FILE_BYTES, *named_at)?;
        files.push(file);
        if let Ok(real_path) = path.canonicalize() {
            libraries.read_files.push((real_path, file));
        }
    }

    let mut find_library =
        |sources: &mut Sources, importer, name: &Name| libraries.find(sources, importer, name);
    let sources = std::mem::take(&mut spec.sources);
    let (loaded, mut diagnostics) = Spec::load_with(sources, &files, &mut find_library);
    *spec = loaded;

    // A CASL specification that cannot be used is only a warning, as long as another can.
    let is_empty = spec.module_names().next().is_none();
    if diagnostics.iter().any(Diagnostic::is_error) || (is_empty && !spec.refused.is_empty()) {
        diagnostics.extend(spec.refused.iter().map(|refused| refused.error.clone()));
        return Err(InputErrors(diagnostics));
    }
    if is_empty {
        let names = listing(wanted.iter().map(|file| shown(&file.path)));
        let error = Diagnostic::new(Code::Input, None, format!("there is no module in {names}"))
            .help("a specification starts with `Class`, `ADT` or `Object`, or in CASL with `spec`");
        return Err(error.into());
    }
    diagnostics.extend(spec.refused.iter().map(Refused::warning));
    Ok(diagnostics)
}

/// The files of a folder that have one of some extensions, in order. `named_at` is where the
/// folder's name was written.
pub fn files_in(
    folder: &Path,
    extensions: &[&str],
    named_at: Option<Span>,
) -> Result<Vec<PathBuf>, Diagnostic> {
    let unreadable = |error: std::io::Error| {
        let message = format!("cannot read `{}`: {error}", folder.display());
        Diagnostic::new(Code::Input, named_at, message).help("check the path")
    };

    let mut files = Vec::new();
    for entry in std::fs::read_dir(folder).map_err(unreadable)? {
        let entry = entry.map_err(unreadable)?;
        let path = entry.path();
        // Editors and archivers leave hidden files behind.
        let is_hidden = entry.file_name().as_encoded_bytes().starts_with(b".");
        let is_wanted = extensions.iter().any(|extension| has_extension(&path, extension));
        if is_wanted && !is_hidden && !path.is_dir() {
            files.push(path);
        }
    }
    files.sort();
    Ok(files)
}

fn specification_files_in(
    folder: &Path,
    named_at: Option<Span>,
) -> Result<Vec<SpecificationFile>, Diagnostic> {
    let paths = files_in(folder, &["coopn", "casl"], named_at)?;
    if paths.is_empty() {
        let message = format!("there is no `.coopn` or `.casl` file in `{}`", folder.display());
        return Err(Diagnostic::new(Code::Input, named_at, message).help(
            "write a specification there, give the path of one, or list them under `spec` in \
             pertinent.toml",
        ));
    }
    Ok(paths.into_iter().map(|path| SpecificationFile { path, named_at }).collect())
}

/// Finds CASL libraries, and reads each only once.
#[derive(Default)]
struct LibraryFinder {
    /// The files that have been read, by their canonical paths.
    read_files: Vec<(PathBuf, FileId)>,
}

impl LibraryFinder {
    /// The library that the file `importer` downloads from. It is `name.casl` in that file's
    /// folder, or in the nearest folder above that has one.
    fn find(
        &mut self,
        sources: &mut Sources,
        importer: FileId,
        name: &Name,
    ) -> Result<Option<FileId>, Diagnostic> {
        let Some(path) = self.locate(importer, name) else { return Ok(None) };
        if let Some((_, file)) = self.read_files.iter().find(|(known, _)| *known == path) {
            return Ok(Some(*file));
        }

        let current_folder = std::env::current_dir().unwrap_or_default();
        let short_path = path.strip_prefix(current_folder).unwrap_or(&path);
        let file = files::read(sources, short_path, FILE_BYTES, Some(name.span))?;
        self.read_files.push((path, file));
        Ok(Some(file))
    }

    fn locate(&self, importer: FileId, name: &Name) -> Option<PathBuf> {
        let (importer_path, _) = self.read_files.iter().find(|(_, file)| *file == importer)?;
        let file_name = format!("{}.casl", name.text);
        let mut candidates =
            importer_path.ancestors().skip(1).map(|folder| folder.join(&file_name));
        candidates.find(|path| path.is_file())?.canonicalize().ok()
    }
}
