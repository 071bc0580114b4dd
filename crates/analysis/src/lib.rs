//! What follows from a specification: the kinds of its methods, the states that it can reach, likely slips,
//! and whether its theorems hold. Internal to `pertinent`.

mod cast;
mod guards;
mod lint;
mod methods;
pub mod search;
mod theorems;

pub use cast::{Cast, Offer, Part, statics_behind, types_within};
pub use guards::{can_refuse, guards, least_tokens};
pub use lint::lint;
pub use methods::{Classification, classify, is_observer, reached_methods};
pub use theorems::check_theorems;
