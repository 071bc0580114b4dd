//! Sorts that stand for fractions, which a program may compute only roughly.
//!
//! The specification computes exactly. A comparison whose sides are within the tolerance could go either way in the
//! program, so a call is made only if each way has the same outcome.

use std::cmp::Ordering;

use pertinent_spec::{Axiom, Head, Primitive, Role, SortId, Spec, Term, Value, decimal, deep};
use pertinent_syntax::Span;
use rustc_hash::FxHashSet;

use crate::{Call, Concrete, Domain, Engine, Firing, Model, Ranges, Run, State};

/// The places that arguments have, unless a constant has more.
const SCALE: u32 = 2;
pub const USUAL_TOLERANCE: f64 = 1e-6;
/// What rounding at the last of the specification's own places can add up to.
const ROUNDING: f64 = 1e-15;
/// Near comparisons in one call that lean each on its own. Further ones lean as the first do.
const LEANING: u32 = 4;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Precision {
    /// A number of the sort counts units of `10^-places`.
    pub places: u32,
    /// Arguments are multiples of this many units.
    pub step: i128,
    /// How far a number that the program computes may be from the exact one: this much, or this fraction of it if
    /// that is more. It is 0 for an exact type.
    pub tolerance: f64,
}

impl Precision {
    pub fn one(self) -> i128 {
        10i128.pow(self.places)
    }

    fn is_near(self, left: &Value, right: &Value) -> bool {
        let Some((left, right)) = left.as_number().zip(right.as_number()) else { return false };
        let (gap, size) = ((left - &right).to_f64().value().abs(), right.to_f64().value().abs());
        gap <= self.tolerance.max(ROUNDING) * size.max(self.one() as f64)
    }
}

#[derive(Default)]
pub(crate) struct Fractions {
    /// For each sort.
    precisions: Vec<Option<Precision>>,
    /// Some rule computes a fraction. If none does, the program only stores and compares what it is given.
    computed: bool,
    /// The comparisons between arguments and constants.
    plain: FxHashSet<Span>,
}

impl Fractions {
    pub(crate) fn of(spec: &Spec, ranges: &Ranges) -> Fractions {
        let is_decimal = |sort: SortId| spec.sorts[sort].role == Some(Role::Decimal);
        if ranges.scales.is_empty() && !spec.sorts.ids().any(is_decimal) {
            return Fractions::default();
        }
        let terms = applied_terms(spec);
        let places =
            terms.iter().filter(|term| is_decimal(term.sort)).filter_map(|term| match &term.head {
                Head::Constant(value) => value.as_i128(),
                _ => None,
            });
        let places = places.filter_map(|units| {
            (0..=decimal::PLACES).find(|&at| units % (decimal::ONE / 10i128.pow(at)) == 0)
        });
        let usual = places.fold(SCALE, u32::max);
        let precision = |sort: SortId| {
            let scale = ranges.scales.get(&sort).copied().or(is_decimal(sort).then_some(usual))?;
            let places = if is_decimal(sort) { decimal::PLACES } else { scale };
            let tolerance = ranges.tolerances.get(&sort).copied();
            let tolerance = tolerance.unwrap_or(USUAL_TOLERANCE.min(0.1f64.powi(scale as i32 + 2)));
            Some(Precision { places, step: 10i128.pow(places - scale), tolerance })
        };
        let precisions: Vec<_> = spec.sorts.ids().map(precision).collect();
        let computes = |term: &&Term| {
            precisions[term.sort.0 as usize].is_some()
                && term.primitive(spec).is_some_and(|primitive| primitive != Primitive::Negate)
        };
        let requested: FxHashSet<_> =
            spec.axioms.iter().flat_map(Axiom::requests).map(|call| call.method).collect();
        let mut plain = FxHashSet::default();
        for axiom in spec.axioms.iter().filter(|axiom| !requested.contains(&axiom.method)) {
            let is_plain = |side: &Term| {
                matches!(side.head, Head::Constant(_))
                    || (axiom
                        .arguments
                        .iter()
                        .any(|argument| argument.arguments.is_empty() && argument.same(side))
                        && axiom
                            .pre
                            .iter()
                            .flat_map(|arc| arc.token.subterms())
                            .all(|held| !held.same(side)))
            };
            let comparisons = axiom
                .terms()
                .flat_map(Term::subterms)
                .filter(|term| term.comparison(spec).is_some());
            plain.extend(
                comparisons
                    .filter(|term| term.arguments.iter().all(is_plain))
                    .map(|term| term.span),
            );
        }
        Fractions { computed: terms.iter().any(computes), precisions, plain }
    }
}

/// Every subterm of the axioms, and of the equations that they can come to apply.
fn applied_terms(spec: &Spec) -> Vec<&Term> {
    let initial = spec.classes.iter().flat_map(|class| &class.initial).map(|arc| &arc.token);
    let mut terms: Vec<&Term> =
        spec.axioms.iter().flat_map(Axiom::terms).chain(initial).flat_map(Term::subterms).collect();
    let (mut seen, mut at) = (FxHashSet::default(), 0);
    while let Some(term) = terms.get(at) {
        if let Some(function) = term.function().filter(|&function| seen.insert(function)) {
            let equations = spec.functions[function].equations.iter();
            terms.extend(
                equations
                    .flat_map(|own| own.conditions.iter().chain([&own.right]))
                    .flat_map(Term::subterms),
            );
        }
        at += 1;
    }
    terms
}

