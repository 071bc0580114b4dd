//! A reactive program as a child process: a label a line, on its standard input and output.
//!
//! Blank lines and white space around a line mean nothing. Standard error is never judged, only shown with a failure.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::OnceLock;
use std::time::{Duration, Instant};

use pertinent_binding::{Access, Denial, Located};
use pertinent_reactive::{Heard, Subject, Wait};
use pertinent_syntax::{Code, Diagnostic, Span};

use crate::Deadline;
use crate::containment::{Containment, Enclosure, no_private_folder};
use crate::process::{Lines, Process, Silence};
use crate::toolchain::tools;

/// How long a program whose input has closed gets to flush what it holds.
const FLUSHING: Duration = Duration::from_secs(1);
/// How long a program is watched for a crash that no input causes.
const LAUNCH: Duration = Duration::from_secs(2);
/// How often a long wait looks whether the run must end.
const BETWEEN_CHECKS: Duration = Duration::from_millis(500);

#[derive(Clone, Copy, Debug)]
pub struct Waits {
    /// For a silence that the specification allows.
    pub short: Duration,
    /// For an output, and for any silence that a failure rests on.
    pub long: Duration,
}

pub struct Launcher {
    program: PathBuf,
    arguments: Vec<OsString>,
    containment: Containment,
    /// Where the command is written.
    pub span: Option<Span>,
    waits: Waits,
    /// Once it is past its grace, every wait ends at once in silence.
    pub deadline: Deadline,
    /// The first operation that any run of the program was denied.
    denial: OnceLock<Denial>,
}

impl Launcher {
    /// A command from the command line, which runs in the current folder. `project` is the specification's folder.
    pub fn given(
        program: &OsString,
        arguments: &[OsString],
        project: &Path,
        access: &Access,
        waits: Waits,
    ) -> Result<Self, Diagnostic> {
        let project =
            Path::new(".").join(project).canonicalize().unwrap_or_else(|_| project.to_owned());
        let mut access = access.clone();
        for path in access.writes.iter_mut().filter(|path| !path.starts_with("~")) {
            *path = project.join(&path);
        }
        let containment = Containment::for_testing(Path::new("."), &[project], &access)?;
        let (program, arguments) = (program.into(), arguments.to_vec());
        Ok(Launcher {
            program,
            arguments,
            containment,
            span: None,
            waits,
            deadline: Deadline::default(),
            denial: OnceLock::new(),
        })
    }

    /// A command from `pertinent.toml`, which runs in that file's folder.
    pub fn configured(
        program: &Located<String>,
        arguments: &[Located<String>],
        project: &Path,
        access: &Access,
        waits: Waits,
    ) -> Result<Self, Diagnostic> {
        let project = std::path::absolute(project).unwrap_or_else(|_| project.to_owned());
        Ok(Launcher {
            program: tools::program(program, &project),
            arguments: arguments.iter().map(|argument| argument.value.clone().into()).collect(),
            containment: Containment::for_testing(&project, &[], access)?,
            span: Some(program.span),
            waits,
            deadline: Deadline::default(),
            denial: OnceLock::new(),
        })
    }

    pub fn start(&self) -> Result<impl Subject, Diagnostic> {
        let enclosure = self.containment.enclosure().map_err(|error| no_private_folder(&error))?;
        let program = if self.program.is_absolute() {
            enclosure.path_inside(&self.program)
        } else {
            self.program.clone()
        };
        let mut command = Command::new(program);
        // Python would otherwise hold back what it prints to a pipe.
        command.args(&self.arguments).env("PYTHONUNBUFFERED", "1");
        let process = enclosure.spawn(command, Lines::Text).map_err(|error| {
            Diagnostic::new(Code::Binding, self.span, format!("cannot start `{}`: {error}", self.program.display()))
                .help("give the program and each argument as a word of its own; a program in this folder is `./name`")
        })?;
        Ok(Running {
            process,
            enclosure,
            denial: &self.denial,
            waits: self.waits,
            deadline: &self.deadline,
            end: None,
        })
    }

    /// An error if a run that has ended was denied something, since its outcome then says nothing about the program.
    pub fn check_denials(&self) -> Result<(), Diagnostic> {
        self.denial.get().map_or(Ok(()), |denial| Err(self.containment.error(denial)))
    }
}

struct Running<'l> {
    /// It is dropped before its enclosure.
    process: Process,
    enclosure: Enclosure,
    denial: &'l OnceLock<Denial>,
    waits: Waits,
    deadline: &'l Deadline,
    end: Option<Heard>,
}

impl Running<'_> {
    fn receive(&mut self, patience: Duration) -> Heard {
        let start = Instant::now();
        loop {
            if let Some(end) = &self.end {
                return end.clone();
            }
            if self.deadline.is_past_grace() {
                return Heard::Silence;
            }
            match self.process.receive(patience.saturating_sub(start.elapsed()).min(BETWEEN_CHECKS))
            {
                Ok(line) => {
                    match String::from_utf8_lossy(&line).trim_start_matches('\u{feff}').trim() {
                        "" if start.elapsed() < patience => {}
                        "" => return Heard::Silence,
                        text => return Heard::Line(text.to_owned()),
                    }
                }
                Err(Silence::TimedOut) if start.elapsed() < patience => {}
                Err(Silence::TimedOut) => return Heard::Silence,
                Err(Silence::Ended(how)) => {
                    self.end = Some(Heard::Ended { how, crashed: self.process.has_crashed })
                }
            }
        }
    }
}

impl Subject for Running<'_> {
    fn send(&mut self, line: &str) {
        self.process.send(line.into(), 0);
    }

    fn listen(&mut self, wait: Wait) -> Heard {
        self.receive(match wait {
            Wait::Short => self.waits.short,
            Wait::Long => self.waits.long,
            Wait::Launch => LAUNCH.min(self.waits.long),
        })
    }

    fn hang_up(&mut self) -> Heard {
        self.process.close_input();
        self.receive(FLUSHING)
    }

    fn printed(&mut self) -> String {
        self.process.printed.text()
    }
}

impl Drop for Running<'_> {
    /// A program that ends with its input can then save what it has, such as a record of coverage.
    fn drop(&mut self) {
        self.process.close_input();
        self.receive(self.waits.short);
        if let Some(denial) = self.enclosure.incidents().denials.into_iter().next() {
            _ = self.denial.set(denial);
        }
    }
}
