//! Parses text into trees: CO-OPN/2 modules, CASL libraries, formulas, constraints, purposes, suite
//! files and `.aut` files. This crate is internal to `pertinent`.
//!
//! No parser here resolves a name or checks a sort. A problem is a [`Diagnostic`], whose [`Span`]
//! points into the [`Sources`]. Terms stay runs of tokens ([`Phrase`]), because mixfix operators
//! cannot be read before their declarations are known.

pub mod ast;
pub mod aut;
pub mod casl;
mod clause;
pub mod constraint;
mod diagnostic;
pub mod formula;
mod lexer;
pub mod limits;
mod module;
pub mod phrase;
pub mod purpose;
mod source;
pub mod suite;
pub mod trace;

pub use diagnostic::{Cause, Code, Diagnostic, Severity, closest, listing};
pub use lexer::{Token, TokenKind, lex};
pub use module::parse_modules;
pub use phrase::{Name, Phrase};
pub use source::{FileId, Location, Sources, Span};
