//! Runs the commands in Markdown files, and compares what they print with what the files show.
//!
//! - A block fenced as `LANGUAGE file=NAME` is written to that file.
//! - In a block fenced as `console`, each `$ ` line is run by `sh`, with standard error merged into its output.
//!   `[..]` stands for any text in a line, and a line `...` for any lines. `[exit N]` ends a command that fails.
//! - The scripts in `tools/` are on the path.
//! - Each `## ` section starts in a new folder that holds only a copy of `examples/`. Sections run in parallel.
//! - A line `<!-- needs: TOOL.. -->` skips its section where a tool is missing, or before any section the whole
//!   file. With `SKIP_NOTHING` set, that is a failure.
//!
//! `TRANSCRIPT=FILE` runs one file alone, and `PERTINENT` names another binary.
#![cfg(unix)]

mod schema;

use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use rayon::prelude::*;
use tempfile::TempDir;

/// How the lines start that show progress.
const PROGRESS: [&str; 5] = ["exploring: ", "mutating: ", "testing: ", "found: ", "shrinking what"];

fn root() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../..")
}

fn line_matches(pattern: &str, line: &str) -> bool {
    match pattern.split_once("[..]") {
        None => pattern == line,
        Some((start, rest)) => line.strip_prefix(start).is_some_and(|line| {
            (0..=line.len())
                .filter(|&at| line.is_char_boundary(at))
                .any(|at| line_matches(rest, &line[at..]))
        }),
    }
}

fn lines_match(patterns: &[&str], lines: &[&str]) -> bool {
    match patterns.split_first() {
        None => lines.is_empty(),
        Some((&"...", rest)) => (0..=lines.len()).any(|at| lines_match(rest, &lines[at..])),
        Some((first, rest)) => {
            lines.first().is_some_and(|line| line_matches(first, line))
                && lines_match(rest, &lines[1..])
        }
    }
}

fn significant(text: &str) -> Vec<&str> {
    // Progress depends on the machine's speed.
    let is_progress = |line: &str| PROGRESS.iter().any(|start| line.starts_with(start));
    text.lines().map(str::trim_end).filter(|line| !line.is_empty() && !is_progress(line)).collect()
}

fn run(command: &str, folder: &Path) -> String {
    let binary = std::env::var_os("PERTINENT")
        .map_or(PathBuf::from(env!("CARGO_BIN_EXE_pertinent")), PathBuf::from);
    let tools = root().join("crates/pertinent/tests/tools");
    let path = format!(
        "{}:{}:{}",
        binary.parent().unwrap().display(),
        tools.display(),
        std::env::var("PATH").unwrap()
    );
    let output = Command::new("sh")
        .args(["-c", &format!("exec 2>&1; {command}")])
        .current_dir(folder)
        .env("PATH", path)
        .env("PYTHONDONTWRITEBYTECODE", "1")
        .stdin(Stdio::null())
        .output()
        .unwrap();
    let status = output
        .status
        .code()
        .filter(|&code| code == 0)
        .map_or(format!("\n[exit {}]", output.status.code().unwrap_or(-1)), |_| String::new());
    format!("{}{status}", String::from_utf8_lossy(&output.stdout))
}

/// Are the tools there that a text needs? If not, this says so, past the capture of a test's output.
fn can_run(name: &str, text: &str) -> bool {
    let needs =
        text.lines().filter_map(|line| line.strip_prefix("<!-- needs:")?.strip_suffix("-->"));
    let is_missing = |tool: &&str| !run(&format!("command -v {tool}"), &root()).starts_with('/');
    let Some(tool) = needs.flat_map(str::split_whitespace).find(is_missing) else { return true };
    assert!(std::env::var_os("SKIP_NOTHING").is_none(), "{name} needs {tool}");
    std::io::stderr()
        .write_all(format!("skipped for want of {tool}: {name}\n").as_bytes())
        .unwrap();
    false
}

/// A new folder with a copy of one of the project's.
fn folder_with(original: &str) -> TempDir {
    let folder = tempfile::tempdir().unwrap();
    assert!(
        Command::new("cp")
            .arg("-R")
            .arg(root().join(original))
            .arg(folder.path())
            .status()
            .unwrap()
            .success()
    );
    folder
}

