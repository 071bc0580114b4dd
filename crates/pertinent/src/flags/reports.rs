//! The flags that ask for a result in files, beside what is printed.

use std::path::PathBuf;

use pertinent_report::result::{Detail, Report};
use pertinent_syntax::{Diagnostic, Sources};

use crate::destination::{Destination, Replacing};

#[derive(clap::Args)]
#[group(skip)]
pub struct ReportFlags {
    /// Also write the result as JUnit XML
    #[arg(long, value_name = "FILE")]
    junit: Option<PathBuf>,
    /// Also write the result as one page, for people to read
    #[arg(long, value_name = "FILE")]
    html: Option<PathBuf>,
    #[command(flatten)]
    pub replacing: Replacing,
}

impl ReportFlags {
    /// How much the result must hold for these files.
    pub fn detail(&self) -> Detail {
        match (&self.html, &self.junit) {
            (Some(_), _) => Detail::Page,
            (None, Some(_)) => Detail::Tests,
            (None, None) => Detail::Summary,
        }
    }

    /// The files that were asked for.
    pub fn destinations(&self) -> Vec<Destination<'_>> {
        self.junit.iter().chain(&self.html).map(|path| self.replacing.destination(path)).collect()
    }

    /// Writes each file that was asked for. `inputs` are the files that the command has read.
    pub fn write(
        &self,
        report: &Report,
        inputs: &Sources,
        diagnostics: &[Diagnostic],
    ) -> Result<(), Diagnostic> {
        if let Some(path) = &self.junit {
            self.replacing.destination(path).write(inputs, &report.junit(inputs))?;
        }
        if let Some(path) = &self.html {
            self.replacing.destination(path).write(inputs, &report.html(inputs, diagnostics))?;
        }
        Ok(())
    }
}
