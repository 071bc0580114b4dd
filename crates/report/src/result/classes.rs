//! The counts and the findings of a run on classes and data types.
//!
//! These types are the JSON, and their doc comments are its descriptions in the schema.

use schemars::JsonSchema;
use serde::Serialize;

use super::{CoverageRecord, Finding};
use crate::diagnostics::PlaceRecord;

#[derive(Clone, Serialize, JsonSchema)]
pub struct ClassAccount {
    pub tests: usize,
    /// The calls that the tests made, without the calls of shrinking
    pub calls: usize,
    pub failed: usize,
    /// Tests in which the program went another allowed way
    pub diverted: usize,
    /// Diverted tests that are inconclusive, since they missed their purpose
    pub missed_purpose: usize,
    /// Tests stopped early because the specification could be in too many states
    pub cut_short: usize,
    /// Tests that the run did not come to
    pub skipped: usize,
    /// Tests that --changed left out
    pub unchanged: usize,
    /// One for each class that --parent selects for
    pub increments: Vec<IncrementRecord>,
    /// Shortest first
    pub failures: Vec<ClassFailure>,
    /// Tests in which a call did not return in time
    pub timeouts: Vec<ClassTrace>,
    pub coverage: CoverageRecord,
    /// What must be true of the program for a pass to mean that it is right
    pub hypotheses: Vec<String>,
    /// The program's public methods that the specification lacks, each after its class and a dot
    pub unspecified: Vec<String>,
    /// The implementation of each bound class.
    #[serde(skip)]
    pub implementations: Vec<String>,
    /// One run for each choice of implementations, if there are several. The counts and the
    /// failures are then of all runs, and the coverage and the hypotheses are of the first
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub runs: Vec<RunOutline>,
}

/// One of several runs of a command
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
    /// The implementation of that method's class; null for a stub
    pub implementation: Option<String>,
    /// The imports that the calls need
    pub imports: Vec<String>,
    /// The statements that run before the calls
    pub setup: Vec<String>,
    #[serde(flatten)]
    pub finding: Finding,
    /// What the last call did
    pub actual: String,
    /// The same calls as a test, in the notation of suite files
    pub formula: String,
}

#[derive(Clone, Serialize, JsonSchema)]
pub struct ClassFailure {
    #[serde(flatten)]
    pub trace: ClassTrace,
    pub fault: ClassFault,
    /// What the last call should have done
    pub expected: String,
    /// The pieces of the specification that the failure contradicts, the main piece first
    pub reasons: Vec<PlaceRecord>,
    /// Where the exception was raised
    pub place: Option<String>,
    /// How many tests showed the failure
    pub tests: usize,
    /// The calls did not fail again in a new process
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
#[schemars(rename = "Increment")]
pub struct IncrementRecord {
    pub parent: String,
    pub child: String,
    pub reused: usize,
    pub new: usize,
    pub dropped: usize,
    /// Only select lists the dropped tests
    #[serde(skip_serializing_if = "Option::is_none")]
    pub dropped_tests: Option<Vec<DroppedTest>>,
}

/// A parent's test that does not carry over to the child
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
        self.failures.sort_by_key(|failure| failure.trace.finding.listing.lines.len());
    }
}
