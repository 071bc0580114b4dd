// Written by `pertinent export` from a specification. Change that, and export again.
// Hypothesis, uniformity: a call that is right for the tested values of a case is right for all its values.
// Hypothesis, regularity: a class that is right on the tested sequences, of up to 2 calls, is right on all.
#![allow(unused, unreachable_patterns, clippy::all)]

use subjects::Echo;

// sequence of 2 calls with count
#[test]
fn sequence_of_2_calls_with_count() {
    let mut echo = Echo::default();
    assert_eq!(&echo.count, &0);
}
