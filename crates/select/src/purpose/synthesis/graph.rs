//! Tests through all the steps that can lead to a purpose.

use std::collections::BTreeSet;
use std::rc::Rc;

use pertinent_semantics::{FormulaTest, Run};
use pertinent_spec::MethodId;
use pertinent_syntax::suite::Annotation;

use super::{Builder, FINISHING, TRIES};
use crate::coverage::axiom_name;
use crate::purpose::search::{Point, Search};
use crate::purpose::step::Fate;

/// Work for finding the steps of a test graph, and for all the tests through them.
const STEPS_WORK: u64 = 300_000;
const GRAPH_WORK: u64 = 6_000_000;

/// A step of the test graph: from some states of the purpose to others, by one outcome of a method.
type Edge = (Vec<usize>, MethodId, Fate, Vec<usize>);

fn edge(point: &Point) -> Option<Edge> {
    let ((before, fate), (_, call)) = (point.before.as_ref()?, point.node.from.as_ref()?);
    let states =
        |point: &Point| point.position.states().collect::<BTreeSet<_>>().into_iter().collect();
    Some((states(before), call.method, *fate, states(point)))
}

impl Builder<'_> {
    /// A test through each step that a bounded search finds, and from which the purpose can be met.
    pub(super) fn graph(&mut self, end: Rc<Point>, test: FormulaTest) -> Run<Vec<FormulaTest>> {
        let mut search = Search::new(self.product, self.product.starts()?, STEPS_WORK);
        // What lies along a far end is out of reach from the start.
        let (mut along, mut points) =
            (end.path().skip(1).cloned().collect::<Vec<_>>(), Vec::<(Edge, Rc<Point>)>::new());
        while let Some(point) = along.pop().or_else(|| search.next_point()) {
            for next in if point.distance > 0 { search.successors(&point) } else { Vec::new() } {
                let is_rare =
                    |own: &Edge| points.iter().filter(|(other, _)| other == own).count() < TRIES;
                points.extend(edge(&next).filter(is_rare).map(|own| (own, Rc::clone(&next))));
                search.add(next);
            }
        }
        points.sort_by_key(|(_, point)| point.node.depth);
        let mut covered: BTreeSet<Edge> = end.path().filter_map(|point| edge(point)).collect();
        let (mut tests, mut work) = (vec![test], GRAPH_WORK);
        for (own, point) in points {
            let mut search = Search::new(self.product, vec![point], FINISHING.min(work));
            let before = search.work;
            if !covered.contains(&own)
                && let Some((end, mut test)) = self.finish(&mut search)?
            {
                covered.extend(end.path().filter_map(|point| edge(point)));
                let spec = self.product.model.spec;
                let step = match own.2 {
                    Fate::Fired(Some(axiom)) => axiom_name(spec, axiom, true),
                    _ => format!("{} is refused", spec.method_name(own.1)),
                };
                test.annotations.push(Annotation::Goal(step));
                tests.push(test);
            }
            work -= before - search.work;
        }
        Ok(tests)
    }
}
