//! Describes the values that two rows of patterns both match, by a substitution and some
//! conditions.
//!
//! The two rows must number their variables apart.

use pertinent_spec::{Equality, FunctionId, Head, Spec, Term, Value, deep};

pub(crate) struct Unifier<'s> {
    spec: &'s Spec,
    /// For each variable, the term that takes its place. That term may hold substituted variables.
    substitution: Vec<Option<Term>>,
    /// The equations that no substitution settles, such as those between numbers.
    pub conditions: Vec<Term>,
}

impl<'s> Unifier<'s> {
    /// Unifies two rows that have so many `variables` between them. `None` means that the rows
    /// match no common values, or that unification cannot describe those.
    pub(crate) fn of(
        spec: &'s Spec,
        variables: usize,
        left: &[Term],
        right: &[Term],
    ) -> Option<Self> {
        let mut unifier =
            Unifier { spec, substitution: vec![None; variables], conditions: Vec::new() };
        unifier.unify_all(left, right).then_some(unifier)
    }

    /// Applies the substitution to a term, until no substituted variable is left.
    pub(crate) fn apply(&self, term: &Term) -> Term {
        term.substituted(&|variable| {
            let replacement = self.substitution[variable].as_ref()?;
            Some(deep(|| self.apply(replacement)))
        })
    }

    /// A term with its true head: a substituted variable is replaced, and a constant that a
    /// generator built becomes an application of that generator.
    fn resolve_head(&self, term: &Term) -> Term {
        if let Head::Variable(variable) = term.head
            && let Some(replacement) = &self.substitution[variable]
        {
            return self.resolve_head(replacement);
        }
        if let Head::Constant(value) = &term.head
            && let Some((generator, parts)) = value.as_construction()
        {
            return self.application(generator, parts, term);
        }
        term.clone()
    }

    /// A generator applied to constants, at the span of the `original` constant.
    fn application(&self, generator: FunctionId, parts: &[Value], original: &Term) -> Term {
        let function = &self.spec.functions[generator];
        let span = original.span;
        let arguments = parts
            .iter()
            .zip(&function.arguments)
            .map(|(part, &sort)| Term::leaf(Head::Constant(part.clone()), sort, span))
            .collect();
        Term { head: Head::Apply(generator), arguments, sort: function.result, span }
    }

    fn unify_all(&mut self, left: &[Term], right: &[Term]) -> bool {
        left.iter().zip(right).all(|(left, right)| deep(|| self.unify(left, right)))
    }

    fn unify(&mut self, left: &Term, right: &Term) -> bool {
        let spec = self.spec;
        let left = self.resolve_head(left);
        let right = self.resolve_head(right);
        // The right side's variables go first, so that the left row stays as it is if it can.
        if left.same(&right) || self.bind(&right, &left) || self.bind(&left, &right) {
            return true;
        }

        let generator =
            |term: &Term| term.function().filter(|&function| spec.functions[function].generator);
        if let (Some(left_generator), Some(right_generator)) = (generator(&left), generator(&right))
        {
            return left_generator == right_generator
                && self.unify_all(&left.arguments, &right.arguments);
        }

        let are_constants =
            matches!((&left.head, &right.head), (Head::Constant(_), Head::Constant(_)));
        let (sort, span) = (left.sort, left.span);
        if are_constants || sort != right.sort || spec.sorts[sort].equality != Equality::Identity {
            return false;
        }
        let arguments = vec![left, right];
        self.conditions.push(Term { head: Head::Equal(sort), arguments, sort: spec.boolean, span });
        true
    }

    /// Substitutes `replacement` for `term`, if that is a variable which can take it and does not
    /// occur in it.
    fn bind(&mut self, term: &Term, replacement: &Term) -> bool {
        let Head::Variable(variable) = term.head else { return false };
        let fits = self.spec.is_subsort(replacement.sort, term.sort)
            && self.apply(replacement).variables().all(|inner| inner != variable);
        if fits {
            self.substitution[variable] = Some(replacement.clone());
        }
        fits
    }
}
