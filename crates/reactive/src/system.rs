//! An input/output transition system: the specification of a reactive program.
//!
//! Silence is an event too, `:DELTA:`. It is possible in a state with no output and no internal action, and in one
//! on a cycle of internal actions. It leaves the state as it is.

use std::ops::Range;
use std::sync::Arc;

use pertinent_syntax::aut::Automaton;
use pertinent_syntax::{Code, Diagnostic, FileId, Span};
use rustc_hash::FxHashMap;

use crate::cycles::on_internal_cycles;
use crate::labels::{Conventions, Direction, Label, SILENCE};

pub type State = u32;
pub type LabelId = u32;

#[derive(Clone, Copy, Debug)]
pub struct Edge {
    pub label: LabelId,
    pub to: State,
    /// Where its transition starts in the file.
    pub at: u32,
}

/// The initial state is 0. The edges of a state keep the order of the file, which breaks every tie.
pub struct System {
    pub file: FileId,
    /// The last is silence.
    pub labels: Vec<Label>,
    /// Where each state is first written.
    pub states: Vec<Span>,
    pub(crate) edges: Vec<Edge>,
    starts: Vec<u32>,
    quiet: Vec<bool>,
    /// Which states have an internal action. It spares a search the edges of the others, which lie far apart.
    unstable: Vec<bool>,
    by_text: FxHashMap<Arc<str>, LabelId>,
    /// The outputs, by the lines that stand for them.
    by_line: FxHashMap<Box<str>, LabelId>,
}

impl System {
    pub fn new(
        automaton: Automaton,
        conventions: &Conventions,
        warnings: &mut Vec<Diagnostic>,
    ) -> Result<Self, Diagnostic> {
        let Automaton { file, states, labels, transitions } = automaton;
        if let Some(label) = labels.iter().find(|label| label.text == SILENCE) {
            return Err(Diagnostic::new(
                Code::Unsupported,
                label.span,
                format!("a specification cannot list `{SILENCE}`"),
            )
            .help("silence is inferred, in each state that has no output; give a test case to `--suite`"));
        }
        let labels = conventions.classify(labels, warnings);
        let mut starts = vec![0; states.len() + 1];
        transitions.iter().for_each(|transition| starts[transition.from as usize] += 1);
        let mut total = 0;
        for start in &mut starts {
            total += *start;
            *start = total;
        }
        let (mut edges, mut quiet) =
            (vec![Edge { label: 0, to: 0, at: 0 }; transitions.len()], vec![true; states.len()]);
        let mut unstable = vec![false; states.len()];
        for transition in transitions.into_iter().rev() {
            let from = transition.from as usize;
            starts[from] -= 1;
            edges[starts[from] as usize] =
                Edge { label: transition.label, to: transition.to, at: transition.at };
            let direction = labels[transition.label as usize].direction;
            quiet[from] &= direction == Direction::Input;
            unstable[from] |= direction == Direction::Internal;
        }
        let by_text = labels.iter().zip(0..).map(|(label, id)| (label.text.clone(), id)).collect();
        let mut by_line = FxHashMap::default();
        for (label, id) in labels
            .iter()
            .zip(0..)
            .filter(|(label, _)| label.direction == Direction::Output && !label.is_undirected)
        {
            if let Some(other) = by_line.insert(label.line().into(), id) {
                let message = format!("two outputs are the same line, `{}`", label.line());
                return Err(Diagnostic::new(Code::Duplicate, label.span, message)
                    .related(labels[other as usize].span, "the other")
                    .help("spell them alike"));
            }
        }
        let mut system =
            System { file, labels, states, edges, starts, quiet, unstable, by_text, by_line };
        if system.unstable.contains(&true) {
            on_internal_cycles(&system)
                .into_iter()
                .for_each(|state| system.quiet[state as usize] = true);
        }
        Ok(system)
    }

    pub fn transitions(&self) -> usize {
        self.edges.len()
    }

    pub(crate) fn edge_range(&self, state: State) -> Range<usize> {
        self.starts[state as usize] as usize..self.starts[state as usize + 1] as usize
    }

    pub fn edges(&self, state: State) -> &[Edge] {
        &self.edges[self.edge_range(state)]
    }

    pub(crate) fn internal_edges(&self, state: State) -> impl Iterator<Item = &Edge> {
        let edges = if self.unstable[state as usize] { self.edges(state) } else { &[] };
        edges.iter().filter(|edge| self.is_internal(edge.label))
    }

    /// Can the program be silent here?
    pub fn is_quiet(&self, state: State) -> bool {
        self.quiet[state as usize]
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

    /// The visible label of this text.
    pub fn label(&self, text: &str) -> Option<LabelId> {
        self.by_text.get(text).copied().filter(|&label| !self.is_internal(label))
    }

    /// The output that a program's line stands for. The line may keep the label's `!`.
    pub(crate) fn output(&self, line: &str) -> Option<LabelId> {
        let whole = || self.label(line).filter(|&label| self.direction(label) == Direction::Output);
        self.by_line.get(line).copied().or_else(whole)
    }

    /// The labels that a test can hold, silence included.
    pub fn visible(&self) -> impl Iterator<Item = &str> + Clone {
        self.labels
            .iter()
            .filter(|label| label.direction != Direction::Internal)
            .map(|label| &*label.text)
    }

    /// What can happen next in a state, internal actions and silence included, and where it leads.
    pub(crate) fn moves(&self, state: State) -> impl Iterator<Item = (LabelId, State)> {
        let silence = self.is_quiet(state).then(|| (self.silence(), state));
        self.edges(state).iter().map(|edge| (edge.label, edge.to)).chain(silence)
    }

    /// The reachable states, nearest first, each with the position in this list of the state before it and the
    /// index of the edge between them.
    pub(crate) fn tree(&self) -> Vec<(State, Option<(u32, u32)>)> {
        let (mut tree, mut seen, mut at) = (vec![(0, None)], vec![false; self.states.len()], 0);
        seen[0] = true;
        while let Some(&(state, _)) = tree.get(at) {
            for index in self.edge_range(state) {
                let to = self.edges[index].to;
                if !std::mem::replace(&mut seen[to as usize], true) {
                    tree.push((to, Some((at as u32, index as u32))));
                }
            }
            at += 1;
        }
        tree
    }

    pub fn reachable(&self) -> impl Iterator<Item = State> {
        self.tree().into_iter().map(|(state, _)| state)
    }

    /// Is the next state always known from what can be seen?
    pub fn is_deterministic(&self) -> bool {
        let mut last = vec![(State::MAX, 0); self.labels.len()];
        self.reachable().all(|state| {
            self.edges(state).iter().all(|edge| {
                let (from, to) =
                    std::mem::replace(&mut last[edge.label as usize], (state, edge.to));
                !self.is_internal(edge.label) && (from != state || to == edge.to)
            })
        })
    }
}
