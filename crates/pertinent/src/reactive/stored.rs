//! The stored tests of a transition system: traces in a suite file, or one test case in an `.aut` file.

use std::path::Path;

use pertinent_reactive::{Synthesiser, Test, case};
use pertinent_report::reactive::Annotated;
use pertinent_syntax::{Code, Diagnostic, Sources, Span, suite, trace};

use crate::files::{self, SUITE_BYTES, has_extension};
use crate::output::Refusal;

pub struct Stored {
    pub test: Annotated,
    /// Its line, or for a test case its whole file.
    pub span: Span,
    /// Where each of its nodes is written.
    places: Vec<Span>,
}

pub fn read(path: &Path, sources: &mut Sources, warnings: &mut Vec<Diagnostic>) -> Result<Vec<Stored>, Refusal> {
    let file = files::read(sources, path, SUITE_BYTES, None)?;
    if has_extension(path, "aut") {
        let (test, places) = case::read(sources, file, warnings)?;
        return Ok(vec![Stored {
            test: Annotated { test, annotations: Vec::new() },
            span: sources.whole(file),
            places,
        }]);
    }
    let (mut tests, mut errors) = (Vec::new(), Vec::new());
    suite::lines(sources, file, &mut errors, |line, annotations, errors| match trace::parse(sources, line) {
        Ok(None) => {}
        Ok(Some(trace::Trace { events, expected, span })) => {
            let places = if expected { events.iter().map(|event| event.span).collect() } else { Vec::new() };
            let test = Test::trace(events.into_iter().map(|event| event.text.into()), expected);
            tests.push(Stored { test: Annotated { test, annotations: std::mem::take(annotations) }, span, places });
        }
        Err(error) => errors.push(error),
    });
    if errors.is_empty() { Ok(tests) } else { Err(Refusal(errors)) }
}

impl Stored {
    /// Why today's specification does not give it the verdicts that it has, if so.
    pub fn staleness(&self, synthesiser: &Synthesiser) -> Result<Option<Diagnostic>, Diagnostic> {
        Ok(synthesiser.objection(&self.test.test)?.map(|objection| {
            let place = self.places.get(objection.node as usize).unwrap_or(&self.span);
            Diagnostic::new(Code::StaleTest, *place, "this test does not conform to the specification")
                .label(objection.message)
        }))
    }
}
