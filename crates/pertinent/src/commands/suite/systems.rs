//! Loads the stored tests of a transition system for the tools of `pertinent suite`. They are
//! traces in a suite file, or one test case in an `.aut` file.

use pertinent_purpose::{Purpose, Reference, Synthesis};
use pertinent_reactive::Synthesiser;
use pertinent_session::InputErrors;
use pertinent_session::files::{self, SUITE_BYTES, has_extension};
use pertinent_syntax::{Code, Diagnostic, Sources, Span, trace};
use serde_json::Value as Json;

use super::loaded::{LoadedSuite, SuitePurposes};
use super::text::SuiteText;
use super::{SuiteArguments, SuiteSpecification, Tool};
use crate::output::{CommandOutput, Format, bad_input};
use crate::reactive::stored::{self, StoredGraphTest};
use crate::reactive::{LoadedSystem, refuse_class_flags};

pub fn run(
    loaded: &LoadedSystem,
    arguments: &SuiteArguments,
    sources: &mut Sources,
    format: Format,
) -> Result<CommandOutput, InputErrors> {
    let tool = &arguments.tool;
    let input = tool.input();
    refuse_class_flags(&[("--focus", !input.focus.is_empty())])?;
    let rewrites = matches!(tool, Tool::Minimize { .. } | Tool::Verify { repair: true, .. });
    if rewrites && has_extension(&input.file, "aut") {
        let message =
            "an `.aut` file holds one test and no purpose, so it cannot be minimized or repaired";
        return Err(bad_input(message, "write it again with `select --purpose`").into());
    }

    let mut warnings = loaded.project.warnings.clone();
    let file = files::read(sources, &input.file, SUITE_BYTES, None)?;
    let tests = stored::parse(sources, file, &mut warnings)?;
    let text = SuiteText::new(sources, file, tests.iter().map(|test| test.span));

    let synthesiser = loaded.synthesiser();
    let folder = &loaded.project.folder;
    let purposes =
        SuitePurposes::read(tool.given_purposes(), &text, sources, folder, &mut warnings)?;
    let purposes = purposes.resolve(|purpose| {
        synthesiser.review(&purpose, &mut warnings)?;
        Ok(purpose)
    })?;

    let specification = &SystemSpecification { synthesiser, sources };
    let tests = tests.into_iter().map(Ok).collect();
    tool.apply(LoadedSuite { specification, text, tests, purposes, warnings }, format)
}

struct SystemSpecification<'a> {
    synthesiser: Synthesiser<'a>,
    sources: &'a Sources,
}

impl Reference for SystemSpecification<'_> {
    type Test = StoredGraphTest;
    type Purpose = Purpose;

    fn synthesise(&self, purpose: &Purpose) -> Result<Synthesis<StoredGraphTest>, Diagnostic> {
        Ok(self.synthesiser.synthesise(purpose)?.map(StoredGraphTest::from))
    }

    fn conforms(&self, stored: &StoredGraphTest) -> Result<bool, Diagnostic> {
        self.synthesiser.conforms(stored.graph())
    }

    fn weakly_refines(
        &self,
        stored: &StoredGraphTest,
        purpose: &Purpose,
    ) -> Result<bool, Diagnostic> {
        self.synthesiser.weakly_refines(stored.graph(), purpose)
    }
}

impl SuiteSpecification for SystemSpecification<'_> {
    fn sources(&self) -> &Sources {
        self.sources
    }

    fn line(&self, stored: &StoredGraphTest) -> String {
        format!("{}, {}", trace::formula(stored.graph().events()), stored.graph().expected)
    }

    fn json(&self, stored: &StoredGraphTest) -> Json {
        stored.annotated.json()
    }

    fn event_count(&self, stored: &StoredGraphTest) -> usize {
        stored.graph().events().len()
    }

    fn purpose<'p>(&self, purpose: &'p Purpose) -> &'p Purpose {
        purpose
    }

    fn objection(&self, stored: &StoredGraphTest, span: Span) -> Diagnostic {
        match stored.staleness(&self.synthesiser) {
            Ok(Some(error)) | Err(error) => error,
            Ok(None) => Diagnostic::new(Code::StaleTest, span, stored::STALE),
        }
    }

    fn amended(&self, stored: &StoredGraphTest) -> Option<StoredGraphTest> {
        self.synthesiser.amended(stored.graph()).map(StoredGraphTest::from)
    }
}
