//! Searches the product of a purpose and the symbolic states of some classes.
//!
//! It is A*, with the purpose's own distance as the estimate, so the first path to be found is a shortest one. Where
//! that takes too long it can turn greedy, and follow what is nearer to the end or has something new in it.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::hash::BuildHasher;
use std::rc::Rc;
use std::sync::Arc;

use pertinent_analysis::Participants;
use pertinent_analysis::search::{Node, named_after};
use pertinent_purpose::Position;
use pertinent_semantics::symbolic::{Bounds, Leaf, Store, Sym, explore};
use pertinent_semantics::{Model, Run, State};
use pertinent_spec::{ClassId, MethodId, ObjectId};
use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};

use super::Aim;
use super::step::{Captured, Fate, Stepped, created_after, moves};

/// Earlier points of its own path that a new one is compared with.
const LOOK_BACK: usize = 6;

/// A symbolic state, and where the calls to it have taken the purpose.
pub(super) struct Point {
    pub node: Arc<Node>,
    pub before: Option<(Rc<Point>, Fate)>,
    pub position: Position<Captured<Sym>>,
    /// The fewest further calls that could meet the purpose.
    pub distance: usize,
    created: Vec<ClassId>,
    /// The last method, and which of its paths the call took.
    way: Option<(MethodId, usize)>,
}

impl Point {
    /// From this one back to the start.
    pub fn path(self: &Rc<Point>) -> impl Iterator<Item = &Rc<Point>> {
        std::iter::successors(Some(self), |point| point.before.as_ref().map(|(before, _)| before))
    }

    /// Hashes of how long the last call, and the last two, have been repeated. A far value is often reached by a loop.
    fn loops(self: &Rc<Point>) -> [u64; 2] {
        let ways = || self.path().map(|point| point.way);
        [1, 2].map(|period| {
            let length =
                ways().zip(ways().skip(period)).take_while(|(way, earlier)| way == earlier).count();
            FxBuildHasher.hash_one((length, ways().take(period).collect::<Vec<_>>()))
        })
    }
}

#[derive(Clone, Copy)]
pub(super) struct Product<'m> {
    pub model: &'m Model<'m>,
    pub participants: &'m Participants,
    pub aim: &'m Aim,
}

impl Product<'_> {
    pub fn starts(&self) -> Run<Vec<Rc<Point>>> {
        let position = self.aim.purpose.start();
        let start = |state: State| {
            let state = state.map(|value| Sym::Ground(value.clone()));
            let node = Arc::new(Node::new(
                None,
                state,
                Store::default(),
                self.participants.statics.clone(),
            ));
            let distance = self.aim.purpose.distance(&position)?;
            Some(Rc::new(Point {
                node,
                before: None,
                position: position.clone(),
                distance,
                created: Vec::new(),
                way: None,
            }))
        };
        Ok(self.model.engine().start()?.into_iter().filter_map(start).collect())
    }

    fn after(
        &self,
        point: &Rc<Point>,
        path: usize,
        Leaf { store, value }: Leaf<Stepped>,
    ) -> Option<Rc<Point>> {
        let (call, state) =
            (value.call.map(|_, own| store.expand(own)), value.state.map(|own| store.expand(own)));
        let named =
            named_after(self.model.spec, &point.node.named, call.object, &call.arguments, &state);
        Some(Rc::new(Point {
            position: expanded(&value.position, &store),
            distance: self.aim.purpose.distance(&value.position)?,
            created: created_after(self.model, &point.created, &value),
            node: Arc::new(Node::new(Some((Arc::clone(&point.node), call)), state, store, named)),
            before: Some((Rc::clone(point), value.fate)),
            way: Some((value.call.method, path)),
        }))
    }
}

fn expanded(position: &Position<Captured<Sym>>, store: &Store) -> Position<Captured<Sym>> {
    position.map(|captured| {
        captured.iter().map(|value| value.as_ref().map(|value| store.expand(value))).collect()
    })
}

/// A point with no unknown in it.
type Ground = (State<Sym>, Vec<(ObjectId, ClassId)>, Position<Captured<Sym>>);
/// Smaller comes first. The last part is the point's index.
type Queue = BinaryHeap<Reverse<(usize, usize, usize)>>;

