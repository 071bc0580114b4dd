//! Reads the algebraic clauses of a CO-OPN/2 module: its equations, `Def` formulas and theorems.
//!
//! An equation under `Axioms` *defines* the function on its left: it becomes a rule that is used
//! from left to right. For that, every variable must get its value from matching the left side or
//! from a condition. A theorem and a `Def` formula are only claims, which are kept to be checked
//! later.

use pertinent_syntax::ast::{self, ClauseBody, ClauseKind};
use pertinent_syntax::{Code, Diagnostic, Token, listing};

use crate::read::{Expected, Inference, PhraseId, written};
use crate::schedule::{self, Rule};
use crate::{Equation, FunctionId, Head, ModuleId, Spec, Term, Theorem, Variable};

impl Spec {
    pub(super) fn read_equations(&mut self, module: ModuleId, ast: &ast::Module) {
        for clause in &ast.clauses {
            if let ClauseBody::Algebraic(body) = &clause.body
                && !self.names.given_up
                && let Err(error) = self.read_algebraic(module, clause, body)
            {
                self.report_in_clause(module, clause.span, error);
            }
        }
        self.adopt_equalities(module);
    }

    /// Reads one clause, and adds it to the equations of its function or to the theorems.
    fn read_algebraic(
        &mut self,
        module: ModuleId,
        clause: &ast::Clause,
        body: &[Token],
    ) -> Result<(), Diagnostic> {
        match clause.kind {
            ClauseKind::Assumption | ClauseKind::Refusal => Err(Diagnostic::new(
                Code::Syntax,
                clause.span,
                "expected an event, found an equation",
            )
            .help("write `condition => method (arguments) : ?place token;`")),
            _ if body[0].is("Def") => {
                let theorem =
                    self.read_as_theorem(module, clause, body, Expected::Term(self.boolean))?;
                // To say where an operation is defined is to say that it is partial.
                if let Some(function) = theorem.claim.arguments.first().and_then(Term::function)
                    && self.functions[function].module == module
                {
                    self.functions[function].partial = true;
                }
                self.theorems.push(theorem);
                Ok(())
            }
            ClauseKind::Theorem => {
                let theorem = self.read_as_theorem(module, clause, body, Expected::Claim)?;
                self.theorems.push(theorem);
                Ok(())
            }
            ClauseKind::Axiom => {
                let equation = self.read_as_theorem(module, clause, body, Expected::Equation)?;
                self.define(equation)
            }
        }
    }

    /// Reads the terms of a clause, whose body must be as `expected`.
    fn read_as_theorem(
        &mut self,
        module: ModuleId,
        clause: &ast::Clause,
        body: &[Token],
        expected: Expected,
    ) -> Result<Theorem, Diagnostic> {
        let mut inference = Inference::new(module);
        let claim = inference.add(body, expected, clause.span);
        let conditions = self.queue_conditions(&mut inference, clause);
        inference.solve(self)?;

        let theorem = Theorem {
            module,
            label: clause.label.as_ref().map(|label| label.text.clone()),
            conditions: self.take_conditions(&mut inference, conditions),
            claim: inference.take_term(claim),
            variables: inference.variables,
            span: clause.span,
        };
        self.check_spelling(module, &theorem.variables, &theorem.conditions, theorem.terms());
        Ok(theorem)
    }

    pub(super) fn queue_conditions(
        &self,
        inference: &mut Inference,
        clause: &ast::Clause,
    ) -> Vec<PhraseId> {
        let queue =
            |tokens: &Vec<Token>| inference.add(tokens, Expected::Term(self.boolean), clause.span);
        clause.conditions.iter().map(queue).collect()
    }

    /// Takes the conditions from a solved inference, with each `and` split up.
    pub(super) fn take_conditions(
        &self,
        inference: &mut Inference,
        conditions: Vec<PhraseId>,
    ) -> Vec<Term> {
        conditions
            .into_iter()
            .flat_map(|condition| self.conjuncts(inference.take_term(condition)))
            .collect()
    }

    /// The operands of `and`, at any depth and in written order, with each `= true` dropped.
    pub(super) fn conjuncts(&self, term: Term) -> Vec<Term> {
        let is_and = |function: FunctionId| {
            let function = &self.functions[function];
            function.is_named("and") && function.module == self.booleans_module()
        };
        // `b = true` stays as it is, since it may be what gives the variable `b` its value.
        let is_redundant_equation = |term: &Term| {
            term.head == Head::Equal(self.boolean)
                && term.arguments[1].head == Head::Constant(self.truth(true))
                && !term.arguments[0].is_variable()
        };

        let mut conjuncts = Vec::new();
        let mut pending = vec![term];
        while let Some(mut term) = pending.pop() {
            if term.function().is_some_and(is_and) {
                pending.extend(term.arguments.into_iter().rev());
            } else if is_redundant_equation(&term) {
                pending.push(term.arguments.swap_remove(0));
            } else {
                conjuncts.push(term);
            }
        }
        conjuncts
    }

