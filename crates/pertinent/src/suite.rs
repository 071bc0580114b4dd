//! Loads a stored suite, and checks it against today's specification.

use std::path::Path;

use pertinent_select::Selection;
use pertinent_semantics::{Model, Test};
use pertinent_spec::{ClassId, OpenFormula, Spec, Synchronisation};
use pertinent_syntax::suite::{self, Annotations, Line};
use pertinent_syntax::{Code, Diagnostic, Span, limits};

use crate::files;
use crate::output::Refusal;

pub struct Suite {
    header: Annotations,
    tests: Vec<(OpenFormula, bool, Annotations, Span)>,
}

impl Suite {
    pub fn read(path: &Path, spec: &mut Spec, focus: &[ClassId]) -> Result<Suite, Refusal> {
        let file = files::read(&mut spec.sources, path, files::SUITE_BYTES, None)?;
        // Reading a formula may add to the specification's own sources.
        let (sources, mut errors, mut tests) = (spec.sources.clone(), Vec::new(), Vec::new());
        let header = suite::parse(&sources, file, &mut errors, |Line { formula, expected, annotations, span }| {
            if let Some(event) =
                formula.all_events().into_iter().find(|event| matches!(event, Synchronisation::Join(..)))
            {
                return Err(Diagnostic::new(
                    Code::Syntax,
                    event.calls()[0].span.to(event.calls()[1].span),
                    "a test cannot have `//`, `..` or `+` in an event",
                )
                .help("a program is called one method at a time; these operators are for `eval`"));
            }
            tests.push((spec.read_formula(&formula, focus)?, expected, annotations, span));
            Ok(())
        });
        if errors.is_empty() { Ok(Suite { header, tests }) } else { Err(Refusal(errors)) }
    }

    /// The tests, provided that each has the verdict which the specification now gives it.
    pub fn verified(&self, model: &Model) -> Result<Selection, Refusal> {
        let (mut tests, mut errors) = (Vec::new(), Vec::new());
        for &(ref open, expected, ref annotations, span) in &self.tests {
            let evaluated = Test::ground(model, open, expected).and_then(|test| {
                let judged = test.and_then(|test| Ok((model.satisfies(&test.formula)?, test)));
                judged.map_err(|stop| stop.diagnostic().related(span, "while evaluating this test"))
            });
            match evaluated {
                Ok((truth, test)) if truth == expected => tests.push(Test { annotations: annotations.clone(), ..test }),
                Ok((truth, _)) => errors.push(
                    Diagnostic::new(Code::StaleTest, span, format!("this test is marked `{expected}`, but the specification makes it `{truth}`"))
                        .help("the suite is stale: verify it against the specification with `pertinent eval`, or select it again"),
                ),
                Err(error) => errors.push(error),
            }
            if errors.len() == limits::ERRORS {
                break;
            }
        }
        let hypotheses =
            self.header.iter().filter(|(key, _)| key == "hypothesis").map(|(_, value)| value.clone()).collect();
        if errors.is_empty() {
            Ok(Selection { tests, hypotheses, ..Selection::default() })
        } else {
            Err(Refusal(errors))
        }
    }
}
