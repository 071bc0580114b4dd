//! Linear expressions with integer coefficients.
//!
//! The form is canonical (terms sorted by variable, no zero coefficient), so equal expressions
//! compare and hash alike. An operation gives `None` if any intermediate value overflows, even
//! where the result would fit.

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
    pub fn constant(value: i128) -> Self {
        Self { terms: Vec::new(), offset: value }
    }

    pub fn var(var: Var) -> Self {
        Self::term(var, 1, 0)
    }

    pub fn plus(&self, addend: &Self) -> Option<Self> {
        self.combine(1, addend, 1)
    }

    pub fn minus(&self, subtrahend: &Self) -> Option<Self> {
        self.combine(1, subtrahend, -1)
    }

    pub fn times(&self, factor: i128) -> Option<Self> {
        self.combine(factor, &Self::default(), 0)
    }

    /// The expression plus the constant `amount`.
    pub fn shifted(&self, amount: i128) -> Option<Self> {
        Some(Self { offset: self.offset.checked_add(amount)?, terms: self.terms.clone() })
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

    /// The value in `model`. Gives `None` on overflow, or if `model` lacks one of the variables.
    pub fn value(&self, model: &[i128]) -> Option<i128> {
        let mut sum = self.offset;
        for &(var, coefficient) in &self.terms {
            let value = *model.get(var as usize)?;
            sum = sum.checked_add(product(coefficient, value)?)?;
        }
        Some(sum)
    }

    /// `coefficient * var + offset`. The coefficient must not be zero.
    pub(crate) fn term(var: Var, coefficient: i128, offset: i128) -> Self {
        Self { terms: vec![(var, coefficient)], offset }
    }

    /// The coefficient of `var`, which is zero if the expression does not mention it.
    pub(crate) fn coefficient(&self, var: Var) -> i128 {
        match self.terms.binary_search_by_key(&var, |&(var, _)| var) {
            Ok(index) => self.terms[index].1,
            Err(_) => 0,
        }
    }

    /// Whether every variable is in `0..variables`.
    pub(crate) fn is_over(&self, variables: usize) -> bool {
        self.terms.last().is_none_or(|&(var, _)| (var as usize) < variables)
    }

    /// `a * self + b * right`.
    pub(crate) fn combine(&self, a: i128, right: &Self, b: i128) -> Option<Self> {
        let mut terms = Vec::with_capacity(self.terms.len() + right.terms.len());
        let mut keep = |var, coefficient| {
            if coefficient != 0 {
                terms.push((var, coefficient));
            }
        };

        // Both lists are sorted by variable, so one pass merges them.
        let mut right_terms = right.terms.iter().peekable();
        for &(var, on_left) in &self.terms {
            while let Some(&(earlier, on_right)) = right_terms.next_if(|term| term.0 < var) {
                keep(earlier, product(b, on_right)?);
            }
            let on_right = right_terms.next_if(|term| term.0 == var).map_or(0, |term| term.1);
            keep(var, product(a, on_left)?.checked_add(product(b, on_right)?)?);
        }
        for &(var, on_right) in right_terms {
            keep(var, product(b, on_right)?);
        }

        let offset = product(a, self.offset)?.checked_add(product(b, right.offset)?)?;
        Some(Self { terms, offset })
    }

    /// Replaces `var` by `var + change`.
    pub(crate) fn displaced(&self, var: Var, change: &Self) -> Option<Self> {
        self.combine(1, change, self.coefficient(var))
    }

    /// The expression with each term rewritten, and with `offset` as its offset. `rewrite` must
    /// keep the variables in order.
    pub(crate) fn mapped(
        &self,
        offset: i128,
        rewrite: impl Fn(Var, i128) -> Option<(Var, i128)>,
    ) -> Option<Self> {
        let mut terms = Vec::with_capacity(self.terms.len());
        for &(var, coefficient) in &self.terms {
            let (var, coefficient) = rewrite(var, coefficient)?;
            if coefficient != 0 {
                terms.push((var, coefficient));
            }
        }
        Some(Self { terms, offset })
    }

    /// Divides by the coefficients' greatest common divisor, rounding the offset down. Returns
    /// whether the offset divided evenly.
    pub(crate) fn reduce(&mut self) -> Option<bool> {
        let mut divisor = 0;
        for (_, coefficient) in &self.terms {
            divisor = gcd(coefficient.unsigned_abs(), divisor);
        }
        if divisor <= 1 {
            return Some(true);
        }

        let divisor = i128::try_from(divisor).ok()?;
        for (_, coefficient) in &mut self.terms {
            *coefficient = floor(*coefficient, divisor)?;
        }
        let divides_evenly = self.offset % divisor == 0;
        self.offset = floor(self.offset, divisor)?;
        Some(divides_evenly)
    }
}
