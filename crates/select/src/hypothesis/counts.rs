//! The arithmetic of a constraint, as a system for the integer solver.
//!
//! Each formula variable has a number of events, a depth, and a number of events for each group of methods
//! that `nb-occurrences` tells apart. The generator asks before each choice whether the system can still be met,
//! so it enters no branch that the counts rule out.

use std::rc::Rc;

use pertinent_solver::{Answer, Constraint, FUEL, Linear, Relation, solve};
use pertinent_spec::MethodId;

use super::problem::{Measure, Problem};
use super::tree::{Slot, Tree};

pub(super) struct Counts<'p> {
    problem: &'p Problem,
    /// The sets of methods that are counted, and each combination of them that some method has.
    sets: Vec<&'p [MethodId]>,
    groups: Vec<Vec<bool>>,
    pub constraints: Vec<Constraint>,
}

fn total(terms: impl IntoIterator<Item = (i128, Linear)>) -> Linear {
    terms
        .into_iter()
        .try_fold(Linear::default(), |sum, (factor, term)| sum.plus(&term.times(factor)?))
        .unwrap_or_default()
}

/// `left - right`, where it may be less than, equal to or greater than 0 as `orders` says.
pub(super) fn compared(left: Linear, orders: [bool; 3], right: Linear) -> Constraint {
    let (sign, shift, relation) = match orders {
        [false, true, false] => (1, 0, Relation::Zero),
        [true, false, true] => (1, 0, Relation::NonZero),
        [less, equal, _] => {
            (if less { -1 } else { 1 }, i128::from(equal) - 1, Relation::NonNegative)
        }
    };
    Constraint {
        expr: total([(sign, left), (-sign, right), (shift, Linear::constant(1))]),
        relation,
    }
}

pub(super) const EQUAL: [bool; 3] = [false, true, false];
pub(super) const AT_LEAST: [bool; 3] = [false, true, true];

pub(super) fn number(count: usize) -> Linear {
    Linear::constant(count as i128)
}

impl<'p> Counts<'p> {
    /// `methods` are those of the generated events.
    pub(super) fn of(problem: &'p Problem, methods: &[MethodId]) -> Self {
        let measures = problem.comparisons.iter().flat_map(|(sum, _)| sum);
        let sets: Vec<&[MethodId]> = measures
            .filter_map(|(_, measure)| {
                if let Measure::Occurrences(_, set) = measure { Some(&set[..]) } else { None }
            })
            .collect();
        let all = methods
            .iter()
            .copied()
            .chain(problem.vocabulary.events.iter().map(|(event, _)| event.method));
        let mut groups: Vec<Vec<bool>> =
            all.map(|method| sets.iter().map(|set| set.contains(&method)).collect()).collect();
        groups.sort();
        groups.dedup();
        let mut counts = Counts { problem, sets, groups, constraints: Vec::new() };
        counts.constraints = (0..counts.variables())
            .map(|at| compared(Linear::var(at as u32), AT_LEAST, number(0)))
            .collect();
        (0..problem.formulas.len()).for_each(|variable| counts.describe(variable, methods));
        for (sum, orders) in &problem.comparisons {
            let sum = total(sum.iter().map(|(factor, measure)| (*factor, counts.measure(measure))));
            counts.constraints.push(compared(sum, *orders, number(0)));
        }
        counts
    }

    fn variables(&self) -> usize {
        self.problem.formulas.len() * (2 + self.groups.len()) + self.problem.naturals.len()
    }

    fn field(&self, variable: usize, offset: usize) -> Linear {
        Linear::var((variable * (2 + self.groups.len()) + offset) as u32)
    }

    pub(super) fn events(&self, variable: usize) -> Linear {
        self.field(variable, 0)
    }

    pub(super) fn depth(&self, variable: usize) -> Linear {
        self.field(variable, 1)
    }

    pub(super) fn in_group(&self, variable: usize, group: usize) -> Linear {
        self.field(variable, 2 + group)
    }

    /// Does it matter to the counts which method an event has?
    pub(super) fn counts_methods(&self) -> bool {
        self.groups.len() > 1
    }

    pub(super) fn group_of(&self, method: MethodId) -> usize {
        self.groups
            .iter()
            .position(|group| {
                self.sets.iter().map(|set| set.contains(&method)).eq(group.iter().copied())
            })
            .unwrap_or(0)
    }

