//! A temporary folder that goes away however this process ends, even by Ctrl-C.
//!
//! The folder is usually removed when it is dropped. If this process dies first, a *watchdog*
//! removes it: a shell that waits for this process to end.

use std::fs;
use std::io::{self, ErrorKind};
use std::path::Path;
use std::process::Child;

use tempfile::TempDir;

use crate::watchdog;

const NAME_PREFIX: &str = "pertinent-scratch-";
/// The watchdog's script. It pauses for the children, which may still be writing in the folder,
/// and then unlocks any folder that they have taken the owner's rights from.
const REMOVAL_SCRIPT: &str =
    r#"sleep 1; find "$0" -type d ! -perm -700 -exec chmod u+rwx {} \; ; rm -rf -- "$0""#;

pub struct Scratch {
    folder: TempDir,
    watchdog: Option<Child>,
}

impl Scratch {
    pub fn new() -> io::Result<Scratch> {
        let folder = tempfile::Builder::new().prefix(NAME_PREFIX).tempdir()?;
        // The folder may come to hold copies of the user's files.
        make_private(folder.path())?;
        // In a new process group, the watchdog is out of reach of the terminal's signals.
        let watchdog = watchdog::start(0, REMOVAL_SCRIPT, &[folder.path().as_os_str()]);
        Ok(Scratch { folder, watchdog })
    }

    pub fn path(&self) -> &Path {
        self.folder.path()
    }
}

impl Drop for Scratch {
    fn drop(&mut self) {
        // Removing a large copy takes long enough to be interrupted, so the watchdog goes last.
        remove(self.path());
        if let Some(watchdog) = &mut self.watchdog
            && watchdog.kill().is_ok()
        {
            _ = watchdog.wait();
        }
    }
}

/// Does a folder have the name of a scratch folder?
pub(crate) fn is_scratch(path: &Path) -> bool {
    path.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(NAME_PREFIX.as_bytes()))
}

/// Removes a folder with all that it holds, even if some of the folders in it are locked.
pub(crate) fn remove(folder: &Path) {
    if let Err(error) = fs::remove_dir_all(folder)
        && error.kind() == ErrorKind::PermissionDenied
    {
        unlock_all(folder);
        _ = fs::remove_dir_all(folder);
    }
}

/// Gives the owner full rights over a folder and every folder within it. It follows no links.
fn unlock_all(root: &Path) {
    let mut pending = vec![root.to_owned()];
    while let Some(folder) = pending.pop() {
        _ = make_private(&folder);
        let Ok(entries) = fs::read_dir(folder) else { continue };
        for entry in entries.flatten() {
            if entry.file_type().is_ok_and(|kind| kind.is_dir()) {
                pending.push(entry.path());
            }
        }
    }
}

/// Lets the owner of a folder do anything there, and nobody else.
fn make_private(folder: &Path) -> io::Result<()> {
    #[cfg(unix)]
    fs::set_permissions(folder, std::os::unix::fs::PermissionsExt::from_mode(0o700))?;
    Ok(())
}
