//! Copies the sorts, functions, equations and theorems of a checked module into another, which is
//! what both inheritance and instantiation do.
//!
//! A [`ModuleCopy`] holds the `Inherit` or `As` clause, and maps each original to its copy.
//! Whatever the parent only imports stays as it is, unless it is an inline instance on a sort that
//! changes: `list (elem)` becomes `list (natural)`.
//!
//! A copy keeps the span of its original. That tells a function which arrives through two parents
//! from two functions that clash.

use pertinent_syntax::ast::{Notation, NotationPart, count_operands};
use pertinent_syntax::{Code, Diagnostic, Name};
use rustc_hash::FxHashSet;

use super::instances::Instantiation;
use super::parent::{CopiedFunction, ModuleCopy};
use super::translation::Translation;
use crate::data::prefix_notation;
use crate::limits::COPIES;
use crate::{Equation, Function, FunctionId, Head, ModuleId, SortId, Spec, Theorem, deep};

impl Spec {
    /// Counts the declarations of a module that is about to be copied, and gives up past the limit.
    fn count_copies(&mut self, copy: &ModuleCopy) {
        let parent = &self.modules[copy.from];
        let mut count =
            parent.sorts.len() + parent.functions.len() + self.scope(copy.from).imports.len();
        if let Some(class) = parent.class {
            count += self.classes[class].methods.len() + self.classes[class].places.len();
        }

        self.names.copies += count;
        if self.names.copies > COPIES {
            let message =
                format!("inheritance and generics copy more parts than the limit of {COPIES}");
            self.give_up(copy.span(), message, "`Use` a module where it need not be inherited");
        }
    }

    /// The first phase of a copy: the parent's sorts, and its names for them.
    pub(super) fn copy_sorts(&mut self, copy: &mut ModuleCopy) {
        self.count_copies(copy);
        if copy.shares_data {
            return;
        }

        for original in self.modules[copy.from].sorts.clone() {
            // The type of a class is mapped already.
            if !copy.sorts.contains_key(&original) {
                let new = self.copy_sort(copy, original);
                copy.sorts.insert(original, new);
            }
        }

        // The sorts of an inline instance are written with their arguments, never by a bare name.
        if self.scope(copy.into).instance.is_some() {
            return;
        }
        for declared in self.scope(copy.from).sort_names.clone() {
            let sort = self.copied_sort(copy, declared.sort);
            let name = match copy.renamed(&prefix_notation(&declared.name, 0)) {
                Some(new) => Name { text: new.name(), span: new.span },
                None => Name { text: declared.name, span: copy.span() },
            };
            self.name_sort(copy.into, &name, sort, declared.public);
        }
    }

    /// Makes the copy of a sort that the parent declares. It has no generators yet.
    fn copy_sort(&mut self, copy: &mut ModuleCopy, original: SortId) -> SortId {
        let original = self.sorts[original].clone();
        let (name, span) = match copy.renamed(&prefix_notation(&original.name, 0)) {
            Some(new) => (new.name(), new.span),
            None => (original.name.clone(), original.span),
        };

        // The same sort, reached through two parents, is one sort.
        let mut existing = self.modules[copy.into].sorts.iter().copied();
        let twin =
            existing.find(|&sort| self.sorts[sort].name == name && self.sorts[sort].span == span);
        let new = twin.unwrap_or_else(|| self.new_sort(copy.into, name, span, original.role));

        // Numbers stay the same numbers, even if their first generator is renamed.
        if original.is_numeric() {
            self.sorts[new].shape = original.shape;
        }
        new
    }

    /// What any sort becomes in a copy. The module that gets the copy imports the owner of that
    /// sort.
    pub(super) fn copied_sort(&mut self, copy: &mut ModuleCopy, sort: SortId) -> SortId {
        let copied = match copy.sorts.get(&sort) {
            Some(&known) => known,
            None => deep(|| self.sort_in_copied_instance(copy, sort)).unwrap_or(sort),
        };
        copy.sorts.insert(sort, copied);
        self.import(copy.into, self.sorts[copied].module);
        copied
    }

    pub(super) fn copied_sorts(&mut self, copy: &mut ModuleCopy, sorts: &[SortId]) -> Vec<SortId> {
        sorts.iter().map(|&sort| self.copied_sort(copy, sort)).collect()
    }

    /// What any function becomes in a copy.
    fn copied_function(&mut self, copy: &mut ModuleCopy, function: FunctionId) -> FunctionId {
        if let Some(&known) = copy.functions.get(&function) {
            return known;
        }
        let copied = self.function_in_copied_instance(copy, function).unwrap_or(function);
        *copy.functions.entry(function).or_insert(copied)
    }

