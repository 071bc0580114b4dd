//! The account of a run on classes and data types.

use schemars::JsonSchema;
use serde::Serialize;

use super::{Coverage, Finding};
use crate::diagnostics::Reason;

#[derive(Clone, Serialize, JsonSchema)]
pub struct ClassAccount {
    pub tests: usize,
    /// Without those of shrinking
    pub calls: usize,
    pub failed: usize,
    /// Tests in which the program went another allowed way
    pub diverted: usize,
    /// Of the diverted tests, those that are inconclusive
    pub missed_purpose: usize,
    /// Tests stopped early because the specification could be in too many states
    pub cut_short: usize,
    /// Tests that the run did not come to
    pub skipped: usize,
    /// Tests that --changed left out
    pub unchanged: usize,
    /// One for each class that --parent selects for
    pub increments: Vec<Increment>,
    /// Shortest first
    pub failures: Vec<ClassFailure>,
    pub timeouts: Vec<ClassTrace>,
    pub coverage: Coverage,
    pub hypotheses: Vec<String>,
    /// The program's public methods that the specification lacks, each after its class and a dot
    pub unspecified: Vec<String>,
    /// The implementation of each bound class.
    #[serde(skip)]
    pub implementations: Vec<String>,
    /// Only if there are several: one for each choice of implementations. Counts and failures are of all, coverage and hypotheses of the first
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub runs: Vec<RunOutline>,
}

#[derive(Clone, Serialize, JsonSchema)]
pub struct RunOutline {
    pub implementations: Vec<String>,
    #[schemars(extend("enum" = ["pass", "fail", "undecided"]))]
    pub verdict: &'static str,
    pub tests: usize,
    pub calls: usize,
}

/// Calls that were made on the program
#[derive(Clone, Serialize, JsonSchema)]
pub struct ClassTrace {
    /// The last method that was called, as Class.method
    pub method: String,
    /// Of that class; null for a stub
    pub implementation: Option<String>,
    pub imports: Vec<String>,
    pub setup: Vec<String>,
    #[serde(flatten)]
    pub finding: Finding,
    /// What the last call did
    pub actual: String,
    pub formula: String,
}

#[derive(Clone, Serialize, JsonSchema)]
pub struct ClassFailure {
    #[serde(flatten)]
    pub trace: ClassTrace,
    pub fault: ClassFault,
    pub expected: String,
    pub reasons: Vec<Reason>,
    /// Where the exception was raised
    pub place: Option<String>,
    /// How many tests showed it
    pub tests: usize,
    pub flaky: bool,
}

#[derive(Clone, Copy, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum ClassFault {
    Refused,
    Accepted,
    WrongResult,
    WrongRefusal,
    Raised,
    Crashed,
}

/// What became of a parent's tests
#[derive(Clone, Serialize, JsonSchema)]
pub struct Increment {
    pub parent: String,
    pub child: String,
    pub reused: usize,
    pub new: usize,
    pub dropped: usize,
    /// Only from select
    #[serde(skip_serializing_if = "Option::is_none")]
    pub dropped_tests: Option<Vec<DroppedTest>>,
}

#[derive(Clone, Serialize, JsonSchema)]
pub struct DroppedTest {
    pub formula: String,
    pub expected: bool,
    pub reason: String,
}

impl ClassAccount {
    /// Adds the counts and the lists of another run of the same command.
    pub(crate) fn add(&mut self, other: &ClassAccount) {
        self.tests += other.tests;
        self.calls += other.calls;
        self.failed += other.failed;
        self.diverted += other.diverted;
        self.missed_purpose += other.missed_purpose;
        self.cut_short += other.cut_short;
        self.skipped += other.skipped;
        self.unchanged += other.unchanged;
        self.unspecified.extend_from_slice(&other.unspecified);
        self.unspecified.sort();
        self.unspecified.dedup();
        self.increments.extend_from_slice(&other.increments);
        self.timeouts.extend_from_slice(&other.timeouts);
        self.failures.extend_from_slice(&other.failures);
        self.failures.sort_by_key(|failure| failure.trace.finding.listing.steps.len());
    }
}
