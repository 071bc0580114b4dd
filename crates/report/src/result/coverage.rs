//! How the goals of a selection or a run have ended.

use pertinent_select::{self as select, Kind, Status};
use pertinent_spec::Spec;
use schemars::JsonSchema;
use serde::Serialize;

use crate::diagnostics::Position;

#[derive(Clone, Serialize, JsonSchema)]
pub struct Coverage {
    axioms: Counts,
    refusals: Counts,
    boundaries: Counts,
    /// Empty for select with --where or --cover
    goals: Vec<Goal>,
    /// For --where and --cover
    tally: Option<Tally>,
}

#[derive(Clone, Serialize, JsonSchema)]
struct Counts {
    covered: usize,
    infeasible: usize,
    not_reached: usize,
}

#[derive(Clone, Serialize, JsonSchema)]
struct Goal {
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
struct Tally {
    /// What is counted
    of: &'static str,
    covered: usize,
    infeasible: usize,
    unresolved: usize,
    /// The first 100 that are unresolved
    examples: Vec<String>,
}

impl Coverage {
    pub fn of(spec: &Spec, coverage: &select::Coverage) -> Coverage {
        let counts = |kind| Counts {
            covered: coverage.count(Some(kind), Status::Covered),
            infeasible: coverage.count(Some(kind), Status::Infeasible),
            not_reached: coverage.count(Some(kind), Status::NotReached),
        };
        let tally = coverage.tally.as_ref().map(|tally| Tally {
            of: tally.what,
            covered: tally.covered,
            infeasible: tally.infeasible,
            unresolved: tally.unresolved,
            examples: tally.examples.clone(),
        });
        Coverage {
            axioms: counts(Kind::Axiom),
            refusals: counts(Kind::Refusal),
            boundaries: counts(Kind::Boundary),
            goals: coverage.entries.iter().map(|entry| Goal::of(spec, entry)).collect(),
            tally,
        }
    }
}

impl Goal {
    fn of(spec: &Spec, entry: &select::Entry) -> Goal {
        Goal {
            class: spec.classes[entry.class].name.to_string(),
            kind: match entry.kind {
                Kind::Axiom => GoalKind::Axiom,
                Kind::Refusal => GoalKind::Refusal,
                Kind::Boundary => GoalKind::Boundary,
            },
            status: match entry.status {
                Status::Covered => GoalStatus::Covered,
                Status::Infeasible => GoalStatus::Infeasible,
                Status::NotReached => GoalStatus::NotReached,
            },
            description: entry.description.clone(),
            position: Position::of(&spec.sources, Some(entry.span)),
        }
    }
}
