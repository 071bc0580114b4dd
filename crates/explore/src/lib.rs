//! Tests a class that has no specification. Internal to `pertinent`.
//!
//! After Pacheco and others' feedback-directed random testing, as Fraser's lecture on object-oriented testing has it.
//! Each sequence of calls extends an earlier one and is run at once. What it does decides whether it is kept. The
//! oracles are contracts that any class should keep, and another class to compare with.
//!
//! Nothing is reported that has not failed again on new objects, and nothing that a wrong guess at a parameter's type
//! could explain. Nothing here starts a process or reads the clock.

mod arguments;
mod call;
mod collaborators;
mod contract;
mod explorer;
mod findings;
mod gallery;
mod listing;
mod probes;
mod regression;
mod replay;
mod reply;
mod shrink;
mod stage;
mod step;
mod stored;
mod survey;
mod usage;
mod values;

pub use call::{Argument, Call};
pub use contract::{Contract, difference};
pub use explorer::{Exploration, Options, Progress, explore};
pub use findings::{Finding, Stall};
pub use listing::{Line, Listing};
pub use regression::{
    Assertion, Obstacle, Omissions, Omitted, Reason, Regression, WITHOUT_VARIABLES, regressions,
};
pub use replay::{Replayed, replay};
pub use reply::{Contact, Fault, Look, Outcome, Raised, Reply};
pub use stage::{Aftermath, Play, Played, Stage, Subject};
pub use stored::Stored;
pub use survey::{Operation, Parameter, Protocol, Role, Survey, Type};
pub use usage::Usage;
