//! The values to which two rows of patterns both apply, as a substitution and some conditions.

use pertinent_spec::{Equality, Head, Spec, Term, Value, deep};

pub(crate) struct Unifier<'s> {
    spec: &'s Spec,
    images: Vec<Option<Term>>,
    /// Equations that no substitution settles, such as those between numbers.
    pub rest: Vec<Term>,
}

impl<'s> Unifier<'s> {
    /// `None` means that the rows have no values in common, or that this cannot tell which.
    pub(crate) fn of(
        spec: &'s Spec,
        variables: usize,
        one: &[Term],
        other: &[Term],
    ) -> Option<Self> {
        let mut unifier = Unifier { spec, images: vec![None; variables], rest: Vec::new() };
        one.iter().zip(other).all(|(one, other)| unifier.unify(one, other)).then_some(unifier)
    }

    pub(crate) fn applied(&self, term: &Term) -> Term {
        term.substituted(&|variable| {
            self.images[variable].as_ref().map(|image| deep(|| self.applied(image)))
        })
    }

    /// The term, or what stands for it if it is a variable, with a constant's generator laid open.
    fn outermost(&self, term: &Term) -> Term {
        match &term.head {
            Head::Variable(variable) => self.images[*variable]
                .as_ref()
                .map_or_else(|| term.clone(), |own| self.outermost(own)),
            Head::Constant(value) => value.as_construction().map_or_else(
                || term.clone(),
                |(generator, parts)| {
                    let leaf = |(part, &sort): (&Value, _)| {
                        Term::leaf(Head::Constant(part.clone()), sort, term.span)
                    };
                    let arguments = parts
                        .iter()
                        .zip(&self.spec.functions[generator].arguments)
                        .map(leaf)
                        .collect();
                    Term {
                        head: Head::Apply(generator),
                        arguments,
                        sort: self.spec.functions[generator].result,
                        span: term.span,
                    }
                },
            ),
            _ => term.clone(),
        }
    }

    fn unify(&mut self, one: &Term, other: &Term) -> bool {
        let (spec, one, other) = (self.spec, self.outermost(one), self.outermost(other));
        if one.same(&other) {
            return true;
        }
        for (variable, image) in [(&other, &one), (&one, &other)] {
            if let Head::Variable(own) = variable.head
                && spec.is_subsort(image.sort, variable.sort)
                && self.applied(image).variables().all(|inner| inner != own)
            {
                self.images[own] = Some(image.clone());
                return true;
            }
        }
        let generator =
            |term: &Term| term.function().filter(|&function| spec.functions[function].generator);
        match (generator(&one), generator(&other), &one.head, &other.head) {
            (Some(first), Some(second), ..) => {
                first == second
                    && one
                        .arguments
                        .iter()
                        .zip(&other.arguments)
                        .all(|(one, other)| deep(|| self.unify(one, other)))
            }
            (.., Head::Constant(_), Head::Constant(_)) => false,
            _ if one.sort != other.sort || spec.sorts[one.sort].equality != Equality::Identity => {
                false
            }
            _ => {
                let (head, span) = (Head::Equal(one.sort), one.span);
                self.rest.push(Term {
                    head,
                    arguments: vec![one, other],
                    sort: spec.boolean,
                    span,
                });
                true
            }
        }
    }
}
