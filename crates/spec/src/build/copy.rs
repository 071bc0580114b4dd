//! Inheritance and instantiation: both copy a checked module, with some sorts and functions exchanged.

use pertinent_syntax::ast::{self, Modifier, ModuleKind, Notation, Part, keywords};
use pertinent_syntax::{Code, Diagnostic, Name, Span, listing};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::{
    Equation, Function, FunctionId, Head, MethodId, ModuleId, PlaceId, Primitive, Shape, SortId, Spec, Term, Theorem,
    Value, Variable, deep, library,
};

/// One module on its way into another.
pub(super) struct Copy {
    pub from: ModuleId,
    pub into: ModuleId,
    pub clause: ast::Parent,
    /// A class that inherits shares its parent's sorts and operations, and copies only the net.
    pub shares_data: bool,
    pub sorts: FxHashMap<SortId, SortId>,
    pub functions: FxHashMap<FunctionId, FunctionId>,
    pub methods: FxHashMap<MethodId, MethodId>,
    pub places: FxHashMap<PlaceId, PlaceId>,
    /// The functions that this copy made, after their originals.
    made: Vec<(FunctionId, FunctionId)>,
    /// The items of the clause that have named something.
    applied: FxHashSet<Span>,
}

/// Does an item of `Rename`, `Redefine` or `Undefine` name this? It may leave the operands out.
fn names(item: &Notation, notation: &[Part]) -> bool {
    item.parts == notation || (item.operands() == 0 && keywords(&item.parts).eq(keywords(notation)))
}

pub(super) fn plain(name: &str, operands: usize) -> Vec<Part> {
    std::iter::once(Part::Keyword(name.to_owned())).chain(std::iter::repeat_n(Part::Operand, operands)).collect()
}

impl Copy {
    pub(super) fn new(from: ModuleId, into: ModuleId, clause: ast::Parent) -> Copy {
        let (sorts, functions, methods, places, made, applied) = Default::default();
        Copy { from, into, clause, shares_data: false, sorts, functions, methods, places, made, applied }
    }

    pub(super) fn is_instance(&self) -> bool {
        self.clause.actuals.is_some()
    }

    pub(super) fn keeps_name(&self, sort: &str) -> bool {
        !self.shares_data && !self.clause.renames.iter().any(|(old, _)| old.name() == sort)
    }

    fn find(&mut self, list: fn(&ast::Parent) -> &Vec<(Notation, Notation)>, notation: &[Part]) -> Option<Notation> {
        let (old, new) = list(&self.clause).iter().find(|(old, _)| names(old, notation))?;
        self.applied.insert(old.span);
        Some(new.clone())
    }

    fn lists(&mut self, list: fn(&ast::Parent) -> &Vec<Notation>, notation: &[Part]) -> bool {
        let found = list(&self.clause).iter().find(|item| names(item, notation));
        self.applied.extend(found.map(|item| item.span));
        found.is_some()
    }

    pub(super) fn renamed(&mut self, notation: &[Part]) -> Option<Notation> {
        self.find(|clause| &clause.renames, notation)
    }

    pub(super) fn actual_for(&mut self, notation: &[Part]) -> Option<Notation> {
        self.find(|clause| &clause.morphism, notation)
    }

    pub(super) fn redefines(&mut self, notation: &[Part]) -> bool {
        self.lists(|clause| &clause.redefined, notation)
    }

    pub(super) fn undefines(&mut self, notation: &[Part]) -> bool {
        self.lists(|clause| &clause.undefined, notation)
    }
}

/// `old` in the notation `new`, which may give only the keywords.
fn renotated(old: &[Part], new: &Notation) -> Result<Vec<Part>, Diagnostic> {
    let operands = old.iter().filter(|part| **part == Part::Operand).count();
    let mut words = new.parts.iter();
    if new.operands() == operands {
        Ok(new.parts.clone())
    } else if new.operands() > 0 {
        let message = format!("`{}` must have {operands} `_`, as what it stands for has", new.name());
        Err(Diagnostic::new(Code::Module, new.span, message).help("or leave every `_` out"))
    } else if new.parts.len() + operands == old.len() {
        Ok(old
            .iter()
            .filter_map(|part| if *part == Part::Operand { Some(part) } else { words.next() })
            .cloned()
            .collect())
    } else {
        Ok(words.cloned().chain(std::iter::repeat_n(Part::Operand, operands)).collect())
    }
}

