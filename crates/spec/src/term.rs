//! Sorted terms with variables, as they stand in equations and axioms.

use pertinent_syntax::Span;

use crate::{FunctionId, Primitive, SortId, Spec, Value};

#[derive(Clone, Debug)]
pub struct Term {
    pub head: Head,
    pub arguments: Vec<Term>,
    pub sort: SortId,
    pub span: Span,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Head {
    /// An index into the variables of the rule that the term is in.
    Variable(usize),
    Constant(Value),
    Apply(FunctionId),
    If,
    /// The `=` of a sort.
    Equal(SortId),
    /// `!=`
    Differ(SortId),
    /// `Def`: does the argument have a value?
    Defined,
}

#[derive(Clone, Debug)]
pub struct Variable {
    pub name: String,
    pub sort: SortId,
    /// It stands under `Where`; otherwise its sort was inferred.
    pub declared: bool,
    /// Its first use in the rule.
    pub span: Span,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Comparison {
    Less,
    AtMost,
    Equal,
    AtLeast,
    Greater,
}

impl Comparison {
    pub fn accepts(self, ordering: std::cmp::Ordering) -> bool {
        match self {
            Comparison::Less => ordering.is_lt(),
            Comparison::AtMost => ordering.is_le(),
            Comparison::Equal => ordering.is_eq(),
            Comparison::AtLeast => ordering.is_ge(),
            Comparison::Greater => ordering.is_gt(),
        }
    }
}

impl Term {
    pub fn leaf(head: Head, sort: SortId, span: Span) -> Term {
        Term { head, arguments: Vec::new(), sort, span }
    }

    /// The term and all its subterms, outermost and leftmost first.
    pub fn subterms(&self) -> impl Iterator<Item = &Term> {
        let mut pending = vec![self];
        std::iter::from_fn(move || {
            let term = pending.pop()?;
            pending.extend(term.arguments.iter().rev());
            Some(term)
        })
    }

    pub fn variables(&self) -> impl Iterator<Item = usize> {
        self.subterms().filter_map(|term| match term.head {
            Head::Variable(variable) => Some(variable),
            _ => None,
        })
    }

    pub fn function(&self) -> Option<FunctionId> {
        match self.head {
            Head::Apply(function) => Some(function),
            _ => None,
        }
    }

    pub fn primitive(&self, spec: &Spec) -> Option<Primitive> {
        spec.functions[self.function()?].primitive
    }

    /// The comparison of numbers that the term makes, if it is one. `!=` compares as `=` does.
    pub fn comparison(&self, spec: &Spec) -> Option<Comparison> {
        match (&self.head, self.primitive(spec)) {
            (Head::Equal(sort) | Head::Differ(sort), _) if spec.sorts[*sort].is_numeric() => {
                Some(Comparison::Equal)
            }
            (_, Some(Primitive::Compare(comparison))) => Some(comparison),
            _ => None,
        }
    }

    /// The term with each variable replaced that `image` has a term for.
    pub fn substituted(&self, image: &dyn Fn(usize) -> Option<Term>) -> Term {
        if let Head::Variable(variable) = self.head
            && let Some(term) = image(variable)
        {
            return term;
        }
        let arguments = crate::deep(|| {
            self.arguments.iter().map(|argument| argument.substituted(image)).collect()
        });
        Term { head: self.head.clone(), arguments, ..*self }
    }

    /// Are the two written alike, wherever they stand?
    pub fn same(&self, other: &Term) -> bool {
        self.head == other.head
            && self.arguments.iter().zip(&other.arguments).all(|(left, right)| left.same(right))
    }
}
