//! Bounds on what a specification may expand to. Each is far above real use, and passing one is an error.

/// Modules in the project's files.
pub const MODULES: usize = 20_000;
/// Inline instances of generic ADTs, tuples included.
pub const INSTANCES: usize = 2_000;
/// Declarations and subterms that inheritance and instantiation copy, in all.
pub const COPIES: usize = 1_000_000;
/// Sorts above one sort.
pub const SUPERSORTS: usize = 100;
