//! Drops the tests that follow from others, by the sound forms of the thesis's rules R1 to R7.
//!
//! A formula is read as a set of conjuncts, which disregards their order and repetition (R2, R3). A negation at
//! the top only flips the verdict (R1). A true test makes its conjuncts and its prefixes true (R5, R7), a false
//! one makes its extensions false (R6), and tests of conjuncts decide their conjunction (R4). Under a negation
//! nothing is compared but equality, since R5 and R6 do not hold there.

use std::hash::BuildHasher;

use pertinent_semantics::{Event, FormulaTest};
use pertinent_syntax::formula::{Formula, Then};
use rustc_hash::{FxBuildHasher, FxHashMap};

type Conjuncts<'t> = Vec<Conjunct<'t>>;

#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
enum Conjunct<'t> {
    Next(&'t Event, Conjuncts<'t>),
    Not(Conjuncts<'t>),
}

fn normal(formula: &Formula<Event>) -> Conjuncts<'_> {
    let mut rest: Conjuncts = formula.branches().iter().flat_map(normal).collect();
    rest.sort();
    rest.dedup();
    if let Then::Not(_) = formula.then {
        rest = match &mut rest[..] {
            [Conjunct::Not(inner)] => std::mem::take(inner),
            _ => vec![Conjunct::Not(rest)],
        };
    }
    formula.events.iter().rev().fold(rest, |rest, event| vec![Conjunct::Next(event, rest)])
}

/// Wherever `strong` holds, does `weak`?
fn implies(strong: &[Conjunct], weak: &[Conjunct]) -> bool {
    weak.iter().all(|weak| {
        strong.iter().any(|strong| match (strong, weak) {
            (Conjunct::Next(event, strong), Conjunct::Next(other, weak)) => {
                event == other && implies(strong, weak)
            }
            _ => strong == weak,
        })
    })
}

/// A hash of each path from the top that stops at or before a negation. What `weak` has, `strong` has too.
fn paths(conjuncts: &[Conjunct], from: u64, found: &mut Vec<u64>) {
    for conjunct in conjuncts {
        match conjunct {
            Conjunct::Next(event, rest) => {
                let path = FxBuildHasher.hash_one((from, event));
                found.push(path);
                paths(rest, path, found);
            }
            Conjunct::Not(_) => found.push(FxBuildHasher.hash_one((from, conjunct))),
        }
    }
}

fn all_paths(conjuncts: &[Conjunct]) -> Vec<u64> {
    let mut found = Vec::new();
    paths(conjuncts, 0, &mut found);
    found
}

struct Suite<'t> {
    tests: Vec<(Conjuncts<'t>, bool)>,
    kept: Vec<bool>,
    /// The true tests under each of their paths, and the false ones under their last.
    index: FxHashMap<(u64, bool), Vec<usize>>,
}

impl Suite<'_> {
    fn others(&self, test: usize, path: u64, truth: bool) -> impl Iterator<Item = &Conjuncts<'_>> {
        self.index
            .get(&(path, truth))
            .into_iter()
            .flatten()
            .filter(move |&&other| other != test && self.kept[other])
            .map(|&other| &self.tests[other].0)
    }

    /// Do the kept tests, `test` aside, give a formula this truth?
    fn decide(&self, test: usize, formula: &[Conjunct], truth: bool) -> bool {
        let part = |conjunct: &Conjunct| {
            let own = std::slice::from_ref(conjunct);
            let stated = truth
                && all_paths(own).last().is_some_and(|&path| {
                    self.others(test, path, true).any(|strong| implies(strong, own))
                });
            stated || matches!(conjunct, Conjunct::Not(inner) if self.decide(test, inner, !truth))
        };
        if truth {
            return formula.iter().all(part);
        }
        let negation = [Conjunct::Not(formula.to_vec())];
        formula.iter().any(part)
            || all_paths(formula)
                .into_iter()
                .any(|path| self.others(test, path, false).any(|weak| implies(formula, weak)))
            || self
                .others(test, all_paths(&negation)[0], true)
                .any(|strong| implies(strong, &negation))
    }
}

/// The tests that remain, in their order. Of two that say the same, the first stays.
pub fn minimize(tests: Vec<FormulaTest>) -> Vec<FormulaTest> {
    fn unnegated(test: &FormulaTest) -> (Conjuncts<'_>, bool) {
        match &mut normal(&test.formula)[..] {
            [Conjunct::Not(inner)] => (std::mem::take(inner), !test.expected),
            conjuncts => (conjuncts.to_vec(), test.expected),
        }
    }
    let mut suite = Suite {
        tests: tests.iter().map(unnegated).collect(),
        kept: vec![true; tests.len()],
        index: FxHashMap::default(),
    };
    for (at, (formula, truth)) in suite.tests.iter().enumerate() {
        let paths = all_paths(formula);
        let keys = if *truth { &paths[..] } else { &paths[paths.len().saturating_sub(1)..] };
        keys.iter().for_each(|&path| suite.index.entry((path, *truth)).or_default().push(at));
    }
    for at in (0..tests.len()).rev() {
        suite.kept[at] = !suite.decide(at, &suite.tests[at].0, suite.tests[at].1);
    }
    let kept = suite.kept;
    tests.into_iter().zip(kept).filter_map(|(test, kept)| kept.then_some(test)).collect()
}
