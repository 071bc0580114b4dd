//! Runs one test, or a batch of tests whose every outcome selection has foreseen.
//!
//! A formula with branches is run as several *scripts*, each a sequence of calls on new objects. A
//! `Dialogue` makes the calls of one script and judges them, which gives a `Trace`.

use std::borrow::Cow;
use std::collections::VecDeque;

use pertinent_oracle::{
    Adherence, Dialogue, Fault, Follower, ForeseenCalls, NotJudgedReason, ScriptLine, Subject,
    Trace, TraceEnding, run_equation, scripts,
};
use pertinent_semantics::{Call, FormulaTest, Model, Test};
use pertinent_syntax::Diagnostic;

use super::walk::{Guidance, GuidedTest};

/// How many calls the first batch has, when any one failure is enough. Most faults show early, and
/// the calls of a batch after the failure are wasted.
const FIRST_BATCH: usize = 100;

/// A test with its position in the suite. The position seeds the test's random choices.
#[derive(Clone, Copy)]
pub(super) struct PlacedTest<'t> {
    pub position: usize,
    pub test: &'t Test,
}

impl<'t> PlacedTest<'t> {
    pub fn all(tests: impl IntoIterator<Item = &'t Test>) -> Vec<Self> {
        tests
            .into_iter()
            .enumerate()
            .map(|(position, test)| PlacedTest { position, test })
            .collect()
    }

    /// Does selection know how each of its calls must go?
    pub fn is_foreseen(&self) -> bool {
        self.test.as_formula().is_some_and(|test| test.foreseen.is_some())
    }
}

/// What came of one test, over all of its scripts and repetitions.
#[derive(Default)]
pub(super) struct TestRun<'t> {
    pub calls: usize,
    /// The furthest that any of its traces has departed from what is written.
    pub adherence: Adherence,
    /// For each trace, the calls that were judged, each with whether it happened.
    pub judged_calls: Vec<Vec<(Cow<'t, Call>, bool)>>,
    /// How often a walk has searched for a way to a goal.
    pub searches: usize,
    /// The last trace that passed by another way than is written, if the test says what it is for.
    pub diversion: Option<Trace>,
    /// The first trace that did not pass.
    pub fault: Option<Trace>,
}

impl<'t> TestRun<'t> {
    fn add(&mut self, test: &Test, trace: Trace, calls: usize) {
        self.calls += calls;
        self.adherence = self.adherence.max(trace.adherence);
        if let Test::Formula(_) = test {
            self.judged_calls.push(judged_calls(&trace));
        }

        if !matches!(trace.ending, TraceEnding::Passed) {
            self.fault.get_or_insert(trace);
        } else if matches!(trace.adherence, Adherence::Adapted | Adherence::Diverted)
            && !test.annotations().is_empty()
        {
            self.diversion = Some(trace);
        }
    }

    /// How the first trace ended that did not pass.
    pub fn ending(&self) -> Option<&TraceEnding> {
        self.fault.as_ref().map(|trace| &trace.ending)
    }

    pub fn has_timed_out(&self) -> bool {
        matches!(self.ending(), Some(TraceEnding::TimedOut))
    }

    pub fn has_crashed(&self) -> bool {
        matches!(self.ending(), Some(TraceEnding::Failed(Fault::Crashed, _)))
    }

    /// Takes out the calls that were judged, for each trace.
    pub fn take_calls(&mut self) -> Vec<Vec<Cow<'t, Call>>> {
        let traces = std::mem::take(&mut self.judged_calls).into_iter();
        traces.map(|calls| calls.into_iter().map(|(call, _)| call).collect()).collect()
    }

    /// What has kept a test that did not fail from being judged, if anything has.
    pub fn obstacle(&self, test: &Test) -> Option<NotJudgedReason> {
        match (self.adherence, test) {
            (Adherence::CutShort, _) => Some(NotJudgedReason::TooManyStates),
            (Adherence::Diverted, Test::Equation(_)) => Some(NotJudgedReason::FalsePremise),
            _ if self.calls == 0 => Some(NotJudgedReason::NoCall),
            _ => None,
        }
    }
}

