//! Reads equations, `Def` formulas and theorems, and settles how each sort is compared.

use pertinent_syntax::ast::{self, Body, ClauseKind};
use pertinent_syntax::{Code, Diagnostic, Token};

use crate::read::{Goal, Inference, written};
use crate::schedule::{self, Rule};
use crate::{
    Equality, Equation, FunctionId, Head, ModuleId, Primitive, SortId, Spec, Term, Theorem, Value,
    Variable,
};

impl Spec {
    pub(super) fn read_equations(&mut self, module: ModuleId, ast: &ast::Module) {
        for clause in &ast.clauses {
            if let Body::Algebraic(body) = &clause.body
                && !self.names.given_up
                && let Err(error) = self.read_algebraic(module, clause, body)
            {
                self.report_in(module, clause.span, error);
            }
        }
        self.adopt_equalities(module);
    }

    fn read_algebraic(
        &mut self,
        module: ModuleId,
        clause: &ast::Clause,
        body: &[Token],
    ) -> Result<(), Diagnostic> {
        let is_definedness = body[0].is("Def");
        let goal = match clause.kind {
            ClauseKind::Assumption | ClauseKind::Refusal => {
                return Err(Diagnostic::new(
                    Code::Syntax,
                    clause.span,
                    "expected an event, found an equation",
                )
                .help("write `condition => method (arguments) : ?place token;`"));
            }
            _ if is_definedness => Goal::Term(self.boolean),
            ClauseKind::Theorem => Goal::Claim,
            ClauseKind::Axiom => Goal::Equation,
        };
        let mut inference = Inference::new(module);
        let body = inference.add(body, goal, clause.span);
        let conditions: Vec<_> = clause
            .conditions
            .iter()
            .map(|tokens| inference.add(tokens, Goal::Term(self.boolean), clause.span))
            .collect();
        inference.solve(self)?;
        let conditions: Vec<Term> =
            conditions.into_iter().flat_map(|at| self.conjuncts(inference.term(at))).collect();
        let (claim, variables) = (inference.term(body), inference.variables);
        self.check_spelling(module, &variables, &conditions, conditions.iter().chain([&claim]));
        let label = clause.label.as_ref().map(|label| label.text.clone());
        let theorem = Theorem { module, label, variables, conditions, claim, span: clause.span };
        if is_definedness
            && let Some(function) = theorem.claim.arguments.first().and_then(Term::function)
        {
            self.functions[function].partial |= self.functions[function].module == module;
        }
        if is_definedness || clause.kind == ClauseKind::Theorem {
            self.theorems.push(theorem);
            return Ok(());
        }
        self.define(theorem)
    }

    /// The operands of `and`, with `= true` dropped.
    pub(super) fn conjuncts(&self, term: Term) -> Vec<Term> {
        let (mut atoms, mut pending) = (Vec::new(), vec![term]);
        while let Some(mut term) = pending.pop() {
            let is_and = |function| {
                self.functions[function].is_named("and")
                    && self.functions[function].module == self.sorts[self.boolean].module
            };
            if term.function().is_some_and(is_and) {
                pending.extend(term.arguments.into_iter().rev());
            } else if term.head == Head::Equal(self.boolean)
                && term.arguments[1].head == Head::Constant(self.truth(true))
                && !matches!(term.arguments[0].head, Head::Variable(_))
            {
                pending.push(term.arguments.swap_remove(0));
            } else {
                atoms.push(term);
            }
        }
        atoms
    }

    /// The `=` that a module declares for a sort.
    pub(crate) fn declared_equality(&self, module: ModuleId, sort: SortId) -> Option<FunctionId> {
        self.functions_with(module, "=").find(|&function| {
            let function = &self.functions[function];
            function.module == module
                && function.arguments == [sort, sort]
                && function.result == self.boolean
        })
    }

    /// Makes an equation a rule of the function on its left.
    fn define(&mut self, theorem: Theorem) -> Result<(), Diagnostic> {
        let Theorem { module, label, variables, conditions, claim, span } = theorem.clone();
        let (left, right) = (&claim.arguments[0], claim.arguments[1].clone());
        let defined = match left.head {
            Head::Apply(function) => Some(function),
            Head::Equal(sort) => self.declared_equality(module, sort),
            // `2 = succ 1` only repeats what a numeral means.
            Head::Constant(_) if left.head == right.head => return Ok(()),
            _ => None,
        };
        let is_own = |&function: &FunctionId| {
            self.functions[function].module == module
                && !(self.functions[function].generator
                    && self.functions[function].primitive.is_some())
        };
        let Some(function) = defined.filter(is_own) else {
            return Err(Diagnostic::new(
                Code::Module,
                left.span,
                "the left side of an equation must be an operation of this module",
            )
            .help("declare the operation here, or put the equation under `Theorems` if it only states a property"));
        };
        if self.functions[function].primitive.is_some() && !self.scope(module).library {
            return Err(Diagnostic::new(
                Code::Module,
                left.span,
                format!("`{}` is inherited with its meaning", self.functions[function].name()),
            )
            .help("list it under `Redefine` to give it another"));
        }
        let equation = Equation {
            label,
            variables,
            arguments: left.arguments.clone(),
            conditions,
            right,
            span,
            rule: Rule::default(),
        };
        let Some(free) = self.rule_of(function, &equation).chosen().next() else {
            self.add_equation(function, equation);
            return Ok(());
        };
        let Variable { name, span: first_use, .. } = &equation.variables[free];
        if left.variables().any(|variable| variable == free) {
            self.theorems.push(theorem);
            return Err(Diagnostic::new(
                Code::UnusedEquation,
                left.span,
                "this equation is checked as a theorem, and defines nothing",
            )
            .label(format!("`{name}` stands inside an operation, so it cannot be matched"))
            .help(
                "to define a case, write only generators and variables in the arguments; else move it under `Theorems`",
            ));
        }
        if written(name) == "_" {
            return Err(Diagnostic::new(Code::Unbound, *first_use, "nothing gives `_` a value")
                .help("`_` only matches; write a value here"));
        }
        let bound: Vec<&String> = left
            .variables()
            .map(|variable| &equation.variables[variable].name)
            .filter(|name| written(name) != "_")
            .collect();
        Err(Diagnostic::new(Code::Unbound, *first_use, format!("nothing gives `{name}` a value"))
            .help(format!(
                "the left side binds {}; a condition `{name} = ..` could bind it",
                pertinent_syntax::listing(&bound)
            ))
            .suggest(name, bound.into_iter().map(String::as_str).chain(self.keywords(module))))
    }

