//! Recognises text that tells of this machine or its user, such as the host name, a path or the
//! value of an environment variable. A regression test is shared, so it must assert no such text.
//!
//! The search ignores case. It does not find a text that the program has encoded or cut short.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};

use super::environment::{STAND_IN, is_number_or_switch};
use super::real_path;

/// A private text of at least this many bytes counts wherever it occurs. A shorter one, such as a
/// user's name, could be part of any word, so it counts only as a whole word.
const DISTINCTIVE_LENGTH: usize = 8;

/// The texts that tell of this machine or its user, and so belong in no file that is shared.
pub struct PrivateText {
    /// The texts, in lower case.
    texts: Vec<String>,
}

impl PrivateText {
    /// Collects the private texts. `folders` are those of the project and of its source.
    pub fn of_this_machine(folders: &[PathBuf]) -> PrivateText {
        let mut texts = vec![STAND_IN.to_owned(), lossy(gethostname::gethostname())];

        for (_, value) in std::env::vars_os() {
            let paths = std::env::split_paths(&value).filter(|path| path.is_absolute());
            texts.extend(paths.map(lossy));
            texts.push(lossy(value));
        }

        let mut folders = folders.to_vec();
        folders.extend(std::env::home_dir());
        folders.push(std::env::temp_dir());
        for folder in folders {
            texts.push(lossy(real_path(&folder)));
            texts.push(lossy(folder));
        }

        // Short numbers and switches occur in any program. Rehearsals vary them instead.
        texts.retain(|text| text.chars().count() > 1 && !is_number_or_switch(text));
        PrivateText { texts: texts.iter().map(|text| text.to_lowercase()).collect() }
    }

    /// Whether `text` holds a private text, or an absolute path that belongs to this machine.
    pub fn occurs_in(&self, text: &str) -> bool {
        let lowered = text.to_lowercase();
        if self.texts.iter().any(|private| mentions(&lowered, private)) {
            return true;
        }

        let is_separator =
            |character: char| character.is_whitespace() || "\"'`=:,()[]".contains(character);
        text.split(is_separator).any(is_path_on_this_machine)
    }
}

fn lossy(text: impl AsRef<OsStr>) -> String {
    text.as_ref().to_string_lossy().into_owned()
}

/// Whether `private` occurs in `text`, as a whole word unless it is long enough to be distinctive.
fn mentions(text: &str, private: &str) -> bool {
    text.match_indices(private).any(|(start, _)| {
        let before = &text[..start];
        let after = &text[start + private.len()..];
        let is_whole_word =
            !before.ends_with(char::is_alphanumeric) && !after.starts_with(char::is_alphanumeric);
        is_whole_word || private.len() >= DISTINCTIVE_LENGTH
    })
}

/// Whether a word is an absolute path whose first two names exist here. One name, as in `/tmp`,
/// would exist on any machine.
fn is_path_on_this_machine(word: &str) -> bool {
    let path = Path::new(word);
    path.is_absolute()
        && path.ancestors().any(|folder| folder.components().count() > 2 && folder.exists())
}
