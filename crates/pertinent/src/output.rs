//! What a command comes to: a result for standard output, diagnostics for standard error, and a status.

use std::io::{IsTerminal, Write};

use clap::ValueEnum;
use pertinent_oracle::Verdict;
use pertinent_report::result::Report;
use pertinent_report::{Style, diagnostics_json, render};
use pertinent_session::Refusal;
use pertinent_syntax::{Code, Diagnostic, Sources};
use serde_json::{Value as Json, json};

/// Diagnostics that are printed in full.
const SHOWN: usize = 50;

#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum)]
pub enum Format {
    Text,
    Json,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Status {
    Pass = 0,
    Fault = 1,
    Error = 2,
    Undecided = 3,
}

impl From<Verdict> for Status {
    fn from(verdict: Verdict) -> Self {
        match verdict {
            Verdict::Pass => Status::Pass,
            Verdict::Fail => Status::Fault,
            Verdict::Undecided => Status::Undecided,
        }
    }
}

impl Status {
    /// The status of a command that did its work, but left out what these diagnostics say.
    pub fn considering(self, diagnostics: &[Diagnostic]) -> Status {
        let has =
            |codes: &[Code]| diagnostics.iter().any(|diagnostic| codes.contains(&diagnostic.code));
        match self {
            Status::Pass | Status::Undecided
                if has(&[Code::InconsistentPurpose, Code::StaleTest]) =>
            {
                Status::Fault
            }
            Status::Pass if has(&[Code::UndecidedPurpose]) => Status::Undecided,
            _ => self,
        }
    }
}

pub enum Printed {
    Text(String),
    /// An object, which gains `verdict` and `diagnostics`.
    Json(Json),
}

impl Printed {
    pub fn report(report: &Report, sources: &Sources, format: Format) -> Printed {
        match format {
            Format::Text => Printed::Text(report.text(sources, style(&std::io::stdout()))),
            Format::Json => Printed::Json(report.json()),
        }
    }
}

pub struct Outcome {
    pub status: Status,
    pub result: Printed,
    pub diagnostics: Vec<Diagnostic>,
    /// For standard error, after the diagnostics.
    pub remarks: String,
}

impl From<Refusal> for Outcome {
    fn from(Refusal(diagnostics): Refusal) -> Self {
        Outcome {
            status: Status::Error,
            result: Printed::Text(String::new()),
            diagnostics,
            remarks: String::new(),
        }
    }
}

pub fn style(stream: &impl IsTerminal) -> Style {
    if stream.is_terminal() && std::env::var_os("NO_COLOR").is_none_or(|value| value.is_empty()) {
        Style::Coloured
    } else {
        Style::Plain
    }
}

impl Outcome {
    pub fn print(self, sources: &Sources, format: Format) -> Status {
        let (mut errors, mut diagnostics) = (std::io::stderr().lock(), self.diagnostics);
        diagnostics.sort_by_key(|diagnostic| diagnostic.code.severity());
        for diagnostic in diagnostics.iter().take(SHOWN) {
            _ = writeln!(errors, "{}\n", render(sources, diagnostic, style(&errors)));
        }
        if diagnostics.len() > SHOWN {
            _ = writeln!(
                errors,
                "and {} more, which `--format json` lists\n",
                diagnostics.len() - SHOWN
            );
        }
        _ = errors.write_all(self.remarks.as_bytes());
        let text = match (self.result, format) {
            (Printed::Text(text), Format::Text) => text,
            (result, _) => {
                let mut object =
                    if let Printed::Json(object) = result { object } else { json!({}) };
                object["verdict"] =
                    json!(["pass", "fail", "error", "undecided"][self.status as usize]);
                object["diagnostics"] = diagnostics_json(sources, &diagnostics);
                format!("{object:#}\n")
            }
        };
        let mut out = std::io::stdout().lock();
        match out.write_all(text.as_bytes()).and_then(|()| out.flush()) {
            // A reader such as `head` may stop when it has enough.
            Err(error) if error.kind() != std::io::ErrorKind::BrokenPipe => {
                _ = writeln!(errors, "error: cannot write the result: {error}");
                Status::Error
            }
            _ => self.status,
        }
    }
}
