//! Code for conditions. In the tuned form they become jumps, with no truth value in between.

use pertinent_spec::{Comparison, Equality, Head, Primitive, SortId, Term, deep};

use super::Compiler;
use crate::code::{Form, Label, Match, Op, Operand, Slot, Test};

/// A condition, as a comparison of ground values that needs nothing from the domain.
pub(super) struct Question<'t> {
    pub left: &'t Term,
    /// With none, the left side is compared with `true`.
    pub right: Option<&'t Term>,
    comparison: Comparison,
    wanted: bool,
}

impl Compiler<'_> {
    /// Code that gives up the equation for `next` unless the condition holds.
    pub(super) fn require(&mut self, condition: &Term, next: Label) {
        if self.form == Form::Tuned {
            return self.expect(condition, true, next, self.arity());
        }
        self.term(condition);
        self.ops.push(Op::Match(Box::new(Match::Require), next));
        self.height -= 1;
    }

    /// Code for the condition of an `if`. Returns the label for its second branch.
    pub(super) fn branch(&mut self, term: &Term) -> Label {
        let otherwise = self.label();
        if self.form == Form::Tuned {
            self.expect(&term.arguments[0], true, otherwise, self.height);
        } else {
            self.term(&term.arguments[0]);
            self.ops.push(Op::Branch(term.span, otherwise));
            self.height -= 1;
        }
        otherwise
    }

    /// Code that jumps, leaving so many slots, unless the truth of a condition is `wanted`.
    fn expect(&mut self, condition: &Term, wanted: bool, otherwise: Label, left: Slot) {
        let (operands, height) = (&condition.arguments, self.height);
        match condition.primitive(self.spec) {
            Some(Primitive::Not) => deep(|| self.expect(&operands[0], !wanted, otherwise, left)),
            Some(primitive @ (Primitive::And | Primitive::Or | Primitive::Implies)) => {
                let (goes_on, settled, end) =
                    (primitive != Primitive::Or, primitive != Primitive::And, self.label());
                let (to, kept) = if settled == wanted { (end, height) } else { (otherwise, left) };
                deep(|| self.expect(&operands[0], goes_on, to, kept));
                deep(|| self.expect(&operands[1], wanted, otherwise, left));
                self.place(end);
            }
            _ => {
                let question = self.question(condition, wanted);
                let subject = self.prepare(question.left);
                self.ask(&question, subject, otherwise, [height, left]);
            }
        }
    }

    pub(super) fn question<'t>(&self, mut condition: &'t Term, mut wanted: bool) -> Question<'t> {
        while condition.primitive(self.spec) == Some(Primitive::Not) {
            (condition, wanted) = (&condition.arguments[0], !wanted);
        }
        let is_exact = |sort: SortId| self.model.precision(sort).is_none();
        let comparison = match (&condition.head, condition.primitive(self.spec)) {
            (&(Head::Equal(sort) | Head::Differ(sort)), _)
                if is_exact(sort) && self.spec.sorts[sort].equality == Equality::Identity =>
            {
                wanted ^= matches!(condition.head, Head::Differ(_));
                Comparison::Equal
            }
            (_, Some(Primitive::Compare(comparison))) if is_exact(condition.arguments[0].sort) => {
                comparison
            }
            _ => {
                return Question {
                    left: condition,
                    right: None,
                    comparison: Comparison::Equal,
                    wanted,
                };
            }
        };
        Question {
            left: &condition.arguments[0],
            right: Some(&condition.arguments[1]),
            comparison,
            wanted,
        }
    }

    /// Code that jumps unless a question, whose left side is ready, has the wanted answer.
    pub(super) fn ask(
        &mut self,
        question: &Question,
        left: Operand,
        otherwise: Label,
        heights: [Slot; 2],
    ) {
        let Question { right, comparison, wanted, .. } = *question;
        let right =
            right.map_or(Operand::Constant(self.spec.truth(true)), |right| self.prepare(right));
        self.ops.push(Op::Test(Box::new(Test {
            comparison,
            operands: [left, right],
            wanted,
            otherwise,
            heights,
        })));
        self.height = heights[0];
    }
}
