//! What the user lets the program under test do, and what the program can be denied.
//!
//! The program runs *contained*: its changes to files are thrown away or refused, and it cannot act
//! on other processes. The crate `drive` enforces that. These types are here because
//! `pertinent.toml` and the reports need them too.

use std::fmt::{self, Display, Formatter};
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

/// What is allowed beyond the default, by `pertinent.toml` and by flags.
#[derive(Clone, Debug, Default)]
pub struct Access {
    /// The real files and folders that the program may change. A relative path starts at the
    /// project's folder.
    pub writes: Vec<PathBuf>,
    /// The table of `pertinent.toml` that takes the key `writes`, if the project has one.
    pub table: Option<&'static str>,
    /// The program may use the network while it is explored. When it is tested, it always may.
    pub allows_network: bool,
    /// The variables of the environment that exploring passes on, whatever they hold.
    pub variables: Vec<String>,
    /// The program is not contained at all.
    pub is_unconfined: bool,
}

/// An operation that containment has kept from happening.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Denial {
    /// A change to the file or folder at this path.
    Write(String),
    /// A change at this path that could not be thrown away, because of who owns the file.
    WriteToForeign(String),
    /// A connection or a message to this address.
    Connect(String),
    /// Listening at this address.
    Serve(String),
    /// A signal to another process, or the use of something that is shared with one.
    Process,
}

impl Denial {
    /// The flag that would allow the operation when exploring.
    pub fn flag(&self) -> &'static str {
        match self {
            Denial::Write(_) | Denial::WriteToForeign(_) => "--allow-write PATH",
            Denial::Connect(_) | Denial::Serve(_) => "--allow-network",
            Denial::Process => "--unconfined",
        }
    }

    /// Tells the user how to allow the operation when testing. `table` is [`Access::table`].
    pub fn way_to_allow_in_tests(&self, project: &Path, table: Option<&str>) -> String {
        let (Denial::Write(path) | Denial::WriteToForeign(path)) = self else {
            return "to allow that, add `--unconfined`".to_owned();
        };
        let within_project = Path::new(path).strip_prefix(project).ok().and_then(Path::to_str);
        let path = within_project.unwrap_or(path);
        let permission = match table {
            Some(table) => format!("`writes = [{}]` under [{table}]", toml::Value::from(path)),
            None => format!("`--allow-write '{}'`", path.replace('\'', r"'\''")),
        };

        if matches!(self, Denial::WriteToForeign(_)) {
            return format!(
                "it or a folder above it has another owner or group, \
                 so the change cannot be thrown away; \
                 give them your own with `chgrp` or `chown`, \
                 or if it may change the real file, add {permission}"
            );
        }
        format!("if it may change the real file, add {permission}, or name a folder that holds it")
    }
}

/// The text completes the words "was kept from".
impl Display for Denial {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        // The program chose these names, so they must not steer the terminal.
        let plain = |text: &str| text.replace(char::is_control, " ");
        match self {
            Denial::Write(path) | Denial::WriteToForeign(path) => {
                write!(out, "writing to `{}`", plain(path))
            }
            Denial::Connect(address) => write!(out, "connecting to {}", plain(address)),
            Denial::Serve(address) => write!(out, "listening at {}", plain(address)),
            Denial::Process => write!(out, "acting on another process"),
        }
    }
}
