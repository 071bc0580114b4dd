//! Makes the failed tests of a run into one failure for each cause, and confirms each in a new process.
//!
//! A symptom is what a test noticed, and a cause is the call that went wrong. Causes are found by experiments on the
//! program. Where those cannot be made or do not repeat, failures are grouped by their symptoms.

mod blame;
mod causes;
mod course;
mod probes;

use pertinent_semantics::Model;
use pertinent_spec::MethodId;
use pertinent_syntax::Span;

use crate::history::History;
use crate::replayer::{Replayer, replay};
use crate::shrink::CallShrinker;
use crate::trace::Ending;
use crate::{Allowed, Evidence, Fault, Reply, RunOptions, Subject, Trace, equation};

/// Symptoms with no known cause that are shrunk. Further ones are reported as they were found.
const SHRUNK: usize = 8;

/// One cause of failure, with the shortest calls that were found to show it.
#[derive(Clone, Debug)]
pub struct Failure {
    pub trace: Trace,
    pub fault: Fault,
    pub allowed: Allowed,
    /// The positions of the tests that failed this way.
    pub tests: Vec<usize>,
    /// The calls did not fail again on their own, in a new process.
    pub flaky: bool,
    /// They fail only after calls on other objects, which come first.
    pub shared: bool,
    /// See [`Evidence`]. Both are empty unless the calls have failed again.
    pub traceback: Vec<String>,
    pub printed: String,
}

impl Failure {
    fn of(trace: Trace, mut tests: Vec<usize>, repetition: Repetition) -> Option<Failure> {
        let flaky = matches!(repetition, Repetition::Differs);
        // The program may choose other values each time, so the calls must be of the run that the evidence is of.
        let (trace, Evidence { traceback, printed }) = match repetition {
            Repetition::Alike(again, evidence) => (*again, evidence),
            _ => (trace, Evidence::default()),
        };
        let Ending::Failed(fault, allowed) = trace.ending.clone() else { return None };
        tests.sort_unstable();
        Some(Failure {
            trace,
            fault,
            allowed: *allowed,
            tests,
            flaky,
            shared: false,
            traceback,
            printed,
        })
    }
}

/// How a failure showed.
#[derive(Clone, PartialEq)]
pub(crate) enum Symptom {
    /// The method, the fault and the exception.
    Call(MethodId, Fault, String),
    /// The axiom of a data type, or none for a normal form.
    Claim(Option<Span>, Fault),
}

pub(crate) fn symptom(trace: &Trace) -> Option<Symptom> {
    let (Ending::Failed(fault, _), Some(last)) = (&trace.ending, trace.made.last()) else {
        return None;
    };
    Some(match (&trace.observed, &last.reply) {
        (Some(observed), _) if observed.owed.is_none() && *fault != Fault::Crashed => {
            Symptom::Claim(observed.instance.origin, *fault)
        }
        (_, Reply::Raised(exception)) => {
            Symptom::Call(last.call.method, *fault, exception.name.clone())
        }
        _ => Symptom::Call(last.call.method, *fault, String::new()),
    })
}

/// The position of a test, and its run that failed.
pub type Failed = (usize, Trace);

/// What came of making the calls of a failure again.
enum Repetition {
    Alike(Box<Trace>, Evidence),
    Differs,
    /// There was no time left, or the set-up failed.
    Unknown,
}

/// The distinct failures among all the failed tests of a run. The shortest come first.
pub fn failures<S: Subject>(
    model: &Model,
    subject: &mut S,
    mut failed: Vec<Failed>,
    history: &History,
    options: RunOptions,
) -> Vec<Failure> {
    failed.sort_by_key(|(test, trace)| (trace.made.len(), *test));
    let (causes, mut unexplained) = if options.shrink {
        causes::find(model, subject, failed, options.repeat)
    } else {
        (Vec::new(), failed)
    };
    let mut failures = Vec::new();
    for cause in causes {
        match repeat(model, subject, &cause.shortest, options.repeat) {
            // One experiment may have left something behind for the next.
            Repetition::Differs => unexplained.extend(cause.failed),
            repetition => {
                let tests = cause.failed.iter().map(|(test, _)| *test).collect();
                failures.extend(Failure::of(cause.shortest, tests, repetition));
            }
        }
    }
    for (position, (trace, tests)) in by_symptom(unexplained).into_iter().enumerate() {
        let (trace, repetition) = match repeat(model, subject, &trace, options.repeat) {
            repetition @ Repetition::Alike(..) if options.shrink && position < SHRUNK => {
                shortened(model, subject, &trace, options.repeat).unwrap_or((trace, repetition))
            }
            repetition => (trace, repetition),
        };
        failures.extend(Failure::of(trace, tests, repetition));
    }
    explain_flaky(model, subject, &mut failures, history, options);
    failures.sort_by_key(|failure| (failure.flaky, failure.trace.made.len()));
    failures
}

