//! Finds a *tour*: a path from the start of a graph that greedily meets one open obligation after
//! another. An obligation is an axiom, a state or a sequence of transitions that is to be covered.
//!
//! Each leg is a shortest one, but the tours together need not be the shortest suite.

use std::collections::BTreeSet;

use pertinent_analysis::search::Frontier;

use super::graph::{Edge, START, StateGraph, Transition};
use super::obligations::{GraphCriterion, Obligation};

/// The calls after which a tour takes no further leg. A longer tour would save a few calls of
/// setting up, but its first failure would hide more obligations.
const TOUR_LENGTH: usize = 60;

/// The next tour, which is empty if no `open` obligation is in reach. It removes those that it
/// meets.
pub(super) fn next_tour(
    graph: &mut StateGraph,
    criterion: GraphCriterion,
    open: &mut BTreeSet<Obligation>,
) -> Vec<Edge> {
    let mut tour = Vec::new();
    while tour.len() < TOUR_LENGTH && !open.is_empty() {
        let finder = LegFinder { graph, criterion, open };
        let Some(longer) = finder.with_next_leg(&tour) else { break };
        for end in tour.len() + 1..=longer.len() {
            for obligation in criterion.met_at_end(graph, &longer[..end]) {
                open.remove(&obligation);
            }
        }
        tour = longer;

        // The leg may have ended at a vertex whose edges are not known yet.
        graph.expand(end_of(&tour));
    }
    tour
}

/// The vertex at which a path from the start ends.
fn end_of(path: &[Edge]) -> usize {
    path.last().map_or(START, |edge| edge.to)
}

struct LegFinder<'a, 'm> {
    graph: &'a StateGraph<'m>,
    criterion: GraphCriterion,
    open: &'a BTreeSet<Obligation>,
}

impl LegFinder<'_, '_> {
    /// The tour, continued by a shortest way to a vertex from which a few edges meet an open
    /// obligation, and then by those edges.
    fn with_next_leg(&self, tour: &[Edge]) -> Option<Vec<Edge>> {
        let vertices = &self.graph.vertices;
        let origin = end_of(tour);
        let mut reached_by: Vec<Option<&Edge>> = vec![None; vertices.len()];
        let mut frontier = Frontier::default();
        frontier.push(origin);

        while let Some(vertex) = frontier.pop() {
            let way_back = std::iter::successors(reached_by[vertex], |edge| reached_by[edge.from]);
            let mut path = tour.to_vec();
            path.extend(way_back.cloned());
            path[tour.len()..].reverse();
            let obligation_start = path.len();
            if self.extend_to_obligation(&mut path, obligation_start) {
                return Some(path);
            }

            for edge in &vertices[vertex].edges {
                let is_new = edge.to != origin && reached_by[edge.to].is_none();
                if is_new && !vertices[edge.to].edges.is_empty() {
                    reached_by[edge.to] = Some(edge);
                    frontier.push(edge.to);
                }
            }
        }
        None
    }

    /// Adds edges to a path until it meets an open obligation, or else leaves the path as it was.
    /// The edges from the position `obligation_start` on are the first ones of that obligation.
    fn extend_to_obligation(&self, path: &mut Vec<Edge>, obligation_start: usize) -> bool {
        for edge in &self.graph.vertices[end_of(path)].edges {
            path.push(edge.clone());
            let met = self.criterion.met_at_end(self.graph, path);
            if met.iter().any(|obligation| self.open.contains(obligation)) {
                return true;
            }

            let begun = &path[obligation_start..];
            if begun.len() < self.criterion.span_in_edges()
                && self.begins_open_sequence(begun)
                && self.extend_to_obligation(path, obligation_start)
            {
                return true;
            }
            path.pop();
        }
        false
    }

    fn begins_open_sequence(&self, edges: &[Edge]) -> bool {
        let transitions = edges.iter().map(|edge| self.graph.transition(edge));
        let Some(prefix) = transitions.collect::<Option<Vec<Transition>>>() else { return false };

        // In the order of the set, the sequences with a prefix come straight after that prefix.
        match self.open.range(Obligation::Sequence(prefix.clone())..).next() {
            Some(Obligation::Sequence(next)) => next.starts_with(&prefix),
            _ => false,
        }
    }
}
