//! The default plan for a data type, which spends a budget of calls in four stages.
//!
//! It adds a test for each axiom, then tests at the sizes that the axioms mention, then tests for
//! each axiom's cases and their boundaries. The calls that are left go to random instances and
//! random terms of many sizes.

use std::collections::BTreeSet;
use std::ops::RangeInclusive;

use pertinent_semantics::Unfolding;
use pertinent_spec::{FunctionId, Head, Term};
use pertinent_syntax::suite::{HypothesisKind, StatedHypothesis};

use super::laws::{self, Law};
use super::{EquationSelector, narrow};

/// How deep cases are unfolded. Their number grows exponentially with the depth.
const MAX_UNFOLDING: usize = 2;
/// The most cases of one axiom that get tests at one depth, so that no axiom takes the whole
/// budget.
const MAX_CASES: usize = 24;
/// Random tests take these sizes in turn. The large ones are few, since each costs many calls.
const SIZES: [usize; 16] = [2, 3, 4, 6, 3, 9, 2, 5, 4, 17, 3, 7, 5, 12, 4, 35];
/// The contexts of a planned test. Each context builds both sides again, so with few of them there
/// can be more tests.
const CONTEXTS: usize = 4;
/// How many random tests in a row may come to nothing before the plan stops. That happens when the
/// calls are spent, or when a small data type has no new tests to give.
const MAX_FAILURES: usize = 300;
/// After this many such failures in a row, instances and terms are tried in turn, since one of the
/// two kinds may have run dry.
const FAILURES_BEFORE_ALTERNATING: usize = 8;
/// The constants that are taken for possible limits on a size. Random tests reach smaller sizes
/// anyway, and larger ones would cost too many calls.
const SIZE_LIMITS: RangeInclusive<i128> = 3..=128;
/// How many random instances are tried for one axiom at one size.
const TRIES_PER_SIZE: usize = 4;

impl EquationSelector<'_> {
    /// Adds the tests, and returns their hypothesis.
    pub(super) fn plan(&mut self) -> StatedHypothesis {
        let budget = self.calls_left;
        let laws = self.laws_to_plan();

        // The first test of an axiom may be its only one, so it is observed more closely.
        self.max_contexts = 2 * CONTEXTS;
        for law in &laws {
            self.cover_law(law, &Unfolding::default(), &law.no_shapes());
        }

        self.max_contexts = CONTEXTS;
        self.add_tests_at_limits(&laws, budget / 2);
        for depth in 0..=MAX_UNFOLDING {
            let unfolding = Unfolding { depth, operations: Vec::new() };
            for law in &laws {
                self.add_tests_of_cases(law, &unfolding, budget * 2 / 3);
            }
        }
        self.add_random_tests(&laws);

        HypothesisKind::Uniformity.that(
            "an axiom that is right for the tested instances of each of its cases is right for all",
        )
    }

    /// The axioms about the program, except those of another data type that it implements. Those
    /// are tested with that data type.
    fn laws_to_plan(&self) -> Vec<Law> {
        let spec = self.model.spec;
        let mut laws = laws::on_the_program(spec, self.data_type.module);
        for data_type in spec.data_types().filter_map(|class| spec.classes[class].data_type) {
            if data_type.module == self.data_type.module {
                continue;
            }
            for foreign in laws::stated_in(spec, data_type.module) {
                laws.retain(|law| foreign.span != law.span || !foreign.claim.same(&law.claim));
            }
        }
        laws
    }

    /// Tests each axiom at the sizes around a limit, while more than `reserve` calls are left.
    fn add_tests_at_limits(&mut self, laws: &[Law], reserve: usize) {
        for law in laws {
            for size in sizes_near_limits(law, laws) {
                if self.calls_left <= reserve {
                    return;
                }
                for _ in 0..TRIES_PER_SIZE {
                    if self.add_instance_of_size(law, size) {
                        break;
                    }
                }
            }
        }
    }

    /// Tests two paths of each case of an axiom, and the boundaries of the first path, while more
    /// than `reserve` calls are left.
    fn add_tests_of_cases(&mut self, law: &Law, unfolding: &Unfolding, reserve: usize) {
        let given = law.no_shapes();
        for case in narrow::cases(self.model, law, unfolding, &given).found.iter().take(MAX_CASES) {
            let boundaries = case.paths.first().map(|path| path.boundaries()).unwrap_or_default();
            for path in case.paths.iter().take(2).chain(&boundaries) {
                if let Some(values) = path.ground(self.model, law, &given, &mut self.picker)
                    && self.calls_left > reserve
                {
                    self.add_instance(law, values, &case.name);
                }
            }
        }
    }

    /// Spends the remaining calls, about equally on instances of axioms and on normal forms of
    /// terms.
    fn add_random_tests(&mut self, laws: &[Law]) {
        if self.operations.is_empty() {
            return;
        }
        let mut spent_on_terms = 0;
        let mut spent_on_instances = 0;
        let mut failures = 0;
        let mut round = 0;
        while failures < MAX_FAILURES {
            let size = SIZES[round % SIZES.len()];
            let is_turn_of_terms = if failures > FAILURES_BEFORE_ALTERNATING {
                round % 2 == 0
            } else {
                spent_on_terms <= spent_on_instances
            };

            let calls_before = self.calls_left;
            if laws.is_empty() || is_turn_of_terms {
                self.add_random_term(size);
                spent_on_terms += calls_before - self.calls_left;
            } else {
                let law = &laws[self.picker.below(laws.len())];
                self.add_random_instance(law, size, &law.no_shapes());
                spent_on_instances += calls_before - self.calls_left;
            }
            failures = if self.calls_left < calls_before { 0 } else { failures + 1 };

            // Skipping a round now and then keeps the sizes from falling in step with the two
            // kinds.
            round += if self.picker.one_in(4) { 2 } else { 1 };
        }
    }
}

/// The sizes around each constant in the axioms of the operation that `law` is about. Such a
/// constant may limit a size, and narrowing would not come to values that large.
fn sizes_near_limits(law: &Law, laws: &[Law]) -> BTreeSet<usize> {
    let mut sizes = BTreeSet::new();
    for sibling in laws.iter().filter(|sibling| operation(sibling) == operation(law)) {
        let terms = sibling.conditions.iter().chain([&sibling.claim]);
        for term in terms.flat_map(Term::subterms) {
            if let Head::Constant(value) = &term.head
                && let Some(limit) = value.as_i128()
                && SIZE_LIMITS.contains(&limit)
            {
                sizes.extend(limit as usize - 1..=limit as usize + 2);
            }
        }
    }
    sizes
}

/// The operation that an axiom is about, which is the first in its claim.
fn operation(law: &Law) -> Option<FunctionId> {
    law.claim.subterms().find_map(Term::function)
}
