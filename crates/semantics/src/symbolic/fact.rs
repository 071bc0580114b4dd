//! The comparisons of numbers on a path, in the form in which the specification made them.
//!
//! The solver's constraints lose the two sides of a comparison, and leave out what is implied. A
//! store can keep these *facts* too, so that a path can be described and its boundaries tested.

use std::sync::Arc;

use pertinent_solver::{Answer, Constraint, FUEL, Linear, Relation, extend};
use pertinent_spec::SortId;

use super::{Store, Sym};

/// How many of the latest facts are searched for one with the same sides. Searching them all would
/// take quadratic time on a long path.
const RECENT_FACTS: usize = 16;

/// How two numbers compare on a path.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ComparisonFact {
    pub left: Linear,
    pub right: Linear,
    /// Whether the left side may be less than, equal to and greater than the right.
    pub orders: [bool; 3],
    /// The sort of the sides, if they are fractions.
    pub fractions: Option<SortId>,
    /// The distance between neighbouring arguments of the sides' sort.
    pub step: i128,
    /// Whether a test can rely on the comparison when its sides are equal.
    pub sharp: bool,
    /// Whether the fact follows from what the path had decided before.
    pub implied: bool,
}

impl ComparisonFact {
    /// The values of `left - right` that lie nearest to where the fact would fail.
    pub fn nearest(&self) -> Vec<i128> {
        let [less, equal, greater] = self.orders;
        if equal && self.sharp {
            // If the sides must be equal, there is no difference to choose.
            return if less || greater { vec![0] } else { Vec::new() };
        }
        let mut differences = Vec::new();
        if less {
            differences.push(-self.step);
        }
        if greater {
            differences.push(self.step);
        }
        differences
    }

    /// This fact's orders as they apply to the sides of `known`, if those are the same two numbers.
    fn orders_for(&self, known: &ComparisonFact) -> Option<[bool; 3]> {
        let [less, equal, greater] = self.orders;
        if known.left == self.left && known.right == self.right {
            Some([less, equal, greater])
        } else if known.left == self.right && known.right == self.left {
            Some([greater, equal, less])
        } else {
            None
        }
    }
}

impl Store {
    /// An empty store that keeps the facts of its path.
    pub fn keeping_facts() -> Store {
        Store { facts: Some(Vec::new()), ..Store::default() }
    }

    /// This store with the sides of a fact `difference` apart. Gives `None` if they cannot be, or
    /// if they must be already.
    pub fn beside(&self, fact: &ComparisonFact, difference: i128) -> Option<Store> {
        let expr = fact.left.minus(&fact.right)?.shifted(-difference)?;
        let elsewhere = Constraint { expr, relation: Relation::NonZero };
        if extend(&self.constraints, &self.numbers, &elsewhere, FUEL) == Answer::Infeasible {
            return None;
        }
        let left = Sym::of_linear(fact.left.clone());
        let right = Sym::of_linear(fact.right.clone());
        self.with_difference(&left, &right, difference).ok()
    }

    /// Notes how two numbers compare. A recent fact about the same two is narrowed, not repeated.
    pub(super) fn learn(&mut self, fact: ComparisonFact) {
        let Some(facts) = &mut self.facts else { return };
        for known in facts.iter_mut().rev().take(RECENT_FACTS) {
            let Some(orders) = fact.orders_for(known) else { continue };
            if !fact.implied {
                let known = Arc::make_mut(known);
                for (possible, still_possible) in known.orders.iter_mut().zip(orders) {
                    *possible &= still_possible;
                }
                known.implied = false;
            }
            return;
        }
        facts.push(Arc::new(fact));
    }
}
