//! One module for each command.

pub mod analyze;
pub mod check;
pub mod coverage;
pub mod diff;
pub mod eval;
pub mod explore;
pub mod export;
pub mod graph;
pub mod init;
pub mod mutate;
pub mod purposes;
pub mod select;
pub mod sim;
pub mod suite;
pub mod test;
