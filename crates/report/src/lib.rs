//! Text, JSON, pages and pictures for people and programs. Internal to `pertinent`.
//!
//! Everything here returns strings or JSON values; the caller decides where they go.
//! `docs/output.schema.json` describes the JSON. A run of a program is converted once to a
//! [`result::Report`], which has one writer for each format. The other commands each have a module
//! that writes their text and their JSON.

mod check;
mod convert;
mod diagnostics;
mod diff;
pub mod export;
mod mutation;
pub mod picture;
mod printable;
pub mod provenance;
pub mod reactive;
pub mod result;
mod selection;
mod skeleton;
mod structure;
mod write;

pub use check::{check_json, check_text};
pub use convert::{ClassRun, ExplorationRun, ReactiveRun, ReactiveTestRun};
pub use diagnostics::{Style, diagnostics_json, excerpts, render};
pub use diff::{diff_json, diff_text, increments_text};
pub use mutation::{MutantStatus, MutationReport};
pub use selection::{SuiteWriter, coverage_text, selection_json, suite_text, test_json};
pub use skeleton::{Skeleton, skeleton};
pub use structure::{AnalysisReport, CoverageReport};
pub use write::with_derived_definitions;

/// A count with its noun, such as `1 test` or `2 tests`.
pub fn counted(count: usize, noun: &str) -> String {
    let plural = if count == 1 { "" } else { "s" };
    format!("{count} {noun}{plural}")
}

/// The first `limit` names, separated by commas, and then how many more there are.
fn joined_up_to(names: &[String], limit: usize) -> String {
    if names.len() <= limit {
        return names.join(", ");
    }
    format!("{}, and {} more", names[..limit].join(", "), names.len() - limit)
}