impl Model<'_> {
    /// `None` unless the sort stands for fractions.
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

    /// One that serves for the results of every sort.
    pub fn tolerance(&self) -> f64 {
        self.fractions
            .precisions
            .iter()
            .flatten()
            .map(|precision| precision.tolerance)
            .fold(ROUNDING, f64::max)
    }

    /// Can a test rely on a comparison when its sides are equal?
    pub fn is_sharp(&self, sort: SortId, site: Span) -> bool {
        self.precision(sort).is_none_or(|precision| precision.tolerance == 0.0)
            || self.is_uncomputed(site)
    }

    fn is_uncomputed(&self, site: Span) -> bool {
        !self.fractions.computed || self.fractions.plain.contains(&site)
    }

    /// The value with each fraction in it, in written order, changed by `change`.
    fn map_fractions(
        &self,
        sort: SortId,
        value: &Value,
        change: &mut dyn FnMut(Precision, &Value) -> Value,
    ) -> Value {
        match (self.precision(sort), value.as_construction()) {
            (Some(precision), _) => change(precision, value),
            (None, None) => value.clone(),
            (None, Some((generator, parts))) => {
                let parts = self.spec.functions[generator].arguments.iter().zip(parts);
                Value::construct(
                    generator,
                    deep(|| {
                        parts
                            .map(|(&sort, part)| self.map_fractions(sort, part, change))
                            .collect::<Vec<_>>()
                    }),
                )
            }
        }
    }

    /// A result with each of its fractions replaced by the expected one, where that is within the tolerance.
    pub fn snapped<'v>(
        &self,
        sort: SortId,
        actual: &Value,
        expected: impl Iterator<Item = &'v Value>,
    ) -> Value {
        if self.fractions.precisions.is_empty() {
            return actual.clone();
        }
        let (mut exact, mut at) = (Vec::new(), 0);
        for value in expected {
            self.map_fractions(sort, value, &mut |_, fraction| {
                exact.push(fraction.clone());
                fraction.clone()
            });
        }
        self.map_fractions(sort, actual, &mut |precision, fraction| {
            // The one in the same place comes first, but a set may be in any order.
            let near = exact
                .get(at)
                .into_iter()
                .chain(&exact)
                .find(|own| precision.is_near(fraction, own));
            at += 1;
            near.unwrap_or(fraction).clone()
        })
    }

    fn are_alike(&self, call: &Call<Option<Value>>, one: &Firing, other: &Firing) -> bool {
        let is_near = |sort, one: &Value, other: &Value| {
            self.snapped(sort, one, std::iter::once(other)) == *other
        };
        let arguments = self.spec.methods[call.method]
            .parameters
            .iter()
            .zip(one.arguments.iter().zip(&other.arguments));
        let (tokens, others) = (one.state.tokens(), other.state.tokens());
        arguments.into_iter().all(|(&sort, (one, other))| is_near(sort, one, other))
            && tokens.len() == others.len()
            && tokens.iter().zip(others).all(|(one, other)| {
                (one.object, one.place) == (other.object, other.place)
                    && is_near(self.spec.places[one.place].sort, &one.value, &other.value)
            })
    }
}

/// How the comparisons of a call fall whose sides are within the tolerance.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Leaning {
    /// How many there have been.
    pub near: u32,
    /// A bit for each that is to find its left side greater, not less. With `None`, they fall as they are.
    ways: Option<u32>,
    /// Nothing is made of them.
    pub ignored: bool,
}

impl<D: Domain> Engine<'_, D> {
    /// The order that two numbers are to be taken in, if not their own.
    #[inline]
    pub(crate) fn lean(
        &mut self,
        sort: SortId,
        site: Span,
        left: &D::Value,
        right: &D::Value,
    ) -> Option<Ordering> {
        let precision = self.model.precision(sort).filter(|_| !self.leaning.ignored)?;
        let (left, right) = (D::as_ground(left)?, D::as_ground(right)?);
        // Digits in the last places mean that the specification itself has rounded.
        let is_exact = precision.tolerance == 0.0
            && left == right
            && (precision.places < decimal::PLACES
                || left.as_i128().is_some_and(|units| units % 1_000 == 0));
        if is_exact || self.model.is_uncomputed(site) || !precision.is_near(left, right) {
            return None;
        }
        self.leaning.near += 1;
        let is_greater = self.leaning.ways? >> (self.leaning.near % LEANING) & 1 == 1;
        Some(if is_greater { Ordering::Greater } else { Ordering::Less })
    }
}

impl Engine<'_, Concrete> {
    /// Does a call come to the same however its near comparisons fall?
    pub(crate) fn is_robust(
        &self,
        state: &State,
        call: &Call<Option<Value>>,
        firings: &[Firing],
    ) -> Run<bool> {
        if self.leaning.near == 0 || self.leaning.ways.is_some() {
            return Ok(true);
        }
        let refusals = |engine: &mut Self| {
            if firings.is_empty() { engine.refusals(state, call) } else { Ok(Vec::new()) }
        };
        let usual = refusals(&mut self.model.engine())?;
        for ways in 0..1 << LEANING {
            let mut engine = self.model.engine();
            engine.leaning.ways = Some(ways);
            let is_same = engine.step(state, call).is_ok_and(|other| {
                let mut pairs = other.firings.iter().zip(firings);
                other.admissible
                    && other.firings.len() == firings.len()
                    && pairs.all(|(other, own)| self.model.are_alike(call, other, own))
            });
            if !is_same || refusals(&mut engine).ok().as_ref() != Some(&usual) {
                return Ok(false);
            }
        }
        Ok(true)
    }
}
