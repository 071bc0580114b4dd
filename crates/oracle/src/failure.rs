//! Confirms each cause of failure in a new process, and has it shrunk.

use pertinent_semantics::Model;
use pertinent_spec::MethodId;
use pertinent_syntax::{Diagnostic, Span};

use crate::history::History;
use crate::shrink::{Shrinker, calls_of, replay};
use crate::trace::Ending;
use crate::{Allowed, Fault, Reply, RunOptions, Subject, Trace, equation};

/// Causes that are shrunk. Further ones are reported as they were found.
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
}

impl Failure {
    fn of(trace: Trace, tests: Vec<usize>, flaky: bool) -> Option<Failure> {
        let Ending::Failed(fault, allowed) = trace.ending.clone() else { return None };
        Some(Failure { trace, fault, allowed: *allowed, tests, flaky, shared: false })
    }
}

/// What tells one failure from another.
#[derive(PartialEq)]
pub(crate) enum Cause<'t> {
    /// The method, the fault and the exception.
    Call(MethodId, Fault, &'t str),
    /// The axiom of a data type, or none for a normal form.
    Claim(Option<Span>, Fault),
}

pub(crate) fn cause(trace: &Trace) -> Option<Cause<'_>> {
    let (Ending::Failed(fault, _), Some(last)) = (&trace.ending, trace.made.last()) else { return None };
    Some(match (trace.observed.as_ref().filter(|own| own.owed.is_none() && *fault != Fault::Crashed), &last.reply) {
        (Some(observed), _) => Cause::Claim(observed.instance.origin, *fault),
        (_, Reply::Raised(exception)) => Cause::Call(last.call.method, *fault, &exception.name),
        _ => Cause::Call(last.call.method, *fault, ""),
    })
}

/// The failures for some causes, each given as its shortest trace and its tests. The shortest come first.
pub fn failures<S: Subject>(
    model: &Model,
    subject: &mut S,
    failed: Vec<(usize, Trace)>,
    history: &History,
    options: RunOptions,
) -> Result<Vec<Failure>, Diagnostic> {
    let (mut failures, mut causes) = (Vec::new(), Vec::<(Trace, Vec<usize>)>::new());
    for (position, trace) in failed {
        match causes.iter_mut().find(|(other, _)| cause(other) == cause(&trace)) {
            Some((shortest, tests)) => {
                tests.push(position);
                if trace.made.len() < shortest.made.len() {
                    *shortest = trace;
                }
            }
            None => causes.push((trace, vec![position])),
        }
    }
    causes.sort_by_key(|(trace, _)| trace.made.len());
    // A wrong normal form follows from a broken axiom, which says more.
    let is_claim = |trace: &Trace, of_axiom: bool| matches!(cause(trace), Some(Cause::Claim(origin, _)) if origin.is_some() == of_axiom);
    if let Some(first) = causes.iter().position(|(trace, _)| is_claim(trace, true)) {
        let tests: Vec<usize> =
            causes.iter().filter(|(trace, _)| is_claim(trace, false)).flat_map(|(_, tests)| tests.clone()).collect();
        causes[first].1.extend(tests);
        causes.retain(|(trace, _)| !is_claim(trace, false));
    }
    for (at, (mut trace, tests)) in causes.into_iter().enumerate() {
        let flaky = !repeats(model, subject, &trace, options.repeat)?;
        if !flaky && options.shrink && at < SHRUNK {
            trace = shortened(model, subject, trace, options.repeat)?;
        }
        failures.extend(Failure::of(trace, tests, flaky));
    }
    if failures.iter().any(|failure| failure.flaky)
        && let Some(trace) = history.reproduce(model, subject)?
    {
        let tests = failures.extract_if(.., |failure| failure.flaky).flat_map(|failure| failure.tests).collect();
        failures.extend(Failure::of(trace, tests, false).map(|failure| Failure { shared: true, ..failure }));
    }
    // Calls that fail only now and then are still easier to read when they are few.
    for failure in failures
        .iter_mut()
        .filter(|failure| failure.flaky && options.shrink && failure.trace.observed.is_none())
        .take(SHRUNK)
    {
        let shorter = Shrinker::new(model, subject, failure.trace.clone(), false, options.repeat).shrink()?;
        if let Some(shorter) = Failure::of(shorter, failure.tests.clone(), true) {
            *failure = shorter;
        }
    }
    failures.sort_by_key(|failure| (failure.flaky, failure.trace.made.len()));
    Ok(failures)
}

/// Do the same calls fail alike in a new process, within so many tries?
fn repeats<S: Subject>(model: &Model, subject: &mut S, trace: &Trace, tries: usize) -> Result<bool, Diagnostic> {
    for attempt in 0..tries {
        let again = match &trace.observed {
            Some(observed) => equation::run(model, subject, &observed.instance, attempt == 0)?.0,
            None => replay(model, subject, &calls_of(trace), &trace.names, attempt == 0)?,
        };
        if cause(&again) == cause(trace) {
            return Ok(true);
        }
    }
    Ok(false)
}

/// The shortest form of a failure that still repeats in a new process.
fn shortened<S: Subject>(model: &Model, subject: &mut S, failure: Trace, tries: usize) -> Result<Trace, Diagnostic> {
    // One candidate can leave something behind for the next. Only then is each worth a process of its own.
    for isolated in [false, true] {
        let best = match failure.observed {
            Some(_) => equation::shrink::shrink(model, subject, failure.clone(), isolated)?,
            None => Shrinker::new(model, subject, failure.clone(), isolated, tries).shrink()?,
        };
        if (failure.observed.is_none() && calls_of(&best) == calls_of(&failure))
            || repeats(model, subject, &best, tries)?
        {
            return Ok(best);
        }
    }
    Ok(failure)
}
