//! Matches the sorts and operations of a generic module's parameters with those of the actual
//! parameters.
//!
//! In `Stack As Generic-Stack (Naturals)`, the parameter module that `Generic-Stack` declares is
//! the *formal*, and `Naturals` is the *actual*. Things are matched by name, unless the clause's
//! `Morphism` gives another. The matches go into the [`ModuleCopy`].

use pertinent_syntax::ast::SortExpr;
use pertinent_syntax::{Code, Diagnostic, Name, listing};

use super::mentions::plain_names;
use super::parent::{CopiedFunction, ModuleCopy};
use crate::data::prefix_notation;
use crate::{FunctionId, ModuleId, Primitive, SortId, Spec, Term, deep, library};

/// The function that a formal function must be matched with.
struct WantedFunction {
    name: String,
    arguments: Vec<SortId>,
    result: SortId,
}

impl WantedFunction {
    /// The sorts of the arguments, then that of the result.
    fn sorts(&self) -> impl Iterator<Item = SortId> {
        self.arguments.iter().copied().chain([self.result])
    }
}

impl Spec {
    /// Finds the actual sort for each sort of one parameter module. A failure is reported.
    pub(super) fn map_formal_sorts(
        &mut self,
        copy: &mut ModuleCopy,
        formal: ModuleId,
        actual: &SortExpr,
    ) -> Option<()> {
        let offered = self.sorts_offered_by(copy.into, actual)?;
        for formal_sort in self.modules[formal].sorts.clone() {
            let chosen = self.choose_actual_sort(copy, formal_sort, &offered, actual);
            copy.sorts.insert(formal_sort, self.reported(copy.into, chosen)?);
        }
        Some(())
    }

    /// The sorts of an actual parameter, which `module` then imports. The parameter is a module or,
    /// for short, a single sort.
    fn sorts_offered_by(&mut self, module: ModuleId, actual: &SortExpr) -> Option<Vec<SortId>> {
        let name = match &actual.name {
            Some(text) if actual.arguments.is_empty() => {
                Name { text: text.clone(), span: actual.span }
            }
            _ => return Some(vec![self.compound_actual(module, actual)?]),
        };

        let names_module = self.source_named(&name.text, self.scope(module).origin).is_some();
        if !names_module {
            self.import_declarer_of_sort(module, &name.text, name.span);
            let sorts = self.sorts_named(module, &name.text);
            if sorts.len() == 1 {
                return Some(sorts);
            }
        }

        let owner = self.module_used(module, &name)?;
        self.import(module, owner);
        Some(self.modules[owner].sorts.clone())
    }

    /// The sort for an actual parameter such as `list (item)` or a tuple. It is resolved before the
    /// module's other sorts are imported.
    fn compound_actual(&mut self, module: ModuleId, actual: &SortExpr) -> Option<SortId> {
        for (name, span) in plain_names([actual]) {
            if self.sorts_named(module, name).is_empty() {
                self.import_declarer_of_sort(module, name, span);
            }
        }
        let sort = self.resolve_sort(module, actual);
        self.reported(module, sort)
    }

    /// The sort that stands for a formal one: the sort that `Morphism` names, else the `offered`
    /// sort of the same name, else the only one that is offered.
    fn choose_actual_sort(
        &self,
        copy: &mut ModuleCopy,
        formal: SortId,
        offered: &[SortId],
        actual: &SortExpr,
    ) -> Result<SortId, Diagnostic> {
        let formal_name = &self.sorts[formal].name;
        let offered_as =
            |name: &str| offered.iter().copied().find(|&sort| self.sorts[sort].name == name);

        if let Some(mapped) = copy.actual_for(&prefix_notation(formal_name, 0)) {
            return match offered_as(&mapped.name()) {
                Some(sort) => Ok(sort),
                None => self.resolve_sort_name(copy.into, &mapped.name(), mapped.span),
            };
        }
        if let Some(namesake) = offered_as(formal_name) {
            return Ok(namesake);
        }
        if let [only] = offered {
            return Ok(*only);
        }

        let actual_text = self.sources.slice(actual.span);
        let message =
            format!("nothing says which sort of `{actual_text}` stands for `{formal_name}`");
        Err(Diagnostic::new(Code::Module, actual.span, message)
            .help(format!("add `Morphism {formal_name} -> ..;`")))
    }

