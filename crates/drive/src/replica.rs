//! A private view of a project, in which the user's build and test commands run on other versions
//! of its source, such as mutants.
//!
//! The view belongs to an enclosure, so neither the changed files nor anything that the commands
//! write reaches the real project.

use std::collections::VecDeque;
use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::{Duration, Instant, SystemTime};

use pertinent_binding::protocol::SourceFile;
use pertinent_syntax::Diagnostic;

use crate::containment::{Containment, Enclosure};
use crate::process::{LineKind, Silence};

/// How many of a command's last lines are shown when it fails. A test runner puts its summary at
/// the end, and more would crowd the report.
const OUTPUT_LINES_KEPT: usize = 15;

/// Sets what a language's tools need in the environment of a user's command.
pub type PrepareCommand = fn(&mut Command, &ReplicaFolders) -> io::Result<()>;

/// The folders of a replica, by the paths that a command in it knows them by.
pub struct ReplicaFolders<'r> {
    /// The folders that the project's source is loaded from.
    pub roots: &'r [PathBuf],
    /// The private folder for temporary files, if there is one.
    pub temporary_folder: Option<&'r Path>,
}

pub struct Replica {
    containment: Containment,
    /// One enclosure serves all versions, so that each build can go on from the last.
    enclosure: Enclosure,
    /// The folders that the project's source is loaded from, as a command sees them.
    roots: Vec<PathBuf>,
    prepare_command: PrepareCommand,
    /// The real paths of the files that differ from the original.
    changed: Vec<PathBuf>,
    /// The time of modification of the last file that was written.
    last_modified: SystemTime,
}

/// How a command has ended.
pub enum CommandExit {
    Success,
    /// It has failed. These are the last lines of its output.
    Failure(String),
    /// It has failed, and something that it tried was denied.
    Denied(Diagnostic),
    TimedOut,
}

impl Replica {
    /// A view in which nothing differs yet. The project's source is loaded from `roots`.
    pub fn new(
        containment: &Containment,
        roots: &[PathBuf],
        prepare_command: PrepareCommand,
    ) -> io::Result<Replica> {
        let enclosure = containment.enclosure_for_versions()?;
        Ok(Replica {
            containment: containment.clone(),
            roots: roots.iter().map(|root| enclosure.path_inside(root)).collect(),
            enclosure,
            prepare_command,
            changed: Vec::new(),
            last_modified: SystemTime::UNIX_EPOCH,
        })
    }

    /// Makes these files the only ones that differ from the original. Fails if one of them lies
    /// outside the private view.
    pub fn change(&mut self, files: &[SourceFile]) -> io::Result<()> {
        for file in std::mem::take(&mut self.changed) {
            let original = fs::read(&file).ok();
            self.write(&file, original.as_deref())?;
        }
        for version in files {
            self.write(version.file.as_ref(), Some(&version.bytes()))?;
            self.changed.push(PathBuf::from(&version.file));
        }
        Ok(())
    }

    /// Gives the project's `file` some content in this view, or with `None`, takes it away.
    fn write(&mut self, file: &Path, content: Option<&[u8]>) -> io::Result<()> {
        let Some(private_path) = self.enclosure.private_version_of(file) else {
            let message = format!("`{}` is not part of the project's own source", file.display());
            return Err(io::Error::other(message));
        };
        // What is there may be a link to the real file, so it must not be written through.
        _ = fs::remove_file(&private_path);
        let Some(content) = content else { return Ok(()) };

        if let Some(folder) = private_path.parent() {
            fs::create_dir_all(folder)?;
        }
        let mut private_file = File::create_new(private_path)?;
        private_file.write_all(content)?;
        if let Ok(original) = file.metadata() {
            private_file.set_permissions(original.permissions())?;
        }
        // A cache of compiled code may take two versions of one length and one second for the same.
        self.last_modified = SystemTime::now().max(self.last_modified + Duration::from_secs(1));
        private_file.set_modified(self.last_modified)
    }

    /// Runs a line of the shell, and stops all that it has started once the time is up.
    pub fn run(&mut self, line: &str, limit: Duration) -> io::Result<CommandExit> {
        let exit = self.run_to_end(line, limit)?;
        let last_denial = self.enclosure.incidents().denials.pop();
        // Test runners try many caches that they can do without, so a denial alone is no error.
        Ok(match (exit, last_denial) {
            (CommandExit::Failure(_), Some(denial)) => {
                CommandExit::Denied(self.containment.error(&denial))
            }
            (exit, _) => exit,
        })
    }

    fn run_to_end(&self, line: &str, limit: Duration) -> io::Result<CommandExit> {
        let mut process = self.enclosure.spawn(self.command(line)?, LineKind::Text)?;
        let started = Instant::now();
        process.close_input();

        let mut last_lines = VecDeque::new();
        while let Some(time_left) = limit.checked_sub(started.elapsed()) {
            match process.receive(time_left) {
                Ok(printed) => {
                    if last_lines.len() == OUTPUT_LINES_KEPT {
                        last_lines.pop_front();
                    }
                    last_lines.push_back(String::from_utf8_lossy(&printed).trim_end().to_owned());
                }
                Err(Silence::Ended(_)) if process.has_crashed => {
                    return Ok(CommandExit::Failure(Vec::from(last_lines).join("\n")));
                }
                Err(Silence::Ended(_)) => return Ok(CommandExit::Success),
                Err(Silence::TimedOut) => break,
            }
        }
        Ok(CommandExit::TimedOut)
    }

    fn command(&self, line: &str) -> io::Result<Command> {
        let (shell, options): (&str, &[&str]) = if cfg!(windows) {
            ("cmd", &["/C"])
        } else {
            // The outer shell keeps the channel open until the status is known.
            ("/bin/sh", &["-c", r#"/bin/sh -c "$0" 2>&1; exit $?"#])
        };
        let mut command = Command::new(shell);
        command.args(options).arg(line);

        let temporary_folder = self.enclosure.temporary_folder();
        let folders = ReplicaFolders { roots: &self.roots, temporary_folder };
        (self.prepare_command)(&mut command, &folders)?;
        Ok(command)
    }
}
