//! The counts and the findings of a run on a reactive program.
//!
//! These types are the JSON, and their doc comments are its descriptions in the schema.

use schemars::JsonSchema;
use serde::Serialize;

use super::{CoverageRecord, Finding};
use crate::diagnostics::PlaceRecord;

#[derive(Serialize, JsonSchema)]
pub struct ReactiveAccount {
    pub tests: usize,
    /// The events of the tests, without the events of shrinking
    pub calls: usize,
    pub failed: usize,
    /// Tests in which the program went another allowed way
    pub diverted: usize,
    /// Tests that the run did not come to
    pub skipped: usize,
    /// Shortest first
    pub failures: Vec<ReactiveFailure>,
    pub inconclusive: Vec<Inconclusive>,
    pub coverage: CoverageRecord,
    pub hypotheses: Vec<String>,
}

/// The inputs that a program was sent, and the outputs that it gave
#[derive(Serialize, JsonSchema)]
pub struct Exchange {
    #[serde(flatten)]
    pub finding: Finding,
    /// The labels of the events, without the event that failed
    pub events: Vec<String>,
    pub formula: String,
    /// The purpose that the test was selected for
    pub purpose: Option<String>,
}

#[derive(Serialize, JsonSchema)]
pub struct ReactiveFailure {
    #[serde(flatten)]
    pub exchange: Exchange,
    pub fault: ReactiveFault,
    /// What the program did after the events
    pub actual: String,
    /// What the specification allows after the events
    pub expected: String,
    /// The places in the specification that the failure contradicts
    pub reasons: Vec<PlaceRecord>,
    /// How many tests showed the failure
    pub tests: usize,
}

#[derive(Clone, Copy, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum ReactiveFault {
    WrongOutput,
    Silent,
    Ended,
}

/// A test in which the program did nothing wrong, but which did not reach its end
#[derive(Serialize, JsonSchema)]
pub struct Inconclusive {
    #[serde(flatten)]
    pub exchange: Exchange,
    pub cause: InconclusiveCause,
}

#[derive(Clone, Copy, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[schemars(rename = "Cause")]
pub enum InconclusiveCause {
    Diverted,
    Unspecified,
    Withheld,
}
