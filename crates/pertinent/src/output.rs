//! What a command comes to: a result for standard output, diagnostics for standard error, and a
//! status.

use std::io::{IsTerminal, Write};

use clap::ValueEnum;
use pertinent_oracle::Verdict;
use pertinent_report::result::Report;
use pertinent_report::{Style, diagnostics_json, render};
use pertinent_session::InputErrors;
use pertinent_syntax::{Code, Diagnostic, Sources};
use serde_json::{Value as Json, json};

/// How many diagnostics are printed in full. More would only scroll the first ones away.
const MOST_SHOWN: usize = 50;

#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum)]
pub enum Format {
    Text,
    Json,
}

impl Format {
    /// A result in this format. Only the form that is needed is worked out.
    pub fn choose(self, json: impl FnOnce() -> Json, text: impl FnOnce() -> String) -> Printed {
        match self {
            Format::Json => Printed::Json(json()),
            Format::Text => Printed::Text(text()),
        }
    }
}

/// The exit status.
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
    /// The name of the status in JSON.
    fn verdict(self) -> &'static str {
        match self {
            Status::Pass => "pass",
            Status::Fault => "fail",
            Status::Error => "error",
            Status::Undecided => "undecided",
        }
    }

    /// The status of a command that did its work, but had to leave out the purposes or the tests
    /// that these diagnostics are about.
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

/// What goes to standard output.
pub enum Printed {
    Text(String),
    /// A JSON object, which gains the keys `verdict` and `diagnostics`.
    Json(Json),
}

impl Printed {
    pub fn nothing() -> Printed {
        Printed::Text(String::new())
    }

    pub fn report(report: &Report, sources: &Sources, format: Format) -> Printed {
        format.choose(|| report.json(), || report.text(sources, style(&std::io::stdout())))
    }
}

pub struct CommandOutput {
    pub status: Status,
    pub result: Printed,
    pub diagnostics: Vec<Diagnostic>,
    /// Text for standard error, after the diagnostics.
    pub remarks: String,
}

impl From<InputErrors> for CommandOutput {
    fn from(InputErrors(diagnostics): InputErrors) -> Self {
        CommandOutput {
            status: Status::Error,
            result: Printed::nothing(),
            diagnostics,
            remarks: String::new(),
        }
    }
}

/// The error for a mistake on the command line, or in a file that it names.
pub fn bad_input(message: impl Into<String>, help: impl Into<String>) -> Diagnostic {
    Diagnostic::new(Code::Input, None, message).help(help)
}

/// Whether what is written to a stream is to be coloured.
pub fn style(stream: &impl IsTerminal) -> Style {
    if stream.is_terminal() && std::env::var_os("NO_COLOR").is_none_or(|value| value.is_empty()) {
        Style::Coloured
    } else {
        Style::Plain
    }
}

impl CommandOutput {
    /// Prints everything, and returns the status to exit with.
    pub fn print(mut self, sources: &Sources, format: Format) -> Status {
        self.diagnostics.sort_by_key(|diagnostic| diagnostic.code.severity());
        // If standard error cannot be written, there is nowhere to say so.
        _ = self.print_diagnostics(sources);

        let status = self.status;
        let text = self.into_standard_output(sources, format);
        let mut out = std::io::stdout().lock();
        match out.write_all(text.as_bytes()).and_then(|()| out.flush()) {
            Ok(()) => status,
            // A reader such as `head` may stop when it has enough.
            Err(error) if error.kind() == std::io::ErrorKind::BrokenPipe => status,
            Err(error) => {
                _ = writeln!(std::io::stderr(), "error: cannot write the result: {error}");
                Status::Error
            }
        }
    }

    fn print_diagnostics(&self, sources: &Sources) -> std::io::Result<()> {
        let mut errors = std::io::stderr().lock();
        let style = style(&errors);
        for diagnostic in self.diagnostics.iter().take(MOST_SHOWN) {
            writeln!(errors, "{}\n", render(sources, diagnostic, style))?;
        }
        if self.diagnostics.len() > MOST_SHOWN {
            let hidden = self.diagnostics.len() - MOST_SHOWN;
            writeln!(errors, "and {hidden} more, which `--format json` lists\n")?;
        }
        errors.write_all(self.remarks.as_bytes())
    }

    /// With `--format json`, the output is one object even if the command has no result.
    fn into_standard_output(self, sources: &Sources, format: Format) -> String {
        let mut object = match self.result {
            Printed::Text(text) if format == Format::Text => return text,
            Printed::Text(_) => json!({}),
            Printed::Json(object) => object,
        };
        object["verdict"] = json!(self.status.verdict());
        object["diagnostics"] = diagnostics_json(sources, &self.diagnostics);
        format!("{object:#}\n")
    }
}
