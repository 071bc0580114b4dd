//! Works out what follows from a specification: the kinds of its methods, the states that it can
//! reach, its likely mistakes, whether its theorems and subtype claims hold, and how its classes
//! differ. Internal to `pertinent`.

pub mod bisimulation;
mod conflicts;
mod contracts;
mod diff;
mod guards;
mod lint;
mod methods;
mod participants;
mod partition;
mod relations;
pub mod search;
mod space;
mod theorems;
mod unify;

pub use conflicts::check_equations;
pub use contracts::{Circumstance, Contracts};
pub use diff::{Change, CreationPair, Diff, MethodDiff};
pub use guards::{Guard, can_refuse, guards, least_tokens};
pub use lint::lint;
pub use methods::{Classification, classify, is_observer, reached_methods, rules_behind};
pub use participants::{Participant, Participants, TestScope, statics_behind, types_within};
pub use relations::{descends, firewall, is_subtype};
pub use space::{
    CallFiring, CallFirings, ReachableStates, example_calls, firings_of, marking, receivers,
    shown_name,
};
pub use theorems::check_theorems;
