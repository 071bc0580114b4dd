//! Reading texts as people save them, and writing files whole or not at all.

use std::fs::File;
use std::io::{BufWriter, Read, Write};
use std::path::{Path, PathBuf};

use pertinent_drive::{KEPT_FOLDER, make_kept_folder};
use pertinent_report::provenance;
use pertinent_syntax::{Code, Diagnostic, FileId, Sources, Span};
use tempfile::NamedTempFile;

/// How many bytes a suite file may have. A program writes it, so it can be far larger than a
/// specification.
pub const SUITE_BYTES: usize = 1 << 30;
/// The most symbolic links that are followed in a row, as on Linux.
const MAX_LINKS: usize = 40;

/// A path as messages show it.
pub fn shown(path: &Path) -> String {
    path.strip_prefix(".").unwrap_or(path).display().to_string()
}

/// Do two paths name one file that exists?
pub fn is_same(path: &Path, other: &Path) -> bool {
    let (Ok(path), Ok(other)) = (path.canonicalize(), other.canonicalize()) else { return false };
    path == other
}

/// Did pertinent write this file? It is `false` if the file cannot be read.
pub fn is_our_file(path: &Path) -> bool {
    File::open(path).and_then(|mut file| provenance::is_ours(&mut file)).unwrap_or(false)
}

pub fn has_extension(path: &Path, extension: &str) -> bool {
    path.extension().is_some_and(|actual| actual.eq_ignore_ascii_case(extension))
}

/// Adds a file of at most `limit` bytes to the sources. `named_at` is where its name was written.
pub fn read(
    sources: &mut Sources,
    path: &Path,
    limit: usize,
    named_at: Option<Span>,
) -> Result<FileId, Diagnostic> {
    let mut bytes = Vec::new();
    // One byte more than the limit shows that a file is too large, even one that never ends.
    let result =
        File::open(path).and_then(|file| file.take(limit as u64 + 1).read_to_end(&mut bytes));
    if let Err(error) = result {
        let message = format!("cannot read `{}`: {error}", shown(path));
        return Err(Diagnostic::new(Code::Input, named_at, message).help("check the path"));
    }
    if bytes.len() > limit {
        let message = format!("`{}` is larger than the limit of {} MiB", shown(path), limit >> 20);
        let error = Diagnostic::new(Code::Limit, named_at, message);
        return Err(error.help("split it into several files"));
    }

    // A byte-order mark overrides UTF-8.
    let (text, _encoding, _had_errors) = encoding_rs::UTF_8.decode(&bytes);
    Ok(sources.add(shown(path), &text))
}

/// The error for a file that could not be written.
pub fn unwritable(path: &Path, error: &std::io::Error) -> Diagnostic {
    Diagnostic::new(Code::Input, None, format!("cannot write `{}`: {error}", shown(path)))
        .help("check that its folder exists and can be written to")
}

/// Makes the folder of a file, which a project may not have yet.
pub fn make_folder_for(path: &Path) -> Result<(), Diagnostic> {
    make_parent_folder(path).map_err(|error| unwritable(path, &error))
}

fn make_parent_folder(path: &Path) -> std::io::Result<()> {
    let path = std::path::absolute(path)?;
    // The folder of kept files must hide itself from git as soon as it exists.
    let kept_folder = path.ancestors().skip(1).find(|folder| folder.ends_with(KEPT_FOLDER));
    if let Some(project) = kept_folder.and_then(Path::parent) {
        std::fs::create_dir_all(project)?;
        make_kept_folder(project)?;
    }
    match path.parent() {
        Some(folder) => std::fs::create_dir_all(folder),
        None => Ok(()),
    }
}

/// Does a path name something that this process has open, such as its standard output?
fn is_descriptor(path: &Path) -> bool {
    ["/dev/stdout", "/dev/stderr", "/dev/fd", "/proc/self/fd"]
        .iter()
        .any(|name| path.starts_with(name))
}

