//! Makes equations of the chosen laws, in such a way that trying them in order assumes nothing that they do not say.
//!
//! Every equation is true by itself, so any order gives right values. A condition that may have no value is guarded
//! where a later equation could still apply. A partial operation gets a hidden predicate for its domain, which tells
//! "undefined" from "the axioms do not say".

use pertinent_syntax::ast::Part;
use rustc_hash::FxHashSet;

use super::orient::{Oriented, may_meet, oriented};
use crate::build::parent::plain;
use crate::schedule::Rule;
use crate::{
    Equality, Equation, Freedom, Function, FunctionId, Head, Primitive, Shape, SortId, Spec, Term,
    Theorem, Value, Variable, deep,
};

/// Cases that are looked at to see whether an operation's patterns cover all values.
const CASES: usize = 2_000;

impl Spec {
    /// Gives a module's own functions their equations, from their laws.
    pub(super) fn define_by_laws(&mut self, functions: &[FunctionId], laws: &[Theorem]) {
        for &id in functions {
            if self.functions[id].partial {
                let own = &self.functions[id];
                let mut notation = own.notation.clone();
                match &mut notation[0] {
                    Part::Keyword(first) => first.insert_str(0, "def "),
                    Part::Operand => notation.insert(0, Part::Keyword("def".to_owned())),
                }
                let domain = Function {
                    span: own.span,
                    public: false,
                    ..Function::plain(own.module, notation, own.arguments.clone(), self.boolean)
                };
                let domain = self.functions.push(domain);
                self.names.casl.domains.insert(id, domain);
            }
        }
        let (mut stated, mut derived) = (Vec::new(), Vec::new());
        for (law, rule) in laws.iter().filter_map(|law| Some((law, oriented(self, law)?))) {
            let Oriented { function, is_domain, arguments, right } = rule;
            let Theorem { label, variables, conditions, span, .. } = law.clone();
            let equation = Equation {
                label,
                variables,
                arguments: arguments.to_vec(),
                conditions,
                right,
                span,
                rule: Rule::default(),
            };
            match self.names.casl.domains.get(&function) {
                Some(&domain) if is_domain => stated.push((domain, equation)),
                domain => {
                    derived.extend(domain.map(|&domain| {
                        (
                            domain,
                            Equation { right: self.defined(&equation.right), ..equation.clone() },
                        )
                    }));
                    stated.push((function, equation));
                }
            }
        }
        // A general equation may have no value where a special one has.
        stated.sort_by_key(|(_, equation)| {
            equation.arguments.iter().all(|own| matches!(own.head, Head::Variable(_)))
        });
        let mut defined = Vec::new();
        for (function, equation) in stated.into_iter().chain(derived) {
            defined.extend(self.functions[function].equations.is_empty().then_some(function));
            self.add_equation(function, equation);
        }
        defined.into_iter().for_each(|function| self.guard_conditions(function));
    }

    /// For a term of CASL that has no value here, a formula that is false only if the term is undefined. For a term of
    /// CO-OPN/2 there is none, since that is undefined whenever it has no value.
    pub fn definedness(&self, term: &Term) -> Option<Term> {
        let is_casl = |part: &Term| {
            part.function().is_some_and(|function| self.is_casl(self.functions[function].module))
        };
        let applies = !self.names.casl.laws.is_empty()
            && (term.function().is_none() || term.function() != self.names.casl.assertion);
        (applies && term.subterms().any(is_casl)).then(|| self.defined(term))
    }

    /// Does some axiom say where a partial operation of CASL is defined?
    pub fn has_domain(&self, function: crate::FunctionId) -> bool {
        self.names.casl.domains.contains_key(&function)
    }

    fn defined(&self, term: &Term) -> Term {
        let truth = |truth| Term::leaf(Head::Constant(self.truth(truth)), self.boolean, term.span);
        let choice =
            |arguments| Term { head: Head::If, arguments, sort: self.boolean, span: term.span };
        if term.sort == self.boolean {
            return truth(true);
        }
        if let (Head::If, [condition, then, otherwise]) = (&term.head, &term.arguments[..]) {
            return choice(vec![
                condition.clone(),
                deep(|| self.defined(then)),
                deep(|| self.defined(otherwise)),
            ]);
        }
        let domain = term.function().and_then(|function| self.names.casl.domains.get(&function));
        let own = domain.map(|&domain| Term {
            head: Head::Apply(domain),
            sort: self.boolean,
            ..term.clone()
        });
        let parts =
            term.arguments.iter().map(|argument| deep(|| self.defined(argument))).chain(own);
        let parts = parts.filter(|part| !part.same(&truth(true)));
        parts
            .reduce(|first, second| choice(vec![first, second, truth(false)]))
            .unwrap_or_else(|| truth(true))
    }

