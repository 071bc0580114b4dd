//! The mutants that users have marked as equivalent, because no test could tell them from the
//! program. They do not count towards the score.
//!
//! Each line of the file starts with the identifier of a mutant. The rest of the line is for
//! people.

use std::path::PathBuf;

use pertinent_program::Mutant;
use pertinent_report::{MutantStatus, MutationReport, counted};
use pertinent_session::files::{self, shown};
use pertinent_session::project::Project;
use pertinent_syntax::limits::FILE_BYTES;
use pertinent_syntax::{Code, Diagnostic, Sources};

use crate::output::bad_input;

const FILE: &str = "equivalent-mutants.txt";

pub const MARKED: MutantStatus = MutantStatus::Ignored("marked as equivalent");

pub struct Equivalents {
    path: PathBuf,
    /// The text of the file, which is empty if there is none.
    text: String,
}

/// The mutants with these identifiers.
pub fn named<'m>(mutants: &'m [Mutant], ids: &[String]) -> Result<Vec<&'m Mutant>, Diagnostic> {
    let mut named = Vec::new();
    for id in ids {
        let Some(mutant) = mutants.iter().find(|mutant| mutant.id.eq_ignore_ascii_case(id.trim()))
        else {
            let help = "`--list` shows them; an identifier changes when its line of source does";
            return Err(bad_input(format!("there is no mutant `{id}`"), help));
        };
        named.push(mutant);
    }
    Ok(named)
}

impl Equivalents {
    pub fn read(project: &Project, sources: &mut Sources) -> Result<Self, Diagnostic> {
        let path = project.folder.join(FILE);
        let mut text = String::new();
        if path.exists() {
            let file = files::read(sources, &path, FILE_BYTES, None)?;
            text = sources.text(file).to_owned();
        }
        Ok(Equivalents { path, text })
    }

    fn is_marked(&self, mutant: &Mutant) -> bool {
        let mut ids = self.text.lines().filter_map(|line| line.split_whitespace().next());
        ids.any(|id| id.eq_ignore_ascii_case(&mutant.id))
    }

    /// What a mutant counts as, given how its tests went. A marked mutant is still run, since a
    /// test that detects it shows the mark to be wrong.
    pub fn review(
        &self,
        mutant: &Mutant,
        status: MutantStatus,
        warnings: &mut Vec<Diagnostic>,
    ) -> MutantStatus {
        match status {
            MutantStatus::Killed if self.is_marked(mutant) => {
                let message = format!(
                    "mutant `{}` is marked as equivalent, but a test detects it",
                    mutant.id
                );
                let help = format!("remove its line from `{}`", shown(&self.path));
                warnings.push(Diagnostic::new(Code::Ignored, None, message).help(help));
                status
            }
            MutantStatus::Pending | MutantStatus::Survived | MutantStatus::NoCoverage
                if self.is_marked(mutant) =>
            {
                MARKED
            }
            MutantStatus::Survived | MutantStatus::NoCoverage if mutant.is_idle => {
                MutantStatus::Ignored("no code depends on the declaration that it changes")
            }
            _ => status,
        }
    }

    /// Adds the mutants of a report to the file, and returns a line that says so.
    pub fn add(mut self, report: &MutationReport) -> Result<String, Diagnostic> {
        for (mutant, _) in &report.mutants {
            if self.is_marked(mutant) {
                continue;
            }
            if !self.text.is_empty() && !self.text.ends_with('\n') {
                self.text.push('\n');
            }
            self.text += &format!("{}\n", report.heading(mutant));
        }
        files::write(&self.path, &self.text)?;

        let count = counted(report.mutants.len(), "mutant");
        Ok(format!("marked {count} as equivalent in {}\n", shown(&self.path)))
    }
}
