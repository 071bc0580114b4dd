//! The exchange of requests and answers with pertinent. The protocol is in docs/protocol.md.
//!
//! A *definition* is a numbered piece of the binding's source: a call, a creation, a set-up or a
//! tear-down. One generated function runs each test, so that the variables of the set-up are in
//! scope for its calls. That function asks the [`Session`] for the definition of each next call.

use std::collections::VecDeque;
use std::fs::File;
use std::io::{BufRead, BufReader, Lines, Write};
use std::panic::{catch_unwind, AssertUnwindSafe};

use crate::outcome::{self, Outcome, Stop};
use crate::{captured, channel, Json};

const PROTOCOL: u32 = 1;

/// The values that pertinent gives for one call.
pub struct Call {
    /// The handle of the receiver, or of the object that the call creates.
    pub handle: Json,
    pub arguments: Json,
}

impl Call {
    /// The outcome where no generated case takes the classes of the call's objects.
    pub fn unknown_object(&self) -> Outcome {
        Err(Stop::Impossible("it was given an object of a class that it cannot take".to_owned()))
    }
}

pub struct Session {
    requests: Lines<BufReader<File>>,
    answers: File,
    /// The generated function that describes the Rust types of each definition.
    natives: fn() -> Vec<Outcome>,
    /// The names of the errors that may stand for a refusal.
    exceptions: Vec<Json>,
    /// The calls that have no answer yet, each as `[definition, handle, [arguments]]`.
    pending: VecDeque<Json>,
    /// Whether the pending calls belong to the next test.
    fresh: bool,
    /// The definition of the set-up or tear-down that was begun last.
    statement: Option<usize>,
}

/// Answers requests until they end, then ends the process without waiting for the program's
/// threads. `test` is the generated function that runs one test.
pub fn serve(natives: fn() -> Vec<Outcome>, test: fn(&mut Session)) -> ! {
    let channel = channel::take().expect("the driver cannot move its channel");
    let mut session = Session {
        requests: BufReader::new(channel.requests).lines(),
        answers: channel.answers,
        natives,
        exceptions: Vec::new(),
        pending: VecDeque::new(),
        fresh: false,
        statement: None,
    };
    outcome::watch_panics();

    // This ends any line that the program has begun before `main`.
    _ = session.answers.write_all(b"\n");
    while session.await_call() {
        session.run_test(test);
    }
    std::process::exit(0)
}

impl Session {
    /// Runs one test, and answers each of its calls.
    fn run_test(&mut self, test: fn(&mut Session)) {
        self.fresh = false;
        captured::forget();
        let mut failure =
            catch_unwind(AssertUnwindSafe(|| test(self))).err().map(outcome::panicked);

        // Calls are left over only if a set-up or tear-down has panicked. Its answer ends the run.
        while let Some(definition) = self.next_definition() {
            let stop = if self.statement == Some(definition) { failure.take() } else { None };
            self.reply(stop.map_or(Ok(Json::Null), Err));
        }
    }

    /// Writes an answer, and ends the process if pertinent is gone.
    fn send(&mut self, answer: Json) {
        if self.answers.write_all(format!("{answer}\n").as_bytes()).is_err() {
            std::process::exit(0);
        }
    }

    /// Answers other requests until there is a call to make. Returns false if the requests end
    /// first.
    fn await_call(&mut self) -> bool {
        while self.pending.is_empty() {
            let Some(Ok(line)) = self.requests.next() else { return false };
            self.handle_request(&Json::parse(&line).unwrap_or(Json::Null));
        }
        true
    }

    fn handle_request(&mut self, request: &Json) {
        match request.get("request").text() {
            "run" => {
                self.fresh |= *request.get("fresh") == Json::Bool(true);
                outcome::IS_WATCHED.set(*request.get("watch") == Json::Bool(true));
                self.pending.extend(request.get("calls").items().iter().cloned());
            }
            "hello" => self.send(Json::object([
                ("protocol", Json::number(PROTOCOL)),
                ("capabilities", Json::Array(["objects", "captured"].map(Json::string).into())),
            ])),
            "import" => self.send(Json::object([])),
            "define" => self.define(request),
            unknown => {
                let error = format!("the driver has no request `{unknown}`");
                self.send(Json::object([("error", Json::Text(error))]));
            }
        }
    }

    /// Answers `define`. There are never problems, since the definitions have been compiled
    /// already.
    fn define(&mut self, request: &Json) {
        _ = std::io::stdout().flush();
        self.exceptions = request.get("exceptions").items().to_vec();

        let natives = (self.natives)().into_iter().map(|native| native.unwrap_or(Json::Null));
        self.send(Json::object([
            ("problems", Json::Array(Vec::new())),
            ("natives", Json::Array(natives.collect())),
        ]));
    }

    /// Waits for the next call of this test, and returns the number of its definition. Returns
    /// `None` if the test has no more calls.
    pub fn next_definition(&mut self) -> Option<usize> {
        if !self.await_call() || self.fresh {
            return None;
        }
        Some(self.pending[0].at(0).text().parse().unwrap_or(usize::MAX))
    }

    /// Blames this set-up or tear-down for any panic that ends the test from here on.
    pub fn begin(&mut self, definition: usize) {
        self.statement = Some(definition);
    }

    /// Answers for a set-up or tear-down that has run.
    pub fn end(&mut self) {
        self.reply(Ok(Json::Null));
    }

    /// Makes the next call, and answers it.
    pub fn perform(&mut self, call: impl FnOnce(&Call) -> Outcome) {
        let next = Call {
            handle: self.pending[0].at(1).clone(),
            arguments: self.pending[0].at(2).clone(),
        };
        let outcome = catch_unwind(AssertUnwindSafe(|| call(&next)));
        self.reply(outcome.unwrap_or_else(|panic| Err(outcome::panicked(panic))));
    }

    fn reply(&mut self, outcome: Outcome) {
        self.pending.pop_front();
        if outcome::IS_WATCHED.get() {
            _ = std::io::stdout().flush();
        }
        self.send(outcome::line(outcome, &self.exceptions));
    }
}
