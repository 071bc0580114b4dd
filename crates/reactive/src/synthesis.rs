//! Makes tests from a purpose, by a search of its product with the specification. A node of the
//! product is a state of the system together with a position of the purpose.
//!
//! A system has the same traces as its determinisation, so a single trace is sought in the system
//! as it is, in time linear in the product. Only a complete graph needs sets of states.

mod shortest;

use std::collections::VecDeque;

use pertinent_purpose::{Progress, Purpose, Synthesis, Way};
use pertinent_syntax::{Code, Diagnostic};
use rand_chacha::ChaCha8Rng;
use rand_chacha::rand_core::{Rng, SeedableRng};
use rustc_hash::FxHashMap;

use crate::sets::{Budget, SetId, Spent, StateSets};
use crate::system::{INITIAL, LabelId, State, System};
use crate::test::{GraphTest, Mark, TestEdge};
use crate::tracker::{PositionId, START, Tracker};

/// A random test wanders for up to this many steps more than twice the shortest test. So it has
/// room to differ even from a test of one event.
const EXTRA_RANDOM_STEPS: usize = 20;
/// What a step of a graph costs from the budget, since it is stored as a state of a search is, and
/// then copied by pruning.
const STATES_PER_GRAPH_STEP: usize = 2;

/// Answers questions about the tests of a system.
#[derive(Clone, Copy)]
pub struct Synthesiser<'s> {
    pub system: &'s System,
    /// Each question may spend this much.
    pub budget: Budget,
}

/// An event of a random walk, with the node of the product that it leads to.
#[derive(Clone, Copy)]
struct WalkStep {
    label: LabelId,
    state: State,
    position: PositionId,
}

/// A node of a complete test that is being built.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum GraphNode {
    Open(SetId, PositionId),
    /// All nodes that meet the purpose are one.
    Met,
    /// So are all nodes at which the purpose can no longer be met.
    Cut,
}

impl GraphNode {
    fn new(tracker: &Tracker, states: SetId, position: PositionId) -> Self {
        match tracker.progress(position) {
            Progress::Open => GraphNode::Open(states, position),
            Progress::Met => GraphNode::Met,
            Progress::Cut => GraphNode::Cut,
        }
    }
}

