//! Inline instances of generic ADTs, such as `list (item)` and the tuple `(key, natural)`.
//!
//! An instance is a module that no text declares: a copy of the generic module, with the *actual*
//! sorts in place of the *formal* sorts of its parameters. There is one for each generic module and
//! list of actual sorts, so `list (item)` is the same sort wherever it is written.
//!
//! An instance gets its sorts at once, and is *finished* with its functions later. That is because
//! the module which mentions it may not yet have declared the operations of the actual sorts.

use pertinent_syntax::ast::{self, Modifier};
use pertinent_syntax::{Code, Diagnostic, Name, Span};

use super::parent::ModuleCopy;
use super::{ModuleOrigin, SourceId};
use crate::limits::INSTANCES;
use crate::{Module, ModuleId, SortId, SortRole, Spec, deep, library};

/// The most bytes of actual sorts that an instance's name spells out. Nested instances can double
/// the length at each level.
const LONGEST_ACTUALS: usize = 200;

/// What an inline instance is an instance of.
#[derive(Clone, Default, PartialEq, Eq, Hash)]
pub(super) struct Instantiation {
    pub generic: ModuleId,
    pub actuals: Vec<SortId>,
}

impl Spec {
    /// The generic source that declares a sort, or has its name, and that `module` may use: the
    /// project's, else the library's.
    pub(super) fn generic_declaring(&self, module: ModuleId, sort: &str) -> Option<SourceId> {
        let origin = self.scope(module).origin;
        let declarers = self.names.declarers.of_sort(sort).iter().copied();
        declarers.chain(self.source_named(sort, origin)).find(|&source| {
            let source = &self.names.sources[source];
            let is_in_reach =
                origin == ModuleOrigin::Project || source.origin == ModuleOrigin::Library;
            source.ast.modifier == Modifier::Generic && is_in_reach
        })
    }

    /// The sort `name (actuals)`, whose instance `module` then imports.
    pub(crate) fn inline_instance(
        &mut self,
        module: ModuleId,
        name: &str,
        actuals: Vec<SortId>,
        span: Span,
    ) -> Result<SortId, Diagnostic> {
        match self.generic_declaring(module, name) {
            Some(source) => self.instantiate_source(module, source, Some(name), actuals, span),
            None => Err(self.no_generic_sort(module, name, span)),
        }
    }

    fn no_generic_sort(&self, module: ModuleId, name: &str, span: Span) -> Diagnostic {
        let error =
            Diagnostic::new(Code::UnknownName, span, format!("there is no generic sort `{name}`"));
        let declarers = &self.names.declarers;

        let is_ordinary_sort =
            !self.sorts_named(module, name).is_empty() || !declarers.of_sort(name).is_empty();
        if is_ordinary_sort {
            return error.help(format!(
                "`{name}` takes no sorts; to put a tuple after it, write a comma first"
            ));
        }
        let generic_sorts =
            declarers.sort_names().filter(|sort| self.generic_declaring(module, sort).is_some());
        error
            .help("the library has `list`, `set`, `bag`, `map`, `option` and `pair`")
            .suggest(name, generic_sorts)
    }

    /// The sort of tuples with these components, whose instance `module` then imports.
    pub(crate) fn tuple(
        &mut self,
        module: ModuleId,
        components: &[SortId],
        span: Span,
    ) -> Result<SortId, Diagnostic> {
        let width = components.len();
        if width > library::TUPLE_WIDTH {
            let message =
                format!("a tuple has more components than the limit of {}", library::TUPLE_WIDTH);
            return Err(Diagnostic::new(Code::Limit, span, message)
                .help("group some of them, or use more places"));
        }

        // The library's files have only pairs, and each greater width is written on first use.
        let name = library::tuple_module(width);
        if !self.names.library.contains_key(&name) {
            let file = self.sources.add("<library>/tuples.coopn", &library::tuple_text(width));
            self.register(file, ModuleOrigin::Library);
        }
        self.instantiate_source(module, self.names.library[&name], None, components.to_vec(), span)
    }

    /// Has `module` import an instance of a generic source. Returns the instance's copy of the sort
    /// `sort_name`, or else of the first sort.
    fn instantiate_source(
        &mut self,
        module: ModuleId,
        source: SourceId,
        sort_name: Option<&str>,
        actuals: Vec<SortId>,
        span: Span,
    ) -> Result<SortId, Diagnostic> {
        let generic = self.instantiable_module(source, span)?;
        let generic_name = self.modules[generic].name.clone();
        let error = |message: String| Diagnostic::new(Code::Module, span, message);

        let formals = self.formal_sorts(generic).len();
        if formals != actuals.len() {
            let name = sort_name.unwrap_or(&generic_name);
            return Err(error(format!("`{name}` takes {formals} sorts, not {}", actuals.len()))
                .help("a tuple has brackets of its own, as in `list ((key, natural))`"));
        }
        let instance = self.instance(Instantiation { generic, actuals }, span);
        if instance == generic {
            return Err(
                error(format!("`{generic_name}` has too many instances")).help("use fewer sorts")
            );
        }
        self.import(module, instance);

        let mut declared = self.scope(generic).sort_names.iter();
        let generic_sort = match declared.find(|declared| Some(declared.name.as_str()) == sort_name)
        {
            Some(declared) => declared.sort,
            None => self.modules[generic].sorts[0],
        };
        let mut copy = self.copy_into_instance(instance);
        Ok(self.copied_sort(&mut copy, generic_sort))
    }

