//! Sorted terms with variables, as they stand in equations and axioms.
//!
//! A term is a tree that is still to be evaluated. What evaluation gives is a [`Value`], which has
//! no variables, sorts or spans.

use pertinent_syntax::Span;

use crate::{FunctionId, Primitive, SortId, Spec, Value};

/// A head applied to arguments.
#[derive(Clone, Debug)]
pub struct Term {
    pub head: Head,
    pub arguments: Vec<Term>,
    pub sort: SortId,
    pub span: Span,
}

/// What is at the root of a term.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Head {
    /// An index into the variables of the rule that the term is in.
    Variable(usize),
    Constant(Value),
    Apply(FunctionId),
    /// `if condition then a else b`, with its three parts as arguments.
    If,
    /// The `=` of a sort.
    Equal(SortId),
    /// The `!=` of a sort.
    Differ(SortId),
    /// `Def`: does the argument have a value?
    Defined,
}

/// A variable of an equation, an axiom or a theorem.
#[derive(Clone, Debug)]
pub struct Variable {
    pub name: String,
    pub sort: SortId,
    /// Whether it stands under `Where`. Otherwise its sort was inferred.
    pub declared: bool,
    /// Its first use in the rule.
    pub span: Span,
}

/// A relation between two numbers.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Comparison {
    Less,
    AtMost,
    Equal,
    AtLeast,
    Greater,
}

impl Comparison {
    /// Whether the relation holds when the left number compares so with the right.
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
    /// A term with no arguments.
    pub fn leaf(head: Head, sort: SortId, span: Span) -> Term {
        Term { head, arguments: Vec::new(), sort, span }
    }

    /// Whether the whole term is one variable.
    pub(crate) fn is_variable(&self) -> bool {
        matches!(self.head, Head::Variable(_))
    }

    /// Whether the whole term is one value.
    pub(crate) fn is_constant(&self) -> bool {
        matches!(self.head, Head::Constant(_))
    }

    /// Whether the term is `left = right`.
    pub(crate) fn is_equation(&self) -> bool {
        matches!(self.head, Head::Equal(_))
    }

    /// Whether the term applies a generator.
    pub(crate) fn applies_generator(&self, spec: &Spec) -> bool {
        self.function().is_some_and(|function| spec.functions[function].generator)
    }

    /// Whether the term applies a function that is not a generator.
    pub(crate) fn applies_operation(&self, spec: &Spec) -> bool {
        self.function().is_some_and(|function| !spec.functions[function].generator)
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

    /// The variable at each place where one stands, from left to right, with repetitions.
    pub fn variables(&self) -> impl Iterator<Item = usize> {
        self.subterms().filter_map(|term| match term.head {
            Head::Variable(variable) => Some(variable),
            _ => None,
        })
    }

    /// The function at the root, if the term is an application.
    pub fn function(&self) -> Option<FunctionId> {
        match self.head {
            Head::Apply(function) => Some(function),
            _ => None,
        }
    }

    /// What evaluates the function at the root, if that is native.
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

    /// A copy of the term in which each variable is replaced by its `image`, where it has one.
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

    /// Whether two terms are written alike, wherever they stand.
    pub fn same(&self, other: &Term) -> bool {
        self.head == other.head
            && self.arguments.iter().zip(&other.arguments).all(|(left, right)| left.same(right))
    }
}
