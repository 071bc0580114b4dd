//! Tests a class that has no specification. Internal to `pertinent`.
//!
//! The method is feedback-directed random testing, after Pacheco and others, as Fraser's lecture on
//! object-oriented testing has it. Each sequence of calls extends an earlier one and is run at
//! once. What it does decides whether it is kept. The oracles are *contracts*, which any class
//! should keep, and a *reference*, which is another class to compare with.
//!
//! A driver first makes a [`Survey`] of what can be called. A [`Runner`] makes the calls, on
//! anything that is an [`ExploredProgram`]. Then [`explore`] searches, or [`replay`] runs stored
//! failures again, and [`regressions`] turns what the search has seen into tests.
//!
//! Nothing is reported that has not failed again on new objects, and nothing that a wrong guess at
//! a parameter's type could explain. Nothing here starts a process or reads the clock, so one seed
//! makes the same calls on a program that is deterministic.

mod arguments;
mod call;
mod case;
mod collaborators;
mod comparisons;
mod contract;
mod divergence;
mod exploration;
mod explorer;
mod feedback;
mod findings;
mod listing;
mod probes;
mod reference;
mod regression;
mod replay;
mod reply;
mod runner;
mod shrink;
mod stored;
mod survey;
mod types;
mod usage;
mod values;

pub use call::ExploredCall;
pub use contract::Contract;
pub use divergence::difference;
pub use exploration::{ContractViolation, Exploration, SearchOptions, SearchProgress, Stall};
pub use explorer::explore;
pub use listing::{SpeltCall, SpeltSequence};
pub use regression::{
    Assertion, Obstacle, OmissionReason, Omissions, Omitted, Regression, WITHOUT_VARIABLES,
    regressions,
};
pub use replay::{Replayed, replay};
pub use reply::{CallEnding, Contact, ExploredReply};
pub use runner::{BackgroundActivity, Batch, BatchResult, ExploredProgram, Runner};
pub use stored::StoredSequences;
pub use survey::{
    CLASS, ContractRole, OperationRole, Survey, SurveyedOperation, SurveyedParameter, SurveyedType,
};
pub use types::ValueType;
pub use usage::Usage;

/// An error is a fault of the set-up, such as a driver that cannot be started. What the explored
/// class does wrong is never an error.
type Fallible<T> = Result<T, pertinent_syntax::Diagnostic>;
