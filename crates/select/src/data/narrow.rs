//! Finds the cases of an axiom, with values for each, by running its conditions and its right side
//! on unknowns.
//!
//! Unfolding marks the equation that each opened operation takes, and a sequence of such marks is a
//! *case*. A case that no path takes is infeasible only if a second search, with little fuel, is
//! complete and leaves no part of that case open.
//!
//! In a list `given`, each variable of the axiom has a *shape*, which is a term with holes for
//! values, or `None` if the variable is one hole.

use std::collections::BTreeMap;

use pertinent_semantics::instance::term_of;
use pertinent_semantics::symbolic::{
    Exploration, ExplorationBounds, Store, Sym, SymbolicEngine, explore,
};
use pertinent_semantics::{DecisionMark, Model, Picker, Run, Stop, Unfolding};
use pertinent_spec::{Head, SortId, Spec, Term};
use pertinent_syntax::Span;

use super::laws::Law;

/// The first search has many short runs. A recursion on an unknown number never ends, and costs the
/// solver more at each turn.
const SHORT_RUNS: ExplorationBounds = ExplorationBounds { runs: 150, steps: 24, narrowing: 6 };
/// The last resort, for an axiom that no short run gets through.
const LONG_RUNS: ExplorationBounds = ExplorationBounds { runs: 30, steps: 600, narrowing: 10 };
/// The search that shows a case to be infeasible. Its runs are very short, so that it can try all.
const PROOF_RUNS: ExplorationBounds = ExplorationBounds { runs: 400, steps: 12, narrowing: 6 };
/// How many paths are kept for one case. Later paths have larger values.
const PATHS_PER_CASE: usize = 3;
/// How many of a path's first comparisons have their boundaries tested. A recursion repeats its
/// comparisons, so later ones add little.
const BOUNDARY_COMPARISONS: usize = 4;

/// One mark of unfolding: what is written at `site` has so many `cases`, and took `case`.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct OpenedCase {
    site: Span,
    case: usize,
    cases: usize,
}

/// The marks that make up a case, in order.
type CaseLabel = Vec<OpenedCase>;

/// A symbolic path on which the axiom applies.
pub(super) struct LawPath {
    store: Store,
    /// The value of each hole.
    unknowns: Vec<Sym>,
    /// The pairs of numbers that were compared on the way.
    compared: Vec<(Sym, Sym)>,
}

/// A case of an axiom that some path takes.
pub(super) struct LawCase {
    /// The case in words. It is empty if nothing was opened.
    pub name: String,
    label: CaseLabel,
    pub paths: Vec<LawPath>,
}

/// What [`cases`] found.
pub(super) struct LawCases {
    pub found: Vec<LawCase>,
    /// Whether it is certain that no values satisfy the conditions.
    pub is_infeasible: bool,
}

/// The cases that no path was found for.
pub(super) struct AbsentCases {
    /// How many of them no values can take.
    pub infeasible: usize,
    /// The names of the others.
    pub unresolved: Vec<String>,
}

/// What one symbolic run found.
struct RunResult {
    label: CaseLabel,
    /// Whether the axiom applies, or `None` if the run reached a bound first.
    applies: Option<bool>,
    unknowns: Vec<Sym>,
    compared: Vec<(Sym, Sym)>,
}

/// A shape for each variable of an axiom, with the holes numbered through all the shapes.
struct NumberedShapes {
    terms: Vec<Term>,
    hole_sorts: Vec<SortId>,
}

impl NumberedShapes {
    fn new(law: &Law, given: &[Option<Term>]) -> Self {
        let mut shapes = NumberedShapes { terms: Vec::new(), hole_sorts: Vec::new() };
        for (variable, shape) in law.variables.iter().zip(given) {
            let hole = || Term::leaf(Head::Variable(0), variable.sort, variable.span);
            let mut term = shape.clone().unwrap_or_else(hole);
            shapes.number_holes(&mut term);
            shapes.terms.push(term);
        }
        shapes
    }

