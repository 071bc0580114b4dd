//! Tests from a purpose, by a search of its product with the specification.
//!
//! A system has the same traces as its determinisation, so one trace is sought in the system as it is, in time
//! linear in the product. Only a complete graph needs sets of states. Of several shortest traces, the order of the
//! file picks one.

use std::collections::VecDeque;

use pertinent_purpose::{Progress, Purpose, Synthesis, Way};
use pertinent_syntax::{Code, Diagnostic};
use rand_chacha::ChaCha8Rng;
use rand_chacha::rand_core::{Rng, SeedableRng};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::labels::gate;
use crate::sets::{Budget, Sets, Spent};
use crate::system::{LabelId, State, System};
use crate::test::{Mark, Step, Test};
use crate::tracker::{Stage, Tracker};

/// Stages whose visited states are kept as bits. Most purposes have no more.
const DENSE: usize = 64;
/// A random test wanders for up to this many steps, and twice those of the shortest.
const WANDER: usize = 20;
/// What a step of a graph costs, in states of a search.
const STEP_COST: usize = 2;

#[derive(Clone, Copy)]
pub struct Synthesiser<'s> {
    pub system: &'s System,
    /// For each question.
    pub budget: Budget,
}

struct Visited {
    words: usize,
    dense: Vec<Vec<u64>>,
    sparse: FxHashSet<(State, Stage)>,
}

impl Visited {
    fn insert(&mut self, state: State, stage: Stage) -> bool {
        let Some(bits) = self.dense.get_mut(stage as usize) else {
            return self.sparse.insert((state, stage));
        };
        bits.resize(self.words, 0);
        let (word, bit) = (&mut bits[state as usize / 64], 1 << (state % 64));
        std::mem::replace(word, *word | bit) & bit == 0
    }
}

/// A pair of the product, with the event and the position in the queue that it was reached by.
#[derive(Clone, Copy)]
struct Reached {
    state: State,
    stage: Stage,
    by: LabelId,
    from: u32,
}

const START: u32 = u32::MAX;

