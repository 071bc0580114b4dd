//! Tests for what each axiom writes to a place that no observer shows: that it is written at all, and exactly.
//!
//! The sequence that exposes one such slip often wipes out the others, so each gets a test of its own.

use pertinent_semantics::Run;
use pertinent_spec::AxiomId;
use rustc_hash::FxHashMap;

use super::Planner;
use super::variants::{Variant, stale, variants};
use crate::draft::{Added, Draft};

/// How often each method is tried after each start, since one guess meets only one of its axioms.
const ROUNDS: usize = 8;
/// Searches for one slip of one axiom, and the work that all may take. One may take a twentieth.
const SEARCHES: usize = 3;
const WORK: u64 = 500_000;

impl<'m> Planner<'m, '_> {
    /// Tests of at most `left` calls in all, each of which goes on from one of the `starts`.
    pub(super) fn hidden_writes(&mut self, starts: &[Draft<'m>], mut left: usize) -> Run<Vec<Draft<'m>>> {
        let mut starts: Vec<&Draft> = starts.iter().collect();
        starts.sort_by_key(|start| start.calls.len());
        let (mut tests, mut searches, limit) = (Vec::new(), FxHashMap::default(), self.work + WORK);
        for start in starts.iter().cycle().take(ROUNDS * starts.len()) {
            for (object, method) in self.mutators(start) {
                let mut writes =
                    self.model.spec.methods[method].axioms.iter().flat_map(|&own| &self.model.spec.axioms[own].post);
                if self.work > limit
                    || start.calls.len() >= left
                    || !writes.any(|arc| self.exposure.is_hidden(arc.place))
                {
                    continue;
                }
                let mut draft = Draft::clone(start);
                let Added::Fired(fired) = self.call(&mut draft, object, method, usize::MAX)? else { continue };
                let key = |variant: &Variant| -> (Option<AxiomId>, _, _) {
                    (fired.first().copied(), variant.place, variant.slip)
                };
                let mut slips = stale(&start.state, &draft.state);
                slips.retain(|variant| self.exposure.is_hidden(variant.place));
                let is_written = |place| slips.iter().any(|variant| variant.place == place);
                slips.append(&mut variants(self.model, &draft.state, &mut self.picker, is_written));
                for variant in &slips {
                    let tried = searches.entry(key(variant)).or_insert(0);
                    *tried += 1;
                    let calls =
                        if *tried <= SEARCHES { self.distinguishing(&draft, variant, WORK / 20)? } else { None };
                    let fits = |calls: &Vec<_>| draft.calls.len() + calls.len() <= left.min(super::walk::LONGEST);
                    let Some(calls) = calls.filter(fits) else { continue };
                    let mut test = draft.clone();
                    let exposed = self.add_beside(&mut test, calls, &mut slips.clone())?;
                    searches.extend(exposed.iter().map(|variant| (key(variant), SEARCHES)));
                    left -= test.calls.len();
                    tests.push(test);
                }
            }
        }
        Ok(tests)
    }
}
