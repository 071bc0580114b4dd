//! The arithmetic of a constraint, as a system for the integer solver.
//!
//! Each formula variable has a number of events, a depth, and a number of events for each *group*.
//! A group is a set of methods that no `nb-occurrences` in the constraint tells apart. The
//! generator asks before each choice whether the system can still be met, so it enters no branch
//! that the counts rule out.

use std::rc::Rc;

use pertinent_solver::{Answer, Constraint, FUEL, Linear, Relation, solve};
use pertinent_spec::MethodId;

use super::problem::{Measure, Problem};
use super::tree::{EventSlot, Tree};

/// Whether the left side of a comparison may be less than, equal to and greater than the right.
pub(super) type Orders = [bool; 3];
pub(super) const EQUAL: Orders = [false, true, false];
pub(super) const AT_LEAST: Orders = [false, true, true];

/// The constraint that `left` and `right` are in one of the `orders`.
pub(super) fn compared(left: Linear, orders: Orders, right: Linear) -> Constraint {
    let [less, equal, greater] = orders;
    let (sign, shift, relation) = match (less, equal, greater) {
        (false, true, false) => (1, 0, Relation::Zero),
        (true, false, true) => (1, 0, Relation::NonZero),
        (true, true, _) => (-1, 0, Relation::NonNegative),
        (true, false, _) => (-1, -1, Relation::NonNegative),
        (false, true, _) => (1, 0, Relation::NonNegative),
        (false, false, _) => (1, -1, Relation::NonNegative),
    };
    let expr = weighted_sum([(sign, left), (-sign, right), (shift, number(1))]);
    Constraint { expr, relation }
}

pub(super) fn number(count: usize) -> Linear {
    Linear::constant(count as i128)
}

/// The sum of some terms, each times its factor. It is 0 if it overflows.
fn weighted_sum(terms: impl IntoIterator<Item = (i128, Linear)>) -> Linear {
    let add = |sum: Linear, (factor, term): (i128, Linear)| sum.plus(&term.times(factor)?);
    terms.into_iter().try_fold(Linear::default(), add).unwrap_or_default()
}

fn sum(terms: impl IntoIterator<Item = Linear>) -> Linear {
    weighted_sum(terms.into_iter().map(|term| (1, term)))
}

/// The solver's variables for a problem, and the constraints that always hold of them.
pub(super) struct Counts<'p> {
    problem: &'p Problem,
    /// The sets of methods that `nb-occurrences` counts.
    counted: Vec<&'p [MethodId]>,
    /// For each group, whether its methods are in each of the `counted` sets.
    groups: Vec<Vec<bool>>,
    constraints: Vec<Constraint>,
}

/// A lower bound on a count.
struct LowerBound {
    least: Linear,
    /// Whether the count is also no greater.
    is_exact: bool,
}

impl<'p> Counts<'p> {
    /// `generated` are the methods that generated events can be of.
    pub(super) fn of(problem: &'p Problem, generated: &[MethodId]) -> Self {
        let mut counted: Vec<&[MethodId]> = Vec::new();
        for (_, measure) in problem.comparisons.iter().flat_map(|comparison| &comparison.sum) {
            if let Measure::Occurrences(_, methods) = measure {
                counted.push(methods);
            }
        }

        let mut groups: Vec<Vec<bool>> = Vec::new();
        for method in generated.iter().copied().chain(problem.vocabulary.written_methods()) {
            groups.push(counted.iter().map(|set| set.contains(&method)).collect());
        }
        groups.sort();
        groups.dedup();

        let mut counts = Counts { problem, counted, groups, constraints: Vec::new() };
        for index in 0..counts.solver_variables() {
            counts.require(Linear::var(index as u32), AT_LEAST, number(0));
        }
        for variable in 0..problem.formulas.len() {
            counts.relate_counts(variable, generated);
        }
        for comparison in &problem.comparisons {
            let terms = comparison.sum.iter().map(|(factor, term)| (*factor, counts.measure(term)));
            counts.require(weighted_sum(terms), comparison.orders, number(0));
        }
        counts
    }

    fn require(&mut self, left: Linear, orders: Orders, right: Linear) {
        self.constraints.push(compared(left, orders, right));
    }

    /// The index of the first solver variable of a formula variable. Each has a block with its
    /// events, its depth and its groups, and the constraint's named numbers follow the last block.
    fn block_start(&self, variable: usize) -> usize {
        variable * (2 + self.groups.len())
    }

    fn solver_variables(&self) -> usize {
        self.block_start(self.problem.formulas.len()) + self.problem.naturals.len()
    }

    fn in_block(&self, variable: usize, offset: usize) -> Linear {
        Linear::var((self.block_start(variable) + offset) as u32)
    }

    /// How many events a formula variable has.
    pub(super) fn events(&self, variable: usize) -> Linear {
        self.in_block(variable, 0)
    }

    /// How many events the longest path of a formula variable has.
    pub(super) fn depth(&self, variable: usize) -> Linear {
        self.in_block(variable, 1)
    }

    /// How many events of a formula variable are of the methods in a group.
    pub(super) fn in_group(&self, variable: usize, group: usize) -> Linear {
        self.in_block(variable, 2 + group)
    }

    /// Whether it matters to the counts which method an event has.
    pub(super) fn counts_methods(&self) -> bool {
        self.groups.len() > 1
    }

