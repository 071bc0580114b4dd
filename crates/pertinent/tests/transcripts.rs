//! The tests of the real binary. Each is a Markdown transcript, in the format that `runner`
//! describes.
#![cfg(unix)]

mod runner;
mod schema;

use std::fs;
use std::path::PathBuf;

use runner::{check_sections, check_whole_file, chosen_file, folder_with_copy_of, project_root};

fn markdown_in(folder: &str) -> Vec<PathBuf> {
    let entries = fs::read_dir(project_root().join(folder)).unwrap();
    let mut files: Vec<PathBuf> = entries.map(|entry| entry.unwrap().path()).collect();
    files.retain(|file| file.extension().is_some_and(|extension| extension == "md"));
    files.sort();
    files
}

#[test]
fn the_manual_shows_what_the_commands_print() {
    check_sections([markdown_in("."), markdown_in("docs"), markdown_in("examples")].concat());
}

#[test]
fn the_commands_behave_as_the_transcripts_say() {
    check_sections(markdown_in("crates/pertinent/tests/transcripts"));
}

/// The samples are files as a release wrote or accepted them. They never change, and a new version
/// of a format adds samples beside them.
#[test]
fn files_of_earlier_releases_are_read() {
    const SAMPLES: &str = "crates/pertinent/tests/formats";

    if chosen_file().is_none() {
        let copy = folder_with_copy_of(SAMPLES);
        check_whole_file(&format!("{SAMPLES}/README.md"), &copy.path().join("formats"));
    }
}

/// The transcripts that every driver must satisfy. `conformance/README.md` describes them.
mod conformance {
    use super::runner::{check_whole_file, chosen_file, folder_with_copy_of, has_tools};

    const SUITE: &str = "crates/pertinent/tests/conformance";
    const WITH_STUBS_AND_EXPLORING: &[&str] = &["suite.md", "stubs.md", "exploring.md"];

    #[track_caller]
    fn check(language: &str, tools: &[&str], transcripts: &[&str]) {
        if chosen_file().is_some() || !has_tools(language, tools) {
            return;
        }
        let copy = folder_with_copy_of(SUITE);
        let folder = copy.path().join("conformance").join(language);
        for transcript in transcripts {
            check_whole_file(&format!("{SUITE}/{transcript}"), &folder);
        }
    }

    #[test]
    fn python() {
        check("python", &["python3"], WITH_STUBS_AND_EXPLORING);
    }

    #[test]
    fn java() {
        check("java", &["python3", "javac", "mvn"], WITH_STUBS_AND_EXPLORING);
    }

    #[test]
    fn node() {
        check("node", &["python3", "node"], WITH_STUBS_AND_EXPLORING);
    }

    #[test]
    fn rust() {
        check("rust", &["python3", "cargo"], &["suite.md"]);
    }

    #[test]
    fn cpp() {
        check("cpp", &["python3", "g++"], &["suite.md"]);
    }
}
