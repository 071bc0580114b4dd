//! The counts and the findings of exploring a class.
//!
//! These types are the JSON, and their doc comments are its descriptions in the schema.

use schemars::JsonSchema;
use serde::Serialize;

use super::Finding;

#[derive(Serialize, JsonSchema)]
pub struct ExplorationAccount {
    pub calls: usize,
    /// The distinct states that objects were seen in; 0 with --replay
    pub states: usize,
    /// The contracts that were checked
    pub contracts: Vec<&'static str>,
    pub failures: Vec<Violation>,
    /// Violations that a wrong guess at a type could explain
    pub doubts: Vec<Violation>,
    /// Sequences whose last call did not come back
    pub stalls: Vec<Sequence>,
    /// Calls that containment kept from something
    pub denied: usize,
    pub denials: Vec<Denied>,
    /// Operations that were called, and never returned normally
    pub never_returned: Vec<String>,
    pub never_called: Vec<String>,
    /// Operations that the class of --against lacks
    pub not_in_reference: Vec<String>,
    /// How many regression tests were written
    #[serde(skip_serializing_if = "Option::is_none")]
    pub exported: Option<usize>,
}

/// Calls that were made on the explored class
#[derive(Serialize, JsonSchema)]
pub struct Sequence {
    #[serde(flatten)]
    pub finding: Finding,
    /// What the last calls did, which a contract judges
    pub results: Vec<String>,
}

/// A sequence that breaks a contract
#[derive(Serialize, JsonSchema)]
pub struct Violation {
    #[serde(flatten)]
    pub sequence: Sequence,
    pub contract: &'static str,
    /// The class or the method that is at fault
    pub culprit: String,
    /// What the reference did
    pub expected: Option<String>,
    /// Where the exception was raised
    pub place: Option<String>,
}

/// Something that containment kept an operation from doing
#[derive(Serialize, JsonSchema)]
pub struct Denied {
    /// Null for the loading of the class
    pub operation: Option<String>,
    pub kept_from: String,
    pub calls: usize,
}
