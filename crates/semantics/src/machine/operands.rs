//! Reads operands, and moves values about the stack.

use dashu_int::{IBig, Sign};
use pertinent_spec::{FunctionId, Value};

use crate::code::{Operand, Place, Slot};
use crate::{Domain, Engine, Run};

#[inline(always)]
pub(super) fn pop<V>(values: &mut Vec<V>) -> V {
    values.pop().expect("compiled code pops only what it has pushed")
}

/// As `truncate`, which is slower for a value or two.
#[inline(always)]
pub(super) fn cut<V>(values: &mut Vec<V>, height: usize) {
    while values.len() > height {
        values.pop();
    }
}

/// The generator of a value, or a key that is no generator's.
#[inline(always)]
pub(super) fn generator_key(value: &Value) -> i64 {
    value.generator().map_or(-1, |generator| i64::from(generator.0))
}

/// The nearest `i64` to a number.
#[inline(always)]
pub(super) fn number_key(value: &Value) -> i64 {
    match value {
        Value::Small(number) => *number,
        _ => {
            std::hint::cold_path();
            if matches!(value, Value::Big(number) if number.sign() == Sign::Positive) { i64::MAX } else { i64::MIN }
        }
    }
}

impl<D: Domain> Engine<'_, D> {
    #[inline(always)]
    pub(super) fn read(values: &[D::Value], base: usize, place: Place) -> &Value {
        place.within(D::as_ground(&values[base + place.slot as usize]).expect("only ground values have places"))
    }

    #[inline(always)]
    pub(super) fn fetch(&mut self, values: &mut [D::Value], base: usize, operand: &Operand) -> D::Value {
        match *operand {
            Operand::Copy(slot) => values[base + slot as usize].clone(),
            Operand::Move(slot) => std::mem::replace(&mut values[base + slot as usize], D::constant(&Value::Small(0))),
            Operand::Part(place) => D::constant(Self::read(values, base, place)),
            Operand::Constant(ref value) => D::constant(value),
            Operand::Shifted(place, by) => match Self::read(values, base, place) {
                Value::Small(number) if let Some(sum) = number.checked_add(by.into()) => {
                    D::constant(&Value::Small(sum))
                }
                number => self.shift_large(number, by),
            },
        }
    }

    #[cold]
    #[inline(never)]
    fn shift_large(&mut self, number: &Value, by: i32) -> D::Value {
        let sum = Value::number(number.as_number().unwrap_or_default() + IBig::from(by));
        self.fuel = self.fuel.saturating_sub(sum.weight().saturating_sub(1) as u64);
        self.room.note(sum.weight());
        D::constant(&sum)
    }

    #[inline(always)]
    pub(super) fn push(&mut self, values: &mut Vec<D::Value>, base: usize, operand: &Operand) {
        let value = self.fetch(values, base, operand);
        values.push(value);
    }

    #[inline(always)]
    pub(super) fn set(&mut self, values: &mut [D::Value], base: usize, slot: Slot, operand: &Operand) {
        values[base + slot as usize] = self.fetch(values, base, operand);
    }

    /// Leaves the operand in place of the whole frame.
    #[inline(always)]
    pub(super) fn leave(&mut self, values: &mut Vec<D::Value>, base: usize, operand: &Operand) {
        let value = self.fetch(values, base, operand);
        cut(values, base);
        values.push(value);
    }

    #[inline(always)]
    pub(super) fn with_ground(
        &mut self,
        values: &mut [D::Value],
        base: usize,
        [left, right]: &[Operand; 2],
        ask: impl FnOnce(&Value, &Value) -> bool,
    ) -> bool {
        let (left, right) = (self.fetch(values, base, left), self.fetch(values, base, right));
        D::as_ground(&left).zip(D::as_ground(&right)).is_some_and(|(left, right)| ask(left, right))
    }

    #[inline(always)]
    pub(super) fn construct(
        &mut self,
        generator: FunctionId,
        values: &mut [D::Value],
        base: usize,
        operands: &[Operand],
    ) -> Run<D::Value> {
        D::construct(generator, operands.iter().map(|operand| self.fetch(values, base, operand)))
    }
}
