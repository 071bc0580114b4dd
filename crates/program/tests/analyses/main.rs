//! Tests of the analyses through the crate's public interface.
//!
//! Each case writes a small project to a temporary folder. A project is given as one text, in which
//! a line `--- name` starts a file.

mod anomalies;
mod fingerprints;
mod hostile;
mod java;
mod javascript;
mod mutants;
mod python;

use std::fs;

use pertinent_program::{CodeChange, Codebase, Extent, SourceLanguage, SubjectScope};
use tempfile::TempDir;

struct Project {
    folder: TempDir,
    language: SourceLanguage,
}

impl Project {
    fn new(language: SourceLanguage, text: &str) -> Project {
        let project = Project { folder: TempDir::new().unwrap(), language };
        for file in text.split("--- ").skip(1) {
            let (name, contents) = file.split_once('\n').unwrap();
            project.write(name, contents);
        }
        project
    }

    fn write(&self, name: &str, contents: impl AsRef<[u8]>) {
        let path = self.folder.path().join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, contents).unwrap();
    }

    /// Reads the project afresh. Its root is `src` if there is such a folder, and the folders
    /// `standard` and `site-packages` are its libraries.
    fn read(&self) -> Codebase {
        let folder = self.folder.path();
        let root = if folder.join("src").is_dir() { folder.join("src") } else { folder.into() };
        let libraries = [folder.join("standard"), folder.join("site-packages")];
        Codebase::read(self.language, folder, &[root], &libraries)
    }

    /// Makes and reads a project of one file, all of which is the subject.
    fn whole(language: SourceLanguage, source: &str) -> (Project, Codebase, Extent) {
        let name = match language {
            SourceLanguage::Python => "all.py",
            SourceLanguage::Java => "All.java",
            SourceLanguage::JavaScript => "all.js",
        };
        let project = Project::new(language, "");
        project.write(name, source);

        let codebase = project.read();
        let extent = codebase.extent(&SubjectScope::Paths(&[project.folder.path().into()]));
        assert!(extent.unread.is_empty(), "it does not parse:\n{source}");
        (project, codebase, extent)
    }

    /// Checks how some calls differ in `child` from `parent`.
    ///
    /// Each line of `expected` is `call => answer`. The answer is the start of the change's name or
    /// reason. For a call that is kept, `, other state` follows exactly if it may start from that.
    #[track_caller]
    fn check(&self, parent: &str, child: &str, expected: &str) {
        let codebase = self.read();
        for line in expected.lines().map(str::trim) {
            let (call, answer) = line.rsplit_once(" => ").unwrap();
            let expected_change = answer.trim_end_matches(", other state");
            let expects_other_state = expected_change != answer;

            let change = match codebase.change(parent, child, call) {
                CodeChange::Modified(reason) => reason,
                plain => format!("{plain:?}").to_lowercase(),
            };
            let state = codebase.changed_state(parent, child, call);
            let state_agrees = change != "kept" || state.is_some() == expects_other_state;
            assert!(
                change.starts_with(expected_change) && state_agrees,
                "{child}: {line}\nbut it is {change}, {state:?}"
            );
        }
    }

    /// `expected` has the fields that a call reaches, with spaces between them, or is `?`.
    #[track_caller]
    fn check_fields(&self, class: &str, call: &str, expected: &str) {
        let fields = match self.read().fields(class, call) {
            Some(fields) => Vec::from_iter(fields).join(" "),
            None => "?".into(),
        };
        assert_eq!(fields, expected, "{call}");
    }
}
