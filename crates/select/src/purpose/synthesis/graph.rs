//! Finds tests through all the steps that can lead to the end of a purpose.
//!
//! A *step* is one outcome of one method, from some states of the purpose's automaton to others.
//! The steps come from a bounded search, so a distant one can be missed.

use std::collections::BTreeSet;
use std::rc::Rc;

use pertinent_semantics::{FormulaTest, Run};
use pertinent_spec::{MethodId, Spec};
use pertinent_syntax::suite::Annotation;

use super::{FINISHING_WORK, Solution, Synthesiser};
use crate::coverage::axiom_name;
use crate::purpose::search::{ProductNode, ProductSearch};
use crate::purpose::step::CallStatus;

/// The work for finding the steps. It is spent in full unless the system is finite, and most steps
/// are met near the start or along the first test.
const STEPS_WORK: u64 = 300_000;

/// The work for all the tests through the steps. It lets well over a hundred searches fail.
const TESTS_WORK: u64 = 6_000_000;

/// The nodes that are kept for one step. The purpose may be out of reach from the first, but each
/// further one may cost a search that fails.
const NODES_PER_STEP: usize = 4;

#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct GraphStep {
    from: BTreeSet<usize>,
    method: MethodId,
    outcome: CallStatus,
    to: BTreeSet<usize>,
}

impl GraphStep {
    /// The step that led to a node, unless it is a start.
    fn before(node: &ProductNode) -> Option<GraphStep> {
        let (predecessor, outcome) = node.predecessor.as_ref()?;
        let (_, call) = node.system.predecessor.as_ref()?;
        Some(GraphStep {
            from: predecessor.position.states().collect(),
            method: call.method,
            outcome: *outcome,
            to: node.position.states().collect(),
        })
    }

    fn all_before(end: &Rc<ProductNode>) -> impl Iterator<Item = GraphStep> {
        end.ancestors().filter_map(|node| GraphStep::before(node))
    }

    fn describe(&self, spec: &Spec) -> String {
        match self.outcome {
            CallStatus::Fired(Some(axiom)) => axiom_name(spec, axiom, true),
            _ => format!("{} is refused", spec.method_name(self.method)),
        }
    }
}

impl Synthesiser<'_> {
    /// The `first` test, and one more for each step that no earlier test takes and from which the
    /// purpose can be met.
    pub(super) fn through_every_step(&mut self, first: Solution) -> Run<Vec<FormulaTest>> {
        let mut covered: BTreeSet<GraphStep> = GraphStep::all_before(&first.end).collect();
        let mut tests = vec![first.test];
        let mut work_left = TESTS_WORK;
        for (step, node) in self.find_steps(&first.end)? {
            if covered.contains(&step) {
                continue;
            }
            let work = FINISHING_WORK.min(work_left);
            let mut search = ProductSearch::new(self.product, vec![node], work);
            if let Some(Solution { end, mut test, .. }) = self.next_solution(&mut search) {
                covered.extend(GraphStep::all_before(&end));
                test.annotations.push(Annotation::Goal(step.describe(self.product.model.spec)));
                tests.push(test);
            }
            work_left -= work - search.work;
        }
        Ok(tests)
    }

    /// Steps, each with a node that it leads to, the shallowest first. A step may be there several
    /// times.
    fn find_steps(&self, known_end: &Rc<ProductNode>) -> Run<Vec<(GraphStep, Rc<ProductNode>)>> {
        let mut search = ProductSearch::new(self.product, self.product.starts()?, STEPS_WORK);
        let mut steps: Vec<(GraphStep, Rc<ProductNode>)> = Vec::new();

        // The way to a distant end is out of reach from the start, so its nodes are visited first.
        let mut on_known_path: Vec<_> = known_end.ancestors().skip(1).cloned().collect();
        while let Some(node) = on_known_path.pop().or_else(|| search.next_node()) {
            if node.distance == 0 {
                continue;
            }
            for successor in search.successors(&node) {
                if let Some(step) = GraphStep::before(&successor)
                    && steps.iter().filter(|(known, _)| *known == step).count() < NODES_PER_STEP
                {
                    steps.push((step, Rc::clone(&successor)));
                }
                search.add(successor);
            }
        }
        steps.sort_by_key(|(_, node)| node.system.depth);
        Ok(steps)
    }
}
