//! A driver that explores one class, cut off from the machine. A new process takes over after a
//! crash or a hang, so the search sees those as outcomes of a call.
//!
//! A *rehearsal* is a run of the regression tests before they are written. Its calls go one at a
//! time, so that each contact with the outside is put down to the right call. The rehearsals differ
//! in their time, their speed and their environment, so that a value which depends on any of those
//! shows as a difference.

mod launch;

use std::path::Path;
use std::time::Duration;

use pertinent_binding::protocol::{Invocation, PlayAnswer, PlayEnd, Request};
use pertinent_binding::{Access, Denial, Located, TargetConfig};
use pertinent_explore::{
    BackgroundActivity, Batch, BatchResult, CallEnding, ExploredCall, ExploredProgram,
    ExploredReply, Survey, WITHOUT_VARIABLES,
};
use pertinent_syntax::Diagnostic;

use crate::connection::Connection;
use crate::containment::{Incidents, optional_variables};
use crate::errors::garbled;
use crate::process::Silence;
use crate::toolchain::{Errors, FindToolchain};
use launch::{Environment, Launcher, USERS_VARIANT};

/// The wait between the first two rehearsals, which is long enough for a clock that counts seconds
/// to move.
const WAIT_FOR_NEXT_SECOND: Duration = Duration::from_millis(1_010);
/// The number of the rehearsal that waits before each call.
const SLOW_REHEARSAL: usize = 3;
/// That wait is long enough for a clock that counts milliseconds to move.
const WAIT_FOR_NEXT_MILLISECOND: Duration = Duration::from_micros(1_100);
/// Only so many calls wait, which keeps the cost to about two seconds.
const MOST_SLOW_CALLS: usize = 2_000;

pub struct ExploringDriver {
    launcher: Launcher,
    survey: Survey,
    /// `None` once the process has ended. The next call then starts another.
    running: Option<Connection>,
    /// What the program was denied as it was last loaded.
    denied_in_loading: Vec<Denial>,
    /// Some call has been denied something.
    has_been_denied: bool,

    /// The number of the rehearsal in hand, from 1. It is 0 during the search.
    rehearsal: usize,
    /// The environment variables that one rehearsal does without.
    lacking_variables: Vec<String>,
    /// The driver has been told that a test starts, and has had none of its calls.
    is_test_prepared: bool,
    /// What the program has done since its last test ended, or since it began to load.
    background: BackgroundActivity,
    /// How many calls of the slow rehearsal have waited.
    slow_calls: usize,
}

impl ExploringDriver {
    /// Starts a driver, and has it survey the class. `timeout` is for one call.
    pub fn start(
        target: TargetConfig,
        find_toolchain: FindToolchain,
        folder: &Path,
        class: Located<String>,
        invariants: &[String],
        access: &Access,
        timeout: Duration,
    ) -> Result<ExploringDriver, Errors> {
        let launcher =
            Launcher::new(target, find_toolchain, folder, class, invariants, access, timeout)?;
        let mut session = ExploringDriver {
            launcher,
            survey: Survey::default(),
            running: None,
            denied_in_loading: Vec::new(),
            has_been_denied: false,
            rehearsal: 0,
            lacking_variables: optional_variables(),
            is_test_prepared: false,
            background: BackgroundActivity::default(),
            slow_calls: 0,
        };
        session.survey = session.start_process().map_err(|error| vec![error])?;
        Ok(session)
    }

    /// Is it known which calls have used a file or the network?
    pub fn sees_contacts(&self) -> bool {
        self.launcher.containment.sees_contacts()
    }

    fn is_rehearsing(&self) -> bool {
        self.rehearsal > 0
    }

    /// Loads the class in a new process. Each rehearsal but the first has a variant of the user's
    /// environment, unless the program refuses to load in that.
    fn start_process(&mut self) -> Result<Survey, Diagnostic> {
        while self.rehearsal > 1 {
            let error = match self.load(self.rehearsal) {
                Ok(survey) => return Ok(survey),
                Err(error) => error,
            };
            let may_load_next_time =
                self.rehearsal == WITHOUT_VARIABLES && self.keep_variables_named_in(&error.message);
            if !may_load_next_time {
                break;
            }
        }
        self.load(USERS_VARIANT)
    }

    fn load(&mut self, variant: usize) -> Result<Survey, Diagnostic> {
        let environment = Environment {
            rehearsal: self.rehearsal,
            variant,
            lacking_variables: &self.lacking_variables,
        };
        let loaded = self.launcher.load(environment)?;

        self.running = Some(loaded.connection);
        self.denied_in_loading = loaded.denials;
        self.background = BackgroundActivity { effect: loaded.effect, is_busy: false };
        self.is_test_prepared = false;
        Ok(loaded.survey)
    }

