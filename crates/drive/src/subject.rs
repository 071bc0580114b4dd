//! Makes the calls of tests through a driver. A new one starts whenever the last has crashed or hung.

use std::time::{Duration, Instant};

use pertinent_binding::protocol::{
    self, Invocation, Outcome, Request, SourceFile, StubAnswer, StubCall,
};
use pertinent_binding::{Binding, BoundMethod, Fixture};
use pertinent_oracle::{
    Answer, Calling, Evidence, Exception, Passing, Played, Player, Reply, Subject,
};
use pertinent_semantics::{Call, Model};
use pertinent_spec::{MethodId, MethodKind, ObjectId, Spec, Value};
use pertinent_syntax::Diagnostic;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::connection::{Connection, SET_UP, garbled, place, set_up_error};
use crate::process::Silence;
use crate::{Deadline, Program, traceback};

/// Calls in one request, so that little runs on after a fault.
const BATCH: usize = 256;
/// Calls of several tests in one exchange, at first and at most.
const FIRST_EXCHANGE: usize = 64;
const LARGEST_EXCHANGE: usize = 2_000;
/// An exchange should take no longer, so that a run of slow calls can show progress and stop when it is asked to.
const EXCHANGE_TIME: Duration = Duration::from_millis(500);
/// Calls of stubs within one call of the program, beyond which that is taken to hang.
const STUB_CALLS: usize = 100_000;

pub struct Driver<'p> {
    program: &'p Program<'p>,
    binding: &'p Binding,
    spec: &'p Spec,
    connection: Option<Connection>,
    /// Source to take for the program's own, and a driver that has loaded it and imported nothing.
    overlay: Option<Vec<SourceFile>>,
    loaded: Option<Connection>,
    /// For one call.
    timeout: Duration,
    player: Player<'p>,
    /// The next request to run calls is the first of its test.
    fresh: bool,
    /// Some call has crashed or hung, which is too costly to risk on calls that follow a fault.
    wary: bool,
    /// The methods whose call has returned, and so is spelt correctly.
    proven: FxHashSet<MethodId>,
    /// How each place that has raised is shown, which takes the file system to work out.
    places: FxHashMap<protocol::Place, String>,
    /// Why a failure of this test might not be the program's.
    doubt: Option<Diagnostic>,
    /// What has been gathered of the test in hand, if that is watched.
    evidence: Option<Evidence>,
    pub deadline: Deadline,
    /// How many calls the next exchange may have, by the pace of the last.
    room: usize,
    /// It is running a set-up or a tear-down, which is waited for even after the user's signal.
    is_in_fixture: bool,
}

impl<'p> Driver<'p> {
    pub(crate) fn new(program: &'p Program<'p>, model: &'p Model<'p>) -> Self {
        Driver {
            program,
            binding: &program.binding,
            spec: model.spec,
            connection: None,
            overlay: None,
            loaded: None,
            timeout: program.timeout,
            player: Player::new(model),
            fresh: true,
            wary: false,
            proven: FxHashSet::default(),
            places: FxHashMap::default(),
            doubt: None,
            evidence: None,
            deadline: Deadline::default(),
            room: FIRST_EXCHANGE,
            is_in_fixture: false,
        }
    }

    /// What stubs have been asked since the test began, by the test and by the program.
    pub fn stub_calls(&self) -> &[Call<Option<Value>>] {
        self.player.history()
    }

    /// Has the tests that follow run with other source for some files, and with another limit on a call, which holds
    /// for importing too. Gives the first error if the source does not compile.
    pub fn load(
        &mut self,
        files: Vec<SourceFile>,
        timeout: Duration,
    ) -> Result<Option<String>, Diagnostic> {
        let (loaded, error) =
            self.program.load(self.connection.take().or(self.loaded.take()), &files)?;
        (self.overlay, self.loaded, self.timeout, self.wary) =
            (Some(files), Some(loaded), timeout, false);
        Ok(error)
    }

