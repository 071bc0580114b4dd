//! A temporary folder that goes away however this process ends, by Ctrl-C too.

use std::fs;
use std::io;
use std::path::Path;
use std::process::Child;

use tempfile::TempDir;

use crate::process::warden;

const PREFIX: &str = "pertinent-scratch-";
/// The pause is for the children, which may still be writing there. They may also have left folders locked.
const REMOVAL: &str =
    r#"sleep 1; find "$0" -type d ! -perm -700 -exec chmod u+rwx {} \; ; rm -rf -- "$0""#;

pub struct Scratch {
    folder: TempDir,
    warden: Option<Child>,
}

/// Does a folder have the name of a scratch folder?
pub(crate) fn is_scratch(path: &Path) -> bool {
    path.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(PREFIX.as_bytes()))
}

/// Lets the owner of a folder do anything there, and nobody else.
fn make_private(folder: &Path) -> io::Result<()> {
    #[cfg(unix)]
    fs::set_permissions(folder, std::os::unix::fs::PermissionsExt::from_mode(0o700))?;
    Ok(())
}

/// Removes a folder with all that it holds, even if some of the folders in it are locked.
pub(crate) fn remove(folder: &Path) {
    if !fs::remove_dir_all(folder)
        .is_err_and(|error| error.kind() == io::ErrorKind::PermissionDenied)
    {
        return;
    }
    let mut locked = vec![folder.to_owned()];
    while let Some(inner) = locked.pop() {
        _ = make_private(&inner);
        let entries = fs::read_dir(inner).into_iter().flatten().flatten();
        locked.extend(
            entries
                .filter(|entry| entry.file_type().is_ok_and(|kind| kind.is_dir()))
                .map(|entry| entry.path()),
        );
    }
    _ = fs::remove_dir_all(folder);
}

impl Scratch {
    pub fn new() -> io::Result<Scratch> {
        let folder = tempfile::Builder::new().prefix(PREFIX).tempdir()?;
        // It may come to hold copies of the user's own files.
        make_private(folder.path())?;
        // A group of its own is out of reach of the terminal's signals.
        let warden = warden(0, REMOVAL, &[folder.path().as_os_str()]);
        Ok(Scratch { folder, warden })
    }

    pub fn path(&self) -> &Path {
        self.folder.path()
    }
}

impl Drop for Scratch {
    fn drop(&mut self) {
        // Removing a large copy takes long enough to be interrupted, so the warden stays until it is done.
        remove(self.path());
        _ = self.warden.as_mut().map(|warden| warden.kill().and_then(|()| warden.wait()));
    }
}
