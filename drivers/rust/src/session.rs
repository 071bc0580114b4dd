//! The exchange of requests and answers. One generated function runs each test, and asks here for its calls.

use std::collections::VecDeque;
use std::fs::File;
use std::io::{BufRead, BufReader, Lines, Write};
use std::panic::{catch_unwind, AssertUnwindSafe};

use crate::outcome::{self, Outcome, Stop};
use crate::{captured, channel, Json};

const PROTOCOL: u32 = 1;

pub struct Call {
    pub handle: Json,
    pub arguments: Json,
}

impl Call {
    pub fn unknown_object(&self) -> Outcome {
        Err(Stop::Impossible("it was given an object of a class that it cannot take".to_owned()))
    }
}

pub struct Session {
    requests: Lines<BufReader<File>>,
    answers: File,
    natives: fn() -> Vec<Outcome>,
    exceptions: Vec<Json>,
    /// The calls that have no answer yet.
    pending: VecDeque<Json>,
    /// They belong to the next test.
    fresh: bool,
    /// The definition of the set-up or tear-down that is running.
    statement: Option<usize>,
}

/// Answers requests until they end, then ends the process without waiting for the program's threads.
pub fn serve(natives: fn() -> Vec<Outcome>, test: fn(&mut Session)) -> ! {
    let (requests, answers) = channel::take().expect("the driver cannot move its channel");
    let (requests, exceptions, pending) =
        (BufReader::new(requests).lines(), Vec::new(), VecDeque::new());
    let mut session =
        Session { requests, answers, natives, exceptions, pending, fresh: false, statement: None };
    outcome::watch_panics();
    // This ends any line that the program has begun before `main`.
    _ = session.answers.write_all(b"\n");
    while session.wait() {
        session.fresh = false;
        captured::forget();
        let mut failure =
            catch_unwind(AssertUnwindSafe(|| test(&mut session))).err().map(outcome::panicked);
        // Only a statement that has panicked leaves calls over, and its answer ends the run.
        while let Some(definition) = session.next_definition() {
            let is_at_fault = session.statement == Some(definition);
            session
                .reply(if is_at_fault { failure.take() } else { None }.map_or(Ok(Json::Null), Err));
        }
    }
    std::process::exit(0)
}

impl Session {
    fn send(&mut self, answer: Json) {
        if self.answers.write_all(format!("{answer}\n").as_bytes()).is_err() {
            std::process::exit(0);
        }
    }

    /// Answers other requests until there is a call to make. `false` if they end first.
    fn wait(&mut self) -> bool {
        while self.pending.is_empty() {
            let Some(Ok(line)) = self.requests.next() else { return false };
            let request = Json::parse(&line).unwrap_or(Json::Null);
            let answer = match request.get("request").text() {
                "run" => {
                    self.fresh |= *request.get("fresh") == Json::Bool(true);
                    outcome::IS_WATCHED.set(*request.get("watch") == Json::Bool(true));
                    self.pending.extend(request.get("calls").items().iter().cloned());
                    continue;
                }
                "hello" => Json::object([
                    ("protocol", Json::number(PROTOCOL)),
                    ("capabilities", Json::Array(["objects", "captured"].map(Json::string).into())),
                ]),
                "import" => Json::object([]),
                "define" => {
                    _ = std::io::stdout().flush();
                    self.exceptions = request.get("exceptions").items().to_vec();
                    let natives =
                        (self.natives)().into_iter().map(|own| own.unwrap_or(Json::Null)).collect();
                    Json::object([
                        ("problems", Json::Array(Vec::new())),
                        ("natives", Json::Array(natives)),
                    ])
                }
                other => Json::object([(
                    "error",
                    Json::Text(format!("the driver has no request `{other}`")),
                )]),
            };
            self.send(answer);
        }
        true
    }

    /// The definition of the next call of this test, if it has one more.
    pub fn next_definition(&mut self) -> Option<usize> {
        (self.wait() && !self.fresh)
            .then(|| self.pending[0].at(0).text().parse().unwrap_or(usize::MAX))
    }

    /// Puts a panic from here on down to this statement.
    pub fn begin(&mut self, definition: usize) {
        self.statement = Some(definition);
    }

    /// Answers for a statement that has run.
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
