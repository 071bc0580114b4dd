//! A report as JUnit XML, which CI services show test by test. It is green only if the verdict is a pass.

use std::time::Duration;

use pertinent_oracle::Verdict;
use pertinent_syntax::Sources;
use quick_junit::{NonSuccessKind, TestCase, TestCaseStatus, TestSuite};

use super::text::{finding_text, summary_text};
use crate::Style;
use crate::result::{Finding, Outcome, Report, Run, TestResult};

impl Report {
    /// It needs [`Detail::Tests`](crate::result::Detail::Tests).
    pub fn junit(&self, sources: &Sources) -> String {
        let mut document = quick_junit::Report::new("pertinent");
        document.set_time(Duration::from_secs_f64(self.runs.iter().map(|run| run.seconds).sum()));
        for run in &self.runs {
            document.add_test_suites(suites(run, &self.subject, sources));
        }
        document.to_string().unwrap_or_default()
    }
}

/// One for each group of the run's tests.
fn suites(run: &Run, subject: &str, sources: &Sources) -> Vec<TestSuite> {
    let mut suites: Vec<TestSuite> = Vec::new();
    let mut add = |group: &str, name: String, status| {
        let group = match &run.title {
            Some(title) => format!("{group} ({title})"),
            None => group.to_owned(),
        };
        let position =
            suites.iter().position(|suite| suite.name.as_str() == group).unwrap_or_else(|| {
                suites.push(TestSuite::new(&group));
                suites.len() - 1
            });
        let mut case = TestCase::new(name, status);
        case.set_classname(group);
        suites[position].add_test_case(case);
    };
    let findings = run.findings();
    let mut tests: Vec<&TestResult> = run.tests.iter().collect();
    tests.sort_by_key(|test| test.number);
    for test in tests {
        let finding = test.finding.map(|position| findings[position]);
        add(
            &test.group,
            format!("{}: {}", test.number, test.name),
            test_status(&test.outcome, finding, sources),
        );
    }
    if let Some(status) = verdict_status(run) {
        add(subject, "the verdict of the run".to_owned(), status);
    }
    suites
}

fn test_status(outcome: &Outcome, finding: Option<&Finding>, sources: &Sources) -> TestCaseStatus {
    let (mut status, message) = match outcome {
        Outcome::Passed => return TestCaseStatus::success(),
        Outcome::Failed => (
            TestCaseStatus::non_success(NonSuccessKind::Failure),
            finding.map(|finding| &finding.headline),
        ),
        Outcome::Undecided(reason) => {
            (TestCaseStatus::non_success(NonSuccessKind::Error), Some(reason))
        }
        Outcome::NotJudged(reason) | Outcome::NotRun(reason) => {
            (TestCaseStatus::skipped(), Some(reason))
        }
    };
    if let Some(message) = message {
        status.set_message(message);
    }
    if let Some(finding) = finding {
        status.set_type(&finding.name).set_description(finding_text(
            finding,
            sources,
            Style::Plain,
        ));
    }
    status
}

/// The status of a case for the run as a whole, where its tests alone do not account for its verdict.
fn verdict_status(run: &Run) -> Option<TestCaseStatus> {
    let has_red_test = run
        .tests
        .iter()
        .any(|test| matches!(test.outcome, Outcome::Failed | Outcome::Undecided(_)));
    let (kind, message) = match run.verdict {
        _ if !run.undecided.is_empty() => (NonSuccessKind::Error, run.undecided.join("; ")),
        Verdict::Undecided if !has_red_test => {
            (NonSuccessKind::Error, "the run is undecided".to_owned())
        }
        Verdict::Fail if !has_red_test => {
            (NonSuccessKind::Failure, "the run has failed; see its errors".to_owned())
        }
        _ => return None,
    };
    let mut status = TestCaseStatus::non_success(kind);
    status.set_message(message).set_description(summary_text(run));
    Some(status)
}
