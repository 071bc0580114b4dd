//! A test: a deterministic graph of events, whose paths end in a verdict. A trace is the simplest one.
//!
//! Events are labels as the specification writes them, not mirrored. They are kept as text, since a stored test may
//! outlive a label.

use std::collections::VecDeque;
use std::sync::Arc;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Mark {
    Open,
    Pass,
    Inconclusive,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Step {
    pub label: Arc<str>,
    pub to: u32,
}

/// It starts at node 0.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Test {
    /// Each with the end of its steps.
    nodes: Vec<(Mark, u32)>,
    steps: Vec<Step>,
    /// Does it list all that a right program may show, so that anything else fails? A trace does not.
    pub is_complete: bool,
    /// False for a trace that the specification is claimed not to have.
    pub expected: bool,
}

impl Test {
    /// A complete test, to which nodes are to be added.
    pub(crate) fn graph() -> Self {
        Test { nodes: Vec::new(), steps: Vec::new(), is_complete: true, expected: true }
    }

    pub fn trace(labels: impl IntoIterator<Item = Arc<str>>, expected: bool) -> Self {
        let mut test = Test { is_complete: false, expected, ..Test::graph() };
        labels
            .into_iter()
            .zip(1..)
            .for_each(|(label, to)| test.add(Mark::Open, [Step { label, to }]));
        test.add(Mark::Pass, []);
        test
    }

    pub(crate) fn add(&mut self, mark: Mark, steps: impl IntoIterator<Item = Step>) {
        self.steps.extend(steps);
        self.nodes.push((mark, self.steps.len() as u32));
    }

    pub fn nodes(&self) -> std::ops::Range<u32> {
        0..self.nodes.len() as u32
    }

    pub fn mark(&self, node: u32) -> Mark {
        self.nodes[node as usize].0
    }

    pub fn steps(&self, node: u32) -> &[Step] {
        let start = node.checked_sub(1).map_or(0, |before| self.nodes[before as usize].1);
        &self.steps[start as usize..self.nodes[node as usize].1 as usize]
    }

    /// For each node, the fewest events to a pass, if there is a way.
    pub(crate) fn distances(&self) -> Vec<Option<u32>> {
        if !self.is_complete {
            return self.nodes().rev().map(Some).collect();
        }
        let mut backward: Vec<(u32, u32)> = self
            .nodes()
            .flat_map(|node| self.steps(node).iter().map(move |step| (step.to, node)))
            .collect();
        backward.sort_unstable();
        let mut distances: Vec<_> =
            self.nodes().map(|node| (self.mark(node) == Mark::Pass).then_some(0)).collect();
        let mut queue: VecDeque<_> = self
            .nodes()
            .filter(|&node| self.mark(node) == Mark::Pass)
            .map(|node| (node, 0))
            .collect();
        while let Some((node, distance)) = queue.pop_front() {
            let into = backward[backward.partition_point(|&(to, _)| to < node)..]
                .iter()
                .take_while(|&&(to, _)| to == node);
            for &(_, from) in into {
                if distances[from as usize].is_none() {
                    distances[from as usize] = Some(distance + 1);
                    queue.push_back((from, distance + 1));
                }
            }
        }
        distances
    }

    /// Without the nodes that cannot lead to a pass. No input goes to one, and each output that did is inconclusive.
    pub(crate) fn pruned(&self, is_input: impl Fn(&str) -> bool) -> Test {
        let (distances, mut live) = (self.distances(), 0..);
        let numbers: Vec<Option<u32>> =
            distances.iter().map(|distance| distance.and_then(|_| live.next())).collect();
        let (mut test, aside) = (Test::graph(), live.start);
        for node in self.nodes().filter(|&node| numbers[node as usize].is_some()) {
            let steps = self.steps(node).iter().filter_map(|Step { label, to }| {
                let to = numbers[*to as usize].or_else(|| (!is_input(label)).then_some(aside))?;
                Some(Step { label: label.clone(), to })
            });
            test.add(self.mark(node), steps);
        }
        if test.steps.iter().any(|step| step.to == aside) {
            test.add(Mark::Inconclusive, []);
        }
        test
    }

    /// The first of the steps that bring a pass nearest.
    pub(crate) fn best_step(&self, node: u32, distances: &[Option<u32>]) -> Option<&Step> {
        let live =
            self.steps(node).iter().filter_map(|step| Some((distances[step.to as usize]?, step)));
        live.min_by_key(|&(distance, _)| distance).map(|(_, step)| step)
    }

    /// A shortest way to a pass. For a trace, that is all of it.
    pub fn events(&self) -> Vec<&str> {
        let distances = self.distances();
        let path = std::iter::successors(self.best_step(0, &distances), |step| {
            self.best_step(step.to, &distances)
        });
        path.map(|step| &*step.label).collect()
    }
}
