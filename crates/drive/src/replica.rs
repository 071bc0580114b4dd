//! A copy of a project, in which the user's own commands run on other versions of its source.

use std::collections::VecDeque;
use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::{Duration, Instant, SystemTime};

use pertinent_binding::protocol::SourceFile;
use walkdir::WalkDir;

use crate::process::{Lines, Process, Silence};
use crate::scratch::Scratch;

/// Lines of a command's output that are kept.
const KEPT: usize = 15;
const PREFIX: &str = "pertinent-copy-";
/// What no test needs.
const LEFT_OUT: [&str; 5] = [".git", ".hg", ".pertinent", "__pycache__", ".mypy_cache"];

pub struct Replica {
    original: PathBuf,
    copy: PathBuf,
    /// Where Python is to look first, so that it does not find the original.
    roots: Vec<PathBuf>,
    /// The files that differ, each with what it had before if it was there.
    changed: Vec<(PathBuf, Option<Vec<u8>>)>,
    /// That of the last file written. Python takes two versions of one length and one second for the same.
    date: SystemTime,
    scratch: Scratch,
}

pub enum Exit {
    Success,
    /// With the last of its output.
    Failure(String),
    TimedOut,
}

#[cfg(unix)]
use std::os::unix::fs::symlink;
#[cfg(windows)]
use std::os::windows::fs::symlink_dir as symlink;

impl Replica {
    /// Links are followed, so that nothing written to the copy reaches the original. Only installed packages are shared.
    pub fn of(folder: &Path, roots: &[PathBuf]) -> io::Result<Replica> {
        let scratch = Scratch::new(PREFIX)?;
        let copy = scratch.path().canonicalize()?.join(folder.file_name().unwrap_or("project".as_ref()));
        let mut walk = WalkDir::new(folder).follow_links(true).into_iter();
        while let Some(entry) = walk.next() {
            // A link that leads nowhere, or back to where it is, has nothing to copy.
            let Ok(entry) = entry else { continue };
            let (from, name) = (entry.path(), entry.file_name().to_string_lossy());
            let to = copy.join(from.strip_prefix(folder).unwrap_or(from));
            if entry.file_type().is_file() {
                fs::copy(from, &to).map_err(|error| io::Error::other(format!("{}: {error}", from.display())))?;
                // Builds go by dates. A file that its owner may not write to is never one that they remake.
                _ = File::options()
                    .write(true)
                    .open(&to)
                    .and_then(|file| file.set_modified(from.metadata()?.modified()?));
            } else if entry.file_type().is_dir() {
                let is_shared = entry.depth() > 0 && (name == "node_modules" || from.join("pyvenv.cfg").exists());
                // The folder for temporary files may be inside the project.
                let is_scratch = name.starts_with(PREFIX) && from.parent() == copy.ancestors().nth(2);
                if is_shared || (entry.depth() > 0 && (is_scratch || LEFT_OUT.contains(&&*name))) {
                    walk.skip_current_dir();
                    is_shared.then(|| symlink(from, &to)).transpose()?;
                } else {
                    fs::create_dir_all(&to)?;
                }
            }
        }
        let moved = |root: &PathBuf| match root.strip_prefix(folder) {
            Ok(inner) => copy.join(inner),
            Err(_) if folder.parent() == Some(root) => copy.join(".."),
            Err(_) => root.clone(),
        };
        let roots = roots.iter().map(moved).collect();
        Ok(Replica {
            original: folder.to_owned(),
            copy,
            roots,
            changed: Vec::new(),
            date: SystemTime::UNIX_EPOCH,
            scratch,
        })
    }

    fn write(&mut self, path: &Path, bytes: Option<&[u8]>) -> io::Result<()> {
        _ = fs::remove_file(path);
        let Some(bytes) = bytes else { return Ok(()) };
        self.date = SystemTime::now().max(self.date + Duration::from_secs(1));
        let mut file = File::create_new(path)?;
        file.write_all(bytes)?;
        file.set_modified(self.date)
    }

    /// Makes these files the only ones that differ from the original. An error if one has no place of its own here.
    pub fn change(&mut self, files: &[SourceFile]) -> io::Result<()> {
        for (path, bytes) in std::mem::take(&mut self.changed) {
            self.write(&path, bytes.as_deref())?;
        }
        for file in files {
            let path = Path::new(&file.file).strip_prefix(&self.original).map(|inner| self.copy.join(inner)).ok();
            let is_own = |path: &PathBuf| {
                path.parent().and_then(|it| it.canonicalize().ok()).is_some_and(|it| it.starts_with(&self.copy))
            };
            let path = path
                .filter(is_own)
                .ok_or_else(|| io::Error::other(format!("`{}` is not part of the project's own source", file.file)))?;
            self.changed.push((path.clone(), fs::read(&path).ok()));
            self.write(&path, Some(&file.bytes()))?;
        }
        Ok(())
    }

    /// Runs a line of the shell, and stops all that it has started once the time is up.
    pub fn run(&self, line: &str, limit: Duration) -> io::Result<Exit> {
        let mut command = Command::new(if cfg!(windows) { "cmd" } else { "/bin/sh" });
        // The outer shell keeps the channel open until the status is known.
        let shell: &[&str] = if cfg!(windows) { &["/C"] } else { &["-c", r#"/bin/sh -c "$0" 2>&1; exit $?"#] };
        let known = std::env::var_os("PYTHONPATH").unwrap_or_default();
        let path = self.roots.iter().cloned().chain(std::env::split_paths(&known).filter(|_| !known.is_empty()));
        command.args(shell).arg(line).current_dir(&self.copy);
        // Compiling the tests again for each mutant can take longer than running them.
        if std::env::var_os("PYTHONDONTWRITEBYTECODE").is_some() {
            command
                .env_remove("PYTHONDONTWRITEBYTECODE")
                .env("PYTHONPYCACHEPREFIX", self.scratch.path().join(".bytecode"));
        }
        command.env("PYTHONPATH", std::env::join_paths(path).map_err(io::Error::other)?);
        let (mut process, started, mut printed) =
            (Process::spawn(command, Lines::Text)?, Instant::now(), VecDeque::new());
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
}
