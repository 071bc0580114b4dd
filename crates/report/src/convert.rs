//! Turns each kind of run into a [`Report`](crate::result::Report).
//!
//! Everything that needs a model or a binding happens here, so that the writers of a report read
//! only plain data. This file holds what the three conversions share.

mod classes;
mod exploration;
mod reactive;

use pertinent_select::Selection;
use serde::Serialize;

use crate::counted;

pub use classes::ClassRun;
pub use exploration::ExplorationRun;
pub use reactive::{ReactiveRun, ReactiveTestRun};

/// Why a run with no failure is undecided after Ctrl-C.
const INTERRUPTED: &str = "the run was interrupted before it had found a fault";

/// The hypotheses of a selection, each as a sentence.
pub(crate) fn hypotheses(selection: &Selection) -> Vec<String> {
    selection.hypotheses.iter().map(ToString::to_string).collect()
}

/// The start of the summary line of a run of tests. Each of the `other_counts` comes with the words
/// that follow it, and is left out if it is 0.
fn test_figures(
    tests: usize,
    failed: usize,
    faults: usize,
    other_counts: &[(usize, &str)],
) -> Vec<String> {
    let mut figures = vec![counted(tests, "test")];
    if failed > 0 {
        figures.push(format!("{failed} failed ({})", counted(faults, "distinct fault")));
    }
    for &(count, words) in other_counts {
        if count > 0 {
            figures.push(format!("{count} {words}"));
        }
    }
    figures
}

fn lines(text: &str) -> Vec<String> {
    text.lines().map(str::to_owned).collect()
}

/// The name that a variant with no fields has in JSON.
fn json_name(variant: impl Serialize) -> String {
    serde_json::json!(variant).as_str().unwrap_or_default().to_owned()
}
