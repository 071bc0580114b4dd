//! Runs a suite, and groups its failures by cause.

use pertinent_semantics::{Model, Test};
use pertinent_spec::MethodId;
use pertinent_syntax::Diagnostic;

use crate::history::History;
use crate::judge::{Ending, Judge};
use crate::script::scripts;
use crate::shrink::{Shrinker, calls_of, replay};
use crate::{Allowed, Fault, Reply, Subject, Trace};

/// After this many timeouts, or this many crashes, the run stops: each costs seconds or a new process.
const TIMEOUTS: usize = 3;
const CRASHES: usize = 25;
/// Causes that are shrunk. Further ones are reported as they were found.
const SHRUNK: usize = 8;

#[derive(Clone, Copy, Debug)]
pub struct RunOptions {
    pub shrink: bool,
    /// Replaying a prefix on new objects can take more calls than the tests have events, but never more than this.
    pub max_calls: usize,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Verdict {
    Pass,
    Fail,
    Undecided,
}

/// One cause of failure, with the shortest calls that were found to show it.
#[derive(Clone, Debug)]
pub struct Failure {
    pub trace: Trace,
    pub fault: Fault,
    pub allowed: Allowed,
    /// How many tests failed this way.
    pub tests: usize,
    /// The calls did not fail again on their own, in a new process.
    pub flaky: bool,
    /// They fail only after calls on other objects, which come first.
    pub shared: bool,
}

impl Failure {
    fn of(trace: Trace, tests: usize, flaky: bool) -> Option<Failure> {
        let Ending::Failed(fault, allowed) = trace.ending.clone() else { return None };
        Some(Failure { trace, fault, allowed: *allowed, tests, flaky, shared: false })
    }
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
}

impl Summary {
    pub fn verdict(&self) -> Verdict {
        if !self.failures.is_empty() {
            Verdict::Fail
        } else if self.calls == 0 || !self.timeouts.is_empty() || !self.unresolved.is_empty() {
            Verdict::Undecided
        } else {
            Verdict::Pass
        }
    }
}

/// What tells one failure from another: the method, the fault and the exception.
pub(crate) fn cause(trace: &Trace) -> Option<(MethodId, Fault, &str)> {
    let (Ending::Failed(fault, _), Some(last)) = (&trace.ending, trace.made.last()) else { return None };
    Some((last.call.method, *fault, if let Reply::Raised(exception) = &last.reply { &exception.name } else { "" }))
}

/// Runs the tests, the shortest first. An error is a fault of the set-up, not of the program.
pub fn run<S: Subject>(
    model: &Model,
    subject: &mut S,
    tests: &[Test],
    options: RunOptions,
) -> Result<Summary, Diagnostic> {
    let (mut summary, mut crashes) = (Summary::default(), 0);
    let mut causes: Vec<(Trace, usize)> = Vec::new();
    let mut history = History::default();
    let mut tests: Vec<&Test> = tests.iter().collect();
    tests.sort_by_cached_key(|test| test.calls().count());
    for test in tests {
        if summary.timeouts.len() == TIMEOUTS || crashes == CRASHES || summary.calls == options.max_calls {
            summary.skipped += 1;
            continue;
        }
        summary.tests += 1;
        let Some(trace) = run_test(model, subject, test, options, &mut summary, &mut history)? else { continue };
        match &trace.ending {
            Ending::Passed => {}
            Ending::TimedOut => summary.timeouts.push(trace),
            Ending::Unresolved(stop) => {
                let why = stop.diagnostic();
                summary.unresolved.extend(summary.unresolved.iter().all(|other| other.span != why.span).then_some(why));
            }
            Ending::Failed(fault, _) => {
                (summary.failed, crashes) = (summary.failed + 1, crashes + usize::from(*fault == Fault::Crashed));
                match causes.iter_mut().find(|(other, _)| cause(other) == cause(&trace)) {
                    Some((shortest, count)) if shortest.made.len() <= trace.made.len() => *count += 1,
                    Some(known) => *known = (trace, known.1 + 1),
                    None => causes.push((trace, 1)),
                }
            }
        }
    }
    causes.sort_by_key(|(trace, _)| trace.made.len());
    for (at, (trace, tests)) in causes.into_iter().enumerate() {
        let (trace, flaky) =
            if options.shrink && at < SHRUNK { shortened(model, subject, trace)? } else { (trace, false) };
        summary.failures.extend(Failure::of(trace, tests, flaky));
    }
    if summary.failures.iter().any(|failure| failure.flaky)
        && let Some(trace) = history.reproduce(model, subject)?
    {
        let tests = summary.failures.extract_if(.., |failure| failure.flaky).map(|failure| failure.tests).sum();
        summary.failures.extend(Failure::of(trace, tests, false).map(|failure| Failure { shared: true, ..failure }));
    }
    // Calls that fail only now and then are still easier to read when they are few.
    for failure in summary.failures.iter_mut().filter(|failure| failure.flaky) {
        let mut shrinker = Shrinker::new(model, subject, failure.trace.clone(), false);
        shrinker.shrink()?;
        if let Some(shorter) = Failure::of(shrinker.best, failure.tests, true) {
            *failure = shorter;
        }
    }
    summary.failures.sort_by_key(|failure| (failure.flaky, failure.trace.made.len()));
    summary.timeouts.sort_by_key(|trace| trace.made.len());
    Ok(summary)
}

/// The first trace of a test that does not pass.
fn run_test<S: Subject>(
    model: &Model,
    subject: &mut S,
    test: &Test,
    options: RunOptions,
    summary: &mut Summary,
    history: &mut History,
) -> Result<Option<Trace>, Diagnostic> {
    let (mut pending, mut diverted) = (std::collections::VecDeque::from(scripts(&test.formula)), false);
    let mut cut_short = false;
    while let Some(script) = pending.pop_front().filter(|_| summary.calls < options.max_calls) {
        let mut judge = Judge::new(model, subject, &test.names);
        judge.allowance = options.max_calls - summary.calls;
        let trace = judge.run(&script, false)?;
        cut_short |= judge.cut_short;
        pending.extend(judge.deferred);
        summary.calls += trace.made.len();
        diverted |= trace.diverted;
        history.record(&trace);
        if !matches!(trace.ending, Ending::Passed) {
            return Ok(Some(trace));
        }
    }
    summary.cut_short += usize::from(cut_short);
    summary.diverted += usize::from(diverted);
    Ok(None)
}

/// The shortest form of a failure that repeats in a new process, or the failure as it was and that it is flaky.
fn shortened<S: Subject>(model: &Model, subject: &mut S, failure: Trace) -> Result<(Trace, bool), Diagnostic> {
    let repeats = |subject: &mut S, trace: &Trace| {
        Ok(cause(&replay(model, subject, &calls_of(trace), &trace.names, true)?) == cause(trace))
    };
    if !repeats(subject, &failure)? {
        return Ok((failure, true));
    }
    // One candidate can leave something behind for the next. Only then is each worth a process of its own.
    for isolated in [false, true] {
        let mut shrinker = Shrinker::new(model, subject, failure.clone(), isolated);
        shrinker.shrink()?;
        let best = shrinker.best;
        if repeats(subject, &best)? {
            return Ok((best, false));
        }
    }
    Ok((failure, false))
}