impl Synthesiser<'_> {
    /// A test that meets the purpose, or the reason that there is none. Only [`Way::Random`] uses
    /// the seed.
    pub fn test(&self, purpose: &Purpose, way: Way, seed: u64) -> Synthesis<GraphTest> {
        match self.search(purpose, way, seed) {
            Ok(Some(test)) => Synthesis::Found(test),
            Ok(None) => Synthesis::Inconsistent(self.why_inconsistent(purpose).to_owned()),
            Err(Spent) => Synthesis::Undecided(self.advice_on_bound()),
        }
    }

    fn search(&self, purpose: &Purpose, way: Way, seed: u64) -> Result<Option<GraphTest>, Spent> {
        let mut tracker = Tracker::new(purpose);
        // This search is the cheapest, and shows whether the others can find anything.
        let Some(shortest) = self.shortest(&mut tracker, &[INITIAL], START)? else {
            return Ok(None);
        };
        let test = match way {
            Way::Shortest => self.trace(shortest),
            Way::Random => self.trace(self.random(&mut tracker, shortest, seed)),
            Way::Graph => self.graph(&mut tracker)?,
        };
        Ok(Some(test))
    }

    fn why_inconsistent(&self, purpose: &Purpose) -> &'static str {
        let has_label = |pattern: usize| {
            self.system.visible().any(|label| purpose.patterns[pattern].matches_label(label))
        };
        if purpose.can_be_met(has_label) {
            "every path of the specification was searched, and none meets it"
        } else if purpose.can_be_met(|_| true) {
            "it needs a label that the specification lacks"
        } else {
            "no way leads to its ACCEPT"
        }
    }

    fn advice_on_bound(&self) -> String {
        let bound = self.budget.0;
        format!("the search stopped at its bound of {bound} states; `--max-states` raises that")
    }

    /// The error for a question about a test that has spent the budget.
    pub(crate) fn too_many_states(&self) -> Diagnostic {
        Diagnostic::new(Code::Limit, None, "the specification can be in too many states")
            .help(self.advice_on_bound())
    }

    /// The test that follows the visible labels of a path.
    pub(crate) fn trace(&self, labels: Vec<LabelId>) -> GraphTest {
        let visible = labels.into_iter().filter(|&label| !self.system.is_internal(label));
        GraphTest::trace(visible.map(|label| self.system.text(label).clone()), true)
    }

    /// A random walk, and then the shortest way on to the purpose.
    fn random(&self, tracker: &mut Tracker, shortest: Vec<LabelId>, seed: u64) -> Vec<LabelId> {
        let mut walk = self.random_walk(tracker, EXTRA_RANDOM_STEPS + 2 * shortest.len(), seed);

        // The walk may have gone where the purpose is out of reach. Then half of it is tried.
        while let Some(end) = walk.last() {
            if let Ok(Some(rest)) = self.shortest(tracker, &[end.state], end.position) {
                return walk.into_iter().map(|step| step.label).chain(rest).collect();
            }
            walk.truncate(walk.len() / 2);
        }
        shortest
    }

    /// A walk of a random length up to `most_steps`, which ends early if it meets the purpose.
    fn random_walk(&self, tracker: &mut Tracker, most_steps: usize, seed: u64) -> Vec<WalkStep> {
        let mut generator = ChaCha8Rng::seed_from_u64(seed);
        let mut random_below = |count: usize| (generator.next_u64() % count as u64) as usize;

        let mut walk = Vec::new();
        let mut state = INITIAL;
        let mut position = START;
        for _ in 0..=random_below(most_steps) {
            let steps = self.useful_steps(tracker, state, position);
            if steps.is_empty() || tracker.progress(position) == Progress::Met {
                break;
            }
            let step = steps[random_below(steps.len())];
            walk.push(step);
            state = step.state;
            position = step.position;
        }
        walk
    }

    /// The steps from a node of the product, but for those that cut the test, and for a silence
    /// that changes nothing.
    fn useful_steps(
        &self,
        tracker: &mut Tracker,
        state: State,
        position: PositionId,
    ) -> Vec<WalkStep> {
        let mut steps = Vec::new();
        for (label, target) in self.system.moves(state) {
            let next_position = tracker.after(position, self.system, label);
            let is_idle = label == self.system.silence() && next_position == position;
            if !is_idle && tracker.progress(next_position) != Progress::Cut {
                steps.push(WalkStep { label, state: target, position: next_position });
            }
        }
        steps
    }

    /// The test with every way to meet the purpose. An output after which there is no way is
    /// inconclusive.
    fn graph(&self, tracker: &mut Tracker) -> Result<GraphTest, Spent> {
        let system = self.system;
        let mut sets = StateSets::new(system, self.budget);
        let root = GraphNode::new(tracker, sets.initial()?, START);

        // Nodes leave the queue in the order of their numbers, which is how a test takes them.
        let mut numbers = FxHashMap::from_iter([(root, 0)]);
        let mut queue = VecDeque::from([root]);
        let mut product = GraphTest::graph();
        while let Some(node) = queue.pop_front() {
            let GraphNode::Open(states, position) = node else {
                let mark = if node == GraphNode::Met { Mark::Pass } else { Mark::Inconclusive };
                product.add(mark, []);
                continue;
            };

            let tracker_size_before = tracker.size();
            let mut steps = Vec::new();
            for (label, next_states) in sets.successors(states)? {
                let next_position = tracker.after(position, system, label);
                let next = GraphNode::new(tracker, next_states, next_position);
                let unused_number = numbers.len() as u32;
                let number = *numbers.entry(next).or_insert(unused_number);
                if number == unused_number {
                    queue.push_back(next);
                }
                steps.push(TestEdge { label: system.text(label).clone(), to: number });
            }

            let tracker_growth = tracker.size() - tracker_size_before;
            sets.budget.spend(STATES_PER_GRAPH_STEP * steps.len() + tracker_growth)?;
            product.add(Mark::Open, steps);
        }

        let is_input = |text: &str| system.label(text).is_some_and(|label| system.is_input(label));
        Ok(product.pruned(is_input))
    }
}
