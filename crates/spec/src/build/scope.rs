//! What each module can see, and the sort that a sort expression stands for there.

use pertinent_syntax::ast::SortExpr;
use pertinent_syntax::{Code, Diagnostic, Name, listing};
use rustc_hash::FxHashMap;

use crate::{FunctionId, ModuleId, ObjectId, SortId, Spec, library};

#[derive(Default)]
pub(crate) struct Scope {
    /// A bit for each module that is imported, directly or not.
    visible: Vec<u64>,
    pub(super) imports: Vec<ModuleId>,
    /// Parent classes, whose private sorts and operations are visible too.
    pub(super) ancestors: Vec<ModuleId>,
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
}

pub(super) struct SortName {
    module: ModuleId,
    sort: SortId,
    public: bool,
}

impl Scope {
    pub(super) fn of(module: ModuleId, library: bool) -> Scope {
        let mut visible = vec![0; module.0 as usize / 64 + 1];
        visible[module.0 as usize / 64] = 1 << (module.0 % 64);
        Scope { visible, library, ..Scope::default() }
    }

    pub(crate) fn sees(&self, module: ModuleId) -> bool {
        self.visible.get(module.0 as usize / 64).is_some_and(|word| word >> (module.0 % 64) & 1 == 1)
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
        let theirs = &self.scope(other).visible;
        visible.resize(visible.len().max(theirs.len()), 0);
        visible.iter_mut().zip(theirs).for_each(|(own, theirs)| *own |= theirs);
        let scope = self.scope_mut(module);
        scope.visible = visible;
        if !scope.imports.contains(&other) {
            scope.imports.push(other);
        }
    }

    fn can_use(&self, module: ModuleId, owner: ModuleId, public: bool) -> bool {
        let scope = self.scope(module);
        // Tests may spell the private values of a project's module, but the library's stay behind their literals.
        let open_to_tests = || {
            self.names.outermost == Some(module)
                && self.modules[owner].sorts.iter().all(|&sort| self.sorts[sort].role.is_none())
        };
        scope.sees(owner) && (public || owner == module || scope.ancestors.contains(&owner) || open_to_tests())
    }

    /// The functions with a keyword that `module` can use, those that an instance cannot offer included.
    pub(crate) fn functions_with(&self, module: ModuleId, keyword: &str) -> impl Iterator<Item = FunctionId> {
        let known = self.names.keywords.get(keyword).into_iter().flatten().copied();
        known.filter(move |&function| {
            self.can_use(module, self.functions[function].module, self.functions[function].public)
        })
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
        self.names.keywords.contains_key(word) || self.objects.iter().any(|object| object.name == word)
    }

    /// A function with this keyword that `module` cannot use.
    pub(crate) fn hidden_function(&self, keyword: &str) -> Option<FunctionId> {
        self.names.keywords.get(keyword)?.first().copied()
    }

    pub(crate) fn visible_sorts(&self, module: ModuleId) -> impl Iterator<Item = SortId> {
        self.sorts.ids().filter(move |&sort| self.scope(module).sees(self.sorts[sort].module))
    }

    pub(crate) fn static_object(&self, module: ModuleId, name: &str) -> Option<ObjectId> {
        self.objects.ids().find(|&object| {
            self.objects[object].name == name
                && self.scope(module).sees(self.classes[self.objects[object].class].module)
        })
    }

    pub(super) fn name_sort(&mut self, module: ModuleId, name: &Name, sort: SortId, public: bool) {
        let scope = self.scope_mut(module);
        if let Some(&(_, first, _)) = scope.sort_names.iter().find(|(other, ..)| *other == name.text) {
            if first != sort {
                let error =
                    Diagnostic::new(Code::Duplicate, name.span, format!("sort `{}` is declared twice", name.text));
                self.report(module, error.help("delete one, or `Rename` the one that is inherited"));
            }
            return;
        }
        scope.sort_names.push((name.text.clone(), sort, public));
        self.names.sorts.entry(name.text.clone()).or_default().push(SortName { module, sort, public });
    }

