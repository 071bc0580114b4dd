//! A reactive program as a child process: a label a line, on its standard input and output.
//!
//! Blank lines, white space around a line and all of standard error mean nothing.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::{Duration, Instant};

use pertinent_binding::Located;
use pertinent_reactive::{Heard, Subject, Wait};
use pertinent_syntax::{Code, Diagnostic, Span};

use crate::process::{Lines, Process, Silence};
use crate::toolchain::tools;

/// How long a program whose input has closed gets to flush what it holds.
const FLUSHING: Duration = Duration::from_secs(1);
/// How long a program is watched for a crash that no input causes.
const LAUNCH: Duration = Duration::from_secs(2);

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
    folder: PathBuf,
    /// Where the command is written.
    pub span: Option<Span>,
    waits: Waits,
}

impl Launcher {
    /// A command from the command line, which runs in the current folder.
    pub fn given(program: &OsString, arguments: &[OsString], waits: Waits) -> Self {
        Launcher { program: program.into(), arguments: arguments.to_vec(), folder: ".".into(), span: None, waits }
    }

    /// A command from `pertinent.toml`, which runs in that file's folder.
    pub fn configured(program: &Located<String>, arguments: &[Located<String>], folder: &Path, waits: Waits) -> Self {
        let folder = std::path::absolute(folder).unwrap_or_else(|_| folder.to_owned());
        let arguments = arguments.iter().map(|argument| argument.value.clone().into()).collect();
        Launcher { program: tools::program(program, &folder), arguments, folder, span: Some(program.span), waits }
    }

    pub fn start(&self) -> Result<impl Subject + use<>, Diagnostic> {
        let mut command = Command::new(&self.program);
        // Python would otherwise hold back what it prints to a pipe.
        command.args(&self.arguments).current_dir(&self.folder).env("PYTHONUNBUFFERED", "1");
        let process = Process::spawn(command, Lines::Text).map_err(|error| {
            Diagnostic::new(Code::Binding, self.span, format!("cannot start `{}`: {error}", self.program.display()))
                .help("give the program and each argument as a word of its own; a program in this folder is `./name`")
        })?;
        Ok(Running { process, waits: self.waits, end: None })
    }
}

struct Running {
    process: Process,
    waits: Waits,
    end: Option<Heard>,
}

impl Running {
    fn receive(&mut self, patience: Duration) -> Heard {
        let start = Instant::now();
        loop {
            if let Some(end) = &self.end {
                return end.clone();
            }
            match self.process.receive(patience.saturating_sub(start.elapsed())) {
                Ok(line) => match String::from_utf8_lossy(&line).trim_start_matches('\u{feff}').trim() {
                    "" if start.elapsed() < patience => {}
                    "" => return Heard::Silence,
                    text => return Heard::Line(text.to_owned()),
                },
                Err(Silence::TimedOut) => return Heard::Silence,
                Err(Silence::Ended(how)) => self.end = Some(Heard::Ended { how, crashed: self.process.has_crashed }),
            }
        }
    }
}

impl Subject for Running {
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
}

impl Drop for Running {
    /// A program that ends with its input can then save what it has, such as a record of coverage.
    fn drop(&mut self) {
        self.process.close_input();
        self.receive(self.waits.short);
    }
}