    /// Makes an equation, which was read as a theorem, a rule of the function on its left.
    fn define(&mut self, theorem: Theorem) -> Result<(), Diagnostic> {
        let (left, right) = (&theorem.claim.arguments[0], &theorem.claim.arguments[1]);
        // `2 = succ 1` only repeats what a numeral means.
        if left.is_constant() && left.head == right.head {
            return Ok(());
        }
        let function = self.function_to_define(theorem.module, left)?;

        let equation = Equation::unscheduled(&theorem, left.arguments.clone(), right.clone());
        let Some(unbound) = self.rule_of(function, &equation).chosen().next() else {
            self.add_equation(function, equation);
            return Ok(());
        };
        if !left.variables().any(|variable| variable == unbound) {
            return Err(self.unbound_variable(&theorem, left, unbound));
        }

        // The variable is on the left, but inside an operation. The equation is still a claim.
        let name = &theorem.variables[unbound].name;
        let message = "this equation is checked as a theorem, and defines nothing";
        let help = "to define a case, write only generators and variables in the arguments; \
                    else move it under `Theorems`";
        let warning = Diagnostic::new(Code::UnusedEquation, left.span, message)
            .label(format!("`{name}` stands inside an operation, so it cannot be matched"))
            .help(help);
        self.theorems.push(theorem);
        Err(warning)
    }

    /// The function that an equation of `module` with this left side defines.
    fn function_to_define(&self, module: ModuleId, left: &Term) -> Result<FunctionId, Diagnostic> {
        let not_an_operation = || {
            let message = "the left side of an equation must be an operation of this module";
            let help = "declare the operation here, \
                        or put the equation under `Theorems` if it only states a property";
            Diagnostic::new(Code::Module, left.span, message).help(help)
        };
        let id = match left.head {
            Head::Apply(function) => function,
            Head::Equal(sort) => {
                self.declared_equality(module, sort).ok_or_else(not_an_operation)?
            }
            _ => return Err(not_an_operation()),
        };

        let function = &self.functions[id];
        let is_native = function.primitive.is_some();
        if function.module != module || (function.generator && is_native) {
            return Err(not_an_operation());
        }
        // The library spells out what its native operations mean. Elsewhere such an equation would
        // never be used.
        if is_native && !self.is_library(module) {
            let message = format!("`{}` is inherited with its meaning", function.name());
            return Err(Diagnostic::new(Code::Module, left.span, message)
                .help("list it under `Redefine` to give it another"));
        }
        Ok(id)
    }

    /// The error for a variable of an equation that neither its `left` side nor a condition binds.
    fn unbound_variable(&self, equation: &Theorem, left: &Term, variable: usize) -> Diagnostic {
        let Variable { name, span: first_use, .. } = &equation.variables[variable];
        if written(name) == "_" {
            return Diagnostic::new(Code::Unbound, *first_use, "nothing gives `_` a value")
                .help("`_` only matches; write a value here");
        }

        let bound: Vec<&str> = left
            .variables()
            .map(|variable| equation.variables[variable].name.as_str())
            .filter(|name| written(name) != "_")
            .collect();
        let help = format!(
            "the left side binds {}; a condition `{name} = ..` could bind it",
            listing(&bound)
        );
        Diagnostic::new(Code::Unbound, *first_use, format!("nothing gives `{name}` a value"))
            .help(help)
            .suggest(name, bound.into_iter().chain(self.keywords(equation.module)))
    }

    fn rule_of(&self, function: FunctionId, equation: &Equation) -> Rule {
        let Equation { variables, arguments, conditions, right, .. } = equation;
        let sorts = &self.functions[function].arguments;
        schedule::equation(self, variables.len(), sorts, arguments, conditions, right)
    }

    /// Adds an equation to a function, after its others, and works out the equation's rule anew.
    pub(super) fn add_equation(&mut self, function: FunctionId, equation: Equation) {
        let rule = self.rule_of(function, &equation);
        self.functions[function].equations.push(Equation { rule, ..equation });
    }
}
