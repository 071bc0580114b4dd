//! Proves that no test meets a purpose, even though the states are endless.
//!
//! Each value is replaced by its *outline*, which keeps only its outer generators and which
//! interval a number lies in. That leaves finitely many states, unless tokens pile up. Outlines can
//! do all that the values can. So it is a proof if they cannot meet the purpose, and says nothing
//! if they can.

use std::cmp::Reverse;
use std::collections::BTreeSet;

use pertinent_analysis::search::{Frontier, Move, NamedObjects, all_moves, named_after};
use pertinent_purpose::{Position, Progress};
use pertinent_semantics::symbolic::{
    ExplorationBounds, OutlineDetail, Store, SymbolicEngine, ValueOutline, explore,
};
use pertinent_semantics::{Run, State};
use pertinent_spec::{ClassId, Head, Term};
use rustc_hash::FxHashSet;

use super::class_purpose::CallPattern;
use super::search::Product;
use super::step::{Captured, ProductState};

/// The work for a proof with one grain of outlines. It ends a proof in which tokens pile up, and is
/// small beside the search that follows a failed proof.
const WORK: u64 = 300_000;

/// How many of the numbers in a purpose become ends of intervals. Each multiplies the states.
const NUMBERS_MARKED: usize = 3;

/// The bounds for one move. A proof needs every path, and taking outlines splits each path again.
const BOUNDS: ExplorationBounds = ExplorationBounds { runs: 1_000, steps: 100_000, narrowing: 6 };

/// Is it proved that no test meets the purpose? It tries finer and finer outlines, since a coarse
/// one may allow too much, and a fine one may have too many states.
pub(super) fn is_inconsistent(product: Product) -> Run<bool> {
    let mut grains = vec![
        OutlineDetail { depth: 1, exact: 0, thresholds: Vec::new() },
        OutlineDetail { depth: 1, exact: 0, thresholds: vec![0] },
        OutlineDetail { depth: 6, exact: 9, thresholds: vec![0] },
    ];

    let terms =
        product.purpose.all_patterns().flat_map(CallPattern::terms).flat_map(Term::subterms);
    let numbers = terms.filter_map(|term| match &term.head {
        Head::Constant(value) => value.as_i128(),
        _ => None,
    });
    let marks: BTreeSet<i128> = numbers.take(NUMBERS_MARKED).chain([0]).collect();
    if marks.len() > 1 {
        grains.push(OutlineDetail { depth: 1, exact: 0, thresholds: marks.into_iter().collect() });
    }

    for grain in grains {
        if (Prover { product, grain }).is_out_of_reach()? {
            return Ok(true);
        }
    }
    Ok(false)
}

/// A state and a position of the purpose, with outlines for values.
#[derive(Clone, PartialEq, Eq, Hash)]
struct OutlinedState {
    state: State<ValueOutline>,
    position: Position<Captured<ValueOutline>>,
    named: NamedObjects,
    /// The class of each object that the calls have created.
    created: Vec<ClassId>,
}

/// A proof with outlines of one grain.
struct Prover<'m> {
    product: Product<'m>,
    grain: OutlineDetail,
}

impl Prover<'_> {
    /// Visits every outlined state. It is false if one meets the purpose, or if any is left out.
    fn is_out_of_reach(&self) -> Run<bool> {
        let Product { model, participants, purpose } = self.product;

        // Depth first, a proof that must fail soon comes to a state that meets the purpose.
        let mut frontier: Frontier<OutlinedState, Reverse<usize>> = Frontier::default();
        let mut seen = FxHashSet::default();
        for start in self.product.starts()? {
            let paths = explore(model, &Store::default(), BOUNDS, |engine| {
                let named = &participants.statics;
                let state =
                    ProductState { state: &start.system.state, named, position: &start.position };
                self.outline(engine, state, Vec::new())
            });
            if !paths.complete {
                return Ok(false);
            }
            for path in paths.leaves {
                seen.insert(path.value.clone());
                frontier.push_front(path.value);
            }
        }

        let mut work = 0;
        while let Some(from) = frontier.pop() {
            if purpose.automaton.progress(&from.position) == Progress::Met {
                return Ok(false);
            }
            for next in all_moves(model.spec, participants, &from.state, &from.named, &from.created)
            {
                let mut is_exact = true;
                let paths = explore(model, &Store::default(), BOUNDS, |engine| {
                    self.successor(engine, &from, next, &mut is_exact)
                });
                work +=
                    paths.effort() + from.state.tokens().len() as u64 * paths.leaves.len() as u64;
                if !is_exact || !paths.complete || !paths.stops.is_empty() || work > WORK {
                    return Ok(false);
                }
                for path in paths.leaves {
                    if seen.insert(path.value.clone()) {
                        frontier.push_front(path.value);
                    }
                }
            }
        }
        Ok(true)
    }

    /// Fills the outlines with unknowns, makes a move, and takes outlines again.
    fn successor(
        &self,
        engine: &mut SymbolicEngine,
        from: &OutlinedState,
        next: Move,
        is_exact: &mut bool,
    ) -> Run<OutlinedState> {
        let spec = self.product.model.spec;
        engine.domain.unbounded = true;
        engine.domain.objects.clone_from(&from.named);
        let state = from.state.try_map(|_, outline| engine.fill(outline))?;
        let position = map_captured(&from.position, |_, outline| engine.fill(outline))?;

        let filled = ProductState { state: &state, named: &from.named, position: &position };
        let made = self.product.purpose.advance(engine, filled, next, is_exact)?;
        let call = made.call.map(|_, value| engine.domain.store.expand(value));
        let named = named_after(spec, &from.named, call.object, &call.arguments, &made.state);

        let after = ProductState { state: &made.state, named: &named, position: &made.position };
        self.outline(engine, after, made.created_after(spec, &from.created))
    }

    fn outline(
        &self,
        engine: &mut SymbolicEngine,
        ProductState { state, named, position }: ProductState,
        created: Vec<ClassId>,
    ) -> Run<OutlinedState> {
        let Product { model, purpose, .. } = self.product;
        let state = state.try_map(|place, value| {
            engine.outline(&self.grain, model.spec.places[place].sort, value)
        })?;
        let position = map_captured(position, |variable, value| {
            engine.outline(&self.grain, purpose.variables[variable].sort, value)
        })?;
        Ok(OutlinedState { state, position, named: named.to_vec(), created })
    }
}

/// Converts each value that a position has captured, which comes with the index of its variable.
fn map_captured<V, W: Ord>(
    position: &Position<Captured<V>>,
    mut convert: impl FnMut(usize, &V) -> Run<W>,
) -> Run<Position<Captured<W>>> {
    position.try_map(|captured| {
        let mut converted = Vec::with_capacity(captured.len());
        for (variable, value) in captured.iter().enumerate() {
            converted.push(match value {
                Some(value) => Some(convert(variable, value)?),
                None => None,
            });
        }
        Ok(converted)
    })
}
