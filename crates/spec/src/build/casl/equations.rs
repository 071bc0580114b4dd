//! Makes equations of the CASL laws that were chosen as rules.
//!
//! The evaluator tries a function's equations in order, and gives up at a condition that has no
//! value. CASL's axioms have no order, so the equations are built to assume none:
//!
//! - Every equation is true by itself, so any order gives right values.
//! - A condition that may have no value is made false in that case, wherever a later equation could
//!   still apply.
//! - A partial operation gets a hidden predicate for its *domain*. That tells "undefined" from "the
//!   axioms do not say", which both leave a term with no value.

use pertinent_syntax::ast::NotationPart;
use rustc_hash::FxHashSet;

use super::orient::{may_overlap, orient};
use crate::data::prefix_notation;
use crate::schedule::Rule;
use crate::{Equation, Function, FunctionId, Head, Spec, Term, Theorem, deep};

impl Spec {
    /// Gives the functions that a module owns their equations, from the laws that were chosen for
    /// them.
    pub(super) fn define_by_laws(&mut self, functions: &[FunctionId], laws: &[Theorem]) {
        for &function in functions {
            if self.functions[function].partial {
                self.add_domain(function);
            }
        }

        let mut defined = Vec::new();
        for (function, equation) in self.equations_of_laws(laws) {
            if self.functions[function].equations.is_empty() {
                defined.push(function);
            }
            self.add_equation(function, equation);
        }
        for function in defined {
            self.guard_conditions(function);
        }
    }

    /// Adds the hidden predicate `def f` for a partial operation `f`.
    fn add_domain(&mut self, id: FunctionId) {
        let function = &self.functions[id];
        let mut notation = function.notation.clone();
        match &mut notation[0] {
            NotationPart::Keyword(first) => first.insert_str(0, "def "),
            NotationPart::Operand => notation.insert(0, NotationPart::Keyword("def".to_owned())),
        }

        let predicate =
            Function::new(function.module, notation, function.arguments.clone(), self.boolean);
        let domain =
            self.functions.push(Function { span: function.span, public: false, ..predicate });
        self.names.casl.domains.insert(id, domain);
    }

    /// The equations for some laws, each with its function, in the order in which they are to be
    /// tried.
    fn equations_of_laws(&self, laws: &[Theorem]) -> Vec<(FunctionId, Equation)> {
        let mut stated = Vec::new();
        let mut derived = Vec::new();
        for law in laws {
            let Some(rule) = orient(self, law) else { continue };
            let equation = Equation::unscheduled(law, rule.patterns.to_vec(), rule.right);

            match self.names.casl.domains.get(&rule.function) {
                None => stated.push((rule.function, equation)),
                Some(&domain) if rule.is_domain => stated.push((domain, equation)),
                Some(&domain) => {
                    // From `f(x) = t` it follows that `f(x)` is defined just where `t` is.
                    let right = self.domain_condition(&equation.right);
                    derived.push((domain, Equation { right, ..equation.clone() }));
                    stated.push((rule.function, equation));
                }
            }
        }

        // A general equation may have no value where a special one has, so it goes after it.
        stated.sort_by_key(|(_, equation)| equation.arguments.iter().all(Term::is_variable));
        stated.append(&mut derived);
        stated
    }

    /// For a term of CASL that has no value here, a formula that is false only if the term is
    /// undefined. For a term of CO-OPN/2 there is none, since that is undefined whenever it has no
    /// value.
    pub fn definedness(&self, term: &Term) -> Option<Term> {
        let casl = &self.names.casl;
        // The hidden assertion has no value on purpose, and that is all that `Def` should see.
        let is_assertion = term.function().is_some_and(|function| Some(function) == casl.assertion);
        if casl.laws.is_empty() || is_assertion {
            return None;
        }

        let mut functions = term.subterms().filter_map(Term::function);
        if !functions.any(|function| self.is_casl(self.functions[function].module)) {
            return None;
        }
        Some(self.domain_condition(term))
    }

    /// Whether a function is a partial operation of CASL, whose axioms may say where it is defined.
    pub fn has_domain(&self, function: FunctionId) -> bool {
        self.names.casl.domains.contains_key(&function)
    }

