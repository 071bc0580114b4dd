//! Reads the purposes that a command line, a plan or a stored suite names.

use std::path::Path;

use pertinent_purpose::Purpose;
use pertinent_syntax::limits::FILE_BYTES;
use pertinent_syntax::{Code, Diagnostic, Sources, Span};

use crate::files::{self, has_extension};

/// The purposes of a text, of an `.aut` file, or of a `.purposes` file, which has one a line. A file that was named
/// in another, at `named_at`, is sought from the `project`'s folder, which is also what its name is kept relative to.
pub fn read(
    sources: &mut Sources,
    given: &str,
    named_at: Option<Span>,
    project: &Path,
    warnings: &mut Vec<Diagnostic>,
) -> Result<Vec<Purpose>, Diagnostic> {
    let written = Path::new(given.trim());
    if !has_extension(written, "aut") && !has_extension(written, "purposes") {
        let in_place = named_at.and_then(|span| {
            let start = span.start as usize + sources.slice(span).rfind(given)?;
            Some(Span::new(span.file, start..start + given.len()))
        });
        let span = in_place.unwrap_or_else(|| {
            let file = sources.add("<--purpose>", given);
            sources.whole(file)
        });
        return Ok(vec![Purpose::of_text(sources, span)?]);
    }
    let path = if named_at.is_some() { project.join(written) } else { written.to_owned() };
    let file = files::read(sources, &path, FILE_BYTES, named_at)?;
    if has_extension(written, "aut") {
        let whole = |path: &Path| std::fs::canonicalize(path).ok();
        let relative = whole(&path)
            .zip(whole(project))
            .and_then(|(path, project)| pathdiff::diff_paths(path, project));
        return Ok(vec![Purpose::of_aut(
            sources,
            file,
            files::shown(&relative.unwrap_or(path)),
            warnings,
        )?]);
    }
    let (mut purposes, mut start) = (Vec::new(), 0);
    for line in sources.text(file).split('\n') {
        let span = Span::new(file, start..start + line.len());
        start += line.len() + 1;
        if !line.trim().is_empty() && !line.trim_start().starts_with(";;") {
            purposes.push(Purpose::of_text(sources, span)?);
        }
    }
    if purposes.is_empty() {
        let message = format!("`{}` has no purpose", files::shown(&path));
        return Err(Diagnostic::new(Code::Input, named_at, message)
            .help("write one a line, as in `push(3) ... pop`"));
    }
    Ok(purposes)
}
