//! Runs one test, or several whose every outcome is foreseen.

use std::borrow::Cow;
use std::collections::VecDeque;

use pertinent_oracle::{
    Course, Dialogue, Ending, Follower, ForeseenCalls, Obstacle, Subject, Trace, run_equation,
    scripts,
};
use pertinent_semantics::{Call, Model, Test};
use pertinent_syntax::Diagnostic;

use super::walk::{Guidance, GuidedTest, Searches};

/// Calls in the first exchange of a search for any one failure, since most faults show early.
const FIRST_EXCHANGE: usize = 100;

pub(super) struct Exercise<'a> {
    pub model: &'a Model<'a>,
    pub repeat: usize,
    /// With none, a test makes only the calls that are written.
    pub guidance: Option<&'a Guidance<'a>>,
}

/// What came of one test.
#[derive(Default)]
pub(super) struct Exercised<'t> {
    pub calls: usize,
    /// The furthest that any of its runs has departed from it.
    pub course: Course,
    /// The calls of each run that were judged, each with whether it happened.
    pub runs: Vec<Vec<(Cow<'t, Call>, bool)>>,
    pub searches: Searches,
    /// The last run that passed by another way, if the test says what it is for.
    pub diversion: Option<Trace>,
    /// The first run that did not pass.
    pub fault: Option<Trace>,
}

impl<'t> Exercised<'t> {
    fn add(&mut self, test: &Test, trace: Trace, calls: usize) {
        self.calls += calls;
        self.course = self.course.max(trace.course);
        if test.instance().is_none() {
            // The last call has no verdict if it has hung, or if the specification has no answer for it.
            let has_no_verdict = matches!(trace.ending, Ending::TimedOut | Ending::Unresolved(_));
            let judged =
                &trace.made[..trace.made.len().saturating_sub(usize::from(has_no_verdict))];
            self.runs.push(
                judged
                    .iter()
                    .map(|made| (Cow::Owned(made.event.0.clone()), made.event.1))
                    .collect(),
            );
        }
        let is_diverted = matches!(trace.course, Course::Adapted | Course::Diverted);
        match trace.ending {
            Ending::Passed if is_diverted && !test.annotations().is_empty() => {
                self.diversion = Some(trace)
            }
            Ending::Passed => {}
            _ => _ = self.fault.get_or_insert(trace),
        }
    }

    pub fn take_calls(&mut self) -> Vec<Vec<Cow<'t, Call>>> {
        let runs = std::mem::take(&mut self.runs).into_iter();
        runs.map(|run| run.into_iter().map(|(call, _)| call).collect()).collect()
    }

    /// What has kept a test that did not fail from being judged, if anything has.
    pub fn obstacle(&self, test: &Test) -> Option<Obstacle> {
        match self.course {
            Course::CutShort => Some(Obstacle::TooManyStates),
            Course::Diverted if test.instance().is_some() => Some(Obstacle::FalsePremise),
            _ => (self.calls == 0).then_some(Obstacle::NoCall),
        }
    }
}

