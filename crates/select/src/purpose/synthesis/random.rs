//! Makes a random test for a purpose, by putting detours into one that is known.

use std::rc::Rc;

use pertinent_semantics::FormulaTest;

use super::{FINISHING_WORK, Solution, Synthesiser};
use crate::purpose::search::{ProductNode, ProductSearch};

/// The detours that are tried. Each replaces the rest of the path, so more would mostly undo the
/// earlier ones.
const DETOURS: usize = 4;

/// The most random calls in one detour. After a few, a small search can still find the way back.
const LONGEST_DETOUR: usize = 5;

impl Synthesiser<'_> {
    /// Leaves a test's path a few times at a random node, and each time finds a way from there to
    /// the end. A detour with no such way is dropped.
    pub(super) fn with_detours(&mut self, mut solution: Solution) -> FormulaTest {
        for _ in 0..DETOURS {
            let path: Vec<_> = solution.end.ancestors().skip(1).cloned().collect();
            let Some(departure) = self.picker.one_of(&path) else { break };
            let detour_end = self.detour_from(Rc::clone(departure));

            let mut search = ProductSearch::new(self.product, vec![detour_end], FINISHING_WORK);
            if let Some(with_detour) = self.next_solution(&mut search) {
                solution = with_detour;
            }
        }
        solution.test
    }

    /// Makes a few random calls from a node, or fewer if they meet the purpose.
    fn detour_from(&mut self, mut node: Rc<ProductNode>) -> Rc<ProductNode> {
        let mut search = ProductSearch::new(self.product, Vec::new(), FINISHING_WORK);
        let length = 1 + self.picker.below(LONGEST_DETOUR);
        for _ in 0..length {
            if let Some(successor) = self.picker.one_of(&search.successors(&node)) {
                node = Rc::clone(successor);
            }
            if node.distance == 0 {
                break;
            }
        }
        node
    }
}
