//! Code for conditions. In the tuned form they become jumps, with no truth value in between.

use pertinent_spec::{Comparison, Equality, Head, Primitive, SortId, Term, deep};

use super::Compiler;
use crate::code::{CodeForm, ExitHeights, GroundTest, Label, Match, Op, Operand, Slot};

/// A condition, as a comparison of ground values that needs nothing from the domain.
pub(super) struct GroundCondition<'t> {
    pub left: &'t Term,
    /// If this is `None`, the left side is compared with `true`.
    pub right: Option<&'t Term>,
    comparison: Comparison,
    /// The answer of the comparison for which the code goes on.
    wanted: bool,
}

impl Compiler<'_> {
    /// Emits code that gives up the equation, and jumps to `next`, unless the condition holds.
    pub(super) fn require(&mut self, condition: &Term, next: Label) {
        if self.form == CodeForm::Tuned {
            self.jump_unless(condition, true, next, self.arity());
        } else {
            self.term(condition);
            self.ops.push(Op::Match(Box::new(Match::Require), next));
            self.height -= 1;
        }
    }

    /// Emits the condition of an `if` term. Returns the label for its second branch.
    pub(super) fn branch(&mut self, term: &Term) -> Label {
        let otherwise = self.label();
        if self.form == CodeForm::Tuned {
            self.jump_unless(&term.arguments[0], true, otherwise, self.height);
        } else {
            self.term(&term.arguments[0]);
            self.ops.push(Op::Branch(term.span, otherwise));
            self.height -= 1;
        }
        otherwise
    }

    /// Emits code that jumps to `otherwise`, leaving `kept` slots, unless the truth of `condition`
    /// is `wanted`.
    fn jump_unless(&mut self, condition: &Term, wanted: bool, otherwise: Label, kept: Slot) {
        let operands = &condition.arguments;
        let height = self.height;
        match condition.primitive(self.spec) {
            Some(Primitive::Not) => {
                deep(|| self.jump_unless(&operands[0], !wanted, otherwise, kept));
            }
            Some(connective @ (Primitive::And | Primitive::Or | Primitive::Implies)) => {
                // One truth of the left operand leaves the result open, and the other settles it.
                let open_left = connective != Primitive::Or;
                let settled_result = connective != Primitive::And;
                let end = self.label();
                if settled_result == wanted {
                    deep(|| self.jump_unless(&operands[0], open_left, end, height));
                } else {
                    deep(|| self.jump_unless(&operands[0], open_left, otherwise, kept));
                }
                deep(|| self.jump_unless(&operands[1], wanted, otherwise, kept));
                self.place(end);
            }
            _ => {
                let ground = self.ground_condition(condition, wanted);
                let left = self.prepare(ground.left);
                self.test(&ground, left, otherwise, ExitHeights { passed: height, failed: kept });
            }
        }
    }

    /// The comparison that says whether the truth of `condition` is `wanted`.
    pub(super) fn ground_condition<'t>(
        &self,
        mut condition: &'t Term,
        mut wanted: bool,
    ) -> GroundCondition<'t> {
        while condition.primitive(self.spec) == Some(Primitive::Not) {
            condition = &condition.arguments[0];
            wanted = !wanted;
        }

        match self.plain_comparison(condition) {
            Some(comparison) => GroundCondition {
                left: &condition.arguments[0],
                right: Some(&condition.arguments[1]),
                comparison,
                wanted: if matches!(condition.head, Head::Differ(_)) { !wanted } else { wanted },
            },
            None => GroundCondition {
                left: condition,
                right: None,
                comparison: Comparison::Equal,
                wanted,
            },
        }
    }

    /// The comparison that `condition` makes, if the machine can make it directly. It cannot for
    /// fractions, or for a sort whose `=` is not identity.
    fn plain_comparison(&self, condition: &Term) -> Option<Comparison> {
        let is_exact = |sort: SortId| self.model.precision(sort).is_none();
        match (&condition.head, condition.primitive(self.spec)) {
            (&(Head::Equal(sort) | Head::Differ(sort)), _)
                if is_exact(sort) && self.spec.sorts[sort].equality == Equality::Identity =>
            {
                Some(Comparison::Equal)
            }
            (_, Some(Primitive::Compare(comparison))) if is_exact(condition.arguments[0].sort) => {
                Some(comparison)
            }
            _ => None,
        }
    }

    /// Emits code that jumps to `otherwise` unless `condition` has the wanted answer. `left` is its
    /// left side, which has been evaluated.
    pub(super) fn test(
        &mut self,
        condition: &GroundCondition,
        left: Operand,
        otherwise: Label,
        heights: ExitHeights,
    ) {
        let GroundCondition { right, comparison, wanted, .. } = *condition;
        let right = match right {
            Some(right) => self.prepare(right),
            None => Operand::Constant(self.spec.truth(true)),
        };
        let test = GroundTest { comparison, operands: [left, right], wanted, otherwise, heights };
        self.ops.push(Op::Test(Box::new(test)));
        self.height = heights.passed;
    }
}