    pub(super) fn group_of(&self, method: MethodId) -> usize {
        let memberships = || self.counted.iter().map(|set| set.contains(&method));
        self.groups.iter().position(|group| memberships().eq(group.iter().copied())).unwrap_or(0)
    }

    /// What a written event adds to the count of a group.
    fn written_share(&self, event: usize, group: usize) -> Linear {
        let method = self.problem.vocabulary.events[event].request.method;
        if self.group_of(method) == group { number(1) } else { number(0) }
    }

    fn measure(&self, measure: &Measure) -> Linear {
        match measure {
            Measure::One => number(1),
            Measure::Events(variable) => self.events(*variable),
            Measure::Depth(variable) => self.depth(*variable),
            Measure::Natural(index) => self.in_block(self.problem.formulas.len(), *index),
            Measure::Occurrences(variable, methods) => {
                let set = self.counted.iter().position(|set| *set == &methods[..]).unwrap_or(0);
                let groups = (0..self.groups.len()).filter(|&group| self.groups[group][set]);
                sum(groups.map(|group| self.in_group(*variable, group)))
            }
        }
    }

    /// Adds what holds of the counts of a formula variable, whatever its shape turns out to be.
    fn relate_counts(&mut self, variable: usize, generated: &[MethodId]) {
        let problem = self.problem;
        let in_groups = sum((0..self.groups.len()).map(|group| self.in_group(variable, group)));
        self.require(self.events(variable), EQUAL, in_groups);

        let is_sequence = self.ends(&Tree::Variable(variable)) == Some(1);
        let orders = if is_sequence { EQUAL } else { AT_LEAST };
        self.require(self.events(variable), orders, self.depth(variable));
        for part in problem.parts(variable) {
            self.require(self.depth(variable), AT_LEAST, self.depth(part));
        }

        for group in 0..self.groups.len() {
            let count = self.in_group(variable, group);
            if let Some(definition) = &problem.formulas[variable].definition {
                let bound = self.least_in_group(definition, group);
                self.require(count, if bound.is_exact { EQUAL } else { AT_LEAST }, bound.least);
                continue;
            }
            let is_usable = generated
                .iter()
                .any(|&method| self.group_of(method) == group && problem.allows(variable, method));
            if !is_usable {
                self.require(count, EQUAL, number(0));
            }
        }
    }

    /// How many paths a definition has, each ending in a `T`, if that is fixed.
    fn ends(&self, tree: &Tree) -> Option<i128> {
        match tree {
            Tree::True => Some(1),
            Tree::Next(_, inner) | Tree::Not(inner) => self.ends(inner),
            Tree::And(left, right) => self.ends(left)?.checked_add(self.ends(right)?),
            Tree::Concatenation(first, None, second) => {
                self.ends(first)?.checked_mul(self.ends(second)?)
            }
            Tree::Concatenation(first, Some(_), second) => {
                self.ends(first)?.checked_add(self.ends(second)? - 1)
            }
            Tree::Variable(variable) => match &self.problem.formulas[*variable].definition {
                Some(definition) => self.ends(definition),
                None => self.problem.must_be_sequence(*variable).then_some(1),
            },
        }
    }

    /// How many events of a group a definition has at least.
    fn least_in_group(&self, tree: &Tree, group: usize) -> LowerBound {
        // The second operand is copied to each end of the first, and there is at least one end.
        if let Tree::Concatenation(first, None, second) = tree {
            let copies = self.ends(first);
            let first = self.least_in_group(first, group);
            let second = self.least_in_group(second, group);
            return LowerBound {
                least: weighted_sum([(1, first.least), (copies.unwrap_or(1), second.least)]),
                is_exact: copies.is_some() && first.is_exact && second.is_exact,
            };
        }

        let mut terms = match tree {
            Tree::Variable(variable) => vec![self.in_group(*variable, group)],
            Tree::Next(EventSlot::Written(event), _) => vec![self.written_share(*event, group)],
            _ => Vec::new(),
        };
        let mut is_exact = true;
        for child in tree.children() {
            let bound = self.least_in_group(child, group);
            terms.push(bound.least);
            is_exact &= bound.is_exact;
        }
        LowerBound { least: sum(terms), is_exact }
    }

    /// What is known of the counts once each formula variable has its shape in `trees`.
    pub(super) fn of_shapes(&self, trees: &[Rc<Tree>]) -> Vec<Constraint> {
        let mut known = Vec::new();
        for (variable, tree) in trees.iter().enumerate() {
            known.push(compared(self.events(variable), EQUAL, number(tree.events().count())));
            known.push(compared(self.depth(variable), EQUAL, number(tree.depth())));
            if self.problem.formulas[variable].definition.is_none() {
                continue;
            }

            for group in 0..self.groups.len() {
                let shares = tree.events().filter_map(|slot| match slot {
                    EventSlot::Written(event) => Some(self.written_share(event, group)),
                    // Each copy of a free variable is counted whole, at its first event.
                    EventSlot::Open { variable: free, index: 0 } => {
                        Some(self.in_group(free, group))
                    }
                    _ => None,
                });
                known.push(compared(self.in_group(variable, group), EQUAL, sum(shares)));
            }
        }
        known
    }

    /// Whether the system may be met together with `more` constraints. If the solver gives up, the
    /// answer is yes.
    pub(super) fn allow(&self, more: &[Constraint]) -> bool {
        let all: Vec<&Constraint> = self.constraints.iter().chain(more).collect();
        solve(&all, self.solver_variables(), FUEL, &mut |_, _| 0) != Answer::Infeasible
    }
}
