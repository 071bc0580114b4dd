//! Runs a reactive program, which is tested against a transition system.
//!
//! The program is a child process that reads one input label a line, and writes one output label a
//! line. Blank lines and white space around a line mean nothing. Its standard error is never
//! judged, and is only shown with a failure. Each test starts the program anew, in an enclosure
//! that keeps it from harming the machine.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::OnceLock;
use std::time::{Duration, Instant};

use pertinent_binding::{Access, Denial, Located};
use pertinent_reactive::{Heard, RunningProgram, Wait};
use pertinent_syntax::{Diagnostic, Span};

use crate::Deadline;
use crate::containment::{Containment, Enclosure, no_private_folder};
use crate::errors::set_up_error;
use crate::process::{LineKind, Process, Silence};
use crate::toolchain::tools;

/// How long a program whose input has closed gets to flush what it holds. A program that does not
/// exit then is waited for in full, so this is short.
const FLUSH_TIME: Duration = Duration::from_secs(1);
/// How long a program is watched for a crash that no input causes. It must cover the start of a
/// slow runtime, and a healthy program is waited for in full.
const LAUNCH_TIME: Duration = Duration::from_secs(2);
/// How often a long wait checks whether the run must end, so that Ctrl-C takes effect promptly.
const DEADLINE_POLL_INTERVAL: Duration = Duration::from_millis(500);

/// How long to listen before the program counts as silent.
#[derive(Clone, Copy, Debug)]
pub struct Waits {
    /// The wait for a silence that the specification allows.
    pub short: Duration,
    /// The wait for an output, and for any silence that a failure would rest on.
    pub long: Duration,
}

/// Starts the program, as often as tests need it.
pub struct Launcher {
    program: PathBuf,
    arguments: Vec<OsString>,
    containment: Containment,
    /// Where `pertinent.toml` gives the command, if it does.
    pub span: Option<Span>,
    waits: Waits,
    /// Once the deadline is past its grace, every wait ends at once in silence.
    pub deadline: Deadline,
    /// The first operation that any run of the program was denied.
    first_denial: OnceLock<Denial>,
}

impl Launcher {
    /// A launcher for a command from the command line, which runs in the current folder. `project`
    /// is the specification's folder.
    pub fn given(
        program: &OsString,
        arguments: &[OsString],
        project: &Path,
        access: &Access,
        waits: Waits,
    ) -> Result<Self, Diagnostic> {
        let current_folder = Path::new(".");
        let project =
            current_folder.join(project).canonicalize().unwrap_or_else(|_| project.to_owned());
        // The entries of `writes` start at the project, though the command runs elsewhere.
        let mut access = access.clone();
        for path in access.writes.iter_mut().filter(|path| !path.starts_with("~")) {
            *path = project.join(&path);
        }
        Ok(Launcher {
            program: program.into(),
            arguments: arguments.to_vec(),
            containment: Containment::for_testing(current_folder, &[project], &access)?,
            span: None,
            waits,
            deadline: Deadline::default(),
            first_denial: OnceLock::new(),
        })
    }

    /// A launcher for a command from `pertinent.toml`, which runs in that file's folder.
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
            first_denial: OnceLock::new(),
        })
    }

    /// Starts the program. It is stopped when the result is dropped.
    pub fn start(&self) -> Result<impl RunningProgram, Diagnostic> {
        let enclosure = self.containment.enclosure().map_err(|error| no_private_folder(&error))?;
        let mut command = if self.program.is_absolute() {
            Command::new(enclosure.path_inside(&self.program))
        } else {
            Command::new(&self.program)
        };
        command.args(&self.arguments);
        // The program's language is unknown. If it is Python, it would otherwise hold back what it
        // prints to a pipe.
        command.env("PYTHONUNBUFFERED", "1");

        let process = enclosure.spawn(command, LineKind::Text).map_err(|error| {
            let message = format!("cannot start `{}`: {error}", self.program.display());
            set_up_error(self.span, message).help(
                "give the program and each argument as a word of its own; \
                 a program in this folder is `./name`",
            )
        })?;
        Ok(LaunchedProgram { process, enclosure, launcher: self, end: None })
    }

    /// Fails if a run that has ended was denied an operation. The outcome of that run says nothing
    /// about how the program would behave outside its enclosure.
    pub fn check_denials(&self) -> Result<(), Diagnostic> {
        match self.first_denial.get() {
            Some(denial) => Err(self.containment.error(denial)),
            None => Ok(()),
        }
    }
}

struct LaunchedProgram<'l> {
    /// This field comes first, so that the process is dropped before its enclosure.
    process: Process,
    enclosure: Enclosure,
    launcher: &'l Launcher,
    /// How the program has ended, once it has. Every later wait gives this again.
    end: Option<Heard>,
}

impl LaunchedProgram<'_> {
    /// The next line that is not blank, if one comes in time.
    fn receive(&mut self, patience: Duration) -> Heard {
        if let Some(end) = &self.end {
            return end.clone();
        }
        let start = Instant::now();
        while !self.launcher.deadline.is_past_grace() {
            let time_left = patience.saturating_sub(start.elapsed());
            match self.process.receive(time_left.min(DEADLINE_POLL_INTERVAL)) {
                Ok(line) => {
                    let line = String::from_utf8_lossy(&line);
                    // Some runtimes start their output with a byte order mark.
                    let label = line.trim_start_matches('\u{feff}').trim();
                    if !label.is_empty() {
                        return Heard::Line(label.to_owned());
                    }
                }
                Err(Silence::Ended(how)) => {
                    let end = Heard::Ended { how, crashed: self.process.has_crashed };
                    self.end = Some(end.clone());
                    return end;
                }
                Err(Silence::TimedOut) => {}
            }
            if start.elapsed() >= patience {
                break;
            }
        }
        Heard::Silence
    }
}

impl RunningProgram for LaunchedProgram<'_> {
    fn send(&mut self, line: &str) {
        self.process.send(line.into(), 0);
    }

    fn listen(&mut self, wait: Wait) -> Heard {
        let waits = self.launcher.waits;
        self.receive(match wait {
            Wait::Short => waits.short,
            Wait::Long => waits.long,
            Wait::Launch => LAUNCH_TIME.min(waits.long),
        })
    }

    fn hang_up(&mut self) -> Heard {
        self.process.close_input();
        self.receive(FLUSH_TIME)
    }

    fn printed(&mut self) -> String {
        self.process.stderr.text()
    }
}

impl Drop for LaunchedProgram<'_> {
    fn drop(&mut self) {
        // A program that ends with its input gets a moment to save its work, such as a record of
        // coverage.
        self.process.close_input();
        self.receive(self.launcher.waits.short);

        if let Some(denial) = self.enclosure.incidents().denials.into_iter().next() {
            _ = self.launcher.first_denial.set(denial);
        }
    }
}
