//! Test purposes, and their relations to tests and specifications. Internal to `pertinent`.
//!
//! A purpose describes the tests that a user wants, as a pattern over their events. The notions
//! follow Ledru and others, *Test purposes: adapting the notion of specification to testing*.
//! Nothing here knows what an event is: classes and transition systems each say which patterns an
//! event matches.

mod aut;
mod automaton;
mod pattern;
mod regex;
mod relations;
mod text;

pub use automaton::{Position, Progress, Purpose};
pub use pattern::{COMPARISONS, Pattern};
pub use regex::LabelRegex;
pub use relations::{Reference, Synthesis, Way};
