//! What the source under test says: how a subclass differs from its parent, and which code a call can run.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Language {
    Python,
    Java,
    JavaScript,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Change {
    Removed,
    Kept,
    Modified(String),
    Added,
}

pub struct Codebase;

impl Codebase {
    pub fn read(_language: Language, _folder: &Path, _roots: &[PathBuf], _libraries: &[PathBuf]) -> Codebase {
        Codebase
    }

    pub fn change(&self, _parent: &str, _child: &str, _call: &str) -> Change {
        Change::Modified("not known".into())
    }

    pub fn changed_state(&self, _parent: &str, _child: &str, _call: &str) -> Option<String> {
        Some("not known".into())
    }

    pub fn fields(&self, _implementation: &str, _call: &str) -> Option<BTreeSet<String>> {
        None
    }

    pub fn fingerprint(&self, _implementation: &str, _call: &str) -> Option<u128> {
        None
    }
}
