//! Reads the purposes that a command line, a plan or a stored suite names.
//!
//! What is given is the text of one purpose, the path of an `.aut` file with one, or the path of a
//! `.purposes` file with one on each line.

use std::path::{Path, PathBuf};

use pertinent_purpose::Purpose;
use pertinent_syntax::limits::FILE_BYTES;
use pertinent_syntax::{Code, Diagnostic, FileId, Sources, Span};

use crate::files::{self, has_extension};

/// The purposes that `given` stands for. `named_at` is where it was written, if that was in a file.
/// A path in a file is relative to the project's folder, and one on the command line is not.
pub fn read(
    sources: &mut Sources,
    given: &str,
    named_at: Option<Span>,
    project_folder: &Path,
    warnings: &mut Vec<Diagnostic>,
) -> Result<Vec<Purpose>, Diagnostic> {
    let written_path = Path::new(given.trim());
    let is_automaton = has_extension(written_path, "aut");
    if !is_automaton && !has_extension(written_path, "purposes") {
        let span = span_of_text(sources, given, named_at);
        return Ok(vec![Purpose::of_text(sources, span)?]);
    }

    let path = match named_at {
        Some(_) => project_folder.join(written_path),
        None => written_path.to_owned(),
    };
    let file = files::read(sources, &path, FILE_BYTES, named_at)?;
    if is_automaton {
        // A suite stores this name, and must find the file from wherever it is run.
        let name = files::shown(&relative_to(&path, project_folder).unwrap_or(path));
        return Ok(vec![Purpose::of_aut(sources, file, name, warnings)?]);
    }

    let purposes = one_on_each_line(sources, file)?;
    if purposes.is_empty() {
        let message = format!("`{}` has no purpose", files::shown(&path));
        return Err(Diagnostic::new(Code::Input, named_at, message)
            .help("write one a line, as in `push(3) ... pop`"));
    }
    Ok(purposes)
}

/// The place of a purpose's text, for errors to point to. The text is added to the sources unless
/// it stands letter for letter where it was named.
fn span_of_text(sources: &mut Sources, text: &str, named_at: Option<Span>) -> Span {
    if let Some(named_at) = named_at
        && let Some(offset) = sources.slice(named_at).rfind(text)
    {
        let start = named_at.start as usize + offset;
        return Span::new(named_at.file, start..start + text.len());
    }
    let file = sources.add("<--purpose>", text);
    sources.whole(file)
}

fn relative_to(path: &Path, folder: &Path) -> Option<PathBuf> {
    pathdiff::diff_paths(path.canonicalize().ok()?, folder.canonicalize().ok()?)
}

fn one_on_each_line(sources: &Sources, file: FileId) -> Result<Vec<Purpose>, Diagnostic> {
    let mut purposes = Vec::new();
    let mut start = 0;
    for line in sources.text(file).split('\n') {
        let end = start + line.len();
        let is_comment = line.trim_start().starts_with(";;");
        if !line.trim().is_empty() && !is_comment {
            purposes.push(Purpose::of_text(sources, Span::new(file, start..end))?);
        }
        start = end + 1;
    }
    Ok(purposes)
}
