//! Tours that cover the states of a system, or its sequences of transitions.
//!
//! A tour takes a shortest way to the farthest open goal, then goes on to others nearby. It takes no further goal
//! once the program has had a choice, since a run may part from it there. Where the specification is not
//! deterministic, a run shows the labels of a tour, and cannot show which of the transitions were taken.

use std::collections::VecDeque;

use pertinent_syntax::purpose::{is_name, quoted};
use rustc_hash::FxHashSet;

use crate::labels::gate;
use crate::sets::Budget;
use crate::system::{LabelId, State, System};
use crate::test::Test;

/// Steps after its first goal beyond which a tour takes no other.
const TOUR: usize = 24;
/// States that are searched for the next goal.
const NEARBY: usize = 200;
/// Steps in the goals, and in the tours, for each state of the budget.
const SHARE: usize = 10;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Criterion {
    States,
    /// Every sequence of this many transitions and one more.
    Switch(usize),
}

pub struct Tour {
    /// A purpose in the notation, whose shortest test is this one.
    pub purpose: String,
    pub test: Test,
}

pub struct Cover {
    pub tours: Vec<Tour>,
    /// The goals that the tours cover, if the program follows each.
    pub planned: usize,
    /// States or transitions that cannot be reached.
    pub infeasible: usize,
    /// Goals that the budget left open. Where it did not suffice to list them, this is too low.
    pub unresolved: usize,
    criterion: Criterion,
    /// Each with the tour that shows its labels.
    paths: Vec<(usize, Path)>,
}

impl Cover {
    /// How many goals were covered, given what happened in each tour that was run.
    pub fn reached<'t>(
        &self,
        system: &System,
        happened: impl Fn(usize) -> Option<&'t [LabelId]>,
    ) -> usize {
        let (mut states, mut sequences) = (FxHashSet::default(), FxHashSet::default());
        for (trace, path) in
            self.paths.iter().filter_map(|(tour, path)| Some((happened(*tour)?, path)))
        {
            let (edge, mut trace) = (|index: &u32| system.edges[*index as usize], trace.iter());
            let is_seen = |index: &u32| !system.is_internal(edge(index).label);
            let parting = path
                .iter()
                .position(|index| is_seen(index) && trace.next() != Some(&edge(index).label));
            // Nothing shows that the internal actions before a parting were taken.
            let end = parting.map_or(path.len(), |at| {
                path[..at].iter().rposition(is_seen).map_or(0, |last| last + 1)
            });
            match self.criterion {
                Criterion::States => {
                    states.extend(path[..end].iter().map(|index| edge(index).to).chain([0]))
                }
                Criterion::Switch(switches) => sequences.extend(path[..end].windows(switches + 1)),
            }
        }
        (states.len() + sequences.len()).min(self.planned)
    }
}

/// Indices of edges.
type Path = Vec<u32>;

struct Planner<'s> {
    system: &'s System,
    /// The goals that start in each state, those that are covered among them.
    goals: Vec<Vec<Path>>,
    open: FxHashSet<Path>,
}

impl Planner<'_> {
    /// Lists the paths of a length from each state, and returns how many states it did not finish.
    fn list(&mut self, states: &[State], length: usize, mut steps: usize) -> usize {
        for (done, &state) in states.iter().enumerate() {
            let mut pending = vec![(state, Path::new())];
            while let Some((end, path)) = pending.pop() {
                let Some(left) = steps.checked_sub(path.len()) else { return states.len() - done };
                steps = left;
                if path.len() == length {
                    self.add(state, path);
                    continue;
                }
                let mut seen = FxHashSet::default();
                let edges = self.system.edge_range(end).zip(self.system.edges(end));
                let distinct = edges.filter(|(_, edge)| seen.insert((edge.label, edge.to)));
                pending.extend(
                    distinct.map(|(index, edge)| (edge.to, [&path[..], &[index as u32]].concat())),
                );
            }
        }
        0
    }

    fn add(&mut self, state: State, goal: Path) {
        self.open.insert(goal.clone());
        self.goals[state as usize].push(goal);
    }

    fn open_goal(&mut self, state: State) -> Option<Path> {
        let goals = &mut self.goals[state as usize];
        while goals.pop_if(|goal| !self.open.contains(goal)).is_some() {}
        goals.last().cloned()
    }

    /// Can the program do something other than follow the test here?
    fn has_choice(&self, state: State) -> bool {
        let edges = self.system.edges(state);
        edges.len() > 1 && edges.iter().any(|edge| !self.system.is_input(edge.label))
    }

    /// A way to a goal nearby, with the goal. Only the goal may hold a choice.
    fn onward(&mut self, start: State) -> Option<Path> {
        let (mut queue, mut seen) =
            (VecDeque::from([(start, Path::new())]), FxHashSet::from_iter([start]));
        while let Some((state, path)) = queue.pop_front() {
            if let Some(goal) = self.open_goal(state) {
                return Some([path, goal].concat());
            }
            if seen.len() < NEARBY && !self.has_choice(state) {
                let edges =
                    self.system.edge_range(state).zip(self.system.edges(state)).take(NEARBY);
                let new = edges.filter(|(_, edge)| seen.insert(edge.to));
                queue.extend(
                    new.map(|(index, edge)| (edge.to, [&path[..], &[index as u32]].concat())),
                );
            }
        }
        None
    }

    /// Extends a path that ends with a goal.
    fn extend(&mut self, path: &mut Path, length: usize) {
        let limit = path.len() + TOUR;
        let (mut state, mut done, mut is_sure) = (0, 0, true);
        loop {
            for end in done + 1..=path.len() {
                end.checked_sub(length).map(|start| self.open.remove(&path[start..end]));
                is_sure &= !self.has_choice(state);
                state = self.system.edges[path[end - 1] as usize].to;
            }
            done = path.len();
            match (is_sure && done < limit).then(|| self.onward(state)).flatten() {
                Some(more) => path.extend(more),
                None => break,
            }
        }
        // After a last output, one more input shows something of the state that it led to.
        let (system, last) =
            (self.system, path.last().map(|&index| self.system.edges[index as usize].label));
        if last.is_some_and(|last| !system.is_input(last)) && !self.has_choice(state) {
            let input =
                system.edge_range(state).find(|&index| system.is_input(system.edges[index].label));
            path.extend(input.map(|index| index as u32));
            path.len().checked_sub(length).map(|start| self.open.remove(&path[start..]));
        }
    }
}