    /// If a module is an inline instance such as `list (elem)`, the same instance on the copied
    /// sorts.
    fn copied_instance(&mut self, copy: &mut ModuleCopy, module: ModuleId) -> Option<ModuleId> {
        let Instantiation { generic, actuals } = self.scope(module).instance.clone()?;
        let actuals = self.copied_sorts(copy, &actuals);
        Some(self.instance(Instantiation { generic, actuals }, copy.span()))
    }

    /// The counterpart of a sort of an inline instance. All instances of one module list their
    /// sorts in one order.
    fn sort_in_copied_instance(&mut self, copy: &mut ModuleCopy, sort: SortId) -> Option<SortId> {
        let owner = self.sorts[sort].module;
        let instance = self.copied_instance(copy, owner)?;
        let position = self.modules[owner].sorts.iter().position(|&listed| listed == sort)?;
        self.modules[instance].sorts.get(position).copied()
    }

    /// The counterpart of a function of an inline instance, which is found by its position too.
    fn function_in_copied_instance(
        &mut self,
        copy: &mut ModuleCopy,
        function: FunctionId,
    ) -> Option<FunctionId> {
        let owner = self.functions[function].module;
        let instance = self.copied_instance(copy, owner)?;
        let position =
            self.modules[owner].functions.iter().position(|&listed| listed == function)?;
        self.finish_instance(instance);
        self.modules[instance].functions.get(position).copied()
    }

    /// The second phase of a copy: the parent's subsorts, and its functions without their
    /// equations.
    pub(super) fn copy_functions(&mut self, copy: &mut ModuleCopy) {
        if copy.shares_data {
            return;
        }

        for upper in self.modules[copy.from].sorts.clone() {
            // A subtype of a class is not a subtype of that class's copy.
            if self.sorts[upper].is_object() {
                continue;
            }
            for lower in self.sorts[upper].subsorts.clone() {
                let lower = self.copied_sort(copy, lower);
                self.add_subsort(lower, copy.sorts[&upper]);
            }
        }

        for original in self.modules[copy.from].functions.clone() {
            let new = self.copy_function(copy, original);
            copy.functions.insert(original, new);
        }
    }

    /// Makes the copy of one function, or finds the one that an earlier parent gave.
    fn copy_function(&mut self, copy: &mut ModuleCopy, original: FunctionId) -> FunctionId {
        let is_redefined = copy.redefines(&self.functions[original].notation);
        let is_undefined = copy.undefines(&self.functions[original].notation);

        let mut function = self.translated_declaration(copy, original);
        if is_redefined {
            function.primitive = None;
        }
        if is_undefined && function.generator {
            let message =
                format!("`{}` is a generator, so it cannot be undefined", function.name());
            let error = Diagnostic::new(Code::Module, copy.span(), message);
            self.report(copy.into, error.help("declare a new sort instead"));
        }

        // An inline instance keeps every function, even two whose sorts have become the same, since
        // its functions are found by position.
        let twin = match self.scope(copy.into).instance {
            Some(_) => None,
            None => self.function_of_module(
                copy.into,
                &function.notation,
                &function.arguments,
                function.result,
            ),
        };
        let new = match twin {
            Some(twin) => twin,
            // Inherited equations may still need an operation that is undefined, so it stays, but
            // no keyword leads to it.
            None if is_undefined => self.functions.push(Function { public: false, ..function }),
            None => self.new_function(function),
        };
        if is_redefined {
            self.names.redefined.insert(new);
        }

        let has_same_origin = self.functions[new].span == self.functions[original].span;
        if twin.is_none() || (has_same_origin && !is_undefined) {
            copy.awaiting_equations.push(CopiedFunction { original, copy: new });
        } else if !is_redefined && !is_undefined {
            self.report(copy.into, copy.inherited_twice(&self.functions[new].name()));
        }
        new
    }

    /// A function with the sorts and the notation that it has in the copy, and with no equations.
    fn translated_declaration(&mut self, copy: &mut ModuleCopy, original: FunctionId) -> Function {
        let original = &self.functions[original];
        let mut function = Function {
            module: copy.into,
            equations: Vec::new(),
            notation: original.notation.clone(),
            arguments: original.arguments.clone(),
            ..*original
        };
        function.arguments = self.copied_sorts(copy, &function.arguments);
        function.result = self.copied_sort(copy, function.result);

        if let Some(new) = copy.renamed(&function.notation)
            && let Some(notation) =
                self.reported(copy.into, renamed_notation(&function.notation, &new))
        {
            function.notation = notation;
        }
        function
    }

