//! What each module can see, and the sort that a sort expression stands for there.

use pertinent_syntax::ast::SortExpr;
use pertinent_syntax::{Code, Diagnostic, Name, listing};
use rustc_hash::{FxHashMap, FxHashSet};

use super::visibility::{ByModule, ModuleSet};
use crate::read::Fixity;
use crate::{FunctionId, ModuleId, ObjectId, SortId, Spec, library};

#[derive(Default)]
pub(crate) struct Scope {
    /// The modules that are imported, directly or not.
    visible: ModuleSet,
    pub(super) imports: Vec<ModuleId>,
    /// Parent classes, whose private sorts and operations are visible too.
    ancestors: ModuleSet,
    /// The parameter modules of a generic module.
    pub(super) formals: Vec<ModuleId>,
    /// For an inline instance: its generic module and actual sorts.
    pub(super) instance: Option<(ModuleId, Vec<SortId>)>,
    /// The module's own names for sorts, aliases included.
    pub(super) sort_names: Vec<(String, SortId, bool)>,
    pub(crate) variables: FxHashMap<String, SortId>,
    pub(super) library: bool,
    /// A parent or parameter is missing, so that any further error may be an echo.
    pub(super) damaged: bool,
    /// Its functions have all their equations.
    pub(crate) finished: bool,
    pub(crate) signature: Option<Signature>,
}

/// What a CASL specification can name, beside the booleans. It may be less than its imports declare.
#[derive(Clone, Default)]
pub(crate) struct Signature {
    pub sorts: FxHashSet<SortId>,
    pub functions: FxHashSet<FunctionId>,
    pub fixities: FxHashMap<String, Fixity>,
}

pub(super) struct SortName {
    module: ModuleId,
    sort: SortId,
    public: bool,
}

impl Scope {
    pub(super) fn of(module: ModuleId, library: bool) -> Scope {
        Scope { visible: ModuleSet::of(module), library, ..Scope::default() }
    }

    pub(crate) fn sees(&self, module: ModuleId) -> bool {
        self.visible.contains(module)
    }
}

impl Spec {
    pub(crate) fn scope(&self, module: ModuleId) -> &Scope {
        &self.names.scopes[module.0 as usize]
    }

    pub(super) fn scope_mut(&mut self, module: ModuleId) -> &mut Scope {
        &mut self.names.scopes[module.0 as usize]
    }

    /// Makes `other`, and all that it sees, visible in `module`.
    pub(super) fn import(&mut self, module: ModuleId, other: ModuleId) {
        if module == other {
            return;
        }
        let mut visible = std::mem::take(&mut self.scope_mut(module).visible);
        visible.add_all(&self.scope(other).visible);
        let scope = self.scope_mut(module);
        scope.visible = visible;
        if !scope.imports.contains(&other) {
            scope.imports.push(other);
        }
    }

    /// Imports a parent class, with its private sorts and operations.
    pub(super) fn import_ancestor(&mut self, module: ModuleId, parent: ModuleId) {
        self.import(module, parent);
        let mut ancestors = ModuleSet::of(parent);
        ancestors.add_all(&self.scope(parent).ancestors);
        self.scope_mut(module).ancestors.add_all(&ancestors);
    }

    fn can_use(&self, module: ModuleId, owner: ModuleId, public: bool) -> bool {
        let scope = self.scope(module);
        // Tests may spell the private values of a project's module, but the library's stay behind their literals.
        let open_to_tests = || {
            self.names.outermost == Some(module)
                && self.modules[owner].sorts.iter().all(|&sort| self.sorts[sort].role.is_none())
        };
        scope.sees(owner)
            && (public || owner == module || scope.ancestors.contains(owner) || open_to_tests())
    }

    /// The functions with a keyword that `module` can use, those that an instance cannot offer included.
    pub(crate) fn functions_with(
        &self,
        module: ModuleId,
        keyword: &str,
    ) -> impl Iterator<Item = FunctionId> {
        let visible = &self.scope(module).visible;
        let known = self
            .names
            .keywords
            .get(keyword)
            .into_iter()
            .flat_map(|all| all.within(visible))
            .copied();
        known.filter(move |&function| self.can_apply(module, function))
    }

