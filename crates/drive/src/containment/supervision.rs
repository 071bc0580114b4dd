//! The side of `pertinent` in its exchange with a supervisor, the process that starts and contains
//! the program under test.
//!
//! The program has the standard streams to itself, so the exchange goes through files.

use std::fs::File;
use std::io::{self, Read};
use std::marker::PhantomData;
use std::path::Path;
use std::process::ExitStatus;

use serde::de::DeserializeOwned;

use super::plan::{self, Progress, SupervisorPlan};
use super::system;

/// A file to which a supervisor adds one line of JSON at a time.
pub(super) struct Journal<T> {
    file: File,
    /// The start of a line that is still being written.
    unfinished: Vec<u8>,
    entry: PhantomData<T>,
}

impl<T: DeserializeOwned> Journal<T> {
    /// Makes an empty file, or empties the file of an earlier supervisor, and opens it for reading.
    pub fn create(path: &Path) -> io::Result<Journal<T>> {
        File::create(path)?;
        Ok(Journal { file: File::open(path)?, unfinished: Vec::new(), entry: PhantomData })
    }

    /// The entries whose lines have been finished since the last call. This never waits.
    pub fn new_entries(&mut self) -> Vec<T> {
        _ = self.file.read_to_end(&mut self.unfinished);
        let Some(last_newline) = self.unfinished.iter().rposition(|&byte| byte == b'\n') else {
            return Vec::new();
        };

        let lines: Vec<u8> = self.unfinished.drain(..=last_newline).collect();
        serde_json::Deserializer::from_slice(&lines).into_iter().map_while(Result::ok).collect()
    }
}

/// What is known of one supervised program, and the means to stop it.
pub(crate) struct Supervision {
    progress: Journal<Progress>,
    /// A named pipe that the supervisor waits on. Closing the pipe stops the program.
    lifeline: Option<File>,
    has_started: bool,
    status: Option<ExitStatus>,
}

impl Supervision {
    /// Lays out in a folder all that a new supervisor needs.
    pub(super) fn prepare(folder: &Path, plan: &SupervisorPlan) -> io::Result<Supervision> {
        std::fs::write(folder.join(plan::PLAN), serde_json::to_vec(plan)?)?;
        Ok(Supervision {
            progress: Journal::create(&folder.join(plan::PROGRESS))?,
            lifeline: Some(system::hold_lifeline(&folder.join(plan::LIFELINE))?),
            has_started: false,
            status: None,
        })
    }

    /// Reads what the supervisor has reported since the last call.
    fn catch_up(&mut self) -> io::Result<()> {
        for report in self.progress.new_entries() {
            match report {
                Progress::Started => self.has_started = true,
                Progress::NotStarted(reason) => return Err(io::Error::other(reason)),
                Progress::Ended(status) => self.status = Some(system::exit_status(status)),
            }
        }
        Ok(())
    }

    /// Whether the program has started yet. It is an error if it could not be started.
    pub(crate) fn has_started(&mut self) -> io::Result<bool> {
        self.catch_up()?;
        Ok(self.has_started)
    }

    /// How the program has ended, if it has. The supervisor outlives it.
    pub(crate) fn status(&mut self) -> Option<ExitStatus> {
        _ = self.catch_up();
        self.status
    }

    /// Has the supervisor kill the program and all that it has started, and then end.
    pub(crate) fn stop(&mut self) {
        self.lifeline = None;
    }
}
