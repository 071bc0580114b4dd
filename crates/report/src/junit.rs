//! The outcome of a run as JUnit XML, which CI services show test by test.

use std::time::Duration;

use pertinent_oracle::TestOutcome;
use quick_junit::{NonSuccessKind, Report, TestCase, TestCaseStatus, TestSuite};

use crate::run::describe;
use crate::{RunReport, Runs, Style};

pub(crate) fn document(seconds: f64, suites: impl IntoIterator<Item = TestSuite>) -> String {
    let mut report = Report::new("pertinent");
    report.set_time(Duration::from_secs_f64(seconds)).add_test_suites(suites);
    report.to_string().unwrap_or_default()
}

impl Runs<'_> {
    pub fn junit(&self) -> String {
        document(self.runs.iter().map(|run| run.seconds).sum(), self.runs.iter().flat_map(RunReport::suites))
    }
}

impl RunReport<'_> {
    fn suites(&self) -> Vec<TestSuite> {
        let (spec, failures) = (self.model.spec, &self.summary.failures);
        let mut suites: Vec<TestSuite> = Vec::new();
        for ((test, outcome), number) in self.selection.tests.iter().zip(&self.summary.outcomes).zip(self.numbers) {
            let with = |mut status: TestCaseStatus, message: &str| {
                status.set_message(message);
                status
            };
            let undecided = || TestCaseStatus::non_success(NonSuccessKind::Error);
            let status = match *outcome {
                TestOutcome::Passed => TestCaseStatus::success(),
                TestOutcome::NotRun => with(TestCaseStatus::skipped(), "the run stopped before this test"),
                TestOutcome::NotJudged(obstacle) => with(TestCaseStatus::skipped(), &obstacle.to_string()),
                TestOutcome::TimedOut => with(undecided(), "a call did not return in time"),
                TestOutcome::Unresolved => with(undecided(), "the specification had no answer for a call"),
                TestOutcome::Inconclusive => {
                    with(undecided(), "the program went an allowed way that misses the purpose")
                }
                TestOutcome::Failed(failure) => {
                    let (failure, mut text) = (&failures[failure], String::new());
                    let kind = describe(failure.fault).0;
                    self.write_failure(&mut text, failure, Style::Plain);
                    let mut status = TestCaseStatus::non_success(NonSuccessKind::Failure);
                    status.set_type(kind).set_description(text);
                    with(status, &self.headline(failure))
                }
            };
            let class = test.methods(spec).into_iter().map(|method| spec.methods[method].class).max();
            let class = class.map_or("suite", |class| &spec.classes[class].name);
            let class = &self.title.map_or(class.to_owned(), |title| format!("{class} ({title})"));
            let about =
                test.annotations.iter().find(|(key, _)| ["purpose", "goal", "subdomain"].contains(&key.as_str()));
            let about = about.map_or(format!("{} events", test.methods(spec).len()), |(_, text)| text.clone());
            let mut case = TestCase::new(format!("{number}: {about}"), status);
            case.set_classname(class);
            if suites.last().is_none_or(|suite| suite.name.as_str() != class) {
                suites.push(TestSuite::new(class));
            }
            suites.last_mut().map(|suite| suite.add_test_case(case));
        }
        suites
    }
}
