//! Writes a report as JUnit XML, which CI services show test by test.
//!
//! The document is free of failures and errors only if the verdict is a pass.

use std::time::Duration;

use pertinent_oracle::Verdict;
use pertinent_syntax::Sources;
use quick_junit::{NonSuccessKind, TestCase, TestCaseStatus, TestSuite};

use super::text::{finding_text, summary_text};
use crate::Style;
use crate::result::{Finding, Report, RunResult, TestResult, TestStatus};

impl Report {
    /// The report as JUnit XML. It must have been made with at least
    /// [`Detail::Tests`](crate::result::Detail::Tests).
    pub fn junit(&self, sources: &Sources) -> String {
        let mut document = quick_junit::Report::new("pertinent");
        document.set_time(Duration::from_secs_f64(self.runs.iter().map(|run| run.seconds).sum()));
        for run in &self.runs {
            document.add_test_suites(suites(run, &self.subject, sources));
        }
        document.to_string().unwrap_or_default()
    }
}

/// One suite for each group of the run's tests.
fn suites(run: &RunResult, subject: &str, sources: &Sources) -> Vec<TestSuite> {
    let suite_name = |group: &str| match &run.title {
        Some(title) => format!("{group} ({title})"),
        None => group.to_owned(),
    };
    let findings = run.findings();
    let mut tests: Vec<&TestResult> = run.tests.iter().collect();
    tests.sort_by_key(|test| test.number);

    let mut suites = Vec::new();
    for test in tests {
        let finding = test.finding.map(|position| findings[position]);
        let status = case_status(&test.status, finding, sources);
        let case = TestCase::new(format!("{}: {}", test.number, test.name), status);
        add_case(&mut suites, &suite_name(&test.group), case);
    }
    if let Some(status) = verdict_status(run) {
        let case = TestCase::new("the verdict of the run", status);
        add_case(&mut suites, &suite_name(subject), case);
    }
    suites
}

/// Adds a case to the suite of some name, which is made if there is none yet.
fn add_case(suites: &mut Vec<TestSuite>, suite_name: &str, mut case: TestCase) {
    case.set_classname(suite_name);
    if let Some(suite) = suites.iter_mut().find(|suite| suite.name.as_str() == suite_name) {
        suite.add_test_case(case);
    } else {
        let mut suite = TestSuite::new(suite_name);
        suite.add_test_case(case);
        suites.push(suite);
    }
}

/// JUnit's status for a test. An undecided test is an error, so that CI does not show it as a pass.
fn case_status(test: &TestStatus, finding: Option<&Finding>, sources: &Sources) -> TestCaseStatus {
    let (mut status, message) = match test {
        TestStatus::Passed => return TestCaseStatus::success(),
        TestStatus::Failed => (
            TestCaseStatus::non_success(NonSuccessKind::Failure),
            finding.map(|finding| &finding.headline),
        ),
        TestStatus::Undecided(reason) => {
            (TestCaseStatus::non_success(NonSuccessKind::Error), Some(reason))
        }
        TestStatus::NotJudged(reason) | TestStatus::NotRun(reason) => {
            (TestCaseStatus::skipped(), Some(reason))
        }
    };

    if let Some(message) = message {
        status.set_message(message);
    }
    if let Some(finding) = finding {
        status.set_type(&finding.name);
        status.set_description(finding_text(finding, sources, Style::Plain));
    }
    status
}

/// The status of an extra case for the whole run, where its tests do not account for its verdict.
fn verdict_status(run: &RunResult) -> Option<TestCaseStatus> {
    let is_red =
        |test: &TestResult| matches!(test.status, TestStatus::Failed | TestStatus::Undecided(_));

    // A reason that a test gives already, such as a timeout, must not be counted twice.
    let mut reasons = run.undecided.clone();
    reasons.retain(|reason| {
        let status = TestStatus::Undecided(reason.clone());
        run.tests.iter().all(|test| test.status != status)
    });

    let (kind, message) = if !reasons.is_empty() {
        (NonSuccessKind::Error, reasons.join("; "))
    } else if run.verdict == Verdict::Pass || run.tests.iter().any(is_red) {
        return None;
    } else if run.verdict == Verdict::Undecided {
        (NonSuccessKind::Error, "the run is undecided".to_owned())
    } else {
        (NonSuccessKind::Failure, "the run has failed; see its errors".to_owned())
    };

    let mut status = TestCaseStatus::non_success(kind);
    status.set_message(message).set_description(summary_text(run));
    Some(status)
}
