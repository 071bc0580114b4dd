//! A temporary folder that goes away however this process ends, by Ctrl-C too.

use std::io;
use std::path::Path;
use std::process::Child;

use tempfile::TempDir;

use crate::process::warden;

/// The pause is for the wardens of the children, which may still be writing there.
const REMOVAL: &str = r#"sleep 1; rm -rf -- "$0""#;

pub struct Scratch {
    folder: TempDir,
    warden: Option<Child>,
}

impl Scratch {
    pub fn new(prefix: &str) -> io::Result<Scratch> {
        let folder = tempfile::Builder::new().prefix(prefix).tempdir()?;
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
        _ = std::fs::remove_dir_all(self.path());
        _ = self.warden.as_mut().map(|warden| warden.kill().and_then(|()| warden.wait()));
    }
}
