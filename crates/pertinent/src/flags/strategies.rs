//! Turns the flags of selection and the named plan into strategies, one for each implementation
//! that is to be tested.

use std::sync::Arc;

use pertinent_analysis::{TestScope, descends, is_subtype};
use pertinent_binding::{Config, PlanConfig};
use pertinent_purpose::Purpose;
use pertinent_select::data::Observing;
use pertinent_select::purpose::ClassPurpose;
use pertinent_select::{Criterion, SelectionOptions};
use pertinent_session::project::{MAX_CALLS, Project, class_named};
use pertinent_session::strategy::{Parent, SelectionMethod, Strategy};
use pertinent_session::{InputErrors, code_diff};
use pertinent_spec::{ClassId, MethodMeaning, Spec};
use pertinent_syntax::{Code, Diagnostic};

use super::implementations::Implementations;
use super::{SelectionFlags, weights};
use crate::output::bad_input;
use crate::progress::StandardError;

/// Which classes tests pass where a method needs an object of some type. This is `--subtypes`.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Subtypes {
    One,
    All,
    /// The subtypes that behave otherwise than their supertype.
    Changed,
}

/// What the strategies for all implementations have in common.
struct SharedSettings<'a> {
    flags: &'a SelectionFlags,
    plan: PlanConfig,
    project: &'a Project,
    parent: Option<ClassId>,
    scope: TestScope,
    purposes: Vec<Purpose>,
    warnings: Vec<Diagnostic>,
}

impl SelectionFlags {
    /// The strategies to test with, of which there is at least one. The first takes the first
    /// implementation of every class, and each other takes one further implementation.
    pub fn strategies(
        &self,
        project: &Project,
        spec: &mut Spec,
    ) -> Result<Vec<Strategy>, InputErrors> {
        let plan = self.named_plan(project)?;
        let named = if self.focus.is_empty() { &plan.focus } else { &self.focus };
        project.declare_focus(spec, named)?;
        let mut focus = project.focus(spec, named)?;
        let parent = self.parent_class(&plan, spec)?;
        if let Some(parent) = parent
            && named.is_empty()
        {
            focus.retain(|&class| {
                class == parent || descends(spec, class, parent) || is_subtype(spec, class, parent)
            });
        }

        let mut warnings = Vec::new();
        let scope = self.scope(&plan, project, spec, &mut warnings)?;
        let purposes = self.purposes(&plan, &mut spec.sources, &project.folder, &mut warnings)?;
        if !purposes.is_empty() && parent.is_some() {
            return Err(self.parent_with_purposes().into());
        }

        let choices = self.implementations(project, spec, &focus, parent, self.subtypes(&plan))?;
        let shared =
            SharedSettings { flags: self, plan, project, parent, scope, purposes, warnings };
        choices.into_iter().map(|choice| shared.strategy(choice, spec)).collect()
    }

    fn parent_class(&self, plan: &PlanConfig, spec: &Spec) -> Result<Option<ClassId>, Diagnostic> {
        match (&self.parent, &plan.parent) {
            (Some(name), _) => class_named(spec, name, None).map(Some),
            (None, Some(name)) => class_named(spec, &name.value, Some(name.span)).map(Some),
            (None, None) => Ok(None),
        }
    }

    fn parent_with_purposes(&self) -> Diagnostic {
        let are_both_flags = self.parent.is_some() && !self.purpose.is_empty();
        let help = if are_both_flags {
            "drop either `--parent` or `--purpose`"
        } else {
            "drop either the parent or the purposes, from the flags or from the plan"
        };
        bad_input("`--parent` does not apply to purposes", help)
    }

    fn subtypes(&self, plan: &PlanConfig) -> Subtypes {
        match self.subtypes.as_deref().or(plan.subtypes.as_deref()) {
            Some("all") => Subtypes::All,
            Some("changed") => Subtypes::Changed,
            _ => Subtypes::One,
        }
    }

    /// What tests may create and call.
    fn scope(
        &self,
        plan: &PlanConfig,
        project: &Project,
        spec: &Spec,
        warnings: &mut Vec<Diagnostic>,
    ) -> Result<TestScope, InputErrors> {
        let subtypes = self.subtypes(plan);
        let mut scope = project.config.offer(spec);
        scope.all_subtypes = subtypes != Subtypes::One;
        if subtypes == Subtypes::Changed {
            scope.unchanged_subtypes = unchanged_subtypes(project, spec, &scope.classes, warnings)?;
        }
        scope.weights = weights::read(spec, &scope.classes, &plan.weights, &self.weight)?;
        Ok(scope)
    }
}

