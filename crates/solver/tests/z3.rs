//! Compares both entry points with Z3 on seeded random systems.
//!
//! Z3 is the program named by `Z3`, else `z3` on the path. Without it the test skips, unless `CI`
//! is set.

#![expect(
    clippy::disallowed_types,
    clippy::disallowed_methods,
    clippy::disallowed_macros,
    reason = "the referee is another process, and the test says how it went"
)]

mod common;

use std::fmt::Write as _;
use std::io::{ErrorKind, Write as _};
use std::process::{Command, Stdio};

use common::{Dice, band, fits, row};
use pertinent_solver::{Answer, Constraint, FUEL, Relation, Var, extend, solve};

const SYSTEMS_PER_FAMILY: u64 = 1500;
const VARIABLES: Var = 10;

/// Draws one system of a certain shape.
type Family = fn(&mut Dice) -> Vec<Constraint>;

/// Each family, with the percentage of queries that may be `Unknown`.
const FAMILIES: [(&str, Family, usize); 7] = [
    ("difference", difference, 0),
    ("sums", sums, 1),
    ("dense", dense, 2),
    ("division", division, 1),
    ("large", large, 2),
    ("disequalities", disequalities, 1),
    ("thin", thin, 1),
];

/// Bounds, and constraints on the difference of two variables.
fn difference(dice: &mut Dice) -> Vec<Constraint> {
    let variables = dice.between(3, 8) as Var;
    (0..dice.between(5, 14))
        .map(|_| {
            let terms = [(dice.var(variables), 1), (dice.var(variables), -1)];
            row(
                dice.pick(&[&terms[..], &terms[..], &terms[..1], &terms[1..]]),
                dice.between(-4, 7),
                dice.relation(),
            )
        })
        .collect()
}

/// Short sums with small coefficients, over variables of which some are natural numbers.
fn sums(dice: &mut Dice) -> Vec<Constraint> {
    let variables = dice.between(3, 6) as Var;
    let mut system: Vec<_> = (0..dice.between(0, variables.into()))
        .flat_map(|var| band(&[(var as Var, 1)], 0, 1 << 64))
        .collect();
    for _ in 0..dice.between(4, 10) {
        let count = dice.between(2, 4);
        let size = dice.pick(&[1, 3, 7]);
        let terms = dice.terms(variables, count, size);
        system.push(row(&terms, dice.between(-20, 20), dice.relation()));
    }
    system
}

/// Enough inequalities that shadows are left out, with an occasional narrow band to force changes
/// of variable.
fn dense(dice: &mut Dice) -> Vec<Constraint> {
    let mut system: Vec<_> = (0..dice.between(12, 22))
        .map(|_| row(&dice.terms(6, 4, 4), dice.between(-8, 25), Relation::NonNegative))
        .collect();
    for _ in 0..dice.between(0, 2) {
        system.extend(band(&dice.terms(6, 3, 5), 0, dice.between(0, 1)));
    }
    system
}

/// Quotients and remainders by constants, with a few constraints on them.
fn division(dice: &mut Dice) -> Vec<Constraint> {
    let mut system = [band(&[(0, 1)], 0, 1 << 64), band(&[(1, 1)], 0, 1 << 64)].concat();
    let mut variables = 2;
    for _ in 0..dice.between(1, 4) {
        let quotient = variables;
        let rest = variables + 1;
        let divisor = dice.pick(&[2, 3, 4, 6, 7, 10, 60, 256, 1000]);
        system.push(row(
            &[(dice.var(variables), -1), (quotient, divisor), (rest, 1)],
            0,
            Relation::Zero,
        ));
        system.extend(band(&[(rest, 1)], 0, divisor - 1));
        variables += 2;
    }
    for _ in 0..dice.between(2, 6) {
        let count = dice.between(1, 2);
        system.push(row(&dice.terms(variables, count, 2), dice.between(-6, 12), dice.relation()));
    }
    system
}

/// Coefficients and offsets near the limits of `i64`.
fn large(dice: &mut Dice) -> Vec<Constraint> {
    let near = |dice: &mut Dice| ((1 << 63) + dice.between(-3, 3)) * dice.pick(&[-1, 1]);
    let mut system: Vec<_> = (0..dice.between(0, 3))
        .flat_map(|var| band(&[(var as Var, 1)], -(1 << 63), (1 << 63) - 1))
        .collect();
    let scaled = dice.between(1, 2);
    for index in 0..dice.between(3, 7) {
        let mut terms = dice.terms(3, 2, 2);
        if index < scaled {
            terms[0].1 = near(dice);
        }
        system.push(row(&terms, near(dice) * dice.between(0, 1), dice.relation()));
    }
    system
}

/// Variables that must differ from each other, in ranges that barely allow it.
fn disequalities(dice: &mut Dice) -> Vec<Constraint> {
    let variables = dice.between(3, 5) as Var;
    let mut system: Vec<_> =
        (0..variables).flat_map(|var| band(&[(var, 1)], 0, dice.between(1, 4))).collect();
    for a in 0..variables {
        for b in 0..a {
            system.push(row(&[(a, 1), (b, -1)], dice.pick(&[0, 0, 0, 0, 1]), Relation::NonZero));
        }
    }
    for _ in 0..dice.between(0, 3) {
        system.push(row(&dice.terms(variables, 2, 2), dice.between(-2, 4), dice.relation()));
    }
    system
}

/// Narrow bands, which nearly always meet over the rationals and often hold no integer point.
fn thin(dice: &mut Dice) -> Vec<Constraint> {
    let variables = dice.between(2, 3) as Var;
    (0..dice.between(2, variables.into()))
        .flat_map(|_| {
            let terms: Vec<_> = (0..variables)
                .map(|var| (var, dice.between(2, 19) * dice.pick(&[-1, 1])))
                .collect();
            let min = dice.between(-50, 50);
            band(&terms, min, min + dice.between(1, 14))
        })
        .collect()
}

