//! The loop that shrinks a failure, whatever the failure is made of. Internal to `pertinent`.
//!
//! A [`Shrinker`] holds the smallest failure found so far, and tries *candidates*, which are
//! smaller variants of that failure, on the program. A [`Pass`] is one way to make candidates.
//! [`to_fixed_point`] repeats the passes until none of them helps or the budget is spent.
//!
//! Within the budget, the result is locally minimal: no pass has a candidate that still fails. A
//! smaller failure may exist. Nothing here runs a program or knows what "smaller" means.

use std::iter::successors;
use std::ops::{Div, Range};

/// The smallest failure found so far, with the means to try a candidate on the program.
pub trait Shrinker {
    /// A variant of the failure that can be tried.
    type Candidate;

    /// Tries a candidate, and keeps it as the smallest failure if it still fails.
    ///
    /// The loop ends only if each accepted candidate is real progress, or uses up some budget.
    /// Once the budget is spent, this must not run the program, but it may answer from a cache.
    fn accepts(&mut self, candidate: Self::Candidate) -> bool;

    /// Whether the budget has run out, so that no further pass may start.
    fn is_spent(&self) -> bool;
}

/// One way to look for a smaller failure.
pub enum Pass<S: Shrinker> {
    /// Generates candidates, the most promising first. The pass ends at the first that is accepted,
    /// since the rest are variants of a failure that is no longer the smallest.
    Generate(fn(&S) -> Vec<S::Candidate>),
    /// Goes through the failure once, carries on after each candidate that is accepted, and returns
    /// whether any was. On a long failure, this avoids trying the rejected candidates again.
    Sweep(fn(&mut S) -> bool),
}

impl<S: Shrinker> Pass<S> {
    /// Runs the pass once, and returns whether the failure got smaller.
    fn run(&self, shrinker: &mut S) -> bool {
        match self {
            Pass::Generate(generate) => {
                let candidates = generate(shrinker);
                candidates.into_iter().any(|candidate| shrinker.accepts(candidate))
            }
            Pass::Sweep(sweep) => sweep(shrinker),
        }
    }
}

/// Repeats the passes until none makes the failure smaller, or the budget is spent.
///
/// After any progress the loop returns to the first pass. So a pass runs only when all the passes
/// before it have stalled, and the costly ones belong at the end.
pub fn to_fixed_point<S: Shrinker>(shrinker: &mut S, passes: &[Pass<S>]) {
    let mut next = 0;
    while next < passes.len() && !shrinker.is_spent() {
        let has_progressed = passes[next].run(shrinker);
        next = if has_progressed { 0 } else { next + 1 };
    }
}

/// A number, its half, its quarter and so on, rounded towards zero. Zero itself is left out.
pub fn halvings<N>(start: N) -> impl Iterator<Item = N>
where
    N: Copy + PartialEq + Div<Output = N> + From<u8>,
{
    successors(Some(start), |&number| Some(number / N::from(2)))
        .take_while(|&number| number != N::from(0))
}

/// The chunks to try deleting from a sequence of `length` items.
///
/// The sequence is cut into chunks of `largest_size`, then of half that size, and so on down to
/// single items. The chunks of one size come from the end first, since later items may need earlier
/// ones.
pub fn chunks(length: usize, largest_size: usize) -> impl Iterator<Item = Range<usize>> {
    halvings(largest_size).flat_map(move |size| {
        let starts = (0..length).step_by(size).rev();
        starts.map(move |start| start..length.min(start + size))
    })
}

/// A copy of a sequence without one chunk.
pub fn without_chunk<T: Clone>(items: &[T], chunk: Range<usize>) -> Vec<T> {
    [&items[..chunk.start], &items[chunk.end..]].concat()
}

#[cfg(test)]
mod tests;
