//! Makes `.pertinent`, the folder in which a project keeps what lasts between runs.
//!
//! The folder has a `.gitignore` from the moment that it exists, so it never shows up as a change.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::Path;

pub const KEPT_FOLDER: &str = ".pertinent";

/// Makes a project's folder of kept files, unless it is there. Nothing else may make that folder.
pub fn make_kept_folder(project: &Path) -> io::Result<()> {
    let folder = project.join(KEPT_FOLDER);
    if !folder.is_dir() {
        // The folder gets its name only once it has its `.gitignore`.
        let draft = tempfile::Builder::new().prefix(KEPT_FOLDER).tempdir_in(project)?;
        add_gitignore(draft.path())?;
        match fs::rename(draft.path(), &folder) {
            // If the folder exists after all, another run has been quicker.
            Err(error) if !folder.is_dir() => return Err(error),
            _ => {}
        }
    }
    hide_kept_folder(project);
    Ok(())
}

/// Gives a folder of kept files its `.gitignore`, if the folder exists and has none.
pub fn hide_kept_folder(project: &Path) {
    // A folder that cannot be written to may still serve for reading.
    _ = add_gitignore(&project.join(KEPT_FOLDER));
}

/// Fails if the folder has a `.gitignore` already, which the user may have changed.
fn add_gitignore(folder: &Path) -> io::Result<()> {
    File::create_new(folder.join(".gitignore"))?.write_all(b"*\n")
}
