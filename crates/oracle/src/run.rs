//! Runs a suite, and groups its failures by cause.

use std::borrow::Cow;
use std::collections::VecDeque;
use std::sync::atomic::{AtomicUsize, Ordering};

use pertinent_semantics::{Call, Model, Test};
use pertinent_syntax::Diagnostic;

use crate::failure::{Failure, failures, symptom};
use crate::history::History;
use crate::judge::{Ending, Judge, rests_on_assumption};
use crate::script::scripts;
use crate::shrink::calls_of;
use crate::skim::Skim;
use crate::{Fault, Subject, Trace, equation};

/// After this many timeouts, or this many crashes, the run stops: each costs seconds or a new process.
const TIMEOUTS: usize = 3;
const CRASHES: usize = 25;
/// Calls in one exchange of several tests.
const TOGETHER: usize = 2_000;
/// The same, at the start of a search for any one failure.
const FIRST: usize = 100;
/// For a thread that runs tests. Only what is used is ever mapped.
const STACK: usize = 256 << 20;

#[derive(Clone, Copy, Debug)]
pub struct RunOptions {
    pub shrink: bool,
    /// Replaying a prefix on new objects can take more calls than the tests have events, but never more than this.
    pub max_calls: usize,
    /// How often each test runs, and how often a failure gets to show itself again.
    pub repeat: usize,
}

/// How one test ended.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum TestOutcome {
    Passed,
    /// With its position among the failures.
    Failed(usize),
    TimedOut,
    Unresolved,
    /// It passed, by a way that does not serve its purpose.
    Inconclusive,
    NotRun,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Verdict {
    Pass,
    Fail,
    Undecided,
}

#[derive(Clone, Debug, Default)]
pub struct Summary {
    /// Tests that were run, and calls that they made. Shrinking is not counted.
    pub tests: usize,
    pub calls: usize,
    pub failed: usize,
    /// Tests in which the program took another way that the specification allows.
    pub diverted: usize,
    /// Tests that were stopped early, because the specification could be in too many states.
    pub cut_short: usize,
    /// Tests that were not run, because of crashes, timeouts or the limit on calls.
    pub skipped: usize,
    /// Shortest first.
    pub failures: Vec<Failure>,
    pub timeouts: Vec<Trace>,
    /// Why the specification could not judge some call.
    pub unresolved: Vec<Diagnostic>,
    /// For each test, in the order that they were given.
    pub outcomes: Vec<TestOutcome>,
    /// What was done instead in each of the diverted tests that have annotations, with its position.
    pub diversions: Vec<(usize, Trace)>,
    /// Tests that passed, but that the program kept from their purpose.
    pub inconclusive: usize,
    /// The best that the verdict can be, if something that was asked for has no test.
    pub at_best: Option<Verdict>,
    /// There is a good reason to have run no test.
    pub is_excused: bool,
}

impl Summary {
    pub fn verdict(&self) -> Verdict {
        if !self.failures.is_empty() || self.at_best == Some(Verdict::Fail) {
            Verdict::Fail
        } else if (self.calls == 0 && !self.is_excused)
            || !self.timeouts.is_empty()
            || !self.unresolved.is_empty()
            || self.inconclusive > 0
            || self.at_best == Some(Verdict::Undecided)
        {
            Verdict::Undecided
        } else {
            Verdict::Pass
        }
    }
}

/// What came of one test.
#[derive(Default)]
struct Ran<'t> {
    calls: usize,
    diverted: bool,
    cut_short: bool,
    /// The calls of each run.
    runs: Vec<Vec<Cow<'t, Call>>>,
    /// The last run that passed by another way.
    diversion: Option<Trace>,
    /// The first run that did not pass.
    trace: Option<Trace>,
}

impl Ran<'_> {
    fn add(&mut self, trace: Trace) {
        (self.calls, self.diverted) = (self.calls + trace.made.len(), self.diverted | trace.diverted);
        self.runs.push(calls_of(&trace).into_iter().map(Cow::Owned).collect());
        match trace.ending {
            Ending::Passed if trace.diverted => self.diversion = Some(trace),
            Ending::Passed => {}
            _ => self.trace = Some(trace),
        }
    }
}

