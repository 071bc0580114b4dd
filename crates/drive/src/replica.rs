//! A private version of a project, in which the user's own commands run on other versions of its source.

use std::collections::VecDeque;
use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::{Duration, Instant, SystemTime};

use pertinent_binding::protocol::SourceFile;
use pertinent_syntax::Diagnostic;

use crate::containment::{Containment, Enclosure};
use crate::process::{Lines, Silence};

/// Lines of a command's output that are kept.
const KEPT: usize = 15;

pub struct Replica {
    containment: Containment,
    /// It lasts for all versions, so that a build can go on from the last.
    enclosure: Enclosure,
    /// Where Python is to look first, so that it does not find an installed copy of the project.
    roots: Vec<PathBuf>,
    /// The real paths of the files that differ.
    changed: Vec<PathBuf>,
    /// That of the last file written. Python takes two versions of one length and one second for the same.
    date: SystemTime,
}

pub enum Exit {
    Success,
    /// With the last of its output.
    Failure(String),
    /// It has failed, and something that it tried was denied.
    Denied(Diagnostic),
    TimedOut,
}

impl Replica {
    pub fn new(containment: &Containment, roots: &[PathBuf]) -> io::Result<Replica> {
        let enclosure = containment.enclosure_for_versions()?;
        Ok(Replica {
            containment: containment.clone(),
            roots: roots.iter().map(|root| enclosure.path_inside(root)).collect(),
            enclosure,
            changed: Vec::new(),
            date: SystemTime::UNIX_EPOCH,
        })
    }

    /// Gives a file of the project some content here, or with `None` takes it away.
    fn write(&mut self, file: &Path, content: Option<&[u8]>) -> io::Result<()> {
        let Some(path) = self.enclosure.private_version_of(file) else {
            return Err(io::Error::other(format!(
                "`{}` is not part of the project's own source",
                file.display()
            )));
        };
        // It may be a link to the real file.
        _ = fs::remove_file(&path);
        let Some(content) = content else { return Ok(()) };
        path.parent().map(fs::create_dir_all).transpose()?;
        self.date = SystemTime::now().max(self.date + Duration::from_secs(1));
        let mut version = File::create_new(path)?;
        version.write_all(content)?;
        if let Ok(original) = file.metadata() {
            version.set_permissions(original.permissions())?;
        }
        version.set_modified(self.date)
    }

    /// Makes these files the only ones that differ from the original. An error if one has no place of its own here.
    pub fn change(&mut self, files: &[SourceFile]) -> io::Result<()> {
        for file in std::mem::take(&mut self.changed) {
            self.write(&file, fs::read(&file).ok().as_deref())?;
        }
        for version in files {
            self.write(version.file.as_ref(), Some(&version.bytes()))?;
            self.changed.push(PathBuf::from(&version.file));
        }
        Ok(())
    }

    fn command(&self, line: &str) -> io::Result<Command> {
        let mut command = Command::new(if cfg!(windows) { "cmd" } else { "/bin/sh" });
        // The outer shell keeps the channel open until the status is known.
        let shell: &[&str] =
            if cfg!(windows) { &["/C"] } else { &["-c", r#"/bin/sh -c "$0" 2>&1; exit $?"#] };
        command.args(shell).arg(line);
        // Compiling the tests again for each mutant can take longer than running them.
        if std::env::var_os("PYTHONDONTWRITEBYTECODE").is_some()
            && let Some(temporary) = self.enclosure.temporary_folder()
        {
            command
                .env_remove("PYTHONDONTWRITEBYTECODE")
                .env("PYTHONPYCACHEPREFIX", temporary.join(".bytecode"));
        }
        let mut python_path = self.roots.clone();
        if let Some(known) = std::env::var_os("PYTHONPATH").filter(|known| !known.is_empty()) {
            python_path.extend(std::env::split_paths(&known));
        }
        command.env("PYTHONPATH", std::env::join_paths(python_path).map_err(io::Error::other)?);
        Ok(command)
    }

    fn run_to_end(&self, line: &str, limit: Duration) -> io::Result<Exit> {
        let mut process = self.enclosure.spawn(self.command(line)?, Lines::Text)?;
        let (started, mut printed) = (Instant::now(), VecDeque::new());
        process.close_input();
        while let Some(left) = limit.checked_sub(started.elapsed()) {
            match process.receive(left) {
                Ok(line) => printed.push_back(String::from_utf8_lossy(&line).trim_end().to_owned()),
                Err(Silence::Ended(_)) if process.has_crashed => {
                    return Ok(Exit::Failure(Vec::from(printed).join("\n")));
                }
                Err(Silence::Ended(_)) => return Ok(Exit::Success),
                Err(Silence::TimedOut) => break,
            }
            printed.drain(..printed.len().saturating_sub(KEPT));
        }
        Ok(Exit::TimedOut)
    }

    /// Runs a line of the shell, and stops all that it has started once the time is up. A denial counts only if the
    /// command fails, since test runners try many caches that they can do without.
    pub fn run(&mut self, line: &str, limit: Duration) -> io::Result<Exit> {
        let exit = self.run_to_end(line, limit)?;
        Ok(match (exit, self.enclosure.incidents().denials.pop()) {
            (Exit::Failure(_), Some(denial)) => Exit::Denied(self.containment.error(&denial)),
            (exit, _) => exit,
        })
    }
}
