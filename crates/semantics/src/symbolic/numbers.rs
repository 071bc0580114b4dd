//! Arithmetic on linear forms, and decisions about them.
//!
//! Division by a constant brings in a quotient. A product of two unknowns, or a division by one, is made
//! linear by fixing that unknown to a few values in turn, which makes the exploration incomplete.

use std::cmp::Ordering;
use std::sync::Arc;

use dashu_int::ops::Gcd;
use pertinent_solver::{Answer, Constraint, FUEL, Fuel, Linear, Relation, extend_within};
use pertinent_spec::decimal::ONE;
use pertinent_spec::{Comparison, Primitive, SortId};

use super::SymbolicEngine;
use super::store::{Fact, Sym};
use crate::{Range, Run, Stop, concrete};

/// Values to try for an unknown factor or divisor, before the one that the model has. A decimal tries their halves.
const FACTORS: [i128; 4] = [3, 1, 10, 2];

/// Sides of a numeric decision. A forced one follows from the store, and adds nothing to it.
const HOLDS: u32 = 1;
const FORCED: u32 = 2;

fn or_cut<T>(value: Option<T>) -> Run<T> {
    value.ok_or_else(|| Box::new(Stop::Cut))
}

impl SymbolicEngine<'_> {
    /// A new variable, which has `value` in the model unless the trail's model has one for it.
    fn variable(&mut self, value: i128, sort: Option<SortId>) -> Linear {
        let store = &mut self.domain.store;
        store.sorts.push(sort);
        if store.numbers.len() < store.sorts.len() {
            store.numbers.push(value);
        }
        Linear::var(store.sorts.len() as u32 - 1)
    }

    /// Adds a constraint that the model satisfies already.
    fn assert_non_negative(&mut self, expr: Option<Linear>) -> Run<()> {
        self.domain
            .store
            .constraints
            .push(Arc::new(Constraint { expr: or_cut(expr)?, relation: Relation::NonNegative }));
        Ok(())
    }

    pub(super) fn fresh_number(&mut self, sort: SortId, range: Range, in_steps: bool) -> Run<Sym> {
        let step = if in_steps { self.model.step(sort) } else { 1 };
        let range = range.in_steps(step);
        self.require(range.min.zip(range.max).is_none_or(|(min, max)| min <= max))?;
        // Distinct values make most disequalities hold without the solver.
        let distinct = 2 + self.domain.store.sorts.len() as i128;
        let value = distinct.clamp(range.min.unwrap_or(i128::MIN), range.max.unwrap_or(i128::MAX));
        let variable = self.variable(value, (step == self.model.step(sort)).then_some(sort));
        if let Some(min) = range.min {
            self.assert_non_negative(variable.minus(&Linear::constant(min)))?;
        }
        if let Some(max) = range.max {
            self.assert_non_negative(Linear::constant(max).minus(&variable))?;
        }
        or_cut(variable.times(step)).map(Sym::of_linear)
    }

    /// Whether a constraint holds on this path, which splits if it can go either way.
    fn decide(&mut self, constraint: Constraint) -> Run<bool> {
        if constraint.expr.as_constant().is_some() {
            return or_cut(constraint.holds(&[]));
        }
        let negation = or_cut(constraint.negated())?;
        let side = match self.domain.recorded()? {
            Some(side) => side,
            None => {
                let store = &self.domain.store;
                let holds = or_cut(constraint.holds(&store.numbers))?;
                let (added, mut fuel) =
                    (if holds { &negation } else { &constraint }, Fuel::new(FUEL));
                let other = extend_within(&store.constraints, &store.numbers, added, &mut fuel);
                self.domain.solving += FUEL - fuel.left();
                self.domain.work += 4 + store.constraints.len() as u64 / 2;
                let side = u32::from(holds) | if other == Answer::Infeasible { FORCED } else { 0 };
                match other {
                    Answer::Model(numbers) => self.domain.queue(u32::from(!holds), numbers),
                    Answer::Unknown => {
                        (self.domain.exact, self.domain.work) = (false, self.domain.work + FUEL / 8)
                    }
                    Answer::Infeasible => {}
                }
                self.domain.trail.push(side);
                side
            }
        };
        if side & FORCED == 0 {
            self.domain.store.constraints.push(Arc::new(if side & HOLDS == 0 {
                negation
            } else {
                constraint
            }));
        }
        Ok(side & HOLDS != 0)
    }

    pub(super) fn compare_linear(
        &mut self,
        comparison: Comparison,
        left: &Sym,
        right: &Sym,
    ) -> Run<bool> {
        if let (Sym::Ground(left), Sym::Ground(right)) = (left, right) {
            return Ok(concrete::compare(comparison, left, right));
        }
        let (left, right) = (or_cut(left.linear())?, or_cut(right.linear())?);
        let (expr, relation) = match comparison {
            Comparison::Equal => (left.minus(&right), Relation::Zero),
            Comparison::AtLeast => (left.minus(&right), Relation::NonNegative),
            Comparison::AtMost => (right.minus(&left), Relation::NonNegative),
            Comparison::Greater => (
                left.minus(&right).and_then(|difference| difference.shifted(-1)),
                Relation::NonNegative,
            ),
            Comparison::Less => (
                right.minus(&left).and_then(|difference| difference.shifted(-1)),
                Relation::NonNegative,
            ),
        };
        let (expr, known) = (or_cut(expr)?, self.domain.store.constraints.len());
        let is_open = expr.as_constant().is_none();
        let truth = self.decide(Constraint { expr, relation })?;
        let orders = [Ordering::Less, Ordering::Equal, Ordering::Greater]
            .map(|order| comparison.accepts(order) == truth);
        if is_open {
            let (model, comparing) = (self.model, self.comparing);
            self.domain.store.learn(Fact {
                left,
                right,
                orders,
                fractions: comparing.map(|(sort, _)| sort),
                step: comparing.map_or(1, |(sort, _)| model.step(sort)),
                sharp: comparing.is_none_or(|(sort, site)| model.is_sharp(sort, site)),
                implied: self.domain.store.constraints.len() == known,
            });
        }
        Ok(truth)
    }

    pub(super) fn calculate_linear(
        &mut self,
        operation: Primitive,
        left: &Sym,
        right: &Sym,
    ) -> Run<Sym> {
        if let (Sym::Ground(left), Sym::Ground(right)) = (left, right) {
            return concrete::calculate(operation, left, right, &mut self.fuel).map(Sym::Ground);
        }
        let (left, right) = (or_cut(left.linear())?, or_cut(right.linear())?);
        let result = match operation {
            Primitive::Add => left.plus(&right),
            Primitive::Subtract => left.minus(&right),
            Primitive::Multiply | Primitive::Product => {
                // The older unknown is more likely a setting, such as a rate, that the other should be solved against.
                let newest = |form: &Linear| form.terms().last().map(|&(variable, _)| variable);
                let (free, fixed) =
                    if newest(&left) < newest(&right) { (right, left) } else { (left, right) };
                let one = if operation == Primitive::Product { ONE } else { 1 };
                let factor = self.fix(&fixed, one)?;
                Some(self.fraction_of(&free, factor, one)?)
            }
            Primitive::Ratio => {
                let divisor = self.fix(&right, ONE)?;
                Some(self.fraction_of(&left, ONE, divisor)?)
            }
            _ => {
                let divisor = self.fix(&right, 1)?;
                let quotient = self.quotient(&left, divisor)?;
                if matches!(operation, Primitive::Divide { .. }) {
                    Some(quotient)
                } else {
                    quotient.times(divisor).and_then(|whole| left.minus(&whole))
                }
            }
        };
        or_cut(result).map(Sym::of_linear)
    }

    /// The value of a linear form on this path, which is narrowed until it has only one. It counts 1 as `one`.
    fn fix(&mut self, form: &Linear, one: i128) -> Run<i128> {
        if let Some(constant) = form.as_constant() {
            return Ok(constant);
        }
        for value in FACTORS.map(|factor| factor * (one / 2).max(1)) {
            if self.decide(Constraint {
                expr: or_cut(form.shifted(-value))?,
                relation: Relation::Zero,
            })? {
                return Ok(value);
            }
        }
        // A replay may come with another model, so the value is part of the trail.
        let grain = (one / 1_000_000).max(1);
        let value = match self.domain.recorded()? {
            Some(value) => value,
            None => {
                let value = form
                    .value(&self.domain.store.numbers)
                    .and_then(|value| i32::try_from(value / grain).ok());
                let value = or_cut(value)?.cast_unsigned();
                self.domain.trail.push(value);
                value
            }
        };
        let value = i128::from(value.cast_signed()) * grain;
        let holds = self
            .decide(Constraint { expr: or_cut(form.shifted(-value))?, relation: Relation::Zero })?;
        or_cut(holds.then_some(value))
    }

    /// `form * numerator / denominator`, rounded down.
    fn fraction_of(&mut self, form: &Linear, numerator: i128, denominator: i128) -> Run<Linear> {
        or_cut((denominator != 0).then_some(()))?;
        let common =
            or_cut(i128::try_from(numerator.unsigned_abs().gcd(denominator.unsigned_abs())).ok())?;
        self.quotient(&or_cut(form.times(numerator / common))?, denominator / common)
    }

    /// `dividend / divisor`, rounded down.
    fn quotient(&mut self, dividend: &Linear, divisor: i128) -> Run<Linear> {
        let (dividend, divisor) = (
            or_cut(dividend.times(divisor.signum()))?,
            or_cut(divisor.checked_abs().filter(|&divisor| divisor > 0))?,
        );
        if dividend.terms().iter().all(|(_, coefficient)| coefficient % divisor == 0) {
            let whole = Linear::constant(dividend.offset().div_euclid(divisor));
            let add = |sum: Linear, &(variable, times): &(u32, i128)| {
                sum.plus(&Linear::var(variable).times(times / divisor)?)
            };
            return or_cut(dividend.terms().iter().try_fold(whole, add));
        }
        let value = or_cut(dividend.value(&self.domain.store.numbers))?.div_euclid(divisor);
        let quotient = self.variable(value, None);
        let remainder = or_cut(quotient.times(divisor).and_then(|whole| dividend.minus(&whole)))?;
        self.assert_non_negative(Linear::constant(divisor - 1).minus(&remainder))?;
        self.assert_non_negative(Some(remainder))?;
        Ok(quotient)
    }
}
