//! What each module can see, and which functions, sorts and objects it can therefore use.
//!
//! Importing is transitive: a module sees all that its imports see. Of a module that it sees, it
//! can use what is public. A CASL specification can hide and rename what it imports, so it lists
//! what it can name in a [`CaslSignature`] instead.

use pertinent_syntax::ast::{NotationPart, keywords};
use rustc_hash::{FxHashMap, FxHashSet};

use super::ModuleOrigin;
use super::instances::Instantiation;
use super::sort_names::SortName;
use super::visibility::ModuleSet;
use crate::read::Fixities;
use crate::{FunctionId, ModuleId, ObjectId, SortId, Spec};

/// What is known of one module beyond its declarations.
#[derive(Default)]
pub(crate) struct ModuleScope {
    /// The module itself, and the modules that it imports, directly or not.
    pub(super) visible: ModuleSet,
    /// The modules that it imports directly.
    pub(super) imports: Vec<ModuleId>,
    /// The classes that it inherits from, directly or not. It can use their private sorts and
    /// operations too.
    ancestors: ModuleSet,
    /// The parameter modules, if it is generic.
    pub(super) formals: Vec<ModuleId>,
    /// What it is an instance of, if it is an inline instance.
    pub(super) instance: Option<Instantiation>,
    /// The names that it gives to sorts, aliases included.
    pub(super) sort_names: Vec<SortName>,
    /// The sort of each variable that it declares under `Where`.
    pub(crate) variables: FxHashMap<String, SortId>,
    pub(super) origin: ModuleOrigin,
    /// Whether a parent or a parameter is missing, so that any further error may only follow from
    /// that.
    pub(super) damaged: bool,
    /// Whether its functions have all their equations.
    pub(crate) finished: bool,
    /// What it can name, if it is a CASL specification.
    pub(crate) signature: Option<CaslSignature>,
}

/// What a CASL specification can name, beside the booleans. It may be less than its imports
/// declare.
#[derive(Clone, Default)]
pub(crate) struct CaslSignature {
    pub sorts: FxHashSet<SortId>,
    pub functions: FxHashSet<FunctionId>,
    pub fixities: Fixities,
}

impl ModuleScope {
    /// The scope of a module that imports nothing yet.
    pub(super) fn new(module: ModuleId, origin: ModuleOrigin) -> ModuleScope {
        ModuleScope { visible: ModuleSet::of(module), origin, ..ModuleScope::default() }
    }

    pub(crate) fn sees(&self, module: ModuleId) -> bool {
        self.visible.contains(module)
    }
}

impl Spec {
    pub(crate) fn scope(&self, module: ModuleId) -> &ModuleScope {
        &self.names.scopes[module.0 as usize]
    }

    pub(super) fn scope_mut(&mut self, module: ModuleId) -> &mut ModuleScope {
        &mut self.names.scopes[module.0 as usize]
    }

    pub(super) fn is_library(&self, module: ModuleId) -> bool {
        self.scope(module).origin == ModuleOrigin::Library
    }

    /// Makes `imported`, and all that it sees by now, visible in `module`.
    pub(super) fn import(&mut self, module: ModuleId, imported: ModuleId) {
        if module == imported {
            return;
        }
        // The set is taken out, since both scopes lie in one vector.
        let mut visible = std::mem::take(&mut self.scope_mut(module).visible);
        visible.add_all(&self.scope(imported).visible);

        let scope = self.scope_mut(module);
        scope.visible = visible;
        if !scope.imports.contains(&imported) {
            scope.imports.push(imported);
        }
    }

    /// Imports a parent class, with its private sorts and operations.
    pub(super) fn import_ancestor(&mut self, module: ModuleId, parent: ModuleId) {
        self.import(module, parent);
        let mut ancestors = ModuleSet::of(parent);
        ancestors.add_all(&self.scope(parent).ancestors);
        self.scope_mut(module).ancestors.add_all(&ancestors);
    }

