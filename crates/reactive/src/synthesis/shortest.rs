//! The breadth-first search for a shortest trace that meets a purpose.
//!
//! A node is a state of the system together with a position of the purpose. Only visible events
//! count towards the length. Of several shortest traces, the order of the file picks one.

use pertinent_purpose::Progress;
use rustc_hash::FxHashSet;

use super::Synthesiser;
use crate::sets::Spent;
use crate::system::{LabelId, State, System};
use crate::tracker::{PositionId, Tracker};

/// How many positions keep their visited states as bits, which is quicker than hashing. Each costs
/// a bit for every state of the system, and most purposes have fewer positions than this.
const DENSE_POSITIONS: usize = 64;

/// The parent of a node that the search starts from. A search may store millions of nodes, and an
/// `Option` would make each larger.
const NO_PARENT: u32 = u32::MAX;
/// How many nodes a search may have, whatever its budget, so that their indices fit in 32 bits.
const MOST_NODES: usize = u32::MAX as usize / 2;

impl Synthesiser<'_> {
    /// The labels of a path that meets the purpose from one of `states`, where the purpose is at
    /// `position`. Internal actions are among the labels.
    pub(crate) fn shortest(
        &self,
        tracker: &mut Tracker,
        states: &[State],
        position: PositionId,
    ) -> Result<Option<Vec<LabelId>>, Spent> {
        match tracker.progress(position) {
            Progress::Met => return Ok(Some(Vec::new())),
            Progress::Cut => return Ok(None),
            Progress::Open => {}
        }

        let mut search = TraceSearch::new(self.system);
        for &state in states {
            search.add(TraceNode { state, position, label: 0, parent: NO_PARENT });
        }

        let mut index = 0;
        while let Some(&node) = search.nodes.get(index) {
            for (label, state) in self.system.visible_moves(node.state) {
                let position = tracker.after(node.position, self.system, label);
                let next = TraceNode { state, position, label, parent: index as u32 };
                match tracker.progress(position) {
                    Progress::Met => return Ok(Some(search.labels_to(next))),
                    Progress::Open => search.add(next),
                    Progress::Cut => {}
                }
            }
            if search.nodes.len() + tracker.size() > self.budget.0.min(MOST_NODES) {
                return Err(Spent);
            }
            index += 1;
        }
        Ok(None)
    }
}

#[derive(Clone, Copy)]
struct TraceNode {
    state: State,
    position: PositionId,
    /// The label that led here from the parent.
    label: LabelId,
    /// The index of the node before this one.
    parent: u32,
}

struct TraceSearch<'s> {
    system: &'s System,
    /// The nodes in the order in which they were reached. This serves as the queue too.
    nodes: Vec<TraceNode>,
    /// For each of the first positions, a bit for each state that has been visited with it.
    visited_bits: Vec<Vec<u64>>,
    /// The visited nodes of all other positions.
    visited_elsewhere: FxHashSet<(State, PositionId)>,
}

impl<'s> TraceSearch<'s> {
    fn new(system: &'s System) -> Self {
        TraceSearch {
            system,
            nodes: Vec::new(),
            visited_bits: vec![Vec::new(); DENSE_POSITIONS],
            visited_elsewhere: FxHashSet::default(),
        }
    }

    /// Notes that a node is visited, and says whether that is the first time.
    fn visit(&mut self, state: State, position: PositionId) -> bool {
        let Some(words) = self.visited_bits.get_mut(position as usize) else {
            return self.visited_elsewhere.insert((state, position));
        };
        words.resize(self.system.states.len().div_ceil(64), 0);
        let word = &mut words[state as usize / 64];
        let bit = 1 << (state % 64);
        let is_first = *word & bit == 0;
        *word |= bit;
        is_first
    }

    /// Queues a node if it is new. What internal actions lead to from it is just as near, so that
    /// is queued at once too.
    fn add(&mut self, node: TraceNode) {
        let mut index = self.nodes.len();
        if self.visit(node.state, node.position) {
            self.nodes.push(node);
        }
        while let Some(&TraceNode { state, position, .. }) = self.nodes.get(index) {
            for edge in self.system.internal_edges(state) {
                if self.visit(edge.to, position) {
                    let parent = index as u32;
                    self.nodes.push(TraceNode {
                        state: edge.to,
                        position,
                        label: edge.label,
                        parent,
                    });
                }
            }
            index += 1;
        }
    }

    /// The labels along the way from a start to a node.
    fn labels_to(&self, mut node: TraceNode) -> Vec<LabelId> {
        let mut labels = Vec::new();
        while node.parent != NO_PARENT {
            labels.push(node.label);
            node = self.nodes[node.parent as usize];
        }
        labels.reverse();
        labels
    }
}
