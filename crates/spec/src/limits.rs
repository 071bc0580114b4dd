//! Bounds on what a specification may expand to. Each is far above real use, and passing one is an
//! error.
//!
//! A short text can expand exponentially, since each generic sort or heir copies what it builds on.
//! These bounds keep the time and the memory of loading in check.

/// The most modules in the project's files. Each records which others it sees, so the room grows
/// with the square of this.
pub const MODULES: usize = 20_000;
/// The most inline instances of generic ADTs, tuples included. Each is a copy of a whole module.
pub const INSTANCES: usize = 2_000;
/// The most declarations and subterms that inheritance and instantiation copy, in all.
pub const COPIES: usize = 1_000_000;
/// The most sorts above one sort. They are kept in a list, which each test for a subsort searches.
pub const SUPERSORTS: usize = 100;
