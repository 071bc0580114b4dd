//! Arithmetic on linear forms, and decisions about them.
//!
//! The store always has a *model*: a value for each variable that satisfies the path so far. So one
//! side of a decision is known to be feasible, and the solver is asked only about the other.
//!
//! Division by a constant brings in a variable for the quotient. A product of two unknowns, or a
//! division by an unknown, is made linear by fixing that unknown to a few values in turn, which
//! makes the exploration incomplete.

use std::cmp::Ordering;
use std::sync::Arc;

use dashu_int::ops::Gcd;
use pertinent_solver::{Answer, Constraint, FUEL, Fuel, Linear, Relation, extend_within};
use pertinent_spec::decimal::ONE;
use pertinent_spec::{Comparison, Primitive, SortId};

use super::{ComparisonFact, Sym, SymbolicEngine};
use crate::{Range, Run, Stop, concrete};

/// The values to try for an unknown factor or divisor, before the value that the model has. A
/// decimal tries their halves. Each is a further path, so they are few.
const FACTORS: [i128; 4] = [3, 1, 10, 2];

/// The bit of a numeric decision's side that says that the constraint holds.
const HOLDS: u32 = 1;
/// The bit that says that the answer follows from the store, and so adds nothing to it.
const FORCED: u32 = 2;

/// Cuts the path where a number is beyond what the solver can handle.
fn or_cut<T>(value: Option<T>) -> Run<T> {
    value.ok_or_else(|| Box::new(Stop::Cut))
}