pub(super) struct Search<'m> {
    product: Product<'m>,
    /// Those that have not had their turn.
    points: Vec<Option<Rc<Point>>>,
    shortest: Queue,
    novel: Queue,
    features: FxHashSet<u64>,
    /// The least depth of each.
    ground: FxHashMap<Ground, usize>,
    turns: usize,
    /// The depth of its starts. What lies before them is not searched.
    root: usize,
    pub is_greedy: bool,
    /// No outcome of any move has been left out.
    pub is_exact: bool,
    /// Work that is left.
    pub work: u64,
}

impl<'m> Search<'m> {
    pub fn new(product: Product<'m>, starts: Vec<Rc<Point>>, work: u64) -> Self {
        let (points, shortest, novel, features, ground) = Default::default();
        let mut search = Search {
            product,
            points,
            shortest,
            novel,
            features,
            ground,
            turns: 0,
            root: starts.first().map_or(0, |start| start.node.depth),
            is_greedy: false,
            is_exact: true,
            work,
        };
        starts.into_iter().for_each(|start| search.add(start));
        search
    }

    /// No path with fewer calls can still be found. `None` if none can be at all.
    pub fn least_length(&self) -> Option<usize> {
        let waiting = self.shortest.iter().filter(|Reverse((.., at))| self.points[*at].is_some());
        waiting.map(|Reverse((length, ..))| *length).min()
    }

    pub fn next_point(&mut self) -> Option<Rc<Point>> {
        while self.work > 0 {
            let by_novelty =
                self.is_greedy && !self.turns.is_multiple_of(8) && !self.novel.is_empty();
            let Reverse((.., at)) =
                if by_novelty { self.novel.pop() } else { self.shortest.pop() }?;
            if let Some(point) = self.points[at].take() {
                self.turns += 1;
                return Some(point);
            }
        }
        None
    }

    /// The next point at which the purpose is met.
    pub fn next_end(&mut self) -> Option<Rc<Point>> {
        loop {
            let point = self.next_point()?;
            if point.distance == 0 {
                return Some(point);
            }
            self.successors(&point).into_iter().for_each(|next| self.add(next));
        }
    }

    pub fn successors(&mut self, point: &Rc<Point>) -> Vec<Rc<Point>> {
        let (Product { model, participants, aim }, node, mut next) =
            (self.product, &point.node, Vec::new());
        for own in moves(model, participants, &node.state, &node.named, &point.created) {
            let tried = explore(model, &node.store, Bounds::default(), |engine| {
                engine.domain.objects.clone_from(&node.named);
                aim.advance(engine, (&node.state, &point.position), own, &mut self.is_exact)
            });
            self.is_exact &= tried.complete && tried.stops.is_empty();
            self.work = self.work.saturating_sub(
                tried.effort() + (4 + node.depth as u64) * tried.leaves.len() as u64,
            );
            next.extend(
                tried
                    .leaves
                    .into_iter()
                    .enumerate()
                    .filter_map(|(at, leaf)| self.product.after(point, at, leaf)),
            );
        }
        next
    }

    /// Queues a point, unless another can do all that it can in no more calls.
    pub fn add(&mut self, point: Rc<Point>) {
        let Point { node, position, distance, .. } = &*point;
        // An earlier point of the path has fewer constraints.
        let repeats = |earlier: &Rc<Point>| {
            (&earlier.node.named, &earlier.created) == (&node.named, &point.created)
                && expanded(&earlier.position, &node.store) == *position
                && earlier.node.state.map(|value| node.store.expand(value)) == node.state
        };
        if point.path().skip(1).take(LOOK_BACK.min(node.depth - self.root)).any(repeats) {
            return;
        }
        let values = node
            .state
            .tokens()
            .iter()
            .map(|token| &token.value)
            .chain(position.captured().flatten().flatten());
        if { values }.all(|value| matches!(value, Sym::Ground(_))) && *distance > 0 {
            let least = self
                .ground
                .entry((node.state.clone(), node.named.clone(), position.clone()))
                .or_insert(usize::MAX);
            if *least <= node.depth {
                return;
            }
            *least = node.depth;
        }
        let (at, known) = (self.points.len(), self.features.len());
        let states: Vec<usize> = position.states().collect();
        self.features.extend(
            node.features()
                .into_iter()
                .chain(point.loops())
                .map(|own| FxBuildHasher.hash_one((own, &states))),
        );
        if self.features.len() > known || *distance == 0 {
            self.novel.push(Reverse((*distance, 0, at)));
        }
        self.shortest.push(Reverse((node.depth + distance, *distance, at)));
        self.points.push(Some(point));
    }
}
