//! Reading texts as people save them, and writing files whole or not at all.

use std::fs::File;
use std::io::{BufWriter, Read, Write};
use std::path::{Path, PathBuf};

use pertinent_drive::{KEPT_FOLDER, make_kept_folder};
use pertinent_report::provenance;
use pertinent_syntax::{Code, Diagnostic, FileId, Sources, Span};

/// Bytes in a suite, which a program writes and which can be far larger than a specification.
pub const SUITE_BYTES: usize = 1 << 30;
/// The most symbolic links that are followed in a row, as on Linux.
const MAX_LINKS: usize = 40;

/// A path as messages show it.
pub fn shown(path: &Path) -> String {
    path.strip_prefix(".").unwrap_or(path).display().to_string()
}

/// Do two paths name one file that exists?
pub fn is_same(path: &Path, other: &Path) -> bool {
    path.canonicalize().is_ok_and(|path| other.canonicalize().is_ok_and(|other| path == other))
}

/// Did pertinent write this file? It is `false` if the file cannot be read.
pub fn is_our_file(path: &Path) -> bool {
    File::open(path).and_then(|mut file| provenance::is_ours(&mut file)).unwrap_or(false)
}

pub fn has_extension(path: &Path, extension: &str) -> bool {
    path.extension().is_some_and(|own| own.eq_ignore_ascii_case(extension))
}

/// Adds a file of at most `limit` bytes to the sources. `named_at` is where its name was written.
pub fn read(
    sources: &mut Sources,
    path: &Path,
    limit: usize,
    named_at: Option<Span>,
) -> Result<FileId, Diagnostic> {
    let mut bytes = Vec::new();
    File::open(path).and_then(|file| file.take(limit as u64 + 1).read_to_end(&mut bytes)).map_err(
        |error| {
            Diagnostic::new(
                Code::Input,
                named_at,
                format!("cannot read `{}`: {error}", shown(path)),
            )
            .help("check the path")
        },
    )?;
    if bytes.len() > limit {
        let message = format!("`{}` is larger than the limit of {} MiB", shown(path), limit >> 20);
        return Err(
            Diagnostic::new(Code::Limit, named_at, message).help("split it into several files")
        );
    }
    Ok(sources.add(shown(path), &encoding_rs::UTF_8.decode(&bytes).0))
}

pub fn unwritable(path: &Path, error: &std::io::Error) -> Diagnostic {
    Diagnostic::new(Code::Input, None, format!("cannot write `{}`: {error}", shown(path)))
        .help("check that its folder exists and can be written to")
}

/// Makes the folder of a file, which a project may not have yet.
pub fn make_folder_for(path: &Path) -> Result<(), Diagnostic> {
    let make = || {
        let path = std::path::absolute(path)?;
        let kept_folder = path.ancestors().skip(1).find(|folder| folder.ends_with(KEPT_FOLDER));
        if let Some(project) = kept_folder.and_then(Path::parent) {
            std::fs::create_dir_all(project)?;
            make_kept_folder(project)?;
        }
        path.parent().map_or(Ok(()), std::fs::create_dir_all)
    };
    make().map_err(|error| unwritable(path, &error))
}

/// Does a path name something that this process has open, such as its standard output?
fn is_descriptor(path: &Path) -> bool {
    ["/dev/stdout", "/dev/stderr", "/dev/fd", "/proc/self/fd"]
        .iter()
        .any(|name| path.starts_with(name))
}

/// The absolute path that writing to a path reaches, through any symbolic links. No file need be there yet.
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

/// Is it a device, a pipe or an open descriptor? Such a thing is written to, and never read or replaced.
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

/// The shell may have sent a stream to a file. What is written must then follow what that file holds.
fn open_stream(target: &Path) -> std::io::Result<Box<dyn Write>> {
    Ok(match target.to_str() {
        Some("/dev/stdout" | "/dev/fd/1" | "/proc/self/fd/1") => Box::new(std::io::stdout()),
        Some("/dev/stderr" | "/dev/fd/2" | "/proc/self/fd/2") => Box::new(std::io::stderr()),
        _ => Box::new(File::options().append(true).open(target)?),
    })
}

/// Writes a file whose name pertinent has chosen. One that the user names is checked first, by the command line.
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
    let filled = |file: &mut dyn Write| {
        let mut out = BufWriter::new(file);
        fill(&mut out).and_then(|value| Ok(out.flush().map(|()| value)?))
    };
    let path = link_target(path)?;
    if is_stream(&path) {
        return filled(&mut open_stream(&path)?);
    }
    let existing = std::fs::metadata(&path).ok();
    let draft = tempfile::Builder::new()
        .make_in(path.parent().unwrap_or(&path), |draft| File::create_new(draft))?;
    let value = filled(&mut draft.as_file())?;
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