/// Runs a test, with at most `allowance` calls in each repetition.
fn run_test<S: Subject>(
    model: &Model,
    subject: &mut S,
    test: &Test,
    allowance: usize,
    repeat: usize,
) -> Result<Ran<'static>, Diagnostic> {
    let mut ran = Ran::default();
    for _ in 0..repeat {
        if let Some(instance) = &test.instance {
            let (trace, calls) = equation::run(model, subject, instance, false)?;
            (ran.calls, ran.diverted) = (ran.calls + calls, ran.diverted | trace.diverted);
            ran.trace = ran.trace.or(Some(trace).filter(|trace| !matches!(trace.ending, Ending::Passed)));
            continue;
        }
        let (mut pending, mut left) = (VecDeque::from(scripts(&test.formula)), allowance);
        while let Some(script) = pending.pop_front().filter(|_| left > 0) {
            let mut judge = Judge::new(model, subject, &test.names);
            (judge.allowance, judge.foreseen) = (left, test.foreseen.as_deref());
            let trace = judge.run(&script, false)?;
            pending.extend(judge.deferred);
            (left, ran.cut_short) = (left - trace.made.len(), ran.cut_short | judge.cut_short);
            ran.add(trace);
            if ran.trace.is_some() {
                return Ok(ran);
            }
        }
    }
    Ok(ran)
}

/// Runs as many of the first tests as can be made in one exchange, within `most` calls. Waiting for each on its
/// own would cost more than most programs' calls do.
fn run_together<'t, S: Subject>(
    model: &Model,
    subject: &mut S,
    tests: &[&'t Test],
    mut most: usize,
) -> Result<VecDeque<Ran<'t>>, Diagnostic> {
    let plain = tests.iter().take_while(|_| subject.takes_many()).map_while(|test| {
        let [script] = <[_; 1]>::try_from(scripts(&test.formula)).ok()?;
        let skim = Skim::of(model, subject, &script, test.foreseen.as_deref()?)?;
        most = most.checked_sub(skim.calls.len().max(1))?;
        skim.calls.iter().all(|call| !rests_on_assumption(model.spec, call.method)).then_some((test, script, skim))
    });
    let plain: Vec<_> = plain.collect();
    if plain.is_empty() {
        return Ok(VecDeque::new());
    }
    let replies = subject.perform_many(&plain.iter().map(|(_, _, skim)| &skim.calls[..]).collect::<Vec<_>>())?;
    let judged = plain.into_iter().zip(replies).map(|((test, script, skim), replies)| {
        let mut ran = Ran::default();
        if skim.expects(model, 0, &replies) {
            ran.calls = replies.len();
            ran.runs.push(skim.events.into_iter().map(|(call, _)| Cow::Borrowed(call)).collect());
        } else {
            ran.add(Judge::new(model, subject, &test.names).review(&script, skim, replies)?);
        }
        Ok(ran)
    });
    judged.collect()
}

/// Runs tests on several subjects at once, each taking the next that is left. A test has no result here if the
/// run had to stop before it.
fn run_ahead<S: Subject + Send>(
    model: &Model,
    subjects: &mut [S],
    tests: &[&Test],
    repeat: usize,
) -> Vec<Option<Ran<'static>>> {
    let [next, timeouts, crashes] = [0; 3].map(AtomicUsize::new);
    let work = |subject: &mut S| {
        let mut done = Vec::new();
        while timeouts.load(Ordering::Relaxed) < TIMEOUTS && crashes.load(Ordering::Relaxed) < CRASHES {
            let at = next.fetch_add(1, Ordering::Relaxed);
            // An error comes again, in its turn, when the test is run on its own.
            let Some(Ok(ran)) = tests.get(at).map(|test| run_test(model, subject, test, usize::MAX, repeat)) else {
                break;
            };
            let ending = ran.trace.as_ref().map(|trace| &trace.ending);
            timeouts.fetch_add(matches!(ending, Some(Ending::TimedOut)).into(), Ordering::Relaxed);
            crashes.fetch_add(matches!(ending, Some(Ending::Failed(Fault::Crashed, _))).into(), Ordering::Relaxed);
            done.push((at, ran));
        }
        done
    };
    let mut results: Vec<Option<Ran>> = tests.iter().map(|_| None).collect();
    std::thread::scope(|scope| {
        let start = |subject| std::thread::Builder::new().stack_size(STACK).spawn_scoped(scope, || work(subject)).ok();
        let workers: Vec<_> = subjects.iter_mut().filter_map(start).collect();
        let done = workers.into_iter().flat_map(|worker| worker.join().unwrap_or_default());
        done.for_each(|(at, ran)| results[at] = Some(ran));
    });
    results
}

