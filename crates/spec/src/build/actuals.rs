//! Matches the sorts and operations of a parameter module with those of an actual parameter.

use pertinent_syntax::ast::{self, SortExpr};
use pertinent_syntax::{Code, Diagnostic, Name, listing};

use super::parent::{Copy, plain};
use crate::{FunctionId, ModuleId, Primitive, SortId, Spec, Term, deep, library};

impl Spec {
    /// An actual parameter is a module, or for short a sort.
    pub(super) fn actual_sorts(
        &mut self,
        module: ModuleId,
        actual: &SortExpr,
    ) -> Option<Vec<SortId>> {
        let Some(text) = actual.name.clone().filter(|_| actual.arguments.is_empty()) else {
            for (name, span) in super::imports::plain_names([actual]) {
                if self.sorts_named(module, name).is_empty() {
                    self.import_declarer_of_sort(module, name, span);
                }
            }
            let sort = self.resolve_sort(module, actual);
            return self.reported(module, sort).map(|sort| vec![sort]);
        };
        let actual = &Name { text, span: actual.span };
        if self.source_named(&actual.text, self.scope(module).library).is_none() {
            self.import_declarer_of_sort(module, &actual.text, actual.span);
            if let sorts @ [_] = &self.sorts_named(module, &actual.text)[..] {
                return Some(sorts.to_vec());
            }
        }
        let owner = self.module_used(module, actual)?;
        self.import(module, owner);
        Some(self.modules[owner].sorts.clone())
    }

    pub(super) fn actual_sort(
        &mut self,
        copy: &mut Copy,
        formal: SortId,
        offered: &[SortId],
        actual: &SortExpr,
    ) -> Result<SortId, Diagnostic> {
        let formal_name = self.sorts[formal].name.clone();
        let named = |spec: &Spec, name: &str| {
            offered.iter().copied().find(|&sort| spec.sorts[sort].name == name)
        };
        if let Some(mapped) = copy.actual_for(&plain(&formal_name, 0)) {
            let expression = ast::SortExpr {
                name: Some(mapped.name()),
                arguments: Vec::new(),
                span: mapped.span,
            };
            return named(self, &mapped.name())
                .map_or_else(|| self.resolve_sort(copy.into, &expression), Ok);
        }
        named(self, &formal_name)
            .or(offered.first().copied().filter(|_| offered.len() == 1))
            .ok_or_else(|| {
                Diagnostic::new(
                    Code::Module,
                    actual.span,
                    format!(
                        "nothing says which sort of `{}` stands for `{formal_name}`",
                        self.sources.slice(actual.span)
                    ),
                )
                .help(format!("add `Morphism {formal_name} -> ..;`"))
            })
    }

    /// Finds the actual function for each one that the parameter modules declare.
    pub(super) fn map_formal_functions(&mut self, copy: &mut Copy) -> Vec<FunctionId> {
        let mut missing = Vec::new();
        for formal in self
            .scope(copy.from)
            .formals
            .clone()
            .into_iter()
            .filter(|_| copy.is_instance())
            .collect::<Vec<_>>()
        {
            for id in self.modules[formal].functions.clone() {
                let function = self.functions[id].clone();
                let (arguments, result) = (
                    self.copied_sorts(copy, &function.arguments),
                    self.copied_sort(copy, function.result),
                );
                let name = copy
                    .actual_for(&function.notation)
                    .map_or(function.name(), |actual| actual.name());
                let owners: Vec<ModuleId> = arguments
                    .iter()
                    .chain([&result])
                    .map(|&sort| self.sorts[sort].module)
                    .collect();
                owners.iter().for_each(|&owner| deep(|| self.finish_instance(owner)));
                let offered =
                    self.functions_with(copy.into, name.split(' ').next().unwrap_or_default());
                let zeros = self.sorts[result].generators.iter().copied().filter(|&zero| {
                    self.functions[zero].primitive == name.parse().ok().map(Primitive::Numeral)
                        && self.sorts[result].is_numeric()
                });
                let found = offered
                    .filter(|&other| self.functions[other].name() == name)
                    .chain(zeros)
                    .find(|&other| {
                        let other = &self.functions[other];
                        other.arguments == arguments
                            && other.result == result
                            && other.lacks.is_none()
                    });
                match found {
                    Some(found) => _ = copy.functions.insert(id, found),
                    // Every sort has an `=`.
                    None if name == "=" => {}
                    None if self.scope(formal).library
                        && library::OPTIONAL_PARAMETERS
                            .contains(&self.modules[formal].name.as_str()) =>
                    {
                        missing.push(id)
                    }
                    None => {
                        let sorts = listing(
                            arguments.iter().chain([&result]).map(|&sort| &self.sorts[sort].name),
                        );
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

    /// Withdraws the copied functions that rest on an operation which an actual sort lacks.
    pub(super) fn spread_lacks(
        &mut self,
        made: &[(FunctionId, FunctionId)],
        missing: &[FunctionId],
    ) {
        let uses = |function: FunctionId| -> Vec<FunctionId> {
            let terms = self.functions[function]
                .equations
                .iter()
                .flat_map(|equation| equation.conditions.iter().chain([&equation.right]));
            terms.flat_map(Term::subterms).filter_map(Term::function).collect()
        };
        let uses: Vec<(FunctionId, Vec<FunctionId>)> =
            made.iter().map(|&(_, new)| (new, uses(new))).collect();
        let mut changed = true;
        while std::mem::take(&mut changed) {
            for (function, used) in &uses {
                let lacks = used.iter().find_map(|used| {
                    missing.contains(used).then_some(*used).or(self.functions[*used].lacks)
                });
                if lacks.is_some() && self.functions[*function].lacks.is_none() {
                    (self.functions[*function].lacks, changed) = (lacks, true);
                }
            }
        }
    }
}
