//! Lists what a criterion asks of a graph of states, and tells which of that a path meets.
//!
//! An *abstract state* is the set of axioms that the object under test can fire, and a *transition*
//! is an axiom between two abstract states. Each axiom, state or sequence of transitions that is to
//! be covered is an *obligation*.

use std::collections::{BTreeMap, BTreeSet};

use pertinent_spec::{AxiomId, Spec};
use pertinent_syntax::{Code, Diagnostic, Span};

use super::graph::{AbstractState, Edge, StateGraph, Transition};
use crate::coverage::axiom_name;

/// The most sequences that one class may have. Their number grows exponentially with their length,
/// and a suite for more would be too long to run.
const MOST_SEQUENCES: usize = 100_000;

/// The concrete states from which a sequence is tried, and the edges that are followed for each of
/// its transitions. An abstract sequence may have no concrete path at all, and these bound what it
/// costs to find that out.
const ORIGINS_TRIED: usize = 12;
const EDGES_TRIED: usize = 3;

/// A criterion that tours of the graph can meet.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum GraphCriterion {
    Axioms,
    States,
    /// Every sequence of so many transitions.
    Sequences {
        length: usize,
    },
}

impl GraphCriterion {
    /// What a summary calls the obligations.
    pub(super) fn plural_noun(self) -> &'static str {
        match self {
            GraphCriterion::Axioms => "axioms",
            GraphCriterion::States => "states",
            GraphCriterion::Sequences { length: 1 } => "transitions",
            GraphCriterion::Sequences { .. } => "sequences",
        }
    }

    /// The hypothesis under which it is enough to meet each obligation once.
    pub(super) fn uniformity(self) -> String {
        match self {
            GraphCriterion::Axioms => {
                "an axiom that is right for one call is right for all".to_owned()
            }
            GraphCriterion::States => {
                "a class that is right once in each state is right throughout".to_owned()
            }
            GraphCriterion::Sequences { length: 1 } => {
                "a transition that is right once is always right".to_owned()
            }
            GraphCriterion::Sequences { length } => format!(
                "a class that is right once on each sequence of {length} transitions is right on \
                 all"
            ),
        }
    }

    /// The most edges that one obligation spans.
    pub(super) fn span_in_edges(self) -> usize {
        match self {
            GraphCriterion::Axioms | GraphCriterion::States => 1,
            GraphCriterion::Sequences { length } => length,
        }
    }

    /// The obligations that a path meets with its last edge.
    pub(super) fn met_at_end(self, graph: &StateGraph, path: &[Edge]) -> Vec<Obligation> {
        let Some(last) = path.last() else { return Vec::new() };
        match self {
            GraphCriterion::Axioms => last.fired.iter().copied().map(Obligation::Axiom).collect(),
            GraphCriterion::States => {
                let state_of = |vertex: usize| graph.vertices[vertex].abstract_state.clone();
                vec![Obligation::State(state_of(last.from)), Obligation::State(state_of(last.to))]
            }
            GraphCriterion::Sequences { length } => {
                let latest_first = path.iter().rev().take(length);
                let mut recent: Vec<Transition> =
                    latest_first.map_while(|edge| graph.transition(edge)).collect();
                recent.reverse();

                // A sequence that nothing can follow is shorter than the others.
                let suffixes = (0..recent.len()).map(|start| recent[start..].to_vec());
                suffixes.map(Obligation::Sequence).collect()
            }
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Obligation {
    Axiom(AxiomId),
    State(AbstractState),
    Sequence(Vec<Transition>),
}

impl Obligation {
    pub(super) fn describe(&self, spec: &Spec) -> String {
        match self {
            Obligation::Axiom(axiom) => axiom_name(spec, *axiom, true),
            Obligation::State(state) => {
                format!("the state that enables {}", describe_state(spec, state))
            }
            Obligation::Sequence(transitions) => {
                let mut text = describe_state(spec, &transitions[0].before);
                for Transition { axiom, after, .. } in transitions {
                    let axiom = axiom_name(spec, *axiom, false);
                    text += &format!(" -- {axiom} -> {}", describe_state(spec, after));
                }
                text
            }
        }
    }
}

fn describe_state(spec: &Spec, state: &AbstractState) -> String {
    let Some(axioms) = state else { return "no object".to_owned() };
    let names: Vec<String> = axioms.iter().map(|&axiom| axiom_name(spec, axiom, false)).collect();
    format!("{{{}}}", names.join(", "))
}

/// An obligation for each abstract state in which the object exists.
pub(super) fn states(graph: &StateGraph) -> BTreeSet<Obligation> {
    let states = graph.vertices.iter().map(|vertex| &vertex.abstract_state);
    states.filter(|state| state.is_some()).cloned().map(Obligation::State).collect()
}

/// An obligation for each sequence of so many transitions that the abstract states allow. The graph
/// grows to have a concrete path for each, if it can. `class` is the span for an error.
pub(super) fn sequences(
    graph: &mut StateGraph,
    length: usize,
    class: Span,
) -> Result<BTreeSet<Obligation>, Diagnostic> {
    // For each transition, the vertices that have an edge for it.
    let mut origins: BTreeMap<Transition, Vec<usize>> = BTreeMap::new();
    for edge in graph.vertices.iter().flat_map(|vertex| &vertex.edges) {
        if let Some(transition) = graph.transition(edge) {
            origins.entry(transition).or_default().push(edge.from);
        }
    }

    let Some(sequences) = abstract_sequences(origins.keys().collect(), length) else {
        let message = format!(
            "this class has more sequences of {length} transitions than the limit of \
             {MOST_SEQUENCES}"
        );
        return Err(Diagnostic::new(Code::Limit, class, message).help("use a smaller `switch`"));
    };
    for sequence in &sequences {
        for &origin in origins[&sequence[0]].iter().take(ORIGINS_TRIED) {
            if grow_path(graph, origin, sequence) {
                break;
            }
        }
    }
    Ok(sequences.into_iter().map(Obligation::Sequence).collect())
}

/// The chains of so many transitions, and the shorter ones that nothing can follow. `None` if there
/// are too many.
fn abstract_sequences(
    transitions: Vec<&Transition>,
    length: usize,
) -> Option<Vec<Vec<Transition>>> {
    // No transition follows the end of the object, not even the creation of another.
    let mut leaving: BTreeMap<&AbstractState, Vec<&Transition>> = BTreeMap::new();
    for transition in transitions.iter().filter(|transition| transition.before.is_some()) {
        leaving.entry(&transition.before).or_default().push(transition);
    }

    let mut sequences: Vec<Vec<Transition>> =
        transitions.iter().map(|&transition| vec![transition.clone()]).collect();
    for _ in 1..length {
        for sequence in std::mem::take(&mut sequences) {
            match sequence.last().and_then(|last| leaving.get(&last.after)) {
                Some(followers) => {
                    for &next in followers {
                        sequences.push([&sequence[..], std::slice::from_ref(next)].concat());
                    }
                }
                None => sequences.push(sequence),
            }
            if sequences.len() > MOST_SEQUENCES {
                return None;
            }
        }
    }
    Some(sequences)
}

/// Expands vertices until a path from one has some transitions. Returns whether it found a path.
fn grow_path(graph: &mut StateGraph, from: usize, transitions: &[Transition]) -> bool {
    let Some((first, rest)) = transitions.split_first() else { return true };
    graph.expand(from);
    let edges = graph.vertices[from].edges.iter();
    let fitting = edges.filter(|edge| graph.transition(edge).as_ref() == Some(first));
    let targets: Vec<usize> = fitting.map(|edge| edge.to).take(EDGES_TRIED).collect();
    targets.into_iter().any(|target| grow_path(graph, target, rest))
}