    /// Makes the calls of a batch with one request.
    fn exchange(&mut self, batch: Batch) -> Result<BatchResult, Diagnostic> {
        if self.running.is_none() {
            self.start_process()?;
        }
        let connection = self.running.as_mut().expect("a process has been started");
        let timeout = self.launcher.timeout;

        // The request that ended the last test has already begun this one.
        let is_prepared = std::mem::take(&mut self.is_test_prepared) && !batch.calls.is_empty();
        let calls: Vec<Invocation> = batch.calls.iter().map(ExploredCall::invocation).collect();
        let request = Request::Play {
            fresh: batch.first == 0 && !is_prepared,
            first: batch.first,
            calls: &calls,
            look: batch.look,
            describe: batch.is_described,
            unmade: batch.skips_last,
        };
        // The lines of a few calls come faster than it pays to let them gather.
        connection.send(&[request], 0);

        let mut result = BatchResult::default();
        while connection.is_open() && result.replies.len() < calls.len() {
            result.replies.push(receive_reply(connection, timeout)?);
        }
        match connection.receive(timeout) {
            Ok(line) => {
                let end: PlayEnd =
                    serde_json::from_slice(&line).map_err(|error| garbled(&error))?;
                result.states = end.states;
                self.background.is_busy = end.busy;
            }
            Err(_) => result.is_lost = true,
        }

        let incidents = connection.incidents();
        self.apply_incidents(incidents, batch, &mut result);
        if result.is_lost {
            self.running = None;
        }
        result.replies.resize(calls.len(), ExploredReply::default());
        Ok(result)
    }

    /// Adds what containment has seen during a batch to the result of that batch.
    fn apply_incidents(&mut self, incidents: Incidents, batch: Batch, result: &mut BatchResult) {
        for reply in &mut result.replies {
            reply.contact = incidents.contact;
            reply.is_busy = self.background.is_busy;
        }
        if batch.calls.is_empty() && self.background.effect.is_none() {
            self.background.effect = incidents.effect;
        }

        let Some(denial) = incidents.denials.into_iter().next() else { return };
        self.has_been_denied = true;
        if let [reply] = &mut result.replies[..] {
            reply.deny(denial);
        } else if !self.is_rehearsing() {
            // It is not known which of the calls was denied, so none of them counts.
            *result = BatchResult { is_lost: true, ..BatchResult::default() };
        }
    }

    /// Makes the calls of a batch with one request for each.
    fn exchange_one_by_one(&mut self, batch: Batch) -> Result<BatchResult, Diagnostic> {
        let is_test = !batch.skips_last && batch.look.is_empty();
        let is_slow =
            is_test && self.rehearsal == SLOW_REHEARSAL && self.slow_calls < MOST_SLOW_CALLS;

        let mut result = BatchResult::default();
        for (index, calls) in batch.calls.chunks(1).enumerate() {
            if is_slow {
                std::thread::sleep(WAIT_FOR_NEXT_MILLISECOND);
                self.slow_calls += 1;
            }

            let mut single = Batch { first: batch.first + index, calls, ..batch };
            if index + 1 < batch.calls.len() {
                single.look = &[];
                single.skips_last = false;
            }
            let latest = self.exchange(single)?;

            result.replies.extend(latest.replies);
            result.states = latest.states;
            result.is_lost = latest.is_lost;
            if result.is_lost {
                break;
            }
        }
        result.replies.resize(batch.calls.len(), ExploredReply::default());
        Ok(result)
    }
}

/// The driver's next answer, or what has become of its process instead.
fn receive_reply(
    connection: &mut Connection,
    timeout: Duration,
) -> Result<ExploredReply, Diagnostic> {
    match connection.receive(timeout) {
        Ok(line) => match serde_json::from_slice::<PlayAnswer>(&line) {
            Ok(answer) => Ok(answer.into()),
            Err(error) => Err(garbled(&error)),
        },
        Err(Silence::TimedOut) => Ok(ExploredReply::of(CallEnding::TimedOut)),
        Err(Silence::Ended(how)) => {
            Ok(ExploredReply::of(CallEnding::Ended(how, connection.has_crashed)))
        }
    }
}

impl ExploredProgram for ExploringDriver {
    fn survey(&self) -> &Survey {
        &self.survey
    }

    fn denied_in_loading(&self) -> &[Denial] {
        &self.denied_in_loading
    }

    fn play(&mut self, batch: Batch) -> Result<BatchResult, Diagnostic> {
        // Only with one call a request is it known which call a denial or a contact belongs to.
        let needs_single_calls = self.is_rehearsing() || self.has_been_denied;
        if needs_single_calls && !batch.calls.is_empty() {
            self.exchange_one_by_one(batch)
        } else {
            self.exchange(batch)
        }
    }

    fn restart(&mut self) {
        self.running = None;
    }

    fn restart_for_rehearsal(&mut self, number: usize) {
        if self.rehearsal == 1 && number == 2 {
            std::thread::sleep(WAIT_FOR_NEXT_SECOND);
        }
        self.running = None;
        self.rehearsal = number;
    }

    fn end_test(&mut self) -> Result<BackgroundActivity, Diagnostic> {
        // A driver isolates each described sequence, so an empty one ends the test before it.
        self.exchange(Batch { is_described: true, ..Batch::default() })?;
        self.is_test_prepared = true;
        Ok(std::mem::take(&mut self.background))
    }

    fn end_process(&mut self) -> Option<Denial> {
        let mut connection = self.running.take()?;
        connection.end(self.launcher.timeout);
        connection.incidents().effect
    }

    fn keep_variables_named_in(&mut self, error: &str) -> bool {
        let is_separator = |character: char| !character.is_alphanumeric() && character != '_';
        let is_named =
            |name: &str| error.split(is_separator).any(|word| word.eq_ignore_ascii_case(name));

        let count_before = self.lacking_variables.len();
        self.lacking_variables.retain(|name| !is_named(name));
        self.lacking_variables.len() < count_before
    }
}
