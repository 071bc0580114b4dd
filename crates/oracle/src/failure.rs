//! Makes the failed tests of a run into one failure for each cause, and confirms each failure in a
//! new process.
//!
//! A *symptom* is what a test noticed, and a *cause* is the call that went wrong. Causes are found
//! by experiments on the program. Where those cannot be made or do not repeat, failures are grouped
//! by their symptoms. A failure that does not come again is *flaky*, unless it comes again after
//! the tests that ran before it, which shows that objects share state.

mod blame;
mod causes;
mod probes;
mod spec_trace;

use pertinent_semantics::Model;
use pertinent_spec::MethodId;
use pertinent_syntax::{Diagnostic, Span};

use crate::history::History;
use crate::replayer::{Replayer, replay};
use crate::shrink::CallShrinker;
use crate::{Allowed, Evidence, Fault, Reply, RunOptions, Subject, Trace, TraceEnding, equation};

/// How many failures with no known cause are shrunk, each with a budget to itself. The rest are
/// reported as they were found, so that a badly broken program does not take long to report.
const MOST_SHRUNK: usize = 8;

/// One cause of failure, with the shortest calls that were found to show it.
#[derive(Clone, Debug)]
pub struct Failure {
    pub trace: Trace,
    /// What was wrong with the last call.
    pub fault: Fault,
    /// What the specification allows for the last call.
    pub allowed: Allowed,
    /// The positions of the tests that failed this way.
    pub tests: Vec<usize>,
    /// The calls did not fail again by themselves, in a new process.
    pub flaky: bool,
    /// The calls fail only after calls on other objects, with which the trace starts.
    pub shared: bool,
    /// The program's frames, as in [`Evidence`]. There are none unless the calls have failed again.
    pub traceback: Vec<String>,
    /// What the program printed when the calls failed again.
    pub printed: String,
}

impl Failure {
    /// The failure that a trace shows, if it ends in a fault.
    fn of(trace: Trace, mut tests: Vec<usize>, repetition: Repetition) -> Option<Failure> {
        let flaky = matches!(repetition, Repetition::Differs);
        // The program may choose other values each time, so the calls that are reported must be
        // from the same run as the evidence.
        let (trace, Evidence { traceback, printed }) = match repetition {
            Repetition::Alike(again, evidence) => (*again, evidence),
            Repetition::Differs | Repetition::Unknown => (trace, Evidence::default()),
        };
        let TraceEnding::Failed(fault, allowed) = trace.ending.clone() else { return None };

        tests.sort_unstable();
        let allowed = *allowed;
        Some(Failure { trace, fault, allowed, tests, flaky, shared: false, traceback, printed })
    }
}

/// How a failure showed.
#[derive(Clone, PartialEq)]
pub(crate) enum Symptom {
    /// A call went wrong. The name of the exception is empty if there was none.
    Call { method: MethodId, fault: Fault, exception: String },
    /// The claim of a data type's test was false. A claim about a normal form has no axiom.
    Claim { axiom: Option<Span>, fault: Fault },
}

/// The symptom of a trace, if it has failed.
pub(crate) fn symptom(trace: &Trace) -> Option<Symptom> {
    let TraceEnding::Failed(fault, _) = trace.ending else { return None };
    let last = trace.made.last()?;

    if let Some(observed) = &trace.observed
        && observed.owed.is_none()
        && fault != Fault::Crashed
    {
        return Some(Symptom::Claim { axiom: observed.instance.origin, fault });
    }
    let exception = match &last.reply {
        Reply::Raised(exception) => exception.name.clone(),
        _ => String::new(),
    };
    Some(Symptom::Call { method: last.call.method, fault, exception })
}

/// The position of a test, and its run that failed.
pub type FailedTest = (usize, Trace);

/// What came of making the calls of a failure again.
enum Repetition {
    /// This run had the same symptom.
    Alike(Box<Trace>, Evidence),
    /// No run had the same symptom.
    Differs,
    /// There was no time left, or the set-up failed.
    Unknown,
}

/// The distinct failures among all the failed tests of a run. The shortest come first, and the
/// flaky ones last.
pub fn failures<S: Subject>(
    model: &Model,
    subject: &mut S,
    mut failed: Vec<FailedTest>,
    history: &History,
    options: RunOptions,
) -> Vec<Failure> {
    let tries = options.repeat;
    sort_shortest_first(&mut failed);
    let (causes, mut unexplained) = if options.shrink {
        causes::find(model, subject, failed, tries)
    } else {
        (Vec::new(), failed)
    };

    let mut failures = Vec::new();
    for cause in causes {
        match repeat(model, subject, &cause.shortest, tries) {
            // One experiment may have left something behind for the next, so the cause is in doubt.
            Repetition::Differs => unexplained.extend(cause.failed),
            repetition => {
                let tests = cause.failed.iter().map(|(test, _)| *test).collect();
                failures.extend(Failure::of(cause.shortest, tests, repetition));
            }
        }
    }

    for (position, group) in grouped_by_symptom(unexplained).into_iter().enumerate() {
        let repetition = repeat(model, subject, &group.shortest, tries);
        let may_shrink = options.shrink && position < MOST_SHRUNK;
        if may_shrink
            && matches!(repetition, Repetition::Alike(..))
            && let Some((shorter, repetition)) = shortened(model, subject, &group.shortest, tries)
        {
            failures.extend(Failure::of(shorter, group.tests, repetition));
        } else {
            failures.extend(Failure::of(group.shortest, group.tests, repetition));
        }
    }

    blame_shared_state(model, subject, &mut failures, history);
    if options.shrink {
        shrink_flaky(model, subject, &mut failures, tries);
    }
    failures.sort_by_key(|failure| (failure.flaky, failure.trace.made.len()));
    failures
}

