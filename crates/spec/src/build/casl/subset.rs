//! CASL sorts that a formula defines, such as `Pos = { n : Nat . n > 0 }`. They are called
//! *subsets* here.
//!
//! A subset has no separate values: they are those of its *base* sort for which the formula, its
//! *guard*, holds. So a variable of a subset becomes one of the base sort, with the guard as a
//! condition, and an operation on a subset becomes partial on the base sort. What is lost is only
//! that a result lies in the subset.

use pertinent_syntax::{Code, Diagnostic, Span};

use super::draft::{Draft, Morphism};
use super::theory::{StatementId, Symbol, Theory};
use crate::{FunctionId, Head, SortId, Term};

impl Draft {
    /// The conditions under which a term is of a sort, of which there are none unless that is a
    /// subset. `None` means that the subset's formula is left out.
    pub(super) fn guards(&self, theory: &Theory, sort: SortId, term: &Term) -> Option<Vec<Term>> {
        let Some(subset) = theory.subsets.get(&sort) else { return Some(Vec::new()) };
        let guard = &self.statements[subset.guard?].theorem;

        // The guard has just one variable. Its conditions are the guards of its base, if that is
        // written as a subset too.
        let instances = guard.terms().map(|part| part.substituted(&|_| Some(term.clone())));
        Some(instances.flat_map(|instance| self.spec.conjuncts(instance)).collect())
    }

    /// Moves to the base sort each function and statement that a renaming, an instance or a union
    /// has put on a subset.
    ///
    /// A constructor on a subset would then build values that do not exist, so a theory with one is
    /// refused, at `span`.
    pub(super) fn erase_subsets(
        &mut self,
        mut theory: Theory,
        scope: &Theory,
        span: Span,
    ) -> Result<Theory, Diagnostic> {
        if theory.subsets.is_empty() && scope.subsets.is_empty() {
            return Ok(theory);
        }
        let is_subset = |symbol: Symbol| theory.is_subset(symbol) || scope.is_subset(symbol);
        let subset_in_profile = |function: FunctionId| {
            self.profile(function).find(|&sort| is_subset(Symbol::Sort(sort)))
        };
        let mentions_subset = |&statement: &StatementId| {
            self.statements[statement].key.symbols.iter().copied().any(is_subset)
        };

        let functions: Vec<FunctionId> = theory
            .functions
            .keys()
            .copied()
            .filter(|&function| subset_in_profile(function).is_some())
            .collect();
        let statements: Vec<StatementId> =
            theory.statements.iter().copied().filter(mentions_subset).collect();
        for &constructor in
            theory.generation.values().flat_map(|generation| &generation.constructors)
        {
            if functions.contains(&constructor)
                && let Some(subset) = subset_in_profile(constructor)
            {
                return Err(self.constructor_on_subset(constructor, subset, span));
            }
        }
        if functions.is_empty() && statements.is_empty() {
            return Ok(theory);
        }

        let visible = scope.with(&theory);
        let mut morphism = Morphism::default();
        for (&sort, subset) in &visible.subsets {
            morphism.sorts.insert(sort, subset.base);
        }
        for function in functions {
            let moved = self.move_to_base(&mut theory, function, &visible);
            morphism.functions.insert(function, moved);
        }
        for statement in statements {
            theory.statements.remove(&statement);
            theory.statements.extend(self.with_guards(statement, &morphism, &visible));
        }
        Ok(theory)
    }

    fn constructor_on_subset(
        &self,
        constructor: FunctionId,
        subset: SortId,
        span: Span,
    ) -> Diagnostic {
        let name = &self.name_of(Symbol::Function(constructor)).id;
        let sort = &self.spec.sorts[subset].name;
        let message = format!(
            "a constructor on a sort that a formula defines, as `{name}` is on `{sort}`, \
             is outside the subset of CASL that is read"
        );
        Diagnostic::new(Code::Unsupported, span, message).help("build the type on the base sort")
    }

    /// Replaces a function of a theory with the function of the same name on the base sorts, which
    /// it returns.
    fn move_to_base(
        &mut self,
        theory: &mut Theory,
        function: FunctionId,
        visible: &Theory,
    ) -> FunctionId {
        let written = &self.spec.functions[function];
        let arguments: Vec<SortId> =
            written.arguments.iter().map(|&sort| visible.carrier(sort)).collect();
        let result = visible.carrier(written.result);
        // A predicate is never partial.
        let becomes_partial = arguments != written.arguments && result != self.spec.boolean;

        let name = self.name_of(Symbol::Function(function)).clone();
        let moved = self.intern_function(name, arguments, result);
        if let Some(mut facts) = theory.functions.remove(&function) {
            facts.partial |= becomes_partial;
            facts.constructor = false;
            theory.declare(moved, facts);
        }
        moved
    }

    /// A statement on the base sorts, with the guards of its variables as its first conditions.
    /// There is none if one of those guards is left out.
    fn with_guards(
        &mut self,
        statement: StatementId,
        morphism: &Morphism,
        visible: &Theory,
    ) -> Option<StatementId> {
        let old = &self.statements[statement];
        let mut conditions = Vec::new();
        for (index, variable) in old.theorem.variables.iter().enumerate() {
            let term =
                Term::leaf(Head::Variable(index), visible.carrier(variable.sort), variable.span);
            conditions.extend(self.guards(visible, variable.sort, &term)?);
        }

        let mut theorem = morphism.theorem_image(&old.theorem);
        conditions.append(&mut theorem.conditions);
        theorem.conditions = conditions;
        Some(self.state(theorem, old.key.implied))
    }
}