impl Exercise<'_> {
    /// Runs a test, given with its position, with at most `allowance` calls in each repetition.
    pub fn run<S: Subject>(
        &self,
        subject: &mut S,
        (position, test): (usize, &Test),
        allowance: usize,
        must_stop: &dyn Fn() -> bool,
    ) -> Result<Exercised<'static>, Diagnostic> {
        let mut exercised = Exercised::default();
        for _ in 0..self.repeat {
            if let Some(instance) = test.instance() {
                must_stop();
                let (trace, calls) = run_equation(self.model, subject, instance, false)?;
                exercised.add(test, trace, calls);
                continue;
            }
            self.run_scripts(subject, (position, test), allowance, must_stop, &mut exercised)?;
            if exercised.fault.is_some() {
                break;
            }
        }
        Ok(exercised)
    }

    fn run_scripts<S: Subject>(
        &self,
        subject: &mut S,
        (position, test): (usize, &Test),
        mut allowance: usize,
        must_stop: &dyn Fn() -> bool,
        exercised: &mut Exercised,
    ) -> Result<(), Diagnostic> {
        let Test::Formula(written) = test else { return Ok(()) };
        let mut pending = VecDeque::from(scripts(&written.formula));
        while exercised.fault.is_none()
            && let Some(script) = pending.pop_front()
        {
            let foreseen_calls = written
                .foreseen
                .as_ref()
                .and_then(|fires| ForeseenCalls::of(self.model, subject, &script, fires));
            let mut tester = GuidedTest::new(Follower::new(&script), self.guidance, position);
            let must_stop = |_: &S| must_stop();
            let mut dialogue = Dialogue::new(self.model, subject, &written.names);
            (dialogue.allowance, dialogue.must_stop) = (allowance, &must_stop);
            let trace = dialogue.run(&mut tester, foreseen_calls, false)?;
            let (deferred, searches) = tester.finish();
            pending.extend(deferred);
            exercised.searches.add(searches);
            let (calls, is_unfinished) = (trace.made.len(), trace.course == Course::Unfinished);
            allowance -= calls;
            exercised.add(test, trace, calls);
            if is_unfinished {
                break;
            }
        }
        Ok(())
    }

    /// Runs as many of the first tests as can be made in one exchange, within `most` calls. Waiting for each on its
    /// own would cost more than most programs' calls do.
    pub fn run_together<'t, S: Subject>(
        &self,
        subject: &mut S,
        tests: &[(usize, &'t Test)],
        most: usize,
    ) -> Result<Vec<Exercised<'t>>, Diagnostic> {
        let mut room = if self.repeat == 1 { most.min(subject.calls_at_once()) } else { 0 };
        let foreseen = tests.iter().map_while(|&(_, test)| {
            if room == 0 {
                return None;
            }
            let written = test.as_formula()?;
            let fires = written.foreseen.as_deref()?;
            let [script] = <[_; 1]>::try_from(scripts(&written.formula)).ok()?;
            let foreseen_calls = ForeseenCalls::of(self.model, subject, &script, fires)?;
            room = room.checked_sub(foreseen_calls.calls.len().max(1))?;
            foreseen_calls.is_safe_unwatched(self.model).then_some((
                test,
                &written.names,
                script,
                foreseen_calls,
            ))
        });
        let foreseen: Vec<_> = foreseen.collect();
        if foreseen.is_empty() {
            return Ok(Vec::new());
        }
        let replies = subject.perform_many(
            &foreseen
                .iter()
                .map(|(.., foreseen_calls)| &foreseen_calls.calls[..])
                .collect::<Vec<_>>(),
        )?;
        let mut all = Vec::new();
        for ((test, names, script, foreseen_calls), replies) in foreseen.into_iter().zip(replies) {
            let mut exercised = Exercised::default();
            if foreseen_calls.expects(self.model, 0, &replies) {
                exercised.calls = replies.len();
                exercised.runs.push(
                    foreseen_calls
                        .events
                        .into_iter()
                        .map(|(call, fires)| (Cow::Borrowed(call), fires))
                        .collect(),
                );
            } else {
                let dialogue = Dialogue::new(self.model, subject, names);
                let trace =
                    dialogue.review(&mut Follower::new(&script), foreseen_calls, replies)?;
                let calls = trace.made.len();
                exercised.add(test, trace, calls);
            }
            all.push(exercised);
        }
        Ok(all)
    }
}

/// Runs tests in their order until one fails or hangs, and gives how that one ended.
pub(crate) fn detect<S: Subject>(
    model: &Model,
    subject: &mut S,
    tests: &[&Test],
    max_calls: usize,
) -> Result<Option<Ending>, Diagnostic> {
    let exercise = Exercise { model, repeat: 1, guidance: None };
    let tests: Vec<(usize, &Test)> = tests.iter().copied().enumerate().collect();
    let (mut together, mut calls) = (VecDeque::new(), 0);
    for (index, &test) in tests.iter().enumerate() {
        if together.is_empty() {
            together = exercise
                .run_together(subject, &tests[index..], FIRST_EXCHANGE.max(calls / 2))?
                .into();
        }
        let exercised = together
            .pop_front()
            .map_or_else(|| exercise.run(subject, test, max_calls, &|| false), Ok)?;
        calls += exercised.calls;
        if let Some(ending @ (Ending::Failed(..) | Ending::TimedOut)) =
            exercised.fault.map(|trace| trace.ending)
        {
            return Ok(Some(ending));
        }
    }
    Ok(None)
}
