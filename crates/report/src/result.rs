//! What a command that runs a program has found, as plain data.
//!
//! Each kind of run is converted to a [`Report`] once, in `convert`. The writers of text, JSON,
//! JUnit XML and the page read nothing else, apart from the sources that spans point into.
//!
//! The types that derive `Serialize` are the JSON. So their field names are stable, and their doc
//! comments are the descriptions in `docs/output.schema.json`.

mod classes;
mod coverage;
mod exploration;
mod finding;
mod reactive;

use pertinent_oracle::{Halt, Verdict};
use pertinent_syntax::Span;

pub use classes::{
    ClassAccount, ClassFailure, ClassFault, ClassTrace, DroppedTest, IncrementRecord, RunOutline,
};
pub use coverage::CoverageRecord;
pub use exploration::{Denied, ExplorationAccount, Sequence, Violation};
pub use finding::{Finding, FindingKind, Listing, ListingLine};
pub use reactive::{
    Exchange, Inconclusive, InconclusiveCause, ReactiveAccount, ReactiveFailure, ReactiveFault,
};

/// All that one command has found.
pub struct Report {
    /// The name of what was tested.
    pub subject: String,
    /// There is at least one run. Only classes have more, one for each choice of implementations.
    pub runs: Vec<RunResult>,
    /// The command that runs the failures again.
    pub replay: Option<String>,
    pub pictures: Vec<Picture>,
}

/// How much a conversion fills in. A large suite makes the later levels costly.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Detail {
    /// Enough for text and JSON.
    Summary,
    /// Also each test, for JUnit XML.
    Tests,
    /// Also formulas, cases and pictures, for the page.
    Page,
}

/// The result of running one suite on one program.
pub struct RunResult {
    /// What sets this run apart from the command's other runs.
    pub title: Option<String>,
    pub verdict: Verdict,
    /// Why the run ended before its last test, if it did.
    pub halt: Option<Halt>,
    /// Plain sentences that say why the verdict is undecided.
    pub undecided: Vec<String>,
    pub seconds: f64,
    /// The parts of the summary line, such as `12 tests`.
    pub figures: Vec<String>,
    /// The lines under the summary line, such as the coverage.
    pub notes: Vec<String>,
    /// Lines that end the run's text. The page leaves them out.
    pub footnotes: Vec<String>,
    pub account: Account,
    /// This is empty below [`Detail::Tests`].
    pub tests: Vec<TestResult>,
    /// Only the page shows these, so they may be missing below [`Detail::Page`].
    pub cases: Vec<CoverageCase>,
}

/// The counts and the findings of a run, which differ with the kind of run.
pub enum Account {
    Classes(ClassAccount),
    Reactive(ReactiveAccount),
    Exploration(ExplorationAccount),
}

/// One test of a run, as JUnit XML and the page list it.
pub struct TestResult {
    /// The test's number in the whole suite, from 1.
    pub number: usize,
    /// The class or the transition system that the test is of.
    pub group: String,
    pub name: String,
    /// Everything that the test was selected for.
    pub about: String,
    pub formula: String,
    pub status: TestStatus,
    /// The position in [`RunResult::findings`] of the finding that explains the status.
    pub finding: Option<usize>,
}

/// How a test ended. The text in a variant gives the reason.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum TestStatus {
    Passed,
    Failed,
    /// The test leaves the verdict of the run open.
    Undecided(String),
    /// The test ran, but shows nothing about the program either way.
    NotJudged(String),
    NotRun(String),
}

/// Something that tests were to cover: a goal of the plan, or a subdomain of a constraint.
pub struct CoverageCase {
    pub description: String,
    /// The piece of the specification that the case comes from.
    pub span: Option<Span>,
    pub status: CaseStatus,
    /// Why the case has no test. It is shown only if `tests` is empty.
    pub reason: String,
    /// The tests that pass through the case, as positions among the run's tests.
    pub tests: Vec<usize>,
}

/// How a case fared. Where several cases share a piece of text, the page shows the greatest status.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum CaseStatus {
    Infeasible,
    Covered,
    NotReached,
    Failed,
}

/// A drawing of the specification, for the page.
pub struct Picture {
    pub caption: &'static str,
    pub svg: String,
}

impl Report {
    /// The worst verdict of the runs.
    pub fn verdict(&self) -> Verdict {
        let has_verdict = |verdict| self.runs.iter().any(|run| run.verdict == verdict);
        if has_verdict(Verdict::Fail) {
            Verdict::Fail
        } else if has_verdict(Verdict::Undecided) {
            Verdict::Undecided
        } else {
            Verdict::Pass
        }
    }
}

impl RunResult {
    /// The failures, shortest first, and then the findings that are no fault.
    pub fn findings(&self) -> Vec<&Finding> {
        match &self.account {
            Account::Classes(account) => {
                let failures = account.failures.iter().map(|failure| &failure.trace);
                failures.chain(&account.timeouts).map(|trace| &trace.finding).collect()
            }
            Account::Reactive(account) => {
                let failures = account.failures.iter().map(|failure| &failure.exchange);
                let inconclusive = account.inconclusive.iter().map(|test| &test.exchange);
                failures.chain(inconclusive).map(|exchange| &exchange.finding).collect()
            }
            Account::Exploration(account) => {
                let failures = account.failures.iter().map(|failure| &failure.sequence);
                failures.chain(&account.stalls).map(|sequence| &sequence.finding).collect()
            }
        }
    }

    /// What must be true of the program for a pass to mean that the program is right.
    pub fn hypotheses(&self) -> &[String] {
        match &self.account {
            Account::Classes(account) => &account.hypotheses,
            Account::Reactive(account) => &account.hypotheses,
            Account::Exploration(_) => &[],
        }
    }
}

impl TestStatus {
    /// The status of a test that the run did not come to.
    pub fn not_begun(halt: Option<Halt>) -> TestStatus {
        let reason = match halt {
            Some(Halt::Interrupted) => "the run was interrupted before this test",
            Some(Halt::OutOfTime) => "the run was out of time before this test",
            None => "the run stopped before this test",
        };
        TestStatus::NotRun(reason.to_owned())
    }
}
