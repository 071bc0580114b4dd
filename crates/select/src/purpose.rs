//! Test purposes for classes: the tests that meet one, and the relations between tests, purposes
//! and the specification.
//!
//! A *purpose* is an automaton over patterns of calls. A test *meets* it if one of the test's paths
//! takes the automaton to its end, and *refines* it if the test is also true of the specification.
//! The symbolic search only proposes calls, and a test is kept only if it refines its purpose on
//! the concrete step.

mod amend;
mod class_purpose;
mod generate;
mod participants;
mod patterns;
mod proof;
mod relations;
mod search;
mod step;
mod synthesis;

use pertinent_purpose::{Synthesis, Way};
use pertinent_semantics::{FormulaTest, Model, Test};
use pertinent_syntax::Diagnostic;
use pertinent_syntax::suite::{Annotation, HypothesisKind};

use crate::{Selection, SelectionOptions, Tally};
pub use amend::amended;
pub use class_purpose::ClassPurpose;
pub use generate::generate;
pub use relations::ClassReference;

/// The tests for each purpose. A test that serves several purposes is there once.
pub fn select(
    model: &Model,
    options: &SelectionOptions,
    purposes: &[ClassPurpose],
    way: Way,
) -> Result<Selection, Diagnostic> {
    let mut selection = Selection::default();
    let mut tally = Tally { what: "purposes", ..Tally::default() };
    let mut selected: Vec<FormulaTest> = Vec::new();
    for purpose in purposes {
        let name = &purpose.automaton.name;
        let synthesis =
            synthesis::tests(model, options, purpose, way).map_err(|stop| stop.diagnostic())?;
        match synthesis {
            Synthesis::Found(_) => {}
            Synthesis::Inconsistent(_) => tally.infeasible += 1,
            Synthesis::Undecided(_) => tally.leave_unresolved(|| name.clone()),
        }

        match synthesis.found(&purpose.automaton) {
            Ok(mut tests) => {
                if let Some(first) = tests.first_mut() {
                    tally.cover(&mut first.tallied, name.clone());
                }
                for test in tests {
                    add_for_purpose(&mut selected, test, name);
                }
            }
            Err(reason) => selection.unmet.push(reason),
        }
    }

    selection.tests = selected.into_iter().map(Test::from).collect();
    selection.coverage.tally = Some(tally);
    selection.hypotheses.push(HypothesisKind::Uniformity.that(match way {
        Way::Graph => "a step towards a purpose that is right once is always right",
        _ => "a class that is right on one test of a purpose is right on all",
    }));
    Ok(selection)
}

/// Adds a test that is marked with its purpose, or merges it into one with the same formula.
fn add_for_purpose(selected: &mut Vec<FormulaTest>, mut test: FormulaTest, purpose: &str) {
    let mark = Annotation::Purpose(purpose.to_owned());
    match selected.iter_mut().find(|earlier| earlier.formula == test.formula) {
        Some(earlier) if earlier.annotations.contains(&mark) => {}
        Some(earlier) => {
            earlier.annotations.push(mark);
            earlier.annotations.append(&mut test.annotations);
            earlier.tallied.append(&mut test.tallied);
        }
        None => {
            test.annotations.insert(0, mark);
            selected.push(test);
        }
    }
}
