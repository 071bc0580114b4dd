//! Runs a suite on a program, and says what really happened.
//!
//! Tests run shortest first, in groups called *waves*. What a test does may depend on the goals
//! that were open when its wave began, and on nothing later. Results are recorded in the order of
//! the tests, however they were run. So the outcome is the same for any number of processes.
//!
//! A test is named throughout by its *position* in the suite.

mod account;
mod one_test;
mod record;
mod walk;

use std::collections::VecDeque;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use pertinent_drive::Deadline;
use pertinent_oracle::{CallingConvention, RunOptions, Subject, Summary, TestOutcome, failures};
use pertinent_select::{Coverage, SelectionOptions, Walker};
use pertinent_semantics::{Model, Test};
use pertinent_syntax::{Code, Diagnostic};

use crate::{Progress, workers};
pub use account::Demands;
pub(crate) use one_test::first_fault;
use one_test::{PlacedTest, TestRun, TestRunner};
use record::Record;
use walk::Guidance;

/// The run stops after this many timeouts, since each costs seconds.
const MOST_TIMEOUTS: usize = 3;
/// The run stops after this many crashes, since each costs a new process.
const MOST_CRASHES: usize = 25;
/// How many tests the first wave has. Most goals are reached early, so early waves are small, and
/// later tests do not make for goals that are reached already. Each wave is twice the last.
const FIRST_WAVE: usize = 8;
/// How many tests a wave may have. The results of a wave may all be held until it ends.
const LARGEST_WAVE: usize = 512;

/// A suite, and how to run it.
pub struct SuiteRun<'a> {
    pub model: &'a Model<'a>,
    pub tests: &'a [Test],
    pub options: RunOptions,
    /// The options of the default plan, if that is where the tests come from. Only such a test may
    /// go on with calls that are not written in it.
    pub plan: Option<&'a SelectionOptions>,
    pub demands: Demands<'a>,
    pub deadline: &'a Deadline,
    pub progress: &'a dyn Progress,
}

/// The runs that have been made ahead of their turn, from the next test on. A test with no run here
/// is run when its turn comes.
type RunsAhead<'t> = VecDeque<Option<TestRun<'t>>>;

impl<'a> SuiteRun<'a> {
    /// Runs the suite, on all of the `subjects` at once. `coverage` comes as what the selection
    /// planned, and is left as what the run reached. An error is a fault of the set-up, and not of
    /// the program.
    pub fn on<S: Subject + Send>(
        &self,
        subjects: &mut [S],
        coverage: &mut Coverage,
    ) -> Result<Summary, Diagnostic> {
        let calling = &subjects[0];
        let is_result = |method, position: usize| {
            calling.results(method).is_some_and(|is_result| is_result[position])
        };
        coverage.leave_out_choices(self.model, &is_result);

        let mut record = Record::new(self, coverage);
        self.run_waves(subjects, &mut record)?;

        let Record { mut summary, failed, history, account, .. } = record;
        if !failed.is_empty() {
            self.progress.update(None, &|| "shrinking what has failed".to_owned());
        }
        summary.failures = failures(self.model, &mut subjects[0], failed, &history, self.options);
        for (number, failure) in summary.failures.iter().enumerate() {
            for &position in &failure.tests {
                summary.outcomes[position] = TestOutcome::Failed(number);
            }
        }

        summary.timeouts.sort_by_key(|trace| trace.made.len());
        summary.skipped = self.tests.len() - summary.tests;
        account.close(coverage, &mut summary, &self.demands);
        Ok(summary)
    }

    fn run_waves<S: Subject + Send>(
        &self,
        subjects: &mut [S],
        record: &mut Record<'_, 'a>,
    ) -> Result<(), Diagnostic> {
        let mut tests: Vec<PlacedTest> = PlacedTest::all(self.tests);
        tests.sort_by_cached_key(|placed| placed.test.methods(self.model.spec).len());
        let walker = self.plan.map(|options| (Walker::new(self.model, options), options.seed));
        let chooses_inputs = self.chooses_planned_inputs(&subjects[0]);

        let mut remaining = &tests[..];
        let mut wave_size = FIRST_WAVE;
        while !remaining.is_empty() && !self.must_end(record) {
            let (wave, later) = remaining.split_at(wave_size.min(remaining.len()));

            // Guidance is costly to work out, and a test needs it only where the program has a
            // choice.
            let has_choices = chooses_inputs || !wave.iter().all(PlacedTest::is_foreseen);
            let guidance = match &walker {
                Some((walker, seed)) if has_choices => Some(record.account.guidance(walker, *seed)),
                _ => None,
            };
            self.run_wave(subjects, wave, guidance.as_ref(), record)?;

            remaining = later;
            wave_size = (2 * wave_size).min(LARGEST_WAVE);
        }
        Ok(())
    }

    /// Does the program return a value that a plan takes for an input, since no axiom determines
    /// it? The program then has a choice even in a test whose outcomes are foreseen.
    fn chooses_planned_inputs(&self, calling: &impl CallingConvention) -> bool {
        self.model.spec.methods.ids().any(|method| {
            let is_result = calling.results(method).unwrap_or_default();
            is_result.iter().take(self.model.inputs(method)).any(|&is_result| is_result)
        })
    }

