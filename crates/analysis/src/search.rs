//! Searches the symbolic states that calls can lead to.
//!
//! The searches of this crate and of `select` are built from the same parts:
//!
//! - a [`Move`] is a method and its receiver, and [`try_move`] is the successor function, which
//!   makes a move with unknown arguments;
//! - a [`SearchNode`] is a symbolic state with the calls that lead to it;
//! - a [`Frontier`] holds what is still to be visited, and decides the order.
//!
//! [`StateSearch`] puts them together for the common case. Its first states come breadth first, so
//! that what is found there has a shortest path. After that most turns go to states with something
//! new in them, such as a longer list or a higher count, which lets the search follow one method to
//! a distant boundary. It is bounded by *work*, a count of evaluation steps and decisions, and
//! seldom exhausts a system.

mod features;
mod frontier;
mod moves;
mod node;

use std::sync::Arc;

use pertinent_semantics::symbolic::{Exploration, ExplorationBounds, Leaf, Store, Sym, explore};
use pertinent_semantics::{Call, Firing, Model, Run, State};
use pertinent_spec::{AxiomId, ClassId, MethodId, ObjectId};
use rustc_hash::{FxHashMap, FxHashSet};

pub use frontier::{Frontier, NoveltyTurns};
pub use moves::{Move, TriedMove, all_moves, fresh_call, pruned_moves, try_move};
pub(crate) use node::objects_in;
pub use node::{NamedObjects, SearchNode, Witness, is_ground, named_after, to_symbolic};

/// How many states are visited strictly breadth first. The number of states grows exponentially
/// with their depth, so a much larger number would buy few more shortest paths.
pub const BREADTH_FIRST: usize = 40;

/// After the breadth-first states, one turn in this many still goes to the shallowest state, so
/// that an endless run of novel states cannot starve the rest.
const SHALLOWEST_EVERY: usize = 4;

/// The work that one method may take before only its first few paths are followed, so that a
/// method with many paths cannot use up the budget of the others.
const WORK_PER_METHOD: u64 = 40_000;

/// The most calls on one path. It lets a search count past a boundary of a few hundred, and still
/// ends a path on which every state is novel.
pub const LONGEST_PATH: usize = 300;

/// How many of its nearest ancestors a new state is compared with. That catches a call which
/// changes nothing or undoes a recent one, at a cost that does not grow with the path.
const ANCESTORS_COMPARED: usize = 4;

/// A search of symbolic states. The caller takes each node with [`StateSearch::next_node`], and
/// chooses which moves to make from it.
pub struct StateSearch<'m> {
    model: &'m Model<'m>,
    frontier: Frontier<Arc<SearchNode>>,
    /// The work that each method has taken.
    spent: FxHashMap<MethodId, u64>,
    /// The queued states that hold no unknown. Only these can be recognised on another path.
    ground_states: FxHashSet<(State<Sym>, NamedObjects)>,
    /// The work that is left.
    pub work: u64,
}

impl<'m> StateSearch<'m> {
    /// A search from the start of a test, which may name the static objects in `statics`.
    pub fn new(model: &'m Model<'m>, statics: &[(ObjectId, ClassId)], work: u64) -> Run<Self> {
        let states = model.engine().start()?;
        let starts = states.iter().map(|state| (to_symbolic(state), Store::default()));
        Ok(StateSearch::starting_at(model, starts, statics, work))
    }

    /// A search from the given states, each with the constraints on its unknowns.
    pub fn starting_at(
        model: &'m Model<'m>,
        starts: impl IntoIterator<Item = (State<Sym>, Store)>,
        named: &[(ObjectId, ClassId)],
        work: u64,
    ) -> Self {
        let mut search = StateSearch {
            model,
            frontier: Frontier::default(),
            spent: FxHashMap::default(),
            ground_states: FxHashSet::default(),
            work,
        };
        search.set_breadth_first(BREADTH_FIRST);
        for (state, store) in starts {
            search.add(SearchNode::root(state, store, named.to_vec()), Priority::Normal);
        }
        search
    }

