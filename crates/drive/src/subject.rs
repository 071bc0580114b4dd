//! The real program as the subject of tests: the oracle's calls, made through a driver process.
//!
//! Calls go in batches, since each exchange with the driver costs far more than a quick call. The
//! size of a batch follows the pace of the last one. A new process starts whenever the last has
//! crashed or hung, and for each test that needs one. Nothing here judges a reply.
//!
//! A *fixture* is source that runs before or after each test. A *stub* is an object whose calls
//! the specification answers.

mod fixtures;
mod replies;
mod stubs;

use std::time::{Duration, Instant};

use pertinent_binding::Binding;
use pertinent_binding::protocol::{self, Invocation, InvocationOutcome, Request, SourceFile};
use pertinent_oracle::{
    Answer, CallingConvention, Evidence, Passing, StubPlayer, StubReply, Subject,
};
use pertinent_semantics::{Call, Model};
use pertinent_spec::{MethodId, MethodKind, Spec, Value};
use pertinent_syntax::Diagnostic;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::connection::Connection;
use crate::errors::garbled;
use crate::process::Silence;
use crate::{Deadline, Program, traceback};

/// The most calls of one test that go in one request. The driver makes them all even after a fault,
/// so a larger batch would waste more, while a smaller one would need more exchanges.
const LARGEST_BATCH: usize = 256;
/// The calls in the first exchange. It is small because nothing is known yet of their pace.
const FIRST_EXCHANGE: usize = 64;
/// The most calls, of several tests, in one exchange. By this size the cost of the exchange itself
/// is spread thinly, and more calls would only hold more requests and replies in memory.
const LARGEST_EXCHANGE: usize = 2_000;
/// How long an exchange should take at most, so that a run of slow calls can show its progress and
/// can stop when it is asked to.
const EXCHANGE_TIME: Duration = Duration::from_millis(500);
/// The most calls of stubs within one call of the program, beyond which the program is taken to
/// hang. Each of them restarts the wait for a line, so the time limit would never end such a loop.
const MOST_STUB_CALLS: usize = 100_000;

/// Runs tests on the program, one at a time, in a driver process that it starts when it must.
pub struct Driver<'p> {
    program: &'p Program<'p>,
    binding: &'p Binding,
    spec: &'p Spec,
    /// `None` before the first test, and after a crash or a hang.
    connection: Option<Connection>,
    /// Source that takes the place of some of the program's files, such as a mutant.
    overlay: Option<Vec<SourceFile>>,
    /// A driver that has loaded the overlay, and has not imported anything yet.
    with_overlay_loaded: Option<Connection>,
    /// The limit on one call.
    timeout: Duration,
    pub deadline: Deadline,
    /// Answers the calls of stubs from the specification.
    player: StubPlayer<'p>,

    /// How many calls the next exchange may have, by the pace of the last.
    exchange_size: usize,
    /// Some call has crashed or hung. From then on calls go one at a time, since another crash or
    /// hang is too costly to risk on calls that follow a fault.
    has_lost_process: bool,
    /// The methods whose call has returned at least once, and so is spelt correctly.
    known_to_work: FxHashSet<MethodId>,
    /// How each place that has raised an exception is shown. Working that out reads the disk.
    shown_places: FxHashMap<protocol::SourcePosition, String>,

    /// The next request to run calls is the first of its test.
    is_test_starting: bool,
    /// A fixture is running, which is waited for even after the user's signal.
    is_in_fixture: bool,
    /// Why a failure of the test in hand might not be the program's fault.
    doubt: Option<Diagnostic>,
    /// The output and the traceback of the test in hand, if it is being watched for a report.
    evidence: Option<Evidence>,
}

/// What the driver has answered to some invocations.
#[derive(Default)]
struct Exchange {
    /// One for each invocation, up to the first that the driver did not answer.
    outcomes: Vec<InvocationOutcome>,
    /// Why the next invocation has no outcome. The driver's process is then gone.
    silence: Option<Silence>,
}

impl<'p> Driver<'p> {
    pub(crate) fn new(program: &'p Program<'p>, model: &'p Model<'p>) -> Self {
        Driver {
            program,
            binding: &program.binding,
            spec: model.spec,
            connection: None,
            overlay: None,
            with_overlay_loaded: None,
            timeout: program.timeout,
            deadline: Deadline::default(),
            player: StubPlayer::new(model),
            exchange_size: FIRST_EXCHANGE,
            has_lost_process: false,
            known_to_work: FxHashSet::default(),
            shown_places: FxHashMap::default(),
            is_test_starting: true,
            is_in_fixture: false,
            doubt: None,
            evidence: None,
        }
    }

    /// The calls that the test and the program have made on stubs since the test began.
    pub fn stub_calls(&self) -> &[Call<Option<Value>>] {
        self.player.history()
    }

