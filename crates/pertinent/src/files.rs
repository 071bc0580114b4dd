//! Reading texts as people save them, and writing files whole or not at all.

use std::fs::File;
use std::io::{BufWriter, Read, Write};
use std::path::Path;

use pertinent_syntax::{Code, Diagnostic, FileId, Sources, Span};

/// Bytes in a suite, which a program writes and which can be far larger than a specification.
pub const SUITE_BYTES: usize = 1 << 30;

/// A path as messages show it.
pub fn shown(path: &Path) -> String {
    path.strip_prefix(".").unwrap_or(path).display().to_string()
}

/// Do two paths name one file that exists?
pub fn is_same(path: &Path, other: &Path) -> bool {
    path.canonicalize().is_ok_and(|path| other.canonicalize().is_ok_and(|other| path == other))
}

pub fn has_extension(path: &Path, extension: &str) -> bool {
    path.extension().is_some_and(|own| own.eq_ignore_ascii_case(extension))
}

/// Adds a file of at most `limit` bytes to the sources. `named_at` is where its name was written.
pub fn read(sources: &mut Sources, path: &Path, limit: usize, named_at: Option<Span>) -> Result<FileId, Diagnostic> {
    let mut bytes = Vec::new();
    File::open(path).and_then(|file| file.take(limit as u64 + 1).read_to_end(&mut bytes)).map_err(|error| {
        Diagnostic::new(Code::Input, named_at, format!("cannot read `{}`: {error}", shown(path))).help("check the path")
    })?;
    if bytes.len() > limit {
        let message = format!("`{}` is larger than the limit of {} MiB", shown(path), limit >> 20);
        return Err(Diagnostic::new(Code::Limit, named_at, message).help("split it into several files"));
    }
    Ok(sources.add(shown(path), &encoding_rs::UTF_8.decode(&bytes).0))
}

pub fn unwritable(path: &Path, error: &std::io::Error) -> Diagnostic {
    Diagnostic::new(Code::Input, None, format!("cannot write `{}`: {error}", shown(path)))
        .help("check that its folder exists and can be written to")
}

/// Makes the folder of a file of exported tests, which a project may not have yet.
pub fn make_folder_for(path: &Path) -> Result<(), Diagnostic> {
    path.parent().map_or(Ok(()), std::fs::create_dir_all).map_err(|error| unwritable(path, &error))
}

/// Refuses to have a file written that the command has read.
pub fn spare(sources: &Sources, path: &Path) -> Result<(), Diagnostic> {
    if path.is_file() && sources.names().any(|name| is_same(path, name.as_ref())) {
        let message = format!("`{}` is an input of this command, and would be overwritten", shown(path));
        return Err(Diagnostic::new(Code::Input, None, message).help("write to another file"));
    }
    Ok(())
}

/// Writes a file that the user has named as an output.
pub fn output(sources: &Sources, path: &Path, text: &str) -> Result<(), Diagnostic> {
    spare(sources, path).and_then(|()| write(path, text))
}

/// Writes a file that is pertinent's own, or one that the command is there to rewrite. Any other is an [`output`].
pub fn write(path: &Path, text: &str) -> Result<(), Diagnostic> {
    replace(path, |out| out.write_all(text.as_bytes())).map_err(|error| unwritable(path, &error))
}

/// Writes a file that must not exist yet.
pub fn create(path: &Path, text: &str) -> Result<(), Diagnostic> {
    let created = || {
        let mut draft = tempfile::Builder::new().make_in(".", |draft| File::create_new(draft))?;
        draft.write_all(text.as_bytes())?;
        draft.persist_noclobber(path).map(drop).map_err(|error| error.error)
    };
    created().map_err(|error| unwritable(path, &error))
}

/// Replaces a file by what `fill` writes, provided that it succeeds.
pub fn replace<T, E: From<std::io::Error>>(
    path: &Path,
    fill: impl FnOnce(&mut dyn Write) -> Result<T, E>,
) -> Result<T, E> {
    let filled = |file: &File| {
        let mut out = BufWriter::new(file);
        fill(&mut out).and_then(|value| Ok(out.flush().map(|()| value)?))
    };
    let existing = std::fs::metadata(path).ok();
    // A device or a pipe cannot be replaced, only written to.
    if existing.as_ref().is_some_and(|existing| !existing.is_file()) {
        return filled(&File::create(path)?);
    }
    let path = std::fs::canonicalize(path).or_else(|_| std::path::absolute(path))?;
    let draft = tempfile::Builder::new().make_in(path.parent().unwrap_or(&path), |draft| File::create_new(draft))?;
    let value = filled(draft.as_file())?;
    existing.map_or(Ok(()), |existing| draft.as_file().set_permissions(existing.permissions()))?;
    draft.persist(&path).map_err(|error| error.error)?;
    Ok(value)
}

pub fn quoted(path: &Path) -> String {
    quoted_word(&shown(path))
}

/// A word that a shell takes as it is.
pub fn quoted_word(text: &str) -> String {
    if text.chars().all(|c| c.is_alphanumeric() || "/._-".contains(c)) {
        text.to_owned()
    } else {
        format!("'{}'", text.replace('\'', r"'\''"))
    }
}
