//! The default plan for a data type: a test for each axiom, then for its cases and boundaries, then random instances
//! and terms of many sizes with the calls that are left.

use std::collections::BTreeSet;

use pertinent_semantics::Unfolding;
use pertinent_spec::{FunctionId, Head, Term};
use pertinent_syntax::suite::{HypothesisKind, StatedHypothesis};

use super::{Selector, laws, narrow};

/// How deep cases are unfolded, and the most of them that one axiom gets tests for at one depth.
const UNFOLDED: usize = 2;
const CASES: usize = 24;
/// Random tests take these sizes in turn. The large ones are few, since each costs many calls.
const SIZES: [usize; 16] = [2, 3, 4, 6, 3, 9, 2, 5, 4, 17, 3, 7, 5, 12, 4, 35];
/// Each context builds both sides again, so a planned test has few, and there are more such tests.
const CONTEXTS: usize = 4;
/// Random tests in a row that may come to nothing before the plan stops.
const FRUITLESS: usize = 300;

/// The numbers that are taken for possible sizes.
const BOUNDS: std::ops::RangeInclusive<i128> = 3..=128;

/// The operation that an axiom is about.
fn operation(law: &laws::Law) -> Option<FunctionId> {
    law.claim.subterms().find_map(Term::function)
}

impl Selector<'_> {
    /// Adds the tests, and returns their hypothesis.
    pub(super) fn plan(&mut self) -> StatedHypothesis {
        let (model, budget) = (self.model, self.left);
        let mut laws = laws::on_the_program(model.spec, self.data_type.module);
        // Those of another data type that the program implements are tested with that one.
        let others =
            model.spec.data_types().filter_map(|class| model.spec.classes[class].data_type);
        for other in others.filter(|other| other.module != self.data_type.module) {
            let theirs = laws::of(model.spec, other.module);
            laws.retain(|law| {
                !theirs.iter().any(|own| own.span == law.span && own.claim.same(&law.claim))
            });
        }
        self.contexts = 2 * CONTEXTS;
        let open: Vec<_> = laws.iter().map(|law| vec![None; law.variables.len()]).collect();
        laws.iter()
            .zip(&open)
            .for_each(|(law, open)| self.cover_law(law, &Unfolding::default(), open));
        self.contexts = CONTEXTS;
        // A number in an operation's axioms may bound a size, which narrowing would not come to.
        for law in &laws {
            let siblings = laws.iter().filter(|other| operation(other) == operation(law));
            let terms = siblings
                .flat_map(|other| other.conditions.iter().chain([&other.claim]))
                .flat_map(Term::subterms);
            let numbers = terms.filter_map(|term| {
                if let Head::Constant(value) = &term.head { value.as_i128() } else { None }
            });
            let sizes: BTreeSet<i128> = numbers
                .filter(|own| BOUNDS.contains(own))
                .flat_map(|own| own - 1..=own + 2)
                .collect();
            for size in sizes {
                _ = self.left > budget / 2
                    && (0..4).any(|_| self.add_instance_of_size(law, size as usize));
            }
        }
        for depth in 0..=UNFOLDED {
            let unfolding = Unfolding { depth, operations: Vec::new() };
            for (law, open) in laws.iter().zip(&open) {
                for case in narrow::cases(model, law, &unfolding, open).found.iter().take(CASES) {
                    let beside: Vec<_> =
                        case.leaves.iter().take(1).flat_map(narrow::Leaf::boundaries).collect();
                    for leaf in case.leaves.iter().take(2).chain(&beside) {
                        let values = leaf
                            .ground(model, law, open, &mut self.picker)
                            .filter(|_| self.left > budget * 2 / 3);
                        values.map(|values| self.add_instance(law, values, &case.name));
                    }
                }
            }
        }
        let (mut fruitless, mut round, mut spent) = (0, 0, [0, 0]);
        while fruitless < FRUITLESS && !self.operations.is_empty() {
            let (size, before) = (SIZES[round % SIZES.len()], self.left);
            let is_term = laws.is_empty()
                || if fruitless > 8 { round % 2 == 0 } else { spent[1] <= spent[0] };
            if is_term {
                self.add_random_term(size);
            } else {
                let at = self.picker.below(laws.len());
                self.add_random_instance(&laws[at], size, &open[at]);
            }
            spent[usize::from(is_term)] += before - self.left;
            (fruitless, round) = (
                if self.left < before { 0 } else { fruitless + 1 },
                round + 1 + usize::from(self.picker.one_in(4)),
            );
        }
        HypothesisKind::Uniformity.that(
            "an axiom that is right for the tested instances of each of its cases is right for all",
        )
    }
}