/// How many commands a section has, and a description of each that printed something else.
fn check_section(section: &str, folder: &Path) -> (usize, Vec<String>) {
    let (mut commands, mut mismatches) = (0, Vec::new());
    for block in section.split("\n```").skip(1).step_by(2) {
        let (fence, body) = block.split_once('\n').unwrap_or((block, ""));
        if let Some((_, name)) = fence.split_once(" file=") {
            let path = folder.join(name);
            fs::create_dir_all(path.parent().unwrap()).unwrap();
            fs::write(path, format!("{body}\n")).unwrap();
        }
        for exchange in format!("\n{body}").split("\n$ ").skip(1).filter(|_| fence == "console") {
            let (command, expected) = exchange.split_once('\n').unwrap_or((exchange, ""));
            let actual = run(command, folder);
            let statuses = [expected, &actual].map(|text| {
                significant(text).last().copied().filter(|line| line.starts_with("[exit "))
            });
            commands += 1;
            if statuses[0] != statuses[1]
                || !lines_match(&significant(expected), &significant(&actual))
            {
                mismatches
                    .push(format!("$ {command}\n--- expected\n{expected}\n--- printed\n{actual}"));
            }
        }
    }
    (commands, mismatches)
}

fn check_files(files: Vec<PathBuf>) {
    let only = std::env::var_os("TRANSCRIPT").map(PathBuf::from);
    let mut sections = Vec::new();
    for file in files.iter().filter(|file| only.as_ref().is_none_or(|only| file.ends_with(only))) {
        let (text, name) = (fs::read_to_string(file).unwrap(), file.file_name().unwrap().display());
        for (at, section) in text.split("\n## ").enumerate() {
            let title = format!("{name}: {}", section.lines().next().unwrap());
            match (can_run(&title, section), at) {
                (true, _) if section.contains("```console") => {
                    sections.push((title, section.to_owned()))
                }
                (false, 0) => break,
                _ => {}
            }
        }
    }
    let check =
        |(_, section): &(String, String)| check_section(section, folder_with("examples").path());
    let results: Vec<_> = sections.par_iter().with_max_len(1).map(check).collect();
    let (mut commands, mut report) = (0, String::new());
    for ((title, _), (count, mismatches)) in sections.iter().zip(results) {
        commands += count;
        report.extend(mismatches.iter().map(|mismatch| format!("\n{title}\n{mismatch}\n")));
    }
    assert!(report.is_empty(), "{report}");
    assert!(commands > 0 || only.is_some(), "no commands were found");
}

fn markdown_in(folder: &str) -> Vec<PathBuf> {
    let mut files: Vec<PathBuf> =
        fs::read_dir(root().join(folder)).unwrap().map(|entry| entry.unwrap().path()).collect();
    files.retain(|file| file.extension().is_some_and(|extension| extension == "md"));
    files.sort();
    files
}

#[test]
fn the_manual_shows_what_the_commands_print() {
    check_files([markdown_in("."), markdown_in("docs"), markdown_in("examples")].concat());
}

#[test]
fn the_commands_behave_as_the_transcripts_say() {
    check_files(markdown_in("crates/pertinent/tests/transcripts"));
}

/// The samples are files as a release wrote or accepted them. They never change, and a new version adds its own.
#[test]
fn files_of_earlier_releases_are_read() {
    if std::env::var_os("TRANSCRIPT").is_none() {
        let copy = folder_with("crates/pertinent/tests/formats");
        let folder = copy.path().join("formats");
        let (commands, mismatches) =
            check_section(&fs::read_to_string(folder.join("README.md")).unwrap(), &folder);
        assert!(commands > 0 && mismatches.is_empty(), "{}", mismatches.join("\n"));
    }
}

/// See `conformance/README.md`.
mod conformance {
    use super::*;

    fn check(language: &str, tools: &str, transcripts: &[&str]) {
        if std::env::var_os("TRANSCRIPT").is_some()
            || !can_run(language, &format!("<!-- needs: {tools} -->"))
        {
            return;
        }
        let copy = folder_with("crates/pertinent/tests/conformance");
        let folder = copy.path().join("conformance");
        for transcript in transcripts {
            let text = fs::read_to_string(folder.join(transcript)).unwrap();
            let (commands, mismatches) = check_section(&text, &folder.join(language));
            assert!(commands > 0 && mismatches.is_empty(), "{}", mismatches.join("\n"));
        }
    }

    #[test]
    fn python() {
        check("python", "python3", &["suite.md", "stubs.md", "exploring.md"]);
    }

    #[test]
    fn java() {
        check("java", "python3 javac mvn", &["suite.md", "stubs.md", "exploring.md"]);
    }

    #[test]
    fn node() {
        check("node", "python3 node", &["suite.md", "stubs.md", "exploring.md"]);
    }

    #[test]
    fn rust() {
        check("rust", "python3 cargo", &["suite.md"]);
    }

    #[test]
    fn cpp() {
        check("cpp", "python3 g++", &["suite.md"]);
    }
}
