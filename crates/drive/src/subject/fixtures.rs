//! Runs fixtures: the user's source that sets up each test and tears it down.
//!
//! A fixture that raises, crashes or hangs is an error in the set-up, and never a failed test.

use pertinent_binding::Fixture;
use pertinent_binding::protocol::{Invocation, InvocationOutcome};
use pertinent_syntax::Diagnostic;

use super::{Driver, Exchange};
use crate::connection::SET_UP_TIME;
use crate::errors::set_up_error;
use crate::process::Silence;

impl Driver<'_> {
    pub(super) fn run_fixtures(&mut self, fixtures: &[Fixture]) -> Result<(), Diagnostic> {
        let invocations: Vec<Invocation> = fixtures.iter().map(invocation).collect();
        // An overlay is source, such as a mutant, that replaces some of the program's files. It may
        // well hang in a fixture, so it gets only the limit on a call, and no extra time to set up.
        let patience =
            if self.overlay.is_some() { self.timeout } else { self.timeout.max(SET_UP_TIME) };
        self.is_in_fixture = true;
        let exchange = self.invoke(&invocations, patience);
        self.is_in_fixture = false;
        let Exchange { outcomes, silence } = exchange?;

        for (fixture, outcome) in fixtures.iter().zip(&outcomes) {
            if let InvocationOutcome::Raised(raised) = outcome {
                let what = format!("raised {}: {}", raised.r#type, raised.message);
                return Err(fixture_error(fixture, &what));
            }
        }
        let what = match silence {
            None => return Ok(()),
            Some(Silence::TimedOut) => "did not return".to_owned(),
            Some(Silence::Ended(how)) => format!("ended the process ({how})"),
        };
        Err(fixture_error(&fixtures[outcomes.len()], &what))
    }

    /// Runs the fixtures that follow a test. After a crash or a hang, they run in a new process.
    pub(super) fn tear_down(&mut self) -> Result<(), Diagnostic> {
        if self.connection.is_none() && !self.binding.after.is_empty() {
            self.reconnect()?;
            self.is_test_starting = true;
            // The set-up runs first for the sake of the variables that it sets. It may well fail
            // on what the test has left behind.
            _ = self.run_fixtures(&self.binding.before);
        }
        self.run_fixtures(&self.binding.after)
    }
}

fn invocation(fixture: &Fixture) -> Invocation {
    let handle = fixture.object.map(|object| object.id().0);
    Invocation(fixture.definition, handle, Vec::new())
}

fn fixture_error(fixture: &Fixture, what_it_did: &str) -> Diagnostic {
    set_up_error(fixture.span, format!("this {what_it_did}"))
        .help("it runs around every test; the modules that it names go under `imports`")
}
