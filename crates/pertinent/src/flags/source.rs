//! The flags that say which source `mutate`, `coverage` and `analyze` are about.

use std::path::{Path, PathBuf};

use pertinent_binding::Language;
use pertinent_languages::{choices, mutable, named, quoted_names};
use pertinent_session::InputErrors;
use pertinent_session::files::quoted;
use pertinent_session::source::{SourceChoice, SourceUnderTest};
use pertinent_syntax::{Diagnostic, Sources};

use crate::output::bad_input;

#[derive(clap::Args)]
#[group(skip)]
pub struct SourceFlags {
    /// A file or a folder of source to look at; repeatable
    #[arg(long, value_name = "PATH")]
    source: Vec<PathBuf>,
    /// For a project with no pertinent.toml that has source in both
    #[arg(long, value_name = choices(&mutable()), value_parser = parse_language)]
    language: Option<Language>,
}

fn parse_language(name: &str) -> Result<Language, String> {
    let languages = mutable();
    named(name)
        .filter(|language| languages.contains(language))
        .ok_or_else(|| format!("expected {}", quoted_names(&languages, "or")))
}

/// Looks up the names that were given to a flag such as `--operators`. Case does not matter, and
/// `all` stands for every name. `known` has each name with its description.
pub fn chosen(
    flag: &str,
    given: &[String],
    known: &[(&'static str, &str)],
) -> Result<Vec<&'static str>, Diagnostic> {
    let names: Vec<&'static str> = known.iter().map(|(name, _)| *name).collect();
    if given.iter().any(|word| word == "all") {
        return Ok(names);
    }

    let mut chosen = Vec::new();
    for word in given {
        let Some(name) = names.iter().find(|name| name.eq_ignore_ascii_case(word.trim())) else {
            let help = format!("it takes {}", names.join(", "));
            return Err(bad_input(format!("`{flag}` has no `{word}`"), help).suggest(word, names));
        };
        chosen.push(*name);
    }
    Ok(chosen)
}

impl SourceFlags {
    /// The flags as text for another command line, each after a space.
    pub fn words(&self) -> String {
        let mut words = String::new();
        for path in &self.source {
            words += &format!(" --source {}", quoted(path));
        }
        if let Some(language) = self.language {
            words += &format!(" --language {}", language.name());
        }
        words
    }

    /// Reads the source at a path. With a `focus`, it is only that of the bound classes.
    pub fn read(
        &self,
        path: &Path,
        focus: Option<&[String]>,
        sources: &mut Sources,
    ) -> Result<SourceUnderTest, InputErrors> {
        SourceChoice { source: &self.source, language: self.language }.read(path, focus, sources)
    }
}