impl Spec {
    /// Resolves an `Inherit` or `As` clause, up to the sorts of its actual parameters.
    pub(super) fn plan_copy(&mut self, module: ModuleId, ast: &ast::Module, clause: &ast::Parent) -> Option<Copy> {
        let from = self.module_named(module, &clause.name)?;
        let mut copy = Copy::new(from, module, clause.clone());
        let (name, is_class) = (&clause.name.text, self.modules[from].class.is_some());
        let (formals, actuals) = (self.scope(from).formals.clone(), clause.actuals.clone().unwrap_or_default());
        let inherits_parameters =
            !copy.is_instance() && formals.iter().all(|formal| self.scope(module).formals.contains(formal));
        let problem = if is_class != (ast.kind != ModuleKind::Adt) {
            Some((
                format!("`{}` and `{name}` are not the same kind of module", ast.name),
                "an ADT comes from ADTs, and a class from classes".to_owned(),
            ))
        } else if formals.len() != actuals.len() && !inherits_parameters {
            let help = if formals.is_empty() {
                format!("write `Inherit {name};`")
            } else {
                format!("write `{} As {name} (..)` with a module for each", ast.name)
            };
            Some((format!("`{name}` takes {} parameter modules, not {}", formals.len(), actuals.len()), help))
        } else {
            None
        };
        if let Some((message, help)) = problem {
            self.report(module, Diagnostic::new(Code::Module, clause.name.span, message).help(help));
            return None;
        }
        copy.shares_data = is_class && !copy.is_instance();
        if copy.shares_data {
            self.import(module, from);
            let ancestors: Vec<ModuleId> = self.scope(from).ancestors.iter().copied().chain([from]).collect();
            self.scope_mut(module).ancestors.extend(ancestors);
        }
        for used in self.scope(from).imports.clone() {
            if self.modules[used].modifier != Modifier::Parameter && self.scope(used).instance.is_none() {
                self.import(module, used);
            }
        }
        for (formal, actual) in formals.into_iter().zip(&actuals) {
            let actual_sorts = self.actual_sorts(module, actual)?;
            for sort in self.modules[formal].sorts.clone() {
                let found = self.actual_sort(&mut copy, sort, &actual_sorts, actual);
                let found = self.reported(module, found)?;
                copy.sorts.insert(sort, found);
            }
        }
        Some(copy)
    }

    /// An actual parameter is a module, or for short a sort.
    fn actual_sorts(&mut self, module: ModuleId, actual: &Name) -> Option<Vec<SortId>> {
        if self.source_named(&actual.text, self.scope(module).library).is_none() {
            self.import_declarer_of_sort(module, &actual.text, actual.span);
            if let sorts @ [_] = &self.sorts_named(module, &actual.text)[..] {
                return Some(sorts.to_vec());
            }
        }
        let owner = self.module_named(module, actual)?;
        self.import(module, owner);
        Some(self.modules[owner].sorts.clone())
    }

    fn actual_sort(
        &mut self,
        copy: &mut Copy,
        formal: SortId,
        offered: &[SortId],
        actual: &Name,
    ) -> Result<SortId, Diagnostic> {
        let formal_name = self.sorts[formal].name.clone();
        let named = |spec: &Spec, name: &str| offered.iter().copied().find(|&sort| spec.sorts[sort].name == name);
        if let Some(mapped) = copy.actual_for(&plain(&formal_name, 0)) {
            let expression = ast::SortExpr { name: Some(mapped.name()), arguments: Vec::new(), span: mapped.span };
            return named(self, &mapped.name()).map_or_else(|| self.resolve_sort(copy.into, &expression), Ok);
        }
        named(self, &formal_name).or(offered.first().copied().filter(|_| offered.len() == 1)).ok_or_else(|| {
            Diagnostic::new(
                Code::Module,
                actual.span,
                format!("nothing says which sort of `{}` stands for `{formal_name}`", actual.text),
            )
            .help(format!("add `Morphism {formal_name} -> ..;`"))
        })
    }

