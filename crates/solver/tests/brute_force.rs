//! Compares both entry points with enumeration of small boxes, and feeds them numbers at the edge
//! of `i128`.

mod common;

use common::{Dice, band, fits, row};
use pertinent_solver::{Answer, Constraint, FUEL, Linear, Relation, extend, solve};

/// Every point whose three coordinates are in `-4..=4`.
fn points() -> impl Iterator<Item = [i128; 3]> {
    (0..9 * 9 * 9).map(|n| [n % 9 - 4, n / 9 % 9 - 4, n / 81 - 4])
}

#[test]
fn agrees_with_enumeration() {
    let mut feasible = 0;
    for seed in 0..4000 {
        let mut dice = Dice::new(seed);
        let mut system: Vec<_> = (0..3).flat_map(|var| band(&[(var, 1)], -4, 4)).collect();
        for _ in 0..dice.between(2, 7) {
            let count = dice.between(1, 4);
            let size = dice.pick(&[1, 4, 12, 60]);
            let terms = dice.terms(3, count, size);
            system.push(row(&terms, dice.between(-2 * size, 2 * size), dice.relation()));
        }

        let holds =
            |rows: &[Constraint], point: &[i128]| rows.iter().all(|row| row.holds(point).unwrap());
        let (added, known) = system.split_last().unwrap();
        let old_models: Vec<_> = points().filter(|point| holds(known, point)).collect();
        let expected = old_models.iter().any(|point| holds(&system, point));
        if expected {
            feasible += 1;
        }

        for fuel in [FUEL, dice.between(0, 300) as u64] {
            let check = |answer| match answer {
                Answer::Model(model) => assert!(fits(&system, &model), "seed {seed}"),
                Answer::Infeasible => assert!(!expected, "seed {seed}"),
                Answer::Unknown => assert!(fuel < FUEL, "seed {seed}"),
            };
            check(solve(&system, 3, fuel, &mut |_, _| dice.between(-6, 6)));
            if !old_models.is_empty() {
                check(extend(known, &dice.pick(&old_models), added, fuel));
            }
        }
    }
    assert!((1000..3000).contains(&feasible), "{feasible} feasible");
}

/// Numbers at which arithmetic on `i64` or `i128` overflows, and some small ones.
const EDGES: [i128; 11] =
    [i128::MIN, i128::MIN + 1, -(1 << 64), -3, -1, 0, 1, 2, 1 << 63, (1 << 126) + 1, i128::MAX];

fn extreme_point(dice: &mut Dice) -> [i128; 3] {
    [dice.pick(&EDGES), dice.between(-1, 1), dice.between(-1, 1)]
}

/// A constraint whose numbers come from `EDGES`, unless building it overflows.
fn extreme_constraint(dice: &mut Dice) -> Option<Constraint> {
    let mut expr = Linear::constant(dice.pick(&EDGES));
    for _ in 0..2 {
        expr = expr.plus(&Linear::var(dice.var(3)).times(dice.pick(&EDGES))?)?;
    }
    let relation = dice.pick(&[Relation::NonNegative, Relation::Zero, Relation::NonZero]);
    Some(Constraint { expr, relation })
}

#[test]
fn overflow_never_panics_or_refutes_a_planted_solution() {
    for seed in 0..4000 {
        let mut dice = Dice::new(seed);
        let old_model = extreme_point(&mut dice);
        let planted = extreme_point(&mut dice);
        let mut system: Vec<_> = (0..10).filter_map(|_| extreme_constraint(&mut dice)).collect();
        system.retain(|row| fits(std::slice::from_ref(row), &planted));

        let check = |answer, system: &[Constraint]| match answer {
            Answer::Model(model) => assert!(fits(system, &model), "seed {seed}"),
            _ => assert_eq!(answer, Answer::Unknown, "seed {seed}"),
        };
        check(solve(&system, 3, 5000, &mut |_, _| dice.pick(&EDGES)), &system);

        let Some(added) = system.pop() else { continue };
        system.retain(|row| fits(std::slice::from_ref(row), &old_model));
        let answer = extend(&system, &old_model, &added, 5000);
        system.push(added);
        check(answer, &system);
    }
}
