//! Bounds on the size of input. Each is far above real use, and passing one is a reported error.
//!
//! They keep a damaged or generated file from overflowing the stack or taking unbounded time.

/// The most bytes in a specification file or in `pertinent.toml`.
pub const FILE_BYTES: usize = 32 << 20;
/// The most brackets open at once, and the most nested `not` and `and` in a formula. The parsers
/// recurse once for each level.
pub const NESTING: usize = 1_000;
/// The most words and symbols in one statement.
pub const STATEMENT_TOKENS: usize = 50_000;
/// The most conditions, tokens of places and calls in one axiom.
pub const AXIOM_PARTS: usize = 256;
/// The most errors that are reported for one file, or by the checks of a whole specification,
/// before the rest is skipped.
pub const ERRORS: usize = 50;
/// The most specifications, connectives and brackets inside one another in CASL. The parser and the
/// checker both recurse once for each level.
pub const CASL_NESTING: usize = 200;
/// The most keywords and operands in a CASL name.
pub const CASL_NAME: usize = 64;