pub fn cover(system: &System, criterion: Criterion, budget: Budget) -> Cover {
    let tree = system.tree();
    let states: Vec<State> = tree.iter().map(|&(state, _)| state).collect();
    let mut planner = Planner {
        system,
        goals: vec![Vec::new(); system.states.len()],
        open: FxHashSet::default(),
    };
    let (length, infeasible, unlisted) = match criterion {
        Criterion::States => {
            let entries = tree.iter().rev().filter_map(|&(_, entry)| entry);
            entries.for_each(|(before, edge)| planner.add(states[before as usize], vec![edge]));
            (1, system.states.len() - states.len(), 0)
        }
        Criterion::Switch(switches) => {
            let reachable: usize = states.iter().map(|&state| system.edges(state).len()).sum();
            (
                switches + 1,
                system.transitions() - reachable,
                planner.list(&states, switches + 1, budget.0 / SHARE),
            )
        }
    };
    let goals = planner.open.len() + usize::from(criterion == Criterion::States);
    let (mut paths, mut steps) = (Vec::new(), 0);
    for at in (0..tree.len()).rev() {
        while let Some(goal) = planner.open_goal(states[at]).filter(|_| steps < budget.0 / SHARE) {
            let back = std::iter::successors(tree[at].1, |&(before, _)| tree[before as usize].1);
            let mut path: Path = back.map(|(_, edge)| edge).collect();
            path.reverse();
            path.extend(goal);
            planner.extend(&mut path, length);
            steps += path.len();
            paths.push(path);
        }
    }
    paths.extend((paths.is_empty() && criterion == Criterion::States).then(Path::new));
    let ((tours, paths), open) = (tours(system, paths), planner.open.len());
    Cover {
        tours,
        planned: goals - open,
        infeasible,
        unresolved: open + unlisted,
        criterion,
        paths,
    }
}

/// One tour for each trace that some paths show, the shortest first, and each path with its tour.
fn tours(system: &System, paths: Vec<Path>) -> (Vec<Tour>, Vec<(usize, Path)>) {
    let trace = |path: &Path| {
        let labels = path.iter().map(|&edge| system.edges[edge as usize].label);
        labels.filter(|&label| !system.is_internal(label)).collect::<Vec<_>>()
    };
    let mut traces: Vec<Vec<LabelId>> =
        paths.iter().map(trace).filter(|trace| !trace.is_empty()).collect();
    // A path that shows nothing goes with the start of any test, and there must be one.
    if traces.is_empty() && !paths.is_empty() {
        let mut moves = system.reachable().flat_map(|state| system.moves(state));
        traces.extend(
            moves.find(|&(label, _)| !system.is_internal(label)).map(|(label, _)| vec![label]),
        );
    }
    let order =
        |one: &Vec<LabelId>, other: &Vec<LabelId>| (one.len(), one).cmp(&(other.len(), other));
    traces.sort_unstable_by(order);
    traces.dedup();
    let number = |path: Path| {
        let own = trace(&path);
        (traces.binary_search_by(|other| order(other, &own)).unwrap_or(0), path)
    };
    // A bare name also matches the labels that add values to it.
    let with_values: FxHashSet<&str> =
        system.visible().filter(|&label| gate(label) != label).map(gate).collect();
    let tour = |trace: &Vec<LabelId>| {
        let labels = trace.iter().map(|&label| system.text(label));
        let pattern = |label: &str| {
            if is_name(label) && !with_values.contains(label) {
                label.to_owned()
            } else {
                quoted(label)
            }
        };
        let patterns: Vec<String> = labels.clone().map(|label| pattern(label)).collect();
        Tour {
            purpose: format!("^ {}", patterns.join(" . ")),
            test: Test::trace(labels.cloned(), true),
        }
    };
    (traces.iter().map(tour).collect(), paths.into_iter().map(number).collect())
}
