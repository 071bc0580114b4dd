//! Runs the commands in Markdown files, and compares what they print with what the files show.
//!
//! - A block fenced as `LANGUAGE file=NAME` is written to that file.
//! - In a block fenced as `console`, each `$ ` line is run by a shell, with standard error merged
//!   into its output. `[..]` stands for any text in a line, and a line `...` for any lines.
//! - `[exit N]` ends a command that fails. A failure anywhere in a pipeline counts.
//! - The scripts in `tools/` are on the path.
//! - Each `## ` section starts in a new folder that holds only a copy of `examples/`. Sections run
//!   in parallel.
//! - A line `<!-- needs: TOOL.. -->` skips its section where a tool is missing, or before any
//!   section the whole file. With `SKIP_NOTHING` set, that is a failure.
//!
//! `TRANSCRIPT=FILE` runs one file alone, and `PERTINENT` names another binary. `UPDATE_EXPECT=1`
//! writes what the commands printed into the files, and keeps each pattern that still matches.

mod expectation;
mod markdown;
mod shell;

use std::fs;
use std::io::Write;
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::Mutex;

use rayon::prelude::*;
use tempfile::TempDir;

use markdown::{Action, Section};

pub fn project_root() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../..")
}

/// Is the run to rewrite what is expected, instead of failing on it?
pub fn is_updating() -> bool {
    std::env::var_os("UPDATE_EXPECT").is_some()
}

/// The one file that the run is limited to, if it is.
pub fn chosen_file() -> Option<PathBuf> {
    std::env::var_os("TRANSCRIPT").map(PathBuf::from)
}

/// A new temporary folder that holds a copy of one of the project's folders.
pub fn folder_with_copy_of(original: &str) -> TempDir {
    let folder = tempfile::tempdir().unwrap();
    let mut copy = Command::new("cp");
    copy.arg("-R").arg(project_root().join(original)).arg(folder.path());
    assert!(copy.status().unwrap().success());
    folder
}

/// Are all of these tools on the path? If not, this says that the test called `name` is skipped.
pub fn has_tools(name: &str, tools: &[&str]) -> bool {
    for tool in tools {
        let location = shell::run(&format!("command -v {tool}"), &project_root());
        if !location.starts_with('/') {
            assert!(std::env::var_os("SKIP_NOTHING").is_none(), "{name} needs {tool}");
            // Unlike `eprintln!`, this gets past the capture of a test's output.
            let line = format!("skipped for want of {tool}: {name}\n");
            std::io::stderr().write_all(line.as_bytes()).unwrap();
            return false;
        }
    }
    true
}

/// A command that printed something other than what its file shows.
struct Mismatch {
    section_title: String,
    command: String,
    /// Where the file has the expected lines.
    expected: Range<usize>,
    printed: String,
}

/// A Markdown file, as it was when the run read it.
struct Transcript {
    path: PathBuf,
    text: String,
}

impl Transcript {
    fn read(path: PathBuf) -> Transcript {
        Transcript { text: fs::read_to_string(&path).unwrap(), path }
    }

    fn name(&self) -> String {
        self.path.file_name().unwrap().display().to_string()
    }

