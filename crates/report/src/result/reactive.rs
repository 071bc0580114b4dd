//! The account of a run on a reactive program.

use schemars::JsonSchema;
use serde::Serialize;

use super::{Coverage, Finding};
use crate::diagnostics::Reason;

#[derive(Serialize, JsonSchema)]
pub struct ReactiveAccount {
    pub tests: usize,
    /// Events, without those of shrinking
    pub calls: usize,
    pub failed: usize,
    pub diverted: usize,
    /// Tests that the run did not come to
    pub skipped: usize,
    /// Shortest first
    pub failures: Vec<ReactiveFailure>,
    pub inconclusive: Vec<Inconclusive>,
    pub coverage: Coverage,
    pub hypotheses: Vec<String>,
}

#[derive(Serialize, JsonSchema)]
pub struct Exchange {
    #[serde(flatten)]
    pub finding: Finding,
    /// The labels, without what failed
    pub events: Vec<String>,
    pub formula: String,
    pub purpose: Option<String>,
}

#[derive(Serialize, JsonSchema)]
pub struct ReactiveFailure {
    #[serde(flatten)]
    pub exchange: Exchange,
    pub fault: ReactiveFault,
    pub actual: String,
    pub expected: String,
    pub reasons: Vec<Reason>,
    /// How many tests showed it
    pub tests: usize,
}

#[derive(Clone, Copy, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum ReactiveFault {
    WrongOutput,
    Silent,
    Ended,
}

#[derive(Serialize, JsonSchema)]
pub struct Inconclusive {
    #[serde(flatten)]
    pub exchange: Exchange,
    pub cause: Cause,
}

#[derive(Clone, Copy, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Cause {
    Diverted,
    Unspecified,
    Withheld,
}
