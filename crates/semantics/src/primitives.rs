//! The built-in operations on numbers.
//!
//! The domain does the arithmetic itself. This module adds what all domains share: the cases that
//! have no value, such as division by zero, and the marks that record comparisons.

use pertinent_spec::{Comparison, Primitive, SortId, SortShape, Term};
use pertinent_syntax::Span;

use crate::{DecisionMark, Domain, Engine, Run, Stop};

impl<D: Domain> Engine<'_, D> {
    /// Applies the numeric primitive at the head of `term` to one or two evaluated operands.
    #[inline]
    pub(crate) fn calculate(
        &mut self,
        primitive: Primitive,
        term: &Term,
        left: D::Value,
        right: Option<D::Value>,
    ) -> Run<D::Value> {
        let Some(right) = right else { return self.calculate_unary(primitive, term, left) };
        let site = term.span;
        let sort = term.arguments[0].sort;
        let zero = Self::number(0);

        match primitive {
            Primitive::Compare(comparison) => {
                let truth = self.compare_at(sort, site, comparison, &left, &right)?;
                if truth && self.unfolding.is_some() {
                    self.open_comparison(term, comparison, &left, &right)?;
                }
                self.mark(site, || DecisionMark::Compared { site, sort, left, right });
                return Ok(self.boolean(truth));
            }
            // Subtraction that stops at zero hides a comparison, whose boundary is worth a test.
            Primitive::Monus => {
                let compared = || DecisionMark::Compared {
                    site,
                    sort,
                    left: left.clone(),
                    right: right.clone(),
                };
                self.mark(site, compared);
                if !D::compare(self, Comparison::AtLeast, &left, &right)? {
                    return Ok(zero);
                }
                return D::arithmetic(self, Primitive::Subtract, &left, &right);
            }
            // A comparison of fractions may be made to fall wrongly, so zero is checked exactly
            // too.
            Primitive::Ratio
                if self.compare_at(sort, site, Comparison::Equal, &right, &zero)?
                    || right == zero =>
            {
                return Err(self.has_no_value(term, &[left, right]));
            }
            Primitive::Divide { total } | Primitive::Modulo { total }
                if D::compare(self, Comparison::Equal, &right, &zero)? =>
            {
                if !total {
                    return Err(self.has_no_value(term, &[left, right]));
                }
                return Ok(if matches!(primitive, Primitive::Divide { .. }) { zero } else { left });
            }
            _ => {}
        }

        // The domain does not know which term made a number too large.
        D::arithmetic(self, primitive, &left, &right).map_err(|stop| match *stop {
            Stop::Limit { what, limit, .. } => {
                Stop::limit(what, limit, self.spec.sources.excerpt(site), site)
            }
            _ => stop,
        })
    }

    #[inline]
    fn calculate_unary(
        &mut self,
        primitive: Primitive,
        term: &Term,
        operand: D::Value,
    ) -> Run<D::Value> {
        match primitive {
            Primitive::Successor => D::arithmetic(self, Primitive::Add, &operand, &Self::number(1)),
            Primitive::Negate => {
                D::arithmetic(self, Primitive::Subtract, &Self::number(0), &operand)
            }
            // Any other primitive converts a number to a sort, which may have a least value.
            _ => {
                if let SortShape::Numeric { least: Some(least) } = self.spec.sorts[term.sort].shape
                    && D::compare(self, Comparison::Less, &operand, &Self::number(least))?
                {
                    return Err(self.has_no_value(term, &[operand]));
                }
                Ok(operand)
            }
        }
    }

    /// Decides the comparison of two numbers of `sort` that is written at `site`.
    #[inline]
    pub(crate) fn compare_at(
        &mut self,
        sort: SortId,
        site: Span,
        comparison: Comparison,
        left: &D::Value,
        right: &D::Value,
    ) -> Run<bool> {
        if self.model.precision(sort).is_none() {
            return D::compare(self, comparison, left, right);
        }
        if let Some(order) = self.forced_order(sort, site, left, right) {
            return Ok(comparison.accepts(order));
        }

        // The symbolic domain records how exact the comparison is.
        self.comparing = Some((sort, site));
        let truth = D::compare(self, comparison, left, right);
        self.comparing = None;
        truth
    }

    fn has_no_value(&self, term: &Term, operands: &[D::Value]) -> Box<Stop> {
        self.stuck(term.function().unwrap_or_default(), operands, term.span)
    }
}
