//! Plans paths from the initial state that together take every goal. A goal is a short path, and is
//! *open* until a planned path contains it.
//!
//! Each path takes a shortest way to the farthest open goal, and then goes on to goals nearby. It
//! takes no further goal once the program has had a choice, since a run may part from it there.

use std::collections::VecDeque;

use rustc_hash::FxHashSet;

use crate::system::{EdgeId, INITIAL, State, System, TreeNode};

/// How many steps a path may go beyond its first goal and still take another. Longer paths save
/// starts of the program, but one failure hides all the goals after it.
const MOST_FURTHER_STEPS: usize = 24;
/// How many states, and how many edges of each, are searched for the next goal. The search is made
/// for every goal, so it must stay small however large the system is.
const NEARBY: usize = 200;

/// Edges that follow one another.
pub(super) type Path = Vec<EdgeId>;

pub(super) struct PathPlanner<'s> {
    system: &'s System,
    /// The reachable states, the nearest first.
    tree: &'s [TreeNode],
    /// How many edges each goal has.
    goal_length: usize,
    /// The goals that start in each state. Covered ones are dropped only as they are come upon.
    goals_by_state: Vec<Vec<Path>>,
    open: FxHashSet<Path>,
    /// How many states have goals that the budget did not suffice to list.
    pub unlisted_states: usize,
}

impl<'s> PathPlanner<'s> {
    fn new(system: &'s System, tree: &'s [TreeNode], goal_length: usize) -> Self {
        PathPlanner {
            system,
            tree,
            goal_length,
            goals_by_state: vec![Vec::new(); system.states.len()],
            open: FxHashSet::default(),
            unlisted_states: 0,
        }
    }

    /// A planner whose goals are the edges by which the tree enters each state.
    pub fn for_states(system: &'s System, tree: &'s [TreeNode]) -> Self {
        let mut planner = PathPlanner::new(system, tree, 1);
        for (parent, edge) in tree.iter().rev().filter_map(|node| node.parent) {
            planner.add_goal(tree[parent as usize].state, vec![edge]);
        }
        planner
    }

    /// A planner whose goals are the paths of some length from each reachable state. It stops
    /// listing them once the paths that it has built have `most_steps` steps in all.
    pub fn for_sequences(
        system: &'s System,
        tree: &'s [TreeNode],
        length: usize,
        most_steps: usize,
    ) -> Self {
        let mut planner = PathPlanner::new(system, tree, length);
        let mut steps_left = most_steps;
        for (index, node) in tree.iter().enumerate() {
            if !planner.add_sequences_from(node.state, &mut steps_left) {
                planner.unlisted_states = tree.len() - index;
                break;
            }
        }
        planner
    }

    /// Adds the goals that start in a state, and says whether the steps sufficed for all of them.
    fn add_sequences_from(&mut self, start: State, steps_left: &mut usize) -> bool {
        let mut pending = vec![(start, Path::new())];
        while let Some((end, path)) = pending.pop() {
            if path.len() > *steps_left {
                return false;
            }
            *steps_left -= path.len();
            if path.len() == self.goal_length {
                self.add_goal(start, path);
                continue;
            }

            // A transition that the file repeats is one goal.
            let mut seen = FxHashSet::default();
            for id in self.system.edge_ids(end) {
                let edge = self.system.edge(id);
                if seen.insert((edge.label, edge.to)) {
                    pending.push((edge.to, extended(&path, id)));
                }
            }
        }
        true
    }

    fn add_goal(&mut self, start: State, goal: Path) {
        self.open.insert(goal.clone());
        self.goals_by_state[start as usize].push(goal);
    }

    pub fn open_count(&self) -> usize {
        self.open.len()
    }

    /// Plans paths until no goal is open, or they have `most_steps` steps in all.
    pub fn plan(&mut self, most_steps: usize) -> Vec<Path> {
        let mut paths = Vec::new();
        let mut steps = 0;
        // The way to a far goal covers many nearer ones, so the farthest go first.
        for node in self.tree.iter().rev() {
            while steps < most_steps
                && let Some(goal) = self.open_goal_from(node.state)
            {
                let mut path = self.shortest_way_to(node);
                path.extend(goal);
                let end = self.take_nearby_goals(&mut path);
                self.add_closing_input(&mut path, end);

                steps += path.len();
                paths.push(path);
            }
        }
        paths
    }

    fn shortest_way_to(&self, node: &TreeNode) -> Path {
        let mut path = Path::new();
        let mut parent = node.parent;
        while let Some((index, edge)) = parent {
            path.push(edge);
            parent = self.tree[index as usize].parent;
        }
        path.reverse();
        path
    }

    fn open_goal_from(&mut self, state: State) -> Option<Path> {
        let goals = &mut self.goals_by_state[state as usize];
        while goals.last().is_some_and(|goal| !self.open.contains(goal)) {
            goals.pop();
        }
        goals.last().cloned()
    }

    /// Closes the goal that a path ends with.
    fn close_goal_at_end(&mut self, path: &[EdgeId]) {
        if let Some(start) = path.len().checked_sub(self.goal_length) {
            self.open.remove(&path[start..]);
        }
    }

    /// Can the program do something other than follow the test in this state?
    fn has_choice(&self, state: State) -> bool {
        let edges = self.system.edges(state);
        edges.len() > 1 && edges.iter().any(|edge| !self.system.is_input(edge.label))
    }

    /// Closes the goals along a path, extends it to goals nearby, and returns the state at its end.
    fn take_nearby_goals(&mut self, path: &mut Path) -> State {
        let length_limit = path.len() + MOST_FURTHER_STEPS;
        let mut state = INITIAL;
        let mut followed = 0;
        let mut had_choice = false;
        loop {
            while let Some(&edge) = path.get(followed) {
                followed += 1;
                self.close_goal_at_end(&path[..followed]);
                had_choice |= self.has_choice(state);
                state = self.system.edge(edge).to;
            }
            if had_choice || path.len() >= length_limit {
                return state;
            }
            let Some(further) = self.way_through_nearby_goal(state) else { return state };
            path.extend(further);
        }
    }

    /// A way to the nearest open goal, and through it. Only the goal itself may hold a choice.
    fn way_through_nearby_goal(&mut self, start: State) -> Option<Path> {
        let mut queue = VecDeque::from([(start, Path::new())]);
        let mut seen = FxHashSet::from_iter([start]);
        while let Some((state, path)) = queue.pop_front() {
            if let Some(goal) = self.open_goal_from(state) {
                return Some([path, goal].concat());
            }
            if seen.len() >= NEARBY || self.has_choice(state) {
                continue;
            }
            for edge in self.system.edge_ids(state).take(NEARBY) {
                let target = self.system.edge(edge).to;
                if seen.insert(target) {
                    queue.push_back((target, extended(&path, edge)));
                }
            }
        }
        None
    }

    /// Adds an input to a path that ends with an output, to show something of the state `end` that
    /// the output led to.
    fn add_closing_input(&mut self, path: &mut Path, end: State) {
        let system = self.system;
        let is_input = |edge: &EdgeId| system.is_input(system.edge(*edge).label);
        if path.last().is_none_or(is_input) || self.has_choice(end) {
            return;
        }
        if let Some(input) = system.edge_ids(end).find(is_input) {
            path.push(input);
            self.close_goal_at_end(path);
        }
    }
}

fn extended(path: &[EdgeId], edge: EdgeId) -> Path {
    [path, &[edge]].concat()
}
