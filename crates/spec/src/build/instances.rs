//! Inline instances of generic ADTs, such as `list (item)`: one for each generic module and actual sorts.
//!
//! An instance gets its sorts at once and its functions later, because the module that mentions it may not
//! yet have declared the operations of the actual sorts.

use pertinent_syntax::ast::{self, Modifier};
use pertinent_syntax::{Code, Diagnostic, Name, Span};

use super::parent::Copy;
use crate::limits::INSTANCES;
use crate::{Module, ModuleId, Role, SortId, Spec, deep};

impl Spec {
    /// The generic source that declares a sort: the project's, else the library's.
    pub(super) fn generic_declaring(&self, module: ModuleId, sort: &str) -> Option<usize> {
        let generic = |source: &usize| {
            let source = &self.names.sources[*source];
            source.ast.modifier == Modifier::Generic
                && (source.library || !self.scope(module).library)
        };
        let by_module_name = self.source_named(sort, self.scope(module).library);
        self.names.declarers.of_sort(sort).iter().copied().chain(by_module_name).find(generic)
    }

    /// The sort `name (actuals)`.
    pub(crate) fn inline_instance(
        &mut self,
        module: ModuleId,
        name: &str,
        actuals: Vec<SortId>,
        span: Span,
    ) -> Result<SortId, Diagnostic> {
        let Some(source) = self.generic_declaring(module, name) else {
            let error = Diagnostic::new(
                Code::UnknownName,
                span,
                format!("there is no generic sort `{name}`"),
            );
            let generic = self
                .names
                .declarers
                .sort_names()
                .filter(|other| self.generic_declaring(module, other).is_some());
            return Err(
                if self.sorts_named(module, name).is_empty()
                    && self.names.declarers.of_sort(name).is_empty()
                {
                    error
                        .help("the library has `list`, `set`, `bag`, `map`, `option` and `pair`")
                        .suggest(name, generic)
                } else {
                    error.help(format!(
                        "`{name}` takes no sorts; to put a tuple after it, write a comma first"
                    ))
                },
            );
        };
        self.instance_of_source(module, source, Some(name), actuals, span)
    }

    pub(super) fn instance_of_source(
        &mut self,
        module: ModuleId,
        source: usize,
        name: Option<&str>,
        actuals: Vec<SortId>,
        span: Span,
    ) -> Result<SortId, Diagnostic> {
        let error =
            |message: String, help: &str| Diagnostic::new(Code::Module, span, message).help(help);
        let generic_name = self.names.sources[source].ast.name.clone();
        if self.names.reading.contains(&source) {
            return Err(error(
                format!("`{generic_name}` cannot be instantiated by a module that it needs"),
                "inside it, write its sort with no arguments",
            ));
        }
        let generic = self.ensure(source, span).filter(|&generic| {
            self.modules[generic].class.is_none() && !self.modules[generic].sorts.is_empty()
        });
        let Some(generic) = generic else {
            return Err(error(
                format!("`{generic_name}` cannot be instantiated inline"),
                &format!("declare a module `.. As {generic_name} (..);`"),
            ));
        };
        let formals = self.formal_sorts(generic).len();
        if formals != actuals.len() {
            let message = format!(
                "`{}` takes {formals} sorts, not {}",
                name.unwrap_or(&generic_name),
                actuals.len()
            );
            return Err(error(
                message,
                "a tuple has brackets of its own, as in `list ((key, natural))`",
            ));
        }
        let instance = self.instance(generic, actuals, span);
        if instance == generic {
            return Err(error(
                format!("`{generic_name}` has too many instances"),
                "use fewer sorts",
            ));
        }
        self.import(module, instance);
        let named = self
            .scope(generic)
            .sort_names
            .iter()
            .find(|(own, ..)| Some(own.as_str()) == name)
            .map(|&(_, sort, _)| sort);
        let mut copy = self.copy_into_instance(instance);
        Ok(self.copied_sort(&mut copy, named.unwrap_or(self.modules[generic].sorts[0])))
    }

    fn formal_sorts(&self, generic: ModuleId) -> Vec<SortId> {
        self.scope(generic)
            .formals
            .iter()
            .flat_map(|&formal| self.modules[formal].sorts.iter().copied())
            .collect()
    }

