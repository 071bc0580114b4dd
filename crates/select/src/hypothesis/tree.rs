//! Formulas whose events are slots, and the enumeration of their shapes.
//!
//! A *slot* marks where an event goes, and a *shape* is a formula whose slots are not filled yet. A
//! *formula variable*, such as `g` in the constraint `f = <a.open> g`, is known by its position.

use std::cell::RefCell;
use std::ops::ControlFlow;
use std::rc::Rc;

use pertinent_semantics::Picker;
use pertinent_syntax::constraint::Side;

/// Whether an enumeration is to go on.
pub(super) type Flow = ControlFlow<()>;

/// What stands between `<` and `>`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(super) enum EventSlot {
    /// An event that the constraint spells out, by its position among those.
    Written(usize),
    /// An event that is generated for a formula variable, by its position in that variable.
    Open { variable: usize, index: usize },
    /// No event, but the point at which the `reach` condition with this position holds.
    Reach(usize),
}

/// A formula. Its subtrees are shared, since enumeration puts each in many formulas.
#[derive(Clone, Debug)]
pub(super) enum Tree {
    /// `T`
    True,
    /// `<slot> rest`
    Next(EventSlot, Rc<Tree>),
    Not(Rc<Tree>),
    And(Rc<Tree>, Rc<Tree>),
    /// A formula variable. It stands only in definitions.
    Variable(usize),
    /// The second formula in place of each `T` of the first, or of the one `T` that a path leads
    /// to. It stands only in definitions.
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

    /// The event that this node starts with, if it starts with one.
    pub(super) fn event(&self) -> Option<EventSlot> {
        match self {
            Tree::Next(slot, _) if !matches!(slot, EventSlot::Reach(_)) => Some(*slot),
            _ => None,
        }
    }

    /// Every event, in written order.
    pub(super) fn events(&self) -> impl Iterator<Item = EventSlot> {
        self.nodes().filter_map(Tree::event)
    }

    /// How many events the longest path has.
    pub(super) fn depth(&self) -> usize {
        let below = self.children().map(|child| child.depth()).max().unwrap_or(0);
        if self.event().is_some() { below + 1 } else { below }
    }

    /// Whether the formula has no `and`.
    pub(super) fn is_sequence(&self) -> bool {
        self.nodes().all(|node| !matches!(node, Tree::And(..)))
    }

    /// Whether the formula has no `not`.
    pub(super) fn is_positive(&self) -> bool {
        self.nodes().all(|node| !matches!(node, Tree::Not(_)))
    }

    /// A definition with its concatenations worked out, and with `value` for each variable. Gives
    /// `None` if a variable has no value, or if the path of a concatenation leads to no `T`.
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
                let first = first.expanded(value)?;
                return first.followed_by(path.as_deref(), &second.expanded(value)?);
            }
        }))
    }

    /// The formula with `next` in place of each `T`, or of the `T` that `path` leads to.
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

/// The order in which the options of each choice are tried.
pub(super) enum TryOrder {
    AsListed,
    Shuffled(Box<RefCell<Picker>>),
}

impl TryOrder {
    pub(super) fn of<T>(&self, options: impl IntoIterator<Item = T>) -> Vec<T> {
        let mut options: Vec<T> = options.into_iter().collect();
        if let TryOrder::Shuffled(picker) = self {
            for last in (1..options.len()).rev() {
                options.swap(last, picker.borrow_mut().below(last + 1));
            }
        }
        options
    }
}

/// The shapes that one formula variable may take.
pub(super) struct Shapes<'a> {
    pub variable: usize,
    /// Whether a shape must have no `and`.
    pub sequence: bool,
    /// Whether a shape must have no `not`.
    pub positive: bool,
    pub order: &'a TryOrder,
}

impl Shapes<'_> {
    /// Visits each shape that has `events` events, numbered from `first`, and at most `depth` on a
    /// path. No shape has a double negation, a negated `T`, `T` as a conjunct, or more events left
    /// of an `and` than right of it.
    pub(super) fn for_each(
        &self,
        first: usize,
        events: usize,
        depth: usize,
        visit: &mut dyn FnMut(Rc<Tree>) -> Flow,
    ) -> Flow {
        if events == 0 {
            return visit(Rc::new(Tree::True));
        }
        if depth == 0 || (self.sequence && events > depth) {
            return Flow::Continue(());
        }

        let negations: &[bool] = if self.positive { &[false] } else { &[false, true] };
        let most_on_left = if self.sequence { 0 } else { events / 2 };
        for &is_negated in self.order.of(negations) {
            let mut visit_signed = |tree: Tree| {
                visit(Rc::new(if is_negated { Tree::Not(Rc::new(tree)) } else { tree }))
            };
            for on_left in self.order.of(0..=most_on_left) {
                // With no events on the left there is no `and`, and the shape starts with an event.
                if on_left == 0 {
                    let slot = EventSlot::Open { variable: self.variable, index: first };
                    self.for_each(first + 1, events - 1, depth - 1, &mut |rest| {
                        visit_signed(Tree::Next(slot, rest))
                    })?;
                } else {
                    self.for_each(first, on_left, depth, &mut |left| {
                        self.for_each(first + on_left, events - on_left, depth, &mut |right| {
                            visit_signed(Tree::And(Rc::clone(&left), right))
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

    const ANY: Shapes =
        Shapes { variable: 0, sequence: false, positive: false, order: &TryOrder::AsListed };

    /// How many shapes have so many events. Each must number its events in written order.
    fn count(shapes: &Shapes, events: usize) -> usize {
        let mut count = 0;
        let flow = shapes.for_each(0, events, events, &mut |tree| {
            assert!(
                tree.events().eq((0..events).map(|index| EventSlot::Open { variable: 0, index }))
            );
            count += 1;
            Flow::Continue(())
        });
        assert!(flow.is_continue());
        count
    }

    #[test]
    fn the_skeletons_number_as_in_the_thesis() {
        assert_eq!([2, 3, 4, 5].map(|events| count(&ANY, events)), [12, 72, 720, 6_048]);
    }

    #[test]
    fn a_sequence_has_only_its_negations_to_choose() {
        assert_eq!(count(&Shapes { sequence: true, ..ANY }, 5), 32);
        assert_eq!(count(&Shapes { sequence: true, positive: true, ..ANY }, 5), 1);
    }
}
