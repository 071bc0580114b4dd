//! A test with detours.

use std::rc::Rc;

use pertinent_semantics::{FormulaTest, Run};

use super::{Builder, FINISHING};
use crate::purpose::search::{Point, Search};

/// Detours in a random test, and the most calls in each.
const DETOURS: usize = 4;
const DETOUR: usize = 5;

impl Builder<'_> {
    /// Leaves a test's path a few times at random, and finds the way from there to the end.
    pub(super) fn wander(&mut self, mut end: Rc<Point>, mut test: FormulaTest) -> Run<FormulaTest> {
        for _ in 0..DETOURS {
            let path: Vec<Rc<Point>> = end.path().skip(1).cloned().collect();
            let Some(mut point) = self.picker.one_of(&path).cloned() else { break };
            let mut search = Search::new(self.product, Vec::new(), FINISHING);
            for _ in 0..1 + self.picker.below(DETOUR) {
                let next = search.successors(&point);
                point = self.picker.one_of(&next).map_or(point, Rc::clone);
                if point.distance == 0 {
                    break;
                }
            }
            (end, test) = self
                .finish(&mut Search::new(self.product, vec![point], FINISHING))?
                .unwrap_or((end, test));
        }
        Ok(test)
    }
}
