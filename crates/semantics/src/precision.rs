//! Sorts that stand for fractions, which a program may compute only roughly.
//!
//! A fraction is held as a whole number of *units*, and the specification computes exactly. A
//! *near* comparison, whose sides are within the tolerance, could go either way in the program. So
//! a call is *robust*, and may be made, only if each way has the same outcome.

use std::cmp::Ordering;

use pertinent_spec::{
    Axiom, Head, MethodId, Primitive, SortId, SortRole, Spec, Term, Value, decimal, deep,
};
use pertinent_syntax::Span;
use rustc_hash::FxHashSet;

use crate::{Call, Concrete, Domain, Engine, Firing, Model, Ranges, Run, State};

/// The places after the point that arguments have, unless a constant has more. Two suit money.
const USUAL_SCALE: u32 = 2;
/// The tolerance of a sort, unless the user gives one or the sort's scale needs a finer one.
pub const USUAL_TOLERANCE: f64 = 1e-6;
/// What rounding at the last of the specification's places can add up to.
const ROUNDING: f64 = 1e-15;
/// How many near comparisons in one call are forced independently. Further ones fall as the first
/// do, since each one more would double the runs of the call.
const INDEPENDENT_COMPARISONS: u32 = 4;

/// How exact the numbers of a sort of fractions are.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Precision {
    /// A number of the sort counts units of `10^-places`.
    pub places: u32,
    /// Arguments are multiples of this many units.
    pub step: i128,
    /// How far a number that the program computes may be from the exact one: this much, or this
    /// fraction of the exact number if that is more. It is 0 for an exact type.
    pub tolerance: f64,
}

impl Precision {
    /// The units in 1.
    pub fn one(self) -> i128 {
        10i128.pow(self.places)
    }

    /// Whether `actual` is within the tolerance of `exact`.
    fn is_near(self, actual: &Value, exact: &Value) -> bool {
        let (Some(actual), Some(exact)) = (actual.as_number(), exact.as_number()) else {
            return false;
        };
        let gap = (actual - &exact).to_f64().value().abs();
        let magnitude = exact.to_f64().value().abs().max(self.one() as f64);
        gap <= self.tolerance.max(ROUNDING) * magnitude
    }
}

/// What a specification does with fractions.
#[derive(Default)]
pub(crate) struct Fractions {
    /// The precision of each sort. The list is empty if no sort stands for fractions.
    precisions: Vec<Option<Precision>>,
    /// Whether some rule computes a fraction. If none does, the program only stores and compares
    /// what it is given.
    are_computed: bool,
    /// The comparisons between arguments and constants, whose sides no program has rounded.
    plain_comparisons: FxHashSet<Span>,
}

impl Fractions {
    pub(crate) fn of(spec: &Spec, ranges: &Ranges) -> Fractions {
        if ranges.scales.is_empty() && !spec.sorts.ids().any(|sort| is_decimal(spec, sort)) {
            return Fractions::default();
        }

        let terms = applied_terms(spec);
        let constants = terms.iter().filter_map(|term| places_of_constant(spec, term));
        let usual_scale = constants.fold(USUAL_SCALE, u32::max);
        let precisions: Vec<_> =
            spec.sorts.ids().map(|sort| precision_of(spec, ranges, sort, usual_scale)).collect();

        let are_computed = terms.iter().any(|term| {
            precisions[term.sort.0 as usize].is_some()
                && term.primitive(spec).is_some_and(|primitive| primitive != Primitive::Negate)
        });
        Fractions { precisions, are_computed, plain_comparisons: plain_comparisons(spec) }
    }
}

fn is_decimal(spec: &Spec, sort: SortId) -> bool {
    spec.sorts[sort].role == Some(SortRole::Decimal)
}

/// How many places after the point a term needs, if it is a decimal constant.
fn places_of_constant(spec: &Spec, term: &Term) -> Option<u32> {
    let Head::Constant(value) = &term.head else { return None };
    if !is_decimal(spec, term.sort) {
        return None;
    }
    let units = value.as_i128()?;
    (0..=decimal::PLACES).find(|&places| units % (decimal::ONE / 10i128.pow(places)) == 0)
}

/// The precision of a sort, if it is a decimal or the user has given it a scale.
fn precision_of(spec: &Spec, ranges: &Ranges, sort: SortId, usual_scale: u32) -> Option<Precision> {
    let stated_scale = ranges.scales.get(&sort).copied();
    let (scale, places) = if is_decimal(spec, sort) {
        (stated_scale.unwrap_or(usual_scale), decimal::PLACES)
    } else {
        (stated_scale?, stated_scale?)
    };

    // A tolerance of at most a hundredth of a step keeps neighbouring arguments apart.
    let default_tolerance = USUAL_TOLERANCE.min(0.1f64.powi(scale as i32 + 2));
    let tolerance = ranges.tolerances.get(&sort).copied().unwrap_or(default_tolerance);
    Some(Precision { places, step: 10i128.pow(places - scale), tolerance })
}

