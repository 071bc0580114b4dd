//! Compares both entry points with enumeration of small boxes, and feeds them numbers at the edge of `i128`.

mod common;

use common::{Dice, band, fits, row};
use pertinent_solver::{Answer, Constraint, FUEL, Linear, Relation, extend, solve};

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
            let (count, size) = (dice.between(1, 4), dice.pick(&[1, 4, 12, 60]));
            system.push(row(
                &dice.terms(3, count, size),
                dice.between(-2 * size, 2 * size),
                dice.relation(),
            ));
        }
        let holds =
            |rows: &[Constraint], point: &[i128]| rows.iter().all(|row| row.holds(point).unwrap());
        let (added, known) = system.split_last().unwrap();
        let parents: Vec<_> = points().filter(|point| holds(known, point)).collect();
        let expected = parents.iter().any(|point| holds(&system, point));
        feasible += usize::from(expected);
        for fuel in [FUEL, dice.between(0, 300) as u64] {
            let check = |answer| match answer {
                Answer::Model(model) => assert!(fits(&system, &model), "seed {seed}"),
                Answer::Infeasible => assert!(!expected, "seed {seed}"),
                Answer::Unknown => assert!(fuel < FUEL, "seed {seed}"),
            };
            check(solve(&system, 3, fuel, &mut |_, _| dice.between(-6, 6)));
            if !parents.is_empty() {
                check(extend(known, &dice.pick(&parents), added, fuel));
            }
        }
    }
    assert!((1000..3000).contains(&feasible), "{feasible} feasible");
}

#[test]
fn overflow_never_panics_or_refutes_a_planted_solution() {
    let edges =
        [i128::MIN, i128::MIN + 1, -(1 << 64), -3, -1, 0, 1, 2, 1 << 63, (1 << 126) + 1, i128::MAX];
    for seed in 0..4000 {
        let mut dice = Dice::new(seed);
        let [parent, planted] =
            [(); 2].map(|()| [dice.pick(&edges), dice.between(-1, 1), dice.between(-1, 1)]);
        let mut system: Vec<_> = (0..10)
            .filter_map(|_| {
                let mut expr = Linear::constant(dice.pick(&edges));
                for _ in 0..2 {
                    expr = expr.plus(&Linear::var(dice.var(3)).times(dice.pick(&edges))?)?;
                }
                Some(Constraint {
                    expr,
                    relation: dice.pick(&[
                        Relation::NonNegative,
                        Relation::Zero,
                        Relation::NonZero,
                    ]),
                })
            })
            .filter(|row| fits(std::slice::from_ref(row), &planted))
            .collect();
        let check = |answer, system: &[Constraint]| match answer {
            Answer::Model(model) => assert!(fits(system, &model), "seed {seed}"),
            other => assert_eq!(other, Answer::Unknown, "seed {seed}"),
        };
        check(solve(&system, 3, 5000, &mut |_, _| dice.pick(&edges)), &system);
        let Some(added) = system.pop() else { continue };
        system.retain(|row| fits(std::slice::from_ref(row), &parent));
        let answer = extend(&system, &parent, &added, 5000);
        system.push(added);
        check(answer, &system);
    }
}
