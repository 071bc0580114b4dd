//! Candidates that change a failing sequence of calls in several places at once.
//!
//! They are for when no single change keeps the failure: a full buffer stays full only if its
//! capacity falls as its items are dropped. Each candidate costs a run of the program, and pairs of
//! places grow with the square of the length, so the constants here limit how many are made. The
//! last call of a sequence is the one that fails, and is never dropped.

use pertinent_semantics::{Call, Model};
use pertinent_shrink::halvings;
use pertinent_spec::{MethodId, Value};

use super::{InputPosition, inputs};
use crate::Trace;
use crate::simpler::simpler;

/// How many numbers are tried as bounds. The earliest are taken, as a constructor sets a capacity.
const BOUNDS_TRIED: usize = 4;
/// A number this large is no count of calls, so it is not tried as a bound.
const LARGEST_BOUND: i128 = 100_000;
/// In a sequence of up to this many calls, there are few enough pairs to try them all.
const SHORT_SEQUENCE: usize = 16;
/// In a longer sequence, two calls are dropped together only if they are at most this far apart.
const LONGEST_GAP: usize = 8;
/// About how many candidates one kind of change to pairs may give, so that it cannot use up the
/// budget of the failure.
const MOST_PAIRS: usize = 300;
/// How many simpler values are tried for each input of a pair. Every combination is a candidate.
const VALUES_PER_INPUT: usize = 3;
/// How often the amount is halved by which two numbers are lowered together. A huge number would
/// otherwise fill `MOST_PAIRS` with a few pairs.
const MOST_HALVINGS: usize = 16;

fn number_at(calls: &[Call], input: InputPosition) -> Option<i128> {
    input.value(calls).as_i128()
}

/// The calls with another number for an input, if the parameter can have that number.
fn with_number(
    model: &Model,
    calls: &[Call],
    input: InputPosition,
    number: i128,
) -> Option<Vec<Call>> {
    let range = model.parameter_range(calls[input.call].method, input.argument);
    if !range.contains(number) {
        return None;
    }

    let mut changed = calls.to_vec();
    input.set(&mut changed, Value::number(number));
    Some(changed)
}

/// The calls without those at the `dropped` positions.
fn without(calls: &[Call], dropped: &[usize]) -> Vec<Call> {
    let kept = calls.iter().enumerate().filter(|(index, _)| !dropped.contains(index));
    kept.map(|(_, call)| call.clone()).collect()
}

/// An input that may limit how many calls something takes, such as a capacity.
#[derive(Clone, Copy)]
struct Bound {
    input: InputPosition,
    value: i128,
}

/// Lowers a number, such as a capacity, and drops as many calls as it took to fill the difference.
pub(super) fn smaller_bounds(model: &Model, trace: &Trace) -> Vec<Vec<Call>> {
    let calls = trace.calls();
    let inputs = inputs(trace);
    let bounds = inputs
        .iter()
        .filter_map(|&input| Some(Bound { input, value: number_at(&calls, input)? }))
        .filter(|bound| (1..LARGEST_BOUND).contains(&bound.value))
        .take(BOUNDS_TRIED);

    let mut candidates = Vec::new();
    for bound in bounds {
        // The calls that fill a bound follow it, unless the bound is in the failing call.
        let is_in_failing_call = bound.input.call + 1 == calls.len();
        let first_filler = if is_in_failing_call { 0 } else { bound.input.call + 1 };

        for new_value in lower_values(bound.value, calls.len()) {
            let Some(lowered) = with_number(model, &calls, bound.input, new_value) else {
                continue;
            };
            let difference = bound.value - new_value;
            let shifted = with_indices_lowered(model, &lowered, &inputs, bound, difference);

            for dropped in filler_sets(&calls, first_filler, difference as usize) {
                candidates.push(without(&lowered, &dropped));
                candidates.push(without(&shifted, &dropped));
            }
        }
    }
    candidates
}

/// The values to try for a bound, the lowest first. It cannot fall by more than there are calls.
fn lower_values(bound: i128, call_count: usize) -> Vec<i128> {
    let mut values = vec![0, 1, 2, 3, bound / 2, bound - 2, bound - 1];
    values.retain(|value| (0..bound).contains(value) && bound - value < call_count as i128);
    values.sort_unstable();
    values.dedup();
    values
}

/// Lowers each other input that is within one of a bound, since an index near a bound has to come
/// down with it.
fn with_indices_lowered(
    model: &Model,
    calls: &[Call],
    inputs: &[InputPosition],
    bound: Bound,
    difference: i128,
) -> Vec<Call> {
    let mut shifted = calls.to_vec();
    for &input in inputs {
        if input != bound.input
            && let Some(number) = number_at(calls, input)
            && number.abs_diff(bound.value) <= 1
            && let Some(changed) = with_number(model, &shifted, input, number - difference)
        {
            shifted = changed;
        }
    }
    shifted
}

