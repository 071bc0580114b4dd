//! Copies terms with their sorts and functions replaced by others, as inheritance, instantiation
//! and renaming all do.
//!
//! An implementation of [`Translation`] says what each sort and each function becomes, and gets the
//! walks over terms, values and theorems. Spans are kept, so a copy still points at the text of its
//! original.

use crate::{FunctionId, Head, SortId, Term, Theorem, Value, Variable, deep};

/// A map of sorts to sorts and of functions to functions. It may change as it is used, for example
/// by making an instance on demand.
pub(super) trait Translation {
    fn sort(&mut self, sort: SortId) -> SortId;
    fn function(&mut self, function: FunctionId) -> FunctionId;

    /// The head that stands for an application of the function's image.
    fn head(&mut self, function: FunctionId) -> Head {
        Head::Apply(self.function(function))
    }

    fn terms(&mut self, terms: &[Term]) -> Vec<Term> {
        terms.iter().map(|term| self.term(term)).collect()
    }

    fn term(&mut self, term: &Term) -> Term {
        let head = match &term.head {
            Head::Constant(value) => Head::Constant(self.value(value)),
            Head::Apply(function) => self.head(*function),
            Head::Equal(sort) => Head::Equal(self.sort(*sort)),
            Head::Differ(sort) => Head::Differ(self.sort(*sort)),
            Head::Variable(_) | Head::If | Head::Defined => term.head.clone(),
        };
        let arguments = deep(|| self.terms(&term.arguments));
        Term { head, arguments, sort: self.sort(term.sort), span: term.span }
    }

    fn value(&mut self, value: &Value) -> Value {
        let Some((generator, arguments)) = value.as_construction() else { return value.clone() };
        let arguments: Vec<_> =
            deep(|| arguments.iter().map(|argument| self.value(argument)).collect());
        Value::construct(self.function(generator), arguments)
    }

    fn variables(&mut self, variables: &[Variable]) -> Vec<Variable> {
        variables
            .iter()
            .map(|variable| Variable { sort: self.sort(variable.sort), ..variable.clone() })
            .collect()
    }

    fn theorem(&mut self, theorem: &Theorem) -> Theorem {
        Theorem {
            variables: self.variables(&theorem.variables),
            conditions: self.terms(&theorem.conditions),
            claim: self.term(&theorem.claim),
            label: theorem.label.clone(),
            ..*theorem
        }
    }
}
