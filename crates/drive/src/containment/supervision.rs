//! The end of the line to a supervisor that `pertinent` holds.

use std::fs::File;
use std::io::{self, Read};
use std::marker::PhantomData;
use std::path::Path;
use std::process::ExitStatus;

use serde::de::DeserializeOwned;

use super::plan::{self, Plan, Stage};
use super::system;

/// A file to which a supervisor adds one line of JSON at a time.
pub(super) struct Journal<T> {
    file: File,
    /// The start of a line that is still being written.
    unfinished: Vec<u8>,
    entry: PhantomData<T>,
}

impl<T: DeserializeOwned> Journal<T> {
    pub fn create(path: &Path) -> io::Result<Journal<T>> {
        File::create(path)?;
        Ok(Journal { file: File::open(path)?, unfinished: Vec::new(), entry: PhantomData })
    }

    pub fn new_entries(&mut self) -> Vec<T> {
        _ = self.file.read_to_end(&mut self.unfinished);
        let whole =
            self.unfinished.iter().rposition(|&byte| byte == b'\n').map_or(0, |last| last + 1);
        let lines: Vec<u8> = self.unfinished.drain(..whole).collect();
        serde_json::Deserializer::from_slice(&lines).into_iter().map_while(Result::ok).collect()
    }
}

pub(crate) struct Supervision {
    stages: Journal<Stage>,
    lifeline: Option<File>,
    has_started: bool,
    status: Option<ExitStatus>,
}

impl Supervision {
    /// Lays out in a folder all that a new supervisor needs.
    pub(super) fn prepare(folder: &Path, plan: &Plan) -> io::Result<Supervision> {
        std::fs::write(folder.join(plan::PLAN), serde_json::to_vec(plan)?)?;
        Ok(Supervision {
            stages: Journal::create(&folder.join(plan::STAGES))?,
            lifeline: Some(system::hold_lifeline(&folder.join(plan::LIFELINE))?),
            has_started: false,
            status: None,
        })
    }

    fn catch_up(&mut self) -> io::Result<()> {
        for stage in self.stages.new_entries() {
            match stage {
                Stage::Started => self.has_started = true,
                Stage::NotStarted(reason) => return Err(io::Error::other(reason)),
                Stage::Ended(status) => self.status = Some(system::exit_status(status)),
            }
        }
        Ok(())
    }

    /// It is an error if the program could not be started.
    pub(crate) fn has_started(&mut self) -> io::Result<bool> {
        self.catch_up().map(|()| self.has_started)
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
