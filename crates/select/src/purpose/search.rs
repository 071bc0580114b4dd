//! Searches the product of a purpose and the symbolic states of some classes.
//!
//! It is A*, with the purpose's distance to its end as the estimate, so the first path to be found
//! is a shortest one. Where that takes too long it can turn greedy, and mostly follow the nodes
//! that have something new in them and are nearest to the end.

use std::hash::BuildHasher;
use std::rc::Rc;
use std::sync::Arc;

use pertinent_analysis::Participants;
use pertinent_analysis::search::{
    Frontier, Move, NamedObjects, NoveltyTurns, SearchNode, all_moves, is_ground, to_symbolic,
};
use pertinent_purpose::Position;
use pertinent_semantics::symbolic::{ExplorationBounds, Leaf, Store, Sym, explore};
use pertinent_semantics::{Model, Run, State};
use pertinent_spec::{ClassId, MethodId};
use rustc_hash::{FxBuildHasher, FxHashMap};

use super::ClassPurpose;
use super::step::{CallStatus, Captured, ProductMove, ProductState};

/// How many of its nearest ancestors a new node is compared with. That catches a short cycle of
/// calls, at a cost that does not grow with the path.
const ANCESTORS_COMPARED: usize = 6;

/// In a greedy search, one turn in this many still goes to the shortest path, so that an endless
/// run of novel nodes cannot starve the rest.
const SHORTEST_EVERY: usize = 8;

/// A symbolic state, and where the calls that lead to it have taken the purpose.
pub(super) struct ProductNode {
    pub system: Arc<SearchNode>,
    /// The node before, and the outcome of the call from there.
    pub predecessor: Option<(Rc<ProductNode>, CallStatus)>,
    pub position: Position<Captured<Sym>>,
    /// The fewest further calls that could meet the purpose. It is 0 once the purpose is met.
    pub distance: usize,
    /// The class of each object that the calls have created.
    created: Vec<ClassId>,
    /// The last call's method, and the index of the symbolic path that the call took.
    last_branch: Option<(MethodId, usize)>,
}

impl ProductNode {
    /// This node, its predecessor, and so on back to the start.
    pub fn ancestors(self: &Rc<Self>) -> impl Iterator<Item = &Rc<ProductNode>> {
        std::iter::successors(Some(self), |node| {
            node.predecessor.as_ref().map(|(predecessor, _)| predecessor)
        })
    }

    /// Is this node in the same state and position as an ancestor, which has fewer constraints?
    fn repeats(&self, ancestor: &ProductNode) -> bool {
        ancestor.created == self.created
            && expanded(&ancestor.position, &self.system.store) == self.position
            && self.system.repeats(&ancestor.system)
    }

    fn is_ground(&self) -> bool {
        let mut captured = self.position.captured().flatten().flatten();
        is_ground(&self.system.state) && captured.all(|value| matches!(value, Sym::Ground(_)))
    }

    /// Hashes of how long the last call, and the last two calls, have been repeated. A distant
    /// value is often reached by a loop, so a longer loop counts as something new.
    fn loop_features(self: &Rc<Self>) -> [u64; 2] {
        let branches = || self.ancestors().map(|node| node.last_branch);
        [1, 2].map(|period| {
            let a_period_apart = branches().zip(branches().skip(period));
            let length = a_period_apart.take_while(|(later, earlier)| later == earlier).count();
            FxBuildHasher.hash_one((length, branches().take(period).collect::<Vec<_>>()))
        })
    }
}

/// A position with each unknown replaced by what a store knows of it.
fn expanded(position: &Position<Captured<Sym>>, store: &Store) -> Position<Captured<Sym>> {
    position.map(|captured| {
        captured.iter().map(|value| value.as_ref().map(|value| store.expand(value))).collect()
    })
}

/// A purpose, and the system whose calls are to meet it.
#[derive(Clone, Copy)]
pub(super) struct Product<'m> {
    pub model: &'m Model<'m>,
    pub participants: &'m Participants,
    pub purpose: &'m ClassPurpose,
}

impl Product<'_> {
    /// A node for each state in which a test can start. There is none if the purpose has no end.
    pub fn starts(&self) -> Run<Vec<Rc<ProductNode>>> {
        let states = self.model.engine().start()?;
        let position = self.purpose.automaton.start();
        let Some(distance) = self.purpose.automaton.distance(&position) else {
            return Ok(Vec::new());
        };

        let mut starts = Vec::new();
        for state in &states {
            let named = self.participants.statics.clone();
            starts.push(Rc::new(ProductNode {
                system: Arc::new(SearchNode::root(to_symbolic(state), Store::default(), named)),
                predecessor: None,
                position: position.clone(),
                distance,
                created: Vec::new(),
                last_branch: None,
            }));
        }
        Ok(starts)
    }

    /// The node at the end of one symbolic path of a move, if the purpose can still be met from it.
    fn successor(
        &self,
        node: &Rc<ProductNode>,
        path_index: usize,
        Leaf { store, value: made }: Leaf<ProductMove>,
    ) -> Option<Rc<ProductNode>> {
        let spec = self.model.spec;
        let distance = self.purpose.automaton.distance(&made.position)?;
        let position = expanded(&made.position, &store);
        let next = Move { object: made.call.object, method: made.call.method };
        let system = node.system.successor(spec, next, &made.call.arguments, &made.state, store);
        Some(Rc::new(ProductNode {
            system: Arc::new(system),
            predecessor: Some((Rc::clone(node), made.outcome)),
            position,
            distance,
            created: made.created_after(spec, &node.created),
            last_branch: Some((next.method, path_index)),
        }))
    }
}