fn sort_shortest_first(failed: &mut [FailedTest]) {
    failed.sort_by_key(|(test, trace)| (trace.made.len(), *test));
}

/// The tests that have one symptom.
struct SymptomGroup {
    symptom: Option<Symptom>,
    shortest: Trace,
    tests: Vec<usize>,
}

impl SymptomGroup {
    fn breaks_axiom(&self) -> bool {
        matches!(self.symptom, Some(Symptom::Claim { axiom: Some(_), .. }))
    }

    fn has_wrong_normal_form(&self) -> bool {
        matches!(self.symptom, Some(Symptom::Claim { axiom: None, .. }))
    }
}

/// One group for each symptom. The group with the shortest trace comes first.
fn grouped_by_symptom(mut failed: Vec<FailedTest>) -> Vec<SymptomGroup> {
    sort_shortest_first(&mut failed);
    let mut groups: Vec<SymptomGroup> = Vec::new();
    for (test, trace) in failed {
        let symptom = symptom(&trace);
        match groups.iter_mut().find(|group| group.symptom == symptom) {
            Some(group) => group.tests.push(test),
            None => groups.push(SymptomGroup { symptom, shortest: trace, tests: vec![test] }),
        }
    }

    // A wrong normal form follows from a broken axiom, which says more.
    if groups.iter().any(SymptomGroup::breaks_axiom) {
        let normal_forms = groups.extract_if(.., |group| group.has_wrong_normal_form());
        let their_tests: Vec<usize> = normal_forms.flat_map(|group| group.tests).collect();
        if let Some(group) = groups.iter_mut().find(|group| group.breaks_axiom()) {
            group.tests.extend(their_tests);
        }
    }
    groups
}

/// Replaces all the flaky failures by one failure of shared state, if earlier tests reproduce one.
fn blame_shared_state<S: Subject>(
    model: &Model,
    subject: &mut S,
    failures: &mut Vec<Failure>,
    history: &History,
) {
    if !failures.iter().any(|failure| failure.flaky) {
        return;
    }
    let Some(trace) = history.reproduce(model, subject) else { return };

    let flaky = failures.extract_if(.., |failure| failure.flaky);
    let tests = flaky.flat_map(|failure| failure.tests).collect();
    let repetition = repeat(model, subject, &trace, 1);
    if let Some(failure) = Failure::of(trace, tests, repetition) {
        failures.push(Failure { shared: true, flaky: false, ..failure });
    }
}

/// Calls that fail only now and then are still easier to read when they are few.
fn shrink_flaky<S: Subject>(
    model: &Model,
    subject: &mut S,
    failures: &mut [Failure],
    tries: usize,
) {
    let flaky_calls =
        failures.iter_mut().filter(|failure| failure.flaky && failure.trace.observed.is_none());
    for failure in flaky_calls.take(MOST_SHRUNK) {
        let mut replayer = Replayer::new(model, subject, tries);
        let shorter = CallShrinker::keeping_symptom(&mut replayer, failure.trace.clone()).shrink();
        if let Some(shorter) = Failure::of(shorter, failure.tests.clone(), Repetition::Differs) {
            *failure = shorter;
        }
    }
}

/// Makes the calls of a failure again up to `tries` times, starting in a new process, and records
/// the evidence.
fn repeat<S: Subject>(model: &Model, subject: &mut S, trace: &Trace, tries: usize) -> Repetition {
    for try_index in 0..tries {
        if subject.is_past_grace() {
            return Repetition::Unknown;
        }

        let isolated = try_index == 0;
        subject.watch();
        let again = run_again(model, subject, trace, isolated);
        let evidence = subject.evidence();

        let Ok(again) = again else { return Repetition::Unknown };
        if symptom(&again) == symptom(trace) {
            return Repetition::Alike(Box::new(again), evidence);
        }
        // A run that was cut off has not shown that the calls can pass.
        if subject.is_past_grace() {
            return Repetition::Unknown;
        }
    }
    Repetition::Differs
}

fn run_again<S: Subject>(
    model: &Model,
    subject: &mut S,
    trace: &Trace,
    isolated: bool,
) -> Result<Trace, Diagnostic> {
    let Some(observed) = &trace.observed else {
        return replay(model, subject, &trace.calls(), &trace.names, isolated);
    };
    let (again, _) = equation::run(model, subject, &observed.instance, isolated)?;
    Ok(again)
}

/// A shorter form of a failure with the same symptom, unless none repeats in a new process.
fn shortened<S: Subject>(
    model: &Model,
    subject: &mut S,
    failure: &Trace,
    tries: usize,
) -> Option<(Trace, Repetition)> {
    // One candidate can leave something behind for the next. Only if that seems to have happened is
    // it worth giving each candidate a new process.
    for isolated in [false, true] {
        let shortest = if failure.observed.is_some() {
            equation::shrink::shrink(model, subject, failure.clone(), isolated)
        } else {
            let mut replayer = Replayer::new(model, subject, tries);
            if isolated {
                replayer = replayer.isolated();
            }
            let shortest = CallShrinker::keeping_symptom(&mut replayer, failure.clone()).shrink();
            if shortest.calls() == failure.calls() {
                continue;
            }
            shortest
        };

        let repetition = repeat(model, subject, &shortest, tries);
        if !matches!(repetition, Repetition::Differs) {
            return Some((shortest, repetition));
        }
    }
    None
}