/// The absolute path that writing to a path reaches, through any symbolic links. No file need be
/// there yet.
pub fn link_target(path: &Path) -> std::io::Result<PathBuf> {
    let mut target = std::path::absolute(path)?;
    for _ in 0..MAX_LINKS {
        if is_descriptor(&target) {
            return Ok(target);
        }
        let Some((folder, name)) = target.parent().zip(target.file_name()) else {
            return Ok(target);
        };
        let folder = folder.canonicalize().unwrap_or_else(|_| folder.to_owned());
        match std::fs::read_link(&target) {
            Ok(next) => target = folder.join(next),
            Err(_) => return Ok(folder.join(name)),
        }
    }
    Err(std::io::Error::other("too many symbolic links"))
}

/// Is it a device, a pipe or an open descriptor? Such a thing is written to, and never read or
/// replaced.
pub fn is_stream(path: &Path) -> bool {
    std::fs::metadata(path).is_ok_and(|existing| !existing.is_file() && !existing.is_dir())
        || link_target(path).is_ok_and(|target| is_descriptor(&target))
}

/// Is it a block device? Unlike other devices, that holds data which writing would destroy.
pub fn is_disk(path: &Path) -> bool {
    #[cfg(unix)]
    return std::fs::metadata(path)
        .is_ok_and(|found| std::os::unix::fs::FileTypeExt::is_block_device(&found.file_type()));
    #[cfg(not(unix))]
    return false;
}

/// Opens a stream for writing. The shell may have sent the stream to a file, and what is written
/// must then follow what that file holds.
fn open_stream(target: &Path) -> std::io::Result<Box<dyn Write>> {
    Ok(match target.to_str() {
        Some("/dev/stdout" | "/dev/fd/1" | "/proc/self/fd/1") => Box::new(std::io::stdout()),
        Some("/dev/stderr" | "/dev/fd/2" | "/proc/self/fd/2") => Box::new(std::io::stderr()),
        _ => Box::new(File::options().append(true).open(target)?),
    })
}

/// Writes a file whose name pertinent has chosen. A file that the user names goes through the
/// command line's `Destination` instead, which checks that it may be replaced.
pub fn write(path: &Path, text: &str) -> Result<(), Diagnostic> {
    replace(path, |out| out.write_all(text.as_bytes())).map_err(|error| unwritable(path, &error))
}

/// Writes a file that must not exist yet.
pub fn create(path: &Path, text: &str) -> Result<(), Diagnostic> {
    let write_and_move = || -> std::io::Result<()> {
        let mut draft = draft_in(Path::new("."))?;
        draft.write_all(text.as_bytes())?;
        draft.persist_noclobber(path)?;
        Ok(())
    };
    write_and_move().map_err(|error| unwritable(path, &error))
}

/// Replaces a file by what `fill` writes, provided that `fill` succeeds. The text goes to a draft
/// beside the file, which then takes the file's name in one step.
pub fn replace<T, E: From<std::io::Error>>(
    path: &Path,
    fill: impl FnOnce(&mut dyn Write) -> Result<T, E>,
) -> Result<T, E> {
    let fill_and_flush = |file: &mut dyn Write| {
        let mut out = BufWriter::new(file);
        let value = fill(&mut out)?;
        out.flush()?;
        Ok(value)
    };
    let path = link_target(path)?;
    if is_stream(&path) {
        return fill_and_flush(&mut open_stream(&path)?);
    }

    let existing = std::fs::metadata(&path);
    let draft = draft_in(path.parent().unwrap_or(&path))?;
    let value = fill_and_flush(&mut draft.as_file())?;
    if let Ok(existing) = existing {
        draft.as_file().set_permissions(existing.permissions())?;
    }
    draft.persist(&path).map_err(|error| error.error)?;
    Ok(value)
}

/// A new file that is deleted unless it is persisted. Unlike a usual temporary file, it has the
/// permissions of any file that the user makes.
fn draft_in(folder: &Path) -> std::io::Result<NamedTempFile> {
    tempfile::Builder::new().make_in(folder, |draft| File::create_new(draft))
}

/// A path as a word that a shell takes as it is.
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