/// Runs tests in their order until one fails or hangs, and gives its position and how it ended. Most faults show early,
/// so few calls go in the first exchange.
pub fn detect<S: Subject>(
    model: &Model,
    subject: &mut S,
    tests: &[&Test],
    max_calls: usize,
) -> Result<Option<(usize, TestOutcome)>, Diagnostic> {
    let (mut together, mut calls) = (VecDeque::new(), 0);
    for (at, test) in tests.iter().enumerate() {
        if together.is_empty() {
            together = run_together(model, subject, &tests[at..], (calls / 2).clamp(FIRST, TOGETHER))?;
        }
        let ran = together.pop_front().map_or_else(|| run_test(model, subject, test, max_calls, 1), Ok)?;
        calls += ran.calls;
        match ran.trace.map(|trace| trace.ending) {
            Some(Ending::Failed(..)) => return Ok(Some((at, TestOutcome::Failed(0)))),
            Some(Ending::TimedOut) => return Ok(Some((at, TestOutcome::TimedOut))),
            _ => {}
        }
    }
    Ok(None)
}

/// Runs the tests, the shortest first, on one subject or more. How many makes no difference to the summary.
/// An error is a fault of the set-up, not of the program.
pub fn run<S: Subject + Send>(
    model: &Model,
    subjects: &mut [S],
    tests: &[Test],
    options: RunOptions,
) -> Result<Summary, Diagnostic> {
    let (mut summary, mut crashes) =
        (Summary { outcomes: vec![TestOutcome::NotRun; tests.len()], ..Summary::default() }, 0);
    let (mut failed, mut history) = (Vec::new(), History::default());
    let mut order: Vec<usize> = (0..tests.len()).collect();
    order.sort_by_cached_key(|&at| tests[at].methods(model.spec).len());
    let sorted: Vec<&Test> = order.iter().map(|&at| &tests[at]).collect();
    let mut ahead =
        if subjects.len() > 1 { run_ahead(model, subjects, &sorted, options.repeat) } else { Vec::new() }.into_iter();
    let (is_alone, mut together) = (subjects.len() == 1 && options.repeat == 1, VecDeque::new());
    let subject = &mut subjects[0];
    for (position, (at, test)) in order.into_iter().zip(&sorted).enumerate() {
        let left = options.max_calls.saturating_sub(summary.calls / options.repeat);
        if summary.timeouts.len() == TIMEOUTS || crashes == CRASHES || left == 0 {
            summary.skipped += 1;
            continue;
        }
        if is_alone && together.is_empty() {
            together = run_together(model, subject, &sorted[position..], left.min(TOGETHER))?;
        }
        let ran =
            together.pop_front().or_else(|| ahead.next().flatten()).filter(|ran| ran.calls / options.repeat <= left);
        let ran = ran.map_or_else(|| run_test(model, subject, test, left, options.repeat), Ok)?;
        (summary.tests, summary.calls) = (summary.tests + 1, summary.calls + ran.calls);
        history.record(ran.runs, ran.trace.as_ref().and_then(symptom).is_some());
        let Some(trace) = ran.trace else {
            summary.cut_short += usize::from(ran.cut_short);
            summary.diverted += usize::from(ran.diverted);
            summary.diversions.extend(ran.diversion.filter(|_| !test.annotations.is_empty()).map(|trace| (at, trace)));
            summary.outcomes[at] = TestOutcome::Passed;
            continue;
        };
        match &trace.ending {
            Ending::Passed => {}
            Ending::TimedOut => {
                summary.outcomes[at] = TestOutcome::TimedOut;
                summary.timeouts.push(trace);
            }
            Ending::Unresolved(stop) => {
                let why = stop.diagnostic();
                summary.outcomes[at] = TestOutcome::Unresolved;
                summary.unresolved.extend(summary.unresolved.iter().all(|other| other.span != why.span).then_some(why));
            }
            Ending::Failed(fault, _) => {
                (summary.failed, crashes) = (summary.failed + 1, crashes + usize::from(*fault == Fault::Crashed));
                failed.push((at, trace));
            }
        }
    }
    summary.failures = failures(model, subject, failed, &history, options);
    for (at, failure) in summary.failures.iter().enumerate() {
        failure.tests.iter().for_each(|&test| summary.outcomes[test] = TestOutcome::Failed(at));
    }
    summary.timeouts.sort_by_key(|trace| trace.made.len());
    Ok(summary)
}
