//! Settles how the values of each sort are compared: the [`Equality`] of the sort.
//!
//! Every sort has an `=`, which by default is *structural*: two values are equal if they are built
//! alike. A module may declare an `=` for its sort, as a set does to ignore order. Comparing then
//! runs its equations, for that sort and for every sort that holds it.
//!
//! Many specifications declare an `=` only to spell structural equality out. That is recognised
//! here, so that such a sort keeps the quicker comparison. The test is syntactic, and an `=` that
//! it misses is merely slower.

use pertinent_syntax::{Code, Diagnostic};
use rustc_hash::FxHashSet;

use crate::{Equality, Equation, FunctionId, Head, ModuleId, Primitive, SortId, Spec, Term, Value};

impl Spec {
    /// The `=` that a module itself declares for a sort.
    pub(crate) fn declared_equality(&self, module: ModuleId, sort: SortId) -> Option<FunctionId> {
        self.functions_with(module, "=").find(|&function| {
            let function = &self.functions[function];
            function.module == module
                && function.arguments == [sort, sort]
                && function.result == self.boolean
        })
    }

    /// Lets each `=` that a module declares compare its sort, unless it is structural.
    pub(super) fn adopt_equalities(&mut self, module: ModuleId) {
        for id in self.modules[module].functions.clone() {
            let function = &self.functions[id];
            let &[sort, _] = &function.arguments[..] else { continue };
            let is_equality =
                function.is_named("=") && self.declared_equality(module, sort) == Some(id);
            if !is_equality || self.is_structural(id, sort) {
                continue;
            }

            if self.sorts[sort].module == module {
                self.sorts[sort].equality = Equality::Declared(id);
            } else {
                let name = &self.sorts[sort].name;
                let message =
                    format!("the `=` of `{name}` can be defined only where that sort is declared");
                let error = Diagnostic::new(Code::Module, function.span, message);
                self.report(module, error.help("give this operation another name"));
            }
        }
    }

    /// Whether every equation of an `=` on a sort says what structural equality would.
    fn is_structural(&self, equality: FunctionId, sort: SortId) -> bool {
        let generators = &self.sorts[sort].generators;
        // The generators that an earlier equation has compared with themselves.
        let mut settled: Vec<FunctionId> = Vec::new();

        for equation in &self.functions[equality].equations {
            let left = self.outermost_generator(&equation.arguments[0], sort);
            let right = self.outermost_generator(&equation.arguments[1], sort);
            let gives_false = self.is_truth(&equation.right, false);

            let agrees = match (left, right) {
                (Some(left), Some(right)) if left == right => {
                    settled.push(left);
                    self.compares_part_by_part(equation)
                }
                (Some(_), Some(_)) => gives_false,
                // A last, general equation may stand for all the pairs of different generators.
                _ => gives_false && generators.iter().all(|generator| settled.contains(generator)),
            };
            if !agrees || !equation.conditions.is_empty() {
                return false;
            }
        }
        true
    }

    /// The generator at the root of a term of a sort, even where the term has become a constant.
    fn outermost_generator(&self, term: &Term, sort: SortId) -> Option<FunctionId> {
        match term.head {
            Head::Constant(Value::Atom(generator)) => Some(generator),
            Head::Constant(Value::Small(number)) => {
                let mut generators = self.sorts[sort].generators.iter().copied();
                generators.find(|&generator| {
                    self.functions[generator].primitive == Some(Primitive::Numeral(number))
                })
            }
            Head::Apply(function) if self.functions[function].generator => Some(function),
            _ => None,
        }
    }

    /// Whether a term is `true` or `false`, as `truth` says.
    fn is_truth(&self, term: &Term, truth: bool) -> bool {
        self.outermost_generator(term, self.boolean) == Some(self.truth_generator(truth))
    }

    /// Whether an equation is `(g (a, b) = g (c, d)) = (a = c and b = d)`, with every variable
    /// different.
    fn compares_part_by_part(&self, equation: &Equation) -> bool {
        let left_parts = &equation.arguments[0].arguments;
        let right_parts = &equation.arguments[1].arguments;
        let parts = || left_parts.iter().chain(right_parts);
        let variables: FxHashSet<usize> = parts().flat_map(Term::variables).collect();
        if !parts().all(Term::is_variable) || variables.len() != 2 * left_parts.len() {
            return false;
        }

        let conjuncts = if self.is_truth(&equation.right, true) {
            Vec::new()
        } else {
            self.conjuncts(equation.right.clone())
        };
        let are_compared = |(left, right): (&Term, &Term)| {
            conjuncts.iter().any(|conjunct| {
                conjunct.is_equation()
                    && conjunct.arguments[0].same(left)
                    && conjunct.arguments[1].same(right)
            })
        };
        conjuncts.len() == left_parts.len() && left_parts.iter().zip(right_parts).all(are_compared)
    }

    /// Marks each sort that holds, at any depth, a sort which is not compared by identity.
    pub(crate) fn settle_equalities(&mut self) {
        self.settle_equalities_of(&self.sorts.ids().collect::<Vec<_>>());
    }

    /// As [`Spec::settle_equalities`], for only some sorts.
    pub(super) fn settle_equalities_of(&mut self, sorts: &[SortId]) {
        let mut changed = true;
        while changed {
            changed = false;
            for &sort in sorts {
                if self.sorts[sort].equality == Equality::Identity
                    && self.has_part_beyond_identity(sort)
                {
                    self.sorts[sort].equality = Equality::ByParts;
                    changed = true;
                }
            }
        }
    }

    /// Whether a subsort, or an argument of a generator, is of a sort that is not compared by
    /// identity.
    fn has_part_beyond_identity(&self, sort: SortId) -> bool {
        let arguments =
            self.generators(sort).flat_map(|generator| &self.functions[generator].arguments);
        let mut parts = arguments.chain(&self.sorts[sort].subsorts);
        parts.any(|&part| self.sorts[part].equality != Equality::Identity)
    }
}