/// A script that asks Z3 whether each system is satisfiable.
fn smt_lib(systems: &[Vec<Constraint>]) -> String {
    let number = |n: i128| if n < 0 { format!("(- {})", n.unsigned_abs()) } else { n.to_string() };
    let mut script = String::from("(set-logic QF_LIA)\n");
    script.extend((0..VARIABLES).map(|var| format!("(declare-const x{var} Int)\n")));
    for system in systems {
        script.push_str("(push)\n");
        for Constraint { expr, relation } in system {
            let terms: Vec<_> =
                expr.terms().iter().map(|&(var, k)| format!("(* {} x{var})", number(k))).collect();
            let operator = match relation {
                Relation::NonNegative => ">=",
                Relation::Zero => "=",
                Relation::NonZero => "distinct",
            };
            writeln!(
                script,
                "(assert ({operator} (+ 0 {} {}) 0))",
                number(expr.offset()),
                terms.join(" ")
            )
            .unwrap();
        }
        // A resource limit, unlike a timeout, does not depend on the speed of the machine.
        script
            .push_str("(set-option :rlimit 100000)\n(check-sat)\n(set-option :rlimit 0)\n(pop)\n");
    }
    script
}

/// Whether each system is satisfiable, where Z3 decides it; `None` if there is no Z3.
fn referee(systems: &[Vec<Constraint>]) -> Option<Vec<Option<bool>>> {
    let named = std::env::var_os("Z3");
    let mut command = Command::new(named.as_deref().unwrap_or("z3".as_ref()));
    let mut child = match command.arg("-in").stdin(Stdio::piped()).stdout(Stdio::piped()).spawn() {
        Err(error) if error.kind() == ErrorKind::NotFound && named.is_none() => return None,
        spawned => spawned.expect("cannot start z3"),
    };

    // A thread writes the script, since Z3 would block on a full output pipe.
    let (mut input, script) = (child.stdin.take().unwrap(), smt_lib(systems));
    let writer = std::thread::spawn(move || input.write_all(script.as_bytes()));
    let output = String::from_utf8(child.wait_with_output().unwrap().stdout).unwrap();
    writer.join().unwrap().unwrap();

    let verdict = |line| match line {
        "sat" => Some(true),
        "unsat" => Some(false),
        "unknown" => None,
        _ => panic!("z3 said: {line}"),
    };
    Some(output.lines().map(verdict).collect())
}

/// Adds the constraints one at a time, as symbolic execution does.
fn by_extension(system: &[Constraint]) -> Answer {
    let mut model = vec![0; VARIABLES as usize];
    for (index, added) in system.iter().enumerate() {
        match extend(&system[..index], &model, added, FUEL) {
            Answer::Model(next) => model = next,
            other => return other,
        }
        assert!(fits(&system[..=index], &model), "{model:?} breaks {:?}", &system[..=index]);
    }
    Answer::Model(model)
}

/// How many queries of a family ended in each way.
#[derive(Debug, Default)]
struct Tally {
    models: usize,
    infeasible: usize,
    unknown: usize,
    too_hard_for_z3: usize,
}

impl Tally {
    /// Whether the family tests too little: it has few models or few refutations, or too many of
    /// its queries were left undecided.
    fn is_weak(&self, unknown_percent: usize) -> bool {
        let queries = 2 * SYSTEMS_PER_FAMILY as usize;
        self.models.min(self.infeasible) < queries / 8
            || self.unknown * 100 > queries * unknown_percent
            || self.too_hard_for_z3 > queries / 50
    }
}

#[test]
fn agrees_with_z3() {
    let systems: Vec<_> = FAMILIES
        .iter()
        .flat_map(|(_, family, _)| {
            (0..SYSTEMS_PER_FAMILY).map(move |seed| family(&mut Dice::new(seed)))
        })
        .collect();
    let Some(verdicts) = referee(&systems) else {
        assert!(
            std::env::var_os("CI").is_none(),
            "z3 is required when CI is set: put it on PATH or name it in Z3"
        );
        eprintln!("skipped: no z3 on PATH, and Z3 is not set");
        return;
    };
    assert_eq!(verdicts.len(), systems.len());

    let mut cases = systems.iter().zip(verdicts);
    let mut weak = Vec::new();
    for (name, _, tolerance) in FAMILIES {
        let mut tally = Tally::default();
        for (seed, (system, verdict)) in (0..SYSTEMS_PER_FAMILY).zip(&mut cases) {
            let mut dice = Dice::new(!seed);
            let solved = solve(system, VARIABLES as usize, FUEL, &mut |_, _| dice.between(-30, 30));
            for answer in [solved, by_extension(system)] {
                match answer {
                    Answer::Model(model) => {
                        assert!(
                            fits(system, &model) && verdict != Some(false),
                            "{name} {seed}: {model:?}, {system:?}"
                        );
                        tally.models += 1;
                    }
                    Answer::Infeasible if verdict.is_none() => tally.too_hard_for_z3 += 1,
                    Answer::Infeasible => {
                        assert_eq!(verdict, Some(false), "{name} {seed}: {system:?}");
                        tally.infeasible += 1;
                    }
                    Answer::Unknown => tally.unknown += 1,
                }
            }
        }

        println!("{name}: {tally:?}");
        if tally.is_weak(tolerance) {
            weak.push(name);
        }
    }
    assert!(weak.is_empty(), "lopsided or too often undecided: {weak:?}");
}
