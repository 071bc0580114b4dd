//! Adds one difference constraint (`x - y + c >= 0`, or a bound) by pushing values along the known ones.
//!
//! This is the incremental check in Cotton and Maler, "Fast and Flexible Difference Constraint Propagation for
//! DPLL(T)". Constraints of other shapes are ignored: a cycle proves infeasibility, but values are only a candidate.

use std::collections::BinaryHeap;

use crate::fuel::Fuel;
use crate::{Constraint, Relation};

pub(crate) enum Pushed {
    Values(Vec<i128>),
    Cycle,
}

/// Node `from` can rise by `slack` before it pushes `to`. The node after the last variable stands for zero.
struct Edge {
    from: usize,
    to: usize,
    slack: i128,
}

/// `None` if `added` is not a violated difference constraint, or on overflow or spent fuel.
pub(crate) fn push<'a>(
    known: impl Iterator<Item = &'a Constraint>,
    model: &[i128],
    added: &Constraint,
    fuel: &mut Fuel,
) -> Option<Pushed> {
    let violated = edges(added, model).find(|edge| edge.slack < 0)?;
    let mut graph: Vec<Edge> =
        known.flat_map(|known| edges(known, model)).filter(|edge| edge.slack >= 0).collect();
    let gap = violated.slack.checked_neg()?;
    let zero = model.len();

    let rise = spread(&mut graph, violated.to, gap, zero, fuel)?;
    if rise[violated.from] != 0 {
        return Some(Pushed::Cycle);
    }
    // Zero cannot rise. What reached it is taken off the rises and made up by lowering the other end.
    let excess = rise[zero];
    let mut values = model.to_vec();
    for (value, rise) in values.iter_mut().zip(rise) {
        *value = value.checked_add((rise - excess).max(0))?;
    }
    if excess != 0 {
        for edge in &mut graph {
            (edge.from, edge.to) = (edge.to, edge.from);
        }
        for (value, fall) in
            values.iter_mut().zip(spread(&mut graph, violated.from, excess, zero, fuel)?)
        {
            *value = value.checked_sub(fall)?;
        }
    }
    Some(Pushed::Values(values))
}

/// How far each node moves when `start` moves by the positive `amount`.
fn spread(
    graph: &mut [Edge],
    start: usize,
    amount: i128,
    zero: usize,
    fuel: &mut Fuel,
) -> Option<Vec<i128>> {
    graph.sort_unstable_by_key(|edge| edge.from);
    let mut moves = vec![0; zero + 1];
    let mut queue = BinaryHeap::from([(amount, start)]);
    // The largest move comes first, so each node settles once.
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

fn edges(constraint: &Constraint, model: &[i128]) -> impl Iterator<Item = Edge> + use<> {
    let zero = model.len();
    let ends = match *constraint.expr.terms() {
        _ if constraint.relation == Relation::NonZero => None,
        [(to, 1)] => Some((zero, to as usize)),
        [(from, -1)] => Some((from as usize, zero)),
        [(to, 1), (from, -1)] | [(from, -1), (to, 1)] => Some((from as usize, to as usize)),
        _ => None,
    };
    let forward =
        ends.and_then(|(from, to)| Some(Edge { from, to, slack: constraint.expr.value(model)? }));
    let backward =
        forward.as_ref().filter(|_| constraint.relation == Relation::Zero).and_then(|edge| {
            Some(Edge { from: edge.to, to: edge.from, slack: edge.slack.checked_neg()? })
        });
    forward.into_iter().chain(backward)
}
