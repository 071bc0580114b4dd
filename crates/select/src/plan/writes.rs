//! Tests for what each axiom writes to a place that no observer shows: that it is written at all, and exactly.
//!
//! The sequence that exposes one such slip often wipes out the others, so each gets a test of its own.

use std::collections::VecDeque;

use pertinent_semantics::{Added, Run, Situation, State};
use pertinent_spec::{AxiomId, MethodId, ObjectId, PlaceId};
use rustc_hash::{FxHashMap, FxHashSet};

use super::Planner;
use super::arguments::OpenCall;
use super::variants::{Slip, Variant, stale, variants};

/// How often each method is tried after each start, since one guess meets only one of its axioms.
const ROUNDS: usize = 8;
/// States met on the way that become starts, since another set of hidden places has moved in each.
const NEW_STARTS: usize = 16;
/// Searches for one slip of one axiom, and the work that all may take. One may take a twentieth.
const SEARCHES: usize = 3;
const WORK: u64 = 500_000;

impl<'m> Planner<'m, '_> {
    /// Tests of at most `left` calls in all, each of which goes on from one of the `starts`.
    pub(super) fn hidden_writes(
        &mut self,
        starts: &[Situation],
        mut left: usize,
    ) -> Run<Vec<Situation>> {
        let mut starts = starts.to_vec();
        starts.sort_by_key(|start| start.calls.len());
        let Some(first) =
            starts.iter().map(|start| start.state.clone()).find(|state| !state.tokens().is_empty())
        else {
            return Ok(Vec::new());
        };
        let mut kinds = FxHashSet::default();
        let mut queue: VecDeque<_> = starts.into_iter().map(|start| (start, ROUNDS)).collect();
        let (mut tests, mut searches, limit) = (Vec::new(), FxHashMap::default(), self.work + WORK);
        while let Some((start, rounds)) = queue.pop_front() {
            for (object, method) in self.mutators(&start) {
                let mut writes = self.model.spec.methods[method]
                    .axioms
                    .iter()
                    .flat_map(|&own| &self.model.spec.axioms[own].post);
                if self.work > limit
                    || start.calls.len() >= left
                    || !writes.any(|arc| self.exposure.is_hidden(arc.place))
                {
                    continue;
                }
                let mut draft = start.clone();
                let added = if rounds % 2 == 1 && self.model.spec.methods[method].axioms.len() > 1 {
                    self.add_solved(&mut draft, object, method)?
                } else {
                    self.call(&mut draft, object, method, usize::MAX)?
                };
                let Added::Fired(fired) = added else { continue };
                // That a call resets a place shows only where the place has moved and nothing else forbids the call.
                if kinds.len() < NEW_STARTS && kinds.insert(self.moved(&first, &draft.state)) {
                    queue.push_back((draft.clone(), ROUNDS));
                }
                let key = |variant: &Variant| -> (Option<AxiomId>, _, _) {
                    (fired.first().copied(), variant.place, variant.slip)
                };
                let mut slips = stale(&start.state, &draft.state);
                slips.retain(|variant| self.exposure.is_hidden(variant.place));
                // To write the value that is there already leaves nothing stale, but can still be wrong.
                let arcs = || fired.iter().flat_map(|&own| &self.model.spec.axioms[own].post);
                let is_written = |place| {
                    self.exposure.is_hidden(place)
                        && arcs().any(|arc| arc.place == place && !arc.read)
                };
                slips.append(&mut variants(self.model, &draft.state, &mut self.picker, is_written));
                for variant in &slips {
                    let tried = searches.entry(key(variant)).or_insert(0);
                    *tried += 1;
                    let calls = if *tried <= SEARCHES {
                        self.distinguishing(&draft, variant, WORK / 20)?
                    } else {
                        None
                    };
                    let Some(calls) = calls.filter(|calls| fits(&draft, calls, left)) else {
                        continue;
                    };
                    let mut test = draft.clone();
                    let exposed = self.add_beside(&mut test, calls, &mut slips.clone())?;
                    searches.extend(exposed.iter().map(|variant| (key(variant), SEARCHES)));
                    for above in exposed.iter().filter(|variant| variant.slip.1 == Slip::More) {
                        if !slips.iter().any(|variant| is_below(variant, above)) {
                            self.expose_below(&mut test, above, left)?;
                        }
                    }
                    left -= test.calls.len();
                    tests.push(test);
                }
            }
            queue.extend((rounds > 1).then_some((start, rounds - 1)));
        }
        Ok(tests)
    }

    /// Adds a call from the solver, which meets an axiom for one value as often as an axiom for all the others.
    fn add_solved(
        &mut self,
        draft: &mut Situation,
        object: ObjectId,
        method: MethodId,
    ) -> Run<Added> {
        let before = self.lessons.solving;
        let call = self.solved(draft, object, method);
        self.work += self.lessons.solving - before;
        let Some(call) = call else { return Ok(Added::Omitted) };
        let Some(outcome) = self.answer(draft, &call, false)? else { return Ok(Added::Omitted) };
        draft.add(self.model, &call, outcome, &mut self.picker, |_| 0)
    }

    /// The hidden places with a token that they do not have in the `first` state.
    fn moved(&self, first: &State, state: &State) -> Vec<PlaceId> {
        let tokens = state.tokens().iter().filter(|token| self.exposure.is_hidden(token.place));
        let moved = tokens
            .filter(|token| !first.tokens()[first.on(token.object, token.place)].contains(token));
        let mut places: Vec<PlaceId> = moved.map(|token| token.place).collect();
        places.dedup();
        places
    }

    /// A program may hold -1 for a natural of 0, which no variant can. Once a test has counted up to where one too
    /// many shows, one too few is a variant like any other, so the test goes on to expose that.
    fn expose_below(&mut self, test: &mut Situation, above: &Variant, left: usize) -> Run<()> {
        let mut slips =
            variants(self.model, &test.state, &mut self.picker, |place| place == above.place);
        slips.retain(|variant| is_below(variant, above));
        let Some(below) = slips.first() else { return Ok(()) };
        let calls =
            self.distinguishing(test, below, WORK / 20)?.filter(|calls| fits(test, calls, left));
        self.add_beside(test, calls.unwrap_or_default(), &mut slips).map(drop)
    }
}

/// Is a variant too low in the number where another is too high?
fn is_below(variant: &Variant, above: &Variant) -> bool {
    (variant.place, variant.slip) == (above.place, (above.slip.0, Slip::Less))
}

fn fits(draft: &Situation, calls: &[OpenCall], left: usize) -> bool {
    draft.calls.len() + calls.len() <= left.min(super::walk::LONGEST)
}
