//! The cases of an axiom, with values for each, by running its conditions and its right side on unknowns.
//!
//! Unfolding marks the equation that each opened operation takes, and a sequence of such marks is a case. A case that
//! no path takes is infeasible only if a second search, with little fuel, is complete and left none of it open.

use std::collections::BTreeMap;

use pertinent_semantics::instance::term_of;
use pertinent_semantics::symbolic::{Bounds, Store, Sym, SymbolicEngine, explore};
use pertinent_semantics::{Mark, Model, Picker, Run, Stop, Unfolding};
use pertinent_spec::{Head, SortId, Spec, Term};
use pertinent_syntax::Span;

use super::laws::Law;

/// A recursion on an unknown number never ends, and costs the solver more at each turn. So long runs are a last resort.
const SEARCHES: [Bounds; 2] =
    [Bounds { runs: 150, steps: 24, narrowing: 6 }, Bounds { runs: 30, steps: 600, narrowing: 10 }];
const PROOF: Bounds = Bounds { runs: 400, steps: 12, narrowing: 6 };
/// Paths that are kept for one case. The later ones have larger values.
const LEAVES: usize = 3;

/// An opened site, the case that it took, and how many it has.
type Label = Vec<(Span, usize, usize)>;

pub(super) struct Leaf {
    store: Store,
    /// For each variable that is not given, or for each hole in what is given, in order.
    unknowns: Vec<Sym>,
    /// The numbers that were compared on the way.
    compared: Vec<(Sym, Sym)>,
}

pub(super) struct Case {
    pub name: String,
    label: Label,
    pub leaves: Vec<Leaf>,
}

pub(super) struct Cases {
    pub found: Vec<Case>,
    /// No values satisfy the conditions.
    pub is_infeasible: bool,
}

/// For each variable, a term whose own variables are holes. They are numbered through all the terms.
fn with_holes(law: &Law, given: &[Option<Term>]) -> (Vec<Term>, Vec<SortId>) {
    fn number(term: &mut Term, sorts: &mut Vec<SortId>) {
        if let Head::Variable(hole) = &mut term.head {
            *hole = sorts.len();
            sorts.push(term.sort);
        }
        term.arguments.iter_mut().for_each(|argument| number(argument, sorts));
    }
    let open = |(variable, given): (&pertinent_spec::Variable, &Option<Term>)| {
        given.clone().unwrap_or(Term::leaf(Head::Variable(0), variable.sort, variable.span))
    };
    let (mut terms, mut sorts) =
        (law.variables.iter().zip(given).map(open).collect::<Vec<_>>(), Vec::new());
    terms.iter_mut().for_each(|term| number(term, &mut sorts));
    (terms, sorts)
}

impl Leaf {
    pub(super) fn ground(
        &self,
        model: &Model,
        law: &Law,
        given: &[Option<Term>],
        picker: &mut Picker,
    ) -> Option<Vec<Term>> {
        picker.forget();
        let (values, (terms, sorts)) =
            (self.store.ground(model, &self.unknowns, picker, &[])?, with_holes(law, given));
        Some(
            terms
                .iter()
                .map(|term| {
                    term.substituted(&|hole| Some(term_of(model.spec, sorts[hole], &values[hole])))
                })
                .collect(),
        )
    }

    /// The same path with the sides of one of its comparisons equal, or one apart.
    pub(super) fn boundaries(&self) -> impl Iterator<Item = Leaf> {
        let moved = self.compared.iter().take(4).flat_map(move |(left, right)| {
            [0, 1, -1].into_iter().filter_map(move |difference| {
                self.store.with_difference(left, right, difference).ok()
            })
        });
        moved.map(|store| Leaf { store, unknowns: self.unknowns.clone(), compared: Vec::new() })
    }
}

/// Whether the axiom applies to the unknowns. What has no value is left for the concrete rewriter to judge.
fn applies(
    engine: &mut SymbolicEngine,
    law: &Law,
    values: &[Option<Sym>],
    unfolding: Option<&Unfolding>,
) -> Run<bool> {
    let is_open = |stop: &Stop| law.rank.is_none() && matches!(stop, Stop::Stuck { .. });
    let opened = engine.unfolding.take();
    if let Some((function, at)) = law.rank {
        let arguments = law.claim.arguments[0]
            .arguments
            .iter()
            .map(|part| engine.evaluate(part, values))
            .collect::<Run<Vec<_>>>()?;
        if engine.first_equation(function, &arguments, at)?.is_some() {
            return Ok(false);
        }
    }
    engine.unfolding = opened;
    for condition in &law.conditions {
        if !engine
            .holds(condition, values)
            .or_else(|stop| if is_open(&stop) { Ok(true) } else { Err(stop) })?
        {
            return Ok(false);
        }
    }
    let right = law.claim.arguments.get(1).filter(|_| matches!(law.claim.head, Head::Equal(_)));
    match right
        .filter(|_| unfolding.is_some() || law.rank.is_some())
        .map(|right| engine.evaluate(right, values))
    {
        Some(Err(stop)) if !is_open(&stop) => Err(stop),
        _ => Ok(true),
    }
}