/// The sites of the comparisons whose sides are all constants or inputs from the test.
fn plain_comparisons(spec: &Spec) -> FxHashSet<Span> {
    // The arguments of a method that an axiom calls may have been computed.
    let called: FxHashSet<_> =
        spec.axioms.iter().flat_map(Axiom::requests).map(|call| call.method).collect();

    let mut sites = FxHashSet::default();
    for axiom in spec.axioms.iter().filter(|axiom| !called.contains(&axiom.method)) {
        for term in axiom.terms().flat_map(Term::subterms) {
            if term.comparison(spec).is_some()
                && term.arguments.iter().all(|side| is_constant_or_input(axiom, side))
            {
                sites.insert(term.span);
            }
        }
    }
    sites
}

/// Whether a term is a constant, or a whole argument of the axiom that no token gives.
fn is_constant_or_input(axiom: &Axiom, term: &Term) -> bool {
    if matches!(term.head, Head::Constant(_)) {
        return true;
    }
    let is_argument =
        axiom.arguments.iter().any(|argument| argument.arguments.is_empty() && argument.same(term));
    let mut in_tokens = axiom.pre.iter().flat_map(|arc| arc.token.subterms());
    is_argument && !in_tokens.any(|held| held.same(term))
}

/// Every subterm of the axioms, and of the equations that they can come to apply.
fn applied_terms(spec: &Spec) -> Vec<&Term> {
    let initial = spec.classes.iter().flat_map(|class| &class.initial).map(|arc| &arc.token);
    let roots = spec.axioms.iter().flat_map(Axiom::terms).chain(initial);
    let mut terms: Vec<&Term> = roots.flat_map(Term::subterms).collect();

    // The list is also the queue of terms whose function is still to be looked at.
    let mut seen = FxHashSet::default();
    let mut next = 0;
    while let Some(term) = terms.get(next) {
        next += 1;
        if let Some(function) = term.function()
            && seen.insert(function)
        {
            for equation in &spec.functions[function].equations {
                terms.extend(equation.conditions.iter().flat_map(Term::subterms));
                terms.extend(equation.right.subterms());
            }
        }
    }
    terms
}

impl Model<'_> {
    /// The precision of a sort, or `None` unless the sort stands for fractions.
    #[inline]
    pub fn precision(&self, sort: SortId) -> Option<Precision> {
        self.fractions.precisions.get(sort.0 as usize).copied().flatten()
    }

    pub(crate) fn has_fractions(&self) -> bool {
        self.fractions.precisions.iter().any(Option::is_some)
    }

    /// The distance between two neighbouring arguments of a numeric sort.
    pub fn step(&self, sort: SortId) -> i128 {
        self.precision(sort).map_or(1, |precision| precision.step)
    }

    /// A tolerance that serves for the results of every sort.
    pub fn tolerance(&self) -> f64 {
        let precisions = self.fractions.precisions.iter().flatten();
        precisions.map(|precision| precision.tolerance).fold(ROUNDING, f64::max)
    }

    /// Whether a test can rely on the comparison at `site` when its sides are equal.
    pub fn is_sharp(&self, sort: SortId, site: Span) -> bool {
        self.precision(sort).is_none_or(|precision| precision.tolerance == 0.0)
            || self.is_uncomputed(site)
    }

    /// Whether the comparison at `site` sees only numbers that the program has not computed.
    fn is_uncomputed(&self, site: Span) -> bool {
        !self.fractions.are_computed || self.fractions.plain_comparisons.contains(&site)
    }

    /// The value with each fraction in it, in written order, changed by `change`.
    fn map_fractions(
        &self,
        sort: SortId,
        value: &Value,
        change: &mut dyn FnMut(Precision, &Value) -> Value,
    ) -> Value {
        if let Some(precision) = self.precision(sort) {
            return change(precision, value);
        }
        let Some((generator, parts)) = value.as_construction() else { return value.clone() };
        let parts = self.spec.functions[generator].arguments.iter().zip(parts);
        let changed: Vec<Value> =
            deep(|| parts.map(|(&sort, part)| self.map_fractions(sort, part, change)).collect());
        Value::construct(generator, changed)
    }

    /// The `actual` result with each fraction in it replaced by an `expected` fraction, where one
    /// is within the tolerance.
    pub fn snapped<'v>(
        &self,
        sort: SortId,
        actual: &Value,
        expected: impl Iterator<Item = &'v Value>,
    ) -> Value {
        if self.fractions.precisions.is_empty() {
            return actual.clone();
        }

        let mut exact = Vec::new();
        for value in expected {
            self.map_fractions(sort, value, &mut |_, fraction| {
                exact.push(fraction.clone());
                fraction.clone()
            });
        }

        let mut position = 0;
        self.map_fractions(sort, actual, &mut |precision, fraction| {
            // The fraction in the same position comes first, but a set may be in any order.
            let mut candidates = exact.get(position).into_iter().chain(&exact);
            position += 1;
            let near = candidates.find(|candidate| precision.is_near(fraction, candidate));
            near.unwrap_or(fraction).clone()
        })
    }

    /// Whether two firings of `method` have the same arguments and tokens, within the tolerance.
    fn are_alike(&self, method: MethodId, rough: &Firing, exact: &Firing) -> bool {
        let is_near = |sort, rough: &Value, exact: &Value| {
            self.snapped(sort, rough, std::iter::once(exact)) == *exact
        };

        let sorts = &self.spec.methods[method].parameters;
        let mut arguments = sorts.iter().zip(rough.arguments.iter().zip(&exact.arguments));
        if !arguments.all(|(&sort, (rough, exact))| is_near(sort, rough, exact)) {
            return false;
        }

        let rough_tokens = rough.state.tokens();
        let exact_tokens = exact.state.tokens();
        rough_tokens.len() == exact_tokens.len()
            && rough_tokens.iter().zip(exact_tokens).all(|(rough, exact)| {
                (rough.object, rough.place) == (exact.object, exact.place)
                    && is_near(self.spec.places[rough.place].sort, &rough.value, &exact.value)
            })
    }
}

