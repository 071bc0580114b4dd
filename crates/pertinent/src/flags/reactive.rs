//! What the flags of selection come to for a transition system.

use pertinent_purpose::{Purpose, Way};
use pertinent_reactive::cover::Criterion;
use pertinent_session::project::Project;
use pertinent_syntax::{Code, Diagnostic, Sources, Span};

use super::{Flags, invalid};
use crate::reactive::refuse_flags;

pub enum Aim {
    Purposes(Vec<Purpose>, Way),
    Cover(Criterion),
}

/// A criterion that was written at `span`, or on the command line.
pub fn criterion(text: &str, span: Option<Span>) -> Result<Criterion, Diagnostic> {
    match text.parse() {
        Ok(pertinent_select::Criterion::States) => Ok(Criterion::States),
        Ok(pertinent_select::Criterion::Switch(switches)) => Ok(Criterion::Switch(switches)),
        _ => Err(invalid(
            span,
            format!("there is no criterion `{text}` for a transition system"),
            "write `states`, `transitions` or `switch=N`",
        )),
    }
}

impl Flags {
    /// What to select, and the seed.
    pub fn aim(
        &self,
        project: &Project,
        sources: &mut Sources,
        warnings: &mut Vec<Diagnostic>,
    ) -> Result<(Aim, u64), Diagnostic> {
        let plan = self.named_plan(project)?;
        let for_classes = [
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
        ];
        refuse_flags(&for_classes, true)?;
        if self.minimize || plan.minimize {
            return Err(invalid(
                None,
                "`--minimize` is for classes".to_owned(),
                "store the tests, and use `suite minimize`",
            ));
        }
        let purposes = self.purposes(&plan, sources, &project.folder, warnings)?;
        if purposes.is_empty() && self.synthesis.is_some() {
            warnings.push(
                Diagnostic::new(Code::Ignored, None, "`--synthesis` applies only to `--purpose`")
                    .help("give a purpose"),
            );
        }
        let aim = match (&self.cover, &plan.cover) {
            _ if !purposes.is_empty() => Aim::Purposes(purposes, self.way(&plan)),
            (Some(text), _) => Aim::Cover(criterion(text, None)?),
            (None, Some(text)) => Aim::Cover(criterion(&text.value, Some(text.span))?),
            (None, None) => Aim::Cover(Criterion::Switch(0)),
        };
        Ok((aim, self.seed.or(plan.seed).unwrap_or(0)))
    }
}