/// The rank of a node in the frontier. The lowest goes first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Estimate {
    /// The fewest calls of a test through the node. Among the novel nodes it is left at 0.
    length: usize,
    /// How many of those are still to come.
    distance: usize,
}

/// All that tells apart two nodes with no unknown in them.
type GroundKey = (State<Sym>, NamedObjects, Position<Captured<Sym>>);

pub(super) struct ProductSearch<'m> {
    product: Product<'m>,
    frontier: Frontier<Rc<ProductNode>, Estimate>,
    /// The least depth at which each ground node has been queued.
    least_depths: FxHashMap<GroundKey, usize>,
    /// The depth of the starts. What lies before them is not searched.
    start_depth: usize,
    /// No outcome of any move has been left out.
    pub is_exact: bool,
    /// The work that is left.
    pub work: u64,
}

impl<'m> ProductSearch<'m> {
    pub fn new(product: Product<'m>, starts: Vec<Rc<ProductNode>>, work: u64) -> Self {
        let mut search = ProductSearch {
            product,
            frontier: Frontier::default(),
            least_depths: FxHashMap::default(),
            start_depth: starts.first().map_or(0, |start| start.system.depth),
            is_exact: true,
            work,
        };
        for start in starts {
            search.add(start);
        }
        search
    }

    /// From now on, a path that is found need not be a shortest one.
    pub fn turn_greedy(&mut self) {
        self.frontier.favour_novelty(NoveltyTurns { after: 0, except_every: SHORTEST_EVERY });
    }

    /// No path with fewer calls than this can still be found. `None` if no path can be.
    pub fn least_length(&self) -> Option<usize> {
        self.frontier.lowest_rank().map(|estimate| estimate.length)
    }

    /// Has the search been everywhere, so that what it has not found does not exist?
    pub fn is_exhausted(&self) -> bool {
        self.is_exact && self.least_length().is_none()
    }

    /// The next node to visit, unless there is none or the work has run out.
    pub fn next_node(&mut self) -> Option<Rc<ProductNode>> {
        if self.work == 0 {
            return None;
        }
        self.frontier.pop()
    }

    /// Searches on to the next node at which the purpose is met.
    pub fn next_end(&mut self) -> Option<Rc<ProductNode>> {
        loop {
            let node = self.next_node()?;
            if node.distance == 0 {
                return Some(node);
            }
            for successor in self.successors(&node) {
                self.add(successor);
            }
        }
    }

    /// The nodes that one call leads to. They are not queued.
    pub fn successors(&mut self, node: &Rc<ProductNode>) -> Vec<Rc<ProductNode>> {
        let Product { model, participants, purpose } = self.product;
        let SearchNode { state, named, store, depth, .. } = &*node.system;
        let from = ProductState { state, named, position: &node.position };

        let mut successors = Vec::new();
        for next in all_moves(model.spec, participants, state, named, &node.created) {
            let paths = explore(model, store, ExplorationBounds::default(), |engine| {
                purpose.advance(engine, from, next, &mut self.is_exact)
            });
            self.is_exact &= paths.complete && paths.stops.is_empty();

            // Each new node copies a store, which grows with the depth.
            let copying = (4 + *depth as u64) * paths.leaves.len() as u64;
            self.work = self.work.saturating_sub(paths.effort() + copying);
            for (index, path) in paths.leaves.into_iter().enumerate() {
                successors.extend(self.product.successor(node, index, path));
            }
        }
        successors
    }

    /// Queues a node, unless another can do all that it can in no more calls.
    pub fn add(&mut self, node: Rc<ProductNode>) {
        let system = &node.system;
        let compared = ANCESTORS_COMPARED.min(system.depth - self.start_depth);
        if node.ancestors().skip(1).take(compared).any(|ancestor| node.repeats(ancestor)) {
            return;
        }

        // Each way to the end is kept, since an earlier one may fail to get values.
        let distance = node.distance;
        if distance > 0 && node.is_ground() {
            let key = (system.state.clone(), system.named.clone(), node.position.clone());
            let least_depth = self.least_depths.entry(key).or_insert(usize::MAX);
            if *least_depth <= system.depth {
                return;
            }
            *least_depth = system.depth;
        }

        // A feature is new again at each stage of the purpose.
        let stage: Vec<usize> = node.position.states().collect();
        let features = system.features().into_iter().chain(node.loop_features());
        let features = features.map(|feature| FxBuildHasher.hash_one((feature, &stage)));
        let is_novel = self.frontier.record_features(features);

        let estimate = Estimate { length: system.depth + distance, distance };
        if is_novel || distance == 0 {
            self.frontier.push_novel(node, estimate, Estimate { length: 0, distance });
        } else {
            self.frontier.push_ranked(node, estimate);
        }
    }
}
