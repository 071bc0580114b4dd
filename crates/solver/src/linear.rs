//! Linear expressions with integer coefficients.
//!
//! The form is canonical (terms sorted by variable, no zero coefficient), so equal expressions compare and hash
//! alike. An operation gives `None` if any intermediate value overflows, even where the result would fit.

use crate::arithmetic::{floor, gcd, product};

/// An index into a model.
pub type Var = u32;

/// A sum of multiples of variables, plus a constant offset.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Linear {
    terms: Vec<(Var, i128)>,
    offset: i128,
}

impl Linear {
    pub fn constant(c: i128) -> Self {
        Self { terms: Vec::new(), offset: c }
    }

    pub fn var(v: Var) -> Self {
        Self::term(v, 1, 0)
    }

    pub fn plus(&self, o: &Self) -> Option<Self> {
        self.combine(1, o, 1)
    }

    pub fn minus(&self, o: &Self) -> Option<Self> {
        self.combine(1, o, -1)
    }

    pub fn times(&self, k: i128) -> Option<Self> {
        self.combine(k, &Self::default(), 0)
    }

    pub fn shifted(&self, k: i128) -> Option<Self> {
        Some(Self { offset: self.offset.checked_add(k)?, terms: self.terms.clone() })
    }

    /// Variables with their coefficients, in increasing order of variable.
    pub fn terms(&self) -> &[(Var, i128)] {
        &self.terms
    }

    pub fn offset(&self) -> i128 {
        self.offset
    }

    pub fn as_constant(&self) -> Option<i128> {
        self.terms.is_empty().then_some(self.offset)
    }

    /// `None` on overflow, or if `model` lacks one of the variables.
    pub fn value(&self, model: &[i128]) -> Option<i128> {
        self.terms.iter().try_fold(self.offset, |sum, &(var, k)| {
            sum.checked_add(product(k, *model.get(var as usize)?)?)
        })
    }

    /// `k * var + offset`, where `k` is not zero.
    pub(crate) fn term(var: Var, k: i128, offset: i128) -> Self {
        Self { terms: vec![(var, k)], offset }
    }

    pub(crate) fn coefficient(&self, var: Var) -> i128 {
        self.terms.binary_search_by_key(&var, |term| term.0).map_or(0, |at| self.terms[at].1)
    }

    pub(crate) fn is_over(&self, variables: usize) -> bool {
        self.terms.last().is_none_or(|&(var, _)| (var as usize) < variables)
    }

    /// `a * self + b * other`.
    pub(crate) fn combine(&self, a: i128, other: &Self, b: i128) -> Option<Self> {
        let mut terms = Vec::with_capacity(self.terms.len() + other.terms.len());
        let mut keep = |var, k| terms.extend((k != 0).then_some((var, k)));
        let mut right = other.terms.iter().peekable();
        for &(var, k) in &self.terms {
            while let Some(&(earlier, k)) = right.next_if(|term| term.0 < var) {
                keep(earlier, product(b, k)?);
            }
            let shared = right.next_if(|term| term.0 == var).map_or(0, |term| term.1);
            keep(var, product(a, k)?.checked_add(product(b, shared)?)?);
        }
        for &(var, k) in right {
            keep(var, product(b, k)?);
        }
        Some(Self {
            terms,
            offset: product(a, self.offset)?.checked_add(product(b, other.offset)?)?,
        })
    }

    /// Replaces `var` by `var + change`.
    pub(crate) fn displaced(&self, var: Var, change: &Self) -> Option<Self> {
        self.combine(1, change, self.coefficient(var))
    }

    /// Rewrites each term. `rewrite` keeps the variables in order.
    pub(crate) fn mapped(
        &self,
        offset: i128,
        rewrite: impl Fn(Var, i128) -> Option<(Var, i128)>,
    ) -> Option<Self> {
        let mut terms = Vec::with_capacity(self.terms.len());
        for &(var, k) in &self.terms {
            terms.extend(Some(rewrite(var, k)?).filter(|term| term.1 != 0));
        }
        Some(Self { terms, offset })
    }

    /// Divides by the coefficients' greatest common divisor, rounding the offset down. Says whether it divided
    /// evenly.
    pub(crate) fn reduce(&mut self) -> Option<bool> {
        let divisor =
            self.terms.iter().fold(0, |divisor, term| gcd(term.1.unsigned_abs(), divisor));
        if divisor <= 1 {
            return Some(true);
        }
        let divisor = i128::try_from(divisor).ok()?;
        for term in &mut self.terms {
            term.1 = floor(term.1, divisor)?;
        }
        let even = self.offset % divisor == 0;
        self.offset = floor(self.offset, divisor)?;
        Some(even)
    }
}