    fn guard_conditions(&mut self, function: FunctionId) {
        let mut equations = self.functions[function].equations.clone();
        for at in 0..equations.len() {
            let (own, later) = (&equations[at], &equations[at + 1..]);
            if own.conditions.is_empty()
                || !later.iter().any(|other| may_meet(self, &own.arguments, &other.arguments))
            {
                continue;
            }
            let mut bound: FxHashSet<usize> =
                own.arguments.iter().flat_map(Term::variables).collect();
            let mut conditions = Vec::new();
            for condition in std::mem::take(&mut equations[at].conditions) {
                let is_ready =
                    |term: &&Term| term.variables().all(|variable| bound.contains(&variable));
                if is_ready(&&condition) {
                    let is_safe = self.always_has_value(&condition, &mut FxHashSet::default());
                    conditions.push(if is_safe { condition } else { self.surely(condition) });
                    continue;
                }
                // This one binds variables, so it stays, after a test that its known side has a value.
                if let Some(side) = condition
                    .arguments
                    .iter()
                    .find(is_ready)
                    .filter(|_| matches!(condition.head, Head::Equal(_)))
                {
                    conditions.push(self.surely(Term {
                        arguments: vec![side.clone(), side.clone()],
                        ..condition.clone()
                    }));
                }
                bound.extend(condition.variables());
                conditions.push(condition);
            }
            equations[at].conditions = conditions;
        }
        self.functions[function].equations.clear();
        equations.into_iter().for_each(|equation| self.add_equation(function, equation));
    }

    /// The condition, made false where it has no value.
    fn surely(&mut self, condition: Term) -> Term {
        let (sort, span) = (self.boolean, condition.span);
        let assertion = self.names.casl.assertion.unwrap_or_else(|| {
            let function =
                Function::plain(self.sorts[sort].module, plain("holds", 1), vec![sort], sort);
            let id = self.functions.push(Function {
                public: false,
                partial: true,
                span: self.sorts[sort].span,
                ..function
            });
            let (span, label, variables, conditions) =
                (self.sorts[sort].span, None, Vec::<Variable>::new(), Vec::new());
            let right = Term::leaf(Head::Constant(self.truth(true)), sort, span);
            self.add_equation(
                id,
                Equation {
                    label,
                    variables,
                    arguments: vec![right.clone()],
                    conditions,
                    right,
                    span,
                    rule: Rule::default(),
                },
            );
            id
        });
        self.names.casl.assertion = Some(assertion);
        let asserted =
            Term { head: Head::Apply(assertion), arguments: vec![condition], sort, span };
        Term { head: Head::Defined, arguments: vec![asserted], sort, span }
    }

    /// It may say no wrongly. `assumed` has the functions that are being looked at.
    fn always_has_value(&self, term: &Term, assumed: &mut FxHashSet<FunctionId>) -> bool {
        term.subterms().all(|part| match part.head {
            Head::Equal(sort) | Head::Differ(sort) => {
                self.sorts[sort].equality == Equality::Identity
            }
            Head::Defined => false,
            Head::Apply(id) => {
                let function = &self.functions[id];
                if function.generator || function.primitive.is_some() || !assumed.insert(id) {
                    return !function.partial;
                }
                let rows = function
                    .equations
                    .iter()
                    .filter(|own| own.conditions.is_empty() && is_linear(&own.arguments));
                let rows = rows.map(|own| own.arguments.iter().map(Some).collect()).collect();
                let mut terms = function
                    .equations
                    .iter()
                    .flat_map(|own| own.conditions.iter().chain([&own.right]));
                self.covers(&function.arguments, rows, &mut { CASES })
                    && terms.all(|own| deep(|| self.always_has_value(own, assumed)))
            }
            _ => true,
        })
    }

    /// Does some row of patterns match each row of values? `None` matches any value.
    fn covers(&self, sorts: &[SortId], rows: Vec<Vec<Option<&Term>>>, cases: &mut usize) -> bool {
        *cases = cases.saturating_sub(1);
        let Some((&sort, rest)) = sorts.split_first().filter(|_| !rows.is_empty() && *cases > 0)
        else {
            return !rows.is_empty() && *cases > 0;
        };
        let is_any = |row: &Vec<Option<&Term>>| {
            row[0].is_none_or(|own| matches!(own.head, Head::Variable(_)) && own.sort == sort)
        };
        let own = &self.sorts[sort];
        if rows.iter().all(is_any)
            || own.freedom == Freedom::Loose
            || !own.subsorts.is_empty()
            || own.generators.is_empty()
        {
            let rows = rows.iter().filter(|row| is_any(row)).map(|row| row[1..].to_vec()).collect();
            return deep(|| self.covers(rest, rows, cases));
        }
        own.generators.iter().all(|&generator| {
            let function = &self.functions[generator];
            let is_least = |term: &Term| {
                matches!((function.primitive, own.shape), (Some(Primitive::Numeral(least)), Shape::Numeric { .. }) if term.head == Head::Constant(Value::Small(least)))
            };
            let opened = rows.iter().filter_map(|row| {
                let parts = match row[0] {
                    _ if is_any(row) => vec![None; function.arguments.len()],
                    Some(term) if term.function() == Some(generator) || is_least(term) => term.arguments.iter().map(Some).collect(),
                    _ => return None,
                };
                Some([&parts, &row[1..]].concat())
            });
            let opened = opened.collect();
            deep(|| self.covers(&[&function.arguments, rest].concat(), opened, cases))
        })
    }
}

fn is_linear(patterns: &[Term]) -> bool {
    let mut seen = FxHashSet::default();
    patterns.iter().flat_map(Term::variables).all(|variable| seen.insert(variable))
}
