//! Tests that cover the states of a system, or its sequences of transitions.
//!
//! A *goal* is a short path that some test must take: the edge into a state, or a sequence of
//! transitions. A *tour* is the test that shows the labels of a path through one or more goals.
//! Where the specification is not deterministic, a run shows those labels, and cannot show which of
//! the transitions were taken.

mod paths;

use pertinent_syntax::purpose::{is_name, quoted};
use rustc_hash::FxHashSet;

use crate::labels::gate;
use crate::sets::Budget;
use crate::system::{EdgeId, INITIAL, LabelId, System};
use crate::test::GraphTest;
use paths::{Path, PathPlanner};

/// A step of a path costs as much as this many states of the budget. The budget is sized for a
/// search, whereas each step here is stored, and is then run on the program.
const STATES_PER_STEP: usize = 10;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TourCriterion {
    States,
    /// Every sequence of this many transitions and one more.
    Switch(usize),
}

pub struct Tour {
    /// The text of a purpose whose shortest test is this one.
    pub purpose: String,
    pub test: GraphTest,
}

/// The tours for a criterion, and the account of its goals.
pub struct Cover {
    pub tours: Vec<Tour>,
    /// How many goals the tours cover, if the program follows each tour.
    pub planned: usize,
    /// How many states or transitions cannot be reached.
    pub infeasible: usize,
    /// How many goals the budget left open. This is too low if the budget ran out while they were
    /// being listed.
    pub unresolved: usize,
    criterion: TourCriterion,
    paths: Vec<PlannedPath>,
}

struct PlannedPath {
    edges: Path,
    /// The index of the tour that shows the path's labels.
    tour: usize,
}

impl Cover {
    /// How many goals a run has covered. `events_of` gives what happened in the tour with some
    /// index, if that tour was run.
    pub fn reached<'t>(
        &self,
        system: &System,
        events_of: impl Fn(usize) -> Option<&'t [LabelId]>,
    ) -> usize {
        let mut states = FxHashSet::default();
        let mut sequences = FxHashSet::default();
        for path in &self.paths {
            let Some(events) = events_of(path.tour) else { continue };
            let taken = part_taken(system, &path.edges, events);
            match self.criterion {
                TourCriterion::States => {
                    states.insert(INITIAL);
                    states.extend(taken.iter().map(|&edge| system.edge(edge).to));
                }
                TourCriterion::Switch(switches) => sequences.extend(taken.windows(switches + 1)),
            }
        }
        (states.len() + sequences.len()).min(self.planned)
    }
}

/// The beginning of a path that a run with these events is known to have taken.
fn part_taken<'p>(system: &System, path: &'p [EdgeId], events: &[LabelId]) -> &'p [EdgeId] {
    let mut events = events.iter();
    let mut seen_length = 0;
    for (position, &edge) in path.iter().enumerate() {
        let label = system.edge(edge).label;
        if system.is_internal(label) {
            continue;
        }
        if events.next() != Some(&label) {
            // Nothing shows that the internal actions since the last visible event were taken.
            return &path[..seen_length];
        }
        seen_length = position + 1;
    }
    path
}

/// Plans the tours for a criterion.
pub fn cover(system: &System, criterion: TourCriterion, budget: Budget) -> Cover {
    let most_steps = budget.0 / STATES_PER_STEP;
    let tree = system.spanning_tree();

    let (mut planner, infeasible) = match criterion {
        TourCriterion::States => {
            (PathPlanner::for_states(system, &tree), system.states.len() - tree.len())
        }
        TourCriterion::Switch(switches) => {
            let reachable: usize = tree.iter().map(|node| system.edges(node.state).len()).sum();
            let planner = PathPlanner::for_sequences(system, &tree, switches + 1, most_steps);
            (planner, system.transitions() - reachable)
        }
    };
    let mut goal_count = planner.open_count();
    let mut paths = planner.plan(most_steps);

    // The initial state is a goal that no edge stands for. Even an empty path covers it.
    if criterion == TourCriterion::States {
        goal_count += 1;
        if paths.is_empty() {
            paths.push(Path::new());
        }
    }

    let traces = distinct_traces(system, &paths);
    Cover {
        tours: tours(system, &traces),
        planned: goal_count - planner.open_count(),
        infeasible,
        unresolved: planner.open_count() + planner.unlisted_states,
        criterion,
        paths: paths.into_iter().map(|edges| with_its_tour(system, edges, &traces)).collect(),
    }
}

/// The visible labels along a path.
fn trace_of(system: &System, path: &[EdgeId]) -> Vec<LabelId> {
    let labels = path.iter().map(|&edge| system.edge(edge).label);
    labels.filter(|&label| !system.is_internal(label)).collect()
}

/// The key that sorts traces with the shortest first.
fn by_length(trace: &[LabelId]) -> (usize, &[LabelId]) {
    (trace.len(), trace)
}

/// The traces that the paths show, each once, the shortest first.
fn distinct_traces(system: &System, paths: &[Path]) -> Vec<Vec<LabelId>> {
    let mut traces: Vec<Vec<LabelId>> = paths.iter().map(|path| trace_of(system, path)).collect();
    traces.retain(|trace| !trace.is_empty());

    // A path that shows nothing is covered by the start of any test, so there must be a test.
    if traces.is_empty() && !paths.is_empty() {
        let mut moves = system.reachable().flat_map(|state| system.visible_moves(state));
        if let Some((label, _)) = moves.next() {
            traces.push(vec![label]);
        }
    }

    traces.sort_unstable_by(|left, right| by_length(left).cmp(&by_length(right)));
    traces.dedup();
    traces
}

fn with_its_tour(system: &System, edges: Path, traces: &[Vec<LabelId>]) -> PlannedPath {
    let shown = trace_of(system, &edges);
    let position = traces.binary_search_by(|trace| by_length(trace).cmp(&by_length(&shown)));
    // A path that shows nothing goes with the first tour.
    PlannedPath { edges, tour: position.unwrap_or(0) }
}

fn tours(system: &System, traces: &[Vec<LabelId>]) -> Vec<Tour> {
    // A bare name would also match the labels that add values to it, so such a name is quoted.
    let gates_with_values: FxHashSet<&str> =
        system.visible().filter(|&label| gate(label) != label).map(gate).collect();
    let pattern = |label: &str| {
        let can_be_bare = is_name(label) && !gates_with_values.contains(label);
        if can_be_bare { label.to_owned() } else { quoted(label) }
    };

    let mut tours = Vec::with_capacity(traces.len());
    for trace in traces {
        let labels = trace.iter().map(|&label| system.text(label));
        let patterns: Vec<String> = labels.clone().map(|label| pattern(label)).collect();
        tours.push(Tour {
            purpose: format!("^ {}", patterns.join(" . ")),
            test: GraphTest::trace(labels.cloned(), true),
        });
    }
    tours
}