fn judged_calls(trace: &Trace) -> Vec<(Cow<'static, Call>, bool)> {
    let mut calls = Vec::with_capacity(trace.made.len());
    for made in &trace.made {
        let (call, happened) = &made.event;
        calls.push((Cow::Owned(call.clone()), *happened));
    }
    // The last call has no verdict if it has hung, or if the specification has no answer for it.
    if matches!(trace.ending, TraceEnding::TimedOut | TraceEnding::Unresolved(_)) {
        calls.pop();
    }
    calls
}

/// A test of a batch, which has one script.
struct BatchedTest<'t> {
    test: &'t Test,
    names: &'t [String],
    script: Vec<ScriptLine<'t>>,
    foreseen: ForeseenCalls<'t>,
}

pub(super) struct TestRunner<'a> {
    pub model: &'a Model<'a>,
    /// How often each test runs.
    pub repeat: usize,
    /// With no guidance, a test makes only the calls that are written in it.
    pub guidance: Option<&'a Guidance<'a>>,
}

/// What may end a test before its last call.
#[derive(Clone, Copy)]
struct Limits<'a> {
    /// The most calls of one repetition.
    calls: usize,
    must_stop: &'a dyn Fn() -> bool,
}

impl TestRunner<'_> {
    /// Runs a test, with at most `most_calls` in each repetition. `must_stop` is asked between
    /// calls, and also shows progress.
    pub fn run<S: Subject>(
        &self,
        subject: &mut S,
        placed: PlacedTest,
        most_calls: usize,
        must_stop: &dyn Fn() -> bool,
    ) -> Result<TestRun<'static>, Diagnostic> {
        let mut run = TestRun::default();
        for _ in 0..self.repeat {
            match placed.test {
                Test::Equation(equation) => {
                    // An equation is short, so it always runs to its end. This only shows progress.
                    must_stop();
                    let (trace, calls) =
                        run_equation(self.model, subject, &equation.instance, false)?;
                    run.add(placed.test, trace, calls);
                }
                Test::Formula(formula) => {
                    let limits = Limits { calls: most_calls, must_stop };
                    self.run_scripts(subject, placed, formula, limits, &mut run)?;
                    if run.fault.is_some() {
                        break;
                    }
                }
            }
        }
        Ok(run)
    }

    /// Runs each script of a test once, until one does not pass. `written` is the placed test.
    fn run_scripts<S: Subject>(
        &self,
        subject: &mut S,
        placed: PlacedTest,
        written: &FormulaTest,
        mut limits: Limits,
        run: &mut TestRun,
    ) -> Result<(), Diagnostic> {
        let must_stop = move |_: &S| (limits.must_stop)();
        let mut pending = VecDeque::from(scripts(&written.formula));
        while let Some(script) = pending.pop_front() {
            let foreseen = match &written.foreseen {
                Some(happens) => ForeseenCalls::of(self.model, subject, &script, happens),
                None => None,
            };
            let mut tester =
                GuidedTest::new(Follower::new(&script), self.guidance, placed.position);
            let mut dialogue = Dialogue::new(self.model, subject, &written.names);
            dialogue.allowance = limits.calls;
            dialogue.must_stop = &must_stop;
            let trace = dialogue.run(&mut tester, foreseen, false)?;

            run.searches += tester.searches();
            pending.extend(tester.into_deferred_scripts());
            let calls = trace.made.len();
            let is_unfinished = trace.adherence == Adherence::Unfinished;
            limits.calls -= calls;
            run.add(placed.test, trace, calls);
            if is_unfinished || run.fault.is_some() {
                break;
            }
        }
        Ok(())
    }

    /// Runs as many of the first tests as can go in one exchange with the driver, within
    /// `most_calls`. To wait for each test by itself would cost more than most programs' calls do.
    pub fn run_together<'t, S: Subject>(
        &self,
        subject: &mut S,
        tests: &[PlacedTest<'t>],
        most_calls: usize,
    ) -> Result<Vec<TestRun<'t>>, Diagnostic> {
        let batch = self.batch(subject, tests, most_calls);
        if batch.is_empty() {
            return Ok(Vec::new());
        }
        let calls: Vec<_> = batch.iter().map(|test| &test.foreseen.calls[..]).collect();
        let replies_by_test = subject.perform_many(&calls)?;

        let mut runs = Vec::with_capacity(batch.len());
        for (batched, replies) in batch.into_iter().zip(replies_by_test) {
            let BatchedTest { test, names, script, foreseen } = batched;
            let mut run = TestRun::default();
            if foreseen.expects(self.model, 0, &replies) {
                let events = foreseen.events.into_iter();
                let judged = events.map(|(call, happened)| (Cow::Borrowed(call), happened));
                run.calls = replies.len();
                run.judged_calls.push(judged.collect());
            } else {
                // Only a test whose replies differ needs the specification to be evaluated.
                let dialogue = Dialogue::new(self.model, subject, names);
                let trace = dialogue.review(&mut Follower::new(&script), foreseen, replies)?;
                let calls = trace.made.len();
                run.add(test, trace, calls);
            }
            runs.push(run);
        }
        Ok(runs)
    }

    /// The first tests, for as long as each can go in a batch and there is room.
    fn batch<'t, S: Subject>(
        &self,
        subject: &S,
        tests: &[PlacedTest<'t>],
        most_calls: usize,
    ) -> Vec<BatchedTest<'t>> {
        let mut batch = Vec::new();
        if self.repeat > 1 {
            return batch;
        }
        let mut room = most_calls.min(subject.calls_at_once());
        for placed in tests {
            if room == 0 {
                break;
            }
            let Some(batched) = self.for_batch(subject, placed.test) else { break };
            // A test with no call still takes a request.
            let size = batched.foreseen.calls.len().max(1);
            if size > room {
                break;
            }
            room -= size;
            batch.push(batched);
        }
        batch
    }

    /// A test in the form for a batch, if all of its calls can be sent before any reply is seen.
    fn for_batch<'t>(&self, subject: &impl Subject, test: &'t Test) -> Option<BatchedTest<'t>> {
        let written = test.as_formula()?;
        let happens = written.foreseen.as_deref()?;
        let [script] = <[_; 1]>::try_from(scripts(&written.formula)).ok()?;
        let foreseen = ForeseenCalls::of(self.model, subject, &script, happens)?;
        if !foreseen.is_safe_unwatched(self.model) {
            return None;
        }
        Some(BatchedTest { test, names: &written.names, script, foreseen })
    }
}

/// Runs tests in their order until one fails or hangs, and gives how that one ended. Nothing is
/// shrunk or counted, since a mutant needs only the verdict.
pub(crate) fn first_fault<S: Subject>(
    model: &Model,
    subject: &mut S,
    tests: &[&Test],
    max_calls: usize,
) -> Result<Option<TraceEnding>, Diagnostic> {
    let runner = TestRunner { model, repeat: 1, guidance: None };
    let tests = PlacedTest::all(tests.iter().copied());
    let mut ahead = VecDeque::new();
    let mut calls = 0;
    for (index, &test) in tests.iter().enumerate() {
        if ahead.is_empty() {
            // Batches grow with the run, so that the calls after a failure stay a small part of it.
            let most_calls = FIRST_BATCH.max(calls / 2);
            ahead = runner.run_together(subject, &tests[index..], most_calls)?.into();
        }
        let run = match ahead.pop_front() {
            Some(run) => run,
            None => runner.run(subject, test, max_calls, &|| false)?,
        };

        calls += run.calls;
        if let Some(trace) = run.fault
            && matches!(trace.ending, TraceEnding::Failed(..) | TraceEnding::TimedOut)
        {
            return Ok(Some(trace.ending));
        }
    }
    Ok(None)
}
