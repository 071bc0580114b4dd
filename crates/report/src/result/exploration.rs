//! The account of exploring a class.

use schemars::JsonSchema;
use serde::Serialize;

use super::Finding;

#[derive(Serialize, JsonSchema)]
pub struct ExplorationAccount {
    pub calls: usize,
    /// 0 with --replay
    pub states: usize,
    /// Those that were checked
    pub contracts: Vec<&'static str>,
    pub failures: Vec<Violation>,
    /// What a wrong guess at a type could explain
    pub doubts: Vec<Violation>,
    pub stalls: Vec<Sequence>,
    /// Calls that containment kept from something
    pub denied: usize,
    pub denials: Vec<Denied>,
    pub never_returned: Vec<String>,
    pub never_called: Vec<String>,
    pub not_in_reference: Vec<String>,
    /// How many regression tests were written
    #[serde(skip_serializing_if = "Option::is_none")]
    pub exported: Option<usize>,
}

#[derive(Serialize, JsonSchema)]
pub struct Sequence {
    #[serde(flatten)]
    pub finding: Finding,
    /// What the last calls did, which a contract judges
    pub results: Vec<String>,
}

#[derive(Serialize, JsonSchema)]
pub struct Violation {
    #[serde(flatten)]
    pub sequence: Sequence,
    pub contract: &'static str,
    /// The class, or its method
    pub culprit: String,
    /// What the reference did
    pub expected: Option<String>,
    /// Where the exception was raised
    pub place: Option<String>,
}

#[derive(Serialize, JsonSchema)]
pub struct Denied {
    /// Null for the loading of the class
    pub operation: Option<String>,
    pub kept_from: String,
    pub calls: usize,
}
