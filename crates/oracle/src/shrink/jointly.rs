//! Candidates that change a sequence in several places at once, for when no single change keeps its failure.

use pertinent_semantics::{Call, Model};
use pertinent_spec::{MethodId, Value};

use super::{Input, calls_of, inputs};
use crate::Trace;
use crate::simpler::simpler;

/// How many inputs, from the start, are tried as bounds.
const BOUNDS: usize = 4;
/// A larger number is no count of calls.
const LARGEST_BOUND: i128 = 100_000;
/// In a sequence up to this long, every pair is tried.
const SHORT: usize = 16;
/// In a longer sequence, the calls of a pair are at most this far apart, and only so many pairs are tried.
const REACH: usize = 8;
const PAIRS: usize = 300;
/// The plainest values that are tried for each input of a pair.
const PLAINEST: usize = 3;

fn number_at(calls: &[Call], (call, at): Input) -> Option<i128> {
    calls[call].arguments[at].as_i128()
}

/// The calls with another number for an input, if the parameter can have that number.
fn with_number(
    model: &Model,
    calls: &[Call],
    (call, at): Input,
    number: i128,
) -> Option<Vec<Call>> {
    if !model.parameter_range(calls[call].method, at).contains(number) {
        return None;
    }
    let mut changed = calls.to_vec();
    changed[call].arguments[at] = Value::number(number);
    Some(changed)
}

fn without(calls: &[Call], dropped: &[usize]) -> Vec<Call> {
    let kept = calls.iter().enumerate().filter(|(at, _)| !dropped.contains(at));
    kept.map(|(_, call)| call.clone()).collect()
}

/// Sets of positions between `first` and the failing call that may account for `count` units of a bound.
fn fillers(calls: &[Call], first: usize, count: usize) -> Vec<Vec<usize>> {
    let between: Vec<usize> = (first..calls.len() - 1).collect();
    let mut by_method: Vec<(MethodId, Vec<usize>)> = Vec::new();
    for &at in &between {
        match by_method.iter_mut().find(|(method, _)| *method == calls[at].method) {
            Some((_, positions)) => positions.push(at),
            None => by_method.push((calls[at].method, vec![at])),
        }
    }
    let mut fillers = Vec::new();
    // A ring may be gone round twice.
    for length in [count, 2 * count] {
        for positions in by_method.iter().map(|(_, positions)| positions).chain([&between]) {
            if positions.len() >= length {
                fillers.push(positions[..length].to_vec());
                fillers.push(positions[positions.len() - length..].to_vec());
            }
        }
    }
    // What is filled may also be emptied.
    let frequent = by_method.iter().filter(|(_, positions)| positions.len() >= count);
    fillers.push(frequent.flat_map(|(_, positions)| &positions[..count]).copied().collect());
    if count == 1 && calls.len() <= SHORT {
        fillers.extend(between.iter().map(|&at| vec![at]));
    }
    fillers.retain(|positions| !positions.is_empty());
    fillers
}

/// Lowers a number, such as a capacity, and drops as many calls as it took to reach the difference.
pub(super) fn smaller_bounds(model: &Model, trace: &Trace) -> Vec<Vec<Call>> {
    let (calls, inputs) = (calls_of(trace), inputs(trace));
    let numbers = inputs.iter().filter_map(|&input| Some((input, number_at(&calls, input)?)));
    let mut candidates = Vec::new();
    for (input, bound) in
        numbers.filter(|(_, number)| (1..LARGEST_BOUND).contains(number)).take(BOUNDS)
    {
        let mut lower = vec![0, 1, 2, 3, bound / 2, bound - 2, bound - 1];
        lower.retain(|lower| (0..bound).contains(lower) && bound - lower < calls.len() as i128);
        lower.sort_unstable();
        lower.dedup();
        for lower in lower {
            let Some(lowered) = with_number(model, &calls, input, lower) else { continue };
            // An index near the bound has to come down with it.
            let mut shifted = lowered.clone();
            for &other in inputs.iter().filter(|&&other| other != input) {
                if let Some(number) =
                    number_at(&calls, other).filter(|number| number.abs_diff(bound) <= 1)
                {
                    shifted = with_number(model, &shifted, other, number - (bound - lower))
                        .unwrap_or(shifted);
                }
            }
            let first = if input.0 + 1 == calls.len() { 0 } else { input.0 + 1 };
            for dropped in fillers(&calls, first, (bound - lower) as usize) {
                candidates.extend([without(&lowered, &dropped), without(&shifted, &dropped)]);
            }
        }
    }
    candidates
}