    fn can_apply(&self, module: ModuleId, id: FunctionId) -> bool {
        let function = &self.functions[id];
        match &self.scope(module).signature {
            Some(signature) => {
                signature.functions.contains(&id)
                    || function.module == self.sorts[self.boolean].module
            }
            None => self.can_use(module, function.module, function.public),
        }
    }

    /// The public functions that a module declares or imports, those of the booleans included.
    pub fn visible_functions(&self, module: ModuleId) -> Vec<FunctionId> {
        let owners = self.modules.ids().filter(|&owner| self.scope(module).sees(owner));
        let all = owners.flat_map(|owner| self.modules[owner].functions.iter().copied());
        all.filter(|&id| {
            self.functions[id].public
                && self.functions[id].lacks.is_none()
                && self.can_apply(module, id)
        })
        .collect()
    }

    pub(crate) fn keywords(&self, module: ModuleId) -> impl Iterator<Item = &str> {
        self.names
            .keywords
            .keys()
            .map(String::as_str)
            .filter(move |keyword| self.functions_with(module, keyword).next().is_some())
    }

    /// Is this word a static object, or a keyword of some function?
    pub fn declares(&self, word: &str) -> bool {
        self.names.keywords.contains_key(word) || self.names.objects.contains_key(word)
    }

    /// A function with this keyword that `module` cannot use.
    pub(crate) fn hidden_function(&self, keyword: &str) -> Option<FunctionId> {
        self.names.keywords.get(keyword)?.all().next().copied()
    }

    pub fn visible_sorts(&self, module: ModuleId) -> impl Iterator<Item = SortId> {
        let scope = self.scope(module);
        let is_named = move |sort: &SortId| {
            scope
                .signature
                .as_ref()
                .is_none_or(|own| own.sorts.contains(sort) || *sort == self.boolean)
        };
        self.names.all_sorts.within(&scope.visible).copied().filter(is_named)
    }

    pub(crate) fn static_object(&self, module: ModuleId, name: &str) -> Option<ObjectId> {
        let object = *self.names.objects.get(name)?;
        self.scope(module).sees(self.classes[self.objects[object].class].module).then_some(object)
    }

    pub(super) fn name_sort(&mut self, module: ModuleId, name: &Name, sort: SortId, public: bool) {
        let own = self.visible_sort_names(module, &name.text).find(|named| named.module == module);
        if let Some(first) = own.map(|named| named.sort) {
            if first != sort {
                let error = Diagnostic::new(
                    Code::Duplicate,
                    name.span,
                    format!("sort `{}` is declared twice", name.text),
                );
                self.report(
                    module,
                    error.help("delete one, or `Rename` the one that is inherited"),
                );
            }
            return;
        }
        self.scope_mut(module).sort_names.push((name.text.clone(), sort, public));
        self.names
            .sorts
            .entry(name.text.clone())
            .or_default()
            .insert(module, SortName { module, sort, public });
    }

    fn visible_sort_names(&self, module: ModuleId, name: &str) -> impl Iterator<Item = &SortName> {
        let visible = &self.scope(module).visible;
        self.names.sorts.get(name).into_iter().flat_map(|all| all.within(visible))
    }

    /// The nearest sorts of a name: the module's own, else those that it imports itself, else any it sees.
    pub(super) fn sorts_named(&self, module: ModuleId, name: &str) -> Vec<SortId> {
        let usable = self
            .visible_sort_names(module, name)
            .filter(|named| self.can_use(module, named.module, named.public));
        let distance = |named: &SortName| {
            let in_library = !self.modules[named.module].in_project;
            (
                named.module != module,
                !self.scope(module).imports.contains(&named.module),
                in_library,
            )
        };
        let usable: Vec<&SortName> = usable.collect();
        let nearest = usable.iter().map(|named| distance(named)).min();
        let mut sorts: Vec<SortId> = usable
            .iter()
            .filter(|named| Some(distance(named)) == nearest)
            .map(|named| named.sort)
            .collect();
        sorts.dedup();
        sorts
    }

    /// The sorts that a name stands for outside any module, as in `pertinent.toml`.
    pub fn sorts_called(&self, name: &str) -> Vec<SortId> {
        let aliases =
            self.names.sorts.get(name).into_iter().flat_map(ByModule::all).map(|named| named.sort);
        let spaceless = |text: &str| text.replace(' ', "");
        let mut sorts: Vec<SortId> = self
            .sorts
            .ids()
            .filter(|&sort| spaceless(&self.sorts[sort].name) == spaceless(name))
            .chain(aliases)
            .collect();
        sorts.sort();
        sorts.dedup();
        sorts
    }

