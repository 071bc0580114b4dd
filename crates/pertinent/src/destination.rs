//! The files that the user names as outputs, and the one decision on whether each may be written.
//!
//! An output replaces only a file that pertinent wrote, or an empty one, unless the user gives
//! `--force`. It never replaces an input of the same command. A command checks its destinations
//! before its work, so that no run is wasted. Writing checks again, since a file may have appeared
//! meanwhile.

use std::fs::{self, File};
use std::io::{self, Read, Write};
use std::path::Path;

use pertinent_report::provenance;
use pertinent_session::files::{self, shown, unwritable};
use pertinent_syntax::{Diagnostic, Sources};

use crate::output::bad_input;

/// The size of the largest file that is read whole, to see whether it is blank or an output with no
/// mark. No such output comes near this.
const COMPARED_BYTES: u64 = 16 << 20;

/// The flag of every command that has an output.
#[derive(clap::Args, Clone, Copy, Default)]
#[group(skip)]
pub struct Replacing {
    /// Let an output replace a file that pertinent did not write
    #[arg(long)]
    force: bool,
}

impl Replacing {
    pub fn destination(self, path: &Path) -> Destination<'_> {
        Destination {
            path,
            force: self.force,
            may_be_input: false,
            makes_folder: false,
            is_unmarked_output: None,
        }
    }
}

/// A file that an output is to be written to.
#[derive(Clone, Copy)]
pub struct Destination<'a> {
    pub path: &'a Path,
    force: bool,
    may_be_input: bool,
    makes_folder: bool,
    /// Says whether an existing file's text is an earlier output of the command.
    is_unmarked_output: Option<&'a dyn Fn(&str) -> bool>,
}

impl<'a> Destination<'a> {
    /// A suite that a command edits. What its author wrote stays, so anyone may have written it.
    pub fn edited(path: &'a Path) -> Self {
        Replacing { force: true }.destination(path)
    }

    /// Lets it be a file that the command has read in order to rewrite it.
    pub fn in_place(self) -> Self {
        Destination { may_be_input: true, ..self }
    }

    /// Has its folder made if that is missing, as a project's folder of tests may be.
    pub fn making_folder(self) -> Self {
        Destination { makes_folder: true, ..self }
    }

    /// Lets it replace an earlier output that has no mark, which only the command can recognise.
    pub fn recognising(self, is_unmarked_output: &'a dyn Fn(&str) -> bool) -> Self {
        Destination { is_unmarked_output: Some(is_unmarked_output), ..self }
    }

    /// Decides whether the file may be written. `inputs` are the files that the command has read.
    pub fn check(&self, inputs: &Sources) -> Result<(), Diagnostic> {
        let path = self.path;
        if files::is_disk(path) && !self.force {
            return Err(self.refusal("is a disk, and would be overwritten", "write to a file"));
        }
        if files::is_stream(path) {
            return Ok(());
        }

        let existing = match fs::metadata(path) {
            Ok(existing) => existing,
            Err(error) if error.kind() == io::ErrorKind::NotFound => return self.check_folder(),
            Err(error) => return Err(unwritable(path, &error)),
        };
        if existing.is_dir() {
            return Err(self.refusal("is a folder", "name a file in it"));
        }
        if !self.may_be_input && inputs.names().any(|input| files::is_same(path, input.as_ref())) {
            return Err(self.refusal(
                "is an input of this command, and would be overwritten",
                "write to another file",
            ));
        }
        if !self.force {
            self.check_author()?;
        }
        self.check_folder()
    }

    fn check_author(&self) -> Result<(), Diagnostic> {
        let problem = match self.is_replaceable() {
            Ok(true) => return Ok(()),
            Ok(false) => "was not written by pertinent, and would be overwritten".to_owned(),
            Err(error) => format!("cannot be read to see who wrote it: {error}"),
        };
        Err(self.refusal(&problem, "write to another file, or give `--force` to replace this one"))
    }

    fn refusal(&self, problem: &str, help: &str) -> Diagnostic {
        bad_input(format!("`{}` {problem}", shown(self.path)), help)
    }

    /// Is the existing file one that pertinent wrote, or blank?
    fn is_replaceable(&self) -> io::Result<bool> {
        if provenance::is_ours(&mut File::open(self.path)?)? {
            return Ok(true);
        }
        let mut bytes = Vec::new();
        File::open(self.path)?.take(COMPARED_BYTES + 1).read_to_end(&mut bytes)?;
        if bytes.len() as u64 > COMPARED_BYTES {
            return Ok(false);
        }

        let (text, ..) = encoding_rs::UTF_8.decode(&bytes);
        // A checkout may have changed the ends of the lines.
        let text = text.replace("\r\n", "\n");
        Ok(text.trim().is_empty()
            || self.is_unmarked_output.is_some_and(|is_output| is_output(&text)))
    }

    /// `.pertinent` is made whenever something is to be kept in it.
    fn will_make_folder(&self) -> bool {
        let is_kept_folder = |folder: &Path| folder.ends_with(pertinent_drive::KEPT_FOLDER);
        self.makes_folder || self.path.parent().is_some_and(is_kept_folder)
    }

    /// Makes sure that a file can be made where this one is to go, and leaves nothing behind.
    fn check_folder(&self) -> Result<(), Diagnostic> {
        if self.path.to_string_lossy().ends_with(std::path::is_separator) {
            return Err(self.refusal("is the name of a folder", "name a file in it"));
        }
        let try_folder = || {
            let target = files::link_target(self.path)?;
            let mut folders = target.ancestors().skip(1);
            let folder = if self.will_make_folder() {
                folders.find(|folder| folder.exists())
            } else {
                folders.next()
            };
            tempfile::tempfile_in(folder.unwrap_or(&target)).map(drop)
        };
        try_folder().map_err(|error| unwritable(self.path, &error))
    }

    /// Writes the file whole or not at all.
    pub fn write(&self, inputs: &Sources, text: &str) -> Result<(), Diagnostic> {
        self.fill(inputs, |out| out.write_all(text.as_bytes()))?
            .map_err(|error| unwritable(self.path, &error))
    }

    /// Replaces the file by what `fill` writes, provided that it succeeds. The outer error is a
    /// refusal to start.
    pub fn fill<T, E: From<io::Error>>(
        &self,
        inputs: &Sources,
        fill: impl FnOnce(&mut dyn Write) -> Result<T, E>,
    ) -> Result<Result<T, E>, Diagnostic> {
        self.check(inputs)?;
        if self.will_make_folder() {
            files::make_folder_for(self.path)?;
        }
        Ok(files::replace(self.path, fill))
    }
}

/// Checks all the outputs of a command, of which no two may be one file.
pub fn check_all(destinations: &[Destination], inputs: &Sources) -> Result<(), Diagnostic> {
    let mut targets = Vec::new();
    for destination in destinations {
        destination.check(inputs)?;
        if files::is_stream(destination.path) {
            continue;
        }
        let target = files::link_target(destination.path)
            .map_err(|error| unwritable(destination.path, &error))?;
        if targets.contains(&target) {
            let help = "give each output its own file";
            return Err(destination.refusal("is named for two outputs", help));
        }
        targets.push(target);
    }
    Ok(())
}
