//! Adds one difference constraint (`x - y + c >= 0`, or a bound) to a model, by pushing values
//! along the known difference constraints.
//!
//! The constraints form a graph, with a node for each variable and a last node for the constant
//! zero. This is the incremental check in Cotton and Maler, "Fast and Flexible Difference
//! Constraint Propagation for DPLL(T)". Constraints of other shapes are ignored, so a cycle proves
//! infeasibility, but new values are only a candidate.

use std::collections::BinaryHeap;

use crate::fuel::Fuel;
use crate::{Constraint, Relation};

/// What came of pushing values along the graph.
pub(crate) enum Propagation {
    /// Values that the caller must still check against all constraints.
    Candidate(Vec<i128>),
    /// The push came back to where it began, so no values fit.
    Cycle,
}

/// A constraint by which node `from` can rise by `slack` before it pushes node `to` up. The slack
/// is negative if the model violates the constraint.
struct Edge {
    from: usize,
    to: usize,
    slack: i128,
}

/// Moves the values of `model` until `added` holds. Gives `None` if `added` is not a violated
/// difference constraint, and on overflow or spent fuel.
pub(crate) fn propagate<'a>(
    known: impl Iterator<Item = &'a Constraint>,
    model: &[i128],
    added: &Constraint,
    fuel: &mut Fuel,
) -> Option<Propagation> {
    let violated = edges(added, model).find(|edge| edge.slack < 0)?;
    let known_edges = known.flat_map(|constraint| edges(constraint, model));
    let mut graph: Vec<Edge> = known_edges.filter(|edge| edge.slack >= 0).collect();
    let gap = violated.slack.checked_neg()?;
    let zero = model.len();

    let rises = spread(&mut graph, violated.to, gap, zero, fuel)?;
    if rises[violated.from] != 0 {
        return Some(Propagation::Cycle);
    }

    // Zero cannot rise. The amount that reached it is taken off every rise, and is made up by
    // lowering the other end of the violated edge.
    let excess = rises[zero];
    let mut values = model.to_vec();
    for (value, rise) in values.iter_mut().zip(rises) {
        *value = value.checked_add((rise - excess).max(0))?;
    }
    if excess != 0 {
        // A fall travels against the edges.
        for edge in &mut graph {
            std::mem::swap(&mut edge.from, &mut edge.to);
        }
        let falls = spread(&mut graph, violated.from, excess, zero, fuel)?;
        for (value, fall) in values.iter_mut().zip(falls) {
            *value = value.checked_sub(fall)?;
        }
    }
    Some(Propagation::Candidate(values))
}

/// How far each node moves when `start` moves by the positive `amount`. `zero` is the last node.
fn spread(
    graph: &mut [Edge],
    start: usize,
    amount: i128,
    zero: usize,
    fuel: &mut Fuel,
) -> Option<Vec<i128>> {
    graph.sort_unstable_by_key(|edge| edge.from);
    let mut moves = vec![0; zero + 1];

    // The largest move comes first, so each node settles once.
    let mut queue = BinaryHeap::from([(amount, start)]);
    while let Some((amount, node)) = queue.pop() {
        if moves[node] != 0 {
            continue;
        }
        moves[node] = amount;

        let first = graph.partition_point(|edge| edge.from < node);
        for edge in graph[first..].iter().take_while(|edge| edge.from == node) {
            fuel.burn(1).ok()?;
            if amount > edge.slack {
                queue.push((amount - edge.slack, edge.to));
            }
        }
    }
    Some(moves)
}

/// The edges of a difference constraint: one for an inequality, and one each way for an equality.
fn edges(constraint: &Constraint, model: &[i128]) -> impl Iterator<Item = Edge> + use<> {
    let forward = forward_edge(constraint, model);
    let backward = match &forward {
        Some(edge) if constraint.relation == Relation::Zero => {
            edge.slack.checked_neg().map(|slack| Edge { from: edge.to, to: edge.from, slack })
        }
        _ => None,
    };
    forward.into_iter().chain(backward)
}

/// The edge for `constraint.expr >= 0`, if the constraint implies that and is a difference.
fn forward_edge(constraint: &Constraint, model: &[i128]) -> Option<Edge> {
    if constraint.relation == Relation::NonZero {
        return None;
    }
    let zero = model.len();
    let (from, to) = match *constraint.expr.terms() {
        [(to, 1)] => (zero, to as usize),
        [(from, -1)] => (from as usize, zero),
        [(to, 1), (from, -1)] | [(from, -1), (to, 1)] => (from as usize, to as usize),
        _ => return None,
    };
    Some(Edge { from, to, slack: constraint.expr.value(model)? })
}