/// Each pair of a class and a subtype of it that changes nothing that it inherits.
fn unchanged_subtypes(
    project: &Project,
    spec: &Spec,
    classes: &[ClassId],
    warnings: &mut Vec<Diagnostic>,
) -> Result<Vec<(ClassId, ClassId)>, InputErrors> {
    let model = project.model(spec)?;
    let mut pairs = Vec::new();
    for &supertype in classes {
        for &subtype in classes.iter().filter(|&&class| is_subtype(spec, class, supertype)) {
            let child = (subtype, &project.config);
            if !code_diff::diff(project, &model, supertype, child, warnings).changes_inherited() {
                pairs.push((supertype, subtype));
            }
        }
    }
    Ok(pairs)
}

impl SharedSettings<'_> {
    fn strategy(&self, choice: Implementations, spec: &mut Spec) -> Result<Strategy, InputErrors> {
        let SharedSettings { flags, plan, .. } = self;
        let Implementations { config, focus, title } = choice;
        let mut warnings = self.warnings.clone();

        let mut method = flags.method(plan, spec, &focus, &mut warnings)?;
        let observing = self.observing(spec)?;
        declare_comparisons(spec, &focus, &method, &observing);
        let parent = match self.parent {
            Some(class) => Some(self.parent_of(class, &focus, &config, spec, &mut warnings)?),
            None => None,
        };

        let options = SelectionOptions {
            focus,
            scope: self.scope.clone(),
            seed: flags.seed(plan),
            max_calls: flags.max_calls.or(plan.max_calls).unwrap_or(MAX_CALLS),
            observing,
        };
        if !self.purposes.is_empty() {
            let mut class_purposes = Vec::new();
            for purpose in &self.purposes {
                class_purposes.push(ClassPurpose::read(
                    spec,
                    purpose.clone(),
                    &options,
                    &mut warnings,
                )?);
            }
            method = SelectionMethod::Purposes(class_purposes, flags.way(plan));
        }
        self.warn_of_ignored_flags(&method, &mut warnings);

        let minimize = flags.minimize || plan.minimize;
        let progress = Arc::new(StandardError::new());
        Ok(Strategy { options, config, title, method, parent, minimize, warnings, progress })
    }

    /// How the values of data types are compared.
    fn observing(&self, spec: &Spec) -> Result<Observing, Diagnostic> {
        let SharedSettings { flags, plan, .. } = self;
        let depth = flags.contexts.map(usize::from).or(plan.contexts);
        Ok(Observing {
            depth: depth.unwrap_or(Observing::default().depth),
            uses_program_equality: flags.own_equality || plan.own_equality,
            unfolding: flags.splitting(plan, spec)?.unfolding,
        })
    }

    /// The class of `--parent`, with how each of its `children` differs from it under `config`.
    fn parent_of(
        &self,
        class: ClassId,
        children: &[ClassId],
        config: &Config,
        spec: &mut Spec,
        warnings: &mut Vec<Diagnostic>,
    ) -> Result<Parent, InputErrors> {
        // A constraint is read anew for each class alone. It need not make sense for all of them.
        let mut method_for =
            |class| self.flags.method(&self.plan, spec, &[class], &mut Vec::new()).ok();
        let child_methods: Vec<_> =
            children.iter().filter_map(|&child| Some((child, method_for(child)?))).collect();
        let method = method_for(class);

        let model = self.project.model(spec)?;
        let mut children = Vec::new();
        for (child, child_method) in child_methods {
            let diff = code_diff::diff(self.project, &model, class, (child, config), warnings);
            children.push((diff, child_method));
        }
        Ok(Parent { class, method, children })
    }

    fn warn_of_ignored_flags(&self, method: &SelectionMethod, warnings: &mut Vec<Diagnostic>) {
        let ignored = |message| Diagnostic::new(Code::Ignored, None, message).help("leave it out");
        if self.flags.synthesis.is_some() && self.purposes.is_empty() {
            warnings.push(ignored("`--synthesis` applies only to `--purpose`"));
        }
        if !self.flags.weight.is_empty() && !matches!(method, SelectionMethod::Default) {
            warnings.push(ignored("`--weight` applies only to the default plan"));
        }
    }
}

/// Gives the classes in focus the built-in equality and hash, where the tests will call them.
fn declare_comparisons(
    spec: &mut Spec,
    focus: &[ClassId],
    method: &SelectionMethod,
    observing: &Observing,
) {
    let compares_pairs = matches!(method, SelectionMethod::Cover(Criterion::Pairs));
    for &class in focus {
        let is_data_type = spec.classes[class].data_type.is_some();
        if is_data_type && observing.uses_program_equality {
            spec.add_comparison(class, MethodMeaning::Equality);
        }
        if !is_data_type && compares_pairs {
            spec.add_comparison(class, MethodMeaning::Equality);
            spec.add_comparison(class, MethodMeaning::Hash);
        }
    }
}