    /// Has the tests that follow run with other source for some files. `timeout` becomes the limit
    /// on a call, and on importing too. Gives the first error if the source does not compile.
    pub fn load(
        &mut self,
        files: Vec<SourceFile>,
        timeout: Duration,
    ) -> Result<Option<String>, Diagnostic> {
        let reusable = self.connection.take().or(self.with_overlay_loaded.take());
        let loaded = self.program.load(reusable, &files)?;
        self.overlay = Some(files);
        self.with_overlay_loaded = Some(loaded.connection);
        self.timeout = timeout;
        self.has_lost_process = false;
        Ok(loaded.compile_error)
    }

    /// Changes to a driver that is ready to run calls, and has nothing left of earlier tests.
    fn reconnect(&mut self) -> Result<(), Diagnostic> {
        let Some(files) = &self.overlay else {
            // The old process ends before the new one starts.
            self.connection = None;
            self.connection = Some(self.program.connect()?);
            return Ok(());
        };
        let mut connection = match self.with_overlay_loaded.take() {
            Some(connection) => connection,
            None => self.program.load(self.connection.take(), files)?.connection,
        };
        connection.patience = self.timeout;
        self.connection = Some(self.program.prepare(connection)?);
        Ok(())
    }

    /// The calls as the driver takes them.
    fn invocations(&self, calls: &[Call<Option<Value>>]) -> Vec<Invocation> {
        calls.iter().map(|call| self.invocation(call)).collect()
    }

    fn invocation(&self, call: &Call<Option<Value>>) -> Invocation {
        let bound = &self.binding.methods[&call.method];
        let mut inputs = Vec::new();
        // The driver makes a stub with no arguments, since only the specification has its state.
        if !bound.stubbed {
            for (crossing, argument) in bound.crossings.iter().zip(&call.arguments) {
                if let Some(value) = argument {
                    inputs.push(crossing.encode(self.spec, value));
                }
            }
        }
        Invocation(bound.definition, Some(call.object.0), inputs)
    }

    /// Sends some invocations, and waits up to `patience` for the outcome of each.
    fn invoke(&mut self, calls: &[Invocation], patience: Duration) -> Result<Exchange, Diagnostic> {
        if !calls.is_empty()
            && let Some(connection) = &mut self.connection
        {
            let fresh = std::mem::take(&mut self.is_test_starting);
            let watch = self.evidence.is_some();
            connection.send(&[Request::Run { fresh, watch, calls }], calls.len());
        }
        self.await_outcomes(calls, patience)
    }

    /// Waits for the outcomes of invocations that have been sent, and answers stubs meanwhile.
    fn await_outcomes(
        &mut self,
        calls: &[Invocation],
        patience: Duration,
    ) -> Result<Exchange, Diagnostic> {
        // The connection is put back only if all goes well, so any early return ends the process.
        let Some(mut connection) = self.connection.take() else { return Ok(Exchange::default()) };
        let mut outcomes = Vec::with_capacity(calls.len());
        let mut stub_calls = 0;
        while let Some(&Invocation(definition, ..)) = calls.get(outcomes.len()) {
            let gives_up = || !self.is_in_fixture && self.deadline.abandons_calls();
            let line = match connection.receive_unless(patience, &gives_up) {
                Ok(line) => line,
                Err(silence) => {
                    self.gather_evidence_of_silence(&mut connection);
                    connection.check_denials()?;
                    return Ok(Exchange { outcomes, silence: Some(silence) });
                }
            };
            match serde_json::from_slice(&line).map_err(|error| garbled(&error))? {
                InvocationOutcome::Stub(_) if stub_calls == MOST_STUB_CALLS => {
                    return Ok(Exchange { outcomes, silence: Some(Silence::TimedOut) });
                }
                InvocationOutcome::Stub(call) => {
                    stub_calls += 1;
                    connection.send(&[self.answer_stub_call(&call, definition)], 1);
                }
                outcome => {
                    stub_calls = 0;
                    outcomes.push(outcome);
                }
            }
        }
        connection.check_denials()?;
        self.connection = Some(connection);
        Ok(Exchange { outcomes, silence: None })
    }

    /// If the test is watched, keeps what the process printed before it crashed or hung.
    fn gather_evidence_of_silence(&mut self, connection: &mut Connection) {
        if !self.is_in_fixture
            && let Some(evidence) = &mut self.evidence
        {
            evidence.printed = connection.printed();
            let frames = self.program.toolchain.take_crash_stack(&mut evidence.printed);
            evidence.traceback = traceback::of_frames(&self.program.folder, &frames);
        }
    }

    /// Sizes the next exchange, given that one of so many `calls` has just ended.
    fn note_pace(&mut self, calls: usize, started: Instant) {
        let affordable = calls as f64 * EXCHANGE_TIME.div_duration_f64(started.elapsed());
        // A few quick calls say little about the many that follow, so the size grows by steps.
        let next_step = self.exchange_size + 2 * calls;
        self.exchange_size = (affordable as usize).min(next_step).clamp(1, LARGEST_EXCHANGE);
    }
}

