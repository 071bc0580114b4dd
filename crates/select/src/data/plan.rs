//! The default plan for a data type: a test for each axiom, then for its cases and boundaries, then random instances
//! and terms of many sizes with the calls that are left.

use pertinent_semantics::Unfolding;

use super::{Selector, laws, narrow};

/// How deep cases are unfolded, and the most of them that one axiom gets tests for at one depth.
const UNFOLDED: usize = 2;
const CASES: usize = 24;
/// Random tests take these sizes in turn. The large ones are few, since each costs many calls.
const SIZES: [usize; 16] = [2, 3, 4, 6, 3, 9, 2, 5, 4, 17, 3, 7, 5, 12, 4, 35];
/// Each context builds both sides again, so a random test has few, and there are more such tests.
const CONTEXTS: usize = 4;
/// Random tests in a row that may come to nothing before the plan stops.
const FRUITLESS: usize = 300;

impl Selector<'_> {
    /// Adds the tests, and returns their hypothesis.
    pub(super) fn plan(&mut self) -> String {
        let (model, budget) = (self.model, self.left);
        let mut laws = laws::on_the_program(model.spec, self.data_type.module);
        // Those of another data type that the program implements are tested with that one.
        let others = model.spec.data_types().filter_map(|class| model.spec.classes[class].data_type);
        for other in others.filter(|other| other.module != self.data_type.module) {
            let theirs = laws::of(model.spec, other.module);
            laws.retain(|law| !theirs.iter().any(|own| own.span == law.span && own.claim.same(&law.claim)));
        }
        let open: Vec<_> = laws.iter().map(|law| vec![None; law.variables.len()]).collect();
        laws.iter().zip(&open).for_each(|(law, open)| self.cover_law(law, &Unfolding::default(), open));
        for depth in 0..=UNFOLDED {
            let unfolding = Unfolding { depth, operations: Vec::new() };
            for (law, open) in laws.iter().zip(&open) {
                for case in narrow::cases(model, law, &unfolding, open).found.iter().take(CASES) {
                    let beside: Vec<_> = case.leaves.iter().take(1).flat_map(narrow::Leaf::boundaries).collect();
                    for leaf in case.leaves.iter().take(2).chain(&beside) {
                        let values = leaf.ground(model, law, open, &mut self.picker).filter(|_| self.left > budget / 2);
                        values.map(|values| self.add_instance(law, values, &case.name));
                    }
                }
            }
        }
        self.contexts = CONTEXTS;
        let (mut fruitless, mut round, mut spent) = (0, 0, [0, 0]);
        while fruitless < FRUITLESS && !self.operations.is_empty() {
            let (size, before) = (SIZES[round % SIZES.len()], self.left);
            let is_term = laws.is_empty() || if fruitless > 8 { round % 2 == 0 } else { spent[1] <= spent[0] };
            if is_term {
                self.add_random_term(size);
            } else {
                let at = self.picker.below(laws.len());
                self.add_random_instance(&laws[at], size, &open[at]);
            }
            spent[usize::from(is_term)] += before - self.left;
            (fruitless, round) =
                (if self.left < before { 0 } else { fruitless + 1 }, round + 1 + usize::from(self.picker.one_in(4)));
        }
        "uniformity: an axiom that is right for the tested instances of each of its cases is right for all".to_owned()
    }
}