/// For each symptom, its shortest trace and its tests. The shortest come first.
fn by_symptom(mut failed: Vec<Failed>) -> Vec<(Trace, Vec<usize>)> {
    failed.sort_by_key(|(test, trace)| (trace.made.len(), *test));
    let mut groups: Vec<(Trace, Vec<usize>)> = Vec::new();
    for (test, trace) in failed {
        match groups.iter_mut().find(|(first, _)| symptom(first) == symptom(&trace)) {
            Some((_, tests)) => tests.push(test),
            None => groups.push((trace, vec![test])),
        }
    }
    // A wrong normal form follows from a broken axiom, which says more.
    let is_of_axiom =
        |(trace, _): &(Trace, _)| matches!(symptom(trace), Some(Symptom::Claim(Some(_), _)));
    if groups.iter().any(is_of_axiom) {
        let normal_forms = groups
            .extract_if(.., |(trace, _)| matches!(symptom(trace), Some(Symptom::Claim(None, _))));
        let their_tests: Vec<usize> = normal_forms.flat_map(|(_, tests)| tests).collect();
        if let Some((_, tests)) = groups.iter_mut().find(|group| is_of_axiom(group)) {
            tests.extend(their_tests);
        }
    }
    groups
}

/// Puts the flaky failures down to shared state if earlier tests reproduce one, and else shrinks them.
fn explain_flaky<S: Subject>(
    model: &Model,
    subject: &mut S,
    failures: &mut Vec<Failure>,
    history: &History,
    options: RunOptions,
) {
    if failures.iter().any(|failure| failure.flaky)
        && let Some(trace) = history.reproduce(model, subject)
    {
        let tests = failures
            .extract_if(.., |failure| failure.flaky)
            .flat_map(|failure| failure.tests)
            .collect();
        let failure = Failure::of(trace.clone(), tests, repeat(model, subject, &trace, 1));
        failures.extend(failure.map(|failure| Failure { shared: true, flaky: false, ..failure }));
    }
    if !options.shrink {
        return;
    }
    // Calls that fail only now and then are still easier to read when they are few.
    for failure in failures
        .iter_mut()
        .filter(|failure| failure.flaky && failure.trace.observed.is_none())
        .take(SHRUNK)
    {
        let mut replayer = Replayer::new(model, subject, false, options.repeat);
        let shorter = CallShrinker::keeping_symptom(&mut replayer, failure.trace.clone()).shrink();
        if let Some(shorter) = Failure::of(shorter, failure.tests.clone(), Repetition::Differs) {
            *failure = shorter;
        }
    }
}

/// Makes the calls of a failure again in a new process, up to so many times, and watches the program.
fn repeat<S: Subject>(model: &Model, subject: &mut S, trace: &Trace, tries: usize) -> Repetition {
    for attempt in 0..tries {
        if subject.is_past_grace() {
            return Repetition::Unknown;
        }
        subject.watch();
        let again = match &trace.observed {
            Some(observed) => equation::run(model, subject, &observed.instance, attempt == 0)
                .map(|(again, _)| again),
            None => replay(model, subject, &trace.calls(), &trace.names, attempt == 0),
        };
        let evidence = subject.evidence();
        match again {
            Ok(again) if symptom(&again) == symptom(trace) => {
                return Repetition::Alike(Box::new(again), evidence);
            }
            Ok(_) if !subject.is_past_grace() => {}
            _ => return Repetition::Unknown,
        }
    }
    Repetition::Differs
}

/// A shorter form of a failure, with the same symptom, unless none repeats in a new process.
fn shortened<S: Subject>(
    model: &Model,
    subject: &mut S,
    failure: &Trace,
    tries: usize,
) -> Option<(Trace, Repetition)> {
    // One candidate can leave something behind for the next. Only then is each worth a process of its own.
    for is_isolated in [false, true] {
        let best = match failure.observed {
            Some(_) => equation::shrink::shrink(model, subject, failure.clone(), is_isolated),
            None => CallShrinker::keeping_symptom(
                &mut Replayer::new(model, subject, is_isolated, tries),
                failure.clone(),
            )
            .shrink(),
        };
        if failure.observed.is_none() && best.calls() == failure.calls() {
            continue;
        }
        match repeat(model, subject, &best, tries) {
            Repetition::Differs => {}
            repetition => return Some((best, repetition)),
        }
    }
    None
}
