//! States where two equations of one operation both apply, as a theorem that they agree there.
//! A counterexample to that theorem is a conflict between them.

use pertinent_semantics::Model;
use pertinent_spec::{Equation, FunctionId, Head, Spec, Term, Theorem, Value, Variable};

use crate::theorems::counterexample;
use crate::unify::Unifier;

/// The applications to which a first and a second equation both apply. All its terms are over the
/// variables of `agreement`.
pub(super) struct Overlap {
    /// The claim that the results are equal, under the conditions of both equations.
    pub agreement: Theorem,
    /// The operation's arguments.
    pub arguments: Vec<Term>,
    /// The right side of each equation.
    pub results: [Term; 2],
    /// The second equation's patterns match all that the first one's do.
    pub second_is_wider: bool,
    /// How many of the agreement's conditions are the first equation's. They come first.
    first_conditions: usize,
}

impl Overlap {
    /// `None` if the patterns of the equations do not unify.
    pub(super) fn of(
        spec: &Spec,
        function: FunctionId,
        first: &Equation,
        second: &Equation,
    ) -> Option<Overlap> {
        // The second equation's variables are numbered after the first one's.
        let offset = first.variables.len();
        let variables: Vec<&Variable> = first.variables.iter().chain(&second.variables).collect();
        let shift = |term: &Term| {
            term.substituted(&|old| Some(variable_term(offset + old, variables[offset + old])))
        };
        let second_patterns: Vec<Term> = second.arguments.iter().map(shift).collect();
        let unifier = Unifier::of(spec, variables.len(), &first.arguments, &second_patterns)?;

        let second_conditions: Vec<Term> = second.conditions.iter().map(shift).collect();
        let conditions =
            first.conditions.iter().chain(&unifier.conditions).chain(&second_conditions);
        let conditions: Vec<Term> = conditions.map(|term| unifier.apply(term)).collect();
        let arguments: Vec<Term> = first.arguments.iter().map(|term| unifier.apply(term)).collect();
        let results = [&first.right, &shift(&second.right)].map(|term| unifier.apply(term));
        let second_is_wider =
            arguments.iter().zip(&first.arguments).all(|(unified, written)| unified.same(written));

        // Only the variables that are left need values, so they are numbered again from zero.
        let terms = conditions.iter().chain(&arguments).chain(&results);
        let mut remaining: Vec<usize> = terms.flat_map(Term::variables).collect();
        remaining.sort_unstable();
        remaining.dedup();
        let renumber = |term: &Term| {
            term.substituted(&|old| {
                let new = remaining.binary_search(&old).ok()?;
                Some(variable_term(new, variables[old]))
            })
        };

        let function = &spec.functions[function];
        let results = results.each_ref().map(renumber);
        let agreement = Theorem {
            module: function.module,
            label: None,
            variables: remaining.iter().map(|&old| variables[old].clone()).collect(),
            conditions: conditions.iter().map(renumber).collect(),
            claim: Term {
                head: Head::Equal(function.result),
                arguments: results.to_vec(),
                sort: spec.boolean,
                span: second.span,
            },
            span: second.span,
        };
        Some(Overlap {
            agreement,
            arguments: arguments.iter().map(renumber).collect(),
            results,
            second_is_wider,
            first_conditions: first.conditions.len(),
        })
    }

    /// Does the second equation apply wherever the first one does, as far as a search shows?
    pub(super) fn is_general_case(&self, model: &Model) -> bool {
        if !self.second_is_wider {
            return false;
        }
        let (premises, required) = self.agreement.conditions.split_at(self.first_conditions);
        let bound: Vec<usize> =
            self.arguments.iter().chain(premises).flat_map(Term::variables).collect();

        for condition in required {
            // A condition with a new variable asks whether some value exists, which a
            // counterexample cannot deny.
            if !condition.variables().all(|variable| bound.contains(&variable)) {
                continue;
            }
            let implication = Theorem {
                conditions: premises.to_vec(),
                claim: condition.clone(),
                ..self.agreement.clone()
            };
            if counterexample(model, &implication).is_some() {
                return false;
            }
        }
        true
    }
}

fn variable_term(index: usize, variable: &Variable) -> Term {
    Term::leaf(Head::Variable(index), variable.sort, variable.span)
}

/// Does an equation of an operation apply to some ground arguments, as far as a search shows?
pub(super) fn applies(
    model: &Model,
    id: FunctionId,
    equation: &Equation,
    arguments: &[Value],
) -> bool {
    let spec = model.spec;
    let constant = |value: Value, sort| Term::leaf(Head::Constant(value), sort, equation.span);
    let sorted_arguments = arguments.iter().zip(&spec.functions[id].arguments);
    let falsehood = constant(spec.truth(false), spec.boolean);
    let just_these_arguments = Equation {
        arguments: sorted_arguments.map(|(value, &sort)| constant(value.clone(), sort)).collect(),
        variables: Vec::new(),
        conditions: Vec::new(),
        right: falsehood.clone(),
        ..equation.clone()
    };

    // Any values that satisfy the conditions of the overlap refute the claim `false`.
    let Some(overlap) = Overlap::of(spec, id, &just_these_arguments, equation) else {
        return false;
    };
    counterexample(model, &Theorem { claim: falsehood, ..overlap.agreement }).is_some()
}