/// Sets of positions, from `first` up to the failing call, whose calls may have filled `count`
/// units of a bound.
fn filler_sets(calls: &[Call], first: usize, count: usize) -> Vec<Vec<usize>> {
    let all_positions: Vec<usize> = (first..calls.len() - 1).collect();
    let by_method = grouped_by_method(calls, &all_positions);

    let mut sets = Vec::new();
    // Twice the count is for a ring buffer that the calls go round twice.
    for length in [count, 2 * count] {
        for positions in by_method.iter().chain([&all_positions]) {
            if positions.len() >= length {
                sets.push(positions[..length].to_vec());
                sets.push(positions[positions.len() - length..].to_vec());
            }
        }
    }

    // What one method fills, another may empty, so calls of each method are dropped together.
    let frequent = by_method.iter().filter(|positions| positions.len() >= count);
    sets.push(frequent.flat_map(|positions| &positions[..count]).copied().collect());

    if count == 1 && calls.len() <= SHORT_SEQUENCE {
        sets.extend(all_positions.iter().map(|&position| vec![position]));
    }
    sets.retain(|positions| !positions.is_empty());
    sets
}

/// Groups positions by the method that is called there, in the order of each method's first call.
fn grouped_by_method(calls: &[Call], positions: &[usize]) -> Vec<Vec<usize>> {
    let mut groups: Vec<(MethodId, Vec<usize>)> = Vec::new();
    for &position in positions {
        let called = calls[position].method;
        match groups.iter_mut().find(|(method, _)| *method == called) {
            Some((_, group)) => group.push(position),
            None => groups.push((called, vec![position])),
        }
    }
    groups.into_iter().map(|(_, group)| group).collect()
}

/// Drops two calls that lie apart, such as a `lock` and its `unlock`. Close pairs come first.
pub(super) fn without_pairs(trace: &Trace) -> Vec<Vec<Call>> {
    let calls = trace.calls();
    let longest_gap = if calls.len() <= SHORT_SEQUENCE { SHORT_SEQUENCE } else { LONGEST_GAP };
    let failing_call = calls.len() - 1;

    let mut candidates = Vec::new();
    for gap in 2..=longest_gap {
        for second in (gap..failing_call).rev() {
            if candidates.len() == MOST_PAIRS {
                return candidates;
            }
            candidates.push(without(&calls, &[second - gap, second]));
        }
    }
    candidates
}

/// Drops a call and moves its number to another, as when two withdrawals add up to a boundary.
pub(super) fn merged_numbers(model: &Model, trace: &Trace) -> Vec<Vec<Call>> {
    let calls = trace.calls();
    let inputs = inputs(trace);
    let longest_gap = if calls.len() <= SHORT_SEQUENCE { SHORT_SEQUENCE } else { 1 };

    let mut candidates = Vec::new();
    for &dropped in inputs.iter().filter(|input| input.call + 1 < calls.len()) {
        let Some(moved_number) = number_at(&calls, dropped) else { continue };
        for &kept in &inputs {
            if !(1..=longest_gap).contains(&kept.call.abs_diff(dropped.call)) {
                continue;
            }
            let Some(number) = number_at(&calls, kept) else { continue };

            for merged in [number.checked_add(moved_number), number.checked_sub(moved_number)] {
                if let Some(merged) = merged
                    && let Some(changed) = with_number(model, &calls, kept, merged)
                {
                    candidates.push(without(&changed, &[dropped.call]));
                }
            }
        }
        if candidates.len() > MOST_PAIRS {
            break;
        }
    }
    candidates
}

/// Simplifies two inputs at once, such as an amount and the limit that it passes by one.
pub(super) fn simpler_pairs(model: &Model, trace: &Trace) -> Vec<Vec<Call>> {
    let calls = trace.calls();
    let mut simplifiable = Vec::new();
    for input in inputs(trace) {
        let mut values = simpler(model, input.sort(model, &calls), input.value(&calls));
        values.truncate(VALUES_PER_INPUT);
        if !values.is_empty() {
            simplifiable.push((input, values));
        }
    }

    let mut candidates = Vec::new();
    for (index, (first, first_values)) in simplifiable.iter().enumerate() {
        for (second, second_values) in &simplifiable[index + 1..] {
            if candidates.len() > MOST_PAIRS {
                return candidates;
            }
            candidates.extend(lowered_together(model, &calls, *first, *second));

            for first_value in first_values {
                for second_value in second_values {
                    let mut candidate = calls.clone();
                    first.set(&mut candidate, first_value.clone());
                    second.set(&mut candidate, second_value.clone());
                    candidates.push(candidate);
                }
            }
        }
    }
    candidates
}

/// Brings two numbers nearer to zero by the same amount, the largest amount first.
fn lowered_together(
    model: &Model,
    calls: &[Call],
    first: InputPosition,
    second: InputPosition,
) -> Vec<Vec<Call>> {
    let (Some(first_number), Some(second_number)) =
        (number_at(calls, first), number_at(calls, second))
    else {
        return Vec::new();
    };

    // Decimals move in steps of their precision, so the coarser sort sets the step.
    let step = model.step(first.sort(model, calls)).max(model.step(second.sort(model, calls)));
    let steps_to_zero = first_number.saturating_abs().min(second_number.saturating_abs()) / step;

    let lowered_by = |steps: i128| {
        let lower = |number: i128| number - number.signum() * steps * step;
        let calls = with_number(model, calls, first, lower(first_number))?;
        with_number(model, &calls, second, lower(second_number))
    };
    [steps_to_zero, steps_to_zero - 1]
        .into_iter()
        .chain(halvings(steps_to_zero / 2).take(MOST_HALVINGS))
        .filter(|&steps| steps > 0)
        .filter_map(lowered_by)
        .collect()
}
