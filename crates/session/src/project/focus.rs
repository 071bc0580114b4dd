//! Decides the *focus* of a command: the classes and data types that its tests are for.

use pertinent_binding::data_module;
use pertinent_select::SelectionOptions;
use pertinent_select::data::has_axioms;
use pertinent_spec::{ClassId, ModuleId, Spec};
use pertinent_syntax::ast::Modifier;
use pertinent_syntax::{Code, Diagnostic, listing};

use super::Project;

/// The default for `--max-calls`. A run of this many calls takes about a second on a small class.
pub const MAX_CALLS: usize = 20_000;

impl Project {
    /// Makes a data type of each named module that is not bound, so that it can be in focus. If
    /// there are no names, no classes and no binding, it does that for every module with axioms.
    pub fn declare_focus(&self, spec: &mut Spec, names: &[String]) -> Result<(), Diagnostic> {
        for refused in spec.refused.iter().filter(|refused| names.contains(&refused.name)) {
            let namesake = data_module(spec, &refused.name);
            if namesake.is_none_or(|module| !spec.modules[module].in_project) {
                return Err(refused.error.clone());
            }
        }

        let takes_all = names.is_empty()
            && self.config.bind.is_empty()
            && spec.concrete_classes().next().is_none();
        let is_wanted = |id: ModuleId| {
            let module = &spec.modules[id];
            if takes_all {
                module.in_project && module.modifier == Modifier::Effective && has_axioms(spec, id)
            } else {
                names.contains(&module.name)
            }
        };
        let can_become_data_type = |id: ModuleId| {
            let name = &spec.modules[id].name;
            data_module(spec, name) == Some(id) && spec.class_named(name).is_none()
        };
        let modules: Vec<ModuleId> =
            spec.modules.ids().filter(|&id| is_wanted(id) && can_become_data_type(id)).collect();
        self.config.declare_data_types(spec, &modules)
    }

    /// The options of a selection that has no flags but `--focus`.
    pub fn options(
        &self,
        spec: &mut Spec,
        focus: &[String],
    ) -> Result<SelectionOptions, Diagnostic> {
        self.declare_focus(spec, focus)?;
        Ok(SelectionOptions {
            focus: self.focus(spec, focus)?,
            scope: self.config.offer(spec),
            seed: 0,
            max_calls: MAX_CALLS,
            observing: Default::default(),
        })
    }

    /// The named classes. With no names it is those that are bound, or all if none are. Each class
    /// comes after those that it needs.
    pub fn focus(&self, spec: &Spec, names: &[String]) -> Result<Vec<ClassId>, Diagnostic> {
        if names.is_empty() {
            return Ok(self.config.implemented(spec));
        }

        let mut classes: Vec<ClassId> = spec.concrete_classes().chain(spec.data_types()).collect();
        let known: Vec<&String> = classes.iter().map(|&class| &spec.classes[class].name).collect();
        if let Some(name) = names.iter().find(|name| !known.contains(name)) {
            let message = format!("`--focus {name}` names no class that can have objects");
            return Err(Diagnostic::new(Code::UnknownName, None, message)
                .help(format!("the classes are {}", listing(&known)))
                .suggest(name, known));
        }
        classes.retain(|&class| names.contains(&spec.classes[class].name));
        Ok(classes)
    }
}