    /// The last phase of a copy: the equations and theorems. It waits until the module has declared
    /// its functions, since those may be the actual ones.
    pub(super) fn copy_equations(&mut self, copy: &mut ModuleCopy) {
        if copy.shares_data {
            return;
        }

        let lacked = self.map_formal_functions(copy);
        let functions = std::mem::take(&mut copy.awaiting_equations);
        for &function in &functions {
            if !self.names.redefined.contains(&function.copy) && !self.names.given_up {
                self.copy_equations_of(copy, function);
            }
        }
        self.spread_lacks(&functions, &lacked);

        if copy.is_instance() {
            self.copy_theorems(copy);
        }
    }

    /// Gives a copied function each equation of its original that it does not have from another
    /// parent.
    fn copy_equations_of(&mut self, copy: &mut ModuleCopy, function: CopiedFunction) {
        let offered = self.functions[function.original].equations.clone();
        let present = &self.functions[function.copy].equations;
        let present_spans: FxHashSet<_> = present.iter().map(|equation| equation.span).collect();

        // Two parents agree on a function if they start from one definition.
        if let (Some(offered), Some(present)) = (offered.first(), present.first())
            && offered.span != present.span
        {
            self.report(copy.into, copy.inherited_twice(&self.functions[function.copy].name()));
        }

        for equation in offered {
            if present_spans.contains(&equation.span) {
                continue;
            }
            let mut translation = self.translation(copy);
            let copied = Equation {
                variables: translation.variables(&equation.variables),
                arguments: translation.terms(&equation.arguments),
                conditions: translation.terms(&equation.conditions),
                right: translation.term(&equation.right),
                ..equation
            };
            self.add_equation(function.copy, copied);
        }
    }

    /// An instance must satisfy the theorems of its generic module and of that module's parameters.
    fn copy_theorems(&mut self, copy: &mut ModuleCopy) {
        let formals = &self.scope(copy.from).formals;
        let is_inherited =
            |theorem: &&Theorem| theorem.module == copy.from || formals.contains(&theorem.module);
        let theorems: Vec<Theorem> = self.theorems.iter().filter(is_inherited).cloned().collect();

        for theorem in theorems {
            let copied = self.translation(copy).theorem(&theorem);
            self.theorems.push(Theorem { module: copy.into, ..copied });
        }
    }

    /// What carries the parent's terms into a copy.
    pub(super) fn translation<'a>(&'a mut self, copy: &'a mut ModuleCopy) -> CopyTranslation<'a> {
        CopyTranslation { spec: self, copy }
    }
}

/// The notation `old` as an entry of `Rename` changes it. The entry may give only keywords.
fn renamed_notation(old: &[NotationPart], new: &Notation) -> Result<Vec<NotationPart>, Diagnostic> {
    let operands = count_operands(old);
    if new.operands() == operands {
        return Ok(new.parts.clone());
    }
    if new.operands() > 0 {
        let message =
            format!("`{}` must have {operands} `_`, as what it stands for has", new.name());
        return Err(Diagnostic::new(Code::Module, new.span, message).help("or leave every `_` out"));
    }

    // With as many keywords as before, each takes the place of an old one. Otherwise they all stand
    // before the operands.
    if new.parts.len() + operands == old.len() {
        let mut renamed = old.to_vec();
        let old_keywords = renamed.iter_mut().filter(|part| **part != NotationPart::Operand);
        for (old_keyword, new_keyword) in old_keywords.zip(&new.parts) {
            *old_keyword = new_keyword.clone();
        }
        Ok(renamed)
    } else {
        Ok(new
            .parts
            .iter()
            .cloned()
            .chain(std::iter::repeat_n(NotationPart::Operand, operands))
            .collect())
    }
}

/// Translates terms as a [`ModuleCopy`] says, and makes the instances that they need.
pub(super) struct CopyTranslation<'a> {
    spec: &'a mut Spec,
    copy: &'a mut ModuleCopy,
}

impl Translation for CopyTranslation<'_> {
    fn sort(&mut self, sort: SortId) -> SortId {
        // Each subterm has a sort, so this counts the subterms that are copied.
        self.spec.names.copies += 1;
        self.spec.copied_sort(self.copy, sort)
    }

    fn function(&mut self, function: FunctionId) -> FunctionId {
        self.spec.copied_function(self.copy, function)
    }

    fn head(&mut self, function: FunctionId) -> Head {
        // A formal constant may become a numeral, which stands in a term as its number.
        let function = self.function(function);
        self.spec.head_of(function)
    }
}
