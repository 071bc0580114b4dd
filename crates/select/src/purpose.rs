//! Test purposes for classes: the tests that meet one, and the relations of the paper.
//!
//! The symbolic search proposes calls, and each test is kept only if it refines its purpose on the concrete step.

mod aim;
mod amend;
mod generate;
mod participants;
mod proof;
mod relations;
mod search;
mod step;
mod synthesis;

use pertinent_purpose::{Synthesis, Way};
use pertinent_semantics::{FormulaTest, Model, Test};
use pertinent_syntax::Diagnostic;
use pertinent_syntax::suite::{Annotation, HypothesisKind};

use crate::{Options, Selection, Tally};
pub use aim::Aim;
pub use amend::amended;
pub use generate::generate;
pub use relations::Classes;

/// The tests for each purpose. One that serves several is there once.
pub fn select(
    model: &Model,
    options: &Options,
    aims: &[Aim],
    way: Way,
) -> Result<Selection, Diagnostic> {
    let (mut selection, mut tally) =
        (Selection::default(), Tally { what: "purposes", ..Tally::default() });
    let mut selected: Vec<FormulaTest> = Vec::new();
    for aim in aims {
        let synthesis =
            synthesis::tests(model, options, aim, way).map_err(|stop| stop.diagnostic())?;
        match synthesis {
            Synthesis::Found(_) => {}
            Synthesis::Inconsistent(_) => tally.infeasible += 1,
            Synthesis::Undecided(_) => tally.leave_unresolved(|| aim.purpose.name.clone()),
        }
        let tests = synthesis.found(&aim.purpose).map_err(|why| selection.unmet.push(why));
        for (position, mut test) in tests.unwrap_or_default().into_iter().enumerate() {
            if position == 0 {
                tally.cover(&mut test.tallied, aim.purpose.name.clone());
            }
            test.annotations.insert(0, Annotation::Purpose(aim.purpose.name.clone()));
            match selected.iter_mut().find(|other| other.formula == test.formula) {
                Some(same) if same.annotations.contains(&test.annotations[0]) => {}
                Some(same) => {
                    same.annotations.append(&mut test.annotations);
                    same.tallied.append(&mut test.tallied);
                }
                None => selected.push(test),
            }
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
