//! Runs a suite on a program, and says what really happened.
//!
//! Tests run shortest first, in waves. What a test does may depend on the goals that were open when its wave began, and
//! on nothing later, so that the result is the same for any number of processes.

mod account;
mod exercise;
mod walk;

use std::collections::VecDeque;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use pertinent_drive::Deadline;
use pertinent_oracle::{
    Calling, Course, Ending, Fault, History, RunOptions, Subject, Summary, TestOutcome, Trace,
    failures,
};
use pertinent_select::{Coverage, Options, Walker};
use pertinent_semantics::{Model, Test};
use pertinent_syntax::{Code, Diagnostic};

use crate::{Progress, STACK};
use account::Account;
pub use account::Demands;
pub(crate) use exercise::detect;
use exercise::{Exercise, Exercised};
use walk::Guidance;

/// After this many timeouts, or this many crashes, the run stops: each costs seconds or a new process.
const TIMEOUTS: usize = 3;
const CRASHES: usize = 25;
/// Tests in the first wave and in the largest. Early waves are small, since most goals are reached there.
const FIRST_WAVE: usize = 8;
const LARGEST_WAVE: usize = 512;

/// A suite, and how to run it.
pub struct Run<'a> {
    pub model: &'a Model<'a>,
    pub tests: &'a [Test],
    pub options: RunOptions,
    /// Those of the default plan, if the tests are its own. Only then may a test go on with calls that are not written.
    pub plan: Option<&'a Options>,
    pub demands: Demands<'a>,
    pub deadline: &'a Deadline,
    pub progress: &'a dyn Progress,
}

/// What a run has come to so far.
struct Tallies<'t> {
    summary: Summary,
    crashes: usize,
    /// Each failed run, with the position of its test.
    failed: Vec<(usize, Trace)>,
    history: History<'t>,
    /// The last test has cost the program its process.
    is_shaken: bool,
}

impl<'a> Run<'a> {
    /// `coverage` comes as that of the plan, and is left as that of the run. An error is a fault of the set-up, not of
    /// the program.
    pub fn on<S: Subject + Send>(
        &self,
        subjects: &mut [S],
        coverage: &mut Coverage,
    ) -> Result<Summary, Diagnostic> {
        let summary =
            Summary { outcomes: vec![TestOutcome::NotRun; self.tests.len()], ..Summary::default() };
        let mut tallies = Tallies {
            summary,
            crashes: 0,
            failed: Vec::new(),
            history: History::default(),
            is_shaken: false,
        };
        let calling = &subjects[0];
        coverage.leave_out_choices(self.model, &|method, position| {
            calling.results(method).is_some_and(|is_result| is_result[position])
        });
        let mut account = Account::new(self.model, self.tests, coverage);
        let walker = self.plan.map(|options| Walker::new(self.model, options));
        let mut order: Vec<usize> = (0..self.tests.len()).collect();
        order.sort_by_cached_key(|&position| self.tests[position].methods(self.model.spec).len());

        let returns_inputs = self.returns_planned_inputs(&subjects[0]);
        let (mut rest, mut wave_size) = (&order[..], FIRST_WAVE);
        while !rest.is_empty() && !self.must_end(&mut tallies) {
            let wave;
            (wave, rest) = rest.split_at(wave_size.min(rest.len()));
            let leaves_choices = returns_inputs
                || wave.iter().any(|&position| {
                    self.tests[position].as_formula().is_none_or(|test| test.foreseen.is_none())
                });
            let guidance = match (&walker, self.plan) {
                (Some(walker), Some(plan)) if leaves_choices => {
                    Some(account.guidance(walker, plan.seed))
                }
                _ => None,
            };
            self.run_wave(subjects, wave, guidance.as_ref(), &mut tallies, &mut account)?;
            wave_size = (2 * wave_size).min(LARGEST_WAVE);
        }

        let Tallies { mut summary, failed, history, .. } = tallies;
        if !failed.is_empty() {
            self.progress.update(None, &|| "shrinking what has failed".to_owned());
        }
        summary.failures = failures(self.model, &mut subjects[0], failed, &history, self.options);
        for (number, failure) in summary.failures.iter().enumerate() {
            failure
                .tests
                .iter()
                .for_each(|&test| summary.outcomes[test] = TestOutcome::Failed(number));
        }
        summary.timeouts.sort_by_key(|trace| trace.made.len());
        summary.skipped = self.tests.len() - summary.tests;
        account.close(coverage, &mut summary, &self.demands);
        Ok(summary)
    }