impl CallingConvention for Driver<'_> {
    fn results(&self, method: MethodId) -> Option<&[bool]> {
        self.binding.methods.get(&method).map(|bound| &bound.results[..])
    }

    fn survives_refusal(&self, method: MethodId) -> bool {
        self.binding.methods.get(&method).is_none_or(|bound| bound.atomic)
    }

    fn passing(&self, method: MethodId) -> Vec<Passing> {
        let Some(bound) = self.binding.methods.get(&method) else { return Vec::new() };
        let convert = |passing: &protocol::Passing| match passing {
            protocol::Passing::Shared => Passing::Shared,
            protocol::Passing::Exclusive => Passing::Exclusive,
            protocol::Passing::Moved => Passing::Moved,
        };
        bound.natives.passing.iter().map(convert).collect()
    }
}

impl Subject for Driver<'_> {
    fn batch(&self) -> usize {
        if self.has_lost_process { 1 } else { LARGEST_BATCH.min(self.exchange_size) }
    }

    fn begin(&mut self, isolated: bool) -> Result<(), Diagnostic> {
        if self.connection.is_none() || isolated || !self.binding.unreset.is_empty() {
            self.reconnect()?;
        }
        self.is_test_starting = true;
        self.doubt = None;
        self.player.reset();
        self.run_fixtures(&self.binding.before)?;

        // What was printed while loading and setting up is no part of the test's output.
        if self.evidence.is_some()
            && let Some(connection) = &mut self.connection
        {
            connection.clear_printed();
        }
        Ok(())
    }

    fn perform(&mut self, calls: &[Call<Option<Value>>]) -> Result<Vec<Answer>, Diagnostic> {
        let binding = self.binding;
        let is_on_stub = |call: &Call<Option<Value>>| binding.methods[&call.method].stubbed;
        let mut replies = Vec::with_capacity(calls.len());

        // Each group is either one call on a stub, or a run of calls on real objects.
        for group in calls.chunk_by(|call, next| !is_on_stub(call) && !is_on_stub(next)) {
            let first = &group[0];
            if is_on_stub(first) {
                let played = self.player.play(first);
                // The driver needs to hear only of a new stub, for which it must make an object.
                let has_created = self.spec.methods[first.method].kind == MethodKind::Creation
                    && matches!(played, StubReply::Returned(_));
                if !has_created {
                    replies.push(played.reply());
                    continue;
                }
            }

            let started = Instant::now();
            let exchange = self.invoke(&self.invocations(group), self.timeout)?;
            self.note_pace(group.len(), started);
            let can_go_on = self.add_replies(group, exchange, &mut replies);
            if !can_go_on {
                break;
            }
        }
        Ok(replies)
    }

    fn calls_at_once(&self) -> usize {
        let Binding { stubs, before, after, unreset, .. } = self.binding;
        let needs_nothing_between_tests =
            stubs.is_empty() && before.is_empty() && after.is_empty() && unreset.is_empty();
        if needs_nothing_between_tests && !self.has_lost_process { self.exchange_size } else { 0 }
    }

    fn perform_many(
        &mut self,
        tests: &[&[Call<Option<Value>>]],
    ) -> Result<Vec<Vec<Answer>>, Diagnostic> {
        self.begin(false)?;
        let started = Instant::now();
        let invocations: Vec<_> = tests.iter().map(|calls| self.invocations(calls)).collect();
        let total_calls = invocations.iter().map(Vec::len).sum();
        if let Some(connection) = &mut self.connection {
            let requests: Vec<_> = invocations
                .iter()
                .map(|calls| Request::Run { fresh: true, watch: false, calls })
                .collect();
            connection.send(&requests, total_calls);
        }

        let mut replies_by_test = Vec::new();
        for (calls, sent) in tests.iter().zip(&invocations) {
            // The tests that follow a crash or a hang have not been run.
            if self.connection.is_none() {
                break;
            }
            let exchange = self.await_outcomes(sent, self.timeout)?;
            let mut replies = Vec::with_capacity(calls.len());
            self.add_replies(calls, exchange, &mut replies);
            replies_by_test.push(replies);
        }
        self.note_pace(total_calls, started);
        Ok(replies_by_test)
    }

    fn doubt(&mut self) -> Option<Diagnostic> {
        self.doubt.take().or_else(|| self.connection.as_ref()?.doubt())
    }

    fn end(&mut self) -> Result<(), Diagnostic> {
        if let (Some(evidence), Some(connection)) = (&mut self.evidence, &mut self.connection) {
            evidence.printed = connection.printed();
        }
        self.tear_down()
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
