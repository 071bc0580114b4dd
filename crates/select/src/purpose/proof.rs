//! Proves that no test meets a purpose, though the states have no end.
//!
//! Each value is replaced by its outline, which leaves finitely many states unless tokens pile up. The outlines can do
//! all that the values can. So it is a proof if they cannot meet the purpose, and says nothing if they can.

use std::collections::BTreeSet;

use pertinent_analysis::search::named_after;
use pertinent_purpose::{Position, Progress};
use pertinent_semantics::symbolic::{Bounds, Grain, Outline, Store, Sym, SymbolicEngine, explore};
use pertinent_semantics::{Run, State};
use pertinent_spec::{ClassId, Head, ObjectId, Term};
use rustc_hash::FxHashSet;

use super::Aim;
use super::search::Product;
use super::step::{Captured, created_after, moves};

/// For each grain.
const WORK: u64 = 300_000;
/// Numbers of the purpose that the finest outlines are told apart by.
const MARKS: usize = 3;
const BOUNDS: Bounds = Bounds { runs: 1_000, steps: 100_000, narrowing: 6 };

#[derive(Clone, PartialEq, Eq, Hash)]
struct Sketch {
    state: State<Outline>,
    position: Position<Captured<Outline>>,
    named: Vec<(ObjectId, ClassId)>,
    created: Vec<ClassId>,
}

fn convert<V, W: Ord>(
    position: &Position<Captured<V>>,
    mut f: impl FnMut(usize, &V) -> Run<W>,
) -> Run<Position<Captured<W>>> {
    position.try_map(|captured| {
        captured
            .iter()
            .enumerate()
            .map(|(at, value)| value.as_ref().map(|value| f(at, value)).transpose())
            .collect()
    })
}

fn sketch(
    engine: &mut SymbolicEngine,
    (aim, grain): (&Aim, &Grain),
    (state, position): (&State<Sym>, &Position<Captured<Sym>>),
    named: Vec<(ObjectId, ClassId)>,
    created: Vec<ClassId>,
) -> Run<Sketch> {
    let state = state
        .try_map(|place, value| engine.outline(grain, engine.spec.places[place].sort, value))?;
    let position = convert(position, |variable, value| {
        engine.outline(grain, aim.variables[variable].sort, value)
    })?;
    Ok(Sketch { state, position, named, created })
}

/// Tries finer and finer outlines, since a coarse one may allow too much and a fine one have too many states.
pub(super) fn is_inconsistent(product: Product) -> Run<bool> {
    let terms =
        product.aim.all().flat_map(|reading| reading.arguments.iter().chain(&reading.conditions));
    let numbers = terms.flat_map(Term::subterms).filter_map(|term| match &term.head {
        Head::Constant(value) => value.as_i128(),
        _ => None,
    });
    let marks: BTreeSet<i128> = numbers.take(MARKS).chain([0]).collect();
    let mut grains = vec![(1, 0, vec![]), (1, 0, vec![0]), (6, 9, vec![0])];
    grains.extend((marks.len() > 1).then(|| (1, 0, marks.into_iter().collect())));
    for (depth, exact, marks) in grains {
        if is_out_of_reach(product, &Grain { depth, exact, marks })? {
            return Ok(true);
        }
    }
    Ok(false)
}

fn is_out_of_reach(product: Product, grain: &Grain) -> Run<bool> {
    let (Product { model, participants, aim }, mut pending, mut work) = (product, Vec::new(), 0);
    for start in product.starts()? {
        let tried = explore(model, &Store::default(), BOUNDS, |engine| {
            sketch(
                engine,
                (aim, grain),
                (&start.node.state, &start.position),
                participants.statics.clone(),
                Vec::new(),
            )
        });
        if !tried.complete {
            return Ok(false);
        }
        pending.extend(tried.leaves.into_iter().map(|leaf| leaf.value));
    }
    let mut seen: FxHashSet<Sketch> = pending.iter().cloned().collect();
    while let Some(from) = pending.pop() {
        if aim.purpose.progress(&from.position) == Progress::Met {
            return Ok(false);
        }
        for own in moves(model, participants, &from.state, &from.named, &from.created) {
            let mut is_exact = true;
            let tried = explore(model, &Store::default(), BOUNDS, |engine| {
                (engine.domain.unbounded, engine.domain.objects) = (true, from.named.clone());
                let state = from.state.try_map(|_, outline| engine.fill(outline))?;
                let position = convert(&from.position, |_, outline| engine.fill(outline))?;
                let next = aim.advance(engine, (&state, &position), own, &mut is_exact)?;
                let call = next.call.map(|_, value| engine.domain.store.expand(value));
                let named =
                    named_after(model.spec, &from.named, call.object, &call.arguments, &next.state);
                sketch(
                    engine,
                    (aim, grain),
                    (&next.state, &next.position),
                    named,
                    created_after(model, &from.created, &next),
                )
            });
            work += tried.effort() + from.state.tokens().len() as u64 * tried.leaves.len() as u64;
            if !is_exact || !tried.complete || !tried.stops.is_empty() || work > WORK {
                return Ok(false);
            }
            pending.extend(
                tried
                    .leaves
                    .into_iter()
                    .map(|leaf| leaf.value)
                    .filter(|next| seen.insert(next.clone())),
            );
        }
    }
    Ok(true)
}
