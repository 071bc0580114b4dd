//! Sorts that a formula defines, such as `Pos = { n : Nat . n > 0 }`.
//!
//! Such a sort has no values of its own. A variable of it is one of the base sort, with the formula as a condition, and
//! an operation on it is partial on the base sort. What is lost is only that a result lies in the subsort.

use pertinent_syntax::{Code, Diagnostic, Span};
use rustc_hash::FxHashMap;

use super::draft::{Draft, Morphism, Symbol};
use super::theory::Theory;
use crate::build::exchange::Exchange;
use crate::{Head, SortId, Term};

impl Draft {
    /// What must hold for a term to be of a sort, unless the sort's formula is left out.
    pub(super) fn guards(&self, theory: &Theory, sort: SortId, term: &Term) -> Option<Vec<Term>> {
        let Some(subset) = theory.subsets.get(&sort) else { return Some(Vec::new()) };
        let guard = &self.statements[subset.guard?].theorem;
        let guards = guard
            .conditions
            .iter()
            .chain([&guard.claim])
            .map(|own| own.substituted(&|_| Some(term.clone())));
        Some(guards.flat_map(|own| self.spec.conjuncts(own)).collect())
    }

    /// Moves to the base sort what a renaming, an instance or a union has put on such a sort. A constructor would then
    /// build values that do not exist, so a theory with one is refused.
    pub(super) fn erased(
        &mut self,
        mut theory: Theory,
        scope: &Theory,
        span: Span,
    ) -> Result<Theory, Diagnostic> {
        let is_subset =
            |sort: SortId| theory.subsets.contains_key(&sort) || scope.subsets.contains_key(&sort);
        let mentions = |&statement: &usize| {
            self.statements[statement]
                .symbols
                .iter()
                .any(|own| matches!(*own, Symbol::Sort(sort) if is_subset(sort)))
        };
        if theory.subsets.is_empty() && scope.subsets.is_empty() {
            return Ok(theory);
        }
        let moved: Vec<_> = theory
            .functions
            .keys()
            .copied()
            .filter(|&own| self.profile(own).any(is_subset))
            .collect();
        let guarded: Vec<usize> = theory.statements.iter().copied().filter(mentions).collect();
        let mut constructors =
            theory.generation.values().flat_map(|generation| &generation.constructors);
        if let Some(&constructor) = constructors.find(|own| moved.contains(own)) {
            let sort = self.profile(constructor).find(|&sort| is_subset(sort)).unwrap_or_default();
            let (name, sort) =
                (&self.key(Symbol::Function(constructor)).id, &self.spec.sorts[sort].name);
            let message = format!(
                "a constructor on a sort that a formula defines, as `{name}` is on `{sort}`, is outside the subset of CASL that is read"
            );
            return Err(Diagnostic::new(Code::Unsupported, span, message)
                .help("build the type on the base sort"));
        }
        if moved.is_empty() && guarded.is_empty() {
            return Ok(theory);
        }
        let (all, mut morphism) = (scope.with(&theory), Morphism::default());
        morphism.sorts.extend(all.subsets.iter().map(|(&sort, subset)| (sort, subset.base)));
        for old in moved {
            let written = &self.spec.functions[old];
            let (arguments, result): (Vec<_>, _) = (
                written.arguments.iter().map(|&own| all.carrier(own)).collect(),
                all.carrier(written.result),
            );
            let narrows = arguments != written.arguments && result != self.spec.boolean;
            let new = self.function(self.key(Symbol::Function(old)).clone(), arguments, result);
            if let Some(mut declared) = theory.functions.remove(&old) {
                (declared.partial, declared.constructor) = (declared.partial || narrows, false);
                theory.declare(new, declared);
            }
            morphism.functions.insert(old, new);
        }
        let mut restated = FxHashMap::default();
        for number in guarded {
            let (old, implied) =
                (&self.statements[number].theorem, self.statements[number].implied);
            let guards = old.variables.iter().enumerate().map(|(at, own)| {
                self.guards(
                    &all,
                    own.sort,
                    &Term::leaf(Head::Variable(at), all.carrier(own.sort), own.span),
                )
            });
            let guards: Option<Vec<_>> = guards.collect();
            let mut new = (&morphism).theorem(old);
            restated.insert(
                number,
                guards.map(|guards| {
                    new.conditions.splice(..0, guards.concat());
                    self.state(new, implied)
                }),
            );
        }
        theory.statements = theory
            .statements
            .iter()
            .filter_map(|own| *restated.get(own).unwrap_or(&Some(*own)))
            .collect();
        Ok(theory)
    }
}
