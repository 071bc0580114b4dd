//! Runs the commands in Markdown files, and compares what they print with what the files show.
//!
//! - A block fenced as `LANGUAGE file=NAME` is written to that file.
//! - In a block fenced as `console`, each `$ ` line is run by `sh`, with standard error merged into its output.
//!   `[..]` stands for any text in a line, and a line `...` for any lines. `[exit N]` ends a command that fails.
//! - Each `## ` section starts in a new folder that holds only a copy of `examples/`.
//!
//! `TRANSCRIPT=FILE` runs one file alone, and `PERTINENT` names another binary.
#![cfg(unix)]

use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

fn root() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../..")
}

fn line_matches(pattern: &str, line: &str) -> bool {
    match pattern.split_once("[..]") {
        None => pattern == line,
        Some((start, rest)) => line.strip_prefix(start).is_some_and(|line| {
            (0..=line.len()).filter(|&at| line.is_char_boundary(at)).any(|at| line_matches(rest, &line[at..]))
        }),
    }
}

fn lines_match(patterns: &[&str], lines: &[&str]) -> bool {
    match patterns.split_first() {
        None => lines.is_empty(),
        Some((&"...", rest)) => (0..=lines.len()).any(|at| lines_match(rest, &lines[at..])),
        Some((first, rest)) => {
            lines.first().is_some_and(|line| line_matches(first, line)) && lines_match(rest, &lines[1..])
        }
    }
}

fn significant(text: &str) -> Vec<&str> {
    text.lines().map(str::trim_end).filter(|line| !line.is_empty()).collect()
}

fn run(command: &str, folder: &Path) -> String {
    let binary = std::env::var_os("PERTINENT").map_or(PathBuf::from(env!("CARGO_BIN_EXE_pertinent")), PathBuf::from);
    let path = format!("{}:{}", binary.parent().unwrap().display(), std::env::var("PATH").unwrap());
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

/// How many commands a section has, and a description of each that printed something else.
fn check_section(section: &str) -> (usize, Vec<String>) {
    let folder = tempfile::tempdir().unwrap();
    assert!(Command::new("cp").arg("-R").arg(root().join("examples")).arg(folder.path()).status().unwrap().success());
    let (mut commands, mut mismatches) = (0, Vec::new());
    for block in section.split("\n```").skip(1).step_by(2) {
        let (fence, body) = block.split_once('\n').unwrap_or((block, ""));
        if let Some((_, name)) = fence.split_once(" file=") {
            let path = folder.path().join(name);
            fs::create_dir_all(path.parent().unwrap()).unwrap();
            fs::write(path, format!("{body}\n")).unwrap();
        }
        for exchange in format!("\n{body}").split("\n$ ").skip(1).filter(|_| fence == "console") {
            let (command, expected) = exchange.split_once('\n').unwrap_or((exchange, ""));
            let actual = run(command, folder.path());
            let statuses = [expected, &actual]
                .map(|text| significant(text).last().copied().filter(|line| line.starts_with("[exit ")));
            commands += 1;
            if statuses[0] != statuses[1] || !lines_match(&significant(expected), &significant(&actual)) {
                mismatches.push(format!("$ {command}\n--- expected\n{expected}\n--- printed\n{actual}"));
            }
        }
    }
    (commands, mismatches)
}

fn check_files(files: Vec<PathBuf>) {
    let only = std::env::var_os("TRANSCRIPT").map(PathBuf::from);
    let (mut commands, mut report) = (0, String::new());
    for file in files.iter().filter(|file| only.as_ref().is_none_or(|only| file.ends_with(only))) {
        for section in fs::read_to_string(file).unwrap().split("\n## ") {
            let (count, mismatches) = check_section(section);
            commands += count;
            for mismatch in mismatches {
                report += &format!(
                    "\n{}: {}\n{mismatch}\n",
                    file.file_name().unwrap().display(),
                    section.lines().next().unwrap()
                );
            }
        }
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
