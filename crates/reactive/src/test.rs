//! A test of a reactive program: a deterministic graph of events, whose paths end in a verdict. The
//! simplest is a *trace*, which is a single path.
//!
//! Events are labels as the specification writes them, from the program's side. They are kept as
//! text, since a stored test may have a label that the specification has since lost.

use std::collections::VecDeque;
use std::ops::Range;
use std::sync::Arc;

/// The node that a test starts at.
pub(crate) const ROOT: u32 = 0;

/// The verdict at a node.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Mark {
    /// The test goes on.
    Open,
    Pass,
    /// The program has done nothing wrong, but the test can no longer pass.
    Inconclusive,
}

/// An edge of a test: an event, and the node that follows it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct TestEdge {
    pub label: Arc<str>,
    pub to: u32,
}

#[derive(Clone, Debug, PartialEq, Eq)]
struct TestNode {
    mark: Mark,
    /// The index in [`GraphTest::steps`] after this node's last step. Its first follows the last
    /// step of the node before.
    end_of_steps: u32,
}

/// Nodes are numbered in the order in which they were added.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct GraphTest {
    nodes: Vec<TestNode>,
    /// The steps of all nodes, in one array, since a graph may have millions.
    steps: Vec<TestEdge>,
    /// Whether it lists all that a right program may show, so that anything else fails. A trace
    /// does not.
    pub is_complete: bool,
    /// False for a trace that the specification is claimed not to have.
    pub expected: bool,
}

impl GraphTest {
    /// A complete test with no nodes yet.
    pub(crate) fn graph() -> Self {
        GraphTest { nodes: Vec::new(), steps: Vec::new(), is_complete: true, expected: true }
    }

    /// The test that passes after these events.
    pub fn trace(labels: impl IntoIterator<Item = Arc<str>>, expected: bool) -> Self {
        let mut test = GraphTest { is_complete: false, expected, ..GraphTest::graph() };
        for (label, next_node) in labels.into_iter().zip(1..) {
            test.add(Mark::Open, [TestEdge { label, to: next_node }]);
        }
        test.add(Mark::Pass, []);
        test
    }

    /// Adds the next node, with the steps that leave it.
    pub(crate) fn add(&mut self, mark: Mark, steps: impl IntoIterator<Item = TestEdge>) {
        self.steps.extend(steps);
        self.nodes.push(TestNode { mark, end_of_steps: self.steps.len() as u32 });
    }

    pub fn nodes(&self) -> Range<u32> {
        0..self.nodes.len() as u32
    }

    pub fn mark(&self, node: u32) -> Mark {
        self.nodes[node as usize].mark
    }

    /// The steps that leave a node.
    pub fn steps(&self, node: u32) -> &[TestEdge] {
        let start = if node == ROOT { 0 } else { self.nodes[node as usize - 1].end_of_steps };
        let end = self.nodes[node as usize].end_of_steps;
        &self.steps[start as usize..end as usize]
    }

    /// For each node, the fewest events that lead from it to a pass, if any do.
    pub(crate) fn distances(&self) -> Vec<Option<u32>> {
        // The nodes of a trace are in a row, with the pass last.
        if !self.is_complete {
            return self.nodes().rev().map(Some).collect();
        }

        // The search goes backwards from the passes, so the steps are sorted by their targets.
        let mut targets_and_sources = Vec::with_capacity(self.steps.len());
        let mut distances = vec![None; self.nodes.len()];
        let mut queue = VecDeque::new();
        for node in self.nodes() {
            targets_and_sources.extend(self.steps(node).iter().map(|step| (step.to, node)));
            if self.mark(node) == Mark::Pass {
                distances[node as usize] = Some(0);
                queue.push_back((node, 0));
            }
        }
        targets_and_sources.sort_unstable();

        while let Some((node, distance)) = queue.pop_front() {
            let first = targets_and_sources.partition_point(|&(target, _)| target < node);
            let incoming =
                targets_and_sources[first..].iter().take_while(|&&(target, _)| target == node);
            for &(_, source) in incoming {
                if distances[source as usize].is_none() {
                    distances[source as usize] = Some(distance + 1);
                    queue.push_back((source, distance + 1));
                }
            }
        }
        distances
    }

    /// The test without the nodes that cannot lead to a pass. An input that led to such a node is
    /// dropped. An output cannot be prevented, so it leads to one inconclusive node instead.
    pub(crate) fn pruned(&self, is_input: impl Fn(&str) -> bool) -> GraphTest {
        let mut new_numbers = vec![None; self.nodes.len()];
        let mut kept_count = 0;
        for (new_number, distance) in new_numbers.iter_mut().zip(self.distances()) {
            if distance.is_some() {
                *new_number = Some(kept_count);
                kept_count += 1;
            }
        }
        let inconclusive_node = kept_count;

        let renumbered = |step: &TestEdge| {
            let to = match new_numbers[step.to as usize] {
                Some(node) => node,
                None if is_input(&step.label) => return None,
                None => inconclusive_node,
            };
            Some(TestEdge { label: step.label.clone(), to })
        };
        let mut pruned = GraphTest::graph();
        for node in self.nodes().filter(|&node| new_numbers[node as usize].is_some()) {
            pruned.add(self.mark(node), self.steps(node).iter().filter_map(renumbered));
        }
        if pruned.steps.iter().any(|step| step.to == inconclusive_node) {
            pruned.add(Mark::Inconclusive, []);
        }
        pruned
    }

    /// The step from a node that brings a pass nearest. Of several, it is the first.
    pub(crate) fn best_step(&self, node: u32, distances: &[Option<u32>]) -> Option<&TestEdge> {
        let distance_after = |step: &TestEdge| distances[step.to as usize];
        let useful_steps = self.steps(node).iter().filter(|step| distance_after(step).is_some());
        useful_steps.min_by_key(|step| distance_after(step))
    }

    /// The events of a shortest way to a pass. For a trace, those are all of its events.
    pub fn events(&self) -> Vec<&str> {
        let distances = self.distances();
        let mut events = Vec::new();
        let mut node = ROOT;
        while let Some(step) = self.best_step(node, &distances) {
            events.push(&*step.label);
            node = step.to;
        }
        events
    }
}