impl Synthesiser<'_> {
    /// Refuses patterns that no label could match, and warns of those that none does.
    pub fn review(
        &self,
        purpose: &Purpose,
        warnings: &mut Vec<Diagnostic>,
    ) -> Result<(), Diagnostic> {
        let (labels, mut seen) = (self.system.visible(), FxHashSet::default());
        for pattern in &purpose.patterns {
            pattern.check_for_labels()?;
            let event = &pattern.event;
            let arguments = event
                .arguments
                .iter()
                .flatten()
                .map(|argument| &*argument.text)
                .collect::<Vec<_>>();
            let name = &*event.name.text;
            let written = if event.arguments.is_some() {
                format!("{name}({})", arguments.join(", "))
            } else {
                name.to_owned()
            };
            if !seen.insert(written.clone())
                || labels.clone().any(|label| pattern.matches_label(label))
            {
                continue;
            }
            let unmarked = |text: &'_ str| text.trim_matches(['?', '!']).to_owned();
            let namesakes: Vec<&str> =
                labels.clone().filter(|label| unmarked(gate(label)) == unmarked(name)).collect();
            let message = format!("the specification has no label `{written}`");
            let warning = Diagnostic::new(Code::UnknownLabel, event.span, message);
            warnings.push(match namesakes[..] {
                _ if self.system.labels.iter().any(|label| pattern.matches_label(&label.text)) => {
                    warning.help(
                        "it is an internal action, which no test can see; `--internal` lists those",
                    )
                }
                [] => warning
                    .help(format!("its labels are {}", pertinent_syntax::listing(labels.clone())))
                    .suggest(&written, labels.clone().flat_map(|label| [label, gate(label)])),
                [only] => warning.help(format!("did you mean `{only}`?")),
                _ => warning.help(format!("it has {}", pertinent_syntax::listing(namesakes))),
            });
        }
        Ok(())
    }

    pub fn test(&self, purpose: &Purpose, way: Way, seed: u64) -> Synthesis<Test> {
        let mut tracker = Tracker::new(purpose);
        let found = self.shortest(&mut tracker, &[0], 0).and_then(|trace| match (trace, way) {
            (None, _) => Ok(None),
            (Some(trace), Way::Shortest) => Ok(Some(self.trace(trace))),
            (Some(trace), Way::Random) => {
                Ok(Some(self.trace(self.random(&mut tracker, trace, seed))))
            }
            (Some(_), Way::Graph) => self.graph(&mut tracker).map(Some),
        });
        match found {
            Ok(Some(test)) => Synthesis::Found(test),
            Ok(None) => {
                let exists = |at: usize| {
                    self.system.visible().any(|label| purpose.patterns[at].matches_label(label))
                };
                let reason = if purpose.can_be_met(exists) {
                    "every path of the specification was searched, and none meets it"
                } else if purpose.can_be_met(|_| true) {
                    "it needs a label that the specification lacks"
                } else {
                    "no way leads to its ACCEPT"
                };
                Synthesis::Inconsistent(reason.to_owned())
            }
            Err(Spent) => Synthesis::Undecided(self.bound()),
        }
    }

    pub(crate) fn bound(&self) -> String {
        format!(
            "the search stopped at its bound of {} states; `--max-states` raises that",
            self.budget.0
        )
    }

    pub(crate) fn trace(&self, labels: Vec<LabelId>) -> Test {
        let visible = labels.into_iter().filter(|&label| !self.system.is_internal(label));
        Test::trace(visible.map(|label| self.system.text(label).clone()), true)
    }

    /// The labels of a path that meets the purpose from one of some states, with the fewest that are visible.
    pub(crate) fn shortest(
        &self,
        tracker: &mut Tracker,
        states: &[State],
        stage: Stage,
    ) -> Result<Option<Vec<LabelId>>, Spent> {
        let system = self.system;
        if tracker.progress(stage) != Progress::Open {
            return Ok((tracker.progress(stage) == Progress::Met).then(Vec::new));
        }
        let (words, sparse) = (system.states.len().div_ceil(64), FxHashSet::default());
        let mut visited = Visited { words, dense: vec![Vec::new(); DENSE], sparse };
        let mut queue: Vec<Reached> = Vec::new();
        // What internal actions lead to is as near, so it goes into the queue at once.
        let mut enter = |queue: &mut Vec<Reached>, reached: Reached| {
            let mut at = queue.len();
            queue.extend(visited.insert(reached.state, reached.stage).then_some(reached));
            while let Some(&Reached { state, stage, .. }) = queue.get(at) {
                let new =
                    system.internal_edges(state).filter(|edge| visited.insert(edge.to, stage));
                queue.extend(new.map(|edge| Reached {
                    state: edge.to,
                    stage,
                    by: edge.label,
                    from: at as u32,
                }));
                at += 1;
            }
        };
        states
            .iter()
            .for_each(|&state| enter(&mut queue, Reached { state, stage, by: 0, from: START }));
        let mut at = 0;
        while let Some(&here) = queue.get(at) {
            for (by, state) in
                system.moves(here.state).filter(|&(label, _)| !system.is_internal(label))
            {
                let stage = tracker.after(here.stage, system, by);
                match tracker.progress(stage) {
                    Progress::Cut => {}
                    Progress::Open => {
                        enter(&mut queue, Reached { state, stage, by, from: at as u32 })
                    }
                    Progress::Met => {
                        let back = std::iter::successors(Some(&here), |reached| {
                            queue.get(reached.from as usize)
                        });
                        let earlier =
                            back.filter(|reached| reached.from != START).map(|reached| reached.by);
                        let mut labels: Vec<_> = [by].into_iter().chain(earlier).collect();
                        labels.reverse();
                        return Ok(Some(labels));
                    }
                }
            }
            at += 1;
            if queue.len() + tracker.size() > self.budget.0.min(START as usize / 2) {
                return Err(Spent);
            }
        }
        Ok(None)
    }

    /// A random walk, and the shortest way on from as much of it as leaves one.
    fn random(&self, tracker: &mut Tracker, shortest: Vec<LabelId>, seed: u64) -> Vec<LabelId> {
        let mut random = ChaCha8Rng::seed_from_u64(seed);
        let mut below = |count: usize| (random.next_u64() % count as u64) as usize;
        let (mut walk, mut here) = (Vec::new(), (0, 0));
        for _ in 0..=below(WANDER + 2 * shortest.len()) {
            let moves = self
                .system
                .moves(here.0)
                .map(|(label, to)| (label, (to, tracker.after(here.1, self.system, label))));
            let mut moves: Vec<_> = moves
                .filter(|&(label, next)| label != self.system.silence() || next != here)
                .collect();
            moves.retain(|&(_, (_, stage))| tracker.progress(stage) != Progress::Cut);
            if moves.is_empty() || tracker.progress(here.1) == Progress::Met {
                break;
            }
            walk.push(moves[below(moves.len())]);
            here = walk[walk.len() - 1].1;
        }
        while let Some(&(_, (state, stage))) = walk.last() {
            if let Ok(Some(rest)) = self.shortest(tracker, &[state], stage) {
                return walk.into_iter().map(|(label, _)| label).chain(rest).collect();
            }
            walk.truncate(walk.len() / 2);
        }
        shortest
    }

    /// Every way to meet the purpose. An output after which there is none is inconclusive.
    fn graph(&self, tracker: &mut Tracker) -> Result<Test, Spent> {
        let (system, mut sets) = (self.system, Sets::new(self.system, self.budget));
        // All pairs that meet the purpose are one node, as are all that are cut.
        let pair = |tracker: &Tracker, set, stage| match tracker.progress(stage) {
            Progress::Open => (Mark::Open, set, stage),
            Progress::Met => (Mark::Pass, 0, 0),
            Progress::Cut => (Mark::Inconclusive, 0, 0),
        };
        let first = pair(tracker, sets.initial()?, 0);
        let (mut product, mut queue) = (Test::graph(), VecDeque::from([first]));
        let mut nodes = FxHashMap::from_iter([(first, 0)]);
        while let Some((mark, set, stage)) = queue.pop_front() {
            let successors = if mark == Mark::Open { sets.successors(set)? } else { Vec::new() };
            let size = tracker.size();
            let steps = successors.iter().map(|&(label, set)| {
                let (stage, count) = (tracker.after(stage, system, label), nodes.len() as u32);
                let to = *nodes.entry(pair(tracker, set, stage)).or_insert_with_key(|&new| {
                    queue.push_back(new);
                    count
                });
                Step { label: system.text(label).clone(), to }
            });
            product.add(mark, steps);
            sets.budget.spend(STEP_COST * successors.len() + tracker.size() - size)?;
        }
        Ok(product.pruned(|label| system.label(label).is_some_and(|label| system.is_input(label))))
    }
}
