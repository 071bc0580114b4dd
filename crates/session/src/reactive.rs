//! Runs the tests of a transition system, each in a new process, and shrinks what fails.

use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::mpsc::{self, RecvTimeoutError, Sender};
use std::time::Duration;

use pertinent_drive::Launcher;
use pertinent_oracle::Halt;
use pertinent_purpose::Purpose;
use pertinent_reactive::{Ending, Heard, OutputFault, Synthesiser, TraceFailure, TraceOutcome};
use pertinent_report::reactive::AnnotatedTest;
use pertinent_report::{ReactiveRun, SuiteWriter, counted};
use pertinent_spec::Spec;
use pertinent_syntax::Diagnostic;

use crate::Progress;

/// How many tests may wait out the whole timeout for an output, before the rest are skipped. Each
/// such wait takes seconds, and the run has failed already.
const MOST_SILENCES: usize = 2;
/// How many failures are shrunk, the shortest first. The text of a report shows no more than this.
const MOST_SHRUNK: usize = 10;
/// How often progress is shown while no test ends.
const HEARTBEAT: Duration = Duration::from_millis(200);

/// A test that is to run.
pub struct ChosenTest {
    pub test: AnnotatedTest,
    /// The purpose that the test is for, if the user gave one. A program that takes another way is
    /// led back to it.
    pub purpose: Option<Purpose>,
}

pub struct SystemRunner<'a> {
    pub synthesiser: Synthesiser<'a>,
    /// Starts the program. Its deadline is that of the run.
    pub launcher: &'a Launcher,
    pub progress: &'a dyn Progress,
    /// How many tests run at once.
    pub jobs: usize,
    /// How often each test runs.
    pub repeat: usize,
    pub shrinks: bool,
}

pub struct SystemResults {
    /// For each test, the worst of its repetitions, or none if the run stopped before it had ended.
    pub outcomes: Vec<Option<TraceOutcome>>,
    /// The distinct faults, that with the shortest trace first.
    pub failures: Vec<TraceFailure>,
    /// Why the run stopped early, if the user or the clock stopped it.
    pub halt: Option<Halt>,
}

/// What the workers share.
struct Queue<'a> {
    tests: &'a [&'a ChosenTest],
    /// The index of the next test that no worker has taken.
    next: AtomicUsize,
    /// How many tests have failed by staying silent.
    silences: AtomicUsize,
}

