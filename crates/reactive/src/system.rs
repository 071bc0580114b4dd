//! An input/output transition system: the specification of a reactive program.
//!
//! Silence is an event too, written `:DELTA:`. It is possible in a state with no output and no
//! internal action, and in a state on a cycle of internal actions. It leaves the state as it is.
//!
//! A system may have millions of transitions, so states and labels are numbers, and all edges lie
//! in one array.

use std::ops::Range;
use std::sync::Arc;

use pertinent_syntax::aut::{AutTransition, Automaton};
use pertinent_syntax::{Code, Diagnostic, FileId, Span};
use rustc_hash::FxHashMap;

use crate::cycles::on_internal_cycles;
use crate::labels::{Direction, Label, LabelConventions, SILENCE};

/// An index into [`System::states`].
pub type State = u32;
/// An index into [`System::labels`].
pub type LabelId = u32;
/// An index into the edges of all states.
pub(crate) type EdgeId = u32;

/// The state that a system starts in.
pub(crate) const INITIAL: State = 0;

/// A transition, as seen from the state that it leaves.
#[derive(Clone, Copy, Debug, Default)]
pub struct Edge {
    pub label: LabelId,
    pub to: State,
    /// The offset in the file at which the transition is written.
    pub offset: u32,
}

/// The edges of a state keep the order of the file, and that order breaks every tie in a search.
pub struct System {
    pub file: FileId,
    /// The last label is silence.
    pub labels: Vec<Label>,
    /// Where each state is first written.
    pub states: Vec<Span>,
    /// The edges, grouped by the state that they leave.
    edges: Vec<Edge>,
    /// For each state, the index of its first edge. One more entry marks the end of the last state.
    first_edges: Vec<EdgeId>,
    can_be_silent: Vec<bool>,
    /// This spares a search for internal actions the edges of most states, which lie far apart in
    /// memory.
    has_internal_edge: Vec<bool>,
    labels_by_text: FxHashMap<Arc<str>, LabelId>,
    /// The outputs, by the line that a program writes for each.
    outputs_by_line: FxHashMap<Box<str>, LabelId>,
}

/// A reachable state, with the last step of a shortest way to it.
#[derive(Clone, Copy)]
pub(crate) struct TreeNode {
    pub state: State,
    /// The index of the node before this one, and the edge from there. The root has none.
    pub parent: Option<(u32, EdgeId)>,
}

impl System {
    /// The system of an `.aut` file. `conventions` say which labels are inputs and outputs.
    pub fn new(
        automaton: Automaton,
        conventions: &LabelConventions,
        warnings: &mut Vec<Diagnostic>,
    ) -> Result<Self, Diagnostic> {
        let Automaton { file, states, labels, transitions } = automaton;
        if let Some(label) = labels.iter().find(|label| label.text == SILENCE) {
            let message = format!("a specification cannot list `{SILENCE}`");
            return Err(Diagnostic::new(Code::Unsupported, label.span, message).help(
                "silence is inferred, in each state that has no output; give a test case to \
                 `--suite`",
            ));
        }
        let labels = conventions.classify(labels, warnings);

        let mut can_be_silent = vec![true; states.len()];
        let mut has_internal_edge = vec![false; states.len()];
        for transition in &transitions {
            let direction = labels[transition.label as usize].direction;
            can_be_silent[transition.from as usize] &= direction == Direction::Input;
            has_internal_edge[transition.from as usize] |= direction == Direction::Internal;
        }
        let (edges, first_edges) = grouped_by_state(transitions, states.len());

        let mut system = System {
            file,
            labels_by_text: labels.iter().map(|label| label.text.clone()).zip(0..).collect(),
            outputs_by_line: outputs_by_line(&labels)?,
            labels,
            states,
            edges,
            first_edges,
            can_be_silent,
            has_internal_edge,
        };
        if system.has_internal_edge.contains(&true) {
            for state in on_internal_cycles(&system) {
                system.can_be_silent[state as usize] = true;
            }
        }
        Ok(system)
    }

    /// How many transitions it has.
    pub fn transitions(&self) -> usize {
        self.edges.len()
    }

    pub(crate) fn edge(&self, id: EdgeId) -> Edge {
        self.edges[id as usize]
    }

    pub(crate) fn edge_ids(&self, state: State) -> Range<EdgeId> {
        self.first_edges[state as usize]..self.first_edges[state as usize + 1]
    }

    /// The edges that leave a state.
    pub fn edges(&self, state: State) -> &[Edge] {
        let ids = self.edge_ids(state);
        &self.edges[ids.start as usize..ids.end as usize]
    }

    pub(crate) fn internal_edges(&self, state: State) -> impl Iterator<Item = &Edge> {
        let edges = if self.has_internal_edge[state as usize] { self.edges(state) } else { &[] };
        edges.iter().filter(|edge| self.is_internal(edge.label))
    }

    /// Can the program be silent in this state?
    pub fn is_quiet(&self, state: State) -> bool {
        self.can_be_silent[state as usize]
    }

    pub fn silence(&self) -> LabelId {
        self.labels.len() as LabelId - 1
    }