    /// Sets how many nodes are visited strictly breadth first.
    pub fn set_breadth_first(&mut self, nodes: usize) {
        self.frontier.favour_novelty(NoveltyTurns { after: nodes, except_every: SHALLOWEST_EVERY });
    }

    /// How many nodes have been handed out.
    pub fn turns(&self) -> usize {
        self.frontier.turns()
    }

    /// The next node to visit, unless there is none or the work has run out.
    pub fn next_node(&mut self) -> Option<Arc<SearchNode>> {
        if self.work == 0 {
            return None;
        }
        self.frontier.pop()
    }

    /// Makes a move from a node, on each path that a test may take. If `probe` is an axiom, only
    /// that axiom is tried, and the outcome records how near it came to firing.
    pub fn attempt(
        &mut self,
        node: &SearchNode,
        next: Move,
        probe: Option<AxiomId>,
    ) -> Exploration<TriedMove> {
        let model = self.model;
        let spent = self.spent.entry(next.method).or_default();
        let mut bounds = ExplorationBounds::default();
        if *spent > WORK_PER_METHOD {
            // Two runs for each case, and a few to spare. A probed axiom counts as four cases.
            let cases =
                if probe.is_some() { 4 } else { model.spec.methods[next.method].axioms.len() };
            bounds.runs = 4 + 2 * cases;
        }

        let paths = explore(model, &node.store, bounds, |engine| {
            engine.probing = probe.is_some();
            engine.only = probe;
            engine.keeps_to_contracts = true;
            let inputs = model.inputs(next.method);
            let tried = try_move(engine, &node.state, &node.named, next, inputs)?;
            engine.require(tried.outcome.admissible)?;
            Ok(tried)
        });
        *spent += paths.work;
        self.work = self.work.saturating_sub(paths.work);
        paths
    }

    /// Makes a move from a node and queues the states that it leads to. Returns the move's paths.
    pub fn expand(
        &mut self,
        node: &Arc<SearchNode>,
        next: Move,
        priority: Priority,
    ) -> Exploration<TriedMove> {
        let paths = self.attempt(node, next, None);
        if node.depth >= LONGEST_PATH {
            return paths;
        }

        let spec = self.model.spec;
        for path in &paths.leaves {
            // A program seldom uses an opaque value again where it may make a new one.
            let firings = &path.value.outcome.firings;
            let most_opaque = firings.iter().map(|firing| firing.opaque_values(spec)).max();
            for firing in firings {
                if Some(firing.opaque_values(spec)) == most_opaque {
                    self.add_successor(node, path, firing, priority);
                }
            }
        }
        paths
    }

    /// Queues the state after one firing, unless it repeats a near ancestor.
    fn add_successor(
        &mut self,
        node: &Arc<SearchNode>,
        path: &Leaf<TriedMove>,
        firing: &Firing<Sym>,
        priority: Priority,
    ) {
        let Call { object, method, .. } = path.value.call;
        let successor = node.successor(
            self.model.spec,
            Move { object, method },
            &firing.arguments,
            &firing.state,
            path.store.clone(),
        );
        self.work = self.work.saturating_sub(4 + successor.state.tokens().len() as u64);

        let mut ancestors = node.ancestors().take(ANCESTORS_COMPARED);
        if !ancestors.any(|ancestor| successor.repeats(ancestor)) {
            self.add(successor, priority);
        }
    }

    /// Queues a node, unless its state is ground and has been queued before.
    fn add(&mut self, node: SearchNode, priority: Priority) {
        if is_ground(&node.state)
            && !self.ground_states.insert((node.state.clone(), node.named.clone()))
        {
            return;
        }

        let is_novel = self.frontier.record_features(node.features());
        if is_novel || priority == Priority::Early {
            self.frontier.push_novel(Arc::new(node), (), ());
        } else {
            self.frontier.push(Arc::new(node));
        }
    }
}

/// How soon the states after a move are visited.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Priority {
    /// In the order of their depth, unless they are novel.
    Normal,
    /// As if they were novel.
    Early,
}