impl SystemRunner<'_> {
    pub fn run(&self, tests: &[&ChosenTest]) -> Result<SystemResults, Diagnostic> {
        let outcomes = self.run_all(tests)?;
        let mut halt = None;
        if outcomes.iter().any(Option::is_none) {
            halt = self.launcher.deadline.halt();
        }
        let mut failures = pertinent_reactive::failures(&outcomes);
        if self.shrinks {
            self.shrink(&mut failures);
        }
        self.progress.clear();
        Ok(SystemResults { outcomes, failures, halt })
    }

    fn run_all(&self, tests: &[&ChosenTest]) -> Result<Vec<Option<TraceOutcome>>, Diagnostic> {
        let queue = &Queue { tests, next: AtomicUsize::new(0), silences: AtomicUsize::new(0) };
        let mut results = vec![None; tests.len()];
        let mut ended = 0;
        let mut faults: Vec<OutputFault> = Vec::new();
        std::thread::scope(|scope| {
            let (sender, receiver) = mpsc::channel();
            // The channel closes, and so ends the loop below, when the last worker drops its
            // sender.
            for sender in vec![sender; self.jobs] {
                scope.spawn(move || self.work(queue, &sender));
            }
            loop {
                let line = || {
                    let total = counted(tests.len(), "test");
                    let found = counted(faults.len(), "fault");
                    format!("testing: {ended} of {total}, {found} so far")
                };
                self.progress.update(Some((ended, tests.len())), &line);

                let (position, result) = match receiver.recv_timeout(HEARTBEAT) {
                    Ok(message) => message,
                    Err(RecvTimeoutError::Timeout) => continue,
                    Err(RecvTimeoutError::Disconnected) => break,
                };
                if let Ok(TraceOutcome { ending: Ending::Fail(fault), .. }) = &result
                    && !faults.iter().any(|known| known.is_same(fault))
                {
                    self.progress.announce(format!("found: {}", ReactiveRun::headline(fault)));
                    faults.push(fault.clone());
                }
                results[position] = Some(result);
                ended += 1;
            }
        });
        results.into_iter().map(Option::transpose).collect()
    }

    /// Takes tests from the queue until it is empty or the run must stop, and sends each result
    /// with its position.
    fn work(&self, queue: &Queue, results: &Sender<(usize, Result<TraceOutcome, Diagnostic>)>) {
        let deadline = &self.launcher.deadline;
        while queue.silences.load(Relaxed) < MOST_SILENCES && deadline.halt().is_none() {
            let position = queue.next.fetch_add(1, Relaxed);
            let Some(chosen) = queue.tests.get(position) else { return };
            let result = self.run_repeatedly(chosen);
            // The launcher has cut the test's waits short, so its silences mean nothing.
            if deadline.is_past_grace() {
                return;
            }
            let silences = match result.as_ref().map(|outcome| &outcome.ending) {
                // Every later test would end the same way.
                Err(_) | Ok(Ending::Withheld(_)) => MOST_SILENCES,
                Ok(Ending::Fail(OutputFault { heard: Heard::Silence, .. })) => 1,
                Ok(_) => 0,
            };
            queue.silences.fetch_add(silences, Relaxed);
            _ = results.send((position, result));
        }
    }

    /// Runs a test as often as the user has asked. One repetition that passes is enough, unless
    /// another fails.
    fn run_repeatedly(&self, chosen: &ChosenTest) -> Result<TraceOutcome, Diagnostic> {
        let mut worst = self.run_once(chosen)?;
        for _ in 1..self.repeat {
            if matches!(worst.ending, Ending::Fail(_) | Ending::Withheld(_))
                || self.launcher.deadline.halt().is_some()
            {
                break;
            }
            let again = self.run_once(chosen)?;
            if !matches!(again.ending, Ending::Diverted | Ending::Unspecified(_)) {
                worst = again;
            }
        }
        Ok(worst)
    }

    fn run_once(&self, chosen: &ChosenTest) -> Result<TraceOutcome, Diagnostic> {
        let ChosenTest { test, purpose } = chosen;
        let start = || self.launcher.start();
        let outcome =
            pertinent_reactive::run(self.synthesiser, &test.test, purpose.as_ref(), start);
        // Whatever a program did after it was denied something is no fault of the program's.
        self.launcher.check_denials()?;
        outcome
    }

    fn shrink(&self, failures: &mut [TraceFailure]) {
        let must_stop =
            || self.launcher.deadline.is_past_grace() || self.launcher.check_denials().is_err();
        let count = failures.len().min(MOST_SHRUNK);
        for (done, failure) in failures.iter_mut().take(count).enumerate() {
            let start = || {
                self.progress.update(Some((done, count)), &|| {
                    format!("shrinking: fault {} of {count}", done + 1)
                });
                self.launcher.start()
            };
            pertinent_reactive::shrink(self.synthesiser, failure, start, must_stop);
        }
        failures.sort_by_key(|failure| failure.trace.len());
    }
}

/// A suite file with one test for each failure. `tests` are those that were run.
pub fn suite_of_failures(
    spec: &Spec,
    synthesiser: Synthesiser,
    tests: &[&ChosenTest],
    failures: &[TraceFailure],
) -> Result<String, Diagnostic> {
    let mut text = Vec::new();
    let mut writer = SuiteWriter::new(spec, &mut text, Vec::new());
    for failure in failures {
        let test = match synthesiser.test_for(&failure.trace, &failure.fault)? {
            Some(test) => test,
            // What happened is no trace of the specification, so the test that showed it is kept.
            None => tests[failure.tests[0]].test.test.clone(),
        };
        // Writing to memory cannot fail.
        _ = writer.trace(&AnnotatedTest { test, annotations: Vec::new() });
    }
    Ok(String::from_utf8_lossy(&text).into_owned())
}