/// One path: its case, whether the axiom applies on it if that is known, its unknowns and its comparisons.
type Path = (Label, Option<bool>, Vec<Sym>, Vec<(Sym, Sym)>);

fn paths<'m>(
    model: &'m Model<'m>,
    law: &Law,
    unfolding: &'m Unfolding,
    given: &[Option<Term>],
    bounds: Bounds,
) -> (Vec<(Store, Path)>, bool) {
    let ((terms, sorts), unfolding) =
        (with_holes(law, given), Some(unfolding).filter(|own| own.opens_anything()));
    let tried = explore(model, &Store::default(), bounds, |engine| {
        let unknowns = sorts.iter().map(|&sort| engine.fresh(sort)).collect::<Run<Vec<Sym>>>()?;
        let holes: Vec<Option<Sym>> = unknowns.iter().cloned().map(Some).collect();
        let values = terms
            .iter()
            .map(|term| engine.evaluate(term, &holes).map(Some))
            .collect::<Run<Vec<_>>>()?;
        (engine.probing, engine.unfolding) = (true, unfolding);
        let holds = match applies(engine, law, &values, unfolding) {
            Err(stop) if *stop == Stop::Infeasible => return Err(stop),
            Err(stop) if matches!(*stop, Stop::Stuck { .. }) => Some(false),
            other => other.ok(),
        };
        let (mut label, mut compared) = (Label::new(), Vec::new());
        for mark in engine.take_marks() {
            match mark {
                Mark::Opened { site, case, cases } => label.push((site, case, cases)),
                Mark::Compared { left, right, .. } => compared.push((left, right)),
                Mark::Case { .. } => {}
            }
        }
        Ok((label, holds, unknowns, compared))
    });
    (
        tried.leaves.into_iter().map(|leaf| (leaf.store, leaf.value)).collect(),
        tried.complete && tried.stops.is_empty(),
    )
}

fn name(spec: &Spec, label: &[(Span, usize, usize)]) -> String {
    let step = |&(site, case, _): &(Span, usize, usize)| match spec
        .functions
        .iter()
        .find(|own| own.span == site)
    {
        Some(function) => format!("{} by its axiom {}", function.name(), case + 1),
        None => format!("`{}` in case {}", spec.sources.excerpt(site), case + 1),
    };
    label.iter().map(step).collect::<Vec<_>>().join(", ")
}

/// `given` has a shape for some of the variables.
pub(super) fn cases<'m>(
    model: &'m Model<'m>,
    law: &Law,
    unfolding: &'m Unfolding,
    given: &[Option<Term>],
) -> Cases {
    let (mut all, mut complete) = paths(model, law, unfolding, given, SEARCHES[0]);
    if all.iter().all(|(_, path)| path.1 != Some(true))
        && all.iter().any(|(_, path)| path.1.is_none())
    {
        (all, complete) = paths(model, law, unfolding, given, SEARCHES[1]);
    }
    let is_infeasible = complete && all.iter().all(|(_, path)| path.1 == Some(false));
    let mut found: BTreeMap<Label, Vec<Leaf>> = BTreeMap::new();
    for (store, (label, _, unknowns, compared)) in
        all.into_iter().filter(|(_, path)| path.1 == Some(true))
    {
        let leaves = found.entry(label).or_default();
        leaves.extend((leaves.len() < LEAVES).then_some(Leaf { store, unknowns, compared }));
    }
    let found = found.into_iter().map(|(label, leaves)| Case {
        name: name(model.spec, &label),
        label,
        leaves,
    });
    Cases { found: found.collect(), is_infeasible }
}

/// Of the cases that were not found: how many are infeasible, and the names of the others.
pub(super) fn absent<'m>(
    model: &'m Model<'m>,
    law: &Law,
    unfolding: &'m Unfolding,
    given: &[Option<Term>],
    found: &[Case],
) -> (usize, Vec<String>) {
    let mut absent: Vec<Label> = Vec::new();
    for Case { label, .. } in found {
        for (at, &(site, _, count)) in label.iter().enumerate() {
            let siblings = (0..count).map(|case| [&label[..at], &[(site, case, count)]].concat());
            absent.extend(
                siblings
                    .filter(|sibling| !found.iter().any(|other| other.label.starts_with(sibling))),
            );
        }
    }
    absent.sort();
    absent.dedup();
    let count = absent.len();
    if let Some((shallow, true)) = (count > 0).then(|| paths(model, law, unfolding, given, PROOF)) {
        let open: Vec<&Label> = shallow
            .iter()
            .filter(|(_, path)| path.1 != Some(false))
            .map(|(_, path)| &path.0)
            .collect();
        absent.retain(|label| {
            open.iter().any(|other| other.starts_with(label) || label.starts_with(other))
        });
    }
    (count - absent.len(), absent.iter().map(|label| name(model.spec, label)).collect())
}
