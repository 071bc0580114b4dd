//! Keeps the record of a suite's run: the outcome of each test, the counts of the summary, and the
//! failed traces that are shrunk once the last test has run.

use pertinent_oracle::{Adherence, History, Summary, TestOutcome, Trace, TraceEnding};
use pertinent_select::Coverage;

use super::SuiteRun;
use super::account::CoverageAccount;
use super::one_test::{PlacedTest, TestRun};

pub(super) struct Record<'r, 'a> {
    suite: &'r SuiteRun<'a>,
    pub summary: Summary,
    /// The goals that the tests have reached.
    pub account: CoverageAccount<'a>,
    pub crashes: usize,
    /// Each trace that failed, with the position of its test in the suite.
    pub failed: Vec<(usize, Trace)>,
    /// The calls of all tests, since a failure may need earlier tests in order to show.
    pub history: History<'a>,
    /// Whether the program crashed or hung in the last test, so that it needs a new process.
    pub last_test_lost_process: bool,
}

impl<'r, 'a> Record<'r, 'a> {
    /// The record before any test has run. `planned` is the coverage that the selection expects.
    pub fn new(suite: &'r SuiteRun<'a>, planned: &Coverage) -> Self {
        let outcomes = vec![TestOutcome::NotRun; suite.tests.len()];
        Record {
            suite,
            summary: Summary { outcomes, ..Summary::default() },
            account: CoverageAccount::new(suite.model, suite.tests, planned),
            crashes: 0,
            failed: Vec::new(),
            history: History::default(),
            last_test_lost_process: false,
        }
    }

    /// Records what came of a test.
    pub fn add(&mut self, placed: PlacedTest<'a>, mut run: TestRun<'a>) {
        let PlacedTest { position, test } = placed;
        self.summary.calls += run.calls;
        if run.adherence == Adherence::Unfinished {
            self.summary.halt = self.suite.deadline.halt();
        }
        let was_halted = run.adherence == Adherence::Unfinished && self.summary.halt.is_some();
        let serves_purpose = match &run.diversion {
            Some(trace) => (self.suite.demands.is_served)(test, &trace.test(self.suite.model)),
            None => true,
        };

        self.account.add(position, &run, serves_purpose);
        self.last_test_lost_process = run.has_timed_out() || run.has_crashed();
        if run.has_crashed() {
            self.crashes += 1;
        }
        let has_failed = matches!(run.ending(), Some(TraceEnding::Failed(..)));
        self.history.record(run.take_calls(), has_failed);

        let outcome = match run.fault.take() {
            Some(trace) => self.add_fault(position, trace),
            None if was_halted => TestOutcome::NotRun,
            None => self.add_faultless(placed, &run, serves_purpose),
        };
        if outcome != TestOutcome::NotRun {
            self.summary.tests += 1;
        }
        self.summary.outcomes[position] = outcome;
    }

    /// Counts a test in which the program did nothing wrong, and returns its outcome.
    fn add_faultless(
        &mut self,
        placed: PlacedTest,
        run: &TestRun,
        serves_purpose: bool,
    ) -> TestOutcome {
        match run.adherence {
            Adherence::CutShort => self.summary.cut_short += 1,
            Adherence::Adapted | Adherence::Diverted => self.summary.diverted += 1,
            _ => {}
        }
        if !serves_purpose {
            self.summary.inconclusive += 1;
            return TestOutcome::Inconclusive;
        }
        match run.obstacle(placed.test) {
            Some(obstacle) => TestOutcome::NotJudged(obstacle),
            None => TestOutcome::Passed,
        }
    }

    /// Keeps a trace that did not pass, and returns the outcome of its test.
    fn add_fault(&mut self, position: usize, trace: Trace) -> TestOutcome {
        match &trace.ending {
            TraceEnding::Passed => TestOutcome::Passed,
            // The wait was given up at the user's signal, so the call may only have been slow.
            TraceEnding::TimedOut if self.suite.deadline.abandons_calls() => {
                self.summary.halt = self.suite.deadline.halt();
                TestOutcome::NotRun
            }
            TraceEnding::TimedOut => {
                self.summary.timeouts.push(trace);
                TestOutcome::TimedOut
            }
            TraceEnding::Unresolved(stop) => {
                let cause = stop.diagnostic();
                if self.summary.unresolved.iter().all(|known| known.span != cause.span) {
                    self.summary.unresolved.push(cause);
                }
                TestOutcome::Unresolved
            }
            TraceEnding::Failed(..) => {
                self.summary.failed += 1;
                self.announce_if_new(&trace);
                self.failed.push((position, trace));
                // The number of its failure is known only once the traces have been grouped.
                TestOutcome::Failed(0)
            }
        }
    }

    /// Tells the user of a failure at once, unless an earlier one had the same symptom.
    fn announce_if_new(&self, trace: &Trace) {
        let symptom = trace.symptom();
        let Some((method, fault)) = symptom else { return };
        if self.failed.iter().all(|(_, earlier)| earlier.symptom() != symptom) {
            let method = self.suite.model.spec.method_name(method);
            self.suite.progress.announce(format!("found: {method} {fault}"));
        }
    }
}