    fn measure(&self, measure: &Measure) -> Linear {
        match measure {
            Measure::One => number(1),
            Measure::Events(variable) => self.events(*variable),
            Measure::Depth(variable) => self.depth(*variable),
            Measure::Natural(at) => self.field(self.problem.formulas.len(), *at),
            Measure::Occurrences(variable, set) => {
                let at = self.sets.iter().position(|own| *own == &set[..]).unwrap_or(0);
                total((0..self.groups.len()).map(|group| {
                    (i128::from(self.groups[group][at]), self.in_group(*variable, group))
                }))
            }
        }
    }

    fn describe(&mut self, variable: usize, methods: &[MethodId]) {
        let (problem, groups) = (self.problem, 0..self.groups.len());
        let definition = problem.formulas[variable].definition.as_ref();
        let is_sequence = self.ends(&Tree::Variable(variable)) == Some(1);
        let mut all = vec![
            compared(
                self.events(variable),
                EQUAL,
                total(groups.clone().map(|group| (1, self.in_group(variable, group)))),
            ),
            compared(
                self.events(variable),
                if is_sequence { EQUAL } else { AT_LEAST },
                self.depth(variable),
            ),
        ];
        all.extend(
            problem
                .parts(variable)
                .into_iter()
                .map(|part| compared(self.depth(variable), AT_LEAST, self.depth(part))),
        );
        for group in groups {
            let own = self.in_group(variable, group);
            let is_used = methods
                .iter()
                .any(|&method| self.group_of(method) == group && problem.allows(variable, method));
            all.extend(match definition.map(|tree| self.least_in_group(tree, group)) {
                Some((least, exact)) => {
                    Some(compared(own, if exact { EQUAL } else { AT_LEAST }, least))
                }
                None => (!is_used).then(|| compared(own, EQUAL, number(0))),
            });
        }
        self.constraints.append(&mut all);
    }

    /// How many `T` a definition has, if that is fixed.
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
                Some(tree) => self.ends(tree),
                None => self.problem.must_be_sequence(*variable).then_some(1),
            },
        }
    }

    /// The events of a group that a definition has at least, and whether it has exactly those.
    fn least_in_group(&self, tree: &Tree, group: usize) -> (Linear, bool) {
        let (own, copies) = match tree {
            Tree::Variable(variable) => (self.in_group(*variable, group), Some(1)),
            Tree::Next(Slot::Written(event), _) => (
                number(usize::from(
                    self.group_of(self.problem.vocabulary.events[*event].0.method) == group,
                )),
                Some(1),
            ),
            Tree::Concatenation(first, None, _) => (number(0), self.ends(first)),
            _ => (number(0), Some(1)),
        };
        let parts: Vec<(Linear, bool)> =
            tree.children().map(|child| self.least_in_group(child, group)).collect();
        let exact = copies.is_some() && parts.iter().all(|(_, exact)| *exact);
        (
            total(
                parts
                    .into_iter()
                    .zip([1, copies.unwrap_or(1)])
                    .map(|((part, _), copies)| (copies, part))
                    .chain([(1, own)]),
            ),
            exact,
        )
    }

    /// What is known of each variable once its shape is.
    pub(super) fn exactly(&self, trees: &[Rc<Tree>]) -> Vec<Constraint> {
        let mut all = Vec::new();
        for (variable, tree) in trees.iter().enumerate() {
            all.push(compared(self.events(variable), EQUAL, number(tree.events().count())));
            all.push(compared(self.depth(variable), EQUAL, number(tree.depth())));
            for group in (0..self.groups.len())
                .filter(|_| self.problem.formulas[variable].definition.is_some())
            {
                let share = |slot| match slot {
                    Slot::Written(event) => Some(number(usize::from(
                        self.group_of(self.problem.vocabulary.events[event].0.method) == group,
                    ))),
                    Slot::Open { variable, index: 0 } => Some(self.in_group(variable, group)),
                    _ => None,
                };
                all.push(compared(
                    self.in_group(variable, group),
                    EQUAL,
                    total(tree.events().filter_map(share).map(|share| (1, share))),
                ));
            }
        }
        all
    }

    /// Can the system be met together with these constraints?
    pub(super) fn allow(&self, more: &[Constraint]) -> bool {
        let all: Vec<&Constraint> = self.constraints.iter().chain(more).collect();
        solve(&all, self.variables(), FUEL, &mut |_, _| 0) != Answer::Infeasible
    }
}