    pub(super) fn resolve_sorts(
        &mut self,
        module: ModuleId,
        sorts: &[SortExpr],
    ) -> Result<Vec<SortId>, Diagnostic> {
        sorts.iter().map(|sort| self.resolve_sort(module, sort)).collect()
    }

    pub(super) fn resolve_sort(
        &mut self,
        module: ModuleId,
        sort: &SortExpr,
    ) -> Result<SortId, Diagnostic> {
        let arguments = self.resolve_sorts(module, &sort.arguments)?;
        let name = match &sort.name {
            None => return self.tuple(module, &arguments, sort.span),
            Some(name) if !arguments.is_empty() => {
                return self.inline_instance(module, name, arguments, sort.span);
            }
            Some(name) => name,
        };
        match self.sorts_named(module, name)[..] {
            [found] => Ok(found),
            [] => self
                .sort_of_module(module, name)
                .ok_or_else(|| self.unknown_sort(module, name, sort)),
            ref several => {
                let owners = listing(
                    several.iter().map(|&sort| &self.modules[self.sorts[sort].module].name),
                );
                Err(Diagnostic::new(
                    Code::Ambiguous,
                    sort.span,
                    format!("`{name}` is a sort of {owners}"),
                )
                .help("`Use` only the one that is meant, or rename the other"))
            }
        }
    }

    /// A visible module with one sort stands for that sort.
    fn sort_of_module(&self, module: ModuleId, name: &str) -> Option<SortId> {
        let owner = self
            .scope(module)
            .imports
            .iter()
            .chain([&module])
            .find(|&&other| self.modules[other].name == name)?;
        match self.modules[*owner].sorts[..] {
            [sort] => Some(sort),
            _ => None,
        }
    }

    fn unknown_sort(&self, module: ModuleId, name: &str, sort: &SortExpr) -> Diagnostic {
        let error =
            Diagnostic::new(Code::UnknownName, sort.span, format!("there is no sort `{name}`"));
        if self.names.given_up || self.names.poisoned.contains(name) {
            return error;
        }
        let hidden = self
            .names
            .sorts
            .get(name)
            .into_iter()
            .flat_map(ByModule::all)
            .find(|named| !named.public);
        if let Some(owner) = hidden.map(|named| &self.modules[named.module].name) {
            return error.help(format!(
                "it is private to `{owner}`; declare it in that module's `Interface`"
            ));
        }
        if self.generic_declaring(module, name).is_some() {
            let example =
                if matches!(name, "map" | "pair") { "string, natural" } else { "natural" };
            return error.help(format!("say what it holds, as in `{name} ({example})`"));
        }
        let usual = match name.to_lowercase().as_str() {
            "int" | "long" | "number" => Some("integer"),
            "nat" | "uint" | "unsigned" => Some("natural"),
            "bool" => Some("boolean"),
            "str" | "text" => Some("string"),
            "char" => Some("character"),
            "dict" | "dictionary" => Some("map (key, value)"),
            "array" | "vector" | "seq" => Some("list (item)"),
            "float" | "double" | "real" => Some("decimal"),
            _ => None,
        };
        match usual {
            Some(usual) => error.help(format!("did you mean `{usual}`?")),
            None => error
                .help("declare it under `Sorts`, or use `natural`, `integer`, `boolean`, `string`, `list (..)` or `map (.., ..)`")
                .suggest(name, self.names.declarers.sort_names()),
        }
    }

    /// The sort of tuples with these components.
    pub(crate) fn tuple(
        &mut self,
        module: ModuleId,
        components: &[SortId],
        span: pertinent_syntax::Span,
    ) -> Result<SortId, Diagnostic> {
        let (width, name) = (components.len(), library::tuple_module(components.len()));
        if width > library::TUPLE_WIDTH {
            let message =
                format!("a tuple has more components than the limit of {}", library::TUPLE_WIDTH);
            return Err(Diagnostic::new(Code::Limit, span, message)
                .help("group some of them, or use more places"));
        }
        if !self.names.library.contains_key(&name) {
            let file = self.sources.add("<library>/tuples.coopn", &library::tuple_text(width));
            self.register(file, true);
        }
        self.instance_of_source(module, self.names.library[&name], None, components.to_vec(), span)
    }
}