    pub fn text(&self, label: LabelId) -> &Arc<str> {
        &self.labels[label as usize].text
    }

    pub fn direction(&self, label: LabelId) -> Direction {
        self.labels[label as usize].direction
    }

    pub fn is_internal(&self, label: LabelId) -> bool {
        self.direction(label) == Direction::Internal
    }

    pub fn is_input(&self, label: LabelId) -> bool {
        self.direction(label) == Direction::Input
    }

    pub(crate) fn is_output(&self, label: LabelId) -> bool {
        self.direction(label) == Direction::Output
    }

    /// The label with this text, unless it is an internal action.
    pub fn label(&self, text: &str) -> Option<LabelId> {
        self.labels_by_text.get(text).copied().filter(|&label| !self.is_internal(label))
    }

    /// The output that a program's line stands for. The line may keep the label's `!`.
    pub(crate) fn output(&self, line: &str) -> Option<LabelId> {
        match self.outputs_by_line.get(line) {
            Some(&output) => Some(output),
            None => self.label(line).filter(|&label| self.is_output(label)),
        }
    }

    /// The labels that a test can hold, silence included.
    pub fn visible(&self) -> impl Iterator<Item = &str> + Clone {
        self.labels
            .iter()
            .filter(|label| label.direction != Direction::Internal)
            .map(|label| &*label.text)
    }

    /// What can happen next in a state, and where it leads. Internal actions and silence count.
    pub(crate) fn moves(&self, state: State) -> impl Iterator<Item = (LabelId, State)> {
        let silence = self.is_quiet(state).then(|| (self.silence(), state));
        self.edges(state).iter().map(|edge| (edge.label, edge.to)).chain(silence)
    }

    /// As [`System::moves`], without the internal actions.
    pub(crate) fn visible_moves(&self, state: State) -> impl Iterator<Item = (LabelId, State)> {
        self.moves(state).filter(|&(label, _)| !self.is_internal(label))
    }

    /// The tree of a breadth-first search from the initial state, with the nearest states first.
    pub(crate) fn spanning_tree(&self) -> Vec<TreeNode> {
        let mut tree = vec![TreeNode { state: INITIAL, parent: None }];
        let mut is_in_tree = vec![false; self.states.len()];
        is_in_tree[INITIAL as usize] = true;

        // The tree serves as the queue of the search.
        let mut index = 0;
        while let Some(&TreeNode { state, .. }) = tree.get(index) {
            for edge in self.edge_ids(state) {
                let target = self.edge(edge).to;
                if !is_in_tree[target as usize] {
                    is_in_tree[target as usize] = true;
                    tree.push(TreeNode { state: target, parent: Some((index as u32, edge)) });
                }
            }
            index += 1;
        }
        tree
    }

    /// The states that can be reached, the nearest first.
    pub fn reachable(&self) -> impl Iterator<Item = State> {
        self.spanning_tree().into_iter().map(|node| node.state)
    }

    /// Is the next state always known from what can be seen?
    pub fn is_deterministic(&self) -> bool {
        // For each label, the two ends of the last edge that had it.
        let mut last_ends: Vec<Option<(State, State)>> = vec![None; self.labels.len()];
        for state in self.reachable() {
            for edge in self.edges(state) {
                let earlier = last_ends[edge.label as usize].replace((state, edge.to));
                let leads_two_ways =
                    earlier.is_some_and(|(from, to)| from == state && to != edge.to);
                if leads_two_ways || self.is_internal(edge.label) {
                    return false;
                }
            }
        }
        true
    }
}

/// The edges in the order of the states that they leave, and the index of each state's first edge.
/// This is a counting sort, which keeps the file's order among the edges of one state.
fn grouped_by_state(
    transitions: Vec<AutTransition>,
    state_count: usize,
) -> (Vec<Edge>, Vec<EdgeId>) {
    let mut bounds: Vec<EdgeId> = vec![0; state_count + 1];
    for transition in &transitions {
        bounds[transition.from as usize] += 1;
    }
    for state in 1..bounds.len() {
        bounds[state] += bounds[state - 1];
    }

    // Each bound is now the end of its state's edges. Filling backwards moves it to their start.
    let mut edges = vec![Edge::default(); transitions.len()];
    for AutTransition { from, label, to, offset: at } in transitions.into_iter().rev() {
        let bound = &mut bounds[from as usize];
        *bound -= 1;
        edges[*bound as usize] = Edge { label, to, offset: at };
    }
    (edges, bounds)
}

/// The outputs by their lines. Two outputs with one line could not be told apart in a run.
fn outputs_by_line(labels: &[Label]) -> Result<FxHashMap<Box<str>, LabelId>, Diagnostic> {
    let mut outputs = FxHashMap::default();
    for (label, id) in labels.iter().zip(0..) {
        if label.direction != Direction::Output || label.is_undirected {
            continue;
        }
        if let Some(earlier) = outputs.insert(label.line().into(), id) {
            let message = format!("two outputs are the same line, `{}`", label.line());
            return Err(Diagnostic::new(Code::Duplicate, label.span, message)
                .related(labels[earlier as usize].span, "the other")
                .help("spell them alike"));
        }
    }
    Ok(outputs)
}