    /// Finds the actual function for each function that the parameter modules declare.
    ///
    /// Returns the formal functions that have no match and need none, because the library's
    /// parameter makes them optional. Any other that has no match is reported.
    pub(super) fn map_formal_functions(&mut self, copy: &mut ModuleCopy) -> Vec<FunctionId> {
        let mut lacked = Vec::new();
        if !copy.is_instance() {
            return lacked;
        }

        for formal in self.scope(copy.from).formals.clone() {
            let is_optional = self.is_library(formal)
                && library::OPTIONAL_PARAMETERS.contains(&self.modules[formal].name.as_str());
            for function in self.modules[formal].functions.clone() {
                let wanted = self.wanted_function(copy, function);
                match self.find_actual_function(copy.into, &wanted) {
                    Some(actual) => {
                        copy.functions.insert(function, actual);
                    }
                    // Every sort has an `=`.
                    None if wanted.name == "=" => {}
                    None if is_optional => lacked.push(function),
                    None => {
                        self.report(copy.into, self.no_actual_function(copy, function, &wanted))
                    }
                }
            }
        }
        lacked
    }

    fn wanted_function(&mut self, copy: &mut ModuleCopy, formal: FunctionId) -> WantedFunction {
        let formal = self.functions[formal].clone();
        let name = match copy.actual_for(&formal.notation) {
            Some(mapped) => mapped.name(),
            None => formal.name(),
        };
        WantedFunction {
            name,
            arguments: self.copied_sorts(copy, &formal.arguments),
            result: self.copied_sort(copy, formal.result),
        }
    }

    fn find_actual_function(
        &mut self,
        module: ModuleId,
        wanted: &WantedFunction,
    ) -> Option<FunctionId> {
        // An actual sort may belong to an inline instance that has no functions yet.
        for sort in wanted.sorts() {
            deep(|| self.finish_instance(self.sorts[sort].module));
        }

        let first_keyword = wanted.name.split(' ').next().unwrap_or_default();
        let namesakes = self
            .functions_with(module, first_keyword)
            .filter(|&function| self.functions[function].name() == wanted.name);

        // A formal `0` is also matched by the least number of a sort, whatever that is called.
        let result = &self.sorts[wanted.result];
        let numeral = wanted.name.parse().ok().map(Primitive::Numeral);
        let numerals = result.generators.iter().copied().filter(|&generator| {
            result.is_numeric() && self.functions[generator].primitive == numeral
        });

        namesakes.chain(numerals).find(|&candidate| {
            let candidate = &self.functions[candidate];
            candidate.arguments == wanted.arguments
                && candidate.result == wanted.result
                && candidate.lacks.is_none()
        })
    }

    fn no_actual_function(
        &self,
        copy: &ModuleCopy,
        formal: FunctionId,
        wanted: &WantedFunction,
    ) -> Diagnostic {
        let formal = &self.functions[formal];
        let generic = &self.modules[copy.from].name;
        let sorts = listing(wanted.sorts().map(|sort| &self.sorts[sort].name));
        let message =
            format!("`{generic}` needs an operation `{}` with the sorts {sorts}", wanted.name);
        let help = format!(
            "declare it beside the sort, or name another with `Morphism {} -> ..;`",
            formal.name()
        );
        Diagnostic::new(Code::Module, copy.span(), message)
            .related(formal.span, "the parameter declares it here")
            .help(help)
    }

    /// Marks each copied function that needs one of the `lacked` formal functions, directly or
    /// through others. So `sum` is withdrawn from a list whose items have no `+`.
    pub(super) fn spread_lacks(&mut self, copied: &[CopiedFunction], lacked: &[FunctionId]) {
        let callers: Vec<(FunctionId, Vec<FunctionId>)> =
            copied.iter().map(|function| (function.copy, self.callees_of(function.copy))).collect();

        let mut changed = true;
        while changed {
            changed = false;
            for (caller, callees) in &callers {
                if self.functions[*caller].lacks.is_some() {
                    continue;
                }
                let lacks = callees.iter().find_map(|&callee| {
                    if lacked.contains(&callee) {
                        Some(callee)
                    } else {
                        self.functions[callee].lacks
                    }
                });
                self.functions[*caller].lacks = lacks;
                changed |= lacks.is_some();
            }
        }
    }

    /// The functions that the equations of a function apply, with repetitions.
    fn callees_of(&self, function: FunctionId) -> Vec<FunctionId> {
        let terms = self.functions[function]
            .equations
            .iter()
            .flat_map(|equation| equation.evaluated_terms());
        terms.flat_map(Term::subterms).filter_map(Term::function).collect()
    }
}