    /// Leaves nothing of earlier tests.
    fn reconnect(&mut self) -> Result<Connection, Diagnostic> {
        let Some(files) = &self.overlay else {
            self.connection = None;
            return self.program.connect();
        };
        let mut loaded = match self.loaded.take() {
            Some(loaded) => loaded,
            None => self.program.load(self.connection.take(), files)?.0,
        };
        loaded.patience = self.timeout;
        self.program.prepare(loaded)
    }

    /// The outcomes of some invocations, up to the first that the driver does not answer.
    fn invoke(
        &mut self,
        calls: &[Invocation],
        patience: Duration,
    ) -> Result<(Vec<Outcome>, Option<Silence>), Diagnostic> {
        if let Some(connection) = self.connection.as_mut().filter(|_| !calls.is_empty()) {
            let (fresh, watch) = (std::mem::take(&mut self.fresh), self.evidence.is_some());
            connection.send(&[Request::Run { fresh, watch, calls }], calls.len());
        }
        self.outcomes(calls, patience)
    }

    /// The same, for invocations that have been sent.
    fn outcomes(
        &mut self,
        calls: &[Invocation],
        patience: Duration,
    ) -> Result<(Vec<Outcome>, Option<Silence>), Diagnostic> {
        let (mut outcomes, mut stub_calls) = (Vec::with_capacity(calls.len()), 0);
        let Some(mut connection) = self.connection.take() else { return Ok((outcomes, None)) };
        while outcomes.len() < calls.len() {
            let gives_up = || !self.is_in_fixture && self.deadline.abandons_calls();
            let line = match connection.receive_unless(patience, &gives_up) {
                Ok(line) => line,
                Err(silence) => {
                    if let (Some(evidence), false) = (&mut self.evidence, self.is_in_fixture) {
                        evidence.printed = connection.printed();
                        evidence.traceback =
                            traceback::of_crash(&self.program.folder, &mut evidence.printed);
                    }
                    return connection.check_denials().map(|()| (outcomes, Some(silence)));
                }
            };
            match serde_json::from_slice(&line).map_err(|error| garbled(&error))? {
                Outcome::Stub(_) if stub_calls == STUB_CALLS => {
                    return Ok((outcomes, Some(Silence::TimedOut)));
                }
                Outcome::Stub(call) => {
                    stub_calls += 1;
                    connection.send(&[self.answer(&call, calls[outcomes.len()].0)], 1);
                }
                outcome => {
                    stub_calls = 0;
                    outcomes.push(outcome);
                }
            }
        }
        connection.check_denials()?;
        self.connection = Some(connection);
        Ok((outcomes, None))
    }

    /// What a stub says to the program, which is running the definition `in_hand`.
    fn answer(&mut self, call: &StubCall, in_hand: usize) -> StubAnswer {
        let (binding, spec, object) = (self.binding, self.spec, ObjectId(call.handle));
        let failure = |message: String| StubAnswer::Raise { raise: None, message };
        let stub =
            binding.stubs.iter().find(|stub| Some(stub.class) == self.player.class_of(object));
        let Some(&method) = stub.and_then(|stub| stub.methods.get(call.method)) else {
            return failure("this stub belongs to an earlier test".to_owned());
        };
        let (bound, name) = (&binding.methods[&method], spec.method_name(method));
        let Some(arguments) =
            call.arguments.as_ref().and_then(|inputs| bound.decode_inputs(inputs))
        else {
            return failure(format!(
                "the stub's `{name}` was passed values that its parameters cannot have"
            ));
        };
        let named = match self.player.play(&Call { object, method, arguments }) {
            Played::Returned(results) => {
                return StubAnswer::Value { value: bound.encode(spec, &results) };
            }
            Played::Refused(named) => named,
            Played::NoContract => {
                return failure(format!("the stub's `{name}` was called outside its contract"));
            }
            Played::Unanswered(why) => {
                self.doubt = Some(why);
                return failure(format!(
                    "the specification has no answer for this call of `{name}`"
                ));
            }
        };
        let message = format!("the specification of `{name}` refuses this call");
        match (named.or(bound.exceptions.first().cloned()), bound.sentinels.first()) {
            (None, Some(sentinel)) => StubAnswer::Literal { literal: sentinel.clone() },
            (None, None) => {
                let class = &spec.classes[spec.methods[method].class].name;
                let error = set_up_error(
                    spec.methods[method].span,
                    format!("the stub had to refuse `{name}`, and nothing says how"),
                );
                self.doubt =
                    Some(error.help(format!(
                        "under [bind.{class}], write `stub = true` and its `refuses`"
                    )));
                // Most clients let a supplier's refusal through as their own.
                let client =
                    binding.methods.values().find(|own| !own.stubbed && own.definition == in_hand);
                StubAnswer::Raise {
                    raise: client.and_then(|own| own.exceptions.first().cloned()),
                    message,
                }
            }
            (raise, _) => StubAnswer::Raise { raise, message },
        }
    }