    pub(super) fn copy_sorts(&mut self, copy: &mut Copy) {
        if copy.shares_data {
            return;
        }
        let (from, into) = (copy.from, copy.into);
        for old in self.modules[from].sorts.clone() {
            if copy.sorts.contains_key(&old) {
                continue;
            }
            let original = self.sorts[old].clone();
            let renamed = copy.renamed(&plain(&original.name, 0));
            let (name, span) = renamed.map_or((original.name, original.span), |new| (new.name(), new.span));
            // The same sort, reached through two parents, is one sort.
            let twin = self.modules[into]
                .sorts
                .iter()
                .copied()
                .find(|&own| (&self.sorts[own].name, self.sorts[own].span) == (&name, span));
            let new = twin.unwrap_or_else(|| self.new_sort(into, name, span, original.role));
            if let Shape::Numeric { .. } = original.shape {
                self.sorts[new].shape = original.shape;
            }
            copy.sorts.insert(old, new);
        }
        if self.scope(into).instance.is_some() {
            return;
        }
        for (name, old, public) in self.scope(from).sort_names.clone() {
            let new = self.copied_sort(copy, old);
            let renamed = copy.renamed(&plain(&name, 0));
            let name = renamed.map_or(Name { text: name, span: copy.clause.name.span }, |new| Name {
                text: new.name(),
                span: new.span,
            });
            self.name_sort(into, &name, new, public);
        }
    }

    pub(super) fn copied_sort(&mut self, copy: &mut Copy, sort: SortId) -> SortId {
        let copied = copy.sorts.get(&sort).copied().unwrap_or_else(|| {
            let owner = self.sorts[sort].module;
            let at = self.modules[owner].sorts.iter().position(|&own| own == sort);
            self.copied_instance(copy, owner).zip(at).map_or(sort, |(instance, at)| self.modules[instance].sorts[at])
        });
        if copy.sorts.insert(sort, copied).is_none() || self.sorts[copied].module != copy.into {
            self.import(copy.into, self.sorts[copied].module);
        }
        copied
    }

    pub(super) fn copied_sorts(&mut self, copy: &mut Copy, sorts: &[SortId]) -> Vec<SortId> {
        sorts.iter().map(|&sort| self.copied_sort(copy, sort)).collect()
    }

    /// For an inline instance such as `list (elem)`: the instance on the copied sorts.
    fn copied_instance(&mut self, copy: &mut Copy, module: ModuleId) -> Option<ModuleId> {
        let (generic, actuals) = self.scope(module).instance.clone()?;
        let actuals = self.copied_sorts(copy, &actuals);
        Some(self.instance(generic, actuals, copy.clause.name.span))
    }

    fn copied_function(&mut self, copy: &mut Copy, function: FunctionId) -> FunctionId {
        if let Some(&copied) = copy.functions.get(&function) {
            return copied;
        }
        let owner = self.functions[function].module;
        let at = self.modules[owner].functions.iter().position(|&own| own == function);
        let copied = self.copied_instance(copy, owner).zip(at).and_then(|(instance, at)| {
            self.finish_instance(instance);
            self.modules[instance].functions.get(at).copied()
        });
        *copy.functions.entry(function).or_insert(copied.unwrap_or(function))
    }

    pub(super) fn copy_functions(&mut self, copy: &mut Copy) {
        if copy.shares_data {
            return;
        }
        for old in self.modules[copy.from].sorts.clone() {
            for lower in self.sorts[old].subsorts.clone() {
                if !matches!(self.sorts[old].shape, Shape::Object(_)) {
                    let lower = self.copied_sort(copy, lower);
                    self.relate(lower, copy.sorts[&old]);
                }
            }
        }
        for old in self.modules[copy.from].functions.clone() {
            let original = &self.functions[old];
            let mut function = Function {
                module: copy.into,
                equations: Vec::new(),
                notation: original.notation.clone(),
                arguments: original.arguments.clone(),
                ..*original
            };
            function.arguments = self.copied_sorts(copy, &function.arguments);
            function.result = self.copied_sort(copy, function.result);
            if copy.redefines(&function.notation) {
                function.primitive = None;
            }
            // Inherited equations may still need an operation that is undefined, so it stays, without a name.
            let undefined = copy.undefines(&function.notation);
            if let Some(new) = copy.renamed(&function.notation) {
                function.notation =
                    self.reported(copy.into, renotated(&function.notation, &new)).unwrap_or(function.notation);
            }
            if undefined && function.generator {
                let message = format!("`{}` is a generator, so it cannot be undefined", function.name());
                self.report(
                    copy.into,
                    Diagnostic::new(Code::Module, copy.clause.name.span, message).help("declare a new sort instead"),
                );
            }
            let twin = self
                .own_function(copy.into, &function.notation, &function.arguments, function.result)
                .filter(|_| self.scope(copy.into).instance.is_none());
            let new = match twin {
                Some(twin) => twin,
                None if undefined => self.functions.push(Function { public: false, ..function }),
                None => self.new_function(function),
            };
            if twin.is_none() {
                copy.made.push((old, new));
            } else if self.functions[new].span != self.functions[old].span
                && !copy.redefines(&self.functions[old].notation)
            {
                self.report(copy.into, inherited_twice(&self.functions[new].name(), copy));
            }
            copy.functions.insert(old, new);
        }
    }