    fn number_holes(&mut self, term: &mut Term) {
        if let Head::Variable(hole) = &mut term.head {
            *hole = self.hole_sorts.len();
            self.hole_sorts.push(term.sort);
        }
        for argument in &mut term.arguments {
            self.number_holes(argument);
        }
    }
}

impl LawPath {
    /// A ground term for each variable of the axiom, with which the axiom takes this path.
    pub(super) fn ground(
        &self,
        model: &Model,
        law: &Law,
        given: &[Option<Term>],
        picker: &mut Picker,
    ) -> Option<Vec<Term>> {
        picker.forget();
        let values = self.store.ground(model, &self.unknowns, picker, &[])?;
        let shapes = NumberedShapes::new(law, given);
        let fill = |hole: usize| Some(term_of(model.spec, shapes.hole_sorts[hole], &values[hole]));
        Some(shapes.terms.iter().map(|shape| shape.substituted(&fill)).collect())
    }

    /// The same path with the sides of one of its comparisons equal, or one apart.
    pub(super) fn boundaries(&self) -> Vec<LawPath> {
        let mut paths = Vec::new();
        for (left, right) in self.compared.iter().take(BOUNDARY_COMPARISONS) {
            for difference in [0, 1, -1] {
                if let Ok(store) = self.store.with_difference(left, right, difference) {
                    let unknowns = self.unknowns.clone();
                    paths.push(LawPath { store, unknowns, compared: Vec::new() });
                }
            }
        }
        paths
    }
}

/// The cases that some path takes.
pub(super) fn cases<'m>(
    model: &'m Model<'m>,
    law: &Law,
    unfolding: &'m Unfolding,
    given: &[Option<Term>],
) -> LawCases {
    let mut runs = explore_law(model, law, unfolding, given, SHORT_RUNS);
    let some_run_gave = |applies| runs.leaves.iter().any(|leaf| leaf.value.applies == applies);
    if !some_run_gave(Some(true)) && some_run_gave(None) {
        runs = explore_law(model, law, unfolding, given, LONG_RUNS);
    }
    let is_infeasible =
        is_exhaustive(&runs) && runs.leaves.iter().all(|leaf| leaf.value.applies == Some(false));

    let mut by_label: BTreeMap<CaseLabel, Vec<LawPath>> = BTreeMap::new();
    for leaf in runs.leaves {
        let RunResult { label, applies: Some(true), unknowns, compared } = leaf.value else {
            continue;
        };
        let paths = by_label.entry(label).or_default();
        if paths.len() < PATHS_PER_CASE {
            paths.push(LawPath { store: leaf.store, unknowns, compared });
        }
    }

    let named = |(label, paths): (CaseLabel, _)| LawCase {
        name: case_name(model.spec, &label),
        label,
        paths,
    };
    LawCases { found: by_label.into_iter().map(named).collect(), is_infeasible }
}

/// Sorts out the cases that branch off from the `found` ones, and that no path took.
pub(super) fn absent<'m>(
    model: &'m Model<'m>,
    law: &Law,
    unfolding: &'m Unfolding,
    given: &[Option<Term>],
    found: &[LawCase],
) -> AbsentCases {
    let mut absent: Vec<CaseLabel> = Vec::new();
    for LawCase { label, .. } in found {
        for (position, &opened) in label.iter().enumerate() {
            for case in 0..opened.cases {
                let sibling = [&label[..position], &[OpenedCase { case, ..opened }]].concat();
                if !found.iter().any(|taken| taken.label.starts_with(&sibling)) {
                    absent.push(sibling);
                }
            }
        }
    }
    absent.sort();
    absent.dedup();

    let count = absent.len();
    if count > 0 {
        let runs = explore_law(model, law, unfolding, given, PROOF_RUNS);
        if is_exhaustive(&runs) {
            // A run that was cut short may yet have come to any case that extends its label.
            let may_take = |run: &RunResult, label: &CaseLabel| {
                run.applies != Some(false)
                    && (run.label.starts_with(label) || label.starts_with(&run.label))
            };
            absent.retain(|label| runs.leaves.iter().any(|leaf| may_take(&leaf.value, label)));
        }
    }
    AbsentCases {
        infeasible: count - absent.len(),
        unresolved: absent.iter().map(|label| case_name(model.spec, label)).collect(),
    }
}

