//! How the goals of a selection or a run have ended.
//!
//! A goal is an axiom, a refusal or a boundary that the default plan tries to reach. Constraints
//! and criteria have too many cases to list, so they get a tally.
//!
//! These types are the JSON, and their doc comments are its descriptions in the schema.

use pertinent_select as select;
use pertinent_spec::Spec;
use schemars::JsonSchema;
use serde::Serialize;

use crate::diagnostics::Position;

#[derive(Clone, Serialize, JsonSchema)]
#[schemars(rename = "Coverage")]
pub struct CoverageRecord {
    axioms: GoalCounts,
    refusals: GoalCounts,
    boundaries: GoalCounts,
    /// Empty for select with --where or --cover
    goals: Vec<GoalRecord>,
    /// The counts of the cases of --where and --cover
    tally: Option<TallyRecord>,
}

#[derive(Clone, Serialize, JsonSchema)]
#[schemars(rename = "Counts")]
struct GoalCounts {
    covered: usize,
    infeasible: usize,
    not_reached: usize,
}

#[derive(Clone, Serialize, JsonSchema)]
#[schemars(rename = "Goal")]
struct GoalRecord {
    class: String,
    kind: GoalKind,
    status: GoalStatus,
    description: String,
    #[serde(flatten)]
    position: Position,
}

#[derive(Clone, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
enum GoalKind {
    Axiom,
    Refusal,
    Boundary,
}

#[derive(Clone, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
enum GoalStatus {
    Covered,
    Infeasible,
    NotReached,
}

#[derive(Clone, Serialize, JsonSchema)]
#[schemars(rename = "Tally")]
struct TallyRecord {
    /// What is counted
    of: &'static str,
    covered: usize,
    infeasible: usize,
    unresolved: usize,
    /// The first 100 cases that are unresolved
    examples: Vec<String>,
}

impl CoverageRecord {
    pub fn of(spec: &Spec, coverage: &select::Coverage) -> CoverageRecord {
        let counts = |kind| GoalCounts {
            covered: coverage.count(Some(kind), select::GoalStatus::Covered),
            infeasible: coverage.count(Some(kind), select::GoalStatus::Infeasible),
            not_reached: coverage.count(Some(kind), select::GoalStatus::NotReached),
        };
        let tally = coverage.tally.as_ref().map(|tally| TallyRecord {
            of: tally.what,
            covered: tally.covered,
            infeasible: tally.infeasible,
            unresolved: tally.unresolved,
            examples: tally.examples.clone(),
        });
        CoverageRecord {
            axioms: counts(select::GoalKind::Axiom),
            refusals: counts(select::GoalKind::Refusal),
            boundaries: counts(select::GoalKind::Boundary),
            goals: coverage.entries.iter().map(|entry| GoalRecord::of(spec, entry)).collect(),
            tally,
        }
    }
}

impl GoalRecord {
    fn of(spec: &Spec, entry: &select::CoverageEntry) -> GoalRecord {
        GoalRecord {
            class: spec.classes[entry.class].name.to_string(),
            kind: match entry.kind {
                select::GoalKind::Axiom => GoalKind::Axiom,
                select::GoalKind::Refusal => GoalKind::Refusal,
                select::GoalKind::Boundary => GoalKind::Boundary,
            },
            status: match entry.status {
                select::GoalStatus::Covered => GoalStatus::Covered,
                select::GoalStatus::Infeasible => GoalStatus::Infeasible,
                select::GoalStatus::NotReached => GoalStatus::NotReached,
            },
            description: entry.description.clone(),
            position: Position::of(&spec.sources, Some(entry.span)),
        }
    }
}