    /// The sections that have commands, and whose tools are there.
    fn runnable_sections(&self) -> Vec<Section<'_>> {
        let mut runnable = Vec::new();
        for (index, section) in markdown::sections(&self.text).into_iter().enumerate() {
            let name = format!("{}: {}", self.name(), section.title);
            if !has_tools(&name, &section.needed_tools) {
                // What comes before the first heading speaks for the whole file.
                if index == 0 {
                    break;
                }
            } else if section.has_commands() {
                runnable.push(section);
            }
        }
        runnable
    }

    fn run_section(&self, section: &Section, folder: &Path) -> Vec<Mismatch> {
        let mut mismatches = Vec::new();
        for action in &section.actions {
            match action {
                Action::WriteFile { name, contents } => {
                    let path = folder.join(name);
                    fs::create_dir_all(path.parent().unwrap()).unwrap();
                    fs::write(path, contents).unwrap();
                }
                Action::Run { command, expected } => {
                    let printed = shell::run(command, folder);
                    if !expectation::matches(&self.text[expected.clone()], &printed) {
                        mismatches.push(Mismatch {
                            section_title: section.title.to_owned(),
                            command: (*command).to_owned(),
                            expected: expected.clone(),
                            printed,
                        });
                    }
                }
            }
        }
        mismatches
    }

    /// Describes the mismatches, which come in the file's order. In an update it mends them
    /// instead, and the description is empty.
    fn settle(&self, mismatches: &[Mismatch]) -> String {
        if is_updating() && self.update(mismatches) {
            return String::new();
        }

        let mut report = String::new();
        for Mismatch { section_title, command, expected, printed } in mismatches {
            let expected = &self.text[expected.clone()];
            report += &format!("\n{}: {section_title}\n$ {command}\n", self.name());
            report += &format!("--- expected\n{expected}--- printed\n{printed}\n");
        }
        report
    }

    /// Rewrites the file, and says whether that was done. Several languages share the conformance
    /// suite, so a file that has changed since it was read is left alone.
    fn update(&self, mismatches: &[Mismatch]) -> bool {
        static WRITING: Mutex<()> = Mutex::new(());

        if mismatches.is_empty() {
            return true;
        }
        let mut updated = self.text.clone();
        // Replacing from the end keeps the earlier ranges valid.
        for Mismatch { expected, printed, .. } in mismatches.iter().rev() {
            let lines = expectation::updated(&self.text[expected.clone()], printed);
            updated.replace_range(expected.clone(), &lines);
        }

        let _writing = WRITING.lock().unwrap();
        let current = fs::read_to_string(&self.path).unwrap();
        if current == self.text {
            fs::write(&self.path, &updated).unwrap();
        }
        current == self.text || current == updated
    }
}

/// Checks each section of each file, in a folder of its own.
#[track_caller]
pub fn check_sections(mut files: Vec<PathBuf>) {
    if let Some(chosen) = chosen_file() {
        files.retain(|file| file.ends_with(&chosen));
    }
    let transcripts: Vec<Transcript> = files.into_iter().map(Transcript::read).collect();

    let mut jobs = Vec::new();
    for (file_index, transcript) in transcripts.iter().enumerate() {
        jobs.extend(
            transcript.runnable_sections().into_iter().map(|section| (file_index, section)),
        );
    }
    assert!(!jobs.is_empty() || chosen_file().is_some(), "no commands were found");

    let run_job = |(file_index, section): &(usize, Section)| {
        let folder = folder_with_copy_of("examples");
        (*file_index, transcripts[*file_index].run_section(section, folder.path()))
    };
    // Sections differ much in length, so each is a task of its own.
    let results: Vec<_> = jobs.par_iter().with_max_len(1).map(run_job).collect();

    let mut mismatches: Vec<Vec<Mismatch>> = transcripts.iter().map(|_| Vec::new()).collect();
    for (file_index, of_section) in results {
        mismatches[file_index].extend(of_section);
    }
    let mut report = String::new();
    for (transcript, of_file) in transcripts.iter().zip(&mismatches) {
        report += &transcript.settle(of_file);
    }
    assert!(report.is_empty(), "{report}");
}

/// Checks a file of the project from top to bottom, all in the given folder.
#[track_caller]
pub fn check_whole_file(file: &str, folder: &Path) {
    let transcript = Transcript::read(project_root().join(file));
    let sections = markdown::sections(&transcript.text);
    assert!(sections.iter().any(Section::has_commands), "{file} has no commands");

    let mut mismatches = Vec::new();
    for section in &sections {
        mismatches.extend(transcript.run_section(section, folder));
    }
    let report = transcript.settle(&mismatches);
    assert!(report.is_empty(), "{report}");
}
