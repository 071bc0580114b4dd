//! Reads the flags that choose how tests are selected: `--where` or `--cover`, with `--unfold` and
//! `--boundaries`.

use pertinent_binding::PlanConfig;
use pertinent_select::{Hypothesis, Splitting};
use pertinent_session::InputErrors;
use pertinent_session::strategy::SelectionMethod;
use pertinent_spec::{ClassId, FunctionId, Spec};
use pertinent_syntax::{Code, Diagnostic};

use super::{SelectionFlags, Setting};
use crate::output::bad_input;

impl SelectionFlags {
    /// How to select tests for the classes of `focus`, if there are no purposes.
    pub(super) fn method(
        &self,
        plan: &PlanConfig,
        spec: &mut Spec,
        focus: &[ClassId],
        warnings: &mut Vec<Diagnostic>,
    ) -> Result<SelectionMethod, InputErrors> {
        let splitting = self.splitting(plan, spec)?;
        let (data_types, classes): (Vec<ClassId>, Vec<ClassId>) =
            focus.iter().partition(|&&class| spec.classes[class].data_type.is_some());

        if let Some((source_name, constraint)) = self.constraint(plan) {
            if classes.is_empty() && !data_types.is_empty() {
                let message = "`--where` is for classes, and the focus has only data types";
                return Err(
                    bad_input(message, "use `--cover axioms`, `size=N` or `terms=N`").into()
                );
            }
            let file = spec.sources.add(source_name, constraint);
            let hypothesis = Hypothesis::read(spec, spec.sources.whole(file), &classes)?;
            return Ok(SelectionMethod::Where(hypothesis, splitting));
        }

        let method = match self.criterion(plan) {
            Some(setting) => {
                let message = format!("there is no criterion `{}`", setting.text);
                let criterion =
                    setting.text.parse().map_err(|help: String| setting.error(message, help))?;
                SelectionMethod::Cover(criterion)
            }
            None => SelectionMethod::Default,
        };

        let asks_to_split = splitting.boundaries || splitting.unfolding.opens_anything();
        let can_split = !data_types.is_empty() && matches!(method, SelectionMethod::Cover(_));
        if asks_to_split && !can_split {
            let message = "`--unfold` and `--boundaries` apply only to `--where`";
            let warning = Diagnostic::new(Code::Ignored, None, message)
                .help("the default plan reaches cases and boundaries by itself");
            warnings.push(warning);
        }
        Ok(method)
    }

    /// The text of `--where` or of the plan's `where`, after the name under which errors show it.
    fn constraint<'a>(&'a self, plan: &'a PlanConfig) -> Option<(String, &'a str)> {
        if self.chooses_method() {
            Some(("<--where>".to_owned(), self.constraint.as_deref()?))
        } else {
            Some((format!("<plans.{}.where>", plan.name), plan.constraint.as_deref()?))
        }
    }

    /// How finely conditions are split into cases. The flags add to what the plan says.
    pub(super) fn splitting(
        &self,
        plan: &PlanConfig,
        spec: &Spec,
    ) -> Result<Splitting, Diagnostic> {
        let boundaries = self.boundaries || plan.boundaries;
        let mut splitting = Splitting { boundaries, ..Splitting::default() };
        let planned = plan.unfold.iter().map(Setting::of_plan);
        for setting in planned.chain(self.unfold.iter().map(Setting::of_flag)) {
            add_unfolding(spec, setting, &mut splitting)?;
        }
        Ok(splitting)
    }
}

/// Adds a setting of the form `N` or `OPERATION=N` to a splitting.
fn add_unfolding(
    spec: &Spec,
    setting: Setting,
    splitting: &mut Splitting,
) -> Result<(), Diagnostic> {
    let (name, depth) = match setting.text.rsplit_once('=') {
        Some((name, depth)) => (Some(name.trim()), depth),
        None => (None, setting.text),
    };
    let Ok(depth) = depth.trim().parse() else {
        return Err(setting.error(
            format!("cannot unfold `{}`", setting.text),
            "give a depth, as in `1`, or an operation with one, as in `length=2`",
        ));
    };
    let Some(name) = name else {
        splitting.unfolding.depth = depth;
        return Ok(());
    };

    // A name may be overloaded, and then stands for each of its operations.
    let operations = || spec.functions.ids().filter(|&id| !spec.functions[id].generator);
    let named: Vec<FunctionId> =
        operations().filter(|&id| spec.functions[id].name() == name).collect();
    if named.is_empty() {
        let message = format!("there is no operation `{name}` to unfold");
        return Err(setting
            .error(message, "name one that the specification uses")
            .suggest(name, operations().map(|id| spec.functions[id].name())));
    }
    splitting.unfolding.operations.extend(named.into_iter().map(|id| (id, depth)));
    Ok(())
}