    /// The checked module of a generic source, if that is an ADT with a sort and is not being
    /// checked now.
    fn instantiable_module(
        &mut self,
        source: SourceId,
        span: Span,
    ) -> Result<ModuleId, Diagnostic> {
        let name = self.names.sources[source].ast.name.clone();
        let error = |message: String| Diagnostic::new(Code::Module, span, message);
        if self.names.in_progress.contains(&source) {
            return Err(error(format!(
                "`{name}` cannot be instantiated by a module that it needs"
            ))
            .help("inside it, write its sort with no arguments"));
        }

        if let Some(generic) = self.ensure_checked(source, span)
            && self.modules[generic].class.is_none()
            && !self.modules[generic].sorts.is_empty()
        {
            return Ok(generic);
        }
        Err(error(format!("`{name}` cannot be instantiated inline"))
            .help(format!("declare a module `.. As {name} (..);`")))
    }

    /// The sorts of all the parameters of a generic module, in order.
    fn formal_sorts(&self, generic: ModuleId) -> Vec<SortId> {
        let formals = self.scope(generic).formals.iter();
        formals.flat_map(|&formal| self.modules[formal].sorts.iter().copied()).collect()
    }

    /// The module for an instantiation, which is made if there is none yet.
    ///
    /// Once a limit is passed, the generic module itself stands in for a new instance. It has the
    /// sorts and functions that the instance would have, which is all that callers rely on.
    pub(super) fn instance(&mut self, instantiation: Instantiation, span: Span) -> ModuleId {
        let instance = match self.names.instances.get(&instantiation) {
            Some(&known) => known,
            None => {
                if self.names.instances.len() >= INSTANCES {
                    let message =
                        format!("generic sorts have more instances than the limit of {INSTANCES}");
                    self.give_up(span, message, "nest fewer generic sorts in one another");
                }
                if self.names.given_up {
                    return instantiation.generic;
                }
                self.new_instance(instantiation, span)
            }
        };

        if !self.scope(instance).finished {
            self.names.unfinished.push(instance);
        }
        instance
    }

    /// Makes the module for an instantiation, with its sorts but no functions yet.
    fn new_instance(&mut self, instantiation: Instantiation, span: Span) -> ModuleId {
        let actuals = || instantiation.actuals.iter().map(|&sort| &self.sorts[sort]);
        let mut listed = actuals().map(|sort| sort.name.as_str()).collect::<Vec<_>>().join(", ");
        if listed.len() > LONGEST_ACTUALS {
            listed = "..".to_owned();
        }
        let name = format!("{} ({listed})", self.modules[instantiation.generic].name);

        // An instance on a parameter's sort is as generic as the module that mentions it.
        let is_still_generic = actuals().any(|sort| {
            matches!(self.modules[sort.module].modifier, Modifier::Generic | Modifier::Parameter)
        });
        let modifier = if is_still_generic { Modifier::Generic } else { Modifier::Effective };

        let instance = self.new_module(
            Module { name, span, modifier, ..Module::default() },
            ModuleOrigin::Project,
        );
        self.scope_mut(instance).instance = Some(instantiation.clone());
        self.names.instances.insert(instantiation, instance);

        let mut copy = self.copy_into_instance(instance);
        self.copy_sorts(&mut copy);
        for sort in self.modules[instance].sorts.clone() {
            let sort = &mut self.sorts[sort];
            sort.name = match sort.role {
                Some(SortRole::Tuple) => format!("({listed})"),
                _ => format!("{} ({listed})", sort.name),
            };
        }
        instance
    }

    /// The copy of a generic module into its instance, as if by an `As` clause with nothing after
    /// it. It maps the formal sorts, and any sorts that the instance has by now.
    fn copy_into_instance(&self, instance: ModuleId) -> ModuleCopy {
        let Instantiation { generic, actuals } =
            self.scope(instance).instance.clone().unwrap_or_default();
        let name =
            Name { text: self.modules[generic].name.clone(), span: self.modules[instance].span };
        let mut copy =
            ModuleCopy::new(generic, instance, ast::ParentClause::new(name, Some(Vec::new())));

        copy.sorts.extend(self.formal_sorts(generic).into_iter().zip(actuals));
        for (&original, &copied) in
            self.modules[generic].sorts.iter().zip(&self.modules[instance].sorts)
        {
            copy.sorts.insert(original, copied);
        }
        copy
    }

    /// Gives a module its functions and equations, if it is an inline instance that lacks them.
    pub(super) fn finish_instance(&mut self, instance: ModuleId) {
        let scope = self.scope_mut(instance);
        if scope.instance.is_none() || scope.finished {
            return;
        }
        // This is set first, since copying the equations may come back to this instance.
        scope.finished = true;

        let mut copy = self.copy_into_instance(instance);
        self.copy_functions(&mut copy);
        self.settle_shapes(instance);
        deep(|| self.copy_equations(&mut copy));
        self.adopt_equalities(instance);
    }

    /// Finishes the instances that are waiting, and shows `module` all that they bring.
    pub(crate) fn finish_instances(&mut self, module: ModuleId) {
        // Finishing one instance may make others.
        let mut finished = Vec::new();
        while !self.names.unfinished.is_empty() {
            for instance in std::mem::take(&mut self.names.unfinished) {
                self.finish_instance(instance);
                finished.push(instance);
            }
        }

        // An instance may have been imported before it had all its imports, so each is imported
        // again, the innermost first.
        for importer in finished.into_iter().rev().chain([module]) {
            for imported in self.scope(importer).imports.clone() {
                if self.scope(imported).instance.is_some() {
                    self.import(importer, imported);
                }
            }
        }
    }
}
