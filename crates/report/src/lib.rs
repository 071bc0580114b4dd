//! Text, JSON, pages and pictures for people and programs. Internal to `pertinent`.
//!
//! Everything here returns strings or JSON values; the caller decides where they go. `docs/output.schema.json`
//! describes the JSON.

mod check;
mod diagnostics;
mod diff;
mod equation;
mod exploration;
pub mod export;
mod html;
mod junit;
mod mutation;
pub mod picture;
pub mod provenance;
pub mod reactive;
mod run;
mod runs;
mod selection;
mod skeleton;
mod structure;

pub use check::{check_json, check_text};
pub use diagnostics::{Style, diagnostics_json, excerpts, render};
pub use diff::{diff_json, diff_text, increments_text};
pub use exploration::ExplorationReport;
pub use mutation::{Fate, MutationReport};
pub use run::RunReport;
pub use runs::Runs;
pub use selection::{SuiteWriter, coverage_text, selection_json, suite_text, test_json};
pub use skeleton::{Skeleton, skeleton};
pub use structure::{AnalysisReport, CoverageReport};

/// `1 test`, `2 tests`
pub fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}
