//! Loads a stored suite of classes and data types for the tools of `pertinent suite`.

use pertinent_purpose::{Purpose, Reference};
use pertinent_report::test_json;
use pertinent_select::purpose::{ClassPurpose, ClassReference, amended};
use pertinent_semantics::Test;
use pertinent_session::InputErrors;
use pertinent_session::project::Project;
use pertinent_session::suite::{REPAIR_ADVICE, Suite, stale};
use pertinent_spec::{ClassId, Spec};
use pertinent_syntax::{Diagnostic, Sources, Span};
use serde_json::Value as Json;

use super::loaded::{LoadedSuite, SuitePurposes};
use super::text::SuiteText;
use super::{SuiteSpecification, Tool};
use crate::output::{CommandOutput, Format};

pub(super) fn run(
    tool: &Tool,
    spec: &mut Spec,
    format: Format,
) -> Result<CommandOutput, InputErrors> {
    let input = tool.input();
    let project = Project::load(&input.path, spec, true)?;
    let options = project.options(spec, &input.focus)?;
    let suite = Suite::read_as_far_as_it_fits(&input.file, spec, &options.focus)?;
    let text = SuiteText::new(&spec.sources, suite.file, suite.spans());

    // Reading a purpose may add to the specification, so that comes before the model is made.
    let mut warnings = project.warnings.clone();
    let given = tool.given_purposes();
    let purposes =
        SuitePurposes::read(given, &text, &mut spec.sources, &project.folder, &mut warnings)?;
    let purposes =
        purposes.resolve(|purpose| ClassPurpose::read(spec, purpose, &options, &mut warnings))?;

    let model = project.model(spec)?;
    let tests = suite.grounded(&model, &options.observing).collect();
    let specification = &ClassReference { model: &model, options: &options };
    tool.apply(LoadedSuite { specification, text, tests, purposes, warnings }, format)
}

impl SuiteSpecification for ClassReference<'_> {
    const REPAIR_ADVICE: Option<&'static str> = Some(REPAIR_ADVICE);

    fn sources(&self) -> &Sources {
        &self.model.spec.sources
    }

    fn line(&self, test: &Test) -> String {
        format!("{}, {}", test.formula_text(self.model.spec), test.expected())
    }

    fn json(&self, test: &Test) -> Json {
        test_json(self.model.spec, test)
    }

    fn event_count(&self, test: &Test) -> usize {
        test.methods(self.model.spec).len()
    }

    fn purpose<'p>(&self, class_purpose: &'p ClassPurpose) -> &'p Purpose {
        &class_purpose.automaton
    }

    fn objection(&self, test: &Test, span: Span) -> Diagnostic {
        stale(self.model, test, span)
    }

    fn amended(&self, test: &Test) -> Option<Test> {
        amended(self.model, test)
    }

    /// Several classes may have the purpose's methods. The new test stays with those that the old
    /// test calls.
    fn regenerated(
        &self,
        class_purpose: &ClassPurpose,
        old: Option<&Test>,
    ) -> Result<Test, Diagnostic> {
        let mut options = self.options.clone();
        if let Some(old) = old {
            let methods = &self.model.spec.methods;
            let is_called =
                |class: &ClassId| old.calls().any(|call| methods[call.method].class == *class);
            if options.focus.iter().any(is_called) {
                options.focus.retain(is_called);
            }
        }
        ClassReference { model: self.model, options: &options }
            .synthesise(class_purpose)?
            .found(&class_purpose.automaton)
    }
}