    fn rule_of(&self, function: FunctionId, equation: &Equation) -> Rule {
        let Equation { variables, arguments, conditions, right, .. } = equation;
        schedule::equation(
            self,
            variables.len(),
            &self.functions[function].arguments,
            arguments,
            conditions,
            right,
        )
    }

    pub(super) fn add_equation(&mut self, function: FunctionId, equation: Equation) {
        let rule = self.rule_of(function, &equation);
        self.functions[function].equations.push(Equation { rule, ..equation });
    }

    /// Lets each `=` that a module declares compare its sort, unless it only spells structural equality out.
    pub(super) fn adopt_equalities(&mut self, module: ModuleId) {
        for id in self.modules[module].functions.clone() {
            let function = &self.functions[id];
            let &[sort, _] = &function.arguments[..] else { continue };
            if !function.is_named("=")
                || self.declared_equality(module, sort) != Some(id)
                || self.is_structural(id)
            {
                continue;
            }
            if self.sorts[sort].module == module {
                self.sorts[sort].equality = Equality::Declared(id);
            } else {
                let message = format!(
                    "the `=` of `{}` can be defined only where that sort is declared",
                    self.sorts[sort].name
                );
                self.report(
                    module,
                    Diagnostic::new(Code::Module, function.span, message)
                        .help("give this operation another name"),
                );
            }
        }
    }

    /// Does every equation of an `=` say what structural equality would?
    fn is_structural(&self, equality: FunctionId) -> bool {
        let generators = &self.sorts[self.functions[equality].arguments[0]].generators;
        let generator = |term: &Term| match &term.head {
            Head::Constant(Value::Atom(generator)) => Some(*generator),
            Head::Constant(Value::Small(number)) => generators
                .iter()
                .copied()
                .find(|&zero| self.functions[zero].primitive == Some(Primitive::Numeral(*number))),
            _ => term.function().filter(|&function| self.functions[function].generator),
        };
        let is = |term: &Term, truth| generator(term) == Some(self.truth_generator(truth));
        // The generators whose case with themselves an earlier equation has settled.
        let mut settled: Vec<FunctionId> = Vec::new();
        self.functions[equality].equations.iter().all(
            |Equation { arguments, conditions, right, .. }| {
                let (a, b) = (&arguments[0], &arguments[1]);
                let mut parts: Vec<usize> = a.variables().chain(b.variables()).collect();
                parts.sort();
                parts.dedup();
                conditions.is_empty()
                    && match (generator(a), generator(b)) {
                        (Some(first), Some(second)) if first != second => is(right, false),
                        (Some(first), Some(_)) => {
                            settled.push(first);
                            let atoms = if is(right, true) {
                                Vec::new()
                            } else {
                                self.conjuncts(right.clone())
                            };
                            let pairs = || a.arguments.iter().zip(&b.arguments);
                            let compares = |atom: &Term, (x, y): (&Term, &Term)| {
                                matches!(atom.head, Head::Equal(_))
                                    && atom.arguments[0].same(x)
                                    && atom.arguments[1].same(y)
                            };
                            pairs().all(|(x, y)| {
                                matches!((&x.head, &y.head), (Head::Variable(_), Head::Variable(_)))
                            }) && parts.len() == 2 * a.arguments.len()
                                && atoms.len() == a.arguments.len()
                                && pairs().all(|pair| atoms.iter().any(|atom| compares(atom, pair)))
                        }
                        _ => {
                            is(right, false)
                                && generators.iter().all(|generator| settled.contains(generator))
                        }
                    }
            },
        )
    }

    /// Marks the sorts that hold, at any depth, a sort with an `=` of its own.
    pub(crate) fn settle_equalities(&mut self) {
        self.settle_equalities_of(&self.sorts.ids().collect::<Vec<_>>());
    }

    pub(super) fn settle_equalities_of(&mut self, sorts: &[SortId]) {
        let mut changed = true;
        while std::mem::take(&mut changed) {
            for &sort in sorts {
                let parts = self
                    .generators(sort)
                    .flat_map(|generator| &self.functions[generator].arguments);
                if self.sorts[sort].equality == Equality::Identity
                    && parts
                        .chain(&self.sorts[sort].subsorts)
                        .any(|&part| self.sorts[part].equality != Equality::Identity)
                {
                    (self.sorts[sort].equality, changed) = (Equality::ByParts, true);
                }
            }
        }
    }
}