/// Whether every choice of values is on the path of some leaf.
fn is_exhaustive(runs: &Exploration<RunResult>) -> bool {
    runs.complete && runs.stops.is_empty()
}

/// Runs an axiom with an unknown in each hole.
fn explore_law<'m>(
    model: &'m Model<'m>,
    law: &Law,
    unfolding: &'m Unfolding,
    given: &[Option<Term>],
    bounds: ExplorationBounds,
) -> Exploration<RunResult> {
    let shapes = NumberedShapes::new(law, given);
    let unfolding = unfolding.opens_anything().then_some(unfolding);
    explore(model, &Store::default(), bounds, |engine| {
        let unknowns: Vec<Sym> =
            shapes.hole_sorts.iter().map(|&sort| engine.fresh(sort)).collect::<Run<_>>()?;
        let holes: Vec<Option<Sym>> = unknowns.iter().cloned().map(Some).collect();
        let mut values = Vec::new();
        for shape in &shapes.terms {
            values.push(Some(engine.evaluate(shape, &holes)?));
        }

        engine.probing = true;
        let applies = match law_applies(engine, law, &values, unfolding) {
            Ok(applies) => Some(applies),
            Err(stop) if *stop == Stop::Infeasible => return Err(stop),
            Err(stop) if matches!(*stop, Stop::Stuck { .. }) => Some(false),
            Err(_) => None,
        };

        let mut result = RunResult { label: Vec::new(), applies, unknowns, compared: Vec::new() };
        for mark in engine.take_marks() {
            match mark {
                DecisionMark::Opened { site, case, cases } => {
                    result.label.push(OpenedCase { site, case, cases });
                }
                DecisionMark::Compared { left, right, .. } => result.compared.push((left, right)),
                DecisionMark::Case { .. } => {}
            }
        }
        Ok(result)
    })
}

/// Whether the axiom applies when its variables have these `values`.
fn law_applies<'m>(
    engine: &mut SymbolicEngine<'m>,
    law: &Law,
    values: &[Option<Sym>],
    unfolding: Option<&'m Unfolding>,
) -> Run<bool> {
    // How the earlier equations fail is no part of a case, so unfolding starts only after this.
    if let Some(rank) = law.rank {
        let left = &law.claim.arguments[0];
        let arguments: Vec<Sym> =
            left.arguments.iter().map(|part| engine.evaluate(part, values)).collect::<Run<_>>()?;
        if engine.first_equation(rank.function, &arguments, rank.position)?.is_some() {
            return Ok(false);
        }
    }
    engine.unfolding = unfolding;

    // CASL may leave a term with no value. That is for the concrete rewriter to judge.
    let is_left_open = |stop: &Stop| law.rank.is_none() && matches!(stop, Stop::Stuck { .. });
    for condition in &law.conditions {
        match engine.holds(condition, values) {
            Ok(false) => return Ok(false),
            Err(stop) if !is_left_open(&stop) => return Err(stop),
            _ => {}
        }
    }

    // The right side has cases to open, and in CO-OPN/2 it must have a value.
    if let (Head::Equal(_), [_, right]) = (&law.claim.head, &law.claim.arguments[..])
        && (unfolding.is_some() || law.rank.is_some())
        && let Err(stop) = engine.evaluate(right, values)
        && !is_left_open(&stop)
    {
        return Err(stop);
    }
    Ok(true)
}

/// A case in words, as in `length by its axiom 2`.
fn case_name(spec: &Spec, label: &[OpenedCase]) -> String {
    let describe = |&OpenedCase { site, case, .. }: &OpenedCase| match spec
        .functions
        .iter()
        .find(|function| function.span == site)
    {
        Some(function) => format!("{} by its axiom {}", function.name(), case + 1),
        None => format!("`{}` in case {}", spec.sources.excerpt(site), case + 1),
    };
    label.iter().map(describe).collect::<Vec<_>>().join(", ")
}
