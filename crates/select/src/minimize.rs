//! Drops the tests that follow from others, by the sound forms of the rules R1 to R7 of Barbey's
//! thesis.
//!
//! A formula is read as a set of conjuncts, which disregards their order and repetition (R2, R3). A
//! negation at the top only flips the verdict (R1). A true test makes its conjuncts and its
//! prefixes true (R5, R7), a false one makes its extensions false (R6), and tests of conjuncts
//! decide their conjunction (R4). Under a negation nothing is compared but equality, since R5 and
//! R6 do not hold there.

use std::hash::BuildHasher;

use pertinent_semantics::{Event, FormulaTest};
use pertinent_syntax::formula::{Formula, Then};
use rustc_hash::{FxBuildHasher, FxHashMap};

/// The tests that remain, in their order. Of two that say the same, the first stays.
pub fn minimize(tests: Vec<FormulaTest>) -> Vec<FormulaTest> {
    let mut suite = IndexedSuite::of(&tests);
    for test in (0..tests.len()).rev() {
        // A test must not count as evidence for itself.
        suite.is_kept[test] = false;
        let Statement { formula, truth } = &suite.statements[test];
        suite.is_kept[test] = !suite.entails(formula, *truth);
    }

    let is_kept = suite.is_kept;
    tests.into_iter().zip(is_kept).filter_map(|(test, is_kept)| is_kept.then_some(test)).collect()
}

/// A formula in normal form: sorted conjuncts, with no repeats and no double negation.
type Conjunction<'t> = Vec<Conjunct<'t>>;

#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
enum Conjunct<'t> {
    /// The event can happen, and then the conjunction holds.
    Next(&'t Event, Conjunction<'t>),
    Not(Conjunction<'t>),
}

fn normal_form(formula: &Formula<Event>) -> Conjunction<'_> {
    let mut conjunction: Conjunction = formula.branches().iter().flat_map(normal_form).collect();
    conjunction.sort();
    conjunction.dedup();
    if let Then::Not(_) = formula.then {
        conjunction = match &mut conjunction[..] {
            [Conjunct::Not(negated)] => std::mem::take(negated),
            _ => vec![Conjunct::Not(conjunction)],
        };
    }

    for event in formula.events.iter().rev() {
        conjunction = vec![Conjunct::Next(event, conjunction)];
    }
    conjunction
}

/// Does `weak` hold wherever `strong` does?
fn implies(strong: &[Conjunct], weak: &[Conjunct]) -> bool {
    weak.iter().all(|weak| strong.iter().any(|strong| conjunct_implies(strong, weak)))
}

fn conjunct_implies(strong: &Conjunct, weak: &Conjunct) -> bool {
    match (strong, weak) {
        (Conjunct::Next(strong_event, strong_rest), Conjunct::Next(weak_event, weak_rest)) => {
            strong_event == weak_event && implies(strong_rest, weak_rest)
        }
        _ => strong == weak,
    }
}

/// A hash of each path from the top of a formula that ends at an event or at its first negation. A
/// formula has all the paths of any formula that it implies.
fn path_hashes(formula: &[Conjunct]) -> Vec<u64> {
    fn collect(conjunction: &[Conjunct], prefix: u64, hashes: &mut Vec<u64>) {
        for conjunct in conjunction {
            match conjunct {
                Conjunct::Next(event, rest) => {
                    let path = FxBuildHasher.hash_one((prefix, event));
                    hashes.push(path);
                    collect(rest, path, hashes);
                }
                Conjunct::Not(_) => hashes.push(FxBuildHasher.hash_one((prefix, conjunct))),
            }
        }
    }

    let mut hashes = Vec::new();
    collect(formula, 0, &mut hashes);
    hashes
}

/// What a test says: that a formula, which is no negation, has a truth.
struct Statement<'t> {
    formula: Conjunction<'t>,
    truth: bool,
}

impl Statement<'_> {
    fn of(test: &FormulaTest) -> Statement<'_> {
        let mut formula = normal_form(&test.formula);
        if let [Conjunct::Not(negated)] = &mut formula[..] {
            return Statement { formula: std::mem::take(negated), truth: !test.expected };
        }
        Statement { formula, truth: test.expected }
    }
}

/// The tests of a suite, indexed so that each is compared with only a few others.
struct IndexedSuite<'t> {
    statements: Vec<Statement<'t>>,
    is_kept: Vec<bool>,
    /// The tests by a path's hash and their truth. A true test is under each of its paths, since it
    /// is looked up by a formula that it implies. A false test is only under its last path, since
    /// it is looked up by a formula that implies it, and so has that path.
    tests_by_path: FxHashMap<(u64, bool), Vec<usize>>,
}

impl<'t> IndexedSuite<'t> {
    fn of(tests: &'t [FormulaTest]) -> Self {
        let statements: Vec<Statement> = tests.iter().map(Statement::of).collect();
        let mut tests_by_path: FxHashMap<_, Vec<usize>> = FxHashMap::default();
        for (test, Statement { formula, truth }) in statements.iter().enumerate() {
            let paths = path_hashes(formula);
            let first_indexed = if *truth { 0 } else { paths.len().saturating_sub(1) };
            for &path in &paths[first_indexed..] {
                tests_by_path.entry((path, *truth)).or_default().push(test);
            }
        }
        IndexedSuite { statements, is_kept: vec![true; tests.len()], tests_by_path }
    }

    /// Do the kept tests give a formula this truth?
    fn entails(&self, formula: &[Conjunct], truth: bool) -> bool {
        let negation_entails = |conjunct: &Conjunct| match conjunct {
            Conjunct::Not(negated) => self.entails(negated, !truth),
            Conjunct::Next(..) => false,
        };
        if truth {
            return formula.iter().all(|conjunct| {
                self.follows_from_true_test(conjunct) || negation_entails(conjunct)
            });
        }
        formula.iter().any(negation_entails)
            || self.implies_false_test(formula)
            || self.follows_from_true_test(&Conjunct::Not(formula.to_vec()))
    }

    fn follows_from_true_test(&self, conjunct: &Conjunct) -> bool {
        let formula = std::slice::from_ref(conjunct);
        let Some(&last_path) = path_hashes(formula).last() else { return false };
        self.kept_formulas(last_path, true).any(|strong| implies(strong, formula))
    }

    fn implies_false_test(&self, formula: &[Conjunct]) -> bool {
        let paths = path_hashes(formula).into_iter();
        paths.flat_map(|path| self.kept_formulas(path, false)).any(|weak| implies(formula, weak))
    }

    /// The formulas of the kept tests that have a truth, and are indexed under a path.
    fn kept_formulas(&self, path: u64, truth: bool) -> impl Iterator<Item = &Conjunction<'t>> {
        let tests = self.tests_by_path.get(&(path, truth)).map_or(&[][..], Vec::as_slice);
        tests.iter().filter(|&&test| self.is_kept[test]).map(|&test| &self.statements[test].formula)
    }
}
