//! Each case is a project as text, in which `--- name` starts a file, and what is said of calls in it.

mod anomalies;
mod fingerprints;
mod hostile;
mod java;
mod javascript;
mod mutants;
mod python;

use std::fs;
use std::path::Path;

use pertinent_program::{Change, Codebase, Extent, Language, Scope};
use tempfile::TempDir;

struct Project {
    folder: TempDir,
    language: Language,
}

impl Project {
    fn new(language: Language, text: &str) -> Project {
        let project = Project { folder: TempDir::new().unwrap(), language };
        for file in text.split("--- ").skip(1) {
            let (name, text) = file.split_once('\n').unwrap();
            project.write(name, text);
        }
        project
    }

    fn write(&self, name: &str, bytes: impl AsRef<[u8]>) {
        let path = self.folder.path().join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, bytes).unwrap();
    }

    /// The root is `src` if there is one. `site-packages` and `standard` are libraries.
    fn read(&self) -> Codebase {
        let folder = self.folder.path();
        let root = Some(folder.join("src")).filter(|it| Path::is_dir(it)).unwrap_or(folder.into());
        Codebase::read(
            self.language,
            folder,
            &[root],
            &[folder.join("standard"), folder.join("site-packages")],
        )
    }

    /// A project of one file, all of which is the subject.
    fn whole(language: Language, source: &str) -> (Project, Codebase, Extent) {
        let project = Project::new(language, "");
        project.write(if language == Language::Java { "All.java" } else { "all.py" }, source);
        let codebase = project.read();
        let extent = codebase.extent(&Scope::Paths(&[project.folder.path().into()]));
        assert!(extent.unread.is_empty(), "it does not parse:\n{source}");
        (project, codebase, extent)
    }

    /// Each line is `call => answer`. The answer is the start of the change's name or reason, followed by
    /// `, other state` exactly if the call may start from that.
    #[track_caller]
    fn check(&self, parent: &str, child: &str, expected: &str) {
        let codebase = self.read();
        for line in expected.lines().map(str::trim) {
            let (call, answer) = line.rsplit_once(" => ").unwrap();
            let change = match codebase.change(parent, child, call) {
                Change::Modified(reason) => reason,
                other => format!("{other:?}").to_lowercase(),
            };
            let state = codebase.changed_state(parent, child, call);
            let start = answer.trim_end_matches(", other state");
            let state_agrees = change != "kept" || state.is_some() == (start != answer);
            assert!(
                change.starts_with(start) && state_agrees,
                "{child}: {line}\nbut it is {change}, {state:?}"
            );
        }
    }

    #[track_caller]
    fn check_fields(&self, class: &str, call: &str, expected: &str) {
        let fields =
            self.read().fields(class, call).map_or("?".into(), |it| Vec::from_iter(it).join(" "));
        assert_eq!(fields, expected, "{call}");
    }
}