/// Drops two calls that lie apart, such as a `lock` and its `unlock`.
pub(super) fn without_pairs(_: &Model, trace: &Trace) -> Vec<Vec<Call>> {
    let calls = calls_of(trace);
    let reach = if calls.len() <= SHORT { SHORT } else { REACH };
    let last = calls.len() - 1;
    let pairs =
        (2..=reach).flat_map(|gap| (gap..last).rev().map(move |second| [second - gap, second]));
    pairs.take(PAIRS).map(|pair| without(&calls, &pair)).collect()
}

/// Drops a call and moves its number to another, as when two withdrawals add up to a boundary.
pub(super) fn merged_numbers(model: &Model, trace: &Trace) -> Vec<Vec<Call>> {
    let (calls, inputs) = (calls_of(trace), inputs(trace));
    let reach = if calls.len() <= SHORT { SHORT } else { 1 };
    let mut candidates = Vec::new();
    for &gone in inputs.iter().filter(|&&(call, _)| call + 1 < calls.len()) {
        for &kept in
            inputs.iter().filter(|&&(call, _)| (1..=reach).contains(&call.abs_diff(gone.0)))
        {
            let Some((moved, number)) = number_at(&calls, gone).zip(number_at(&calls, kept)) else {
                continue;
            };
            for merged in
                [number.checked_add(moved), number.checked_sub(moved)].into_iter().flatten()
            {
                candidates.extend(
                    with_number(model, &calls, kept, merged)
                        .map(|calls| without(&calls, &[gone.0])),
                );
            }
        }
        if candidates.len() > PAIRS {
            break;
        }
    }
    candidates
}

/// Simplifies two inputs at once, such as an amount and the limit that it passes by one.
pub(super) fn simpler_pairs(model: &Model, trace: &Trace) -> Vec<Vec<Call>> {
    let calls = calls_of(trace);
    let simpler_values = |(call, at): Input| {
        simpler(
            model,
            model.spec.methods[calls[call].method].parameters[at],
            &calls[call].arguments[at],
        )
    };
    let mut choices: Vec<_> =
        inputs(trace).into_iter().map(|input| (input, simpler_values(input))).collect();
    choices.retain(|(_, values)| !values.is_empty());
    let mut candidates = Vec::new();
    for (position, (first, first_values)) in choices.iter().enumerate() {
        for (second, second_values) in &choices[position + 1..] {
            if candidates.len() > PAIRS {
                return candidates;
            }
            candidates.extend(lowered_alike(model, &calls, *first, *second));
            for first_value in first_values.iter().take(PLAINEST) {
                for second_value in second_values.iter().take(PLAINEST) {
                    let mut candidate = calls.clone();
                    candidate[first.0].arguments[first.1] = first_value.clone();
                    candidate[second.0].arguments[second.1] = second_value.clone();
                    candidates.push(candidate);
                }
            }
        }
    }
    candidates
}

/// Brings two numbers nearer to zero by the same amount, the largest first.
fn lowered_alike(model: &Model, calls: &[Call], first: Input, second: Input) -> Vec<Vec<Call>> {
    let Some((one, other)) = number_at(calls, first).zip(number_at(calls, second)) else {
        return Vec::new();
    };
    let step_of =
        |(call, at): Input| model.step(model.spec.methods[calls[call].method].parameters[at]);
    let step = step_of(first).max(step_of(second));
    let room = one.saturating_abs().min(other.saturating_abs()) / step;
    let halves = std::iter::successors(Some(room / 2), |&amount| Some(amount / 2))
        .take_while(|&amount| amount > 0);
    let lowered = |amount: i128| {
        let calls = with_number(model, calls, first, one - one.signum() * amount * step)?;
        with_number(model, &calls, second, other - other.signum() * amount * step)
    };
    [room, room - 1]
        .into_iter()
        .chain(halves.take(16))
        .filter(|&amount| amount > 0)
        .filter_map(lowered)
        .collect()
}