    /// Finds the actual function for each one that the parameter modules declare.
    fn map_formal_functions(&mut self, copy: &mut Copy) -> Vec<FunctionId> {
        let mut missing = Vec::new();
        for formal in
            self.scope(copy.from).formals.clone().into_iter().filter(|_| copy.is_instance()).collect::<Vec<_>>()
        {
            for id in self.modules[formal].functions.clone() {
                let function = self.functions[id].clone();
                let (arguments, result) =
                    (self.copied_sorts(copy, &function.arguments), self.copied_sort(copy, function.result));
                let name = copy.actual_for(&function.notation).map_or(function.name(), |actual| actual.name());
                let owners: Vec<ModuleId> =
                    arguments.iter().chain([&result]).map(|&sort| self.sorts[sort].module).collect();
                owners.iter().for_each(|&owner| self.finish_instance(owner));
                let offered = self.functions_with(copy.into, name.split(' ').next().unwrap_or_default());
                let zeros = self.sorts[result].generators.iter().copied().filter(|&zero| {
                    self.functions[zero].primitive == name.parse().ok().map(Primitive::Numeral)
                        && self.sorts[result].is_numeric()
                });
                let found = offered.filter(|&other| self.functions[other].name() == name).chain(zeros).find(|&other| {
                    let other = &self.functions[other];
                    other.arguments == arguments && other.result == result && other.lacks.is_none()
                });
                match found {
                    Some(found) => _ = copy.functions.insert(id, found),
                    // Every sort has an `=`.
                    None if name == "=" => {}
                    None if self.scope(formal).library
                        && library::OPTIONAL_PARAMETERS.contains(&self.modules[formal].name.as_str()) =>
                    {
                        missing.push(id)
                    }
                    None => {
                        let sorts = listing(arguments.iter().chain([&result]).map(|&sort| &self.sorts[sort].name));
                        let message = format!(
                            "`{}` needs an operation `{name}` with the sorts {sorts}",
                            self.modules[copy.from].name
                        );
                        let error = Diagnostic::new(Code::Module, copy.clause.name.span, message)
                            .related(function.span, "the parameter declares it here")
                            .help(format!(
                                "declare it beside the sort, or name another with `Morphism {} -> ..;`",
                                function.name()
                            ));
                        self.report(copy.into, error);
                    }
                }
            }
        }
        missing
    }

    pub(super) fn copy_equations(&mut self, copy: &mut Copy) {
        if copy.shares_data {
            return;
        }
        let missing = self.map_formal_functions(copy);
        let made = std::mem::take(&mut copy.made);
        for &(old, new) in &made {
            if copy.redefines(&self.functions[old].notation) {
                continue;
            }
            for equation in self.functions[old].equations.clone() {
                let copied = Equation {
                    variables: self.copied_variables(copy, &equation.variables),
                    arguments: self.copied_terms(copy, &equation.arguments),
                    conditions: self.copied_terms(copy, &equation.conditions),
                    right: self.copied_term(copy, &equation.right),
                    ..equation
                };
                self.add_equation(new, copied);
            }
        }
        self.spread_lacks(&made, &missing);
        self.copy_theorems(copy);
    }

    /// Withdraws the copied functions that rest on an operation which an actual sort lacks.
    fn spread_lacks(&mut self, made: &[(FunctionId, FunctionId)], missing: &[FunctionId]) {
        let uses = |function: FunctionId| -> Vec<FunctionId> {
            let terms = self.functions[function]
                .equations
                .iter()
                .flat_map(|equation| equation.conditions.iter().chain([&equation.right]));
            terms.flat_map(Term::subterms).filter_map(Term::function).collect()
        };
        let uses: Vec<(FunctionId, Vec<FunctionId>)> = made.iter().map(|&(_, new)| (new, uses(new))).collect();
        let mut changed = true;
        while std::mem::take(&mut changed) {
            for (function, used) in &uses {
                let lacks = used
                    .iter()
                    .find_map(|used| missing.contains(used).then_some(*used).or(self.functions[*used].lacks));
                if lacks.is_some() && self.functions[*function].lacks.is_none() {
                    (self.functions[*function].lacks, changed) = (lacks, true);
                }
            }
        }
    }

