//! Formulas whose events are slots, and the enumeration of their shapes.

use std::ops::ControlFlow;
use std::rc::Rc;

use pertinent_semantics::Picker;
use pertinent_syntax::constraint::Side;

/// Whether an enumeration is to go on.
pub(super) type Flow = ControlFlow<()>;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(super) enum Slot {
    /// An event that the constraint spells out.
    Written(usize),
    /// An event of a formula variable, by its position there.
    Open { variable: usize, index: usize },
    /// No event: the point at which a `reach` condition holds.
    Reach(usize),
}

#[derive(Clone, Debug)]
pub(super) enum Tree {
    True,
    Next(Slot, Rc<Tree>),
    Not(Rc<Tree>),
    And(Rc<Tree>, Rc<Tree>),
    /// These two stand only in definitions.
    Variable(usize),
    Concatenation(Rc<Tree>, Option<Vec<Side>>, Rc<Tree>),
}

impl Tree {
    pub(super) fn children(&self) -> impl DoubleEndedIterator<Item = &Rc<Tree>> {
        let (first, second) = match self {
            Tree::True | Tree::Variable(_) => (None, None),
            Tree::Next(_, only) | Tree::Not(only) => (Some(only), None),
            Tree::And(left, right) | Tree::Concatenation(left, _, right) => {
                (Some(left), Some(right))
            }
        };
        first.into_iter().chain(second)
    }

    /// Every node, in written order.
    pub(super) fn nodes(&self) -> impl Iterator<Item = &Tree> {
        let mut pending = vec![self];
        std::iter::from_fn(move || {
            let node = pending.pop()?;
            pending.extend(node.children().rev().map(|child| &**child));
            Some(node)
        })
    }

    pub(super) fn event(&self) -> Option<Slot> {
        match self {
            Tree::Next(slot, _) if !matches!(slot, Slot::Reach(_)) => Some(*slot),
            _ => None,
        }
    }

    pub(super) fn events(&self) -> impl Iterator<Item = Slot> {
        self.nodes().filter_map(Tree::event)
    }

    /// The events on the longest path.
    pub(super) fn depth(&self) -> usize {
        usize::from(self.event().is_some())
            + self.children().map(|child| child.depth()).max().unwrap_or(0)
    }

    pub(super) fn is_sequence(&self) -> bool {
        self.nodes().all(|node| !matches!(node, Tree::And(..)))
    }

    pub(super) fn is_positive(&self) -> bool {
        self.nodes().all(|node| !matches!(node, Tree::Not(_)))
    }

    /// A definition with its variables and concatenations worked out, unless a path in it leads nowhere.
    pub(super) fn expanded(
        self: &Rc<Tree>,
        value: &mut dyn FnMut(usize) -> Option<Rc<Tree>>,
    ) -> Option<Rc<Tree>> {
        Some(Rc::new(match &**self {
            Tree::True => Tree::True,
            Tree::Next(slot, rest) => Tree::Next(*slot, rest.expanded(value)?),
            Tree::Not(inner) => Tree::Not(inner.expanded(value)?),
            Tree::And(left, right) => Tree::And(left.expanded(value)?, right.expanded(value)?),
            Tree::Variable(variable) => return value(*variable),
            Tree::Concatenation(first, path, second) => {
                return first
                    .expanded(value)?
                    .followed_by(path.as_deref(), &second.expanded(value)?);
            }
        }))
    }

    fn followed_by(&self, path: Option<&[Side]>, next: &Rc<Tree>) -> Option<Rc<Tree>> {
        Some(Rc::new(match (self, path) {
            (Tree::True, None | Some([])) => return Some(Rc::clone(next)),
            (Tree::Next(slot, rest), _) => Tree::Next(*slot, rest.followed_by(path, next)?),
            (Tree::Not(inner), _) => Tree::Not(inner.followed_by(path, next)?),
            (Tree::And(left, right), None) => {
                Tree::And(left.followed_by(None, next)?, right.followed_by(None, next)?)
            }
            (Tree::And(left, right), Some([Side::Left, path @ ..])) => {
                Tree::And(left.followed_by(Some(path), next)?, Rc::clone(right))
            }
            (Tree::And(left, right), Some([Side::Right, path @ ..])) => {
                Tree::And(Rc::clone(left), right.followed_by(Some(path), next)?)
            }
            _ => return None,
        }))
    }
}

/// The order in which the options of a choice are tried: as they come, or shuffled.
pub(super) struct Order(pub Option<std::cell::RefCell<Picker>>);

impl Order {
    pub(super) fn of<T>(&self, options: impl IntoIterator<Item = T>) -> std::vec::IntoIter<T> {
        let mut options: Vec<T> = options.into_iter().collect();
        if let Some(picker) = &self.0 {
            (1..options.len())
                .rev()
                .for_each(|last| options.swap(last, picker.borrow_mut().below(last + 1)));
        }
        options.into_iter()
    }
}

/// The shapes that one formula variable may take.
pub(super) struct Shapes<'a> {
    pub variable: usize,
    pub sequence: bool,
    pub positive: bool,
    pub order: &'a Order,
}

type Each<'e> = &'e mut dyn FnMut(Rc<Tree>) -> Flow;

impl Shapes<'_> {
    /// Each shape with `events` events, numbered from `first`, and at most `depth` on a path. None has a double
    /// negation, a negated `T`, `T` as a conjunct, or more events left of an `and` than right of it.
    pub(super) fn each(&self, first: usize, events: usize, depth: usize, each: Each) -> Flow {
        if events == 0 {
            return each(Rc::new(Tree::True));
        }
        if depth == 0 || (self.sequence && events > depth) {
            return Flow::Continue(());
        }
        for negated in
            self.order.of([false, true].into_iter().take(if self.positive { 1 } else { 2 }))
        {
            let mut signed =
                |tree: Tree| each(Rc::new(if negated { Tree::Not(Rc::new(tree)) } else { tree }));
            for left in self.order.of(0..=if self.sequence { 0 } else { events / 2 }) {
                if left == 0 {
                    let slot = Slot::Open { variable: self.variable, index: first };
                    self.each(first + 1, events - 1, depth - 1, &mut |rest| {
                        signed(Tree::Next(slot, rest))
                    })?;
                } else {
                    self.each(first, left, depth, &mut |one| {
                        self.each(first + left, events - left, depth, &mut |other| {
                            signed(Tree::And(Rc::clone(&one), other))
                        })
                    })?;
                }
            }
        }
        Flow::Continue(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn count(events: usize, sequence: bool, positive: bool) -> usize {
        let mut count = 0;
        let flow = Shapes { variable: 0, sequence, positive, order: &Order(None) }.each(
            0,
            events,
            events,
            &mut |tree| {
                assert!(
                    tree.events().eq((0..events).map(|index| Slot::Open { variable: 0, index }))
                );
                count += 1;
                Flow::Continue(())
            },
        );
        assert!(flow.is_continue());
        count
    }

    #[test]
    fn the_skeletons_number_as_in_the_thesis() {
        assert_eq!([2, 3, 4, 5].map(|events| count(events, false, false)), [12, 72, 720, 6_048]);
    }

    #[test]
    fn a_sequence_has_only_its_negations_to_choose() {
        assert_eq!((count(5, true, false), count(5, true, true)), (32, 1));
    }
}
