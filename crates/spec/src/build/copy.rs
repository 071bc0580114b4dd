//! Inheritance and instantiation: both copy a checked module, with some sorts and functions exchanged.

use pertinent_syntax::ast::{Notation, Part};
use pertinent_syntax::{Code, Diagnostic, Name};
use rustc_hash::FxHashSet;

use super::exchange::Exchange;
use super::parent::{Copy, inherited_twice, plain};
use crate::limits::COPIES;
use crate::{
    Equation, Function, FunctionId, Head, ModuleId, Shape, SortId, Spec, Term, Theorem, Variable,
    deep,
};

/// `old` in the notation `new`, which may give only the keywords.
fn renotated(old: &[Part], new: &Notation) -> Result<Vec<Part>, Diagnostic> {
    let operands = old.iter().filter(|part| **part == Part::Operand).count();
    let mut words = new.parts.iter();
    if new.operands() == operands {
        Ok(new.parts.clone())
    } else if new.operands() > 0 {
        let message =
            format!("`{}` must have {operands} `_`, as what it stands for has", new.name());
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
    /// Counts the declarations of a module that is about to be copied, and gives up past the limit.
    fn count_copies(&mut self, copy: &Copy) {
        let from = &self.modules[copy.from];
        let members = from.class.map_or(0, |class| {
            self.classes[class].methods.len() + self.classes[class].places.len()
        });
        self.names.copies +=
            from.sorts.len() + from.functions.len() + members + self.scope(copy.from).imports.len();
        if self.names.copies > COPIES {
            let message =
                format!("inheritance and generics copy more parts than the limit of {COPIES}");
            self.give_up(
                copy.clause.name.span,
                message,
                "`Use` a module where it need not be inherited",
            );
        }
    }

    pub(super) fn copy_sorts(&mut self, copy: &mut Copy) {
        self.count_copies(copy);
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
            let (name, span) =
                renamed.map_or((original.name, original.span), |new| (new.name(), new.span));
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
            let name = renamed.map_or(Name { text: name, span: copy.clause.name.span }, |new| {
                Name { text: new.name(), span: new.span }
            });
            self.name_sort(into, &name, new, public);
        }
    }

    pub(super) fn copied_sort(&mut self, copy: &mut Copy, sort: SortId) -> SortId {
        let copied = copy.sorts.get(&sort).copied().unwrap_or_else(|| {
            let owner = self.sorts[sort].module;
            let copied = deep(|| self.copied_instance(copy, owner)).and_then(|instance| {
                let at = self.modules[owner].sorts.iter().position(|&own| own == sort)?;
                self.modules[instance].sorts.get(at).copied()
            });
            copied.unwrap_or(sort)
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
        let copied = self.copied_instance(copy, owner).and_then(|instance| {
            let at = self.modules[owner].functions.iter().position(|&own| own == function)?;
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
                function.notation = self
                    .reported(copy.into, renotated(&function.notation, &new))
                    .unwrap_or(function.notation);
            }
            if undefined && function.generator {
                let message =
                    format!("`{}` is a generator, so it cannot be undefined", function.name());
                self.report(
                    copy.into,
                    Diagnostic::new(Code::Module, copy.clause.name.span, message)
                        .help("declare a new sort instead"),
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
            let redefined = copy.redefines(&self.functions[old].notation);
            self.names.redefined.extend(redefined.then_some(new));
            if twin.is_none()
                || (self.functions[new].span == self.functions[old].span && !undefined)
            {
                copy.made.push((old, new));
            } else if !redefined && !undefined {
                self.report(copy.into, inherited_twice(&self.functions[new].name(), copy));
            }
            copy.functions.insert(old, new);
        }
    }

    pub(super) fn copy_equations(&mut self, copy: &mut Copy) {
        if copy.shares_data {
            return;
        }
        let missing = self.map_formal_functions(copy);
        let made = std::mem::take(&mut copy.made);
        for &(old, new) in &made {
            if self.names.redefined.contains(&new) || self.names.given_up {
                continue;
            }
            // Another parent may have given the same function: the two agree if they start from one definition.
            let (theirs, ours) =
                (self.functions[old].equations.clone(), &self.functions[new].equations);
            if theirs
                .first()
                .zip(ours.first())
                .is_some_and(|(theirs, ours)| theirs.span != ours.span)
            {
                self.report(copy.into, inherited_twice(&self.functions[new].name(), copy));
            }
            let present: FxHashSet<_> =
                self.functions[new].equations.iter().map(|equation| equation.span).collect();
            for equation in theirs.into_iter().filter(|equation| !present.contains(&equation.span))
            {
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

    /// An instance must satisfy the theorems of its generic module and of that module's parameters.
    fn copy_theorems(&mut self, copy: &mut Copy) {
        if !copy.is_instance() {
            return;
        }
        let owners: Vec<ModuleId> =
            self.scope(copy.from).formals.iter().copied().chain([copy.from]).collect();
        let theorems = self.theorems.iter().filter(|theorem| owners.contains(&theorem.module));
        for theorem in theorems.cloned().collect::<Vec<_>>() {
            let copied = Theorem { module: copy.into, ..Copying(self, copy).theorem(&theorem) };
            self.theorems.push(copied);
        }
    }

    pub(super) fn copied_variables(
        &mut self,
        copy: &mut Copy,
        variables: &[Variable],
    ) -> Vec<Variable> {
        Copying(self, copy).variables(variables)
    }

    pub(super) fn copied_terms(&mut self, copy: &mut Copy, terms: &[Term]) -> Vec<Term> {
        Copying(self, copy).terms(terms)
    }

    pub(super) fn copied_term(&mut self, copy: &mut Copy, term: &Term) -> Term {
        Copying(self, copy).term(term)
    }
}

struct Copying<'a>(&'a mut Spec, &'a mut Copy);

impl Exchange for Copying<'_> {
    fn sort(&mut self, sort: SortId) -> SortId {
        // Each subterm has a sort, so this counts them.
        self.0.names.copies += 1;
        self.0.copied_sort(self.1, sort)
    }

    fn function(&mut self, function: FunctionId) -> FunctionId {
        self.0.copied_function(self.1, function)
    }

    fn head(&mut self, function: FunctionId) -> Head {
        let function = self.function(function);
        self.0.head_of(function)
    }
}
