//! A comparison of a linear expression with zero.
//!
//! Over the integers the three relations are closed under negation. Constraints are kept as given,
//! so equivalent constraints (`x >= 0`, `2x >= 0`) need not compare equal.

use crate::Linear;

/// How an expression compares with zero.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Relation {
    NonNegative,
    Zero,
    NonZero,
}

/// The claim that `expr` stands in `relation` to zero.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Constraint {
    pub expr: Linear,
    pub relation: Relation,
}

impl Constraint {
    /// The constraint that holds exactly where this one does not; `None` on overflow.
    pub fn negated(&self) -> Option<Self> {
        Some(match self.relation {
            Relation::NonNegative => Self::non_negative(Linear::constant(-1).minus(&self.expr)?),
            Relation::Zero => Self { expr: self.expr.clone(), relation: Relation::NonZero },
            Relation::NonZero => Self::zero(self.expr.clone()),
        })
    }

    /// Whether `model` satisfies the constraint. Gives `None` on overflow, or if `model` lacks one
    /// of the variables.
    pub fn holds(&self, model: &[i128]) -> Option<bool> {
        let value = self.expr.value(model)?;
        Some(match self.relation {
            Relation::NonNegative => value >= 0,
            Relation::Zero => value == 0,
            Relation::NonZero => value != 0,
        })
    }

    /// Whether the constraint has no variables and is false.
    pub(crate) fn is_contradiction(&self) -> bool {
        self.expr.terms().is_empty() && self.holds(&[]) == Some(false)
    }

    pub(crate) fn non_negative(expr: Linear) -> Self {
        Self { expr, relation: Relation::NonNegative }
    }

    pub(crate) fn zero(expr: Linear) -> Self {
        Self { expr, relation: Relation::Zero }
    }
}