impl SymbolicEngine<'_> {
    /// A new variable, which has `value` in the model unless the trail's model has a value for it.
    /// If it counts the steps of a sort, `sort` is that sort.
    fn new_variable(&mut self, value: i128, sort: Option<SortId>) -> Linear {
        let store = &mut self.domain.store;
        store.sorts.push(sort);
        if store.numbers.len() < store.sorts.len() {
            store.numbers.push(value);
        }
        Linear::var(store.sorts.len() as u32 - 1)
    }

    /// Adds `expr >= 0`, which the model must satisfy already.
    fn assume_non_negative(&mut self, expr: Linear) {
        let constraint = Constraint { expr, relation: Relation::NonNegative };
        self.domain.store.constraints.push(Arc::new(constraint));
    }

    /// A number that stands for any multiple of `step` in `range`.
    pub(super) fn fresh_number(&mut self, sort: SortId, range: Range, step: i128) -> Run<Sym> {
        let range = range.in_steps(step);
        let min = range.min.unwrap_or(i128::MIN);
        let max = range.max.unwrap_or(i128::MAX);
        self.require(min <= max)?;

        // Distinct values make most disequalities hold without the solver.
        let distinct = 2 + self.domain.store.sorts.len() as i128;
        let counted_sort = (step == self.model.step(sort)).then_some(sort);
        let variable = self.new_variable(distinct.clamp(min, max), counted_sort);

        if let Some(min) = range.min {
            self.assume_non_negative(or_cut(variable.minus(&Linear::constant(min)))?);
        }
        if let Some(max) = range.max {
            self.assume_non_negative(or_cut(Linear::constant(max).minus(&variable))?);
        }
        or_cut(variable.times(step)).map(Sym::of_linear)
    }

    /// Whether a constraint holds on this path, which forks if it can go either way.
    fn decide(&mut self, constraint: Constraint) -> Run<bool> {
        if constraint.expr.as_constant().is_some() {
            return or_cut(constraint.holds(&[]));
        }
        let negation = or_cut(constraint.negated())?;
        let side = match self.domain.replayed_side()? {
            Some(side) => side,
            None => self.take_new_side(&constraint, &negation)?,
        };

        let holds = side & HOLDS != 0;
        if side & FORCED == 0 {
            let added = if holds { constraint } else { negation };
            self.domain.store.constraints.push(Arc::new(added));
        }
        Ok(holds)
    }

    /// Takes the side of a new decision that the model is on, and queues the opposite side if the
    /// solver finds a model for it.
    fn take_new_side(&mut self, constraint: &Constraint, negation: &Constraint) -> Run<u32> {
        let domain = &mut self.domain;
        let store = &domain.store;
        let holds = or_cut(constraint.holds(&store.numbers))?;
        let mut side = if holds { HOLDS } else { 0 };

        let opposite = if holds { negation } else { constraint };
        let mut fuel = Fuel::new(FUEL);
        let answer = extend_within(&store.constraints, &store.numbers, opposite, &mut fuel);
        domain.solver_fuel += FUEL - fuel.left();
        // An easy query takes a few passes over the constraints.
        domain.work += 4 + store.constraints.len() as u64 / 2;

        match answer {
            Answer::Model(numbers) => domain.queue(side ^ HOLDS, numbers),
            Answer::Infeasible => side |= FORCED,
            Answer::Unknown => {
                domain.is_exhaustive = false;
                domain.work += FUEL / 8;
            }
        }
        domain.sides.push(side);
        Ok(side)
    }

    fn decide_equals(&mut self, form: &Linear, value: i128) -> Run<bool> {
        let expr = or_cut(form.shifted(-value))?;
        self.decide(Constraint { expr, relation: Relation::Zero })
    }

    /// Decides a comparison of two resolved numbers, and notes it as a [`ComparisonFact`].
    pub(super) fn compare_linear(
        &mut self,
        comparison: Comparison,
        left: &Sym,
        right: &Sym,
    ) -> Run<bool> {
        if let (Sym::Ground(left), Sym::Ground(right)) = (left, right) {
            return Ok(concrete::compare(comparison, left, right));
        }
        let left = or_cut(left.linear())?;
        let right = or_cut(right.linear())?;
        let constraint = or_cut(constraint_of(comparison, &left, &right))?;
        if constraint.expr.as_constant().is_some() {
            return self.decide(constraint);
        }

        let constraints_before = self.domain.store.constraints.len();
        let truth = self.decide(constraint)?;
        let orders = [Ordering::Less, Ordering::Equal, Ordering::Greater]
            .map(|order| comparison.accepts(order) == truth);
        let fractions = self.comparing.map(|(sort, _)| sort);
        self.domain.store.learn(ComparisonFact {
            left,
            right,
            orders,
            fractions,
            step: fractions.map_or(1, |sort| self.model.step(sort)),
            sharp: self.comparing.is_none_or(|(sort, site)| self.model.is_sharp(sort, site)),
            implied: self.domain.store.constraints.len() == constraints_before,
        });
        Ok(truth)
    }

    /// Arithmetic on two resolved numbers. See [`crate::Domain::arithmetic`] for the operations.
    pub(super) fn calculate_linear(
        &mut self,
        operation: Primitive,
        left: &Sym,
        right: &Sym,
    ) -> Run<Sym> {
        if let (Sym::Ground(left), Sym::Ground(right)) = (left, right) {
            return concrete::calculate(operation, left, right, &mut self.fuel).map(Sym::Ground);
        }
        let left = or_cut(left.linear())?;
        let right = or_cut(right.linear())?;
        let result = match operation {
            Primitive::Add => or_cut(left.plus(&right))?,
            Primitive::Subtract => or_cut(left.minus(&right))?,
            Primitive::Multiply => self.product(&left, &right, 1)?,
            Primitive::Product => self.product(&left, &right, ONE)?,
            Primitive::Ratio => {
                let divisor = self.fix(&right, ONE)?;
                self.fraction_of(&left, ONE, divisor)?
            }
            Primitive::Divide { .. } => {
                let divisor = self.fix(&right, 1)?;
                self.quotient(&left, divisor)?
            }
            // Only `Modulo` is left.
            _ => {
                let divisor = self.fix(&right, 1)?;
                let quotient = self.quotient(&left, divisor)?;
                remainder(&left, &quotient, divisor)?
            }
        };
        Ok(Sym::of_linear(result))
    }

    /// The product of two numbers that count units, of which `one` make 1.
    fn product(&mut self, left: &Linear, right: &Linear, one: i128) -> Run<Linear> {
        // The older unknown is the one to fix. It is more likely a setting, such as a rate, that
        // the newer should be solved against.
        let newest = |form: &Linear| form.terms().last().map(|&(variable, _)| variable);
        let (free, fixed) =
            if newest(left) < newest(right) { (right, left) } else { (left, right) };
        let factor = self.fix(fixed, one)?;
        self.fraction_of(free, factor, one)
    }

    /// Constrains a linear form until it has only one value on this path, and gives that value. The
    /// form counts units, of which `one` make 1.
    fn fix(&mut self, form: &Linear, one: i128) -> Run<i128> {
        if let Some(constant) = form.as_constant() {
            return Ok(constant);
        }
        let scale = (one / 2).max(1);
        for factor in FACTORS {
            if self.decide_equals(form, factor * scale)? {
                return Ok(factor * scale);
            }
        }

        // The last value to try is the model's. A replay may come with another model, so the value
        // is part of the trail. A decimal is counted there in millionths, to fit 32 bits.
        let unit = (one / 1_000_000).max(1);
        let side = match self.domain.replayed_side()? {
            Some(side) => side,
            None => {
                let in_model = or_cut(form.value(&self.domain.store.numbers))?;
                let side = or_cut(i32::try_from(in_model / unit).ok())?.cast_unsigned();
                self.domain.sides.push(side);
                side
            }
        };
        let value = i128::from(side.cast_signed()) * unit;
        if self.decide_equals(form, value)? { Ok(value) } else { Err(Box::new(Stop::Cut)) }
    }

    /// `form * numerator / denominator`, rounded down.
    fn fraction_of(&mut self, form: &Linear, numerator: i128, denominator: i128) -> Run<Linear> {
        if denominator == 0 {
            return Err(Box::new(Stop::Cut));
        }
        let common = numerator.unsigned_abs().gcd(denominator.unsigned_abs());
        let common = or_cut(i128::try_from(common).ok())?;
        let dividend = or_cut(form.times(numerator / common))?;
        self.quotient(&dividend, denominator / common)
    }

    /// `dividend / divisor`, rounded down.
    fn quotient(&mut self, dividend: &Linear, divisor: i128) -> Run<Linear> {
        if divisor == 0 {
            return Err(Box::new(Stop::Cut));
        }
        let dividend = or_cut(dividend.times(divisor.signum()))?;
        let divisor = or_cut(divisor.checked_abs())?;

        // If every coefficient divides, the quotient needs no new variable.
        if dividend.terms().iter().all(|(_, coefficient)| coefficient % divisor == 0) {
            let mut quotient = Linear::constant(dividend.offset().div_euclid(divisor));
            for &(variable, coefficient) in dividend.terms() {
                let term = or_cut(Linear::var(variable).times(coefficient / divisor))?;
                quotient = or_cut(quotient.plus(&term))?;
            }
            return Ok(quotient);
        }

        let in_model = or_cut(dividend.value(&self.domain.store.numbers))?.div_euclid(divisor);
        let quotient = self.new_variable(in_model, None);
        let remainder = remainder(&dividend, &quotient, divisor)?;
        self.assume_non_negative(or_cut(Linear::constant(divisor - 1).minus(&remainder))?);
        self.assume_non_negative(remainder);
        Ok(quotient)
    }
}

/// `dividend - quotient * divisor`.
fn remainder(dividend: &Linear, quotient: &Linear, divisor: i128) -> Run<Linear> {
    let whole = or_cut(quotient.times(divisor))?;
    or_cut(dividend.minus(&whole))
}

/// A comparison in the solver's terms, or `None` on overflow.
fn constraint_of(comparison: Comparison, left: &Linear, right: &Linear) -> Option<Constraint> {
    let (expr, relation) = match comparison {
        Comparison::Equal => (left.minus(right)?, Relation::Zero),
        Comparison::AtLeast => (left.minus(right)?, Relation::NonNegative),
        Comparison::AtMost => (right.minus(left)?, Relation::NonNegative),
        Comparison::Greater => (left.minus(right)?.shifted(-1)?, Relation::NonNegative),
        Comparison::Less => (right.minus(left)?.shifted(-1)?, Relation::NonNegative),
    };
    Some(Constraint { expr, relation })
}