    /// Does the program return a value that a plan takes for an input, since no axiom determines it? It then has a
    /// choice even in a test that is foreseen.
    fn returns_planned_inputs(&self, calling: &impl Calling) -> bool {
        self.model.spec.methods.ids().any(|method| {
            let is_result = calling.results(method).unwrap_or_default();
            is_result.iter().take(self.model.inputs(method)).any(|&is_result| is_result)
        })
    }

    fn calls_left(&self, summary: &Summary) -> usize {
        self.options.max_calls.saturating_sub(summary.calls / self.options.repeat)
    }

    /// It is asked only where some test is still to run.
    fn must_end(&self, tallies: &mut Tallies) -> bool {
        let summary = &mut tallies.summary;
        summary.halt = self.deadline.halt();
        summary.halt.is_some()
            || summary.aftermath.is_some()
            || summary.timeouts.len() == TIMEOUTS
            || tallies.crashes == CRASHES
            || self.calls_left(summary) == 0
    }

    /// A function that shows progress, given how many tests have run since the summary. It says whether the
    /// test in hand must stop.
    fn check_in(&self, summary: &Summary) -> impl Fn(usize) -> bool + Sync + use<'a> {
        let (all, progress, deadline) = (self.tests.len(), self.progress, self.deadline);
        let Summary { tests, calls, failed, .. } = *summary;
        move |further_tests| {
            let done = all.min(tests + further_tests);
            let line = || format!("testing: {done} of {all} tests, {calls} calls, {failed} failed");
            progress.update(Some((done, all)), &line);
            deadline.halt().is_some()
        }
    }

    fn run_wave<S: Subject + Send>(
        &self,
        subjects: &mut [S],
        wave: &[usize],
        guidance: Option<&Guidance>,
        tallies: &mut Tallies<'a>,
        account: &mut Account<'a>,
    ) -> Result<(), Diagnostic> {
        let tests: Vec<(usize, &'a Test)> =
            wave.iter().map(|&position| (position, &self.tests[position])).collect();
        let exercise = Exercise { model: self.model, repeat: self.options.repeat, guidance };
        let is_alone = subjects.len() == 1;
        let mut ahead = if is_alone {
            VecDeque::new()
        } else {
            self.run_ahead(&exercise, subjects, &tests, tallies)
        };
        for (index, &(position, test)) in tests.iter().enumerate() {
            // What has run already is reported, even if the user has asked to stop since.
            let has_run = ahead.iter().any(Option::is_some);
            if self.must_end(tallies) && !(has_run && tallies.summary.halt.is_some()) {
                break;
            }
            let check_in = self.check_in(&tallies.summary);
            let (left, subject) = (self.calls_left(&tallies.summary), &mut subjects[0]);
            let mut next = || {
                if is_alone && ahead.is_empty() {
                    check_in(0);
                    ahead = exercise
                        .run_together(subject, &tests[index..], left)?
                        .into_iter()
                        .map(Some)
                        .collect();
                }
                match ahead.pop_front().flatten() {
                    Some(exercised) if exercised.calls / self.options.repeat <= left => {
                        Ok(exercised)
                    }
                    _ => exercise.run(subject, (position, test), left, &|| check_in(0)),
                }
            };
            match next() {
                Ok(exercised) => self.record(position, exercised, tallies, account),
                // What a crash has left behind is part of the crash, which is the thing to report.
                Err(error) if tallies.is_shaken && error.code != Code::Denied => {
                    tallies.summary.aftermath = Some(error)
                }
                Err(error) => return Err(error),
            }
        }
        Ok(())
    }

    /// Runs tests on several subjects at once, each taking the next that is left. A test has no result here if the
    /// run had to stop before it, or if it gave an error, which comes again when it is run in its turn.
    fn run_ahead<S: Subject + Send>(
        &self,
        exercise: &Exercise,
        subjects: &mut [S],
        tests: &[(usize, &'a Test)],
        tallies: &Tallies,
    ) -> VecDeque<Option<Exercised<'a>>> {
        let check_in = self.check_in(&tallies.summary);
        let [next, timeouts, crashes] =
            [0, tallies.summary.timeouts.len(), tallies.crashes].map(AtomicUsize::new);
        let must_stop = || check_in(next.load(Relaxed));
        let work = |subject: &mut S| {
            let mut results = Vec::new();
            while timeouts.load(Relaxed) < TIMEOUTS
                && crashes.load(Relaxed) < CRASHES
                && !must_stop()
            {
                let index = next.fetch_add(1, Relaxed);
                let Some(&test) = tests.get(index) else { break };
                let Ok(exercised) = exercise.run(subject, test, usize::MAX, &must_stop) else {
                    break;
                };
                match exercised.fault.as_ref().map(|trace| &trace.ending) {
                    Some(Ending::TimedOut) => _ = timeouts.fetch_add(1, Relaxed),
                    Some(Ending::Failed(Fault::Crashed, _)) => _ = crashes.fetch_add(1, Relaxed),
                    _ => {}
                }
                results.push((index, exercised));
            }
            results
        };
        let mut results: VecDeque<Option<Exercised>> = tests.iter().map(|_| None).collect();
        std::thread::scope(|scope| {
            let start = |subject| {
                std::thread::Builder::new()
                    .stack_size(STACK)
                    .spawn_scoped(scope, || work(subject))
                    .ok()
            };
            let workers: Vec<_> = subjects.iter_mut().filter_map(start).collect();
            for (index, exercised) in
                workers.into_iter().flat_map(|worker| worker.join().unwrap_or_default())
            {
                results[index] = Some(exercised);
            }
        });
        results
    }

    fn record(
        &self,
        position: usize,
        mut exercised: Exercised<'a>,
        tallies: &mut Tallies<'a>,
        account: &mut Account<'a>,
    ) {
        let summary = &mut tallies.summary;
        summary.calls += exercised.calls;
        if exercised.course == Course::Unfinished {
            summary.halt = self.deadline.halt();
        }
        let serves_purpose = exercised.diversion.as_ref().is_none_or(|trace| {
            (self.demands.is_served)(&self.tests[position], &trace.test(self.model))
        });
        account.add(position, &exercised, serves_purpose);
        let ending = exercised.fault.as_ref().map(|trace| &trace.ending);
        tallies.is_shaken =
            matches!(ending, Some(Ending::TimedOut | Ending::Failed(Fault::Crashed, _)));
        let has_failed = matches!(ending, Some(Ending::Failed(..)));
        tallies.history.record(exercised.take_calls(), has_failed);
        let was_halted = exercised.course == Course::Unfinished && summary.halt.is_some();
        let outcome = match exercised.fault.take() {
            Some(trace) => self.record_fault(position, trace, tallies),
            None if was_halted => TestOutcome::NotRun,
            None => {
                summary.cut_short += usize::from(exercised.course == Course::CutShort);
                summary.diverted +=
                    usize::from(matches!(exercised.course, Course::Adapted | Course::Diverted));
                summary.inconclusive += usize::from(!serves_purpose);
                match exercised.obstacle(&self.tests[position]) {
                    _ if !serves_purpose => TestOutcome::Inconclusive,
                    Some(obstacle) => TestOutcome::NotJudged(obstacle),
                    None => TestOutcome::Passed,
                }
            }
        };
        tallies.summary.tests += usize::from(outcome != TestOutcome::NotRun);
        tallies.summary.outcomes[position] = outcome;
    }

    fn record_fault(&self, position: usize, trace: Trace, tallies: &mut Tallies) -> TestOutcome {
        let summary = &mut tallies.summary;
        match &trace.ending {
            Ending::Passed => TestOutcome::Passed,
            // The wait was given up at the user's signal, so the call may only have been slow.
            Ending::TimedOut if self.deadline.abandons_calls() => {
                summary.halt = self.deadline.halt();
                TestOutcome::NotRun
            }
            Ending::TimedOut => {
                summary.timeouts.push(trace);
                TestOutcome::TimedOut
            }
            Ending::Unresolved(stop) => {
                let why = stop.diagnostic();
                if summary.unresolved.iter().all(|known| known.span != why.span) {
                    summary.unresolved.push(why);
                }
                TestOutcome::Unresolved
            }
            Ending::Failed(fault, _) => {
                summary.failed += 1;
                tallies.crashes += usize::from(*fault == Fault::Crashed);
                let symptom = trace.symptom();
                if tallies.failed.iter().all(|(_, earlier)| earlier.symptom() != symptom)
                    && let Some((method, fault)) = symptom
                {
                    self.progress.announce(format!(
                        "found: {} {fault}",
                        self.model.spec.method_name(method)
                    ));
                }
                tallies.failed.push((position, trace));
                TestOutcome::Failed(0)
            }
        }
    }
}