    /// The formula that a term is defined: each partial operation that is evaluated in it is
    /// applied inside its domain.
    fn domain_condition(&self, term: &Term) -> Term {
        let always = self.truth_term(true, term.span);
        let choice = |condition, then, otherwise| Term {
            head: Head::If,
            arguments: vec![condition, then, otherwise],
            sort: self.boolean,
            span: term.span,
        };
        let of_part = |part: &Term| deep(|| self.domain_condition(part));

        // A formula of CASL is true or false, and never undefined.
        if term.sort == self.boolean {
            return always;
        }
        if let (Head::If, [condition, then, otherwise]) = (&term.head, &term.arguments[..]) {
            return choice(condition.clone(), of_part(then), of_part(otherwise));
        }

        let mut conjuncts: Vec<Term> = term.arguments.iter().map(of_part).collect();
        conjuncts.retain(|conjunct| !conjunct.same(&always));
        if let Some(function) = term.function()
            && let Some(&domain) = self.names.casl.domains.get(&function)
        {
            conjuncts.push(Term { head: Head::Apply(domain), sort: self.boolean, ..term.clone() });
        }

        // `if a then b else false` asks about `b` only once the arguments are known to be defined.
        let both = |first, second| choice(first, second, self.truth_term(false, term.span));
        conjuncts.into_iter().reduce(both).unwrap_or(always)
    }

    /// Guards the conditions of each equation of a function that a later equation overlaps.
    fn guard_conditions(&mut self, function: FunctionId) {
        let mut equations = self.functions[function].equations.clone();
        for index in 0..equations.len() {
            let equation = &equations[index];
            let overlaps =
                |later: &Equation| may_overlap(self, &equation.arguments, &later.arguments);
            if !equation.conditions.is_empty() && equations[index + 1..].iter().any(overlaps) {
                equations[index].conditions = self.guarded_conditions(equation);
            }
        }

        // Adding the equations again schedules their new conditions.
        self.functions[function].equations.clear();
        for equation in equations {
            self.add_equation(function, equation);
        }
    }

    /// The conditions of an equation, changed so that they fail where they would have had no value.
    fn guarded_conditions(&mut self, equation: &Equation) -> Vec<Term> {
        let mut bound: FxHashSet<usize> =
            equation.arguments.iter().flat_map(Term::variables).collect();
        let mut guarded = Vec::new();

        for condition in &equation.conditions {
            let is_ready = |term: &Term| term.variables().all(|variable| bound.contains(&variable));
            if is_ready(condition) {
                if self.always_has_value(condition) {
                    guarded.push(condition.clone());
                } else {
                    guarded.push(self.false_without_value(condition.clone()));
                }
                continue;
            }

            // This condition binds variables, so it must stay as it is. A test that its known side
            // has a value goes before it.
            if condition.is_equation()
                && let Some(known) = condition.arguments.iter().find(|side| is_ready(side))
            {
                let has_value =
                    Term { arguments: vec![known.clone(), known.clone()], ..condition.clone() };
                guarded.push(self.false_without_value(has_value));
            }
            bound.extend(condition.variables());
            guarded.push(condition.clone());
        }
        guarded
    }

    /// `Def holds (condition)`, which is true if the condition is, and false if that is false or
    /// has no value.
    fn false_without_value(&mut self, condition: Term) -> Term {
        let sort = self.boolean;
        let span = condition.span;
        let asserted =
            Term { head: Head::Apply(self.assertion()), arguments: vec![condition], sort, span };
        Term { head: Head::Defined, arguments: vec![asserted], sort, span }
    }

    /// The hidden operation `holds`, whose one equation is `holds (true) = true`. It is made on
    /// first use.
    fn assertion(&mut self) -> FunctionId {
        if let Some(assertion) = self.names.casl.assertion {
            return assertion;
        }

        let span = self.sorts[self.boolean].span;
        let holds = Function::new(
            self.booleans_module(),
            prefix_notation("holds", 1),
            vec![self.boolean],
            self.boolean,
        );
        let assertion =
            self.functions.push(Function { public: false, partial: true, span, ..holds });
        let equation = Equation {
            label: None,
            variables: Vec::new(),
            arguments: vec![self.truth_term(true, span)],
            conditions: Vec::new(),
            right: self.truth_term(true, span),
            span,
            rule: Rule::default(),
        };
        self.add_equation(assertion, equation);

        self.names.casl.assertion = Some(assertion);
        assertion
    }
}
