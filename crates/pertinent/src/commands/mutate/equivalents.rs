//! The mutants that users have marked as equivalent. Each line of their file starts with an identifier.

use std::path::PathBuf;

use pertinent_program::Mutant;
use pertinent_report::{Fate, MutationReport, counted};
use pertinent_session::files::{self, shown};
use pertinent_session::project::Project;
use pertinent_syntax::limits::FILE_BYTES;
use pertinent_syntax::{Code, Diagnostic, Sources};

pub const MARKED: Fate = Fate::Ignored("marked as equivalent");

pub struct Equivalents {
    path: PathBuf,
    text: String,
}

pub fn named<'m>(mutants: &'m [Mutant], ids: &[String]) -> Result<Vec<&'m Mutant>, Diagnostic> {
    let find = |id: &String| {
        mutants.iter().find(|own| own.id.eq_ignore_ascii_case(id.trim())).ok_or_else(|| {
            let error = Diagnostic::new(Code::Input, None, format!("there is no mutant `{id}`"));
            error.help("`--list` shows them; an identifier changes when its line of source does")
        })
    };
    ids.iter().map(find).collect()
}

impl Equivalents {
    pub fn read(project: &Project, sources: &mut Sources) -> Result<Self, Diagnostic> {
        let path = project.folder.join("equivalent-mutants.txt");
        let file =
            path.exists().then(|| files::read(sources, &path, FILE_BYTES, None)).transpose()?;
        Ok(Equivalents {
            path,
            text: file.map(|file| sources.text(file).to_owned()).unwrap_or_default(),
        })
    }

    fn has(&self, mutant: &Mutant) -> bool {
        self.text
            .lines()
            .filter_map(|line| line.split_whitespace().next())
            .any(|id| id.eq_ignore_ascii_case(&mutant.id))
    }

    /// A marked mutant is still run, since a test that detects it shows the mark to be wrong.
    pub fn review(&self, mutant: &Mutant, fate: Fate, warnings: &mut Vec<Diagnostic>) -> Fate {
        match fate {
            Fate::Killed if self.has(mutant) => {
                let warning = Diagnostic::new(
                    Code::Ignored,
                    None,
                    format!(
                        "mutant `{}` is marked as equivalent, but a test detects it",
                        mutant.id
                    ),
                );
                warnings
                    .push(warning.help(format!("remove its line from `{}`", shown(&self.path))));
                fate
            }
            Fate::Pending | Fate::Survived | Fate::NoCoverage if self.has(mutant) => MARKED,
            Fate::Survived | Fate::NoCoverage if mutant.is_idle => {
                Fate::Ignored("no code depends on the declaration that it changes")
            }
            _ => fate,
        }
    }

    /// Marks the mutants of a report, and says so.
    pub fn add(mut self, report: &MutationReport) -> Result<String, Diagnostic> {
        for (mutant, _) in &report.mutants {
            if !self.has(mutant) {
                let end = if self.text.is_empty() || self.text.ends_with('\n') { "" } else { "\n" };
                self.text += &format!("{end}{}\n", report.heading(mutant));
            }
        }
        files::write(&self.path, &self.text)?;
        Ok(format!(
            "marked {} as equivalent in {}\n",
            counted(report.mutants.len(), "mutant"),
            shown(&self.path)
        ))
    }
}
