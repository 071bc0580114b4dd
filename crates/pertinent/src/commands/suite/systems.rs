//! Stored tests of a transition system: traces in a suite file, or one test case in an `.aut` file.

use pertinent_purpose::{Purpose, Reference, Synthesis};
use pertinent_reactive::Synthesiser;
use pertinent_session::Refusal;
use pertinent_session::files::{self, SUITE_BYTES, has_extension};
use pertinent_syntax::{Code, Diagnostic, Sources, Span, trace};
use serde_json::Value as Json;

use super::{Arguments, Keeper, Tool};
use crate::output::{Format, Outcome};
use crate::reactive::stored::{self, Stored};
use crate::reactive::{Loaded, refuse_flags};

pub fn run(
    loaded: &Loaded,
    arguments: &Arguments,
    sources: &mut Sources,
    format: Format,
) -> Result<Outcome, Refusal> {
    let (tool, input) = (&arguments.tool, arguments.tool.input());
    refuse_flags(&[("--focus", !input.focus.is_empty())], true)?;
    if has_extension(&input.file, "aut")
        && matches!(tool, Tool::Minimize { .. } | Tool::Verify { repair: true, .. })
    {
        let message =
            "an `.aut` file holds one test and no purpose, so it cannot be minimized or repaired";
        return Err(Diagnostic::new(Code::Input, None, message)
            .help("write it again with `select --purpose`")
            .into());
    }
    let (synthesiser, mut warnings) = (loaded.synthesiser(), loaded.project.warnings.clone());
    let file = files::read(sources, &input.file, SUITE_BYTES, None)?;
    let tests = stored::parse(sources, file, &mut warnings)?
        .into_iter()
        .map(|test| (test.span, Ok(test)))
        .collect();
    let mut material = tool
        .material(sources, &loaded.project.folder, file, tests)?
        .resolved(|purpose, warnings| synthesiser.review(&purpose, warnings).map(|()| purpose))?;
    material.warnings.splice(..0, warnings);
    tool.apply(&Systems { synthesiser, sources }, material, format)
}

struct Systems<'a> {
    synthesiser: Synthesiser<'a>,
    sources: &'a Sources,
}

impl Reference for Systems<'_> {
    type Test = Stored;
    type Purpose = Purpose;

    fn synthesise(&self, purpose: &Purpose) -> Result<Synthesis<Stored>, Diagnostic> {
        Ok(self.synthesiser.synthesise(purpose)?.map(Stored::from))
    }

    fn conforms(&self, stored: &Stored) -> Result<bool, Diagnostic> {
        self.synthesiser.conforms(&stored.test.test)
    }

    fn weakly_refines(&self, stored: &Stored, purpose: &Purpose) -> Result<bool, Diagnostic> {
        self.synthesiser.weakly_refines(&stored.test.test, purpose)
    }
}

impl Keeper for Systems<'_> {
    fn sources(&self) -> &Sources {
        self.sources
    }

    fn line(&self, stored: &Stored) -> String {
        format!("{}, {}", trace::formula(stored.test.test.events()), stored.test.test.expected)
    }

    fn json(&self, stored: &Stored) -> Json {
        stored.test.json()
    }

    fn events(&self, stored: &Stored) -> usize {
        stored.test.test.events().len()
    }

    fn purpose<'p>(&self, purpose: &'p Purpose) -> &'p Purpose {
        purpose
    }

    fn objection(&self, stored: &Stored, span: Span) -> Diagnostic {
        let why = stored.staleness(&self.synthesiser).unwrap_or_else(Some);
        why.unwrap_or_else(|| Diagnostic::new(Code::StaleTest, span, stored::STALE))
    }

    fn amended(&self, stored: &Stored) -> Option<Stored> {
        self.synthesiser.amended(&stored.test.test).map(Stored::from)
    }
}
