//! The flags that say which source `mutate`, `coverage` and `analyze` are about.

use std::path::{Path, PathBuf};

use pertinent_binding::Language;
use pertinent_languages::{choices, mutable, named, quoted_names};
use pertinent_session::Refusal;
use pertinent_session::files::quoted;
use pertinent_session::subject::{SourceChoice, Subject};
use pertinent_syntax::{Code, Diagnostic, Sources};

#[derive(clap::Args)]
#[group(skip)]
pub struct SourceFlags {
    /// A file or a folder of source to look at; repeatable
    #[arg(long, value_name = "PATH")]
    source: Vec<PathBuf>,
    /// For a project with no pertinent.toml that has source in both
    #[arg(long, value_name = choices(&mutable()), value_parser = language)]
    language: Option<Language>,
}

fn language(name: &str) -> Result<Language, String> {
    let languages = mutable();
    named(name)
        .filter(|language| languages.contains(language))
        .ok_or_else(|| format!("expected {}", quoted_names(&languages, "or")))
}

/// Entries of a list on the command line, each by its name in `known`.
pub fn chosen(
    flag: &str,
    names: &[String],
    known: &[(&'static str, &str)],
) -> Result<Vec<&'static str>, Diagnostic> {
    let all = || known.iter().map(|(name, _)| *name);
    let find = |name: &String| {
        all().find(|known| known.eq_ignore_ascii_case(name.trim())).ok_or_else(|| {
            Diagnostic::new(Code::Input, None, format!("`{flag}` has no `{name}`"))
                .help(format!("it takes {}", all().collect::<Vec<_>>().join(", ")))
                .suggest(name, all())
        })
    };
    if names.iter().any(|name| name == "all") {
        Ok(all().collect())
    } else {
        names.iter().map(find).collect()
    }
}

impl SourceFlags {
    /// What gives another command the same source.
    pub fn flags(&self) -> String {
        let sources = self.source.iter().map(|path| format!(" --source {}", quoted(path)));
        sources
            .chain(self.language.map(|language| format!(" --language {}", language.name())))
            .collect()
    }

    pub fn read(
        &self,
        path: &Path,
        focus: Option<&[String]>,
        sources: &mut Sources,
    ) -> Result<Subject, Refusal> {
        SourceChoice { source: &self.source, language: self.language }.read(path, focus, sources)
    }
}
