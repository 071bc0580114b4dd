//! What a command that runs a program has found, as plain data.
//!
//! Each kind of run is converted to this once, in `convert`. The writers of text, JSON, JUnit XML and the page read
//! nothing else, apart from the sources that spans point into. What derives `Serialize` is the JSON, so its field
//! names are stable and its comments are the descriptions in `docs/output.schema.json`.

mod classes;
mod coverage;
mod exploration;
mod finding;
mod reactive;

use pertinent_oracle::{Halt, Verdict};
use pertinent_syntax::Span;

pub use classes::{
    ClassAccount, ClassFailure, ClassFault, ClassTrace, DroppedTest, Increment, RunOutline,
};
pub use coverage::Coverage;
pub use exploration::{Denied, ExplorationAccount, Sequence, Violation};
pub use finding::{Finding, Kind, Listing, Step};
pub use reactive::{
    Cause, Exchange, Inconclusive, ReactiveAccount, ReactiveFailure, ReactiveFault,
};

pub struct Report {
    /// What was tested.
    pub subject: String,
    /// At least one. Only classes have more, one for each choice of implementations.
    pub runs: Vec<Run>,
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
    /// Also formulas, cases and pictures.
    Page,
}

pub struct Run {
    /// What sets it apart from the command's other runs.
    pub title: Option<String>,
    pub verdict: Verdict,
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
    pub tests: Vec<TestResult>,
    pub cases: Vec<Case>,
}

/// The counts and the findings of a run, which differ with its kind.
pub enum Account {
    Classes(ClassAccount),
    Reactive(ReactiveAccount),
    Exploration(ExplorationAccount),
}

pub struct TestResult {
    /// In the whole suite, from 1.
    pub number: usize,
    /// The class or the transition system that it tests.
    pub group: String,
    pub name: String,
    /// All that it was selected for.
    pub about: String,
    pub formula: String,
    pub outcome: Outcome,
    /// The position in [`Run::findings`] of the finding that explains its outcome.
    pub finding: Option<usize>,
}

/// How a test ended. Each text says why.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Outcome {
    Passed,
    Failed,
    /// It leaves the verdict of the run open.
    Undecided(String),
    /// It ran, but shows nothing about the program either way.
    NotJudged(String),
    NotRun(String),
}

/// A goal or a subdomain.
pub struct Case {
    pub description: String,
    pub span: Option<Span>,
    pub shade: Shade,
    /// Why it has no test.
    pub reason: String,
    /// Positions among the run's tests.
    pub tests: Vec<usize>,
}

/// How a piece of the specification fared. A later shade takes the place of an earlier one on the same text.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Shade {
    Infeasible,
    Covered,
    NotReached,
    Failed,
}

pub struct Picture {
    pub caption: &'static str,
    pub svg: String,
}

impl Report {
    /// The worst verdict of its runs.
    pub fn verdict(&self) -> Verdict {
        let has = |verdict| self.runs.iter().any(|run| run.verdict == verdict);
        [Verdict::Fail, Verdict::Undecided]
            .into_iter()
            .find(|&verdict| has(verdict))
            .unwrap_or(Verdict::Pass)
    }
}

impl Run {
    /// The failures, shortest first, and then the findings that are no fault.
    pub fn findings(&self) -> Vec<&Finding> {
        match &self.account {
            Account::Classes(account) => {
                let failures = account.failures.iter().map(|failure| &failure.trace);
                failures.chain(&account.timeouts).map(|trace| &trace.finding).collect()
            }
            Account::Reactive(account) => {
                let failures = account.failures.iter().map(|failure| &failure.exchange.finding);
                failures
                    .chain(account.inconclusive.iter().map(|test| &test.exchange.finding))
                    .collect()
            }
            Account::Exploration(account) => {
                let failures = account.failures.iter().map(|failure| &failure.sequence);
                failures.chain(&account.stalls).map(|sequence| &sequence.finding).collect()
            }
        }
    }

    /// What must be true of the program for a pass to mean that it is right.
    pub fn hypotheses(&self) -> &[String] {
        match &self.account {
            Account::Classes(account) => &account.hypotheses,
            Account::Reactive(account) => &account.hypotheses,
            Account::Exploration(_) => &[],
        }
    }
}

impl Outcome {
    /// For a test that the run did not come to.
    pub fn not_begun(halt: Option<Halt>) -> Outcome {
        let reason = match halt {
            Some(Halt::Interrupted) => "the run was interrupted before this test",
            Some(Halt::OutOfTime) => "the run was out of time before this test",
            None => "the run stopped before this test",
        };
        Outcome::NotRun(reason.to_owned())
    }
}
