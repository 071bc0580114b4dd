//! What the flags of selection mean for a transition system. Many are only for classes, and are
//! refused.

use pertinent_binding::PlanConfig;
use pertinent_purpose::{Purpose, Way};
use pertinent_reactive::cover::TourCriterion;
use pertinent_session::project::Project;
use pertinent_syntax::{Code, Diagnostic, Sources};

use super::{SelectionFlags, Setting};
use crate::output::bad_input;
use crate::reactive::refuse_class_flags;

/// How the tests of a transition system are selected.
pub enum SystemSelection {
    Purposes(Vec<Purpose>, Way),
    Cover(TourCriterion),
}

pub fn read_criterion(setting: Setting) -> Result<TourCriterion, Diagnostic> {
    match setting.text.parse() {
        Ok(pertinent_select::Criterion::States) => Ok(TourCriterion::States),
        Ok(pertinent_select::Criterion::Switch(switches)) => Ok(TourCriterion::Switch(switches)),
        _ => Err(setting.error(
            format!("there is no criterion `{}` for a transition system", setting.text),
            "write `states`, `transitions` or `switch=N`",
        )),
    }
}

impl SelectionFlags {
    /// How to select for a transition system, and the seed. By default, every transition is
    /// covered.
    pub fn for_system(
        &self,
        project: &Project,
        sources: &mut Sources,
        warnings: &mut Vec<Diagnostic>,
    ) -> Result<(SystemSelection, u64), Diagnostic> {
        let plan = self.named_plan(project)?;
        self.refuse_settings_for_classes(&plan)?;

        let purposes = self.purposes(&plan, sources, &project.folder, warnings)?;
        if !purposes.is_empty() {
            return Ok((SystemSelection::Purposes(purposes, self.way(&plan)), self.seed(&plan)));
        }

        if self.synthesis.is_some() {
            let message = "`--synthesis` applies only to `--purpose`";
            warnings.push(Diagnostic::new(Code::Ignored, None, message).help("give a purpose"));
        }
        let criterion = match self.criterion(&plan) {
            Some(setting) => read_criterion(setting)?,
            None => TourCriterion::Switch(0),
        };
        Ok((SystemSelection::Cover(criterion), self.seed(&plan)))
    }

    fn refuse_settings_for_classes(&self, plan: &PlanConfig) -> Result<(), Diagnostic> {
        refuse_class_flags(&[
            ("--focus", !self.focus.is_empty() || !plan.focus.is_empty()),
            ("--where", self.constraint.is_some() || plan.constraint.is_some()),
            ("--unfold", !self.unfold.is_empty() || !plan.unfold.is_empty()),
            ("--boundaries", self.boundaries || plan.boundaries),
            ("--max-calls", self.max_calls.or(plan.max_calls).is_some()),
            ("--weight", !self.weight.is_empty() || !plan.weights.is_empty()),
            ("--subtypes", self.subtypes.is_some() || plan.subtypes.is_some()),
            ("--contexts", self.contexts.is_some() || plan.contexts.is_some()),
            ("--own-equality", self.own_equality || plan.own_equality),
            ("--parent", self.parent.is_some() || plan.parent.is_some()),
            ("--implementation", self.implementation.is_some()),
        ])?;
        if self.minimize || plan.minimize {
            let help = "store the tests, and use `suite minimize`";
            return Err(bad_input("`--minimize` is for classes", help));
        }
        Ok(())
    }
}