    pub(super) fn instance(
        &mut self,
        generic: ModuleId,
        actuals: Vec<SortId>,
        span: Span,
    ) -> ModuleId {
        let key = (generic, actuals);
        let known = self.names.instances.get(&key).copied();
        if known.is_none() && self.names.instances.len() >= INSTANCES {
            let message =
                format!("generic sorts have more instances than the limit of {INSTANCES}");
            self.give_up(span, message, "nest fewer generic sorts in one another");
        }
        let instance = match known {
            Some(instance) => instance,
            // It has the sorts and functions that an instance would have, which is all that callers rely on.
            None if self.names.given_up => return generic,
            None => self.new_instance(key, span),
        };
        if !self.scope(instance).finished {
            self.names.unfinished.push(instance);
        }
        instance
    }

    fn new_instance(
        &mut self,
        (generic, actuals): (ModuleId, Vec<SortId>),
        span: Span,
    ) -> ModuleId {
        let listed = actuals
            .iter()
            .map(|&sort| self.sorts[sort].name.as_str())
            .collect::<Vec<_>>()
            .join(", ");
        let listed = if listed.len() > 200 { "..".to_owned() } else { listed };
        let name = format!("{} ({listed})", self.modules[generic].name);
        // An instance on a parameter's sort is as generic as the module that mentions it.
        let abstracted = actuals.iter().any(|&sort| {
            matches!(
                self.modules[self.sorts[sort].module].modifier,
                Modifier::Generic | Modifier::Parameter
            )
        });
        let modifier = if abstracted { Modifier::Generic } else { Modifier::Effective };
        let instance = self.new_module(Module { name, span, modifier, ..Module::default() }, false);
        self.scope_mut(instance).instance = Some((generic, actuals.clone()));
        self.names.instances.insert((generic, actuals), instance);
        let mut copy = self.copy_into_instance(instance);
        self.copy_sorts(&mut copy);
        for sort in self.modules[instance].sorts.clone() {
            let sort = &mut self.sorts[sort];
            sort.name = if sort.role == Some(Role::Tuple) {
                format!("({listed})")
            } else {
                format!("{} ({listed})", sort.name)
            };
        }
        instance
    }

    fn copy_into_instance(&self, instance: ModuleId) -> Copy {
        let (generic, actuals) = self.scope(instance).instance.clone().unwrap_or_default();
        let name =
            Name { text: self.modules[generic].name.clone(), span: self.modules[instance].span };
        let (morphism, renames, redefined, undefined) = Default::default();
        let clause = ast::Parent {
            name,
            actuals: Some(Vec::new()),
            morphism,
            renames,
            redefined,
            undefined,
        };
        let mut copy = Copy::new(generic, instance, clause);
        copy.sorts.extend(self.formal_sorts(generic).into_iter().zip(actuals));
        copy.sorts.extend(
            self.modules[generic]
                .sorts
                .iter()
                .copied()
                .zip(self.modules[instance].sorts.iter().copied()),
        );
        copy
    }

    /// Gives an instance its functions and equations, unless it has them.
    pub(super) fn finish_instance(&mut self, instance: ModuleId) {
        if self.scope(instance).instance.is_none()
            || std::mem::replace(&mut self.scope_mut(instance).finished, true)
        {
            return;
        }
        let mut copy = self.copy_into_instance(instance);
        self.copy_functions(&mut copy);
        self.settle_shapes(instance);
        deep(|| self.copy_equations(&mut copy));
        self.adopt_equalities(instance);
    }

    /// Finishes the instances that are waiting, and shows `module` all that they bring.
    pub(crate) fn finish_instances(&mut self, module: ModuleId) {
        let mut finished = Vec::new();
        while !self.names.unfinished.is_empty() {
            for instance in std::mem::take(&mut self.names.unfinished) {
                self.finish_instance(instance);
                finished.push(instance);
            }
        }
        // An instance may have imported another before that one had imports of its own.
        for owner in finished.into_iter().rev().chain([module]) {
            for imported in self.scope(owner).imports.clone() {
                if self.scope(imported).instance.is_some() {
                    self.import(owner, imported);
                }
            }
        }
    }
}