    /// The budget counts the calls of one repetition.
    fn calls_left(&self, summary: &Summary) -> usize {
        self.options.max_calls.saturating_sub(summary.calls / self.options.repeat)
    }

    /// Must the run end before its next test? If the user has stopped it, this notes so in the
    /// summary. So it must be asked only where some test is still to run.
    fn must_end(&self, record: &mut Record) -> bool {
        let summary = &mut record.summary;
        summary.halt = self.deadline.halt();
        summary.halt.is_some()
            || summary.restart_error.is_some()
            || summary.timeouts.len() == MOST_TIMEOUTS
            || record.crashes == MOST_CRASHES
            || self.calls_left(summary) == 0
    }

    fn run_wave<S: Subject + Send>(
        &self,
        subjects: &mut [S],
        wave: &[PlacedTest<'a>],
        guidance: Option<&Guidance>,
        record: &mut Record<'_, 'a>,
    ) -> Result<(), Diagnostic> {
        let runner = TestRunner { model: self.model, repeat: self.options.repeat, guidance };
        let is_parallel = subjects.len() > 1;
        let mut ahead = RunsAhead::new();
        if is_parallel {
            ahead = self.run_in_parallel(&runner, subjects, wave, record);
        }

        for (index, &test) in wave.iter().enumerate() {
            // What has run already is reported, even if the user has asked to stop since.
            let has_unrecorded_runs = ahead.iter().any(Option::is_some);
            if self.must_end(record) && !(has_unrecorded_runs && record.summary.halt.is_some()) {
                break;
            }

            let subject = &mut subjects[0];
            let batch = if is_parallel { &[] } else { &wave[index..] };
            match self.next_run(&runner, subject, test, batch, &mut ahead, &record.summary) {
                Ok(run) => record.add(test, run),
                // What a crash has left behind is part of the crash, which is the thing to report.
                Err(error) if record.last_test_lost_process && error.code != Code::Denied => {
                    record.summary.restart_error = Some(error);
                }
                Err(error) => return Err(error),
            }
        }
        Ok(())
    }

    /// The run of a test. If no run has been made ahead, as many tests of `batch` as can be are run
    /// in one exchange. A batch that is not empty starts with `test`.
    fn next_run<S: Subject>(
        &self,
        runner: &TestRunner,
        subject: &mut S,
        test: PlacedTest<'a>,
        batch: &[PlacedTest<'a>],
        ahead: &mut RunsAhead<'a>,
        summary: &Summary,
    ) -> Result<TestRun<'a>, Diagnostic> {
        let calls_left = self.calls_left(summary);
        if ahead.is_empty() && !batch.is_empty() {
            show_progress(self.progress, summary, 0);
            ahead.extend(runner.run_together(subject, batch, calls_left)?.into_iter().map(Some));
        }

        // A run that was made ahead knew nothing of the budget. If it went over, it is made again.
        if let Some(Some(run)) = ahead.pop_front()
            && run.calls / self.options.repeat <= calls_left
        {
            return Ok(run);
        }
        let must_stop = || {
            show_progress(self.progress, summary, 0);
            self.deadline.halt().is_some()
        };
        runner.run(subject, test, calls_left, &must_stop)
    }

    /// Runs a wave on several subjects at once, each of which takes the next test that is left. A
    /// test gets no run here if the run had to stop before it, or if it gave an error. That error
    /// comes again when the test is run in its turn.
    fn run_in_parallel<S: Subject + Send>(
        &self,
        runner: &TestRunner,
        subjects: &mut [S],
        wave: &[PlacedTest<'a>],
        record: &Record,
    ) -> RunsAhead<'a> {
        let next_index = AtomicUsize::new(0);
        let timeouts = AtomicUsize::new(record.summary.timeouts.len());
        let crashes = AtomicUsize::new(record.crashes);
        let SuiteRun { progress, deadline, .. } = *self;
        let summary = &record.summary;
        let must_stop = || {
            show_progress(progress, summary, next_index.load(Relaxed));
            deadline.halt().is_some()
        };

        let take_tests = |subject: &mut S| {
            let mut runs = Vec::new();
            while timeouts.load(Relaxed) < MOST_TIMEOUTS
                && crashes.load(Relaxed) < MOST_CRASHES
                && !must_stop()
            {
                let index = next_index.fetch_add(1, Relaxed);
                let Some(&test) = wave.get(index) else { break };
                let Ok(run) = runner.run(subject, test, usize::MAX, &must_stop) else { break };
                if run.has_timed_out() {
                    timeouts.fetch_add(1, Relaxed);
                }
                if run.has_crashed() {
                    crashes.fetch_add(1, Relaxed);
                }
                runs.push((index, run));
            }
            runs
        };

        let mut ahead: RunsAhead = wave.iter().map(|_| None).collect();
        for (index, run) in workers::on_each(subjects, take_tests).into_iter().flatten() {
            ahead[index] = Some(run);
        }
        ahead
    }
}

/// Shows how far a run is, where `unrecorded` more tests have begun than the summary counts.
fn show_progress(progress: &dyn Progress, summary: &Summary, unrecorded: usize) {
    let Summary { calls, failed, .. } = summary;
    let total = summary.outcomes.len();
    let done = total.min(summary.tests + unrecorded);
    let line = || format!("testing: {done} of {total} tests, {calls} calls, {failed} failed");
    progress.update(Some((done, total)), &line);
}
