//! One module for each command.

pub mod check;
pub mod diff;
pub mod eval;
pub mod explore;
pub mod export;
pub mod init;
pub mod purposes;
pub mod select;
pub mod suite;
pub mod test;
