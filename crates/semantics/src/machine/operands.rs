//! Reads operands, and moves values about the stack.
//!
//! A value is written a field at a time, and copying it whole soon after stalls the processor until those writes have
//! landed. So small numbers, which change at nearly every step, are read and written as bare integers.

use dashu_int::{IBig, Sign};
use pertinent_spec::{FunctionId, Primitive, Value};

use crate::code::{Operand, Place, Slot};
use crate::{Domain, Engine, Run};

#[inline(always)]
pub(super) fn pop<V>(values: &mut Vec<V>) -> V {
    values.pop().expect("compiled code pops only what it has pushed")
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
            if matches!(value, Value::Big(number) if number.sign() == Sign::Positive) {
                i64::MAX
            } else {
                i64::MIN
            }
        }
    }
}

impl<D: Domain> Engine<'_, D> {
    #[inline(always)]
    pub(super) fn read(values: &[D::Value], base: usize, place: Place) -> &Value {
        place.within(
            D::as_ground(&values[base + place.slot as usize])
                .expect("only ground values have places"),
        )
    }

    #[inline(always)]
    pub(super) fn fetch(
        &mut self,
        values: &mut [D::Value],
        base: usize,
        operand: &Operand,
    ) -> D::Value {
        match *operand {
            Operand::Copy(slot) => values[base + slot as usize].clone(),
            Operand::Move(slot) => {
                std::mem::replace(&mut values[base + slot as usize], D::constant(&Value::Small(0)))
            }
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

    /// The operand, if it is a small number.
    #[inline(always)]
    fn small(values: &[D::Value], base: usize, operand: &Operand) -> Option<i64> {
        let (value, by) = if let Operand::Shifted(place, by) = *operand {
            (Self::read(values, base, place), by)
        } else if let Operand::Copy(slot) | Operand::Move(slot) = *operand {
            (D::as_ground(&values[base + slot as usize])?, 0)
        } else if let Operand::Part(place) = *operand {
            (Self::read(values, base, place), 0)
        } else if let Operand::Constant(value) = operand {
            (value, 0)
        } else {
            return None;
        };
        if let Value::Small(number) = value { number.checked_add(by.into()) } else { None }
    }

    #[inline(always)]
    fn write_small(slot: &mut D::Value, number: i64) {
        match D::as_ground_mut(slot) {
            Some(Value::Small(own)) => *own = number,
            _ => *slot = D::constant(&Value::Small(number)),
        }
    }

    #[inline(always)]
    pub(super) fn push_small(values: &mut Vec<D::Value>, number: i64) {
        values.extend(std::iter::once_with(|| D::constant(&Value::Small(number))));
    }

    /// As `truncate`, which is slower for a value or two.
    #[inline(always)]
    pub(super) fn cut(values: &mut Vec<D::Value>, height: usize) {
        while values.len() > height {
            if let Some(Value::Small(_) | Value::Atom(_)) = values.last().and_then(D::as_ground) {
                // It owns nothing, and to drop it would be to copy it.
                std::mem::forget(values.pop());
            } else {
                values.truncate(values.len() - 1);
            }
        }
    }

    #[inline(always)]
    pub(super) fn push(&mut self, values: &mut Vec<D::Value>, base: usize, operand: &Operand) {
        if let Some(number) = Self::small(values, base, operand) {
            return Self::push_small(values, number);
        }
        let value = self.fetch(values, base, operand);
        values.push(value);
    }

    #[inline(always)]
    pub(super) fn set(
        &mut self,
        values: &mut [D::Value],
        base: usize,
        slot: Slot,
        operand: &Operand,
    ) {
        match Self::small(values, base, operand) {
            Some(number) => Self::write_small(&mut values[base + slot as usize], number),
            None => values[base + slot as usize] = self.fetch(values, base, operand),
        }
    }

    /// Leaves the operand in place of the whole frame.
    #[inline(always)]
    pub(super) fn leave(&mut self, values: &mut Vec<D::Value>, base: usize, operand: &Operand) {
        if values.len() == base {
            return self.push(values, base, operand);
        }
        self.set(values, base, 0, operand);
        Self::cut(values, base + 1);
    }

    /// Replaces the last two values by their sum, difference or product, if all three are small numbers.
    #[inline(always)]
    pub(super) fn calculate_small(values: &mut Vec<D::Value>, primitive: Primitive) -> Option<()> {
        let [.., left, right] = &mut values[..] else { return None };
        let (Value::Small(left), &Value::Small(right)) =
            (D::as_ground_mut(left)?, D::as_ground(right)?)
        else {
            return None;
        };
        *left = match primitive {
            Primitive::Add => left.checked_add(right)?,
            Primitive::Subtract => left.checked_sub(right)?,
            Primitive::Multiply => left.checked_mul(right)?,
            _ => return None,
        };
        Self::cut(values, values.len() - 1);
        Some(())
    }

    #[inline(always)]
    pub(super) fn with_ground(
        &mut self,
        values: &mut [D::Value],
        base: usize,
        [left, right]: &[Operand; 2],
        ask: impl FnOnce(&Value, &Value) -> bool,
    ) -> bool {
        if let (&(Operand::Copy(slot) | Operand::Move(slot)), Operand::Constant(right)) =
            (left, right)
        {
            return ask(Self::read(values, base, Place::whole(slot)), right);
        }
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
        match operands {
            [only] => D::construct(generator, [self.fetch(values, base, only)]),
            [left, right] => D::construct(
                generator,
                [self.fetch(values, base, left), self.fetch(values, base, right)],
            ),
            _ => D::construct(
                generator,
                operands.iter().map(|operand| self.fetch(values, base, operand)),
            ),
        }
    }
}
