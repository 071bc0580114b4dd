//! The stored tests of a transition system: traces in a suite file, or one test case in an `.aut` file.

use pertinent_reactive::{Synthesiser, Test, case};
use pertinent_report::reactive::Annotated;
use pertinent_session::Refusal;
use pertinent_session::files::has_extension;
use pertinent_syntax::{Code, Diagnostic, FileId, Sources, Span, suite, trace};

pub const STALE: &str = "this test does not conform to the specification";

#[derive(Clone)]
pub struct Stored {
    pub test: Annotated,
    /// Its line, or for a test case its whole file.
    pub span: Span,
    /// Where each of its nodes is written.
    places: Vec<Span>,
}

impl From<Test> for Stored {
    /// One that is not written anywhere yet.
    fn from(test: Test) -> Self {
        Stored {
            test: Annotated { test, annotations: Vec::new() },
            span: Span::default(),
            places: Vec::new(),
        }
    }
}

pub fn parse(
    sources: &Sources,
    file: FileId,
    warnings: &mut Vec<Diagnostic>,
) -> Result<Vec<Stored>, Refusal> {
    if has_extension(sources.name(file).as_ref(), "aut") {
        let (test, places) = case::read(sources, file, warnings)?;
        let span = Span::new(file, 0..sources.text(file).trim_end().len());
        return Ok(vec![Stored { span, places, ..test.into() }]);
    }
    let (mut tests, mut errors) = (Vec::new(), Vec::new());
    suite::lines(sources, file, &mut errors, |line, annotations, errors| {
        match trace::parse(sources, line) {
            Ok(None) => {}
            Ok(Some(trace::Trace { events, expected, span })) => {
                let places = if expected {
                    events.iter().map(|event| event.span).collect()
                } else {
                    Vec::new()
                };
                let test = Test::trace(events.into_iter().map(|event| event.text.into()), expected);
                tests.push(Stored {
                    test: Annotated { test, annotations: std::mem::take(annotations) },
                    span,
                    places,
                });
            }
            Err(error) => errors.push(error),
        }
    });
    if errors.is_empty() { Ok(tests) } else { Err(Refusal(errors)) }
}

impl Stored {
    /// Why today's specification does not give it the verdicts that it has, if so.
    pub fn staleness(&self, synthesiser: &Synthesiser) -> Result<Option<Diagnostic>, Diagnostic> {
        Ok(synthesiser.objection(&self.test.test)?.map(|objection| {
            let place = self.places.get(objection.node as usize).unwrap_or(&self.span);
            Diagnostic::new(Code::StaleTest, *place, STALE).label(objection.message)
        }))
    }
}