    fn run_statements(&mut self, statements: &[Fixture]) -> Result<(), Diagnostic> {
        let invocation = |statement: &Fixture| {
            Invocation(
                statement.definition,
                statement.object.map(|object| object.id().0),
                Vec::new(),
            )
        };
        let patience = if self.overlay.is_some() { self.timeout } else { self.timeout.max(SET_UP) };
        self.is_in_fixture = true;
        let answered =
            self.invoke(&statements.iter().map(invocation).collect::<Vec<_>>(), patience);
        self.is_in_fixture = false;
        let (outcomes, silence) = answered?;
        let raised = outcomes.iter().enumerate().find_map(|(at, outcome)| match outcome {
            Outcome::Raised(raised) => {
                Some((at, format!("raised {}: {}", raised.r#type, raised.message)))
            }
            _ => None,
        });
        let unanswered = silence.map(|silence| match silence {
            Silence::TimedOut => (outcomes.len(), "did not return".to_owned()),
            Silence::Ended(how) => (outcomes.len(), format!("ended the process ({how})")),
        });
        raised.or(unanswered).map_or(Ok(()), |(at, what)| {
            Err(set_up_error(statements[at].span, format!("this {what}"))
                .help("it runs around every test; the modules that it names go under `imports`"))
        })
    }

    /// Runs the tear-down that a crash or a hang has cut off, in a new process. The set-up comes first, for the sake of
    /// the variables that it sets, and may well fail on what was left behind.
    fn tear_down_anew(&mut self) -> Result<(), Diagnostic> {
        (self.connection, self.fresh) = (Some(self.reconnect()?), true);
        _ = self.run_statements(&self.binding.before);
        self.run_statements(&self.binding.after)
    }

    fn note_pace(&mut self, calls: usize, started: Instant) {
        let affordable = calls as f64 * EXCHANGE_TIME.div_duration_f64(started.elapsed());
        // A few quick calls say little about the many that follow, so the room grows by steps.
        self.room = (affordable as usize).min(self.room + 2 * calls).clamp(1, LARGEST_EXCHANGE);
    }

    fn misuse(&self, method: MethodId, raised: &protocol::Raised) -> Diagnostic {
        let (bound, own) = (&self.binding.methods[&method], &self.spec.methods[method]);
        let message = format!(
            "`{}`, the call for `{}`, is wrong: {}: {}",
            bound.template, own.name, raised.r#type, raised.message
        );
        let class = &self.spec.classes[own.class].name;
        set_up_error(bound.span, message).help(if bound.explicit {
            "correct it; the modules that it names go under `imports`".to_owned()
        } else if bound.crossings.iter().any(|crossing| !crossing.types().is_empty()) {
            format!("check the `type` and `fields` under [values], or give the call under [bind.{class}.calls]")
        } else {
            let line = self.binding.example_line(self.spec, method);
            format!("give the call under [bind.{class}.calls], as in `{line}`")
        })
    }

    fn reply(&mut self, method: MethodId, outcome: Outcome) -> Result<Reply, Diagnostic> {
        let bound = &self.binding.methods[&method];
        Ok(match outcome {
            Outcome::Raised(raised) if raised.stub => {
                let error = set_up_error(
                    bound.span,
                    format!("the program needs more of a stub: {}", raised.message),
                );
                return Err(error.help(
                    "add that to the specification of its class, or bind the class to real code",
                ));
            }
            Outcome::Raised(raised) if raised.misuse && !self.proven.contains(&method) => {
                return Err(self.misuse(method, &raised));
            }
            Outcome::Raised(raised) => Reply::Raised(Exception {
                listed: bound.exceptions.iter().any(|name| raised.matches.contains(name)),
                place: raised.place.map(|at| {
                    self.places
                        .entry(at)
                        .or_insert_with_key(|at| place(&self.program.folder, at))
                        .clone()
                }),
                name: raised.r#type,
                matches: raised.matches,
                message: raised.message,
            }),
            Outcome::Error(why) => {
                let message = format!("`{}` cannot be tested: {why}", bound.template);
                return Err(set_up_error(bound.span, message)
                    .help("change its call, or its sorts under [values]"));
            }
            Outcome::Unfit(text) => Reply::Unfit(text),
            Outcome::Sentinel(at) => Reply::Declined(
                bound
                    .sentinels
                    .get(at)
                    .map(|own| self.binding.dialect().sentinel(own))
                    .unwrap_or_default(),
            ),
            Outcome::Value(json) => match (bound.decode(&json), &bound.returned) {
                (None, Some(returned)) => Reply::Unfit(self.binding.show_wire(returned, &json)),
                (results, _) => Reply::Returned(results.unwrap_or_default()),
            },
            Outcome::Stub(_) => unreachable!("a stub's call is answered as it comes"),
        })
    }

    fn invocations(&self, calls: &[Call<Option<Value>>]) -> Vec<Invocation> {
        let invocation = |call: &Call<Option<Value>>| {
            let bound: &BoundMethod = &self.binding.methods[&call.method];
            let given = bound.crossings.iter().zip(&call.arguments).filter(|_| !bound.stubbed);
            let inputs = given
                .filter_map(|(crossing, value)| Some(crossing.encode(self.spec, value.as_ref()?)));
            Invocation(bound.definition, Some(call.object.0), inputs.collect())
        };
        calls.iter().map(invocation).collect()
    }

    /// Adds the replies to some calls. Returns whether each has one that a test can go on from.
    fn add_replies(
        &mut self,
        calls: &[Call<Option<Value>>],
        (outcomes, silence): (Vec<Outcome>, Option<Silence>),
        replies: &mut Vec<Answer>,
    ) -> bool {
        self.wary |= silence.is_some();
        for (call, outcome) in calls.iter().zip(outcomes) {
            if !matches!(outcome, Outcome::Raised(_)) {
                self.proven.insert(call.method);
            }
            if let (Some(evidence), None) = (&mut self.evidence, &silence) {
                evidence.traceback = match &outcome {
                    Outcome::Raised(raised) => {
                        traceback::of_exception(&self.program.folder, raised)
                    }
                    _ => Vec::new(),
                };
            }
            // An error counts only if the calls before it were right, since it may lack an object that they owed.
            replies.push(self.reply(call.method, outcome));
            if replies.last().is_some_and(Result::is_err) {
                return false;
            }
        }
        let Some(silence) = silence else { return true };
        replies.push(Ok(if let Silence::Ended(how) = silence {
            Reply::Crashed(how)
        } else {
            Reply::TimedOut
        }));
        false
    }
}

impl Calling for Driver<'_> {
    fn results(&self, method: MethodId) -> Option<&[bool]> {
        self.binding.methods.get(&method).map(|bound| &bound.results[..])
    }

    fn survives_refusal(&self, method: MethodId) -> bool {
        self.binding.methods.get(&method).is_none_or(|bound| bound.atomic)
    }

    fn passing(&self, method: MethodId) -> Vec<Passing> {
        let way = |way: &protocol::Passing| match way {
            protocol::Passing::Shared => Passing::Shared,
            protocol::Passing::Exclusive => Passing::Exclusive,
            protocol::Passing::Moved => Passing::Moved,
        };
        self.binding
            .methods
            .get(&method)
            .iter()
            .flat_map(|bound| &bound.natives.passing)
            .map(way)
            .collect()
    }
}

impl Subject for Driver<'_> {
    fn batch(&self) -> usize {
        if self.wary { 1 } else { BATCH.min(self.room) }
    }

    fn begin(&mut self, isolated: bool) -> Result<(), Diagnostic> {
        if self.connection.is_none() || isolated || !self.binding.unreset.is_empty() {
            self.connection = Some(self.reconnect()?);
        }
        (self.fresh, self.doubt) = (true, None);
        self.player.reset();
        self.run_statements(&self.binding.before)?;
        if let (Some(_), Some(connection)) = (&self.evidence, &mut self.connection) {
            connection.clear_printed();
        }
        Ok(())
    }

    fn perform(&mut self, calls: &[Call<Option<Value>>]) -> Result<Vec<Answer>, Diagnostic> {
        let (binding, mut replies) = (self.binding, Vec::with_capacity(calls.len()));
        let is_played = |call: &Call<Option<Value>>| binding.methods[&call.method].stubbed;
        for calls in calls.chunk_by(|one, next| !is_played(one) && !is_played(next)) {
            let played = is_played(&calls[0]).then(|| self.player.play(&calls[0]));
            let creates = self.spec.methods[calls[0].method].kind == MethodKind::Creation;
            match played.filter(|played| !creates || !matches!(played, Played::Returned(_))) {
                Some(played) => replies.push(played.reply()),
                None => {
                    let started = Instant::now();
                    let answered = self.invoke(&self.invocations(calls), self.timeout)?;
                    self.note_pace(calls.len(), started);
                    if !self.add_replies(calls, answered, &mut replies) {
                        break;
                    }
                }
            }
        }
        Ok(replies)
    }

    fn calls_at_once(&self) -> usize {
        let Binding { stubs, before, after, unreset, .. } = self.binding;
        let needs_nothing_between =
            stubs.is_empty() && before.is_empty() && after.is_empty() && unreset.is_empty();
        if needs_nothing_between && !self.wary { self.room } else { 0 }
    }

    fn perform_many(
        &mut self,
        tests: &[&[Call<Option<Value>>]],
    ) -> Result<Vec<Vec<Answer>>, Diagnostic> {
        self.begin(false)?;
        let started = Instant::now();
        let sent: Vec<_> = tests.iter().map(|calls| self.invocations(calls)).collect();
        if let Some(connection) = &mut self.connection {
            let requests: Vec<_> = sent
                .iter()
                .map(|calls| Request::Run { fresh: true, watch: false, calls })
                .collect();
            connection.send(&requests, sent.iter().map(Vec::len).sum());
        }
        let mut all = Vec::new();
        for (calls, sent) in tests.iter().zip(&sent) {
            if self.connection.is_some() {
                let (answered, mut replies) =
                    (self.outcomes(sent, self.timeout)?, Vec::with_capacity(calls.len()));
                self.add_replies(calls, answered, &mut replies);
                all.push(replies);
            }
        }
        self.note_pace(sent.iter().map(Vec::len).sum(), started);
        Ok(all)
    }

    fn doubt(&mut self) -> Option<Diagnostic> {
        self.doubt.take().or_else(|| self.connection.as_ref()?.doubt())
    }

    fn end(&mut self) -> Result<(), Diagnostic> {
        if let (Some(evidence), Some(connection)) = (&mut self.evidence, &mut self.connection) {
            evidence.printed = connection.printed();
        }
        if self.connection.is_none() && !self.binding.after.is_empty() {
            return self.tear_down_anew();
        }
        self.run_statements(&self.binding.after)
    }

    fn is_past_grace(&self) -> bool {
        self.deadline.is_past_grace()
    }

    fn watch(&mut self) {
        self.evidence = Some(Evidence::default());
    }

    fn evidence(&mut self) -> Evidence {
        self.evidence.take().unwrap_or_default()
    }
}
