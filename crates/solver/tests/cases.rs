//! One case for each promise of the interface.

#[expect(dead_code, reason = "these cases are not random")]
mod common;

use common::{band, fits, row};
use pertinent_solver::Relation::{NonNegative, NonZero, Zero};
use pertinent_solver::{Answer, Constraint, FUEL, Linear, Var, extend, solve};

/// Solves `system`, wishing for the same value for every variable.
fn solve_near(system: &[Constraint], variables: usize, wish: i128) -> Answer {
    solve(system, variables, FUEL, &mut |_, _| wish)
}

#[track_caller]
fn model(system: &[Constraint], variables: usize, wish: i128) -> Vec<i128> {
    match solve_near(system, variables, wish) {
        Answer::Model(model) if fits(system, &model) => model,
        other => panic!("expected a model, got {other:?}"),
    }
}

/// The constraint `a < b`.
fn less(a: Var, b: Var) -> Constraint {
    row(&[(a, -1), (b, 1)], -1, NonNegative)
}

/// Says that `count` variables in `0..=max` all differ.
fn distinct_keys(count: Var, max: i128) -> Vec<Constraint> {
    let pairs = (0..count).flat_map(|a| (0..a).map(move |b| row(&[(a, 1), (b, -1)], 0, NonZero)));
    (0..count).flat_map(|key| band(&[(key, 1)], 0, max)).chain(pairs).collect()
}

#[test]
fn expressions_are_canonical() {
    let (x, y) = (Linear::var(0), Linear::var(1));
    assert_eq!(y.plus(&x).unwrap().terms(), [(0, 1), (1, 1)]);
    assert_eq!(x.shifted(3).unwrap().minus(&x).unwrap().as_constant(), Some(3));
    assert_eq!(x.times(0), Some(Linear::default()));
    assert_eq!(x.times(i128::MAX).unwrap().plus(&x), None);
    assert_eq!(y.value(&[5]), None);
}

#[test]
fn negation_is_the_complement() {
    for relation in [NonNegative, Zero, NonZero] {
        let claim = row(&[(0, 2)], -2, relation);
        for x in -3..3 {
            assert_eq!(claim.negated().unwrap().holds(&[x]), claim.holds(&[x]).map(|holds| !holds));
        }
    }
}

#[test]
fn extension_stays_near_the_old_model() {
    let known = [less(0, 1), less(1, 2), row(&[(2, -1)], 30, NonNegative)];
    let check = |added, expected: [i128; 4]| {
        assert_eq!(
            extend(&known, &[10, 20, 30, 7], &added, FUEL),
            Answer::Model(expected.to_vec())
        );
    };
    check(less(3, 0), [10, 20, 30, 7]);
    check(row(&[(0, 1)], -15, NonNegative), [15, 20, 30, 7]);
    check(row(&[(0, 1)], -25, NonNegative), [25, 26, 30, 7]);
    check(row(&[(1, -1)], 5, NonNegative), [4, 5, 30, 7]);
    check(row(&[(0, 1), (2, -1)], 2, NonNegative), [28, 29, 30, 7]);
}

#[test]
fn pughs_parallelogram_has_no_integer_point() {
    let system = [band(&[(0, 11), (1, 13)], 27, 45), band(&[(0, 7), (1, -9)], -10, 4)].concat();
    assert_eq!(solve_near(&system, 2, 0), Answer::Infeasible);
}

#[test]
fn choices_see_the_interval_left_by_earlier_ones() {
    let mut system = [band(&[(0, 1)], 0, 9), band(&[(1, 1)], 0, 9)].concat();
    system.extend([less(0, 1), row(&[(2, 1), (1, -2)], 0, Zero)]);
    let mut offers = Vec::new();
    let answer = solve(&system, 4, FUEL, &mut |var, open| {
        offers.push((var, open.min, open.max));
        4
    });
    assert_eq!(offers, [(0, Some(0), Some(8)), (1, Some(5), Some(9)), (3, None, None)]);
    assert_eq!(answer, Answer::Model(vec![4, 5, 10, 4]));
}

#[test]
fn equalities_without_a_unit_coefficient_give_small_varied_values() {
    let system = [row(&[(0, 31), (1, -47), (2, 59)], -1000, Zero)];
    for wish in [-20, 0, 20] {
        let values = model(&system, 3, wish);
        assert!(values.iter().all(|value| value.abs() < 200), "{values:?}");
    }
    let ratio = [row(&[(0, 2), (1, -3)], 0, Zero)];
    assert_eq!(model(&ratio, 2, 30), [30, 20]);
}

#[test]
fn distinct_keys_need_no_search() {
    let mut values = model(&distinct_keys(60, 59), 60, 7);
    values.sort_unstable();
    assert!(values.into_iter().eq(0..60));
    assert_eq!(solve_near(&distinct_keys(5, 3), 5, 0), Answer::Infeasible);
}

#[test]
fn long_chains_are_decided() {
    let mut system: Vec<_> = (0..500).flat_map(|var| band(&[(var, 1)], 0, 1 << 64)).collect();
    system.extend((1..500).map(|var| less(var - 1, var)));
    system.extend((2..500).map(|var| row(&[(var - 2, -1), (var, 1)], -3, NonNegative)));
    let values = model(&system, 500, 0);
    assert_eq!(extend(&system, &values, &less(499, 0), FUEL), Answer::Infeasible);
    assert_eq!(
        extend(&system, &values, &row(&[(498, -1), (499, -1)], 900, NonNegative), FUEL),
        Answer::Infeasible
    );
}

#[test]
fn a_wish_that_overflows_is_replaced() {
    assert_eq!(model(&[row(&[(0, 5), (1, -1)], 0, Zero)], 2, i128::MAX), [0, 0]);
}

#[test]
fn limits_give_unknown() {
    assert_eq!(solve(&[less(0, 1), less(1, 0)], 2, 0, &mut |_, _| 0), Answer::Unknown);
    assert_eq!(solve_near(&distinct_keys(14, 12), 14, 0), Answer::Unknown);
    let beyond_i128 = [row(&[(0, 1)], -i128::MAX, NonNegative), less(0, 1)];
    assert_eq!(solve_near(&beyond_i128, 2, 0), Answer::Unknown);
    assert_eq!(solve_near(&[less(0, 9)], 2, 0), Answer::Unknown);
    assert_eq!(extend(&[less(0, 9)], &[0, 0], &less(0, 1), FUEL), Answer::Unknown);
}