    /// An instance must satisfy the theorems of its generic module and of that module's parameters.
    fn copy_theorems(&mut self, copy: &mut Copy) {
        let owners: Vec<ModuleId> = self.scope(copy.from).formals.iter().copied().chain([copy.from]).collect();
        let theorems = self.theorems.iter().filter(|theorem| copy.is_instance() && owners.contains(&theorem.module));
        for theorem in theorems.cloned().collect::<Vec<_>>() {
            let copied = Theorem {
                module: copy.into,
                variables: self.copied_variables(copy, &theorem.variables),
                conditions: self.copied_terms(copy, &theorem.conditions),
                claim: self.copied_term(copy, &theorem.claim),
                ..theorem
            };
            self.theorems.push(copied);
        }
    }

    pub(super) fn copied_variables(&mut self, copy: &mut Copy, variables: &[Variable]) -> Vec<Variable> {
        variables
            .iter()
            .map(|variable| Variable { sort: self.copied_sort(copy, variable.sort), ..variable.clone() })
            .collect()
    }

    pub(super) fn copied_terms(&mut self, copy: &mut Copy, terms: &[Term]) -> Vec<Term> {
        terms.iter().map(|term| self.copied_term(copy, term)).collect()
    }

    pub(super) fn copied_term(&mut self, copy: &mut Copy, term: &Term) -> Term {
        let head = match &term.head {
            Head::Constant(value) => Head::Constant(self.copied_value(copy, value)),
            Head::Apply(function) => {
                let function = self.copied_function(copy, *function);
                match self.functions[function].primitive {
                    Some(Primitive::Numeral(number)) => Head::Constant(Value::Small(number)),
                    _ => Head::Apply(function),
                }
            }
            Head::Equal(sort) => Head::Equal(self.copied_sort(copy, *sort)),
            Head::Differ(sort) => Head::Differ(self.copied_sort(copy, *sort)),
            Head::Variable(_) | Head::If | Head::Defined => term.head.clone(),
        };
        let arguments = deep(|| self.copied_terms(copy, &term.arguments));
        Term { head, arguments, sort: self.copied_sort(copy, term.sort), span: term.span }
    }

    fn copied_value(&mut self, copy: &mut Copy, value: &Value) -> Value {
        let Some((generator, arguments)) = value.as_construction() else { return value.clone() };
        let arguments = deep(|| arguments.iter().map(|argument| self.copied_value(copy, argument)).collect());
        Value::construct(self.copied_function(copy, generator), arguments)
    }

    /// Reports each item of `Rename`, `Morphism`, `Redefine` and `Undefine` that named nothing.
    pub(super) fn check_clauses_apply(&mut self, copy: &Copy) {
        let ast::Parent { renames, morphism, redefined, undefined, name, .. } = &copy.clause;
        let items = renames.iter().chain(morphism).map(|(old, _)| old).chain(redefined).chain(undefined);
        for item in items.filter(|item| !copy.applied.contains(&item.span)) {
            let mut known = Vec::new();
            for &module in self.scope(copy.from).formals.iter().chain([&copy.from]) {
                known.extend(self.scope(module).sort_names.iter().map(|(name, ..)| name.clone()));
                known.extend(self.modules[module].functions.iter().map(|&function| self.functions[function].name()));
            }
            known.extend(self.modules[copy.from].class.iter().flat_map(|&class| self.member_names(class)));
            let help = if known.contains(&item.name()) {
                "it is not inherited in a way that this clause can change".to_owned()
            } else {
                format!("`{}` has {}", name.text, listing(&known))
            };
            let error = Diagnostic::new(
                Code::UnknownName,
                item.span,
                format!("`{}` has no `{}` to change", name.text, item.name()),
            );
            self.report(copy.into, error.help(help).suggest(&item.name(), &known));
        }
    }
}

pub(super) fn inherited_twice(name: &str, copy: &Copy) -> Diagnostic {
    Diagnostic::new(
        Code::Duplicate,
        copy.clause.name.span,
        format!("`{name}` is inherited twice, with different meanings"),
    )
    .help(format!("after this parent, write `Rename {name} -> ..;` or `Undefine {name};`"))
}
