//! Stored suites of classes and data types.

use pertinent_purpose::{Purpose, Reference};
use pertinent_report::test_json;
use pertinent_select::Options;
use pertinent_select::purpose::{Aim, Classes, amended};
use pertinent_semantics::Test;
use pertinent_session::Refusal;
use pertinent_session::project::Project;
use pertinent_session::suite::{REPAIR_ADVICE, Suite, stale};
use pertinent_spec::Spec;
use pertinent_syntax::{Diagnostic, Sources, Span};
use serde_json::Value as Json;

use super::{Keeper, Material, Tool};
use crate::output::{Format, Outcome};

pub(super) fn run(tool: &Tool, spec: &mut Spec, format: Format) -> Result<Outcome, Refusal> {
    let input = tool.input();
    let project = Project::load(&input.path, spec, true)?;
    let options = project.options(spec, &input.focus)?;
    let suite = Suite::read_as_far_as_it_fits(&input.file, spec, &options.focus)?;
    let places = suite.spans().map(|span| (span, Ok(()))).collect();
    let material = tool.material(&mut spec.sources, &project.folder, suite.file, places)?;
    let Material { stored, given, recorded, owned, warnings, .. } =
        material.resolved(|purpose, warnings| Aim::read(spec, purpose, &options, warnings))?;
    let (model, warnings) = (project.model(spec)?, [project.warnings.clone(), warnings].concat());
    let tests = suite.grounded(&model, &options.observing).collect();
    let material = Material { stored, tests, given, recorded, owned, warnings };
    tool.apply(&Classes { model: &model, options: &options }, material, format)
}

impl Keeper for Classes<'_> {
    fn sources(&self) -> &Sources {
        &self.model.spec.sources
    }

    fn line(&self, test: &Test) -> String {
        format!("{}, {}", test.formula_text(self.model.spec), test.expected())
    }

    fn json(&self, test: &Test) -> Json {
        test_json(self.model.spec, test)
    }

    fn events(&self, test: &Test) -> usize {
        test.methods(self.model.spec).len()
    }

    fn purpose<'p>(&self, aim: &'p Aim) -> &'p Purpose {
        &aim.purpose
    }

    const REPAIR_ADVICE: Option<&'static str> = Some(REPAIR_ADVICE);

    fn objection(&self, test: &Test, span: Span) -> Diagnostic {
        stale(self.model, test, span)
    }

    fn amended(&self, test: &Test) -> Option<Test> {
        amended(self.model, test)
    }

    /// Of several classes that have the purpose's methods, it stays with those that the old test calls.
    fn regenerated(&self, aim: &Aim, old: Option<&Test>) -> Result<Test, Diagnostic> {
        let (spec, mut focus) = (self.model.spec, self.options.focus.clone());
        let is_called = |class: &_| {
            old.is_some_and(|old| old.calls().any(|call| spec.methods[call.method].class == *class))
        };
        if focus.iter().any(is_called) {
            focus.retain(is_called);
        }
        Classes { options: &Options { focus, ..self.options.clone() }, ..*self }
            .synthesise(aim)?
            .found(&aim.purpose)
    }
}
