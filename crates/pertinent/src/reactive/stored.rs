//! The stored tests of a transition system: traces in a suite file, or one test case in an `.aut`
//! file.

use pertinent_reactive::{GraphTest, Synthesiser, case};
use pertinent_report::reactive::AnnotatedTest;
use pertinent_session::InputErrors;
use pertinent_session::files::has_extension;
use pertinent_syntax::suite::Annotations;
use pertinent_syntax::{Code, Diagnostic, FileId, Sources, Span, suite, trace};

pub const STALE: &str = "this test does not conform to the specification";

#[derive(Clone)]
pub struct StoredGraphTest {
    pub annotated: AnnotatedTest,
    /// The line of a trace, or the whole file of a test case.
    pub span: Span,
    /// Where each node of the test is written.
    places: Vec<Span>,
}

impl From<GraphTest> for StoredGraphTest {
    /// A test that is not written anywhere yet.
    fn from(test: GraphTest) -> Self {
        let annotated = AnnotatedTest { test, annotations: Vec::new() };
        StoredGraphTest { annotated, span: Span::default(), places: Vec::new() }
    }
}

impl StoredGraphTest {
    fn of_trace(trace: trace::WrittenTrace, annotations: Annotations) -> Self {
        let trace::WrittenTrace { events, expected, span } = trace;
        // If a trace that must not happen is stale, no one event is to blame.
        let mut places = Vec::new();
        if expected {
            places.extend(events.iter().map(|event| event.span));
        }
        let test = GraphTest::trace(events.into_iter().map(|event| event.text.into()), expected);
        StoredGraphTest { annotated: AnnotatedTest { test, annotations }, span, places }
    }

    /// The test itself, without its annotations.
    pub fn graph(&self) -> &GraphTest {
        &self.annotated.test
    }

    /// The error for the test if it is stale, so that today's specification gives it other
    /// verdicts. The outer error says why that cannot be known.
    pub fn staleness(&self, synthesiser: &Synthesiser) -> Result<Option<Diagnostic>, Diagnostic> {
        let Some(objection) = synthesiser.objection(self.graph())? else { return Ok(None) };
        let place = self.places.get(objection.node as usize).unwrap_or(&self.span);
        Ok(Some(Diagnostic::new(Code::StaleTest, *place, STALE).label(objection.message)))
    }
}

/// Reads the tests of a file, by its extension.
pub fn parse(
    sources: &Sources,
    file: FileId,
    warnings: &mut Vec<Diagnostic>,
) -> Result<Vec<StoredGraphTest>, InputErrors> {
    if has_extension(sources.name(file).as_ref(), "aut") {
        let (test, places) = case::read(sources, file, warnings)?;
        let span = Span::new(file, 0..sources.text(file).trim_end().len());
        return Ok(vec![StoredGraphTest { span, places, ..test.into() }]);
    }

    let mut tests = Vec::new();
    let mut errors = Vec::new();
    suite::lines(sources, file, &mut errors, |line, annotations, errors| {
        match trace::parse(sources, line) {
            Ok(Some(trace)) => {
                tests.push(StoredGraphTest::of_trace(trace, std::mem::take(annotations)))
            }
            Ok(None) => {}
            Err(error) => errors.push(error),
        }
    });
    if errors.is_empty() { Ok(tests) } else { Err(InputErrors(errors)) }
}