/// The comparisons of one call whose sides are within the tolerance.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct NearComparisons {
    /// How many there have been.
    pub count: u32,
    /// A bit for each comparison that is to find its left side greater, and not less. If this is
    /// `None`, they are all decided exactly.
    forced: Option<u32>,
    /// Whether they are not even counted.
    pub ignored: bool,
}

impl<D: Domain> Engine<'_, D> {
    /// Counts the comparison at `site` if it is near, and gives the order that is forced on its
    /// sides, if one is.
    #[inline]
    pub(crate) fn forced_order(
        &mut self,
        sort: SortId,
        site: Span,
        left: &D::Value,
        right: &D::Value,
    ) -> Option<Ordering> {
        if self.near.ignored {
            return None;
        }
        let precision = self.model.precision(sort)?;
        let left = D::as_ground(left)?;
        let right = D::as_ground(right)?;

        // Digits in the last places mean that the specification itself has rounded.
        let is_unrounded = || {
            precision.places < decimal::PLACES
                || left.as_i128().is_some_and(|units| units % 1_000 == 0)
        };
        let is_exact = precision.tolerance == 0.0 && left == right && is_unrounded();
        if is_exact || self.model.is_uncomputed(site) || !precision.is_near(left, right) {
            return None;
        }

        self.near.count += 1;
        let bit = self.near.count % INDEPENDENT_COMPARISONS;
        let is_greater = (self.near.forced? >> bit) & 1 == 1;
        Some(if is_greater { Ordering::Greater } else { Ordering::Less })
    }
}

impl Engine<'_, Concrete> {
    /// Whether the call that this engine has just made has the same `firings`, or is refused for
    /// the same reasons, however its near comparisons fall.
    pub(crate) fn is_robust(
        &self,
        state: &State,
        call: &Call<Option<Value>>,
        firings: &[Firing],
    ) -> Run<bool> {
        // An engine that forces comparisons is itself one of the runs below.
        if self.near.count == 0 || self.near.forced.is_some() {
            return Ok(true);
        }

        let refusals = |engine: &mut Self| {
            if firings.is_empty() { engine.refusals(state, call) } else { Ok(Vec::new()) }
        };
        let exact_refusals = refusals(&mut self.model.engine())?;

        for forced in 0..1 << INDEPENDENT_COMPARISONS {
            let mut engine = self.model.engine();
            engine.near.forced = Some(forced);
            let Ok(outcome) = engine.step(state, call) else { return Ok(false) };

            let mut pairs = outcome.firings.iter().zip(firings);
            let is_same = outcome.admissible
                && outcome.firings.len() == firings.len()
                && pairs.all(|(rough, exact)| self.model.are_alike(call.method, rough, exact))
                && refusals(&mut engine).is_ok_and(|refusals| refusals == exact_refusals);
            if !is_same {
                return Ok(false);
            }
        }
        Ok(true)
    }
}
