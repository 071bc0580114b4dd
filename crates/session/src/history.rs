//! The history behind `test --changed`: a file with a key for each test that has passed.
//!
//! A key is a hash of the test and of all that its outcome rests on. So a test is skipped only if
//! it has passed with all of that as it is now. A test that fails though it has a recorded pass
//! shows a change that no key sees, and then no recorded pass is trusted.

mod keys;

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use pertinent_syntax::{Code, Diagnostic};
use serde_json::{Value as Json, json};

use crate::files::{self, shown};
use crate::project::Project;
use keys::without_settings;
pub use keys::{TestKey, keys};

const VERSION: u64 = 1;
const FILE: &str = "history.json";
/// How many of the most recently used keys are kept. That is room for many suites and branches, in
/// a file of at most 8 MB.
const MOST_KEYS: usize = 200_000;

/// What a run has shown about its tests.
#[derive(Default)]
pub struct HistoryUpdate {
    pub passed: Vec<TestKey>,
    /// The tests that must run next time.
    pub to_rerun: HashSet<TestKey>,
    /// The tests that found a fault. They are among those to rerun.
    pub failed: Vec<TestKey>,
}

pub struct PassHistory {
    path: PathBuf,
    /// The most recently used key is first.
    passed: Vec<TestKey>,
    /// Such a file is left as it is.
    is_from_later_release: bool,
}

impl PassHistory {
    /// Reads a project's history. One that cannot be read counts as empty, and comes with a
    /// warning.
    pub fn read(project: &Project) -> (PassHistory, Option<Diagnostic>) {
        let path = project.kept(FILE);
        let bytes = std::fs::read(&path).unwrap_or_default();
        let json: Json = serde_json::from_slice(&bytes).unwrap_or_default();
        let is_from_later_release =
            json["version"].as_u64().is_some_and(|version| version > VERSION);

        let passed = passed_keys(&json);
        let mut warning = None;
        if passed.is_none() && path.exists() {
            warning = Some(unreadable(&path, is_from_later_release));
        }
        (PassHistory { path, passed: passed.unwrap_or_default(), is_from_later_release }, warning)
    }

    pub fn exists(project: &Project) -> bool {
        project.kept(FILE).exists()
    }

    pub fn passed(&self) -> HashSet<TestKey> {
        self.passed.iter().copied().collect()
    }

    /// Brings the stored history up to date.
    pub fn record(project: &Project, update: HistoryUpdate) -> Result<(), Diagnostic> {
        // It is read again, since another shard may have added to it during this run.
        let (stored, _) = PassHistory::read(project);
        if stored.is_from_later_release {
            return Ok(());
        }

        let failed: HashSet<TestKey> = update.failed.into_iter().map(without_settings).collect();
        let is_refuted = stored.passed.iter().any(|&key| failed.contains(&without_settings(key)));

        let mut kept = Vec::new();
        if !is_refuted {
            let mut seen = HashSet::new();
            let keys = update.passed.into_iter().chain(stored.passed);
            let valid = keys.filter(|key| !update.to_rerun.contains(key) && seen.insert(*key));
            kept.extend(valid.take(MOST_KEYS).map(|key| format!("{key:032x}")));
        }

        let json = json!({ "version": VERSION, "passed": kept });
        project.prepare_to_keep();
        files::write(&stored.path, &format!("{json:#}\n"))
    }
}

fn passed_keys(json: &Json) -> Option<Vec<TestKey>> {
    if json["version"] != VERSION {
        return None;
    }
    let keys = json["passed"].as_array()?;
    keys.iter().map(|key| TestKey::from_str_radix(key.as_str()?, 16).ok()).collect()
}

fn unreadable(path: &Path, is_from_later_release: bool) -> Diagnostic {
    let (problem, help) = if is_from_later_release {
        ("is from a later release", "upgrade pertinent, or delete the file")
    } else {
        ("is damaged", "nothing needs doing: this run writes it anew")
    };
    let message = format!("`{}` {problem}, so every test runs", shown(path));
    Diagnostic::new(Code::History, None, message).help(help)
}