    /// Whether `module` can use a declaration of `owner`, which is `public` or not.
    pub(super) fn can_use(&self, module: ModuleId, owner: ModuleId, public: bool) -> bool {
        let scope = self.scope(module);
        if !scope.sees(owner) {
            return false;
        }
        if public || owner == module || scope.ancestors.contains(owner) {
            return true;
        }

        // Tests may spell the private values of a project's module, but the library's values stay
        // behind their literals.
        let is_test = self.names.outermost == Some(module);
        is_test && self.modules[owner].sorts.iter().all(|&sort| self.sorts[sort].role.is_none())
    }

    fn can_apply(&self, module: ModuleId, id: FunctionId) -> bool {
        let function = &self.functions[id];
        match &self.scope(module).signature {
            Some(signature) => {
                signature.functions.contains(&id) || function.module == self.booleans_module()
            }
            None => self.can_use(module, function.module, function.public),
        }
    }

    /// The functions that have a keyword and that `module` can use. This includes the functions
    /// that an instance lacks, so that an error can say why.
    pub(crate) fn functions_with(
        &self,
        module: ModuleId,
        keyword: &str,
    ) -> impl Iterator<Item = FunctionId> {
        let visible = &self.scope(module).visible;
        let declared = self.names.keywords.get(keyword).into_iter();
        declared
            .flat_map(|functions| functions.within(visible))
            .copied()
            .filter(move |&function| self.can_apply(module, function))
    }

    /// The first function that has a keyword, in any module. It explains why a module cannot use
    /// the keyword.
    pub(crate) fn any_function_with(&self, keyword: &str) -> Option<FunctionId> {
        self.names.keywords.get(keyword)?.all().next().copied()
    }

    /// The function that a module itself has with this notation and these sorts.
    pub(super) fn function_of_module(
        &self,
        module: ModuleId,
        notation: &[NotationPart],
        arguments: &[SortId],
        result: SortId,
    ) -> Option<FunctionId> {
        let first_keyword = keywords(notation).next().unwrap_or_default();
        self.functions_with(module, first_keyword).find(|&function| {
            let function = &self.functions[function];
            function.module == module
                && function.notation == notation
                && function.arguments == arguments
                && function.result == result
        })
    }

    /// The public functions that a module declares or imports, those of the booleans included.
    pub fn visible_functions(&self, module: ModuleId) -> Vec<FunctionId> {
        let is_offered = |&id: &FunctionId| {
            let function = &self.functions[id];
            function.public && function.lacks.is_none() && self.can_apply(module, id)
        };
        let owners = self.modules.ids().filter(|&owner| self.scope(module).sees(owner));
        owners
            .flat_map(|owner| self.modules[owner].functions.iter().copied())
            .filter(is_offered)
            .collect()
    }

    /// The keywords of all the functions that a module can use, in no particular order.
    pub(crate) fn keywords(&self, module: ModuleId) -> impl Iterator<Item = &str> {
        let all = self.names.keywords.keys().map(String::as_str);
        all.filter(move |keyword| self.functions_with(module, keyword).next().is_some())
    }

    /// Whether a word is a static object or a keyword of some function, in any module.
    pub fn declares(&self, word: &str) -> bool {
        self.names.keywords.contains_key(word) || self.names.objects.contains_key(word)
    }

    /// The sorts of every module that a module sees, less any that its CASL signature hides.
    pub fn visible_sorts(&self, module: ModuleId) -> impl Iterator<Item = SortId> {
        let scope = self.scope(module);
        let can_be_named = move |sort: &SortId| match &scope.signature {
            Some(signature) => signature.sorts.contains(sort) || *sort == self.boolean,
            None => true,
        };
        self.names.all_sorts.within(&scope.visible).copied().filter(can_be_named)
    }

    /// The static object of this name, if a module sees its class.
    pub(crate) fn static_object(&self, module: ModuleId, name: &str) -> Option<ObjectId> {
        let object = *self.names.objects.get(name)?;
        let class = &self.classes[self.objects[object].class];
        self.scope(module).sees(class.module).then_some(object)
    }
}
