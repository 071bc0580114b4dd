//! Bounds on the size of input. Each is far above real use, and passing one is a reported error.

/// Bytes in a specification file or in `pertinent.toml`.
pub const FILE_BYTES: usize = 32 << 20;
/// Brackets open at once, and nested `not` and `and` in a formula.
pub const NESTING: usize = 1_000;
/// Words and symbols in one statement.
pub const STATEMENT_TOKENS: usize = 50_000;
/// Conditions, tokens and calls in one axiom.
pub const AXIOM_PARTS: usize = 256;
/// Errors reported for one file, or by the checks of a whole specification, before the rest is skipped.
pub const ERRORS: usize = 50;
/// Specifications, connectives and brackets inside one another in CASL.
pub const CASL_NESTING: usize = 200;
/// Keywords and operands in a name of CASL.
pub const CASL_NAME: usize = 64;