    /// The nearest sorts of a name: the module's own, else those that it imports itself, else any it sees.
    pub(super) fn sorts_named(&self, module: ModuleId, name: &str) -> Vec<SortId> {
        let usable = self
            .names
            .sorts
            .get(name)
            .into_iter()
            .flatten()
            .filter(|named| self.can_use(module, named.module, named.public));
        let distance = |named: &SortName| {
            let in_library = !self.modules[named.module].in_project;
            (named.module != module, !self.scope(module).imports.contains(&named.module), in_library)
        };
        let usable: Vec<&SortName> = usable.collect();
        let nearest = usable.iter().map(|named| distance(named)).min();
        let mut sorts: Vec<SortId> =
            usable.iter().filter(|named| Some(distance(named)) == nearest).map(|named| named.sort).collect();
        sorts.dedup();
        sorts
    }

    /// The sorts that a name stands for outside any module, as in `pertinent.toml`.
    pub fn sorts_called(&self, name: &str) -> Vec<SortId> {
        let aliases = self.names.sorts.get(name).into_iter().flatten().map(|named| named.sort);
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

    pub(super) fn resolve_sorts(&mut self, module: ModuleId, sorts: &[SortExpr]) -> Result<Vec<SortId>, Diagnostic> {
        sorts.iter().map(|sort| self.resolve_sort(module, sort)).collect()
    }

    pub(super) fn resolve_sort(&mut self, module: ModuleId, sort: &SortExpr) -> Result<SortId, Diagnostic> {
        let arguments = self.resolve_sorts(module, &sort.arguments)?;
        let name = match &sort.name {
            None => return self.tuple(module, &arguments, sort.span),
            Some(name) if !arguments.is_empty() => return self.inline_instance(module, name, arguments, sort.span),
            Some(name) => name,
        };
        match self.sorts_named(module, name)[..] {
            [found] => Ok(found),
            [] => self.sort_of_module(module, name).ok_or_else(|| self.unknown_sort(module, name, sort)),
            ref several => {
                let owners = listing(several.iter().map(|&sort| &self.modules[self.sorts[sort].module].name));
                Err(Diagnostic::new(Code::Ambiguous, sort.span, format!("`{name}` is a sort of {owners}"))
                    .help("`Use` only the one that is meant, or rename the other"))
            }
        }
    }

    /// A visible module with one sort stands for that sort.
    fn sort_of_module(&self, module: ModuleId, name: &str) -> Option<SortId> {
        let owner =
            self.scope(module).imports.iter().chain([&module]).find(|&&other| self.modules[other].name == name)?;
        match self.modules[*owner].sorts[..] {
            [sort] => Some(sort),
            _ => None,
        }
    }

    fn unknown_sort(&self, module: ModuleId, name: &str, sort: &SortExpr) -> Diagnostic {
        let error = Diagnostic::new(Code::UnknownName, sort.span, format!("there is no sort `{name}`"));
        let hidden = self.names.sorts.get(name).into_iter().flatten().find(|named| !named.public);
        if let Some(owner) = hidden.map(|named| &self.modules[named.module].name) {
            return error.help(format!("it is private to `{owner}`; declare it in that module's `Interface`"));
        }
        if self.generic_declaring(module, name).is_some() {
            let example = if matches!(name, "map" | "pair") { "string, natural" } else { "natural" };
            return error.help(format!("say what it holds, as in `{name} ({example})`"));
        }
        let usual = match name.to_lowercase().as_str() {
            "int" | "long" | "number" => Some("integer"),
            "nat" | "uint" | "unsigned" => Some("natural"),
            "bool" => Some("boolean"),
            "str" | "text" => Some("string"),
            "char" => Some("character"),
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
            let message = format!("a tuple has more components than the limit of {}", library::TUPLE_WIDTH);
            return Err(Diagnostic::new(Code::Limit, span, message).help("group some of them, or use more places"));
        }
        if !self.names.library.contains_key(&name) {
            let file = self.sources.add("<library>/tuples.coopn", &library::tuple_text(width));
            self.register(file, true);
        }
        self.instance_of_source(module, self.names.library[&name], None, components.to_vec(), span)
    }
}
